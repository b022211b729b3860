//! Reads the joints and sliders of characters, and the tables that bind vertices to them.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::nodes::{NodeContent, PandaNode};
use super::objects::ObjectTable;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::load::error::LoadResult;
use crate::load::limits;
use crate::math::{Affine, Mat4, Transform};
use crate::scene::ModelNode;

/// `PartGroup` or one of its subclasses.
pub struct PartGroup {
    name: SmolStr,
    child_ids: Vec<ObjectId>,
    content: PartContent,
}

pub enum PartContent {
    None,
    /// The transform of a bundle's joints relative to the character.
    Bundle(Box<Mat4>),
    Joint(Box<Joint>),
    Slider {
        weight: f32,
    },
}

pub struct Joint {
    rest_transform: Mat4,
    inverse_bind: Mat4,
    /// The nodes that are given the joint's transform relative to the character.
    exposed_node_ids: Vec<ObjectId>,
    has_local_transform_nodes: bool,
}

impl PartGroup {
    /// Reads the fields of `PartGroup`, and then those of a subclass with `read_content`.
    pub fn read_part(
        reader: &mut DatagramReader,
        read_content: fn(&mut DatagramReader) -> BamResult<PartContent>,
    ) -> BamResult<Self> {
        Ok(Self { name: reader.read()?, child_ids: reader.read()?, content: read_content(reader)? })
    }
}

/// Returns the value of a `MovingPart` without animation: its default value, unless it is frozen or controlled.
fn read_rest_value<T: Field>(reader: &mut DatagramReader) -> BamResult<T> {
    let forced_channel_id = reader.read_since(20, ObjectId::default())?;
    let (current_value, default_value) = reader.read()?;
    Ok(if forced_channel_id.is_null() { default_value } else { current_value })
}

impl PartContent {
    pub fn read_bundle(reader: &mut DatagramReader) -> BamResult<Self> {
        let _preload_table_id = reader.read_since(17, ObjectId::default())?;
        let _blend_settings: [u8; 3] = reader.read()?;
        Ok(Self::Bundle(Box::new(reader.read()?)))
    }

    pub fn read_joint(reader: &mut DatagramReader) -> BamResult<Self> {
        let rest_transform = read_rest_value(reader)?;
        let _character_id: ObjectId = reader.read()?;
        let exposed_node_ids = reader.read()?;
        let has_local_transform_nodes = !reader.read::<Vec<ObjectId>>()?.is_empty();
        let inverse_bind = reader.read()?;
        Ok(Self::Joint(Joint { rest_transform, inverse_bind, exposed_node_ids, has_local_transform_nodes }.into()))
    }

    pub fn read_slider(reader: &mut DatagramReader) -> BamResult<Self> {
        Ok(Self::Slider { weight: read_rest_value(reader)? })
    }
}

/// A `JointVertexTransform`.
pub struct VertexTransform {
    pub joint_id: ObjectId,
}

/// The transforms that the `transform_index` and `transform_weight` columns refer to.
pub struct TransformTable {
    pub transform_ids: Vec<ObjectId>,
}

/// The sets of weighted transforms that the `transform_blend` column refers to.
pub struct TransformBlendTable {
    pub blends: Vec<Vec<(ObjectId, f32)>>,
    /// The rows that are animated.
    pub rows: SparseArray,
}

/// A set of integers.
pub struct SparseArray {
    /// The start and the end of each range, in ascending order.
    ranges: Vec<[u32; 2]>,
    is_inverted: bool,
}

impl Field for SparseArray {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        Ok(Self { ranges: reader.read_long_list()?, is_inverted: reader.read()? })
    }
}

impl SparseArray {
    pub fn contains(&self, value: u32) -> bool {
        let range = self.ranges.get(self.ranges.partition_point(|&[_, end]| end <= value));
        range.is_some_and(|&[start, _]| start <= value) != self.is_inverted
    }
}

/// A subclass of `VertexSlider`.
pub enum VertexSlider {
    Constant { weight: f32 },
    Character { slider_id: ObjectId },
}

pub struct SliderTable {
    /// The `InternalName` and the `VertexSlider` of each slider, and the rows that it affects.
    pub sliders: Vec<([ObjectId; 2], SparseArray)>,
}

impl SliderTable {
    /// Yields the name of each slider, and its weight without animation.
    pub fn iter_rest_weights<'a>(&self, objects: &'a ObjectTable) -> impl Iterator<Item = BamResult<(&'a str, f32)>> {
        self.sliders.iter().map(|&([name_id, slider_id], _)| {
            let weight = match objects.get_optional(slider_id)? {
                Some(&VertexSlider::Constant { weight }) => weight,
                Some(&VertexSlider::Character { slider_id }) => match objects.get::<PartGroup>(slider_id)?.content {
                    PartContent::Slider { weight } => weight,
                    _ => 0.0,
                },
                None => 0.0,
            };
            Ok((objects.get_name(name_id)?, weight))
        })
    }
}

/// The joints of one character, as model nodes. Index 0 stands for the character's own node, for vertices that no
/// joint influences.
pub struct Skeleton {
    /// The nodes from index 1 on. Their `parent` is an index into the skeleton.
    pub nodes: Vec<ModelNode>,
    pub inverse_binds: Vec<Affine>,
    /// The index of the joint that each exposed node follows.
    pub exposed_nodes: FxHashMap<ObjectId, usize>,
}

/// The character that a joint belongs to, and the joint's index in its [`Skeleton`].
#[derive(Clone, Copy)]
pub struct JointLocation {
    pub character_id: ObjectId,
    pub joint_index: u32,
}

/// The skeletons of all characters in a file.
#[derive(Default)]
pub struct Skeletons {
    pub by_character: FxHashMap<ObjectId, Skeleton>,
    joint_locations: FxHashMap<ObjectId, JointLocation>,
}

impl Skeletons {
    pub fn build(objects: &ObjectTable) -> LoadResult<Self> {
        let mut skeletons = Self::default();
        for (character_id, node) in objects.iter_objects::<PandaNode>() {
            let NodeContent::Character { bundle_ids } = &node.content else { continue };
            let mut skeleton = Skeleton {
                nodes: Vec::new(),
                inverse_binds: vec![Affine::IDENTITY],
                exposed_nodes: FxHashMap::default(),
            };
            for &bundle_id in bundle_ids {
                objects.traverse_hierarchy(bundle_id, 0, |part_id, _, &parent_index| {
                    let Some(part) = objects.get_optional::<PartGroup>(part_id)? else { return Ok(None) };
                    let part_index = skeleton.add_part(objects, part, parent_index)?;
                    if let PartContent::Joint(_) = part.content {
                        let location = JointLocation { character_id, joint_index: part_index as u32 };
                        skeletons.joint_locations.entry(part_id).or_insert(location);
                    }
                    Ok(Some((part_index, &part.child_ids[..])))
                })?;
            }
            skeletons.by_character.insert(character_id, skeleton);
        }
        Ok(skeletons)
    }

    /// Returns the joint of a `VertexTransform`, if it has one that belongs to a character.
    pub fn locate_joint(&self, objects: &ObjectTable, transform_id: ObjectId) -> BamResult<Option<JointLocation>> {
        let transform = objects.get_optional::<VertexTransform>(transform_id)?;
        Ok(transform.and_then(|transform| self.joint_locations.get(&transform.joint_id).copied()))
    }
}

impl Skeleton {
    /// Adds the node of `part` if it has a transform. Returns the parent index for its children.
    fn add_part(&mut self, objects: &ObjectTable, part: &PartGroup, parent: usize) -> LoadResult<usize> {
        let joint_index = self.inverse_binds.len();
        let (name, matrix, inverse_bind) = match &part.content {
            PartContent::Bundle(matrix) if Affine::from(**matrix) != Affine::IDENTITY => {
                ("<skeleton>".into(), **matrix, Affine::IDENTITY)
            }
            PartContent::Joint(joint) => {
                objects.context.reserve_memory(joint.exposed_node_ids.len(), size_of::<[usize; 4]>())?;
                self.exposed_nodes.extend(joint.exposed_node_ids.iter().map(|&node_id| (node_id, joint_index)));
                if joint.has_local_transform_nodes {
                    objects.warn_unsupported("exposing the local transform of a joint");
                }
                (part.name.clone(), joint.rest_transform, joint.inverse_bind.into())
            }
            _ => return Ok(parent),
        };
        limits::check_node_count(joint_index)?;
        objects.context.reserve_memory(1, size_of::<ModelNode>())?;
        let transform = Transform::from_matrix(matrix);
        self.nodes.push(ModelNode { name, parent, transform, is_joint: true, ..ModelNode::default() });
        self.inverse_binds.push(inverse_bind);
        Ok(joint_index)
    }
}
