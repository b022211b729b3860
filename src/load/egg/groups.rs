//! Traverses the groups of an egg file without recursion, and passes their entries to a [`ModelBuilder`].

mod nodes;
mod primitives;

use std::ops::Range;
use std::rc::Rc;

use cgmath::{Matrix, SquareMatrix, Zero};
use rustc_hash::FxHashMap;

use super::attributes::GroupAttributes;
use super::builder::ModelBuilder;
use super::collision::CollideMasks;
use super::materials::Definitions;
use super::polygons::GeometryTarget;
use super::render_modes::RenderModes;
use super::syntax::{Children, Entry, SyntaxTree, Tag};
use super::transforms::CoordinateSystem;
use super::triangulation::PrimitiveSplitter;
use super::vertices::{Vertex, VertexPools};
use crate::load::context::LoadContext;
use crate::load::error::{EggError, LoadResult};
use crate::load::limits;
use crate::math::{Affine, Mat3, Vec3};
use crate::scene::ModelData;

/// What a file inherits from the group that refers to it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FileScope {
    render_modes: RenderModes,
    collide_masks: CollideMasks,
    /// The transform from the space of the file's vertices to that of its root, in hashable form.
    vertex_transform_bits: Option<[[u32; 4]; 3]>,
    is_mirrored: bool,
}

/// Returns the model of a `<File>` entry, or `None` if it cannot be read.
pub type ReadReference<'a> = dyn FnMut(&str, FileScope) -> LoadResult<Option<Rc<ModelData>>> + 'a;

/// The state that the entries of a group inherit.
#[derive(Clone, Copy)]
struct GroupScope {
    target: GeometryTarget,
    /// The net transform of the target node.
    node_to_model: Affine,
    render_modes: RenderModes,
    collide_masks: CollideMasks,
    /// The collider that the primitives belong to.
    collider_index: Option<usize>,
    character: CharacterScope,
    /// Whether groups become nodes. In a character that is not `structured` they do not.
    keeps_groups: bool,
    /// Whether primitives that have names get nodes of those names.
    keeps_primitive_names: bool,
    is_switch: bool,
    is_decal_base: bool,
}

/// The transforms are relative to the enclosing character.
#[derive(Clone, Copy)]
struct CharacterScope {
    /// The parent node of new joints, and its bind pose.
    joint_parent_index: usize,
    joint_transform: Affine,
    /// Unlike `joint_transform`, this includes the groups that are not joints.
    group_transform: Affine,
}

impl CharacterScope {
    fn new(node_index: usize) -> Self {
        Self { joint_parent_index: node_index, joint_transform: Affine::IDENTITY, group_transform: Affine::IDENTITY }
    }
}

/// An element of the traversal stack.
struct OpenGroup<'a> {
    entry: Entry<'a>,
    remaining_children: Children<'a>,
    scope: GroupScope,
    first_node_index: usize,
}

pub struct GroupReader<'a> {
    context: &'a LoadContext<'a>,
    syntax: &'a SyntaxTree<'a>,
    coordinate_system: CoordinateSystem,
    /// The transform from the file's axes to the engine's.
    axis_transform: Affine,
    pools: VertexPools<'a>,
    definitions: Definitions<'a>,
    builder: ModelBuilder<'a>,
    /// The nodes of the last closed group of each name.
    node_ranges: FxHashMap<&'a str, Range<usize>>,
    /// The index of the LOD node for a parent node and the bits of a centre.
    lod_nodes: FxHashMap<(usize, [u32; 3]), usize>,
    /// The index of the node for a parent node, a primitive name, and whether the primitives are hidden.
    primitive_nodes: FxHashMap<(usize, &'a str, bool), usize>,
    splitter: PrimitiveSplitter,
    scratch_vertices: Vec<Vertex>,
}

impl<'a> GroupReader<'a> {
    pub fn new(
        context: &'a LoadContext<'a>,
        root_name: &str,
        syntax: &'a SyntaxTree,
        coordinate_system: CoordinateSystem,
    ) -> LoadResult<Self> {
        Ok(Self {
            context,
            syntax,
            coordinate_system,
            axis_transform: Affine::new(coordinate_system.compute_basis(), Vec3::zero()),
            pools: VertexPools::read_pools(context, syntax)?,
            definitions: Definitions::new(syntax),
            builder: ModelBuilder::new(root_name),
            node_ranges: FxHashMap::default(),
            lod_nodes: FxHashMap::default(),
            primitive_nodes: FxHashMap::default(),
            splitter: PrimitiveSplitter::default(),
            scratch_vertices: Vec::new(),
        })
    }

    pub fn read_model(mut self, scope: FileScope, read_reference: &mut ReadReference) -> LoadResult<ModelData> {
        let root = self.syntax.root();
        let scope = self.make_root_scope(scope);
        let mut stack =
            vec![OpenGroup { entry: root, remaining_children: root.iter_children(), scope, first_node_index: 0 }];
        while let Some(group) = stack.last_mut() {
            let Some(entry) = group.remaining_children.next() else {
                self.node_ranges.insert(group.entry.name(), group.first_node_index..self.builder.model.nodes.len());
                stack.pop();
                continue;
            };
            if let Some(child_group) = self.read_entry(entry, group, read_reference)? {
                stack.push(child_group);
            }
            limits::check_node_count(self.builder.model.nodes.len().max(stack.len()))?;
        }
        self.context.progress.add_fraction(0.25);
        self.builder.build_model(self.context, self.syntax, &self.pools, &self.definitions)
    }

    fn make_root_scope(&self, scope: FileScope) -> GroupScope {
        let FileScope { render_modes, collide_masks, vertex_transform_bits, is_mirrored } = scope;
        let vertex_transform =
            vertex_transform_bits.map_or(Affine::IDENTITY, |bits| Affine(bits.map(|row| row.map(f32::from_bits))));
        // Of the transforms above this file, only their handedness matters.
        let handedness = Mat3::from_value(if is_mirrored { -1.0 } else { 1.0 });
        GroupScope {
            target: GeometryTarget {
                node_index: 0,
                vertex_transform: vertex_transform * self.axis_transform,
                vertex_space_id: 0,
                is_mirrored,
                character_index: None,
                joint_index: 0,
            },
            node_to_model: Affine::new(handedness, Vec3::zero()),
            render_modes,
            collide_masks,
            collider_index: None,
            character: CharacterScope::new(0),
            keeps_groups: true,
            keeps_primitive_names: true,
            is_switch: false,
            is_decal_base: false,
        }
    }

    fn make_file_scope(&self, scope: &GroupScope) -> FileScope {
        let axis_inverse = Affine::new(self.coordinate_system.compute_basis().transpose(), Vec3::zero());
        let vertex_transform = scope.target.vertex_transform * axis_inverse;
        FileScope {
            render_modes: scope.render_modes,
            collide_masks: scope.collide_masks,
            vertex_transform_bits: (vertex_transform != Affine::IDENTITY)
                .then(|| vertex_transform.0.map(|row| row.map(f32::to_bits))),
            is_mirrored: scope.target.is_mirrored,
        }
    }

    /// Reads one entry of `group`. If it is a group whose own entries must be read next, this returns it.
    fn read_entry(
        &mut self,
        entry: Entry<'a>,
        group: &OpenGroup<'a>,
        read_reference: &mut ReadReference,
    ) -> LoadResult<Option<OpenGroup<'a>>> {
        let context = self.context;
        let target = &group.scope.target;
        match entry.tag() {
            tag if tag.is_primitive() => self.add_primitive(entry, group)?,
            Tag::Group | Tag::Instance | Tag::Joint => {
                let attributes = GroupAttributes::from_group(context, entry);
                if !attributes.is_backstage
                    && let Some(child_group) = self.open_group(entry, &attributes, &group.scope)?
                {
                    return Ok(Some(child_group));
                }
                // A `<Ref>` may still name a group that is left out.
                for skipped in
                    entry.iter_descendants().filter(|entry| matches!(entry.tag(), Tag::Group | Tag::Instance))
                {
                    self.node_ranges.insert(skipped.name(), 0..0);
                }
                self.node_ranges.insert(entry.name(), 0..0);
            }
            Tag::VertexRef => {
                if let Some(character_index) = target.character_index {
                    self.pools.add_joint_weights(context, entry, character_index as u32, target.joint_index)?;
                }
            }
            Tag::Ref => {
                let Some(node_range) = self.node_ranges.get(entry.value()) else {
                    return Err(entry.locate_error(EggError::UndefinedGroup { name: entry.value().into() }));
                };
                self.builder.copy_nodes(context, node_range.clone(), target.node_index)?;
            }
            Tag::File => {
                if let Some(model) = read_reference(entry.value(), self.make_file_scope(&group.scope))? {
                    self.builder.add_model(context, &model, target.node_index)?;
                }
            }
            Tag::Other => {
                context.add_warning(format_args!("the unsupported entry `<{:.40}>` is ignored", entry.tag_name()))
            }
            _ => {}
        }
        Ok(None)
    }
}
