//! Makes the node of an egg group: its transform, and its role as a character, a joint, a collider, a portal, an
//! occluder, a switch, a sequence, a level of detail or a UV scroll.

use super::{CharacterScope, GroupReader, GroupScope, OpenGroup};
use crate::asset::Skin;
use crate::load::egg::attributes::GroupAttributes;
use crate::load::egg::collision::{ColliderBuilder, has_collide_flag};
use crate::load::egg::syntax::{Entry, Tag};
use crate::load::egg::transforms::read_transform;
use crate::load::error::LoadResult;
use crate::load::limits::{self, LimitError};
use crate::math::{Affine, Vec3};
use crate::scene::{ChildSelector, LodSwitches, ModelNode, Occluder, Portal, Sequence, UvScroll};

impl<'a> GroupReader<'a> {
    /// Adds the node of a group, if it gets one. Returns `None` if the group's entries are not read.
    pub(super) fn open_group(
        &mut self,
        entry: Entry<'a>,
        attributes: &GroupAttributes<'a>,
        parent_scope: &GroupScope,
    ) -> LoadResult<Option<OpenGroup<'a>>> {
        let mut scope = GroupScope {
            render_modes: parent_scope.render_modes.read_group_overrides(self.context, attributes)?,
            collide_masks: parent_scope.collide_masks.read_overrides(attributes)?,
            collider_index: parent_scope.collider_index.filter(|&index| self.builder.colliders[index].descends),
            is_switch: false,
            is_decal_base: attributes.has_scalar_flag("decal"),
            ..*parent_scope
        };
        scope.render_modes.decal_level += i32::from(parent_scope.is_decal_base);
        let read_tag = |entry: Entry| (entry.name().into(), entry.iter_values().collect::<Vec<_>>().join("\n").into());
        let mut node = ModelNode {
            name: entry.name().into(),
            tags: attributes.filter_entries(Tag::Label).map(read_tag).collect(),
            ..ModelNode::default()
        };
        let billboard = attributes.read_billboard();
        let has_local_vertices = entry.tag() == Tag::Instance
            || (billboard.is_some() && attributes.find_entry(Tag::BillboardCenter).is_none());
        let local_transform = self.read_group_transform(attributes, Tag::Transform)?;
        let is_in_character = scope.target.character_index.is_some();
        if is_in_character {
            // Vertices stay in the character's space, and its groups have no transforms.
            scope.character.group_transform =
                scope.character.group_transform * local_transform.unwrap_or(Affine::IDENTITY);
            if has_local_vertices {
                scope.target.vertex_transform = scope.character.group_transform * self.axis_transform;
                scope.target.vertex_space_id = entry.id;
            }
        } else {
            node.billboard = billboard;
            self.apply_transform(&mut node, &mut scope, local_transform, has_local_vertices);
        }

        let mut first_node_index = self.builder.model.nodes.len();
        if let Some(character_index) = scope.target.character_index.filter(|_| entry.tag() == Tag::Joint) {
            self.add_joint(node, attributes, character_index, local_transform.unwrap_or(Affine::IDENTITY), &mut scope)?;
        } else if scope.keeps_groups {
            node.parent = self.add_level_of_detail(attributes, parent_scope.target.node_index)?;
            first_node_index = self.builder.model.add_node(node);
            scope.target.node_index = first_node_index;
            scope.keeps_primitive_names = attributes.has_child_groups || attributes.has_flag(Tag::Model);
            if let Some(dart) = attributes.find_entry(Tag::Dart).filter(|dart| dart.is_enabled() && !is_in_character) {
                self.begin_character(dart, &mut scope);
            } else if !self.assign_role(entry, attributes, &mut scope)? {
                return Ok(None);
            }
        }
        Ok(Some(OpenGroup { entry, remaining_children: entry.iter_children(), scope, first_node_index }))
    }

    fn read_group_transform(&self, attributes: &GroupAttributes, tag: Tag) -> LoadResult<Option<Affine>> {
        let Some(entry) = attributes.find_entry(tag) else { return Ok(None) };
        Ok(Some(self.coordinate_system.convert_matrix(read_transform(entry)?)))
    }

    /// Gives `node` its transform. Unless vertices are local, they get the inverse, so that they do not move.
    fn apply_transform(
        &self,
        node: &mut ModelNode,
        scope: &mut GroupScope,
        transform: Option<Affine>,
        has_local_vertices: bool,
    ) {
        if has_local_vertices {
            scope.target.vertex_transform = self.axis_transform;
        }
        let Some(transform) = transform else { return };
        if !has_local_vertices {
            // A singular transform is dropped: it has no inverse, and the vertices are already in their final positions.
            let Some(inverse_transform) = transform.inverse() else { return };
            scope.target.vertex_transform = inverse_transform * scope.target.vertex_transform;
        }
        node.transform = transform.into();
        scope.node_to_model = scope.node_to_model * transform;
        scope.target.is_mirrored ^= transform.is_mirroring();
    }

    fn begin_character(&mut self, dart: Entry, scope: &mut GroupScope) {
        let node_index = scope.target.node_index;
        scope.target.character_index = Some(self.builder.skins.len());
        scope.character = CharacterScope::new(node_index);
        scope.keeps_groups = dart.to_keyword() == "structured";
        scope.keeps_primitive_names = true;
        self.builder.skins.push(Skin { joints: vec![node_index], inverse_binds: vec![Affine::IDENTITY] });
    }

    fn add_joint(
        &mut self,
        node: ModelNode,
        attributes: &GroupAttributes,
        character_index: usize,
        bind_transform: Affine,
        scope: &mut GroupScope,
    ) -> LoadResult<()> {
        let joint = ModelNode {
            parent: scope.character.joint_parent_index,
            transform: self.read_group_transform(attributes, Tag::DefaultPose)?.unwrap_or(bind_transform).into(),
            is_joint: true,
            is_instantiated: attributes.has_flag(Tag::Dcs),
            ..node
        };
        scope.character.joint_parent_index = self.builder.model.add_node(joint);
        scope.character.joint_transform = scope.character.joint_transform * bind_transform;
        let skin = &mut self.builder.skins[character_index];
        scope.target.joint_index = skin.joints.len() as u32;
        skin.joints.push(scope.character.joint_parent_index);
        skin.inverse_binds.push(scope.character.joint_transform.inverse().unwrap_or(Affine::IDENTITY));
        Ok(())
    }

    /// Returns the parent for the node of a group. Siblings whose `<SwitchCondition>` has one centre share a LOD node.
    fn add_level_of_detail(&mut self, attributes: &GroupAttributes, parent_index: usize) -> LoadResult<usize> {
        let condition = attributes.find_entry(Tag::SwitchCondition);
        let Some(distance) = condition.and_then(|condition| condition.find_child(Tag::Distance)) else {
            return Ok(parent_index);
        };
        let [far, near] = distance.parse_floats(2, [0.0; 2])?;
        let center =
            distance.find_child(Tag::Vertex).map_or(Ok([0.0; 3]), |vertex| vertex.parse_floats(3, [0.0; 3]))?;
        let model = &mut self.builder.model;
        let center_bits = center.map(|coordinate| (coordinate + 0.0).to_bits());
        let node_index = *self.lod_nodes.entry((parent_index, center_bits)).or_insert_with(|| {
            let switches =
                LodSwitches { center: self.axis_transform.transform_point(center.into()), ..LodSwitches::default() };
            let selector = Some(Box::new(ChildSelector::Lod(switches)));
            model.add_node(ModelNode { parent: parent_index, selector, ..ModelNode::default() })
        });
        if let Some(ChildSelector::Lod(switches)) = model.nodes[node_index].selector.as_deref_mut() {
            switches.ranges.push(near..far);
        }
        Ok(node_index)
    }

    /// Gives the group's node the first role that its attributes ask for. Returns whether its entries are read.
    fn assign_role(
        &mut self,
        group: Entry<'a>,
        attributes: &GroupAttributes<'a>,
        scope: &mut GroupScope,
    ) -> LoadResult<bool> {
        let node_index = scope.target.node_index;
        if let Some(entry) = attributes.find_entry(Tag::Collide)
            && let Some(collider) =
                ColliderBuilder::from_entry(self.context, entry, node_index, scope.node_to_model, scope.collide_masks)
        {
            self.builder.model.nodes[node_index].is_hidden = !has_collide_flag(entry, "keep");
            scope.collider_index = Some(self.builder.colliders.len());
            self.builder.colliders.push(collider);
        } else if attributes.has_scalar_flag("portal") {
            let (vertices, _) = self.read_first_polygon(group, scope)?;
            self.builder.model.nodes[node_index].effects_mut().portal = Some(Portal::new(vertices));
            return Ok(false);
        } else if attributes.has_scalar_flag("occluder") {
            let (vertices, double_sided) = self.read_first_polygon(group, scope)?;
            let occluder = Occluder { double_sided, ..Occluder::new(vertices) };
            self.builder.model.nodes[node_index].effects_mut().occluder = Some(occluder);
            return Ok(false);
        } else if attributes.has_scalar_flag("polylight") {
            self.context.add_warning(format_args!("the polylight `{:.40}` becomes an empty node", group.name()));
            return Ok(false);
        } else if attributes.has_flag(Tag::Switch) {
            let frame_rate = Some(attributes.parse_float("fps")?).filter(|rate| rate.is_finite()).unwrap_or(0.0);
            let sequence = Sequence { frame_rate, ..Sequence::default() };
            self.builder.model.nodes[node_index].selector = Some(Box::new(ChildSelector::Sequence(sequence)));
            scope.is_switch = true;
        } else {
            let uv_scroll = UvScroll {
                u_speed: attributes.parse_float("scroll-u")?,
                v_speed: attributes.parse_float("scroll-v")?,
                w_speed: attributes.parse_float("scroll-w")?,
                r_speed: attributes.parse_float("scroll-r")?,
            };
            if uv_scroll != UvScroll::default() {
                self.builder.model.nodes[node_index].effects_mut().uv_scroll = Some(uv_scroll);
            }
        }
        Ok(true)
    }

    /// Returns the vertices of the first polygon of `group`, in its node's space, and whether it is two-sided.
    fn read_first_polygon(&self, group: Entry, scope: &GroupScope) -> LoadResult<(Vec<Vec3>, bool)> {
        let nested_polygon = || group.iter_descendants().find(|entry| entry.tag() == Tag::Polygon);
        let Some(polygon) = group.find_child(Tag::Polygon).or_else(nested_polygon) else {
            self.context.add_warning(format_args!("the portal or occluder `{:.40}` has no polygon", group.name()));
            return Ok((Vec::new(), false));
        };
        let mut vertices = Vec::new();
        self.pools.resolve_primitive(polygon, &mut vertices)?;
        if vertices.len() > limits::MAX_POLYGON_VERTICES {
            return Err(polygon.locate_error(LimitError::PolygonVertices { vertex_count: vertices.len() }));
        }
        let transform = scope.target.vertex_transform;
        let positions = vertices.iter().map(|vertex| transform.transform_point(vertex.position.into()));
        Ok((positions.collect(), polygon.is_two_sided()))
    }
}
