//! Where a toy draws.

use ailurus::effects::toy::{Feed, Placement, Profile, Tab, Toy};
use ailurus::prelude::*;

use crate::support::*;

#[test]
fn a_toy_is_a_live_texture_in_the_same_frame() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::Shadertoy, "floor(p), iResolution.x + float(iFrame)");
    let texture = app.effects[toy].set_placement(Placement::Texture([32, 32])).texture().clone();
    app.scene.node(app.render).attach(&Mesh::card(32.0, 32.0)).set_y(10.0).set_texture(&texture);
    let image = app.capture()?;
    assert_eq!([get_rgb(&image, 20, 40), get_rgb(&image, 2, 2)], [[4, 7, 32], BLACK]);
    assert_eq!(capture_center_pixel(&mut app)?[2], 33);
    app.effects[toy].set_placement(Placement::Texture([100, 100]));
    assert_eq!(capture_center_pixel(&mut app)?[2], 102);
    Ok(())
}

#[test]
fn pointer_is_scaled_from_window_to_texture_coordinates() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::FancyMenu, "iMouse.xy, 0");
    let texture = app.effects[toy].set_placement(Placement::Texture([128, 16])).texture().clone();
    app.input.push(Event::PointerMoved(Vec2::new(16.0, 16.0)));
    app.render_frame()?;
    assert_eq!(get_rgb(&app.read_texture(&texture, 0)?.into_rgba8(), 0, 0), [32, 12, 0]);
    Ok(())
}

#[test]
fn removing_a_background_restores_the_scene_clear_color() -> Result<()> {
    let mut app = create_small_app();
    let initial_node_count = app.scene.node_count();
    let toy = app.effects.add_toy(Toy::fancymenu(&create_toy_code("c = vec4(1, 0, 0, 0.5);")));
    assert_rgb_near(capture_center_pixel(&mut app)?, [128, 0, 0]);
    app.set_background_color([0.0, 0.0, 1.0]);
    for _ in 0..2 {
        assert_rgb_near(capture_center_pixel(&mut app)?, [128, 0, 128]);
    }
    app.effects.remove(toy);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 255]);
    assert_eq!(app.scene.node_count(), initial_node_count);
    Ok(())
}

#[test]
fn main_pass_clears_its_target_despite_a_background() -> Result<()> {
    let (mut app, _) = create_app_with_toy_color(Profile::Shadertoy, "0, 255, 0");
    let target = Target::new([8, 8]);
    app.scene.pass_mut(app.pass).unwrap().target = Some(target.clone());
    app.set_background_color([0.0, 0.0, 1.0]);
    app.render_frame()?;
    assert_eq!(get_rgb(&app.read_texture(target.texture(), 0)?.into_rgba8(), 4, 4), [0, 0, 255]);
    Ok(())
}

#[test]
fn post_effects_apply_to_a_background_but_not_to_an_element() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::Shadertoy, "100, 200, 30");
    let effect = app.add_effect("posterize")?;
    app.effects[effect].set_shader_input("levels", 2.0);
    for _ in 0..2 {
        app.effects[toy].set_placement(Placement::Background);
        assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
        app.effects[toy].set_placement(Placement::Element);
        assert_eq!(capture_center_pixel(&mut app)?, [100, 200, 30]);
    }
    Ok(())
}

#[test]
fn toy_draws_in_graph_order_among_2d_nodes() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::Shadertoy, "0, 255, 0");
    let add_square = |app: &mut App, side, color| {
        let mut root = app.scene.node(app.sprites.root);
        root.attach(&Mesh::plane(side, side, 1)).set_pos([32.0, 32.0, 0.0]).set_color(color);
    };
    add_square(&mut app, 64.0, [1.0, 0.0, 0.0]);
    let parent_node = app.scene.node(app.sprites.root).attach_new_node("toy").id();
    add_square(&mut app, 8.0, [0.0, 0.0, 1.0]);
    app.effects[toy].set_placement(Placement::Among(parent_node)).set_area([16.0, 16.0, 32.0, 32.0]);
    let capture_row = |app: &mut App| app.capture().map(|image| [8, 20, 32].map(|x| get_rgb(&image, x, 32)));
    assert_eq!(capture_row(&mut app)?, [[255, 0, 0], [0, 255, 0], [0, 0, 255]]);

    app.effects[toy].set_active(false);
    assert_eq!(capture_row(&mut app)?[1], [255, 0, 0]);
    app.effects[toy].set_active(true);
    assert_eq!(capture_row(&mut app)?[1], [0, 255, 0]);
    app.scene.node(parent_node).remove_node();
    assert_eq!(capture_row(&mut app)?[1], [255, 0, 0]);
    app.effects[toy].set_placement(Placement::Overlay);
    assert_eq!(capture_row(&mut app)?, [[255, 0, 0], [0, 255, 0], [0, 255, 0]]);
    Ok(())
}

#[test]
fn area_is_clipped_to_the_window_and_inactive_outside_it() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::FancyMenu, "floor(p), iFrame");
    app.effects[toy].set_area([-10.0, 30.0, 50.0, 100.0]);
    assert_eq!(get_rgb(&app.capture()?, 0, 63), [10, 66, 0]);
    for area in [[64.0, 0.0, 9.0, 9.0], [0.0, -9.0, 9.0, 9.0], [0.0, 0.0, 0.0, 9.0], [f32::NAN; 4]] {
        app.effects[toy].set_area(area);
        app.render_frame()?;
        assert_eq!(app.stats().draw_calls, 0, "{area:?}");
    }
    app.effects[toy].set_area(None);
    assert_eq!(get_rgb(&app.capture()?, 0, 63), [0, 0, 1]);
    Ok(())
}

#[test]
fn buffer_reads_the_current_scene_and_pixels_outside_the_area_are_preserved() -> Result<()> {
    let mut app = create_app_with_image(get_gradient_color)?;
    let mut toy = Toy::shadertoy(&create_toy_code("c = texelFetch(iChannel0, ivec2(p), 0).grba;"));
    toy.set_source(Tab::BufferA, &create_toy_code("c = texelFetch(iChannel0, ivec2(p), 0);"))
        .set_area([0.0, 0.0, 32.0, 64.0]);
    toy.set_channel(Tab::BufferA, 0, Feed::Scene).set_channel(Tab::Image, 0, Tab::BufferA);
    app.effects.add_toy(toy);
    let image = app.capture()?;
    assert_eq!(
        [get_rgb(&image, 5, 20), get_rgb(&image, 40, 20)],
        [get_gradient_color(20, 5), get_gradient_color(40, 20)]
    );
    Ok(())
}

#[test]
fn an_area_too_large_for_the_driver_is_an_error() {
    let (mut app, toy) = create_app_with_toy_color(Profile::Shadertoy, "1");
    app.effects[toy].set_source(Tab::BufferA, &create_toy_code("c = vec4(1);")).set_area([0.0, 0.0, 1e12, 1e12]);
    assert!(app.capture().is_err_and(|error| error.to_string().contains("limit")));
}
