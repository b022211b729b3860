//! The public animation methods of nodes, modelled on Panda3D's `Actor`.

use std::sync::Arc;

use super::actor::{Actor, Fade, JointControl, Layer, MorphOverride, PlayRate};
use super::error::{AnimationError, require_finite};
use crate::asset::Clip;
use crate::diagnostic::{Error, Result};
use crate::scene::model::ModelInstance;
use crate::scene::model::rig::{BoundClip, NamedClip};
use crate::scene::{NodeFlags, NodeId, NodeMut, NodeRef, Scene};

/// When an edit of an actor is applied to the scene's nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PoseUpdate {
    Immediate,
    /// At the next [`Scene::animate`].
    Deferred,
}

/// A model instance and its actor, borrowed for one edit.
pub(super) struct ActorContext<'a> {
    scene: &'a mut Scene,
    instance: &'a mut ModelInstance,
    actor: &'a mut Actor,
}

impl ActorContext<'_> {
    fn find_clip(&self, name: &str) -> Result<Arc<BoundClip>> {
        self.actor.find_clip(self.instance, name).ok_or_else(|| {
            let clip_names = self.actor.iter_clips(self.instance).map(|entry| &entry.name);
            AnimationError::from_unknown_name(self.instance, "clip", name, clip_names).into()
        })
    }

    /// Returns the layer of the clip `name`. A new layer loops from the start, with weight 0.
    fn get_or_insert_layer(&mut self, name: &str) -> Result<&mut Layer> {
        if let Some(index) = self.actor.layers.iter().position(|layer| layer.name == name) {
            return Ok(&mut self.actor.layers[index]);
        }
        let layer = Layer {
            name: name.into(),
            clip: self.find_clip(name)?,
            time: 0.0,
            range: None,
            rate: self.actor.play_rates.iter().find(|entry| entry.clip_name == name).map_or(1.0, |entry| entry.rate),
            is_playing: true,
            is_looping: true,
            weight: 0.0,
            fade: None,
        };
        let index = self.actor.layers.len();
        self.actor.add_layer(self.instance, layer);
        Ok(&mut self.actor.layers[index])
    }

    /// Calls `edit_layer` on the layer of the clip `name`, then fades it in and all others out over `seconds`.
    pub fn transition_to_clip(&mut self, name: &str, seconds: f32, edit_layer: impl FnOnce(&mut Layer)) -> Result<()> {
        edit_layer(self.get_or_insert_layer(name)?);
        self.actor.layers.retain_mut(|layer| {
            let target_weight = if layer.name == name { 1.0 } else { 0.0 };
            let is_fading_to_target = layer.fade.is_some_and(|fade| fade.target_weight == target_weight);
            if seconds <= 0.0 {
                layer.weight = target_weight;
                layer.fade = None;
            } else if !is_fading_to_target {
                layer.fade = Some(Fade { target_weight, remaining_seconds: seconds });
            }
            seconds > 0.0 || target_weight > 0.0
        });
        // Layers that were already fading out finish together with the incoming one, so the weights still sum to 1.
        let incoming_layer = self.actor.layers.iter().find(|layer| layer.name == name);
        if let Some(incoming_fade) = incoming_layer.and_then(|layer| layer.fade) {
            for fade in self.actor.layers.iter_mut().filter_map(|layer| layer.fade.as_mut()) {
                fade.remaining_seconds = incoming_fade.remaining_seconds;
            }
        }
        Ok(())
    }

    /// Returns the index of the model node called `name`. Any node can serve as a joint, but a joint is preferred.
    fn find_joint(&self, name: &str) -> Result<usize> {
        let iter_nodes = || self.instance.data.nodes.iter().enumerate().skip(1);
        let best_match = iter_nodes().filter(|(_, node)| node.name == name).min_by_key(|(_, node)| !node.is_joint);
        best_match.map(|(index, _)| index).ok_or_else(|| {
            let joint_names = iter_nodes().filter(|(_, node)| node.is_joint).map(|(_, node)| &node.name);
            AnimationError::from_unknown_name(self.instance, "joint", name, joint_names).into()
        })
    }
}

impl Scene {
    /// Returns the root of the model instance that contains `id`. In an instance ring, it is the member with the actor.
    pub(super) fn find_model_root(&self, id: NodeId) -> Option<NodeId> {
        let root = self.iter_ancestors(id).find(|id| self.model_registry.instances.contains_key(id))?;
        Some(self.iter_instances(root).find(|root| self.model_registry.actors.contains_key(root)).unwrap_or(root))
    }
}

/// Animation. These methods act on the attached model that contains the node.
///
/// Each returns an error if there is no such model, if it has no clip, joint, morph target or variant of the given
/// name, or if a numeric argument is not finite. Times are in seconds.
///
/// ```
/// use ailurus::prelude::*;
///
/// let model = Loader::default().load_model("red-panda")?;
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let panda = scene.node(render).attach(&model).loop_clip("idle")?.id();
///
/// let head = scene.node(panda).expose_joint("head")?;
/// scene.node(head).attach(&Mesh::sphere(0.5)).set_z(2.0);
///
/// scene.node(panda).cross_fade("walk", 0.3)?;
/// scene.animate(0.5);
/// assert_eq!(scene.get(panda).get_current_clip(), Some("walk"));
/// # Ok::<(), Error>(())
/// ```
impl NodeMut<'_> {
    pub(super) fn edit_actor<T>(
        &mut self,
        update: PoseUpdate,
        edit: impl FnOnce(&mut ActorContext) -> Result<T>,
    ) -> Result<T> {
        let Some(root) = self.scene.find_model_root(self.id) else {
            return Err(AnimationError::NotAModel { path: self.get().get_path() }.into());
        };
        self.scene.with_model_registry(|scene, registry| {
            let instance = registry.instances.get_mut(&root).ok_or(Error::StaleNode)?;
            let actor = registry.actors.entry(root).or_default();
            let result = edit(&mut ActorContext { scene, instance, actor })?;
            actor.is_dirty = true;
            if update == PoseUpdate::Immediate {
                actor.apply_pose(scene, instance, &mut registry.scratch_pose);
            }
            Ok(result)
        })
    }

    /// Adds `clip`, which comes from another file, to this copy of the model under `name`. Its tracks are bound to
    /// joints and morph targets by name, and it is an error if none matches.
    pub fn add_clip(&mut self, name: &str, clip: &Clip) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Deferred, |ActorContext { instance, actor, .. }| {
            let bound_clip = instance.data.rig.bind_clip_by_name(&instance.data.nodes, clip);
            if bound_clip.bindings.is_empty() {
                let model = instance.data.nodes[0].name.clone();
                return Err(AnimationError::NoMatchingTracks { clip: name.into(), model }.into());
            }
            actor.layers.retain(|layer| layer.name != name);
            actor.added_clips.retain(|entry| entry.name != name);
            actor.added_clips.push(NamedClip { name: name.into(), clip: bound_clip });
            Ok(())
        })?;
        Ok(self)
    }

    /// Plays `clip` once from its start, replacing all other clips, and then holds its last pose.
    pub fn play(&mut self, clip: &str) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            context.transition_to_clip(clip, 0.0, |layer| layer.restart_playback(false))
        })?;
        Ok(self)
    }

    /// Loops `clip` from its start, replacing all other clips.
    pub fn loop_clip(&mut self, clip: &str) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            context.transition_to_clip(clip, 0.0, |layer| layer.restart_playback(true))
        })?;
        Ok(self)
    }

    /// Holds the pose of `clip` at `time`, replacing all other clips.
    pub fn pose(&mut self, clip: &str, time: f32) -> Result<&mut Self> {
        let time = require_finite("time", time)?;
        let pause_layer = |layer: &mut Layer| {
            layer.time = time.clamp(0.0, layer.clip.data.duration).into();
            layer.range = None;
            layer.is_playing = false;
        };
        self.edit_actor(PoseUpdate::Immediate, |context| context.transition_to_clip(clip, 0.0, pause_layer))?;
        Ok(self)
    }

    /// Cross-fades to looping `clip` over `seconds`. If `clip` is already playing, it keeps its time, so this can be
    /// called every frame.
    pub fn cross_fade(&mut self, clip: &str, seconds: f32) -> Result<&mut Self> {
        let seconds = require_finite("seconds", seconds)?;
        let resume_layer = |layer: &mut Layer| {
            layer.is_playing = true;
            layer.is_looping = true;
            layer.range = None;
        };
        self.edit_actor(PoseUpdate::Deferred, |context| context.transition_to_clip(clip, seconds, resume_layer))?;
        Ok(self)
    }

    /// Cross-fades over `seconds` to playing `clip` once from its start.
    pub fn cross_fade_once(&mut self, clip: &str, seconds: f32) -> Result<&mut Self> {
        let seconds = require_finite("seconds", seconds)?;
        self.edit_actor(PoseUpdate::Deferred, |context| {
            context.transition_to_clip(clip, seconds, |layer| layer.restart_playback(false))
        })?;
        Ok(self)
    }

    /// Sets the blend weight of `clip`, and starts looping it if it does not contribute to the pose yet.
    ///
    /// Each joint takes the weighted mean of the clips that animate it. Where their weights sum to less than 1, the
    /// rest pose gets the remaining weight.
    pub fn blend(&mut self, clip: &str, weight: f32) -> Result<&mut Self> {
        let weight = require_finite("weight", weight)?.max(0.0);
        self.edit_actor(PoseUpdate::Deferred, |context| {
            let layer = context.get_or_insert_layer(clip)?;
            layer.weight = weight;
            layer.fade = None;
            Ok(())
        })?;
        Ok(self)
    }

    /// Stops all clips and fades, and keeps the current pose.
    pub fn stop(&mut self) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Deferred, |context| {
            for layer in &mut context.actor.layers {
                layer.is_playing = false;
                layer.fade = None;
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// Stops all clips, and restores the rest pose.
    pub fn clear_clips(&mut self) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            context.actor.layers.clear();
            Ok(())
        })?;
        Ok(self)
    }

    /// Sets the play rate of `clip`, now and whenever it is restarted. A negative `rate` plays it backwards.
    pub fn set_play_rate(&mut self, clip: &str, rate: f32) -> Result<&mut Self> {
        let rate = require_finite("rate", rate)?;
        self.edit_actor(PoseUpdate::Deferred, |context| {
            context.find_clip(clip)?;
            context.actor.play_rates.retain(|entry| entry.clip_name != clip);
            context.actor.play_rates.push(PlayRate { clip_name: clip.into(), rate });
            for layer in context.actor.layers.iter_mut().filter(|layer| layer.name == clip) {
                layer.rate = rate;
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// Seeks `clip` to `time`, without starting or stopping anything. Use it to desynchronise the copies in a crowd.
    pub fn set_clip_time(&mut self, clip: &str, time: f32) -> Result<&mut Self> {
        let time = require_finite("time", time)?;
        self.edit_actor(PoseUpdate::Immediate, |context| {
            let layer = context.get_or_insert_layer(clip)?;
            let [start, end] = layer.limit_range(layer.clip.data.duration);
            let time = f64::from(time);
            let is_wrapping = layer.is_looping && layer.is_playing && start < end;
            layer.time =
                if is_wrapping { start + (time - start).rem_euclid(end - start) } else { time.clamp(start, end) };
            Ok(())
        })?;
        Ok(self)
    }

    /// Overrides the weight of every morph target called `morph`. `None` removes the override, so the clips apply again.
    pub fn set_morph_weight(&mut self, morph: &str, weight: impl Into<Option<f32>>) -> Result<&mut Self> {
        let weight = weight.into().map(|weight| require_finite("weight", weight)).transpose()?;
        self.edit_actor(PoseUpdate::Deferred, |ActorContext { instance, actor, .. }| {
            let rig = &instance.data.rig;
            if rig.find_morph_slots(morph).next().is_none() {
                let morph_names = rig.iter_morph_slots().map(|(name, _)| name);
                return Err(AnimationError::from_unknown_name(instance, "morph target", morph, morph_names).into());
            }
            for slot in rig.find_morph_slots(morph) {
                actor.morph_overrides.retain(|entry| entry.slot != slot);
                if let Some(weight) = weight {
                    actor.morph_overrides.push(MorphOverride { slot, weight });
                }
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// Gives this copy of the model the materials of one of its [`variants`](crate::scene::Model::variants). `None`
    /// restores the default materials.
    pub fn set_variant<'n>(&mut self, variant: impl Into<Option<&'n str>>) -> Result<&mut Self> {
        let variant = variant.into();
        self.edit_actor(PoseUpdate::Immediate, |ActorContext { instance, actor, .. }| {
            let properties = &instance.data.properties;
            if let Some(name) = variant.filter(|name| properties.find_variant(name).is_none()) {
                let names = properties.variant_names.iter();
                return Err(AnimationError::from_unknown_name(instance, "variant", name, names).into());
            }
            actor.properties.variant_name = variant.map(Into::into);
            Ok(())
        })?;
        Ok(self)
    }

    /// Returns a node that follows `joint`, as a parent for other nodes.
    pub fn expose_joint(&mut self, joint: &str) -> Result<NodeId> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            let joint_index = context.find_joint(joint)?;
            let ActorContext { scene, instance, .. } = context;
            let ancestors = std::iter::successors(Some(joint_index), |&index| Some(instance.data.nodes[index].parent));
            let missing_nodes: Vec<usize> =
                ancestors.take_while(|&index| instance.get_node(scene, index).is_none()).collect();
            for &index in missing_nodes.iter().rev() {
                let template = &instance.data.nodes[index];
                let parent_id = instance.nodes[template.parent].ok_or(Error::StaleNode)?;
                let id = template.create_node(scene);
                scene.attach_child(id, parent_id);
                instance.nodes[index] = Some(id);
            }
            instance.nodes[joint_index].ok_or(Error::StaleNode)
        })
    }

    /// Returns a node whose local transform overrides the clips for `joint`. That transform is relative to the joint's
    /// parent, and is initially the joint's rest pose.
    pub fn control_joint(&mut self, joint: &str) -> Result<NodeId> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            let joint_index = context.find_joint(joint)?;
            let ActorContext { scene, instance, actor } = context;
            actor.joint_controls.retain(|control| scene.contains(control.node));
            if let Some(control) = actor.joint_controls.iter().find(|control| control.joint == joint_index) {
                return Ok(control.node);
            }
            let root = instance.nodes[0].ok_or(Error::StaleNode)?;
            let rest_transform = instance.data.nodes[joint_index].transform;
            let node =
                scene.node(root).attach_new_node(&format!("{joint} control")).set_local_transform(rest_transform).id();
            scene.nodes[node].set_flag(NodeFlags::RIGGED);
            actor.add_animated_nodes([joint_index]);
            actor.joint_controls.push(JointControl { joint: joint_index, node, applied_transform: rest_transform });
            Ok(node)
        })
    }

    /// Reverts `control_joint`, so that the clips animate `joint` again. The control node is kept, but has no effect.
    pub fn release_joint(&mut self, joint: &str) -> Result<&mut Self> {
        self.edit_actor(PoseUpdate::Immediate, |context| {
            let joint_index = context.find_joint(joint)?;
            context.actor.joint_controls.retain(|control| control.joint != joint_index);
            Ok(())
        })?;
        Ok(self)
    }
}

/// Animation. These methods read the attached model that contains the node.
impl<'a> NodeRef<'a> {
    fn get_actor(&self) -> Option<&'a Actor> {
        self.scene.model_registry.actors.get(&self.scene.find_model_root(self.id)?)
    }

    fn get_layers(&self) -> &'a [Layer] {
        self.get_actor().map_or(&[], |actor| &actor.layers)
    }

    /// The name that [`set_variant`](NodeMut::set_variant) selected.
    pub fn get_variant(&self) -> Option<&'a str> {
        self.get_actor()?.properties.variant_name.as_deref()
    }

    /// Yields each playable clip with its name: first those from `add_clip`, then the model's own.
    pub fn get_clips(&self) -> impl Iterator<Item = (&'a str, &'a Clip)> + use<'a> {
        let registry = &self.scene.model_registry;
        let root = self.scene.find_model_root(self.id);
        let actor = root.and_then(|root| registry.actors.get(&root));
        let instance = root.and_then(|root| registry.instances.get(&root));
        let added_clips = actor.map_or(&[][..], |actor| &actor.added_clips);
        let model_clips = instance.map_or(&[][..], |instance| &instance.data.rig.clips);
        added_clips.iter().chain(model_clips).map(|entry| (entry.name.as_str(), &entry.clip.source))
    }

    /// The name of the playing clip with the highest weight. A fading clip counts with its target weight.
    pub fn get_current_clip(&self) -> Option<&'a str> {
        let layers = self.get_layers().iter().filter(|layer| layer.is_playing && layer.get_target_weight() > 0.0);
        let dominant_layer =
            layers.max_by(|left, right| left.get_target_weight().total_cmp(&right.get_target_weight()));
        dominant_layer.map(|layer| layer.name.as_str())
    }

    /// Whether the time of `clip` is advancing. It is false after a non-looping clip has ended.
    pub fn is_playing(&self, clip: &str) -> bool {
        self.get_layers().iter().any(|layer| layer.name == clip && layer.is_playing)
    }

    /// The current time of `clip`, if it contributes to the pose.
    pub fn get_clip_time(&self, clip: &str) -> Option<f32> {
        self.get_layers().iter().find(|layer| layer.name == clip).map(|layer| layer.time as f32)
    }
}
