//! Bam and txo files that Panda3D wrote, against its images and values. `bam/make.py` writes them.

use std::path::PathBuf;

use ailurus::asset::Format;
use ailurus::scene::collision::{Shape, Solid};

use crate::common::{assert_within, compare_images, create_test_app, get_project_path};
use crate::support::*;

fn get_fixture_path(name: &str) -> PathBuf {
    get_project_path("tests/load/bam").join(name)
}

fn load_fixture(name: &str) -> Result<Model> {
    Loader::default().load_model(get_fixture_path(name))
}

/// Creates the view of `make.py`.
fn create_grid_app() -> App {
    let mut app = create_test_app([128, 96]);
    app.scene
        .node(app.camera)
        .set_pos([0.0, -10.0, 0.0])
        .set_lens(Lens::orthographic(8.0, 6.0).with_near_far(1.0, 20.0));
    app
}

fn compare_with_panda(app: &mut App, reference_name: &str, case_name: &str) -> Result<()> {
    let expected = image::open(get_fixture_path(&format!("{reference_name}.png"))).unwrap().into_rgba8();
    compare_images(&format!("bam-{case_name}"), &expected, &app.capture()?)
}

/// Checks the image of the scene `name` in the default format, and in the variants with `suffixes`.
fn check_scene(name: &str, suffixes: &[&str], expected_warning_count: usize) -> Result<()> {
    let mut app = create_grid_app();
    for suffix in [""].iter().chain(suffixes) {
        let case_name = format!("{name}{suffix}");
        let model = load_fixture(&format!("{case_name}.bam"))?;
        let model_root = app.scene.node(app.render).attach(&model).id();
        compare_with_panda(&mut app, name, &case_name)?;
        assert_eq!(model.warnings().len(), expected_warning_count, "{:?}", model.warnings());
        app.scene.node(model_root).remove_node();
    }
    Ok(())
}

#[test]
fn vertex_formats_and_primitives_match_panda() -> Result<()> {
    check_scene("geometry", &["-6.21", "-6.30"], 0)
}

#[test]
fn nodes_and_effects_match_panda() -> Result<()> {
    check_scene("nodes", &["-6.30", "-double"], 2)
}

#[test]
fn render_attributes_match_panda() -> Result<()> {
    check_scene("attributes", &["-6.30", "-6.37"], 0)
}

#[test]
fn textures_and_stages_match_panda() -> Result<()> {
    check_scene("textures", &["-6.37", "-6.45"], 0)
}

#[test]
fn lights_and_materials_match_panda() -> Result<()> {
    check_scene("lights", &["-6.37"], 0)
}

#[test]
fn a_character_at_rest_matches_panda() -> Result<()> {
    check_scene("character", &["-6.30", "-double", "-big-endian"], 0)
}

#[test]
fn a_clip_from_another_file_matches_panda() -> Result<()> {
    let mut app = create_grid_app();
    let actor = app.scene.node(app.render).attach(&load_fixture("character")?).id();
    for name in ["animation", "animation-6.30.bam"] {
        let clip = app.loader.load_clip(get_fixture_path(name))?;
        assert_eq!((clip.data().name(), clip.data().frame_rate(), clip.data().duration()), ("wave", Some(2.0), 2.0));
        app.scene.node(actor).add_clip(name, &clip)?.pose(name, 1.0)?;
        app.step(0.0);
        compare_with_panda(&mut app, "animation", name)?;
    }
    Ok(())
}

#[test]
fn the_tree_keeps_its_names_tags_and_selectors() -> Result<()> {
    let model = load_fixture("nodes.bam")?;
    let expected_warnings = [
        "the type `AntialiasAttrib` is not supported; its objects are skipped",
        "the type `CallbackNode` is not supported; its objects are read as `PandaNode`",
    ];
    assert_eq!(model.warnings(), expected_warnings);
    let model = AttachedModel::new(&model);
    assert_eq!(model.scene.get(model.model_root).get_name(), "nodes");
    let instances = ["cell0/shared", "cell1/shared"].map(|path| model.find_node(path));
    assert_eq!(instances.map(|node| node.get_tag("role")), [Some("café\nsign"); 2]);
    assert_eq!(instances[0].get_geoms().next(), instances[1].get_geoms().next());
    assert_near(model.find_node("components").get_hpr(), [10.0, 20.0, 30.0]);
    assert!(model.find_node("hidden").is_hidden() && model.find_node("stashed").is_hidden());
    assert!(model.find_node("masked").is_hidden_from(8) && !model.find_node("masked").is_hidden_from(4));

    let lod = model.find_node("lod");
    assert_eq!((lod.get_in(1), lod.get_out(1), lod.get_center()), (Some(20.0), Some(5.0), Some(Vec3::unit_y())));
    assert_eq!(model.find_node("switch").get_visible_child(), Some(2));
    assert_eq!(model.find_node("sequence").get_frame_rate(), Some(4.0));
    assert_eq!(["wall", "poster", "sticker"].map(|name| model.find_node(name).get_depth_offset()), [0, 1, 2]);

    assert_eq!(
        model.find_node("scroll").get_uv_scroll().map(|scroll| [scroll.v_speed, scroll.r_speed]),
        Some([2.0, 4.0])
    );
    assert_near(model.find_node("portal").get_portal().unwrap().vertices[2], [0.375, 0.0, 0.375]);
    assert_near(model.find_node("occluder").get_occluder().unwrap().vertices[0], [-0.375, 0.0, -0.375]);
    assert_eq!(model.find_node("cell2").get_occluders().collect::<Vec<_>>(), [model.find_node("occluder").id()]);
    assert_eq!(model.find_node("compass").get_compass().unwrap().reference, Some(model.find_node("cell0").id()));
    Ok(())
}

#[test]
fn a_mesh_has_only_the_rows_that_it_uses() -> Result<()> {
    let model = AttachedModel::new(&load_fixture("geometry.bam")?);
    for cell in ["cell8", "cell10", "cell18", "cell19"] {
        let mesh = model.find_node(&format!("{cell}/geom")).get_geoms().next().unwrap().mesh.data();
        assert_eq!(mesh.vertex_count(), 3, "{cell}");
    }
    Ok(())
}

#[test]
fn each_copy_is_lit_by_its_own_lights() -> Result<()> {
    let model = load_fixture("lights.bam")?;
    assert_eq!(model.summary().materials[0].0, "paint");
    assert_near(AttachedModel::new(&model).find_node("offset").get_pos(), [1.0, 2.0, 3.0]);
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    for _ in 0..2 {
        let copy = scene.node(root).attach(&model).id();
        let [cell, sun] = ["cell1", "cell1/sun"].map(|path| scene.get(copy).find(path).unwrap());
        assert_eq!(scene.get(cell).get_lights().collect::<Vec<_>>(), [sun]);
        assert_eq!(scene.get(copy).get_lights().count(), 0);
    }
    Ok(())
}

#[test]
fn cameras_have_pandas_matrices() -> Result<()> {
    let model = AttachedModel::new(&load_fixture("cameras.bam")?);
    for index in 0..9 {
        let node = model.find_node(&format!("camera{index}"));
        let expected: Vec<f32> =
            node.get_tag("expected").unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
        let camera = node.get_camera().unwrap();
        let view_matrix = model.scene.get(model.model_root).relative_to(node.id()).get_mat();
        let matrix: [[f32; 4]; 4] = (camera.lens.matrix(expected[0]) * view_matrix).into();
        assert_within::<16>(bytemuck::cast::<_, [f32; 16]>(matrix), expected[1..].try_into().unwrap(), 1e-4);
        assert_eq!(camera.mask, index + 1);
    }
    Ok(())
}

#[test]
fn collision_solids_become_a_collider() -> Result<()> {
    for name in ["colliders.bam", "colliders-6.30.bam"] {
        let model = load_fixture(name)?;
        assert_eq!(model.warnings(), ["the type `CollisionParabola` is not supported; its objects are skipped"]);
        let model = AttachedModel::new(&model);
        let collider = model.find_node("solids").get_collider().unwrap();
        assert_eq!((collider.from_mask, collider.into_mask), (5, 6));
        let [x, y, z] = [Vec3::unit_x(), Vec3::unit_y(), Vec3::unit_z()];
        let center = Vec3::new(1.0, 2.0, 3.0);
        let shape = Shape::Sphere { center, radius: 4.0 };
        assert_eq!(collider.solids[0], Solid { shape, is_tangible: false, effective_normal: Some(z) });
        let expected_shapes = [
            Shape::InvertedSphere { center, radius: 5.0 },
            Shape::Capsule { start: 0.0 * z, end: 2.0 * z, radius: 0.5 },
            Shape::Box { center: x + y + z, half_size: center },
            Shape::Plane { point: 7.0 * z, normal: z },
            Shape::Ray { origin: x, direction: y },
            Shape::Line { origin: 2.0 * x, direction: z },
            Shape::Segment { start: x, end: y },
        ];
        assert_eq!(collider.solids[1..8], expected_shapes.map(Solid::from));
        let [Solid { shape: Shape::Mesh(mesh), .. }] = &collider.solids[8..] else { panic!("expected one mesh") };
        assert_near(mesh.data().bounds().max, [3.0, 5.0, 1.0]);
        let positions: Vec<Vec3> = mesh.data().columns[0].iter_vectors().collect();
        let vector_area: Vec3 = positions.as_chunks().0.iter().map(|&[a, b, c]| 0.5 * (b - a).cross(c - a)).sum();
        assert_near(vector_area, [0.0, -2.0, 4.5]);
    }
    Ok(())
}

#[test]
fn txo_files_keep_their_levels_sampler_and_pages() -> Result<()> {
    let loader = Loader::default();
    let texture = loader.load_texture(get_fixture_path("texture.txo"))?.data();
    assert_eq!((texture.size, texture.levels.len()), ([4, 4, 1], 3));
    assert_eq!((texture.sampler.magnify, texture.sampler.wrap[0]), (Filter::Nearest, Wrap::Mirror));
    assert_eq!(texture.levels[0][..4], [0, 255, 64, 102]);

    let cube_map = loader.load_cube_map(get_fixture_path("cube.txo.pz"))?.data();
    assert_eq!(cube_map.levels[0][5 * 16..][..4], [200, 55, 200, 255]);

    let floats = loader.load_texture(get_fixture_path("half-float.txo"))?.data();
    assert_eq!(floats.format, Format::Rgba32F);
    assert_eq!(bytemuck::pod_collect_to_vec::<_, f32>(&floats.levels[0]), [1000.0, -2.0, 0.25, 1.0]);
    Ok(())
}

#[test]
fn a_missing_linked_texture_is_a_warning() -> Result<()> {
    let bytes = std::fs::read(get_fixture_path("textures.bam")).unwrap();
    let warnings = Loader::default().model_from_bytes("textures", &bytes)?.warnings();
    assert!(warnings.iter().any(|warning| warning.contains("cannot find `color.png`")), "{warnings:?}");
    Ok(())
}
