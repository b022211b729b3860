//! Edits the transforms of many nodes on all cores.

use super::{NodeId, Scene, unwrap_or_panic};
use crate::diagnostic::Result;
use crate::math::{Transform, parallel};

/// In the table of indices by slot, marks a node that is not edited.
const NO_INDEX: u32 = u32::MAX;

impl Scene {
    /// Calls `edit` with each index of `ids` and the local transform of that node, on all cores if there are thousands.
    ///
    /// The result is that of a loop over `ids` with `get_transform` and `set_transform`, also if a node is listed twice
    /// or has instances. Calls for different nodes run in any order.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let render = scene.new_root("render");
    /// let mesh = Mesh::cube(1.0);
    /// let flakes: Vec<NodeId> = (0..10_000).map(|_| scene.node(render).attach(&mesh).id()).collect();
    /// let speeds = vec![2.0; flakes.len()];
    ///
    /// scene.edit_transforms(&flakes, |index, transform| transform.pos.z -= speeds[index] * 0.5);
    /// assert_eq!(scene.get(flakes[0]).get_net_pos().z, -1.0);
    /// ```
    ///
    /// # Panics
    /// If one of the nodes was removed.
    #[track_caller]
    pub fn edit_transforms(&mut self, ids: &[NodeId], edit: impl Fn(usize, &mut Transform) + Sync) {
        unwrap_or_panic(self.try_edit_transforms(ids, edit));
    }

    /// Like [`edit_transforms`](Self::edit_transforms).
    ///
    /// # Errors
    /// If one of the nodes was removed. No node is edited then.
    pub fn try_edit_transforms(&mut self, ids: &[NodeId], edit: impl Fn(usize, &mut Transform) + Sync) -> Result<()> {
        ids.iter().try_for_each(|&id| self.validate_node(id))?;
        if ids.len() < parallel::MIN_ITEM_COUNT {
            for (index, &id) in ids.iter().enumerate() {
                self.edit_local_transform(id, |transform| edit(index, transform));
            }
            return Ok(());
        }

        // Threads own disjoint ranges of slots, and look up which index of `ids` each slot has. The table is moved out
        // of the scene, so that a panic in `edit` cannot leave entries in it.
        let mut indices_by_slot = std::mem::take(&mut self.edit_indices_by_slot);
        indices_by_slot.resize(self.transforms.slot_count(), NO_INDEX);
        let mut serial_indices = Vec::new();
        let mut min_slot = usize::MAX;
        let mut end_slot = 0;
        for (index, &id) in ids.iter().enumerate() {
            let slot = id.slot() as usize;
            min_slot = min_slot.min(slot);
            end_slot = end_slot.max(slot + 1);
            if indices_by_slot[slot] != NO_INDEX || self.transforms.may_have_instances(id) || index >= NO_INDEX as usize
            {
                serial_indices.push(index);
            } else {
                indices_by_slot[slot] = index as u32;
                self.invalidate_net_transform(id);
            }
        }
        let transforms = &mut self.transforms.local_transforms[min_slot..end_slot];
        parallel::for_each_pair(transforms, &mut indices_by_slot[min_slot..end_slot], |transform, index| {
            if *index != NO_INDEX {
                edit(std::mem::replace(index, NO_INDEX) as usize, transform);
            }
        });
        self.edit_indices_by_slot = indices_by_slot;
        for index in serial_indices {
            self.edit_local_transform(ids[index], |transform| edit(index, transform));
        }
        Ok(())
    }
}
