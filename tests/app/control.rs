//! Scripted input and the camera controllers.

use ailurus::prelude::*;

use crate::{assert_near, create_test_app};

fn simulate_drag(input: &mut Input, button: MouseButton, from: [f32; 2], to: [f32; 2]) {
    input.next_frame();
    let [from, to] = [from, to].map(|point| Event::PointerMoved(point.into()));
    let move_after_release = Event::PointerMoved(Vec2::new(1.0, 1.0));
    for event in [from, Event::ButtonDown(button), to, Event::ButtonUp(button), move_after_release] {
        input.push(event);
    }
}

#[test]
fn drag_counts_only_motion_while_the_button_is_held() {
    let mut input = Input::default();
    simulate_drag(&mut input, MouseButton::Left, [50.0, 50.0], [80.0, 40.0]);
    assert_eq!(input.drag(MouseButton::Left), Vec2::new(30.0, -10.0));
    assert_eq!(input.drag(MouseButton::Right), Vec2::new(0.0, 0.0));
    input.next_frame();
    assert_eq!(input.drag(MouseButton::Left), Vec2::new(0.0, 0.0));
}

#[test]
fn focus_loss_releases_keys_and_buttons() {
    let mut input = Input::default();
    input.push(Event::KeyDown(Key::ShiftLeft));
    input.push(Event::ButtonDown(MouseButton::Left));
    assert!(input.shift());
    input.push(Event::FocusLost);
    assert!(!input.shift() && !input.button_held(MouseButton::Left));
    assert!(input.released(Key::ShiftLeft) && input.button_released(MouseButton::Left));
}

#[test]
fn orbit_starts_at_its_eye_rotates_and_zooms() {
    let mut app = create_test_app([320, 240]);
    let mut orbit = Orbit::new([4.0, -7.0, 1.0], [1.0, -7.0, 5.0]);
    orbit.update(&mut app);
    assert_near(app.scene.get(app.camera).get_pos(), [4.0, -7.0, 1.0]);

    simulate_drag(&mut app.input, MouseButton::Left, [10.0, 10.0], [100.0, 10.0]);
    app.input.push(Event::Wheel(Vec2::new(0.0, 1.0)));
    orbit.update(&mut app);
    assert_near(app.scene.get(app.camera).get_pos(), [1.0, -7.0 - 3.0 * 0.88, 5.0 - 4.0 * 0.88]);
    assert_near(app.scene.get(app.camera).get_relative_point(app.render, orbit.target), [0.0, 5.0 * 0.88, 0.0]);
}

#[test]
fn a_panned_target_stays_under_the_pointer() {
    for lens in [Lens::perspective(50.0), Lens::orthographic(8.0, 6.0)] {
        let mut app = create_test_app([320, 240]);
        let mut orbit = Orbit::new([6.0, -9.0, 4.0], [0.0; 3]);
        app.scene.node(app.camera).set_lens(lens);
        simulate_drag(&mut app.input, MouseButton::Right, [160.0, 120.0], [230.0, 90.0]);
        orbit.update(&mut app);
        let ray = app.scene.ray_through(app.pass, [230.0, 90.0], app.size()).unwrap();
        assert_near(ray.at(ray.origin.magnitude()), [0.0; 3]);
    }
}

#[test]
fn fly_camera_moves_along_its_view_direction() {
    let mut app = create_test_app([320, 240]);
    let mut fly = Fly::new(2.0);
    simulate_drag(&mut app.input, MouseButton::Right, [0.0, 0.0], [600.0, 0.0]);
    app.input.push(Event::KeyDown(Key::KeyW));
    app.step(1.5);
    fly.update(&mut app);
    assert_near(app.scene.get(app.camera).get_pos(), [3.0, 0.0, 0.0]);
}

#[test]
fn non_finite_motion_is_ignored() {
    let mut input = Input::default();
    for x in [1.0, f32::NAN, f32::INFINITY, 4.0] {
        input.push(Event::PointerMoved(Vec2::new(x, 0.0)));
    }
    assert_eq!(input.mouse_delta(), Vec2::new(3.0, 0.0));
}

#[test]
fn updating_a_removed_camera_has_no_effect() {
    let mut app = create_test_app([8, 8]);
    app.scene.node(app.camera).remove_node();
    app.input.push(Event::Wheel(Vec2::unit_y()));
    let mut orbit = Orbit::new([0.0, -5.0, 0.0], [0.0; 3]);
    let mut fly = Fly::new(2.0);
    orbit.update(&mut app);
    fly.update(&mut app);
    assert_eq!((orbit.distance, fly.speed), (5.0, 2.0));
}
