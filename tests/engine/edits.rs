//! A property test: after any sequence of edits, a scene renders like the same scene built from scratch without
//! batching.
//!
//! Two applications receive the same random edits. One retains its draw lists, and the other rebuilds them every frame.

use ailurus::prelude::*;
use ailurus::scene::{Compass, CompassProperties, Occluder, Portal, UvScroll};
use fastrand::Rng;

use crate::common::compare_images;
use crate::{create_fragment_shader, create_orthographic_app, create_tint_shader};

const TRIANGLE: [[f32; 3]; 3] = [[-5.0, -3.0, -3.0], [5.0, -3.0, -3.0], [0.0, -3.0, 5.0]];

struct SharedAssets {
    meshes: Vec<Mesh>,
    textures: [Texture; 2],
    shaders: [Shader; 2],
}

impl SharedAssets {
    fn new() -> Result<Self> {
        let create_checker_texture = |channel: usize| {
            Texture::from_fn(2, 2, |x, y| [0, 1, 2, 3].map(|c| if c == channel && x == y { 60 } else { 255 }))
        };
        let textured_shader = create_fragment_shader(
            "uniform sampler2D tex_0, uniform float4 attr_color,",
            "o_color = tex2D(tex_0, l_uv) * attr_color;",
        );
        let sphere = Mesh::sphere(1.2);
        #[cfg(feature = "meshopt")]
        sphere.generate_lods();
        let cubes = (0..14).map(|i| Mesh::cube([1.0 + 0.1 * i as f32, 1.5, 2.0 - 0.05 * i as f32]));
        Ok(Self {
            meshes: cubes.chain([sphere]).collect(),
            textures: [create_checker_texture(0)?, create_checker_texture(2)?],
            shaders: [create_tint_shader()?, textured_shader?],
        })
    }
}

struct EditedScene {
    app: App,
    nodes: Vec<NodeId>,
    light: NodeId,
    rng: Rng,
}

impl EditedScene {
    fn new(seed: u64) -> Self {
        let mut app = create_orthographic_app();
        let light = app.scene.node(app.render).attach(Light::directional([1.0; 3])).set_hpr([20.0, -30.0, 0.0]).id();
        app.scene.node(app.render).set_shader_input("tint", [0.5; 3]);
        let mut tag_state = State::new();
        tag_state.set_color_scale([1.0, 0.5, 0.5]).set_light(light);
        app.scene.node(app.camera).edit_camera(|camera| {
            camera.mask = 1;
            camera.set_tag_state_key("kind").set_tag_state("tinted", &tag_state);
        });
        Self { nodes: vec![app.render], app, light, rng: Rng::with_seed(seed) }
    }

    fn apply_random_edit(&mut self, assets: &SharedAssets, is_populating: bool) {
        let Self { app: App { scene, render, camera, .. }, nodes, rng, light } = self;
        nodes.retain(|&node| scene.contains(node));
        let [id, other_id] = [(); 2].map(|()| nodes[rng.usize(..nodes.len())]);
        let [random_vector, random_angles] = [(); 2].map(|()| Vec3::from([(); 3].map(|()| rng.f32())));
        let pos = random_vector.map(|x| 10.0 * x - 5.0);
        let hpr = random_angles * 360.0;
        let color = random_vector.extend(0.3 + 0.7 * random_angles.x);
        let random_flag = rng.bool();
        let random_index = rng.usize(..1000);
        let is_root = id == *render;
        let can_add_nodes = scene.node_count() < 150;
        let mut node = scene.node(id);
        node.with_priority(i32::from(random_index % 8 == 0));
        match if is_populating { 0 } else { rng.u8(..48) } {
            0..3 if can_add_nodes => {
                let mesh = &assets.meshes[if random_flag { 0 } else { random_index % assets.meshes.len() }];
                nodes.push(
                    scene.node(if random_flag { id } else { *render }).attach(mesh).set_pos(pos).set_hpr(hpr).id(),
                );
            }
            3 if !is_root && can_add_nodes => nodes.push(node.copy_to(other_id).set_pos(pos).set_hpr(hpr).id()),
            4 if !is_root && can_add_nodes => {
                let instance_parent = scene.node(*render).attach_new_node("holder").set_pos(pos).set_hpr(hpr).id();
                nodes.extend([instance_parent, scene.node(id).instance_to(instance_parent).id()]);
            }
            5 | 6 if !is_root => _ = node.try_reparent_to(if random_flag { other_id } else { *render }),
            7 if !is_root && random_flag => node.remove_node(),
            7 if !is_root => _ = node.detach_node(),
            8 | 9 if !is_root => _ = node.set_pos(pos).set_hpr(hpr),
            10 if !is_root => _ = node.set_sx(if random_flag { -0.9 } else { 1.1 }),
            11 if !is_root => _ = if random_index % 3 == 0 { node.hide() } else { node.show() },
            12..15 => _ = node.set_color(color),
            15 => _ = if random_flag { node.set_color_off() } else { node.clear_color() },
            16 | 17 => _ = node.set_color_scale(color.map(|c| 0.6 + 0.4 * c)),
            18 => _ = if random_flag { node.set_color_scale_off() } else { node.clear_color_scale() },
            19 => {
                _ = if random_flag {
                    node.set_texture(&assets.textures[random_index % 2])
                } else {
                    node.set_texture_off()
                }
            }
            20 => {
                _ = if random_flag { node.set_shader(&assets.shaders[random_index % 2]) } else { node.clear_shader() }
            }
            21..24 => _ = node.set_shader_input("tint", random_vector),
            24 if !is_root => _ = node.clear_shader_input("tint"),
            25 => _ = if random_flag { node.set_light(*light) } else { node.set_light_off() },
            26 => _ = node.set_transparency(random_flag),
            27 => _ = if random_flag { node.set_bin(Bin::Fixed, random_index as i32 % 3) } else { node.clear_bin() },
            28 if !is_root => _ = node.set_billboard(random_flag.then_some(Billboard::PointWorld)),
            29 | 30 => _ = scene.node(*camera).set_pos(pos).set_h(hpr.x),
            31 => _ = node.set_bounds(random_flag.then_some(Bounds::EVERYWHERE)),
            32 if !is_root => {
                _ = node.remove_all_geoms().set_pos(pos).add_geom(&assets.meshes[random_index % assets.meshes.len()])
            }
            33 => _ = node.clear_color().set_color(color),
            34 if !is_root => _ = node.add_switch(4.0 + 8.0 * random_angles.x, 4.0 * random_angles.y),
            35 if !is_root => _ = node.set_visible_child(random_index % 2),
            36 if !is_root && random_flag => _ = node.set_frame_rate(1.0),
            36 => _ = node.clear_selection(),
            37 | 38 => scene.animate(0.7),
            39 => _ = if random_flag { node.show_through() } else { node.show_through_to(1) },
            40 if !is_root => _ = if random_flag { node.hide() } else { node.hide_from(1) },
            41 if !is_root => {
                let properties = CompassProperties::from_bits_truncate(random_index as u8);
                node.set_compass(random_flag.then_some(Compass::new(*camera, properties)));
            }
            42 => _ = node.set_uv_scroll(random_flag.then_some(UvScroll::new(random_angles.x, 0.2))),
            43 if random_flag => _ = node.project_texture(&TextureStage::DEFAULT, &assets.textures[0], *camera),
            43 => _ = node.set_tex_scale(&TextureStage::DEFAULT, 1.0 + random_angles.x, 1.0),
            44 => _ = if random_flag { node.set_tag("kind", "tinted") } else { node.clear_tag("kind") },
            45 => _ = node.edit_portal(|portal| *portal = Portal::new(TRIANGLE).with_cell_out(other_id)),
            46 => _ = node.edit_occluder(|occluder| *occluder = Occluder::new(TRIANGLE)).set_occluder(id),
            47 => _ = node.clear_tex_projector(&TextureStage::DEFAULT).edit_portal(|portal| portal.cell_out = None),
            _ => {}
        }
    }
}

#[test]
fn incremental_updates_match_a_full_rebuild_after_random_edits() -> Result<()> {
    let assets = SharedAssets::new()?;
    for seed in 0..20 {
        let [mut incremental, mut rebuilt] = [(); 2].map(|()| EditedScene::new(seed));
        rebuilt.app.settings.batching = false;
        for frame in 0..50 {
            for edited_scene in [&mut incremental, &mut rebuilt] {
                for _ in 0..if frame == 0 { 40 } else { 1 + frame % 9 } {
                    edited_scene.apply_random_edit(&assets, frame == 0);
                }
            }
            if frame % 16 == 15 {
                let resized_data = Mesh::cube(1.0 + 0.02 * frame as f32 + 0.1 * (seed % 8) as f32).data();
                assets.meshes[frame / 16].replace(MeshData::clone(&resized_data))?;
            }
            rebuilt.app.renderer()?.invalidate_scene();
            compare_images(&format!("edits/{seed}-{frame}"), &rebuilt.app.capture()?, &incremental.app.capture()?)?;
        }
        assert!(incremental.app.stats().draw_calls > 0);
    }
    Ok(())
}
