//! The egg reader.

use std::io::Write;

use image::{GrayImage, ImageFormat, RgbImage};

use crate::support::*;

/// A unit square in the file's XY plane.
pub const VERTEX_POOL: &str = "<VertexPool> pool {
  <Vertex> 5 { 0 0 0 <UV> { 0 0 } }
  <Vertex> 6 { 1 0 0 <UV> { 1 0 } }
  <Vertex> 7 { 1 1 0 <UV> { 1 1 } }
  <Vertex> 8 { 0 1 0 <UV> { 0 1 } }
}
";
pub const Z_UP: &str = "<CoordinateSystem> { Z-Up }\n";

pub fn format_square(attributes: &str) -> String {
    format!("<Polygon> {{ {attributes} <VertexRef> {{ 5 6 7 8 <Ref> {{ pool }} }} }}\n")
}

pub fn attach_z_up_egg(entries: &str) -> Result<AttachedModel> {
    AttachedModel::from_egg(&format!("{Z_UP}{VERTEX_POOL}{entries}"))
}

pub fn format_character() -> String {
    let square = format_square("");
    format!(
        "{Z_UP}<Group> actor {{ <Dart> {{ 1 }} <Group> skin {{ {VERTEX_POOL} {square} }}
           <Joint> arm {{ <Transform> {{ <Translate> {{ 0 0 2 }} }}
             <VertexRef> {{ 5 6 7 8 <Scalar> membership {{ 0.25 }} <Ref> {{ pool }} }}
             <Joint> hand {{ <Transform> {{ <Translate> {{ 1 0 0 }} }} <VertexRef> {{ 7 <Scalar> membership {{ 0.75 }} <Ref> {{ pool }} }} }}
           }}
         }}"
    )
}

pub fn format_animation(xform: &str) -> String {
    format!("{Z_UP}<Table> {{ <Bundle> actor {{ <Table> \"<skeleton>\" {{ <Table> arm {{ {xform} }} }} }} }}")
}

fn attach_animated_character(xform: &str) -> Result<AttachedModel> {
    let clip = Loader::default().model_from_bytes("move.egg", format_animation(xform).as_bytes())?.clips().remove(0);
    let mut attached = AttachedModel::from_egg(&format_character())?;
    attached.model_root_mut().add_clip("move", &clip)?;
    Ok(attached)
}

#[test]
fn every_coordinate_system_becomes_z_up_and_right_handed() -> Result<()> {
    let cases = [
        ("", [1.0, 0.0, 1.0], [0.0, -1.0, 0.0]),
        ("<CoordinateSystem> { Y-up-right }", [1.0, 0.0, 1.0], [0.0, -1.0, 0.0]),
        ("<CoordinateSystem> { y-up-left }", [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]),
        (Z_UP, [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]),
        ("<COORDINATESYSTEM> { Z-UP-LEFT }", [1.0, -1.0, 0.0], [0.0, 0.0, 1.0]),
    ];
    for (coordinate_system, far_corner, expected_normal) in cases {
        let attached = AttachedModel::from_egg(&format!(
            "{coordinate_system}{VERTEX_POOL}{}",
            format_square("<Normal> { 0 0 2 }")
        ))?;
        assert!(attached.get_unindexed_column("vertex").contains(&far_corner), "{coordinate_system}");
        // Panda3D keeps the order of the vertices, so a left-handed file's front faces are the clockwise ones.
        let winding_sign = if coordinate_system.to_lowercase().contains("left") { -1.0 } else { 1.0 };
        assert_near(attached.compute_vector_area(), expected_normal.map(|component| component * winding_sign));
        assert_near(attached.get_unindexed_column("normal")[0], expected_normal);
    }
    Ok(())
}

#[test]
fn vertices_are_global_under_a_group_and_local_under_an_instance() -> Result<()> {
    let body =
        format!("<Transform> {{ <Scale> {{ 2 }} <RotZ> {{ 90 }} <Translate> {{ 10 0 0 }} }} {}", format_square(""));
    let group = attach_z_up_egg(&format!("<Group> \"a name\" {{ {body} }}"))?;
    assert_rows_near(&group.get_bounds(), &[[0.0; 3], [1.0, 1.0, 0.0]]);
    assert_near(group.find_node("a name").get_pos(), [10.0, 0.0, 0.0]);
    assert_rows_near(
        &attach_z_up_egg(&format!("<Instance> {{ {body} }}"))?.get_bounds(),
        &[[8.0, 0.0, 0.0], [10.0, 2.0, 0.0]],
    );

    let instance_entry = "<Instance> { <Transform> { <Translate> { 0 0 3 } } <Ref> { tile } }";
    let instanced = attach_z_up_egg(&format!("<Group> tile {{ {} }} {instance_entry}", format_square("")))?;
    assert_rows_near(&instanced.get_bounds(), &[[0.0; 3], [1.0, 1.0, 3.0]]);
    assert_eq!(instanced.collect_geoms()[0].mesh, instanced.collect_geoms()[1].mesh);
    Ok(())
}

#[test]
fn a_concave_polygon_is_triangulated_exactly_in_both_windings() -> Result<()> {
    let points = ["3 0", "3 3", "2 3", "2 1", "1 1", "1 3", "0 3", "0 0"];
    let pool: String = points.iter().enumerate().map(|(i, point)| format!("<Vertex> {i} {{ {point} 0 }}")).collect();
    for (order, winding_sign) in [("0 1 2 3 4 5 6 7", 1.0), ("7 6 5 4 3 2 1 0", -1.0)] {
        let attached = attach_z_up_egg(&format!(
            "<VertexPool> u {{ {pool} }} <Polygon> {{ <VertexRef> {{ {order} <Ref> {{ u }} }} }}"
        ))?;
        assert_near(attached.compute_vector_area(), [0.0, 0.0, 7.0 * winding_sign]);
        for &[a, b, c] in attached.get_unindexed_column::<3>("vertex").as_chunks().0 {
            assert!(((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) * winding_sign >= 0.0);
        }
    }
    Ok(())
}

#[test]
fn strips_fans_lines_and_two_sided_polygons_are_assembled() -> Result<()> {
    let attach_primitive = |tag: &str, body: &str, vertices: &str| {
        attach_z_up_egg(&format!("<{tag}> {{ {body} <VertexRef> {{ {vertices} <Ref> {{ pool }} }} }}"))
    };
    let strip =
        attach_primitive("TriangleStrip", "<RGBA> { 1 0 0 1 } <Component> 1 { <RGBA> { 0 0 1 1 } }", "5 6 8 7")?;
    assert_near(strip.compute_vector_area(), [0.0, 0.0, 1.0]);
    assert_rows_near(
        &strip.get_unindexed_column("color"),
        &[[[1.0, 0.0, 0.0, 1.0]; 3], [[0.0, 0.0, 1.0, 1.0]; 3]].concat(),
    );
    assert_near(attach_primitive("TriangleFan", "", "5 6 7 8")?.compute_vector_area(), [0.0, 0.0, 1.0]);
    assert_eq!(attach_primitive("Line", "", "5 6 7")?.get_first_mesh().indices, Some(vec![0, 1, 1, 2]));
    assert_eq!(attach_primitive("PointLight", "", "5 6")?.get_first_mesh().primitive, Primitive::Points);
    let patches = attach_primitive("Patch", "", "5 6 7 8")?.get_first_mesh();
    assert_eq!((patches.primitive, &patches.indices), (Primitive::Patches(4), &Some(vec![0, 1, 2, 3])));

    let two_sided = attach_primitive("Polygon", "<BFace> { 1 } <Normal> { 0 0 1 }", "5 6 7")?;
    assert_near(two_sided.compute_vector_area(), [0.0; 3]);
    assert_rows_near(
        &two_sided.get_unindexed_column("normal"),
        &[[[0.0, 0.0, 1.0]; 3], [[0.0, 0.0, -1.0]; 3]].concat(),
    );
    Ok(())
}

#[test]
fn colors_materials_and_render_modes_become_state() -> Result<()> {
    assert_eq!(attach_z_up_egg(&format_square(""))?.get_first_state(), State::new());
    let mut expected_state = State::new();
    expected_state.set_transparency(true).with_priority(-1).set_color([1.0, 1.0, 1.0, 0.5]);
    assert_eq!(attach_z_up_egg(&format_square("<RGBA> { 1 1 1 0.5 }"))?.get_first_state(), expected_state);
    let decal =
        format!("<Group> {{ <Scalar> draw-order {{ 3 }} <Scalar> depth_write {{ off }} {} }}", format_square(""));
    assert_eq!(&attach_z_up_egg(&decal)?.get_first_state(), State::new().set_bin(Bin::Fixed, 3).set_depth_write(false));

    let material = "<Material> m { <Scalar> diffr { 0.5 } <Scalar> specg { 1 } <Scalar> shininess { 9 } }";
    let diffuse_color = [0.5, 1.0, 1.0];
    let expected = Material::new()
        .with_diffuse(diffuse_color)
        .with_ambient(diffuse_color)
        .with_specular([0.0, 1.0, 0.0])
        .with_shininess(9.0);
    assert_eq!(
        &attach_z_up_egg(&format!("{material}{}", format_square("<MRef> { m }")))?.get_first_state(),
        State::new().set_material(&expected)
    );
    Ok(())
}

#[test]
fn textures_follow_their_scalars() -> Result<()> {
    let directory = TempDirectory::new();
    directory
        .write_file("maps/color.png", encode_image(RgbImage::from_pixel(1, 1, [1, 2, 3].into()), ImageFormat::Png));
    directory.write_file("maps/mask.png", encode_image(GrayImage::from_pixel(2, 2, [77].into()), ImageFormat::Png));
    directory.write_file("maps/clear.png", encode_pixel_png([4, 5, 6, 7]));
    let cases = [
        ("maps/color.png", [1, 2, 3, 255], Transparency::None),
        ("maps/color.png <Scalar> alpha-file { \"maps/mask.png\" }", [1, 2, 3, 77], Transparency::Alpha),
        ("maps/clear.png", [4, 5, 6, 7], Transparency::Alpha),
        ("maps/clear.png <Scalar> alpha { off }", [4, 5, 6, 7], Transparency::None),
        ("maps/clear.png <Scalar> format { rgb }", [4, 5, 6, 255], Transparency::None),
        ("maps/mask.png <Scalar> format { alpha }", [255, 255, 255, 77], Transparency::Alpha),
        ("maps/clear.png <Scalar> format { alpha }", [255, 255, 255, 5], Transparency::Alpha),
        ("maps/clear.png <Scalar> format { luminance }", [5, 5, 5, 255], Transparency::None),
        ("maps/clear.png <Scalar> format { luminance_alpha }", [5, 5, 5, 7], Transparency::Alpha),
        ("maps/clear.png <Scalar> format { rgbm }", [4, 5, 6, 7], Transparency::Binary),
        ("maps/clear.png <Scalar> alpha { dual }", [4, 5, 6, 7], Transparency::Dual),
        ("maps/color.png <Scalar> alpha { on }", [1, 2, 3, 255], Transparency::Binary),
        ("maps/color.png <Scalar> alpha-file { maps/clear.png }", [1, 2, 3, 6], Transparency::Alpha),
        (
            "maps/color.png <Scalar> alpha-file { maps/clear.png } <Scalar> alpha-file-channel { 4 }",
            [1, 2, 3, 7],
            Transparency::Alpha,
        ),
    ];
    for (texture, texel, transparency) in cases {
        let egg = format!(
            "<Texture> t {{ {texture} <Scalar> wrapv {{ CLAMP }} }}{VERTEX_POOL}{}",
            format_square("<TRef> { t }")
        );
        let state = AttachedModel::new(&Loader::default().load_model(directory.write_file("model.egg", egg))?)
            .get_first_state();
        let loaded_texture = state.get_texture().unwrap();
        assert_eq!(
            (&get_texels(loaded_texture)[..4], state.get_transparency()),
            (&texel[..], transparency),
            "{texture}"
        );
        assert_eq!(
            loaded_texture.data().sampler,
            Sampler { wrap: [Wrap::Repeat, Wrap::Clamp, Wrap::Repeat], ..Sampler::LINEAR }
        );
    }
    Ok(())
}

#[test]
fn memberships_are_rounded_and_normalised_and_the_bind_pose_changes_nothing() -> Result<()> {
    let attached = AttachedModel::from_egg(&format_character())?;
    assert_rows_near(
        &attached.get_unindexed_column("transform_weight")[4..6],
        &[[1.0, 0.0, 0.0, 0.0], [3.0 / 11.0, 8.0 / 11.0, 0.0, 0.0]],
    );
    assert_rows_near(&attached.get_bounds(), &[[0.0; 3], [1.0, 1.0, 0.0]]);
    Ok(())
}

#[test]
fn a_looped_clip_wraps_to_the_first_frame_and_a_played_clip_holds_the_last() -> Result<()> {
    let tables = "<Xfm$Anim_S$> xform { <Scalar> fps { 2 } <S$Anim> x { <V> { 0 4 8 } } <S$Anim> z { <V> { 2 } } }";
    let rows = "<Xfm$Anim> xform { <Scalar> fps { 2 } <Scalar> contents { xz } <V> { 0 2 } <V> { 4 2  8 2 } }";
    for xform in [tables, rows] {
        let mut attached = attach_animated_character(xform)?;
        attached.model_root_mut().loop_clip("move")?;
        attached.scene.animate(1.375);
        assert_near(attached.get_bounds()[0], [2.0, 0.0, 0.0]);
        attached.model_root_mut().play("move")?;
        attached.scene.animate(1.375);
        assert_near(attached.get_bounds()[0], [8.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_clip_has_the_lowest_frame_rate_and_the_shortest_table() -> Result<()> {
    let tables = "<Xfm$Anim_S$> xform { <Scalar> fps { 8 } <S$Anim> x { <V> { 0 1 2 3 4 } } <S$Anim> y { <V> { 7 } }
                  <S$Anim> z { <Scalar> fps { 2 } <V> { 0 1 2 } } }";
    let clip = Loader::default().model_from_bytes("a.egg", format_animation(tables).as_bytes())?.clips().remove(0);
    assert_eq!((clip.data().frame_rate(), clip.data().duration()), (Some(2.0), 1.5));
    Ok(())
}

#[test]
fn polygons_are_split_along_the_diagonals_of_panda3d() -> Result<()> {
    let saddle = "<VertexPool> s { <Vertex> { 0 0 0 } <Vertex> { 2 0 1 } <Vertex> { 2 2 0 } <Vertex> { 0 2 1 } }
                  <Polygon> { <VertexRef> { 1 2 3 4 <Ref> { s } } }";
    let mut attached = attach_z_up_egg(saddle)?;
    let hit = attached.scene.pick(attached.model_root, Ray::new([1.0, 1.0, 9.0], [0.0, 0.0, -1.0])).unwrap();
    assert_near(hit.point, [1.0, 1.0, 1.0]);

    // The x coordinate is the vertex's number.
    let pool: String = (0..6).map(|x| format!("<Vertex> {x} {{ {x} {} 0 }}", x * x)).collect();
    let hexagon = attach_z_up_egg(&format!(
        "<VertexPool> h {{ {pool} }} <Polygon> {{ <VertexRef> {{ 0 1 1 2 3 4 5 0 <Ref> {{ h }} }} }}"
    ))?;
    let numbers: Vec<_> = hexagon.get_unindexed_column::<3>("vertex").iter().map(|&[x, ..]| x as u8).collect();
    assert_eq!(numbers, [0, 1, 5, 5, 1, 2, 5, 2, 4, 4, 2, 3]);
    Ok(())
}

#[test]
fn the_order_sphrt_negates_roll() -> Result<()> {
    for (order, z) in [("srpht", -1.0), ("sphrt", 1.0)] {
        let mut attached = attach_animated_character(&format!(
            "<Xfm$Anim_S$> xform {{ <Char*> order {{ {order} }} <S$Anim> r {{ <V> {{ 90 }} }} }}"
        ))?;
        let hand = attached.model_root_mut().pose("move", 0.0)?.expose_joint("hand")?;
        assert_near(attached.get_world_position(hand), [0.0, 0.0, z]);
    }
    Ok(())
}

#[test]
fn a_slider_drives_a_morph() -> Result<()> {
    let body =
        format!("{}{}", VERTEX_POOL.replace("1 1 0 <UV>", "1 1 0 <Dxyz> lift { 0 0 6 } <UV>"), format_square(""));
    let bundle = "<Table> { <Bundle> flag { <Table> morph { <S$Anim> lift { <Scalar> fps { 1 } <V> { 0 1 } } } } }";
    let mut attached = AttachedModel::from_egg(&format!("{Z_UP}<Group> flag {{ <Dart> {{ 1 }} {body} }} {bundle}"))?;
    attached.model_root_mut().pose("flag", 0.5)?;
    assert_near(attached.get_bounds()[1], [1.0, 1.0, 3.0]);
    Ok(())
}

#[test]
fn an_egg_loads_in_every_text_encoding_and_compressed() -> Result<()> {
    for bytes in encode_text_variants(
        &format!("// a square\n/* of <one> {{ unit */{VERTEX_POOL}{}", format_square("")),
        Some("//"),
    ) {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&bytes).unwrap();
        for (name, bytes) in [("A b.EGG", bytes), ("é.Egg.PZ", encoder.finish().unwrap())] {
            assert_eq!(Loader::default().model_from_bytes(name, &bytes)?.summary().triangle_count, 2);
        }
    }
    Ok(())
}

#[test]
fn groups_nest_a_hundred_thousand_deep() -> Result<()> {
    assert_eq!(
        attach_z_up_egg(&format!("{}{}{}", "<Group> {".repeat(100_000), format_square(""), "}".repeat(100_000)))?
            .collect_geoms()
            .len(),
        1
    );
    Ok(())
}

#[test]
fn palettized_polygons_share_a_texture_and_have_their_uv_transforms_baked() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    loader.set_caching(false);
    directory.write_file("palette.png", encode_pixel_png([1; 4]));
    let format_polygon = |name: &str, u: f32| {
        let transform = format!("<Transform> {{ <Matrix3> {{ 0.5 0 0  0 0.25 0  {u} 0 1 }} }}");
        format!("<Texture> {name} {{ palette.png {transform} }} {}", format_square(&format!("<TRef> {{ {name} }}")))
    };
    let model = loader.load_model(
        directory
            .write_file("parts.egg", format!("{VERTEX_POOL}{}{}", format_polygon("a", 0.5), format_polygon("b", 0.0))),
    )?;
    assert_rows_near(
        &AttachedModel::new(&model).get_unindexed_column("texcoord")[..3],
        &[[0.5, 0.0], [1.0, 0.0], [0.5, 0.25]],
    );
    assert_eq!(model.summary().textures.len(), 1);
    Ok(())
}

#[test]
fn scalars_accept_every_form_of_number() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("dot.png", encode_pixel_png([1; 4]));
    let texture = "<Texture> dot { dot.png <Scalar> rgb-scale { 2.0 } <Scalar> lod-bias { -1.#IND } }";
    let path = directory.write_file("a.egg", format!("{VERTEX_POOL}{texture}{}", format_square("<TRef> { dot }")));
    assert_eq!(Loader::default().load_model(path)?.summary().textures[0].data().sampler.lod_bias, 0.0);
    Ok(())
}

#[test]
fn the_rgb_format_keeps_16_bits() -> Result<()> {
    let directory = TempDirectory::new();
    let image = image::ImageBuffer::from_pixel(1, 1, image::Rgba([1_u16, 2, 3, 4]));
    directory.write_file("dot.png", encode_image(image, ImageFormat::Png));
    let texture = "<Texture> dot { dot.png <Scalar> format { rgb } }";
    let path = directory.write_file("a.egg", format!("{VERTEX_POOL}{texture}{}", format_square("<TRef> { dot }")));
    let texels = get_texels(&Loader::default().load_model(path)?.summary().textures[0]);
    assert_eq!(texels, [1, 2, 3, u16::MAX].map(u16::to_ne_bytes).concat());
    Ok(())
}
