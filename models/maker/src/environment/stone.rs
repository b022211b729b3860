//! Boulders and the stone lantern.

use super::SUN_DIRECTION;
use super::builder::{Prop, SceneBuilder};
use super::terrain::{LANTERN_POSITION, WATER_CURVES, evaluate_curve};
use crate::atlas::Atlas;
use crate::canvas::{Color, ColorRamp};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::Vertex;

const STONE_RAMP: ColorRamp = ColorRamp(&[0o122, 0o233, 0o334, 0o444, 0o554, 0o665, 0o776]);
const MOSS_RAMP: ColorRamp = ColorRamp(&[0o132, 0o242, 0o342, 0o452, 0o562]);
const FLAME_RAMP: ColorRamp = ColorRamp(&[0o741, 0o762, 0o774]);

/// Each outcrop's position and the radius of its largest boulder.
const OUTCROPS: [(Vec2, f32); 10] = [
    (vec2(60.0, 30.0), 8.5),
    (vec2(-62.0, 4.0), 7.0),
    (vec2(62.0, -42.0), 4.5),
    (vec2(-48.0, -112.0), 5.5),
    (vec2(-116.0, -92.0), 5.0),
    (vec2(112.0, -88.0), 4.5),
    (vec2(8.0, 104.0), 6.0),
    (vec2(-82.0, 108.0), 5.0),
    (vec2(122.0, 104.0), 4.0),
    (vec2(58.0, -140.0), 4.6),
];

pub fn add_stones(builder: &mut SceneBuilder) {
    let mut rng = Random::new(6);
    let boulders: [Prop; 3] = std::array::from_fn(|_| create_boulder(builder, &mut rng, "boulder", [18, 10], 256));
    let pebbles: [Prop; 2] = std::array::from_fn(|_| create_boulder(builder, &mut rng, "stone", [9, 5], 96));
    // Lighting is baked into the rocks' textures, so their rotation is kept small.
    for (i, (center, radius)) in OUTCROPS.into_iter().enumerate() {
        let neighbor_angle = rng.sample_angle();
        builder.place_on_ground(&boulders[i % 3], center, rng.sample_symmetric(0.6), radius);
        builder.place_on_ground(
            &boulders[(i + 1) % 3],
            center + from_polar(neighbor_angle, 1.2 * radius),
            rng.sample_symmetric(0.6),
            0.55 * radius,
        );
        builder.place_on_ground(
            rng.choose(&pebbles),
            center + from_polar(neighbor_angle + 1.6, 1.3 * radius),
            rng.sample_symmetric(0.6),
            0.3 * radius,
        );
    }
    for curve in WATER_CURVES {
        for _ in 0..curve.len() * 9 {
            let (center, half_width) = evaluate_curve(curve, rng.sample_range(0.0, 1.0));
            let position = center + from_polar(rng.sample_angle(), half_width + 1.0);
            if builder.terrain.shore_distance.sample(position) > -2.0
                && builder.terrain.path_distance.sample(position) > 4.0
                && position.magnitude() < 185.0
            {
                builder.place_on_ground(
                    rng.choose(&pebbles),
                    position,
                    rng.sample_symmetric(0.6),
                    rng.sample_range(1.0, 2.6),
                );
            }
        }
    }
    builder.close_group("rocks");
    add_lantern(builder);
}

/// Creates a rock of about unit radius: a sphere clipped by random planes, with moss on top.
fn create_boulder(
    builder: &mut SceneBuilder,
    rng: &mut Random,
    name: &'static str,
    quad_counts: [usize; 2],
    texture_size: u32,
) -> Prop {
    let clip_planes: Vec<Vec3> = (0..15).map(|_| rng.sample_direction() / rng.sample_range(0.62, 0.92)).collect();
    let scale = vec3(rng.sample_range(1.0, 1.25), rng.sample_range(0.85, 1.0), rng.sample_range(0.75, 1.0));
    let shape = |u, v| {
        // The bottom is below ground, so it has no triangles.
        let direction = evaluate_sphere(u, mix(0.25, 1.0, v));
        // The high exponent is a smooth maximum over the planes, which rounds the edges.
        let power_sum =
            clip_planes.iter().map(|plane| plane.dot(direction).max(0.0).powi(60)).fold(0.002, |sum, x| sum + x);
        (direction / power_sum.powf(1.0 / 60.0)).mul_element_wise(scale) + UP * 0.18
    };
    let mut atlas = Atlas::new(texture_size, texture_size / 2);
    atlas.add_surface(quad_counts, [texture_size, texture_size / 2], shape, |vertex| {
        let shade = compute_stone_shade(vertex, 3.5) - 0.3 * smoothstep(0.35, -0.1, vertex.position.z);
        let moss = vertex.normal.z + 0.55 * sample_fractal_noise(vertex.position * 2.2 + clip_planes[0], 3);
        mix(STONE_RAMP.sample(shade), MOSS_RAMP.sample(shade), smoothstep(0.76, 0.84, moss))
    });
    let (mesh, canvas) = atlas.finish();
    let material = builder.glb.add_material(name, canvas, MaterialKind::Solid);
    builder.create_prop(name, &[(mesh, material)], 1.0)
}

/// The shade of stone whose noise has `frequency` features per unit.
fn compute_stone_shade(vertex: Vertex, frequency: f32) -> f32 {
    0.42 + 0.25 * vertex.normal.dot(SUN_DIRECTION)
        + 0.14 * vertex.normal.z
        + 0.1 * sample_fractal_noise(vertex.position * frequency, 3)
}

fn add_lantern(builder: &mut SceneBuilder) {
    const FIREBOX_INDEX: usize = 3;
    // The outline of each stone from the ground up, as pairs of radius and height.
    const STONE_PROFILES: [&[[f32; 2]]; 6] = [
        &[[2.9, -1.0], [2.8, 0.9], [1.0, 1.5]],
        &[[1.2, 1.0], [0.95, 3.5], [1.15, 6.0]],
        &[[1.0, 5.6], [2.6, 6.7], [2.6, 7.3], [1.0, 7.4]],
        &[[1.8, 7.3], [1.8, 10.3]],
        &[[1.0, 10.2], [4.1, 10.3], [4.2, 10.8], [2.0, 11.6], [0.4, 12.9]],
        &[[0.3, 12.7], [0.85, 13.4], [0.6, 14.0], [0.0, 14.7]],
    ];
    let mut atlas = Atlas::new(384, 128);
    for (i, outline) in STONE_PROFILES.into_iter().enumerate() {
        let outline: Vec<Vec2> = outline.iter().map(|&point| point.into()).collect();
        let shape = |u: f32, v: f32| {
            let point = evaluate_spline(&outline, v);
            let hexagon_scale = (PI / 6.0).cos() / (((u * 6.0).rem_euclid(1.0) - 0.5) * PI / 3.0).cos();
            from_polar(u * TAU, point.x * hexagon_scale).extend(point.y)
        };
        atlas.add_surface([12, 2 * outline.len() - 2], [128, 64], shape, |vertex| -> Color {
            let window = vec2((vertex.uv.x * 6.0).fract() - 0.5, vertex.uv.y - 0.48);
            let is_lit = i == FIREBOX_INDEX && window.x.abs() < 0.28 && window.y.abs() < 0.3;
            if is_lit {
                FLAME_RAMP.sample(1.0 - 2.2 * window.magnitude())
            } else {
                STONE_RAMP.sample(compute_stone_shade(vertex, 0.9) + 0.12)
            }
        });
    }
    let (mesh, canvas) = atlas.finish();
    let material = builder.glb.add_material("lantern", canvas, MaterialKind::Solid);
    let lantern = builder.create_prop("stone lantern", &[(mesh, material)], 0.8);
    builder.place_on_ground(&lantern, LANTERN_POSITION, 0.0, 1.0);
    builder.close_group("lantern");
}
