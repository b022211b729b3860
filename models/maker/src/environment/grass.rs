//! Tufts of grass, drifts of flowers, reeds and water lilies.

use super::builder::{Prop, SceneBuilder};
use super::foliage::{SHADE_COUNT, build_card, paint_sheet, select_cell};
use super::ground::{GRASS_RAMP, compute_grass_shade};
use super::terrain::{CLEARING_RADIUS, WATER_CURVES, WATER_LEVEL, evaluate_curve};
use crate::canvas::{Canvas, ColorRamp, decode_octal_color};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::Mesh;

/// The petal color and the center color of each kind of flower.
const FLOWER_COLORS: [(u16, u16); SHADE_COUNT] =
    [(0o777, 0o761), (0o772, 0o751), (0o756, 0o774), (0o547, 0o777), (0o777, 0o761), (0o741, 0o772)];
const LILY_PAD_RAMP: ColorRamp = ColorRamp(&[0o242, 0o352, 0o462]);

pub fn add_plants(builder: &mut SceneBuilder) {
    let mut rng = Random::new(33);
    let blades = paint_sheet(128, |canvas, rng, shade| draw_blades(canvas, rng, shade, 0.95));
    let blades = builder.glb.add_material("grass", blades, MaterialKind::Blades);
    // The ground is never as dark as the first cell.
    let tufts: [Prop; SHADE_COUNT - 1] = std::array::from_fn(|i| {
        builder.create_prop("tufts", &[(build_grass_patch(&mut rng, i + 1, vec2(3.6, 2.5)), blades)], 0.0)
    });
    let select_tuft = |shade: f32| &tufts[select_cell(shade).saturating_sub(1)];
    let reeds = builder.create_prop("reeds", &[(build_grass_patch(&mut rng, 2, vec2(3.6, 6.0)), blades)], 0.1);
    let flower_material = builder.glb.add_material("flowers", paint_sheet(128, draw_flowers), MaterialKind::Blades);
    let flowers: [Prop; SHADE_COUNT] = std::array::from_fn(|cell| {
        builder.create_prop("flowers", &[(build_grass_patch(&mut rng, cell, vec2(3.2, 3.2)), flower_material)], 0.0)
    });

    for _ in 0..1250 {
        let position = from_polar(rng.sample_angle(), mix(180.0, 50.0, rng.sample_range(0.0, 1.0).powf(1.6)));
        let density = sample_noise((position / 19.0).extend(5.0));
        let (prop, margin) = if builder.terrain.shore_distance.sample(position) < 4.0
            && density > 0.15
            && builder.terrain.path_distance.sample(position) > 9.0
        {
            (&reeds, -1.0)
        } else if density > 0.24 && rng.sample_bool(0.6) {
            (&flowers[select_cell(0.5 + sample_noise((position / 70.0).extend(11.0)))], 3.0)
        } else if rng.sample_bool(0.55 + 0.5 * density) {
            (select_tuft(compute_grass_shade(builder, position)), 2.5)
        } else {
            continue;
        };
        if builder.terrain.is_free(position, margin) {
            let rotation = Quat::from_arc(UP, builder.terrain.compute_normal(position), None)
                * Quat::from_angle_z(Rad(rng.sample_angle()));
            builder.place_prop(prop, builder.terrain.get_surface_point(position), rotation, rng.sample_range(0.7, 1.1));
        }
    }
    // Plants in the clearing are scaled down, so that they do not occlude the red panda.
    for i in 0..220 {
        let position = rng.sample_annulus(0.0, CLEARING_RADIUS + 4.0);
        if (1.5..5.0).contains(&builder.terrain.path_distance.sample(position)) {
            let prop =
                if i % 5 == 0 { &flowers[0] } else { select_tuft(compute_grass_shade(builder, position) - 0.08) };
            builder.place_on_ground(prop, position, rng.sample_angle(), rng.sample_range(0.3, 0.42));
        }
    }
    builder.close_group("grass");
    add_lilies(builder, &mut rng);
}

/// A few upright cards of about `size`, with the ground's normal.
fn build_grass_patch(rng: &mut Random, cell: usize, size: Vec2) -> Mesh {
    let mut mesh = Mesh::default();
    for i in 0..7 {
        let size = size * rng.sample_range(0.7, 1.1);
        let base = from_polar(i as f32 * 2.4, 1.4 * (i as f32).sqrt()).extend(-0.2);
        let up = rng.sample_annulus(0.0, 0.25).extend(1.0) * size.y;
        mesh.append(build_card(base + up * 0.5, from_polar(i as f32 * 0.9, size.x).extend(0.0), up, UP, cell));
    }
    mesh.with_back_faces()
}

/// Blades that fan out from the middle of the bottom edge, a little darker than `shade` at the root.
fn draw_blades(canvas: &mut Canvas, rng: &mut Random, shade: f32, height: f32) {
    for i in 0..17 {
        let lean = rng.sample_symmetric(1.0);
        let root = vec2(0.5 + 0.2 * lean, 1.0);
        let tip = vec2(0.5 + 0.46 * lean, 1.0 - height * rng.sample_range(0.55, 1.0) * (1.0 - 0.4 * lean * lean));
        let tone = shade - 0.36 + 0.014 * i as f32;
        canvas.draw_stroke(root, tip, |t| 0.026 * (1.0 - t * t), |t, _| GRASS_RAMP.sample(tone + 0.5 * t));
    }
}

fn draw_flowers(canvas: &mut Canvas, rng: &mut Random, kind: f32) {
    let (petal_color, center_color) = FLOWER_COLORS[select_cell(kind)];
    draw_blades(canvas, rng, 0.5, 0.65);
    for i in 0..5 {
        let head = vec2(0.16 + 0.17 * i as f32, rng.sample_range(0.12, 0.5));
        canvas.draw_line(vec2(mix(0.5, head.x, 0.4), 1.0), head, 0.009, GRASS_RAMP.sample(0.35));
        for j in 0..5 {
            canvas.draw_disc(
                head + from_polar(j as f32 * TAU / 5.0 + i as f32, 0.042),
                0.033,
                decode_octal_color(petal_color),
            );
        }
        canvas.draw_disc(head, 0.022, decode_octal_color(center_color));
    }
}

fn add_lilies(builder: &mut SceneBuilder, rng: &mut Random) {
    let lily_sheet = paint_sheet(64, |canvas, rng, shade| {
        for i in 0..7 {
            let center = vec2(0.5, 0.5) + from_polar(i as f32 * 2.4, 0.14 * (i as f32).sqrt());
            canvas.draw_disc(
                center,
                rng.sample_range(0.08, 0.125),
                LILY_PAD_RAMP.sample(shade + rng.sample_symmetric(0.4)),
            );
        }
        canvas.draw_disc(vec2(0.5, 0.5), 0.07, decode_octal_color(0o756));
    });
    let material = builder.glb.add_material("lilies", lily_sheet, MaterialKind::Blades);
    let mut mesh = Mesh::default();
    for curve in WATER_CURVES {
        for i in 0..curve.len() * 4 {
            let position = evaluate_curve(curve, rng.sample_range(0.0, 1.0)).0 + rng.sample_annulus(6.0, 16.0);
            if builder.terrain.shore_distance.sample(position) < -5.0 {
                // Each card has a different height, which prevents z-fighting where they overlap.
                let center = position.extend(WATER_LEVEL + 0.15 + 0.004 * i as f32);
                let right = from_polar(rng.sample_angle(), rng.sample_range(8.0, 11.0)).extend(0.0);
                mesh.append(build_card(center, right, UP.cross(right), UP, i % SHADE_COUNT));
            }
        }
    }
    builder.add_scenery("lilies", &[(mesh, material)]);
}
