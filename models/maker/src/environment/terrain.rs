//! The terrain: the positions of water, paths and landmarks, and the height function.

use super::field::ScalarField;
use crate::math::*;

/// The ground is flat, open and at height 0 within this radius.
pub const CLEARING_RADIUS: f32 = 47.0;
pub const WATER_LEVEL: f32 = -1.6;
pub const MAPLE_POSITION: Vec2 = vec2(40.0, 56.0);
pub const LANTERN_POSITION: Vec2 = vec2(-33.0, -47.0);
/// The two ends of the bridge.
pub const BRIDGE_ENDS: [Vec2; 2] = [vec2(11.0, -100.0), vec2(39.0, -108.0)];
/// The center of each bamboo grove, and its number of clumps.
pub const GROVES: [(Vec2, usize); 3] = [(vec2(-58.0, 56.0), 4), (vec2(88.0, -14.0), 3), (vec2(-82.0, -44.0), 3)];

/// A spline whose control points are `[x, y, half_width]`.
type Curve = &'static [[f32; 3]];

pub const WATER_CURVES: [Curve; 2] = [
    &[
        [-70.0, -262.0, 4.0],
        [-62.0, -205.0, 8.0],
        [-38.0, -160.0, 15.0],
        [2.0, -140.0, 18.0],
        [25.0, -104.0, 7.0],
        [42.0, -72.0, 7.0],
        [88.0, -66.0, 8.0],
        [130.0, -38.0, 10.0],
        [140.0, 18.0, 19.0],
        [112.0, 68.0, 10.0],
        [80.0, 108.0, 15.0],
        [36.0, 134.0, 10.0],
        [22.0, 185.0, 8.0],
        [48.0, 262.0, 4.0],
    ],
    &[[-128.0, -42.0, 8.0], [-138.0, -5.0, 20.0], [-128.0, 35.0, 13.0], [-118.0, 68.0, 16.0]],
];

const PATH_CURVES: [Curve; 4] = [
    &[
        [-15.0, -76.0, 3.5],
        [-45.0, -92.0, 3.5],
        [-85.0, -98.0, 4.0],
        [-112.0, -118.0, 4.0],
        [-160.0, -108.0, 4.0],
        [-255.0, -120.0, 3.0],
    ],
    &[[-8.0, -30.0, 6.0], [-17.0, -62.0, 5.0], [-12.0, -88.0, 4.5], [11.0, -100.0, 4.5]],
    &[[39.0, -108.0, 4.5], [72.0, -112.0, 4.5], [112.0, -112.0, 5.0], [160.0, -140.0, 5.0], [250.0, -150.0, 4.0]],
    &[
        [0.0, 30.0, 6.0],
        [-6.0, 70.0, 5.0],
        [-30.0, 112.0, 4.5],
        [-72.0, 128.0, 5.0],
        [-96.0, 175.0, 5.0],
        [-160.0, 240.0, 4.0],
    ],
];

/// The position and half width of `curve` at `t`, from 0 to 1.
pub fn evaluate_curve(curve: Curve, t: f32) -> (Vec2, f32) {
    let points: Vec<Vec3> = curve.iter().map(|&point| point.into()).collect();
    let point = evaluate_spline(&points, t);
    (point.truncate(), point.z)
}

pub struct Terrain {
    /// The distance to the nearest shore: negative in the water.
    pub shore_distance: ScalarField,
    /// The distance to the edge of the nearest path: negative on it.
    pub path_distance: ScalarField,
}

impl Terrain {
    pub fn new() -> Self {
        let mut path_distance = build_distance_field(&PATH_CURVES);
        // The circular trail in the clearing.
        path_distance
            .update_region(Vec2::zero(), 90.0, |min_distance, radius| min_distance.min((radius - 30.0).abs() - 7.0));
        Self { shore_distance: build_distance_field(&WATER_CURVES), path_distance }
    }

    pub fn compute_height(&self, p: Vec2) -> f32 {
        let radius = p.magnitude();
        let noise_height = 1.6 + 3.6 * sample_fractal_noise((p / 46.0).extend(0.0), 2).max(-0.6);
        let grove_height: f32 =
            GROVES.iter().map(|(center, _)| 3.0 * smoothstep(36.0, 0.0, (p - center).magnitude())).sum();
        let foothill_height = smoothstep(255.0, 560.0, radius) * (30.0 + 30.0 * sample_noise((p / 150.0).extend(4.0)));
        let land_height = (noise_height + grove_height)
            * smoothstep(CLEARING_RADIUS + 4.0, CLEARING_RADIUS + 32.0, radius)
            + foothill_height;
        let shore_distance = self.shore_distance.sample(p);
        let bank_height = WATER_LEVEL + 1.6 * (shore_distance / 4.0).tanh();
        mix(bank_height, land_height, smoothstep(3.0, 22.0, shore_distance))
    }

    pub fn get_surface_point(&self, p: Vec2) -> Vec3 {
        p.extend(self.compute_height(p))
    }

    pub fn compute_normal(&self, p: Vec2) -> Vec3 {
        let compute_difference = |step: Vec2| self.compute_height(p - step) - self.compute_height(p + step);
        vec3(compute_difference(Vec2::unit_x()), compute_difference(Vec2::unit_y()), 2.0).normalize()
    }

    /// Whether `p` is at least `margin` from the water, the paths and the clearing.
    pub fn is_free(&self, p: Vec2, margin: f32) -> bool {
        self.shore_distance.sample(p).min(self.path_distance.sample(p)).min(p.magnitude() - CLEARING_RADIUS) > margin
    }
}

fn build_distance_field(curves: &[Curve]) -> ScalarField {
    const MAX_DISTANCE: f32 = 30.0;
    let mut field = ScalarField::from_value(MAX_DISTANCE);
    for curve in curves {
        let step_count = curve.len() * 40;
        for step in 0..=step_count {
            let (center, half_width) = evaluate_curve(curve, step as f32 / step_count as f32);
            field.update_region(center, MAX_DISTANCE + half_width, |min_distance, distance| {
                min_distance.min(distance - half_width)
            });
        }
    }
    field
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clearing_is_flat_and_never_occluded_by_the_ground() {
        let terrain = Terrain::new();
        for (degrees, radius) in (0..360).flat_map(|degrees| (0..=240).map(move |radius| (degrees, radius as f32))) {
            let height = terrain.compute_height(from_polar((degrees as f32).to_radians(), radius));
            let is_within_limit = if radius <= 45.0 { height.abs() < 1e-3 } else { height < 20.0 * radius / 240.0 };
            assert!(is_within_limit, "height {height} at {degrees} degrees, radius {radius}");
        }
    }
}
