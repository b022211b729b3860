//! The template of one node of a model.

use std::sync::Arc;

use smol_str::SmolStr;

use super::links::NodeLink;
use super::properties::GeomVariants;
use crate::asset::Skin;
use crate::math::{Bounds, Lens, Transform, Vec4};
use crate::scene::collision::Collider;
use crate::scene::{Billboard, Camera, ChildSelector, Geom, Light, ModelEffects};
use crate::state::State;

/// A node of a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelNode {
    pub name: SmolStr,
    /// The index of the parent among the model's nodes. It is 0 for the root.
    pub parent: usize,
    pub transform: Transform,
    /// The node's own attributes, without those in `links`.
    pub state: State,
    pub links: Vec<NodeLink>,
    pub geoms: Arc<[Arc<Geom>]>,
    /// One for each of `geoms` that has variants or an animated material.
    pub geom_variants: Arc<[GeomVariants]>,
    /// Keys and values.
    pub tags: Vec<(SmolStr, SmolStr)>,
    pub light: Option<Box<Light>>,
    /// Whether `light` is left out of the lights that are enabled on the root.
    pub is_light_disabled: bool,
    /// The lens of a camera, which ignores its node's scale.
    pub lens: Option<Lens>,
    /// The other settings of the camera that has `lens`, if the file has them.
    pub camera: Option<Box<Camera>>,
    pub plane: Option<Vec4>,
    pub collider: Option<Arc<Collider>>,
    pub billboard: Option<Billboard>,
    /// Makes it a LOD, switch or sequence node. The indices count the children that are instantiated.
    pub selector: Option<Box<ChildSelector>>,
    pub effects: Option<Box<ModelEffects>>,
    pub is_hidden: bool,
    /// The camera mask bits that the node is hidden from, if `is_hidden` is not set.
    pub hidden_mask: u32,
    pub is_joint: bool,
    pub skin: Option<Arc<Skin>>,
    /// With `None`, only the joints position the skinned vertices, as in glTF. In Panda3D the joints are relative to
    /// the node with this index, and the transform of this node applies too.
    pub skin_space: Option<usize>,
    /// The weights of the geoms' morph targets in the rest pose. Missing weights are 0.
    pub morph_weights: Vec<f32>,
    /// Whether attaching the model creates a scene node for this node. Computed when the model is prepared.
    pub is_instantiated: bool,
    /// Set for a skinned or morphed node when the model is prepared.
    pub rest_pose: Option<Box<RestPose>>,
}

impl ModelNode {
    pub fn effects_mut(&mut self) -> &mut ModelEffects {
        self.effects.get_or_insert_default()
    }
}

/// The rest pose of a skinned or morphed node.
#[derive(Clone, Debug)]
pub(crate) struct RestPose {
    /// The node's state, with the joint matrices and morph weights.
    pub state: State,
    pub bounds: Bounds,
}
