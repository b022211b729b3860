//! Times ray casts and collision queries: `cargo bench --bench picking`. It measures CPU time, so other processes have little effect.

use ailurus::prelude::*;
use ailurus::scene::pick::Ray;
use cpu_time::ThreadTime;
use fastrand::Rng;

const RAY_COUNT: usize = 20_000;
const NODE_COUNT: usize = 100_000;

fn generate_random_point(rng: &mut Rng, extent: f32) -> Vec3 {
    [(); 3].map(|()| (2.0 * rng.f32() - 1.0) * extent).into()
}

/// Picks from random directions at a scene within `extent` of the origin, calling `edit_scene` before each ray.
fn measure_rays(
    name: &str,
    scene: &mut Scene,
    root: NodeId,
    extent: f32,
    edit_scene: impl FnMut(&mut Scene, &mut Rng),
) {
    measure_queries(name, scene, extent, edit_scene, |scene, ray, _| scene.pick(root, ray).is_some());
}

/// Times `run_query`, which gets a ray from a random direction and a point on it, and returns whether it hit anything.
fn measure_queries(
    name: &str,
    scene: &mut Scene,
    extent: f32,
    mut edit_scene: impl FnMut(&mut Scene, &mut Rng),
    mut run_query: impl FnMut(&mut Scene, Ray, Vec3) -> bool,
) {
    let mut rng = Rng::with_seed(1);
    let mut cast_ray = |scene: &mut Scene| {
        edit_scene(scene, &mut rng);
        let origin = generate_random_point(&mut rng, 1.0).normalize_to(3.0 * extent);
        let target = generate_random_point(&mut rng, 0.5 * extent);
        let ray = Ray::new(origin, target - origin).with_back_faces();
        let start = ThreadTime::now();
        let is_hit = run_query(scene, ray, target);
        (start.elapsed().as_secs_f64() * 1e6, is_hit)
    };
    let (first_time, _) = cast_ray(scene);
    let (mut times, hits): (Vec<f64>, Vec<bool>) = (0..RAY_COUNT).map(|_| cast_ray(scene)).unzip();
    times.sort_by(f64::total_cmp);
    let mean = times.iter().sum::<f64>() / RAY_COUNT as f64;
    let hit_count = hits.iter().filter(|&&hit| hit).count();
    let p99_time = times[RAY_COUNT * 99 / 100];
    let max_time = times[RAY_COUNT - 1].max(first_time) / 1000.0;
    println!("{name:<48} {mean:>7.1} µs {p99_time:>7.1} µs {max_time:>7.1} ms {:>5}%", 100 * hit_count / RAY_COUNT);
}

fn create_scene() -> (Scene, NodeId) {
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    (scene, root)
}

#[cfg(feature = "collision")]
fn measure_collisions() {
    let (mut scene, root) = create_scene();
    let mut rng = Rng::with_seed(3);
    let shapes = [
        Shape::sphere([0.0; 3], 0.6),
        Shape::capsule([0.0; 3], [0.0, 0.0, 1.0], 0.4),
        Shape::cuboid([0.0; 3], 1.0),
        Shape::Mesh(Mesh::cube(1.0)),
    ];
    let add_solid = |shape: &Shape| {
        let [pos, hpr] = [100.0, 180.0].map(|extent| generate_random_point(&mut rng, extent));
        scene.node(root).attach(Collider::new(shape.clone())).set_pos_hpr(pos, hpr).id()
    };
    let nodes: Vec<NodeId> = shapes.iter().cycle().take(NODE_COUNT).map(add_solid).collect();
    let player = scene.node(root).attach_new_node("player").id();
    let mut measure = |name: &str, moving_count: usize, run_query: &mut dyn FnMut(&mut Scene, Ray, Vec3) -> bool| {
        let move_solids = |scene: &mut Scene, rng: &mut Rng| move_nodes(scene, &nodes[..moving_count], rng);
        measure_queries(&format!("100,000 solids, {name}"), &mut scene, 100.0, move_solids, run_query);
    };
    let mut test_overlap =
        |scene: &mut Scene, _, point| !scene.find_overlaps(root, &Shape::sphere(point, 2.0)).is_empty();
    measure("overlaps of a sphere", 0, &mut test_overlap);
    measure("nearest hit of a ray", 0, &mut |scene, ray, _| scene.cast_ray(root, ray).is_some());
    measure("all hits of a ray", 0, &mut |scene, ray, _| !scene.cast_ray_all(root, ray).is_empty());
    measure("a capsule swept by 10", 0, &mut |scene, ray, point| {
        let capsule = Shape::capsule(point, point + Vec3::unit_z(), 0.5);
        scene.sweep(root, &capsule, ray.direction.normalize_to(10.0)).is_some()
    });
    measure("a step of a character", 0, &mut |scene, ray, point| {
        let mut character = Character::new(scene.node(player).set_pos(point).id(), 0.5, 2.0);
        character.update(scene, ray.direction.normalize_to(10.0), 0.1);
        character.is_on_ground() || !character.contacts().is_empty()
    });
    measure("overlaps after 10 moves", 10, &mut test_overlap);
}

/// Moves each of `nodes` a short distance.
fn move_nodes(scene: &mut Scene, nodes: &[NodeId], rng: &mut Rng) {
    for &node in nodes {
        let pos = scene.get(node).get_pos() + generate_random_point(rng, 1.0);
        scene.node(node).set_pos(pos);
    }
}

fn main() -> Result<()> {
    println!("{:<48} {:>10} {:>10} {:>10} {:>6}", "", "mean", "99%", "worst", "hits");
    let (mut scene, root) = create_scene();
    let mut rng = Rng::with_seed(2);
    let cube = Mesh::cube(1.0);
    let add_cube = |_| {
        scene
            .node(root)
            .attach(&cube)
            .set_pos_hpr(generate_random_point(&mut rng, 100.0), generate_random_point(&mut rng, 180.0))
            .id()
    };
    let nodes: Vec<NodeId> = (0..NODE_COUNT).map(add_cube).collect();
    measure_rays("100,000 cubes", &mut scene, root, 100.0, |_, _| ());
    measure_rays("100,000 cubes, 10 move a little before each ray", &mut scene, root, 100.0, |scene, rng| {
        move_nodes(scene, &nodes[..10], rng);
    });
    measure_rays("100,000 cubes, any 10 move far before each ray", &mut scene, root, 100.0, |scene, rng| {
        for _ in 0..10 {
            scene.node(nodes[rng.usize(..NODE_COUNT)]).set_pos(generate_random_point(rng, 100.0));
        }
    });

    let (mut scene, root) = create_scene();
    let terrain = Mesh::plane(200.0, 200.0, 708);
    let displace_vertex = |[x, y, z]: &mut [f32; 3]| *z = 9.0 * (0.1 * *x).sin() * (0.13 * *y).cos() + (*x + *y).sin();
    terrain.edit(|data| data.rows_mut("vertex").into_iter().flatten().for_each(displace_vertex))?;
    scene.node(root).attach(&terrain);
    measure_rays("1,002,528 triangles in one mesh", &mut scene, root, 100.0, |_, _| ());

    let (mut scene, root) = create_scene();
    let loader = Loader::default();
    scene.node(root).attach(&loader.load_model("red-panda")?).set_z(-3.0).loop_clip("walk")?;
    measure_rays("7,600 skinned triangles, a new pose each ray", &mut scene, root, 6.0, |scene, _| scene.animate(0.01));

    #[cfg(feature = "collision")]
    measure_collisions();
    Ok(())
}
