//! Shadow maps are redrawn only when they would differ, and cached ones equal fresh ones.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::common::create_test_app;
use crate::support::create_solid_texture;

/// Moves vertices by an input, by the position of a node and optionally by the clock, and samples `shadow_0`.
fn create_displacing_shader(time_factor: Option<f32>) -> Result<Shader> {
    let wave = time_factor.map_or(String::new(), |factor| format!("+ sin({factor} * sys_time)"));
    let source = format!(
        "void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, uniform float k_swell,
                      uniform float4 wspos_marker, uniform float sys_time, uniform float4x4 trans_model_to_view,
                      uniform float4x4 mat_shadow_0, out float4 l_position : POSITION, out float4 l_shadow : TEXCOORD0) {{
            vtx_position.xyz *= 0.7 + 0.3 * sin(k_swell + wspos_marker.x {wave});
            l_position = mul(mat_modelproj, vtx_position);
            l_shadow = mul(mat_shadow_0, mul(trans_model_to_view, vtx_position));
        }}
        float4 fshader(float4 l_shadow : TEXCOORD0, uniform sampler2DShadow shadow_0) : COLOR {{
            return float4(0.3 + 0.5 * shadow2DProj(shadow_0, l_shadow).rrr, 1);
        }}"
    );
    Shader::from_cg("displace.cg", source)
}

fn add_shadow_light(app: &mut App, mut light: Light, size: u32, position: [f32; 3]) -> NodeId {
    let mut shadows = Shadows::AUTOMATIC;
    shadows.size = [size; 2];
    light.shadows = Some(shadows);
    let id = app.scene.node(app.render).attach(light).set_pos(position).look_at([0.0; 3]).id();
    app.scene.node(app.render).set_light(id);
    id
}

/// Ground with one cube on it, seen from above at an angle.
fn create_ground_app() -> (App, NodeId) {
    let mut app = create_test_app([64, 48]);
    app.scene.node(app.camera).set_lens(Lens::perspective(50.0)).set_pos([0.0, -12.0, 7.0]).look_at([0.0; 3]);
    app.scene.node(app.render).attach(&Mesh::plane(100.0, 100.0, 1));
    let cube = app.scene.node(app.render).attach(&Mesh::cube(1.0)).set_z(1.0).id();
    let marker = app.scene.node(app.render).attach_new_node("marker").id();
    app.scene.node(app.render).set_shader_input("swell", 0.0).set_shader_input("marker", marker);
    (app, cube)
}

fn count_drawn_meshes(app: &mut App) -> Result<usize> {
    app.render_frame()?;
    Ok(app.stats().meshes_drawn)
}

#[test]
fn a_view_is_redrawn_only_when_its_light_or_a_caster_in_it_changed() -> Result<()> {
    let (mut app, cube) = create_ground_app();
    let mut lamp = Light::point([0.5; 3]);
    lamp.range = 7.0;
    let lamp = add_shadow_light(&mut app, lamp, 64, [0.0, 0.0, 4.0]);
    let distant_cube = app.scene.node(app.render).attach(&Mesh::cube(1.0)).set_y(-40.0).id();
    // The ground and the cube in the colour pass, the ground in five faces, and the cube in one.
    assert_eq!(count_drawn_meshes(&mut app)?, 8);
    assert_eq!(count_drawn_meshes(&mut app)?, 2);
    assert_eq!(app.stats().bytes_uploaded, 0);

    app.scene.node(app.camera).set_x(0.5);
    app.scene.node(lamp).edit_light(|light| light.color.x = 1.0);
    app.scene.node(distant_cube).set_x(3.0);
    assert_eq!(count_drawn_meshes(&mut app)?, 2);
    app.scene.node(distant_cube).remove_node();
    assert_eq!(count_drawn_meshes(&mut app)?, 2);

    app.scene.node(cube).set_h(10.0);
    assert_eq!(count_drawn_meshes(&mut app)?, 4);
    app.scene.node(lamp).set_x(0.1);
    assert_eq!(count_drawn_meshes(&mut app)?, 8);
    Ok(())
}

#[test]
fn passes_share_their_maps() -> Result<()> {
    let (mut app, cube) = create_ground_app();
    add_shadow_light(&mut app, Light::point([0.5; 3]), 64, [0.0, 0.0, 4.0]);
    add_shadow_light(&mut app, Light::directional([0.5; 3]), 64, [3.0, 0.0, 4.0]);
    let count_shadow_meshes = |app: &mut App, heading: f32| -> Result<usize> {
        app.render_frame()?;
        app.scene.node(cube).set_h(heading);
        Ok(count_drawn_meshes(app)? - count_drawn_meshes(app)?)
    };
    let expected = count_shadow_meshes(&mut app, 10.0)?;
    assert!(expected >= 4);
    app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([64, 48])));
    assert_eq!(count_shadow_meshes(&mut app, 20.0)?, expected);
    Ok(())
}

#[test]
fn a_caster_that_reads_the_clock_is_redrawn() -> Result<()> {
    for (time_factor, is_redrawn) in [(None, false), (Some(5.0), true)] {
        let (mut app, cube) = create_ground_app();
        add_shadow_light(&mut app, Light::directional([1.0; 3]), 64, [3.0, 0.0, 4.0]);
        app.scene.node(cube).set_shader(&create_displacing_shader(time_factor)?);
        app.render_frame()?;
        app.step(0.1);
        assert_eq!(count_drawn_meshes(&mut app)? > 2, is_redrawn);
    }
    Ok(())
}

/// Asserts that the next frame differs from `previous_image`, and equals one that is drawn from scratch.
#[track_caller]
fn assert_frame_is_updated(app: &mut App, previous_image: &image::RgbaImage) {
    let cached_image = app.capture().unwrap();
    assert!(cached_image != *previous_image, "the frame did not change");
    app.renderer().unwrap().invalidate_scene();
    assert!(app.capture().unwrap() == cached_image, "the cached frame differs from a fresh one");
}

#[test]
fn a_cached_shadow_follows_a_skinned_caster() -> Result<()> {
    let (mut app, _) = create_ground_app();
    add_shadow_light(&mut app, Light::directional([1.0; 3]), 256, [4.0, 0.0, 2.0]);
    let model = app.loader.load_model("red-panda")?;
    let mut root = app.scene.node(app.render);
    // With fixed bounds, only the joint matrices change.
    root.attach(&model).set_pos([3.0, -3.0, 0.0]).set_scale(4.0).set_bounds(Bounds::EVERYWHERE).loop_clip("walk")?;
    app.step(0.0);
    let image = app.capture()?;
    app.step(0.3);
    assert_frame_is_updated(&mut app, &image);
    Ok(())
}

#[test]
fn a_cached_shadow_follows_a_texture_that_a_pass_draws_to() -> Result<()> {
    let (mut app, cube) = create_ground_app();
    add_shadow_light(&mut app, Light::directional([1.0; 3]), 256, [4.0, 0.0, 2.0]);
    let mask_root = app.scene.new_root("mask");
    let mask_card = app.scene.node(mask_root).attach(&Mesh::card(9.0, 9.0)).set_y(5.0).id();
    let camera = app.scene.node(mask_root).attach(Camera::default()).id();
    let target = Target::new([4, 4]);
    app.scene.add_pass(Pass::new(camera).with_target(&target));
    app.scene.node(cube).set_texture(target.texture()).set_alpha_test(Compare::Greater, 0.5);
    let image = app.capture()?;
    app.scene.node(mask_card).set_color([1.0, 1.0, 1.0, 0.0]);
    assert_frame_is_updated(&mut app, &image);
    Ok(())
}

struct SharedAssets {
    meshes: [Mesh; 3],
    mask: Texture,
    shaders: [Shader; 2],
}

struct EditedScene {
    app: App,
    nodes: Vec<NodeId>,
    lights: [NodeId; 4],
    rng: Rng,
}

impl EditedScene {
    fn new(seed: u64) -> Self {
        let (mut app, cube) = create_ground_app();
        let mut lamp = Light::point([0.4; 3]);
        lamp.range = 9.0;
        let lights = [
            Light::directional([0.3; 3]),
            Light::spot([0.3; 3], 80.0).with_exponent(0.0),
            Light::point([0.2; 3]),
            lamp,
        ]
        .map(|light| add_shadow_light(&mut app, light, 128, [3.0, -2.0, 7.0]));
        Self { app, nodes: vec![cube], lights, rng: Rng::with_seed(seed) }
    }

    fn apply_random_edit(&mut self, assets: &SharedAssets, is_populating: bool) {
        let Self { app: App { scene, render, camera, .. }, nodes, lights, rng } = self;
        nodes.retain(|&node| scene.contains(node));
        let [x, y, z] = [(); 3].map(|()| rng.f32());
        let position = Vec3::new(12.0 * x - 6.0, 12.0 * y - 6.0, 1.0 + 2.0 * z);
        let random_flag = rng.bool();
        let light = lights[rng.usize(..lights.len())];
        let edit_index = if is_populating || nodes.is_empty() { 0 } else { rng.u8(..22) };
        if edit_index < 2 {
            let mesh = &assets.meshes[rng.usize(..assets.meshes.len())];
            return nodes.push(scene.node(*render).attach(mesh).set_pos(position).set_h(90.0 * x).id());
        }
        let mut node = scene.node(nodes[rng.usize(..nodes.len())]);
        match edit_index {
            2 => node.remove_node(),
            3 | 4 => _ = node.set_pos(position),
            5 => _ = node.set_y(if random_flag { -45.0 } else { 45.0 }),
            6 => _ = node.set_sx(if random_flag { -1.5 } else { 0.5 }),
            7 => _ = if random_flag { node.hide() } else { node.show() },
            8 => _ = node.set_transparency(true).set_color([1.0, 1.0, 1.0, z]),
            9 => _ = node.set_texture(&assets.mask).set_alpha_test(Compare::Greater, z),
            10 => _ = node.set_shader(&assets.shaders[usize::from(z < 0.2)]),
            11 => _ = node.set_shader_input("swell", 6.0 * z),
            12 => _ = node.set_billboard(random_flag.then_some(Billboard::Axis)),
            13 => _ = node.set_bounds((z < 0.2).then_some(Bounds::EVERYWHERE)),
            14 => _ = scene.node(*render).set_shader_input("swell", 6.0 * z).set_color_scale([1.0, 1.0, 1.0, 0.5 + x]),
            15 => {
                let marker = scene.get(*render).find("marker").unwrap();
                scene.node(marker).set_x(6.0 * x);
            }
            16 => _ = scene.node(light).set_pos(position + Vec3::unit_z() * 4.0).look_at([0.0; 3]),
            17 => {
                _ = scene
                    .node(light)
                    .edit_light(|light| light.shadows.as_mut().unwrap().size = [32 << (4.0 * z) as u32; 2])
            }
            18 if random_flag => _ = scene.node(*render).clear_one_light(light),
            18 => _ = scene.node(*render).set_light(light),
            19 => _ = scene.node(*camera).set_pos([position.x, -12.0, 3.0 * position.z]).look_at([0.0; 3]),
            20 => _ = node.set_color([1.0, 1.0, 1.0, z]),
            _ => _ = node.clear_shader(),
        }
    }
}

#[test]
fn cached_shadows_equal_fresh_ones_after_random_edits() -> Result<()> {
    let assets = SharedAssets {
        meshes: [Mesh::cube(1.5), Mesh::cube([0.5, 3.0, 1.0]), Mesh::card(2.0, 2.0)],
        mask: create_solid_texture([255; 4]),
        shaders: [create_displacing_shader(None)?, create_displacing_shader(Some(20.0))?],
    };
    let mut mesh_counts = [0; 2];
    for seed in 0..3 {
        let [mut cached, mut fresh] = [(); 2].map(|()| EditedScene::new(seed));
        for frame in 0..80 {
            for edited_scene in [&mut cached, &mut fresh] {
                for _ in 0..if frame == 0 { 8 } else { 1 } {
                    edited_scene.apply_random_edit(&assets, frame == 0);
                }
            }
            match frame % 16 {
                7 => assets.meshes[0].replace(MeshData::clone(&Mesh::cube(1.0 + 0.02 * frame as f32).data()))?,
                15 => assets.mask.replace(ailurus::asset::TextureData::clone(
                    &create_solid_texture([255, 255, 255, 16 * (frame / 16 % 2) as u8 * 15]).data(),
                ))?,
                _ => {}
            }
            if frame % 3 == 0 {
                cached.app.step(0.1);
                fresh.app.step(0.1);
            }
            fresh.app.renderer()?.invalidate_scene();
            let [cached_image, fresh_image] = [cached.app.capture()?, fresh.app.capture()?];
            let difference_count =
                cached_image.iter().zip(fresh_image.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
            assert_eq!(difference_count, 0, "seed {seed}, frame {frame}");
            mesh_counts[0] += cached.app.stats().meshes_drawn;
            mesh_counts[1] += fresh.app.stats().meshes_drawn;
        }
    }
    assert!(mesh_counts[0] < mesh_counts[1] * 4 / 5, "cached and fresh frames drew {mesh_counts:?} meshes");
    Ok(())
}
