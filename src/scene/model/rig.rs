//! The animation data that all instances of a model share: its rest pose, deformed nodes and bound clips.
//!
//! A pose is a flat list of *slots*: four for each node (position, rotation, scale and shear), then one for each
//! morph weight, and then one for each animated [value](super::properties).
//! Binding a clip to a model computes, once, the slot that each of its tracks writes.

use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::node::ModelNode;
use super::properties::ModelProperties;
use crate::asset::{Clip, ClipData, JointIndexError, PoseBounds, Skin, Track, TrackProperty};
use crate::math::Row;

pub const SLOTS_PER_NODE: usize = TrackProperty::TRANSFORM_PROPERTIES.len();

/// A mesh refers to a joint that its node's skin does not have.
#[derive(Debug, thiserror::Error)]
#[error("node `{node_name}`: {cause}")]
pub struct RigError {
    node_name: SmolStr,
    cause: JointIndexError,
}

#[derive(Debug, Default)]
pub struct Rig {
    pub rest_slots: Vec<Row>,
    /// The slot of the first morph weight.
    pub first_weight_slot: usize,
    /// The slot of the first animated value.
    pub first_value_slot: usize,
    /// The index of each animated value, by name.
    value_indices: Arc<FxHashMap<SmolStr, usize>>,
    /// The nodes that skins depend on, without the root. Each comes after its parent.
    pub skeleton: Vec<SkeletonNode>,
    /// Sorted by `track_node`.
    pub deformed_nodes: Vec<DeformedNode>,
    /// The clips in the model's file.
    pub clips: Vec<NamedClip>,
}

/// The indices of a model node and of its parent.
#[derive(Clone, Copy, Debug)]
pub struct SkeletonNode {
    pub node: usize,
    pub parent: usize,
}

/// A node whose meshes are skinned, morphed or both.
#[derive(Debug)]
pub struct DeformedNode {
    /// The index of the node that morph weight tracks refer to.
    track_node: usize,
    /// The index of the node that has the geoms. It is a leaf, so no other node inherits its bounds and joints.
    pub geom_node: usize,
    pub skin: Option<Arc<Skin>>,
    /// The index of the node that the joint matrices are relative to.
    pub skin_space: usize,
    pub morph_names: Vec<SmolStr>,
    /// The slot of this node's first morph weight.
    pub first_weight_slot: usize,
    pub pose_bounds: Arc<PoseBounds>,
}

/// A track of a clip, and a slot that it writes.
#[derive(Clone, Copy, Debug)]
pub struct TrackBinding {
    pub track_index: usize,
    pub slot: usize,
}

/// A clip whose tracks are bound to the slots of one model.
#[derive(Debug)]
pub struct BoundClip {
    pub source: Clip,
    pub data: Arc<ClipData>,
    /// Tracks that share their keyframe times are adjacent.
    pub bindings: Vec<TrackBinding>,
    /// The bindings from this index on are constant and equal to the rest pose, as exported tracks often are.
    pub animated_count: usize,
}

/// A bound clip, and the name by which it is played.
#[derive(Clone, Debug)]
pub struct NamedClip {
    pub name: SmolStr,
    pub clip: Arc<BoundClip>,
}

impl Rig {
    /// Builds the rig of a model. The geoms of a deformed node that has children move to a new leaf in `nodes`.
    pub fn build(nodes: &mut Vec<ModelNode>, clips: &[Clip], properties: &ModelProperties) -> Result<Self, RigError> {
        let mut deformed_nodes = find_deformed_nodes(nodes, clips)?;
        let mut rest_slots: Vec<Row> =
            nodes.iter().flat_map(|node| TrackProperty::decompose_transform(&node.transform)).collect();
        let first_weight_slot = rest_slots.len();
        for deformed_node in &mut deformed_nodes {
            deformed_node.first_weight_slot = rest_slots.len();
            let weights = nodes[deformed_node.track_node].morph_weights.iter().chain(std::iter::repeat(&0.0));
            rest_slots.extend(weights.take(deformed_node.morph_names.len()).map(|&weight| [weight, 0.0, 0.0, 0.0]));
        }
        let first_value_slot = rest_slots.len();
        rest_slots.extend(properties.collect_rest_values(nodes.iter().flat_map(|node| node.geom_variants.iter())));
        let value_indices = properties.value_indices.clone();
        let skeleton = build_skeleton(nodes, &deformed_nodes);
        let mut rig = Self {
            rest_slots,
            first_weight_slot,
            first_value_slot,
            value_indices,
            skeleton,
            deformed_nodes,
            clips: Vec::new(),
        };

        let node_indices = LazyCell::new(|| index_nodes_by_name(nodes));
        let find_track_node = |track: &Track| track.node_index.or_else(|| node_indices.get(&track.name).copied());
        for clip in clips {
            let bound_clip = rig.bind_clip(clip, find_track_node);
            rig.clips.push(NamedClip { name: clip.data().name.clone(), clip: bound_clip });
        }
        Ok(rig)
    }

    /// Yields the name and the slot of every morph weight.
    pub fn iter_morph_slots(&self) -> impl Iterator<Item = (&SmolStr, usize)> {
        self.deformed_nodes
            .iter()
            .flat_map(|deformed_node| deformed_node.morph_names.iter().zip(deformed_node.first_weight_slot..))
    }

    /// Yields the slot of every morph weight called `name`.
    pub fn find_morph_slots(&self, name: &str) -> impl Iterator<Item = usize> {
        self.iter_morph_slots().filter(move |(morph_name, _)| *morph_name == name).map(|(_, slot)| slot)
    }

    /// Binds a clip from another file, by matching its track names to the names of `nodes`.
    pub fn bind_clip_by_name(&self, nodes: &[ModelNode], clip: &Clip) -> Arc<BoundClip> {
        let node_indices = index_nodes_by_name(nodes);
        self.bind_clip(clip, |track| node_indices.get(&track.name).copied())
    }

    fn bind_clip(&self, clip: &Clip, find_track_node: impl Fn(&Track) -> Option<usize>) -> Arc<BoundClip> {
        let data = clip.data();
        let slider_slots = LazyCell::new(|| {
            let mut slots_by_name = FxHashMap::<_, Vec<_>>::default();
            for (name, slot) in self.iter_morph_slots() {
                slots_by_name.entry(name).or_default().push(slot);
            }
            slots_by_name
        });
        let mut bindings = Vec::new();
        for (track_index, track) in data.tracks.iter().enumerate() {
            let get_node_slot =
                |slot_offset: usize| find_track_node(track).map(|node| node * SLOTS_PER_NODE + slot_offset);
            let slot = match track.property {
                TrackProperty::Position => get_node_slot(0),
                TrackProperty::Rotation => get_node_slot(1),
                TrackProperty::Scale => get_node_slot(2),
                TrackProperty::Shear => get_node_slot(3),
                TrackProperty::Weight(morph_index) => {
                    find_track_node(track).and_then(|node| self.find_weight_slot(node, morph_index))
                }
                TrackProperty::Value => self.value_indices.get(&track.name).map(|index| self.first_value_slot + index),
                TrackProperty::Slider => {
                    if let Some(slots) = slider_slots.get(&track.name) {
                        bindings.extend(slots.iter().map(|&slot| TrackBinding { track_index, slot }));
                    }
                    continue;
                }
            };
            if let Some(slot) = slot {
                bindings.push(TrackBinding { track_index, slot });
            }
        }
        let is_at_rest =
            |binding: &TrackBinding| data.tracks[binding.track_index].is_constant(self.rest_slots[binding.slot]);
        bindings.sort_by_cached_key(|binding| (is_at_rest(binding), data.tracks[binding.track_index].times.as_ptr()));
        let animated_count = bindings.partition_point(|binding| !is_at_rest(binding));
        Arc::new(BoundClip { source: clip.clone(), data, bindings, animated_count })
    }

    /// Returns the slot of the weight of morph target `morph_index` of `node`, if it has that target.
    fn find_weight_slot(&self, node: usize, morph_index: usize) -> Option<usize> {
        let index = self.deformed_nodes.binary_search_by_key(&node, |deformed_node| deformed_node.track_node).ok()?;
        let deformed_node = &self.deformed_nodes[index];
        (morph_index < deformed_node.morph_names.len()).then_some(deformed_node.first_weight_slot + morph_index)
    }
}

/// Returns the skinned nodes, their joints, and the ancestors of both except the root. Parents come first.
fn build_skeleton(nodes: &[ModelNode], deformed_nodes: &[DeformedNode]) -> Vec<SkeletonNode> {
    let mut is_in_skeleton = vec![false; nodes.len()];
    for deformed_node in deformed_nodes {
        let Some(skin) = &deformed_node.skin else { continue };
        for &node in skin.joints.iter().chain([&deformed_node.geom_node]) {
            is_in_skeleton[node] = true;
        }
    }
    let mut skeleton = Vec::new();
    for node in (1..nodes.len()).rev() {
        if is_in_skeleton[node] {
            let parent = nodes[node].parent;
            is_in_skeleton[parent] = true;
            skeleton.push(SkeletonNode { node, parent });
        }
    }
    skeleton.reverse();
    skeleton
}

/// Maps names to node indices. Among nodes with the same name, a joint is preferred, and then the lowest index.
fn index_nodes_by_name(nodes: &[ModelNode]) -> FxHashMap<&SmolStr, usize> {
    let iter_nodes =
        |is_joint| nodes.iter().enumerate().skip(1).rev().filter(move |(_, node)| node.is_joint == is_joint);
    iter_nodes(false).chain(iter_nodes(true)).map(|(index, node)| (&node.name, index)).collect()
}

/// Returns, for each node, the topmost node on its path that has no joint below it and whose scale is zero, at rest or
/// in a keyframe. Only the joints position a skinned mesh, but its joint matrices cannot cancel such a transform.
fn find_singular_ancestors(nodes: &[ModelNode], clips: &[Clip]) -> Vec<Option<usize>> {
    let mut is_singular: Vec<bool> = nodes.iter().map(|node| node.transform.to_affine().inverse().is_none()).collect();
    for clip in clips {
        for track in clip.data().tracks.iter().filter(|track| track.property == TrackProperty::Scale) {
            if let Some(node) = track.node_index {
                is_singular[node] |= track.iter_keyframe_values().any(|scale| scale[..3].contains(&0.0));
            }
        }
    }
    let mut has_joint: Vec<bool> = nodes.iter().map(|node| node.is_joint).collect();
    for node in (1..nodes.len()).rev() {
        has_joint[nodes[node].parent] |= has_joint[node];
    }
    let mut ancestors = vec![None; nodes.len()];
    for node in 1..nodes.len() {
        ancestors[node] = ancestors[nodes[node].parent].or((is_singular[node] && !has_joint[node]).then_some(node));
    }
    ancestors
}

fn find_deformed_nodes(nodes: &mut Vec<ModelNode>, clips: &[Clip]) -> Result<Vec<DeformedNode>, RigError> {
    let mut has_children = vec![false; nodes.len()];
    for node in nodes.iter() {
        has_children[node.parent] = true;
    }
    let has_skins = nodes.iter().any(|node| node.skin.is_some());
    let singular_ancestors = if has_skins { find_singular_ancestors(nodes, clips) } else { Vec::new() };
    let mut bounds_cache = FxHashMap::<_, Arc<PoseBounds>>::default();
    let mut deformed_nodes = Vec::new();
    for (track_node, has_children) in has_children.into_iter().enumerate() {
        let node = &mut nodes[track_node];
        let Some(first_geom) = node.geoms.first() else { continue };
        let morph_names: Vec<SmolStr> = first_geom.mesh.data().morphs.iter().map(|morph| morph.name.clone()).collect();
        if node.skin.is_none() && morph_names.is_empty() {
            continue;
        }
        let joint_count = node.skin.as_ref().map(|skin| skin.joints.len());
        let pose_bounds = match bounds_cache.entry((Arc::as_ptr(first_geom), joint_count)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Arc::new(compute_pose_bounds(node, joint_count)?)).clone(),
        };
        let skin = node.skin.clone().filter(|_| pose_bounds.is_skinned());
        let skin_space = node.skin_space;
        let mut geom_node = track_node;
        let singular_ancestor =
            skin.as_ref().filter(|_| skin_space.is_none()).and_then(|_| singular_ancestors[track_node]);
        if has_children || singular_ancestor.is_some() {
            let leaf = ModelNode {
                name: node.name.clone(),
                geoms: std::mem::take(&mut node.geoms),
                geom_variants: std::mem::take(&mut node.geom_variants),
                is_hidden: node.is_hidden && singular_ancestor.is_some(),
                parent: singular_ancestor.map_or(track_node, |ancestor| nodes[ancestor].parent),
                ..ModelNode::default()
            };
            geom_node = nodes.len();
            nodes.push(leaf);
        }
        deformed_nodes.push(DeformedNode {
            track_node,
            geom_node,
            skin,
            skin_space: skin_space.unwrap_or(geom_node),
            morph_names,
            first_weight_slot: 0,
            pose_bounds,
        });
    }
    Ok(deformed_nodes)
}

/// `joint_count` is the number of joints in the skin of `node`, if it has one.
fn compute_pose_bounds(node: &ModelNode, joint_count: Option<usize>) -> Result<PoseBounds, RigError> {
    let mut pose_bounds = PoseBounds::EMPTY;
    for geom in node.geoms.iter() {
        pose_bounds
            .add_mesh(&geom.mesh.data(), joint_count)
            .map_err(|cause| RigError { node_name: node.name.clone(), cause })?;
    }
    Ok(pose_bounds)
}
