//! Computes the world matrices and bounds of moved renderables on several cores.
//!
//! The threads read only dense arrays of plain data: the scene's transforms and the slab's [`SpatialData`]. Each
//! computes a block of results in its cache, and then scatters them under a lock. Those short loops of independent
//! stores overlap their cache misses. Billboards and compasses take the path in
//! [`transforms`](super::transforms) instead.

use std::iter::repeat_n;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::renderables::{QueuedBounds, QueuedMove, RenderableSet};
use crate::math::{Bounds, parallel};
use crate::render::instance_buffer::{ModelMatrixRows, encode_model_matrix};
use crate::render::renderable::{RenderableId, SpatialData};
use crate::scene::{NodeId, Scene};

/// The results of this many moves fit in the first-level cache.
const BLOCK_LENGTH: usize = 128;

impl RenderableSet {
    /// Queues a renderable of `node` for [`Self::apply_queued_moves`]. It must have a batch, and no spatial override
    /// but `bounds_node`.
    #[inline]
    pub(super) fn queue_move(&mut self, id: RenderableId, node: NodeId, bounds_node: Option<NodeId>, scene: &Scene) {
        scene.transforms.observe_node(node);
        let bounds_index =
            bounds_node.and_then(|bounds_node| self.queue_bounds(bounds_node, node, scene)).unwrap_or(u32::MAX);
        self.queued_moves.push(QueuedMove { id, node_slot: node.slot(), bounds_index });
        self.change_stamps.mark_changed(id);
    }

    /// Returns the index in `queued_bounds` of the bounds of `bounds_node`, which is `node` or an ancestor.
    #[inline]
    fn queue_bounds(&mut self, bounds_node: NodeId, node: NodeId, scene: &Scene) -> Option<u32> {
        if !matches!(self.queued_bounds.last(), Some(&QueuedBounds::Inherited(last_node, _)) if last_node == bounds_node)
        {
            let bounds = scene.nodes[bounds_node].get_bounds_override()?;
            self.queued_bounds.push(if bounds_node == node {
                QueuedBounds::Local(bounds)
            } else {
                QueuedBounds::Inherited(
                    bounds_node,
                    bounds.transform_by(&scene.get_net_transform(bounds_node).rounded()),
                )
            });
        }
        Some(self.queued_bounds.len() as u32 - 1)
    }

    pub(super) fn apply_queued_moves(&mut self, scene: &Scene) {
        if self.queued_moves.is_empty() {
            return;
        }
        let spatial_data = self.slab.spatial_data();
        let get_spatial = |id: RenderableId| &spatial_data[id.to_index() as usize];
        let queued_bounds = &self.queued_bounds[..];
        let instances = Mutex::new(&mut self.instances);
        let bounds_tree = Mutex::new(&mut self.bounds_tree);
        let ids_with_other_winding = Mutex::new(Vec::new());
        scene.transforms.read_net_transforms(|reader| {
            parallel::for_each_chunk(&self.queued_moves, |chunk| {
                let mut reader = reader;
                let block_length = chunk.len().min(BLOCK_LENGTH);
                let matrices =
                    &mut SmallVec::<_, BLOCK_LENGTH>::from_iter(repeat_n(ModelMatrixRows::default(), block_length))[..];
                let world_bounds =
                    &mut SmallVec::<_, BLOCK_LENGTH>::from_iter(repeat_n(Bounds::EMPTY, block_length))[..];
                for block in chunk.chunks(BLOCK_LENGTH) {
                    for (index, &QueuedMove { id, node_slot, bounds_index }) in block.iter().enumerate() {
                        let spatial = get_spatial(id);
                        let transform = reader.get_net_transform(node_slot);
                        world_bounds[index] = match queued_bounds.get(bounds_index as usize) {
                            None => spatial.mesh_bounds.transform_by_columns(&transform.rounded),
                            Some(QueuedBounds::Local(bounds)) => bounds.transform_by_columns(&transform.rounded),
                            Some(&QueuedBounds::Inherited(_, bounds)) => bounds,
                        };
                        matrices[index] = encode_model_matrix(&transform.into());
                        if spatial.has_other_winding(transform.rounded.is_mirroring()) {
                            ids_with_other_winding.lock().push(id);
                        }
                    }
                    let offsets = block.iter().map(|queued_move| get_spatial(queued_move.id).instance_offset);
                    let matrices = offsets.zip(&*matrices).filter(|&(offset, _)| offset != SpatialData::NO_INSTANCE);
                    instances.lock().write_model_matrices(matrices);
                    let ids = block.iter().map(|queued_move| queued_move.id.to_index());
                    bounds_tree.lock().update_all(ids.zip(&*world_bounds));
                }
            });
        });
        self.queued_moves.clear();
        self.queued_bounds.clear();
        self.bounds_revision += 1;

        let mut ids_with_other_winding = ids_with_other_winding.into_inner();
        // The order of batch members must not depend on the threads' timing.
        ids_with_other_winding.sort_unstable();
        for id in ids_with_other_winding {
            self.request_new_batch(id);
        }
    }
}
