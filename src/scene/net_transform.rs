//! Net transforms: computed on demand, and cached until the node or an ancestor moves.
//!
//! Invalidation stops at a node that is already dirty, so moving a subtree many times between two reads costs one
//! traversal.

use super::transform_store::NetStatus;
use super::{NodeFlags, NodeId, Scene, Traversal};
use crate::math::{PreciseAffine, Transform};

impl Scene {
    /// Returns the transform from the node's space to world space, the parent space of its root. Billboards are ignored.
    #[inline]
    pub(crate) fn get_net_transform(&self, id: NodeId) -> PreciseAffine {
        debug_assert!(self.contains(id));
        self.transforms.get_net(id)
    }

    /// Returns the transform from the space of `source` to that of `target`, where `None` is world space. If the net
    /// transform of `target` is singular, world space replaces it.
    pub(crate) fn get_relative_transform(&self, source: Option<NodeId>, target: Option<NodeId>) -> PreciseAffine {
        let get_transform = |id: Option<NodeId>| id.map_or(PreciseAffine::IDENTITY, |id| self.get_net_transform(id));
        match source {
            _ if source == target => PreciseAffine::IDENTITY,
            Some(source) if self.get_parent(source) == target && !self.transforms.has_compass(source) => {
                self.transforms.get_local(source).to_affine().into()
            }
            Some(source) if target.is_none() => self.get_net_transform(source),
            _ => get_transform(target).inverse().unwrap_or(PreciseAffine::IDENTITY) * get_transform(source),
        }
    }

    /// Applies `edit` to the local transform of `id` and of its instances.
    #[inline(always)]
    pub(super) fn edit_local_transform(&mut self, id: NodeId, edit: impl FnOnce(&mut Transform)) {
        edit(self.transforms.get_local_mut(id));
        if self.transforms.may_have_instances(id) {
            self.copy_transform_to_instances(id);
        } else {
            self.invalidate_net_transform(id);
        }
    }

    #[inline(never)]
    fn copy_transform_to_instances(&mut self, source: NodeId) {
        let local_transform = *self.transforms.get_local(source);
        self.for_each_instance(source, |scene, id| {
            *scene.transforms.get_local_mut(id) = local_transform;
            scene.invalidate_net_transform(id);
        });
    }

    /// Invalidates the net transforms of `root` and its descendants, and logs those with geoms as moved.
    #[inline]
    pub(super) fn invalidate_net_transform(&mut self, root: NodeId) {
        match self.transforms.get_status(root) {
            NetStatus::Dirty | NetStatus::Pending => {}
            NetStatus::Observed => {
                self.transforms.mark_dirty(root);
                self.log_moved(root);
            }
            NetStatus::Cached => self.invalidate_subtree(root),
        }
    }

    #[inline(never)]
    fn invalidate_subtree(&mut self, root: NodeId) {
        let mut traversal = Traversal::new(root);
        while let Some(id) = traversal.current {
            let old_status = self.transforms.mark_dirty(id);
            let has_geoms = self.nodes[id].geoms.is_some();
            traversal.advance(self, old_status == NetStatus::Cached);
            if old_status == NetStatus::Cached {
                self.log_if_collider(id);
            }
            if old_status != NetStatus::Dirty && has_geoms {
                self.log_moved(id);
            }
            if old_status != NetStatus::Dirty && self.nodes[id].has_flag(NodeFlags::COMPASS_REFERENCE) {
                self.effect_registry.queue_compass_nodes(id);
            }
            if traversal.current.is_none()
                && let Some(compass_node) = self.effect_registry.stale_compass_nodes.pop()
            {
                traversal = Traversal::new(compass_node);
            }
        }
    }
}
