//! Six kilometres of valley, thousands of trees, and a day that turns into a night with 1,000 lanterns. T puts a toon
//! shader on the right bank, which keeps its lights and shadows. Space pauses the clock; W, A, S, D and the mouse fly.
//!
//! `cargo run --release --example valley -- 21` starts at that hour.

#[path = "valley/lanterns.rs"]
mod lanterns;
#[path = "valley/plants.rs"]
mod plants;
#[path = "valley/terrain.rs"]
mod terrain;

use std::f32::consts::PI;

use ailurus::prelude::*;

use self::lanterns::Lanterns;
use self::terrain::{Banks, compute_path_point, smoothstep};

const DEFAULT_HOUR: f32 = 16.6;
const HOURS_PER_SECOND: f32 = 0.08;
const PANDA_SCALE: f32 = 0.2;
/// The ground speed of the walk cycle, in metres a second.
const PANDA_SPEED: f32 = 4.0 * PANDA_SCALE;

/// The sky, and the light that is the sun by day and the moon by night.
struct Daylight {
    sky: Sky,
    light: NodeId,
    /// The same light for the river's reflection, where shadows would not be worth their cost.
    unshadowed_light: NodeId,
}

impl Daylight {
    fn new(app: &mut App) -> Self {
        let mut render = app.scene.node(app.render);
        let sky = Sky::new(render.attach_new_node("sun").id()).with_haze(1.6).with_night_color([0.012, 0.02, 0.05]);
        let sky_node = render.attach(sky).id();
        let light = render.attach(Light::directional([1.0; 3]).with_shadows()).id();
        let unshadowed_light = render.attach(Light::directional([1.0; 3])).id();
        render.set_light(sky_node);
        app.scene.node(app.camera).edit_camera(|camera| _ = camera.initial_state.set_light(light));
        Self { sky, light, unshadowed_light }
    }

    /// Moves the sun, which sets at the end of the valley at 18:00, and returns its elevation in degrees.
    fn set_hour(&self, app: &mut App, hour: f32) -> f32 {
        let (sin, cos) = ((hour - 6.0) / 12.0 * PI).sin_cos();
        let to_sun = Vec3::new(-0.12 - 0.9 * sin, -cos, 0.85 * sin).normalize();
        let elevation = to_sun.z.asin().to_degrees();
        app.scene.node(self.sky.sun).look_at(-to_sun);

        let moonlight = Vec3::new(0.07, 0.11, 0.2) * smoothstep(2.0, 10.0, -elevation);
        let (direction, color) = if elevation > -2.0 {
            (-to_sun, self.sky.compute_sunlight(elevation) * 1.7)
        } else {
            (Vec3::new(-0.7, 0.1, -0.7), moonlight)
        };
        // Most of the valley is in shadow when the sun is low.
        let unshadowed_color = color * (0.15 + 0.6 * smoothstep(5.0, 25.0, elevation.abs()));
        for (node, color) in [(self.light, color), (self.unshadowed_light, unshadowed_color)] {
            app.scene.node(node).look_at(direction).edit_light(|light| light.color = color.extend(1.0));
        }
        let fog = Fog::exponential(self.sky.compute_fog_color(elevation), 0.0004).with_height_falloff(0.0, 1.0 / 350.0);
        app.scene.node(app.render).set_fog(fog);
        elevation
    }
}

/// Adds the river's surface, and returns the camera that draws its reflection. That camera's parent mirrors Z.
fn add_river(app: &mut App, lens: Lens, light: NodeId) -> Result<NodeId> {
    const WATER_MASK: u32 = 1;
    let shader = app.loader.load_shader("examples/water.cg")?;
    let reflection = Target::new(TargetSize::Window(0.5)).with_format(Format::Rgba16F);
    let mut render = app.scene.node(app.render);
    let mut mirror_camera = Camera::new(lens);
    mirror_camera.mask = WATER_MASK;
    mirror_camera.initial_state.set_light(light);
    let camera = render.attach_new_node("mirror").set_sz(-1.0).attach(mirror_camera).set_lod_scale(6.0).id();
    (render.attach(&Mesh::plane(1000.0, 6000.0, 8)).set_y(2000.0))
        .set_shader(&shader)
        .set_shader_input("reflection", reflection.texture())
        .hide_from(WATER_MASK | Shadows::MASK);
    let mut pass = Pass::new(camera).with_target(&reflection);
    pass.linear = true;
    app.scene.add_pass(pass);
    Ok(camera)
}

/// Puts `panda` where it is after walking `distance` along the path on the right bank, towards the camera.
fn move_panda(panda: &mut NodeMut<'_>, distance: f32) {
    let y = 70.0 - distance.rem_euclid(90.0);
    // The model faces -Y.
    panda.set_pos(compute_path_point(1.0, y)).look_at(compute_path_point(1.0, y + 1.0));
}

fn main() -> Result<()> {
    let mut hour = match std::env::args().nth(1) {
        Some(text) => text.parse().map_err(|_| Error::Invalid(format!("the hour is `{text}`, expected a number")))?,
        None => DEFAULT_HOUR,
    };
    let mut app = App::new("Valley");
    let mut rng = fastrand::Rng::with_seed(7);
    let banks = Banks::new(&mut app);
    terrain::add_terrain(&mut app.scene, &banks)?;
    plants::add_plants(&mut app.scene, &banks, &mut rng)?;
    let daylight = Daylight::new(&mut app);
    let mut lanterns = Lanterns::new(&mut app, &mut rng);

    let model = app.loader.load_model("red-panda")?;
    let mut pandas = Vec::new();
    for start_distance in [9.0, 30.0, 44.0, 53.5, 60.0, 78.0] {
        let mut bank = app.scene.node(banks.right);
        let panda =
            bank.attach(&model).set_scale(PANDA_SCALE).loop_clip("walk")?.set_clip_time("walk", rng.f32())?.id();
        pandas.push((panda, start_distance));
    }

    let lens = Lens::perspective(46.0).with_near_far(0.3, 20_000.0);
    let eye = compute_path_point(1.0, -4.0) + Vec3::new(-3.0, 0.0, 3.4);
    app.scene.node(app.camera).set_lens(lens).set_pos(eye).set_hpr([2.0, 2.0, 0.0]);
    let mirror_camera = add_river(&mut app, lens, daylight.unshadowed_light)?;

    let bloom = app.add_effect("bloom")?;
    app.effects[bloom].set_shader_input("threshold", 1.4).set_shader_input("intensity", 0.35);
    app.add_effect("tone_map")?;

    let toon_shader = app.loader.load_shader("examples/toon.cg")?;
    let mut fly = Fly::new(20.0);
    let mut is_paused = false;
    app.run(|app| {
        is_paused ^= app.input.pressed(Key::Space);
        if !is_paused {
            hour += HOURS_PER_SECOND * app.clock.dt();
        }
        if app.input.pressed(Key::KeyT) {
            let mut bank = app.scene.node(banks.right);
            if bank.get().get_shader().is_some() {
                bank.clear_shader()
            } else {
                bank.set_shader(&toon_shader)
            };
        }
        let sun_elevation = daylight.set_hour(app, hour);
        lanterns.update(app, smoothstep(-5.0, 2.0, -sun_elevation));
        for &(panda, start_distance) in &pandas {
            move_panda(&mut app.scene.node(panda), start_distance + PANDA_SPEED * app.clock.time());
        }
        fly.update(app);
        let camera_transform = app.scene.get(app.camera).get_transform();
        app.scene.node(mirror_camera).set_transform(camera_transform);
        Ok(())
    })
}
