//! Scenes that expose superlinear costs. `--scale` multiplies their size.

use std::collections::VecDeque;

use ailurus::effects::toy::{Code, Tab, Toy};
use ailurus::prelude::*;

use crate::blocks::{
    TINT_CG, add_cube_field, add_light, add_lit_cube_field, add_patches, add_sun, compute_tint, create_checker_texture,
    create_cube, create_orbit_update, create_orbit_update_with, get_cell_position, get_palette_color, pan_camera,
};
use crate::passes::{build_pass_chain_scene, build_pass_trees_scene};
use crate::{FrameUpdate, SceneBuilder};

pub const SCENES: &[(&str, SceneBuilder)] = &[
    ("ten_moving", build_ten_moving_scene),
    ("one_new", build_one_new_scene),
    ("chain", build_chain_scene),
    ("scattered", build_scattered_scene),
    ("colors", |app, scale| build_per_node_state_scene(app, scale, |node, i| _ = node.set_color(compute_tint(i)))),
    ("materials", |app, scale| {
        build_per_node_state_scene(app, scale, |node, i| {
            _ = node.set_material(&Material::new().with_diffuse(compute_tint(i)))
        })
    }),
    ("textures", build_textures_scene),
    ("shaders", build_shaders_scene),
    ("root_input", build_root_input_scene),
    ("all_inputs", build_all_inputs_scene),
    ("hide", build_hide_scene),
    ("reparent", |app, scale| {
        build_toggle_scene(app, scale, |node, resources, is_on| {
            _ = node.reparent_to(resources.parents[usize::from(is_on)])
        })
    }),
    ("switch", |app, scale| {
        build_toggle_scene(app, scale, |node, resources, is_on| {
            _ = if is_on { node.set_shader(&resources.shader) } else { node.clear_shader() }
        })
    }),
    ("shadows", build_shadows_scene),
    ("cameras", build_cameras_scene),
    ("lights", build_lights_scene),
    ("crowd", build_crowd_scene),
    ("billboards", |app, scale| {
        build_per_node_state_scene(app, scale, |node, _| _ = node.set_billboard(Billboard::PointEye))
    }),
    ("particles", build_particles_scene),
    #[cfg(feature = "particles")]
    ("emitter", build_emitter_scene),
    ("fixed_bin", |app, scale| {
        build_per_node_state_scene(app, scale, |node, i| _ = node.set_bin(Bin::Fixed, (i * 37 % 1000) as i32))
    }),
    ("edit_mesh", build_edit_mesh_scene),
    ("edit_texture", build_edit_texture_scene),
    ("sprites", build_sprites_scene),
    ("spawn", build_spawn_scene),
    ("text", build_text_scene),
    ("labels", build_labels_scene),
    ("hud", build_hud_scene),
    ("toy", build_toy_scene),
    ("looks", build_model_materials_scene),
    ("pass_trees", build_pass_trees_scene),
    ("pass_chain", build_pass_chain_scene),
];

#[cfg(feature = "particles")]
fn build_emitter_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let fountain = Emitter {
        rate: 40_000.0 * scale as f32,
        lifetime: 2.0..=3.0,
        speed: 10.0..=20.0,
        spread: 0.0..=40.0,
        forces: vec![Force::Acceleration([0.0, 0.0, -9.8]), Force::Drag(0.1)],
        sizes: vec![0.1, 0.3],
        ..Emitter::default()
    };
    app.scene.node(app.render).attach(fountain).set_pos([0.0, 60.0, -5.0]).advance_particles(3.0);
    Ok(Box::new(|app, _| {
        app.step(1.0 / 60.0);
        Ok(())
    }))
}

/// Sets the far plane for a field of this `scale`, and returns the orbit radius from which all of it is visible.
fn fit_camera_distance(app: &mut App, scale: usize) -> f32 {
    let radius = 150.0 * (scale as f32).sqrt();
    app.scene.node(app.camera).set_lens(Lens::perspective(60.0).with_near_far(1.0, 7.0 * radius));
    radius
}

/// Adds a flat tree of 100,000 static cubes, of which a few thousand are visible.
fn add_flat_cube_grid(app: &mut App, scale: usize) -> Result<Vec<NodeId>> {
    add_sun(app);
    let cube = create_cube(false)?;
    let column_count = (100_000 * scale).isqrt();
    Ok((0..column_count * column_count)
        .map(|i| {
            app.scene.node(app.render).attach(&cube).set_pos(get_cell_position(i, column_count, column_count, 3.0)).id()
        })
        .collect())
}

fn build_ten_moving_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let cubes = add_flat_cube_grid(app, scale)?;
    Ok(Box::new(move |app, frame| {
        for (i, &cube) in cubes.iter().step_by(cubes.len() / 10).enumerate() {
            app.scene.node(cube).set_pos([frame as f32, 5.0 * i as f32, 3.0]);
        }
        pan_camera(app, frame, 100.0);
        Ok(())
    }))
}

fn build_one_new_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let prototype = add_flat_cube_grid(app, scale)?[0];
    Ok(Box::new(move |app, frame| {
        app.scene.node(prototype).copy_to(app.render).set_pos([frame as f32, 0.0, 3.0]);
        pan_camera(app, frame, 100.0);
        Ok(())
    }))
}

fn build_chain_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let cube = create_cube(false)?;
    let subtree_root = app.scene.node(app.render).attach_new_node("top").id();
    let mut parent = subtree_root;
    for _ in 0..10_000 * scale {
        parent = app.scene.node(parent).attach(&cube).set_pos([1.0, 0.0, 0.001]).set_h(1.0).id();
    }
    create_orbit_update_with(150.0, move |app, frame| {
        app.scene.node(subtree_root).set_h(frame as f32);
        Ok(())
    })
}

fn build_scattered_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let cube = create_cube(false)?;
    let cubes: Vec<NodeId> = (0..10_000 * scale).map(|_| app.scene.node(app.render).attach(&cube).id()).collect();
    create_orbit_update_with(150.0, move |app, frame| {
        let mut rng = fastrand::Rng::with_seed(0);
        for &cube in &cubes {
            let [start, velocity] = [4000.0, 40.0].map(|range| Vec3::from([(); 3].map(|()| (rng.f32() - 0.5) * range)));
            app.scene.node(cube).set_pos(start + velocity * frame as f32);
        }
        Ok(())
    })
}

fn build_per_node_state_scene(
    app: &mut App,
    scale: usize,
    configure_node: impl Fn(&mut NodeMut<'_>, usize),
) -> Result<FrameUpdate> {
    add_sun(app);
    for (i, cube) in add_cube_field(app, app.render, 100 * scale)?.into_iter().enumerate() {
        configure_node(&mut app.scene.node(cube), i);
    }
    create_orbit_update(fit_camera_distance(app, scale))
}

fn build_textures_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let textures = (0..200).map(|k| create_checker_texture(k, 64)).collect::<Result<Vec<_>>>()?;
    build_per_node_state_scene(app, scale, |node, i| _ = node.set_texture(&textures[i % 200]))
}

/// Cubes that each have a shader of their own.
fn build_shaders_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    app.scene.node(app.render).set_shader_input("tint", compute_tint(50));
    let cube = create_cube(false)?;
    for i in 0..100 * scale {
        let shader = Shader::from_cg("tint.cg", TINT_CG.replace("0.6 +", &format!("0.6{i:04} +")))?;
        app.scene.node(app.render).attach(&cube).set_pos(get_cell_position(i, 40, 25, 3.0)).set_shader(&shader);
    }
    create_orbit_update(150.0)
}

fn add_tinted_field(app: &mut App, scale: usize) -> Result<Vec<NodeId>> {
    app.scene.node(app.render).set_shader(&Shader::from_cg("tint.cg", TINT_CG)?);
    add_cube_field(app, app.render, 100 * scale)
}

fn build_root_input_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_tinted_field(app, scale)?;
    create_orbit_update_with(fit_camera_distance(app, scale), |app, frame| {
        app.scene.node(app.render).set_shader_input("tint", compute_tint(frame));
        Ok(())
    })
}

fn build_all_inputs_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let cubes = add_tinted_field(app, scale)?;
    create_orbit_update_with(fit_camera_distance(app, scale), move |app, frame| {
        for (i, &cube) in cubes.iter().enumerate() {
            app.scene.node(cube).set_shader_input("tint", compute_tint(i + frame));
        }
        Ok(())
    })
}

/// Two fields, of which each frame hides one and shows the other.
fn build_hide_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let subtree_roots = [(); 2].map(|()| app.scene.node(app.render).attach_new_node("top").id());
    for subtree_root in subtree_roots {
        add_cube_field(app, subtree_root, 100 * scale)?;
    }
    create_orbit_update_with(fit_camera_distance(app, scale), move |app, frame| {
        app.scene.node(subtree_roots[frame % 2]).hide();
        app.scene.node(subtree_roots[1 - frame % 2]).show();
        Ok(())
    })
}

/// The parents and the shader that a toggle alternates between.
struct ToggleResources {
    parents: [NodeId; 2],
    shader: Shader,
}

/// Calls `apply_toggle` on the root of the field each frame, with a flag that alternates.
fn build_toggle_scene(
    app: &mut App,
    scale: usize,
    apply_toggle: fn(&mut NodeMut<'_>, &ToggleResources, bool),
) -> Result<FrameUpdate> {
    add_sun(app);
    let parents = [0, 1].map(|i| app.scene.node(app.render).attach_new_node("parent").set_z(i as f32).id());
    let subtree_root =
        app.scene.node(parents[0]).attach_new_node("top").set_shader_input("tint", compute_tint(50)).id();
    add_cube_field(app, subtree_root, 100 * scale)?;
    let resources = ToggleResources { parents, shader: Shader::from_cg("tint.cg", TINT_CG)? };
    create_orbit_update_with(fit_camera_distance(app, scale), move |app, frame| {
        apply_toggle(&mut app.scene.node(subtree_root), &resources, frame % 2 == 1);
        Ok(())
    })
}

fn build_shadows_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100 * scale)?;
    for light_source in [Light::directional([0.3; 3]), Light::spot([0.3; 3], 90.0), Light::point([0.3; 3])] {
        let light_node = add_light(app, light_source.with_shadows());
        app.scene.node(light_node).set_pos([20.0, -20.0, 40.0]).look_at([0.0; 3]);
    }
    create_orbit_update(fit_camera_distance(app, scale))
}

fn build_cameras_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100 * scale)?;
    for i in 0..4 {
        let camera =
            app.scene.node(app.camera).attach(Camera::new(Lens::perspective(30.0))).set_h(10.0 * i as f32 - 15.0).id();
        app.scene.add_pass(Pass::new(camera).with_target(&Target::new([256, 256])));
    }
    create_orbit_update(fit_camera_distance(app, scale))
}

fn build_lights_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100 * scale)?;
    let light_nodes: Vec<NodeId> = (0..32)
        .map(|i| add_light(app, Light::point(get_palette_color(i)).with_attenuation([1.0, 0.0, 0.02])))
        .collect();
    create_orbit_update_with(fit_camera_distance(app, scale), move |app, frame| {
        for (i, &light_node) in light_nodes.iter().enumerate() {
            app.scene.node(light_node).set_pos(get_cell_position(i, 8, 4, 18.0)).set_z(3.0 + 0.1 * frame as f32);
        }
        Ok(())
    })
}

fn build_crowd_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let panda = app.loader.load_model("red-panda")?;
    let column_count = (100 * scale).isqrt();
    for i in 0..column_count * column_count {
        let mut parent = app.scene.node(app.render);
        parent
            .attach(&panda)
            .set_pos(get_cell_position(i, column_count, column_count, 15.0))
            .loop_clip("walk")?
            .set_clip_time("walk", 0.013 * i as f32)?;
    }
    create_orbit_update_with(fit_camera_distance(app, scale), |app, _| {
        app.step(1.0 / 60.0);
        Ok(())
    })
}

/// Blended billboards that all move.
fn build_particles_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let card = Mesh::card(1.0, 1.0);
    let mut rng = fastrand::Rng::with_seed(0);
    app.scene.node(app.render).set_transparency(true);
    let add_particle = |_| {
        let velocity = Vec3::from([(); 3].map(|()| rng.f32() - 0.5));
        (app.scene.node(app.render).attach(&card).set_billboard(Billboard::PointEye).id(), velocity)
    };
    let particles: Vec<(NodeId, Vec3)> = (0..10_000 * scale).map(add_particle).collect();
    create_orbit_update_with(150.0, move |app, frame| {
        for &(particle, velocity) in &particles {
            app.scene.node(particle).set_pos(velocity * (50 + frame % 50) as f32);
        }
        Ok(())
    })
}

fn build_edit_mesh_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100)?;
    let plane = Mesh::plane(150.0, 150.0, (10_000 * scale).isqrt() as u32);
    app.scene.node(app.render).attach(&plane);
    create_orbit_update_with(150.0, move |_, frame| {
        let displace_vertex = |vertex: &mut [f32; 3]| vertex[2] = (vertex[0] + frame as f32).rem_euclid(4.0);
        plane.edit(|data| data.rows_mut("vertex").into_iter().flatten().for_each(displace_vertex))
    })
}

fn build_edit_texture_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_lit_cube_field(app, 100)?;
    let texture = create_checker_texture(1, (65_536 * scale).isqrt() as u32)?;
    texture.set_sampler(Sampler::LINEAR);
    app.scene.node(app.render).set_texture(&texture);
    create_orbit_update_with(150.0, move |_, frame| texture.edit(|data| data.pixels_mut().fill(frame as u8)))
}

fn build_sprites_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let sprite = Sprite::new(&create_checker_texture(1, 4)?);
    let sprites: Vec<NodeId> =
        (0..20_000 * scale).map(|_| app.scene.node(app.sprites.root).attach(&sprite).id()).collect();
    Ok(Box::new(move |app, frame| {
        for (i, &sprite) in sprites.iter().enumerate() {
            app.scene.node(sprite).set_pos([((i * 7 + frame) % 796) as f32, ((i * 13 + frame) % 596) as f32, 0.0]);
        }
        Ok(())
    }))
}

/// Static sprites, of which each frame replaces the ten oldest.
fn build_spawn_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let sprite = Sprite::new(&create_checker_texture(1, 4)?);
    let mut rng = fastrand::Rng::with_seed(0);
    let mut add_sprite = move |app: &mut App| {
        app.scene.node(app.sprites.root).attach(&sprite).set_pos([796.0 * rng.f32(), 596.0 * rng.f32(), 0.0]).id()
    };
    let mut live_nodes: VecDeque<NodeId> = (0..20_000 * scale).map(|_| add_sprite(app)).collect();
    Ok(Box::new(move |app, _| {
        for oldest_node in live_nodes.drain(..10) {
            app.scene.node(oldest_node).remove_node();
        }
        live_nodes.extend((0..10).map(|_| add_sprite(app)));
        Ok(())
    }))
}

/// One changing label over many distinct meshes, of which a few are visible.
fn build_hud_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let column_count = (10_000 * scale).isqrt();
    let mut label = Text::new("frame 0123456789", 12.0);
    add_patches(app, column_count, column_count)?;
    app.add_text(&label);
    pan_camera(app, 0, 20.0);
    Ok(Box::new(move |_, frame| {
        label.set(format!("frame {frame}"));
        Ok(())
    }))
}

fn build_text_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let mut labels: Vec<Text> = (0..100 * scale).map(|_| Text::new("0123456789", 12.0)).collect();
    for (i, label) in labels.iter().enumerate() {
        app.scene.node(app.sprites.root).attach(label).set_pos([(i % 5 * 160) as f32, (i / 5 % 40 * 15) as f32, 0.0]);
    }
    Ok(Box::new(move |_, frame| {
        for (i, label) in labels.iter_mut().enumerate() {
            label.set(format!("label {i} in frame {frame}"));
        }
        Ok(())
    }))
}

/// Labels that are created in one frame, edited in the next and removed in the third.
fn build_labels_scene(_: &mut App, scale: usize) -> Result<FrameUpdate> {
    let mut labels: Vec<(NodeId, Text)> = Vec::new();
    Ok(Box::new(move |app, frame| {
        match frame % 3 {
            0 => labels.extend(
                (0..1000 * scale)
                    .map(|_| Text::new("new", 12.0))
                    .map(|label| (app.scene.node(app.sprites.root).attach(&label).id(), label)),
            ),
            1 => {
                for (_, label) in &mut labels {
                    label.set("edited");
                }
            }
            _ => {
                for (node, _) in labels.drain(..) {
                    app.scene.node(node).remove_node();
                }
            }
        }
        Ok(())
    }))
}

/// Four buffers and an image. Each reads the previous one, and the first reads its own previous frame.
fn build_toy_scene(app: &mut App, _: usize) -> Result<FrameUpdate> {
    let source =
        "void mainImage(out vec4 o, vec2 p) { o = texture(iChannel0, p / iResolution.xy) * 0.9 + fract(iTime) * 0.1; }";
    let code = Code::from_text("pass.glsl", source);
    let mut toy = Toy::shadertoy(&code);
    let mut previous_tab = Tab::BufferA;
    for tab in [Tab::BufferA, Tab::BufferB, Tab::BufferC, Tab::BufferD, Tab::Image] {
        toy.set_source(tab, &code).set_channel(tab, 0, previous_tab);
        previous_tab = tab;
    }
    app.effects.add_toy(toy);
    Ok(Box::new(|app, _| {
        app.step(1.0 / 60.0);
        Ok(())
    }))
}

/// Imitates a model with 300 materials, each with its own mesh, two texture maps and factors.
fn build_model_materials_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    add_sun(app);
    let normal_stage = TextureStage::new("normal").with_mode(StageMode::Normal);
    let column_count = (300 * scale).isqrt() + 1;
    for i in 0..300 * scale {
        let mut geom = Geom::from(&Mesh::sphere(60.0 / column_count as f32));
        geom.state
            .set_material(&Material::metallic_roughness(compute_tint(i), 0.0, compute_tint(i)[0]))
            .set_texture(&create_checker_texture(i, 64)?);
        geom.state.set_stage_texture(&normal_stage, &create_checker_texture(i + 1, 64)?).set_two_sided(i % 2 == 0);
        let position = get_cell_position(i, column_count, column_count, 140.0 / column_count as f32);
        app.scene.node(app.render).attach(geom).set_pos(position);
    }
    create_orbit_update(150.0)
}
