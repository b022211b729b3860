//! One node under several parents.

use ailurus::prelude::*;

use crate::{RED, create_orthographic_app, get_color_at};

/// Creates a node `shared` with the child `part` under `left`, and an instance of it under `right`. Returns the ids of
/// `shared`, `part`, `right` and the instance.
fn build_instanced_tree(scene: &mut Scene, root: NodeId) -> [NodeId; 4] {
    let [left_parent, right_parent] =
        [("left", -4.0), ("right", 4.0)].map(|(name, x)| scene.node(root).attach_new_node(name).set_x(x).id());
    let shared_node = scene.node(left_parent).attach_new_node("shared").id();
    let child_node = scene.node(shared_node).attach(&Mesh::card(2.0, 2.0)).set_name("part").id();
    [shared_node, child_node, right_parent, scene.node(shared_node).instance_to(right_parent).id()]
}

fn find_paths(scene: &Scene, root: NodeId, pattern: &str) -> Vec<String> {
    scene.get(root).find_all(pattern).into_iter().map(|id| scene.get(id).get_path()).collect()
}

#[test]
fn an_edit_through_one_path_applies_to_all_instances() -> Result<()> {
    let mut app = create_orthographic_app();
    let [shared_node, child_node, _, instance] = build_instanced_tree(&mut app.scene, app.render);
    app.capture()?;
    app.scene.node(instance).set_z(4.0);
    app.scene.node(child_node).set_color(RED);
    let image = app.capture()?;
    assert_eq!([-4.0, 4.0].map(|x| get_color_at(&image, x, 4.0)), [[255, 0, 0]; 2]);
    assert_eq!(app.stats().draw_calls, 1);
    assert!(app.scene.get(shared_node).is_same_node(instance) && !app.scene.get(shared_node).is_same_node(child_node));
    Ok(())
}

#[test]
fn adding_and_removing_children_applies_to_all_instances() {
    let mut scene = Scene::new();
    let root = scene.new_root("r");
    let [shared_node, child_node, _, instance] = build_instanced_tree(&mut scene, root);
    let added_node = scene.node(instance).attach_new_node("extra").id();
    assert_eq!(find_paths(&scene, root, "**/extra"), ["r/left/shared/extra", "r/right/shared/extra"]);
    scene.node(added_node).reparent_to(child_node);
    assert_eq!(find_paths(&scene, root, "**/extra"), ["r/left/shared/part/extra", "r/right/shared/part/extra"]);
    scene.node(child_node).reparent_to(root);
    assert_eq!(find_paths(&scene, root, "**/extra"), ["r/part/extra"]);
    scene.node(child_node).reparent_to(shared_node);
    scene.node(added_node).remove_node();
    assert_eq!(scene.node_count(), 7);
}

#[test]
fn removing_one_instance_keeps_the_other() {
    let mut scene = Scene::new();
    let root = scene.new_root("r");
    let [shared_node, _, _, instance] = build_instanced_tree(&mut scene, root);
    scene.node(shared_node).remove_node();
    scene.node(instance).set_name("last");
    assert_eq!(find_paths(&scene, root, "**/part"), ["r/right/last/part"]);
}

#[test]
fn a_node_is_a_child_of_one_parent_only_once() {
    let mut scene = Scene::new();
    let root = scene.new_root("r");
    let [shared_node, _, right_parent, instance] = build_instanced_tree(&mut scene, root);
    assert_eq!(scene.node(shared_node).instance_to(right_parent).id(), instance);
    scene.node(shared_node).reparent_to(right_parent);
    assert_eq!(find_paths(&scene, root, "**/part"), ["r/right/shared/part"]);
}

#[test]
fn a_cycle_through_another_instance_is_rejected() {
    let mut scene = Scene::new();
    let root = scene.new_root("r");
    let [shared_node, child_node, right_parent, instance] = build_instanced_tree(&mut scene, root);
    assert!(matches!(scene.node(right_parent).try_reparent_to(child_node), Err(Error::Cycle)));
    assert!(matches!(scene.node(shared_node).try_instance_to(instance), Err(Error::Cycle)));
}
