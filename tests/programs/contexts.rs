//! An application shares its process: with other applications, other threads and other OpenGL contexts.

use std::process::Command;

use ailurus::prelude::*;
use glutin::api::egl::{device::Device, display::Display};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::prelude::*;

use crate::{create_command, run_in_child_process};

/// Runs `test` on an Xvfb screen with `bit_depth` bits per pixel, in a child process with its own event loop.
fn run_under_xvfb(bit_depth: u32, test: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut launcher = create_command("xvfb-run", ".".as_ref());
    launcher.args(["-a", "-s", &format!("-screen 0 320x240x{bit_depth}")]);
    run_in_child_process(launcher, test)
}

fn create_solid_color_app(color: [f32; 3]) -> App {
    let mut app = App::new("Plain");
    app.settings.size = [40, 30];
    app.scene.node(app.render).attach(&Mesh::cube(9.0)).set_y(6.0).set_color(color);
    app
}

fn get_center_pixel(app: &mut App) -> Result<[u8; 4]> {
    let image = app.capture()?;
    Ok(image[(image.width() / 2, image.height() / 2)].0)
}

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Runs `app` in a window until `is_done` returns true.
fn run_until(app: &mut App, mut is_done: impl FnMut(&mut App) -> Result<bool>) -> Result<()> {
    let deadline = app.clock.time() + 60.0;
    app.run(|app| {
        assert!(app.clock.time() < deadline, "timed out after 60 s");
        if is_done(app)? {
            app.quit();
        }
        Ok(())
    })
}

#[test]
fn windows_open_sequentially_while_headless_apps_render_at_any_time() -> Result<()> {
    run_under_xvfb(24, || {
        let mut red_app = create_solid_color_app([1.0, 0.0, 0.0]);
        let mut blue_app = create_solid_color_app([0.0, 0.0, 1.0]);
        let is_on_screen =
            || Command::new("xdotool").args(["search", "--name", "Plain"]).output().unwrap().status.success();
        for _ in 0..2 {
            let mut frame_count = 0;
            run_until(&mut red_app, |red_app| {
                assert_eq!(
                    [get_center_pixel(&mut blue_app)?, get_center_pixel(red_app)?, get_center_pixel(&mut blue_app)?],
                    [BLUE, RED, BLUE]
                );
                assert!(blue_app.run(|_| Ok(())).unwrap_err().to_string().contains("only one event loop"));
                assert!(is_on_screen());
                frame_count += 1;
                Ok(frame_count == 3)
            })?;
            assert!(!is_on_screen(), "the window is destroyed when `run` returns");
            assert_eq!(get_center_pixel(&mut red_app)?, RED);
        }
        let other_thread_result = std::thread::spawn(|| App::new("").run(|_| Ok(()))).join().unwrap();
        assert!(other_thread_result.unwrap_err().to_string().contains("another thread"));
        Ok(())
    })
}

#[test]
fn zero_sized_window_is_clamped_to_one_pixel_and_can_be_resized() -> Result<()> {
    run_under_xvfb(24, || {
        let mut app = create_solid_color_app([1.0, 0.0, 0.0]);
        let mut requested_sizes = [[50, 20], [0, 20]].into_iter();
        app.settings.size = [0, 0];
        assert!(app.capture().unwrap_err().to_string().contains("0x0"), "without a window it is an error");
        let mut expected_size = [1, 1];
        run_until(&mut app, |app| {
            if app.size() != expected_size {
                return Ok(false);
            }
            assert_eq!(get_center_pixel(app)?, RED);
            let Some(size) = requested_sizes.next() else { return Ok(true) };
            app.settings.size = size;
            expected_size = size.map(|extent| extent.max(1));
            Ok(false)
        })
    })
}

#[test]
fn window_opens_on_a_16_bit_screen() -> Result<()> {
    run_under_xvfb(16, || {
        run_until(&mut create_solid_color_app([1.0, 0.0, 0.0]), |app| Ok(get_center_pixel(app)? == RED))
    })
}

#[test]
fn glx_serves_windows_and_headless_frames_where_egl_has_no_driver() -> Result<()> {
    let mut launcher = create_command("xvfb-run", ".".as_ref());
    launcher.arg("-a").env("__EGL_VENDOR_LIBRARY_FILENAMES", "");
    run_in_child_process(launcher, || {
        assert_eq!(get_center_pixel(&mut create_solid_color_app([0.0, 0.0, 1.0]))?, BLUE);
        run_until(&mut create_solid_color_app([1.0, 0.0, 0.0]), |app| Ok(get_center_pixel(app)? == RED))
    })
}

#[test]
#[expect(unsafe_code, reason = "glutin takes raw handles")]
fn app_renders_after_an_external_context_was_made_current() -> Result<(), Box<dyn std::error::Error>> {
    let mut app = create_solid_color_app([1.0, 0.0, 0.0]);
    assert_eq!(get_center_pixel(&mut app)?, RED);

    let template = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).with_api(Api::OPENGL);
    // SAFETY: no native display or window is passed.
    let external_context = Device::query_devices()?.find_map(|device| unsafe {
        // Dropping the display could terminate it for the engine too.
        let display = Box::leak(Box::new(Display::with_device(&device, None).ok()?));
        let config = display.find_configs(template.clone().build()).ok()?.next()?;
        display.create_context(&config, &Default::default()).ok()
    });
    let _current = external_context.ok_or("no EGL device has OpenGL")?.make_current_surfaceless()?;

    app.scene.node(app.render).with_priority(1).set_color([0.0, 0.0, 1.0]);
    assert_eq!(get_center_pixel(&mut app)?, BLUE);
    Ok(())
}
