//! A sparse map from scene nodes to per-node data.

use crate::scene::NodeId;

const PAGE_LENGTH: usize = 256;

/// Values by the slot index of their node. It is paged, so that a small subtree of a large scene takes little memory.
/// Generations are not checked: the entry of a removed node must be removed before its slot is used again.
#[derive(Debug)]
pub(super) struct NodeTable<T> {
    pages: Vec<Option<Box<[Option<T>; PAGE_LENGTH]>>>,
    /// The lowest and the highest slot that ever had a value.
    slot_limits: [u32; 2],
}

impl<T> Default for NodeTable<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), slot_limits: [u32::MAX, 0] }
    }
}

impl<T> NodeTable<T> {
    #[inline]
    fn get_slot_mut(&mut self, id: NodeId) -> Option<&mut Option<T>> {
        let slot_index = id.slot() as usize;
        Some(&mut self.pages.get_mut(slot_index / PAGE_LENGTH)?.as_mut()?[slot_index % PAGE_LENGTH])
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&T> {
        let slot_index = id.slot() as usize;
        self.pages.get(slot_index / PAGE_LENGTH)?.as_ref()?[slot_index % PAGE_LENGTH].as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut T> {
        self.get_slot_mut(id)?.as_mut()
    }

    /// Returns the part of `ids`, which are sorted by slot, that may have values.
    pub fn narrow_sorted_ids<'a>(&self, ids: &'a [NodeId]) -> &'a [NodeId] {
        let [min_slot, max_slot] = self.slot_limits;
        let ids = &ids[ids.partition_point(|id| id.slot() < min_slot)..];
        &ids[..ids.partition_point(|id| id.slot() <= max_slot)]
    }

    #[inline]
    pub fn remove(&mut self, id: NodeId) -> Option<T> {
        self.get_slot_mut(id)?.take()
    }

    #[inline]
    pub fn insert(&mut self, id: NodeId, value: T) {
        let [min_slot, max_slot] = self.slot_limits;
        self.slot_limits = [min_slot.min(id.slot()), max_slot.max(id.slot())];
        let slot_index = id.slot() as usize;
        let page_index = slot_index / PAGE_LENGTH;
        if page_index >= self.pages.len() {
            self.pages.resize_with(page_index + 1, || None);
        }
        let page = self.pages[page_index].get_or_insert_with(create_page);
        page[slot_index % PAGE_LENGTH] = Some(value);
    }
}

// Out of line, so that `insert` needs no large stack frame.
#[cold]
fn create_page<T>() -> Box<[Option<T>; PAGE_LENGTH]> {
    Box::new([const { None }; PAGE_LENGTH])
}
