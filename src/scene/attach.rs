//! The [`Attach`] trait, and its implementations for meshes, geoms, cameras and lights.

use std::sync::{Arc, Weak};

use super::{Camera, Geom, Light, NodeId, NodeMut};
use crate::asset::Mesh;

/// The number of recently attached meshes that a scene caches, so that their nodes can share one geom list.
pub(super) const GEOM_CACHE_SIZE: usize = 32;

/// Content from which [`NodeMut::attach`] creates a node or a subtree.
pub trait Attach {
    /// Creates the nodes under `parent`, and returns the root of the new subtree.
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId;
}

impl NodeMut<'_> {
    /// Appends a child created from `content`, such as a model, a mesh, a light or a camera, and returns its cursor.
    pub fn attach(&mut self, content: impl Attach) -> NodeMut<'_> {
        let child = content.attach_to(self);
        self.scene.node(child)
    }
}

impl Attach for Geom {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("mesh").add_geom(self).id()
    }
}

impl Attach for &Mesh {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let cache_entry = &mut parent.scene.geom_cache[self.id().get_bucket_index(GEOM_CACHE_SIZE)];
        let cached_geoms = cache_entry.as_ref().and_then(Weak::upgrade).filter(|geoms| geoms[0].mesh == *self);
        let geoms = cached_geoms.unwrap_or_else(|| [Arc::new(self.into())].into());
        *cache_entry = Some(Arc::downgrade(&geoms));
        parent.attach_new_node("mesh").set_geoms(Some(geoms)).id()
    }
}

impl Attach for Camera {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("camera").edit_camera(|camera| *camera = self).id()
    }
}

impl Attach for Light {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("light").edit_light(|light| *light = self).id()
    }
}
