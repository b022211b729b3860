//! Routes each primitive of an egg group to its node, and to the collider that it belongs to.

use super::{GroupReader, GroupScope, OpenGroup};
use crate::asset::MAX_PATCH_SIZE;
use crate::load::egg::builder::Tessellation;
use crate::load::egg::materials::StateKey;
use crate::load::egg::nurbs::tessellate_nurbs;
use crate::load::egg::polygons::{GeometryTarget, has_translucent_color};
use crate::load::egg::syntax::{Entry, Tag};
use crate::load::egg::vertices::Vertex;
use crate::load::error::LoadResult;
use crate::scene::ModelNode;

impl<'a> GroupReader<'a> {
    pub(super) fn add_primitive(&mut self, entry: Entry<'a>, group: &OpenGroup<'a>) -> LoadResult<()> {
        let context = self.context;
        let scope = &group.scope;
        let mut vertices = std::mem::take(&mut self.scratch_vertices);
        self.pools.resolve_primitive(entry, &mut vertices)?;
        let is_translucent = has_translucent_color(entry, &vertices)?;
        let state_key = self.definitions.read_state_key(context, entry, scope.render_modes, is_translucent)?;
        if matches!(entry.tag(), Tag::NurbsCurve | Tag::NurbsSurface) {
            self.add_nurbs(entry, &vertices, &scope.target, state_key)?;
        } else if entry.tag() == Tag::Patch && !(1..=MAX_PATCH_SIZE).contains(&vertices.len()) {
            context.add_warning(format_args!(
                "patches of {} vertices are ignored; the limit is {MAX_PATCH_SIZE}",
                vertices.len()
            ));
        } else {
            if let Some(collider_index) = scope.collider_index {
                let collider = &mut self.builder.colliders[collider_index];
                let mut transform = scope.target.vertex_transform;
                if collider.node_index != scope.target.node_index {
                    transform = collider.model_to_node * scope.node_to_model * transform;
                }
                collider.add_primitive(context, &mut self.splitter, entry, &vertices, group.entry.id, transform)?;
            }
            let node_index = self.select_node(entry, scope, state_key.render_modes.is_hidden == Some(true));
            let target = GeometryTarget { node_index, ..scope.target };
            self.builder.batch_builder.add_primitive(
                context,
                &mut self.splitter,
                entry,
                &vertices,
                target,
                state_key,
            )?;
        }
        self.scratch_vertices = vertices;
        Ok(())
    }

    /// Returns the index of the node that draws `primitive`. It is a child of the group's node if the primitive is
    /// hidden, is a frame of a switch, or has a name that is kept.
    fn select_node(&mut self, primitive: Entry<'a>, scope: &GroupScope, is_hidden: bool) -> usize {
        let parent = scope.target.node_index;
        let mut add_child = |name: &str| {
            self.builder.model.add_node(ModelNode { name: name.into(), parent, is_hidden, ..ModelNode::default() })
        };
        if scope.is_switch {
            return add_child(primitive.name());
        }
        let name = if scope.keeps_primitive_names { primitive.name() } else { "" };
        // Exporters number their polygons.
        let name = if name.starts_with(|character: char| character.is_ascii_digit()) { "" } else { name };
        if name.is_empty() && !is_hidden {
            return parent;
        }
        *self.primitive_nodes.entry((parent, name, is_hidden)).or_insert_with(|| add_child(name))
    }

    /// A curve is a motion path, which Panda3D does not draw, so its node is hidden.
    fn add_nurbs(
        &mut self,
        entry: Entry,
        vertices: &[Vertex],
        target: &GeometryTarget,
        state_key: StateKey,
    ) -> LoadResult<()> {
        let mesh =
            tessellate_nurbs(self.context, self.syntax, entry, vertices, target.vertex_transform, target.is_mirrored)?;
        let node_index = self.builder.model.add_node(ModelNode {
            name: entry.name().into(),
            parent: target.node_index,
            is_hidden: entry.tag() == Tag::NurbsCurve || state_key.render_modes.is_hidden == Some(true),
            ..ModelNode::default()
        });
        self.builder.tessellations.push(Tessellation {
            node_index,
            mesh,
            state_key,
            is_two_sided: entry.is_two_sided(),
        });
        Ok(())
    }
}
