//! Renderables and their storage.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::rc::Rc;
use std::sync::Arc;

use super::composed_state::ComposedState;
use crate::asset::Mesh;
use crate::math::{Bounds, PreciseAffine};
use crate::scene::{Geom, NodeId};

slotmap::new_key_type! {
    /// Identifies a batch within one render scene.
    pub(super) struct BatchId;
}

/// Identifies a [`Renderable`] within one render scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct RenderableId(NonZeroU32);

impl RenderableId {
    #[inline]
    pub fn from_index(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    #[inline]
    pub fn to_index(self) -> u32 {
        self.0.get() - 1
    }
}

/// The status of a renderable's leaf in the bounds tree.
#[derive(Clone, Copy, Debug)]
pub(super) enum LeafStatus {
    Missing,
    Stale,
    /// It holds the bounds of the renderable's last mesh, apart from moves that are still in the change log.
    Current,
}

/// One geom of one node.
#[derive(Debug)]
pub(super) struct Renderable {
    pub node: NodeId,
    pub geom: Arc<Geom>,
    pub state: Rc<ComposedState>,
    /// `None` from when the renderable is created or its state changes until the next flush.
    pub batch: Option<BatchId>,
    /// The index among the batch's members.
    pub member_index: u32,
    /// The renderable of the node's next geom.
    pub next_geom: Option<RenderableId>,
    /// Whether an ancestor or the node itself is a billboard or has explicit bounds.
    pub has_spatial_overrides: bool,
    pub leaf_status: LeafStatus,
    /// The generated level of detail for the view that was culled last.
    pub level: u8,
    /// Whether it has ever passed culling, in any state.
    pub was_visible: bool,
    /// The length of its instance data, if it has any. Its program may read fewer rows.
    pub instance_row_count: u32,
}

impl Renderable {
    pub fn new(node: NodeId, geom: Arc<Geom>, state: Rc<ComposedState>) -> Self {
        Self {
            node,
            geom,
            state,
            batch: None,
            member_index: 0,
            next_geom: None,
            has_spatial_overrides: false,
            leaf_status: LeafStatus::Missing,
            level: 0,
            was_visible: false,
            instance_row_count: 0,
        }
    }

    /// The mesh at its `level` of detail.
    #[inline]
    pub fn get_drawn_mesh(&self) -> Mesh {
        self.geom.mesh.get_level(self.level)
    }

    /// Whether the opposite winding must be culled when it is drawn with `world_transform`.
    #[inline]
    pub fn is_mirrored_by(&self, world_transform: &PreciseAffine) -> bool {
        world_transform.is_mirroring() && !self.state.get_interned().is_two_sided
    }
}

/// The part of a renderable that a move reads. It is plain data in an array of its own, so any thread can read it.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpatialData {
    /// In model space. Valid while the renderable has a batch, like `is_mirrored`.
    pub mesh_bounds: Bounds,
    /// The winding of its batch, or `None` if it is two-sided.
    pub is_mirrored: Option<bool>,
    /// The offset of its instance data, or [`Self::NO_INSTANCE`].
    pub instance_offset: u32,
    /// Whether it has instance data whose rows after the matrix are laid out for its group's program.
    pub has_current_fields: bool,
}

impl SpatialData {
    /// The `instance_offset` of a renderable that has not been visible yet.
    pub const NO_INSTANCE: u32 = u32::MAX;
    const UNBATCHED: Self = Self {
        mesh_bounds: Bounds::EMPTY,
        is_mirrored: None,
        instance_offset: Self::NO_INSTANCE,
        has_current_fields: false,
    };

    /// Whether the renderable needs another batch for a world transform that `is_mirroring` or not.
    #[inline]
    pub fn has_other_winding(&self, is_mirroring: bool) -> bool {
        self.is_mirrored == Some(!is_mirroring)
    }

    /// Gives up its instance data, and returns the offset if it had any.
    #[inline]
    pub fn take_instance_offset(&mut self) -> Option<u32> {
        self.has_current_fields = false;
        let offset = std::mem::replace(&mut self.instance_offset, Self::NO_INSTANCE);
        (offset != Self::NO_INSTANCE).then_some(offset)
    }
}

/// Renderables by id, with a free list.
#[derive(Debug, Default)]
pub(super) struct RenderableSlab {
    slots: Vec<Option<Renderable>>,
    spatial_data: Vec<SpatialData>,
    free_ids: Vec<RenderableId>,
}

impl RenderableSlab {
    /// One more than the highest index that has been used.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Reserves capacity for `total_count` renderables.
    pub fn reserve(&mut self, total_count: usize) {
        self.slots.reserve(total_count.saturating_sub(self.slots.len()));
        self.spatial_data.reserve(total_count.saturating_sub(self.slots.len()));
    }

    pub fn insert(&mut self, renderable: Renderable) -> RenderableId {
        let id = self.free_ids.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.spatial_data.push(SpatialData::UNBATCHED);
            RenderableId::from_index(self.slots.len() as u32 - 1)
        });
        self.slots[id.to_index() as usize] = Some(renderable);
        id
    }

    pub fn remove(&mut self, id: RenderableId) {
        self.slots[id.to_index() as usize] = None;
        self.free_ids.push(id);
    }

    /// The batch of the renderable with `index`, or `None` if it has none or the index is out of range.
    #[inline]
    pub fn get_batch(&self, index: u32) -> Option<BatchId> {
        self.slots.get(index as usize)?.as_ref()?.batch
    }

    pub fn iter(&self) -> impl Iterator<Item = (RenderableId, &Renderable)> {
        (0..).zip(&self.slots).filter_map(|(index, slot)| Some((RenderableId::from_index(index), slot.as_ref()?)))
    }

    /// By renderable index.
    pub fn spatial_data(&self) -> &[SpatialData] {
        &self.spatial_data
    }

    #[inline]
    pub fn get_spatial(&self, id: RenderableId) -> &SpatialData {
        &self.spatial_data[id.to_index() as usize]
    }

    #[inline]
    pub fn get_spatial_mut(&mut self, id: RenderableId) -> &mut SpatialData {
        &mut self.spatial_data[id.to_index() as usize]
    }

    /// `first_id` and the renderables of the later geoms of its node.
    pub fn iter_chain(&self, first_id: RenderableId) -> impl Iterator<Item = RenderableId> {
        std::iter::successors(Some(first_id), |&id| self[id].next_geom)
    }
}

impl Index<RenderableId> for RenderableSlab {
    type Output = Renderable;

    #[inline]
    fn index(&self, id: RenderableId) -> &Renderable {
        self.slots[id.to_index() as usize].as_ref().expect("a renderable's id is not used after its removal")
    }
}

impl IndexMut<RenderableId> for RenderableSlab {
    #[inline]
    fn index_mut(&mut self, id: RenderableId) -> &mut Renderable {
        self.slots[id.to_index() as usize].as_mut().expect("a renderable's id is not used after its removal")
    }
}
