//! Seeking intervals, clip intervals and clip ranges.

use std::cell::Cell;
use std::rc::Rc;

use ailurus::prelude::*;

use crate::assert_near;

const TEN_FRAME_EGG: &str = "<CoordinateSystem> { Z-up }
    <Group> actor { <Dart> { 1 } <Joint> root { } }
    <Table> { <Bundle> actor { <Table> \"<skeleton>\" { <Table> root { <Xfm$Anim_S$> xform {
        <Scalar> fps { 10 } <S$Anim> x { <V> { 0 1 2 3 4 5 6 7 8 9 } } } } } } }";

/// Returns an application, a model whose one clip moves a joint by 1 in each of ten frames a second, and that joint.
fn create_actor() -> Result<(App, NodeId, NodeId)> {
    let mut app = App::new("Clips");
    let model = app.loader.model_from_bytes("actor.egg", TEN_FRAME_EGG.as_bytes())?;
    let actor = app.scene.node(app.render).attach(&model).add_clip("slide", &model.clips()[0])?.id();
    let joint = app.scene.node(actor).expose_joint("root")?;
    Ok((app, actor, joint))
}

#[test]
fn seeking_in_any_order_equals_playing_from_the_start() {
    let start_interval = || {
        let mut app = App::new("Seeking");
        let node = app.scene.node(app.render).attach_new_node("node").set_pos([1.0, 2.0, 3.0]).id();
        let there = Interval::parallel([
            Interval::pos(node, 1.0, [4.0, 0.0, 0.0]),
            Interval::turn_by(node, 0.5, [10.0, 0.0, 0.0]),
        ]);
        let back = Interval::pos(node, 0.5, [0.0, 8.0, 0.0]).with_ease(Ease::InOut);
        let grow = Interval::function(1.0, move |scene, progress| _ = scene.node(node).set_scale(1.0 + progress));
        let id = app.intervals.play(there.then(back).repeat(3).then(grow));
        (app, node, id)
    };
    let get_values = |node: NodeRef<'_>| [node.get_x(), node.get_y(), node.get_z(), node.get_h(), node.get_scale().x];
    let (mut app, node, id) = start_interval();
    app.intervals.pause(id);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let time = 7.0 * rng.f32() - 0.5;
        app.intervals.set_time(id, &mut app.scene, time);
        app.step(0.3);
        let (mut expected_app, expected_node, _) = start_interval();
        expected_app.step(time);
        assert_near(get_values(app.scene.get(node)), get_values(expected_app.scene.get(expected_node)));
        assert_eq!(app.intervals.get_time(id), Some(time.clamp(0.0, 5.5)));
    }
    app.intervals.set_time(id, &mut app.scene, f32::INFINITY);
    app.intervals.resume(id);
    app.step(0.1);
    assert_eq!(app.intervals.get_time(id), None);
    assert_near(get_values(app.scene.get(node)), [0.0, 8.0, 0.0, 30.0, 2.0]);
}

#[test]
fn only_seeking_forwards_makes_calls() {
    let mut app = App::new("Seeking");
    let call_count = Rc::new(Cell::new(0));
    let counter = call_count.clone();
    let id = app
        .intervals
        .play(Interval::wait(1.0).then(Interval::call(move |_| counter.update(|count| count + 1))).forever());
    for (time, expected_count) in [(3.5, 3), (2.5, 3), (3.2, 4), (f32::NAN, 4), (1.0, 5)] {
        app.intervals.set_time(id, &mut app.scene, time);
        assert_eq!(call_count.get(), expected_count, "at {time}");
    }
}

#[test]
fn a_range_of_frames_plays_or_loops() -> Result<()> {
    let (mut app, actor, joint) = create_actor()?;
    let step_and_get_x = |app: &mut App, seconds| {
        app.step(seconds);
        [app.scene.get(joint).get_x()]
    };
    app.scene.node(actor).play_frames("slide", 2..=6)?;
    assert_near(step_and_get_x(&mut app, 0.15), [3.5]);
    assert_near(step_and_get_x(&mut app, 5.0), [6.0]);
    assert!(!app.scene.get(actor).is_playing("slide"));
    app.scene.node(actor).loop_frames("slide", 2..=6)?;
    assert_near(step_and_get_x(&mut app, 0.9), [3.0]);
    app.scene.node(actor).set_play_rate("slide", -1.0)?.play_range("slide", 0.5..=99.0)?;
    assert_near(step_and_get_x(&mut app, 0.1), [8.0]);
    assert_near(step_and_get_x(&mut app, 5.0), [5.0]);
    app.scene.node(actor).set_play_rate("slide", 1.0)?.loop_clip("slide")?;
    assert_near(step_and_get_x(&mut app, 0.1), [1.0]);

    let get_message = |result: Result<&mut NodeMut<'_>>| result.unwrap_err().to_string();
    assert!(get_message(app.scene.node(actor).play_range("slide", 0.5..=0.25)).contains("after its end"));
    assert!(get_message(app.scene.node(actor).loop_range("slide", 0.0..=f32::NAN)).contains("must be finite"));
    assert!(get_message(app.scene.node(actor).play_frames("slid", 0..=1)).contains("did you mean `slide`"));
    let panda = app.loader.load_model("red-panda")?;
    assert!(
        get_message(app.scene.node(app.render).attach(&panda).play_frames("walk", 0..=1)).contains("no frame rate")
    );
    Ok(())
}

#[test]
fn a_clip_interval_poses_the_model_in_either_direction() -> Result<()> {
    let (mut app, actor, joint) = create_actor()?;
    let view = app.scene.get(actor);
    let interval = Interval::clip(view, "slide")?.then(Interval::clip_range(view, "slide", 0.8, 0.3)?);
    assert_near([interval.duration()], [1.4]);
    assert!(Interval::clip(app.scene.get(app.render), "slide").unwrap_err().to_string().contains("not a model"));
    let id = app.intervals.play(interval);
    for (time, expected_x) in [(0.45, 4.5), (1.0, 7.0), (0.2, 2.0), (9.0, 3.0)] {
        app.intervals.set_time(id, &mut app.scene, time);
        assert_near([app.scene.get(joint).get_x()], [expected_x]);
    }
    Ok(())
}
