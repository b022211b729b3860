//! Compute stages, and when compute nodes run.

use ailurus::glsl::Source;
use ailurus::prelude::*;

use crate::common::{add_card, poll_until_some};
use crate::support::*;

/// Attaches a node that appends the decimal digit `digit` to the number in the inherited buffer `log`.
fn add_logging_node(app: &mut App, digit: i32) -> Result<NodeId> {
    let shader =
        create_compute_shader("buffer log { int number; }; uniform int digit;", "number = 10 * number + digit;")?;
    let mut render = app.scene.node(app.render);
    Ok(render.attach(ComputeNode::new([1; 3])).set_shader(&shader).set_shader_input("digit", digit).id())
}

/// Renders a frame, and returns the digits of the logging nodes that ran.
fn log_frame(app: &mut App) -> Result<i32> {
    let log = ShaderBuffer::zeroed(4)?;
    app.scene.node(app.render).set_shader_input("log", &log);
    app.render_frame()?;
    Ok(app.read_buffer(&log)?[0])
}

#[test]
fn visible_nodes_run_once_a_frame_by_bin_and_then_in_graph_order() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([2, 2])));
    let [first, second, third] = [1, 2, 3].map(|digit| add_logging_node(&mut app, digit).unwrap());
    assert_eq!(log_frame(&mut app)?, 123);
    assert_eq!(app.stats().dispatches, 3);
    validate_glsl(&app, first)?;

    app.scene.node(third).set_bin(Bin::Background, 0).add_dispatch([1; 3]);
    app.scene.node(first).reparent_to(second);
    assert_eq!(log_frame(&mut app)?, 3321);
    let copy = app.scene.node(first).copy_to(app.render).set_shader_input("digit", 4).id();
    app.scene.node(second).hide();
    assert_eq!(log_frame(&mut app)?, 334);
    app.scene.node(third).clear_dispatches();
    app.scene.node(copy).detach_node();
    app.scene.node(second).show();
    app.scene.node(first).remove_node();
    assert_eq!(log_frame(&mut app)?, 2);
    Ok(())
}

#[test]
fn node_waits_for_the_target_that_it_reads_and_so_do_its_dependents() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let target = Target::new([2, 2]);
    let empty_root = app.scene.new_root("empty");
    let pass = app.scene.add_pass(Pass::new(app.camera).with_root(empty_root).with_target(&target));
    let copy_shader = create_compute_shader(
        "uniform sampler2D source; layout(rgba8) uniform writeonly image2D destination;",
        "imageStore(destination, ivec2(gl_WorkGroupID.xy), texelFetch(source, ivec2(0), 0));",
    )?;
    let mut source = target.texture().clone();
    for _ in 0..2 {
        let destination = Texture::from_fn(2, 2, |_, _| [0; 4])?;
        let mut render = app.scene.node(app.render);
        let mut node = render.attach(ComputeNode::new([2, 2, 1]));
        node.set_shader(&copy_shader).set_shader_input("source", &source).set_shader_input("destination", &destination);
        source = destination;
    }
    // The card minifies the texture, so it also shows that the mipmaps follow.
    add_card(&mut app, 40.0).set_y(5.0).set_texture(&source).set_tex_scale(&TextureStage::DEFAULT, 999.0, 999.0);
    for color in [[255, 0, 0], [0, 0, 255]] {
        let [red, green, blue] = color.map(|channel| f32::from(channel) / 255.0);
        app.scene.pass_mut(pass).unwrap().clear_color = Some(Vec4::new(red, green, blue, 1.0));
        assert_eq!(capture_center_pixel(&mut app)?, color);
    }
    Ok(())
}

#[test]
fn node_reads_transforms_the_clock_and_arrays_and_follows_a_reload() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let declarations = "buffer result { vec4 value; } block;
        uniform mat4 p3d_ModelMatrix; uniform float osg_FrameTime, weights[3];";
    let shader =
        create_compute_shader(declarations, "block.value = vec4(p3d_ModelMatrix[3].xy, osg_FrameTime, weights[0]);")?;
    let result = ShaderBuffer::zeroed(16)?;
    let mut render = app.scene.node(app.render);
    let mut node = render.attach(ComputeNode::new([1; 3]));
    node.set_pos([1.0, -2.0, 0.0]).set_shader(&shader).set_shader_input("result", &result);
    node.set_shader_input("weights", vec![4.0, 5.0, 6.0]);
    app.clock.set_time(3.0);
    app.render_frame()?;
    assert_eq!(app.read_buffer::<f32>(&result)?, [1.0, -2.0, 3.0, 4.0]);

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("fill.comp");
    let format_source =
        |value| format!("layout(local_size_x = 1) in; buffer result {{ int x; }}; void main() {{ x = {value}; }}");
    std::fs::write(&path, format_source(1)).unwrap();
    app.loader.set_watching(true);
    let loaded_shader = app.loader.load_shader(directory.path().join("fill"))?;
    app.scene.node(app.render).with_priority(1).set_shader(&loaded_shader);
    app.render_frame()?;
    std::fs::write(&path, format_source(22)).unwrap();
    let reload_result = poll_until_some(|| {
        app.step(0.1);
        app.render_frame().unwrap();
        (app.read_buffer::<i32>(&result).unwrap()[0] == 22).then_some(())
    });
    assert!(reload_result.is_some(), "the edited shader did not run");
    Ok(())
}

#[test]
fn misuse_is_an_error_that_leaves_the_frame_intact() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let state = create_compute_state("", "")?;
    app.dispatch_compute([0, 1, 1], &state)?;
    assert_error(app.dispatch_compute([1, u32::MAX, 1], &state), "along y is 4294967295 work groups");
    assert_error(app.dispatch_compute([1; 3], &State::new()), "a dispatch needs a shader with a compute stage");
    assert_error(app.dispatch_compute([1; 3], &create_compute_state("", "int x = vec2(0);")?), "test.comp:4");

    let card = attach_card(&mut app, &create_compute_shader("", "")?);
    assert_error(app.render_frame(), "a mesh needs a shader with a vertex stage");
    app.scene.node(card).clear_shader().attach(ComputeNode::new([1; 3]));
    assert_error(app.render_frame(), "cannot draw `render/mesh/compute`");
    assert_eq!(app.last_picture()?.get_pixel(0, 0).0, [255; 4]);
    Ok(())
}

#[test]
fn invalid_stages_are_rejected_without_opengl() {
    assert_error(Shader::from_glsl("a.comp", "void main() {}"), "declares no work group size");
    let sources = [Source::new("a.comp", "void main() {}"), Source::new("a.frag", "void main() {}")];
    assert_error(Shader::from_glsl_stages(&sources), "cannot be combined");
    let inferred_shader = Shader::from_glsl("a.glsl", "layout(local_size_x = 2) in; void main() {}").unwrap();
    assert!(inferred_shader.data().is_compute());
}

#[test]
fn error_on_opengl_3_3_names_the_required_version() -> Result<()> {
    let mut app = create_app();
    app.renderer()?.restrict_to_baseline();
    assert!(!app.renderer()?.supports_compute() && !app.renderer()?.supports_tessellation());
    let result = app.dispatch_compute([1; 3], &create_compute_state("", "")?);
    assert_error(result, "`test.comp` uses a compute stage, for which OpenGL 4.3 is required");

    let buffer = ShaderBuffer::zeroed(16)?;
    let card = add_card(&mut app, 1.0).set_y(5.0).set_shader_input("data", &buffer).id();
    app.scene.node(card).set_shader_input("map", &Texture::from_fn(1, 1, |_, _| [0; 4])?);
    for (name, source, version) in [
        ("a.tese", "layout(triangles) in; void main() { gl_Position = gl_in[0].gl_Position; }", "4.0"),
        (
            "a.frag",
            "#version 420\nuniform writeonly image2D map; void main() { imageStore(map, ivec2(0), vec4(0)); }",
            "4.2",
        ),
        ("a.frag", "#version 430\nbuffer data { vec4 color; }; void main() { gl_FragColor = color; }", "4.3"),
    ] {
        app.scene.node(card).set_shader(&Shader::from_glsl(name, source)?);
        assert_error(app.render_frame(), &format!("OpenGL {version} is required"));
    }
    Ok(())
}
