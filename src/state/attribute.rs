//! The storage of a state: one attribute per key, sorted by key.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::light_set::{LightSelection, LightSet};
use super::{
    Bin, ColorBlend, Compare, CullRule, FogKind, InputType, NodeId, RampKind, RenderMode, ScissorPoints, ScissorRect,
    StageMode, Stencil, TexGen, TextureStage, Transparency, UniformData,
};
use crate::asset::{MaterialFeatures, Sampler, ShaderBuffer, Shading, Texture};
use crate::math::{Mat4, Row};
use crate::shader::Shader;

/// Identifies a render attribute. Each variant's comment gives its static value, unless that is
/// [`StaticValue::Off`], and then the rows of its uniform data.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum AttributeKey {
    /// `On`: the colour.
    Color,
    /// `On`, or `Reset` to ignore the inherited scale: the factors.
    ColorScale,
    /// `Material`: the rows of [`Material`](crate::asset::Material).
    Material,
    /// `Fog`: the colour with alpha 1, (density, start, end, 1 / (end - start)), then (base height, falloff, 0, 0).
    Fog,
    /// `Ramp`: (threshold, level, second threshold, second level).
    LightRamp,
    Transparency,
    /// `Compare`: (reference, 0, 0, 0).
    AlphaTest,
    ColorBlend,
    /// `ColorMask`.
    ColorWrite,
    /// `Compare`.
    DepthTest,
    /// `On`.
    DepthWrite,
    /// `Integer`.
    DepthOffset,
    CullFace,
    /// `Bin`: the sort value as (multiple of 256, remainder, 0, 0).
    Bin,
    RenderMode,
    /// `On`.
    PointPerspective,
    Stencil,
    Scissor,
    /// `On`: (the count, 0, 0, 0).
    InstanceCount,
    /// `Shader`. `Off` selects the generated shader, and `Reset` its fixed-function subset.
    Shader,
    /// `Integer`, the number of joints: three rows for each, the affine map from the bind pose to the node's space.
    Joints,
    /// `Integer`, the number of morph targets: their weights, four to a row.
    MorphWeights,
    /// Always `Off`. Each `All*` key sorts immediately before the group of keys that it disables.
    AllTextures,
    /// By stage name. `Texture`: the stage's colour.
    Texture(SmolStr),
    /// Only in the renderer's composed states. `Lights`: (the index of the light scope, 0, 0, 0) if it is clustered.
    Lights,
    AllClipPlanes,
    /// `On`.
    ClipPlane(NodeId),
    /// By the node whose coordinate space the points are in.
    ScissorPoints(NodeId),
    /// By stage name. `On`: see [`UniformData::from_transform`]. `Projective`: the columns of the matrix.
    TexTransform(SmolStr),
    /// By stage name. `TexGen`: (the constant coordinates, 1).
    TexGen(SmolStr),
    /// By input name. `Numeric` with the rows of [`InputType`], `Sampler`, `Image`, `Buffer` or `Node`.
    Input(SmolStr),
}

impl AttributeKey {
    /// Returns the `All*` key that disables this key's group, if it belongs to one.
    pub fn get_group_key(&self) -> Option<AttributeKey> {
        match self {
            Self::Texture(_) => Some(Self::AllTextures),
            Self::ClipPlane(_) => Some(Self::AllClipPlanes),
            _ => None,
        }
    }

    /// Hashes the key to one of 32 bits, for a key set that allows false positives.
    pub fn to_mask_bit(&self) -> u32 {
        let mut hasher = rustc_hash::FxHasher::default();
        self.hash(&mut hasher);
        // A change of sort value or instance count rebuilds the draw list, so no other key collides with their bit.
        if matches!(self, Self::Bin | Self::InstanceCount) { 1 } else { 2 << (hasher.finish() as u32 % 31) }
    }
}

/// The part of an attribute that selects the program and GPU state, and so determines batching.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StaticValue {
    Off,
    On,
    Reset,
    /// A texture matrix whose result must be divided by its w.
    Projective,
    Material(Shading, MaterialFeatures),
    Fog(FogKind),
    Ramp(RampKind),
    Transparency(Transparency),
    Compare(Compare),
    ColorBlend(Arc<ColorBlend>),
    ColorMask([bool; 4]),
    Integer(i32),
    CullFace(CullRule),
    Stencil(Arc<Stencil>),
    Scissor(Arc<ScissorRect>),
    ScissorPoints(ScissorPoints),
    Bin(Bin),
    /// The mode, and the thickness in pixels as an `f32` bit pattern.
    RenderMode(RenderMode, u32),
    Shader(Shader),
    /// The texture, and a sequence number that orders stages of equal sort.
    Texture(Arc<StageTexture>, u32),
    TexGen(TexGen),
    Lights(Arc<LightSelection>),
    Numeric(InputType),
    Sampler(Arc<(Texture, Option<Sampler>)>),
    Image(Arc<ImageView>),
    Buffer(ShaderBuffer),
    Node(NodeId),
}

/// The part of a texture that an image accesses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageView {
    pub texture: Texture,
    pub level: u32,
    /// One page as a 2D image, or `None` for all of them.
    pub page: Option<u32>,
}

/// A texture bound to a stage, with the fields of [`TextureStage`] except its name and colour.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StageTexture {
    pub texture: Texture,
    pub sampler: Option<Sampler>,
    pub sort: i32,
    pub mode: StageMode,
    pub texcoord: SmolStr,
    pub scale: [u8; 2],
    pub saved_result: bool,
}

/// One entry of a [`State`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RenderAttribute {
    pub key: AttributeKey,
    pub priority: i32,
    pub static_value: StaticValue,
    pub uniform_data: UniformData,
}

impl RenderAttribute {
    /// The attribute's structure: every field except the uniform data.
    #[inline]
    pub fn as_structure(&self) -> (&AttributeKey, i32, &StaticValue) {
        (&self.key, self.priority, &self.static_value)
    }
}

/// The effect of an edit on a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StateChange {
    None,
    /// Only uniform data changed, in the attribute whose key has this [`AttributeKey::to_mask_bit`].
    UniformData(u32),
    /// Only the light set changed.
    LightSet,
    Structure,
}

/// A standalone set of render attributes, such as a camera's initial state or a copy of a node's state.
///
/// It has the same setters and getters as a node, through [`SetState`](super::SetState) and
/// [`GetState`](super::GetState).
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut state = State::new();
/// state.with_priority(1).set_color([1.0, 0.0, 0.0]).set_light_off();
/// assert_eq!(state.get_color(), Some(Vec4::new(1.0, 0.0, 0.0, 1.0)));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub(crate) attributes: Vec<RenderAttribute>,
    /// It is not part of the structure that the renderer interns.
    pub(crate) lights: LightSet,
}

impl State {
    /// Creates a state with no attributes.
    pub const fn new() -> Self {
        Self { attributes: Vec::new(), lights: LightSet::EMPTY }
    }

    /// Whether the state has no attributes.
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.lights.is_empty()
    }

    #[inline]
    fn find_index(&self, key: &AttributeKey) -> Result<usize, usize> {
        self.attributes.binary_search_by(|attribute| attribute.key.cmp(key))
    }

    /// Returns the attribute for `key`, unless it is absent or `Off`.
    #[inline]
    pub(crate) fn get_attribute(&self, key: &AttributeKey) -> Option<&RenderAttribute> {
        self.find_index(key)
            .ok()
            .map(|index| &self.attributes[index])
            .filter(|attribute| attribute.static_value != StaticValue::Off)
    }

    pub(crate) fn get_static_value(&self, key: &AttributeKey) -> Option<&StaticValue> {
        self.find_index(key).ok().map(|index| &self.attributes[index].static_value)
    }

    /// The lights of a state that the renderer composed, or `None` if it is unlit.
    pub(crate) fn get_light_selection(&self) -> Option<&LightSelection> {
        match self.get_static_value(&AttributeKey::Lights)? {
            StaticValue::Lights(selection) => Some(selection),
            _ => None,
        }
    }

    /// The textures of its stages and its shader inputs.
    pub(crate) fn iter_textures(&self) -> impl Iterator<Item = &Texture> {
        self.attributes.iter().filter_map(|attribute| match &attribute.static_value {
            StaticValue::Texture(stage, _) => Some(&stage.texture),
            StaticValue::Sampler(input) => Some(&input.0),
            StaticValue::Image(view) => Some(&view.texture),
            _ => None,
        })
    }

    /// A number that increases whenever its shader or one of its textures is edited.
    pub(crate) fn sum_asset_revisions(&self) -> u64 {
        let shader_revision = match self.get_static_value(&AttributeKey::Shader) {
            Some(StaticValue::Shader(shader)) => shader.revision(),
            _ => 0,
        };
        self.iter_textures().map(Texture::revision).sum::<u64>() + shader_revision
    }

    /// Each set of scissor points, with the node whose coordinate space they are in.
    pub(crate) fn iter_scissor_points(&self) -> impl Iterator<Item = (NodeId, &ScissorPoints)> {
        self.attributes.iter().filter_map(|attribute| match (&attribute.key, &attribute.static_value) {
            (&AttributeKey::ScissorPoints(space), StaticValue::ScissorPoints(points)) => Some((space, points)),
            _ => None,
        })
    }

    /// Whether [`set_shader_off`](super::SetState::set_shader_off) applies.
    pub(crate) fn is_shader_off(&self) -> bool {
        self.get_static_value(&AttributeKey::Shader) == Some(&StaticValue::Reset)
    }

    /// Returns the enabled textures with their stage names, in application order.
    pub(crate) fn collect_stages(&self) -> Vec<(&SmolStr, &StageTexture)> {
        let get_stage = |attribute| match attribute {
            &RenderAttribute {
                key: AttributeKey::Texture(ref name),
                static_value: StaticValue::Texture(ref stage, order),
                ..
            } => Some((order, name, &**stage)),
            _ => None,
        };
        let mut stages: Vec<_> = self.attributes.iter().filter_map(get_stage).collect();
        stages.sort_by_key(|&(order, _, stage)| (stage.sort, order));
        stages.into_iter().map(|(_, name, stage)| (name, stage)).collect()
    }

    /// Yields the enabled textures with their stages, in application order.
    pub(crate) fn iter_stage_textures(&self) -> impl Iterator<Item = (TextureStage, &Texture)> {
        self.collect_stages().into_iter().filter_map(|(name, stage)| {
            let color = self.get_attribute(&AttributeKey::Texture(name.clone()))?.uniform_data[0].into();
            let StageTexture { ref texture, sort, mode, ref texcoord, scale, saved_result, .. } = *stage;
            let name = name.clone();
            Some((TextureStage { name, sort, mode, texcoord: texcoord.clone(), color, scale, saved_result }, texture))
        })
    }

    /// Sets the texture matrix of a stage. It allocates only if the structure changes or the old matrix is shared.
    pub(crate) fn write_tex_matrix(&mut self, stage_name: &SmolStr, matrix: Mat4, priority: i32) -> StateChange {
        let key = AttributeKey::TexTransform(stage_name.clone());
        let columns: [Row; 4] = matrix.into();
        let is_affine = columns.map(|column| column[3]) == [0.0, 0.0, 0.0, 1.0];
        let static_value = if is_affine { StaticValue::On } else { StaticValue::Projective };
        let structure = (&key, priority, &static_value);
        if let Some(existing) = self.attributes.iter_mut().find(|existing| existing.as_structure() == structure)
            && let UniformData::Shared(rows) = &mut existing.uniform_data
            && rows.len() == columns.len()
        {
            if **rows == columns {
                return StateChange::None;
            }
            Arc::make_mut(rows).copy_from_slice(&columns);
            return StateChange::UniformData(key.to_mask_bit());
        }
        self.insert_attribute(RenderAttribute { key, priority, static_value, uniform_data: columns[..].into() })
    }

    /// Returns a sequence number greater than that of every stage in this state.
    pub(super) fn compute_next_stage_order(&self) -> u32 {
        let get_next_order = |attribute: &RenderAttribute| {
            if let StaticValue::Texture(_, order) = attribute.static_value { order + 1 } else { 0 }
        };
        self.attributes.iter().map(get_next_order).max().unwrap_or(0)
    }

    /// Copies the uniform data of `attribute` into an existing attribute of the same structure, or returns `None` if
    /// there is none. This is the fast path for most edits.
    #[inline]
    pub(crate) fn update_uniform_data(&mut self, attribute: &RenderAttribute) -> Option<StateChange> {
        let existing =
            self.attributes.iter_mut().find(|existing| existing.as_structure() == attribute.as_structure())?;
        if existing.uniform_data == attribute.uniform_data {
            return Some(StateChange::None);
        }
        existing.uniform_data.clone_from(&attribute.uniform_data);
        Some(StateChange::UniformData(attribute.key.to_mask_bit()))
    }

    /// Inserts `attribute`, replacing any attribute with the same key.
    pub(crate) fn insert_attribute(&mut self, mut attribute: RenderAttribute) -> StateChange {
        let mut change = StateChange::None;
        if matches!(attribute.key, AttributeKey::AllTextures | AttributeKey::AllClipPlanes) {
            change = self.remove_attributes(|key| key.get_group_key().as_ref() == Some(&attribute.key));
        }
        let index = self.find_index(&attribute.key);
        match (&mut attribute.static_value, index.ok().map(|index| &self.attributes[index].static_value)) {
            (StaticValue::Texture(_, order), Some(&StaticValue::Texture(_, existing))) => *order = existing,
            (StaticValue::Texture(_, order), _) => *order = self.compute_next_stage_order(),
            (static_value @ StaticValue::On, Some(StaticValue::Reset)) => *static_value = StaticValue::Reset,
            _ => {}
        }
        if let Some(value_change) = self.update_uniform_data(&attribute) {
            return if change == StateChange::None { value_change } else { change };
        }
        match index {
            Ok(index) => self.attributes[index] = attribute,
            Err(index) => {
                // Most nodes have one or two attributes and a scene may have a million nodes, so avoid spare capacity.
                self.attributes.reserve_exact(1);
                self.attributes.insert(index, attribute);
            }
        }
        StateChange::Structure
    }

    pub(crate) fn remove_attributes(&mut self, predicate: impl Fn(&AttributeKey) -> bool) -> StateChange {
        let previous_count = self.attributes.len();
        self.attributes.retain(|attribute| !predicate(&attribute.key));
        if self.attributes.len() == previous_count { StateChange::None } else { StateChange::Structure }
    }

    /// Makes each light, clip plane and space of scissor points that is a key of `replacements` refer to its value instead.
    pub(crate) fn replace_nodes(&mut self, replacements: &FxHashMap<NodeId, NodeId>) {
        self.lights.replace_nodes(replacements);
        for attribute in &mut self.attributes {
            if let AttributeKey::ClipPlane(node) | AttributeKey::ScissorPoints(node) = &mut attribute.key {
                *node = *replacements.get(node).unwrap_or(node);
            }
        }
        self.attributes.sort_by(|left, right| left.key.cmp(&right.key));
    }

    /// Whether the two states are equal except for uniform data and light sets.
    pub(crate) fn has_same_structure(&self, other: &Self) -> bool {
        self.attributes
            .iter()
            .map(RenderAttribute::as_structure)
            .eq(other.attributes.iter().map(RenderAttribute::as_structure))
    }

    pub(crate) fn hash_structure(&self, hasher: &mut impl Hasher) {
        for attribute in &self.attributes {
            attribute.as_structure().hash(hasher);
        }
    }
}
