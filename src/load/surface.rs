//! Prepares a loaded mesh for its texture stages: the last step of every reader.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::LoadContext;
use super::error::LoadResult;
use super::geometry::format_column_name;
use super::tangents::add_tangents;
use crate::asset::{MaterialFeatures, Mesh, MeshData, MorphTarget, Primitive, Texture, column_name};
use crate::math::{Mat4, Vec4};
use crate::scene::Geom;
use crate::state::{AttributeKey, GetState, StageMode, State};

/// Generates the tangents that `state` needs, and bakes texture transforms into `mesh`. Indices must be in range.
pub(super) fn make_geom(context: &LoadContext, mut mesh: MeshData, mut state: State) -> LoadResult<Arc<Geom>> {
    add_required_tangents(context, &mut mesh, std::slice::from_ref(&state))?;
    bake_texture_transforms(&mut mesh, std::slice::from_mut(&mut state));
    Ok(Arc::new(Geom { mesh: Mesh::new(mesh)?, state }))
}

/// Gives each of the meshes of one node the morph targets of all, in the same order, because they share its weights.
pub(super) fn align_morph_targets(context: &LoadContext, meshes: &mut [MeshData]) -> LoadResult<()> {
    let mut target_names: Vec<_> =
        meshes.iter().flat_map(|mesh| &mesh.morphs).map(|morph| morph.name.clone()).collect();
    target_names.sort();
    target_names.dedup();
    context.reserve_memory(target_names.len() * meshes.len(), size_of::<MorphTarget>())?;
    for mesh in meshes {
        let mut columns_by_target: FxHashMap<_, _> =
            mesh.morphs.drain(..).map(|morph| (morph.name, morph.columns)).collect();
        let take_target = |name| MorphTarget { columns: columns_by_target.remove(&name).unwrap_or_default(), name };
        mesh.morphs = target_names.iter().cloned().map(take_target).collect();
    }
    Ok(())
}

/// Generates the tangents that any of `states` needs. Like those of a file, they follow the untransformed UVs, so this
/// must precede [`bake_texture_transforms`]. Indices must be in range.
pub(super) fn add_required_tangents(context: &LoadContext, mesh: &mut MeshData, states: &[State]) -> LoadResult<()> {
    use StageMode::{Anisotropy, ClearcoatNormal, Height, Normal, NormalGloss, NormalHeight};
    for state in states {
        let stages = state.collect_stages();
        let normal_maps = (stages.iter())
            .filter(|(_, stage)| matches!(stage.mode, Normal | NormalHeight | NormalGloss | Height | ClearcoatNormal));
        let mut uv_sets: Vec<&str> = normal_maps.map(|(_, stage)| stage.texcoord.as_str()).collect();
        if state.get_material().is_some_and(|material| material.features.contains(MaterialFeatures::ANISOTROPY)) {
            let anisotropy_map = stages.iter().find(|(_, stage)| stage.mode == Anisotropy);
            uv_sets.push(anisotropy_map.map_or("", |(_, stage)| &stage.texcoord));
        }
        for uv_set in uv_sets {
            // The default tangents are also used for a UV set that has none of its own.
            if mesh.primitive == Primitive::Triangles && mesh.column(column_name::TANGENT).is_none() {
                add_tangents(context, mesh, uv_set)?;
            }
        }
    }
    Ok(())
}

/// Applies a texture transform to a UV set if all stages of `states` that read the set have the same transform. A shader
/// that ignores texture transforms then still gets correct coordinates from a quantized or palettized model.
pub(super) fn bake_texture_transforms(mesh: &mut MeshData, states: &mut [State]) {
    // Each stage is the index of its state and the key of its transform.
    let mut stages_by_column = FxHashMap::<String, Vec<(usize, AttributeKey)>>::default();
    for (state_index, state) in states.iter().enumerate() {
        for (stage_name, stage) in state.collect_stages() {
            let has_tex_gen = state.get_attribute(&AttributeKey::TexGen(stage_name.clone())).is_some();
            if stage.texture != Texture::white() && !has_tex_gen {
                let column_name = format_column_name(column_name::TEXCOORD, &stage.texcoord);
                let transform_key = AttributeKey::TexTransform(stage_name.clone());
                stages_by_column.entry(column_name).or_default().push((state_index, transform_key));
            }
        }
    }
    for (column_name, stages) in stages_by_column {
        let get_transform = |(state_index, key): &(usize, AttributeKey)| {
            states[*state_index].get_attribute(key)?.uniform_data.first_chunk::<4>().copied().map(Mat4::from)
        };
        let Some(matrix) = get_transform(&stages[0]) else { continue };
        let is_shared = stages.iter().all(|stage| get_transform(stage) == Some(matrix));
        if is_shared && mesh.rows::<2>(&column_name).is_some() {
            transform_uv_column(mesh, &column_name, matrix);
            for (state_index, transform_key) in stages {
                states[state_index].remove_attributes(|key| *key == transform_key);
            }
        }
    }
}

fn transform_uv_column(mesh: &mut MeshData, column_name: &str, matrix: Mat4) {
    // Morph offsets have w = 0, so that they are not translated.
    let offset_columns = mesh.morphs.iter_mut().flat_map(|morph| &mut morph.columns).map(|column| (column, 0.0));
    let columns = mesh.columns.iter_mut().map(|column| (column, 1.0)).chain(offset_columns);
    for (column, w) in columns.filter(|(column, _)| column.name == column_name) {
        for uv in column.values.as_chunks_mut().0 {
            let [u, v] = *uv;
            let transformed_uv = matrix * Vec4::new(u, v, 0.0, w);
            *uv = [transformed_uv.x, transformed_uv.y];
        }
    }
}
