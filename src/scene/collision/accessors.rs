//! The methods that read and write a node's collider.

use std::sync::Arc;

use super::{Collider, Shape};
use crate::scene::{Attach, Node, NodeId, NodeMut, NodeRef};

impl NodeMut<'_> {
    /// Gives the node a [`Collider`], or one made from a [`Shape`].
    pub fn set_collider(&mut self, collider: impl Into<Collider>) -> &mut Self {
        self.replace_collider(Some(Arc::new(collider.into())))
    }

    /// Removes the node's collider. Its descendants keep theirs.
    pub fn clear_collider(&mut self) -> &mut Self {
        self.replace_collider(None)
    }

    /// Calls `edit` on the node's collider. A node without one gets an empty collider first.
    pub fn edit_collider(&mut self, edit: impl FnOnce(&mut Collider)) -> &mut Self {
        let mut collider = self.get().get_collider().cloned().unwrap_or_default();
        edit(&mut collider);
        self.set_collider(collider)
    }

    /// Sets the `into_mask` of every collider in the subtree.
    pub fn set_collide_mask(&mut self, into_mask: u32) -> &mut Self {
        for id in self.collect_subtree_nodes(|node| node.collider().is_some()) {
            self.scene.node(id).edit_collider(|collider| collider.into_mask = into_mask);
        }
        self
    }

    /// Makes the visible geometry of the subtree solid: each node with geoms gets a collider of their meshes, which
    /// replaces any that it had. The meshes are shared, not copied. Skies, skyboxes and particles get none.
    pub fn set_colliders_from_geoms(&mut self) -> &mut Self {
        let has_surface =
            |node: &Node| node.geoms().iter().any(|geom| !geom.is_background()) && !node.draws_particles();
        for id in self.collect_subtree_nodes(has_surface) {
            let solids =
                self.scene.nodes[id].geoms().iter().map(|geom| Shape::Mesh(geom.mesh.clone()).into()).collect();
            self.scene.node(id).set_collider(Collider { solids, ..Collider::default() });
        }
        self
    }

    fn collect_subtree_nodes(&self, predicate: impl Fn(&Node) -> bool) -> Vec<NodeId> {
        self.scene.iter_subtree(self.id).map(|(id, _)| id).filter(|&id| predicate(&self.scene.nodes[id])).collect()
    }

    pub(crate) fn replace_collider(&mut self, collider: Option<Arc<Collider>>) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            scene.nodes[id].extras_mut().collider.clone_from(&collider);
            scene.log_collider_change(id);
        });
        self
    }
}

impl<'a> NodeRef<'a> {
    /// Returns the node's collider.
    pub fn get_collider(&self) -> Option<&'a Collider> {
        self.scene.nodes[self.id].collider().map(Arc::as_ref)
    }
}

impl Attach for Collider {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("collider").set_collider(self).id()
    }
}
