//! GLSL from files: includes, the cache and hot reload.

use std::fs;
use std::time::Duration;

use ailurus::prelude::*;

use crate::support::{attach_card, capture_center_pixel, create_app};

const VERTEX_SOURCE: &str = "void main() { gl_Position = ftransform(); }";
const FRAGMENT_SOURCE: &str = "#pragma include \"tint.glsl\"\nvoid main() { gl_FragColor = tint(); }";

/// Polls twice, because the watcher detects a change in one poll and reloads the file in the next.
fn wait_for_reload(app: &App) {
    for _ in 0..2 {
        std::thread::sleep(Duration::from_millis(105));
        app.loader.poll();
    }
}

#[test]
fn failed_reload_keeps_the_last_valid_shader() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let mut app = create_app();
    let write_file = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
    let write_tint = |value: &str| write_file("tint.glsl", &format!("vec4 tint() {{\n    return {value};\n}}"));
    write_file("a.vert", VERTEX_SOURCE);
    write_file("a.frag", FRAGMENT_SOURCE);
    write_tint("vec4(0, 1, 0, 1)");
    app.loader.set_watching(true);
    let files = ["a.frag", "a.vert"].map(|name| directory.path().join(name));
    let shader = app.loader.load_shader_stages(&files)?;
    assert_eq!(app.loader.load_shader_stages(&files)?, shader);
    attach_card(&mut app, &shader);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);

    write_tint("vec4(");
    wait_for_reload(&app);
    assert!(app.loader.reload_errors()[0].to_string().contains("tint.glsl:2:"));
    app.loader.set_watching(true);

    write_tint("vec2(1.0)");
    wait_for_reload(&app);
    assert!(app.capture().unwrap_err().to_string().contains("tint.glsl:2:5"));
    assert_eq!(app.last_picture()?.get_pixel(15, 7).0, [0, 255, 0, 255]);

    write_tint("vec4(0.0, 0.0, 1.0, 1.0)");
    wait_for_reload(&app);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 255]);
    Ok(())
}

#[test]
fn sources_load_with_any_encoding_and_line_ending() -> Result<()> {
    let source = format!(
        "// Grün\n#version 120\n#vertex shader\n{VERTEX_SOURCE}\n#====\n#Fragment shader\nvoid main() {{ gl_FragColor = vec4(0, 1, 0, 1); }}"
    );
    let source = source.replace("#Fragment", "  #  Fragment");
    let latin1_bytes: Vec<u8> = source.chars().map(|character| character as u8).collect();
    let variants = [
        format!("\u{feff}{source}").into(),
        source.replace('\n', "\r\n").into(),
        source.replace('\n', "\r").into(),
        latin1_bytes,
    ];
    for bytes in variants {
        let mut app = create_app();
        let shader = app.loader.shader_from_bytes("Mein Grün.GLSL", &bytes)?;
        attach_card(&mut app, &shader);
        assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
    }
    Ok(())
}

#[test]
fn mixing_cg_and_glsl_stages_is_rejected() {
    let result = Loader::default().load_shader_stages(["posterize.cg", "examples/flash.frag"]);
    assert!(result.unwrap_err().to_string().contains("one is Cg and one is GLSL"));
}
