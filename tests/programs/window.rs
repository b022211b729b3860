//! A window under Xvfb shows the same image as a headless run.

use std::process::Command;

use ailurus::image::{RgbaImage, imageops};

use crate::common::describe_mismatch;
use crate::common::screen::Screen;
use crate::{assert_exit_code, count_colors, create_command, examples, load_image};

const EXECUTABLE: &str = env!("CARGO_BIN_EXE_ailurus");
const SCENE_OPTIONS: &str =
    "red-panda --shader posterize --camera 12,-20,8 --look-at 0,0,3 --background 0.2,0.5,0.7 --size";

fn crop_top_left(screen: &RgbaImage, (width, height): (u32, u32)) -> RgbaImage {
    imageops::crop_imm(screen, 0, 0, width, height).to_image()
}

fn open_viewer(scale_factor: u32, size: &str) -> Screen {
    let mut screen = Screen::new();
    screen.scale_factor = scale_factor;
    screen.launch_program(Command::new(EXECUTABLE).arg("view").args(SCENE_OPTIONS.split(' ')).arg(size), "ailurus");
    screen
}

#[track_caller]
fn wait_until_matches_headless(screen: &Screen, size: &str) {
    let directory = screen.working_directory.path();
    assert_exit_code(
        create_command(EXECUTABLE, directory)
            .arg("render")
            .args(SCENE_OPTIONS.split(' '))
            .args([size, "-o", "out.png"]),
        0,
    );
    let expected = load_image(directory.join("out.png"));
    screen.wait_until("the images match", |frame| {
        describe_mismatch(&expected, &crop_top_left(frame, expected.dimensions())).is_none()
    });
}

#[test]
fn window_matches_headless_image_before_and_after_a_resize() {
    let screen = open_viewer(1, "320x200");
    wait_until_matches_headless(&screen, "320x200");
    screen.send_commands("windowsize WINDOW 250 400");
    wait_until_matches_headless(&screen, "250x400");
}

#[test]
fn window_resumes_rendering_after_unmap_and_map() {
    let screen = open_viewer(1, "320x200");
    screen.send_commands("windowunmap --sync WINDOW windowsize WINDOW 200 150 windowmap --sync WINDOW");
    wait_until_matches_headless(&screen, "200x150");
}

#[test]
fn externally_destroyed_window_exits_without_a_panic() {
    let mut screen = open_viewer(1, "320x200");
    wait_until_matches_headless(&screen, "320x200");
    screen.send_commands("windowclose WINDOW");
    assert!(matches!(screen.wait_for_exit().code(), Some(0 | 1)));
}

#[test]
fn high_dpi_window_renders_at_physical_resolution() {
    wait_until_matches_headless(&open_viewer(2, "160x100"), "320x200");
}

#[test]
fn space_switches_the_posterize_demo_to_the_generated_shader() {
    let mut screen = Screen::new();
    screen.launch_program(&mut Command::new(examples::build_examples().join("posterize")), "Posterize");
    screen.send_commands("windowsize WINDOW 240 135");
    // Only multisampled edges fall between the levels.
    let get_quantized_fraction = |frame: &RgbaImage| {
        let window_image = crop_top_left(frame, (240, 135));
        let is_quantized = |channel: &u8| (f32::from(*channel) / 31.875 + 0.02).fract() < 0.04;
        window_image.pixels().filter(|pixel| pixel.0[..3].iter().all(is_quantized)).count() as f32
            / window_image.pixels().len() as f32
    };
    screen.wait_for_frame("it is posterized", |frame| count_colors(frame) > 50 && get_quantized_fraction(frame) > 0.5);
    screen.send_commands("key space");
    screen.wait_for_frame("it is smooth", |frame| get_quantized_fraction(frame) < 0.1);
}
