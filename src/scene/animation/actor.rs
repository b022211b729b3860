//! The animation state of one model instance: its playing clips, controlled joints and overridden morph weights.

use std::sync::Arc;

use smol_str::SmolStr;

use super::properties::PropertyState;
use crate::math::Transform;
use crate::scene::model::ModelInstance;
use crate::scene::model::pose::{DeformBuffers, Pose};
use crate::scene::model::rig::{BoundClip, NamedClip, Rig, SLOTS_PER_NODE};
use crate::scene::{NodeId, Scene};

/// A clip that contributes to the pose.
#[derive(Clone, Debug)]
pub struct Layer {
    pub name: SmolStr,
    pub clip: Arc<BoundClip>,
    /// In seconds, in double precision so that small steps accumulate.
    pub time: f64,
    /// The start and the end of the part that is played, in seconds.
    pub range: Option<[f32; 2]>,
    pub rate: f32,
    pub is_playing: bool,
    pub is_looping: bool,
    pub weight: f32,
    pub fade: Option<Fade>,
}

/// A linear transition of a layer's weight. A layer that has faded to 0 is removed.
#[derive(Clone, Copy, Debug)]
pub struct Fade {
    pub target_weight: f32,
    pub remaining_seconds: f32,
}

impl Layer {
    /// Plays from the start, or from the end if the rate is negative and `is_looping` is false.
    pub fn restart_playback(&mut self, is_looping: bool) {
        self.restart_range(None, is_looping);
    }

    /// Like [`restart_playback`](Self::restart_playback), for a part of the clip.
    pub fn restart_range(&mut self, range: Option<[f32; 2]>, is_looping: bool) {
        self.range = range;
        let [start, end] = self.limit_range(self.clip.data.end_time);
        self.time = if self.rate < 0.0 && !is_looping { end } else { start };
        self.is_playing = true;
        self.is_looping = is_looping;
    }

    /// Returns the start and the end of the part that is played, within 0 and `max_time`.
    #[inline]
    pub fn limit_range(&self, max_time: f32) -> [f64; 2] {
        self.range.map_or([0.0, max_time], |range| range.map(|time| time.clamp(0.0, max_time))).map(f64::from)
    }

    /// Returns the weight that the layer has once its fade has finished.
    pub fn get_target_weight(&self) -> f32 {
        self.fade.map_or(self.weight, |fade| fade.target_weight)
    }

    /// Advances playback and the fade by `seconds`. Returns whether the time or the weight changed.
    fn advance_time(&mut self, seconds: f32) -> bool {
        let old_time = self.time;
        let old_weight = self.weight;
        if self.is_playing {
            let time = self.time + f64::from(seconds) * f64::from(self.rate);
            if self.is_looping {
                let [start, end] = self.limit_range(self.clip.data.duration);
                self.time = if start < end { start + (time - start).rem_euclid(end - start) } else { start };
            } else {
                let [start, end] = self.limit_range(self.clip.data.end_time);
                self.time = time.clamp(start, end);
                self.is_playing = if self.rate < 0.0 { time > start } else { time < end };
            }
        }
        if let Some(fade) = &mut self.fade {
            let seconds = seconds.abs();
            if seconds >= fade.remaining_seconds {
                self.weight = fade.target_weight;
            } else {
                self.weight += (fade.target_weight - self.weight) * seconds / fade.remaining_seconds;
            }
            fade.remaining_seconds -= seconds;
        }
        self.time != old_time || self.weight != old_weight
    }
}

/// A play rate from `set_play_rate`.
#[derive(Clone, Debug)]
pub struct PlayRate {
    pub clip_name: SmolStr,
    pub rate: f32,
}

/// A morph weight from `set_morph_weight`, which overrides the clips.
#[derive(Clone, Copy, Debug)]
pub struct MorphOverride {
    pub slot: usize,
    pub weight: f32,
}

/// A joint that takes its transform from a scene node instead of from the clips.
#[derive(Clone, Debug)]
pub struct JointControl {
    pub joint: usize,
    pub node: NodeId,
    /// The node's transform as of the last pose.
    pub applied_transform: Transform,
}

#[derive(Clone, Debug, Default)]
pub struct Actor {
    /// Clips from other files. They shadow the model's own clips of the same name.
    pub added_clips: Vec<NamedClip>,
    pub play_rates: Vec<PlayRate>,
    pub layers: Vec<Layer>,
    pub joint_controls: Vec<JointControl>,
    pub morph_overrides: Vec<MorphOverride>,
    pub properties: PropertyState,
    /// Every model node that has ever been animated, so that it returns to the rest pose when its clip is replaced.
    animated_nodes: Vec<usize>,
    // The result of `evaluate_pose`.
    node_transforms: Vec<(NodeId, Transform)>,
    deform_buffers: Vec<DeformBuffers>,
    /// Whether the fields above changed since the pose was last applied to the scene.
    pub is_dirty: bool,
}

impl Actor {
    pub fn iter_clips<'a>(&'a self, instance: &'a ModelInstance) -> impl Iterator<Item = &'a NamedClip> {
        self.added_clips.iter().chain(&instance.data.rig.clips)
    }

    pub fn find_clip(&self, instance: &ModelInstance, name: &str) -> Option<Arc<BoundClip>> {
        self.iter_clips(instance).find(|entry| entry.name == name).map(|entry| entry.clip.clone())
    }

    pub fn add_animated_nodes(&mut self, nodes: impl IntoIterator<Item = usize>) {
        self.animated_nodes.extend(nodes);
        self.animated_nodes.sort_unstable();
        self.animated_nodes.dedup();
    }

    pub fn add_layer(&mut self, instance: &ModelInstance, layer: Layer) {
        let slots = layer.clip.bindings.iter().map(|binding| binding.slot);
        self.add_animated_nodes(
            slots.filter(|&slot| slot < instance.data.rig.first_weight_slot).map(|slot| slot / SLOTS_PER_NODE),
        );
        self.layers.push(layer);
    }

    /// Advances the layers by `seconds`, and reads the nodes that control joints.
    pub fn advance_time(&mut self, scene: &Scene, seconds: f32) {
        self.layers.retain_mut(|layer| {
            self.is_dirty |= layer.advance_time(seconds);
            let finished_fade = layer.fade.take_if(|fade| fade.remaining_seconds <= 0.0);
            finished_fade.is_none_or(|fade| fade.target_weight > 0.0)
        });
        self.read_joint_controls(scene);
    }

    fn read_joint_controls(&mut self, scene: &Scene) {
        self.joint_controls.retain_mut(|control| {
            let current_transform = scene.try_get(control.node).ok().map(|node| node.get_transform());
            self.is_dirty |= current_transform != Some(control.applied_transform);
            control.applied_transform = current_transform.unwrap_or_default();
            current_transform.is_some()
        });
    }

    /// Evaluates the current pose, and writes it to the nodes of `instance`. `pose` is a scratch buffer.
    pub fn apply_pose(&mut self, scene: &mut Scene, instance: &ModelInstance, pose: &mut Pose) {
        self.read_joint_controls(scene);
        self.evaluate_pose(instance, pose);
        self.write_pose(scene, instance);
    }

    /// Computes the node transforms and deformations of the current pose. It needs no scene, so any thread can do it.
    pub fn evaluate_pose(&mut self, instance: &ModelInstance, pose: &mut Pose) {
        let rig = &instance.data.rig;
        pose.reset_to_rest(rig, &self.animated_nodes);
        match &self.layers[..] {
            [layer] if layer.weight >= 1.0 => pose.apply_clip(&layer.clip, layer.time as f32),
            layers => {
                let weighted_layers = layers.iter().filter(|layer| layer.weight > 0.0);
                for layer in weighted_layers.clone() {
                    pose.blend_clip(&layer.clip, layer.time as f32, layer.weight);
                }
                for layer in weighted_layers {
                    pose.finish_blend(rig, &layer.clip);
                }
            }
        }
        for control in &self.joint_controls {
            pose.set_transform(control.joint, &control.applied_transform);
        }
        for &MorphOverride { slot, weight } in &self.morph_overrides {
            pose.slots[slot][0] = weight;
        }

        self.node_transforms.clear();
        for &node in &self.animated_nodes {
            if let Some(id) = instance.nodes[node] {
                self.node_transforms.push((id, pose.get_transform(node)));
            }
        }
        self.properties.set_values(&pose.slots[rig.first_value_slot..rig.rest_slots.len()]);
        pose.compute_model_transforms(rig);
        self.deform_buffers.resize_with(rig.deformed_nodes.len(), DeformBuffers::default);
        for (deformed_node, buffers) in rig.deformed_nodes.iter().zip(&mut self.deform_buffers) {
            pose.compute_deformation(deformed_node, buffers);
        }
    }

    /// Writes the result of [`evaluate_pose`](Self::evaluate_pose) to the nodes of `instance`.
    pub fn write_pose(&mut self, scene: &mut Scene, instance: &ModelInstance) {
        for &(id, transform) in &self.node_transforms {
            if let Ok(mut node) = scene.try_node(id) {
                node.set_local_transform(transform);
            }
        }
        self.properties.write_properties(scene, instance);
        for (deformed_node, buffers) in instance.data.rig.deformed_nodes.iter().zip(&self.deform_buffers) {
            if let Some(id) = instance.get_node(scene, deformed_node.geom_node) {
                let mut node = scene.node(id);
                buffers.write_state(deformed_node, &mut node);
                node.set_pose_bounds(buffers.bounds);
            }
        }
        self.is_dirty = false;
    }

    /// Rebinds the actor to a reloaded model. `old_indices` holds the previous index of each model node.
    pub fn rebind_model(&mut self, instance: &ModelInstance, old_rig: &Rig, old_indices: &[Option<usize>]) {
        let old_actor = std::mem::take(self);
        let data = &instance.data;
        self.is_dirty = true;
        self.play_rates = old_actor.play_rates;
        self.properties = old_actor.properties.into_reloaded();
        for NamedClip { name, clip } in old_actor.added_clips {
            self.added_clips.push(NamedClip { name, clip: data.rig.bind_clip_by_name(&data.nodes, &clip.source) });
        }
        for layer in old_actor.layers {
            if let Some(clip) = self.find_clip(instance, &layer.name) {
                self.add_layer(instance, Layer { clip, ..layer });
            }
        }
        for control in old_actor.joint_controls {
            if let Some(joint) = old_indices.iter().position(|&old_index| old_index == Some(control.joint)) {
                self.add_animated_nodes([joint]);
                self.joint_controls.push(JointControl { joint, ..control });
            }
        }
        for MorphOverride { slot: old_slot, weight } in old_actor.morph_overrides {
            let Some((name, _)) = old_rig.iter_morph_slots().find(|&(_, slot)| slot == old_slot) else { continue };
            self.morph_overrides.extend(data.rig.find_morph_slots(name).map(|slot| MorphOverride { slot, weight }));
        }
    }
}
