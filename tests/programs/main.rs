//! End-to-end tests of whole programs: the command, every example, and a real window.

#![cfg(all(target_os = "linux", feature = "cli"))]

mod command;
#[path = "../common/mod.rs"]
mod common;
mod contexts;
mod drivers;
mod examples;
mod thick_lines;
mod window;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};

use ailurus::image::{self, RgbaImage};

/// Creates a command that runs `path` in `directory`, without a display or the engine's environment variables.
fn create_command(path: impl AsRef<OsStr>, directory: &Path) -> Command {
    let mut command = Command::new(path);
    command.current_dir(directory);
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "AILURUS_SCREENSHOT", "AILURUS_FRAMES", "RUST_LOG"] {
        command.env_remove(name);
    }
    command
}

/// Runs `command` to completion, asserts that it exits with `exit_code`, and returns its output.
#[track_caller]
fn assert_exit_code(command: &mut Command, exit_code: i32) -> Output {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    assert_eq!(
        output.status.code(),
        Some(exit_code),
        "{command:?}\n{}",
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat())
    );
    output
}

/// Runs the current test again in a child process, which `launcher` starts with its remaining arguments. Only the child
/// calls `test`.
fn run_in_child_process(mut launcher: Command, test: impl FnOnce() -> ailurus::Result<()>) -> ailurus::Result<()> {
    const CHILD_PROCESS_VARIABLE: &str = "AILURUS_TEST_CHILD_PROCESS";
    if std::env::var_os(CHILD_PROCESS_VARIABLE).is_some() {
        return test();
    }
    launcher.arg(std::env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap()]);
    let output = assert_exit_code(launcher.env(CHILD_PROCESS_VARIABLE, "1"), 0);
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    Ok(())
}

#[track_caller]
fn load_image(path: impl AsRef<Path>) -> RgbaImage {
    image::open(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.as_ref().display())).into_rgba8()
}

fn count_colors(image: &RgbaImage) -> usize {
    image.pixels().collect::<HashSet<_>>().len()
}
