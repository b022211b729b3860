//! Orders opaque renderables roughly from front to back, so that early depth testing rejects more fragments.
//!
//! The order is coarse. It costs one distance for each run of renderables, and keeps the draws of a group together.

use cgmath::MetricSpace;
use slotmap::SecondaryMap;

use crate::math::Vec3;
use crate::render::batch::GroupId;
use crate::render::renderable::{BatchId, RenderableId};
use crate::render::scene::RenderableSet;
use crate::state::Bin;

/// Smaller lists keep the order in which their batches were created, which decides between coplanar surfaces.
const MIN_SORTED_COUNT: usize = 256;
/// The members of a batch are in the order of the bounds tree, so consecutive ones are close. Each run of at least
/// `MIN_RUN_LENGTH` is ordered as a unit.
const MIN_RUN_LENGTH: usize = 8;
const MAX_RUN_COUNT: usize = 1 << u8::BITS;

/// The exponent of a squared distance, so a step for each factor of about 1.4 in distance.
type DistanceBucket = u8;

#[derive(Debug, Default)]
pub(super) struct FrontToBackSorter {
    batch_buckets: SecondaryMap<BatchId, DistanceBucket>,
    group_buckets: SecondaryMap<GroupId, DistanceBucket>,
    /// For each run of one batch, its bucket in the high byte and its index in the low.
    runs: Vec<u16>,
    sorted_members: Vec<RenderableId>,
}

impl FrontToBackSorter {
    /// Sorts `batch_ids` by program and then by distance, and the `visible_members` of each opaque one by distance.
    pub fn sort_batches(
        &mut self,
        batch_ids: &mut [BatchId],
        visible_count: usize,
        renderables: &mut RenderableSet,
        camera_position: Vec3,
    ) {
        self.group_buckets.clear();
        for &batch_id in &*batch_ids {
            let is_sorted = visible_count >= MIN_SORTED_COUNT && renderables.batches[batch_id].bin == Bin::Opaque;
            let bucket = if is_sorted { self.sort_members(batch_id, renderables, camera_position) } else { 0 };
            self.batch_buckets.insert(batch_id, bucket);
            let group_id = renderables.batches[batch_id].group;
            let group_bucket = self.group_buckets.get(group_id).map_or(bucket, |&previous| previous.min(bucket));
            self.group_buckets.insert(group_id, group_bucket);
        }
        let batches = &renderables.batches;
        batch_ids.sort_unstable_by_key(|&batch_id| {
            let group = batches.get_group(batch_id);
            let group_key =
                (group.get_linked().program.id, self.group_buckets[batches[batch_id].group], group.creation_order);
            (group_key, self.batch_buckets[batch_id], batches[batch_id].creation_order)
        });
    }

    /// Returns the bucket of the nearest run.
    fn sort_members(
        &mut self,
        batch_id: BatchId,
        renderables: &mut RenderableSet,
        camera_position: Vec3,
    ) -> DistanceBucket {
        let members = &mut renderables.batches[batch_id].visible_members;
        let run_length = members.len().div_ceil(MAX_RUN_COUNT).max(MIN_RUN_LENGTH);
        self.runs.clear();
        self.runs.extend(members.iter().step_by(run_length).enumerate().map(|(run_index, id)| {
            let squared_distance = renderables.bounds_tree.get(id.to_index()).center().distance2(camera_position);
            let bucket = (squared_distance.to_bits() >> (f32::MANTISSA_DIGITS - 1)) as DistanceBucket;
            u16::from_be_bytes([bucket, run_index as u8])
        }));
        if !self.runs.is_sorted() {
            self.runs.sort_unstable();
            self.sorted_members.clear();
            for [_, run_index] in self.runs.iter().map(|run| run.to_be_bytes()) {
                let start = usize::from(run_index) * run_length;
                self.sorted_members.extend_from_slice(&members[start..members.len().min(start + run_length)]);
            }
            members.copy_from_slice(&self.sorted_members);
        }
        self.runs.first().map_or(0, |run| run.to_be_bytes()[0])
    }
}
