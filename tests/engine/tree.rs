//! Parent links, transforms, tags and bounds.

use ailurus::prelude::*;

use crate::common::assert_near;
use crate::{GREEN, RED, create_orthographic_app, get_color_at};

fn build_arm_scene() -> (Scene, [NodeId; 3]) {
    let mut scene = Scene::new();
    let root = scene.new_root("root");
    let arm = scene.node(root).attach_new_node("arm").set_pos([1.0, 0.0, 0.0]).set_h(90.0).set_scale(2.0).id();
    let hand = scene.node(arm).attach_new_node("hand").set_y(3.0).id();
    (scene, [root, arm, hand])
}

#[test]
fn a_scene_can_be_sent_to_another_thread() {
    let (scene, [_, _, hand]) = build_arm_scene();
    assert_near(std::thread::spawn(move || scene.get(hand).get_net_pos()).join().unwrap(), [-5.0, 0.0, 0.0]);
}

#[test]
fn getters_are_never_stale() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    assert_near(scene.get(hand).get_net_pos(), [-5.0, 0.0, 0.0]);
    scene.node(root).set_z(4.0);
    assert_near(scene.get(hand).get_net_pos(), [-5.0, 0.0, 4.0]);
    scene.node(arm).detach_node();
    assert_near(scene.get(hand).get_net_pos(), [-5.0, 0.0, 0.0]);
}

#[test]
fn components_read_back_as_they_were_set() {
    let (mut scene, [_, _, hand]) = build_arm_scene();
    scene.node(hand).set_hpr([400.0, -100.0, 5.0]).set_sy(-3.0).set_p(95.0);
    assert_eq!(scene.get(hand).get_hpr(), Vec3::new(400.0, 95.0, 5.0));
    assert_eq!(scene.get(hand).get_scale(), Vec3::new(1.0, -3.0, 1.0));
}

#[test]
fn relative_setters_and_getters_agree() {
    let (mut scene, [root, _, hand]) = build_arm_scene();
    scene.node(hand).relative_to(root).set_pos([7.0, 8.0, 9.0]).set_hpr([10.0, 20.0, 30.0]).set_scale(5.0);
    let relative_node = scene.get(hand).relative_to(root);
    assert_near(relative_node.get_pos(), [7.0, 8.0, 9.0]);
    assert_near(relative_node.get_hpr(), [10.0, 20.0, 30.0]);
    assert_near(relative_node.get_scale(), [5.0; 3]);
    assert_near(scene.get(hand).get_scale(), [2.5; 3]);
    assert_near(scene.get(root).get_relative_point(hand, [0.0; 3]), [7.0, 8.0, 9.0]);
}

#[test]
fn wrt_reparenting_preserves_a_sheared_net_transform() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    scene.node(arm).set_scale([1.0, -4.0, 2.0]);
    let original_matrix = scene.node(hand).set_hpr([30.0, 40.0, 50.0]).get().get_net_mat();
    let reparented_matrix = scene.node(hand).wrt_reparent_to(root).get().get_net_mat();
    ailurus::cgmath::assert_abs_diff_eq!(original_matrix, reparented_matrix, epsilon = 1e-4);
}

#[test]
fn a_reparented_node_becomes_the_last_child() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    scene.node(hand).reparent_to(root);
    scene.node(arm).reparent_to(root);
    assert_eq!(scene.get(root).get_children().collect::<Vec<_>>(), [hand, arm]);
}

#[test]
fn a_cycle_or_a_stale_id_is_rejected_and_changes_nothing() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    assert!(matches!(scene.node(arm).try_reparent_to(hand), Err(Error::Cycle)));
    assert!(matches!(scene.node(hand).try_wrt_reparent_to(hand), Err(Error::Cycle)));
    assert_eq!(scene.get(hand).get_path(), "root/arm/hand");
    scene.node(arm).remove_node();
    assert!(matches!(scene.try_get(hand), Err(Error::StaleNode)));
    assert!(matches!(scene.node(root).try_copy_to(arm), Err(Error::StaleNode)));
    assert_eq!(scene.node_count(), 1);
}

#[test]
#[should_panic(expected = "removed")]
fn a_stale_id_panics_with_the_reason() {
    let (mut scene, [_, arm, hand]) = build_arm_scene();
    scene.node(arm).remove_node();
    scene.node(hand);
}

#[test]
fn a_node_can_be_copied_under_itself() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    scene.node(arm).copy_to(hand);
    assert_eq!(scene.get(root).find_all("**/hand").len(), 2);
}

#[test]
fn only_net_tag_queries_search_ancestors() {
    let (mut scene, [_, arm, hand]) = build_arm_scene();
    scene.node(arm).set_tag("side", "left");
    assert_eq!((scene.get(hand).get_tag("side"), scene.get(hand).get_net_tag("side")), (None, Some("left")));
    assert_eq!(scene.get(hand).find_net_tag("side"), Some(arm));
}

#[test]
fn ls_lists_a_line_for_each_node() {
    let (mut scene, [root, _, hand]) = build_arm_scene();
    scene.node(hand).add_geom(&Mesh::cube(1.0)).set_tag("grip", "firm\n").hide();
    let expected =
        "root\n  arm pos 1 0 0 hpr 90 0 0 scale 2 2 2\n    hand (hidden) (1 geom) pos 0 3 0 grip=\"firm\\n\"\n";
    assert_eq!(scene.get(root).ls(), expected);
}

#[test]
fn tight_bounds_use_vertices_and_loose_bounds_use_boxes() {
    let (mut scene, [root, arm, hand]) = build_arm_scene();
    assert!(scene.get(root).get_bounds().is_empty());
    scene.node(hand).add_geom(&Mesh::sphere(1.0)).set_h(45.0);
    assert_near(scene.get(arm).get_tight_bounds().min, [-7.0, -2.0, -2.0]);
    assert_near(scene.get(arm).get_bounds().size(), [32f32.sqrt(), 32f32.sqrt(), 4.0]);
}

#[test]
fn a_chain_100_000_deep_works_on_a_small_stack() {
    let run_test = || -> Result<()> {
        let mut app = create_orthographic_app();
        let card = Mesh::card(2.0, 2.0);
        let chain_root = app.scene.node(app.render).attach_new_node("top").id();
        let mut chain = vec![chain_root];
        for i in 0..100_000 {
            chain.push(
                app.scene.node(chain[i]).attach_new_node("link").set_x(1.0 / 32_768.0).set_color_scale([1.0; 3]).id(),
            );
        }
        let leaf = app.scene.node(chain[100_000]).attach(&card).set_name("end").set_bin(Bin::Fixed, 0).id();
        app.scene.node(chain_root).set_color(RED);
        assert_eq!(get_color_at(&app.capture()?, 3.0, 0.0), [255, 0, 0]);

        // Leaf first, which is the worst order for finding the topmost dirty node.
        for &node in chain.iter().rev() {
            app.scene.node(node).set_color(GREEN);
        }
        app.scene.node(chain_root).set_z(4.0).copy_to(app.render).set_z(-4.0);
        let image = app.capture()?;
        assert_eq!([4.0, 0.0, -4.0].map(|z| get_color_at(&image, 3.0, z)), [[0, 255, 0], [0; 3], [0, 255, 0]]);
        assert!(app.stats().nodes_visited < 210_000);

        let instance_parent = app.scene.node(app.render).attach_new_node("holder").id();
        app.scene.node(chain_root).instance_to(instance_parent);
        assert_eq!(app.scene.get(chain_root).find("**/**/end"), Some(leaf));
        assert_eq!(app.scene.get(chain_root).ls().lines().count(), 100_002);
        assert_eq!(app.scene.get(leaf).get_net_state().get_color(), Some(Vec4::new(0.0, 1.0, 0.0, 1.0)));
        assert_near(app.scene.get(chain_root).get_tight_bounds().center(), [100_000.0 / 32_768.0, 0.0, 4.0]);
        app.scene.node(instance_parent).remove_node();
        app.scene.node(chain_root).remove_node();
        assert_eq!(get_color_at(&app.capture()?, 3.0, 4.0), [0; 3]);
        Ok(())
    };
    // The driver's shader compiler uses most of this stack.
    std::thread::Builder::new().stack_size(1 << 20).spawn(run_test).unwrap().join().unwrap().unwrap();
}

#[test]
fn texture_transform_setters_preserve_other_components_at_negative_or_zero_scale() {
    let stage = &TextureStage::DEFAULT;
    for [u, v] in [[-1.0, 1.0], [2.0, -3.0], [-1.0, -1.0], [0.0, 0.0]] {
        let [mut expected_state, mut actual_state] = [State::new(), State::new()];
        let transform = Transform::IDENTITY.with_pos([0.5, 0.25, 0.0]).with_hpr([30.0, 0.0, 0.0]);
        expected_state.set_tex_transform(stage, transform.with_scale([u, v, 1.0]));
        actual_state.set_tex_scale(stage, u, v).set_tex_rotate(stage, 30.0).set_tex_offset(stage, 0.5, 0.25);
        assert_eq!(actual_state, expected_state);
        assert_eq!(actual_state.set_tex_scale(stage, u, v), &expected_state);
    }
}
