//! The torso, legs and tail, and the skinned mesh builder that they and the head are added to.

use super::rig::{Leg, Rig, TAIL_POINTS};
use crate::atlas::Atlas;
use crate::canvas::{Color, ColorRamp};
use crate::glb::Influences;
use crate::math::*;
use crate::mesh::{Surface, Vertex, compute_cap_scale, create_tube};

pub const RUST_RAMP: ColorRamp = ColorRamp(&[0o210, 0o310, 0o410, 0o521, 0o631, 0o742, 0o753]);
pub const DARK_RAMP: ColorRamp = ColorRamp(&[0o000, 0o111, 0o211, 0o322]);
pub const CREAM_RAMP: ColorRamp = ColorRamp(&[0o543, 0o654, 0o765, 0o776, 0o777]);

/// Overlapping surfaces, which become one skinned mesh.
pub struct SkinnedMeshBuilder {
    pub atlas: Atlas,
    pub influences: Vec<Influences>,
}

impl SkinnedMeshBuilder {
    pub fn new() -> Self {
        Self { atlas: Atlas::new(512, 512), influences: Vec::new() }
    }

    /// Binds the vertices added since the last call to a chain of joints.
    ///
    /// `chain` pairs each joint with the value of `measure` at which its weight is 1, in ascending order.
    pub fn bind_to_chain(&mut self, chain: &[(usize, f32)], measure: impl Fn(Vec3) -> f32) {
        for vertex in &self.atlas.mesh.vertices[self.influences.len()..] {
            let x = measure(vertex.position);
            let next_index = chain.partition_point(|&(_, key)| key < x);
            let from = chain[next_index.saturating_sub(1)];
            let to = chain[next_index.min(chain.len() - 1)];
            let t = if from.0 == to.0 { 0.0 } else { (x - from.1) / (to.1 - from.1) };
            // glTF requires joint index 0 wherever the weight is zero.
            let create_influence = |joint: usize, weight: f32| (if weight > 0.0 { joint as u8 } else { 0 }, weight);
            self.influences.push([create_influence(from.0, 1.0 - t), create_influence(to.0, t), (0, 0.0), (0, 0.0)]);
        }
    }

    /// Binds the vertices added since the last call to one joint.
    pub fn bind_rigidly(&mut self, joint: usize) {
        self.bind_to_chain(&[(joint, 0.0)], |_| 0.0);
    }
}

pub fn create_ellipsoid(center: Vec3, radii: Vec3) -> impl Surface {
    move |u, v| center + evaluate_sphere(u, v).mul_element_wise(radii)
}

/// Noise from -1 to 1, stretched along the body like hair.
pub fn sample_hair_noise(p: Vec3) -> f32 {
    sample_noise(vec3(p.x.abs() * 8.0, p.y * 1.8, p.z * 8.0))
}

/// The shade of fur under uniform sky light.
pub fn compute_fur_shade(vertex: Vertex) -> f32 {
    0.58 + 0.17 * vertex.normal.z + 0.045 * sample_hair_noise(vertex.position)
}

/// A rust back over a dark belly. The torso and the legs share this function, which hides their intersection.
fn compute_coat_color(vertex: Vertex) -> Color {
    let p = vertex.position;
    // The dark region extends higher at the shoulders and the throat.
    let border = 1.95 + 0.75 * smoothstep(-0.2, -1.6, p.y) + 0.16 * sample_hair_noise(p);
    let rust = RUST_RAMP.sample(0.36 + 0.38 * smoothstep(1.8, 4.0, p.z) + 0.05 * sample_hair_noise(p));
    mix(DARK_RAMP.sample(compute_fur_shade(vertex) - 0.2), rust, smoothstep(border - 0.3, border + 0.3, p.z))
}

/// Remaps `v` so that a tube has more rings at its ends, where its curvature is highest.
fn refine_ends(surface: impl Surface) -> impl Surface {
    move |u, v| surface(u, 0.5 - 0.5 * (v * PI).cos())
}

pub fn add_body(builder: &mut SkinnedMeshBuilder, rig: &Rig) {
    add_tail(builder, rig);

    let spine_points = [
        vec3(0.0, -3.0, 3.6),
        vec3(0.0, -1.6, 2.85),
        vec3(0.0, -0.2, 2.76),
        vec3(0.0, 1.25, 2.84),
        vec3(0.0, 2.7, 2.8),
    ];
    let get_radius = |v| evaluate_spline(&[1.0, 1.2, 1.38, 1.42, 1.3], v) * compute_cap_scale(v, 0.3);
    builder.atlas.add_surface(
        [22, 20],
        [128, 160],
        refine_ends(create_tube(|v| evaluate_spline(&spine_points, v), -UP, get_radius)),
        compute_coat_color,
    );
    builder.bind_to_chain(&[(rig.head, -2.9), (rig.chest, -1.4), (rig.spine, 0.0), (rig.hips, 1.3)], |p| p.y);

    for leg in &rig.legs {
        add_leg(builder, rig, leg);
    }
}

fn add_leg(builder: &mut SkinnedMeshBuilder, rig: &Rig, leg: &Leg) {
    let [top, middle, paw] = rig.get_bind_positions(leg);
    let inward = vec3(-leg.side, 0.0, 0.0);
    let limb_points = [paw - UP * 0.3, mix(mix(top, paw, 0.55), middle, 0.6), top, top + UP * 1.05 + inward * 0.3];
    let radii = if leg.is_front { [0.42, 0.5, 0.62, 0.55] } else { [0.4, 0.55, 0.78, 0.65] };
    let limb = create_tube(
        |v| evaluate_spline(&limb_points, v),
        inward,
        |v| evaluate_spline(&radii, v) * compute_cap_scale(v, 0.12),
    );
    builder.atlas.add_surface([12, 16], [64, 96], refine_ends(limb), compute_coat_color);
    let torso_joint = if leg.is_front { rig.chest } else { rig.hips };
    let [upper, lower, paw_joint] = leg.joints;
    builder.bind_to_chain(
        &[(paw_joint, 0.3), (lower, 0.8), (lower, 1.1), (upper, 1.8), (upper, 2.2), (torso_joint, 3.1)],
        |p| p.z,
    );

    let center = vec3(paw.x, paw.y - 0.17, 0.27);
    let paw_ellipsoid = create_ellipsoid(center, vec3(0.47, 0.6, 0.36));
    let paw_surface = |u, v| {
        let p = paw_ellipsoid(u, v);
        vec3(p.x, p.y, p.z.max(0.0))
    };
    builder.atlas.add_surface([12, 8], [64, 32], paw_surface, |vertex| {
        let p = vertex.position - center;
        let toe_gap = smoothstep(0.05, 0.02, (p.x.abs() - 0.14).abs()) * smoothstep(-0.3, -0.42, p.y);
        DARK_RAMP.sample(compute_fur_shade(vertex) - 0.2 - 0.35 * toe_gap)
    });
    builder.bind_rigidly(paw_joint);
}

fn add_tail(builder: &mut SkinnedMeshBuilder, rig: &Rig) {
    const RING_COUNT: f32 = 5.5;
    let path = |v| evaluate_spline(&TAIL_POINTS, v);
    // The radius increases slightly at each color ring.
    let get_radius = |v: f32| {
        evaluate_spline(&[0.65, 0.8, 0.98, 1.02, 0.9, 0.55], v)
            * compute_cap_scale(v, 0.12)
            * (1.0 + 0.025 * (v * RING_COUNT * TAU).sin())
    };
    builder.atlas.add_surface([18, 36], [160, 160], refine_ends(create_tube(path, -UP, get_radius)), |vertex| {
        let along = (vertex.position.y - TAIL_POINTS[0].y) / (TAIL_POINTS[5].y - TAIL_POINTS[0].y);
        let ring_coordinate = 0.5 - 0.5 * (vertex.uv.y * PI).cos() + 0.022 * sample_hair_noise(vertex.position);
        let ring_mask =
            smoothstep(-0.1, 0.45, (ring_coordinate * RING_COUNT * TAU).sin()) * smoothstep(0.1, 0.25, along);
        let shade = compute_fur_shade(vertex);
        let ring_color = mix(RUST_RAMP.sample(shade - 0.18 * along), RUST_RAMP.sample(shade + 0.38), ring_mask);
        mix(ring_color, DARK_RAMP.sample(shade - 0.05), smoothstep(0.85, 0.9, ring_coordinate))
    });
    let bones =
        rig.tail.iter().zip(TAIL_POINTS.windows(2)).map(|(&joint, ends)| (joint, mix(ends[0].y, ends[1].y, 0.5)));
    let chain: Vec<_> = [(rig.hips, TAIL_POINTS[0].y)].into_iter().chain(bones).collect();
    builder.bind_to_chain(&chain, |p| p.y);
}
