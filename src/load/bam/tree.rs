//! Converts the node graph of a bam file to the node tree of a model. A node with several parents is copied for each
//! path to it, and the copies share their geoms.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use cgmath::Array;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::animation::build_clip;
use super::attributes::RenderAttrib;
use super::characters::Skeletons;
use super::geoms::GeomListBuilder;
use super::lights::LensObject;
use super::nodes::{NodeContent, PandaNode, RenderEffect, RenderEffects, TransformState};
use super::objects::ObjectTable;
use super::solids::convert_solids;
use super::states::{InheritedAttributes, StateConverter, UnresolvedLink};
use crate::asset::Skin;
use crate::load::datagram::ObjectId;
use crate::load::error::LoadResult;
use crate::load::limits;
use crate::math::{Projection, Transform, Vec3};
use crate::scene::collision::Collider;
use crate::scene::{Camera, ChildSelector, Light, ModelData, ModelNode, NodeLink, Occluder, Portal};
use crate::state::{FogMode, SetState};

/// What the children of a node inherit.
#[derive(Clone, Copy, Default)]
struct NodeScope {
    node_index: usize,
    attributes: InheritedAttributes,
    is_decal_base: bool,
    first_stashed_index: usize,
    /// Whether the node cycles through its children, so that a stashed one would count.
    is_sequence: bool,
    /// Set if the node is a character. Its joints directly follow it among the model's nodes.
    character_id: Option<ObjectId>,
}

/// A reference from one node to another, which may not have been converted yet.
#[derive(Clone, Copy)]
enum NodeReference {
    Link(UnresolvedLink),
    Occluder(ObjectId),
    Compass(ObjectId),
}

/// A model node that has geoms.
struct GeomUser {
    node_index: usize,
    list_index: usize,
}

pub struct TreeBuilder<'a> {
    objects: &'a ObjectTable<'a>,
    model: ModelData,
    states: StateConverter<'a>,
    skeletons: Skeletons,
    geom_lists: GeomListBuilder,
    geom_users: Vec<GeomUser>,
    /// The skin of each copy of each character, in the order of their nodes.
    skins: FxHashMap<ObjectId, Vec<Arc<Skin>>>,
    colliders: FxHashMap<ObjectId, Arc<Collider>>,
    clip_names: FxHashSet<SmolStr>,
    converted_bundle_ids: FxHashSet<ObjectId>,
    /// The first model node of each node, which is the one that references to it resolve to.
    node_indices: FxHashMap<ObjectId, usize>,
    /// Each reference, with the index of the node that has it.
    references: Vec<(usize, NodeReference)>,
}

impl<'a> TreeBuilder<'a> {
    pub fn build_model(objects: &'a ObjectTable<'a>, root_id: ObjectId) -> LoadResult<ModelData> {
        let mut model = ModelData::new("");
        model.nodes.clear();
        let mut builder = Self {
            objects,
            model,
            states: StateConverter::new(objects)?,
            skeletons: Skeletons::build(objects)?,
            geom_lists: GeomListBuilder::default(),
            geom_users: Vec::new(),
            skins: FxHashMap::default(),
            colliders: FxHashMap::default(),
            clip_names: FxHashSet::default(),
            converted_bundle_ids: FxHashSet::default(),
            node_indices: FxHashMap::default(),
            references: Vec::new(),
        };
        builder.add_subtree(root_id)?;
        builder.resolve_references()?;
        builder.assign_geoms()?;
        builder.warn_parented_fog();
        Ok(builder.model)
    }

    /// Panda3D measures linear fog in the space of its node's parent, if it has one.
    fn warn_parented_fog(&self) {
        let is_parented_linear_fog = |fog_id: &ObjectId| {
            self.node_indices.get(fog_id).is_some_and(|&node_index| node_index != 0)
                && matches!(self.objects.get::<PandaNode>(*fog_id), Ok(PandaNode { content: NodeContent::Fog(fog), .. }) if fog.mode == FogMode::Linear)
        };
        let mut attributes = self.objects.iter_objects::<RenderAttrib>();
        if attributes.any(|(_, attribute)| matches!(attribute, RenderAttrib::Fog(id) if is_parented_linear_fog(id))) {
            self.objects.warn_unsupported("the parent of a linear `Fog`");
        }
    }

    /// Adds the root, or a subtree under the root.
    fn add_subtree(&mut self, root_id: ObjectId) -> LoadResult<()> {
        let objects = self.objects;
        let root_scope = NodeScope { first_stashed_index: usize::MAX, ..NodeScope::default() };
        objects.traverse_hierarchy(root_id, root_scope, |node_id, sibling_index, parent_scope| {
            let Some(source) = objects.get_optional::<PandaNode>(node_id)? else { return Ok(None) };
            let is_stashed = sibling_index >= parent_scope.first_stashed_index;
            if is_stashed && parent_scope.is_sequence {
                objects.warn_unsupported("a stashed child of a `SequenceNode`");
                return Ok(None);
            }
            let scope = self.convert_node(node_id, source, parent_scope)?;
            self.model.nodes[scope.node_index].is_hidden |= is_stashed;
            Ok(Some((scope, &source.child_ids[..])))
        })
    }

    fn add_node(&mut self, node: ModelNode) -> LoadResult<usize> {
        limits::check_node_count(self.model.nodes.len() + 1)?;
        self.objects.context.reserve_tag_memory(&node)?;
        Ok(self.model.add_node(node))
    }

    fn convert_node(
        &mut self,
        node_id: ObjectId,
        source: &PandaNode,
        parent_scope: &NodeScope,
    ) -> LoadResult<NodeScope> {
        let objects = self.objects;
        let converted_state = self.states.convert_state(source.state_id)?;
        let (state, mut attributes) =
            converted_state.compose_state(objects, parent_scope.attributes, parent_scope.is_decal_base.into())?;
        let hidden_mask = source.control_mask & !source.show_mask;
        let is_collider = matches!(source.content, NodeContent::Collider { .. });
        let mut node = ModelNode {
            name: source.name.clone(),
            parent: parent_scope.node_index,
            transform: objects
                .get_optional(source.transform_id)?
                .map_or(Transform::IDENTITY, |state: &TransformState| state.transform),
            state,
            tags: source.tags.clone(),
            // Panda3D hides a collision node so that its solids are not drawn.
            is_hidden: hidden_mask & PandaNode::OVERALL_BIT != 0 && !(is_collider && source.child_ids.is_empty()),
            hidden_mask: hidden_mask & !PandaNode::OVERALL_BIT,
            ..ModelNode::default()
        };
        attributes.is_mirrored ^= node.transform.scale.product() < 0.0;
        match source.control_mask & source.show_mask {
            0 => {}
            mask => {
                node.effects_mut().show_through_mask = if mask & PandaNode::OVERALL_BIT != 0 { u32::MAX } else { mask }
            }
        }
        // Panda3D copies a joint's transform to the nodes that expose it. Here they become its children.
        let skeleton = parent_scope.character_id.map(|id| &self.skeletons.by_character[&id]);
        if let Some(joint_index) = skeleton.and_then(|skeleton| skeleton.exposed_nodes.get(&node_id)) {
            node.parent += joint_index;
            node.transform = Transform::IDENTITY;
        }
        let node_index = self.add_node(node)?;
        self.references.extend(converted_state.links.iter().map(|&link| (node_index, NodeReference::Link(link))));
        let mut scope = NodeScope {
            node_index,
            attributes,
            first_stashed_index: source.first_stashed_index,
            ..NodeScope::default()
        };
        self.apply_effects(source.effects_id, &mut scope)?;
        self.apply_content(node_id, source, &mut scope)?;
        self.node_indices.entry(node_id).or_insert(node_index);
        Ok(scope)
    }

    fn apply_effects(&mut self, effects_id: ObjectId, scope: &mut NodeScope) -> LoadResult<()> {
        let objects = self.objects;
        let Some(RenderEffects { effect_ids }) = objects.get_optional(effects_id)? else { return Ok(()) };
        objects.context.reserve_memory(effect_ids.len(), size_of::<ModelNode>())?;
        let node = &mut self.model.nodes[scope.node_index];
        for &effect_id in effect_ids {
            match objects.get_optional(effect_id)? {
                Some(&RenderEffect::Billboard { billboard, is_exact }) => {
                    node.billboard = billboard;
                    if !is_exact {
                        objects.warn_unsupported("the offset, target or up vector of a `BillboardEffect`");
                    }
                }
                Some(&RenderEffect::Scissor(Some([left, right, bottom, top]))) => {
                    node.state.set_scissor(left, right, bottom, top);
                }
                Some(RenderEffect::Scissor(None)) => objects.warn_unsupported("a `ScissorEffect` around points"),
                Some(&RenderEffect::Compass { properties, reference_id }) => {
                    node.effects_mut().compass = Some(properties);
                    if !reference_id.is_null() {
                        self.references.push((scope.node_index, NodeReference::Compass(reference_id)));
                    }
                }
                Some(RenderEffect::Occluders(occluder_ids)) => {
                    objects.context.reserve_memory(occluder_ids.len(), size_of::<[NodeReference; 4]>())?;
                    self.references
                        .extend(occluder_ids.iter().map(|&id| (scope.node_index, NodeReference::Occluder(id))));
                }
                Some(RenderEffect::Decal) => scope.is_decal_base = true,
                None => {}
            }
        }
        Ok(())
    }

    fn apply_content(&mut self, node_id: ObjectId, source: &PandaNode, scope: &mut NodeScope) -> LoadResult<()> {
        let objects = self.objects;
        let node_index = scope.node_index;
        match &source.content {
            NodeContent::None | NodeContent::Fog(_) => {}
            NodeContent::Geoms(entries) => {
                let list_index =
                    self.geom_lists.add_list(objects, &mut self.states, node_id, entries, scope.attributes)?;
                self.geom_users.push(GeomUser { node_index, list_index });
            }
            NodeContent::Selector(selector) => {
                if let ChildSelector::Lod(switches) = &**selector {
                    objects.context.reserve_memory(switches.ranges.len(), size_of::<[f32; 2]>())?;
                }
                self.model.nodes[node_index].selector = Some(selector.clone());
            }
            NodeContent::PlayingSequence { selector, loop_frame_count } => {
                let child_count = source.first_stashed_index;
                if *loop_frame_count != Some(child_count as f32) {
                    objects.warn_unsupported("the play mode or frame range of a `SequenceNode`");
                }
                scope.is_sequence = true;
                self.model.nodes[node_index].selector = Some(selector.clone());
            }
            NodeContent::Camera(fields) => {
                let LensObject { mut lens, view_transform } =
                    objects.get_optional(fields.lens_id)?.copied().unwrap_or_default();
                lens.projection = match lens.projection {
                    Projection::Fov(degrees) => Projection::FitFov(degrees),
                    Projection::FilmSize(size) => Projection::FitFilmSize(size),
                    projection => projection,
                };
                let converted_state = self.states.convert_state(fields.initial_state_id)?;
                let (initial_state, _) = converted_state.compose_state(objects, InheritedAttributes::default(), 0)?;
                let camera =
                    Camera { mask: fields.mask, initial_state, lod_scale: fields.lod_scale, ..Camera::new(lens) };
                let node = self.get_offset_node(node_id, source, node_index, view_transform)?;
                node.lens = Some(lens);
                node.camera = Some(camera.into());
            }
            NodeContent::Light(fields) => {
                let (light, offset) = fields.resolve_lens(objects)?;
                let node = self.get_offset_node(node_id, source, node_index, offset)?;
                node.light = Some(light.into());
                // It shines only where a `LightAttrib` enables it.
                node.is_light_disabled = true;
            }
            NodeContent::Plane(plane) => self.model.nodes[node_index].plane = Some((*plane).into()),
            NodeContent::UvScroll(speeds) => self.model.nodes[node_index].effects_mut().uv_scroll = Some(*speeds),
            NodeContent::Occluder(vertices) | NodeContent::Portal(vertices) => {
                objects.context.reserve_memory(vertices.len(), size_of::<Vec3>())?;
                let effects = self.model.nodes[node_index].effects_mut();
                match source.content {
                    NodeContent::Occluder(_) => effects.occluder = Some(Occluder::new(vertices.iter().copied())),
                    _ => effects.portal = Some(Portal::new(vertices.iter().copied())),
                }
            }
            NodeContent::Character { .. } => {
                scope.character_id = Some(node_id);
                self.add_skeleton(node_id, node_index)?;
            }
            NodeContent::Animation { bundle_id } => self.add_clip(*bundle_id, &source.name)?,
            NodeContent::Collider { solid_ids, from_mask } => {
                let collider = match self.colliders.entry(node_id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let solids = convert_solids(objects, solid_ids)?;
                        entry.insert(
                            Collider { solids, from_mask: *from_mask, into_mask: source.into_collide_mask }.into(),
                        )
                    }
                };
                self.model.nodes[node_index].collider = Some(collider.clone());
            }
        }
        Ok(())
    }

    /// Returns the node for a camera or a light that is at `offset` relative to the node at `node_index`. That
    /// is a new child, if the offset would otherwise move other children. References to `node_id` resolve to it.
    fn get_offset_node(
        &mut self,
        node_id: ObjectId,
        source: &PandaNode,
        mut node_index: usize,
        offset: Option<Transform>,
    ) -> LoadResult<&mut ModelNode> {
        self.objects.context.reserve_memory(1, size_of::<Camera>() + size_of::<Light>())?;
        match offset {
            Some(offset) if source.child_ids.is_empty() => {
                let transform = &mut self.model.nodes[node_index].transform;
                *transform = (transform.to_affine() * offset.to_affine()).into();
            }
            Some(transform) => {
                let name = source.name.clone();
                node_index =
                    self.add_node(ModelNode { name, parent: node_index, transform, ..ModelNode::default() })?;
            }
            None => {}
        }
        self.node_indices.entry(node_id).or_insert(node_index);
        Ok(&mut self.model.nodes[node_index])
    }

    fn add_skeleton(&mut self, character_id: ObjectId, character_index: usize) -> LoadResult<()> {
        let skeleton = &self.skeletons.by_character[&character_id];
        limits::check_node_count(self.model.nodes.len() + skeleton.nodes.len())?;
        let copy_joint = |joint: &ModelNode| ModelNode { parent: character_index + joint.parent, ..joint.clone() };
        self.model.nodes.extend(skeleton.nodes.iter().map(copy_joint));
        let joints = (character_index..self.model.nodes.len()).collect();
        let skin = Skin { joints, inverse_binds: skeleton.inverse_binds.clone() };
        self.skins.entry(character_id).or_default().push(skin.into());
        Ok(())
    }

    fn add_clip(&mut self, bundle_id: ObjectId, name: &SmolStr) -> LoadResult<()> {
        if self.converted_bundle_ids.insert(bundle_id) {
            let is_unique = self.clip_names.insert(name.clone());
            let name = if is_unique { name.clone() } else { format_smolstr!("{name}.{}", self.model.clips.len()) };
            self.model.clips.extend(build_clip(self.objects, bundle_id, &name)?);
        }
        Ok(())
    }

    /// A light, a plane or an occluder may be outside the tree, and is then added under the root.
    fn resolve_references(&mut self) -> LoadResult<()> {
        while let Some((node_index, reference)) = self.references.pop() {
            let (NodeReference::Link(UnresolvedLink { target_id, .. })
            | NodeReference::Occluder(target_id)
            | NodeReference::Compass(target_id)) = reference;
            if !self.node_indices.contains_key(&target_id) && !matches!(reference, NodeReference::Compass(_)) {
                self.add_subtree(target_id)?;
            }
            let Some(&target_index) = self.node_indices.get(&target_id) else {
                self.objects.warn_unsupported("a reference to a node outside the model");
                continue;
            };
            let node = &mut self.model.nodes[node_index];
            match reference {
                NodeReference::Link(UnresolvedLink { kind, is_enabled, priority, .. }) => {
                    node.links.push(NodeLink { kind, target_index, is_enabled, priority });
                }
                NodeReference::Occluder(_) => node.effects_mut().enabled_occluders.push(target_index),
                NodeReference::Compass(_) => node.effects_mut().compass_reference = Some(target_index),
            }
        }
        Ok(())
    }

    /// Returns the skin of the copy of a character that last precedes the node at `node_index`, or else of the first.
    fn find_skin(&self, character_id: ObjectId, node_index: usize) -> Option<Arc<Skin>> {
        let skins = self.skins.get(&character_id)?;
        Some(skins[skins.partition_point(|skin| skin.joints[0] <= node_index).saturating_sub(1)].clone())
    }

    fn assign_geoms(&mut self) -> LoadResult<()> {
        let lists = std::mem::take(&mut self.geom_lists).build_lists(self.objects, &self.skeletons)?;
        for GeomUser { node_index, list_index } in std::mem::take(&mut self.geom_users) {
            for (group_index, group) in lists[list_index].iter().enumerate() {
                let mut target_index = node_index;
                if group_index > 0 {
                    let name = self.model.nodes[node_index].name.clone();
                    target_index = self.add_node(ModelNode { name, parent: node_index, ..ModelNode::default() })?;
                }
                let skin = group.character_id.and_then(|id| self.find_skin(id, node_index));
                // Each node has its own joint matrices and morph weights.
                let pose_size = skin.as_ref().map_or(0, |skin| skin.joints.len()) + group.morph_weights.len();
                self.objects.context.reserve_memory(pose_size, size_of::<Transform>())?;
                let node = &mut self.model.nodes[target_index];
                node.geoms = group.geoms.clone();
                node.morph_weights.clone_from(&group.morph_weights);
                node.skin_space = skin.as_ref().map(|skin| skin.joints[0]);
                node.skin = skin;
            }
        }
        Ok(())
    }
}
