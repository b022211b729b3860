//! Panda3D's path patterns.

use ailurus::prelude::*;

fn find_paths(pattern: &str) -> Vec<String> {
    let mut scene = Scene::new();
    let root = scene.new_root("root");
    let body = scene.node(root).attach_new_node("body").id();
    let leg = scene.node(body).attach_new_node("leg1").set_tag("side", "left").id();
    scene.node(leg).attach(&Mesh::cube(1.0)).set_name("foot");
    scene.node(body).attach_new_node("leg2").set_tag("side", "right").hide().attach_new_node("foot");
    scene.node(root).attach(Light::spot([1.0; 3], 30.0)).set_name("Foot");
    scene.node(root).attach_new_node("foot");
    scene.node(root).attach_new_node("é[");
    let matches = scene.get(root).find_all(pattern);
    assert_eq!(scene.get(root).find(pattern), matches.first().copied());
    matches.into_iter().map(|id| scene.get(id).get_path().replace("root/", "")).collect()
}

#[test]
fn each_pattern_component_matches_one_level() {
    assert_eq!(find_paths("body/*/foot"), ["body/leg1/foot", "body/leg2/foot"]);
    assert_eq!(find_paths("b*/leg[2-9]"), ["body/leg2"]);
    assert_eq!(find_paths("?oot"), ["Foot", "foot"]);
    assert_eq!(find_paths("é["), ["é["]);
    assert!(find_paths("leg1").is_empty() && find_paths("root").is_empty() && find_paths("").is_empty());
}

#[test]
fn a_double_star_matches_any_depth_with_the_shortest_path_first() {
    assert_eq!(find_paths("**/foot"), ["foot", "body/leg1/foot", "body/leg2/foot"]);
    assert_eq!(find_paths("**/*/**/foot"), ["body/leg1/foot", "body/leg2/foot"]);
    assert_eq!(find_paths("body/leg1/**"), ["body/leg1", "body/leg1/foot"]);
}

#[test]
fn tags_classes_and_flags_filter_matches() {
    assert_eq!(find_paths("**/=side"), ["body/leg1", "body/leg2"]);
    assert_eq!(find_paths("**/=side=r*"), ["body/leg2"]);
    assert_eq!(find_paths("**/+GeomNode"), ["body/leg1/foot"]);
    assert_eq!(find_paths("+Light"), find_paths("-Spotlight"));
    assert_eq!(find_paths("FOOT;+i"), ["Foot", "foot"]);
    assert_eq!(find_paths("**/foot;-h"), ["foot", "body/leg1/foot"]);
}

#[test]
fn literal_and_wildcard_patterns_agree_in_a_random_tree() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut scene = Scene::new();
    let mut nodes = vec![scene.new_root("0"), scene.new_root("1")];
    for _ in 0..2000 {
        let parent = nodes[rng.usize(..nodes.len())];
        let name = rng.u8(..100).to_string();
        nodes.push(scene.node(parent).attach_new_node("unnamed").set_name(&name).id());
    }
    for _ in 0..300 {
        let search_root = scene.get(nodes[rng.usize(..20)]);
        let digit = rng.u8(..10);
        let prefix = ["**", "*/**/*", "**/1*/**", "*/*/*"][rng.usize(..4)];
        let literal_pattern = format!("{prefix}/4{digit}");
        let wildcard_pattern = format!("{prefix}/[4]{digit}");
        assert_eq!(
            (search_root.find(&literal_pattern), search_root.find_all(&literal_pattern)),
            (search_root.find(&wildcard_pattern), search_root.find_all(&wildcard_pattern))
        );
    }
}
