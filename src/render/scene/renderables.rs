//! The renderables of a render scene, with their world bounds and their instance data.
//!
//! A renderable gets instance data when it first becomes visible, so what is never visible costs no buffer space and no
//! upload. From then on the data is rewritten whenever any part of it changes.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::change_stamps::ChangeStamps;
use super::hidden_subtrees::HiddenSubtrees;
use super::selections::{Selection, SelectionTable};
use crate::interface::names::FIRST_FIELD_ROW;
use crate::math::{Bounds, BoundsTree, PreciseAffine};
use crate::program::PassType;
use crate::render::batch::{BatchSet, LinkedProgram, MeshChange, PendingRenderable};
use crate::render::composed_state::{ComposedState, ValueSource};
use crate::render::context::RenderContext;
use crate::render::instance_buffer::InstanceBuffer;
use crate::render::renderable::{BatchId, LeafStatus, Renderable, RenderableId, RenderableSlab, SpatialData};
use crate::scene::{BillboardCamera, Geom, NodeId, Scene, SelectorLink};

/// The capacity that `pending_ids` keeps between frames, so that the first frame of a large scene does not pin memory.
const MAX_RETAINED_PENDING: usize = 4096;
/// The instance data of fewer renderables stays in the cache, whatever its order.
const MIN_PREALLOCATED_COUNT: usize = 4096;

/// The nodes at or above a renderable that change its transform or its bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SpatialOverrides {
    /// The topmost billboard.
    pub billboard_node: Option<NodeId>,
    /// The nearest node with explicit bounds.
    pub bounds_node: Option<NodeId>,
}

/// A renderable whose node moved, and whose world transform is that node's net transform.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueuedMove {
    pub id: RenderableId,
    pub node_slot: u32,
    /// An index into `RenderableSet::queued_bounds`. One beyond its end selects the bounds of the mesh.
    pub bounds_index: u32,
}

/// The explicit bounds that apply to queued moves.
#[derive(Clone, Copy, Debug)]
pub(super) enum QueuedBounds {
    /// Those of the moved node, in its own space.
    Local(Bounds),
    /// Those of this ancestor, in world space.
    Inherited(NodeId, Bounds),
}

pub(in crate::render) struct RenderableSet {
    pub root: NodeId,
    pub slab: RenderableSlab,
    pub batches: BatchSet,
    pub bounds_tree: BoundsTree,
    pub instances: InstanceBuffer,
    pub selections: SelectionTable,
    pub change_stamps: ChangeStamps,
    pub hidden_subtrees: HiddenSubtrees,
    /// Increases when the bounds of any renderable change.
    pub bounds_revision: u64,
    /// Increases when the order of renderables within a bin may have changed.
    pub order_revision: u64,
    /// The renderables that need a batch.
    pub(super) pending_ids: Vec<RenderableId>,
    /// How many have been given one since a draw list was last queued.
    newly_batched_count: usize,
    pub(super) queued_moves: Vec<QueuedMove>,
    pub(super) queued_bounds: Vec<QueuedBounds>,
    /// A scratch buffer.
    mesh_changes: Vec<MeshChange>,
    /// By renderable index. Only entries of renderables with `has_spatial_overrides` are valid.
    pub(super) spatial_overrides: Vec<SpatialOverrides>,
    /// Sorted, because reorienting all of them is memory-bound.
    pub(super) billboard_ids: BTreeSet<RenderableId>,
    /// The camera that the billboards face.
    pub(super) billboard_camera: BillboardCamera,
    /// Whether that camera had moved when the billboards were last oriented. They are then all oriented again before
    /// their next use, so a billboard that moves need not be updated twice.
    pub(super) has_camera_moved: bool,
    /// For each node whose uniform data is copied into instance data of its descendants, the mask of those keys.
    inherited_key_masks: FxHashMap<NodeId, u32>,
}

impl RenderableSet {
    pub(super) fn new(root: NodeId, pass_type: PassType, page_length: usize) -> Self {
        Self {
            root,
            slab: RenderableSlab::default(),
            batches: BatchSet::new(pass_type),
            bounds_tree: BoundsTree::default(),
            instances: InstanceBuffer::new(page_length),
            selections: SelectionTable::default(),
            change_stamps: ChangeStamps::new(pass_type == PassType::Depth),
            hidden_subtrees: HiddenSubtrees::default(),
            bounds_revision: 0,
            order_revision: 0,
            pending_ids: Vec::new(),
            newly_batched_count: 0,
            queued_moves: Vec::new(),
            queued_bounds: Vec::new(),
            mesh_changes: Vec::new(),
            spatial_overrides: Vec::new(),
            billboard_ids: BTreeSet::new(),
            billboard_camera: BillboardCamera::new(PreciseAffine::IDENTITY),
            has_camera_moved: false,
            inherited_key_masks: FxHashMap::default(),
        }
    }

    /// Reserves capacity for `total_count` renderables, so that building a large scene does not reallocate.
    pub(super) fn reserve(&mut self, total_count: usize) {
        self.slab.reserve(total_count);
        self.pending_ids.reserve(total_count);
        self.bounds_tree.reserve(total_count);
    }

    /// Builds the chain of a node's renderables, reusing `old_chain`, and returns its head. Those that changed are
    /// assigned to batches at the next flush.
    pub(super) fn replace_chain<'a>(
        &mut self,
        mut old_chain: Option<RenderableId>,
        scene: &Scene,
        node: NodeId,
        overrides: SpatialOverrides,
        geoms: impl Iterator<Item = (&'a Arc<Geom>, Rc<ComposedState>)>,
    ) -> Option<RenderableId> {
        let mut head_id = None;
        let mut tail_id: Option<RenderableId> = None;
        for (geom, state) in geoms {
            let reusable_id = old_chain;
            old_chain = reusable_id.and_then(|id| self.slab[id].next_geom.take());
            let id = match reusable_id {
                Some(id) if self.is_unchanged(id, geom, &state, overrides) => {
                    self.slab[id].state = state;
                    // Its uniform data may have been edited while the structure was temporarily different.
                    self.update_instance_fields(Some(id), u32::MAX, scene);
                    id
                }
                _ => self.store_renderable(reusable_id, Renderable::new(node, geom.clone(), state), overrides),
            };
            match tail_id {
                Some(previous_id) => self.slab[previous_id].next_geom = Some(id),
                None => head_id = Some(id),
            }
            tail_id = Some(id);
        }
        self.remove_chain(old_chain);
        head_id
    }

    /// Sets the selector and the portal cell above a chain.
    #[inline]
    pub(super) fn set_selectors(
        &mut self,
        mut chain: Option<RenderableId>,
        link: Option<SelectorLink>,
        cell: Option<NodeId>,
    ) {
        while let Some(id) = chain.filter(|_| link.is_some() || cell.is_some() || !self.selections.is_empty()) {
            chain = self.slab[id].next_geom;
            let levels = self.selections.get(id).and_then(|selection| selection.levels.clone());
            self.selections.set(id, Selection { link, cell, levels });
        }
    }

    /// Whether any renderable has generated levels of detail, or is below a LOD, switch, sequence or hidden node. What
    /// a view draws can then change although no renderable does.
    pub fn has_selective_renderables(&self) -> bool {
        !self.selections.is_empty() || !self.hidden_subtrees.is_empty()
    }

    /// Whether a renderable is in a hidden subtree that has not been evicted yet.
    #[inline]
    pub fn is_hidden(&self, id: RenderableId, scene: &Scene) -> bool {
        !self.hidden_subtrees.is_empty() && self.hidden_subtrees.contains(self.slab[id].node, scene)
    }

    fn is_unchanged(
        &self,
        id: RenderableId,
        geom: &Arc<Geom>,
        state: &ComposedState,
        overrides: SpatialOverrides,
    ) -> bool {
        let renderable = &self.slab[id];
        Arc::ptr_eq(&renderable.geom, geom)
            && !renderable.state.is_restyled.get()
            && renderable.state.is_equivalent(state)
            && self.get_spatial_overrides(id) == overrides
    }

    /// Stores a renderable, in the slot of `replaced_id` if there is one.
    fn store_renderable(
        &mut self,
        replaced_id: Option<RenderableId>,
        mut renderable: Renderable,
        overrides: SpatialOverrides,
    ) -> RenderableId {
        renderable.has_spatial_overrides = overrides != SpatialOverrides::default();
        renderable.leaf_status = match replaced_id.map(|id| &self.slab[id]) {
            None => LeafStatus::Missing,
            Some(replaced) if replaced.has_spatial_overrides || renderable.has_spatial_overrides => LeafStatus::Stale,
            Some(replaced) => replaced.leaf_status,
        };
        renderable.was_visible = replaced_id.is_some_and(|id| self.slab[id].was_visible);
        let id = match replaced_id {
            Some(id) => {
                self.unregister_renderable(id);
                self.slab[id] = renderable;
                id
            }
            None => self.slab.insert(renderable),
        };
        if self.slab[id].has_spatial_overrides {
            self.spatial_overrides.resize(self.slab.slot_count(), SpatialOverrides::default());
            self.spatial_overrides[id.to_index() as usize] = overrides;
        }
        if overrides.billboard_node.is_some() {
            self.billboard_ids.insert(id);
        }
        self.pending_ids.push(id);
        id
    }

    pub(super) fn remove_chain(&mut self, mut chain: Option<RenderableId>) {
        while let Some(id) = chain {
            chain = self.slab[id].next_geom;
            self.unregister_renderable(id);
            self.bounds_tree.remove(id.to_index());
            self.selections.set(id, Selection::default());
            self.slab.remove(id);
        }
    }

    fn unregister_renderable(&mut self, id: RenderableId) {
        if self.slab[id].has_spatial_overrides {
            self.billboard_ids.remove(&id);
        }
        self.batches.remove_member(id, &mut self.slab);
        self.free_instance(id);
    }

    #[inline]
    fn free_instance(&mut self, id: RenderableId) {
        if let Some(offset) = self.slab.get_spatial_mut(id).take_instance_offset() {
            self.instances.free_instance(offset, self.slab[id].instance_row_count as usize);
        }
    }

    /// Removes the renderables whose state is marked as restyled from their batches. They keep their bounds and their
    /// matrices, and get other batches at the next flush.
    pub(super) fn unbatch_restyled(&mut self) {
        let first_index = self.pending_ids.len();
        let is_restyled = |renderable: &Renderable| renderable.state.is_restyled.get() && renderable.batch.is_some();
        self.pending_ids.extend(self.slab.iter().filter(|(_, renderable)| is_restyled(renderable)).map(|(id, _)| id));
        // From the back, where removing a batch's member seldom moves another.
        for &id in self.pending_ids[first_index..].iter().rev() {
            self.batches.remove_member(id, &mut self.slab);
            self.slab.get_spatial_mut(id).has_current_fields = false;
        }
    }

    /// Adds new and changed renderables to batches and to the bounds tree, and removes the batches left empty.
    #[inline]
    pub(super) fn flush_pending(&mut self, scene: &Scene, context: &mut RenderContext) {
        if self.pending_ids.is_empty() { self.batches.remove_empty_batches() } else { self.add_pending(scene, context) }
    }

    fn add_pending(&mut self, scene: &Scene, context: &mut RenderContext) {
        let mut pending_ids = std::mem::take(&mut self.pending_ids);
        if let Some(mut assigner) = context.get_layer_assigner() {
            assigner.assign_layers(pending_ids.iter().map(|&id| self.slab[id].state.get_interned()));
        }
        self.batches.add_pending(pending_ids.iter().map(|&id| {
            let renderable = &self.slab[id];
            let is_mirrored = match (renderable.leaf_status, self.slab.get_spatial(id).is_mirrored) {
                // A move that is still in the change log asks for another batch if it must.
                (LeafStatus::Current, Some(is_mirrored)) => {
                    is_mirrored && !renderable.state.get_interned().is_two_sided
                }
                _ => renderable.is_mirrored_by(&scene.get_net_transform(renderable.node)),
            };
            PendingRenderable { id, is_mirrored }
        }));
        self.batches.flush_pending(&mut self.slab);
        self.newly_batched_count += pending_ids.len();
        for id in pending_ids.drain(..) {
            let old_mesh_bounds = self.slab.get_spatial(id).mesh_bounds;
            self.update_mesh_properties(id);
            let compute_bounds = || self.compute_world_bounds(id, &self.compute_world_transform(id, scene), scene);
            match self.slab[id].leaf_status {
                LeafStatus::Current if self.slab.get_spatial(id).mesh_bounds == old_mesh_bounds => {}
                LeafStatus::Current | LeafStatus::Stale => self.bounds_tree.update(id.to_index(), compute_bounds()),
                LeafStatus::Missing => self.bounds_tree.insert(id.to_index(), compute_bounds()),
            }
            self.slab[id].leaf_status = LeafStatus::Current;
            self.bounds_revision += 1;
            self.change_stamps.mark_changed(id);
        }
        pending_ids.shrink_to(MAX_RETAINED_PENDING);
        self.pending_ids = pending_ids;
        if self.inherited_key_masks.len() > 2 * self.slab.slot_count() + 64 {
            self.inherited_key_masks.retain(|&node, _| scene.contains(node));
        }
    }

    /// Whether uniform data of `node` under a key in `key_mask` is part of a descendant's instance data.
    pub(super) fn is_inherited_per_instance(&self, node: NodeId, key_mask: u32) -> bool {
        self.inherited_key_masks.get(&node).is_some_and(|inherited_mask| inherited_mask & key_mask != 0)
    }

    /// Rewrites the instance data of a chain after an edit of the uniform data under the keys in `key_mask`.
    pub(super) fn update_instance_fields(&mut self, mut chain: Option<RenderableId>, key_mask: u32, scene: &Scene) {
        while let Some(id) = chain {
            let renderable = &self.slab[id];
            chain = renderable.next_geom;
            let &SpatialData { instance_offset: offset, has_current_fields, .. } = self.slab.get_spatial(id);
            if let Some(batch_id) = renderable.batch
                && has_current_fields
                && let linked = self.batches.get_group(batch_id).get_linked()
                && linked.instance_key_mask & key_mask != 0
            {
                let key_masks = &mut self.inherited_key_masks;
                write_instance_fields(renderable, offset, linked, scene, &mut self.instances, key_masks);
                self.change_stamps.mark_changed(id);
            }
        }
    }

    /// After many renderables were batched, allocates the instance data of the `visible_members` of `batch_ids` in the
    /// order of their ids. That is about the order of their nodes, so moving those writes consecutive memory.
    pub fn preallocate_instances(&mut self, batch_ids: &[BatchId], scene: &Scene) {
        if std::mem::take(&mut self.newly_batched_count) < MIN_PREALLOCATED_COUNT.max(self.slab.slot_count() / 4) {
            return;
        }
        let mut is_visible = vec![false; self.slab.slot_count()];
        for id in batch_ids.iter().flat_map(|&batch_id| &self.batches[batch_id].visible_members) {
            is_visible[id.to_index() as usize] = true;
        }
        for (index, _) in (0..).zip(is_visible).filter(|&(_, is_visible)| is_visible) {
            if let Some(batch_id) = self.slab.get_batch(index) {
                self.get_or_allocate_instance(RenderableId::from_index(index), batch_id, scene);
            }
        }
    }

    /// Makes the renderables of each page of the instance buffer consecutive, since a change of page is a draw call.
    #[inline]
    pub fn sort_by_instance_page(&self, ids: &mut [RenderableId]) {
        if self.instances.has_several_pages() {
            ids.sort_by_key(|&id| self.slab.get_spatial(id).instance_offset as usize / self.instances.page_length);
        }
    }

    /// Returns the offset of a renderable's instance data. The group of `batch_id`, its batch, must be linked.
    #[inline]
    pub fn get_or_allocate_instance(&mut self, id: RenderableId, batch_id: BatchId, scene: &Scene) -> u32 {
        let spatial = self.slab.get_spatial(id);
        if spatial.has_current_fields { spatial.instance_offset } else { self.write_instance(id, batch_id, scene) }
    }

    /// Writes a renderable's fields and layers, and returns its offset. It allocates unless the old rows suffice.
    fn write_instance(&mut self, id: RenderableId, batch_id: BatchId, scene: &Scene) -> u32 {
        let row_count = self.batches.get_group(batch_id).get_linked().instance_row_count;
        let mut offset = self.slab.get_spatial(id).instance_offset;
        if offset == SpatialData::NO_INSTANCE || (self.slab[id].instance_row_count as usize) < row_count {
            self.free_instance(id);
            offset = self.instances.allocate_instance(row_count);
            self.instances.write_model_matrix(offset, &self.compute_world_transform(id, scene));
            self.slab[id].instance_row_count = row_count as u32;
            self.slab[id].was_visible = true;
        }
        let spatial = self.slab.get_spatial_mut(id);
        spatial.instance_offset = offset;
        spatial.has_current_fields = true;
        if row_count == FIRST_FIELD_ROW {
            return offset;
        }
        let linked = self.batches.get_group(batch_id).get_linked();
        write_instance_fields(
            &self.slab[id],
            offset,
            linked,
            scene,
            &mut self.instances,
            &mut self.inherited_key_masks,
        );
        write_instance_layers(&self.slab[id], offset, linked, &mut self.instances);
        offset
    }

    /// Applies edits of shaders, textures and meshes.
    pub(super) fn apply_asset_changes(&mut self, scene: &Scene, context: &RenderContext) {
        let mut mesh_changes = std::mem::take(&mut self.mesh_changes);
        self.batches.apply_asset_changes(&self.slab, &context.texture_arrays, &mut mesh_changes);
        for change in mesh_changes.drain(..) {
            match change {
                MeshChange::Bounds(id) => {
                    self.update_mesh_properties(id);
                    self.update_bounds(id, &self.compute_world_transform(id, scene), scene);
                }
                MeshChange::Batch(id) => self.request_new_batch(id),
            }
        }
        self.mesh_changes = mesh_changes;
    }

    /// Removes a renderable from its batch. It gets another at the next flush.
    pub(super) fn request_new_batch(&mut self, id: RenderableId) {
        if self.slab[id].batch.is_some() {
            self.batches.remove_member(id, &mut self.slab);
            self.free_instance(id);
            self.slab[id].leaf_status = LeafStatus::Stale;
            self.pending_ids.push(id);
        }
    }
}

/// Writes the layers that a renderable's program samples into its last rows, and requests their upload. They do not
/// change while it stays in its batch.
fn write_instance_layers(
    renderable: &Renderable,
    instance_offset: u32,
    linked: &LinkedProgram,
    instances: &mut InstanceBuffer,
) {
    if linked.arrays.is_empty() {
        return;
    }
    let interned = renderable.state.get_interned();
    let Some(layered) = interned.get_layered() else { return };
    let row_count = linked.program.layer_row_count;
    let offset = instance_offset as usize + linked.instance_row_count - row_count;
    let components = instances.rows.write_range(offset, row_count).as_flattened_mut();
    for binding in &linked.arrays {
        if let Some(layer) = layered.layers.get(binding.layer_position) {
            components[binding.layer_position] = layer.index as f32;
            layer.request_upload();
        }
    }
}

/// Copies a renderable's per-instance uniform data into the rows after its matrix.
fn write_instance_fields(
    renderable: &Renderable,
    instance_offset: u32,
    linked: &LinkedProgram,
    scene: &Scene,
    instances: &mut InstanceBuffer,
    inherited_key_masks: &mut FxHashMap<NodeId, u32>,
) {
    let offset = instance_offset as usize + FIRST_FIELD_ROW;
    let mut remaining_rows = instances.rows.write_range(offset, linked.instance_row_count - FIRST_FIELD_ROW);
    let value_sources = renderable.state.get_value_sources();
    for field in &linked.instance_fields {
        let source = &value_sources[field.slot];
        let (field_rows, later_rows) = remaining_rows.split_at_mut(field.rows.len());
        remaining_rows = later_rows;
        let source_rows = source.get_rows(scene, renderable.node).get(field.rows.start..).unwrap_or_default();
        let row_count = field_rows.len().min(source_rows.len());
        field_rows[..row_count].copy_from_slice(&source_rows[..row_count]);
        if let ValueSource::Node(owner, _) = *source
            && owner != renderable.node
        {
            *inherited_key_masks.entry(owner).or_default() |= field.key_bit;
        }
    }
}
