//! The input and time uniforms of toys.

use ailurus::effects::toy::{Feed, Profile, Tab};
use ailurus::prelude::*;

use crate::support::*;

#[test]
fn window_keys_arrive_with_glfws_codes_and_modifiers() -> Result<()> {
    let (mut app, _) = create_app_with_toy_color(
        Profile::FancyMenu,
        "fmKeyEvent.x % 256, fmKeyEvent.z * 10 + fmKeyEvent.w, fmKeyEventCount",
    );
    app.input.push(Event::KeyDown(Key::ControlRight));
    app.input.push(Event::KeyDown(Key::KeyQ));
    assert_eq!(capture_center_pixel(&mut app)?, [b'Q', 21, 2]);
    app.input.push(Event::KeyUp(Key::ControlRight));
    app.input.push(Event::KeyDown(Key::ArrowUp));
    app.input.push(Event::KeyDown(Key::ArrowUp));
    assert_eq!(capture_center_pixel(&mut app)?, [9, 2, 5]);
    Ok(())
}

#[test]
fn the_keyboard_channel_has_the_browsers_codes() -> Result<()> {
    let format_key_lookup = |code| format!("255.0 * texelFetch(iChannel0, ivec2({code}, 0), 0).r");
    let (mut app, toy) = create_app_with_toy_color(
        Profile::Shadertoy,
        &[format_key_lookup(13), format_key_lookup(16), format_key_lookup(190)].join(", "),
    );
    app.effects[toy].set_channel(Tab::Image, 0, Feed::Keyboard);
    for (key, expected) in [(Key::Enter, [255, 0, 0]), (Key::ShiftLeft, [255, 255, 0]), (Key::Period, WHITE)] {
        app.input.push(Event::KeyDown(key));
        assert_eq!(capture_center_pixel(&mut app)?, expected);
    }
    app.effects[toy].set_input(false);
    assert_eq!(capture_center_pixel(&mut app)?, BLACK);
    Ok(())
}

#[test]
fn releases_between_rendered_frames_are_counted() -> Result<()> {
    let (mut app, _) =
        create_app_with_toy_color(Profile::FancyMenu, "fmMouseButtons.x, fmMouseReleaseCount.x, fmKeyEvent.w");
    app.input.push(Event::ButtonDown(MouseButton::Left));
    app.input.push(Event::KeyDown(Key::Space));
    assert_eq!(capture_center_pixel(&mut app)?, [1, 0, 1]);
    app.input.push(Event::FocusLost);
    app.input.next_frame();
    assert_eq!(capture_center_pixel(&mut app)?, [0, 1, 0]);
    Ok(())
}

#[test]
fn mouse_hold_updates_position_only_while_the_button_is_down() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::FancyMenu, "iMouse.x, fmMouse.x, fmKeyEvent.x + 2");
    app.effects[toy].set_mouse_hold(true);
    let mut capture_after = |events: &[Event]| {
        for event in events {
            app.input.push(event.clone());
        }
        capture_center_pixel(&mut app)
    };
    let create_move_event = |x| Event::PointerMoved(Vec2::new(x, 0.0));
    assert_eq!(capture_after(&[create_move_event(10.0)])?, [0, 10, 1]);
    assert_eq!(capture_after(&[Event::ButtonDown(MouseButton::Left), create_move_event(20.0)])?, [20, 20, 1]);
    assert_eq!(capture_after(&[Event::ButtonUp(MouseButton::Left), create_move_event(30.0)])?, [20, 30, 1]);
    app.input.push(Event::KeyDown(Key::KeyA));
    app.effects[toy].set_input(false);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 1]);
    Ok(())
}

#[test]
fn time_accumulates_frame_deltas_and_skips_long_pauses() -> Result<()> {
    let (mut app, toy) =
        create_app_with_toy_color(Profile::FancyMenu, "10.0 * vec3(iTime, iTimeDelta, iChannelTime[3])");
    let capture_after = |app: &mut App, time_steps: &[f32]| {
        for &time_step in time_steps {
            app.step(time_step);
        }
        capture_center_pixel(app)
    };
    assert_eq!(capture_after(&mut app, &[1.0])?, [0, 0, 0]);
    assert_eq!(capture_after(&mut app, &[0.5, 0.25, 0.25])?, [10, 10, 10]);
    assert_eq!(capture_after(&mut app, &[])?, [10, 0, 10]);
    assert_eq!(capture_after(&mut app, &[1.6])?, [10, 0, 10]);
    app.effects[toy].set_time(20.0);
    assert_eq!(capture_after(&mut app, &[1.0])?, [200, 0, 200]);
    app.effects[toy].set_time_scale(-1.0);
    assert_eq!(capture_after(&mut app, &[1.0])?, [200, 0, 200]);
    Ok(())
}

#[test]
fn started_date_and_ticks_advance_with_the_clock() -> Result<()> {
    let (mut app, _) = create_app_with_toy_color(
        Profile::Shadertoy,
        "iDate.w, 100.0 * fmPartialTick, fmGameDeltaTicks + float(fmInWorld)",
    );
    app.effects.host.start_date_at("2025-03-04T00:01:00+05:00")?;
    assert_eq!(capture_center_pixel(&mut app)?, [60, 0, 0]);
    app.effects.host.in_world = true;
    app.step(1.0125);
    assert_eq!(capture_center_pixel(&mut app)?, [61, 25, 21]);
    assert!(app.effects.host.stop_date_at("yesterday").is_err());
    Ok(())
}
