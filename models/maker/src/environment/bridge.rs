//! The arched footbridge: a plank deck between red rails.

use super::SUN_DIRECTION;
use super::builder::SceneBuilder;
use super::terrain::BRIDGE_ENDS;
use crate::atlas::Atlas;
use crate::canvas::ColorRamp;
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::{Vertex, compute_cap_scale, create_tube};

const LACQUER_RAMP: ColorRamp = ColorRamp(&[0o311, 0o411, 0o511, 0o621, 0o732]);
const PLANK_RAMP: ColorRamp = ColorRamp(&[0o221, 0o332, 0o432, 0o543, 0o654]);
const BRASS_RAMP: ColorRamp = ColorRamp(&[0o431, 0o652, 0o763]);

const HALF_WIDTH: f32 = 3.8;
const ARCH_HEIGHT: f32 = 3.8;
const POST_COUNT: usize = 6;

pub fn add_bridge(builder: &mut SceneBuilder) {
    let span = (BRIDGE_ENDS[1] - BRIDGE_ENDS[0]).extend(0.0);
    let side = span.cross(UP).normalize();
    // The point at `t` (0 to 1) along the span, `lateral_offset` (-1 to 1) to the side and `height` above the deck.
    let evaluate_arch = |t: f32, lateral_offset: f32, height: f32| {
        span * (t - 0.5) + side * (lateral_offset * HALF_WIDTH) + UP * (4.0 * ARCH_HEIGHT * t * (1.0 - t) + height)
    };
    let compute_shade = |vertex: Vertex| 0.55 + 0.3 * vertex.normal.dot(SUN_DIRECTION) + 0.2 * vertex.normal.z;

    let mut atlas = Atlas::new(256, 256);
    let deck = |u: f32, v| evaluate_arch(v, 2.0 * u - 1.0, 0.2);
    atlas.add_surface([1, 14], [32, 192], deck, |vertex| {
        let plank = vertex.uv.y * 20.0;
        PLANK_RAMP
            .sample(0.75 + 0.25 * sample_noise(UP * plank.floor() * 1.7) - 0.5 * smoothstep(0.7, 0.9, plank.fract()))
    });
    atlas.add_surface([1, 14], [16, 16], |u, v| deck(1.0 - u, v) - UP * 0.4, |_| PLANK_RAMP.sample(0.0));
    for lateral_offset in [-1.0, 1.0] {
        // The beam, the middle rail and the handrail.
        for (height, radius) in [(-0.2, 0.65), (1.7, 0.2), (3.0, 0.32)] {
            let rail = create_tube(
                |t| evaluate_arch(t, lateral_offset, height),
                side,
                |t| radius * compute_cap_scale(t, 0.01),
            );
            atlas.add_surface([6, 18], [32, 64], rail, |vertex| LACQUER_RAMP.sample(compute_shade(vertex)));
        }
    }
    for (lateral_offset, i) in
        [-1.0, 1.0].into_iter().flat_map(|lateral_offset| (0..POST_COUNT).map(move |i| (lateral_offset, i)))
    {
        let t = mix(0.04, 0.96, i as f32 / (POST_COUNT - 1) as f32);
        let post = create_tube(|v| evaluate_arch(t, lateral_offset, mix(-0.6, 3.6, v)), side, |_| 0.4);
        atlas.add_surface([6, 1], [20, 16], post, |vertex| LACQUER_RAMP.sample(compute_shade(vertex)));
        let knob = |u, v| evaluate_arch(t, lateral_offset, 3.85) + evaluate_sphere(u, v) * 0.52;
        atlas.add_surface([6, 4], [20, 16], knob, |vertex| BRASS_RAMP.sample(compute_shade(vertex)));
    }

    let (mesh, canvas) = atlas.finish();
    let material = builder.glb.add_material("bridge", canvas, MaterialKind::Solid);
    let bridge = builder.create_prop("footbridge", &[(mesh, material)], 0.8);
    builder.place_prop(
        &bridge,
        mix(BRIDGE_ENDS[0], BRIDGE_ENDS[1], 0.5).extend(0.0),
        Quat::from_angle_z(Rad(0.0)),
        1.0,
    );
    builder.close_group("bridge");
}
