//! Dropping an asset frees its GPU objects.

use ailurus::prelude::*;

use crate::{RED, add_card, create_fragment_shader, create_orthographic_app, get_color_at};

#[test]
fn dropping_a_mesh_texture_shader_or_target_frees_its_objects() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 0.0, 0.0);
    app.render_frame()?;
    let initial_object_count = app.stats().gpu_objects;

    let node = add_card(&mut app, 4.0, 0.0);
    let target = Target::new([8, 8]).with_samples(4);
    let shader = create_fragment_shader("uniform sampler2D tex_0,", "o_color = tex2D(tex_0, l_uv);")?;
    app.scene.node(node).set_shader(&shader).set_texture(&Texture::from_fn(1, 1, |_, _| [9; 4])?);
    let pass = app.scene.add_pass(Pass::new(app.camera).with_target(&target));
    app.render_frame()?;
    assert!(app.stats().gpu_objects >= initial_object_count + 5);

    app.scene.node(node).remove_node();
    app.scene.remove_pass(pass);
    drop((shader, target));
    // The first frame releases the renderer's references, and the second frees the GPU objects.
    for _ in 0..2 {
        app.render_frame()?;
    }
    assert_eq!(app.stats().gpu_objects, initial_object_count);
    Ok(())
}

#[test]
fn a_mesh_stays_valid_when_others_in_its_buffer_are_dropped() -> Result<()> {
    let mut app = create_orthographic_app();
    let removed_group = app.scene.node(app.render).attach_new_node("group").id();
    for _ in 0..8 {
        app.scene.node(removed_group).attach(&Mesh::sphere(1.0)).set_x(5.0);
    }
    let retained_node = add_card(&mut app, 0.0, 0.0);
    app.scene.node(retained_node).set_color(RED);
    app.render_frame()?;
    app.scene.node(removed_group).remove_node();
    for _ in 0..3 {
        assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [255, 0, 0]);
    }
    assert_eq!(app.stats().bytes_uploaded, 0);
    Ok(())
}

#[test]
fn the_renderer_synchronizes_after_many_edits_between_frames() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(2.0, 2.0);
    let mut current_node = app.scene.node(app.render).attach(&mesh).id();
    app.render_frame()?;
    for _ in 0..10_000 {
        let copy = app.scene.node(current_node).copy_to(app.render).set_x(4.0).id();
        app.scene.node(current_node).remove_node();
        current_node = copy;
    }
    let image = app.capture()?;
    assert_eq!([0.0, 4.0].map(|x| get_color_at(&image, x, 0.0)), [[0; 3], [255; 3]]);
    Ok(())
}
