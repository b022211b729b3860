//! The change log, which makes the cost of a frame proportional to what changed rather than to the size of the scene.
//!
//! The log has one reader. Taking the log issues a [`ReaderToken`], and only the holder of the latest token has seen
//! every change. Any other reader, such as a second renderer, must rebuild from scratch. Nothing is logged while no
//! token is valid.
//!
//! Picking and collision queries can run between frames, so their indices, once they exist, are notified of changes directly.

use std::sync::atomic::{AtomicU64, Ordering};

use super::change_log::{ReaderToken, SceneChanges};
use super::{NodeFlags, NodeId, Scene};
use crate::state::StateChange;

impl Scene {
    /// Swaps the log into `changes` and renews `token`. Returns whether the old token was the latest, which means that
    /// `changes` is complete.
    pub(crate) fn take_changes(&mut self, changes: &mut SceneChanges, token: &mut Option<ReaderToken>) -> bool {
        static NEXT_TOKEN: AtomicU64 = AtomicU64::new(0);
        let is_complete = token.is_some() && *token == self.change_log.reader_token;
        self.drain_log_into(changes);
        *token = Some(ReaderToken(NEXT_TOKEN.fetch_add(1, Ordering::Relaxed)));
        self.change_log.reader_token = *token;
        is_complete
    }

    fn drain_log_into(&mut self, changes: &mut SceneChanges) {
        std::mem::swap(changes, &mut self.change_log.changes);
        self.change_log.changes.clear();

        let clear_flag = |id, flag| self.nodes.get(id).is_some_and(|node| node.clear_flag(flag));
        changes.unlinked.retain(|&(id, _)| clear_flag(id, NodeFlags::UNLINKED));
        changes.visibility_changed.retain(|&id| clear_flag(id, NodeFlags::VISIBILITY_CHANGED));
        changes.structure_changed.retain(|&id| clear_flag(id, NodeFlags::STRUCTURE_CHANGED));
        changes.uniforms_changed.retain_mut(|(id, key_mask)| {
            *key_mask = self.nodes.get_mut(*id).map_or(0, |node| std::mem::take(&mut node.dirty_uniform_mask));
            *key_mask != 0
        });
    }

    /// Sets `flag` on the node if the log has a reader. Returns whether the node must be added to the flag's list.
    #[inline]
    fn try_mark_logged(&self, id: NodeId, flag: NodeFlags) -> bool {
        self.change_log.reader_token.is_some() && self.nodes[id].set_flag(flag)
    }

    #[inline]
    fn mark_pick_dirty(&mut self, id: NodeId) {
        if let Some(index) = &mut self.change_log.pick_index {
            index.mark_dirty(id);
        }
    }

    /// Records that the collider of `id` was set or cleared.
    #[cfg_attr(not(feature = "collision"), expect(unused_variables))]
    pub(super) fn log_collider_change(&mut self, id: NodeId) {
        #[cfg(feature = "collision")]
        if let Some(index) = &mut self.change_log.collision_index {
            index.mark_dirty(id);
        }
    }

    /// Records that `id` was created or moved, or is about to be removed, if it has a collider.
    #[inline]
    #[cfg_attr(not(feature = "collision"), expect(unused_variables))]
    pub(super) fn log_if_collider(&mut self, id: NodeId) {
        #[cfg(feature = "collision")]
        if self.change_log.collision_index.is_some() && self.nodes[id].collider().is_some() {
            self.log_collider_change(id);
        }
    }

    #[inline]
    pub(super) fn log_moved(&mut self, id: NodeId) {
        self.mark_pick_dirty(id);
        if self.change_log.reader_token.is_some() {
            self.change_log.changes.moved.push(id);
            self.enforce_log_limit(self.change_log.changes.moved.len());
        }
    }

    pub(super) fn log_structure_change(&mut self, id: NodeId) {
        self.mark_pick_dirty(id);
        if self.try_mark_logged(id, NodeFlags::STRUCTURE_CHANGED) {
            self.change_log.changes.structure_changed.push(id);
        }
    }

    pub(super) fn log_visibility_change(&mut self, id: NodeId) {
        self.mark_pick_dirty(id);
        if self.try_mark_logged(id, NodeFlags::VISIBILITY_CHANGED) {
            self.change_log.changes.visibility_changed.push(id);
        }
    }

    pub(super) fn log_linked(&mut self, id: NodeId) {
        // The entry of an unlinked node also covers its new parent.
        if self.nodes[id].has_flag(NodeFlags::UNLINKED) {
            self.mark_pick_dirty(id)
        } else {
            self.log_structure_change(id)
        }
    }

    pub(super) fn log_unlinked(&mut self, id: NodeId, old_parent: NodeId) {
        self.mark_pick_dirty(id);
        if self.try_mark_logged(id, NodeFlags::UNLINKED) {
            self.change_log.changes.unlinked.push((id, old_parent));
        }
    }

    #[inline]
    pub(super) fn log_state_change(&mut self, id: NodeId, change: StateChange) {
        match change {
            StateChange::Structure => self.log_structure_change(id),
            StateChange::LightSet => self.log_light_set_change(id),
            StateChange::UniformData(key_bit) if self.change_log.reader_token.is_some() => {
                let key_mask = &mut self.nodes[id].dirty_uniform_mask;
                let was_logged = *key_mask != 0;
                *key_mask |= key_bit;
                // The mask is copied from the node when the log is taken.
                if !was_logged {
                    self.change_log.changes.uniforms_changed.push((id, 0));
                }
            }
            _ => {}
        }
    }

    fn log_light_set_change(&mut self, id: NodeId) {
        if self.change_log.reader_token.is_some() && self.change_log.changes.light_sets_changed.last() != Some(&id) {
            self.change_log.changes.light_sets_changed.push(id);
            self.enforce_log_limit(self.change_log.changes.light_sets_changed.len());
        }
    }

    pub(super) fn log_light_change(&mut self) {
        self.change_log.changes.lights_changed = true;
    }

    pub(super) fn log_camera_added(&mut self) {
        self.change_log.changes.camera_added = true;
    }

    pub(super) fn log_removed(&mut self, id: NodeId) {
        self.mark_pick_dirty(id);
        if self.change_log.reader_token.is_some() {
            self.change_log.changes.removed.push(id);
            self.enforce_log_limit(self.change_log.changes.removed.len());
        }
    }

    /// Discards the log once `entry_count` is so large that rebuilding from scratch is cheaper than replaying it.
    #[inline]
    fn enforce_log_limit(&mut self, entry_count: usize) {
        if entry_count > 8 * self.nodes.len() + 4096 {
            self.drain_log_into(&mut SceneChanges::default());
            self.change_log.reader_token = None;
        }
    }
}
