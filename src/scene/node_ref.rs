//! [`NodeRef`], a read-only view of a node. Its results are always up to date.
//!
//! Its transform getters are in [`transform`](super::transform), its searches in [`find`](super::find), and its render
//! state getters in [`GetState`].

use std::fmt::Write;

use smallvec::SmallVec;

use super::node::NodeExtras;
use super::{Billboard, Camera, ChildSelector, Geom, InheritedProperties, Light, Node, NodeId, Scene};
use crate::asset::column_name;
use crate::math::{Affine, Bounds, Lens, Transform, Vec4};
use crate::state::{GetState, State};

/// A read-only view of one node.
#[derive(Clone, Copy, Debug)]
pub struct NodeRef<'a> {
    pub(super) scene: &'a Scene,
    pub(super) id: NodeId,
    /// The node whose space transforms are relative to, or `None` for the parent.
    pub(super) reference_node: Option<NodeId>,
}

impl<'a> NodeRef<'a> {
    #[inline]
    pub(super) fn new(scene: &'a Scene, id: NodeId) -> Self {
        Self { scene, id, reference_node: None }
    }

    fn get_node(&self) -> &'a Node {
        &self.scene.nodes[self.id]
    }

    fn get_extras(&self) -> Option<&'a NodeExtras> {
        self.get_node().extras()
    }

    /// Yields the path from the root down to this node.
    fn iter_path(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let scene = self.scene;
        scene.iter_ancestors(self.id).collect::<SmallVec<_, 16>>().into_iter().rev().map(move |id| &scene.nodes[id])
    }

    /// The node's id.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The node's name.
    pub fn get_name(&self) -> &'a str {
        &self.get_node().name
    }

    /// The names from the root down to the node, joined by `/`.
    pub fn get_path(&self) -> String {
        self.iter_path().map(|node| node.name.as_str()).collect::<Vec<_>>().join("/")
    }

    /// The parent, unless the node is a root.
    pub fn get_parent(&self) -> Option<NodeId> {
        self.scene.get_parent(self.id)
    }

    /// The root of the node's tree.
    pub fn get_top(&self) -> NodeId {
        self.scene.iter_ancestors(self.id).last().unwrap_or(self.id)
    }

    /// The children, in order.
    pub fn get_children(&self) -> impl Iterator<Item = NodeId> + use<'a> {
        self.scene.iter_children(self.id)
    }

    /// Whether `other` is this node or one of its descendants.
    pub fn is_ancestor_of(&self, other: NodeId) -> bool {
        self.scene.contains(other) && self.scene.iter_ancestors(other).any(|id| id == self.id)
    }

    /// Whether `other` is this node or an instance of it.
    pub fn is_same_node(&self, other: NodeId) -> bool {
        self.scene.contains(other) && self.scene.is_same_node(self.id, other)
    }

    /// Whether the node or its ancestors hide it from every camera mask bit.
    pub fn is_hidden(&self) -> bool {
        self.is_hidden_from(u32::MAX)
    }

    /// Whether the node or its ancestors hide it from a camera with `mask`.
    pub fn is_hidden_from(&self, mask: u32) -> bool {
        !self.iter_path().fold(InheritedProperties::new(mask), InheritedProperties::apply_visibility).is_visible()
    }

    /// The value of the tag `key` on this node.
    pub fn get_tag(&self, key: &str) -> Option<&'a str> {
        self.get_extras()?.tags.get(key).map(String::as_str)
    }

    /// The keys and values of this node's tags, sorted by key.
    pub fn get_tags(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.get_extras().into_iter().flat_map(|extras| &extras.tags).map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The nearest node that has the tag `key`, among this node and its ancestors.
    pub fn find_net_tag(&self, key: &str) -> Option<NodeId> {
        self.scene.iter_ancestors(self.id).find(|&id| self.scene.get(id).get_tag(key).is_some())
    }

    /// The value of the tag `key` on the node that [`find_net_tag`](Self::find_net_tag) returns.
    pub fn get_net_tag(&self, key: &str) -> Option<&'a str> {
        self.scene.get(self.find_net_tag(key)?).get_tag(key)
    }

    /// The geoms of this node, without those of its descendants.
    pub fn get_geoms(&self) -> impl Iterator<Item = &'a Geom> + use<'a> {
        self.get_node().geoms().iter().map(|geom| &**geom)
    }

    /// The node's billboard mode.
    pub fn get_billboard(&self) -> Option<Billboard> {
        self.scene.nodes[self.id].billboard
    }

    /// The node's camera.
    pub fn get_camera(&self) -> Option<&'a Camera> {
        self.get_extras()?.camera.as_deref()
    }

    /// The node's light.
    pub fn get_light(&self) -> Option<&'a Light> {
        self.get_extras()?.light.as_deref()
    }

    /// The lens of the node's light, or else of its camera.
    pub fn get_lens(&self) -> Option<Lens> {
        self.get_light().map(|light| light.lens).or_else(|| Some(self.get_camera()?.lens))
    }

    /// The node's clip plane.
    pub fn get_plane(&self) -> Option<Vec4> {
        self.get_extras()?.plane
    }

    /// The node's state composed with that of its ancestors.
    pub fn get_net_state(&self) -> State {
        self.iter_path().fold(State::new(), |parent_state, node| parent_state.compose(&node.state))
    }

    /// A bounding box of the subtree, in the parent's space. It is the union of the meshes' boxes and of explicit
    /// bounds, so it is fast but conservative.
    pub fn get_bounds(&self) -> Bounds {
        self.compute_subtree_bounds(|node, transform| node.compute_own_bounds().transform_by(transform))
    }

    /// The smallest box around the vertices of the subtree, in the parent's space. Skinning and shaders are ignored.
    pub fn get_tight_bounds(&self) -> Bounds {
        self.compute_subtree_bounds(|node, transform| {
            if let Some(bounds) = node.get_sprite_bounds() {
                return bounds.transform_by(transform);
            }
            let compute_geom_bounds = |geom: &Geom| {
                let mesh = geom.mesh.data();
                let positions = mesh.column(column_name::VERTEX)?.iter_vectors();
                Some(Bounds::from_points(positions.map(|position| transform.transform_point(position))))
            };
            node.geoms().iter().filter_map(|geom| compute_geom_bounds(geom)).fold(Bounds::EMPTY, Bounds::union)
        })
    }

    fn compute_subtree_bounds(&self, get_node_bounds: impl Fn(&Node, &Affine) -> Bounds) -> Bounds {
        let mut transform_stack = Vec::<Affine>::new();
        let mut subtree_bounds = Bounds::EMPTY;
        for (id, depth) in self.scene.iter_subtree(self.id) {
            let node = &self.scene.nodes[id];
            transform_stack.truncate(depth);
            transform_stack.push(transform_stack.last().map_or_else(
                || self.get_node_to_reference(),
                |&parent_transform| parent_transform * self.scene.transforms.get_local(id).to_affine(),
            ));
            subtree_bounds = subtree_bounds.union(get_node_bounds(node, &transform_stack[depth]));
        }
        subtree_bounds
    }

    /// Lists the subtree, with one line for each node.
    pub fn ls(&self) -> String {
        /// Deeper nodes show their depth as a number, so that the length of the text is linear in the node count.
        const MAX_INDENT_DEPTH: usize = 32;
        let mut text = String::new();
        for (id, depth) in self.scene.iter_subtree(self.id) {
            text.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT_DEPTH)));
            if depth > MAX_INDENT_DEPTH {
                _ = write!(text, "[{depth}] ");
            }
            _ = self.scene.get(id).write_description(&mut text);
        }
        text
    }

    fn write_description(&self, line: &mut String) -> std::fmt::Result {
        let node = self.get_node();
        write!(line, "{}", node.name.escape_debug())?;
        if self.get_camera().is_some() {
            line.push_str(" (camera)");
        }
        if self.get_light().is_some() {
            line.push_str(" (light)");
        }
        if self.get_occluder().is_some() {
            line.push_str(" (occluder)");
        }
        if self.get_portal().is_some() {
            line.push_str(" (portal)");
        }
        match node.selector() {
            Some(ChildSelector::Lod(_)) => line.push_str(" (LOD)"),
            Some(ChildSelector::Sequence(sequence)) if sequence.frame_rate == 0.0 => line.push_str(" (switch)"),
            Some(ChildSelector::Sequence(_)) => line.push_str(" (sequence)"),
            None => {}
        }
        if node.hidden_mask() != 0 {
            line.push_str(" (hidden)");
        }
        match node.geoms().len() {
            0 => {}
            1 => line.push_str(" (1 geom)"),
            geom_count => write!(line, " ({geom_count} geoms)")?,
        }
        let transform = self.scene.transforms.get_local(self.id);
        let identity = Transform::IDENTITY;
        let components = [
            ("pos", transform.pos, identity.pos),
            ("hpr", transform.hpr(), identity.hpr()),
            ("scale", transform.scale, identity.scale),
        ];
        for (name, value, _) in components.into_iter().filter(|(_, value, default)| value != default) {
            // Adding zero converts negative zero to positive zero.
            let rounded = value.map(|x| (x * 1000.0).round() / 1000.0 + 0.0);
            write!(line, " {name} {} {} {}", rounded.x, rounded.y, rounded.z)?;
        }
        self.get_tags().try_for_each(|(key, value)| write!(line, " {}={value:?}", key.escape_debug()))?;
        writeln!(line)
    }
}

impl GetState for NodeRef<'_> {
    fn get_state(&self) -> &State {
        &self.get_node().state
    }
}
