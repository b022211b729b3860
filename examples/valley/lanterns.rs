//! 1,000 paper lanterns, each with a point light: on posts along the paths and hill trails, and adrift on the river.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::terrain::{compute_bank_point, compute_river_center, compute_river_half_width};

const PATH_LANTERN_COUNT: u16 = 200;
const TRAIL_LANTERN_COUNT: u16 = 400;
const FLOATING_LANTERN_COUNT: u16 = 400;
const POST_HEIGHT: f32 = 2.1;
const FLAME_COLOR: Vec3 = Vec3::new(1.0, 0.38, 0.08);
/// The length of river on which lanterns drift.
const DRIFT_LENGTH: f32 = 520.0;

struct FloatingLantern {
    node: NodeId,
    /// From -1 at the left bank to 1 at the right one.
    lateral_position: f32,
    /// From 0 to 1 along the river.
    start_fraction: f32,
}

pub struct Lanterns {
    parent: NodeId,
    /// Each light, with its range when it is fully lit.
    lights: Vec<(NodeId, f32)>,
    floating_lanterns: Vec<FloatingLantern>,
    brightness: Option<f32>,
}

impl Lanterns {
    pub fn new(app: &mut App, rng: &mut Rng) -> Self {
        let parent = app.scene.node(app.render).attach_new_node("lanterns").id();
        let mut lanterns = Self { parent, lights: Vec::new(), floating_lanterns: Vec::new(), brightness: None };
        let shade = Mesh::cube([0.26, 0.26, 0.34]);
        let roof = Mesh::cube([0.4, 0.4, 0.04]);
        let post = Mesh::cube([0.07, 0.07, POST_HEIGHT]);
        let wood = Material::metallic_roughness([0.08, 0.04, 0.025], 0.0, 0.9);

        let get_side = |index: u16| if index.is_multiple_of(2) { 1.0 } else { -1.0 };
        let path_points = (0..PATH_LANTERN_COUNT)
            .map(|index| (compute_bank_point(get_side(index), 4.5 * f32::from(index) - 8.0, 6.6), 1.0));
        // Each trail climbs a hillside in switchbacks. Its lanterns are larger, to be seen from the river.
        let trail_points = (0..TRAIL_LANTERN_COUNT).map(|index| {
            let step = f32::from(index / 4);
            let y = 230.0 + 130.0 * f32::from(index % 4) + 3.0 * step + 45.0 * (0.16 * step).sin();
            (compute_bank_point(get_side(index), y, 12.0 + 3.6 * step), 2.2)
        });
        for (ground, scale) in path_points.chain(trail_points) {
            let light = lanterns.add_light(app, &shade, 11.0 * scale);
            let mut lantern = app.scene.node(light);
            lantern.set_pos(ground + Vec3::unit_z() * (POST_HEIGHT * scale)).set_scale(scale);
            lantern.attach(&post).set_z(-0.17 - 0.5 * POST_HEIGHT).set_material(&wood);
            lantern.attach(&roof).set_z(0.19).set_material(&wood);
        }
        for _ in 0..FLOATING_LANTERN_COUNT {
            let node = lanterns.add_light(app, &shade, 5.0);
            app.scene.node(node).set_h(90.0 * rng.f32()).attach(&roof).set_z(-0.18).set_material(&wood);
            let lateral_position = 1.7 * rng.f32() - 0.85;
            lanterns.floating_lanterns.push(FloatingLantern { node, lateral_position, start_fraction: rng.f32() });
        }
        lanterns
    }

    fn add_light(&mut self, app: &mut App, shade: &Mesh, range: f32) -> NodeId {
        let light = Light::point([0.0; 3]).with_attenuation([1.0, 0.0, 30.0 / (range * range)]);
        let node = app.scene.node(self.parent).attach(light).add_geom(shade).id();
        app.scene.node(app.render).set_light(node);
        self.lights.push((node, range));
        node
    }

    /// Moves the floating lanterns. `brightness` is from 0 by day to 1 by night.
    pub fn update(&mut self, app: &mut App, brightness: f32) {
        let time = app.clock.time();
        for lantern in &self.floating_lanterns {
            // The current slows where the river widens, which is also where they are farthest from the camera.
            let y = DRIFT_LENGTH * (lantern.start_fraction - time / 1200.0).rem_euclid(1.0).powf(1.5) - 10.0;
            let x = compute_river_center(y) + lantern.lateral_position * compute_river_half_width(y);
            app.scene.node(lantern.node).set_pos([x, y, 0.2 + 0.015 * (1.5 * time + y).sin()]);
        }
        if self.brightness.replace(brightness) == Some(brightness) {
            return;
        }
        let paper = Material::metallic_roughness([0.8, 0.5, 0.25], 0.0, 1.0);
        app.scene.node(self.parent).set_material(&paper.with_emission(FLAME_COLOR * (3.0 * brightness)));
        for &(node, range) in &self.lights {
            app.scene.node(node).edit_light(|light| {
                light.color = (FLAME_COLOR * (4.0 * brightness)).extend(1.0);
                light.range = range * brightness.sqrt();
            });
        }
    }
}
