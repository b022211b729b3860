//! Picking, checked against the rendered image and against a brute-force search.

use ailurus::prelude::*;
use base64::Engine;

use crate::{assert_near, create_test_app};

/// Gives `node` a flat colour whose red channel is `color_id`, and a tag with the same value.
fn set_id_color(app: &mut App, node: NodeId, color_id: u8) {
    let mut node = app.scene.node(node);
    node.set_tag("color_id", &color_id.to_string()).with_priority(1).set_texture_off().set_material_off();
    node.set_color([f32::from(color_id) / 255.0, 0.0, 0.0]);
}

/// Asserts that picking at each pixel returns the node rendered there, except for at most 0.5% on the edges.
#[track_caller]
fn assert_picking_matches_image(app: &mut App, expected_id_count: usize) {
    let image = app.capture().unwrap();
    let mut mismatch_count = 0;
    let mut covered_count = 0;
    let mut visible_ids = std::collections::BTreeSet::new();
    for (x, y, pixel) in image.enumerate_pixels() {
        app.input.next_frame();
        app.input.push(Event::PointerMoved(Vec2::new(x as f32 + 0.5, y as f32 + 0.5)));
        let picked_id = app.pick().map_or("0", |hit| app.scene.get(hit.node).get_net_tag("color_id").unwrap());
        mismatch_count += usize::from(picked_id != pixel[0].to_string());
        covered_count += usize::from(pixel[0] != 0);
        visible_ids.extend((pixel[0] != 0).then_some(pixel[0]));
    }
    assert_eq!(visible_ids.len(), expected_id_count);
    assert!(
        covered_count > 300 && 200 * mismatch_count <= covered_count,
        "{mismatch_count} of {covered_count} pixels differ"
    );
}

#[test]
fn instances_billboards_and_degenerate_scales_are_picked_as_rendered() {
    let mut app = create_test_app([160, 120]);
    let parents = [-6.0, -3.0, 0.0, 3.0, 6.0]
        .map(|x| [2.0, -2.0].map(|z| app.scene.node(app.render).attach_new_node("parent").set_pos([x, 0.0, z]).id()));
    let parents = parents.as_flattened();
    for (color_id, &parent) in (1..).zip(parents) {
        set_id_color(&mut app, parent, color_id);
    }
    let ring = app.scene.node(parents[0]).attach(&Mesh::torus(1.0, 0.4)).set_p(60.0).id();
    app.scene.node(ring).instance_to(parents[1]);
    for (&parent, billboard) in parents[2..].iter().zip([Billboard::Axis, Billboard::PointEye, Billboard::PointWorld]) {
        let mut parent = app.scene.node(parent);
        let mut pivot = parent.set_scale([1.0, 0.7, 1.2]).attach_new_node("pivot");
        pivot.set_billboard(billboard).set_scale(1.3).attach(&Mesh::card(1.0, 1.5)).set_x(0.8);
    }
    app.scene.node(parents[5]).attach(&Mesh::cone(1.0, 2.0)).set_scale([-1.0, 1.0, 1.5]);
    app.scene.node(parents[6]).attach(&Mesh::card(2.0, 2.0)).set_sy(0.0);
    app.scene.node(parents[7]).attach(&Mesh::card(2.0, 2.0)).set_h(180.0);
    app.scene.node(parents[8]).set_two_sided(true).attach(&Mesh::card(2.0, 2.0)).set_h(180.0);
    app.scene.node(parents[9]).attach(&Mesh::cube(2.0)).hide_from(1);
    app.scene.node(app.camera).set_pos([12.0, -22.0, 9.0]).look_at([0.0; 3]).edit_camera(|camera| camera.mask = 1);
    assert_picking_matches_image(&mut app, 8);

    app.scene.node(ring).set_x(1.0);
    app.scene.node(app.camera).set_pos([-14.0, -16.0, -6.0]).look_at([0.0; 3]).set_lens(Lens::orthographic(16.0, 12.0));
    assert_picking_matches_image(&mut app, 8);
}

#[test]
fn a_skinned_model_is_picked_in_its_pose() -> Result<()> {
    let mut app = create_test_app([80, 60]);
    let model = app.loader.load_model("red-panda")?;
    let panda = app.scene.node(app.render).attach(&model).set_sx(-1.0).loop_clip("walk")?.id();
    let head = app.scene.node(panda).control_joint("head")?;
    set_id_color(&mut app, panda, 200);
    app.scene.node(app.camera).set_pos([26.0, -8.0, 6.0]).look_at([0.0, 0.0, 4.0]);
    for z_offset in [0.0, 3.0] {
        app.scene.node(head).relative_to(head).set_z(z_offset);
        app.step(0.3);
        assert_picking_matches_image(&mut app, 1);
    }
    Ok(())
}

#[test]
fn picking_applies_morph_weights() -> Result<()> {
    let floats: [f32; 18] = [0., 0., 0., 2., 0., 0., 0., 2., 0., -3., 0., 0., 0., -2., 0., 2., 1., 0.];
    let data = base64::prelude::BASE64_STANDARD.encode(floats.map(f32::to_le_bytes).as_flattened());
    let accessor = |offset: usize| {
        serde_json::json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": "VEC3",
            "min": [-3, -2, 0], "max": [2, 2, 0]})
    };
    let file = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 1}]}],
            "extras": {"targetNames": ["stretch"]}}],
        "accessors": [accessor(0), accessor(36)], "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"byteLength": 72, "uri": format!("data:application/octet-stream;base64,{data}")}],
    });
    let mut app = create_test_app([160, 120]);
    let model = app.loader.model_from_bytes("wedge.gltf", file.to_string().as_bytes())?;
    let wedge = app.scene.node(app.render).attach(&model).set_y(12.0).id();
    set_id_color(&mut app, wedge, 90);
    for weight in [0.0, 1.0, -0.1] {
        app.scene.node(wedge).set_morph_weight("stretch", weight)?;
        app.step(0.0);
        assert_picking_matches_image(&mut app, 1);
    }
    Ok(())
}

#[test]
fn hit_reports_point_normals_and_texcoords() {
    let mut app = create_test_app([8, 8]);
    let card =
        app.scene.node(app.render).attach(&Mesh::card(2.0, 2.0)).set_pos_hpr([5.0, 0.0, 0.0], [-90.0, 0.0, 0.0]).id();
    let hit = app.scene.pick(app.render, Ray::new([0.0, 0.5, 0.6], [3.0, 0.0, 0.0])).unwrap();
    assert_eq!((hit.node, hit.geom, hit.triangle), (card, 0, 1));
    assert_near(hit.point, [5.0, 0.5, 0.6]);
    assert_near(hit.uv.unwrap().extend(hit.distance), [0.25, 0.8, 5.0]);
    assert_near(hit.face_normal, [-1.0, 0.0, 0.0]);

    // A non-uniformly scaled and mirrored sphere: x² / 4 + y² + z² = 1.
    app.scene.node(app.render).attach(&Mesh::sphere(1.0)).set_scale([-2.0, 1.0, 1.0]);
    let hit = app.scene.pick(app.render, Ray::new([1.0, -9.0, 0.0], [0.0, 1.0, 0.0])).unwrap();
    assert!(hit.normal.distance(Vec3::new(0.25, -0.75_f32.sqrt(), 0.0).normalize()) < 0.01, "{hit:?}");
    assert!(hit.face_normal.dot(hit.normal) > 0.98);
}

#[test]
fn root_mask_length_and_face_culling_filter_hits() -> Result<()> {
    let mut app = create_test_app([8, 8]);
    let sky = Skybox::new(&Texture::from_fn(2, 1, |_, _| [255; 4])?);
    app.scene.node(app.render).attach(sky);
    let [near, far] = [5.0, 9.0].map(|y| app.scene.node(app.render).attach(&Mesh::cube(2.0)).set_y(y).id());
    app.scene.node(near).hide_from(2);
    let other_tree = app.scene.new_root("other");
    app.scene.node(other_tree).attach(&Mesh::cube(2.0)).set_y(2.0);

    let render = app.render;
    let ray = Ray::new([0.0; 3], [0.0, 1.0, 0.0]);
    let mut pick_distance = |root, ray| app.scene.pick(root, ray).map(|hit| hit.distance);
    assert_eq!(pick_distance(render, ray.with_back_faces()), Some(4.0));
    assert_eq!(pick_distance(far, ray), Some(8.0));
    assert_eq!(pick_distance(render, ray.with_mask(2)), Some(8.0));
    assert_eq!(pick_distance(render, Ray::between([0.0; 3], [0.0, 3.9, 0.0])), None);
    let interior_ray = Ray::new([0.0, 5.0, 0.0], [0.0, 1.0, 0.0]);
    assert_eq!(
        [pick_distance(render, interior_ray), pick_distance(render, interior_ray.with_back_faces())],
        [Some(3.0), Some(1.0)]
    );
    for invalid_ray in
        [Ray::new([0.0; 3], [0.0; 3]), Ray::new([f32::NAN; 3], [0.0, 1.0, 0.0]), ray.with_length(f32::NAN)]
    {
        assert_eq!(pick_distance(render, invalid_ray), None);
    }
    Ok(())
}

#[test]
fn ray_intersection_is_watertight_on_grid_edges() {
    let mut app = create_test_app([8, 8]);
    app.scene.node(app.render).attach(&Mesh::plane(16.0, 16.0, 16));
    for (x, y) in (-16..=16).flat_map(|x| (-16..=16).map(move |y| (0.5 * x as f32, 0.5 * y as f32))) {
        assert!(app.scene.pick(app.render, Ray::new([x, y, 5.0], [0.0, 0.0, -1.0])).is_some(), "down at {x} {y}");
        let oblique_ray = Ray::new([0.3, 0.7, 3.0], [x - 0.3, y - 0.7, -3.0]);
        assert!(x.abs().max(y.abs()) == 8.0 || app.scene.pick(app.render, oblique_ray).is_some(), "slanted at {x} {y}");
    }
}

#[test]
fn ray_accounts_for_the_viewport_and_ends_at_the_far_plane() {
    let mut app = create_test_app([200, 100]);
    app.scene.pass_mut(app.pass).unwrap().viewport = Viewport::new(0.5, 1.0, 0.0, 0.5);
    app.scene.node(app.camera).set_lens(Lens::default().with_near_far(2.0, 50.0));
    let ray = app.scene.ray_through(app.pass, [150.0, 75.0], app.size()).unwrap();
    assert_near(ray.origin, [0.0, 2.0, 0.0]);
    assert_near(ray.at(ray.length), [0.0, 50.0, 0.0]);
    assert_near(ray.meet_plane([0.0, 7.0, 1.0], [0.0, 1.0, 1.0]).unwrap(), [0.0, 8.0, 0.0]);
    assert_eq!(app.scene.ray_through(app.pass, [150.0, 25.0], app.size()), None);
    let point = app.scene.ray_through(app.pass, [120.0, 90.0], app.size()).unwrap().at(9.0);
    assert_near(app.scene.project(app.pass, point, app.size()).unwrap().extend(0.0), [120.0, 90.0, 0.0]);
    assert_eq!(app.scene.project(app.pass, -point, app.size()), None);

    app.scene.node(app.camera).set_lens(Lens::default().with_near_far(2.0, f32::INFINITY));
    assert!(app.scene.ray_through(app.pass, [150.0, 75.0], app.size()).unwrap().length > 1e12);
}

/// Returns the distance at which `ray` enters the bounding box of `node` from outside.
fn compute_distance_to_box(scene: &Scene, node: NodeId, ray: &Ray) -> Option<f32> {
    let node = scene.get(node);
    let mut span = [f32::MIN, f32::MAX];
    let bounds = node.get_geoms().next().filter(|_| !node.is_hidden())?.mesh.data().bounds();
    let to_local = node.get_net_mat().invert()?;
    let origin = to_local * ray.origin.extend(1.0);
    let direction = to_local * ray.direction.normalize().extend(0.0);
    for axis in 0..3 {
        let [a, b] = [bounds.min, bounds.max].map(|corner| (corner[axis] - origin[axis]) / direction[axis]);
        span = [span[0].max(a.min(b)), span[1].min(a.max(b))];
    }
    (0.0 <= span[0] && span[0] <= span[1]).then_some(span[0])
}

#[test]
fn picking_matches_brute_force_after_random_edits() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(4);
    let generate_point =
        |rng: &mut fastrand::Rng, extent: f32| Vec3::from([(); 3].map(|()| (2.0 * rng.f32() - 1.0) * extent));
    let mut app = create_test_app([8, 8]);
    let meshes = [Mesh::cube(2.0), Mesh::cube(3.0)];
    let mut nodes = vec![app.render, app.scene.new_root("other")];
    let mut hit_count = 0;
    for iteration in 0..400 {
        for _ in 0..rng.usize(..12) {
            let [a, b] = [(); 2].map(|()| nodes[rng.usize(..nodes.len())]);
            let is_root = nodes[..2].contains(&a);
            let mesh = &meshes[rng.usize(..2)];
            let is_small = app.scene.get(a).find_all("**").len() < 8;
            let mut node = app.scene.node(a);
            match rng.usize(..14) {
                0..=3 => nodes.push(node.attach(mesh).set_pos(generate_point(&mut rng, 6.0)).id()),
                4 => nodes.push(app.scene.node(app.render).attach_new_node("group").id()),
                5 => _ = node.set_pos_hpr(generate_point(&mut rng, 12.0), generate_point(&mut rng, 90.0)),
                _ if is_root => {}
                6 => _ = node.try_reparent_to(b),
                7 if is_small => node.remove_node(),
                8 => _ = if rng.usize(..3) == 0 { node.hide() } else { node.show() },
                9 if is_small => nodes.extend(node.try_instance_to(app.render).map(|instance| instance.id())),
                10 if is_small => nodes.push(node.copy_to(b).set_z(3.0).id()),
                11 => _ = node.remove_all_geoms().add_geom(mesh),
                12 => _ = node.detach_node(),
                _ => mesh.replace(MeshData::clone(&Mesh::cube(1.0 + 3.0 * rng.f32()).data()))?,
            }
            nodes.retain(|&node| app.scene.contains(node));
        }
        if iteration % 50 == 25 {
            app.render_frame()?;
        }
        let origin = generate_point(&mut rng, 30.0);
        let root = nodes[rng.usize(..2)];
        let ray = Ray::new(origin, generate_point(&mut rng, 6.0) - origin);
        let descendants = app.scene.get(root).find_all("**").into_iter();
        let expected = descendants.filter_map(|node| compute_distance_to_box(&app.scene, node, &ray)).reduce(f32::min);
        let actual = app.scene.pick(root, ray).map(|hit| hit.distance);
        assert!(
            (actual.unwrap_or(-1.0) - expected.unwrap_or(-1.0)).abs() < 0.01,
            "{iteration}: {actual:?}, {expected:?}"
        );
        hit_count += usize::from(actual.is_some());
    }
    assert!(hit_count > 100, "only {hit_count} rays hit a node");
    Ok(())
}

#[test]
fn pick_all_returns_one_hit_for_each_mesh_from_the_nearest() {
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    let [far, near, _] = [9.0, 4.0, 20.0].map(|y| scene.node(root).attach(&Mesh::cube(2.0)).set_y(y).id());
    let hits = scene.pick_all(root, Ray::between([0.0; 3], [0.0, 12.0, 0.0]).with_back_faces());
    assert_eq!(hits.iter().map(|hit| (hit.node, hit.distance)).collect::<Vec<_>>(), [(near, 3.0), (far, 8.0)]);
}
