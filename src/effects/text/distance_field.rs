//! A glyph's outline as a signed distance field.
//!
//! Distances are exact for the flattened outline. Interior edges, where contours overlap, are skipped so that they
//! produce no seam.

use ab_glyph::{Outline, OutlineCurve, Point};
use cgmath::{InnerSpace, VectorSpace};

use crate::math::Vec2;

pub(super) const TEXELS_PER_EM: f32 = 64.0;
/// The range of the field on each side of the edge, in texels. It must equal `SPREAD` in `shaders/text.cg`.
pub(super) const SPREAD: f32 = 8.0;
/// Limits that only the glyphs of a corrupt font exceed. The size is in texels.
const MAX_GLYPH_SIZE: f32 = 8.0 * TEXELS_PER_EM;
const MAX_CURVE_COUNT: usize = 2048;
/// The length in texels of the line segments that approximate a curve, and their maximum count per curve.
const SEGMENT_LENGTH: f32 = 2.0;
const MAX_SEGMENT_COUNT: f32 = 32.0;

/// The field of one glyph. 0 is [`SPREAD`] texels outside it, and 255 is as far inside.
pub(super) struct DistanceField {
    /// The bottom left corner, in texels from the pen position, with y up.
    pub origin: Vec2,
    pub size: [usize; 2],
    /// Bottom row first.
    pub texels: Vec<u8>,
}

type Edge = [Vec2; 2];

fn flatten_outline(outline: &Outline, scale: f32) -> Vec<Edge> {
    let mut edges = Vec::new();
    for curve in &outline.curves {
        let points: &[Point] = match *curve {
            OutlineCurve::Line(a, b) => &[a, b],
            OutlineCurve::Quad(a, b, c) => &[a, b, c],
            OutlineCurve::Cubic(a, b, c, d) => &[a, b, c, d],
        };
        let points: Vec<Vec2> = points.iter().map(|point| Vec2::new(point.x, point.y) * scale).collect();
        let length: f32 = points.windows(2).map(|pair| (pair[1] - pair[0]).magnitude()).sum();
        let segment_count = (length / SEGMENT_LENGTH).ceil().clamp(1.0, MAX_SEGMENT_COUNT) as usize;
        // De Casteljau's construction. The last point is copied unchanged, so that contours close exactly.
        let evaluate_at = |segment_index: usize| {
            let mut control_points = points.clone();
            for count in (1..control_points.len()).rev() {
                for index in 0..count {
                    control_points[index] = control_points[index]
                        .lerp(control_points[index + 1], segment_index as f32 / segment_count as f32);
                }
            }
            if segment_index == segment_count { points[points.len() - 1] } else { control_points[0] }
        };
        edges.extend(
            (0..segment_count)
                .map(|segment_index| [evaluate_at(segment_index), evaluate_at(segment_index + 1)])
                .filter(|[a, b]| a != b),
        );
    }
    edges
}

/// The intersection of an edge with a horizontal line.
#[derive(Clone, Copy)]
struct Crossing {
    x: f32,
    /// 1 for an upward edge, and -1 for a downward edge.
    winding: i32,
}

fn find_crossings(edges: &[Edge], y: f32) -> impl Iterator<Item = Crossing> {
    edges.iter().filter(move |[start, end]| (start.y <= y) != (end.y <= y)).map(move |[start, end]| Crossing {
        x: start.x + (y - start.y) / (end.y - start.y) * (end.x - start.x),
        winding: if start.y < end.y { 1 } else { -1 },
    })
}

/// Applies the non-zero winding rule.
fn is_inside(crossings: impl Iterator<Item = Crossing>, x: f32) -> bool {
    crossings.filter(|crossing| crossing.x < x).map(|crossing| crossing.winding).sum::<i32>() != 0
}

impl DistanceField {
    /// `scale` is texels per font unit. Returns `None` if `outline` is empty or exceeds the limits.
    pub fn from_outline(outline: &Outline, scale: f32) -> Option<Self> {
        let edges = (outline.curves.len() <= MAX_CURVE_COUNT).then(|| flatten_outline(outline, scale))?;
        let iter_points = || edges.iter().flatten().copied();
        let origin = iter_points().reduce(|a, b| a.zip(b, f32::min))?.map(|minimum| (minimum - SPREAD).floor());
        let size = iter_points().reduce(|a, b| a.zip(b, f32::max))?.map(|maximum| (maximum + SPREAD).ceil()) - origin;
        let [width, height] =
            (size.x <= MAX_GLYPH_SIZE && size.y <= MAX_GLYPH_SIZE).then_some([size.x as usize, size.y as usize])?;
        let get_texel_center = |x: usize, y: usize| origin + Vec2::new(x as f32 + 0.5, y as f32 + 0.5);

        let mut squared_distances = vec![SPREAD * SPREAD; width * height];
        for &[a, b] in &edges {
            let direction = b - a;
            let midpoint = a.lerp(b, 0.5);
            let normal_offset = Vec2::new(-direction.y, direction.x).normalize_to(0.05);
            if [midpoint + normal_offset, midpoint - normal_offset]
                .iter()
                .all(|point| is_inside(find_crossings(&edges, point.y), point.x))
            {
                continue;
            }
            let min_texel = (a.zip(b, f32::min) - origin).map(|minimum| (minimum - SPREAD) as usize);
            let max_texel = (a.zip(b, f32::max) - origin).map(|maximum| (maximum + SPREAD) as usize + 1);
            for y in min_texel.y..max_texel.y.min(height) {
                for x in min_texel.x..max_texel.x.min(width) {
                    let offset = get_texel_center(x, y) - a;
                    let projection = direction * (offset.dot(direction) / direction.magnitude2()).clamp(0.0, 1.0);
                    squared_distances[y * width + x] =
                        squared_distances[y * width + x].min((offset - projection).magnitude2());
                }
            }
        }

        let mut texels = Vec::with_capacity(squared_distances.len());
        for (y, row) in squared_distances.chunks(width).enumerate() {
            let crossings: Vec<Crossing> = find_crossings(&edges, get_texel_center(0, y).y).collect();
            texels.extend(row.iter().enumerate().map(|(x, squared_distance)| {
                let sign = if is_inside(crossings.iter().copied(), get_texel_center(x, y).x) { 1.0 } else { -1.0 };
                (127.5 + 127.5 * sign * squared_distance.sqrt() / SPREAD).round() as u8
            }));
        }
        Some(Self { origin, size: [width, height], texels })
    }
}

#[cfg(test)]
mod tests {
    use ab_glyph::{Rect, point};

    use super::*;

    #[test]
    fn overlapping_contours_leave_no_seam() {
        let create_square = |x: f32| {
            let corners = [point(x, 0.0), point(x, 20.0), point(x + 20.0, 20.0), point(x + 20.0, 0.0)];
            (0..4).map(move |i| OutlineCurve::Line(corners[i], corners[(i + 1) % 4]))
        };
        let outline =
            Outline { bounds: Rect::default(), curves: create_square(0.0).chain(create_square(15.0)).collect() };
        let field = DistanceField::from_outline(&outline, 1.0).unwrap();
        assert_eq!(field.size, [35 + 16, 20 + 16]);
        let center_row = &field.texels[18 * field.size[0]..][..field.size[0]];
        assert!(center_row[16..35].iter().all(|&texel| texel == 255), "{center_row:?}");
        assert_eq!(center_row[7..9], [120, 135], "half a texel outside and inside");
    }
}
