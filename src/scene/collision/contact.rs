//! The filter and the result of a collision query.

use crate::math::Vec3;
use crate::state::NodeId;

/// Selects the solids that a query tests. A [`NodeId`] converts to the filter that selects all solids in its subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollisionFilter {
    /// Only solids in the subtree of this node are tested.
    pub root: NodeId,
    /// Only colliders whose `into_mask` shares a bit with this mask are tested.
    pub mask: u32,
    /// Solids in the subtree of this node are skipped.
    pub excluded_node: Option<NodeId>,
    /// Whether intangible solids are skipped.
    pub is_tangible_only: bool,
}

impl CollisionFilter {
    /// Creates a filter that selects all solids in the subtree of `root`.
    pub fn new(root: NodeId) -> Self {
        Self { root, mask: u32::MAX, excluded_node: None, is_tangible_only: false }
    }

    /// Returns the filter with `mask` as its mask.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Returns the filter without the subtree of `node`.
    #[must_use]
    pub fn excluding(self, node: NodeId) -> Self {
        Self { excluded_node: Some(node), ..self }
    }

    /// Returns the filter without intangible solids.
    #[must_use]
    pub fn tangible_only(self) -> Self {
        Self { is_tangible_only: true, ..self }
    }
}

impl From<NodeId> for CollisionFilter {
    fn from(root: NodeId) -> Self {
        Self::new(root)
    }
}

/// Where a query touches a solid, like Panda3D's `CollisionEntry`. Points and directions are in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The node whose collider was hit.
    pub node: NodeId,
    /// The index of the solid in that collider.
    pub solid: usize,
    /// For [`find_contacts`](crate::Scene::find_contacts), the index of the solid in the collider that was tested.
    /// Otherwise 0.
    pub from_solid: usize,
    /// The point on the surface of the solid that was hit.
    pub point: Vec3,
    /// The unit normal at `point`, which points out of that solid, or the solid's effective normal if it has one.
    pub normal: Vec3,
    /// The point of the tested shape that is deepest in the solid. Moving the shape by `point - interior_point`
    /// separates the two. For a ray or a sweep it equals `point`.
    pub interior_point: Vec3,
    /// The distance between `point` and `interior_point`.
    pub depth: f32,
    /// How far a ray or a swept shape travelled. It is 0 for an overlap.
    pub distance: f32,
    /// Whether both the solid and the tested one are tangible.
    pub is_tangible: bool,
}

/// Orders `contacts` by distance and then from the deepest, independently of the order of the index.
pub(super) fn sort_contacts(contacts: &mut [Contact]) {
    contacts.sort_by(|left, right| {
        (left.distance.total_cmp(&right.distance))
            .then(right.depth.total_cmp(&left.depth))
            .then((left.node, left.solid, left.from_solid).cmp(&(right.node, right.solid, right.from_solid)))
    });
}
