//! Changes of the state that a large subtree inherits, which visit none of its nodes.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::common::compare_images;
use crate::{GREEN, RED, create_orthographic_app, create_tint_shader, get_color_at};

const GROUP_COUNT: usize = 6;
const LEAVES_PER_GROUP: usize = 40;

struct Assets {
    meshes: [Mesh; 2],
    textures: Vec<Texture>,
    shader: Shader,
    material: Material,
}

impl Assets {
    fn new() -> Result<Self> {
        // Enough to become layers of an array.
        let textures = (0..10).map(|index| Texture::from_fn(2, 2, |x, _| [255 - 20 * index, 255 >> x, 200, 255]));
        Ok(Self {
            meshes: [Mesh::card(1.0, 0.7), Mesh::cube([0.7, 0.01, 1.0])],
            textures: textures.collect::<Result<_>>()?,
            shader: create_tint_shader()?,
            material: Material::new().with_diffuse([0.9, 0.6, 0.3, 1.0]),
        })
    }
}

struct GroupedScene {
    app: App,
    groups: Vec<NodeId>,
    leaves: Vec<NodeId>,
    light: NodeId,
}

impl GroupedScene {
    /// The leaves have distinct depths.
    fn new(assets: &Assets) -> Self {
        let mut app = create_orthographic_app();
        let mut rng = Rng::with_seed(1);
        let sun = Light::directional([0.8; 3]).with_shadows();
        let light = app.scene.node(app.render).attach(sun).set_hpr([20.0, -10.0, 0.0]).id();
        app.scene.node(app.render).set_shader_input("tint", [0.5; 3]);
        let groups: Vec<_> =
            (0..GROUP_COUNT).map(|_| app.scene.node(app.render).attach_new_node("group").id()).collect();
        let create_leaf = |index: usize| {
            let pos = [20.0 * rng.f32() - 10.0, 0.05 * index as f32, 16.0 * rng.f32() - 8.0];
            app.scene.node(groups[index % GROUP_COUNT]).attach(&assets.meshes[rng.usize(..2)]).set_pos(pos).id()
        };
        let leaves = (0..GROUP_COUNT * LEAVES_PER_GROUP).map(create_leaf).collect();
        Self { app, groups, leaves, light }
    }

    fn apply_random_edit(&mut self, assets: &Assets, rng: &mut Rng) {
        let Self { app: App { scene, render, .. }, groups, leaves, light } = self;
        let group = groups[rng.usize(..GROUP_COUNT)];
        let id = match rng.u8(..8) {
            0 => *render,
            1..5 => groups[rng.usize(..GROUP_COUNT)],
            _ => leaves[rng.usize(..leaves.len())],
        };
        let is_root = id == *render;
        let color = [rng.f32(), rng.f32(), 1.0];
        let is_set = rng.bool();
        let mut node = scene.node(id);
        node.with_priority(i32::from(rng.u8(..6) == 0));
        match rng.u8(..16) {
            0 | 1 => _ = if is_set { node.set_color(color) } else { node.clear_color() },
            2 => _ = node.clear_color().set_color(color),
            3 if is_set => _ = node.set_texture(&assets.textures[rng.usize(..assets.textures.len())]),
            3 => _ = node.clear_texture(),
            4 => _ = if is_set { node.set_shader(&assets.shader) } else { node.clear_shader() },
            5 if is_set || is_root => _ = node.set_shader_input("tint", color),
            5 => _ = node.clear_shader_input("tint"),
            6 => _ = if is_set { node.set_material(&assets.material) } else { node.clear_material() },
            7 => _ = if is_set { node.set_light(*light) } else { node.set_light_off() },
            8 => _ = if is_set && rng.bool() { node.set_color_scale(color) } else { node.clear_color_scale() },
            9 => _ = node.set_two_sided(is_set),
            10 if !is_root => _ = node.set_sx(if is_set { -1.0 } else { 1.0 }),
            11 | 12 if !is_root => _ = node.try_reparent_to(if is_set { group } else { *render }),
            13 if !is_root => _ = if is_set && rng.bool() { node.hide() } else { node.show() },
            14 => _ = node.set_transparency(is_set),
            _ => {
                let old_leaf = leaves.swap_remove(rng.usize(..leaves.len()));
                let pos = scene.get(old_leaf).get_pos();
                scene.node(old_leaf).remove_node();
                leaves.push(scene.node(group).attach(&assets.meshes[0]).set_pos(pos).set_color(color).id());
            }
        }
    }
}

#[test]
fn restyled_subtrees_match_a_full_rebuild_after_random_edits() -> Result<()> {
    let assets = Assets::new()?;
    for seed in 0..4 {
        let [mut incremental, mut rebuilt] = [(); 2].map(|()| GroupedScene::new(&assets));
        rebuilt.app.settings.batching = false;
        let mut rng = Rng::with_seed(seed);
        for frame in 0..40 {
            let frame_seed = rng.u64(..);
            for grouped_scene in [&mut incremental, &mut rebuilt] {
                let mut rng = Rng::with_seed(frame_seed);
                for _ in 0..1 + frame % 7 {
                    grouped_scene.apply_random_edit(&assets, &mut rng);
                }
            }
            rebuilt.app.renderer()?.invalidate_scene();
            compare_images(&format!("restyling/{seed}-{frame}"), &rebuilt.app.capture()?, &incremental.app.capture()?)?;
        }
    }
    Ok(())
}

#[test]
fn restyling_a_subtree_visits_only_its_root_and_the_edited_nodes() -> Result<()> {
    let assets = Assets::new()?;
    let GroupedScene { mut app, groups, leaves, .. } = GroupedScene::new(&assets);
    app.scene.node(leaves[0]).set_pos([-4.0, -1.0, 0.0]);
    app.scene.node(leaves[GROUP_COUNT]).set_pos([4.0, -1.0, 0.0]);
    let initial_image = app.capture()?;
    let mut get_colors_and_visits = |edit: &dyn Fn(&mut Scene)| -> Result<_> {
        edit(&mut app.scene);
        let image = app.capture()?;
        Ok(([-4.0, 4.0].map(|x| get_color_at(&image, x, 0.0)), app.stats().nodes_visited))
    };
    let [red, green, white] = [[255, 0, 0], [0, 255, 0], [255; 3]];
    assert_eq!(get_colors_and_visits(&|scene| _ = scene.node(groups[0]).set_color(RED))?, ([red, red], 1));
    let edit_leaf_and_group = |scene: &mut Scene| {
        scene.node(leaves[0]).set_color(GREEN);
        scene.node(groups[0]).clear_color();
    };
    assert_eq!(get_colors_and_visits(&edit_leaf_and_group)?, ([green, white], 2));
    let set_shader =
        |scene: &mut Scene| _ = scene.node(groups[1]).set_shader(&assets.shader).set_shader_input("tint", RED);
    assert_eq!(get_colors_and_visits(&set_shader)?, ([green, white], 1));
    assert_eq!(get_colors_and_visits(&|scene| _ = scene.node(groups[0]).reparent_to(groups[1]))?.0, [red, red]);

    app.scene.node(leaves[0]).clear_color();
    app.scene.node(groups[1]).clear_shader();
    assert!(app.capture()? == initial_image);
    assert_eq!(app.stats().nodes_visited, 2);
    Ok(())
}

#[test]
fn a_parent_and_its_child_can_swap_roles_in_one_frame() -> Result<()> {
    let assets = Assets::new()?;
    let GroupedScene { mut app, groups, .. } = GroupedScene::new(&assets);
    app.scene.node(groups[1]).reparent_to(groups[0]);
    app.render_frame()?;
    app.scene.node(groups[0]).detach_node();
    app.scene.node(groups[1]).reparent_to(app.render).set_color(RED);
    app.scene.node(groups[0]).reparent_to(groups[1]);
    let actual = app.capture()?;
    app.renderer()?.invalidate_scene();
    assert!(actual == app.capture()?);
    Ok(())
}

#[test]
fn a_deep_chain_of_states_is_restyled_and_dropped_without_recursion() -> Result<()> {
    let mut app = create_orthographic_app();
    let chain_root = app.scene.node(app.render).attach_new_node("chain").id();
    let leaf = (0..50_000).fold(chain_root, |parent, _| {
        app.scene.node(parent).attach_new_node("link").set_shader_input("tint", [1.0; 3]).id()
    });
    app.scene.node(leaf).attach(&Mesh::card(2.0, 2.0));
    app.render_frame()?;
    app.scene.node(chain_root).set_color(GREEN);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);
    app.scene.node(chain_root).remove_node();
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0; 3]);
    Ok(())
}
