//! Detects flat-shaded meshes, whose directional lighting the vertex stage can compute once per triangle corner.

use wide::f32x4;

use crate::asset::{INFLUENCE_COLUMNS, MeshData, Primitive, column_name};
use crate::state::{GetState, State};

/// Whether the generator lights `mesh` under `state`, and the vertices of each triangle share a normal in every pose.
pub(crate) fn has_lit_flat_normals(mesh: &MeshData, state: &State) -> bool {
    let is_lit = state.get_shader().is_none() && state.get_light_selection().is_some();
    let is_rigid = mesh.morphs.is_empty() && INFLUENCE_COLUMNS.iter().all(|[joints, _]| mesh.column(joints).is_none());
    if !(is_lit && is_rigid && mesh.primitive == Primitive::Triangles) {
        return false;
    }
    let Some(normals) = mesh.rows::<3>(column_name::NORMAL) else { return false };
    let is_flat = |normals: [[f32; 3]; 3]| {
        let [a, b, c] = normals.map(|[x, y, z]| f32x4::from_array([x, y, z, 0.0]));
        (a.simd_eq(b) & a.simd_eq(c)).all()
    };
    match &mesh.indices {
        Some(indices) => indices.as_chunks().0.iter().all(|triangle| is_flat(triangle.map(|i| normals[i as usize]))),
        None => normals.as_chunks().0.iter().copied().all(is_flat),
    }
}
