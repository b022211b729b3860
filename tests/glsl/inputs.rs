//! Binding of shader inputs and built-in values to GLSL uniforms.

use ailurus::prelude::*;

use crate::support::{attach_card, capture_center_pixel, create_app, render_color, render_color_with};

fn format_fragment_shader(declarations: &str, rgb: &str) -> String {
    format!("{declarations}\nvoid main() {{ gl_FragColor = vec4({rgb}, 1.0); }}")
}

fn create_solid_texture(rgb: [u8; 3]) -> Result<Texture> {
    Texture::from_fn(1, 1, |_, _| [rgb[0], rgb[1], rgb[2], 255])
}

#[test]
fn unset_uniform_defaults_to_its_initializer_or_zero() -> Result<()> {
    let source = format_fragment_shader(
        "uniform float a = sqrt(0.04), b; uniform vec2 c[] = vec2[](vec2(0), vec2(1));",
        "a, b, c[1].x",
    );
    assert_eq!(render_color(&source)?, [51, 0, 255]);
    assert_eq!(
        render_color_with(&source, |node| _ = node.set_shader_input("a", 1.0).set_shader_input("b", 0.2))?,
        [255, 51, 255]
    );
    Ok(())
}

#[test]
fn integers_are_exact_and_small_matrices_take_the_upper_left_submatrix() -> Result<()> {
    let source = format_fragment_shader(
        "#version 330\nuniform uint big; uniform mat2 two; uniform mat3x2 wide;",
        "big == 2000000001u, two[1].x, wide[2].y",
    );
    let matrix = Mat3::new(0.0, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.4, 0.0);
    let actual = render_color_with(&source, |node| {
        node.set_shader_input("big", 2_000_000_001).set_shader_input("two", matrix).set_shader_input("wide", matrix);
    });
    assert_eq!(actual?, [255, 51, 102]);
    Ok(())
}

#[test]
fn arrays_with_one_used_element_are_bound() -> Result<()> {
    let declarations = "const int N = 2; uniform float one[1], many[N * 4]; uniform sampler2D maps[N + 1];";
    let source = format_fragment_shader(declarations, "one[0], many[0], texture2D(maps[0], vec2(0)).b");
    let blue_texture = create_solid_texture([0, 0, 102])?;
    let actual = render_color_with(&source, |node| {
        node.set_shader_input("one", vec![0.2])
            .set_shader_input("many", vec![1.0])
            .set_shader_input("maps[0]", &blue_texture);
    });
    assert_eq!(actual?, [51, 255, 102]);
    Ok(())
}

#[test]
fn struct_members_are_bound_by_qualified_name() -> Result<()> {
    let declarations = "#version 330
        struct Wave { float heights[2]; }; uniform Wave waves[2];
        uniform struct { sampler2D map; float gain; } layer;
        layout(std140) uniform Loose { float first; }; uniform Named { float second; } block;";
    let rgb = "waves[1].heights[1], texture(layer.map, vec2(0)).g * layer.gain, first + block.second";
    let green_texture = create_solid_texture([0, 255, 0])?;
    let actual = render_color_with(&format_fragment_shader(declarations, rgb), |node| {
        node.set_shader_input("waves[1].heights", vec![0.0, 0.2]).set_shader_input("layer.map", &green_texture);
        node.set_shader_input("layer.gain", 0.4).set_shader_input("first", 0.2).set_shader_input("block.second", 0.4);
    });
    assert_eq!(actual?, [51, 102, 153]);
    Ok(())
}

#[test]
fn cg_reserved_prefixes_are_ordinary_inputs() -> Result<()> {
    let source =
        format_fragment_shader("uniform float k_red, sys_green, trans_amount;", "k_red, sys_green, trans_amount");
    let actual = render_color_with(&source, |node| {
        node.set_shader_input("k_red", 0.2).set_shader_input("sys_green", 0.4).set_shader_input("trans_amount", 1.0);
    });
    assert_eq!(actual?, [51, 102, 255]);
    Ok(())
}

#[test]
fn openscenegraph_time_uniforms_are_bound_to_the_clock() -> Result<()> {
    let mut app = create_app();
    let declarations = "uniform float osg_FrameTime, osg_DeltaFrameTime; uniform int osg_FrameNumber;";
    attach_card(
        &mut app,
        &Shader::from_glsl(
            "clock.frag",
            format_fragment_shader(declarations, "osg_FrameTime, osg_DeltaFrameTime, osg_FrameNumber"),
        )?,
    );
    app.step(0.4);
    assert_eq!(capture_center_pixel(&mut app)?, [102, 102, 0]);
    app.step(0.2);
    assert_eq!(capture_center_pixel(&mut app)?, [153, 51, 255]);
    Ok(())
}

#[test]
fn a_fragment_stage_alone_is_a_post_effect() -> Result<()> {
    let mut app = create_app();
    app.set_background_color([1.0, 0.2, 0.0]);
    let invert_source =
        format_fragment_shader("uniform sampler2D texture;", "1.0 - texture2D(texture, gl_TexCoord[0].xy).rgb");
    app.effects.add(ailurus::effects::PostEffect::new(&Shader::from_glsl("invert.frag", invert_source)?));
    assert_eq!(capture_center_pixel(&mut app)?, [0, 204, 255]);
    Ok(())
}
