//! Lines and points that are drawn as geometry look like those that the driver rasterises.

use ailurus::FastPath;
use ailurus::glsl::Source;
use ailurus::prelude::*;

use crate::common::{assert_images_match, assert_rgb_near, count_pixels, create_test_app, get_rgb};

const MODES: [RenderMode; 2] = [RenderMode::Wireframe, RenderMode::Point];

/// Draws two copies of `mesh` with multisampling, with which the driver's lines are rectangles too.
fn assert_geometry_matches_driver(mesh: &Mesh, mode: RenderMode, configure_root: impl Fn(&mut NodeMut)) -> Result<()> {
    let mut app = create_test_app([160, 120]);
    app.settings.msaa = 4;
    configure_root(app.scene.node(app.render).set_render_mode(mode, 6.0));
    for (x, scale) in [(-1.6, [1.0, 0.5, 1.0]), (1.6, [0.5, 1.0, 1.0])] {
        app.scene
            .node(app.render)
            .attach(mesh)
            .set_pos([x, 10.0, 0.0])
            .set_hpr([20.0, 30.0, 0.0])
            .set_color_scale(scale);
    }
    let expected = app.capture()?;
    assert!(count_pixels(&expected, [0; 3]) < 160 * 120 - 100, "something is drawn");
    app.renderer()?.disable_fast_path(FastPath::WideLines);
    assert_images_match(&expected, &app.capture()?);
    Ok(())
}

fn create_mesh(primitive: Primitive) -> Result<Mesh> {
    let vertices =
        [[-1.0, 0.0, -1.0], [1.0, 0.0, -0.6], [0.0, 0.0, 1.0], [-1.0, 0.0, 2.0], [0.0, 1.0, 2.4], [1.0, 0.0, 1.6]];
    let colors = [[1.0, 0.6, 0.6], [0.6, 1.0, 0.6], [0.6, 0.6, 1.0]].repeat(2);
    Mesh::new(MeshData::new(primitive).with_column("vertex", vertices).with_column("color", colors))
}

#[test]
fn the_generated_shader_draws_every_primitive_and_culls_back_faces() -> Result<()> {
    for primitive in [Primitive::Points, Primitive::Lines] {
        assert_geometry_matches_driver(&create_mesh(primitive)?, RenderMode::Filled, |_| ())?;
    }
    MODES
        .into_iter()
        .try_for_each(|mode| assert_geometry_matches_driver(&create_mesh(Primitive::Triangles)?, mode, |_| ()))
}

#[test]
fn a_line_may_start_behind_the_camera() -> Result<()> {
    let line = MeshData::new(Primitive::Lines).with_column("vertex", [[0.0, 0.0, 0.0], [-9.0, -25.0, 13.0]]);
    let line = line.with_column("color", [[1.0; 3], [0.0, 1.0, 1.0]]);
    assert_geometry_matches_driver(&Mesh::new(line)?, RenderMode::Filled, |_| ())
}

#[test]
fn glsl_varyings_of_every_form_reach_the_fragment_stage() -> Result<()> {
    let declare_varyings = |direction| {
        format!(
            "#version 330\nconst int COUNT = 2; struct Pair {{ float first, second; }};
             {direction} float weights[COUNT], bias; {direction} Pair pair;
             {direction} Block {{ flat int index; vec3 color; }} block;"
        )
    };
    let vertex = declare_varyings("out")
        + "void main() {
            gl_Position = ftransform(); gl_FrontColor = gl_Color;
            weights = float[](0.25, 0.5); bias = 0.125; pair = Pair(0.0, 0.75);
            block.index = gl_VertexID; block.color = gl_Color.rgb;
        }";
    let fragment = declare_varyings("in")
        + "void main() {
            gl_FragColor = vec4(block.color.r * pair.second, weights[1] + bias * float(block.index % 3), gl_Color.b, 1.0);
        }";
    let shader = Shader::from_glsl_stages(&[Source::new("a.vert", vertex), Source::new("a.frag", fragment)])?;
    assert_geometry_matches_driver(&create_mesh(Primitive::Lines)?, RenderMode::Filled, |root| {
        _ = root.set_shader(&shader)
    })
}

#[test]
fn points_have_texture_coordinates_from_their_top_left_corner() -> Result<()> {
    let mut app = create_test_app([5, 5]);
    app.renderer()?.disable_fast_path(FastPath::WideLines);
    let shader = Shader::from_glsl("a.frag", "void main() { gl_FragColor = vec4(gl_PointCoord, 1.0, 1.0); }")?;
    let point = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0, 5.0, 0.0]]))?;
    app.scene.node(app.render).attach(&point).set_shader(&shader).set_render_mode(RenderMode::Filled, 5.0);
    let image = app.capture()?;
    assert_rgb_near(get_rgb(&image, 0, 0), [25, 25, 255]);
    assert_rgb_near(get_rgb(&image, 4, 1), [230, 76, 255]);
    Ok(())
}

#[test]
fn the_strips_of_a_custom_geometry_stage_are_thick() -> Result<()> {
    for (output, mode) in [("POINT", MODES[0]), ("LINE", MODES[0]), ("TRIANGLE", MODES[0]), ("TRIANGLE", MODES[1])] {
        let source = format!(
            "void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, out float4 l_position : POSITION) {{
                 l_position = mul(mat_modelproj, vtx_position);
             }}
             LINE {output}_OUT void gshader(AttribArray<float4> p : POSITION) {{
                 for (int i = 0; i < 4; i++) {{
                     float4 tint = float4(1, 1, 0.8, 1);
                     emitVertex(p[i / 2] + float4(0, i % 2 == 0 ? 1.5 : 0, 0, 0) : POSITION, tint : TEXCOORD0);
                 }}
                 restartStrip();
             }}
             void fshader(float4 tint : TEXCOORD0, uniform float4 attr_colorscale, out float4 o_color : COLOR) {{
                 o_color = tint * attr_colorscale;
             }}"
        );
        let shader = Shader::from_cg("strips.cg", source)?;
        assert_geometry_matches_driver(&create_mesh(Primitive::Lines)?, mode, |root| _ = root.set_shader(&shader))?;
    }
    Ok(())
}
