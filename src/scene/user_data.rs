//! Values of the application's own types on nodes, like Panda3D's Python tags.

use std::any::Any;
use std::sync::Arc;

use super::{NodeId, NodeMut, NodeRef};

impl NodeMut<'_> {
    /// Stores `value` on the node, replacing any of the same type. Copies of the node share it until one is edited.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// #[derive(Clone)]
    /// struct Health(u32);
    ///
    /// let mut scene = Scene::new();
    /// let enemy = scene.new_root("enemy");
    /// let head = scene.node(enemy).set_user_data(Health(100)).attach_new_node("head").id();
    ///
    /// let owner = scene.get(head).find_net_user_data::<Health>().unwrap();
    /// scene.node(owner).edit_user_data(|health: &mut Health| health.0 -= 30);
    /// assert_eq!(scene.get(enemy).get_user_data::<Health>().unwrap().0, 70);
    /// ```
    #[doc(alias = "set_python_tag")]
    pub fn set_user_data<T: Any + Send + Sync>(&mut self, value: T) -> &mut Self {
        self.take_user_data::<T>();
        self.push_user_data(Arc::new(value))
    }

    /// Calls `edit` on the node's value of type `T`, if it has one. The value is cloned only if a copy shares it.
    pub fn edit_user_data<T: Any + Send + Sync + Clone>(&mut self, edit: impl FnOnce(&mut T)) -> &mut Self {
        let Some(mut value) = self.take_user_data::<T>() else { return self };
        edit(Arc::make_mut(&mut value));
        self.push_user_data(value)
    }

    /// Removes the node's value of type `T`.
    pub fn clear_user_data<T: Any + Send + Sync>(&mut self) -> &mut Self {
        self.take_user_data::<T>();
        self
    }

    fn push_user_data(&mut self, value: Arc<dyn Any + Send + Sync>) -> &mut Self {
        self.edit_unlogged(|node| node.extras_mut().user_data.push(value.clone()))
    }

    /// Removes the value of type `T` from the node and its instances, and returns it.
    fn take_user_data<T: Any + Send + Sync>(&mut self) -> Option<Arc<T>> {
        let index = self.scene.nodes[self.id].extras()?.user_data.iter().position(|value| value.is::<T>())?;
        let mut removed_value = None;
        self.edit_unlogged(|node| removed_value = Some(node.extras_mut().user_data.swap_remove(index)));
        removed_value?.downcast().ok()
    }
}

impl<'a> NodeRef<'a> {
    /// The node's value of type `T`.
    pub fn get_user_data<T: Any>(&self) -> Option<&'a T> {
        self.scene.nodes[self.id].extras()?.user_data.iter().find_map(|value| value.downcast_ref())
    }

    /// The nearest node that has a value of type `T`, among this node and its ancestors.
    pub fn find_net_user_data<T: Any>(&self) -> Option<NodeId> {
        self.scene.iter_ancestors(self.id).find(|&id| self.scene.get(id).get_user_data::<T>().is_some())
    }

    /// The value of type `T` on the node that [`find_net_user_data`](Self::find_net_user_data) returns.
    pub fn get_net_user_data<T: Any>(&self) -> Option<&'a T> {
        self.scene.get(self.find_net_user_data::<T>()?).get_user_data()
    }
}
