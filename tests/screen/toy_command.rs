//! `ailurus toy`, without a window.

#![cfg(feature = "cli")]

use std::process::Command;

use crate::support::*;

/// Runs the command in `directory`, and returns its exit code and standard error.
fn run_toy_command(directory: &TempDirectory, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ailurus"));
    command.current_dir(directory.path()).args(["toy", "--size", "8x4"]).args(arguments.split(' '));
    let output = command.output().expect("the command is built");
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[track_caller]
fn read_corner_pixel(directory: &TempDirectory, name: &str) -> [u8; 3] {
    get_rgb(&ailurus::image::open(directory.path().join(name)).expect("a valid image").into_rgba8(), 0, 0)
}

#[test]
fn a_sequence_has_feedback_variables_and_fixed_times() {
    let directory = TempDirectory::new();
    directory.write_file("common.glsl", "uniform float fmVarFloat_step;");
    directory.write_file("a.glsl", format_main_image("c = texelFetch(iChannel2, ivec2(p), 0) + fmVarFloat_step;"));
    directory.write_file(
        "image.glsl",
        format_main_image("c.rgb = vec3(texture(iChannel0, p).r, 60. * iTime, 60. * iDate.w) / 255.;"),
    );
    let arguments = "image.glsl --buffer-a a.glsl --common common.glsl --channel image:0=buffer_a --channel buffer_a:2=buffer_a \
                --profile shadertoy --var step=7 --time 2 --frames 3 -o f%02d.png";
    assert_eq!(run_toy_command(&directory, arguments), (Some(0), String::new()));
    assert_eq!(
        [read_corner_pixel(&directory, "f00.png"), read_corner_pixel(&directory, "f02.png")],
        [[7, 120, 120], [21, 122, 122]]
    );
}

#[test]
fn profile_and_channel_options_flip_a_texture() {
    let directory = TempDirectory::new();
    let column_image = ailurus::image::RgbaImage::from_fn(1, 2, |_, y| [200 * y as u8, 0, 0, 255].into());
    ailurus::save_image(column_image, directory.path().join("a,b.png")).expect("a writable directory");
    directory.write_file("show.glsl", format_main_image("c = texelFetch(iChannel0, ivec2(0), 0);"));
    for (options, expected_red) in
        [("", 200), (",nearest,novflip", 0), (" --profile fancymenu", 0), (",vflip --profile fancymenu", 200)]
    {
        assert_eq!(
            run_toy_command(&directory, &format!("show.glsl -o out.png --channel image:0=a,b.png{options}")).0,
            Some(0)
        );
        assert_eq!(read_corner_pixel(&directory, "out.png"), [expected_red, 0, 0], "{options}");
    }
}

#[test]
fn input_and_usage_errors_have_distinct_exit_codes_and_write_nothing() {
    let directory = TempDirectory::new();
    directory.write_file("bad.glsl", format_main_image("c = vec3(1);"));
    directory.write_file("bad.JSON", "{}");
    for (arguments, expected_status, expected_message) in [
        ("bad.glsl", 1, "bad.glsl:2:5"),
        ("bad.JSON", 1, "renderpass"),
        ("absent.glsl", 1, "cannot find `absent.glsl`"),
        ("bad.glsl --channel image:0=absent.png", 1, "cannot find `absent.png`"),
        ("bad.glsl --channel image:4=keyboard", 2, "0, 1, 2 or 3"),
        ("bad.glsl --channel buffer_e:0=keyboard", 2, "buffer_a to buffer_d"),
        ("bad.glsl --date today", 2, "not a date"),
    ] {
        let (exit_code, stderr) = run_toy_command(&directory, &format!("{arguments} -o out.png"));
        assert!(
            exit_code == Some(expected_status) && stderr.contains(expected_message),
            "{arguments}: {exit_code:?}\n{stderr}"
        );
        assert!(!directory.path().join("out.png").exists());
    }
}
