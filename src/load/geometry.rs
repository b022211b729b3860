//! Mesh operations that all readers share: axis conversion, triangulation, flat normals and skin weights.

use std::ops::Neg;

use cgmath::InnerSpace;
use smallvec::SmallVec;

use super::context::LoadContext;
use super::error::LoadResult;
use super::limits::{self, LimitError};
use crate::asset::{INFLUENCE_COLUMNS, MeshData};
use crate::math::{Row, Vec2, Vec3};

/// Converts a vector from a Y-up coordinate system to the engine's Z-up system.
#[inline]
pub(super) fn convert_to_z_up<T: Neg<Output = T>>([x, y, z]: [T; 3]) -> [T; 3] {
    [x, -z, y]
}

/// The triangles of a strip, all with the winding of the first.
pub(super) fn triangulate_strip<T: Copy>(strip: &[T]) -> impl Iterator<Item = [T; 3]> {
    strip.windows(3).enumerate().map(|(i, window)| [window[0], window[1 + i % 2], window[2 - i % 2]])
}

pub(super) fn triangulate_fan<T: Copy>(fan: &[T]) -> impl Iterator<Item = [T; 3]> {
    fan.windows(2).skip(1).map(|edge| [fan[0], edge[0], edge[1]])
}

/// Returns the distinct rows that `indices` uses, in ascending order, and makes `indices` refer to that list.
pub(super) fn compact_indices(indices: &mut [u32]) -> Vec<u32> {
    let mut used_rows = indices.to_vec();
    used_rows.sort_unstable();
    used_rows.dedup();
    for index in indices {
        *index = used_rows.partition_point(|row| row < index) as u32;
    }
    used_rows
}

/// Rebuilds every column, so that row `i` is the old row `source_rows[i]`.
pub(super) fn gather_rows(context: &LoadContext, mesh: &mut MeshData, source_rows: &[u32]) -> LoadResult<()> {
    for column in mesh.columns.iter().chain(mesh.morphs.iter().flat_map(|morph| &morph.columns)) {
        let value_count = source_rows.len() * column.width;
        context.reserve_memory(value_count.saturating_sub(column.values.len()), size_of::<f32>())?;
    }
    mesh.gather_rows(source_rows);
    Ok(())
}

/// Unindexes a triangle mesh and adds face normals, also to its morph targets. Indices must be in range.
pub(super) fn add_flat_normals(context: &LoadContext, mesh: &mut MeshData) -> LoadResult<()> {
    if let Some(indices) = mesh.indices.take() {
        gather_rows(context, mesh, &indices)?;
    }
    context.reserve_memory(mesh.vertex_count(), (1 + mesh.morphs.len()) * size_of::<Vec3>())?;
    mesh.compute_flat_normals();
    Ok(())
}

/// The name of the column `base_name` of a UV set. The default set has an empty name.
pub(super) fn format_column_name(base_name: &str, uv_set: &str) -> String {
    if uv_set.is_empty() { base_name.into() } else { format!("{base_name}.{uv_set}") }
}

const MAX_INFLUENCES: usize = 8;

/// The weight of one joint on a vertex.
#[derive(Clone, Copy)]
pub(super) struct Influence {
    pub joint_index: u32,
    pub weight: f32,
}

pub(super) type Influences = SmallVec<Influence, MAX_INFLUENCES>;

pub(super) fn warn_excess_influences(context: &LoadContext) {
    context.add_warning(format_args!("a vertex has more than {MAX_INFLUENCES} joint weights; the excess is ignored"));
}

/// Sets the skinning columns. Each vertex keeps its eight largest weights, normalized to a sum of 1. A vertex without
/// influences is bound to joint 0. The second pair of columns is added only if a vertex has more than four influences.
pub(super) fn set_influences(
    context: &LoadContext,
    mesh: &mut MeshData,
    vertex_influences: impl ExactSizeIterator<Item = Influences>,
) {
    let vertex_count = vertex_influences.len();
    let mut column_pairs: Vec<[Vec<Row>; 2]> = Vec::new();
    let mut has_excess_influences = false;
    for (vertex_index, mut influences) in vertex_influences.enumerate() {
        influences.retain(|influence| influence.weight > 0.0 && influence.weight.is_finite());
        if influences.is_empty() {
            influences.push(Influence { joint_index: 0, weight: 1.0 });
        } else if influences.len() > MAX_INFLUENCES {
            influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            influences.truncate(MAX_INFLUENCES);
            has_excess_influences = true;
        }
        let total_weight: f32 = influences.iter().map(|influence| influence.weight).sum();
        for (slot_index, influence) in influences.iter().enumerate() {
            if slot_index / 4 == column_pairs.len() {
                column_pairs.push([vec![[0.0; 4]; vertex_count], vec![[0.0; 4]; vertex_count]]);
            }
            let [joint_indices, weights] = &mut column_pairs[slot_index / 4];
            joint_indices[vertex_index][slot_index % 4] = influence.joint_index as f32;
            weights[vertex_index][slot_index % 4] = influence.weight / total_weight;
        }
    }
    if has_excess_influences {
        warn_excess_influences(context);
    }
    for (rows, column_name) in column_pairs.into_iter().flatten().zip(INFLUENCE_COLUMNS.as_flattened()) {
        mesh.set_column(column_name, rows);
    }
}

/// Triangulates polygons. Its fields are scratch buffers that are reused between polygons.
#[derive(Default)]
pub(super) struct Triangulator {
    points: Vec<[f32; 3]>,
    projected_points: Vec<[f32; 2]>,
    indices: Vec<u32>,
    earcut: earcut::Earcut<f32>,
}

impl Triangulator {
    /// Returns triangles of indices into `points`, with the winding of the polygon, which may be concave.
    pub fn triangulate_polygon(&mut self, points: impl Iterator<Item = [f32; 3]>) -> Result<&[[u32; 3]], LimitError> {
        self.points.clear();
        self.points.extend(points);
        let vertex_count = self.points.len();
        if vertex_count > limits::MAX_POLYGON_VERTICES {
            return Err(LimitError::PolygonVertices { vertex_count });
        }
        self.indices.clear();
        if vertex_count > 3 && self.is_concave() {
            let is_projected = earcut::utils3d::project3d_to_2d(&self.points, vertex_count, &mut self.projected_points);
            if is_projected {
                self.earcut.earcut(self.projected_points.iter().copied(), &[], &mut self.indices);
                // The triangles are counterclockwise in the projection plane, whatever the polygon's winding is there.
                if compute_signed_area(&self.projected_points) < 0.0 {
                    self.indices.reverse();
                }
                return Ok(self.indices.as_chunks().0);
            }
        }
        self.indices.extend((2..vertex_count as u32).flat_map(|index| [0, index - 1, index]));
        Ok(self.indices.as_chunks().0)
    }

    /// Whether the polygon has a reflex or collinear vertex. A polygon with a non-finite point counts as convex.
    fn is_concave(&self) -> bool {
        let get_point = |i: usize| Vec3::from(self.points[i % self.points.len()]);
        let mut corner_normals = (0..self.points.len())
            .map(|i| (get_point(i + 1) - get_point(i)).cross(get_point(i + 2) - get_point(i + 1)));
        let polygon_normal: Vec3 = corner_normals.clone().sum();
        polygon_normal.magnitude2().is_finite() && corner_normals.any(|normal| normal.dot(polygon_normal) <= 0.0)
    }
}

/// The area of a polygon, which is positive if the winding is counterclockwise.
fn compute_signed_area(points: &[[f32; 2]]) -> f32 {
    let to_relative = |point: [f32; 2]| Vec2::from(point) - Vec2::from(points[0]);
    0.5 * points.windows(2).map(|edge| to_relative(edge[0]).perp_dot(to_relative(edge[1]))).sum::<f32>()
}
