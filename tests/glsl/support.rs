//! Helpers that render small shaders and validate the rewritten GLSL with `glslangValidator`.

use std::fs;
use std::process::Command;

use ailurus::prelude::*;

pub use crate::common::capture_center_pixel;
use crate::common::{add_card, create_test_app};

/// Creates an application with a 16x8 framebuffer, a black background and no multisampling.
pub fn create_app() -> App {
    create_test_app([16, 8])
}

/// Attaches a card that covers the viewport.
pub fn attach_card(app: &mut App, shader: &Shader) -> NodeId {
    add_card(app, 40.0).set_y(5.0).set_shader(shader).id()
}

/// Compiles and links the stages of a node with the reference front end, which is stricter than Mesa.
#[track_caller]
pub fn validate_glsl(app: &App, node: NodeId) -> Result<()> {
    let glsl = app.glsl_of(node)?;
    let directory = tempfile::tempdir().unwrap();
    let stages = [
        ("vertex", "vert"),
        ("tessellation control", "tesc"),
        ("tessellation evaluation", "tese"),
        ("geometry", "geom"),
        ("fragment", "frag"),
        ("compute", "comp"),
    ];
    let stage_offsets =
        stages.map(|(stage, extension)| Some((glsl.find(&format!("// The {stage} stage"))?, extension)));
    let mut command = Command::new("glslangValidator");
    let mut stage_end = glsl.len();
    for (stage_start, extension) in stage_offsets.into_iter().flatten().rev() {
        let file = directory.path().join("stage").with_extension(extension);
        fs::write(&file, &glsl[stage_start..stage_end]).unwrap();
        stage_end = stage_start;
        command.arg(file);
    }
    let output = command.arg("-l").output().expect("glslangValidator is installed");
    assert!(output.status.success(), "{}\n{glsl}", String::from_utf8_lossy(&output.stdout));
    Ok(())
}

/// Validates and renders `source` after `configure_node` has set its inputs. Returns the center pixel.
#[track_caller]
pub fn render_color_with(source: &str, configure_node: impl FnOnce(&mut ailurus::NodeMut)) -> Result<[u8; 3]> {
    let mut app = create_app();
    let node = attach_card(&mut app, &Shader::from_glsl("test.glsl", source)?);
    configure_node(&mut app.scene.node(node));
    validate_glsl(&app, node)?;
    capture_center_pixel(&mut app)
}

#[track_caller]
pub fn render_color(source: &str) -> Result<[u8; 3]> {
    render_color_with(source, |_| ())
}

/// Returns the diagnostic for `source`, which must fail to compile without OpenGL.
#[track_caller]
pub fn get_compile_error(source: &str) -> String {
    Shader::from_glsl("test.glsl", source).map(drop).expect_err(&source[..source.len().min(400)]).to_string()
}

/// Compiles a compute shader of one invocation from its `declarations` and the `body` of its `main`.
pub fn create_compute_shader(declarations: &str, body: &str) -> Result<Shader> {
    let source = format!("#version 430\nlayout(local_size_x = 1) in;\n{declarations}\nvoid main() {{ {body} }}");
    Shader::from_glsl("test.comp", source)
}

/// Like [`create_compute_shader`], in a state.
pub fn create_compute_state(declarations: &str, body: &str) -> Result<State> {
    Ok(State::new().set_shader(&create_compute_shader(declarations, body)?).clone())
}

/// Returns an application if the driver has compute shaders. Otherwise it checks the error for one.
pub fn create_compute_app() -> Result<Option<App>> {
    let mut app = create_app();
    if app.renderer()?.supports_compute() {
        return Ok(Some(app));
    }
    assert_error(app.dispatch_compute([1; 3], &create_compute_state("", "")?), "OpenGL 4.3 is required");
    Ok(None)
}

#[track_caller]
pub fn assert_error<T>(result: Result<T>, expected_text: &str) {
    let message = result.map(drop).expect_err(expected_text).to_string();
    assert!(message.contains(expected_text), "expected `{expected_text}` in: {message}");
}
