//! The radiance of the upper hemisphere as a small table, from which both the background and the environment map of a
//! procedural sky are sampled.
//!
//! A column is `sin(azimuth / 2)` from the sun, and a row `sqrt(elevation / 90 degrees)`, both from 0 to 1 inclusive.
//! That resolves the sun's halo and the horizon. `shaders/sky.glsl` has the same mapping.

use std::f32::consts::FRAC_PI_2;

use cgmath::{ElementWise, InnerSpace};

use super::atmosphere::Atmosphere;
use super::environment_map::sample_bilinear;
use super::prefilter::CubeMap;
use crate::asset::{Format, TextureData, TextureKind};
use crate::math::{Row, Vec2, Vec3};

const WIDTH: usize = 64;
const HEIGHT: usize = 48;
/// Without the phase functions, scattering varies so slowly with azimuth that this many rays in a row suffice.
const RAYS_PER_ROW: usize = 4;
const FACE_SIZE: usize = 32;

pub(crate) struct SkyTable {
    atmosphere: Atmosphere,
    radiances: Vec<Vec3>,
}

impl SkyTable {
    pub fn new(atmosphere: Atmosphere) -> Self {
        const LAST_RAY: usize = RAYS_PER_ROW - 1;
        let mut radiances = Vec::with_capacity(WIDTH * HEIGHT);
        for row in 0..HEIGHT {
            let view_height = (FRAC_PI_2 * (row as f32 / (HEIGHT - 1) as f32).powi(2)).sin();
            let rays: [_; RAYS_PER_ROW] = std::array::from_fn(|index| {
                atmosphere.integrate_ray(view_height, 1.0 - 2.0 * index as f32 / LAST_RAY as f32)
            });
            radiances.extend((0..WIDTH).map(|column| {
                let haversine = (column as f32 / (WIDTH - 1) as f32).powi(2);
                let position = haversine * LAST_RAY as f32;
                let index = (position as usize).min(LAST_RAY - 1);
                let scattering = rays[index].interpolate(rays[index + 1], position - index as f32);
                scattering.compute_radiance(atmosphere.compute_sun_cosine(view_height, 1.0 - 2.0 * haversine))
            }));
        }
        Self { atmosphere, radiances }
    }

    pub fn to_texture_data(&self) -> TextureData {
        let texels: Vec<Row> = self.radiances.iter().map(|radiance| radiance.extend(1.0).into()).collect();
        TextureData {
            name: "sky table".into(),
            ..TextureData::from_values(TextureKind::D2, [WIDTH as u32, HEIGHT as u32, 1], Format::Rgba16F, &texels)
        }
    }

    /// Returns the prefiltered environment map, without the sun's disc. `sun_heading` is the horizontal unit vector
    /// towards the sun. Below the horizon is diffuse ground of the linear `ground_color`.
    pub fn compute_environment_map(&self, sun_heading: Vec2, ground_color: Vec3) -> TextureData {
        // The sky at 30 degrees and at right angles to the sun stands for its mean.
        let skylight = self.sample_radiance(0.0, 0.5);
        let sunlight = self.atmosphere.compute_sunlight() * self.atmosphere.sun_height.max(0.0);
        let ground_radiance = ground_color.mul_element_wise(skylight + sunlight);
        let cube_map = CubeMap::from_fn(FACE_SIZE, 1, |direction| {
            let horizontal = direction.truncate();
            let azimuth_cosine = horizontal.dot(sun_heading) / horizontal.magnitude().max(1e-6);
            // Distant ground fades into the horizon.
            let ground_weight = (-10.0 * direction.z).clamp(0.0, 1.0);
            self.sample_radiance(azimuth_cosine, direction.z) * (1.0 - ground_weight) + ground_radiance * ground_weight
        });
        // The sky has no small bright source, so narrow lobes hardly change it.
        cube_map.prefilter("sky", 1.0)
    }

    /// `height` is the sine of the elevation.
    fn sample_radiance(&self, azimuth_cosine: f32, height: f32) -> Vec3 {
        let to_texture_coordinate =
            |square: f32, extent: usize| (square.max(0.0).sqrt() * (extent - 1) as f32 + 0.5) / extent as f32;
        let u = to_texture_coordinate(0.5 - 0.5 * azimuth_cosine, WIDTH);
        let v = to_texture_coordinate(height.clamp(0.0, 1.0).asin() / FRAC_PI_2, HEIGHT);
        sample_bilinear([WIDTH, HEIGHT], u, v, |column, row| self.radiances[row * WIDTH + column])
    }
}
