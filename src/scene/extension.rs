//! Optional layers that keep state in a scene and update it in every frame.
//!
//! The scene calls them through a trait object that their first use creates, so a program that uses no such layer
//! links none of its code.

use std::any::Any;
use std::fmt::Debug;

use rustc_hash::FxHashMap;

use super::{NodeFlags, NodeId, NodeMut, Scene};

/// The state of one optional layer. While one of its methods runs, it is not in the scene.
pub(crate) trait SceneExtension: Any + Debug + Send {
    /// Called by [`Scene::animate`], after the actors have been posed.
    fn advance_time(&mut self, _scene: &mut Scene, _seconds: f32) {}

    /// Called before each frame is drawn.
    fn prepare_frame(&mut self, scene: &mut Scene);

    /// Called after a subtree with a [marked](NodeMut::mark_extended) node was copied, before the copy has a parent.
    /// `copies` maps each node of the subtree to its copy.
    fn copy_nodes(&mut self, _scene: &mut Scene, _copies: &FxHashMap<NodeId, NodeId>) {}

    /// Called before the marked node `removed_node` is freed, if another `instance` of it remains.
    fn replace_node(&mut self, _removed_node: NodeId, _instance: NodeId) {}
}

impl NodeMut<'_> {
    /// Records that an extension refers to this node.
    pub(super) fn mark_extended(&mut self) -> &mut Self {
        self.edit_unlogged(|node| _ = node.set_flag(NodeFlags::HAS_EXTENSION))
    }
}

impl Scene {
    pub(crate) fn get_extension<T: SceneExtension>(&self) -> Option<&T> {
        self.extensions.iter().find_map(|extension| (&**extension as &dyn Any).downcast_ref())
    }

    /// Calls `edit` with the extension of type `T`, which is created if necessary.
    pub(crate) fn edit_extension<T: SceneExtension + Default, R>(
        &mut self,
        edit: impl FnOnce(&mut T, &mut Self) -> R,
    ) -> R {
        let index = self.extensions.iter().position(|extension| (&**extension as &dyn Any).is::<T>());
        let mut extension = index.map_or_else(|| Box::new(T::default()) as _, |index| self.extensions.remove(index));
        let result = edit((&mut *extension as &mut dyn Any).downcast_mut().expect("it was selected by its type"), self);
        self.extensions.insert(index.unwrap_or(0).min(self.extensions.len()), extension);
        result
    }

    pub(super) fn for_each_extension(&mut self, update: impl Fn(&mut dyn SceneExtension, &mut Self)) {
        let mut extensions = std::mem::take(&mut self.extensions);
        for extension in &mut extensions {
            update(&mut **extension, self);
        }
        extensions.append(&mut self.extensions);
        self.extensions = extensions;
    }

    /// Returns the instance of `id` that is a key of `entries`. An extension has one entry for all instances of a node.
    pub(super) fn find_extension_key<T>(&self, entries: &FxHashMap<NodeId, T>, id: NodeId) -> Option<NodeId> {
        if !self.nodes[id].has_flag(NodeFlags::HAS_EXTENSION) {
            return None;
        }
        self.iter_instances(id).find(|instance| entries.contains_key(instance))
    }

    /// Makes the extensions refer to another instance of the marked node `id`, which is about to be freed.
    #[cold]
    pub(super) fn transfer_extension_entries(&mut self, id: NodeId) {
        let Some(instance) = self.iter_instances(id).nth(1) else { return };
        for extension in &mut self.extensions {
            extension.replace_node(id, instance);
        }
    }

    /// Updates the nodes that are derived from others. The renderer calls it before it reads the change log.
    pub(crate) fn prepare_frame(&mut self) {
        self.for_each_extension(|extension, scene| extension.prepare_frame(scene));
    }
}
