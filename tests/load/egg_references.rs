//! The files that an egg refers to: other eggs, and the images of pages and mip levels.

use image::{ImageFormat, RgbaImage};

use crate::common::{capture_center_pixel, create_test_app};
use crate::egg::{VERTEX_POOL, Z_UP, format_character, format_square};
use crate::support::*;

fn format_textured_square(texture_body: &str) -> String {
    format!("<Texture> t {{ {texture_body} }} {VERTEX_POOL} {}", format_square("<TRef> { t }"))
}

#[test]
fn a_referenced_file_has_its_own_axes_and_directory_and_inherits_render_modes() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("map.png", encode_pixel_png([1; 4]));
    directory.write_file("props/map.png", encode_pixel_png([2; 4]));
    directory.write_file("props/sign.egg", format_textured_square("map.png"));
    let format_instance =
        |x| format!("<Instance> {{ <Transform> {{ <Translate> {{ {x} 0 0 }} }} <File> {{ props/sign }} }}");
    let level = format!("{Z_UP}<Group> {{ <Scalar> alpha {{ dual }} {} {} }}", format_instance(0), format_instance(4));
    let model = Loader::default().load_model(directory.write_file("level.egg", level))?;
    assert_eq!(model.warnings(), [""; 0]);

    let attached = AttachedModel::new(&model);
    assert_rows_near(&attached.get_bounds(), &[[0.0; 3], [5.0, 0.0, 1.0]]);
    assert_eq!(attached.find_node("sign").get_geoms().count(), 1);
    let [first, second] = &attached.collect_geoms()[..] else { panic!("expected two geoms") };
    assert_eq!(first.mesh, second.mesh);
    assert_eq!(first.state.get_transparency(), Transparency::Dual);
    assert_eq!(get_texels(first.state.get_texture().unwrap()), [2; 4]);
    Ok(())
}

#[test]
fn the_vertices_of_a_referenced_file_are_global_under_a_group() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("actor.egg", format_character());
    let level = "<Group> { <Transform> { <Translate> { 9 0 0 } } <File> { actor.egg } }";
    let model = Loader::default().load_model(directory.write_file("level.egg", level))?;
    assert_rows_near(&AttachedModel::new(&model).get_bounds(), &[[0.0; 3], [1.0, 1.0, 0.0]]);
    Ok(())
}

#[test]
fn a_missing_invalid_circular_or_unreadable_file_is_a_warning() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("private.egg", format_character());
    directory.write_file("game/models/invalid.egg", "\n<Group> {");
    directory.write_file("game/models/loop.egg", "<File> { loop.egg }");
    let cases = [
        ("missing", "cannot find `missing`"),
        ("invalid", "line 2, column 1: unterminated entry; `<File>` `invalid` is ignored"),
        ("loop", "the file refers to itself"),
        ("../../private.egg", "--model-path"),
    ];
    for (reference, expected) in cases {
        let path = directory.write_file("game/models/level.egg", format!("<File> {{ {reference} }}"));
        let model = Loader::default().load_model(path)?;
        assert!(matches!(&model.warnings()[..], [warning] if warning.contains(expected)), "{:?}", model.warnings());
        assert_eq!(model.summary().triangle_count, 0);
    }
    Ok(())
}

#[test]
fn texture_names_in_a_code_page_stay_distinct() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("first.png", encode_pixel_png([1; 4]));
    directory.write_file("second.png", encode_pixel_png([2; 4]));
    let entries = b"<Texture> \xe0\xe1 { first.png } <Texture> \xe2\xe3 { second.png }
                    <Polygon> { <TRef> { \xe0\xe1 } <VertexRef> { 5 6 7 <Ref> { pool } } }";
    let model =
        Loader::default().load_model(directory.write_file("a.egg", [VERTEX_POOL.as_bytes(), entries].concat()))?;
    assert_eq!(get_texels(&model.summary().textures[0]), [1; 4]);
    Ok(())
}

#[test]
fn numbered_images_become_pages() -> Result<()> {
    let directory = TempDirectory::new();
    for page_number in 0..8 {
        directory.write_file(&format!("page{page_number:02}.png"), encode_pixel_png([page_number; 4]));
    }
    let cases = [
        ("<Scalar> type { cube_map }", TextureKind::Cube, 6),
        ("<Scalar> type { 3D }", TextureKind::D3, 8),
        ("<Scalar> type { 3D } <Scalar> multiview { 1 } <Scalar> num-views { 4 }", TextureKind::D3, 2),
        ("<Scalar> multiview { 1 }", TextureKind::D2, 1),
    ];
    for (scalars, kind, page_count) in cases {
        let path = directory.write_file("a.egg", format_textured_square(&format!("page##.png {scalars}")));
        let model = Loader::default().load_model(path)?;
        assert_eq!(model.warnings().len(), usize::from(scalars.contains("multiview")), "{:?}", model.warnings());
        let state = AttachedModel::new(&model).get_first_state();
        let texture = state.get_texture().unwrap();
        assert_eq!(texture.data().kind, kind);
        assert_eq!(get_texels(texture), (0..page_count).flat_map(|value| [value; 4]).collect::<Vec<u8>>());
    }
    Ok(())
}

/// Draws a square whose texture has `scalars`, and returns its colour where u and v are both `coordinate`.
fn sample_texture(directory: &TempDirectory, path: &str, scalars: &str, coordinate: f32) -> Result<[u8; 3]> {
    let mut app = create_test_app([4, 4]);
    app.scene.node(app.camera).set_pos([0.5, -5.0, 0.5]).set_lens(Lens::orthographic(1.0, 1.0));
    // One pixel covers a quarter of the texture, and the centre pixel is 5/8 across and 3/8 up.
    let transform = format!("<Transform> {{ <Translate> {{ {} {} }} }}", coordinate - 0.625, coordinate - 0.375);
    let text = format_textured_square(&format!("{path} {scalars} {transform}"));
    app.scene.node(app.render).attach(&app.loader.load_model(directory.write_file("a.egg", text))?);
    capture_center_pixel(&mut app)
}

#[test]
fn mipmap_files_are_selected_by_the_level_of_detail_scalars() -> Result<()> {
    let directory = TempDirectory::new();
    for (level, size) in [8, 4, 2, 1].into_iter().enumerate() {
        let image = RgbaImage::from_pixel(size, size, [level as u8 * 50, 0, 0, 255].into());
        directory.write_file(&format!("level{level}.png"), encode_image(image, ImageFormat::Png));
    }
    let cases = [("", 1), ("<Scalar> lod-bias { 1 }", 2), ("<Scalar> min-lod { 3 }", 3), ("<Scalar> max_lod { 0 }", 0)];
    for (scalar, level) in cases {
        let scalars = format!("<Scalar> read-mipmaps {{ 1 }} <Scalar> minfilter {{ mipmap_point }} {scalar}");
        assert_eq!(sample_texture(&directory, "level#.png", &scalars, 0.5)?, [level * 50, 0, 0], "{scalar}");
    }
    Ok(())
}

#[test]
fn mirror_once_reflects_negative_coordinates() -> Result<()> {
    let directory = TempDirectory::new();
    let image = RgbaImage::from_fn(4, 1, |x, _| [x as u8 * 50, 0, 0, 255].into());
    directory.write_file("ramp.png", encode_image(image, ImageFormat::Png));
    let scalars = "<Scalar> wrap { mirror_once } <Scalar> magfilter { nearest } <Scalar> minfilter { nearest }";
    assert_eq!(sample_texture(&directory, "ramp.png", scalars, -0.375)?, [50, 0, 0]);
    let model = Loader::default().load_model(directory.join_path("a.egg"))?;
    let state = AttachedModel::new(&model).get_first_state();
    assert_eq!(state.get_texture().unwrap().data().sampler.wrap, [Wrap::MirrorOnce; 3]);
    Ok(())
}
