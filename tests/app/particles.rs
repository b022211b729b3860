//! Particle systems: births, motion, and how they are drawn.

use ailurus::prelude::*;
use ailurus::scene::particles::Particle;

use crate::common::{
    assert_images_match, assert_near, assert_rgb_near, assert_within, capture_center_pixel, count_pixels,
    create_test_app, get_rgb,
};

fn simulate(emitter: Emitter, time_step: f32, step_count: usize) -> Vec<Particle> {
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    let node = scene.node(root).attach(emitter).id();
    (0..step_count).for_each(|_| scene.animate(time_step));
    scene.get(node).get_particles().to_vec()
}

/// One white, opaque and motionless particle of size 2 that lives for 4 seconds.
fn create_single_particle() -> Emitter {
    Emitter { speed: 0.0..=0.0, lifetime: 4.0..=4.0, sizes: vec![2.0], colors: vec![[1.0; 4]], ..Emitter::burst(1) }
}

/// Creates a view of 8 by 8 units in 32 by 32 pixels, with an untextured `emitter` at its centre.
fn create_view(emitter: Emitter) -> (App, NodeId) {
    let mut app = create_test_app([32, 32]);
    app.scene.node(app.camera).set_y(-10.0).set_lens(Lens::orthographic(8.0, 8.0).with_near_far(1.0, 100.0));
    let node = app.scene.node(app.render).attach(emitter).set_texture_off().id();
    app.step(1e-4);
    (app, node)
}

fn count_lit_pixels(app: &mut App) -> Result<usize> {
    Ok(32 * 32 - count_pixels(&app.capture()?, [0; 3]))
}

#[test]
fn rates_bursts_duration_and_capacity_decide_the_count() {
    let base = Emitter { rate: 10.0, lifetime: 9.0..=9.0, ..Emitter::default() };
    let count = |emitter: Emitter| simulate(emitter, 0.125, 17).len();
    assert_eq!(count(base.clone()), 21);
    assert_eq!(count(Emitter { lifetime: 1.0..=1.0, ..base.clone() }), 10);
    assert_eq!(count(Emitter { duration: 0.55, ..base.clone() }), 5);
    assert_eq!(count(Emitter { max_count: 7, ..base.clone() }), 7);
    let bursts = vec![Burst::once(1.0, 100), Burst::every(0.5, 3), Burst::once(5.0, 1000)];
    assert_eq!(count(Emitter { rate: 0.0, bursts: bursts.clone(), ..base.clone() }), 115);
    assert_eq!(count(Emitter { rate: 0.0, bursts, duration: 1.0, ..base }), 109);
}

#[test]
fn a_seed_repeats_the_particles_at_any_frame_rate() {
    let emitter = Emitter {
        rate: 101.3,
        lifetime: 0.5..=1.5,
        shape: EmitterShape::Sphere(1.0),
        speed: 1.0..=5.0,
        forces: vec![Force::Acceleration([0.0, 1.0, -9.0]), Force::Drag(0.7)],
        seed: 7,
        ..Emitter::default()
    };
    let expected = simulate(emitter.clone(), 4.0, 1);
    assert!(expected.len() > 80);
    let actual = simulate(emitter.clone(), 1.0 / 64.0, 256);
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_near(actual.position, expected.position.into());
    }
    assert_ne!(simulate(Emitter { seed: 8, ..emitter.clone() }, 4.0, 1), expected);

    let jittered = Emitter { forces: vec![Force::Jitter(1.0)], ..emitter };
    assert_eq!(simulate(jittered.clone(), 0.02, 50), simulate(jittered, 0.02, 50));
}

#[test]
fn shapes_and_cones_bound_positions_and_velocities() {
    let sample =
        |shape, direction| simulate(Emitter { shape, direction, spread: 20.0..=30.0, ..Emitter::burst(500) }, 1e-6, 1);
    let cases = [
        (EmitterShape::Sphere(2.0), [4.0; 3], 1.5),
        (EmitterShape::SphereSurface(2.0), [4.0; 3], 2.0),
        (EmitterShape::Disc(3.0), [6.0, 6.0, 0.0], 2.0),
        (EmitterShape::Ring(3.0), [6.0, 6.0, 0.0], 3.0),
        (EmitterShape::Box([0.0, 4.0, 0.0]), [0.0, 4.0, 0.0], 1.0),
    ];
    for (shape, expected_size, expected_radius) in cases {
        let particles = sample(shape, None);
        assert_within(
            Bounds::from_points(particles.iter().map(|particle| particle.position)).size(),
            expected_size,
            0.5,
        );
        let mean_radius = particles.iter().map(|particle| particle.position.magnitude()).sum::<f32>() / 500.0;
        assert_within([mean_radius], [expected_radius], 0.1);
        assert!(particles.iter().all(|particle| particle.velocity.dot(particle.position.normalize()) > 0.999));
    }
    for particle in sample(EmitterShape::Point, Some([3.0, 0.0, 0.0])) {
        assert_within([particle.velocity.x.acos().to_degrees()], [25.0], 5.01);
    }
}

#[test]
fn forces_move_particles() {
    let advance = |force, velocity| {
        let emitter = Emitter {
            shape: EmitterShape::Ring(2.0),
            velocity,
            forces: vec![force],
            bursts: vec![Burst::once(0.0, 200)],
            ..create_single_particle()
        };
        simulate(emitter, 0.01, 100)
    };
    assert_near([advance(Force::Acceleration([0.0, 0.0, -10.0]), [0.0, 0.0, 3.0])[0].position.z], [-2.0]);
    assert_near([advance(Force::Drag(2.0), [0.0, 0.0, 4.0])[0].position.z], [2.0 * (1.0 - (-2_f32).exp())]);
    let attracted = advance(Force::Attractor { center: [0.0; 3], strength: 2.0 }, [0.0; 3])[0];
    assert_within([attracted.position.magnitude()], [1.0], 0.02);
    let swirled = advance(Force::Vortex { axis: [0.0, 0.0, 1.0], strength: 3.0 }, [0.0; 3])[0];
    assert_within([swirled.position.magnitude(), swirled.position.cross(swirled.velocity).z], [2.0, 6.0], 0.15);
    let bounced = advance(Force::Floor { height: -1.0, restitution: 0.5 }, [0.0, 0.0, -2.0])[0];
    assert_within([bounced.position.z, bounced.velocity.z], [-0.5, 1.0], 0.03);
    let compute_deviation = |particles: Vec<Particle>| {
        (particles.iter().map(|particle| particle.velocity.x.powi(2)).sum::<f32>() / 200.0).sqrt()
    };
    assert_within([compute_deviation(advance(Force::Jitter(3.0), [0.0; 3]))], [3.0], 0.4);
    assert_within([compute_deviation(advance(Force::Turbulence { strength: 1.0, size: 1.0 }, [0.0; 3]))], [0.7], 0.2);
}

#[test]
fn a_moving_emitter_leaves_an_even_line_unless_it_is_local() {
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    let node = scene
        .node(root)
        .attach(Emitter { rate: 4.0, speed: 0.0..=0.0, lifetime: 9.0..=9.0, ..Emitter::default() })
        .id();
    scene.animate(0.125);
    scene.node(node).set_x(8.0);
    scene.animate(1.0);
    let get_positions =
        |scene: &Scene| scene.get(node).get_particles().iter().map(|particle| particle.position.x).collect::<Vec<_>>();
    assert_eq!(get_positions(&scene), [1.0, 3.0, 5.0, 7.0]);
    scene.node(node).edit_emitter(|emitter| emitter.is_local = true).set_x(20.0).emit_particles(1);
    assert_eq!(get_positions(&scene), [-7.0, -5.0, -3.0, -1.0, 0.0]);
    assert_eq!(scene.node(node).restart_emitter().advance_particles(0.5).get().get_particles().len(), 2);
}

#[test]
fn a_finished_burst_removes_its_node() -> Result<()> {
    let (mut app, node) = create_view(Emitter { bursts: vec![Burst::once(1.0, 5)], ..create_single_particle() });
    assert_eq!((count_lit_pixels(&mut app)?, app.stats().draw_calls), (0, 0));
    app.step(2.0);
    assert_eq!(count_lit_pixels(&mut app)?, 64);
    assert_eq!(app.scene.pick(app.render, Ray::new([0.0, -5.0, 0.0], [0.0, 1.0, 0.0])), None);
    app.step(3.5);
    assert!(!app.scene.contains(node));
    Ok(())
}

#[test]
fn colour_size_and_frame_follow_the_life_of_a_sprite() -> Result<()> {
    let colors = vec![[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]];
    let (mut app, node) =
        create_view(Emitter { colors, sizes: vec![1.0, 5.0], aspect_ratios: vec![1.5], ..create_single_particle() });
    app.step(1.0);
    assert_rgb_near(capture_center_pixel(&mut app)?, [128, 128, 0]);
    assert_eq!(count_lit_pixels(&mut app)?, 8 * 12);
    app.step(2.0);
    app.scene.node(app.camera).set_pos([10.0, 0.0, 0.0]).set_h(90.0);
    assert_rgb_near(capture_center_pixel(&mut app)?, [0, 64, 64]);
    assert_eq!(count_lit_pixels(&mut app)?, 16 * 24);

    let sheet = Texture::from_fn(8, 8, |x, y| [x as u8 / 4 * 255, y as u8 / 4 * 255, 255, 255])?;
    app.scene
        .node(node)
        .set_texture(&sheet)
        .restart_emitter()
        .edit_emitter(|emitter| *emitter = Emitter { frames: [2, 2], ..create_single_particle() });
    app.step(0.5);
    for expected in [[0, 255, 255], [255, 255, 255], [0, 0, 255], [255, 0, 255]] {
        assert_rgb_near(capture_center_pixel(&mut app)?, expected);
        app.step(1.0);
    }
    Ok(())
}

#[test]
fn a_sprite_spins_clockwise() -> Result<()> {
    let (mut app, _) = create_view(Emitter {
        sizes: vec![6.0],
        aspect_ratios: vec![0.2],
        rotation: 15.0..=15.0,
        spin: 30.0..=30.0,
        ..create_single_particle()
    });
    app.step(1.0);
    let image = app.capture()?;
    assert_eq!([get_rgb(&image, 22, 9), get_rgb(&image, 9, 9)], [[255; 3], [0; 3]]);
    Ok(())
}

#[test]
fn world_particles_stay_put_when_their_node_moves_after_the_step() -> Result<()> {
    let (mut app, node) = create_view(create_single_particle());
    let expected = app.capture()?;
    app.scene.node(node).set_pos_hpr([500.0, 0.0, 3.0], [120.0, 10.0, 0.0]);
    assert_images_match(&app.capture()?, &expected);
    app.render_frame()?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    Ok(())
}

#[test]
fn mesh_particles_are_lit_like_nodes() -> Result<()> {
    let mesh = Mesh::sphere(1.0);
    let (mut app, node) =
        create_view(Emitter { mesh: Some(mesh.clone()), velocity: [1.0, 0.0, 0.0], ..create_single_particle() });
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3])).set_hpr([40.0, -30.0, 0.0]).id();
    app.scene.node(app.render).set_light(sun);
    app.scene.node(node).set_h(70.0);
    app.step(1.0);
    let actual = app.capture()?;
    app.scene.node(node).remove_node();
    app.scene.node(app.render).attach(&mesh).set_x(1.0).set_scale(2.0);
    assert_images_match(&actual, &app.capture()?);
    assert!(count_lit_pixels(&mut app)? > 100);
    Ok(())
}

#[test]
fn a_trail_covers_its_duration_behind_the_particle() -> Result<()> {
    let emitter = Emitter {
        sizes: vec![1.0],
        velocity: [2.0, 0.0, 0.0],
        trail: Some(Trail::new(1.0)),
        ..create_single_particle()
    };
    let (mut app, _) = create_view(emitter);
    app.step(1.55);
    let image = app.capture()?;
    let [before_end, tail, neck, head] = [19, 22, 25, 28].map(|x| get_rgb(&image, x, 16)[0]);
    assert!(before_end == 0 && 0 < tail && tail < neck && neck < head, "{before_end} {tail} {neck} {head}");
    assert_eq!(get_rgb(&image, 24, 12), [0; 3]);
    Ok(())
}

#[test]
fn soft_particles_fade_in_front_of_a_surface() -> Result<()> {
    for (sample_count, is_perspective, has_stencil) in [(0, false, false), (4, true, false), (4, true, true)] {
        let (mut app, node) = create_view(Emitter { softness: 2.0, ..create_single_particle() });
        app.settings.msaa = sample_count;
        if is_perspective {
            app.scene.node(app.camera).set_lens(Lens::default());
        }
        assert_rgb_near(capture_center_pixel(&mut app)?, [255; 3]);
        let wall = app.scene.node(app.render).attach(&Mesh::card(9.0, 9.0)).set_y(0.5).set_color([0.0; 3]).id();
        if has_stencil {
            app.scene.node(wall).set_stencil(Stencil::new(Compare::Always, 1));
        }
        assert_rgb_near(capture_center_pixel(&mut app)?, [64; 3]);
        app.scene.node(node).edit_emitter(|emitter| emitter.softness = 0.0);
        assert_rgb_near(capture_center_pixel(&mut app)?, [255; 3]);
    }
    Ok(())
}

#[test]
fn sorted_particles_are_drawn_from_the_farthest() -> Result<()> {
    let colors = vec![[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]];
    let (mut app, node) = create_view(Emitter { colors, velocity: [0.0, -1.0, 0.0], ..create_single_particle() });
    app.step(2.0);
    app.scene.node(node).emit_particles(1);
    assert_rgb_near(capture_center_pixel(&mut app)?, [255, 0, 0]);
    let camera = app.camera;
    app.scene.node(node).edit_emitter(|emitter| emitter.sort_camera = Some(camera));
    assert_rgb_near(capture_center_pixel(&mut app)?, [128, 128, 0]);
    app.scene.node(node).edit_emitter(|emitter| emitter.is_additive = true);
    assert_rgb_near(capture_center_pixel(&mut app)?, [255, 128, 0]);
    Ok(())
}

#[test]
fn custom_shaders_receive_positions_colours_and_ages() -> Result<()> {
    let cg = "void vshader(float4 vtx_position : POSITION, float4 vtx_color : COLOR, float4 vtx_particle, uniform float4x4 mat_modelproj,
            out float4 l_position : POSITION, out float4 l_color : COLOR) {
            l_position = mul(mat_modelproj, vtx_position);
            l_color = float4(vtx_color.r, vtx_particle.x, 0, 1);
        }
        void fshader(float4 l_color : COLOR, out float4 o_color : COLOR) { o_color = l_color; }";
    let glsl = "#shader vertex
        #version 150
        uniform mat4 p3d_ModelViewProjectionMatrix;
        in vec4 p3d_Vertex, p3d_Color, particle;
        out vec4 color;
        void main() { gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; color = vec4(p3d_Color.r, particle.x, 0, 1); }
        #shader fragment
        #version 150
        in vec4 color;
        out vec4 result;
        void main() { result = vec4(color.rgb, min(gl_FragCoord.z * 1e6, 1.0)); }";
    for shader in [Shader::from_cg("age.cg", cg)?, Shader::from_glsl("age.glsl", glsl)?] {
        let (mut app, node) =
            create_view(Emitter { colors: vec![[0.5; 4]], softness: 1.0, ..create_single_particle() });
        app.scene.node(node).set_shader(&shader);
        app.step(1.0);
        assert_rgb_near(capture_center_pixel(&mut app)?, [128, 64, 0]);
        assert_eq!(count_lit_pixels(&mut app)?, 64);
    }
    Ok(())
}

#[test]
fn each_emitter_is_one_call_and_matches_the_unbatched_image() -> Result<()> {
    let (mut app, _) = create_view(Emitter { rate: 0.0, ..Emitter::default() });
    for seed in 0..10 {
        let emitter =
            Emitter { seed, sizes: vec![0.3], speed: 0.5..=3.0, ..Emitter::burst(if seed == 0 { 5000 } else { 20 }) };
        app.scene.node(app.render).attach(emitter).set_pos([0.5 * seed as f32 - 2.0, seed as f32, 0.0]);
    }
    app.step(0.5);
    let batched = app.capture()?;
    assert_eq!(app.stats().draw_calls, 10);
    app.settings.batching = false;
    assert_images_match(&batched, &app.capture()?);
    Ok(())
}

#[test]
fn a_copy_has_its_own_emitter_and_particles() -> Result<()> {
    let (mut app, original) = create_view(create_single_particle());
    assert_eq!(count_lit_pixels(&mut app)?, 64);
    let copy = app.scene.node(original).copy_to(app.render).set_x(3.0).id();
    assert_eq!(app.scene.get(copy).get_emitter(), Some(&create_single_particle()));
    assert_eq!(app.scene.get(copy).get_particles(), []);

    app.step(1e-4);
    app.scene.node(copy).edit_emitter(|emitter| emitter.sizes = vec![1.0]);
    assert_eq!(count_lit_pixels(&mut app)?, 64 + 16);
    app.scene.node(original).remove_node();
    assert_eq!(count_lit_pixels(&mut app)?, 16);
    Ok(())
}

#[test]
fn instances_share_an_emitter_that_outlives_the_original() -> Result<()> {
    let (mut app, original) = create_view(Emitter { is_local: true, ..create_single_particle() });
    let [first_instance, second_instance] = [-3.0, 3.0].map(|x| {
        let parent = app.scene.node(app.render).attach_new_node("parent").set_x(x).id();
        app.scene.node(original).instance_to(parent).id()
    });
    app.scene.node(first_instance).edit_emitter(|emitter| emitter.sizes = vec![1.0]);
    assert_eq!(count_lit_pixels(&mut app)?, 3 * 16);

    app.scene.node(original).remove_node();
    app.scene.node(second_instance).edit_emitter(|emitter| emitter.sizes = vec![2.0]);
    assert_eq!(count_lit_pixels(&mut app)?, 2 * 64);
    app.scene.animate(5.0);
    assert!(!app.scene.contains(first_instance) && !app.scene.contains(second_instance));
    Ok(())
}

#[test]
fn mesh_particles_cast_shadows_and_their_trails_do_not() -> Result<()> {
    let emitter = Emitter { mesh: Some(Mesh::cube(1.0)), trail: Some(Trail::new(0.5)), ..create_single_particle() };
    let (mut app, node) = create_view(emitter);
    app.render_frame()?;
    let [particles, trails] =
        ["particles", "trails"].map(|name| app.scene.get(app.scene.get(node).find(name).unwrap()));
    assert!(!particles.is_hidden_from(Shadows::MASK));
    assert!(trails.is_hidden_from(Shadows::MASK) && !trails.is_hidden());
    Ok(())
}

#[test]
fn extreme_settings_neither_panic_nor_hang() -> Result<()> {
    const VALUES: [f32; 8] = [0.0, -1.0, 1e-30, 1e9, 3e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut rng = fastrand::Rng::with_seed(5);
    let mut value = || if rng.u8(..4) == 0 { VALUES[rng.usize(..VALUES.len())] } else { rng.f32() };
    let (mut app, _) = create_view(create_single_particle());
    for case in 0..150 {
        let emitter = Emitter {
            rate: value(),
            bursts: vec![Burst { time: value(), count: value() as usize, interval: Some(value()) }],
            duration: value(),
            max_count: 20,
            lifetime: value()..=value(),
            shape: EmitterShape::Sphere(value()),
            direction: Some([value(), value(), value()]),
            spread: value()..=value(),
            forces: vec![
                Force::Drag(value()),
                Force::Vortex { axis: [value(); 3], strength: value() },
                Force::Turbulence { strength: value(), size: value() },
            ],
            colors: vec![[value(); 4]; case % 3],
            sizes: vec![value(); case % 4],
            frames: [value() as u32; 2],
            mesh: (case % 5 == 0).then(|| Mesh::new(MeshData::new(Primitive::Points)).unwrap()),
            trail: (case % 2 == 0).then(|| Trail {
                duration: value(),
                width: value(),
                segment_count: value() as usize,
            }),
            softness: value(),
            ..Emitter::default()
        };
        let node = app
            .scene
            .node(app.render)
            .attach(emitter)
            .set_scale(value())
            .emit_particles(value() as usize)
            .advance_particles(value())
            .id();
        app.scene.animate(value());
        assert!(app.scene.node(node).emit_particles(3).get().get_particles().len() <= 20);
        app.render_frame()?;
        app.scene.node(node).remove_node();
    }
    Ok(())
}
