//! Rasterises occluders conservatively: a cell gets a depth only if the occluder covers all of it.
//!
//! Testing each triangle for full coverage would leave a crack along every shared edge. So coverage is decided for a
//! whole mesh. A cell is covered if a triangle contains its centre and no *contour* edge touches it: an edge on the
//! mesh's boundary, on its silhouette or on the near plane. Its depth is the farthest of all triangles that touch it.
//!
//! Edge functions are set up in homogeneous coordinates (Olano and Greer, 1997), so nothing needs clipping.

use std::ops::Range;

use cgmath::{InnerSpace, Matrix4, Vector3, Vector4};
use wide::f64x4;

use super::depth_pyramid::{DepthPyramid, NEAR_PROXIMITY};
use super::occluder_mesh::OccluderMesh;
use crate::state::CullFace;

/// The linear function `x * self.x + y * self.y + self.z` of a position in cells.
type ScreenFunction = Vector3<f64>;

/// The winding of a triangle on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Winding {
    Clockwise,
    CounterClockwise,
}

/// A rectangle of cells.
#[derive(Clone, Debug, Default)]
struct CellRect {
    columns: Range<usize>,
    rows: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Rasterizer {
    /// Cell x, cell y, proximity and w of each vertex, before the perspective division.
    vertices: Vec<Vector4<f64>>,
    /// For each triangle. `None` if it is culled or degenerate.
    windings: Vec<Option<Winding>>,
    /// For each cell, the least proximity of the current mesh, or 0 if a contour touches it. Infinite between meshes.
    min_proximities: Vec<f32>,
    /// For each cell, whether the current mesh covers its centre. False between meshes.
    is_center_covered: Vec<bool>,
    /// The cells that the current mesh has touched.
    dirty_rect: Option<CellRect>,
}

impl Rasterizer {
    /// Adds the first `triangle_count` triangles of `mesh` to the finest level of `pyramid`.
    pub fn rasterize_mesh(
        &mut self,
        mesh: &OccluderMesh,
        triangle_count: usize,
        model_to_grid: &Matrix4<f64>,
        cull_face: CullFace,
        pyramid: &mut DepthPyramid,
    ) {
        let cell_count = pyramid.levels[0].proximities.len();
        self.min_proximities.resize(cell_count, f32::INFINITY);
        self.is_center_covered.resize(cell_count, false);

        let triangles = &mesh.triangles[..triangle_count];
        let vertex_count = triangles.iter().flat_map(|triangle| triangle.vertices).max().map_or(0, |max| max + 1);
        let positions = mesh.positions[..vertex_count as usize].iter();
        self.vertices.clear();
        self.vertices.extend(positions.map(|position| model_to_grid * position.map(f64::from).extend(1.0)));
        self.windings.clear();
        self.windings.extend(
            triangles.iter().map(|triangle| {
                compute_winding(triangle.vertices.map(|index| self.vertices[index as usize]), cull_face)
            }),
        );

        for (triangle_index, triangle) in triangles.iter().enumerate() {
            let Some(winding) = self.windings[triangle_index] else { continue };
            let is_contour = triangle.neighbors.map(|index| self.windings.get(index as usize) != Some(&Some(winding)));
            self.rasterize_triangle(triangle.vertices.map(|index| self.vertices[index as usize]), is_contour, pyramid);
        }
        self.merge_coverage(pyramid);
    }

    /// `is_contour` is for the edge opposite each vertex.
    fn rasterize_triangle(&mut self, vertices: [Vector4<f64>; 3], is_contour: [bool; 3], pyramid: &DepthPyramid) {
        let half_extent = 0.5 + f64::from(pyramid.cell_margin);
        let Some(rect) = compute_bounding_rect(&vertices, pyramid) else { return };
        let [a, b, c] = vertices.map(drop_proximity);
        let determinant = a.dot(b.cross(c));
        // Each is a barycentric coordinate over w, so all three are non-negative exactly within the triangle.
        let edges = [b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge / determinant);
        let proximity: ScreenFunction = (0..3).map(|index| edges[index] * vertices[index].z).sum();
        let near_edge = ScreenFunction::unit_z() * f64::from(NEAR_PROXIMITY) - proximity;
        // The most that a function differs within a cell from its value at the centre.
        let compute_variation = |function: ScreenFunction| half_extent * (function.x.abs() + function.y.abs());
        let create_edge = |function, is_contour| ClippingEdge::new(function, compute_variation(function), is_contour);
        let clipping_edges = [
            create_edge(edges[0], is_contour[0]),
            create_edge(edges[1], is_contour[1]),
            create_edge(edges[2], is_contour[2]),
            create_edge(near_edge, true),
        ];

        for row in rect.rows.clone() {
            let center_y = row as f64 + 0.5;
            let [touched, centered, interior] = compute_spans(&clipping_edges, center_y, &rect.columns);
            if touched.is_empty() {
                continue;
            }
            let interior_start = interior.start.clamp(touched.start, touched.end);
            let interior_end = interior.end.clamp(interior_start, touched.end);
            let row_offset = row * pyramid.levels[0].width;
            let cells = &mut self.min_proximities[row_offset..];
            cells[touched.start..interior_start].fill(0.0);
            cells[interior_end..touched.end].fill(0.0);
            let first_center = ScreenFunction::new(interior_start as f64 + 0.5, center_y, 1.0);
            let first_proximity = (proximity.dot(first_center) - compute_variation(proximity)) as f32;
            let slope = proximity.x as f32;
            for (cell, step) in cells[interior_start..interior_end].iter_mut().zip(0_i32..) {
                let proximity = first_proximity + slope * step as f32;
                *cell = if proximity < *cell { proximity } else { *cell };
            }
            if !centered.is_empty() {
                self.is_center_covered[row_offset..][centered].fill(true);
            }
        }
        let unite_ranges = |a: Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let CellRect { columns, rows } = self.dirty_rect.take().unwrap_or_else(|| rect.clone());
        self.dirty_rect =
            Some(CellRect { columns: unite_ranges(columns, &rect.columns), rows: unite_ranges(rows, &rect.rows) });
    }

    /// Moves the covered cells of the current mesh into `pyramid`.
    fn merge_coverage(&mut self, pyramid: &mut DepthPyramid) {
        let Some(rect) = self.dirty_rect.take() else { return };
        let level = &mut pyramid.levels[0];
        for row in rect.rows {
            let cells = row * level.width + rect.columns.start..row * level.width + rect.columns.end;
            let sources = self.min_proximities[cells.clone()].iter().zip(&self.is_center_covered[cells.clone()]);
            for (destination, (&proximity, &is_covered)) in level.proximities[cells.clone()].iter_mut().zip(sources) {
                let proximity = if is_covered { proximity } else { 0.0 };
                *destination = if proximity > *destination { proximity } else { *destination };
            }
            self.min_proximities[cells.clone()].fill(f32::INFINITY);
            self.is_center_covered[cells].fill(false);
        }
    }
}

fn drop_proximity(vertex: Vector4<f64>) -> Vector3<f64> {
    Vector3::new(vertex.x, vertex.y, vertex.w)
}

fn compute_winding(vertices: [Vector4<f64>; 3], cull_face: CullFace) -> Option<Winding> {
    /// Below this fraction of the product of the vertices' magnitudes, the determinant's sign is not reliable.
    const MIN_RELATIVE_DETERMINANT: f64 = 1e-12;
    let [a, b, c] = vertices.map(drop_proximity);
    let determinant = a.dot(b.cross(c));
    let threshold = MIN_RELATIVE_DETERMINANT * (a.magnitude2() * b.magnitude2() * c.magnitude2()).sqrt();
    if determinant > threshold && cull_face != CullFace::CounterClockwise {
        Some(Winding::CounterClockwise)
    } else if determinant < -threshold && cull_face != CullFace::Clockwise {
        Some(Winding::Clockwise)
    } else {
        None
    }
}

/// The cells that a triangle may touch, or `None` if it is outside the viewport or behind the camera.
fn compute_bounding_rect(vertices: &[Vector4<f64>; 3], pyramid: &DepthPyramid) -> Option<CellRect> {
    let level = &pyramid.levels[0];
    match vertices.iter().filter(|vertex| vertex.w > 0.0).count() {
        0 => return None,
        3 => {}
        _ => return Some(CellRect { columns: 0..level.width, rows: 0..level.height }),
    }
    let margin = f64::from(pyramid.cell_margin);
    let compute_range = |axis: usize, cell_count: usize| {
        let [a, b, c] = vertices.map(|vertex| vertex[axis] / vertex.w);
        (a.min(b).min(c) - margin) as usize..((a.max(b).max(c) + margin + 1.0) as usize).min(cell_count)
    };
    let rect = CellRect { columns: compute_range(0, level.width), rows: compute_range(1, level.height) };
    (!rect.columns.is_empty() && !rect.rows.is_empty()).then_some(rect)
}

/// A half-plane that bounds a triangle, in three variants: one lane each for the cells that it touches, whose centres
/// it contains, and that it contains entirely.
struct ClippingEdge {
    function: ScreenFunction,
    /// What each variant adds to the function.
    biases: f64x4,
    inverse_slope: f64,
}

impl ClippingEdge {
    /// `variation` is the most that `function` differs within a cell from its value at the centre.
    fn new(function: ScreenFunction, variation: f64, is_contour: bool) -> Self {
        let interior_bias = if is_contour { -variation } else { f64::INFINITY };
        let biases = f64x4::from_array([variation, 0.0, interior_bias, 0.0]);
        Self { function, biases, inverse_slope: function.x.recip() }
    }
}

/// Returns, for each variant of the edges, the part of `columns` in the row at `center_y` that is within all of them.
#[inline]
fn compute_spans(edges: &[ClippingEdge; 4], center_y: f64, columns: &Range<usize>) -> [Range<usize>; 3] {
    let mut lowest = f64x4::splat(columns.start as f64);
    let mut highest = f64x4::splat(columns.end as f64 - 1.0);
    for ClippingEdge { function, biases, inverse_slope } in edges {
        let first_values = *biases + (0.5 * function.x + center_y * function.y + function.z);
        let roots = first_values * -inverse_slope;
        if function.x > 0.0 {
            lowest = roots.simd_gt(lowest).select(roots, lowest);
        } else if function.x < 0.0 {
            highest = roots.simd_lt(highest).select(roots, highest);
        } else {
            highest = first_values.simd_lt(f64x4::ZERO).select(-f64x4::ONE, highest);
        }
    }
    // Both bounds are on the positive side, where truncation rounds without a call to `ceil` or `floor`.
    let limit = columns.end as i32;
    let get_span = |lane: usize| {
        let start = limit - ((f64::from(limit) - lowest.to_array()[lane]) as i32).max(0);
        start as usize..((highest.to_array()[lane] + 1.0) as i32).max(0) as usize
    };
    [get_span(0), get_span(1), get_span(2)]
}
