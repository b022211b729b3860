//! The mesh of one chunk of a terrain, and its levels of detail.
//!
//! Each level doubles the size of the cells, but keeps every vertex of the chunk's border: a cell there is a fan around
//! its centre. So neighbours share their edges exactly whichever levels a camera selects, and no chunk depends on another.

use std::ops::Range;

use cgmath::{Vector2, VectorSpace};

use super::height_field::{HeightField, Sample};
use crate::asset::{Mesh, MeshData, Primitive, column_name};

/// The largest number of cells along a chunk's side.
const MAX_CELL_COUNT: u32 = 64;

type Triangle = [Sample; 3];

/// A rectangle of cells.
pub(super) struct Chunk<'a> {
    field: &'a HeightField,
    colors: Option<&'a [[f32; 4]]>,
    columns: Range<u32>,
    rows: Range<u32>,
}

/// Splits `cells` into `part_count` ranges whose lengths differ by at most 1.
fn split_evenly(cells: &Range<u32>, part_count: u32) -> impl Iterator<Item = Range<u32>> + use<> {
    let Range { start, end } = *cells;
    let get_boundary =
        move |part: u32| start + (u64::from(part) * u64::from(end - start) / u64::from(part_count)) as u32;
    (0..part_count).map(move |part| get_boundary(part)..get_boundary(part + 1))
}

impl<'a> Chunk<'a> {
    /// Returns the chunks that cover `field`, by rows. `colors` has one entry for each sample.
    pub fn split_field(field: &'a HeightField, colors: Option<&'a [[f32; 4]]>) -> Vec<Self> {
        let split_axis =
            |axis: usize| split_evenly(&(0..field.cell_counts[axis]), field.cell_counts[axis].div_ceil(MAX_CELL_COUNT));
        split_axis(1)
            .flat_map(|rows| split_axis(0).map(move |columns| Self { field, colors, columns, rows: rows.clone() }))
            .collect()
    }

    pub fn build_mesh(&self) -> Mesh {
        let mesh = self.create_mesh(&self.triangulate(1));
        let max_step = self.columns.len().min(self.rows.len()) as u32;
        let mut error = 0_f32;
        let create_level = |exponent: u32| {
            let triangles = self.triangulate(1 << exponent);
            error = triangles.iter().map(|triangle| self.measure_error(triangle)).fold(error, f32::max);
            (self.create_mesh(&triangles), error)
        };
        mesh.set_levels((1..=max_step.ilog2()).map(create_level).collect());
        mesh
    }

    /// Returns the triangles for cells of at least `step` samples a side.
    fn triangulate(&self, step: u32) -> Vec<Triangle> {
        let split_cells = |cells: &Range<u32>| split_evenly(cells, cells.len() as u32 / step);
        let mut triangles = Vec::new();
        let mut outline = Vec::new();
        for Range { start: bottom, end: top } in split_cells(&self.rows) {
            for Range { start: left, end: right } in split_cells(&self.columns) {
                // A side on the chunk's border keeps all its vertices, and any other only its first.
                let count_vertices = |is_border: bool, length: u32| if is_border { length } else { 1 };
                let (width, height) = (right - left, top - bottom);
                outline.clear();
                outline.extend(
                    (0..count_vertices(bottom == self.rows.start, width)).map(|offset| [left + offset, bottom]),
                );
                outline.extend(
                    (0..count_vertices(right == self.columns.end, height)).map(|offset| [right, bottom + offset]),
                );
                outline.extend((0..count_vertices(top == self.rows.end, width)).map(|offset| [right - offset, top]));
                outline
                    .extend((0..count_vertices(left == self.columns.start, height)).map(|offset| [left, top - offset]));
                if let [first, second, third, fourth] = outline[..] {
                    triangles.extend([[first, second, third], [first, third, fourth]]);
                } else {
                    let center = [left.midpoint(right), bottom.midpoint(top)];
                    outline.push(outline[0]);
                    triangles.extend(outline.array_windows().map(|&[start, end]| [center, start, end]));
                }
            }
        }
        triangles
    }

    /// Returns the largest vertical distance from `triangle` to the samples that it covers.
    fn measure_error(&self, triangle: &Triangle) -> f32 {
        let mut corners = *triangle;
        corners.sort_unstable_by_key(|&[_, row]| row);
        let [low, middle, high] = corners;
        // The column and the height at which an edge crosses a row.
        let intersect_edge = |start: Sample, end: Sample, row: u32| {
            let [start_point, end_point] =
                [start, end].map(|sample| Vector2::new(f64::from(sample[0]), self.field.get_height(sample).into()));
            start_point.lerp(end_point, f64::from(row - start[1]) / f64::from(end[1] - start[1]))
        };
        let mut error = 0_f64;
        for row in low[1]..=high[1] {
            let is_lower_half = row < middle[1] || middle[1] == high[1];
            let start =
                if is_lower_half { intersect_edge(low, middle, row) } else { intersect_edge(middle, high, row) };
            let end = intersect_edge(low, high, row);
            let slope = if start.x == end.x { 0.0 } else { (end.y - start.y) / (end.x - start.x) };
            for column in start.x.min(end.x).ceil() as u32..=start.x.max(end.x) as u32 {
                let height = start.y + slope * (f64::from(column) - start.x);
                error = error.max((height - f64::from(self.field.get_height([column, row]))).abs());
            }
        }
        error as f32
    }

    /// Creates a mesh with only the vertices that `triangles` use.
    fn create_mesh(&self, triangles: &[Triangle]) -> Mesh {
        let stride = self.columns.len() + 1;
        let mut vertex_indices = vec![None; stride * (self.rows.len() + 1)];
        let mut samples = Vec::new();
        let get_vertex_index = |&sample @ [column, row]: &Sample| {
            let slot = (row - self.rows.start) as usize * stride + (column - self.columns.start) as usize;
            *vertex_indices[slot].get_or_insert_with(|| {
                samples.push(sample);
                samples.len() as u32 - 1
            })
        };
        let indices: Vec<u32> = triangles.as_flattened().iter().map(get_vertex_index).collect();

        let field = self.field;
        let mut data = MeshData::new(Primitive::Triangles)
            .with_column(column_name::VERTEX, collect_rows::<3>(&samples, |sample| field.get_position(sample).into()))
            .with_column(column_name::NORMAL, collect_rows::<3>(&samples, |sample| field.compute_normal(sample).into()))
            .with_column(column_name::TEXCOORD, collect_rows::<2>(&samples, |sample| field.get_texcoord(sample).into()))
            .with_indices(indices);
        if let Some(colors) = self.colors {
            data.set_column(column_name::COLOR, collect_rows(&samples, |sample| colors[field.get_index(sample)]));
        }
        Mesh::new(data).expect("every column has a row for each sample")
    }
}

fn collect_rows<const N: usize>(samples: &[Sample], get_row: impl Fn(Sample) -> [f32; N]) -> Vec<[f32; N]> {
    samples.iter().copied().map(get_row).collect()
}
