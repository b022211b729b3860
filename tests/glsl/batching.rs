//! Batching of nodes with GLSL shaders. Batched and unbatched rendering must produce the same image.

use ailurus::prelude::*;

use crate::common::assert_images_match;
use crate::support::create_app;

/// Counts the draw calls for six cubes with different values of `input_name`. Asserts that batching does not change
/// the image.
fn count_draw_calls(source: &str, input_name: &str) -> Result<usize> {
    let mut app = create_app();
    let cube = Mesh::cube(1.0);
    app.settings.size = [96, 32];
    app.scene.node(app.render).set_shader(&Shader::from_glsl("test.glsl", source)?);
    for index in 0..6 {
        let mut render = app.scene.node(app.render);
        let factor = index as f32;
        let mut node = render.attach(&cube);
        node.set_pos([1.6 * factor - 4.0, 8.0, 0.0])
            .set_hpr([20.0 * factor, 30.0, 0.0])
            .set_shader_input(input_name, 0.16 * factor + 0.2);
        node.set_material(&Material::new().with_shininess(1.0 - 0.1 * factor));
    }
    let batched = app.capture()?;
    let draw_calls = app.stats().draw_calls;
    let red_values: std::collections::BTreeSet<u8> = batched.pixels().map(|pixel| pixel.0[0]).collect();
    assert_eq!(red_values.len(), 7, "each cube must have a distinct red value");
    app.settings.batching = false;
    assert_images_match(&app.capture()?, &batched);
    Ok(draw_calls)
}

#[test]
fn legacy_built_ins_and_uniform_structs_batch_into_one_draw_call() -> Result<()> {
    let legacy_source = "#vertex shader\nuniform float red; varying vec3 rgb;
        void main() { gl_Position = ftransform(); rgb = vec3(red, (gl_NormalMatrix * gl_Normal).z, gl_InstanceID); }
        #fragment shader\nvarying vec3 rgb; void main() { gl_FragColor = vec4(rgb, 1.0); }";
    assert_eq!(count_draw_calls(legacy_source, "red")?, 1);
    let struct_source = "uniform struct { float red; } paint; uniform struct { float shininess; } p3d_Material;
        uniform mat4 p3d_ModelMatrix; float blue = 0.5 + 0.1 * p3d_ModelMatrix[3].x;
        void main() { gl_FragColor = vec4(paint.red, p3d_Material.shininess, blue, 1.0); }";
    assert_eq!(count_draw_calls(struct_source, "paint.red")?, 1);
    Ok(())
}

#[test]
fn array_elements_that_differ_between_nodes_prevent_batching() -> Result<()> {
    let struct_array_source =
        "uniform struct { float red; } paints[2]; void main() { gl_FragColor = vec4(paints[1].red, 0, 0, 1); }";
    assert_eq!(count_draw_calls(struct_array_source, "paints[1].red")?, 6);
    assert_eq!(
        count_draw_calls("uniform float reds[3]; void main() { gl_FragColor = vec4(reds[2], 0, 0, 1); }", "reds[2]")?,
        6
    );
    Ok(())
}

#[test]
fn automatic_and_manual_skinning_match_the_generated_shader() -> Result<()> {
    let white_fragment = "#fragment shader\nvoid main() { gl_FragColor = vec4(1.0); }";
    let unskinned_vertex = "void main() { gl_Position = ftransform(); }";
    let skinning_vertex =
        "uniform mat4 p3d_TransformTable[64]; attribute vec4 transform_weight; attribute uvec4 transform_index;
        void main() {
            mat4 skin;
            for (int i = 0; i < 4; i++) skin += p3d_TransformTable[transform_index[i]] * transform_weight[i];
            gl_Position = gl_ModelViewProjectionMatrix * skin * gl_Vertex; }";
    let render_silhouette = |vertex_source: Option<&str>, seconds: f32| {
        let mut app = create_app();
        app.settings.size = [96, 64];
        let model = app.loader.load_model("red-panda")?;
        let mut render = app.scene.node(app.render);
        let mut panda = render.attach(&model);
        panda.set_pos([0.0, 22.0, -3.0]).set_h(90.0).loop_clip("walk")?;
        match vertex_source {
            Some(vertex_source) => panda.set_shader(&Shader::from_glsl(
                "test.glsl",
                format!("#vertex shader\n{vertex_source}\n{white_fragment}"),
            )?),
            None => panda.with_priority(1).set_texture_off().set_material_off().set_color([1.0; 3]),
        };
        app.step(seconds);
        app.capture()
    };
    let generated = render_silhouette(None, 0.3)?;
    assert!(
        crate::common::describe_mismatch(&generated, &render_silhouette(None, 0.0)?).is_some(),
        "the animation must change the image"
    );
    assert_images_match(&generated, &render_silhouette(Some(unskinned_vertex), 0.3)?);
    assert_images_match(&generated, &render_silhouette(Some(skinning_vertex), 0.3)?);
    Ok(())
}
