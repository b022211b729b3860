//! Evaluates a pose: blends clips into slots, computes the skeleton's transforms, and writes the skinning state.
//!
//! A thread reuses one [`Pose`] for many model instances, so it stays in the CPU cache.

use std::sync::Arc;

use wide::f32x4;

use super::node::{ModelNode, RestPose};
use super::rig::{BoundClip, DeformedNode, Rig, SLOTS_PER_NODE, SkeletonNode, TrackBinding};
use crate::asset::{KeyframeSpan, TrackProperty};
use crate::math::{Affine, AffineColumns, Bounds, Row, Transform, Vec4};
use crate::state::{AttributeKey, EditState, StaticValue, UniformData};

/// Only the slots that [`reset_to_rest`](Self::reset_to_rest) wrote are valid. The others hold data of other models.
#[derive(Debug, Default)]
pub struct Pose {
    pub slots: Vec<Row>,
    /// The total weight blended into each slot so far.
    accumulated_weights: Vec<f32>,
    /// The transform from each skeleton node's space to model space.
    model_transforms: Vec<AffineColumns>,
}

/// Double buffers for a deformed node. Its state and the renderer share the front buffer (index 0), so only the back
/// buffer can be written without a copy.
#[derive(Clone, Debug, Default)]
pub struct DeformBuffers {
    joint_matrices: [Arc<[Row]>; 2],
    morph_weights: [Arc<[Row]>; 2],
    /// The bounds in the pose of the front buffers. `None` until a pose is computed.
    pub bounds: Option<Bounds>,
}

impl DeformBuffers {
    /// Shares the front buffers with `state`.
    pub fn write_state(&self, deformed_node: &DeformedNode, state: &mut impl EditState) {
        let mut share_buffer = |key, count: usize, buffer: &Arc<[Row]>| {
            state.set_attribute(key, StaticValue::Integer(count as i32), UniformData::Shared(buffer.clone()));
        };
        if !deformed_node.morph_names.is_empty() {
            share_buffer(AttributeKey::MorphWeights, deformed_node.morph_names.len(), &self.morph_weights[0]);
        }
        if let Some(skin) = &deformed_node.skin {
            share_buffer(AttributeKey::Joints, skin.joints.len(), &self.joint_matrices[0]);
        }
    }
}

/// Swaps the front and back buffers, and returns the new front buffer with `row_count` rows.
fn swap_buffers(buffers: &mut [Arc<[Row]>; 2], row_count: usize) -> &mut [Row] {
    buffers.swap(0, 1);
    if buffers[0].len() != row_count {
        buffers[0] = std::iter::repeat_n([0.0; 4], row_count).collect();
    }
    Arc::make_mut(&mut buffers[0])
}

/// Stores the state and bounds of the rest pose in each of `nodes` that is skinned or morphed.
pub(super) fn compute_rest_poses(rig: &Rig, nodes: &mut [ModelNode]) {
    let mut pose = Pose::default();
    pose.reset_to_rest(rig, &[]);
    pose.compute_model_transforms(rig);
    for deformed_node in &rig.deformed_nodes {
        let mut state = nodes[deformed_node.geom_node].state.clone();
        let mut buffers = DeformBuffers::default();
        pose.compute_deformation(deformed_node, &mut buffers);
        buffers.write_state(deformed_node, &mut state);
        let bounds = buffers.bounds.unwrap_or(Bounds::EMPTY);
        nodes[deformed_node.geom_node].rest_pose = Some(Box::new(RestPose { state, bounds }));
    }
}

impl Pose {
    /// Resets the skeleton, `animated_nodes` and all morph weights to the rest pose.
    pub fn reset_to_rest(&mut self, rig: &Rig, animated_nodes: &[usize]) {
        let slot_count = rig.rest_slots.len();
        if self.slots.len() < slot_count {
            self.slots.resize(slot_count, [0.0; 4]);
            self.accumulated_weights.resize(slot_count, 0.0);
            self.model_transforms.resize(slot_count / SLOTS_PER_NODE, AffineColumns::IDENTITY);
        }
        let mut reset_range = |range: std::ops::Range<usize>| {
            self.slots[range.clone()].copy_from_slice(&rig.rest_slots[range.clone()]);
            self.accumulated_weights[range].fill(0.0);
        };
        // One large copy is faster than many small ones, unless only a small part of a large model is animated.
        let is_sparse = (rig.skeleton.len() + animated_nodes.len()) * 4 * SLOTS_PER_NODE < slot_count;
        if is_sparse {
            for node in rig.skeleton.iter().map(|entry| entry.node).chain(animated_nodes.iter().copied()) {
                reset_range(node * SLOTS_PER_NODE..(node + 1) * SLOTS_PER_NODE);
            }
            reset_range(rig.first_weight_slot..slot_count);
        } else {
            reset_range(0..slot_count);
        }
    }

    /// Calls `write_slot` with the slot, the property and the value at `time` of each of `bindings`.
    #[inline]
    fn sample_clip(
        clip: &BoundClip,
        bindings: &[TrackBinding],
        time: f32,
        mut write_slot: impl FnMut(usize, TrackProperty, Row),
    ) {
        // Consecutive tracks that share their keyframe times share one search.
        let mut searched_times = std::ptr::null();
        let mut span = KeyframeSpan::default();
        for &TrackBinding { track_index, slot } in bindings {
            let track = &clip.data.tracks[track_index];
            if track.times.as_ptr() != searched_times {
                searched_times = track.times.as_ptr();
                span = KeyframeSpan::from_time(&track.times, time);
            }
            write_slot(slot, track.property, track.sample(span));
        }
    }

    /// Writes the pose of `clip` at `time` over the rest pose, without blending.
    pub fn apply_clip(&mut self, clip: &BoundClip, time: f32) {
        Self::sample_clip(clip, &clip.bindings[..clip.animated_count], time, |slot, _, value| self.slots[slot] = value);
    }

    /// Adds `clip` at `time` to the running weighted mean in each slot that it animates.
    pub fn blend_clip(&mut self, clip: &BoundClip, time: f32, weight: f32) {
        Self::sample_clip(clip, &clip.bindings, time, |slot, property, value| {
            self.accumulated_weights[slot] += weight;
            self.slots[slot] = property.interpolate(self.slots[slot], value, weight / self.accumulated_weights[slot]);
        });
    }

    /// Blends in the rest pose where the accumulated weight of a slot of `clip` is less than 1.
    pub fn finish_blend(&mut self, rig: &Rig, clip: &BoundClip) {
        for &TrackBinding { track_index, slot } in &clip.bindings {
            let total_weight = std::mem::replace(&mut self.accumulated_weights[slot], 1.0);
            if total_weight < 1.0 {
                let property = clip.data.tracks[track_index].property;
                self.slots[slot] = property.interpolate(rig.rest_slots[slot], self.slots[slot], total_weight);
            }
        }
    }

    pub fn set_transform(&mut self, node: usize, transform: &Transform) {
        self.slots.as_chunks_mut().0[node] = TrackProperty::decompose_transform(transform);
    }

    #[inline]
    pub fn get_transform(&self, node: usize) -> Transform {
        let [pos, rotation, scale, shear] = self.slots.as_chunks().0[node];
        let mut transform = Transform::IDENTITY.with_quat(rotation.into());
        transform.pos = Vec4::from(pos).truncate();
        transform.scale = Vec4::from(scale).truncate();
        transform.shear = Vec4::from(shear).truncate();
        transform
    }

    /// Returns the transform of `node` as a matrix. Dividing by the quaternion's squared length avoids normalising it.
    #[inline(always)]
    fn compute_columns(&self, node: usize) -> AffineColumns {
        let [pos, quat, scale, shear]: [f32x4; 4] = bytemuck::cast(self.slots.as_chunks::<SLOTS_PER_NODE>().0[node]);
        let [xx, yy, zz, ww] = (quat * quat).to_array();
        let inverse_squared_length = ((xx + zz) + (yy + ww)).recip();
        if shear.simd_ne(f32x4::ZERO).any() || !inverse_squared_length.is_finite() {
            return self.compute_general_columns(node);
        }
        AffineColumns::from_quat(quat, inverse_squared_length, scale, pos)
    }

    #[cold]
    fn compute_general_columns(&self, node: usize) -> AffineColumns {
        self.get_transform(node).compute_columns()
    }

    pub fn compute_model_transforms(&mut self, rig: &Rig) {
        for &SkeletonNode { node, parent } in &rig.skeleton {
            self.model_transforms[node] = self.model_transforms[parent] * self.compute_columns(node);
        }
    }

    /// Computes the joint matrices, morph weights and bounds of `deformed_node` into the front of `buffers`.
    pub fn compute_deformation(&self, deformed_node: &DeformedNode, buffers: &mut DeformBuffers) {
        let morph_count = deformed_node.morph_names.len();
        if morph_count > 0 {
            let weights = swap_buffers(&mut buffers.morph_weights, morph_count.div_ceil(4)).as_flattened_mut();
            let slots = &self.slots[deformed_node.first_weight_slot..][..morph_count];
            weights.iter_mut().zip(slots).for_each(|(weight, slot)| *weight = slot[0]);
        }
        let mut bounds = deformed_node.pose_bounds.begin_pose(buffers.morph_weights[0].as_flattened());
        if let Some(skin) = &deformed_node.skin {
            // Skinning yields vertices in model space, so the transform of the node that they are relative to is cancelled.
            let node_to_model = Affine(self.model_transforms[deformed_node.skin_space].to_rows());
            let model_to_node =
                if node_to_model == Affine::IDENTITY { None } else { node_to_model.inverse().map(Affine::to_columns) };
            let (matrices, _) = swap_buffers(&mut buffers.joint_matrices, 3 * skin.joints.len()).as_chunks_mut();
            for (joint_index, (&node, inverse_bind)) in skin.joints.iter().zip(&skin.inverse_binds).enumerate() {
                let mut matrix = self.model_transforms[node] * inverse_bind.to_columns();
                if let Some(model_to_node) = model_to_node {
                    matrix = model_to_node * matrix;
                }
                matrices[joint_index] = matrix.to_rows();
                bounds.add_joint(joint_index, &matrix);
            }
        }
        buffers.bounds = Some(bounds.finish());
    }
}
