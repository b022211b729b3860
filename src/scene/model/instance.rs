//! A model in a scene: creates its nodes, and updates them when the model is reloaded.
//!
//! A reload never removes a node, so saving a file does not invalidate any id that the application holds.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Model, ModelData, ModelNode, NodeLink};
use crate::scene::{Attach, Camera, ModelEffects, Node, NodeFlags, NodeId, NodeMut, Scene};
use crate::state::{AttributeKey, EditState, SetState, StateChange};

/// One attached copy of a model. All its nodes have the flag [`NodeFlags::RIGGED`].
#[derive(Clone, Debug)]
pub struct ModelInstance {
    /// Keeps the model in the loader's cache, so that its file stays watched.
    pub model: Model,
    /// The version of the model that the nodes were created from.
    pub data: Arc<ModelData>,
    /// The scene node created for each model node, if any. The application may have removed it since.
    pub nodes: SmallVec<Option<NodeId>, 4>,
    /// Equal for all copies that `instance_to` made from each other.
    pub instance_group: Option<NodeId>,
}

impl ModelNode {
    fn has_enabled_light(&self) -> bool {
        self.light.is_some() && !self.is_light_disabled
    }

    fn get_hidden_mask(&self) -> u32 {
        if self.is_hidden { u32::MAX } else { self.hidden_mask }
    }

    /// Creates a root in `scene` from this template.
    pub(in crate::scene) fn create_node(&self, scene: &mut Scene) -> NodeId {
        let mut node = Node::new("");
        node.name = self.name.clone();
        node.geoms = (!self.geoms.is_empty()).then(|| self.geoms.clone());
        node.billboard = self.billboard;
        if self.get_hidden_mask() != 0 {
            node.extras_mut().hidden_mask = self.get_hidden_mask();
        }
        if self.plane.is_some() {
            node.extras_mut().plane = self.plane;
        }
        if self.collider.is_some() {
            node.extras_mut().collider.clone_from(&self.collider);
        }
        if self.selector.is_some() {
            node.extras_mut().selector.clone_from(&self.selector);
        }
        node.set_flag(NodeFlags::RIGGED);
        if let Some(rest_pose) = &self.rest_pose {
            node.state = rest_pose.state.clone();
            node.extras_mut().pose_bounds = Some(rest_pose.bounds);
        } else if !self.state.is_empty() {
            node.state = self.state.clone();
        }
        if !self.tags.is_empty() || self.light.is_some() || self.lens.is_some() {
            let extras = node.extras_mut();
            extras.tags = self.tags.iter().map(|(key, value)| (key.clone(), value.to_string())).collect();
            extras.light = self.light.clone();
            extras.camera = self.lens.map(|lens| {
                self.camera.clone().unwrap_or_else(|| Box::new(Camera { ignores_scale: true, ..Camera::new(lens) }))
            });
        }
        scene.insert_node(node, self.transform)
    }

    /// Applies the differences between the effects of `old_template` and of `self` to the node `id`, if it exists.
    /// `model_nodes` has the scene node of each model node, so all must have been created.
    #[inline]
    fn update_effects(
        &self,
        old_template: Option<&Self>,
        scene: &mut Scene,
        id: Option<NodeId>,
        model_nodes: &[Option<NodeId>],
    ) {
        let old_effects = old_template.and_then(|template| template.effects.as_deref());
        if (self.effects.is_some() || old_effects.is_some())
            && let Some(id) = id.filter(|&id| scene.contains(id))
        {
            let no_effects = ModelEffects::default();
            let effects = self.effects.as_deref().unwrap_or(&no_effects);
            effects.update_node(old_effects.unwrap_or(&no_effects), &mut scene.node(id), model_nodes);
        }
    }

    /// Applies the differences between `old_template` and `self` to `node`. Other changes to `node` are preserved.
    fn update_node(&self, old_template: &Self, node: &mut NodeMut) {
        node.set_geoms((!self.geoms.is_empty()).then(|| self.geoms.clone()));
        if self.transform != old_template.transform {
            node.set_local_transform(self.transform);
        }
        if self.tags != old_template.tags {
            for (key, _) in &old_template.tags {
                node.clear_tag(key);
            }
            for (key, value) in &self.tags {
                node.set_tag(key, value);
            }
        }
        if self.light != old_template.light
            && let Some(new_light) = self.light.as_deref()
        {
            node.edit_light(|light| light.clone_from(new_light));
        }
        if self.lens != old_template.lens
            && let Some(lens) = self.lens
        {
            node.edit_camera(|camera| {
                camera.lens = lens;
                camera.ignores_scale |= old_template.lens.is_none();
            });
        }
        if self.collider != old_template.collider {
            node.replace_collider(self.collider.clone());
        }
        if self.billboard != old_template.billboard {
            node.set_billboard(self.billboard);
        }
        if self.selector != old_template.selector {
            node.set_selector(self.selector.as_deref());
        }
        if self.get_hidden_mask() != old_template.get_hidden_mask() {
            node.show_to(old_template.get_hidden_mask()).hide_from(self.get_hidden_mask());
        }
        if self.camera != old_template.camera
            && let Some(new_camera) = self.camera.as_deref()
        {
            node.edit_camera(|camera| camera.clone_from(new_camera));
        }
        if self.plane != old_template.plane
            && let Some(plane) = self.plane
        {
            node.set_plane(plane);
        }
        if self.state != old_template.state {
            node.edit_state(|state| {
                state.remove_attributes(|key| old_template.state.get_static_value(key).is_some());
                if old_template.state.lights.get_off_priority().is_some() {
                    state.lights.reset_entries(None);
                }
                *state = state.compose(&self.state);
                StateChange::Structure
            });
        }
        if old_template.rest_pose.is_some() {
            node.clear_attribute(AttributeKey::Joints)
                .clear_attribute(AttributeKey::MorphWeights)
                .set_pose_bounds(None);
        }
        if let Some(rest_pose) = &self.rest_pose {
            let is_pose = |key: &_| matches!(key, AttributeKey::Joints | AttributeKey::MorphWeights);
            for attribute in rest_pose.state.attributes.iter().filter(|attribute| is_pose(&attribute.key)) {
                node.edit_state(|state| state.insert_attribute(attribute.clone()));
            }
            node.set_pose_bounds(Some(rest_pose.bounds));
        }
    }
}

impl Attach for &Model {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let scene = &mut *parent.scene;
        let data = self.data();
        let root = data.nodes[0].create_node(scene);
        let mut nodes = SmallVec::<Option<NodeId>, 4>::with_capacity(data.nodes.len());
        nodes.push(Some(root));
        for template in &data.nodes[1..] {
            let Some(parent_id) = nodes[template.parent].filter(|_| template.is_instantiated) else {
                nodes.push(None);
                continue;
            };
            let id = template.create_node(scene);
            scene.link_node(id, parent_id);
            if template.has_enabled_light() {
                scene.node(root).set_light(id);
            }
            nodes.push(Some(id));
        }
        for (template, &id) in data.nodes.iter().zip(&nodes) {
            template.update_effects(None, scene, id, &nodes);
        }
        let instance = ModelInstance { model: self.clone(), data, nodes, instance_group: None };
        instance.for_each_link(scene, NodeLink::apply_to_node);
        scene.model_registry.add_instance(root, instance);
        scene.attach_child(root, parent.id);
        root
    }
}

/// Returns, for each node of `new_data`, the index of the node of `old_data` that has the same path.
fn match_nodes_by_path(old_data: &ModelData, new_data: &ModelData) -> Vec<Option<usize>> {
    let mut children = FxHashMap::<_, SmallVec<usize, 1>>::default();
    for (index, node) in old_data.nodes.iter().enumerate().skip(1).rev() {
        children.entry((node.parent, &node.name)).or_default().push(index);
    }
    let mut old_indices = vec![Some(0)];
    for node in &new_data.nodes[1..] {
        old_indices.push(old_indices[node.parent].and_then(|parent| children.get_mut(&(parent, &node.name))?.pop()));
    }
    old_indices
}

impl ModelInstance {
    /// Returns the scene node for the model node at `index`, if it exists.
    #[inline]
    pub fn get_node(&self, scene: &Scene, index: usize) -> Option<NodeId> {
        self.nodes[index].filter(|&id| scene.contains(id))
    }

    /// Calls `edit` with each link, its scene node, and the scene node of each model node.
    fn for_each_link(&self, scene: &mut Scene, edit: fn(&NodeLink, &mut NodeMut, &[Option<NodeId>])) {
        for (index, template) in self.data.nodes.iter().enumerate() {
            for link in &template.links {
                if let Some(id) = self.get_node(scene, index) {
                    edit(link, &mut scene.node(id), &self.nodes);
                }
            }
        }
    }

    /// Updates the nodes to the model's latest version. Returns the previous index of each model node.
    pub fn apply_reload(&mut self, scene: &mut Scene, root: NodeId) -> Vec<Option<usize>> {
        self.for_each_link(scene, NodeLink::remove_from_node);
        let new_data = self.model.data();
        let old_indices = match_nodes_by_path(&self.data, &new_data);
        let mut nodes = SmallVec::<Option<NodeId>, 4>::new();
        for (template, old_index) in new_data.nodes.iter().zip(&old_indices) {
            let existing_node = old_index.and_then(|index| Some((self.nodes[index].take()?, &self.data.nodes[index])));
            let parent_id =
                nodes.get(template.parent).copied().flatten().filter(|&parent_id| scene.contains(parent_id));
            let id = match (existing_node, parent_id) {
                (Some((id, old_template)), _) => {
                    if let Ok(mut node) = scene.try_node(id) {
                        template.update_node(old_template, &mut node);
                    }
                    Some(id)
                }
                (None, Some(parent_id)) if template.is_instantiated => Some(self.add_node(scene, parent_id, template)),
                _ => None,
            };
            let had_light = existing_node.is_some_and(|(_, old_template)| old_template.has_enabled_light());
            match (id, had_light, template.has_enabled_light()) {
                (Some(id), false, true) => _ = scene.node(root).set_light(id),
                (Some(id), true, false) => _ = scene.node(root).clear_one_light(id),
                _ => {}
            }
            nodes.push(id);
        }
        for ((template, old_index), &id) in new_data.nodes.iter().zip(&old_indices).zip(&nodes) {
            template.update_effects(old_index.map(|index| &self.data.nodes[index]), scene, id, &nodes);
        }
        // The remaining nodes are missing from the new version. They stay in the scene, without their content.
        for (&id, old_template) in self.nodes.iter().zip(&self.data.nodes) {
            let Some(id) = id else { continue };
            if let Ok(mut node) = scene.try_node(id) {
                let empty_template = ModelNode { transform: old_template.transform, ..ModelNode::default() };
                empty_template.update_node(old_template, &mut node);
                empty_template.update_effects(Some(old_template), scene, Some(id), &[]);
            }
            scene.node(root).clear_one_light(id);
        }
        self.nodes = nodes;
        self.data = new_data;
        self.for_each_link(scene, NodeLink::apply_to_node);
        old_indices
    }

    /// Creates the node for `template` under `parent_id`, unless another member of the instance group already has.
    fn add_node(&self, scene: &mut Scene, parent_id: NodeId, template: &ModelNode) -> NodeId {
        let matches_template = |&child: &NodeId| {
            let node = &scene.nodes[child];
            node.name == template.name
                && *node.geoms() == *template.geoms
                && *scene.transforms.get_local(child) == template.transform
        };
        if self.instance_group.is_some()
            && let Some(id) = scene.iter_children(parent_id).find(matches_template)
        {
            return id;
        }
        let id = template.create_node(scene);
        scene.attach_child(id, parent_id);
        id
    }
}
