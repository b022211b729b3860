//! Tessellation stages. Their images are compared with Panda3D's in `tests/parity/stages`.

use ailurus::prelude::*;

use crate::common::{add_card, count_pixels};
use crate::support::*;

const CONTROL_STAGE: &str = "#shader tess_control
    layout(vertices = 3) out;
    uniform float levels[2];
    void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        barrier();
        gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = levels[0];
    }\n";
const EVALUATION_STAGE: &str = "#shader tess_evaluation
    layout(triangles) in;
    void main() {
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
    }\n";

#[test]
fn default_stages_surround_tessellation_and_distinct_meshes_share_it() -> Result<()> {
    for source in [[CONTROL_STAGE, EVALUATION_STAGE].concat(), EVALUATION_STAGE.into()] {
        let mut app = create_app();
        let shader = Shader::from_glsl("stages.glsl", source)?;
        app.scene.node(app.render).set_shader(&shader).set_shader_input("levels", vec![3.0, 0.0]);
        add_card(&mut app, 40.0).set_y(6.0).set_color([1.0, 0.0, 0.0]);
        let near_card = add_card(&mut app, 30.0).set_y(5.0).set_color([0.0, 1.0, 0.0]).id();
        validate_glsl(&app, near_card)?;
        if app.renderer()?.supports_tessellation() {
            assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
            assert_eq!(app.stats().draw_calls, if app.renderer()?.supports_multi_draw() { 1 } else { 2 });
        } else {
            assert_error(app.render_frame(), "OpenGL 4.0 is required");
        }
    }
    Ok(())
}

#[test]
fn thick_isolines_are_expanded_after_tessellation() -> Result<()> {
    let source = "layout(isolines) in;
        void main() { gl_Position = vec4(2.0 * gl_TessCoord.x - 1.0, 0.0, 0.0, 1.0); }";
    let mut app = create_app();
    app.renderer()?.disable_fast_path(ailurus::FastPath::WideLines);
    let point = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0, 5.0, 0.0]]))?;
    let shader = Shader::from_glsl("line.tese", source)?;
    app.scene.node(app.render).attach(&point).set_shader(&shader).set_render_mode(RenderMode::Filled, 4.0);
    if app.renderer()?.supports_tessellation() {
        assert_eq!(count_pixels(&app.capture()?, [255; 3]), 16 * 4);
    } else {
        assert_error(app.render_frame(), "OpenGL 4.0 is required");
    }
    Ok(())
}

#[test]
fn incomplete_pipelines_are_rejected_without_opengl() {
    assert_error(Shader::from_glsl("a.glsl", CONTROL_STAGE), "needs an evaluation stage");
    assert_error(Shader::from_glsl("a.tese", "void main() {}"), "declares no primitive mode");
    let geometry_stage = "#shader geometry\nlayout(lines) in; layout(points, max_vertices = 1) out; void main() {}";
    let result = Shader::from_glsl("a.glsl", [EVALUATION_STAGE, geometry_stage].concat());
    assert_error(result, "takes lines, but tessellation produces triangles");
}

#[test]
fn patches_need_a_valid_size_and_a_tessellation_stage() -> Result<()> {
    let create_mesh =
        |size| Mesh::new(MeshData::new(Primitive::Patches(size)).with_column("vertex", [[0.0, 5.0, 0.0]; 4]));
    assert_error(create_mesh(0), "a patch has 0 vertices, expected 1 to 32");
    assert_error(create_mesh(3), "not a multiple of 3");
    let mut app = create_app();
    app.scene.node(app.render).attach(&create_mesh(4)?);
    assert_error(app.render_frame(), "a mesh of patches needs a shader with a tessellation evaluation stage");
    Ok(())
}
