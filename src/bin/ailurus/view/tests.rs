//! Viewer behaviour that the window tests cannot reach: dropped files, and the state in the status line.

use clap::Parser;

use super::*;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    scene: scene::Options,
}

/// Sends `event` to `viewer`, updates it until no model is pending, and returns the status line.
fn send_event(viewer: &mut Viewer<'_>, app: &mut App, event: Event) -> Result<String> {
    app.input.push(event);
    app.input.push(Event::FocusLost);
    loop {
        viewer.update(app)?;
        app.input.next_frame();
        if viewer.pending_model.is_none() {
            return Ok(viewer.format_status(&app.scene));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn keys_play_step_and_change_clips() -> Result<()> {
    let arguments = Arguments::parse_from(["view", "red-panda", "--animation", "walk"]);
    let mut app = App::new("");
    let mut viewer = Viewer::new(&arguments.scene, &mut app)?;
    assert_eq!(send_event(&mut viewer, &mut app, Event::PointerLeft)?, "red-panda  ·  walk 0.00 s");
    let mut press_key = |key| send_event(&mut viewer, &mut app, Event::KeyDown(key));
    assert_eq!(press_key(Key::ArrowLeft)?, "red-panda  ·  walk 0.77 s, paused");
    assert_eq!(press_key(Key::Space)?, "red-panda  ·  walk 0.77 s");
    assert_eq!(press_key(Key::Space)?, "red-panda  ·  walk 0.77 s, paused");
    assert_eq!(press_key(Key::ArrowRight)?, "red-panda  ·  walk 0.00 s, paused");
    let mut statuses = [press_key(Key::ArrowDown)?, press_key(Key::ArrowDown)?, press_key(Key::ArrowDown)?];
    statuses.sort();
    assert_eq!(statuses, ["red-panda", "red-panda  ·  idle 0.00 s", "red-panda  ·  walk 0.00 s"]);
    Ok(())
}

#[test]
fn dropped_files_replace_the_loaded_assets_unless_invalid() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let create_drop_event = |name: &str, contents: &[u8]| {
        std::fs::write(directory.path().join(name), contents).unwrap();
        Event::FileDropped(directory.path().join(name))
    };
    let arguments = Arguments::parse_from(["view", "red-panda", "--animation", "walk"]);
    let mut app = App::new("");
    let mut viewer = Viewer::new(&arguments.scene, &mut app)?;
    let initial_status = send_event(&mut viewer, &mut app, Event::PointerLeft)?;
    for name in ["bad.glb", "bad.cg", "bad.png", "notes.txt"] {
        assert_eq!(send_event(&mut viewer, &mut app, create_drop_event(name, b"nonsense"))?, initial_status);
    }

    let wedge = b"v 100 0 0\nv 104 0 0\nv 100 4 4\nvt 0 0\nf 1/1 2/1 3/1\nf 3/1 2/1 1/1\n";
    assert_eq!(send_event(&mut viewer, &mut app, create_drop_event("Wedge.OBJ", wedge))?, "Wedge.OBJ");
    assert_eq!(app.scene.get(app.render).find("**/*panda*"), None);
    let shader = include_bytes!("../../../../shaders/posterize.cg");
    assert_eq!(send_event(&mut viewer, &mut app, create_drop_event("bands.cg", shader))?, "Wedge.OBJ  ·  bands.cg");

    let green_path = directory.path().join("green.png");
    save_image(ailurus::image::RgbaImage::from_pixel(1, 1, [0, 255, 0, 255].into()), &green_path)?;
    send_event(&mut viewer, &mut app, Event::FileDropped(green_path))?;
    let pixel_count = app.capture()?.pixels().filter(|pixel| pixel.0[..3] == [0, 223, 0]).count();
    assert!(pixel_count > 5000, "the framed, textured and shaded wedge covers only {pixel_count} pixels");
    Ok(())
}

#[test]
fn keys_cycle_variants_and_return_to_the_named_camera() -> Result<()> {
    let model_path = "tests/formats/files/gltf-camera-and-variant/model.gltf";
    let arguments = Arguments::parse_from(["view", model_path, "--camera", "dolly"]);
    let mut app = App::new("");
    let mut viewer = Viewer::new(&arguments.scene, &mut app)?;
    let get_main_camera = |app: &App| app.scene.pass(app.pass).unwrap().camera;
    send_event(&mut viewer, &mut app, Event::PointerLeft)?;
    let named_camera = get_main_camera(&app);
    assert_eq!(app.scene.get(named_camera).get_name(), "dolly");
    for expected_status in ["model.gltf  ·  green", "model.gltf"] {
        assert_eq!(send_event(&mut viewer, &mut app, Event::KeyDown(Key::KeyV))?, expected_status);
    }
    send_event(&mut viewer, &mut app, Event::Wheel(Vec2::new(0.0, 1.0)))?;
    assert_eq!(get_main_camera(&app), app.camera);
    send_event(&mut viewer, &mut app, Event::KeyDown(Key::KeyF))?;
    assert_eq!(get_main_camera(&app), named_camera);
    Ok(())
}

#[test]
fn dropped_file_of_any_stage_is_a_shader() -> Result<()> {
    let arguments = Arguments::parse_from(["view", "red-panda"]);
    let mut app = App::new("");
    let mut viewer = Viewer::new(&arguments.scene, &mut app)?;
    send_event(&mut viewer, &mut app, Event::PointerLeft)?;
    for extension in ["cg", "sha", "glsl", "vert", "tesc", "tese", "GEOM", "frag", "comp", "fsh"] {
        let path = Path::new("missing").with_extension(extension);
        // A model would fail later, in the background.
        assert!(viewer.open_file(&mut app, &path).is_err() && viewer.pending_model.is_none(), "{extension}");
    }
    assert!(!Loader::is_shader_file("model.glb".as_ref()));
    Ok(())
}
