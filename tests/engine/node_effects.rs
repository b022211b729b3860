//! Node effects, lenses, searches and user data: what the parity cases cannot show, such as costs, getters and removal.

use ailurus::asset::TextureData;
use ailurus::effects::MotionTrail;
use ailurus::prelude::*;
use ailurus::scene::{Compass, CompassProperties, Occluder, Portal, UvScroll};

use crate::common::{assert_images_match, assert_near, assert_within, count_pixels, create_test_app};
use crate::{GREEN, RED, add_card, create_orthographic_app, create_tint_shader, get_color_at};

/// A square at `y` that faces -Y.
fn create_square(half_size: f32, y: f32) -> [[f32; 3]; 4] {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, z]| [x * half_size, y, z * half_size])
}

fn count_drawn_meshes(app: &mut App) -> Result<usize> {
    app.render_frame()?;
    Ok(app.stats().meshes_drawn)
}

#[test]
fn compass_applies_to_getters_and_rays_until_its_reference_is_removed() {
    let mut scene = Scene::new();
    let render = scene.new_root("render");
    let reference = scene.node(render).attach_new_node("reference").id();
    let compass = Compass::new(reference, CompassProperties::POS);
    let cube = scene.node(render).attach(&Mesh::cube(1.0)).set_y(5.0).set_compass(compass).id();
    let ray = Ray::new([3.0, 0.0, 0.0], Vec3::unit_y());
    assert_eq!(scene.pick(render, ray), None);

    scene.node(reference).set_x(3.0);
    assert_eq!(scene.pick(render, ray).map(|hit| hit.node), Some(cube));
    assert_near(scene.get(cube).get_pos(), [0.0, 5.0, 0.0]);
    assert_near(scene.get(cube).relative_to(render).get_pos(), [3.0, 5.0, 0.0]);
    assert_near([scene.get(cube).get_distance(reference)], [5.0]);

    scene.node(reference).remove_node();
    assert_near(scene.get(cube).get_net_pos(), [0.0, 5.0, 0.0]);
    assert_eq!(scene.pick(render, ray), None);
}

#[test]
fn relative_setters_and_reparenting_compensate_for_a_compass() {
    let mut scene = Scene::new();
    let render = scene.new_root("render");
    let ball = scene.node(render).attach_new_node("ball").set_x(3.0).set_h(90.0).id();
    let node = scene.node(ball).attach_new_node("node").set_compass(Compass::default()).id();
    let assert_net_pos =
        |scene: &Scene, expected: [f32; 3]| assert_within(scene.get(node).get_net_pos(), expected, 1e-4);

    scene.node(node).relative_to(ball).set_pos([1.0, 0.0, 0.0]);
    assert_net_pos(&scene, [3.0, 1.0, 0.0]);
    scene.node(node).relative_to(render).set_pos_hpr([5.0, 0.0, 0.0], [30.0, 0.0, 0.0]);
    for parent in [render, ball] {
        assert_net_pos(&scene, [5.0, 0.0, 0.0]);
        scene.node(node).wrt_reparent_to(parent);
    }
    assert_net_pos(&scene, [5.0, 0.0, 0.0]);
    assert_within(scene.get(node).relative_to(render).get_hpr(), [30.0, 0.0, 0.0], 1e-3);

    #[cfg(feature = "collision")]
    {
        scene.node(render).attach(Collider::new(Shape::plane([4.5, 0.0, 0.0], Vec3::unit_x())));
        scene.node(node).set_collider(Shape::sphere([0.0; 3], 1.0));
        scene.push_out(node);
        assert_within(scene.get(node).get_net_pos(), [5.5, 0.0, 0.0], 0.01);
    }
}

#[test]
fn copy_redirects_shader_inputs_and_cameras_within_its_subtree() {
    let mut scene = Scene::new();
    let [render, level] = ["render", "level"].map(|name| scene.new_root(name));
    let target = scene.node(level).attach_new_node("target").id();
    scene.node(level).set_shader_input("inner", target).set_shader_input("outer", render);
    scene.node(level).attach(Camera::default()).set_name("camera").edit_camera(|camera| {
        camera.lod_center = Some(target);
        camera.initial_state.set_shader_input("inner", target);
    });

    let copy = scene.node(level).copy_to(render).id();
    let instance = scene.node(level).instance_to(render).id();
    for (root, expected_target) in [(copy, scene.get(copy).find("target")), (instance, Some(target))] {
        let root = scene.get(root);
        assert_eq!(root.get_shader_input("inner").unwrap().node(), expected_target);
        assert_eq!(root.get_shader_input("outer").unwrap().node(), Some(render));
        let camera_node = scene.get(root.find("camera").unwrap());
        let camera = camera_node.get_camera().unwrap();
        assert_eq!(camera.lod_center, expected_target);
        assert_eq!(camera.initial_state.get_shader_input("inner").unwrap().node(), expected_target);
    }
}

#[test]
fn long_chains_and_cycles_of_compasses_terminate() {
    let mut scene = Scene::new();
    let head = scene.new_root("head");
    let tail = (0..50_000).fold(head, |reference, _| {
        let link = scene.new_root("link");
        scene.node(link).set_x(1.0).set_compass(Compass::new(reference, CompassProperties::POS)).id()
    });
    for z in [1.0, 2.0] {
        scene.node(head).set_z(z);
        assert_eq!(scene.get(tail).get_net_pos(), Vec3::new(50_000.0, 0.0, z));
    }

    scene.node(head).set_compass(Compass::new(tail, CompassProperties::ROT)).set_z(3.0);
    assert_eq!(scene.get(head).get_net_pos().z, 3.0);
    scene.node(head).set_compass(None);
    assert_eq!(scene.get(tail).get_net_pos(), Vec3::new(50_000.0, 0.0, 3.0));
}

#[test]
fn copy_refers_to_its_own_nodes() {
    let mut scene = Scene::new();
    let [render, level] = ["render", "level"].map(|name| scene.new_root(name));
    let cell = scene.node(level).attach_new_node("cell").id();
    let occluder = scene.node(level).attach(Occluder::new(create_square(1.0, 0.0))).id();
    let portal = Portal::new(create_square(1.0, 0.0)).with_cell_out(cell);
    scene.node(level).set_occluder(occluder).attach(portal).set_compass(Compass::new(render, CompassProperties::Z));

    let copy = scene.node(level).copy_to(render).id();
    let copy = scene.get(copy);
    let portal = scene.get(copy.find("+PortalNode").unwrap());
    assert_eq!(portal.get_portal().unwrap().cell_out, copy.find("cell"));
    assert_eq!(portal.get_compass().unwrap().reference, Some(render));
    assert_eq!(copy.get_occluders().collect::<Vec<_>>(), copy.find_all("+OccluderNode"));
}

#[test]
fn scrolling_and_tagged_nodes_stay_batched() -> Result<()> {
    let mut app = create_orthographic_app();
    let texture = Texture::from_fn(4, 4, |x, y| [60 * x as u8, 60 * y as u8, 0, 255])?;
    let mut tag_state = State::new();
    tag_state.set_color([0.5, 1.0, 1.0]);
    app.scene.node(app.camera).edit_camera(|camera| _ = camera.set_tag_state_key("key").set_tag_state("a", &tag_state));
    let mesh = Mesh::card(1.0, 1.0);
    for index in 0..12 {
        (app.scene.node(app.render).attach(&mesh).set_x(index as f32 - 6.0).set_texture(&texture))
            .set_uv_scroll(UvScroll::new(0.1 * index as f32, 0.3))
            .set_tag("key", "a");
    }
    let first_image = app.capture()?;
    app.step(0.4);
    let second_image = app.capture()?;
    assert_ne!(first_image, second_image);
    assert_eq!((app.stats().draw_calls, app.stats().programs_compiled), (1, 0));

    app.render_frame()?;
    assert_eq!(app.stats().nodes_visited, 0);
    app.settings.batching = false;
    assert_images_match(&app.capture()?, &second_image);
    Ok(())
}

#[test]
fn node_shows_through_a_large_hidden_subtree() -> Result<()> {
    let mut app = create_orthographic_app();
    let group = app.scene.node(app.render).attach_new_node("group").id();
    let mesh = Mesh::card(1.0, 1.0);
    let cards: Vec<NodeId> = (0..2000).map(|_| app.scene.node(group).attach(&mesh).id()).collect();
    assert_eq!(count_drawn_meshes(&mut app)?, 2000);
    app.scene.node(group).hide();
    assert_eq!(count_drawn_meshes(&mut app)?, 0);

    app.scene.node(cards[7]).show_through();
    assert_eq!(count_drawn_meshes(&mut app)?, 1);
    assert_eq!([7, 8].map(|index| app.scene.get(cards[index]).is_hidden()), [false, true]);
    let hit = app.scene.pick(app.render, Ray::new([0.1, -5.0, 0.2], Vec3::unit_y()));
    assert_eq!(hit.map(|hit| hit.node), Some(cards[7]));

    app.scene.node(group).show();
    assert_eq!(count_drawn_meshes(&mut app)?, 2000);
    app.scene.node(group).hide();
    assert_eq!(count_drawn_meshes(&mut app)?, 1);
    app.scene.node(cards[7]).show();
    assert_eq!(count_drawn_meshes(&mut app)?, 0);
    Ok(())
}

#[test]
fn occluder_culls_without_perspective_until_it_is_removed() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 1.0, 1.0);
    add_card(&mut app, 3.0, 0.0);
    let occluder = app.scene.node(app.render).attach(Occluder::new(create_square(3.0, -5.0))).id();
    app.scene.node(app.render).set_occluder(occluder);
    assert_eq!(count_drawn_meshes(&mut app)?, 1);

    app.scene.node(occluder).remove_node();
    assert_eq!(count_drawn_meshes(&mut app)?, 2);
    Ok(())
}

#[test]
fn culled_cells_and_occluded_nodes_cast_shadows() -> Result<()> {
    let mut app = create_orthographic_app();
    let mut render = app.scene.node(app.render);
    let sun = render.attach(Light::directional([1.0; 3]).with_shadows()).look_at([1.0, 1.0, 0.0]).id();
    render.set_light(sun).attach(&Mesh::card(16.0, 16.0)).set_y(6.0);
    let [cell, occluded] = [4.0, -4.0].map(|z| render.attach(&Mesh::cube(2.0)).set_pos([-4.0, 0.0, z]).id());
    render.attach(Portal::new(create_square(0.5, -5.0)).with_cell_out(cell));
    let occluder = render.attach(Occluder::new(create_square(7.0, -5.0))).id();
    app.scene.node(cell).set_color(RED).hide();
    app.scene.node(occluded).set_color(RED).set_occluder(occluder);

    let image = app.capture()?;
    for z in [4.0, -4.0] {
        assert!(get_color_at(&image, -4.0, z)[1] > 100, "the cube at z = {z} is drawn");
        assert_eq!(get_color_at(&image, 2.0, z), [0; 3], "the cube at z = {z} casts no shadow");
    }
    Ok(())
}

#[test]
fn fully_connected_cells_are_drawn_once_and_switch_without_recomposing() -> Result<()> {
    let mut app = create_test_app([32, 32]);
    let mesh = Mesh::cube(0.2);
    let create_cell = |_| {
        let mut render = app.scene.node(app.render);
        let mut cell = render.attach_new_node("cell");
        for _ in 0..10 {
            cell.attach(&mesh).set_y(10.0);
        }
        cell.hide().id()
    };
    let cells: Vec<NodeId> = (0..12).map(create_cell).collect();
    for (index, &cell) in cells.iter().enumerate() {
        for &cell_out in &cells {
            app.scene
                .node(cell)
                .attach(Portal::new(create_square(0.5 + 0.1 * index as f32, 5.0)).with_cell_out(cell_out));
        }
    }
    assert_eq!(count_drawn_meshes(&mut app)?, 0);
    app.scene.node(cells[3]).show();
    assert_eq!(count_drawn_meshes(&mut app)?, 120);
    assert_eq!(app.stats().nodes_visited, 1);

    for portal in app.scene.get(app.render).find_all("**/+PortalNode") {
        app.scene.node(portal).remove_node();
    }
    assert_eq!(count_drawn_meshes(&mut app)?, 10);
    Ok(())
}

#[test]
fn reflection_follows_its_viewer_and_clips_a_custom_shader() -> Result<()> {
    const REFLECTED_COLOR: [u8; 3] = [0, 255, 0];
    let mut app = create_test_app([96, 48]);
    let shader = create_tint_shader()?;
    let mut render = app.scene.node(app.render);
    let mirror = render.attach(&Mesh::plane(40.0, 40.0, 1)).set_two_sided(true).id();
    for (z, color) in [(1.0, GREEN), (-1.0, RED)] {
        render.attach(&Mesh::cube(1.0)).set_z(z).set_shader(&shader).set_shader_input("tint", color);
    }
    let target = Target::new(TargetSize::Window(1.0));
    let reflection = app.scene.add_reflection(app.pass, mirror, &target);
    app.scene.node(mirror).project_texture(&TextureStage::DEFAULT, target.texture(), reflection.camera);

    for position in [[0.0, -9.0, 3.0], [7.0, 4.0, 2.0]] {
        app.scene.node(app.camera).set_pos(position).look_at([0.3, 0.0, 0.0]);
        let image = app.capture()?;
        let pixel = app.scene.project(app.pass, [0.0, 0.0, -1.0], [96, 48]).unwrap();
        assert_eq!(image.get_pixel(pixel.x as u32, pixel.y as u32).0[..3], REFLECTED_COLOR);
        assert_eq!(count_pixels(&image, [255, 0, 0]), 0, "the cube below the mirror is reflected");
    }

    app.scene.node(mirror).remove_node();
    app.render_frame()
}

#[test]
fn near_plane_of_a_reflection_does_not_change_the_sky_shadows_or_clustered_lights() -> Result<()> {
    let mut app = create_test_app([96, 64]);
    let panorama = Texture::from_fn(16, 8, |x, y| [16 * x as u8, 32 * y as u8, 128, 255])?;
    let lens = Lens::perspective(60.0).with_film_offset(0.1, -0.1);
    let transform =
        app.scene.node(app.camera).set_lens(lens).set_pos([1.0, -9.0, 2.0]).set_p(-15.0).get().get_transform();
    let mut render = app.scene.node(app.render);
    let mut lights = vec![render.attach(Light::directional([0.5; 3]).with_shadows()).look_at([0.4, 1.0, -0.2]).id()];
    lights.extend(
        (0..10).map(|x| render.attach(Light::point(GREEN).with_range(2.0)).set_pos([x as f32 - 5.0, 2.0, 1.0]).id()),
    );
    for light in lights {
        render.set_light(light);
    }
    render.set_fog(Fog::linear(RED, 5.0, 40.0)).attach(Skybox::new(&panorama));
    render.attach(&Mesh::card(8.0, 3.0)).set_pos([0.0, 3.0, 2.0]);
    render.attach(&Mesh::cube(1.0)).set_z(2.5);
    let unclipped_camera =
        render.attach_new_node("flip").set_sz(-1.0).attach(Camera::new(lens)).set_transform(transform).id();

    let targets = [(); 2].map(|()| Target::new(TargetSize::Window(1.0)));
    app.scene.add_pass(Pass::new(unclipped_camera).with_target(&targets[0]));
    app.scene.add_reflection(app.pass, app.render, &targets[1]);
    app.render_frame()?;
    let [expected, actual] = targets.map(|target| app.read_texture(target.texture(), 0).unwrap().into_rgba8());
    assert!(expected.pixels().any(|pixel| pixel[1] > pixel[0] && pixel[2] < 120), "no lit surface is reflected");
    assert_images_match(&expected, &actual);
    Ok(())
}

#[test]
fn motion_trail_fades_with_age_and_ends_after_its_source_stops() -> Result<()> {
    let mut app = create_orthographic_app();
    app.set_background_color([0.0; 3]);
    let source = app.scene.node(app.render).attach_new_node("source").id();
    let mut trail = MotionTrail::new(&mut app.scene, source, app.render);
    trail.add_vertex([0.0, 0.0, -1.0], GREEN).add_vertex([0.0, 0.0, 1.0], GREEN);
    for step in -32..=16 {
        app.scene.node(source).set_x(step as f32 / 4.0 + 0.125);
        trail.update(&mut app.scene, 1.0 / 32.0)?;
    }
    // It spans the last second, from x = -3.875 to 4.125.
    let image = app.capture()?;
    let brightness = [-5.0, 0.0, 2.0, 5.0].map(|x| f32::from(get_color_at(&image, x, 0.0)[1]) / 255.0);
    assert_within(brightness, [0.0, 0.25, 0.5625, 0.0], 0.01);

    for seconds in [f32::NAN, -1.0, 0.0, 0.6, 0.6] {
        trail.update(&mut app.scene, seconds)?;
    }
    assert_eq!(count_drawn_meshes(&mut app)?, 0);
    app.scene.node(source).remove_node();
    trail.update(&mut app.scene, 0.1)
}

#[test]
fn tex_offset_interval_keeps_the_rest_of_the_transform() {
    let mut app = create_orthographic_app();
    let stage = &TextureStage::DEFAULT;
    app.scene.node(app.render).set_tex_scale(stage, 2.0, 3.0).set_tex_offset(stage, 1.0, 0.0);
    app.intervals.play(Interval::tex_offset(app.render, 4.0, stage, [1.0, 1.0]));
    app.step(1.0);
    let transform = app.scene.get(app.render).get_tex_transform(stage);
    assert_near(transform.pos, [1.0, 0.25, 0.0]);
    assert_near(transform.scale, [2.0, 3.0, 1.0]);
}

#[test]
fn lens_is_shared_between_cameras_lights_and_copies() {
    let mut scene = Scene::new();
    let render = scene.new_root("render");
    let camera = scene.node(render).attach(Camera::new(Lens::perspective(20.0))).id();
    let light = scene.node(render).attach(Light::point(RED)).share_lens(camera).id();
    assert_eq!(scene.get(light).get_lens(), Some(Lens::perspective(20.0)));
    let copy = scene.node(camera).copy_to(render).id();

    scene.node(light).edit_light(|light| light.lens.near = 2.0);
    scene.node(light).unshare_lens();
    scene.node(copy).edit_camera(|camera| camera.lens.near += 1.0);
    assert_eq!([light, camera, copy].map(|id| scene.get(id).get_lens().unwrap().near), [2.0, 3.0, 3.0]);
}

#[test]
fn horizontal_field_of_view_is_kept_at_any_aspect_ratio() {
    for aspect_ratio in [0.5, 1.0, 2.0] {
        let fov = Lens::new(Projection::HorizontalFov(90.0)).fov(aspect_ratio);
        assert_near(fov / 90.0, [1.0, aspect_ratio.recip().atan().to_degrees() / 45.0]);
    }
}

#[test]
fn textures_and_stages_are_found_by_name() -> Result<()> {
    let create_texture = |name: &str| {
        Texture::new(TextureData {
            name: name.into(),
            ..TextureData::clone(&Texture::from_fn(1, 1, |_, _| [0; 4])?.data())
        })
    };
    let [inherited, skin] = [create_texture("sky")?, create_texture("maps/skin.png")?];
    let stage = TextureStage::new("detail").with_sort(3).with_mode(StageMode::Blend).with_color(RED);
    let mut geom = Geom::from(&Mesh::cube(1.0));
    geom.state.set_stage_texture(&stage, &skin);
    let mut scene = Scene::new();
    let render = scene.new_root("render");
    let model = scene.node(render).set_texture(&inherited).attach_new_node("model").id();
    scene.node(model).attach(geom).set_texture(&skin);

    let model = scene.get(model);
    assert_eq!(model.find_all_textures("s*"), [inherited, skin.clone()]);
    assert_eq!([model.find_texture("skin"), model.find_texture("kin")], [Some(skin), None]);
    assert_eq!(model.find_texture_stage("det*"), Some(stage.clone()));
    assert_eq!(model.find_all_texture_stages("*"), [TextureStage::DEFAULT, stage]);
    Ok(())
}

#[test]
fn user_data_is_shared_by_instances_and_separate_in_copies() {
    let mut scene = Scene::new();
    let [original, first_parent, second_parent] = ["a", "b", "c"].map(|name| scene.new_root(name));
    let label = std::sync::Arc::new("label");
    scene.node(original).set_user_data(1_u32).set_user_data(label.clone()).set_user_data(2_u32);
    let instance = scene.node(original).instance_to(first_parent).id();
    let copy = scene.node(original).copy_to(second_parent).id();

    scene.node(instance).edit_user_data(|count: &mut u32| *count += 1);
    let counts = [original, instance, copy, first_parent].map(|id| scene.get(id).get_user_data::<u32>().copied());
    assert_eq!(counts, [Some(3), Some(3), Some(2), None]);
    let child = scene.node(copy).attach_new_node("child").id();
    assert_eq!(scene.get(child).get_net_user_data(), Some(&2_u32));

    scene.node(original).clear_user_data::<std::sync::Arc<&str>>();
    scene.node(copy).remove_node();
    assert_eq!(std::sync::Arc::strong_count(&label), 1);
}

#[test]
fn ids_of_another_scene_are_stale() {
    let [(mut first_scene, _, _), (_, node, pass)] = [(); 2].map(|()| {
        let mut scene = Scene::new();
        let node = scene.new_root("root");
        let pass = scene.add_pass(Pass::new(node));
        (scene, node, pass)
    });
    assert!(matches!(first_scene.try_node(node), Err(Error::StaleNode)));
    assert!(first_scene.pass(pass).is_none());
}

#[test]
fn replacing_the_scene_of_an_app_is_an_error() -> Result<()> {
    let mut app = create_test_app([8, 8]);
    let original_scene = std::mem::take(&mut app.scene);
    assert!(app.render_frame().unwrap_err().to_string().contains("`app.scene` was replaced"));
    app.scene = original_scene;
    app.render_frame()
}
