//! LOD, switch and sequence nodes, and generated levels of detail.

use ailurus::prelude::*;

use crate::common::{capture_center_pixel, create_test_app, get_rgb};
use crate::{BLUE, GREEN, RED};

const BLACK_PIXEL: [u8; 3] = [0; 3];
const RED_PIXEL: [u8; 3] = [255, 0, 0];
const GREEN_PIXEL: [u8; 3] = [0, 255, 0];
const BLUE_PIXEL: [u8; 3] = [0, 0, 255];
const SIZE: [u32; 2] = [64, 64];

/// Attaches a node at `y` with a red, a green and a blue card. Returns the node and the cards.
fn attach_cards(app: &mut App, y: f32) -> (NodeId, [NodeId; 3]) {
    let parent = app.scene.node(app.render).attach_new_node("levels").set_y(y).id();
    let card = Mesh::card(4.0, 4.0);
    (parent, [RED, GREEN, BLUE].map(|color| app.scene.node(parent).attach(&card).set_color(color).id()))
}

fn pick_center(app: &mut App) -> Option<Hit> {
    let ray = app.scene.ray_through(app.pass, [32.0, 32.0], SIZE).unwrap();
    app.scene.pick(app.render, ray)
}

#[test]
fn a_lod_node_draws_and_picks_the_child_in_range() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let (lod, [red, green, _]) = attach_cards(&mut app, 0.0);
    app.scene.node(lod).add_switch(10.0, 2.0).add_switch(20.0, 10.0).set_scale(3.0);
    let cases = [
        (1.5, BLACK_PIXEL, None),
        (2.0, RED_PIXEL, Some(red)),
        (10.0, GREEN_PIXEL, Some(green)),
        (9.9, RED_PIXEL, Some(red)),
        (20.0, BLACK_PIXEL, None),
    ];
    for (distance, expected_color, expected_node) in cases {
        app.scene.node(app.camera).set_y(-distance);
        assert_eq!(capture_center_pixel(&mut app)?, expected_color, "at {distance}");
        assert_eq!(pick_center(&mut app).map(|hit| hit.node), expected_node, "at {distance}");
    }
    assert_eq!(app.stats().nodes_visited, 0);

    let ray_without_camera = Ray::new([0.0, -100.0, 0.0], Vec3::unit_y());
    assert_eq!(app.scene.pick(app.render, ray_without_camera).unwrap().node, red);
    assert_eq!(app.scene.pick(green, ray_without_camera).unwrap().node, green);
    assert_eq!(app.scene.get(app.render).find("**/+LODNode"), Some(lod));
    Ok(())
}

#[test]
fn the_center_scales_and_forced_switch_change_the_selection() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let (lod, [red, ..]) = attach_cards(&mut app, 8.0);
    app.scene.node(lod).add_switch(10.0, 0.0).add_switch(20.0, 10.0).add_switch(40.0, 20.0);
    app.scene.node(lod).set_center([0.0, 3.0, 0.0]);
    assert_eq!(capture_center_pixel(&mut app)?, GREEN_PIXEL);
    app.scene.node(app.camera).set_lod_scale(4.0);
    assert_eq!(capture_center_pixel(&mut app)?, BLUE_PIXEL);
    app.scene.node(lod).set_lod_scale(0.25);
    assert_eq!(capture_center_pixel(&mut app)?, GREEN_PIXEL);
    app.scene.node(lod).force_switch(2);
    assert_eq!(capture_center_pixel(&mut app)?, BLUE_PIXEL);
    app.scene.node(lod).clear_force_switch();
    app.scene.node(app.camera).edit_camera(|camera| camera.lod_center = Some(lod));
    assert_eq!(capture_center_pixel(&mut app)?, RED_PIXEL);
    app.scene.node(red).remove_node();
    assert_eq!(capture_center_pixel(&mut app)?, GREEN_PIXEL, "the next child takes the first range");
    app.scene.node(lod).set_switch(0, 1.0, 0.0).set_switch(7, 1.0, 0.0);
    assert_eq!(capture_center_pixel(&mut app)?, BLACK_PIXEL);
    assert_eq!(app.scene.get(lod).get_num_switches(), 3);
    Ok(())
}

#[test]
fn each_camera_selects_its_own_level() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let (lod, _) = attach_cards(&mut app, 5.0);
    app.scene.node(lod).add_switch(10.0, 0.0).add_switch(20.0, 10.0);
    let far_camera = app.scene.node(app.render).attach(Camera::default()).set_y(-10.0).id();
    let viewport = Viewport::new(0.5, 1.0, 0.0, 1.0);
    app.scene.add_pass(Pass::new(far_camera).with_viewport(viewport).with_clear_color([0.0; 3]));
    let image = app.capture()?;
    assert_eq!([get_rgb(&image, 16, 32), get_rgb(&image, 48, 32)], [RED_PIXEL, GREEN_PIXEL]);
    Ok(())
}

#[test]
fn a_shadow_is_cast_by_the_level_that_the_camera_selects() -> Result<()> {
    let mut app = create_test_app(SIZE);
    app.scene.node(app.render).attach(&Mesh::card(40.0, 40.0)).set_y(20.0);
    let sun = Light::directional([1.0; 3]).with_shadows();
    let sun = app.scene.node(app.render).attach(sun).set_pos([500.0, -500.0, 0.0]).set_h(45.0).id();
    app.scene.node(app.render).set_light(sun);
    // The caster is outside the view, at a distance of 14, and its shadow falls on the centre.
    let lod = app.scene.node(app.render).attach_new_node("caster").set_pos([10.0, 10.0, 0.0]).id();
    app.scene.node(lod).add_switch(16.0, 0.0).attach(&Mesh::cube(2.0));
    assert_eq!(capture_center_pixel(&mut app)?, BLACK_PIXEL);
    app.scene.node(app.camera).set_lod_scale(2.0);
    assert!(capture_center_pixel(&mut app)?[0] > 100);
    app.scene.node(app.camera).set_lod_scale(1.0);
    assert_eq!(capture_center_pixel(&mut app)?, BLACK_PIXEL);
    Ok(())
}

#[test]
fn a_sequence_loops_and_a_nested_switch_needs_its_outer_selector() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let (sequence, _) = attach_cards(&mut app, 10.0);
    app.scene.node(sequence).set_visible_child(1).set_frame_rate(0.1);
    app.scene.animate(5.0);
    for expected_color in [GREEN_PIXEL, BLUE_PIXEL, RED_PIXEL] {
        assert_eq!(capture_center_pixel(&mut app)?, expected_color);
        app.scene.animate(10.0);
    }
    app.scene.node(sequence).set_frame_rate(0.0);
    app.scene.animate(10.0);
    assert_eq!(app.scene.get(sequence).get_visible_child(), Some(1));

    let switch = app.scene.node(app.render).attach_new_node("switch").set_visible_child(1).id();
    app.scene.node(sequence).reparent_to(switch);
    assert_eq!(capture_center_pixel(&mut app)?, BLACK_PIXEL);
    assert_eq!(pick_center(&mut app), None);
    app.scene.node(switch).set_visible_child(0);
    assert_eq!(capture_center_pixel(&mut app)?, GREEN_PIXEL);
    assert_eq!(app.stats().nodes_visited, 0);
    Ok(())
}

#[test]
fn clear_force_switch_does_not_make_a_lod_node() {
    let mut scene = Scene::new();
    let node = scene.new_root("switch");
    assert_eq!(scene.node(node).clear_force_switch().get().get_center(), None);
    assert_eq!(scene.node(node).set_visible_child(2).clear_force_switch().get().get_visible_child(), Some(2));
}

#[test]
fn a_switch_excludes_small_distinct_meshes_that_share_a_draw() -> Result<()> {
    let mut app = create_test_app(SIZE);
    for x in [-2.0, 0.0, 2.0] {
        let switch = app.scene.node(app.render).attach_new_node("switch").set_pos([x, 10.0, 0.0]).id();
        for (index, color) in [RED, GREEN, BLUE].into_iter().enumerate() {
            app.scene.node(switch).attach(&Mesh::card(1.0, 1.0)).set_y(index as f32).set_color(color);
        }
        app.scene.node(switch).set_visible_child(2);
    }
    assert_eq!(capture_center_pixel(&mut app)?, BLUE_PIXEL);
    Ok(())
}

#[cfg(feature = "meshopt")]
mod generated {
    use super::*;
    use crate::common::compare_images;

    #[test]
    fn a_coarser_level_is_drawn_and_picked_as_its_error_shrinks_on_screen() -> Result<()> {
        let mut app = create_test_app(SIZE);
        let sphere = Mesh::sphere(1.0);
        let node = app.scene.node(app.render).attach(&sphere).set_y(5.0).id();
        let full_detail = app.capture()?;
        sphere.generate_lods();
        let levels = [2.1, 10.0, 1000.0].map(|y| {
            app.scene.node(node).set_y(y);
            pick_center(&mut app).unwrap().level
        });
        let level_count = sphere.data().iter_lods().count();
        assert!(levels[0] < levels[1] && levels[1] < levels[2] && levels[2] == level_count, "{levels:?}");

        app.scene.node(node).set_y(5.0);
        app.scene.node(app.camera).edit_camera(|camera| camera.lod_error = 1000.0);
        let coarse_image = app.capture()?;
        assert!(coarse_image != full_detail);
        app.scene.node(app.camera).edit_camera(|camera| camera.lod_error = 0.0);
        assert!(app.capture()? == full_detail);
        app.scene.node(node).remove_all_geoms().add_geom(sphere.data().iter_lods().last().unwrap());
        compare_images("lod/coarsest", &app.capture()?, &coarse_image)
    }

    #[test]
    fn copies_take_one_draw_for_each_level_and_an_edit_discards_the_levels() -> Result<()> {
        let mut app = create_test_app(SIZE);
        let sphere = Mesh::sphere(1.0);
        sphere.generate_lods();
        for index in 0..200 {
            app.scene.node(app.render).attach(&sphere).set_y(3.0 + (index * 37 % 200) as f32);
        }
        app.capture()?;
        assert!(app.stats().draw_calls <= 1 + sphere.data().iter_lods().count());
        app.capture()?;
        assert_eq!(app.stats().bytes_uploaded, 0);
        sphere.edit(|_| {})?;
        app.capture()?;
        assert_eq!((app.stats().draw_calls, sphere.data().iter_lods().count()), (1, 0));
        Ok(())
    }

    #[test]
    fn an_animated_model_keeps_its_silhouette_within_the_error() -> Result<()> {
        let mut app = create_test_app([128, 128]);
        let model = app.loader.load_model("red-panda")?;
        let bounds = model.summary().bounds;
        app.scene.node(app.render).attach(&model).set_h(70.0).loop_clip("walk")?.set_play_rate("walk", 0.0)?;
        app.scene.node(app.camera).set_pos(bounds.center() - Vec3::unit_y() * 5.0 * bounds.radius());
        let full_detail = app.capture()?;
        model.generate_lods();
        let simplified = app.capture()?;
        assert!(simplified != full_detail);
        for (x, y) in (1..127).flat_map(|x| (1..127).map(move |y| (x, y))) {
            let is_background = get_rgb(&simplified, x, y) == BLACK_PIXEL;
            let mut neighbors = (0..9).map(|index| get_rgb(&full_detail, x + index % 3 - 1, y + index / 3 - 1));
            assert!(neighbors.any(|pixel| (pixel == BLACK_PIXEL) == is_background), "at {x}, {y}");
        }
        Ok(())
    }

    #[test]
    fn meshes_without_indices_get_levels_and_degenerate_ones_do_not() -> Result<()> {
        let sphere = Mesh::sphere(1.0).data();
        let positions = sphere.rows::<3>("vertex").unwrap();
        let triangles: Vec<_> = sphere.iter_indices().map(|index| positions[index as usize]).collect();
        let count_levels = |primitive, rows: Vec<[f32; 3]>| -> Result<usize> {
            let mesh = Mesh::new(MeshData::new(primitive).with_column("vertex", rows))?;
            mesh.generate_lods();
            Ok(mesh.data().iter_lods().count())
        };
        assert!(count_levels(Primitive::Triangles, triangles.clone())? >= 3);
        assert_eq!(count_levels(Primitive::Points, triangles)?, 0);
        for value in [0.0, f32::NAN, f32::MAX] {
            assert_eq!(count_levels(Primitive::Triangles, vec![[value; 3]; 300])?, 0);
        }
        Ok(())
    }
}
