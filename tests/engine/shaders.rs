//! Shaders on subtrees, and the errors when a parameter cannot be bound.

use std::collections::BTreeSet;

use ailurus::prelude::*;

use crate::{GREEN, RED, add_card, create_fragment_shader, create_orthographic_app, create_tint_shader, get_color_at};

#[test]
fn a_shader_applies_to_its_subtree_and_not_to_siblings() -> Result<()> {
    let mut app = create_orthographic_app();
    app.settings.size = [256, 64];
    let ramp = Texture::from_fn(256, 1, |x, _| [x as u8, x as u8, x as u8, 255])?;
    ramp.set_sampler(Sampler::NEAREST);
    let [upper_group, _] = [4.0, -4.0].map(|z| {
        let mut root = app.scene.node(app.render);
        let mut group = root.attach_new_node("group");
        group.attach(&Mesh::card(16.0, 6.0)).set_z(z).set_texture(&ramp);
        group.id()
    });
    let default_image = app.capture()?;
    app.scene.node(upper_group).set_shader(&app.loader.load_shader("posterize.cg")?);
    let image = app.capture()?;

    let read_row =
        |image: &ailurus::image::RgbaImage, y| (0..256).map(|x| image.get_pixel(x, y)[0]).collect::<Vec<_>>();
    let levels: BTreeSet<u8> = read_row(&image, 16).into_iter().collect();
    assert_eq!(levels.len(), 8);
    assert!(levels.iter().zip(0..).all(|(&level, step)| (f32::from(level) - 31.875 * step as f32).abs() <= 0.5));
    assert_eq!(read_row(&image, 48), (0..=255).collect::<Vec<u8>>());
    app.scene.node(upper_group).clear_shader();
    assert_eq!(app.capture()?, default_image);
    Ok(())
}

#[test]
fn a_missing_input_names_the_node_and_renders_only_that_node_magenta() -> Result<()> {
    let mut app = create_orthographic_app();
    let failing_node = add_card(&mut app, -4.0, 0.0);
    let control_node = add_card(&mut app, 4.0, 0.0);
    app.scene.node(failing_node).set_name("lamp").set_shader(&create_tint_shader()?).set_shader_input("tnit", RED);
    app.scene.node(control_node).set_color(GREEN);
    let message = app.capture().unwrap_err().to_string();
    assert!(["render/lamp", "test.cg", "tint", "tnit"].iter().all(|part| message.contains(part)), "{message}");
    let image = app.last_picture()?;
    assert_eq!([-4.0, 4.0].map(|x| get_color_at(&image, x, 0.0)), [[255, 0, 255], [0, 255, 0]]);

    app.scene.node(app.render).set_shader_input("tint", RED);
    assert_eq!(get_color_at(&app.capture()?, -4.0, 0.0), [255, 0, 0]);
    Ok(())
}

#[test]
fn an_input_of_the_wrong_type_is_an_error() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    app.scene
        .node(node)
        .set_shader(&create_tint_shader()?)
        .set_shader_input("tint", &Texture::from_fn(1, 1, |_, _| [0; 4])?);
    assert!(app.capture().unwrap_err().to_string().contains("tint"));
    Ok(())
}

#[test]
fn a_removed_input_node_is_an_error_until_it_is_replaced() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    let input_node = app.scene.new_root("mark");
    let shader = create_fragment_shader("uniform float4 wspos_mark,", "o_color = wspos_mark;")?;
    app.scene.node(input_node).set_pos(GREEN);
    app.scene.node(node).set_shader(&shader).set_shader_input("mark", input_node);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);

    app.scene.node(input_node).remove_node();
    for _ in 0..2 {
        assert!(app.capture().unwrap_err().to_string().contains("mark"));
    }
    assert_eq!(get_color_at(&app.last_picture()?, 0.0, 0.0), [255, 0, 255]);
    app.scene.node(node).set_shader_input("mark", app.render);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0; 3]);
    Ok(())
}

#[test]
fn the_glsl_of_a_node_can_be_printed() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    assert!(!app.glsl_of(node)?.contains("tint"));
    app.scene.node(app.render).set_shader(&create_tint_shader()?).set_shader_input("tint", RED);
    let glsl = app.glsl_of(node)?;
    assert!(glsl.contains("k_tint") && glsl.matches("#version 330").count() == 2, "{glsl}");
    Ok(())
}

#[test]
fn a_glsl_shader_casts_the_shadow_of_what_it_draws() -> Result<()> {
    let mut app = create_orthographic_app();
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3]).with_shadows()).set_h(-45.0).id();
    app.scene.node(app.render).attach(&Mesh::card(16.0, 16.0)).set_y(4.0).set_light(sun);
    let source = "void main() { if (gl_TexCoord[0].y < 0.5) discard; gl_FragColor = vec4(1.0); }";
    let shader = app.loader.shader_from_bytes("half.frag", source.as_bytes())?;
    app.scene.node(app.render).attach(&Mesh::card(2.0, 8.0)).set_shader(&shader);
    let image = app.capture()?;
    assert_eq!([2.0, -2.0].map(|z| get_color_at(&image, 4.0, z)), [[0; 3], [180; 3]]);
    Ok(())
}

#[test]
fn a_node_without_a_clip_space_is_an_error_until_it_becomes_a_camera() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    let input_node = app.scene.node(app.render).attach_new_node("eye").id();
    let body = "o_color = float4(0, 1, 0, trans_world_to_clip_of_eye[3][3]);";
    let shader = create_fragment_shader("uniform float4x4 trans_world_to_clip_of_eye,", body)?;
    app.scene.node(node).set_shader(&shader).set_shader_input("eye", input_node);
    assert!(app.capture().unwrap_err().to_string().contains("neither a camera nor a light"));
    app.scene.node(input_node).set_lens(Lens::perspective(30.0));
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);
    Ok(())
}
