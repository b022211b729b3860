//! Builds the geoms of all `GeomNode`s together, so that they share their meshes and those are built in parallel.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::characters::Skeletons;
use super::meshes::{MeshKey, build_mesh};
use super::objects::ObjectTable;
use super::states::{InheritedAttributes, StateConverter};
use crate::asset::{Mesh, MeshData};
use crate::load::datagram::ObjectId;
use crate::load::error::LoadResult;
use crate::load::progress::Progress;
use crate::load::surface::{add_required_tangents, align_morph_targets};
use crate::scene::Geom;
use crate::state::State;

/// The size of a file from which the thread pool saves more time than waking it takes.
const MIN_PARALLEL_BYTES: usize = 1 << 18;

/// A mesh, and one of the states that it is drawn with.
#[derive(Clone, Copy)]
struct GeomIndex {
    mesh_index: usize,
    state_index: usize,
}

/// A mesh with each of its states.
struct MeshGeoms<'a> {
    geoms: Vec<Arc<Geom>>,
    character_id: Option<ObjectId>,
    rest_weights: Vec<(&'a str, f32)>,
}

/// The geoms of a `GeomNode` that one model node can draw, because they have the same skin.
#[derive(Default)]
pub struct GeomGroup {
    pub geoms: Arc<[Arc<Geom>]>,
    pub character_id: Option<ObjectId>,
    pub morph_weights: Vec<f32>,
}

#[derive(Default)]
pub struct GeomListBuilder {
    /// The states of each mesh.
    meshes: IndexMap<MeshKey, Vec<State>, FxBuildHasher>,
    /// By `Geom` and `RenderState`.
    geom_indices: FxHashMap<([ObjectId; 2], InheritedAttributes), GeomIndex>,
    /// By `GeomNode`.
    lists: IndexMap<(ObjectId, InheritedAttributes), Vec<GeomIndex>, FxBuildHasher>,
}

impl GeomListBuilder {
    /// Registers the `entries` of the node `node_id`, and returns their index in the result of
    /// [`build_lists`](Self::build_lists).
    pub fn add_list(
        &mut self,
        objects: &ObjectTable,
        states: &mut StateConverter,
        node_id: ObjectId,
        entries: &[(ObjectId, ObjectId)],
        inherited: InheritedAttributes,
    ) -> LoadResult<usize> {
        if let Some(list_index) = self.lists.get_index_of(&(node_id, inherited)) {
            return Ok(list_index);
        }
        objects.context.reserve_memory(entries.len(), size_of::<MeshData>() + size_of::<Geom>())?;
        let mut list = Vec::with_capacity(entries.len());
        for &(geom_id, state_id) in entries {
            let key = ([geom_id, state_id], inherited);
            if let Some(&geom_index) = self.geom_indices.get(&key) {
                list.push(geom_index);
                continue;
            }
            let converted = states.convert_state(state_id)?;
            if !converted.links.is_empty() {
                objects.warn_unsupported("a light or a clip plane in the state of a single `Geom`");
            }
            let (state, InheritedAttributes { is_flat_shaded, is_mirrored, .. }) =
                converted.compose_state(objects, inherited, 0)?;
            let mesh_entry = self.meshes.entry(MeshKey { geom_id, is_flat_shaded, is_mirrored });
            let mesh_index = mesh_entry.index();
            let mesh_states = mesh_entry.or_default();
            let geom_index = GeomIndex { mesh_index, state_index: mesh_states.len() };
            mesh_states.push(state);
            self.geom_indices.insert(key, geom_index);
            list.push(geom_index);
        }
        Ok(self.lists.insert_full((node_id, inherited), list).0)
    }

    /// Returns the groups of each list. There is more than one only if the geoms belong to several characters.
    pub fn build_lists(self, objects: &ObjectTable, skeletons: &Skeletons) -> LoadResult<Vec<Vec<GeomGroup>>> {
        let progress_step = Progress::GEOMETRY_FRACTION / self.meshes.len() as f32;
        let build_geoms = |(key, states): (MeshKey, Vec<State>)| {
            objects.context.progress.add_fraction(progress_step);
            let Some(mut built) = build_mesh(objects, skeletons, key)? else {
                return Ok(None);
            };
            add_required_tangents(objects.context, &mut built.data, &states)?;
            let mesh = Mesh::new(built.data)?;
            let geoms = states.into_iter().map(|state| Arc::new(Geom { mesh: mesh.clone(), state })).collect();
            Ok(Some(MeshGeoms { geoms, character_id: built.character_id, rest_weights: built.rest_weights }))
        };
        let meshes: Vec<LoadResult<_>> = if objects.file_bytes.len() < MIN_PARALLEL_BYTES {
            self.meshes.into_iter().map(build_geoms).collect()
        } else {
            Vec::from_iter(self.meshes).into_par_iter().map(build_geoms).collect()
        };
        let meshes = meshes.into_iter().collect::<LoadResult<Vec<_>>>()?;
        let build_groups = |list: Vec<GeomIndex>| {
            let mut members: Vec<_> =
                list.iter().filter_map(|index| Some((meshes[index.mesh_index].as_ref()?, index.state_index))).collect();
            // Rigid geoms join the first group, in their order.
            let first_character_id = members.iter().find_map(|(mesh, _)| mesh.character_id);
            let get_character_id = |mesh: &MeshGeoms| mesh.character_id.or(first_character_id);
            members.sort_by_key(|(mesh, _)| {
                get_character_id(mesh).filter(|&id| Some(id) != first_character_id).map(|id| id.0)
            });
            (members.chunk_by(|(a, _), (b, _)| get_character_id(a) == get_character_id(b)))
                .map(|members| build_group(objects, members, get_character_id(members[0].0)))
                .collect()
        };
        self.lists.into_values().map(build_groups).collect()
    }
}

/// `members` are meshes with the index of a state.
fn build_group(
    objects: &ObjectTable,
    members: &[(&MeshGeoms, usize)],
    character_id: Option<ObjectId>,
) -> LoadResult<GeomGroup> {
    let mut geoms: Vec<_> = members.iter().map(|&(mesh, state_index)| mesh.geoms[state_index].clone()).collect();
    if geoms.iter().all(|geom| geom.mesh.data().morphs.is_empty()) {
        return Ok(GeomGroup { geoms: geoms.into(), character_id, morph_weights: Vec::new() });
    }
    if geoms.len() > 1 {
        let copy_mesh = |geom: &Arc<Geom>| {
            let data = geom.mesh.data();
            let columns = data.columns.iter().chain(data.morphs.iter().flat_map(|target| &target.columns));
            let value_count = data.index_count() + columns.map(|column| column.values.len()).sum::<usize>();
            objects.context.reserve_memory(value_count, size_of::<f32>()).map(|()| MeshData::clone(&data))
        };
        let mut meshes = geoms.iter().map(copy_mesh).collect::<LoadResult<Vec<_>>>()?;
        align_morph_targets(objects.context, &mut meshes)?;
        for (geom, data) in geoms.iter_mut().zip(meshes) {
            *geom = Arc::new(Geom { mesh: Mesh::new(data)?, state: geom.state.clone() });
        }
    }
    let mut rest_weights = FxHashMap::default();
    for (mesh, _) in members {
        objects.context.reserve_memory(mesh.rest_weights.len(), size_of::<(&str, f32)>())?;
        rest_weights.extend(mesh.rest_weights.iter().copied());
    }
    let get_rest_weight = |name: &str| rest_weights.get(name).copied().unwrap_or(0.0);
    let morph_weights = geoms[0].mesh.data().morphs.iter().map(|target| get_rest_weight(&target.name)).collect();
    Ok(GeomGroup { geoms: geoms.into(), character_id, morph_weights })
}
