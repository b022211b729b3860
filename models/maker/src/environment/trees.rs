//! The maple, the rhododendrons and the far trees.

use super::SUN_DIRECTION;
use super::builder::SceneBuilder;
use super::foliage::{build_foliage_cluster, paint_sheet};
use super::terrain::{GROVES, MAPLE_POSITION};
use crate::atlas::Atlas;
use crate::canvas::{Canvas, Color, ColorRamp};
use crate::glb::MaterialKind;
use crate::math::*;
use crate::mesh::{Vertex, create_tube};

const BARK_RAMP: ColorRamp = ColorRamp(&[0o101, 0o211, 0o322, 0o432, 0o543]);
const AUTUMN_RAMP: ColorRamp = ColorRamp(&[0o311, 0o411, 0o511, 0o621, 0o731, 0o742, 0o752, 0o763]);
const EVERGREEN_RAMP: ColorRamp = ColorRamp(&[0o011, 0o122, 0o132, 0o242, 0o352, 0o452]);
const BLOSSOM_RAMP: ColorRamp = ColorRamp(&[0o423, 0o524, 0o634, 0o745, 0o756, 0o767]);
const FAR_GREEN_RAMP: ColorRamp = ColorRamp(&[0o133, 0o234, 0o244, 0o354, 0o454]);
const FAR_GOLD_RAMP: ColorRamp = ColorRamp(&[0o333, 0o443, 0o543, 0o653, 0o764]);

const TRUNK_POINTS: [Vec3; 6] = [
    vec3(0.0, 0.0, -2.0),
    vec3(1.0, 0.0, 7.0),
    vec3(-2.5, 1.0, 16.0),
    vec3(-1.5, -1.0, 26.0),
    vec3(2.5, 0.0, 37.0),
    vec3(0.0, 0.0, 50.0),
];

pub fn add_trees(builder: &mut SceneBuilder) {
    add_maple(builder);
    add_rhododendrons(builder);
    add_far_trees(builder);
}

/// Adds a curved trunk whose limbs carry flat leaf clusters, in tiers that narrow towards the top.
fn add_maple(builder: &mut SceneBuilder) {
    const LIMB_COUNT: usize = 10;
    let mut rng = Random::new(4);
    let mut wood = Atlas::new(256, 512);
    let trunk = create_tube(
        |t| evaluate_spline(&TRUNK_POINTS, t),
        Vec3::unit_x(),
        |t| mix(3.1, 0.4, t) + 2.6 * smoothstep(0.16, 0.0, t),
    );
    wood.add_surface([12, 20], [128, 256], trunk, compute_bark_color);
    let mut leaves = build_foliage_cluster(&mut rng, TRUNK_POINTS[5], vec3(10.0, 10.0, 4.5), 100, 6.0, 0.68);
    for i in 0..LIMB_COUNT {
        let tier = i as f32 / (LIMB_COUNT - 1) as f32;
        let fork = evaluate_spline(&TRUNK_POINTS, mix(0.3, 0.75, tier));
        let outward = from_polar(i as f32 * 2.4 + 3.0, 1.0).extend(0.0);
        let side = outward.cross(UP);
        let limb_length = mix(27.0, 12.0, tier * tier) + rng.sample_symmetric(2.0);
        let limb_tip = outward * limb_length + UP * mix(24.0, 45.0, tier);
        let compute_bend_point = |t: f32, lift: f32| mix(fork, limb_tip, t) + side * (lift * 1.5) + UP * lift;
        let points = [fork, compute_bend_point(0.35, 1.8), compute_bend_point(0.7, -1.2), limb_tip];
        let limb = create_tube(|t| evaluate_spline(&points, t), side, |t| mix(mix(1.6, 0.8, tier), 0.3, t));
        wood.add_surface([6, 9], [32, 128], limb, compute_bark_color);
        let shade = 0.38 + 0.24 * tier + 0.12 * outward.dot(SUN_DIRECTION);
        leaves.append(build_foliage_cluster(&mut rng, limb_tip + UP * 1.5, vec3(11.0, 11.0, 3.0), 100, 5.6, shade));
        let cluster_center = points[2] + side * rng.sample_symmetric(8.0) + UP * 5.0;
        leaves.append(build_foliage_cluster(&mut rng, cluster_center, vec3(7.0, 7.0, 2.6), 44, 5.5, shade - 0.06));
    }

    let (wood, canvas) = wood.finish();
    let bark_material = builder.glb.add_material("bark", canvas, MaterialKind::Solid);
    let leaf_material =
        builder.glb.add_material("maple leaves", paint_leaf_cluster(128, AUTUMN_RAMP, 5), MaterialKind::Leaves);
    let maple = builder.create_prop("maple", &[(wood, bark_material), (leaves, leaf_material)], 0.2);
    builder.place_on_ground(&maple, MAPLE_POSITION, 0.0, 1.0);
    builder.close_group("tree");
}

fn compute_bark_color(vertex: Vertex) -> Color {
    let furrow_noise = sample_fractal_noise(vertex.position.mul_element_wise(vec3(1.1, 1.1, 0.2)), 2);
    BARK_RAMP.sample(
        0.5 + 0.3 * vertex.normal.dot(SUN_DIRECTION) + 0.22 * furrow_noise
            - 0.25 * smoothstep(12.0, 34.0, vertex.position.z),
    )
}

/// Draws a leaf or a flower of `lobe_count` lobes that radiate from `origin` around the direction `angle`.
fn draw_lobed_leaf(canvas: &mut Canvas, origin: Vec2, angle: f32, size: f32, lobe_count: usize, color: Color) {
    for lobe in 0..lobe_count {
        let angle_offset = (lobe as f32 - (lobe_count - 1) as f32 / 2.0) * 0.85;
        let tip = origin + from_polar(angle + angle_offset, size * (1.0 - 0.18 * angle_offset.abs()));
        canvas.draw_leaf(origin, tip, size * 0.19, |_, _| color);
    }
}

/// A round cluster of leaves, each with `lobe_count` lobes.
fn paint_leaf_cluster(texture_size: u32, ramp: ColorRamp, lobe_count: usize) -> Canvas {
    paint_sheet(texture_size, |canvas, rng, shade| {
        for i in (0..13).rev() {
            let angle = i as f32 * 2.4;
            let origin = vec2(0.5, 0.5) + from_polar(angle, 0.092 * (i as f32).sqrt());
            draw_lobed_leaf(
                canvas,
                origin,
                angle + rng.sample_symmetric(0.8),
                0.175,
                lobe_count,
                ramp.sample(0.06 + 0.88 * shade + rng.sample_symmetric(0.1)),
            );
        }
    })
}

fn add_rhododendrons(builder: &mut SceneBuilder) {
    let mut rng = Random::new(17);
    let flower_sheet = paint_sheet(64, |canvas, rng, shade| {
        for i in (0..7).rev() {
            let origin = vec2(0.5, 0.5) + from_polar(i as f32 * 2.4, 0.11 * (i as f32).sqrt());
            draw_lobed_leaf(
                canvas,
                origin,
                rng.sample_angle(),
                0.22,
                7,
                BLOSSOM_RAMP.sample(0.15 + 0.8 * shade + rng.sample_symmetric(0.14)),
            );
        }
    });
    let flower_material = builder.glb.add_material("blossom", flower_sheet, MaterialKind::Leaves);
    let leaf_material =
        builder.glb.add_material("shrub leaves", paint_leaf_cluster(128, EVERGREEN_RAMP, 3), MaterialKind::Leaves);
    let mut build_shrub = || build_foliage_cluster(&mut rng, UP * 2.0, vec3(5.0, 5.0, 3.6), 60, 4.6, 0.5);
    let shrub_mesh = build_shrub();
    let rhododendron_mesh = build_shrub();
    let flowers = build_foliage_cluster(&mut rng, UP * 2.8, vec3(6.8, 6.8, 4.8), 70, 2.2, 0.5);
    let shrubs = [
        builder.create_prop("shrub", &[(shrub_mesh, leaf_material)], 0.4),
        builder.create_prop("rhododendron", &[(rhododendron_mesh, leaf_material), (flowers, flower_material)], 0.4),
    ];
    for (site_index, center) in GROVES.map(|(center, _)| center).into_iter().chain([MAPLE_POSITION]).enumerate() {
        for i in 0..7 {
            let position =
                center + from_polar(i as f32 * 0.9 + rng.sample_symmetric(0.3), rng.sample_range(14.0, 25.0));
            if builder.terrain.is_free(position, 6.0) {
                let has_flowers = site_index < GROVES.len() && i % 3 == 0;
                builder.place_on_ground(
                    &shrubs[usize::from(has_flowers)],
                    position,
                    rng.sample_symmetric(0.6),
                    rng.sample_range(0.65, 1.15),
                );
            }
        }
    }
    builder.close_group("shrubs");
}

/// Adds low, round trees on the foothills between the bamboo groves.
fn add_far_trees(builder: &mut SceneBuilder) {
    let mut rng = Random::new(9);
    let [green_tree, gold_tree] =
        [("far green tree", FAR_GREEN_RAMP), ("far gold tree", FAR_GOLD_RAMP)].map(|(name, ramp)| {
            let material = builder.glb.add_material(name, paint_leaf_cluster(64, ramp, 5), MaterialKind::Leaves);
            let mut crown = build_foliage_cluster(&mut rng, UP * 14.0, vec3(9.0, 9.0, 10.0), 30, 12.0, 0.56);
            for i in 0..3 {
                let center = from_polar(i as f32 * 2.1, 10.0).extend(5.0);
                crown.append(build_foliage_cluster(&mut rng, center, vec3(8.0, 8.0, 6.0), 14, 11.0, 0.36));
            }
            builder.create_prop(name, &[(crown, material)], 0.3)
        });
    for i in 0..82 {
        let position = from_polar(i as f32 * 2.4 + rng.sample_symmetric(0.1), rng.sample_range(320.0, 560.0));
        builder.place_on_ground(
            if i % 6 == 0 { &gold_tree } else { &green_tree },
            position,
            rng.sample_symmetric(0.6),
            rng.sample_range(0.65, 1.2),
        );
    }
    builder.close_group("far trees");
}
