//! The valley: its ground, sky, trees, walls and apples.

use ailurus::prelude::*;

/// The half-width of the flat, walled orchard.
pub const ORCHARD_EXTENT: f32 = 14.0;
/// The centre and the size of each wall. The last divides the orchard, and can be jumped over.
pub const WALLS: [([f32; 3], [f32; 3]); 5] = [
    ([0.0, ORCHARD_EXTENT, 0.8], [2.0 * ORCHARD_EXTENT, 0.8, 1.6]),
    ([0.0, -ORCHARD_EXTENT, 0.8], [2.0 * ORCHARD_EXTENT, 0.8, 1.6]),
    ([ORCHARD_EXTENT, 0.0, 0.8], [0.8, 2.0 * ORCHARD_EXTENT, 1.6]),
    ([-ORCHARD_EXTENT, 0.0, 0.8], [0.8, 2.0 * ORCHARD_EXTENT, 1.6]),
    ([0.0, 3.0, 0.4], [2.0 * ORCHARD_EXTENT, 0.6, 0.8]),
];
const APPLE_POSITIONS: [[f32; 2]; 5] = [[0.0, -2.0], [8.0, -6.0], [-8.0, -3.0], [-6.0, 9.0], [7.0, 8.0]];

pub fn create_matte_material(color: [f32; 3]) -> Material {
    Material::metallic_roughness(color, 0.0, 0.9)
}

/// The ground is flat within the orchard, and rises to both sides of the valley.
fn compute_height(x: f32, y: f32) -> f32 {
    let distance = (x.abs().max(0.3 * y.abs()) - ORCHARD_EXTENT - 3.0).max(0.0);
    let ridges = 1.0 + 0.3 * (0.07 * y + 0.05 * x).sin() + 0.1 * (0.19 * x).sin() * (0.23 * y).cos();
    60.0 * ridges * (1.0 - (-(distance / 70.0).powi(2)).exp())
}

pub struct Level {
    sky: Sky,
}

impl Level {
    pub fn new(app: &mut App) -> Result<Self> {
        let mut render = app.scene.node(app.render);
        let sky = Sky::new(render.attach(Light::directional([1.0; 3]).with_shadows_within(60.0)).id());
        let sky_node = render.attach(sky).id();
        render.set_light(sky.sun).set_light(sky_node);

        let terrain = Terrain::from_fn([129, 193], -160.0..=160.0, -40.0..=440.0, compute_height)?;
        render.attach(&terrain).set_material(&create_matte_material([0.1, 0.22, 0.05]));
        for (center, size) in WALLS {
            let mut wall = render.attach(&Mesh::cube(size));
            wall.set_pos(center).set_material(&create_matte_material([0.4, 0.37, 0.32]));
            wall.set_collider(Shape::cuboid([0.0; 3], size));
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let tree = Mesh::cone(1.6, 7.0);
        let positions = std::iter::repeat_with(|| [200.0 * rng.f32() - 100.0, 300.0 * rng.f32() - 10.0]).take(1500);
        for [x, y] in positions.filter(|[x, y]| x.abs().max(0.5 * y.abs()) > ORCHARD_EXTENT + 3.0) {
            let material = create_matte_material([0.02, 0.08 + 0.05 * x.fract().abs(), 0.03]);
            render.attach(&tree).set_pos([x, y, terrain.get_elevation(x, y) + 3.0]).set_material(&material);
        }
        Ok(Self { sky })
    }

    /// Sets the angle of the sun above the horizon, in degrees.
    pub fn set_sun_elevation(&self, app: &mut App, elevation: f32) {
        let sunlight = (self.sky.compute_sunlight(elevation) * 1.5).extend(1.0);
        app.scene.node(self.sky.sun).set_hpr([-50.0, -elevation, 0.0]).edit_light(|light| light.color = sunlight);
        app.scene.node(app.render).set_fog(Fog::exponential(self.sky.compute_fog_color(elevation), 0.002));
    }

    pub fn add_apples(&self, app: &mut App) -> Vec<NodeId> {
        let mesh = Mesh::sphere(0.3);
        let glints = Emitter { rate: 12.0, shape: EmitterShape::Sphere(0.4), is_additive: true, ..Emitter::default() };
        let mut render = app.scene.node(app.render);
        let add_apple = |[x, y]: [f32; 2]| {
            let mut apple = render.attach(&mesh);
            apple.set_pos([x, y, 0.5]).set_material(&Material::metallic_roughness([0.8, 0.03, 0.02], 0.0, 0.3));
            apple.attach(glints.clone()).set_material_off();
            apple.set_collider(Collider::new(Shape::sphere([0.0; 3], 0.4)).intangible()).id()
        };
        APPLE_POSITIONS.map(add_apple).into()
    }
}
