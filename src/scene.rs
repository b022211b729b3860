//! The scene graph, and the passes that render it.
//!
//! The graph is a strict tree: every node has at most one parent, so a [`NodeId`] identifies a whole path, as Panda3D's
//! `NodePath` does. No tree operation recurses, so the depth is limited only by memory.

mod animation;
mod attach;
mod billboard;
mod camera;
mod change_log;
mod changes;
pub mod collision;
mod compass;
mod compute;
mod debug;
mod extension;
mod find;
mod find_textures;
mod geom;
mod id_map;
mod inheritance;
mod instances;
mod light;
mod model;
mod net_transform;
mod node;
mod node_effects;
mod node_mut;
mod node_ref;
mod parallel_edits;
#[cfg(feature = "particles")]
pub mod particles;
mod pass;
mod pass_list;
pub mod pick;
mod selection;
mod sort;
#[cfg(feature = "terrain")]
mod terrain;
mod transform;
mod transform_store;
mod tree;
mod user_data;

use std::sync::{Arc, Weak};

use rustc_hash::FxHashSet;
use slotmap::SecondaryMap;

pub use attach::Attach;
pub(crate) use billboard::BillboardCamera;
pub use camera::Camera;
pub(crate) use camera::TagStates;
pub(crate) use change_log::{ReaderToken, SceneChanges};
pub use compass::{Compass, CompassProperties};
pub use compute::ComputeNode;
pub use debug::Lines;
pub(crate) use extension::SceneExtension;
pub use geom::Geom;
pub(crate) use inheritance::{InheritedProperties, SelectorLink};
pub use light::{Light, Shadows, Sky, Skybox};
pub(crate) use model::properties::{
    GeomTemplate, GeomVariants, MaterialProperty, ModelProperties, NodeProperty, Parameter, Parameters,
};
pub(crate) use model::{LinkKind, ModelNode, NodeLink};
pub use model::{Model, ModelData, ModelSummary};
pub use node::Billboard;
pub(crate) use node::{Node, NodeFlags};
pub(crate) use node_effects::{CellLink, ModelEffects, NodeEffects};
pub use node_effects::{Occluder, Portal, Reflection, UvScroll};
pub use node_mut::NodeMut;
pub use node_ref::NodeRef;
pub(crate) use pass::PassEntry;
pub use pass::{FrameTime, Pass, PassId, Target, TargetSize, Viewport};
pub use pass_list::TextureCard;
pub(crate) use selection::{ChildSelector, LodSwitches, LodViewer, SelectionFilter, Sequence};
pub(crate) use sort::DepthFirstSorter;
#[cfg(feature = "terrain")]
pub use terrain::Terrain;
pub(crate) use tree::Traversal;

use crate::diagnostic::{Error, Result};
use crate::math::Transform;
pub use crate::state::NodeId;

/// Any number of node trees, and the passes that render them.
///
/// [`node`](Self::node) returns a cursor that edits a node, and [`get`](Self::get) a read-only view.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let arm = scene.node(render).attach_new_node("arm").set_pos([1.0, 0.0, 0.0]).id();
/// let hand = scene.node(arm).attach(&Mesh::cube(1.0)).set_name("hand").set_z(2.0).id();
///
/// assert_eq!(scene.get(render).find("**/hand"), Some(hand));
/// assert_eq!(scene.get(hand).relative_to(render).get_pos(), Vec3::new(1.0, 0.0, 2.0));
/// ```
#[derive(Debug, Default)]
pub struct Scene {
    pub(crate) nodes: id_map::IdMap<NodeId, Node>,
    pub(crate) transforms: transform_store::TransformStore,
    pub(crate) passes: id_map::IdMap<PassId, PassEntry>,
    /// Every node that has dispatches, and possibly some that no longer do.
    pub(crate) compute_nodes: FxHashSet<NodeId>,
    /// The hash of a removed node's name stays until its slot is reused.
    name_hashes: SecondaryMap<NodeId, u32>,
    change_log: change_log::ChangeLog,
    geom_cache: [Option<Weak<[Arc<Geom>]>>; attach::GEOM_CACHE_SIZE],
    model_registry: animation::registry::ModelRegistry,
    effect_registry: node_effects::EffectRegistry,
    /// A scratch buffer of `edit_transforms`.
    edit_indices_by_slot: Vec<u32>,
    extensions: Vec<Box<dyn SceneExtension>>,
    /// The sum of the seconds passed to `animate`. It is the clock of sequence nodes and UV scrolling.
    animation_time: f64,
    /// Incremented for each link, pass and instance ring, to give it an order or an identity.
    last_serial: u64,
}

impl Scene {
    /// Creates a scene without nodes or passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a node called `name` without a parent.
    pub fn new_root(&mut self, name: &str) -> NodeId {
        self.insert_node(Node::new(name), Transform::IDENTITY)
    }

    /// Whether `id` refers to a node of this scene that has not been removed.
    #[inline]
    pub fn contains(&self, id: NodeId) -> bool {
        self.transforms.contains(id)
    }

    /// The number of nodes in all trees, counting each instance.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Returns a cursor that edits the node `id`.
    ///
    /// # Panics
    /// If the node was removed.
    #[inline]
    #[track_caller]
    pub fn node(&mut self, id: NodeId) -> NodeMut<'_> {
        unwrap_or_panic(self.try_node(id))
    }

    /// Like [`node`](Self::node).
    ///
    /// # Errors
    /// If the node was removed.
    #[inline]
    pub fn try_node(&mut self, id: NodeId) -> Result<NodeMut<'_>> {
        self.validate_node(id)?;
        Ok(NodeMut::new(self, id))
    }

    /// Returns a read-only view of the node `id`.
    ///
    /// # Panics
    /// If the node was removed.
    #[inline]
    #[track_caller]
    pub fn get(&self, id: NodeId) -> NodeRef<'_> {
        unwrap_or_panic(self.try_get(id))
    }

    /// Like [`get`](Self::get).
    ///
    /// # Errors
    /// If the node was removed.
    #[inline]
    pub fn try_get(&self, id: NodeId) -> Result<NodeRef<'_>> {
        self.validate_node(id)?;
        Ok(NodeRef::new(self, id))
    }

    #[inline]
    fn validate_node(&self, id: NodeId) -> Result<()> {
        if self.contains(id) { Ok(()) } else { Err(Error::StaleNode) }
    }

    fn insert_node(&mut self, node: Node, local_transform: Transform) -> NodeId {
        let hash = node::hash_name(&node.name);
        let has_dispatches = !node.dispatches().is_empty();
        let id = self.nodes.insert(node);
        if has_dispatches {
            self.compute_nodes.insert(id);
        }
        self.transforms.insert(id, local_transform);
        self.name_hashes.insert(id, hash);
        self.log_if_collider(id);
        id
    }

    /// A number that differs between scenes.
    pub(crate) fn get_identity(&self) -> u32 {
        self.nodes.first_generation()
    }

    fn allocate_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }
}

/// Panics with the error's message at the caller's location. Use it for a caller's bug: a stale id or a cycle.
#[inline]
#[track_caller]
fn unwrap_or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
