//! Bamboo: groves around the clearing, and a low-detail forest with baked haze behind them.

use super::builder::{Prop, SceneBuilder};
use super::foliage::{build_card, paint_sheet, select_cell};
use super::terrain::GROVES;
use crate::canvas::{Canvas, ColorRamp};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::{Mesh, create_tube};

/// The number of differently colored culms in their texture.
const TINT_COUNT: f32 = 4.0;

struct ClumpStyle {
    name: &'static str,
    culm_count: usize,
    /// Quad counts around and along a culm.
    quad_counts: [usize; 2],
    /// The radius of the patch that a clump grows from.
    base_radius: f32,
    /// The fraction of a culm that has no leaves.
    leafless_fraction: f32,
    spray_count: usize,
    spray_size: f32,
    texture_size: u32,
    leaf_ramp: ColorRamp,
    wood_ramp: ColorRamp,
}

const NEAR_STYLE: ClumpStyle = ClumpStyle {
    name: "bamboo clump",
    culm_count: 8,
    quad_counts: [5, 8],
    base_radius: 8.0,
    leafless_fraction: 0.46,
    spray_count: 26,
    spray_size: 10.5,
    texture_size: 256,
    leaf_ramp: ColorRamp(&[0o021, 0o132, 0o242, 0o352, 0o452, 0o562, 0o673]),
    wood_ramp: ColorRamp(&[0o121, 0o231, 0o341, 0o452, 0o552, 0o663, 0o774]),
};

const FAR_STYLE: ClumpStyle = ClumpStyle {
    name: "far bamboo clump",
    culm_count: 7,
    quad_counts: [3, 3],
    base_radius: 15.0,
    leafless_fraction: 0.16,
    spray_count: 20,
    spray_size: 17.0,
    texture_size: 128,
    leaf_ramp: ColorRamp(&[0o133, 0o243, 0o243, 0o353, 0o453, 0o564]),
    wood_ramp: ColorRamp(&[0o133, 0o243, 0o353, 0o453, 0o564]),
};

pub fn add_bamboo(builder: &mut SceneBuilder) {
    let mut rng = Random::new(21);
    let clumps = NEAR_STYLE.create_props(builder, &mut rng);
    for (grove_index, (center, clump_count)) in GROVES.into_iter().enumerate() {
        for i in 0..clump_count {
            // A golden-angle spiral, with the tallest clump at the center.
            let position = center + from_polar(i as f32 * 2.4 + grove_index as f32, 11.5 * (i as f32).sqrt());
            let scale = 1.05 - 0.11 * i as f32 - 0.05 * grove_index as f32;
            builder.place_on_ground(&clumps[(grove_index + i) % clumps.len()], position, rng.sample_angle(), scale);
        }
    }
    builder.close_group("bamboo");

    let clumps = FAR_STYLE.create_props(builder, &mut rng);
    for grove_index in 0..11 {
        let center =
            from_polar((grove_index as f32 + rng.sample_symmetric(0.2)) / 11.0 * TAU, rng.sample_range(335.0, 385.0));
        for _ in 0..4 {
            let offset = rng.sample_annulus(0.0, 38.0);
            let scale = rng.sample_range(0.9, 1.1) - offset.magnitude() / 110.0;
            builder.place_on_ground(rng.choose(&clumps), center + offset, rng.sample_angle(), scale);
        }
    }
    builder.close_group("far bamboo");
}

impl ClumpStyle {
    fn create_props(&self, builder: &mut SceneBuilder, rng: &mut Random) -> [Prop; 3] {
        let wood_material =
            builder.glb.add_material(&format!("{} culms", self.name), self.paint_culm_texture(), MaterialKind::Solid);
        let leaf_material =
            builder.glb.add_material(&format!("{} leaves", self.name), self.paint_leaf_sheet(), MaterialKind::Leaves);
        std::array::from_fn(|_| {
            let (culms, sprays) = self.build_clump(rng);
            builder.create_prop(self.name, &[(culms, wood_material), (sprays, leaf_material)], 0.22)
        })
    }

    /// Returns the meshes of one clump: its culms, which arch outwards, and its leaves.
    fn build_clump(&self, rng: &mut Random) -> (Mesh, Mesh) {
        let mut culms = Mesh::default();
        let mut sprays = Mesh::default();
        for i in 0..self.culm_count {
            let radial_fraction = ((i as f32 + 0.5) / self.culm_count as f32).sqrt();
            let outward = from_polar(i as f32 * 2.4 + rng.sample_symmetric(0.4), 1.0);
            let height = rng.sample_range(56.0, 82.0) - 16.0 * radial_fraction;
            let lean = radial_fraction * rng.sample_range(2.0, 7.0);
            let arch = rng.sample_range(7.0, 17.0);
            let path = |t: f32| {
                (outward * (radial_fraction * self.base_radius + lean * t + arch * t.powi(4)))
                    .extend(height * (t - 0.11 * t.powi(6)) - 2.0)
            };
            let base_radius = rng.sample_range(0.5, 0.78);
            let tint = i as f32 % TINT_COUNT;
            let culm = Mesh::from_surface(
                self.quad_counts,
                create_tube(path, outward.extend(0.0), |t| base_radius * (1.0 - 0.88 * t * t)),
            );
            culms.append(culm.map_uv(|uv| vec2((tint + 0.1 + 0.8 * uv.x) / TINT_COUNT, 1.0 - uv.y)));

            for spray_index in 0..self.spray_count {
                let height_fraction = spray_index as f32 / (self.spray_count - 1) as f32;
                let size = self.spray_size
                    * rng.sample_range(0.8, 1.15)
                    * (0.55 + 0.45 * (PI * (0.18 + 0.8 * height_fraction)).sin());
                let spray_direction = from_polar(spray_index as f32 * 2.4 + rng.sample_symmetric(0.6), 1.0).extend(0.0);
                let right = (spray_direction + UP * rng.sample_range(-0.45, 0.25)).normalize();
                let up = Quat::from_axis_angle(right, Rad(rng.sample_symmetric(0.7)))
                    * right.cross(UP).cross(right).normalize();
                let center = path(mix(self.leafless_fraction, 1.0, height_fraction)) + right * (0.47 * size);
                let exposure = spray_direction.truncate().dot(outward) * radial_fraction;
                let shade = 0.03 + 0.62 * height_fraction + 0.13 * tint + 0.16 * exposure + rng.sample_symmetric(0.08);
                let normal = outward.extend(0.0) * 0.5 + spray_direction * 0.3 + UP * 0.8;
                sprays.append(build_card(center, right * size, up * size, normal, select_cell(shade)));
            }
        }
        (culms, sprays)
    }

    fn paint_culm_texture(&self) -> Canvas {
        Canvas::from_fn(self.texture_size / 2, self.texture_size * 2, |u, v| {
            let tint = (u * TINT_COUNT).floor();
            let circumference_fraction = ((u * TINT_COUNT).fract() - 0.1) / 0.8;
            let height_fraction = 1.0 - v;
            let joint = (height_fraction.powf(0.85) * 15.0 + tint * 0.37).fract();
            let rings = 0.3 * smoothstep(0.14, 0.06, joint) - 0.42 * smoothstep(0.86, 0.95, joint) - 0.1 * joint;
            let base_darkening = 0.3 * smoothstep(0.2, 0.0, height_fraction);
            self.wood_ramp
                .sample(0.48 + 0.1 * tint + 0.16 * (circumference_fraction * TAU + tint).cos() + rings - base_darkening)
        })
    }

    /// Draws a twig that arches from the middle of the left edge, with fans of narrow leaves.
    fn paint_leaf_sheet(&self) -> Canvas {
        paint_sheet(self.texture_size, |canvas, rng, shade| {
            let evaluate_twig =
                |t: f32| evaluate_spline(&[vec2(0.02, 0.5), vec2(0.22, 0.36), vec2(0.45, 0.32), vec2(0.66, 0.4)], t);
            for i in 0..8 {
                canvas.draw_line(
                    evaluate_twig(i as f32 / 8.0),
                    evaluate_twig((i as f32 + 1.1) / 8.0),
                    0.005,
                    self.wood_ramp.sample(0.3),
                );
            }
            // For each fan: the curve parameter on the twig, the stalk's angle and the stalk's length.
            for (t, stalk_angle, stalk_length) in [
                (0.3, 1.15, 0.2),
                (0.6, 0.95, 0.3),
                (0.35, -0.6, 0.14),
                (0.6, 0.6, 0.06),
                (0.7, -0.5, 0.14),
                (1.0, 0.55, 0.0),
            ] {
                let fan_origin = evaluate_twig(t) + from_polar(stalk_angle, stalk_length);
                canvas.draw_line(evaluate_twig(t), fan_origin, 0.004, self.wood_ramp.sample(0.3));
                for i in -2..2 {
                    let angle = stalk_angle.max(0.15) + 0.44 * (i as f32 + 0.5) + rng.sample_symmetric(0.14);
                    let tone = 0.14 + 0.72 * shade + rng.sample_symmetric(0.1) - 0.07 * stalk_angle;
                    let tip = fan_origin + from_polar(angle, rng.sample_range(0.24, 0.32));
                    canvas.draw_leaf(fan_origin, tip, 0.021, |_, side| {
                        self.leaf_ramp.sample(tone - 0.04 * side.signum())
                    });
                }
            }
        })
    }
}
