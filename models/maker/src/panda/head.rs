//! The head: skull and muzzle, cheek tufts, nose, eyes and ears.
//!
//! The facial markings are defined in a front view, in x and z from the center of the skull.

use super::body::{
    CREAM_RAMP, DARK_RAMP, RUST_RAMP, SkinnedMeshBuilder, compute_fur_shade, create_ellipsoid, sample_hair_noise,
};
use super::rig::{EAR_OFFSET, EYE_OFFSET, Rig, SIDES, SKULL_CENTER, mirror_point};
use crate::canvas::{Color, decode_octal_color};
use crate::math::*;
use crate::mesh::{Vertex, create_tube};

pub fn add_head(builder: &mut SkinnedMeshBuilder, rig: &Rig) {
    builder.atlas.add_surface([36, 28], [256, 256], evaluate_skull, compute_face_color);
    let nose_ellipsoid = create_ellipsoid(Vec3::zero(), vec3(0.22, 0.15, 0.15));
    let nose = |u, v| {
        let p = nose_ellipsoid(u, v);
        SKULL_CENTER + vec3(p.x * (1.0 + 2.2 * p.z), p.y - 1.62, p.z - 0.22)
    };
    builder.atlas.add_surface([10, 7], [32, 32], nose, |vertex| {
        DARK_RAMP.sample(0.1 + 0.5 * smoothstep(0.5, 1.0, vertex.normal.z))
    });
    for (side, _) in SIDES {
        for (root, tip) in
            [(vec3(1.05, -0.25, -0.15), vec3(1.92, 0.0, -0.3)), (vec3(0.95, -0.3, -0.45), vec3(1.72, -0.1, -0.78))]
        {
            let path = |v| SKULL_CENTER + mirror_point(mix(root, tip, v), side);
            let tuft = create_tube(path, Vec3::unit_y(), |v| 0.42 * (1.0 - v.powf(1.6)));
            builder.atlas.add_surface([8, 5], [32, 32], tuft, compute_face_color);
        }
    }
    builder.bind_rigidly(rig.head);

    for (i, (side, _)) in SIDES.into_iter().enumerate() {
        add_ear(builder, side);
        builder.bind_rigidly(rig.ears[i]);
        add_eye(builder, side);
        builder.bind_rigidly(rig.eyes[i]);
    }
}

/// An ellipsoid with wide cheeks and a short muzzle. Its poles are at the back and the front, and its seam is below.
fn evaluate_skull(u: f32, v: f32) -> Vec3 {
    let ball = evaluate_sphere(u, 1.0 - (1.0 - v) * (1.0 - 0.45 * v));
    let direction = vec3(ball.y, -ball.z, -ball.x);
    let cheeks = 1.0 + 0.12 * smoothstep(0.6, 0.0, (direction.z + 0.25).abs());
    let muzzle_distance = vec2(direction.x / 0.52, (direction.z + 0.3) / 0.5).magnitude();
    let muzzle = 0.46 * smoothstep(1.15, 0.0, muzzle_distance.powf(1.5)) * smoothstep(0.0, -0.3, direction.y);
    SKULL_CENTER + direction.mul_element_wise(vec3(1.4 * cheeks, 1.22, 1.16)) - Vec3::unit_y() * muzzle
}

fn compute_face_color(vertex: Vertex) -> Color {
    let p = vertex.position - SKULL_CENTER;
    let front_point = vec2(p.x.abs(), p.z);
    let edge_noise = 0.07 * sample_hair_noise(p * 1.6);
    // An ellipse, leaning outwards at the top by `lean`.
    let evaluate_marking = |center: Vec2, radii: Vec2, lean: f32| {
        let offset = front_point - center;
        let distance = vec2(offset.x - lean * offset.y, offset.y).div_element_wise(radii).magnitude();
        smoothstep(1.08, 0.92, distance + edge_noise) * smoothstep(0.25, 0.0, p.y)
    };
    let shade = compute_fur_shade(vertex);
    let brow = 0.16 * smoothstep(1.0, 0.2, (front_point - vec2(0.0, 0.5)).magnitude()) * smoothstep(0.0, -0.6, p.y);
    let mut color = RUST_RAMP.sample(shade + brow + 0.02);
    let tear_track = evaluate_marking(vec2(0.68, -0.3), vec2(0.24, 0.66), -0.2);
    color = mix(color, RUST_RAMP.sample(0.32), tear_track);
    let muzzle = evaluate_marking(vec2(0.0, -0.48), vec2(0.62, 0.5), 0.0);
    let cheek = evaluate_marking(vec2(1.2, -0.36), vec2(0.3, 0.5), 0.1).max(evaluate_marking(
        vec2(1.65, -0.55),
        vec2(0.5, 0.5),
        0.0,
    ));
    let eyebrow = evaluate_marking(vec2(0.47, 0.55), vec2(0.2, 0.14), 0.5);
    color = mix(color, CREAM_RAMP.sample(shade + 0.28), muzzle.max(cheek).max(eyebrow));

    let smile = -0.52 - 0.08 * (front_point.x / 0.3 * PI).sin();
    let lips = smoothstep(0.03, 0.012, (front_point.y - smile).abs()) * smoothstep(0.36, 0.32, front_point.x);
    let philtrum = smoothstep(0.028, 0.012, front_point.x) * f32::from((-0.53..-0.25).contains(&front_point.y));
    let throat = smoothstep(-0.9, -1.12, p.z);
    mix(color, DARK_RAMP.sample(0.3), (lips.max(philtrum) * smoothstep(-0.8, -1.0, p.y)).max(throat))
}

fn add_eye(builder: &mut SkinnedMeshBuilder, side: f32) {
    let rotation = Quat::from_angle_z(Deg(22.0 * side));
    let ball = create_ellipsoid(Vec3::zero(), vec3(0.2, 0.13, 0.22));
    let center = SKULL_CENTER + mirror_point(EYE_OFFSET, side);
    builder.atlas.add_surface(
        [12, 8],
        [64, 48],
        |u, v| center + rotation * ball(u, v),
        |vertex| {
            let p = rotation.invert() * (vertex.position - center);
            let highlight = smoothstep(0.07, 0.05, (vec2(p.x, p.z) - vec2(-0.05, 0.08)).magnitude());
            mix(
                mix(decode_octal_color(0o000), decode_octal_color(0o210), smoothstep(-0.05, -0.18, p.z)),
                decode_octal_color(0o777),
                highlight,
            )
        },
    );
}

/// Adds a concave, pointed ear with a white rim.
fn add_ear(builder: &mut SkinnedMeshBuilder, side: f32) {
    let rotation = Quat::from_angle_z(Deg(26.0 * side)) * Quat::from_angle_y(Deg(33.0 * side));
    let ear = |u, v| {
        let p = evaluate_sphere(u, v);
        let cup = 0.26 * (1.0 - p.x * p.x - p.z * p.z);
        let local = vec3(0.64 * p.x * (1.0 - 0.36 * p.z), 0.24 * p.y + cup - 0.2, 0.52 + 0.82 * p.z);
        SKULL_CENTER + mirror_point(EAR_OFFSET, side) + rotation * local
    };
    builder.atlas.add_surface([16, 12], [96, 64], ear, |vertex| {
        let p = evaluate_sphere(vertex.uv.x, vertex.uv.y);
        let center_distance = vec2(p.x, p.z + 0.08).magnitude() + 0.05 * sample_hair_noise(vertex.position * 1.5);
        let (inner_color, rim) =
            if p.y < 0.0 { (RUST_RAMP.sample(0.5 * center_distance), 0.62) } else { (DARK_RAMP.sample(0.55), 0.88) };
        mix(inner_color, CREAM_RAMP.sample(0.85), smoothstep(rim - 0.07, rim + 0.07, center_distance))
    });
}
