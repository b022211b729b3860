//! Generates MikkTSpace tangents. A corner is one vertex of one triangle.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::context::LoadContext;
use super::error::{LoadResult, ModelError};
use super::geometry::{format_column_name, gather_rows};
use super::limits;
use crate::asset::{Column, MeshData, MorphTarget, column_name};
use crate::math::{Row, try_normalize};

/// The chunk size for a mesh with a high-valence vertex. Tangents are not averaged across chunks.
const TRIANGLES_PER_CHUNK: usize = 128;

/// The tangent of a vertex that no triangle uses.
const DEFAULT_TANGENT: Row = [1.0, 0.0, 0.0, 1.0];

struct MikktspaceMesh<'a> {
    indices: &'a [u32],
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    uvs: &'a [[f32; 2]],
    corner_tangents: &'a mut [Row],
}

impl bevy_mikktspace::Geometry for MikktspaceMesh<'_> {
    fn num_faces(&self) -> usize {
        self.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.positions[self.indices[face * 3 + corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.indices[face * 3 + corner] as usize]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[self.indices[face * 3 + corner] as usize]
    }

    fn set_tangent(&mut self, tangent_space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.corner_tangents[face * 3 + corner] = tangent_space.unwrap_or_default().tangent_encoded();
    }
}

/// Whether too many corners share a position. The time of MikkTSpace is quadratic in their count.
fn has_high_valence_vertex(positions: &[[f32; 3]], indices: &[u32]) -> bool {
    let mut valences = FxHashMap::<[u32; 3], usize>::default();
    for &index in indices {
        let valence = valences.entry(positions[index as usize].map(f32::to_bits)).or_default();
        *valence += 1;
        if *valence > limits::MAX_VERTEX_VALENCE {
            return true;
        }
    }
    false
}

/// Adds tangents for `uv_set`, also to the morph targets, unless they exist, or positions, normals or UVs are missing or
/// not finite. Indices must be in range.
pub(super) fn add_tangents(context: &LoadContext, mesh: &mut MeshData, uv_set: &str) -> LoadResult<()> {
    let column_name = format_column_name(column_name::TANGENT, uv_set);
    if mesh.column(&column_name).is_some() {
        return Ok(());
    }
    let input_names = [column_name::VERTEX, column_name::NORMAL, &format_column_name(column_name::TEXCOORD, uv_set)];
    let Some(positions) = mesh.rows(input_names[0]) else { return Ok(()) };
    let Some(normals) = mesh.rows(input_names[1]) else { return Ok(()) };
    let Some(uvs) = mesh.rows(input_names[2]) else { return Ok(()) };
    context.reserve_memory(mesh.index_count(), size_of::<Row>())?;
    let indices: Vec<u32> = mesh.iter_indices().collect();
    let Some(corner_tangents) = compute_corner_tangents(&indices, positions, normals, uvs)? else { return Ok(()) };
    let tangents = split_vertices_by_tangent(context, mesh, indices, corner_tangents)?;

    context.reserve_memory(mesh.morphs.len(), size_of_val(&tangents[..]))?;
    let morph_offsets = mesh.morphs.par_iter().map(|morph| compute_morph_offsets(mesh, morph, input_names, &tangents));
    let morph_offsets = morph_offsets.collect::<LoadResult<Vec<_>>>()?;
    for (morph, offsets) in mesh.morphs.iter_mut().zip(morph_offsets) {
        morph.columns.extend(offsets.map(|offsets| Column::new(&column_name, offsets)));
    }
    mesh.set_column(&column_name, tangents);
    Ok(())
}

/// Returns the tangent for each of `indices`, or `None` if an input is not finite.
fn compute_corner_tangents(
    indices: &[u32],
    positions: &[[f32; 3]],
    normals: &[[f32; 3]],
    uvs: &[[f32; 2]],
) -> LoadResult<Option<Vec<Row>>> {
    let input_columns = [positions.as_flattened(), normals.as_flattened(), uvs.as_flattened()];
    if !input_columns.into_iter().flatten().all(|component| component.is_finite()) {
        return Ok(None);
    }
    let mut corner_tangents = vec![[0.0; 4]; indices.len()];
    let chunk_size = if has_high_valence_vertex(positions, indices) { 3 * TRIANGLES_PER_CHUNK } else { usize::MAX };
    for (indices, corner_tangents) in indices.chunks(chunk_size).zip(corner_tangents.chunks_mut(chunk_size)) {
        let mut chunk = MikktspaceMesh { indices, positions, normals, uvs, corner_tangents };
        bevy_mikktspace::generate_tangents(&mut chunk).map_err(|_| ModelError::TangentGeneration)?;
    }
    Ok(Some(corner_tangents))
}

/// Returns the offsets from `tangents` to the tangents of `mesh` under `morph`, or `None` if it changes no tangent.
/// `input_names` are those of the position, normal and UV columns.
fn compute_morph_offsets(
    mesh: &MeshData,
    morph: &MorphTarget,
    input_names: [&str; 3],
    tangents: &[Row],
) -> LoadResult<Option<Vec<Row>>> {
    let mut is_moved = vec![false; tangents.len()];
    let [positions, mut normals, uvs] = input_names.map(|name| {
        let Some(base) = mesh.column(name) else { return Vec::new() };
        let mut values = base.values.clone();
        if let Some(offsets) = morph.columns.iter().find(|column| column.name == name && column.width == base.width) {
            for (index, (value, &offset)) in values.iter_mut().zip(&offsets.values).enumerate() {
                *value += offset;
                is_moved[index / base.width] |= offset != 0.0;
            }
        }
        values
    });
    for normal in normals.as_chunks_mut().0 {
        *normal = try_normalize((*normal).into()).map_or(*normal, Into::into);
    }

    // A morph target usually moves a small part of a mesh. A vertex is affected if it shares a triangle with a moved
    // one, and its tangent depends on all of its triangles.
    let all_indices: Vec<u32> = mesh.iter_indices().collect();
    let select_triangles = |is_selected: &[bool]| -> Vec<u32> {
        let triangles = all_indices.as_chunks::<3>().0.iter();
        triangles
            .filter(|triangle| triangle.iter().any(|&index| is_selected[index as usize]))
            .flatten()
            .copied()
            .collect()
    };
    let mut is_affected = vec![false; tangents.len()];
    for index in select_triangles(&is_moved) {
        is_affected[index as usize] = true;
    }
    let indices = select_triangles(&is_affected);
    if indices.is_empty() {
        return Ok(None);
    }
    let corner_tangents =
        compute_corner_tangents(&indices, positions.as_chunks().0, normals.as_chunks().0, uvs.as_chunks().0)?;
    Ok(corner_tangents.map(|corner_tangents| {
        let mut offsets = vec![[0.0; 4]; tangents.len()];
        for (index, tangent) in indices.iter().map(|&index| index as usize).zip(corner_tangents) {
            if is_affected[index] {
                // The handedness is not morphed.
                offsets[index] = std::array::from_fn(|i| if i < 3 { tangent[i] - tangents[index][i] } else { 0.0 });
            }
        }
        offsets
    }))
}

/// Duplicates each vertex whose corners have different tangents, as on the seam of a mirrored texture, and returns the
/// tangent of each vertex.
fn split_vertices_by_tangent(
    context: &LoadContext,
    mesh: &mut MeshData,
    mut indices: Vec<u32>,
    corner_tangents: Vec<Row>,
) -> LoadResult<Vec<Row>> {
    let mut source_rows: Vec<u32> = (0..mesh.vertex_count() as u32).collect();
    let mut vertex_tangents: Vec<Option<Row>> = vec![None; source_rows.len()];
    let mut duplicate_indices = FxHashMap::default();
    for (index, tangent) in indices.iter_mut().zip(corner_tangents) {
        let first_tangent = *vertex_tangents[*index as usize].get_or_insert(tangent);
        if first_tangent != tangent {
            *index = *duplicate_indices.entry((*index, tangent.map(f32::to_bits))).or_insert_with(|| {
                source_rows.push(*index);
                vertex_tangents.push(Some(tangent));
                source_rows.len() as u32 - 1
            });
        }
    }
    if !duplicate_indices.is_empty() {
        gather_rows(context, mesh, &source_rows)?;
        mesh.indices = Some(indices);
    }
    Ok(vertex_tangents.iter().map(|tangent| tangent.unwrap_or(DEFAULT_TANGENT)).collect())
}
