//! The transforms of all nodes, in arrays that are indexed by node slot.
//!
//! Moving a node reads and writes only these arrays, not the [`Node`](super::Node), so a loop over many nodes streams
//! through memory, and other threads can read or write disjoint ranges. Slot 0 belongs to no node: it is world space,
//! the parent of every root.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compass::Compass;
use crate::math::{ParentColumns, PreciseAffine, PreciseColumns, Transform};
use crate::state::NodeId;

const WORLD_SLOT: u32 = 0;

/// Whether a node's net transform has been read since it last changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NetStatus {
    /// It has not, so another move needs no log entry. All descendants are dirty too.
    Dirty,
    /// The renderer has read it without caching it. The parent's is cached, and all descendants are dirty.
    Observed,
    /// It is cached, and so is the parent's.
    Cached,
    /// It is being computed. Only `cache_compass_dependencies` sees this, and detects cycles by it.
    Pending,
}

#[derive(Clone, Copy, Debug)]
struct SlotHeader {
    /// The generation of the node in this slot. It is even, unlike that of any id, if the slot is vacant.
    generation: u32,
    parent_slot: u32,
    /// Whether the node has ever been in an instance ring.
    may_have_instances: bool,
    has_compass: bool,
}

impl SlotHeader {
    const fn new(generation: u32) -> Self {
        Self { generation, parent_slot: WORLD_SLOT, may_have_instances: false, has_compass: false }
    }
}

#[derive(Debug)]
pub(crate) struct TransformStore {
    headers: Vec<SlotHeader>,
    statuses: RefCell<Vec<NetStatus>>,
    pub(super) local_transforms: Vec<Transform>,
    /// Valid where the status is `Cached`.
    net_transforms: RefCell<Vec<PreciseAffine>>,
    /// By slot.
    compasses: FxHashMap<u32, Compass>,
}

impl Default for TransformStore {
    fn default() -> Self {
        Self {
            headers: vec![SlotHeader::new(0)],
            statuses: RefCell::new(vec![NetStatus::Cached]),
            local_transforms: vec![Transform::IDENTITY],
            net_transforms: RefCell::new(vec![PreciseAffine::IDENTITY]),
            compasses: FxHashMap::default(),
        }
    }
}

impl TransformStore {
    /// Adds a root. Its slot must be vacant, or the next after the highest.
    pub(super) fn insert(&mut self, id: NodeId, local_transform: Transform) {
        let slot = id.slot() as usize;
        let header = SlotHeader::new(id.generation());
        if slot == self.headers.len() {
            self.headers.push(header);
            self.statuses.get_mut().push(NetStatus::Dirty);
            self.local_transforms.push(local_transform);
            self.net_transforms.get_mut().push(PreciseAffine::IDENTITY);
        } else {
            self.headers[slot] = header;
            self.statuses.get_mut()[slot] = NetStatus::Dirty;
            self.local_transforms[slot] = local_transform;
        }
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        self.headers[id.slot() as usize].generation = 0;
    }

    #[inline]
    pub(super) fn contains(&self, id: NodeId) -> bool {
        self.headers.get(id.slot() as usize).is_some_and(|header| header.generation == id.generation())
    }

    /// One more than the highest slot that has been used.
    pub fn slot_count(&self) -> usize {
        self.headers.len()
    }

    /// Yields the slots of `id` and of its ancestors, and last that of world space.
    #[inline]
    pub fn iter_path_slots(&self, id: NodeId) -> impl Iterator<Item = u32> {
        let get_parent_slot = |&slot: &u32| (slot != WORLD_SLOT).then(|| self.headers[slot as usize].parent_slot);
        std::iter::successors(Some(id.slot()), get_parent_slot)
    }

    /// The caller invalidates the net transforms.
    pub(super) fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) {
        self.headers[id.slot() as usize].parent_slot = parent.map_or(WORLD_SLOT, NodeId::slot);
    }

    pub(super) fn mark_instanced(&mut self, id: NodeId) {
        self.headers[id.slot() as usize].may_have_instances = true;
    }

    #[inline]
    pub(super) fn may_have_instances(&self, id: NodeId) -> bool {
        self.headers[id.slot() as usize].may_have_instances
    }

    #[inline]
    pub fn get_local(&self, id: NodeId) -> &Transform {
        &self.local_transforms[id.slot() as usize]
    }

    /// The caller invalidates the net transforms.
    #[inline]
    pub(super) fn get_local_mut(&mut self, id: NodeId) -> &mut Transform {
        &mut self.local_transforms[id.slot() as usize]
    }

    /// Marks the node dirty, and returns its previous status.
    #[inline]
    pub(super) fn mark_dirty(&mut self, id: NodeId) -> NetStatus {
        std::mem::replace(&mut self.statuses.get_mut()[id.slot() as usize], NetStatus::Dirty)
    }

    #[inline]
    pub(super) fn get_status(&self, id: NodeId) -> NetStatus {
        self.statuses.borrow()[id.slot() as usize]
    }

    #[inline]
    pub(super) fn get_net(&self, id: NodeId) -> PreciseAffine {
        self.get_slot_net(id.slot())
    }

    #[inline]
    fn get_slot_net(&self, slot: u32) -> PreciseAffine {
        if self.statuses.borrow()[slot as usize] != NetStatus::Cached {
            self.cache_path(slot, &mut self.statuses.borrow_mut());
        }
        self.net_transforms.borrow()[slot as usize]
    }

    /// Caches the net transforms of `slot`, which is not cached, and of its ancestors.
    fn cache_path(&self, mut slot: u32, statuses: &mut [NetStatus]) {
        let mut descendant_slots = SmallVec::<u32, 16>::new();
        while let parent_slot = self.headers[slot as usize].parent_slot
            && statuses[parent_slot as usize] != NetStatus::Cached
        {
            descendant_slots.push(std::mem::replace(&mut slot, parent_slot));
        }
        loop {
            if self.headers[slot as usize].has_compass {
                self.cache_compass_dependencies(slot, statuses);
            } else {
                self.cache_from_parent(slot, statuses);
            }
            let Some(child_slot) = descendant_slots.pop() else { break };
            slot = child_slot;
        }
    }

    #[inline(always)]
    fn cache_from_parent(&self, slot: u32, statuses: &mut [NetStatus]) {
        let net_transforms = &mut *self.net_transforms.borrow_mut();
        net_transforms[slot as usize] = self.create_reader(statuses, net_transforms).compose_with_parent(slot).into();
        statuses[slot as usize] = NetStatus::Cached;
    }

    /// Caches the net transform of `slot` after those that it depends on through parents and compass references. In a
    /// cycle, one node reads the previous transform of another.
    #[cold]
    fn cache_compass_dependencies(&self, slot: u32, statuses: &mut [NetStatus]) {
        let mut stack = SmallVec::<u32, 16>::new();
        stack.push(slot);
        while let Some(&slot) = stack.last() {
            statuses[slot as usize] = NetStatus::Pending;
            let parent_slot = self.headers[slot as usize].parent_slot;
            let compass = self.compasses.get(&slot);
            let reference_slot = compass.map_or(WORLD_SLOT, |compass| self.get_reference_slot(compass));
            let is_unvisited = |&slot: &u32| matches!(statuses[slot as usize], NetStatus::Dirty | NetStatus::Observed);
            if let Some(dependency) = [parent_slot, reference_slot].into_iter().find(is_unvisited) {
                stack.push(dependency);
                continue;
            }
            stack.pop();
            let Some(compass) = compass else {
                self.cache_from_parent(slot, statuses);
                continue;
            };
            let net_transforms = &mut *self.net_transforms.borrow_mut();
            let inherited = compass
                .combine_transforms(net_transforms[parent_slot as usize], net_transforms[reference_slot as usize]);
            net_transforms[slot as usize] = inherited * self.local_transforms[slot as usize].to_affine();
            statuses[slot as usize] = NetStatus::Cached;
        }
    }

    fn get_reference_slot(&self, compass: &Compass) -> u32 {
        compass.reference.filter(|&reference| self.contains(reference)).map_or(WORLD_SLOT, NodeId::slot)
    }

    /// The caller invalidates the net transforms. [`NetTransformReader`] must not be used for a node with a compass.
    pub(super) fn set_compass(&mut self, id: NodeId, compass: Option<Compass>) {
        self.headers[id.slot() as usize].has_compass = compass.is_some();
        match compass {
            Some(compass) => self.compasses.insert(id.slot(), compass),
            None => self.compasses.remove(&id.slot()),
        };
    }

    #[inline]
    pub(super) fn has_compass(&self, id: NodeId) -> bool {
        self.headers[id.slot() as usize].has_compass
    }

    /// Returns the transform that the compass node `id` inherits from a parent with `parent_transform`.
    #[cold]
    pub(super) fn apply_compass(&self, id: NodeId, parent_transform: PreciseAffine) -> PreciseAffine {
        let compass = &self.compasses[&id.slot()];
        compass.combine_transforms(parent_transform, self.get_slot_net(self.get_reference_slot(compass)))
    }

    /// Prepares a node with geoms for [`NetTransformReader`], and makes the scene log its next move.
    #[inline]
    pub fn observe_node(&self, id: NodeId) {
        let statuses = &mut **self.statuses.borrow_mut();
        let slot = id.slot() as usize;
        if statuses[slot] == NetStatus::Dirty {
            let parent_slot = self.headers[slot].parent_slot;
            if statuses[parent_slot as usize] != NetStatus::Cached {
                self.cache_path(parent_slot, statuses);
            }
            statuses[slot] = NetStatus::Observed;
        }
    }

    /// Returns whether the node's net transform reverses the winding of triangles, and makes the scene log its next move.
    #[inline]
    pub fn observe_mirroring(&self, id: NodeId) -> bool {
        if self.has_compass(id) {
            return self.get_net(id).is_mirroring();
        }
        self.observe_node(id);
        // Rotation and shear have a determinant of 1.
        let scale = self.get_local(id).scale;
        let parent_slot = self.headers[id.slot() as usize].parent_slot;
        self.net_transforms.borrow()[parent_slot as usize].is_mirroring() != (scale.x * scale.y * scale.z < 0.0)
    }

    /// Calls `read` with a reader of the observed nodes.
    pub fn read_net_transforms(&self, read: impl FnOnce(NetTransformReader<'_>)) {
        read(self.create_reader(&self.statuses.borrow(), &self.net_transforms.borrow()));
    }

    #[inline]
    fn create_reader<'a>(
        &'a self,
        statuses: &'a [NetStatus],
        net_transforms: &'a [PreciseAffine],
    ) -> NetTransformReader<'a> {
        NetTransformReader {
            headers: &self.headers,
            statuses,
            local_transforms: &self.local_transforms,
            net_transforms,
            parent: None,
        }
    }
}

/// Computes net transforms on any thread. It writes nothing, which also saves the memory traffic of caching them.
#[derive(Clone, Copy)]
pub(crate) struct NetTransformReader<'a> {
    headers: &'a [SlotHeader],
    statuses: &'a [NetStatus],
    local_transforms: &'a [Transform],
    net_transforms: &'a [PreciseAffine],
    /// The slot and net transform of the last parent, which the next node is likely to share.
    parent: Option<(u32, ParentColumns)>,
}

impl NetTransformReader<'_> {
    /// The node in `slot` must have been observed.
    #[inline(always)]
    pub fn get_net_transform(&mut self, slot: u32) -> PreciseColumns {
        match self.statuses[slot as usize] {
            NetStatus::Cached => self.net_transforms[slot as usize].to_columns(),
            _ => self.compose_with_parent(slot),
        }
    }

    /// The net transform of the parent of `slot` must be cached.
    #[inline(always)]
    fn compose_with_parent(&mut self, slot: u32) -> PreciseColumns {
        let parent_slot = self.headers[slot as usize].parent_slot;
        let parent = match &mut self.parent {
            Some((last_slot, parent)) if *last_slot == parent_slot => parent,
            stale => {
                let parent = ParentColumns::new(self.net_transforms[parent_slot as usize].to_columns());
                &stale.insert((parent_slot, parent)).1
            }
        };
        parent.compose_child(&self.local_transforms[slot as usize].compute_columns())
    }
}
