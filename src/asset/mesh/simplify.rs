//! Generates levels of detail with meshopt's edge collapse.
//!
//! A level keeps a subset of the mesh's vertices with all their columns and morph offsets, so it has the same layout
//! and is drawn by the same program.

use meshopt::{SimplifyOptions, SimplifyVertex};

use super::{Column, Mesh, MeshData, MorphTarget, Primitive};
use crate::asset::column_name;

/// Below this, the cost of a mesh is that of its draw, not of its triangles.
const MIN_TRIANGLE_COUNT: usize = 32;
/// A level must have at most this fraction of the triangles of the previous one, to be worth its memory.
const MAX_TRIANGLE_RATIO: f32 = 0.8;
/// The largest error of a level, as a fraction of the mesh's size.
const MAX_RELATIVE_ERROR: f32 = 0.25;
/// The columns whose change counts as an error, each with its weight relative to the position.
const WEIGHTED_COLUMNS: [(&str, f32); 2] = [(column_name::NORMAL, 0.5), (column_name::COLOR, 1.0)];

impl Mesh {
    /// Generates levels of detail, each with about half the triangles of the previous one. Every node that has this
    /// mesh then draws the coarsest level that is within its camera's `lod_error`. An edit of the mesh discards them.
    ///
    /// Open borders stay fixed, so adjacent meshes do not crack apart. Points, lines and meshes with fewer than 64
    /// triangles get no levels.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let ball = Mesh::sphere(1.0);
    /// ball.generate_lods();
    /// let coarsest = ball.data().iter_lods().last().unwrap().clone();
    /// assert!(coarsest.data().index_count() < ball.data().index_count() / 4);
    /// ```
    pub fn generate_lods(&self) {
        let data = self.data();
        if data.levels.is_some() {
            return;
        }
        self.set_levels(Simplifier::new(&data).map(|simplifier| simplifier.generate_levels()).unwrap_or_default());
    }
}

/// A mesh in the form that meshopt reads.
struct Simplifier<'a> {
    mesh: &'a MeshData,
    positions: Vec<[f32; 3]>,
    /// They refer only to the first of each set of equal vertices.
    indices: Vec<u32>,
    /// For each vertex, one value for each of `attribute_weights`.
    attributes: Vec<f32>,
    attribute_weights: Vec<f32>,
    vertex_flags: Vec<SimplifyVertex>,
}

impl<'a> Simplifier<'a> {
    /// Returns `None` for a mesh that cannot be simplified.
    fn new(mesh: &'a MeshData) -> Option<Self> {
        if mesh.primitive != Primitive::Triangles || mesh.index_count() < 2 * 3 * MIN_TRIANGLE_COUNT {
            return None;
        }
        let positions: Vec<[f32; 3]> = mesh.column(column_name::VERTEX)?.iter_vectors().map(Into::into).collect();
        if !positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
            return None;
        }
        let weighted_columns: Vec<_> =
            WEIGHTED_COLUMNS.iter().filter_map(|&(name, weight)| Some((mesh.column(name)?, weight))).collect();
        let attributes = (0..positions.len())
            .flat_map(|vertex| weighted_columns.iter().flat_map(move |(column, _)| column.get_row(vertex)))
            .map(|&value| if value.is_finite() { value } else { 0.0 })
            .collect();
        let weights = weighted_columns.iter().flat_map(|&(column, weight)| std::iter::repeat_n(weight, column.width));
        Some(Self {
            mesh,
            indices: weld_vertices(mesh, &positions),
            vertex_flags: protect_texture_seams(mesh, &positions),
            attribute_weights: weights.collect(),
            attributes,
            positions,
        })
    }

    /// Simplifies each level from the previous one, so the total time is linear in the triangle count.
    fn generate_levels(&self) -> Vec<(Mesh, f32)> {
        let mut options = SimplifyOptions::LockBorder | SimplifyOptions::Permissive | SimplifyOptions::ErrorClamped;
        // Long thin triangles deform badly.
        let is_deformed = !self.mesh.morphs.is_empty() || self.mesh.column(column_name::TRANSFORM_INDEX).is_some();
        options.set(SimplifyOptions::Regularize, is_deformed);
        let mesh_size = meshopt::simplify_scale_decoder(&self.positions);

        let mut levels = Vec::new();
        let mut indices = self.indices.clone();
        let mut relative_error = 0.0;
        while indices.len() >= 2 * 3 * MIN_TRIANGLE_COUNT && relative_error < MAX_RELATIVE_ERROR {
            let mut step_error = 0.0;
            let simplified_indices = meshopt::simplify_with_attributes_and_locks_decoder(
                &indices,
                &self.positions,
                &self.attributes,
                &self.attribute_weights,
                size_of_val(&self.attribute_weights[..]),
                &self.vertex_flags,
                indices.len() / 6 * 3,
                MAX_RELATIVE_ERROR - relative_error,
                options,
                Some(&mut step_error),
            );
            let triangle_ratio = simplified_indices.len() as f32 / indices.len() as f32;
            if simplified_indices.is_empty() || triangle_ratio > MAX_TRIANGLE_RATIO {
                break;
            }
            indices = simplified_indices;
            relative_error += step_error;
            levels.push((extract_mesh(self.mesh, &indices), relative_error * mesh_size));
        }
        levels
    }
}

/// Returns the indices of `mesh`, with each vertex replaced by the first that is equal in every column.
fn weld_vertices(mesh: &MeshData, positions: &[[f32; 3]]) -> Vec<u32> {
    let columns = mesh.columns.iter().chain(mesh.morphs.iter().flat_map(|morph| &morph.columns));
    let is_equal = |left: u32, right: u32| {
        columns.clone().all(|column| column.get_row(left as usize) == column.get_row(right as usize))
    };
    let (unique_count, unique_indices) = meshopt::generate_vertex_remap_custom_decoder(positions, None, is_equal);
    let mut first_vertices = vec![0; unique_count];
    for (vertex, &unique_index) in unique_indices.iter().enumerate().rev() {
        first_vertices[unique_index as usize] = vertex as u32;
    }
    mesh.iter_indices().map(|vertex| first_vertices[unique_indices[vertex as usize] as usize]).collect()
}

/// Flags the vertices at which texture coordinates are discontinuous, so that no edge collapses across a seam.
fn protect_texture_seams(mesh: &MeshData, positions: &[[f32; 3]]) -> Vec<SimplifyVertex> {
    let texcoord_columns = mesh.columns.iter().filter(|column| column.name.starts_with(column_name::TEXCOORD));
    let get_flag = |(first_vertex, vertex): (u32, usize)| {
        let is_seam =
            texcoord_columns.clone().any(|column| column.get_row(first_vertex as usize) != column.get_row(vertex));
        if is_seam { SimplifyVertex::Protect } else { SimplifyVertex::None }
    };
    meshopt::generate_position_remap_decoder(positions).into_iter().zip(0..).map(get_flag).collect()
}

/// Returns the triangles of `source_indices` as a mesh with only the vertices that they use.
fn extract_mesh(source: &MeshData, source_indices: &[u32]) -> Mesh {
    let mut indices = meshopt::optimize_vertex_cache(source_indices, source.vertex_count());
    let all_vertices: Vec<u32> = (0..source.vertex_count() as u32).collect();
    let used_vertices = meshopt::optimize_vertex_fetch(&mut indices, &all_vertices);
    let extract_columns =
        |columns: &[Column]| columns.iter().map(|column| column.gather_rows(&used_vertices)).collect();
    let extract_morph =
        |morph: &MorphTarget| MorphTarget { name: morph.name.clone(), columns: extract_columns(&morph.columns) };
    Mesh::from_prepared(MeshData {
        columns: extract_columns(&source.columns),
        indices: Some(indices),
        morphs: source.morphs.iter().map(extract_morph).collect(),
        bounds: source.bounds,
        quantizations: source.quantizations.clone(),
        ..MeshData::new(source.primitive)
    })
}
