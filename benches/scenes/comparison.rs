//! The scenes that `panda.py` also implements, written with no manual optimization.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use ailurus::prelude::*;

use crate::blocks::{
    TINT_CG, add_cube_field, add_light, add_lit_cube_field, add_patches, add_sun, compute_tint, create_checker_texture,
    create_cube, create_materials, create_orbit_update, create_orbit_update_with, create_textured_shader,
    generate_texture, get_cell_position, get_palette_color, pan_camera,
};
use crate::{FrameUpdate, SceneBuilder};

pub const SCENES: &[(&str, SceneBuilder)] = &[
    ("static", build_static_scene),
    ("moving", build_moving_scene),
    ("custom", build_custom_scene),
    ("unique", build_unique_scene),
    ("world", build_world_scene),
    ("churn", build_churn_scene),
    ("transparent", build_transparent_scene),
    ("fill", build_fill_scene),
    ("post", build_post_scene),
    ("startup", build_startup_scene),
];

fn build_static_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100)?;
    create_orbit_update(150.0)
}

fn build_moving_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    let cubes = add_lit_cube_field(app, 100)?;
    create_orbit_update_with(150.0, move |app, frame| {
        for (i, &cube) in cubes.iter().enumerate() {
            app.scene.node(cube).set_h((7 * i % 360 + 3 * frame) as f32);
        }
        Ok(())
    })
}

fn build_custom_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    app.scene.node(app.render).set_shader(&Shader::from_cg("tint.cg", TINT_CG)?);
    for (i, cube) in add_cube_field(app, app.render, 100)?.into_iter().enumerate() {
        app.scene.node(cube).set_shader_input("tint", compute_tint(i));
    }
    create_orbit_update(150.0)
}

fn build_unique_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    add_patches(app, 60, 50)?;
    create_orbit_update(150.0)
}

fn build_world_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let cube = create_cube(false)?;
    let materials = create_materials();
    for i in 0..200_000 {
        app.scene
            .node(app.render)
            .attach(&cube)
            .set_pos(get_cell_position(i, 500, 400, 1.5))
            .set_material(&materials[i % 8]);
    }
    Ok(Box::new(|app, frame| {
        pan_camera(app, frame, 50.0);
        Ok(())
    }))
}

fn build_churn_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let cube = create_cube(false)?;
    let materials = create_materials();
    let spawn_cube = move |app: &mut App, i: usize| {
        app.scene
            .node(app.render)
            .attach(&cube)
            .set_pos(get_cell_position(37 * i % 10_000, 100, 100, 1.5))
            .set_material(&materials[i % 8])
            .id()
    };
    let mut live_nodes: VecDeque<NodeId> = (0..2000).map(|i| spawn_cube(app, i)).collect();
    create_orbit_update_with(150.0, move |app, frame| {
        for i in 2000 + 500 * frame..2500 + 500 * frame {
            if let Some(oldest_node) = live_nodes.pop_front() {
                app.scene.node(oldest_node).remove_node();
            }
            live_nodes.push_back(spawn_cube(app, i));
        }
        Ok(())
    })
}

fn build_transparent_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    let card = Mesh::card(2.0, 2.0);
    app.scene.node(app.render).set_transparency(true);
    for i in 0..5000 {
        let pos = [0.819_172_5, 0.671_043_6, 0.549_700_5].map(|k: f64| (60.0 * ((i as f64 * k).fract() - 0.5)) as f32);
        app.scene.node(app.render).attach(&card).set_pos(pos).set_color(get_palette_color(i).extend(0.5));
    }
    create_orbit_update(70.0)
}

fn build_fill_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    let compute_slope = |texel: u32| 0.5 * (TAU * texel as f32 / 16.0).sin();
    let normal_map = generate_texture(256, |x, y| {
        Vec3::new(compute_slope(x), compute_slope(y), 1.0).normalize().map(|n| 0.5 * n + 0.5)
    })?;
    let specular_material = create_materials()[7].clone().with_specular([0.5; 3]).with_shininess(32.0).with_local(true);
    let stage = TextureStage::new("bumps").with_mode(StageMode::Normal).with_sort(1);
    app.scene
        .node(app.render)
        .set_texture(&create_checker_texture(12, 256)?)
        .set_stage_texture(&stage, &normal_map)
        .set_material(&specular_material);

    let cube = create_cube(true)?;
    app.scene.node(app.render).attach(&cube).set_z(-100.0).set_scale(200.0);
    add_light(app, Light::ambient([0.2; 3]));
    for (i, color) in [1, 2, 4, 7].into_iter().enumerate() {
        app.scene.node(app.render).attach(&cube).set_pos(get_cell_position(i, 2, 2, 16.0)).set_z(4.0).set_scale(8.0);
        let point_light =
            add_light(app, Light::point(get_palette_color(color) * 0.6).with_attenuation([1.0, 0.0, 0.005]));
        app.scene.node(point_light).set_pos(get_cell_position(i, 2, 2, 24.0)).set_z(14.0);
    }
    create_orbit_update(22.0)
}

fn build_post_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 1)?;
    let scene_target = Target::new([1280, 720]);
    if let Some(pass) = app.scene.pass_mut(app.pass) {
        pass.target = Some(scene_target.clone());
    }
    let format_blur = |dx: f32, dy: f32| {
        let taps = (-4i8..=4).map(f32::from).zip([1.0, 8.0, 28.0, 56.0, 70.0, 56.0, 28.0, 8.0, 1.0]);
        let format_tap = |(t, weight): (f32, f32)| {
            format!("tex2D(k_a, l_uv + float2({:.6}, {:.6})).rgb * {}", t * dx, t * dy, weight / 256.0)
        };
        taps.map(format_tap).collect::<Vec<_>>().join(" + ")
    };
    let bright_pass = "max(tex2D(k_a, l_uv).rgb - 0.5, 0.0) * 2.0".to_owned();
    let composite = "tex2D(k_a, l_uv).rgb + tex2D(k_b, l_uv).rgb".to_owned();
    let create_half_size_target = || Some(Target::new([640, 360]));
    let mut input_texture = scene_target.texture().clone();
    for (color, target) in [
        (bright_pass, create_half_size_target()),
        (format_blur(1.0 / 640.0, 0.0), create_half_size_target()),
        (format_blur(0.0, 1.0 / 360.0), create_half_size_target()),
        (composite, None),
    ] {
        let quad = app.scene.new_root("quad");
        let mut node = app.scene.node(quad);
        node.add_geom(&Mesh::card(1.0, 1.0)).set_depth_test(false).set_shader(&create_textured_shader(&color)?);
        node.set_shader_input("a", &input_texture).set_shader_input("b", scene_target.texture());
        let camera = node.attach(Camera::new(Lens::orthographic(1.0, 1.0).with_near_far(-1.0, 1.0))).id();
        let mut pass = Pass::new(camera).without_clear_color();
        input_texture = target.as_ref().map_or(input_texture, |target| target.texture().clone());
        pass.target = target;
        pass.clear_depth = false;
        app.scene.add_pass(pass);
    }
    create_orbit_update(12.0)
}

fn build_startup_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    app.scene
        .node(app.render)
        .set_shader(&create_textured_shader("tex2D(k_a, l_uv).rgb")?)
        .set_shader_input("a", &create_checker_texture(4, 64)?);
    add_cube_field(app, app.render, 1)?;
    create_orbit_update(12.0)
}
