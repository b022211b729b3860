//! Assigns renderables to batches.
//!
//! The renderables of a batch have one mesh and one interned state, apart from textures that are array layers.
//! Empty batches and groups are kept until the flush,
//! so that changing a state and changing it back within a frame rebuilds nothing.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::group::{BatchGroup, GroupKey, MeshLayoutKey};
use super::occlusion_role::OcclusionRole;
use crate::asset::{AssetId, JournalReader, Mesh, MeshLevels};
use crate::diagnostic::Error;
use crate::math::Bounds;
use crate::program::PassType;
use crate::render::context::RenderContext;
use crate::render::device::Device;
use crate::render::interned_state::InternedState;
use crate::render::renderable::{BatchId, Renderable, RenderableId, RenderableSlab};
use crate::scene::Scene;
use crate::state::Bin;

slotmap::new_key_type! {
    pub(in crate::render) struct GroupId;
}

/// The capacity that `pending` keeps between frames, so that the first frame of a large scene does not pin its memory.
const MAX_RETAINED_PENDING: usize = 4096;

/// Renderables that one command can draw.
pub(in crate::render) struct Batch {
    pub group: GroupId,
    pub bin: Bin,
    pub is_mirrored: bool,
    pub members: Vec<RenderableId>,
    /// A scratch buffer for the members that the draw list being built contains.
    pub visible_members: Vec<RenderableId>,
    pub(super) mesh: Mesh,
    /// The mesh's revision, bounds and levels of detail as last read.
    pub(super) mesh_revision: u64,
    pub mesh_bounds: Bounds,
    pub mesh_levels: Option<Arc<MeshLevels>>,
    /// The index among the group's batches.
    index_in_group: usize,
    /// Increases from each batch to the next one created.
    pub creation_order: u64,
}

/// A renderable that has no batch yet.
#[derive(Clone, Copy)]
pub(in crate::render) struct PendingRenderable {
    pub id: RenderableId,
    pub is_mirrored: bool,
}

/// What the members of a batch have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct BatchKey {
    pub state_id: u64,
    pub mesh_id: AssetId,
    pub is_mirrored: bool,
}

impl PendingRenderable {
    /// A cheap test that implies equal batch keys.
    #[inline]
    fn shares_batch(self, other: Self, slab: &RenderableSlab) -> bool {
        let [left, right] = [&slab[self.id], &slab[other.id]];
        self.is_mirrored == other.is_mirrored
            && Rc::ptr_eq(&left.state, &right.state)
            && left.geom.mesh == right.geom.mesh
    }

    #[inline]
    fn to_batch_key(self, slab: &RenderableSlab) -> BatchKey {
        let Renderable { state, geom, .. } = &slab[self.id];
        BatchKey {
            state_id: state.get_interned().get_batch_state_id(),
            mesh_id: geom.mesh.id(),
            is_mirrored: self.is_mirrored,
        }
    }
}

/// What references an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AssetUser {
    /// Sorts before all others, as the lower bound of a range.
    RangeStart,
    /// Uses a texture or a shader.
    Group(GroupId),
    /// Uses a mesh.
    Batch(BatchId),
}

/// Identifies the contents of a [`BatchSet`]. No two sets have the same revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::render) struct BatchRevision {
    set_id: AssetId,
    counter: u64,
}

/// The batches and groups of one render scene.
pub(in crate::render) struct BatchSet {
    /// Changes whenever the draw lists built from these batches are out of date.
    pub revision: BatchRevision,
    /// Changes whenever a group is added or removed, and with it the set of referenced textures.
    pub group_revision: BatchRevision,
    pub pass_type: PassType,
    pub(super) batches: SlotMap<BatchId, Batch>,
    pub(super) groups: SlotMap<GroupId, BatchGroup>,
    pub(super) batches_by_key: FxHashMap<BatchKey, BatchId>,
    groups_by_key: FxHashMap<GroupKey, GroupId>,
    pub(super) asset_users: BTreeSet<(AssetId, AssetUser)>,
    pub(super) journal: JournalReader,
    /// The texture arrays' invalidation count when the layers of all members were last checked.
    pub(super) layer_invalidation_count: u64,
    pending: Vec<PendingRenderable>,
    /// A scratch buffer for the ranges of `pending` whose batches do not exist yet.
    new_runs: Vec<(BatchKey, Range<usize>)>,
    emptied_batches: Vec<BatchId>,
}

impl Index<BatchId> for BatchSet {
    type Output = Batch;

    #[inline]
    fn index(&self, id: BatchId) -> &Batch {
        &self.batches[id]
    }
}

impl IndexMut<BatchId> for BatchSet {
    #[inline]
    fn index_mut(&mut self, id: BatchId) -> &mut Batch {
        &mut self.batches[id]
    }
}

impl BatchSet {
    pub fn new(pass_type: PassType) -> Self {
        let revision = BatchRevision { set_id: AssetId::allocate(), counter: 0 };
        Self {
            revision,
            group_revision: revision,
            pass_type,
            batches: SlotMap::default(),
            groups: SlotMap::default(),
            batches_by_key: FxHashMap::default(),
            groups_by_key: FxHashMap::default(),
            asset_users: BTreeSet::new(),
            journal: JournalReader::default(),
            layer_invalidation_count: 0,
            pending: Vec::new(),
            new_runs: Vec::new(),
            emptied_batches: Vec::new(),
        }
    }

    #[inline]
    pub fn get_group(&self, batch_id: BatchId) -> &BatchGroup {
        &self.groups[self.batches[batch_id].group]
    }

    /// Replaces the contents of `representatives` with the first of `batch_ids` in each group.
    pub fn select_group_representatives(&mut self, batch_ids: &[BatchId], representatives: &mut Vec<BatchId>) {
        representatives.clear();
        for &batch_id in batch_ids {
            let group = &mut self.groups[self.batches[batch_id].group];
            if !group.is_selected {
                group.is_selected = true;
                representatives.push(batch_id);
            }
        }
        for &batch_id in &*representatives {
            self.groups[self.batches[batch_id].group].is_selected = false;
        }
    }

    pub fn has_role(&self, role: OcclusionRole) -> bool {
        self.groups.values().any(|group| group.occlusion_role == role)
    }

    pub fn iter_members_with_role(&self, role: OcclusionRole) -> impl Iterator<Item = RenderableId> {
        let groups = self.groups.values().filter(move |group| group.occlusion_role == role);
        groups.flat_map(|group| &group.batches).flat_map(|&batch_id| &self.batches[batch_id].members).copied()
    }

    /// Queues renderables for [`Self::flush_pending`].
    pub fn add_pending(&mut self, renderables: impl Iterator<Item = PendingRenderable>) {
        self.pending.extend(renderables);
    }

    /// Assigns each pending renderable to a batch, and then removes empty batches and groups.
    pub fn flush_pending(&mut self, slab: &mut RenderableSlab) {
        let mut pending = std::mem::take(&mut self.pending);
        let mut new_runs = std::mem::take(&mut self.new_runs);
        let mut start_index = 0;
        while let Some(&first) = pending.get(start_index) {
            let run_length = pending[start_index..].iter().take_while(|next| next.shares_batch(first, slab)).count();
            let run = start_index..start_index + run_length;
            start_index = run.end;
            let key = first.to_batch_key(slab);
            match self.batches_by_key.get(&key) {
                Some(&batch_id) => self.add_members(batch_id, &pending[run], slab),
                None => new_runs.push((key, run)),
            }
        }
        // Ids increase over time, so batches are created roughly in the order of their nodes.
        new_runs.sort_unstable_by_key(|(key, run)| (*key, run.start));
        for (key, run) in new_runs.drain(..) {
            let existing_batch = self.batches_by_key.get(&key).copied();
            let batch_id = existing_batch.unwrap_or_else(|| self.create_batch(key, &slab[pending[run.start].id]));
            self.add_members(batch_id, &pending[run], slab);
        }
        new_runs.shrink_to(MAX_RETAINED_PENDING);
        self.new_runs = new_runs;
        pending.clear();
        pending.shrink_to(MAX_RETAINED_PENDING);
        self.pending = pending;
        self.remove_empty_batches();
    }

    fn get_or_create_group(&mut self, key: GroupKey, interned: &Rc<InternedState>) -> GroupId {
        *self.groups_by_key.entry(key).or_insert_with_key(|key| {
            let group_id = self.groups.insert(BatchGroup::new(key.clone(), interned, self.group_revision.counter));
            let asset_ids = self.groups[group_id].interned.iter_asset_ids();
            self.asset_users.extend(asset_ids.map(|asset_id| (asset_id, AssetUser::Group(group_id))));
            self.group_revision.counter += 1;
            group_id
        })
    }

    /// Creates the batch for `renderable`, whose key is `key`.
    fn create_batch(&mut self, key: BatchKey, renderable: &Renderable) -> BatchId {
        let interned = &*renderable.state.get_interned();
        let mesh = renderable.geom.mesh.clone();
        let mesh_revision = mesh.revision();
        let data = mesh.data();
        let mesh_layout = Rc::new(MeshLayoutKey::new(&data, interned));
        let group_key = GroupKey { state_id: key.state_id, mesh_layout, is_mirrored: key.is_mirrored };
        let group_id = self.get_or_create_group(group_key, interned);
        let group = &mut self.groups[group_id];
        self.revision.counter += 1;
        let batch_id = self.batches.insert(Batch {
            group: group_id,
            bin: interned.get_bin(),
            is_mirrored: key.is_mirrored,
            members: Vec::new(),
            visible_members: Vec::new(),
            mesh,
            mesh_revision,
            mesh_bounds: data.bounds(),
            mesh_levels: data.levels.clone(),
            index_in_group: group.batches.len(),
            creation_order: self.revision.counter,
        });
        group.batches.push(batch_id);
        self.batches_by_key.insert(key, batch_id);
        self.asset_users.insert((key.mesh_id, AssetUser::Batch(batch_id)));
        batch_id
    }

    /// The renderables of `run` have one composed state.
    #[inline]
    fn add_members(&mut self, batch_id: BatchId, run: &[PendingRenderable], slab: &mut RenderableSlab) {
        let batch = &mut self.batches[batch_id];
        let mut was_visible = false;
        for &PendingRenderable { id, .. } in run {
            let renderable = &mut slab[id];
            renderable.batch = Some(batch_id);
            renderable.member_index = batch.members.len() as u32;
            was_visible |= renderable.was_visible;
            batch.members.push(id);
        }
        self.groups[batch.group].add_renderables(&slab[run[0].id].state, run.len(), was_visible);
        self.revision.counter += 1;
    }

    /// Removes a renderable from its batch.
    #[inline]
    pub fn remove_member(&mut self, id: RenderableId, slab: &mut RenderableSlab) {
        let renderable = &mut slab[id];
        let Some(batch_id) = renderable.batch.take() else { return };
        let member_index = renderable.member_index;
        let batch = &mut self.batches[batch_id];
        self.groups[batch.group].renderable_count -= 1;
        batch.members.swap_remove(member_index as usize);
        if let Some(&moved_id) = batch.members.get(member_index as usize) {
            slab[moved_id].member_index = member_index;
        } else if batch.members.is_empty() {
            self.emptied_batches.push(batch_id);
        }
        self.revision.counter += 1;
    }

    #[inline]
    pub fn remove_empty_batches(&mut self) {
        while let Some(batch_id) = self.emptied_batches.pop() {
            if self.batches.get(batch_id).is_some_and(|batch| batch.members.is_empty()) {
                self.remove_batch(batch_id);
            }
        }
    }

    /// Removes a batch, and its group if that has no other.
    fn remove_batch(&mut self, batch_id: BatchId) {
        let Some(batch) = self.batches.remove(batch_id) else { return };
        let group = &mut self.groups[batch.group];
        let mesh_id = batch.mesh.id();
        // A batch whose mesh changed its layout was unregistered already, and another may have taken its key.
        let was_registered = self.asset_users.remove(&(mesh_id, AssetUser::Batch(batch_id)));
        if was_registered {
            let key = BatchKey { state_id: group.key.state_id, mesh_id, is_mirrored: batch.is_mirrored };
            self.batches_by_key.remove(&key);
        }
        group.batches.swap_remove(batch.index_in_group);
        if let Some(&moved_id) = group.batches.get(batch.index_in_group) {
            self.batches[moved_id].index_in_group = batch.index_in_group;
        } else if group.batches.is_empty() {
            for asset_id in group.interned.iter_asset_ids() {
                self.asset_users.remove(&(asset_id, AssetUser::Group(batch.group)));
            }
            self.groups_by_key.remove(&group.key);
            self.groups.remove(batch.group);
            self.group_revision.counter += 1;
        }
    }

    /// Links the program of a batch's group if it is out of date. If the program or its instance layout changes, so
    /// does `revision`.
    pub fn prepare_program(
        &mut self,
        batch_id: BatchId,
        slab: &mut RenderableSlab,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) {
        let batch = &self.batches[batch_id];
        let group = &mut self.groups[batch.group];
        if !group.needs_link {
            return;
        }
        let example_node = slab[batch.members[0]].node;
        let Some(previous) = group.link_program(scene, example_node, self.pass_type, device, context) else { return };
        let has_new_layout = !previous.has_instance_layout_of(group.get_linked());
        if has_new_layout || previous.program.id != group.get_linked().program.id {
            self.revision.counter += 1;
        }
        if has_new_layout {
            let members = group.batches.iter().flat_map(|&batch_id| &self.batches[batch_id].members);
            for &id in members {
                slab.get_spatial_mut(id).has_current_fields = false;
            }
        }
    }

    /// Switches the group of a batch to the error program from the next frame on.
    pub fn mark_failed(&mut self, batch_id: BatchId, error: Error) {
        self.groups[self.batches[batch_id].group].mark_failed(error);
    }

    /// Schedules a link of each group that satisfies `predicate`.
    pub fn invalidate_programs(&mut self, predicate: impl Fn(&BatchGroup) -> bool) {
        for group in self.groups.values_mut().filter(|group| predicate(group)) {
            group.invalidate_program();
        }
    }
}
