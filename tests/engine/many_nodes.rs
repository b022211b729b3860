//! The paths that only large scenes take: parallel moves and poses, and hiding and reparenting without a traversal.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::common::compare_images;
use crate::{GREEN, RED, create_orthographic_app, get_color_at};

/// Enough for `edit_transforms` to use the thread pool.
const NODE_COUNT: usize = 9000;
/// Each group is large enough to keep its renderables when it is hidden, and takes two frames to evict.
const GROUP_COUNT: usize = 4;

struct LargeScene {
    app: App,
    groups: Vec<NodeId>,
    leaves: Vec<NodeId>,
}

impl LargeScene {
    /// The cards have distinct depths, and about one in `sparseness` of them is in view.
    fn new(mesh: &Mesh, sparseness: f32) -> Self {
        let mut app = create_orthographic_app();
        let mut rng = Rng::with_seed(1);
        let groups: Vec<_> =
            (0..GROUP_COUNT).map(|_| app.scene.node(app.render).attach_new_node("group").id()).collect();
        let create_leaf = |index: usize| {
            let pos = [16.0 * (sparseness * rng.f32() - 0.5), 0.005 * index as f32, 16.0 * rng.f32() - 8.0];
            let color = [rng.f32(), rng.f32(), 1.0];
            app.scene.node(groups[index % GROUP_COUNT]).attach(mesh).set_pos(pos).set_color(color).id()
        };
        let leaves = (0..NODE_COUNT).map(create_leaf).collect();
        Self { app, groups, leaves }
    }

    fn apply_random_edit(&mut self, mesh: &Mesh, rng: &mut Rng) {
        let Self { app: App { scene, render, .. }, groups, leaves } = self;
        let [group, other_group] = [(); 2].map(|()| groups[rng.usize(..GROUP_COUNT)]);
        let leaf_index = rng.usize(..leaves.len());
        let leaf = leaves[leaf_index];
        let offset = rng.f32() - 0.5;
        match rng.u8(..13) {
            0 | 1 => _ = scene.node(group).hide(),
            2 | 3 => _ = scene.node(group).show(),
            4 => _ = scene.node(group).try_reparent_to(other_group),
            5 => _ = scene.node(group).reparent_to(*render),
            6 => _ = scene.node(group).set_x(if rng.bool() { 0.0 } else { offset }),
            7 if rng.bool() => _ = scene.node(group).set_color_scale([1.0, 0.5 + offset, 1.0]),
            7 => _ = scene.node(group).clear_color_scale(),
            8 => _ = scene.node(leaf).reparent_to(group).set_x(offset),
            9 => scene.node(leaves.swap_remove(leaf_index)).remove_node(),
            10 => leaves.push(scene.node(group).attach(mesh).set_pos([offset, offset - 1.0, 8.0 * offset]).id()),
            11 => scene.edit_transforms(leaves, |index, transform| {
                transform.pos.z += offset * (index % 3) as f32;
                transform.scale.x = if index % 50 == leaf_index % 50 { -1.0 } else { 1.0 };
            }),
            _ => {
                for &leaf in &*leaves {
                    scene.node(leaf).set_r(90.0 * offset);
                }
            }
        }
    }
}

#[test]
fn a_large_scene_matches_a_full_rebuild_after_random_edits() -> Result<()> {
    let mesh = Mesh::card(1.0, 0.7);
    let [mut incremental, mut rebuilt] = [(); 2].map(|()| LargeScene::new(&mesh, 30.0));
    rebuilt.app.settings.batching = false;
    let mut rng = Rng::with_seed(2);
    for round in 0..24 {
        let seed = rng.u64(..);
        for large_scene in [&mut incremental, &mut rebuilt] {
            let mut rng = Rng::with_seed(seed);
            for _ in 0..1 + round % 4 {
                large_scene.apply_random_edit(&mesh, &mut rng);
            }
        }
        rebuilt.app.renderer()?.invalidate_scene();
        let expected = rebuilt.app.capture()?;
        compare_images(&format!("many-nodes/{round}"), &expected, &incremental.app.capture()?)?;
        // Stops partway through the eviction of a hidden group, where the next round's edits are the hardest.
        if round % 4 == 3 {
            for _ in 0..70 {
                incremental.app.render_frame()?;
                if incremental.app.stats().nodes_visited > 0 {
                    break;
                }
            }
            compare_images(&format!("many-nodes/{round}-idle"), &expected, &incremental.app.capture()?)?;
        }
    }
    Ok(())
}

#[test]
fn moves_on_the_thread_pool_match_a_full_rebuild() -> Result<()> {
    let mesh = Mesh::card(1.0, 0.7);
    let LargeScene { mut app, groups, mut leaves } = LargeScene::new(&mesh, 30.0);
    // The renderer uses the thread pool from about 25,000 moves.
    for offset in [0.001, 0.002] {
        let copy_leaf = |&leaf: &NodeId| {
            let pos = app.scene.get(leaf).get_pos() + Vec3::new(3000.0 * offset, offset, 0.0);
            app.scene.node(leaf).copy_to(groups[0]).set_pos(pos).id()
        };
        let copies: Vec<NodeId> = leaves[..NODE_COUNT].iter().map(copy_leaf).collect();
        leaves.extend(copies);
    }
    let initial_image = app.capture()?;
    app.scene.edit_transforms(&leaves, |index, transform| {
        transform.pos.x -= (index % 7) as f32;
        transform.scale.x = if index % 5 == 0 { -1.0 } else { 1.0 };
    });
    let actual = app.capture()?;
    assert!(actual != initial_image);
    app.renderer()?.invalidate_scene();
    assert!(actual == app.capture()?);
    Ok(())
}

#[test]
fn each_of_many_trees_receives_its_own_moves() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(1.0, 1.0);
    let add_tree = |index: u8| {
        let root = app.scene.new_root("tree");
        let mut pass = Pass::new(app.camera);
        pass.root = Some(root);
        pass.clear_color = None;
        app.scene.add_pass(pass);
        app.scene
            .node(root)
            .attach(&mesh)
            .set_pos([f32::from(index % 5) - 2.0, 0.0, -5.0])
            .set_color([1.0, 0.0, 0.0])
            .id()
    };
    let cards: Vec<NodeId> = (0..20).map(add_tree).collect();
    app.render_frame()?;
    for (index, &card) in cards.iter().enumerate().rev() {
        app.scene.node(card).set_z((index / 5) as f32);
    }
    let actual = app.capture()?;
    assert_eq!(get_color_at(&actual, 2.0, 3.0), [255, 0, 0]);
    app.renderer()?.invalidate_scene();
    assert!(actual == app.capture()?);
    Ok(())
}

#[test]
fn hiding_showing_and_reparenting_a_large_subtree_visit_one_node() -> Result<()> {
    let LargeScene { mut app, groups, .. } = LargeScene::new(&Mesh::card(1.0, 1.0), 30.0);
    let shown_image = app.capture()?;
    app.scene.node(groups[0]).hide();
    let hidden_image = app.capture()?;
    assert!(hidden_image != shown_image);
    assert_eq!(app.stats().nodes_visited, 1);
    app.scene.node(groups[0]).show();
    assert!(app.capture()? == shown_image);
    assert_eq!(app.stats().nodes_visited, 1);

    app.scene.node(groups[1]).hide();
    app.render_frame()?;
    app.scene.node(groups[1]).show();
    app.scene.node(groups[0]).reparent_to(groups[2]);
    assert!(app.capture()? == shown_image);
    assert_eq!(app.stats().nodes_visited, 2);

    app.scene.node(groups[2]).hide();
    let mut visit_counts = Vec::new();
    for _ in 0..70 {
        app.render_frame()?;
        visit_counts.push(app.stats().nodes_visited);
    }
    assert_eq!(visit_counts.iter().sum::<usize>(), 1 + 2 * (1 + NODE_COUNT / GROUP_COUNT), "each node is evicted once");
    assert!(visit_counts.iter().all(|&count| count < NODE_COUNT / GROUP_COUNT), "{visit_counts:?}");
    app.scene.node(groups[2]).show();
    assert!(app.capture()? == shown_image);
    Ok(())
}

#[test]
fn a_hidden_subtree_can_be_edited_in_every_frame_until_it_is_evicted() -> Result<()> {
    let LargeScene { mut app, groups, leaves } = LargeScene::new(&Mesh::card(1.0, 1.0), 30.0);
    let shown_image = app.capture()?;
    app.scene.node(groups[0]).hide();
    for frame in 0..70 {
        app.scene.node(leaves[0]).set_two_sided(frame % 2 == 0);
        app.render_frame()?;
    }
    app.scene.node(groups[0]).show();
    assert!(app.capture()? == shown_image);
    Ok(())
}

#[test]
fn a_hidden_wall_neither_occludes_nor_casts_a_shadow() -> Result<()> {
    let LargeScene { mut app, groups, .. } = LargeScene::new(&Mesh::card(1.0, 1.0), 8.0);
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3]).with_shadows()).set_h(20.0).id();
    app.scene.node(app.render).set_light(sun);
    app.scene.node(groups[0]).attach(&Mesh::cube([40.0, 1.0, 40.0])).set_y(-30.0);
    app.render_frame()?;
    app.scene.node(groups[0]).hide();
    let actual = app.capture()?;
    app.renderer()?.invalidate_scene();
    assert!(actual == app.capture()?);
    Ok(())
}

#[test]
fn a_parallel_edit_equals_a_loop_with_duplicates_and_instances() {
    let build_scene = || {
        let mut scene = Scene::new();
        let mut rng = Rng::with_seed(3);
        let mut ids = vec![scene.new_root("root")];
        for _ in 0..NODE_COUNT {
            let parent = ids[rng.usize(..ids.len())];
            ids.push(scene.node(parent).attach_new_node("node").id());
        }
        ids.push(scene.node(ids[NODE_COUNT]).instance_to(ids[0]).id());
        ids.extend_from_within(..100);
        rng.shuffle(&mut ids);
        for &id in &ids {
            assert_eq!(scene.get(id).get_net_pos(), Vec3::new(0.0, 0.0, 0.0));
        }
        (scene, ids)
    };
    let edit = |index: usize, transform: &mut Transform| transform.pos.x = 2.0 * transform.pos.x + index as f32;
    let (mut actual, ids) = build_scene();
    actual.edit_transforms(&ids, edit);
    let (mut expected, expected_ids) = build_scene();
    for (index, &id) in expected_ids.iter().enumerate() {
        let mut transform = expected.get(id).get_transform();
        edit(index, &mut transform);
        expected.node(id).set_transform(transform);
    }
    for (&id, &expected_id) in ids.iter().zip(&expected_ids) {
        assert_eq!(actual.get(id).get_net_mat(), expected.get(expected_id).get_net_mat());
    }

    let removed = actual.new_root("removed");
    actual.node(removed).remove_node();
    assert!(matches!(actual.try_edit_transforms(&[ids[0], removed], edit), Err(Error::StaleNode)));
    assert_eq!(actual.get(ids[0]).get_pos(), expected.get(expected_ids[0]).get_pos());
}

#[test]
fn a_node_that_reuses_the_slot_of_a_moved_one_keeps_its_position() -> Result<()> {
    let mut app = create_orthographic_app();
    let old_card = crate::common::add_card(&mut app, 2.0).set_color(RED).id();
    app.render_frame()?;
    app.scene.node(old_card).set_x(4.0);
    app.scene.node(old_card).remove_node();
    crate::common::add_card(&mut app, 2.0).set_color(GREEN).set_x(-4.0);
    assert!(!app.scene.contains(old_card));
    let image = app.capture()?;
    assert_eq!([get_color_at(&image, -4.0, 0.0), get_color_at(&image, 4.0, 0.0)], [[0, 255, 0], [0; 3]]);
    Ok(())
}

#[test]
fn a_crowd_is_posed_like_each_of_its_actors_alone() -> Result<()> {
    let model = Loader::default().load_model("red-panda")?;
    let animate_actors = |indices: std::ops::Range<usize>| -> Result<_> {
        let mut scene = Scene::new();
        let render = scene.new_root("render");
        let mut last_actor = (render, render);
        for index in indices {
            let actor = scene.node(render).attach(&model).loop_clip("walk")?.id();
            let head = scene.node(actor).set_clip_time("walk", 0.001 * index as f32)?.expose_joint("head")?;
            last_actor = (actor, head);
        }
        scene.animate(0.2);
        let (actor, head) = last_actor;
        let states: Vec<_> =
            scene.get(actor).find_all("**").into_iter().map(|id| scene.get(id).get_net_state()).collect();
        Ok((scene.get(head).get_net_mat(), scene.get(actor).get_bounds(), states))
    };
    assert!(animate_actors(0..300)? == animate_actors(299..300)?);
    assert!(animate_actors(298..299)? != animate_actors(299..300)?);
    Ok(())
}
