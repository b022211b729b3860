//! Passes and targets, against analytically computed values.

use ailurus::prelude::*;

use crate::{
    BLUE, GREEN, RED, add_card, create_fragment_shader, create_orthographic_app, create_orthographic_lens, get_color_at,
};

/// Creates a separate tree with one card that fills its camera's view. Returns the card and the camera.
fn add_fullscreen_quad(app: &mut App) -> (NodeId, NodeId) {
    let root = app.scene.new_root("screen");
    (root, app.scene.node(root).add_geom(&Mesh::card(16.0, 16.0)).attach(Camera::new(create_orthographic_lens())).id())
}

fn read_center_texel(app: &mut App, texture: &Texture, page: u32) -> Result<[f32; 4]> {
    let image = app.read_texture(texture, page)?.into_rgba32f();
    Ok(image.get_pixel(image.width() / 2, image.height() / 2).0)
}

#[test]
fn float_targets_store_values_outside_the_unorm_range() -> Result<()> {
    let mut app = create_orthographic_app();
    let (quad, camera) = add_fullscreen_quad(&mut app);
    app.scene.node(quad).set_shader(&create_fragment_shader("", "o_color = float4(-3, 2049, 0.25, 1);")?);
    let targets =
        [Format::Rgba8, Format::Rgba16F, Format::Rgba32F].map(|format| Target::new([4, 4]).with_format(format));
    for target in &targets {
        app.scene.add_pass(Pass::new(camera).with_target(target));
    }
    app.render_frame()?;
    assert_eq!(read_center_texel(&mut app, targets[0].texture(), 0)?, [0.0, 1.0, 64.0 / 255.0, 1.0]);
    assert_eq!(read_center_texel(&mut app, targets[1].texture(), 0)?, [-3.0, 2048.0, 0.25, 1.0]);
    assert_eq!(read_center_texel(&mut app, targets[2].texture(), 0)?, [-3.0, 2049.0, 0.25, 1.0]);
    Ok(())
}

#[test]
fn multisampling_resolves_every_color_attachment_and_depth() -> Result<()> {
    let body = "o_color = float4(1, 0, 0, 1); o_second = float4(0, 5, 0, 1);";
    for samples in [0, 4, 1000] {
        let mut app = create_orthographic_app();
        let (quad, camera) = add_fullscreen_quad(&mut app);
        app.scene.node(quad).set_shader(&create_fragment_shader("out float4 o_second : COLOR1,", body)?);
        app.scene.node(camera).set_y(-25.0);
        let target = Target::new([4, 4]).with_color(Format::Rgba16F).with_depth_texture().with_samples(samples);
        app.scene.add_pass(Pass::new(camera).with_target(&target));
        app.render_frame()?;
        assert_eq!(read_center_texel(&mut app, &target.colors()[0], 0)?, [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(read_center_texel(&mut app, &target.colors()[1], 0)?, [0.0, 5.0, 0.0, 1.0]);
        assert!((read_center_texel(&mut app, target.depth().unwrap(), 0)?[0] - 0.75).abs() < 1e-5);
    }
    Ok(())
}

#[test]
fn a_multisampled_target_follows_the_format_of_its_texture() -> Result<()> {
    let mut app = create_orthographic_app();
    let (quad, camera) = add_fullscreen_quad(&mut app);
    app.scene.node(quad).set_shader(&create_fragment_shader("", "o_color = float4(0, 5, 0, 1);")?);
    let target = Target::new([4, 4]).with_samples(4);
    app.scene.add_pass(Pass::new(camera).with_target(&target));
    app.render_frame()?;
    target.texture().edit(|data| data.format = Format::Rgba16F)?;
    app.render_frame()?;
    assert_eq!(read_center_texel(&mut app, target.texture(), 0)?, [0.0, 5.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn multisampling_gives_half_coverage_to_a_bisected_pixel() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 0.125, 0.0);
    let target = Target::new([64, 64]).with_samples(4);
    app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color([0.0; 3]));
    app.settings.msaa = 4;
    let window_image = app.capture()?;
    let target_image = app.read_texture(target.texture(), 0)?.into_rgba8();
    assert_eq!(window_image, target_image);
    // softpipe is the one driver without multisampling.
    let expected = if app.renderer()?.device_name().contains("softpipe") { 0..=255 } else { 127..=128 };
    assert!(expected.contains(&get_color_at(&window_image, 1.1, 0.0)[0]));
    Ok(())
}

#[test]
fn passes_run_in_dependency_order() -> Result<()> {
    let mut app = create_orthographic_app();
    let targets = [(); 3].map(|()| Target::new([4, 4]));
    for (index, target) in targets.iter().enumerate() {
        let (quad, camera) = add_fullscreen_quad(&mut app);
        match targets.get(index + 1) {
            Some(next_target) => app.scene.node(quad).set_texture(next_target.texture()),
            None => app.scene.node(quad).set_color(GREEN),
        };
        app.scene.add_pass(Pass::new(camera).with_target(target));
    }
    let node = add_card(&mut app, 0.0, 0.0);
    app.scene.node(node).set_texture(targets[0].texture());
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);
    Ok(())
}

#[test]
fn a_pass_that_reads_its_own_target_samples_the_previous_frame() -> Result<()> {
    let mut app = create_orthographic_app();
    let (quad, camera) = add_fullscreen_quad(&mut app);
    let target = Target::new([4, 4]).with_format(Format::Rgba32F);
    let shader = create_fragment_shader("uniform sampler2D tex_0,", "o_color = tex2D(tex_0, l_uv) + 1;")?;
    app.scene.node(quad).set_shader(&shader).set_texture(target.texture());
    let pass = app.scene.add_pass(Pass::new(camera).with_target(&target));
    for _ in 0..3 {
        app.render_frame()?;
    }
    app.scene.pass_mut(pass).unwrap().active = false;
    app.render_frame()?;
    assert_eq!(read_center_texel(&mut app, target.texture(), 0)?, [3.0; 4]);
    Ok(())
}

#[test]
fn a_target_that_samples_itself_has_its_border_color_in_later_passes() -> Result<()> {
    let mut app = create_orthographic_app();
    let (quad, camera) = add_fullscreen_quad(&mut app);
    let target = Target::new([4, 4]);
    let border_color = [0.0, 1.0, 0.0, 1.0];
    target.texture().set_sampler(Sampler { border_color, ..Sampler::NEAREST.with_wrap(Wrap::BorderColor) });
    app.scene.add_pass(Pass::new(camera).with_target(&target));
    let card = add_card(&mut app, 0.0, 0.0);
    for (node, body) in [(quad, "o_color = 1 - tex2D(tex_0, l_uv + 5);"), (card, "o_color = tex2D(tex_0, l_uv + 5);")] {
        let shader = create_fragment_shader("uniform sampler2D tex_0,", body)?;
        app.scene.node(node).set_shader(&shader).set_texture(target.texture());
    }
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);
    Ok(())
}

#[test]
fn a_cube_map_is_sampled_in_the_directions_it_was_rendered_in() -> Result<()> {
    let mut app = create_orthographic_app();
    let rig = app.scene.new_root("rig");
    let target = Target::cube_map(32);
    // The directions are off-center on each face, so that a rotated or mirrored face fails.
    let directions =
        [[2.0, 1.0, 0.5], [-2.0, 0.5, 1.0], [1.0, 2.0, -0.5], [0.5, -2.0, 1.0], [-1.0, 0.5, 2.0], [1.0, 0.5, -2.0]];
    let get_face_color = |i: usize| [1, 2, 4].map(|bit| ((i + 1) & bit != 0) as u8);
    let shader = create_fragment_shader(
        "uniform samplerCUBE tex_0, uniform float3 k_direction,",
        "o_color = texCUBE(tex_0, k_direction);",
    )?;
    for (i, direction) in directions.into_iter().enumerate() {
        app.scene
            .node(rig)
            .attach(&Mesh::sphere(1.0))
            .set_pos(Vec3::from(direction) * 3.0)
            .set_color(get_face_color(i).map(f32::from));
        let probe = add_card(&mut app, 2.5 * i as f32 - 6.0, 0.0);
        app.scene
            .node(probe)
            .set_shader(&shader)
            .set_texture(target.texture())
            .set_shader_input("direction", direction);
    }
    app.scene.add_cube_map_passes(rig, &Camera::default(), &target);
    let image = app.capture()?;
    for i in 0..6 {
        assert_eq!(get_color_at(&image, 2.5 * i as f32 - 6.0, 0.0), get_face_color(i).map(|channel| 255 * channel));
    }
    Ok(())
}

#[test]
fn a_later_pass_can_test_against_the_depth_of_another_target() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 0.0, 0.0);
    let (far_quad, camera) = add_fullscreen_quad(&mut app);
    app.scene.node(far_quad).set_color(RED);
    app.scene.node(camera).set_y(-5.0);
    let first_target = Target::new([16, 16]).with_depth_texture();
    let second_target = Target::new([16, 16]).with_depth_of(&first_target);
    app.scene.add_pass(Pass::new(app.camera).with_target(&first_target));
    app.scene.add_pass(Pass::new(camera).with_target(&second_target).with_clear_color(BLUE).without_clear_depth());
    app.render_frame()?;
    let image = app.read_texture(second_target.texture(), 0)?.into_rgba8();
    assert_eq!([0.0, 4.0].map(|x| get_color_at(&image, x, 0.0)), [[0, 0, 255], [255, 0, 0]]);
    Ok(())
}

#[test]
fn a_window_sized_target_is_resized_with_the_window() -> Result<()> {
    let mut app = create_orthographic_app();
    let target = Target::new(TargetSize::Window(0.5));
    app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color(BLUE));
    for (size, expected_size) in [([64, 64], (32, 32)), ([100, 1], (50, 1))] {
        app.settings.size = size;
        app.render_frame()?;
        assert_eq!(app.read_texture(target.texture(), 0)?.into_rgba8().dimensions(), expected_size);
        assert_eq!(read_center_texel(&mut app, target.texture(), 0)?, [0.0, 0.0, 1.0, 1.0]);
    }
    Ok(())
}

#[test]
fn viewports_share_a_window_and_each_has_its_own_root_and_clear() -> Result<()> {
    let mut app = create_orthographic_app();
    let viewport_root = add_card(&mut app, 0.0, 0.0);
    let other_node = add_card(&mut app, 4.0, 4.0);
    app.scene.node(viewport_root).set_color(RED);
    app.scene.node(other_node).set_color(GREEN);
    let viewport = Viewport::new(0.0, 0.5, 0.0, 0.5);
    app.scene.add_pass(Pass::new(app.camera).with_root(viewport_root).with_viewport(viewport).with_clear_color(BLUE));
    let image = app.capture()?;
    let colors = [(-4.0, -4.0), (-2.0, -2.0), (4.0, 4.0), (4.0, -4.0)].map(|(x, z)| get_color_at(&image, x, z));
    assert_eq!(colors, [[255, 0, 0], [0, 0, 255], [0, 255, 0], [0; 3]]);
    Ok(())
}

#[test]
fn an_oversized_target_is_an_error_and_other_passes_render() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 0.0, 0.0);
    app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([100_000, 4])));
    let message = app.capture().unwrap_err().to_string();
    assert!(message.contains("100000x4") && message.contains("limit"), "{message}");
    assert_eq!(get_color_at(&app.last_picture()?, 0.0, 0.0), [255; 3]);
    Ok(())
}
