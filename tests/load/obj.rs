//! The OBJ and MTL reader.

use std::io::Write;

use ailurus::asset::Primitive;

use crate::support::*;

pub const ARROW_OBJ: &str = "mtllib arrow.mtl
o arrow
v 0 0 0
v 2 1 0
v 0 2 0
v 1 1 0 # the notch
vt 0.25 0.75
usemtl paint
f 1/1 2/1 \\
  -2/1 -1/1
";
const ARROW_MTL: &str = "newmtl paint\nKd 1 0 0\nKs 0.5\nNs 20\nd 0.5\n";

#[test]
fn a_concave_face_and_its_material_load_in_every_text_encoding() -> Result<()> {
    let directory = TempDirectory::new();
    let diffuse_color = [1.0, 0.0, 0.0, 0.5];
    let expected_material = Material::new()
        .with_diffuse(diffuse_color)
        .with_ambient(diffuse_color)
        .with_specular([0.5; 3])
        .with_shininess(20.0);
    for (obj, mtl) in
        encode_text_variants(ARROW_OBJ, Some("#")).into_iter().zip(encode_text_variants(ARROW_MTL, Some("#")))
    {
        directory.write_file("Arrow.MTL", mtl);
        let attached = AttachedModel::new(&Loader::default().load_model(directory.write_file("flèche 1.OBJ", obj))?);
        assert_near(attached.compute_vector_area(), [0.0, -1.0, 0.0]);
        assert_rows_near(&attached.get_unindexed_column("normal"), &[[0.0, -1.0, 0.0]; 6]);
        assert_rows_near(&attached.get_unindexed_column("texcoord"), &[[0.25, 0.75]; 6]);
        assert_eq!(attached.find_node("arrow").get_geoms().count(), 1);
        assert_eq!(&attached.get_first_state(), State::new().set_material(&expected_material).set_transparency(true));
    }
    Ok(())
}

const TRIANGLE_VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn load_obj(text: &str) -> Result<Model> {
    Loader::default().model_from_bytes("test.obj", text.as_bytes())
}

/// Loads a triangle whose material has the statements `material_body`, from `directory`.
fn load_material(directory: &TempDirectory, material_body: &str) -> Result<Model> {
    directory.write_file("arrow.mtl", format!("newmtl paint\n{material_body}"));
    Loader::default().load_model(directory.write_file("arrow.obj", ARROW_OBJ))
}

#[test]
fn map_options_quotes_and_comments_are_not_part_of_the_path() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("wood #2.png", encode_pixel_png([1, 2, 3, 255]));
    for arguments in [
        "-s 1 1 1 -clamp on wood #2.png",
        "-mm 0 1 -imfchan r -blendu off wood #2.png # oak",
        "wood #2.png #oak",
        "-o 0 \"wood #2.png\"",
    ] {
        let model = load_material(&directory, &format!("map_Kd {arguments}"))?;
        assert_eq!(
            model.summary().textures.iter().map(get_texels).collect::<Vec<_>>(),
            [[1, 2, 3, 255]],
            "{arguments}"
        );
    }
    Ok(())
}

#[test]
fn an_opacity_map_keeps_its_own_offset_and_scale() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("color.png", encode_pixel_png([1, 2, 3, 4]));
    directory
        .write_file("mask.png", encode_image(image::GrayImage::from_pixel(1, 1, [9].into()), image::ImageFormat::Png));
    let opacity_stage = TextureStage::new("opacity");
    let load_state = |body| load_material(&directory, body).map(|model| AttachedModel::new(&model).get_first_state());
    let aligned = load_state("map_Kd -s 2 3 color.png\nmap_d -s 2 3 mask.png")?;
    assert_eq!(get_texels(aligned.get_texture().unwrap()), [1, 2, 3, 9]);
    assert!(aligned.get_stage_texture(&opacity_stage).is_none());
    let separate = load_state("map_Kd color.png\nmap_d -s 2 3 mask.png")?;
    assert_eq!(get_texels(separate.get_texture().unwrap()), [1, 2, 3, 255]);
    assert_eq!(get_texels(separate.get_stage_texture(&opacity_stage).unwrap()), [255, 255, 255, 9]);
    assert_eq!(separate.get_tex_transform(&opacity_stage), Transform::IDENTITY.with_scale([2.0, 3.0, 1.0]));
    Ok(())
}

#[test]
fn a_gray_bump_map_becomes_a_normal_map() -> Result<()> {
    let directory = TempDirectory::new();
    // Between the neighbours of texel (50, 50), the height rises by its whole range, to the right and upwards.
    let ramp = image::GrayImage::from_fn(100, 100, |x, y| [if x > y { 255 } else { 0 }].into());
    directory.write_file("height.png", encode_image(ramp, image::ImageFormat::Png));
    directory.write_file("normal.png", encode_pixel_png([100, 140, 250, 255]));
    let load_normals = |name: &str| -> Result<Vec<u8>> {
        let state = AttachedModel::new(&load_material(&directory, &format!("bump {name}"))?).get_first_state();
        Ok(get_texels(state.get_stage_texture(&TextureStage::new("normal")).unwrap()))
    };
    assert_eq!(load_normals("height.png")?[4 * (49 * 100 + 50)..][..4], [75, 75, 232, 255]);
    assert_eq!(load_normals("normal.png")?, [100, 140, 250, 255]);
    Ok(())
}

#[test]
fn an_emission_map_limits_the_emission() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("glow.png", encode_pixel_png([9; 4]));
    for (path, is_found) in [("glow.png", true), ("absent.png", false)] {
        let model = load_material(&directory, &format!("Ke 1 0.5 0\nmap_Ke {path}"))?;
        let state = AttachedModel::new(&model).get_first_state();
        assert_eq!(state.get_stage_texture(&TextureStage::new("emission")).is_some(), is_found);
        assert_eq!(state.get_material().unwrap().emission().map(|color| color.y), is_found.then_some(0.5));
    }
    Ok(())
}

#[test]
fn an_invalid_material_statement_costs_only_itself() -> Result<()> {
    let body = "illum 2.0\nKa xyz 1 1 1\nKs spectral a.rfl\nd -halo 0.5\nPr 1\nPr 0\nKd 0 1 0\n";
    let model = load_material(&TempDirectory::new(), body)?;
    let expected_warnings = [
        "`arrow.mtl`, line 4: expected a finite number, found `spectral`; the statement is ignored",
        "`arrow.mtl`, line 5: `-halo` is not supported; the option is ignored",
        "`arrow.mtl`, line 6: `Pr` is not supported; all such statements are ignored",
    ];
    assert_eq!(model.warnings(), expected_warnings);
    assert_near(model.summary().materials[0].1.diffuse().unwrap(), [0.0, 1.0, 0.0, 0.5]);
    Ok(())
}

#[test]
fn an_invalid_statement_costs_only_itself_and_keeps_later_indices() -> Result<()> {
    let model = load_obj("v 0 0 0\nv 1 x 0\nv 2 0 0\nv 0 2 0\nf 1 2 3\nf 1 3 \\\n9\nf 1 3 0\nusemtl oak\nf 1/7 3 4\n")?;
    let expected_warnings = [
        "line 10: texture coordinate 7 is out of range; the file has 0; the index is ignored",
        "line 2: expected a finite number, found `x`; the statement is ignored",
        "line 5: vertex 2 is invalid; the statement is ignored",
        "line 6: vertex 9 is out of range; the file has 4; the statement is ignored",
        "line 8: expected an index, found `0`; the statement is ignored",
        "line 9: material `oak` is not defined; the default material is used instead",
    ];
    assert_eq!(model.warnings(), expected_warnings);
    assert_near(AttachedModel::new(&model).compute_vector_area(), [0.0, -2.0, 0.0]);
    Ok(())
}

#[test]
fn vertex_colors_may_be_bytes_and_have_alpha() -> Result<()> {
    for (color, alpha) in [("1 0.2 0", 1.0), ("255 51 0", 1.0), ("1 0.2 0 0.4", 0.4), ("255 51 0 102", 0.4)] {
        let attached = AttachedModel::new(&load_obj(&format!("v 0 0 0\nv 1 0 0 {color}\nv 0 1 0 1\nf 1 2 3"))?);
        assert_rows_near(&attached.get_unindexed_column("color"), &[[1.0; 4], [1.0, 0.2, 0.0, alpha], [1.0; 4]]);
        assert_eq!(attached.get_first_state().get_transparency() == Transparency::Alpha, alpha < 1.0);
    }
    Ok(())
}

#[test]
fn points_and_polylines_keep_their_topology() -> Result<()> {
    for (elements, primitive, expected_indices) in [
        ("", Primitive::Points, &[0, 1, 2][..]),
        ("p 1 3", Primitive::Points, &[0, 1]),
        ("l 1 2 3 1", Primitive::Lines, &[0, 1, 1, 2, 2, 0]),
    ] {
        let mesh = AttachedModel::new(&load_obj(&format!("{TRIANGLE_VERTICES}{elements}"))?).get_first_mesh();
        assert_eq!((mesh.primitive, &mesh.iter_indices().collect::<Vec<_>>()[..]), (primitive, expected_indices));
    }
    Ok(())
}

#[test]
fn only_faces_of_one_smoothing_group_share_vertices() -> Result<()> {
    for (first_group, second_group, expected_count) in [("1", "1", 4), ("1", "2", 6), ("off", "off", 6)] {
        let text = format!("{TRIANGLE_VERTICES}v 0 0 1\ns {first_group}\nf 1 2 3\ns {second_group}\nf 1 3 4");
        assert_eq!(load_obj(&text)?.summary().vertex_count, expected_count);
    }
    Ok(())
}

#[test]
fn a_distant_object_keeps_its_position_and_its_shape() -> Result<()> {
    let attached = AttachedModel::new(&load_obj("o a\nv 5000000 0 0\nv 5000000.01 0 0\nv 5000000 2 0\nf 1 2 3")?);
    assert_near(attached.compute_vector_area(), [0.0, -0.01, 0.0]);
    assert_near(attached.find_node("a").get_pos(), [5e6, 0.0, 1.0]);
    Ok(())
}

#[test]
fn names_in_a_code_page_stay_distinct() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("my paints.mtl", b"newmtl \xe0\xe1\nKd 1 0 0\nnewmtl \xe2\xe3\nKd 0 1 0\n");
    let elements = b"mtllib \"my paints.mtl\"\no \xe0\nusemtl \xe0\xe1\nf 1 2 3\no \xe1\nusemtl \xe2\xe3\nf 1 2 3";
    let path = directory.write_file("a.obj", [TRIANGLE_VERTICES.as_bytes(), elements].concat());
    let attached = AttachedModel::new(&Loader::default().load_model(path)?);
    for (name, expected_color) in [("\u{fffd}E0", [1.0, 0.0, 0.0, 1.0]), ("\u{fffd}E1", [0.0, 1.0, 0.0, 1.0])] {
        let color = attached.find_node(name).get_geoms().next().unwrap().state.get_material().unwrap().diffuse();
        assert_near(color.unwrap(), expected_color);
    }
    Ok(())
}

#[test]
fn a_model_loads_with_missing_and_unnamed_materials() -> Result<()> {
    let model =
        Loader::default().model_from_bytes("arrow.obj", ARROW_OBJ.replace("usemtl paint", "usemtl ").as_bytes())?;
    assert_eq!(model.warnings(), ["cannot find `arrow.mtl`; the default material is used instead"]);
    assert_eq!(model.summary().triangle_count, 2);
    Ok(())
}

#[test]
fn statements_may_span_the_blocks_in_which_the_file_is_read() -> Result<()> {
    let directory = TempDirectory::new();
    let statements = "v 0 0 0\r\nv 1 \\\r\n0 0\r\nv 0 1 0\r\nvt x\r\nf 1 2 \\\r\n3\\";
    for overlap in 0..=statements.len() {
        let text = format!("#{}\n{statements}", " ".repeat((1 << 17) - 2 - overlap));
        let model = Loader::default().load_model(directory.write_file("a.obj", text))?;
        assert_near(AttachedModel::new(&model).compute_vector_area(), [0.0, -0.5, 0.0]);
        assert!(matches!(&model.warnings()[..], [warning] if warning.starts_with("line 6:")), "{overlap}");
    }
    Ok(())
}

#[test]
fn every_member_of_a_gzip_file_is_read() -> Result<()> {
    let members = ["v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "v 0 0 1\nf 1 2 4\n"].map(|text| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    });
    assert_eq!(Loader::default().model_from_bytes("a.obj.gz", &members.concat())?.summary().triangle_count, 2);
    Ok(())
}

#[test]
fn an_ignored_property_or_option_gives_a_warning_only_if_it_has_an_effect() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("a.png", encode_pixel_png([9; 4]));
    for (body, expected) in [
        ("Tf 1 1 1\nNi 1.5\nmap_Ka a.png\nmap_Kd -mm 0 1 -t 0 0 0 -blendu on -imfchan l a.png", None),
        ("Tf 0.5 0.5 0.5\nd 0.5", None),
        ("Tf 1 0 0", Some("`Tf`")),
        ("map_Ka a.png", Some("`map_Ka`")),
        ("map_Kd -mm 0 2 a.png\nmap_Ke -mm 0 2 a.png", Some("`-mm`")),
        ("map_d -imfchan r a.png", Some("`-imfchan`")),
    ] {
        let warnings = load_material(&directory, body)?.warnings();
        assert_eq!(warnings.len(), usize::from(expected.is_some()), "{warnings:?}");
        assert!(expected.is_none_or(|text| warnings[0].contains(text)), "{warnings:?}");
    }
    Ok(())
}
