//! The data stored for each node.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::collision::Collider;
use super::instances::InstanceLink;
use super::{Camera, ChildSelector, Geom, Light, NodeEffects, NodeId};
use crate::interface::names::{SPRITE_FRAME_INPUT, particles};
use crate::math::{Bounds, Vec4};
use crate::state::{AttributeKey, RenderAttribute, State};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct NodeFlags: u8 {
        /// The node is in the change log's `structure_changed` list.
        const STRUCTURE_CHANGED = 1;
        /// The node is in the change log's `unlinked` list.
        const UNLINKED = 1 << 1;
        /// The node belongs to a model or controls a joint, so the model registry is notified of copies and removals.
        const RIGGED = 1 << 2;
        /// The node is in the change log's `visibility_changed` list.
        const VISIBILITY_CHANGED = 1 << 3;
        /// The net transform of a node with a compass depends on this node's.
        const COMPASS_REFERENCE = 1 << 4;
        /// A portal leads to the node.
        const PORTAL_CELL = 1 << 5;
        /// A descendant shows through or is a portal's cell. It is valid after `Scene::update_node_effects`.
        const MAY_HAVE_VISIBLE_DESCENDANT = 1 << 6;
        /// An extension refers to the node or to one of its instances, so it is notified of copies and removals.
        const HAS_EXTENSION = 1 << 7;
    }
}

/// How a node rotates to face the camera. The rotation applies between the node's translation and its own rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Billboard {
    /// Rotates only about the parent's Z axis, as for a tree.
    Axis,
    /// Stays parallel to the image plane, and upright in it.
    PointEye,
    /// Faces the camera's position, with its top towards the parent's +Z.
    PointWorld,
}

/// The links from a node to its parent, children and siblings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeLinks {
    pub parent: Option<NodeId>,
    pub first_child: Option<NodeId>,
    /// Circular: for the first child, this is the last child.
    pub(super) previous_sibling: NodeId,
    pub next_sibling: Option<NodeId>,
    /// Increases from each sibling to the next.
    pub sibling_order: u64,
}

/// Everything about a node but its transforms. The field order is fixed, so that a search touches few cache lines.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Node {
    pub name: SmolStr,
    pub links: NodeLinks,
    pub flags: Cell<NodeFlags>,
    pub billboard: Option<Billboard>,
    /// The bit mask of the attribute keys whose uniform data changed since the change log was last taken.
    pub(super) dirty_uniform_mask: u32,
    pub state: State,
    /// Copies share both the list and each geom. Nodes with the same `Arc<Geom>` share its uniform data.
    pub geoms: Option<Arc<[Arc<Geom>]>>,
    pub(super) extras: Option<Box<NodeExtras>>,
}

/// Rarely used node data, boxed to keep [`Node`] small.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeExtras {
    /// The camera mask bits that are cleared for this node and its descendants.
    pub hidden_mask: u32,
    pub tags: BTreeMap<SmolStr, String>,
    /// The bounds from `set_bounds`.
    pub bounds: Option<Bounds>,
    /// The bounds of the node's skinned or morphed meshes in their current pose.
    pub pose_bounds: Option<Bounds>,
    pub camera: Option<Box<Camera>>,
    pub light: Option<Box<Light>>,
    pub collider: Option<Arc<Collider>>,
    /// The numbers of work groups of a compute node.
    #[expect(clippy::box_collection, reason = "it keeps this struct small")]
    pub dispatches: Option<Box<Vec<[u32; 3]>>>,
    pub plane: Option<Vec4>,
    pub selector: Option<Box<ChildSelector>>,
    pub effects: Option<Box<NodeEffects>>,
    /// At most one value of each type, in the same order for all instances.
    pub user_data: Vec<Arc<dyn Any + Send + Sync>>,
    /// The aspect ratio of the viewport that this node's camera last rendered.
    pub aspect_ratio: Cell<Option<f32>>,
    pub(super) instance_link: Option<InstanceLink>,
}

/// Returns the hash by which a search finds the nodes called `name`.
pub(super) fn hash_name(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

impl Node {
    pub fn new(name: &str) -> Self {
        Self {
            links: NodeLinks::default(),
            name: name.into(),
            flags: Cell::new(NodeFlags::empty()),
            billboard: None,
            dirty_uniform_mask: 0,
            state: State::new(),
            geoms: None,
            extras: None,
        }
    }

    /// Returns a copy that has no links and belongs to no instance ring.
    pub fn clone_unlinked(&self) -> Self {
        Self {
            name: self.name.clone(),
            billboard: self.billboard,
            flags: Cell::new(self.flags.get() & (NodeFlags::RIGGED | NodeFlags::HAS_EXTENSION)),
            state: self.state.clone(),
            geoms: self.geoms.clone(),
            extras: self.extras().map(|extras| Box::new(NodeExtras { instance_link: None, ..extras.clone() })),
            ..Self::new("")
        }
    }

    #[inline]
    pub fn geoms(&self) -> &[Arc<Geom>] {
        self.geoms.as_deref().unwrap_or_default()
    }

    /// Returns the union of the bounding boxes of the node's meshes, in the node's space.
    pub fn compute_mesh_bounds(&self) -> Bounds {
        self.geoms().iter().map(|geom| geom.mesh.data().bounds()).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Returns the bounds of what the node itself draws, in its own space.
    pub fn compute_own_bounds(&self) -> Bounds {
        let bounds = self.get_bounds_override().or_else(|| self.get_sprite_bounds());
        bounds.unwrap_or_else(|| self.compute_mesh_bounds())
    }

    /// Whether the node's mesh is drawn at the particles of an emitter, instead of at the node.
    pub fn draws_particles(&self) -> bool {
        self.state.get_attribute(&AttributeKey::Input(particles::DATA_INPUT.into())).is_some()
    }

    /// Returns the rectangle to which the vertex stage scales the node's unit square, if the node is a sprite.
    pub fn get_sprite_bounds(&self) -> Option<Bounds> {
        let frame = self.state.get_attribute(&AttributeKey::Input(SPRITE_FRAME_INPUT.into()))?;
        let &[left, top, width, height] = frame.uniform_data.first().filter(|_| self.geoms.is_some())?;
        Some(Bounds::new([left, top, 0.0], [left + width, top + height, 0.0]))
    }

    #[inline]
    pub fn extras(&self) -> Option<&NodeExtras> {
        self.extras.as_deref()
    }

    /// Returns the bounds that replace those of the node's meshes.
    #[inline]
    pub fn get_bounds_override(&self) -> Option<Bounds> {
        self.extras().and_then(|extras| extras.bounds.or(extras.pose_bounds))
    }

    pub fn hidden_mask(&self) -> u32 {
        self.extras().map_or(0, |extras| extras.hidden_mask)
    }

    pub fn selector(&self) -> Option<&ChildSelector> {
        self.extras()?.selector.as_deref()
    }

    #[inline]
    pub fn collider(&self) -> Option<&Arc<Collider>> {
        self.extras()?.collider.as_ref()
    }

    #[inline]
    pub fn effects(&self) -> Option<&NodeEffects> {
        self.extras()?.effects.as_deref()
    }

    pub fn effects_mut(&mut self) -> &mut NodeEffects {
        self.extras_mut().effects.get_or_insert_default()
    }

    /// Returns the attribute at `index` among those of the node's state, followed by those that its effects produce.
    #[inline]
    pub fn get_attribute_at(&self, index: usize) -> &RenderAttribute {
        self.state
            .attributes
            .get(index)
            .unwrap_or_else(|| self.get_effect_attribute(index - self.state.attributes.len()))
    }

    #[inline(never)]
    fn get_effect_attribute(&self, index: usize) -> &RenderAttribute {
        &self.effects().expect("only effects have attributes beyond those of the state").state.attributes[index]
    }

    pub fn extras_mut(&mut self) -> &mut NodeExtras {
        self.extras.get_or_insert_default()
    }

    #[inline]
    pub fn has_flag(&self, flag: NodeFlags) -> bool {
        self.flags.get().contains(flag)
    }

    /// Sets `flag`, and returns whether it was clear.
    #[inline]
    pub fn set_flag(&self, flag: NodeFlags) -> bool {
        !self.flags.replace(self.flags.get() | flag).contains(flag)
    }

    /// Clears `flag`, and returns whether it was set.
    #[inline]
    pub fn clear_flag(&self, flag: NodeFlags) -> bool {
        self.flags.replace(self.flags.get() - flag).contains(flag)
    }
}
