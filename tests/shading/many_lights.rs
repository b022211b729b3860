//! Clustered lighting: its image against unrolled and unculled lighting, light sets, and costs by their counters.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::common::{self, compare_images};
use crate::support::*;

/// A scene with more direct lights than this is clustered.
pub const MAX_UNROLLED_LIGHTS: usize = 8;

/// Enables enough black lights on the root to make the scene clustered.
pub fn add_black_lights(app: &mut App) {
    for _ in 0..=MAX_UNROLLED_LIGHTS {
        add_light(app, Light::point([0.0; 3]), [0.0, -1.0, 0.0]);
    }
}

fn generate_vector(rng: &mut Rng, min: f32, max: f32) -> [f32; 3] {
    [(); 3].map(|()| min + (max - min) * rng.f32())
}

/// Creates a point light or a spotlight, or rarely a directional light.
pub fn generate_light(rng: &mut Rng, max_intensity: f32) -> Light {
    let color = generate_vector(rng, 0.0, max_intensity);
    let cone_angle = 20.0 + 150.0 * rng.f32();
    let mut light = match rng.u8(..16) {
        0 => Light::directional(color.map(|channel| 0.2 * channel)),
        1..8 => Light::point(color),
        _ => Light::spot(color, cone_angle).with_exponent(5.0 * rng.f32()),
    };
    light.inner_angle = rng.bool().then_some(0.2 * cone_angle);
    light.specular_color = rng.bool().then(|| Vec3::from(generate_vector(rng, 0.0, max_intensity)).extend(1.0));
    match rng.u8(..8) {
        0 => light.with_attenuation([4.0, 0.0, 0.0]),
        1 => light.with_attenuation([0.5, 0.2, 2.0]),
        _ => light.with_attenuation([1.0, 0.1, 0.1]).with_range(1.0 + 6.0 * rng.f32()),
    }
}

/// A floor with spheres of each shading model in a random tree, under a random camera.
struct RandomScene {
    app: App,
    rng: Rng,
    /// The root, and then the nodes with meshes.
    nodes: Vec<NodeId>,
    lights: Vec<NodeId>,
}

impl RandomScene {
    fn new(seed: u64) -> Self {
        let mut app = common::create_test_app([64, 48]);
        let mut rng = Rng::with_seed(seed);
        let materials = [
            Material::new().with_specular([0.5; 3]).with_shininess(20.0),
            Material::metallic_roughness([0.8; 3], 0.2, 0.5),
        ];
        let floor = app.scene.node(app.render).attach(&Mesh::card(30.0, 30.0)).set_p(-90.0).id();
        app.scene.node(floor).set_material(&materials[seed as usize % 2]);
        let mut nodes = vec![app.render, floor];
        let sphere = Mesh::sphere(1.2);
        for index in 0..8 {
            let parent = nodes[rng.usize(..nodes.len())];
            let [x, y, _] = generate_vector(&mut rng, -5.0, 5.0);
            let node = app.scene.node(app.render).attach(&sphere).set_pos([x, y, 1.0]).id();
            app.scene.node(node).set_material(&materials[index % 2]).wrt_reparent_to(parent);
            nodes.push(node);
        }
        let mut scene = Self { app, rng, nodes, lights: Vec::new() };
        scene.move_camera();
        scene
    }

    fn move_camera(&mut self) {
        let [x, y, _] = generate_vector(&mut self.rng, -8.0, 8.0);
        let lens = match self.rng.u8(..3) {
            0 => Lens::orthographic(14.0, 10.0).with_near_far(-10.0, 50.0),
            _ => Lens::perspective(40.0 + 60.0 * self.rng.f32()).with_near_far(0.1, 100.0),
        };
        let height = 2.5 + 4.0 * self.rng.f32();
        self.app.scene.node(self.app.camera).set_lens(lens).set_pos([x, y, height]).look_at([0.0; 3]);
    }

    fn add_random_light(&mut self, max_intensity: f32) {
        let [x, y, z] = generate_vector(&mut self.rng, -7.0, 7.0);
        let light = generate_light(&mut self.rng, max_intensity);
        self.lights.push(add_light(&mut self.app, light, [x, y, 0.5 + 0.4 * z.abs()]));
    }

    /// Edits the light set of a node other than the root.
    fn edit_light_set(&mut self) {
        let light = self.lights[self.rng.usize(..self.lights.len())];
        let mut node = self.app.scene.node(self.nodes[self.rng.usize(1..self.nodes.len())]);
        node.with_priority(self.rng.i32(-1..=1));
        match self.rng.u8(..8) {
            0 => node.set_light_off().set_light(light),
            1 => node.clear_light(),
            2 => node.clear_one_light(light),
            3 | 4 => node.set_light(light),
            _ => node.set_one_light_off(light),
        };
    }
}

#[test]
fn clustered_and_unrolled_lights_give_the_same_image() -> Result<()> {
    for seed in 0..4 {
        let mut scene = RandomScene::new(seed);
        for _ in 0..MAX_UNROLLED_LIGHTS {
            scene.add_random_light(1.5);
        }
        for _ in 0..6 {
            scene.edit_light_set();
        }
        // A node without any light shows its base colour, so one light stays on everywhere.
        let ambient_light = scene.app.scene.node(scene.app.render).attach(Light::ambient([0.05; 3])).id();
        scene.app.scene.node(scene.app.render).with_priority(2).set_light(ambient_light);
        let unrolled_image = scene.app.capture()?;
        assert!(!scene.app.glsl_of(scene.app.render)?.contains("ail_find_lights"));
        add_black_lights(&mut scene.app);
        assert!(scene.app.glsl_of(scene.app.render)?.contains("ail_find_lights"));
        compare_images(&format!("clustered_lights_{seed}"), &unrolled_image, &scene.app.capture()?)?;
    }
    Ok(())
}

/// The reference rebuilds its render scene for each image, and evaluates every light at every pixel.
#[test]
fn clusters_omit_no_light_under_random_edits() -> Result<()> {
    for seed in 0..2 {
        let [mut subject, mut reference] = [(); 2].map(|()| RandomScene::new(seed));
        for round in 0..12 {
            for scene in [&mut subject, &mut reference] {
                for _ in 0..if round == 0 { 60 } else { 3 } {
                    scene.add_random_light(0.3);
                }
                let [removed_light, edited_light] =
                    [(); 2].map(|()| scene.lights.swap_remove(scene.rng.usize(..scene.lights.len())));
                scene.app.scene.node(removed_light).remove_node();
                let new_light =
                    if round % 4 == 1 { Light::ambient([0.03; 3]) } else { generate_light(&mut scene.rng, 0.3) };
                scene.app.scene.node(edited_light).edit_light(|light| *light = new_light);
                for _ in 0..round % 4 {
                    scene.edit_light_set();
                }
                scene.move_camera();
            }
            reference.app.settings.batching = true;
            reference.app.render_frame()?;
            reference.app.settings.batching = false;
            let name = format!("edited_lights_{seed}_{round}");
            compare_images(&name, &reference.app.capture()?, &subject.app.capture()?)?;
        }
    }
    Ok(())
}

#[test]
fn editing_lights_among_many_compiles_and_recomposes_nothing() -> Result<()> {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_material(&Material::metallic_roughness([0.8; 3], 0.0, 0.6));
    for _ in 0..100 {
        common::add_card(&mut app, 0.1);
    }
    let mut rng = Rng::with_seed(1);
    let mut lights: Vec<NodeId> =
        (0..17).map(|_| add_light(&mut app, Light::point([0.1; 3]).with_range(3.0), [0.0, -1.0, 0.0])).collect();
    app.render_frame()?;
    for round in 0..20 {
        lights.push(add_light(&mut app, generate_light(&mut rng, 0.1), [0.1 * round as f32, -1.0, 0.0]));
        app.scene.node(lights.remove(0)).remove_node();
        app.scene.node(lights[0]).set_x(0.5);
        app.render_frame()?;
        assert_eq!(app.stats().programs_compiled, 0);
        assert!(app.stats().nodes_visited < 5, "{:?}", app.stats());
    }
    app.render_frame()?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    Ok(())
}

#[test]
fn nodes_with_different_light_sets_share_a_draw_call() {
    let mut app = create_test_app();
    let shared_light = add_light(&mut app, Light::directional([0.0, 0.25, 0.0]), [0.0, -1.0, 0.0]);
    let card = Mesh::card(0.1, 2.0);
    let get_x = |index: u8| 0.1 * f32::from(index) - 0.95;
    for index in 0..20 {
        let light = app.scene.node(app.render).attach(Light::directional([0.05 * f32::from(index), 0.0, 0.0])).id();
        let node = app.scene.node(app.render).attach(&card).set_x(get_x(index)).set_light(light).id();
        if index % 2 == 1 {
            app.scene.node(node).set_one_light_off(shared_light);
        }
    }
    let image = render_image(&mut app);
    assert_eq!(app.stats().draw_calls, 1);
    for index in 0..20 {
        let green = if index % 2 == 1 { 0.0 } else { 0.25 };
        assert_color(sample_color(&image, get_x(index), 0.0), [0.05 * f32::from(index), green, 0.0]);
    }
}

#[test]
fn light_sets_follow_priorities_on_nodes_and_geoms() {
    for is_clustered in [false, true] {
        let mut app = create_test_app();
        if is_clustered {
            add_black_lights(&mut app);
        }
        let [red, green, blue] = [[0.5, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 0.5]]
            .map(|color| app.scene.node(app.render).attach(Light::directional(color)).id());
        app.scene.node(app.render).set_light(green).with_priority(1).set_light(red);
        let mut geom = Geom::from(&Mesh::card(2.0, 2.0));
        geom.state.set_light_off().set_light(blue);
        let node = app.scene.node(app.render).attach(geom).id();
        assert_color(render_center_color(&mut app), [0.5, 0.0, 0.5]);

        app.scene.node(node).with_priority(1).set_one_light_off(blue);
        assert_color(render_center_color(&mut app), [0.5, 0.0, 0.0]);
        assert!(app.scene.get(node).get_net_state().get_lights().any(|light| light == green));

        app.scene.node(node).with_priority(1).set_light_off();
        assert_color(render_center_color(&mut app), [1.0; 3]);
    }
}

#[test]
fn a_light_without_a_range_lights_as_far_as_it_is_visible() {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_material(&Material::metallic_roughness([1.0; 3], 0.0, 1.0));
    let light = add_light(&mut app, Light::point([1.0; 3]).with_attenuation([0.0, 0.0, 1.0]), [0.0; 3]);
    let capture_at_distances = |app: &mut App| {
        [2.0, 10.0, 30.0, 60.0, 100.0].map(|distance| {
            app.scene.node(light).set_y(-distance);
            render_center_color(app)
        })
    };
    let unrolled_colors = capture_at_distances(&mut app);
    add_black_lights(&mut app);
    for (actual, expected) in capture_at_distances(&mut app).into_iter().zip(unrolled_colors) {
        assert_color(actual, expected);
    }
}

#[test]
fn ten_thousand_lights_each_light_their_own_pixel() -> Result<()> {
    let mut app = create_test_app();
    app.settings.size = [100; 2];
    add_full_view_card(&mut app);
    let get_color = |column: u32, row: u32| [column as f32 / 100.0, row as f32 / 100.0, 0.5];
    for (column, row) in (0..100).flat_map(|row| (0..100).map(move |column| (column, row))) {
        let [x, z] = [column, 99 - row].map(|index| 0.02 * index as f32 - 0.99);
        add_light(&mut app, Light::point(get_color(column, row)).with_range(0.02), [x, -0.004, z]);
    }
    for (column, row, pixel) in app.capture()?.enumerate_pixels() {
        assert_color([0, 1, 2].map(|channel| f32::from(pixel[channel]) / 255.0), get_color(column, row));
    }
    Ok(())
}
