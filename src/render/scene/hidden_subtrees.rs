//! Large subtrees that were hidden recently, and whose renderables still exist.
//!
//! Removing such a subtree at once would cost a frame a visit to every node, and showing it again another. Instead,
//! views filter its renderables out. If it stays hidden, it is evicted a part in each frame.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::scene::{NodeId, Scene};

#[derive(Clone, Copy, Debug)]
pub(super) struct HiddenSubtree {
    /// The frame in which it was hidden.
    pub frame_index: u64,
    /// Where its eviction continues. With `None`, that has not started, and the subtree is complete.
    pub eviction_cursor: Option<NodeId>,
}

#[derive(Debug, Default)]
pub(in crate::render) struct HiddenSubtrees {
    /// By root.
    subtrees: FxHashMap<NodeId, HiddenSubtree>,
    /// By node slot, whether the node is in one of them. It is filled on demand.
    is_hidden_by_slot: Vec<Cell<Option<bool>>>,
    /// Increases when a subtree is hidden or shown, and when nodes may have moved into or out of one.
    pub revision: u64,
}

impl HiddenSubtrees {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.subtrees.is_empty()
    }

    #[inline]
    pub(super) fn get(&self, root: NodeId) -> Option<&HiddenSubtree> {
        self.subtrees.get(&root)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (NodeId, HiddenSubtree)> {
        self.subtrees.iter().map(|(&root, &subtree)| (root, subtree))
    }

    pub(super) fn insert(&mut self, root: NodeId, subtree: HiddenSubtree) {
        self.subtrees.insert(root, subtree);
    }

    #[inline]
    pub(super) fn remove(&mut self, root: NodeId) {
        if !self.is_empty() && self.subtrees.remove(&root).is_some() {
            self.revision += 1;
        }
    }

    /// Call it after the subtrees or the links of the scene have changed, before [`Self::contains`].
    pub(super) fn invalidate_membership(&mut self, scene: &Scene) {
        self.is_hidden_by_slot.clear();
        if self.is_empty() {
            return;
        }
        self.revision += 1;
        self.is_hidden_by_slot.resize(scene.transforms.slot_count(), Cell::new(None));
        for root in self.subtrees.keys() {
            self.is_hidden_by_slot[root.slot() as usize].set(Some(true));
        }
    }

    /// Whether `id` is in one of the subtrees.
    #[inline]
    pub fn contains(&self, id: NodeId, scene: &Scene) -> bool {
        if self.is_empty() {
            return false;
        }
        let iter_path = || scene.transforms.iter_path_slots(id).map(|slot| &self.is_hidden_by_slot[slot as usize]);
        let is_hidden = iter_path().find_map(Cell::get).unwrap_or(false);
        for entry in iter_path().take_while(|entry| entry.get().is_none()) {
            entry.set(Some(is_hidden));
        }
        is_hidden
    }
}
