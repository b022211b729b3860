//! The properties other than render state that a node inherits from its ancestors.
//!
//! The renderer and picking both fold [`InheritedProperties::apply_node`] from the root down, so they agree on which
//! nodes are visible and where those are drawn.

use super::{Node, NodeFlags, NodeId, Scene};
use crate::math::{Affine, Bounds};

/// The edge from a LOD, switch or sequence node to one of its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SelectorLink {
    pub selector: NodeId,
    pub child: NodeId,
    /// Whether `selector` is below another such node.
    pub is_nested: bool,
}

/// The combined effect of a node and its ancestors on that node's visibility, billboarding and culling bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InheritedProperties {
    camera_mask: u32,
    /// The bits of the camera mask that `hide_from` and `show_through_to` on the path leave.
    shown_mask: u32,
    /// Whether `hide` was called on the path, above no `show_through`.
    is_hidden: bool,
    /// The nearest node on the path that a portal leads to. Each view decides how much of it is visible.
    pub cell: Option<NodeId>,
    /// Whether the node itself has a compass.
    pub has_compass: bool,
    /// The topmost billboard on the path.
    pub billboard: Option<NodeId>,
    /// The nearest node on the path that has explicit bounds, or else the node itself if it has pose bounds.
    pub bounds_node: Option<NodeId>,
    has_explicit_bounds: bool,
    /// The nearest edge on the path that a selector can exclude.
    pub selector_link: Option<SelectorLink>,
    /// The node itself, if it selects among its children.
    own_selector: Option<NodeId>,
}

impl InheritedProperties {
    /// The properties above a root, for a camera with `camera_mask`.
    pub const fn new(camera_mask: u32) -> Self {
        Self {
            camera_mask,
            shown_mask: camera_mask,
            is_hidden: false,
            cell: None,
            has_compass: false,
            billboard: None,
            bounds_node: None,
            has_explicit_bounds: false,
            selector_link: None,
            own_selector: None,
        }
    }

    /// Returns the properties of `node`, which has the id `id` and inherits `self`.
    #[inline]
    #[must_use]
    pub fn apply_node(mut self, id: NodeId, node: &Node) -> Self {
        if node.billboard.is_some() {
            self.billboard.get_or_insert(id);
        }
        if let Some(selector) = self.own_selector.take() {
            self.selector_link = Some(SelectorLink { selector, child: id, is_nested: self.selector_link.is_some() });
        }
        self.bounds_node = self.bounds_node.filter(|_| self.has_explicit_bounds);
        self.has_compass = false;
        let is_cell = node.has_flag(NodeFlags::PORTAL_CELL);
        if let Some(extras) = node.extras() {
            self.own_selector = extras.selector.is_some().then_some(id);
            self.has_compass = node.effects().is_some_and(|effects| effects.compass.is_some());
            if !is_cell {
                self = self.apply_visibility(node);
            }
            self.has_explicit_bounds |= extras.bounds.is_some();
            if extras.bounds.is_some() || (extras.pose_bounds.is_some() && !self.has_explicit_bounds) {
                self.bounds_node = Some(id);
            }
        }
        if is_cell {
            self.is_hidden = false;
            self.cell = Some(id);
        }
        self
    }

    /// Applies only the hiding and showing of `node`, as if no portal led to it.
    #[inline]
    #[must_use]
    pub fn apply_visibility(mut self, node: &Node) -> Self {
        if let Some(effects) = node.effects() {
            self.shown_mask |= effects.show_through_mask & self.camera_mask;
            if effects.shows_through {
                self.is_hidden = false;
                self.cell = None;
            }
        }
        match node.hidden_mask() {
            u32::MAX => self.is_hidden = true,
            hidden_mask => self.shown_mask &= !hidden_mask,
        }
        self
    }

    /// The bits of the camera mask to which the node is visible.
    #[inline]
    pub fn get_visible_mask(&self) -> u32 {
        if self.is_hidden { 0 } else { self.shown_mask }
    }

    /// Whether any bit of the camera mask is left.
    #[inline]
    pub fn is_visible(&self) -> bool {
        self.get_visible_mask() != 0
    }
}

impl Scene {
    /// Returns the explicit bounds of `bounds_node` in world space, for a mesh of the node `id` that is drawn with
    /// `world_transform`.
    #[inline]
    pub(crate) fn compute_explicit_bounds(
        &self,
        bounds_node: NodeId,
        id: NodeId,
        world_transform: &Affine,
    ) -> Option<Bounds> {
        let transform =
            if bounds_node == id { *world_transform } else { self.get_net_transform(bounds_node).rounded() };
        Some(self.nodes[bounds_node].get_bounds_override()?.transform_by(&transform))
    }
}
