//! Applies edits of meshes, textures and shaders, at a cost that does not depend on the number of unchanged assets.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::group::MeshLayoutKey;
use super::set::{AssetUser, BatchKey, BatchSet};
use crate::asset::AssetId;
use crate::render::renderable::{RenderableId, RenderableSlab};
use crate::render::texture_arrays::TextureArrays;

/// The effect of an edit on one renderable.
pub(in crate::render) enum MeshChange {
    /// It stays in its batch, and its bounds must be recomputed.
    Bounds(RenderableId),
    /// It needs another batch.
    Batch(RenderableId),
}

fn iter_users(users: &BTreeSet<(AssetId, AssetUser)>, asset_id: AssetId) -> impl Iterator<Item = AssetUser> {
    let tail = users.range((asset_id, AssetUser::RangeStart)..);
    tail.take_while(move |(other_id, _)| *other_id == asset_id).map(|&(_, user)| user)
}

impl BatchSet {
    /// Calls `visit` with the value of each asset in `assets` that a renderable references, possibly more than once.
    /// It iterates over the smaller of the two sets.
    pub fn visit_referenced<T>(&self, assets: &FxHashMap<AssetId, T>, mut visit: impl FnMut(&T)) {
        if assets.len() <= self.asset_users.len() {
            for (&asset_id, value) in assets {
                if iter_users(&self.asset_users, asset_id).next().is_some() {
                    visit(value);
                }
            }
        } else {
            self.asset_users.iter().filter_map(|(asset_id, _)| assets.get(asset_id)).for_each(visit);
        }
    }

    /// Invalidates the groups whose shader or textures were edited, and appends the effects of edits on
    /// renderables to `changes`.
    pub fn apply_asset_changes(
        &mut self,
        slab: &RenderableSlab,
        arrays: &TextureArrays,
        changes: &mut Vec<MeshChange>,
    ) {
        let mut suspect_groups = Vec::new();
        let mut unregistered_users = Vec::new();
        for &asset_id in self.journal.read_changes(self.asset_users.iter().map(|&(asset_id, _)| asset_id)) {
            for user in iter_users(&self.asset_users, asset_id) {
                match user {
                    AssetUser::Group(group_id) => {
                        let group = &mut self.groups[group_id];
                        group.check_asset_revisions();
                        if group.layered_shader_revision != group.interned.get_shader_revision() {
                            group.layered_shader_revision = group.interned.get_shader_revision();
                            suspect_groups.push(group_id);
                        }
                    }
                    AssetUser::RangeStart => {}
                    AssetUser::Batch(batch_id) => {
                        let batch = &mut self.batches[batch_id];
                        if batch.mesh_revision == batch.mesh.revision() {
                            continue;
                        }
                        batch.mesh_revision = batch.mesh.revision();
                        let data = batch.mesh.data();
                        batch.mesh_bounds = data.bounds();
                        batch.mesh_levels.clone_from(&data.levels);
                        let group = &self.groups[batch.group];
                        if MeshLayoutKey::new(&data, &group.interned) == *group.key.mesh_layout {
                            changes.extend(batch.members.iter().copied().map(MeshChange::Bounds));
                            continue;
                        }
                        changes.extend(batch.members.iter().copied().map(MeshChange::Batch));
                        self.batches_by_key.remove(&BatchKey {
                            state_id: group.key.state_id,
                            mesh_id: asset_id,
                            is_mirrored: batch.is_mirrored,
                        });
                        unregistered_users.push((asset_id, user));
                    }
                }
            }
        }
        for entry in &unregistered_users {
            self.asset_users.remove(entry);
        }
        if self.layer_invalidation_count != arrays.invalidation_count {
            self.layer_invalidation_count = arrays.invalidation_count;
            suspect_groups = self.groups.keys().collect();
        }
        for group in suspect_groups.into_iter().map(|id| &self.groups[id]).filter(|group| !group.arrays.is_empty()) {
            // Another render scene may have assigned new layers to a state already.
            let has_outdated_layers = |&id: &RenderableId| {
                let interned = slab[id].state.get_interned();
                interned
                    .get_layered()
                    .is_none_or(|layered| layered.shared.id != group.key.state_id || !layered.is_valid(&interned))
            };
            let members = group.batches.iter().flat_map(|&batch_id| &self.batches[batch_id].members).copied();
            changes.extend(members.filter(has_outdated_layers).map(MeshChange::Batch));
        }
    }
}
