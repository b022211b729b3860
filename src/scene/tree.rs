//! The links between nodes: traversing, linking, copying and destroying subtrees.
//!
//! These operations act on one path. [`instances`](super::instances) applies them to every instance of a node.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Node, NodeFlags, NodeId, Scene};
use crate::state::{State, StaticValue};

/// A pre-order traversal that holds no borrow and no stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traversal {
    root: NodeId,
    /// The node to visit, or `None` at the end.
    pub current: Option<NodeId>,
    /// The depth of `current` below the traversal's root.
    pub depth: usize,
}

impl Traversal {
    #[inline]
    pub fn new(root: NodeId) -> Self {
        Self { root, current: Some(root), depth: 0 }
    }

    /// Advances to the next node. The descendants of the current node are skipped unless `descend` is true.
    #[inline]
    pub fn advance(&mut self, scene: &Scene, descend: bool) {
        let Some(mut id) = self.current else { return };
        let mut links = &scene.nodes[id].links;
        if descend && links.first_child.is_some() {
            self.current = links.first_child;
            self.depth += 1;
            return;
        }
        while let Some(parent) = links.parent.filter(|_| id != self.root) {
            if links.next_sibling.is_some() {
                self.current = links.next_sibling;
                return;
            }
            id = parent;
            links = &scene.nodes[parent].links;
            self.depth -= 1;
        }
        self.current = None;
    }
}

/// Whether `node` may refer to a node that is neither a light nor a plane: as the space of scissor points, as a shader
/// input, or through its camera.
fn can_refer_to_any_node(node: &Node) -> bool {
    node.state.iter_scissor_points().next().is_some()
        || node.state.attributes.iter().any(|attribute| matches!(attribute.static_value, StaticValue::Node(_)))
        || node.extras().is_some_and(|extras| extras.camera.is_some())
}

/// Replaces each key of `copies` with its value, in the state and the camera of `node`.
fn redirect_node_references(node: &mut Node, copies: &FxHashMap<NodeId, NodeId>) {
    let get_copy = |id: NodeId| *copies.get(&id).unwrap_or(&id);
    let redirect_state = |state: &mut State| {
        state.replace_nodes(copies);
        for attribute in &mut state.attributes {
            if let StaticValue::Node(id) = &mut attribute.static_value {
                *id = get_copy(*id);
            }
        }
    };
    redirect_state(&mut node.state);
    if let Some(camera) = node.extras.as_mut().and_then(|extras| extras.camera.as_mut()) {
        camera.lod_center = camera.lod_center.map(get_copy);
        redirect_state(&mut camera.initial_state);
        camera.tag_states.states.values_mut().for_each(redirect_state);
    }
}

impl Scene {
    /// Yields `root` and its descendants in pre-order, each with its depth below `root`.
    pub(crate) fn iter_subtree(&self, root: NodeId) -> impl Iterator<Item = (NodeId, usize)> {
        let mut traversal = Traversal::new(root);
        std::iter::from_fn(move || {
            let item = (traversal.current?, traversal.depth);
            traversal.advance(self, true);
            Some(item)
        })
    }

    pub(crate) fn iter_children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[id].links.first_child, |&child| self.nodes[child].links.next_sibling)
    }

    /// Yields `id` itself, then its parent, and so on up to the root.
    pub(crate) fn iter_ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.get_parent(id))
    }

    #[inline]
    pub(crate) fn get_parent(&self, id: NodeId) -> Option<NodeId> {
        self.nodes[id].links.parent
    }

    /// Makes the root `id` the last child of `parent`.
    pub(super) fn link_node(&mut self, id: NodeId, parent: NodeId) {
        self.append_child(id, parent);
        self.invalidate_net_transform(id);
        self.log_linked(id);
    }

    /// Makes `id` the last child of `parent` without invalidating its subtree, if no net transform would change.
    /// Returns whether it did.
    pub(super) fn try_relink_in_place(&mut self, id: NodeId, parent: NodeId) -> bool {
        let links = &self.nodes[id].links;
        let Some(old_parent) = links.parent.filter(|_| links.first_child.is_some()) else { return false };
        let mut ancestors = self.iter_ancestors(old_parent).chain(self.iter_ancestors(parent));
        if self.get_net_transform(old_parent) != self.get_net_transform(parent)
            || ancestors.any(|ancestor| self.nodes[ancestor].billboard.is_some())
        {
            return false;
        }
        drop(ancestors);
        self.remove_from_parent(id);
        self.append_child(id, parent);
        self.log_unlinked(id, old_parent);
        true
    }

    fn append_child(&mut self, id: NodeId, parent: NodeId) {
        let sibling_order = self.allocate_serial();
        let first_child = *self.nodes[parent].links.first_child.get_or_insert(id);
        let mut previous = id;
        if first_child != id {
            previous = std::mem::replace(&mut self.nodes[first_child].links.previous_sibling, id);
            self.nodes[previous].links.next_sibling = Some(id);
        }
        let links = &mut self.nodes[id].links;
        links.parent = Some(parent);
        links.previous_sibling = previous;
        links.sibling_order = sibling_order;
        self.transforms.set_parent(id, Some(parent));
    }

    /// Makes `id` a root.
    pub(super) fn unlink_node(&mut self, id: NodeId) {
        if let Some(old_parent) = self.remove_from_parent(id) {
            self.invalidate_net_transform(id);
            self.log_unlinked(id, old_parent);
        }
    }

    /// Removes `id` from its parent's child list. Returns that parent, if it had one.
    fn remove_from_parent(&mut self, id: NodeId) -> Option<NodeId> {
        let links = &mut self.nodes[id].links;
        let parent = links.parent.take()?;
        self.transforms.set_parent(id, None);
        let previous = links.previous_sibling;
        let next = links.next_sibling.take();
        match &mut self.nodes[parent].links.first_child {
            first_child if *first_child == Some(id) => *first_child = next,
            _ => self.nodes[previous].links.next_sibling = next,
        }
        if let Some(successor) = next.or(self.nodes[parent].links.first_child) {
            self.nodes[successor].links.previous_sibling = previous;
        }
        Some(parent)
    }

    /// Copies a subtree, and returns the new root. With `as_instance`, each copy joins the ring of its original.
    pub(super) fn duplicate_subtree(&mut self, root: NodeId, as_instance: bool) -> NodeId {
        // The copies of the current node's ancestors, by depth.
        let mut path = SmallVec::<NodeId, 8>::new();
        let mut rigged_copies = FxHashMap::default();
        let mut redirected_nodes = FxHashMap::default();
        let mut has_effects = false;
        let mut has_extensions = false;
        let mut has_arbitrary_references = false;
        let mut traversal = Traversal::new(root);
        while let Some(original) = traversal.current {
            let copy = self.insert_node(self.nodes[original].clone_unlinked(), *self.transforms.get_local(original));
            path.truncate(traversal.depth);
            if let Some(&parent) = path.last() {
                self.append_child(copy, parent);
            }
            path.push(copy);
            if as_instance {
                self.join_instance_ring(copy, original);
            }
            has_effects |= self.nodes[copy].effects().is_some();
            has_extensions |= self.nodes[copy].has_flag(NodeFlags::HAS_EXTENSION);
            has_arbitrary_references |= can_refer_to_any_node(&self.nodes[copy]);
            let is_rigged = self.nodes[copy].has_flag(NodeFlags::RIGGED);
            if is_rigged {
                rigged_copies.insert(original, copy);
            }
            // An instance shares the state of its original, except that each path to a model has its own lights.
            let is_referable =
                self.nodes[copy].extras().is_some_and(|extras| extras.light.is_some() || extras.plane.is_some());
            if is_referable && (is_rigged || !as_instance) {
                redirected_nodes.insert(original, copy);
            }
            traversal.advance(self, true);
        }
        if has_effects {
            self.register_copied_effects(root, path[0], as_instance);
        }
        if !rigged_copies.is_empty() {
            self.model_registry.register_copies(&rigged_copies, as_instance);
        }
        if has_arbitrary_references && !as_instance {
            redirected_nodes = self.map_copies(root, path[0]);
        }
        if has_extensions && !as_instance {
            let copies = self.map_copies(root, path[0]);
            self.for_each_extension(|extension, scene| extension.copy_nodes(scene, &copies));
        }
        if !redirected_nodes.is_empty() {
            let mut traversal = Traversal::new(path[0]);
            while let Some(copy) = traversal.current {
                if as_instance {
                    self.nodes[copy].state.replace_nodes(&redirected_nodes);
                } else {
                    redirect_node_references(&mut self.nodes[copy], &redirected_nodes);
                }
                traversal.advance(self, true);
            }
        }
        path[0]
    }

    /// Maps each node in the subtree of `original_root` to its copy in that of `copy_root`, which is a new copy.
    pub(super) fn map_copies(&self, original_root: NodeId, copy_root: NodeId) -> FxHashMap<NodeId, NodeId> {
        let iter_ids = |root| self.iter_subtree(root).map(|(id, _)| id);
        iter_ids(original_root).zip(iter_ids(copy_root)).collect()
    }

    /// Frees a subtree, leaves first.
    pub(super) fn destroy_subtree(&mut self, root: NodeId) {
        self.remove_from_parent(root);
        let mut next = Some(root);
        while let Some(id) = next {
            let node = &self.nodes[id];
            if node.links.first_child.is_some() {
                next = node.links.first_child;
                continue;
            }
            next = node.links.parent;
            if node.effects().is_some() || node.has_flag(NodeFlags::COMPASS_REFERENCE) {
                self.unregister_effects(id);
            }
            if self.nodes[id].has_flag(NodeFlags::HAS_EXTENSION) {
                self.transfer_extension_entries(id);
            }
            let node = &self.nodes[id];
            if node.has_flag(NodeFlags::RIGGED) {
                self.model_registry.unregister_node(id);
            }
            if let Some(extras) = node.extras() {
                if extras.light.is_some() || extras.plane.is_some() {
                    self.log_light_change();
                }
                self.log_if_collider(id);
                self.leave_instance_ring(id);
            }
            self.remove_from_parent(id);
            self.nodes.remove(id);
            self.transforms.remove(id);
            self.log_removed(id);
        }
    }
}
