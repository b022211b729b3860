//! The exact image or error for edge-case values. `extreme_values` covers many more, but checks only isolation.

use ailurus::diagnostic::GraphicsError;
use ailurus::prelude::*;

use crate::{GREEN, RED, add_card, create_orthographic_app, get_color_at};

/// Asserts that a green card still renders after `corrupt` edits another node, both before and after the first frame.
#[track_caller]
fn assert_control_node_renders(corrupt: impl Fn(&mut App, NodeId)) {
    for renders_first in [false, true] {
        let mut app = create_orthographic_app();
        let mesh = Mesh::card(2.0, 2.0);
        let [_, subject_node] =
            [4.0, -4.0].map(|x| app.scene.node(app.render).attach(&mesh).set_x(x).set_color(GREEN).id());
        if renders_first {
            app.render_frame().unwrap();
        }
        corrupt(&mut app, subject_node);
        assert_eq!(get_color_at(&app.capture().unwrap(), 4.0, 0.0), [0, 255, 0]);
    }
}

#[test]
fn degenerate_transforms_affect_only_their_own_node() {
    for invalid_value in [f32::NAN, f32::INFINITY, 0.0, 1e-30] {
        assert_control_node_renders(|app, node| {
            let child = app
                .scene
                .node(node)
                .set_scale(invalid_value)
                .attach(&Mesh::cube(1.0))
                .set_billboard(Billboard::Axis)
                .id();
            app.scene
                .node(child)
                .set_transparency(true)
                .relative_to(app.camera)
                .set_hpr([invalid_value; 3])
                .look_at([invalid_value; 3]);
            app.scene.node(child).copy_to(node).wrt_reparent_to(child).set_quat(Quat::new(
                invalid_value,
                invalid_value,
                invalid_value,
                invalid_value,
            ));
        });
        assert_control_node_renders(|app, node| {
            _ = app
                .scene
                .node(node)
                .set_mat(Mat4::from([[invalid_value; 4]; 4]))
                .set_y(invalid_value * 1e9)
                .set_color([invalid_value; 4])
        });
    }
}

#[test]
fn empty_meshes_draw_nothing() -> Result<()> {
    let cube_without_indices = MeshData::clone(&Mesh::cube(1.0).data()).with_indices([]);
    for data in [MeshData::new(Primitive::Lines), cube_without_indices] {
        for (batching, renders_first) in [(true, false), (true, true), (false, false)] {
            let mut app = create_orthographic_app();
            app.settings.batching = batching;
            add_card(&mut app, 4.0, 0.0);
            let mut reference_app = create_orthographic_app();
            add_card(&mut reference_app, 4.0, 0.0);
            if renders_first {
                app.render_frame()?;
            }

            // The explicit bounds keep the node from being culled.
            let mesh = Mesh::new(data.clone())?;
            app.scene.node(app.render).attach(&mesh).set_x(-4.0).set_bounds(Bounds::new([-1.0; 3], [1.0; 3]));
            let image = app.capture()?;
            assert_eq!(get_color_at(&image, 4.0, 0.0), [255; 3]);
            assert!(image == reference_app.capture()?, "the empty mesh changed the image");
        }
    }
    Ok(())
}

#[test]
fn an_inconsistent_mesh_edit_is_rejected_and_rolled_back() {
    let mesh = Mesh::card(1.0, 1.0);
    let get_edit_error = |edit: fn(&mut MeshData)| mesh.edit(edit).unwrap_err().to_string();
    assert!(get_edit_error(|data| data.indices = Some(vec![0, 1, 4])).contains("index 4"));
    assert!(get_edit_error(|data| data.indices = Some(vec![0, 1])).contains("multiple of 3"));
    assert!(get_edit_error(|data| data.set_column("heat", [[1.0]])).contains("`heat`"));
    assert_eq!((mesh.revision(), mesh.data().index_count()), (0, 6));
}

#[test]
fn a_removed_light_contributes_nothing() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 0.0, 0.0);
    let [red_light, green_light] = [Light::directional(RED).with_shadows(), Light::ambient(GREEN)]
        .map(|light| app.scene.node(app.render).attach(light).id());
    app.scene.node(app.render).set_light(red_light).set_light(green_light);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [255, 255, 0]);
    app.scene.node(red_light).remove_node();
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0, 255, 0]);
    Ok(())
}

#[test]
fn a_degenerate_or_removed_camera_renders_only_the_background() -> Result<()> {
    let corruptions: [fn(NodeMut<'_>); 4] = [
        |camera| camera.remove_node(),
        |mut camera| _ = camera.set_scale(0.0),
        |mut camera| _ = camera.set_x(f32::NAN),
        |mut camera| _ = camera.set_lens(Lens::perspective(0.0).with_near_far(0.0, 0.0)),
    ];
    for corrupt in corruptions {
        let mut app = create_orthographic_app();
        add_card(&mut app, 0.0, 0.0);
        app.render_frame()?;
        corrupt(app.scene.node(app.camera));
        assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0; 3]);
    }
    Ok(())
}

#[test]
fn a_camera_can_look_straight_up() -> Result<()> {
    let mut app = create_orthographic_app();
    app.scene.node(app.render).attach(&Mesh::cube(2.0)).set_z(20.0);
    app.scene.node(app.camera).look_at([0.0, 0.0, 1.0]);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [255; 3]);
    Ok(())
}

#[test]
fn a_zero_sized_frame_is_an_error() {
    for size in [[0, 10], [10, 0]] {
        let mut app = create_orthographic_app();
        app.settings.size = size;
        assert!(app.capture().unwrap_err().to_string().contains("limit"));
    }
}

#[test]
fn textures_with_odd_dimensions_render() -> Result<()> {
    for [width, height] in [[1, 1], [3, 5]] {
        let mut app = create_orthographic_app();
        let node = add_card(&mut app, 0.0, 0.0);
        app.scene.node(node).set_texture(&Texture::from_fn(width, height, |_, _| [10, 200, 30, 255])?);
        assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [10, 200, 30]);
    }
    Ok(())
}

#[test]
fn two_applications_can_share_a_thread_and_assets() -> Result<()> {
    let mut apps = [create_orthographic_app(), create_orthographic_app()];
    let mesh = Mesh::card(2.0, 2.0);
    for (app, color) in apps.iter_mut().zip([RED, GREEN]) {
        app.scene.node(app.render).attach(&mesh).set_color(color);
    }
    for _ in 0..2 {
        assert_eq!(
            [get_color_at(&apps[0].capture()?, 0.0, 0.0), get_color_at(&apps[1].capture()?, 0.0, 0.0)],
            [[255, 0, 0], [0, 255, 0]]
        );
    }
    Ok(())
}

#[test]
fn exceeding_the_texture_unit_limit_is_an_error() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    for stage in 0..200 {
        let texture = Texture::from_fn(1, 1, |_, _| [255; 4])?;
        app.scene.node(node).set_stage_texture(&TextureStage::new(&stage.to_string()), &texture);
    }
    let error = app.capture().unwrap_err();
    assert!(
        matches!(error.root_cause(), Error::Graphics(GraphicsError::LimitExceeded { requested: 200, .. })),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_node_with_a_non_finite_transform_is_not_drawn() -> Result<()> {
    for invalid_value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut app = create_orthographic_app();
        let nodes = [0.0; 3].map(|x| add_card(&mut app, x, 0.0));
        app.scene.node(nodes[0]).set_y(invalid_value);
        app.scene.node(nodes[1]).set_scale(invalid_value);
        app.scene.node(nodes[2]).set_h(invalid_value);
        assert!(app.capture()?.pixels().all(|pixel| pixel.0 == [0, 0, 0, 255]));
    }
    Ok(())
}

#[test]
fn a_removed_clip_plane_clips_nothing() -> Result<()> {
    let mut app = create_orthographic_app();
    let clipped_node = add_card(&mut app, -4.0, 0.0);
    let plane = app.scene.new_root("plane");
    app.scene.node(plane).set_plane([1.0, 0.0, 0.0, 0.0]);
    app.scene.node(clipped_node).set_clip_plane(plane);
    assert_eq!(get_color_at(&app.capture()?, -4.0, 0.0), [0; 3]);
    app.scene.node(plane).remove_node();
    assert_eq!(get_color_at(&app.capture()?, -4.0, 0.0), [255; 3]);
    assert_eq!(app.scene.node(clipped_node).clear_one_clip_plane(plane).get().get_clip_planes().count(), 0);
    Ok(())
}
