//! Stencil buffers of every kind of target, and what stencil and scissor tests mean to shadows, culling and picking.

use ailurus::prelude::*;
use ailurus::state::StencilOperation::{Keep, Replace};

use crate::common::{self, assert_images_match, count_pixels};
use crate::{GREEN, RED, add_card, create_orthographic_app, get_color_at};

/// Adds a red card that fills the view, but is drawn only over a green mask of 8 by 8 pixels at x = -4.
fn add_masked_card(app: &mut App) -> NodeId {
    let mask = add_card(app, -4.0, 0.0);
    let write_mask = Stencil::new(Compare::Always, 1).with_operations(Keep, Keep, Replace);
    app.scene.node(mask).set_y(1.0).set_color(GREEN).set_stencil(write_mask).set_bin(Bin::Background, 0);
    common::add_card(app, 20.0).set_color(RED).set_stencil(Stencil::new(Compare::Equal, 1));
    mask
}

#[test]
fn window_gets_a_stencil_buffer_in_the_frame_that_first_needs_one() -> Result<()> {
    for sample_count in [0, 4] {
        let mut app = create_orthographic_app();
        app.settings.msaa = sample_count;
        app.render_frame()?;
        let mask = add_masked_card(&mut app);
        for x in [-4.0, 4.0] {
            app.scene.node(mask).set_x(x);
            let image = app.capture()?;
            assert_eq!(count_pixels(&image, [255, 0, 0]), 64);
            assert_eq!(get_color_at(&image, x, 0.0), [255, 0, 0]);
        }
    }
    Ok(())
}

#[test]
fn every_kind_of_target_gets_a_stencil_buffer_and_keeps_its_depth_texture() -> Result<()> {
    for is_baseline in [false, true] {
        let mut app = create_orthographic_app();
        if is_baseline {
            app.renderer()?.restrict_to_baseline();
        }
        add_masked_card(&mut app);
        let create_target = || Target::new([64, 64]);
        let targets = [
            create_target(),
            create_target().with_color(Format::Rgba8),
            create_target().with_samples(4),
            create_target().with_depth_texture(),
            create_target().with_depth_texture().with_samples(4),
        ];
        for target in &targets {
            app.scene.add_pass(Pass::new(app.camera).with_target(target));
        }
        app.render_frame()?;
        for target in &targets {
            let image = app.renderer()?.read_texture(target.texture(), 0)?.into_rgba8();
            assert_eq!(count_pixels(&image, [255, 0, 0]), 64, "{target:?}");
            if let Some(depth_texture) = target.depth() {
                let depths = app.renderer()?.read_texture(depth_texture, 0)?.into_rgba32f();
                common::assert_near([depths.get_pixel(16, 32)[0], depths.get_pixel(48, 32)[0]], [0.5, 1.0]);
            }
        }
    }
    Ok(())
}

#[test]
fn pass_that_keeps_depth_keeps_the_stencil_buffer() -> Result<()> {
    let mut app = create_orthographic_app();
    add_masked_card(&mut app);
    let overlay = app.scene.new_root("overlay");
    let mut overlay_node = app.scene.node(overlay);
    overlay_node.attach(&Mesh::card(20.0, 20.0)).set_y(-1.0).set_stencil(Stencil::new(Compare::Equal, 1));
    app.scene.add_pass(Pass::new(app.camera).with_root(overlay).without_clear_color().without_clear_depth());
    assert_eq!(count_pixels(&app.capture()?, [255; 3]), 64);
    Ok(())
}

#[test]
fn scissor_is_relative_to_the_viewport() -> Result<()> {
    let mut app = create_orthographic_app();
    let overlay = app.scene.new_root("overlay");
    app.scene.node(overlay).attach(&Mesh::card(20.0, 20.0)).set_scissor(0.5, 1.0, 0.0, 0.25);
    app.scene.add_pass(Pass::new(app.camera).with_root(overlay).with_viewport(Viewport::new(0.5, 1.0, 0.5, 1.0)));
    let image = app.capture()?;
    assert_eq!(count_pixels(&image, [255; 3]), 16 * 8);
    assert_eq!(get_color_at(&image, 6.0, 1.0), [255; 3]);
    Ok(())
}

#[test]
fn masked_nodes_cast_whole_shadows() -> Result<()> {
    let mut app = create_orthographic_app();
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3]).with_shadows()).set_h(45.0).id();
    app.scene.node(app.render).set_light(sun);
    common::add_card(&mut app, 20.0).set_y(4.0);
    let caster = add_card(&mut app, 2.0, 0.0);
    let expected = get_color_at(&app.capture()?, -2.0, 0.0);
    assert_eq!(expected, [0; 3]);

    app.scene.node(caster).set_scissor(0.0, 0.0, 0.0, 0.0).set_stencil(Stencil::new(Compare::Never, 0));
    assert_eq!(get_color_at(&app.capture()?, -2.0, 0.0), expected);
    Ok(())
}

#[test]
fn masked_walls_hide_nothing_from_occlusion_culling() -> Result<()> {
    let mut app = create_orthographic_app();
    common::add_card(&mut app, 20.0).set_scissor(0.0, 0.1, 0.0, 1.0);
    common::add_card(&mut app, 20.0).set_stencil(Stencil::new(Compare::Equal, 1));
    let cube = Mesh::cube(0.4);
    for index in 0..900_u16 {
        let position = [f32::from(index % 30) * 0.5 - 7.0, 5.0, f32::from(index / 30) * 0.5 - 7.0];
        app.scene.node(app.render).attach(&cube).set_pos(position).set_color(RED);
    }
    let actual = app.capture()?;
    app.settings.batching = false;
    assert_images_match(&app.capture()?, &actual);
    assert!(count_pixels(&actual, [255, 0, 0]) > 1000);
    Ok(())
}

#[test]
fn picking_follows_reversed_culling() {
    let mut app = create_orthographic_app();
    let card = add_card(&mut app, 0.0, 0.0);
    let ray = Ray::new([0.0, -5.0, 0.0], [0.0, 1.0, 0.0]);
    app.scene.node(app.render).set_cull_face_reverse();
    assert!(app.scene.pick(app.render, ray).is_none());
    app.scene.node(card).set_cull_face_reverse();
    assert!(app.scene.pick(app.render, ray).is_some());
}

#[test]
fn the_scissor_points_of_a_copy_are_in_its_own_space() {
    let mut scene = Scene::new();
    let original = scene.new_root("panel");
    let points = [[0.0; 3], [1.0; 3]];
    let copy = scene.node(original).set_scissor_points(original, points).copy_to(original).id();
    assert_eq!(scene.get(copy).get_state(), &*State::new().set_scissor_points(copy, points));
}
