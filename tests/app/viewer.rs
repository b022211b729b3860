//! End-to-end tests of `ailurus view` in a window.

use std::process::Command;

use ailurus::image::{self, RgbaImage};

use crate::common::{count_pixels, get_rgb, screen::Screen};

const BLUE: [u8; 3] = [0, 0, 255];
const GREEN: [u8; 3] = [0, 255, 0];
const YELLOW: [u8; 3] = [255, 255, 0];
const MAGENTA: [u8; 3] = [255, 0, 255];
const INSPECTOR_BACKGROUND: [u8; 3] = [27; 3];
const PYRAMID: &str = "v -1 0 1\nv 1 0 1\nv 0 0 -1\nv 0 2 0\nf 1 2 4\nf 2 3 4\nf 3 1 4\nf 1 3 2\n";

fn write_shader(screen: &Screen, parameters: &str, color: &str) {
    let source = format!(
        "float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {{
            return mul(mat_modelproj, vtx_position);
        }}
        float4 fshader({parameters}) : COLOR {{ return {color}; }}"
    );
    std::fs::write(screen.working_directory.path().join("flat.cg"), source).unwrap();
}

/// Opens the viewer on a green pyramid over blue, in a window of 400 by 300 pixels. Also returns the first frame.
fn open_viewer(scale_factor: u32) -> (Screen, RgbaImage) {
    let mut screen = Screen::new();
    screen.scale_factor = scale_factor;
    std::fs::write(
        screen.working_directory.path().join("pyramid.obj"),
        format!("mtllib clay.mtl\nusemtl clay\n{PYRAMID}"),
    )
    .unwrap();
    std::fs::write(screen.working_directory.path().join("clay.mtl"), "newmtl clay\nKa 0.4 0.3 0.2\nKd 0.4 0.3 0.2\n")
        .unwrap();
    write_shader(&screen, "", "float4(0, 1, 0, 1)");
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_ailurus"));
    viewer.args("view pyramid.obj --shader flat.cg --background 0,0,1 --msaa 0 --size".split(' '));
    screen.launch_program(viewer.arg(format!("{}x{}", 400 / scale_factor, 300 / scale_factor)), "pyramid.obj");
    let initial_frame = screen.wait_until("the model is visible", |frame| {
        count_pixels(frame, GREEN) > 2000 && frame[(399, 299)].0[..3] == BLUE
    });
    (screen, initial_frame)
}

/// Whether the dark red error panel is visible at the bottom left.
fn has_error_panel(frame: &RgbaImage) -> bool {
    let [red, green, blue, _] = frame[(14, 286)].0;
    red > 60 && green < 20 && blue < 60
}

#[test]
fn mouse_orbits_and_zooms_and_the_frame_resizes_with_the_window() {
    let (mut screen, initial_frame) = open_viewer(1);
    let area = count_pixels(&initial_frame, GREEN);
    screen.send_commands("mousemove 200 150 mousedown 1 mousemove 230 230 mouseup 1");
    screen.wait_until("the model has rotated", |frame| count_pixels(frame, GREEN).abs_diff(area) > area / 20);
    screen.send_commands("key f");
    screen.wait_until("the model is framed again", |frame| *frame == initial_frame);
    screen.send_commands("click 5 click 5 click 5");
    screen.wait_until("the model is smaller", |frame| (area / 10..area * 2 / 3).contains(&count_pixels(frame, GREEN)));

    screen.send_commands("key f windowsize WINDOW 600 450");
    screen.wait_until("the frame is resized", |frame| {
        count_pixels(frame, GREEN).abs_diff(area * 9 / 4) < area / 20 && frame[(599, 449)].0[..3] == BLUE
    });
    screen.send_commands("key Escape");
    assert!(screen.wait_for_exit().success());
}

#[test]
fn keys_toggle_shader_lights_wireframe_and_help() {
    let (screen, initial_frame) = open_viewer(1);
    screen.send_commands("key s");
    let lit_frame = screen.wait_until("the shader is off", |frame| count_pixels(frame, GREEN) == 0);
    screen.send_commands("key l");
    screen.wait_until("the lights are off", |frame| frame[(200, 170)] != lit_frame[(200, 170)]);
    screen.send_commands("key l key s key w");
    screen.wait_until("only edges are drawn", |frame| (100..2000).contains(&count_pixels(frame, GREEN)));
    screen.send_commands("key w key h");
    screen.wait_until("the keys are listed", |frame| frame[(14, 250)].0[..3] != BLUE);
    screen.send_commands("key h");
    screen.wait_until("the initial frame is restored", |frame| *frame == initial_frame);

    screen.send_commands("key p");
    screen.wait_until("the screenshot is announced", |frame| {
        *frame != initial_frame && count_pixels(frame, GREEN) > 2000
    });
    let screenshot = image::open(screen.working_directory.path().join("screenshot-001.png")).unwrap().into_rgba8();
    assert_eq!(
        count_pixels(&screenshot, GREEN) + count_pixels(&screenshot, BLUE),
        400 * 300,
        "the viewer's text is excluded"
    );
}

#[test]
fn invalid_shader_keeps_the_last_frame_and_shows_its_error_until_fixed() {
    let (screen, initial_frame) = open_viewer(1);
    assert!(!has_error_panel(&initial_frame));
    write_shader(&screen, "", "flaot4(1, 1, 0, 1)");
    let error_frame = screen.wait_until("the compile error is shown", has_error_panel);
    assert!(
        (0..400).all(|x| (0..150).all(|y| error_frame[(x, y)] == initial_frame[(x, y)]))
            && count_pixels(&error_frame, GREEN) > 500
    );

    write_shader(&screen, "uniform float4 tint", "tint");
    screen.wait_until("the missing input is reported", |frame| {
        has_error_panel(frame) && count_pixels(frame, MAGENTA) > 500
    });

    write_shader(&screen, "", "float4(1, 1, 0, 1)");
    screen.wait_until("the shader is fixed", |frame| {
        !has_error_panel(frame) && count_pixels(frame, YELLOW) == count_pixels(&initial_frame, GREEN)
    });
}

#[test]
fn text_is_positioned_in_points_on_a_high_dpi_screen() {
    let (screen, _) = open_viewer(2);
    screen.send_commands("key h");
    let frame = screen.wait_until("the keys are listed", |candidate| candidate[(30, 30)].0[..3] != BLUE);
    assert_eq!(frame[(23, 30)].0[..3], BLUE);
    assert_ne!(frame[(24, 30)].0[..3], BLUE, "the status line has a margin of 12 points");
}

#[test]
fn inspector_selects_a_node_sets_its_shader_and_drags_a_slider() {
    let (screen, _) = open_viewer(1);
    let source = std::fs::read_to_string(screen.working_directory.path().join("flat.cg")).unwrap();
    let source = source.replace("fshader()", "fshader(uniform float heat)").replace("0, 1, 0", "1, heat, 0");
    std::fs::write(screen.working_directory.path().join("heat.cg"), source).unwrap();
    let get_model_color = |frame: &RgbaImage| get_rgb(frame, 160, 240);
    // The inspector takes the right half of the window, and the model is centred in the left.
    screen.send_commands("windowsize WINDOW 640 480 key i");
    screen.wait_until("the inspector is open", |frame| {
        get_model_color(frame) == GREEN && get_rgb(frame, 630, 470) == INSPECTOR_BACKGROUND
    });

    screen.send_commands("mousemove 160 240 click 1");
    screen.wait_for_frame("the node's shader field is shown", |frame| get_rgb(frame, 480, 235) != INSPECTOR_BACKGROUND);
    screen.send_commands("mousemove 480 235 click 1");
    screen.wait_for_frame("the field has the focus", |frame| get_rgb(frame, 480, 225)[2] > 150);
    screen.send_commands("type heat.cg");
    screen.send_commands("key Return");
    let frame = screen.wait_for_frame("the shader is set, with its input at a half", |frame| {
        matches!(get_model_color(frame), [255, 127 | 128, 0]) && get_rgb(frame, 440, 304) != INSPECTOR_BACKGROUND
    });
    let area = count_pixels(&frame, get_model_color(&frame));

    screen.send_commands("mousemove 490 304 mousedown 1 mousemove 520 304 mousemove 630 330");
    screen.wait_for_frame("the input is 1", |frame| get_model_color(frame) == YELLOW);
    // The drag continues over the scene, where it must not orbit the camera.
    screen.send_commands("mousemove 100 400");
    screen.wait_for_frame("the input is 0", |frame| count_pixels(frame, [255, 0, 0]).abs_diff(area) < area / 50);

    screen.send_commands("mouseup 1 mousemove 600 235 click 1");
    screen.wait_for_frame("the shader is cleared", |frame| get_model_color(frame) == GREEN);
}
