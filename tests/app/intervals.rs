//! Intervals.

use std::cell::Cell;
use std::rc::Rc;

use ailurus::prelude::*;

use crate::assert_near;

fn create_app_with_node() -> (App, NodeId) {
    let mut app = App::new("Intervals");
    let node = app.scene.node(app.render).attach_new_node("node").id();
    (app, node)
}

fn create_call_counter() -> (Rc<Cell<u32>>, Interval) {
    let call_count = Rc::new(Cell::new(0));
    (call_count.clone(), Interval::call(move |_| call_count.set(call_count.get() + 1)))
}

#[test]
fn result_is_independent_of_step_sizes() {
    let mut rng = fastrand::Rng::with_seed(1);
    for step_count in [1, 2, 7, 500] {
        let (mut app, node) = create_app_with_node();
        let (call_count, call) = create_call_counter();
        let forward = Interval::parallel([
            Interval::pos(node, 1.0, [4.0, 0.0, 0.0]),
            Interval::turn_by(node, 0.5, [10.0, 0.0, 0.0]),
        ]);
        let backward = Interval::pos(node, 2.0, [0.0; 3]);
        app.intervals.play(Interval::sequence([forward, call, Interval::wait(1.0), backward]).forever());
        let mut step_times: Vec<f32> = (1..step_count).map(|_| 10.5 * rng.f32()).chain([0.0, 10.5]).collect();
        step_times.sort_by(f32::total_cmp);
        for pair in step_times.windows(2) {
            app.step(pair[1] - pair[0]);
        }

        assert_near(app.scene.get(node).get_pos(), [3.0, 0.0, 0.0]);
        assert_near(app.scene.get(node).get_hpr(), [30.0, 0.0, 0.0]);
        assert_eq!(call_count.get(), 3);
    }
}

#[test]
fn state_is_interpolated_from_local_or_inherited_values() {
    let (mut app, node) = create_app_with_node();
    app.scene.node(app.render).set_shader_input("glow", [2.0, 4.0]).set_color_scale([0.5; 3]);
    app.scene.node(node).with_priority(3).set_color([1.0, 0.0, 0.0]);
    let id = app.intervals.play(Interval::parallel([
        Interval::shader_input(node, 2.0, "glow", [4.0, 0.0]),
        Interval::shader_input(node, 2.0, "count", 9),
        Interval::shader_input(node, 2.0, "other", app.camera),
        Interval::color(node, 2.0, [0.0, 0.0, 1.0]),
        Interval::color_scale(node, 2.0, [1.0, 1.0, 1.0, 0.0]),
        Interval::scale(node, 2.0, 0.3),
    ]));
    app.step(1.0);
    let mut expected = State::new();
    expected.set_shader_input("glow", [3.0, 2.0]).set_shader_input("count", 5).set_alpha_scale(0.5);
    expected.with_priority(3).set_color([0.5, 0.0, 0.5]);
    assert_eq!(app.scene.get(node).get_state(), &expected);

    app.step(1.0);
    assert_eq!(app.scene.get(node).get_sx(), 0.3);
    assert_eq!(app.scene.get(node).get_shader_input("other").and_then(|input| input.node()), Some(app.camera));
    assert!(!app.intervals.is_playing(id));
}

#[test]
fn quaternion_interpolation_takes_the_shortest_arc() {
    let (mut app, node) = create_app_with_node();
    app.scene.node(node).set_h(170.0);
    app.intervals.play(Interval::quat(node, 4.0, Transform::IDENTITY.with_hpr([-170.0, 0.0, 0.0]).quat()));
    app.step(1.0);
    assert_near(app.scene.get(node).get_hpr(), [175.0, 0.0, 0.0]);
}

#[test]
fn playback_supports_pause_play_rate_stop_and_finish() {
    let (mut app, node) = create_app_with_node();
    let id = app.intervals.play(Interval::pos(node, 10.0, [10.0, 0.0, 0.0]));
    app.intervals.pause(id);
    app.step(1.0);
    app.intervals.resume(id);
    app.intervals.set_play_rate(id, 2.0);
    app.step(1.0);
    app.intervals.stop(id);
    app.step(1.0);
    assert_eq!(app.scene.get(node).get_x(), 2.0);

    let (call_count, call) = create_call_counter();
    let id = app.intervals.play(call.repeat(3).then(Interval::pos(node, 5.0, [7.0, 0.0, 0.0]).forever()));
    app.intervals.finish(id, &mut app.scene);
    assert_eq!((call_count.get(), app.scene.get(node).get_x(), app.intervals.is_playing(id)), (3, 7.0, false));
}

#[test]
fn invalid_durations_and_removed_nodes_neither_hang_nor_panic() {
    let (mut app, node) = create_app_with_node();
    let (call_count, call) = create_call_counter();
    app.intervals.play(call.forever());
    app.intervals.play(Interval::sequence([]).forever().then(Interval::call(|_| ())));
    app.intervals.play(Interval::function(1e-30, |_, _| ()).forever());
    let rotation_id = app.intervals.play(Interval::turn_by(node, 1.0, [9.0; 3]).then(Interval::wait(1.0)).forever());
    app.intervals.play(Interval::pos(node, f32::NAN, [1.0; 3]).then(Interval::pos(node, 1e9, [0.0; 3])));
    app.step(0.0);
    assert_near(app.scene.get(node).get_pos(), [1.0; 3]);
    app.scene.node(node).remove_node();
    for seconds in [1e6, f32::NAN, -1.0, f32::INFINITY] {
        app.step(seconds);
    }
    assert_eq!(call_count.get(), 5, "a zero-duration loop runs once per step");
    assert!(!app.intervals.is_playing(rotation_id), "a loop ends when its node is removed");
}

#[test]
fn billions_of_repetitions_keep_time_precision_and_end_at_the_target() {
    let (mut app, node) = create_app_with_node();
    let create_loop =
        |repeat_count| Interval::pos(node, 0.0, [0.0; 3]).then(Interval::pos(node, 1.0, [8.0; 3])).repeat(repeat_count);
    let id = app.intervals.play(create_loop(u32::MAX));
    app.step(1_000_000.0 + 0.25);
    assert_near(app.scene.get(node).get_pos(), [2.0; 3]);
    app.intervals.finish(id, &mut app.scene);
    assert_near(app.scene.get(node).get_pos(), [8.0; 3]);

    let id = app.intervals.play(create_loop(300_000));
    app.step(299_999.5);
    assert!(app.intervals.is_playing(id));
    app.step(0.5);
    assert!(!app.intervals.is_playing(id));
}

#[test]
fn every_ease_is_continuous_from_0_to_1() {
    for ease in [Ease::Linear, Ease::In, Ease::Out, Ease::InOut, Ease::Overshoot, Ease::Bounce] {
        let samples: Vec<f32> = (0..=1000).map(|step| ease.apply(step as f32 / 1000.0)).collect();
        assert!(samples[0].abs() < 1e-6 && (samples[1000] - 1.0).abs() < 1e-6, "{ease:?}");
        assert!(samples.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.01), "{ease:?}");
    }
    let (mut app, node) = create_app_with_node();
    app.intervals.play(Interval::pos(node, 2.0, [16.0, 0.0, 0.0]).repeat(1).with_ease(Ease::In));
    app.step(1.0);
    assert_eq!(app.scene.get(node).get_x(), 5.0);
}
