//! [`NodeMut`], the cursor that edits a node's links, content and visibility.
//!
//! Its transform setters are in [`transform`](super::transform), and its render state setters in [`SetState`].

use std::sync::Arc;

use super::node::NodeExtras;
use super::{Billboard, Camera, Geom, Light, Node, NodeId, NodeRef, Scene, unwrap_or_panic};
use crate::diagnostic::Result;
use crate::math::{Bounds, Lens, Vec4};
use crate::shader::LightKind;
use crate::state::{EditState, SetState, State, StateChange};

/// A cursor that edits one node. Its methods chain, and have the names of Panda3D's `NodePath` methods.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let ball = scene.node(render).attach(&Mesh::sphere(1.0)).set_y(10.0).set_color([1.0, 0.0, 0.0]).id();
///
/// // A higher priority overrides the attributes of descendants.
/// scene.node(render).with_priority(1).set_color([0.0, 0.0, 1.0]);
/// assert_eq!(scene.get(ball).get_net_state().get_color(), Some(Vec4::new(0.0, 0.0, 1.0, 1.0)));
/// ```
#[derive(Debug)]
pub struct NodeMut<'a> {
    pub(super) scene: &'a mut Scene,
    pub(super) id: NodeId,
    priority: i32,
    /// The node whose space transforms are relative to, or `None` for the parent.
    pub(super) reference_node: Option<NodeId>,
}

impl<'a> NodeMut<'a> {
    #[inline]
    pub(super) fn new(scene: &'a mut Scene, id: NodeId) -> Self {
        Self { scene, id, priority: 0, reference_node: None }
    }

    /// The node's id.
    #[inline]
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// A read-only view of the node, with the same reference space as this cursor.
    #[inline]
    pub fn get(&self) -> NodeRef<'_> {
        NodeRef { scene: self.scene, id: self.id, reference_node: self.reference_node }
    }

    /// Sets the priority of the render attributes that this cursor sets from now on. The default is 0.
    pub fn with_priority(&mut self, priority: i32) -> &mut Self {
        self.priority = priority;
        self
    }

    /// Appends an empty child called `name`, and returns its cursor.
    pub fn attach_new_node(&mut self, name: &str) -> NodeMut<'_> {
        let child = self.scene.new_root(name);
        self.scene.attach_child(child, self.id);
        NodeMut::new(self.scene, child)
    }

    /// Makes the node the last child of `parent`, keeping its local transform.
    ///
    /// # Panics
    /// If `parent` was removed, or is this node or one of its descendants.
    #[track_caller]
    pub fn reparent_to(&mut self, parent: NodeId) -> &mut Self {
        unwrap_or_panic(self.try_reparent_to(parent))
    }

    /// Like [`reparent_to`](Self::reparent_to).
    ///
    /// # Errors
    /// In the cases where that method panics.
    pub fn try_reparent_to(&mut self, parent: NodeId) -> Result<&mut Self> {
        self.scene.validate_parent(self.id, parent)?;
        self.scene.set_parent(self.id, Some(parent));
        Ok(self)
    }

    /// Makes the node the last child of `parent`, keeping its net transform.
    ///
    /// # Panics
    /// If `parent` was removed, or is this node or one of its descendants.
    #[track_caller]
    pub fn wrt_reparent_to(&mut self, parent: NodeId) -> &mut Self {
        unwrap_or_panic(self.try_wrt_reparent_to(parent))
    }

    /// Like [`wrt_reparent_to`](Self::wrt_reparent_to).
    ///
    /// # Errors
    /// In the cases where that method panics.
    pub fn try_wrt_reparent_to(&mut self, parent: NodeId) -> Result<&mut Self> {
        let local_transform = self.get().try_relative_to(parent)?.get_transform();
        self.try_reparent_to(parent)?;
        if self.scene.transforms.has_compass(self.id) {
            self.scene.node(self.id).relative_to(parent).set_transform(local_transform);
            return Ok(self);
        }
        Ok(self.set_local_transform(local_transform))
    }

    /// Adds an instance of this node under `parent`, and returns the cursor of the new path. The transform, state and
    /// children are shared: an edit through either path applies to both.
    ///
    /// # Panics
    /// If `parent` was removed, or is this node or one of its descendants.
    #[track_caller]
    pub fn instance_to(&mut self, parent: NodeId) -> NodeMut<'_> {
        unwrap_or_panic(self.try_instance_to(parent))
    }

    /// Like [`instance_to`](Self::instance_to).
    ///
    /// # Errors
    /// In the cases where that method panics.
    pub fn try_instance_to(&mut self, parent: NodeId) -> Result<NodeMut<'_>> {
        self.scene.validate_parent(self.id, parent)?;
        let instance = self
            .scene
            .find_instance_under(self.id, parent)
            .unwrap_or_else(|| self.scene.duplicate_subtree(self.id, true));
        self.scene.set_parent(instance, Some(parent));
        Ok(NodeMut::new(self.scene, instance))
    }

    /// Copies the subtree under `parent`, and returns the copy's cursor. Meshes stay shared.
    ///
    /// # Panics
    /// If `parent` was removed.
    #[track_caller]
    pub fn copy_to(&mut self, parent: NodeId) -> NodeMut<'_> {
        unwrap_or_panic(self.try_copy_to(parent))
    }

    /// Like [`copy_to`](Self::copy_to).
    ///
    /// # Errors
    /// If `parent` was removed.
    pub fn try_copy_to(&mut self, parent: NodeId) -> Result<NodeMut<'_>> {
        self.scene.validate_node(parent)?;
        let copy = self.scene.duplicate_subtree(self.id, false);
        self.scene.attach_child(copy, parent);
        Ok(NodeMut::new(self.scene, copy))
    }

    /// Unlinks the node from its parent, which makes it a root.
    pub fn detach_node(&mut self) -> &mut Self {
        self.scene.set_parent(self.id, None);
        self
    }

    /// Destroys the subtree, whose ids become stale. Instances of the node under other parents are kept.
    pub fn remove_node(self) {
        self.scene.remove_node(self.id);
    }

    /// Edits the node and its instances without an entry in the change log.
    pub(super) fn edit_unlogged(&mut self, mut edit: impl FnMut(&mut Node)) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| edit(&mut scene.nodes[id]));
        self
    }

    /// Edits the node and its instances, and logs a structure change for each one where `edit` returns true.
    pub(super) fn edit_structure(&mut self, mut edit: impl FnMut(&mut Node) -> bool) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            let is_changed = edit(&mut scene.nodes[id]);
            if is_changed {
                scene.log_structure_change(id);
            }
        });
        self
    }

    /// Renames the node.
    pub fn set_name(&mut self, name: &str) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            scene.nodes[id].name = name.into();
            scene.name_hashes[id] = super::node::hash_name(name);
        });
        self
    }

    /// Stores `value` under `key`, for the application's use and for [`find`](NodeRef::find).
    pub fn set_tag(&mut self, key: &str, value: &str) -> &mut Self {
        let may_select_state = self.scene.effect_registry.tag_state_keys.contains(key);
        self.edit_structure(|node| {
            let old_value = node.extras_mut().tags.insert(key.into(), value.into());
            may_select_state && old_value.as_deref() != Some(value)
        })
    }

    /// Removes the tag `key`.
    pub fn clear_tag(&mut self, key: &str) -> &mut Self {
        let may_select_state = self.scene.effect_registry.tag_state_keys.contains(key);
        self.edit_structure(|node| node.extras_mut().tags.remove(key).is_some() && may_select_state)
    }

    /// Hides the subtree from every camera.
    pub fn hide(&mut self) -> &mut Self {
        self.hide_from(u32::MAX)
    }

    /// Reverts `hide` and `hide_from` on this node. A hidden ancestor still hides it.
    pub fn show(&mut self) -> &mut Self {
        self.show_to(u32::MAX)
    }

    /// Hides the subtree from the camera mask bits in `mask`.
    pub fn hide_from(&mut self, mask: u32) -> &mut Self {
        self.set_hidden_mask(self.scene.nodes[self.id].hidden_mask() | mask).clear_show_through(mask)
    }

    /// Reverts `hide` and `hide_from` on this node for the bits in `mask`.
    pub fn show_to(&mut self, mask: u32) -> &mut Self {
        self.set_hidden_mask(self.scene.nodes[self.id].hidden_mask() & !mask).clear_show_through(mask)
    }

    pub(super) fn set_hidden_mask(&mut self, hidden_mask: u32) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            if scene.nodes[id].hidden_mask() != hidden_mask {
                scene.nodes[id].extras_mut().hidden_mask = hidden_mask;
                scene.log_visibility_change(id);
            }
        });
        self
    }

    /// Makes the node face whichever camera renders it. `None` disables billboarding.
    pub fn set_billboard(&mut self, billboard: impl Into<Option<Billboard>>) -> &mut Self {
        let billboard = billboard.into();
        self.scene.for_each_instance(self.id, |scene, id| {
            let old_billboard = std::mem::replace(&mut scene.nodes[id].billboard, billboard);
            if old_billboard != billboard {
                scene.log_structure_change(id);
                scene.invalidate_net_transform(id);
            }
        });
        self
    }

    /// Culls the subtree by `bounds`, in this node's space, instead of by the bounds of its meshes. A shader that moves
    /// vertices requires this. `None` restores the mesh bounds.
    pub fn set_bounds(&mut self, bounds: impl Into<Option<Bounds>>) -> &mut Self {
        self.replace_bounds(|extras| &mut extras.bounds, bounds.into())
    }

    /// Sets the bounds of the node's deformed meshes. Those of [`set_bounds`](Self::set_bounds) take precedence.
    pub(super) fn set_pose_bounds(&mut self, bounds: Option<Bounds>) -> &mut Self {
        self.replace_bounds(|extras| &mut extras.pose_bounds, bounds)
    }

    #[inline]
    fn replace_bounds(
        &mut self,
        get_field: impl Fn(&mut NodeExtras) -> &mut Option<Bounds>,
        bounds: Option<Bounds>,
    ) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            let old_bounds = std::mem::replace(get_field(scene.nodes[id].extras_mut()), bounds);
            if old_bounds.is_some() != bounds.is_some() {
                scene.log_structure_change(id);
            }
            scene.invalidate_net_transform(id);
        });
        self
    }

    /// Adds a mesh or a [`Geom`] to this node.
    pub fn add_geom(&mut self, geom: impl Into<Geom>) -> &mut Self {
        let old_geoms = self.scene.nodes[self.id].geoms().iter().cloned();
        let geoms = old_geoms.chain([Arc::new(geom.into())]).collect();
        self.set_geoms(Some(geoms))
    }

    /// Removes the geoms of this node. Its descendants keep theirs.
    pub fn remove_all_geoms(&mut self) -> &mut Self {
        self.set_geoms(None)
    }

    pub(crate) fn set_geoms(&mut self, geoms: Option<Arc<[Arc<Geom>]>>) -> &mut Self {
        if geoms.is_none() && self.scene.nodes[self.id].geoms.is_some() {
            // Moves are not logged while it has no geoms, and it may get some again within the frame.
            self.scene.for_each_instance(self.id, Scene::log_moved);
        }
        self.edit_structure(|node| {
            node.geoms.clone_from(&geoms);
            true
        })
    }

    /// Calls `edit` on the node's camera. A node without one gets a default camera first.
    pub fn edit_camera(&mut self, edit: impl FnOnce(&mut Camera)) -> &mut Self {
        let old_camera = self.get().get_camera().cloned();
        if old_camera.is_none() {
            self.scene.log_camera_added();
        }
        let mut camera = old_camera.unwrap_or_default();
        edit(&mut camera);
        if !camera.tag_states.states.is_empty() {
            self.scene.effect_registry.tag_state_keys.insert(camera.tag_states.key.clone());
        }
        self.edit_unlogged(|node| node.extras_mut().camera.get_or_insert_default().as_mut().clone_from(&camera))
            .propagate_lens()
    }

    /// Calls `edit` on the node's light. A node without one gets a white point light first.
    pub fn edit_light(&mut self, edit: impl FnOnce(&mut Light)) -> &mut Self {
        let old_light = self.get().get_light().cloned();
        let mut light = old_light.clone().unwrap_or_else(|| Light::new(LightKind::Point));
        edit(&mut light);
        if !old_light.is_some_and(|old_light| old_light.has_same_structure(&light)) {
            self.scene.log_light_change();
        }
        self.edit_unlogged(|node| match &mut node.extras_mut().light {
            Some(old_light) => old_light.as_mut().clone_from(&light),
            empty_slot => *empty_slot = Some(Box::new(light.clone())),
        })
        .propagate_lens()
    }

    /// Sets the lens of the node's light, or else of its camera.
    pub fn set_lens(&mut self, lens: Lens) -> &mut Self {
        match self.get().get_light() {
            Some(_) => self.edit_light(|light| light.lens = lens),
            None => self.edit_camera(|camera| camera.lens = lens),
        }
    }

    /// Gives the node the plane `a x + b y + c z + d = 0` in its own space, for
    /// [`set_clip_plane`](SetState::set_clip_plane). The side where the sum is positive is kept.
    pub fn set_plane(&mut self, plane: impl Into<Vec4>) -> &mut Self {
        let plane = plane.into();
        if self.get().get_plane().is_none() {
            self.scene.log_light_change();
        }
        self.edit_unlogged(|node| node.extras_mut().plane = Some(plane))
    }
}

impl EditState for NodeMut<'_> {
    fn priority(&self) -> i32 {
        self.priority
    }

    #[inline]
    fn edit_state(&mut self, edit: impl Fn(&mut State) -> StateChange) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| {
            let change = edit(&mut scene.nodes[id].state);
            scene.log_state_change(id, change);
        });
        self
    }
}

impl SetState for NodeMut<'_> {}
