//! Debug lines, and the outlines of bounds, lenses and solids.

use ailurus::prelude::*;

use crate::common::{assert_within, count_pixels, create_test_app};

/// Creates a view of 8 by 8 units in 32 by 32 pixels.
fn create_view() -> App {
    let mut app = create_test_app([32, 32]);
    app.scene.node(app.camera).set_pos([0.125, -10.0, 0.125]).set_lens(Lens::orthographic(8.0, 8.0));
    app
}

/// Draws a frame, and returns the bounds of the debug lines in it.
fn get_overlay_bounds(app: &mut App) -> Result<Option<Bounds>> {
    app.render_frame()?;
    Ok(app.scene.get(app.render).find("debug lines").map(|node| app.scene.get(node).get_tight_bounds()))
}

#[track_caller]
fn assert_bounds(actual: Option<Bounds>, min: [f32; 3], max: [f32; 3]) {
    assert_within(actual.unwrap().min, min, 0.01);
    assert_within(actual.unwrap().max, max, 0.01);
}

#[test]
fn drawn_lines_last_one_frame_and_ignore_inherited_state() -> Result<()> {
    let mut app = create_view();
    let light = app.scene.node(app.render).attach(Light::ambient([0.1; 3])).id();
    app.scene.node(app.render).set_light(light).set_color([0.0, 1.0, 0.0]).set_color_scale([0.5; 3]);
    let node = app.scene.node(app.render).attach_new_node("scaled").set_scale(2.0).hide().id();
    let node_count = app.scene.node_count();
    for length in [1.0, 0.5] {
        app.scene
            .node(node)
            .draw_lines(|lines| lines.set_color([1.0, 0.0, 0.0]).add_line([-length, 0.0, 0.0], [length, 0.0, 0.0]));
        app.scene.node(node).draw_lines(|lines| lines.add_line([0.0; 3], [f32::NAN; 3]));
        assert_eq!(count_pixels(&app.capture()?, [255, 0, 0]), (16.0 * length) as usize);
    }
    assert_eq!(count_pixels(&app.capture()?, [0; 3]), 32 * 32);
    assert_eq!(app.scene.node_count(), node_count);
    Ok(())
}

#[test]
fn attached_lines_stay() -> Result<()> {
    let mut app = create_view();
    app.scene.node(app.render).attach(&*Lines::new().add_axes(2.0)).set_x(-1.0);
    for _ in 0..2 {
        let image = app.capture()?;
        assert!([[255, 0, 0], [0, 0, 255]].iter().all(|&color| (7..=8).contains(&count_pixels(&image, color))));
    }
    Ok(())
}

#[test]
fn shown_bounds_follow_the_subtree_and_upload_only_changes() -> Result<()> {
    let mut app = create_view();
    let cube = app.scene.node(app.render).show_bounds(true).attach(&Mesh::cube(2.0)).set_x(3.0).id();
    assert_bounds(get_overlay_bounds(&mut app)?, [2.0, -1.0, -1.0], [4.0, 1.0, 1.0]);
    app.scene.node(cube).set_x(0.0);
    assert_bounds(get_overlay_bounds(&mut app)?, [-1.0; 3], [1.0; 3]);
    app.render_frame()?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    app.scene.node(app.render).show_bounds(false);
    assert_eq!(get_overlay_bounds(&mut app)?, None);
    Ok(())
}

#[test]
fn a_frustum_has_the_extent_of_its_lens() -> Result<()> {
    let mut app = create_view();
    let camera = app.scene.node(app.render).attach(Camera::default()).set_z(1.0).show_frustum(true).id();
    let lens = Lens::new(Projection::Fov([90.0; 2]));
    app.scene.node(camera).set_lens(lens.with_near_far(1.0, 5.0));
    assert_bounds(get_overlay_bounds(&mut app)?, [-5.0, 1.0, -4.0], [5.0, 5.0, 6.0]);
    app.scene.node(camera).set_lens(lens.with_near_far(0.01, f32::INFINITY));
    assert_bounds(get_overlay_bounds(&mut app)?, [-10.0, 0.01, -9.0], [10.0, 10.0, 11.0]);
    app.scene.node(camera).remove_node();
    assert_eq!(get_overlay_bounds(&mut app)?, None);
    Ok(())
}

#[test]
fn each_solid_is_outlined() -> Result<()> {
    let cases = [
        (Shape::sphere([0.0; 3], 2.0), [2.0; 3]),
        (Shape::capsule([0.0, 0.0, -1.0], [0.0, 0.0, 1.0], 0.5), [0.5, 0.5, 1.5]),
        (Shape::cuboid([0.0; 3], [2.0, 4.0, 6.0]), [1.0, 2.0, 3.0]),
        (Shape::Mesh(Mesh::cube(3.0)), [1.5; 3]),
        (Shape::line([0.0; 3], [0.0, 0.1, 0.0]), [0.0, 1000.0, 0.0]),
    ];
    let mut app = create_view();
    let node = app.scene.node(app.render).show_colliders(true).attach_new_node("solid").id();
    for (shape, half_size) in cases {
        app.scene.node(node).set_collider(shape);
        assert_bounds(get_overlay_bounds(&mut app)?, half_size.map(|size| -size), half_size);
    }
    app.scene.node(node).set_collider(Shape::plane([0.0; 3], [0.0, 0.0, 3.0])).set_z(1.0);
    assert_bounds(get_overlay_bounds(&mut app)?, [-5.0, -5.0, 1.0], [5.0, 5.0, 2.0]);
    Ok(())
}
