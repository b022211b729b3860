//! The frame's counters depend only on what changed and what is visible.

use ailurus::prelude::*;

use crate::batching::add_cube_grid;
use crate::{BLUE, GREEN, RED, create_orthographic_app, create_tint_shader, get_color_at};

#[test]
fn a_static_scene_visits_and_uploads_nothing_when_the_camera_moves() -> Result<()> {
    let mut app = create_orthographic_app();
    add_cube_grid(&mut app);
    app.render_frame()?;
    app.scene.node(app.camera).set_y(-3.0);
    app.render_frame()?;
    assert_eq!((app.stats().nodes_visited, app.stats().bytes_uploaded), (0, 0));
    Ok(())
}

#[test]
fn each_edit_visits_one_node() -> Result<()> {
    let mut app = create_orthographic_app();
    let cubes = add_cube_grid(&mut app);
    for &cube in &cubes {
        app.scene.node(cube).set_color(RED);
    }
    app.render_frame()?;
    app.scene.node(cubes[0]).set_scale(2.0);
    app.scene.node(cubes[399]).set_color(GREEN);
    assert_eq!(get_color_at(&app.capture()?, 7.25, 7.25), [0, 255, 0]);
    let stats = app.stats();
    assert_eq!((stats.nodes_visited, stats.programs_compiled), (2, 0));
    assert!(stats.bytes_uploaded <= 2048, "{stats:?}");
    Ok(())
}

#[test]
fn an_input_that_the_root_supplies_is_a_uniform() -> Result<()> {
    let mut app = create_orthographic_app();
    add_cube_grid(&mut app);
    app.scene.node(app.render).set_shader(&create_tint_shader()?).set_shader_input("tint", RED);
    app.render_frame()?;
    app.scene.node(app.render).set_shader_input("tint", BLUE);
    assert_eq!(get_color_at(&app.capture()?, -7.0, -7.0), [0, 0, 255]);
    assert_eq!((app.stats().nodes_visited, app.stats().bytes_uploaded), (1, 0));
    Ok(())
}

#[test]
fn culled_nodes_are_neither_drawn_nor_uploaded() -> Result<()> {
    let mut app = create_orthographic_app();
    let cubes = add_cube_grid(&mut app);
    for &cube in &cubes[1..] {
        app.scene.node(cube).set_y(100.0);
    }
    app.render_frame()?;
    assert_eq!(app.stats().meshes_drawn, 1);
    assert!(app.stats().bytes_uploaded < 4096);
    Ok(())
}

#[test]
fn static_billboards_are_not_uploaded_under_a_static_camera() -> Result<()> {
    let mut app = create_orthographic_app();
    let cubes = add_cube_grid(&mut app);
    for &cube in &cubes {
        app.scene.node(cube).set_billboard(Billboard::PointEye);
    }
    app.render_frame()?;
    app.scene.node(cubes[0]).set_scale(2.0);
    app.render_frame()?;
    assert!((1..=1024).contains(&app.stats().bytes_uploaded), "{:?}", app.stats());
    Ok(())
}

#[test]
fn editing_a_mesh_or_a_texture_uploads_only_that_asset() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(0.5, 0.5);
    let texture = Texture::from_fn(1, 1, |_, _| [255; 4])?;
    for cube in add_cube_grid(&mut app) {
        app.scene.node(cube).remove_all_geoms().add_geom(&mesh).set_texture(&texture);
    }
    app.render_frame()?;
    texture.edit(|data| data.pixels_mut()[0] = 0)?;
    assert_eq!(get_color_at(&app.capture()?, -7.0, -7.0), [0, 255, 255]);
    assert_eq!((app.stats().nodes_visited, app.stats().bytes_uploaded), (0, 4));
    mesh.replace(MeshData::clone(&Mesh::card(0.6, 0.6).data()))?;
    app.render_frame()?;
    assert_eq!((app.stats().nodes_visited, app.stats().programs_compiled), (0, 0));
    assert!((1..1024).contains(&app.stats().bytes_uploaded), "{:?}", app.stats());
    Ok(())
}

#[test]
fn a_node_renders_after_many_writes_and_reads_between_frames() -> Result<()> {
    let mut app = create_orthographic_app();
    let cube = add_cube_grid(&mut app)[0];
    app.scene.node(cube).set_color(RED);
    app.render_frame()?;
    for step in 0..=20_000 {
        let x = step as f32 / 4000.0;
        assert_eq!(app.scene.node(cube).set_pos([x, -5.0, 0.0]).get().get_net_pos().x, x);
    }
    assert_eq!(get_color_at(&app.capture()?, 5.0, 0.0), [255, 0, 0]);
    Ok(())
}

#[test]
fn a_prepared_subtree_comes_into_view_without_compiling_or_uploading_assets() -> Result<()> {
    let mut app = crate::common::create_test_app([32, 32]);
    let texture = Texture::from_fn(256, 256, |_, _| [0, 255, 0, 255])?;
    let level = app.scene.node(app.render).attach_new_node("level").set_y(-10.0).id();
    app.scene.node(level).attach(&Mesh::sphere(1.0)).set_texture(&texture);
    app.scene.node(level).attach(&Mesh::cube(1.0)).set_x(2.0).set_transparency(Transparency::Alpha);
    app.prepare_scene(level)?;

    app.scene.node(app.camera).set_h(180.0);
    assert_eq!(crate::common::capture_center_pixel(&mut app)?, [0, 255, 0]);
    assert_eq!((app.stats().meshes_drawn, app.stats().programs_compiled), (2, 0));
    assert!(app.stats().bytes_uploaded < 4096, "{:?}", app.stats());
    Ok(())
}
