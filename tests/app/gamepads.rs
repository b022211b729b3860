//! Gamepads, with injected events.

use ailurus::gamepad::{Axis, Button, GamepadEvent, Gamepads};
use ailurus::gilrs::EventType;
use ailurus::prelude::*;

use crate::{assert_near, create_test_app};

#[test]
fn presses_last_one_frame_and_disconnecting_releases_everything() -> Result<()> {
    let mut app = create_test_app([4, 4]);
    app.gamepads.push(1, GamepadEvent::ButtonDown(Button::South));
    app.gamepads.push(1, GamepadEvent::ButtonMoved(Button::RightTrigger2, 0.25));
    for value in [7.0, f32::NAN] {
        app.gamepads.push(1, GamepadEvent::AxisMoved(Axis::LeftStickX, value));
        app.gamepads.push(1, GamepadEvent::AxisMoved(Axis::LeftStickY, -value));
    }
    app.gamepads.push(usize::MAX, GamepadEvent::ButtonDown(Button::South));
    assert!(app.gamepads.get(1).pressed(Button::South) && !app.gamepads.get(0).held(Button::South));
    assert_eq!(app.gamepads.iter().map(|(index, _)| index).collect::<Vec<_>>(), [1]);

    app.render_frame()?;
    let gamepad = app.gamepads.get(1);
    assert!(gamepad.held(Button::South) && !gamepad.pressed(Button::South));
    assert_near([Button::South, Button::RightTrigger2].map(|button| gamepad.button_value(button)), [1.0, 0.25]);
    assert_near(gamepad.left_stick(), [0.5f32.sqrt(), -(0.5f32.sqrt())]);

    app.gamepads.push(1, GamepadEvent::Disconnected);
    let gamepad = app.gamepads.get(1);
    assert!(gamepad.released(Button::South) && !gamepad.is_connected() && gamepad.axis(Axis::LeftStickX) == 0.0);
    Ok(())
}

#[test]
fn devices_keep_their_indices_and_reuse_free_ones() {
    let mut gamepads = Gamepads::default();
    gamepads.push_device_event(7, "first", EventType::Connected);
    gamepads.push_device_event(3, "second", EventType::Connected);
    gamepads.push_device_event(7, "first", EventType::Disconnected);
    gamepads.push_device_event(9, "third", EventType::Connected);
    gamepads.push_device_event(7, "first", EventType::Connected);
    assert_eq!([0, 1, 2].map(|index| gamepads.get(index).name()), ["third", "second", "first"].map(Some));

    gamepads.push_device_event(3, "second", EventType::ButtonPressed(Button::East, Button::East.to_nec().unwrap()));
    assert!(gamepads.get(1).pressed(Button::East));
}

#[test]
fn nan_value_does_not_connect_a_gamepad() {
    let mut gamepads = Gamepads::default();
    gamepads.push(0, GamepadEvent::AxisMoved(Axis::LeftStickX, f32::NAN));
    assert!(!gamepads.get(0).is_connected());
}
