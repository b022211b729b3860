//! Operations on a tree of 100,000 nodes, without drawing.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ailurus::prelude::*;

pub const OPERATIONS: [&str; 3] = ["build", "net", "find"];

fn build_tree() -> (Scene, Vec<NodeId>) {
    let mut scene = Scene::new();
    let mut nodes = vec![scene.new_root("n0")];
    for i in 1..100_000 {
        let pos = [i % 7, i % 11, i % 13].map(|x| x as f32);
        let hpr = [(i % 360) as f32, 0.0, 0.0];
        nodes.push(scene.node(nodes[(i - 1) / 10]).attach_new_node(&format!("n{i}")).set_pos_hpr(pos, hpr).id());
    }
    (scene, nodes)
}

/// Times five runs of `operation`, rotating the root before each. Dropping a run's result is not timed.
pub fn time_operation(operation: &str) -> Vec<Duration> {
    fn time_call<T>(time_run: impl FnOnce() -> T) -> Duration {
        let start = Instant::now();
        let _result = black_box(time_run());
        start.elapsed()
    }
    let (mut scene, nodes) = build_tree();
    let time_run = |heading: u8| {
        scene.node(nodes[0]).set_h(heading.into());
        match operation {
            "build" => time_call(build_tree),
            "net" => time_call(|| nodes.iter().map(|&node| scene.get(node).get_net_pos()).collect::<Vec<_>>()),
            _ => time_call(|| scene.get(nodes[0]).find("**/n99999").expect("the tree has a node `n99999`")),
        }
    };
    (1..=5).map(time_run).collect()
}
