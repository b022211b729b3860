//! The ground and the water, each with one texture that is projected from above.

use super::SUN_DIRECTION;
use super::builder::SceneBuilder;
use super::terrain::{WATER_CURVES, WATER_LEVEL, evaluate_curve};
use crate::canvas::{Canvas, Color, ColorRamp};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::{Mesh, Vertex};

pub const GRASS_RAMP: ColorRamp = ColorRamp(&[0o122, 0o132, 0o242, 0o342, 0o452, 0o562, 0o663]);
const FAR_GRASS_RAMP: ColorRamp = ColorRamp(&[0o244, 0o354, 0o454, 0o564]);
const EARTH_RAMP: ColorRamp = ColorRamp(&[0o222, 0o332, 0o432, 0o543, 0o653, 0o764]);
const WATER_RAMP: ColorRamp = ColorRamp(&[0o133, 0o244, 0o255, 0o356, 0o466, 0o567, 0o677, 0o777]);

/// The ground ends under the nearest hills.
const GROUND_RADIUS: f32 = 700.0;

pub fn add_ground(builder: &mut SceneBuilder) {
    let terrain = &builder.terrain;
    let mesh = Mesh::from_grid([128, 52], |u, v| {
        let disc_point = from_polar(u * TAU, 1.0 - v);
        let p = map_disc_to_ground(disc_point);
        Vertex {
            position: terrain.get_surface_point(p),
            normal: terrain.compute_normal(p),
            uv: disc_point.map(|x| 0.5 + 0.5 * x),
        }
    });
    let canvas = Canvas::from_fn(2048, 2048, |u, v| {
        // The corners are never sampled, and a constant color compresses best.
        let disc_point = vec2(u, v).map(|x| 2.0 * x - 1.0);
        if disc_point.magnitude() > 1.02 {
            FAR_GRASS_RAMP.sample(0.5)
        } else {
            compute_ground_color(builder, map_disc_to_ground(disc_point))
        }
    });
    let material = builder.glb.add_material("ground", canvas, MaterialKind::Terrain);
    builder.add_scenery("ground", &[(mesh, material)]);
    add_water(builder);
}

/// The shade of the grass at `p`, on the ramp `GRASS_RAMP`.
pub fn compute_grass_shade(builder: &SceneBuilder, p: Vec2) -> f32 {
    let low_frequency_noise = 0.17 * sample_fractal_noise((p / 34.0).extend(2.0), 3);
    let slope = 0.8 * (builder.terrain.compute_normal(p).dot(SUN_DIRECTION) - SUN_DIRECTION.z);
    let clearing_brightness = 0.14 * smoothstep(175.0, 50.0, p.magnitude());
    0.62 + low_frequency_noise + slope + clearing_brightness - 0.42 * builder.sample_shadow(p)
}

/// Maps the unit disc to the ground, with the highest vertex and texel density near the camera's orbit.
fn map_disc_to_ground(disc_point: Vec2) -> Vec2 {
    const INNER_SCALE: f32 = 250.0;
    disc_point * mix(INNER_SCALE, GROUND_RADIUS, disc_point.magnitude().powi(9))
}

fn compute_ground_color(builder: &SceneBuilder, p: Vec2) -> Color {
    let fine_noise = sample_fractal_noise((p / 1.3).extend(0.0), 2) * smoothstep(330.0, 200.0, p.magnitude());
    let patch_noise = sample_fractal_noise((p / 6.0).extend(7.0), 2);
    let shade = compute_grass_shade(builder, p) + 0.08 * fine_noise + 0.08 * patch_noise;

    let shore = builder.terrain.shore_distance.sample(p);
    let grass_distance =
        builder.terrain.path_distance.sample(p).min(shore - 1.8) + 1.8 * patch_noise + 0.9 * fine_noise;
    let shore_darkening = 0.5 * smoothstep(3.0, -0.5, shore);
    let earth_shade = 0.86 + 0.13 * fine_noise + 0.08 * patch_noise
        - 0.2 * smoothstep(-2.5, 0.5, grass_distance)
        - 0.5 * builder.sample_shadow(p)
        - shore_darkening;
    let near_color =
        mix(GRASS_RAMP.sample(shade), EARTH_RAMP.sample(earth_shade), smoothstep(0.4, -0.4, grass_distance));
    mix(near_color, FAR_GRASS_RAMP.sample(shade), smoothstep(220.0, 480.0, p.magnitude()))
}

/// Adds a horizontal strip along each water curve, wide enough that the banks occlude its edges.
fn add_water(builder: &mut SceneBuilder) {
    const TEXTURE_EXTENT: f32 = 560.0;
    let mut mesh = Mesh::default();
    for curve in WATER_CURVES {
        mesh.append(Mesh::from_grid([1, curve.len() * 4], |u, v| {
            let (center, half_width) = evaluate_curve(curve, v);
            let forward = (evaluate_curve(curve, v + 0.01).0 - evaluate_curve(curve, v - 0.01).0).normalize();
            let overhang = if v == 0.0 || v == 1.0 { forward * (2.0 * v - 1.0) } else { Vec2::zero() };
            let p = center + (vec2(forward.y, -forward.x) * (2.0 * u - 1.0) + overhang) * (half_width + 4.0);
            Vertex { position: p.extend(WATER_LEVEL), normal: UP, uv: p.map(|x| 0.5 + x / TEXTURE_EXTENT) }
        }));
    }
    let canvas = Canvas::from_fn(1280, 1280, |u, v| {
        let p = vec2(u, v).map(|x| (x - 0.5) * TEXTURE_EXTENT);
        let depth = -builder.terrain.shore_distance.sample(p);
        if depth < -6.0 {
            return WATER_RAMP.sample(0.1);
        }
        let ripples = sample_fractal_noise((p / 7.0).extend(3.0), 2);
        let highlights = smoothstep(0.35, 0.6, sample_noise((p / 3.5).extend(9.0))) * smoothstep(1.0, 6.0, depth);
        let sky_reflection = smoothstep(-2.0, 11.0, depth + 3.0 * ripples);
        WATER_RAMP
            .sample(0.14 + 0.4 * sky_reflection + 0.06 * ripples + 0.2 * highlights - 0.25 * builder.sample_shadow(p))
    });
    let material = builder.glb.add_material("water", canvas, MaterialKind::Terrain);
    builder.add_scenery("water", &[(mesh, material)]);
}
