//! Instancing: one node under several parents.
//!
//! Each path to an instanced node is stored as a separate node, and those nodes form a circular list, the *ring*. Every
//! edit is applied to the whole ring, and every child of one member has a counterpart under each other member. So the
//! tree stays strict, the renderer needs no support for instances, and an ordinary node costs one null pointer check.

use smallvec::SmallVec;

use super::{NodeId, Scene};
use crate::diagnostic::{Error, Result};

/// The links from a node to its neighbours in an instance ring.
#[derive(Clone, Copy, Debug)]
pub(super) struct InstanceLink {
    ring_id: u64,
    previous: NodeId,
    next: NodeId,
}

type NodeList = SmallVec<NodeId, 4>;

impl Scene {
    #[inline]
    fn get_instance_link(&self, id: NodeId) -> Option<InstanceLink> {
        self.nodes[id].extras()?.instance_link
    }

    fn get_instance_link_mut(&mut self, id: NodeId) -> &mut InstanceLink {
        self.nodes[id].extras_mut().instance_link.as_mut().expect("every ring member has an instance link")
    }

    /// Yields `id` and the other members of its ring.
    pub(super) fn iter_instances(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), move |&current| {
            Some(self.get_instance_link(current)?.next).filter(|&next| next != id)
        })
    }

    /// Calls `edit` for `id` and for the other members of its ring.
    #[inline]
    pub(super) fn for_each_instance(&mut self, id: NodeId, mut edit: impl FnMut(&mut Self, NodeId)) {
        let mut current = Some(id);
        while let Some(member) = current {
            edit(self, member);
            current = self.get_instance_link(member).map(|link| link.next).filter(|&next| next != id);
        }
    }

    /// Whether `id` and `other` are equal or in the same ring.
    pub(super) fn is_same_node(&self, id: NodeId, other: NodeId) -> bool {
        let get_ring_id = |id| self.get_instance_link(id).map(|link| link.ring_id);
        id == other || get_ring_id(id).is_some_and(|ring_id| get_ring_id(other) == Some(ring_id))
    }

    pub(super) fn join_instance_ring(&mut self, new_instance: NodeId, member: NodeId) {
        let single_member_link = InstanceLink { ring_id: self.allocate_serial(), previous: member, next: member };
        let InstanceLink { ring_id, previous, .. } =
            *self.nodes[member].extras_mut().instance_link.get_or_insert(single_member_link);
        self.nodes[new_instance].extras_mut().instance_link = Some(InstanceLink { ring_id, previous, next: member });
        self.transforms.mark_instanced(member);
        self.transforms.mark_instanced(new_instance);
        self.get_instance_link_mut(previous).next = new_instance;
        self.get_instance_link_mut(member).previous = new_instance;
    }

    pub(super) fn leave_instance_ring(&mut self, id: NodeId) {
        let Some(InstanceLink { previous, next, .. }) = self.nodes[id].extras_mut().instance_link.take() else {
            return;
        };
        if previous == next {
            self.nodes[next].extras_mut().instance_link = None;
        } else {
            self.get_instance_link_mut(previous).next = next;
            self.get_instance_link_mut(next).previous = previous;
        }
    }

    /// Returns the counterparts of `id` under the other instances of its parent.
    fn find_counterparts(&self, id: NodeId) -> NodeList {
        let Some(parent) = self.get_parent(id).filter(|&parent| self.get_instance_link(parent).is_some()) else {
            return NodeList::new();
        };
        self.iter_instances(id)
            .skip(1)
            .filter(|&other| self.get_parent(other).is_some_and(|other_parent| self.is_same_node(other_parent, parent)))
            .collect()
    }

    /// Returns the child of `parent` that is an instance of `id`. It is in both the ring and the child list, so the
    /// search ends with the shorter of the two.
    pub(super) fn find_instance_under(&self, id: NodeId, parent: NodeId) -> Option<NodeId> {
        self.iter_instances(id).zip(self.iter_children(parent)).find_map(|(member, child)| {
            [member, child]
                .into_iter()
                .find(|&node| self.get_parent(node) == Some(parent) && self.is_same_node(node, id))
        })
    }

    /// Rejects a `parent` that is stale, or that is `id` or one of its descendants on any path.
    pub(super) fn validate_parent(&self, id: NodeId, parent: NodeId) -> Result<()> {
        self.validate_node(parent)?;
        // A leaf has no descendants. Skipping the ancestor walk for it keeps building a long chain linear.
        let search_limit = if self.nodes[id].links.first_child.is_some() { usize::MAX } else { 1 };
        let mut ancestors = self
            .iter_instances(parent)
            .take(search_limit)
            .flat_map(|member| self.iter_ancestors(member).take(search_limit));
        if ancestors.any(|ancestor| self.is_same_node(ancestor, id)) { Err(Error::Cycle) } else { Ok(()) }
    }

    /// Links the root `id` under `parent`, and a counterpart under each other instance of `parent`.
    pub(super) fn attach_child(&mut self, id: NodeId, parent: NodeId) {
        self.attach_child_reusing(id, parent, &mut NodeList::new());
    }

    fn attach_child_reusing(&mut self, id: NodeId, parent: NodeId, reusable_nodes: &mut NodeList) {
        self.for_each_instance(parent, |scene, member| {
            let child = if member == parent {
                id
            } else {
                reusable_nodes.pop().unwrap_or_else(|| scene.duplicate_subtree(id, true))
            };
            scene.link_node(child, member);
        });
    }

    /// Moves `id` under a `parent` that passed [`Self::validate_parent`], or makes it a root.
    pub(super) fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) {
        let is_single_path = |id| self.get_instance_link(id).is_none();
        if let Some(parent) = parent.filter(|&parent| is_single_path(id) && is_single_path(parent))
            && self.try_relink_in_place(id, parent)
        {
            return;
        }
        let mut reusable_nodes = self.find_counterparts(id);
        for &node in reusable_nodes.iter().chain([&id]) {
            self.unlink_node(node);
        }
        if let Some(parent) = parent {
            // As in Panda3D, a node is a child of one parent only once.
            if let Some(duplicate_child) = self.find_instance_under(id, parent) {
                self.remove_node(duplicate_child);
            }
            self.attach_child_reusing(id, parent, &mut reusable_nodes);
        }
        for unused_node in reusable_nodes {
            self.destroy_subtree(unused_node);
        }
    }

    /// Destroys `id` and its counterparts. Its instances under other parents stay.
    pub(super) fn remove_node(&mut self, id: NodeId) {
        for node in self.find_counterparts(id).into_iter().chain([id]) {
            self.destroy_subtree(node);
        }
    }
}
