//! The data of the change log. [`changes`](super::changes) writes and takes it.

use super::NodeId;
use super::pick::PickIndex;

/// The changes since the log was last taken.
#[derive(Debug, Default)]
pub(crate) struct SceneChanges {
    /// Every node that was destroyed.
    pub removed: Vec<NodeId>,
    /// The roots of subtrees that were unlinked, each with the parent that it had at first. It may have a new one.
    pub unlinked: Vec<(NodeId, NodeId)>,
    /// The nodes whose hidden mask changed.
    pub visibility_changed: Vec<NodeId>,
    /// The roots of other subtrees that were linked to a parent, or whose state structure or geoms changed.
    pub structure_changed: Vec<NodeId>,
    /// The nodes whose state changed only in uniform data, each with the bit mask of the changed attribute keys.
    pub uniforms_changed: Vec<(NodeId, u32)>,
    /// Every node with geoms whose net transform or bounds changed. A node is listed again if its net transform was
    /// read between two moves. Unlike the lists above, this one keeps removed nodes: filtering would cost more.
    pub moved: Vec<NodeId>,
    /// Whether `moved` is in the order of slots.
    pub is_moved_sorted: bool,
    /// The nodes whose light set was edited. It may list a node twice, and keeps removed nodes.
    pub light_sets_changed: Vec<NodeId>,
    /// Whether a light was added, removed, or changed in a way that requires another program.
    pub lights_changed: bool,
    /// Whether a node became a camera, which can resolve a shader input that failed before.
    pub camera_added: bool,
}

impl SceneChanges {
    pub fn sort_moved(&mut self) {
        self.moved.sort_unstable_by_key(|id| id.slot());
        self.is_moved_sorted = true;
    }

    /// Clears all changes, and keeps the capacity of the lists.
    pub(super) fn clear(&mut self) {
        self.removed.clear();
        self.unlinked.clear();
        self.visibility_changed.clear();
        self.structure_changed.clear();
        self.uniforms_changed.clear();
        self.moved.clear();
        self.is_moved_sorted = false;
        self.light_sets_changed.clear();
        self.lights_changed = false;
        self.camera_added = false;
    }
}

/// Identifies one call of `Scene::take_changes`. It is unique across all scenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ReaderToken(pub(super) u64);

#[derive(Debug, Default)]
pub(super) struct ChangeLog {
    pub changes: SceneChanges,
    pub reader_token: Option<ReaderToken>,
    pub pick_index: Option<Box<PickIndex>>,
    #[cfg(feature = "collision")]
    pub collision_index: Option<Box<super::collision::CollisionIndex>>,
}
