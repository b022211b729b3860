//! The values that a Cg shader receives, batched and unbatched, and the errors for missing inputs.

use ailurus::NodeMut;
use ailurus::diagnostic::DrawError;
use ailurus::prelude::*;

use crate::support::*;

/// Adds 16 small cards in a row, calls `configure_node` on each, and returns their x positions.
fn add_card_row(app: &mut App, mut configure_node: impl FnMut(&mut NodeMut, usize)) -> [f32; 16] {
    let mesh = Mesh::card(0.125, 0.5);
    std::array::from_fn(|i| {
        let x = (i as f32 + 0.5) / 8.0 - 1.0;
        configure_node(app.scene.node(app.render).attach(&mesh).set_x(x), i);
        x
    })
}

fn get_frame_error(app: &mut App) -> String {
    app.capture().unwrap_err().to_string()
}

#[test]
fn inputs_of_every_type_may_differ_within_one_draw_call() -> Result<()> {
    let mut app = create_test_app();
    let parameters = "uniform int k_big, uniform bool k_odd, uniform float2 k_pairs[3], uniform float2x3 k_m";
    let color = "float4((k_big - 100000001) / 16.0, k_odd ? k_pairs[2].y : 0, k_m[1][2], 1)";
    app.scene.node(app.render).set_shader(&create_color_shader(parameters, color)?);
    let x_positions = add_card_row(&mut app, |node, i| {
        let mut matrix = Mat4::from_scale(1.0);
        matrix.z.y = i as f32 / 32.0;
        node.set_shader_input("big", 100_000_001 + i as i32)
            .set_shader_input("odd", i % 2 == 1)
            .set_shader_input("m", matrix);
        node.set_shader_input("pairs", vec![[0.0, 0.0], [0.0, 0.0], [0.0, i as f32 / 20.0], [1.0, 1.0]]);
    });
    let image = render_image(&mut app);
    assert_eq!(app.stats().draw_calls, 1);
    for (i, x) in x_positions.into_iter().enumerate() {
        let index = i as f32;
        assert_color(sample_color(&image, x, 0.0), [index / 16.0, (i % 2) as f32 * index / 20.0, index / 32.0]);
    }
    Ok(())
}

#[test]
fn a_geometry_stage_draws_with_each_nodes_own_inputs() -> Result<()> {
    let source = "
        float4 vshader(float4 vtx_position : POSITION) : POSITION { return vtx_position; }
        POINT TRIANGLE_OUT void gshader(AttribArray<float4> position : POSITION, uniform float4x4 mat_modelproj,
                                        uniform float k_height) {
            for (int i = 0; i < 4; i++) {
                float4 corner = position[0] + float4(i % 2 * 0.2 - 0.1, 0, i / 2 * k_height, 0);
                emitVertex(mul(mat_modelproj, corner) : POSITION);
            }
        }
        float4 fshader(uniform float4 attr_color) : COLOR { return attr_color; }";
    let mut app = create_test_app();
    app.scene.node(app.render).set_shader(&Shader::from_cg("bars.cg", source)?);
    let point = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0; 3]]))?;
    let bars = [(-0.5, 0.3, [1.0, 0.0, 0.0]), (0.0, 0.6, [0.0, 1.0, 0.0]), (0.5, 0.9, [0.0, 0.0, 1.0])];
    for (x, height, color) in bars {
        app.scene.node(app.render).attach(&point).set_x(x).set_shader_input("height", height).set_color(color);
    }
    let image = render_image(&mut app);
    assert_eq!(app.stats().draw_calls, 1);
    for (x, height, color) in bars {
        assert_color(sample_color(&image, x, height - 0.05), color);
        assert_color(sample_color(&image, x, height + 0.05), [0.0; 3]);
        assert_color(sample_color(&image, x + 0.15, 0.1), [0.0; 3]);
    }

    add_full_view_card(&mut app).set_shader_input("height", 1.0);
    let error = app.capture().unwrap_err();
    assert!(
        matches!(error.root_cause(), Error::Draw(DrawError::PrimitiveMismatch { actual: "triangles", .. })),
        "{error}"
    );
    Ok(())
}

#[test]
fn vertex_and_instance_ids_start_at_zero_for_each_mesh() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, int id : VERTEXID, int copy : INSTANCEID,
                     uniform float4x4 mat_modelproj, out float4 l_position : POSITION, out float l_id : TEXCOORD0) {
            l_position = mul(mat_modelproj, vtx_position);
            l_id = id < 4 && copy == 0;
        }
        float4 fshader(float l_id : TEXCOORD0) : COLOR { return l_id; }";
    let mut app = create_test_app();
    app.scene.node(app.render).set_shader(&Shader::from_cg("numbers.cg", source)?);
    let x_positions = add_card_row(&mut app, |node, i| {
        if i >= 8 {
            node.remove_all_geoms().add_geom(&Mesh::card(0.125, 0.5));
        }
    });
    let image = render_image(&mut app);
    for x in x_positions {
        assert_color(sample_color(&image, x, 0.0), [1.0; 3]);
    }
    Ok(())
}

#[test]
fn a_global_keeps_its_initialiser_until_it_is_given_an_input() -> Result<()> {
    let source = "uniform float2x2 m = {0.1, 0.2, 0.3, 0.4}; uniform float inv_size = 0.5; uniform float3 tint = 0.75;
                  float4 vshader(float4 vtx_position : POSITION) : POSITION { return float4(vtx_position.xz, 0, 1); }
                  float4 fshader() : COLOR { return float4(m[0][1], inv_size, tint.z, 1); }";
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_shader(&Shader::from_cg("globals.cg", source)?);
    assert_color(render_center_color(&mut app), [0.2, 0.5, 0.75]);
    app.scene.node(app.render).set_shader_input("tint", [0.0, 0.0, 0.25]);
    assert_color(render_center_color(&mut app), [0.2, 0.5, 0.25]);
    Ok(())
}

#[test]
fn a_mirroring_texture_scale_keeps_its_sign() -> Result<()> {
    let mut app = create_test_app();
    app.scene
        .node(app.render)
        .set_shader(&create_color_shader("uniform float3 texscale_0", "float4(0.5 + texscale_0 / 4, 1)")?);
    app.scene.node(app.render).set_texture(&create_solid_texture([255; 4]));
    let x_positions =
        add_card_row(&mut app, |node, i| _ = node.set_tex_scale(&TextureStage::DEFAULT, 0.5, -1.0 - i as f32 / 16.0));
    assert_color(sample_color(&render_image(&mut app), x_positions[8], 0.0), [0.625, 0.125, 0.75]);
    Ok(())
}

#[test]
fn missing_and_mistyped_inputs_are_reported_with_their_locations() -> Result<()> {
    let mut app = create_test_app();
    let parameters =
        "uniform float4 k_tint, uniform float k_weights[3], uniform sampler2D k_map, uniform float4 wspos_lamp";
    let shader = create_color_shader(parameters, "k_tint * k_weights[2] * tex2D(k_map, wspos_lamp.xy)")?;
    let mut node = add_full_view_card(&mut app);
    node.set_name("poster")
        .set_shader(&shader)
        .set_shader_input("tnit", 1.0)
        .set_shader_input("weights", vec![1.0, 2.0]);
    node.set_shader_input("map", 1.0).set_shader_input("lamp", &create_solid_texture([0; 4]));
    let message = get_frame_error(&mut app);
    for expected in [
        "render/poster",
        "painter.cg:4:",
        "there is no shader input `tint`",
        "did you mean the input `tnit`?",
        "`weights` is `float[2]`, but must be `float[3]`",
        "`map` is `float`, but must be a texture",
        "`lamp` is a texture, but must be a node",
    ] {
        assert!(message.contains(expected), "no {expected} in:\n{message}");
    }
    Ok(())
}

#[test]
fn a_node_input_that_is_removed_or_of_the_wrong_type_is_an_error() -> Result<()> {
    for (parameter, color, expected) in [
        ("uniform float4 alight_x", "alight_x", "is not a light"),
        ("uniform float4 plane_x", "plane_x", "is not a plane"),
        ("uniform float4 row0_world_to_clip_of_x", "row0_world_to_clip_of_x", "has no clip space"),
    ] {
        for is_removed in [false, true] {
            let mut app = create_test_app();
            let input_node = app.scene.node(app.render).attach_new_node("other").id();
            add_full_view_card(&mut app)
                .set_shader(&create_color_shader(parameter, color)?)
                .set_shader_input("x", input_node);
            if is_removed {
                app.scene.node(input_node).remove_node();
            }
            let message = get_frame_error(&mut app);
            assert!(message.contains(if is_removed { "refers to a removed node" } else { expected }), "{message}");
        }
    }
    Ok(())
}

#[test]
fn a_texture_of_the_wrong_kind_is_an_error_and_a_missing_one_is_white() -> Result<()> {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_shader(&create_color_shader("uniform samplerCUBE tex_0", "texCUBE(tex_0, 1)")?);
    assert_color(render_center_color(&mut app), [1.0; 3]);
    app.scene.node(app.render).set_texture(&create_solid_texture([0; 4]));
    assert!(get_frame_error(&mut app).contains("this sampler needs a cube map"));
    Ok(())
}

#[test]
fn the_limit_of_array_lengths_applies_to_a_length_that_an_index_implies() {
    let source = "uniform float weights[]; void main() { gl_FragColor = vec4(weights[2000000000]); }";
    let message = Shader::from_glsl("unsized.frag", source).unwrap_err().to_string();
    assert!(message.contains("`weights` has 2000000001 elements; the limit is 65536"), "{message}");
}
