//! The registry of a scene's model instances and their actors.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::actor::Actor;
use crate::asset::{self, AssetId, WeakAsset};
use crate::scene::model::ModelInstance;
use crate::scene::model::pose::Pose;
use crate::scene::{ModelData, NodeId};

/// A model that has been attached to the scene.
struct WatchedModel {
    model: WeakAsset<ModelData>,
    /// The oldest revision that an instance can have.
    revision: u64,
}

/// The model instances in a scene. The tree notifies it when a node with the flag `RIGGED` is copied or destroyed.
#[derive(Default)]
pub(in crate::scene) struct ModelRegistry {
    /// Keyed by the root node of the instance.
    pub(super) instances: FxHashMap<NodeId, ModelInstance>,
    /// Keyed like `instances`. At most one member of an instance group has an actor. In order of creation their
    /// nodes and buffers are nearly consecutive in memory, whereas in hash order each would be a cache miss.
    pub(super) actors: IndexMap<NodeId, Actor, FxBuildHasher>,
    models: FxHashMap<AssetId, WatchedModel>,
    /// The asset epoch at which `models` was last polled.
    asset_epoch: u64,
    pub(super) scratch_pose: Pose,
}

impl std::fmt::Debug for ModelRegistry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelRegistry").field("actors", &self.actors).finish_non_exhaustive()
    }
}

impl ModelRegistry {
    pub fn add_instance(&mut self, root: NodeId, instance: ModelInstance) {
        let model = &instance.model;
        self.models
            .entry(model.id())
            .or_insert_with(|| WatchedModel { model: model.downgrade(), revision: model.revision() });
        self.instances.insert(root, instance);
    }

    /// Registers the models in a copied or instanced subtree. `copies` maps each rigged node to its copy.
    pub fn register_copies(&mut self, copies: &FxHashMap<NodeId, NodeId>, as_instance: bool) {
        for (&original_root, &copy_root) in copies {
            let Some(original) = self.instances.get_mut(&original_root) else { continue };
            if as_instance {
                original.instance_group.get_or_insert(original_root);
            }
            let copy = ModelInstance {
                model: original.model.clone(),
                data: original.data.clone(),
                nodes: original.nodes.iter().map(|node| copies.get(node.as_ref()?).copied()).collect(),
                instance_group: original.instance_group.filter(|_| as_instance),
            };
            self.instances.insert(copy_root, copy);

            if !as_instance && let Some(mut actor) = self.find_actor(original_root).cloned() {
                for control in &mut actor.joint_controls {
                    control.node = *copies.get(&control.node).unwrap_or(&control.node);
                }
                self.actors.insert(copy_root, actor);
            }
        }
    }

    /// Returns the actor of the instance at `root`, or the one that its instance group shares.
    fn find_actor(&self, root: NodeId) -> Option<&Actor> {
        self.actors.get(&root).or_else(|| {
            let group = self.instances[&root].instance_group?;
            let is_in_group = |actor_root: &NodeId| self.instances[actor_root].instance_group == Some(group);
            self.actors.iter().find_map(|(actor_root, actor)| is_in_group(actor_root).then_some(actor))
        })
    }

    /// Unregisters the rigged node `id`, which is about to be destroyed.
    pub fn unregister_node(&mut self, id: NodeId) {
        let Some(ModelInstance { instance_group, .. }) = self.instances.remove(&id) else { return };
        let Some(actor) = self.actors.swap_remove(&id) else { return };
        // Another member of the instance group takes over the actor, so that the group keeps playing.
        if instance_group.is_some()
            && let Some((&new_root, _)) =
                self.instances.iter().find(|(_, other)| other.instance_group == instance_group)
        {
            self.actors.insert(new_root, actor);
        }
    }

    /// Returns whether an attached model has been reloaded since the previous call.
    pub(super) fn poll_reloads(&mut self) -> bool {
        let epoch = asset::get_epoch();
        if epoch == self.asset_epoch {
            return false;
        }
        self.asset_epoch = epoch;
        let mut has_reloads = false;
        self.models.retain(|_, entry| {
            let Some(model) = entry.model.upgrade() else { return false };
            let revision = model.revision();
            has_reloads |= revision != entry.revision;
            entry.revision = revision;
            true
        });
        has_reloads
    }
}
