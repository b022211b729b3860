//! Collision queries: overlaps, rays, sweeps, pushing, events, and the index that follows the scene.

use ailurus::prelude::*;
use ailurus::scene::collision::Solid;
use fastrand::Rng;

use crate::common::{assert_near, assert_within};

pub fn create_scene() -> (Scene, NodeId) {
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    (scene, root)
}

pub fn add_solid(scene: &mut Scene, parent: NodeId, shape: Shape) -> NodeId {
    scene.node(parent).attach(Collider::new(shape)).id()
}

fn generate_point(rng: &mut Rng, extent: f32) -> Vec3 {
    [(); 3].map(|()| (2.0 * rng.f32() - 1.0) * extent).into()
}

/// Solids of every kind whose highest point is the origin.
fn create_floors() -> [Shape; 6] {
    [
        Shape::sphere([0.0, 0.0, -2.0], 2.0),
        Shape::inverted_sphere([0.0, 0.0, 50.0], 50.0),
        Shape::capsule([-3.0, 0.0, -1.0], [3.0, 0.0, -1.0], 1.0),
        Shape::cuboid([0.0, 0.0, -2.0], 4.0),
        Shape::plane([0.0; 3], [0.0, 0.0, 5.0]),
        Shape::Mesh(Mesh::plane(8.0, 8.0, 16)),
    ]
}

#[test]
fn every_pair_of_shapes_reports_its_point_normal_and_depth() {
    for floor in create_floors() {
        let (mut scene, root) = create_scene();
        let floor_node = add_solid(&mut scene, root, floor.clone());
        let shapes = [Shape::sphere([0.0, 0.0, 0.5], 0.5), Shape::capsule([0.0, 0.0, 0.5], [0.0, 0.0, 2.0], 0.5)];
        for shape in shapes {
            let node = add_solid(&mut scene, root, shape.clone());
            scene.node(node).set_z(0.01);
            assert_eq!(scene.find_contacts(node), [], "{shape:?} above {floor:?}");
            scene.node(node).set_z(-0.2);
            let [contact] = scene.find_contacts(node)[..] else { panic!("{shape:?} in {floor:?}") };
            assert_eq!(contact.node, floor_node);
            assert_near(contact.point, [0.0; 3]);
            assert_near(contact.normal, [0.0, 0.0, 1.0]);
            assert_near(contact.interior_point, [0.0, 0.0, -0.2]);
            assert_near([contact.depth], [0.2]);

            let reverse_contact = scene.find_contacts(floor_node)[0];
            assert_near(reverse_contact.normal, [0.0, 0.0, -1.0]);
            assert_near(reverse_contact.point, [0.0, 0.0, -0.2]);
            scene.node(node).remove_node();
        }
        let contact = scene.find_overlaps(root, &Shape::cuboid([0.0, 0.0, 0.3], 1.0))[0];
        assert_within([contact.depth, contact.normal.z], [0.2, 1.0], 0.01);
    }
}

#[test]
fn rays_and_sweeps_stop_at_every_kind_of_solid() {
    for floor in create_floors() {
        let (mut scene, root) = create_scene();
        add_solid(&mut scene, root, floor.clone());
        let [hit] = scene.cast_ray_all(root, Ray::new([0.0, 0.0, 7.0], [0.0, 0.0, -3.0]))[..] else {
            panic!("{floor:?}")
        };
        assert_near([hit.distance, hit.point.z, hit.normal.z], [7.0, 0.0, 1.0]);
        assert_eq!(scene.cast_ray(root, Ray::new([0.0, 0.0, 7.0], [0.0, 0.0, -3.0])), Some(hit));
        assert_eq!(scene.cast_ray(root, Ray::between([0.0, 0.0, 7.0], [0.0, 0.0, 0.1])), None);

        let cube = Mesh::cube(1.0);
        cube.edit(|data| data.rows_mut::<3>("vertex").unwrap().iter_mut().for_each(|row| row[2] += 7.0)).unwrap();
        for shape in [Shape::sphere([0.0, 0.0, 7.0], 0.5), Shape::cuboid([0.0, 0.0, 7.0], 1.0), Shape::Mesh(cube)] {
            let hit = scene.sweep(root, &shape, [0.0, 0.0, -1000.0]).unwrap_or_else(|| panic!("{shape:?} {floor:?}"));
            assert_within([hit.distance, hit.normal.z], [6.5, 1.0], 0.01);
            assert_eq!(scene.sweep(root, &shape, [0.0, 0.0, -6.4]), None);
        }
    }
}

#[test]
fn a_sweep_ends_where_overlaps_begin() {
    let mut rng = Rng::with_seed(1);
    let create_shape = |rng: &mut Rng, kind: usize, center: Vec3| match kind {
        0 => Shape::sphere(center, 0.2 + rng.f32()),
        1 => Shape::capsule(center, center + generate_point(rng, 1.0), 0.2 + rng.f32()),
        2 => Shape::cuboid(center, generate_point(rng, 2.0).map(|size| size.abs() + 0.2)),
        _ => Shape::Mesh(Mesh::cube(2.0)),
    };
    let mut hit_count = 0;
    for case in 0..600 {
        let (mut scene, root) = create_scene();
        let obstacle = create_shape(&mut rng, case % 4, Vec3::new(0.0, 0.0, 0.0));
        let obstacle = add_solid(&mut scene, root, obstacle);
        let scale =
            if case % 5 == 0 { generate_point(&mut rng, 0.5).map(|scale| scale + 1.0) } else { [1.0; 3].into() };
        scene.node(obstacle).set_hpr(generate_point(&mut rng, 180.0)).set_scale(scale);
        let start = generate_point(&mut rng, 1.0).normalize_to(9.0);
        let shape = create_shape(&mut rng, case / 4 % 3, start);
        let direction = (generate_point(&mut rng, 2.0) - start).normalize();
        let hit = scene.sweep(root, &shape, direction * 20.0);

        let mover = add_solid(&mut scene, root, shape);
        let mut measure_depth = |travel: f32| {
            scene.node(mover).set_pos(direction * travel);
            scene.find_contacts(mover).first().map(|contact| contact.depth)
        };
        let free_travel = hit.map_or(20.0, |hit| hit.distance);
        for step in 1..=20 {
            let depth = measure_depth(free_travel * step as f32 / 20.0);
            assert!(depth.is_none_or(|depth| depth < 0.005), "case {case}: depth {depth:?} before {hit:?}");
        }
        if let Some(hit) = hit.filter(|hit| hit.normal.dot(direction) < -0.2) {
            assert!(measure_depth(hit.distance + 0.03).is_some(), "case {case}: nothing after {hit:?}");
            hit_count += 1;
        }
    }
    assert!(hit_count > 250, "{hit_count} hits");
}

#[test]
fn a_touching_shape_slides_over_the_inner_edges_of_a_mesh() {
    let (mut scene, root) = create_scene();
    add_solid(&mut scene, root, Shape::Mesh(Mesh::plane(20.0, 20.0, 20)));
    for shape in [Shape::sphere([-5.1, 0.3, 0.5], 0.5), Shape::cuboid([-5.1, 0.3, 0.5], 1.0)] {
        assert_eq!(scene.sweep(root, &shape, [10.0, 3.0, 0.0]), None, "{shape:?}");
        assert_eq!(scene.sweep(root, &shape, [0.0, 0.0, 1.0]), None, "{shape:?}");
        assert_near([scene.sweep(root, &shape, [1.0, 0.0, -1.0]).unwrap().distance], [0.0]);
    }
}

#[test]
fn a_mesh_gives_one_contact_for_each_surface_and_a_hit_for_each_crossing() {
    let (mut scene, root) = create_scene();
    add_solid(&mut scene, root, Shape::Mesh(Mesh::cube(10.0)));
    let contacts = scene.find_overlaps(root, &Shape::sphere([4.3, 4.2, -4.1], 1.0));
    let normals: Vec<[f32; 3]> = contacts.iter().map(|contact| contact.normal.into()).collect();
    crate::common::assert_rows_near(&normals, &[[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]]);

    let hits = scene.cast_ray_all(root, Ray::new([0.0, -8.0, 0.0], [0.0, 1.0, 0.0]));
    assert_eq!(hits.iter().map(|hit| (hit.distance, hit.normal.y)).collect::<Vec<_>>(), [(3.0, -1.0), (13.0, -1.0)]);
}

#[test]
fn rays_lines_and_segments_of_a_collider_hit_within_their_span() {
    let (mut scene, root) = create_scene();
    for y in [-4.0, 4.0, 8.0] {
        add_solid(&mut scene, root, Shape::sphere([0.0, y, 0.0], 1.0));
    }
    let cases = [
        (Shape::ray([0.0; 3], [1.0, 0.0, 0.0]), vec![3.0, 7.0]),
        (Shape::line([0.0; 3], [1.0, 0.0, 0.0]), vec![-5.0, 3.0, 7.0]),
        (Shape::segment([0.0; 3], [2.0, 0.0, 0.0]), vec![3.0]),
    ];
    for (shape, expected) in cases {
        let node = add_solid(&mut scene, root, shape);
        scene.node(node).set_h(90.0).set_scale(2.0);
        let positions: Vec<f32> = scene.find_contacts(node).iter().map(|contact| contact.point.y.round()).collect();
        assert_eq!(positions, expected);
    }
    assert_eq!(scene.find_overlaps(root, &Shape::sphere([0.0; 3], 1.0)), []);
}

#[test]
fn non_uniform_scale_makes_an_ellipsoid() {
    let (mut scene, root) = create_scene();
    let node = add_solid(&mut scene, root, Shape::sphere([0.0; 3], 1.0));
    scene.node(node).set_scale([4.0, 1.0, -0.5]);
    assert_near([scene.cast_ray(root, Ray::new([9.0, 0.0, 0.0], [-1.0, 0.0, 0.0])).unwrap().distance], [5.0]);
    assert_within([scene.find_overlaps(root, &Shape::sphere([4.5, 0.0, 0.0], 1.0))[0].depth], [0.5], 0.01);
    assert_eq!(scene.find_overlaps(root, &Shape::sphere([0.0, 0.0, 1.6], 1.0)), []);
}

#[test]
fn masks_subtrees_and_tangibility_filter_solids() {
    let (mut scene, root) = create_scene();
    let ball = Shape::sphere([0.0; 3], 1.0);
    let wall = scene.node(root).attach(Collider::new(ball.clone()).with_into_mask(1)).hide().id();
    let trigger = scene.node(root).attach(Collider::new(ball.clone()).with_into_mask(2).intangible()).id();
    let player = scene.node(root).attach(Collider::new(ball.clone()).with_from_mask(2).with_into_mask(0)).id();
    let sensor = add_solid(&mut scene, player, ball.clone());
    let other_tree = scene.new_root("other");
    add_solid(&mut scene, other_tree, ball.clone());

    let contacts = scene.find_contacts(player);
    assert_eq!(
        contacts.iter().map(|contact| (contact.node, contact.is_tangible)).collect::<Vec<_>>(),
        [(trigger, false)]
    );
    let find_nodes = |scene: &mut Scene, filter: CollisionFilter| -> Vec<NodeId> {
        scene.find_overlaps(filter, &ball).iter().map(|contact| contact.node).collect()
    };
    let filter = CollisionFilter::new(root);
    assert_eq!(find_nodes(&mut scene, filter), [wall, trigger, sensor]);
    assert_eq!(find_nodes(&mut scene, filter.excluding(player).tangible_only()), [wall]);
    assert_eq!(find_nodes(&mut scene, player.into()), [sensor]);
    scene.node(player).set_collide_mask(4);
    assert_eq!(find_nodes(&mut scene, filter.with_mask(4)), [player, sensor]);
    assert_eq!(scene.cast_ray(root, Ray::new([0.0, 0.0, 5.0], [0.0, 0.0, -1.0]).with_mask(2)).unwrap().node, trigger);
}

#[test]
fn an_effective_normal_replaces_the_reported_normal_only() {
    let (mut scene, root) = create_scene();
    let ramp = Solid { effective_normal: Some(Vec3::unit_z()), ..Shape::plane([0.0; 3], [3.0, 0.0, 4.0]).into() };
    scene.node(root).attach(Collider::new(ramp));
    let contact = scene.find_overlaps(root, &Shape::sphere([0.0; 3], 1.0))[0];
    assert_near(contact.normal, [0.0, 0.0, 1.0]);
    assert_near(contact.point - contact.interior_point, [0.6, 0.0, 0.8]);
}

#[test]
fn a_node_is_pushed_out_of_a_corner() {
    let (mut scene, root) = create_scene();
    for normal in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        add_solid(&mut scene, root, Shape::plane([0.0; 3], normal));
    }
    scene.node(root).attach(Collider::new(Shape::cuboid([0.0; 3], 10.0)).intangible());
    let parent = scene.node(root).attach_new_node("parent").set_h(90.0).set_scale(2.0).id();
    let node = scene.node(parent).attach_new_node("actor").id();
    add_solid(&mut scene, node, Shape::sphere([0.0; 3], 0.5));
    assert_near(scene.push_out_horizontally(node), [1.0, 1.0, 0.0]);
    assert_near(scene.push_out(node), [0.0, 0.0, 1.0]);
    assert_near(scene.get(node).get_net_pos(), [1.0; 3]);
}

#[test]
fn a_tracker_reports_each_entry_and_exit_once() {
    let (mut scene, root) = create_scene();
    let zone = Collider::new(Shape::sphere([0.0; 3], 1.0)).with_solid(Shape::cuboid([0.0; 3], 2.0));
    let zone = scene.node(root).attach(zone).id();
    let player = add_solid(&mut scene, root, Shape::sphere([0.0; 3], 0.5));
    let mut tracker = OverlapTracker::from_iter([player]);
    let exit = OverlapEvent::Exit { node: player, other: zone };
    for _ in 0..2 {
        scene.node(player).set_x(5.0);
        assert!(tracker.update(&mut scene).iter().all(|event| *event == exit));
        scene.node(player).set_x(1.2);
        assert!(
            matches!(tracker.update(&mut scene)[..], [OverlapEvent::Enter { contact, .. }] if contact.node == zone)
        );
        assert_eq!(tracker.update(&mut scene), []);
        assert_eq!(tracker.iter_touched(player).collect::<Vec<_>>(), [zone]);
    }
    scene.node(player).remove_node();
    assert_eq!(tracker.update(&mut scene), [exit]);
    assert_eq!(tracker.update(&mut scene), []);
}

#[test]
fn visible_geometry_can_be_solid_and_follows_mesh_edits() -> Result<()> {
    let (mut scene, root) = create_scene();
    let mesh = Mesh::cube(2.0);
    scene.node(root).attach(&mesh);
    scene.node(root).set_colliders_from_geoms();
    let ray = Ray::new([0.0, 0.0, 10.0], [0.0, 0.0, -1.0]);
    assert_eq!(scene.cast_ray(root, ray).unwrap().distance, 9.0);
    mesh.replace((*Mesh::cube(6.0).data()).clone())?;
    assert_eq!(scene.cast_ray(root, ray.with_length(8.0)).unwrap().distance, 7.0);
    Ok(())
}

#[test]
fn the_index_matches_brute_force_after_random_edits_and_frames() -> Result<()> {
    let mut rng = Rng::with_seed(2);
    let mut app = crate::common::create_test_app([4, 4]);
    let root = app.render;
    let cube = Mesh::cube(1.0);
    let mut nodes = Vec::new();
    for step in 0..3000 {
        let scene = &mut app.scene;
        nodes.retain(|&node| scene.contains(node));
        let [node, other] = [(); 2].map(|()| rng.choice(&nodes).copied());
        let parent = other.filter(|_| rng.u8(..3) == 0).unwrap_or(root);
        match (rng.u8(..12), node) {
            (0..4, Some(node)) => _ = scene.node(node).set_pos(generate_point(&mut rng, 4.0)),
            (4, Some(node)) => _ = scene.node(node).try_reparent_to(parent),
            (5, Some(node)) => scene.node(node).remove_node(),
            (6, Some(node)) if scene.node_count() < 200 => nodes.push(scene.node(node).copy_to(parent).id()),
            (7, Some(node)) if scene.node_count() < 200 => {
                nodes.extend(scene.node(node).try_instance_to(parent).map(|node| node.id()))
            }
            (8, Some(node)) => _ = scene.node(node).clear_collider(),
            (9, Some(node)) => _ = scene.node(node).set_collider(Shape::sphere([0.0; 3], 1.0)).add_geom(&cube),
            (10, Some(node)) if step % 4 == 0 => _ = scene.node(node).detach_node(),
            _ => nodes.push(add_solid(scene, parent, Shape::sphere([0.0; 3], 1.0))),
        }
        if step % 70 == 0 {
            app.render_frame()?;
        }
        if step % 3 == 0 {
            let center = generate_point(&mut rng, 4.0);
            let contacts = app.scene.find_overlaps(root, &Shape::sphere(center, 2.0));
            let mut actual: Vec<NodeId> = contacts.iter().map(|contact| contact.node).collect();
            let mut expected = app.scene.get(root).find_all("**/collider");
            expected.retain(|&id| {
                app.scene.get(id).get_collider().is_some() && app.scene.get(id).get_net_pos().distance(center) <= 3.0
            });
            actual.sort();
            expected.sort();
            assert_eq!(actual, expected, "step {step}");
        }
    }
    Ok(())
}

#[test]
fn extreme_values_never_panic_or_produce_non_finite_contacts() {
    const VALUES: [f32; 10] = [0.0, 1.0, -1.0, 0.5, 1e-30, 1e9, 1e17, 3e38, f32::INFINITY, f32::NAN];
    let mut rng = Rng::with_seed(3);
    let mut generate_value = || if rng.u8(..4) == 0 { VALUES[rng.usize(..VALUES.len())] } else { rng.f32() };
    for case in 0..3000_usize {
        let (mut scene, root) = create_scene();
        let nodes = [case % 9, case / 9 % 9].map(|kind| {
            let [first, second, third, scale] = [(); 4].map(|()| [(); 3].map(|()| generate_value()));
            let shape = match kind {
                0 => Shape::sphere(first, second[0]),
                1 => Shape::inverted_sphere(first, second[0]),
                2 => Shape::capsule(first, second, third[0]),
                3 => Shape::cuboid(first, second),
                4 => Shape::plane(first, second),
                5 => Shape::ray(first, second),
                6 => Shape::line(first, second),
                7 => Shape::segment(first, second),
                _ => Shape::Mesh(
                    Mesh::new(MeshData::new(Primitive::Triangles).with_column("vertex", [first, second, third]))
                        .unwrap(),
                ),
            };
            let node = add_solid(&mut scene, root, shape.clone());
            scene.node(node).set_scale(if case % 2 == 0 { scale } else { [1.0; 3] });
            (node, shape)
        });
        let [origin, motion] = [(); 2].map(|()| [(); 3].map(|()| generate_value()));
        let mut contacts = scene.find_contacts(nodes[0].0);
        contacts.extend(scene.cast_ray_all(root, Ray::new(origin, motion)));
        contacts.extend(scene.sweep(root, &nodes[0].1, motion));
        for contact in contacts {
            assert!(
                [contact.depth, contact.distance, contact.normal.magnitude()].iter().all(|value| value.is_finite()),
                "case {case}: {contact:?}"
            );
        }
        let mut character = Character::new(nodes[0].0, generate_value(), generate_value());
        [character.step_height, character.gravity, character.max_slope] = [(); 3].map(|()| generate_value());
        for _ in 0..2 {
            character.update(&mut scene, motion, generate_value());
        }
        scene.push_out(nodes[0].0);
        assert!(!scene.get(nodes[0].0).get_pos().magnitude().is_nan(), "case {case}");
    }
}

#[test]
fn backgrounds_and_particles_get_no_colliders_from_their_geoms() {
    let (mut scene, root) = create_scene();
    scene.node(root).attach(Sky::new(root));
    #[cfg(feature = "particles")]
    scene.node(root).attach(Emitter::default());
    let cube = scene.node(root).attach(&Mesh::cube(1.0)).set_bounds(Bounds::EVERYWHERE).id();
    scene.node(root).set_colliders_from_geoms();

    let mut solid_nodes = scene.get(root).find_all("**");
    solid_nodes.retain(|&id| scene.get(id).get_collider().is_some());
    assert_eq!(solid_nodes, [cube]);
}
