//! A scalar field over the ground, stored as a grid of samples one unit apart.

use crate::math::*;

/// The grid's half extent along each axis. Samples outside it are clamped to the edge.
const HALF_EXTENT: f32 = 512.0;
const GRID_SIZE: usize = 2 * HALF_EXTENT as usize + 1;

pub struct ScalarField(Vec<f32>);

impl ScalarField {
    pub fn from_value(value: f32) -> Self {
        Self(vec![value; GRID_SIZE * GRID_SIZE])
    }

    pub fn sample(&self, p: Vec2) -> f32 {
        let p = p.map(|x| (x + HALF_EXTENT).clamp(0.0, 2.0 * HALF_EXTENT - 0.01));
        let i = p.y as usize * GRID_SIZE + p.x as usize;
        let interpolate_row = |i: usize| mix(self.0[i], self.0[i + 1], p.x.fract());
        mix(interpolate_row(i), interpolate_row(i + GRID_SIZE), p.y.fract())
    }

    /// Replaces each sample in a square around `center` with `map_sample(sample, distance from center)`.
    pub fn update_region(&mut self, center: Vec2, half_extent: f32, map_sample: impl Fn(f32, f32) -> f32) {
        let get_index_range = |x: f32| {
            (x - half_extent + HALF_EXTENT) as usize..((x + half_extent + HALF_EXTENT + 2.0) as usize).min(GRID_SIZE)
        };
        for y in get_index_range(center.y) {
            for x in get_index_range(center.x) {
                let sample = &mut self.0[y * GRID_SIZE + x];
                *sample =
                    map_sample(*sample, (vec2(x as f32 - HALF_EXTENT, y as f32 - HALF_EXTENT) - center).magnitude());
            }
        }
    }

    /// Distributes `amount` over a disc with a smooth falloff.
    pub fn splat(&mut self, center: Vec2, radius: f32, amount: f32) {
        let peak = amount / (0.3 * PI * radius * radius);
        self.update_region(center, radius, |sample, distance| sample + peak * smoothstep(radius, 0.0, distance));
    }
}
