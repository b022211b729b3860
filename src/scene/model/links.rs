//! Render attributes of a model's node that refer to another of its nodes.

use crate::scene::{NodeId, NodeMut};
use crate::state::SetState;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkKind {
    Light,
    ClipPlane,
}

/// Enables or disables a light or a clip plane. It is applied once all nodes of a copy exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeLink {
    pub kind: LinkKind,
    /// The index of the light or the plane among the model's nodes.
    pub target_index: usize,
    pub is_enabled: bool,
    pub priority: i32,
}

impl NodeLink {
    /// `model_nodes` has the scene node of each model node.
    pub(super) fn apply_to_node(&self, node: &mut NodeMut, model_nodes: &[Option<NodeId>]) {
        let Some(target) = model_nodes[self.target_index] else { return };
        let node = node.with_priority(self.priority);
        match (self.kind, self.is_enabled) {
            (LinkKind::Light, true) => node.set_light(target),
            (LinkKind::Light, false) => node.set_one_light_off(target),
            (LinkKind::ClipPlane, true) => node.set_clip_plane(target),
            (LinkKind::ClipPlane, false) => node.set_one_clip_plane_off(target),
        };
    }

    /// Reverts [`apply_to_node`](Self::apply_to_node).
    pub(super) fn remove_from_node(&self, node: &mut NodeMut, model_nodes: &[Option<NodeId>]) {
        let Some(target) = model_nodes[self.target_index] else { return };
        match self.kind {
            LinkKind::Light => node.clear_one_light(target),
            LinkKind::ClipPlane => node.clear_one_clip_plane(target),
        };
    }
}
