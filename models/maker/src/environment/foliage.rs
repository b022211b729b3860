//! Alpha-tested cards and their sprite sheets.
//!
//! A sheet holds one sprite in several shades, side by side. Selecting a shade for each card bakes lighting into
//! foliage without vertex colors.

use super::SUN_DIRECTION;
use crate::canvas::Canvas;
use crate::math::*;
use crate::mesh::{Mesh, Vertex};

pub const SHADE_COUNT: usize = 6;

/// Paints a sheet by calling `draw_sprite` with a square of `size` texels and each shade from 0 to 1.
pub fn paint_sheet(size: u32, draw_sprite: impl Fn(&mut Canvas, &mut Random, f32)) -> Canvas {
    let cells: [Canvas; SHADE_COUNT] = std::array::from_fn(|i| {
        let mut canvas = Canvas::new_transparent(size, size);
        draw_sprite(&mut canvas, &mut Random::new(i as u64), i as f32 / (SHADE_COUNT - 1) as f32);
        canvas.dilate_colors()
    });
    Canvas::from_cells(&cells)
}

/// The index of the sheet cell that is nearest to `shade`.
pub fn select_cell(shade: f32) -> usize {
    (shade.clamp(0.0, 1.0) * (SHADE_COUNT - 1) as f32).round() as usize
}

/// A quad with the edges `right` and `up`, mapped to one cell of a sheet.
///
/// `normal` is the shading normal of the foliage cluster. The quad's front face is on the side that it points to.
pub fn build_card(center: Vec3, right: Vec3, up: Vec3, normal: Vec3, cell: usize) -> Mesh {
    let quad = Mesh::from_grid([1, 1], |u, v| Vertex {
        position: center + right * (u - 0.5) + up * (v - 0.5),
        normal: normal.normalize(),
        uv: vec2((cell as f32 + u) / SHADE_COUNT as f32, 1.0 - v),
    });
    if right.cross(up).dot(normal) < 0.0 { quad.reverse_winding() } else { quad }
}

/// An ellipsoid of `card_count` cards, each about `size` across, bright on top and dark beneath.
pub fn build_foliage_cluster(
    rng: &mut Random,
    center: Vec3,
    radii: Vec3,
    card_count: usize,
    size: f32,
    shade: f32,
) -> Mesh {
    let mut mesh = Mesh::default();
    for _ in 0..card_count {
        let outward = (rng.sample_direction() + UP * 0.25).normalize();
        let depth = rng.sample_range(0.55, 1.0);
        // Cards tangent to the ellipsoid would be edge-on at the silhouette.
        let card_normal = (outward + rng.sample_direction() * 0.9).normalize();
        let right = card_normal.cross(rng.sample_direction()).normalize() * size * rng.sample_range(0.85, 1.15);
        let card_shade =
            shade + depth * (0.42 * outward.z + 0.2 * outward.dot(SUN_DIRECTION)) + rng.sample_symmetric(0.06);
        let position = center + outward.mul_element_wise(radii) * depth;
        mesh.append(build_card(
            position,
            right,
            card_normal.cross(right),
            card_normal + UP * 0.8,
            select_cell(card_shade),
        ));
    }
    mesh
}
