//! The pointer of a real window, and machines without an audio device or a gamepad. Each test runs itself again as a
//! child process, which has an event loop, an environment and a standard error of its own.

use std::process::Command;

use ailurus::prelude::*;

use crate::common::{get_rgb, poll_until_some, screen::Screen};

const CHILD_PROCESS_VARIABLE: &str = "AILURUS_TEST_CHILD";

/// Returns the command that runs the current test in a child process, or `None` in that process.
fn create_child_command() -> Option<Command> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).stdout(std::process::Stdio::null());
    command.env(CHILD_PROCESS_VARIABLE, "1").env_remove("RUST_LOG");
    std::env::var_os(CHILD_PROCESS_VARIABLE).is_none().then_some(command)
}

/// C toggles confinement, G toggles the grab, and M moves the pointer. The background is green until the mouse has moved
/// 1,000 pixels to the right in total, and then red.
fn run_pointer_program() -> Result<()> {
    let mut app = App::new("Pointer");
    app.settings.size = [100, 80];
    app.settings.msaa = 0;
    let mut distance = 0.0;
    app.run(|app| {
        app.settings.confine_pointer ^= app.input.pressed(Key::KeyC);
        app.settings.grab_pointer ^= app.input.pressed(Key::KeyG);
        if app.input.pressed(Key::KeyM) {
            app.move_pointer([30.0, 20.0]);
        }
        distance += app.input.mouse_delta().x;
        app.set_background_color(if distance < 1000.0 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] });
        Ok(())
    })
}

#[test]
fn pointer_is_moved_confined_and_grabbed() -> Result<()> {
    let Some(mut child) = create_child_command() else { return run_pointer_program() };
    let mut screen = Screen::new();
    screen.launch_program(&mut child, "Pointer");
    let repeat_until_pointer_is = |commands: &str, expected: [u32; 2]| {
        let has_arrived = poll_until_some(|| {
            screen.send_commands(commands);
            (screen.get_pointer_position() == expected).then_some(())
        });
        assert!(has_arrived.is_some(), "the pointer is at {:?}, expected {expected:?}", screen.get_pointer_position());
    };
    screen.send_commands("mousemove 50 50");
    repeat_until_pointer_is("key m", [30, 20]);
    screen.send_commands("key c");
    repeat_until_pointer_is("mousemove 300 300", [99, 79]);
    screen.send_commands("key c");
    repeat_until_pointer_is("mousemove 300 300", [300, 300]);
    screen
        .wait_until("the pointer has moved less than the window's width", |frame| get_rgb(frame, 5, 5) == [0, 255, 0]);

    screen.send_commands("key g");
    screen.wait_for_frame("relative motion has exceeded the screen's width", |frame| {
        screen.send_commands("mousemove_relative 200 0");
        get_rgb(frame, 5, 5) == [255, 0, 0]
    });
    assert!(screen.get_pointer_position()[0] < 100);
    Ok(())
}

#[cfg(all(feature = "sound", feature = "logger"))]
#[test]
fn missing_audio_device_is_one_warning_and_sounds_still_end() -> Result<()> {
    if let Some(mut child) = create_child_command() {
        // ALSA has no devices under an empty configuration.
        let output = child.env("ALSA_CONFIG_PATH", "/dev/null").output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && messages.lines().count() == 1, "{messages}");
        assert!(messages.contains("cannot open an audio device"), "{messages}");
        return Ok(());
    }
    let mut app = App::new("");
    for _ in 0..2 {
        let id = app.audio.play(&Sound::from_fn(0.1, |_| 0.0)?);
        app.step(0.05);
        assert!(app.audio.is_playing(id));
        app.step(0.1);
        assert!(!app.audio.is_playing(id));
    }
    Ok(())
}

#[cfg(all(feature = "gamepad", feature = "logger"))]
#[test]
fn missing_gamepad_is_one_warning() {
    let mut app = App::new("");
    (0..3).for_each(|_| app.gamepads.poll_devices());
    if let Some(mut child) = create_child_command() {
        let messages = String::from_utf8(child.output().unwrap().stderr).unwrap();
        let expected_count = usize::from(app.gamepads.iter().next().is_none());
        assert_eq!(messages.matches("gamepad").count(), expected_count, "{messages}");
    }
}
