//! Keeps the registry current as effects are edited and their nodes are copied or removed, and updates the effects
//! before each frame.

use super::data::NodeEffects;
use super::registry::Registration;
use crate::scene::{Compass, NodeFlags, NodeId, NodeMut, NodeRef, Scene};

impl Scene {
    /// Computes the derived values of all effects for a frame that is drawn to a window of `window_size` pixels.
    pub(crate) fn update_node_effects(&mut self, window_size: [u32; 2]) {
        self.update_retained_ancestors();
        if self.effect_registry.reflection_cameras.is_empty() && self.effect_registry.texture_matrix_nodes.is_empty() {
            return;
        }
        // A lens that adapts to its viewport must project as its pass is about to.
        for pass in self.passes.values().map(|entry| &entry.pass).filter(|pass| pass.active) {
            if let Some(aspect_ratio) = pass.compute_aspect_ratio(window_size) {
                self.set_aspect_ratio(pass.camera, aspect_ratio);
            }
        }
        // Neither update changes a registration, so the sets can be moved out. Projectors read the cameras.
        let cameras = std::mem::take(&mut self.effect_registry.reflection_cameras);
        for &camera in &cameras {
            self.update_reflection_camera(camera, window_size);
        }
        self.effect_registry.reflection_cameras = cameras;
        let nodes = std::mem::take(&mut self.effect_registry.texture_matrix_nodes);
        for &id in &nodes {
            self.update_texture_matrices(id);
        }
        self.effect_registry.texture_matrix_nodes = nodes;
    }

    fn get_registration(&self, id: NodeId) -> Registration {
        self.nodes[id].effects().map(Registration::from_effects).unwrap_or_default()
    }

    /// Edits the effects of one path to a node.
    pub(super) fn edit_node_effects(&mut self, id: NodeId, edit: impl FnOnce(&mut NodeEffects)) {
        let old_registration = self.get_registration(id);
        edit(self.nodes[id].effects_mut());
        self.replace_registration(id, &old_registration, &self.get_registration(id));
    }

    fn replace_registration(&mut self, id: NodeId, old: &Registration, new: &Registration) {
        if old == new {
            return;
        }
        self.effect_registry.set_registered(id, old, false);
        self.effect_registry.set_registered(id, new, true);
        for reference in [old, new].into_iter().filter_map(Registration::get_compass_reference) {
            let is_referenced = self.effect_registry.compass_nodes_by_reference.contains_key(&reference);
            self.assign_flag(reference, NodeFlags::COMPASS_REFERENCE, is_referenced);
        }
        for cell in [old.cell_out, new.cell_out].into_iter().flatten() {
            let is_referenced = self.effect_registry.portals_by_cell.contains_key(&cell);
            let is_changed = self.assign_flag(cell, NodeFlags::PORTAL_CELL, is_referenced);
            if is_changed {
                self.log_structure_change(cell);
            }
        }
        if old.compass != new.compass {
            self.transforms.set_compass(id, new.compass);
            self.invalidate_net_transform(id);
        }
        if old.compass.is_some() != new.compass.is_some() {
            self.log_structure_change(id);
        }
    }

    /// Sets or clears `flag`, unless the node was removed. Returns whether that changed it.
    pub(super) fn assign_flag(&self, id: NodeId, flag: NodeFlags, is_set: bool) -> bool {
        self.nodes.get(id).is_some_and(|node| if is_set { node.set_flag(flag) } else { node.clear_flag(flag) })
    }

    /// Registers the effects in `copy_root`, a new copy of the subtree at `original_root`. Unless it is an instance,
    /// references to nodes of that subtree then refer to their copies.
    #[cold]
    pub(in crate::scene) fn register_copied_effects(
        &mut self,
        original_root: NodeId,
        copy_root: NodeId,
        is_instance: bool,
    ) {
        let copies = self.map_copies(original_root, copy_root);
        let copies_with_effects: Vec<NodeId> =
            self.iter_subtree(copy_root).map(|(id, _)| id).filter(|&id| self.nodes[id].effects().is_some()).collect();
        for id in copies_with_effects {
            if !is_instance {
                for reference in self.nodes[id].effects_mut().iter_references_mut() {
                    *reference = *copies.get(reference).unwrap_or(reference);
                }
            }
            self.replace_registration(id, &Registration::default(), &self.get_registration(id));
        }
    }

    /// Call it before the node `id` is freed, if it has effects or is the reference of a compass.
    #[cold]
    pub(in crate::scene) fn unregister_effects(&mut self, id: NodeId) {
        self.invalidate_net_transform(id);
        self.replace_registration(id, &self.get_registration(id), &Registration::default());
    }
}

impl NodeMut<'_> {
    /// Edits the effects of the node and its instances.
    pub(super) fn edit_effects(&mut self, mut edit: impl FnMut(&mut NodeEffects)) -> &mut Self {
        self.scene.for_each_instance(self.id, |scene, id| scene.edit_node_effects(id, &mut edit));
        self
    }

    /// Makes the node inherit parts of its net transform from another node than its parent. `None` removes the effect.
    ///
    /// ```
    /// use ailurus::prelude::*;
    /// use ailurus::scene::Compass;
    ///
    /// let mut scene = Scene::new();
    /// let ball = scene.new_root("ball");
    /// let camera = scene.node(ball).attach(Camera::default()).set_y(-10.0).set_compass(Compass::default()).id();
    ///
    /// // The camera follows the ball, but does not roll with it.
    /// scene.node(ball).set_pos_hpr([3.0, 0.0, 0.0], [0.0, 90.0, 0.0]);
    /// assert!(scene.get(camera).get_net_pos().distance(Vec3::new(3.0, -10.0, 0.0)) < 1e-5);
    /// ```
    pub fn set_compass(&mut self, compass: impl Into<Option<Compass>>) -> &mut Self {
        let compass = compass.into();
        self.edit_effects(|effects| effects.compass = compass)
    }
}

impl<'a> NodeRef<'a> {
    pub(super) fn get_effects(&self) -> Option<&'a NodeEffects> {
        self.scene.nodes[self.id].effects()
    }

    /// The node's compass effect.
    pub fn get_compass(&self) -> Option<Compass> {
        self.get_effects()?.compass
    }
}
