//! The hills and the sky.
//!
//! The hills are concentric cylinders whose top edges follow the skyline. Hills and sky are unlit, since lighting
//! would darken their baked haze on the side away from the sun.

use super::SUN_DIRECTION;
use super::builder::SceneBuilder;
use crate::canvas::{Canvas, Color, ColorRamp};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::{Mesh, Vertex};

const SKY_RADIUS: f32 = 1500.0;
const SKY_RAMP: ColorRamp = ColorRamp(&[0o776, 0o776, 0o677, 0o567, 0o467, 0o357, 0o357, 0o357, 0o246]);
const CLOUD_RAMP: ColorRamp = ColorRamp(&[0o567, 0o667, 0o777, 0o777]);

struct MountainRange {
    name: &'static str,
    seed: u64,
    radius: f32,
    peak_count: usize,
    /// The minimum and maximum height of a peak.
    height_range: [f32; 2],
    /// A peak's half width over its height.
    width_ratio: f32,
    /// 0 for rounded summits, 1 for pointed ones.
    sharpness: f32,
    /// From shadow to sunlight.
    slope_ramp: ColorRamp,
    snow_ramp: Option<ColorRamp>,
    /// The color that the bases of the peaks fade to.
    mist_ramp: ColorRamp,
}

const MOUNTAIN_RANGES: [MountainRange; 3] = [
    MountainRange {
        name: "wooded hills",
        seed: 3,
        radius: 660.0,
        peak_count: 44,
        height_range: [55.0, 112.0],
        width_ratio: 1.9,
        sharpness: 0.0,
        slope_ramp: ColorRamp(&[0o244, 0o244, 0o354, 0o454]),
        snow_ramp: None,
        mist_ramp: ColorRamp(&[0o355, 0o466]),
    },
    MountainRange {
        name: "crags",
        seed: 8,
        radius: 900.0,
        peak_count: 54,
        height_range: [85.0, 195.0],
        width_ratio: 0.75,
        sharpness: 0.0,
        slope_ramp: ColorRamp(&[0o345, 0o355, 0o455]),
        snow_ramp: None,
        mist_ramp: ColorRamp(&[0o466, 0o566]),
    },
    MountainRange {
        name: "snow peaks",
        seed: 5,
        radius: 1250.0,
        peak_count: 34,
        height_range: [150.0, 320.0],
        width_ratio: 1.35,
        sharpness: 1.0,
        slope_ramp: ColorRamp(&[0o346, 0o446, 0o456]),
        snow_ramp: Some(ColorRamp(&[0o557, 0o667, 0o777])),
        mist_ramp: ColorRamp(&[0o567, 0o677]),
    },
];

pub fn add_backdrop(builder: &mut SceneBuilder) {
    let hills: Vec<_> = MOUNTAIN_RANGES
        .iter()
        .map(|range| {
            let peaks = range.scatter_peaks();
            let canvas = Canvas::from_fn(3072, 160, |u, v| {
                range.compute_color(&peaks, u * TAU, (1.0 - v) * range.get_max_height())
            });
            (range.build_mesh(&peaks), builder.glb.add_material(range.name, canvas, MaterialKind::Backdrop))
        })
        .collect();
    builder.add_backdrop("hills", &hills);

    let dome = Mesh::from_grid([32, 27], |u, v| {
        let direction = compute_sky_direction(u, v);
        Vertex { position: direction * SKY_RADIUS, normal: -direction, uv: vec2(u, v) }
    });
    let clouds = scatter_clouds();
    let canvas = Canvas::from_fn(3072, 512, |u, v| compute_sky_color(&clouds, u * TAU, compute_sky_direction(u, v)));
    let material = builder.glb.add_material("sky", canvas, MaterialKind::Backdrop);
    builder.add_backdrop("sky", &[(dome, material)]);
}

/// The signed shortest angle from `from` to `to`.
fn compute_angle_difference(from: f32, to: f32) -> f32 {
    (to - from + PI).rem_euclid(TAU) - PI
}

/// The sun's direction along the horizon, relative to the azimuth `angle`: -1 is clockwise and 1 anticlockwise.
fn compute_sun_side(angle: f32) -> f32 {
    (3.0 * from_polar(angle, 1.0).perp_dot(SUN_DIRECTION.truncate())).tanh()
}

struct Peak {
    angle: f32,
    height: f32,
}

impl MountainRange {
    fn get_max_height(&self) -> f32 {
        self.height_range[1] * 1.15
    }

    /// The peaks from front to back, which is from low to high.
    fn scatter_peaks(&self) -> Vec<Peak> {
        let mut rng = Random::new(self.seed);
        let mut peaks: Vec<_> = (0..self.peak_count)
            .map(|i| Peak {
                angle: (i as f32 + rng.sample_symmetric(0.5)) / self.peak_count as f32 * TAU,
                height: mix(self.height_range[0], self.height_range[1], rng.sample_range(0.0, 1.0).powf(1.4)),
            })
            .collect();
        peaks.sort_by(|a, b| a.height.total_cmp(&b.height));
        peaks
    }

    /// The position of the azimuth `angle` across `peak`, from -1 to 1 between the ends of its base.
    fn project_onto_peak(&self, peak: &Peak, angle: f32) -> f32 {
        compute_angle_difference(peak.angle, angle) * self.radius / (peak.height * self.width_ratio)
    }

    fn compute_peak_height(&self, peak: &Peak, angle: f32) -> f32 {
        let lateral_offset = self.project_onto_peak(peak, angle).abs();
        if lateral_offset > 1.0 {
            return 0.0;
        }
        let profile =
            mix(smoothstep(1.0, 0.0, lateral_offset.powf(1.15)), (1.0 - lateral_offset).powf(1.15), self.sharpness);
        let roughness = sample_fractal_noise(from_polar(angle, self.radius / peak.height * 3.5).extend(peak.height), 4);
        peak.height * profile * (1.0 + (0.08 + 0.05 * self.sharpness) * roughness)
    }

    fn compute_skyline_height(&self, peaks: &[Peak], angle: f32) -> f32 {
        peaks.iter().map(|peak| self.compute_peak_height(peak, angle)).fold(1.0, f32::max)
    }

    fn build_mesh(&self, peaks: &[Peak]) -> Mesh {
        Mesh::from_grid([900, 1], |u, v| {
            let outward = from_polar(u * TAU, 1.0);
            let z = (1.0 - v) * self.compute_skyline_height(peaks, u * TAU);
            let position = (outward * self.radius).extend(z);
            Vertex { position, normal: -outward.extend(0.0), uv: vec2(u, 1.0 - z / self.get_max_height()) }
        })
    }

    fn compute_color(&self, peaks: &[Peak], angle: f32, z: f32) -> Color {
        // Clamping extends the skyline's color upwards, so that texture filtering reads no other color.
        let z = z.min(self.compute_skyline_height(peaks, angle));
        let Some(peak) = peaks.iter().find(|peak| self.compute_peak_height(peak, angle) >= z) else {
            return self.mist_ramp.sample(1.0);
        };
        let lateral_offset = self.project_onto_peak(peak, angle);
        let depth_below_summit = (1.0 - z / peak.height).max(0.0);
        let p = from_polar(angle, self.radius).extend(z) / peak.height;

        // Ridges radiate from the summit, with more noise towards the base.
        let ridge_coordinate = (lateral_offset + 0.075 * depth_below_summit.sqrt() * sample_fractal_noise(p * 6.0, 3))
            / (depth_below_summit + 0.12);
        let ridge_noise = sample_fractal_noise(vec3(ridge_coordinate * 4.0, depth_below_summit * 1.1, peak.height), 3);
        let illumination =
            smoothstep(-0.15, 0.15, ridge_coordinate * compute_sun_side(peak.angle) + ridge_noise - 0.12);
        let forest_noise = sample_fractal_noise(p * 16.0, 2) * (1.0 - self.sharpness);
        let mut color = self.slope_ramp.sample(0.1 + 0.75 * illumination + 0.25 * forest_noise);
        if let Some(snow_ramp) = self.snow_ramp {
            let snow_coverage = smoothstep(
                -4.0,
                4.0,
                z - 0.52 * self.get_max_height() + 70.0 * ridge_noise + 22.0 * sample_fractal_noise(p * 9.0, 2),
            );
            color = mix(color, snow_ramp.sample(illumination), snow_coverage);
        }
        let mist = smoothstep(0.32, 0.9, depth_below_summit + 0.08 * sample_noise(p * 2.0));
        mix(color, self.mist_ramp.sample(2.0 * mist - 1.0), (2.0 * mist).min(1.0))
    }
}

/// Maps `v` from the zenith at 0 to the nadir at 1, with the highest resolution in the visible band above the horizon.
fn compute_sky_direction(u: f32, v: f32) -> Vec3 {
    let elevation = evaluate_spline(&[90.0, 52.0, 33.0, 25.0, 19.0, 14.0, 9.0, 3.0, -12.0, -90.0], v).to_radians();
    from_polar(u * TAU, elevation.cos()).extend(elevation.sin())
}

/// One round part of a cloud. All fields are angles in radians.
struct CloudPuff {
    center: Vec2,
    radius: f32,
    /// The elevation of the cloud's flat base.
    base: f32,
}

fn scatter_clouds() -> Vec<CloudPuff> {
    const CLOUD_COUNT: usize = 24;
    let mut rng = Random::new(12);
    let mut puffs = Vec::new();
    for i in 0..CLOUD_COUNT {
        let angle = (i as f32 + rng.sample_symmetric(0.3)) / CLOUD_COUNT as f32 * TAU;
        let base = [0.2, 0.225, 0.37, 0.21][i % 4] + rng.sample_symmetric(0.012);
        let half_width = rng.sample_range(0.05, 0.11);
        for j in 0..26 {
            let lateral_offset = (j as f32 + rng.sample_symmetric(0.5)) / 12.5 - 1.0;
            let local_size = half_width * (1.15 - lateral_offset.abs());
            let center =
                vec2(angle + lateral_offset * half_width, base + local_size * rng.sample_range(0.0, 0.6).powi(2));
            puffs.push(CloudPuff { center, radius: local_size * rng.sample_range(0.1, 0.2) + 0.004, base });
        }
    }
    puffs
}

fn compute_sky_color(puffs: &[CloudPuff], angle: f32, direction: Vec3) -> Color {
    let elevation = direction.z.clamp(0.0, 1.0).asin();
    let streak_noise =
        sample_fractal_noise(direction.mul_element_wise(vec3(3.0, 3.0, 30.0)), 3) * smoothstep(0.7, 0.3, elevation);
    let glow = direction.dot(SUN_DIRECTION).max(0.0).powi(2);
    let sky = SKY_RAMP.sample(1.0 - (-2.9 * elevation * (1.0 + 0.12 * streak_noise - 0.25 * glow)).exp());

    let mut density = 0.0;
    let mut illumination = 0.0;
    for puff in puffs.iter().filter(|puff| (elevation - puff.center.y).abs() < 2.0 * puff.radius) {
        let offset =
            vec2(compute_angle_difference(puff.center.x, angle) / 1.5, elevation - puff.center.y) / puff.radius;
        let weight = smoothstep(1.5, 0.0, offset.magnitude()) * smoothstep(-0.008, 0.004, elevation - puff.base);
        density += weight;
        illumination +=
            weight * (0.35 * offset.y + 0.2 * offset.x * compute_sun_side(angle) + 17.0 * (elevation - puff.base));
    }
    if density == 0.0 {
        return sky;
    }
    let edge_noise = sample_fractal_noise(direction.mul_element_wise(vec3(60.0, 60.0, 110.0)), 3);
    mix(
        sky,
        CLOUD_RAMP.sample(0.35 + illumination / density + 0.1 * edge_noise),
        smoothstep(0.12, 0.5, density * (1.0 + 0.8 * edge_noise)),
    )
}
