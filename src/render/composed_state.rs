//! The net states of a render scene.
//!
//! A [`ComposedState`] pairs an interned state with the [`ValueSource`] of each attribute that has uniform data. It also
//! records the parent and the local state that it was composed of. The composed states of a render scene thus form a
//! tree, which is much smaller than the node tree, and a restyle updates that tree in place.

use std::cell::{Cell, Ref, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use smallvec::SmallVec;

use super::interned_state::InternedState;
use crate::math::Row;
use crate::scene::{Geom, NodeId, Scene};
use crate::state::{AttributeOrigin, State, UniformData};

/// Where the uniform data of one attribute is stored. Each `u32` is an index into the attributes of the owner.
#[derive(Clone, Debug)]
pub(super) enum ValueSource {
    Node(NodeId, u32),
    /// The drawn node itself, if it has no children. Omitting its id lets all such nodes share one composed state.
    Leaf(u32),
    Geom(Arc<Geom>, u32),
    /// The data of an initial state, or the product of two multiplicative attributes.
    Constant(Rc<UniformData>),
}

impl ValueSource {
    #[inline]
    pub fn get_rows<'a>(&'a self, scene: &'a Scene, drawn_node: NodeId) -> &'a [Row] {
        match self {
            Self::Leaf(index) => &scene.nodes[drawn_node].get_attribute_at(*index as usize).uniform_data,
            Self::Node(node, index) => &scene.nodes[*node].get_attribute_at(*index as usize).uniform_data,
            Self::Geom(geom, index) => &geom.state.attributes[*index as usize].uniform_data,
            Self::Constant(uniform_data) => uniform_data,
        }
    }

    /// Whether both refer to the same storage for any two drawn nodes, so that no edit can make their values differ.
    #[inline]
    pub fn is_same_storage(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(node, index), Self::Node(other_node, other_index)) => {
                node == other_node && index == other_index
            }
            (Self::Geom(geom, _), Self::Geom(other_geom, _)) => Arc::ptr_eq(geom, other_geom),
            (Self::Constant(data), Self::Constant(other_data)) => Rc::ptr_eq(data, other_data),
            _ => false,
        }
    }
}

/// What stores the uniform data of a local state.
#[derive(Clone, Debug)]
pub(super) enum StateOwner {
    /// The state's attributes start at `first_index` among those of the node. `None` stands for [`ValueSource::Leaf`].
    Node {
        id: Option<NodeId>,
        first_index: u32,
    },
    Geom(Arc<Geom>),
    /// A camera's initial state or tag state, with the data of each attribute.
    Camera(Rc<[Rc<UniformData>]>),
    /// The state that selects the lights of the scope with this handle.
    LightScope(Rc<UniformData>),
}

impl StateOwner {
    /// The owner of a state without uniform data, which lets any nodes and geoms share its composed state.
    pub const UNUSED: Self = Self::Node { id: None, first_index: 0 };

    /// Copies the uniform data of `state`, which belongs to a camera.
    pub fn from_camera_state(state: &State) -> Self {
        Self::Camera(state.attributes.iter().map(|attribute| Rc::new(attribute.uniform_data.clone())).collect())
    }

    pub fn get_source(&self, attribute_index: usize) -> ValueSource {
        let index = attribute_index as u32;
        match self {
            Self::Node { id: Some(id), first_index } => ValueSource::Node(*id, first_index + index),
            Self::Node { id: None, first_index } => ValueSource::Leaf(first_index + index),
            Self::Geom(geom) => ValueSource::Geom(geom.clone(), index),
            Self::Camera(uniform_data) => ValueSource::Constant(uniform_data[attribute_index].clone()),
            Self::LightScope(handle) => ValueSource::Constant(handle.clone()),
        }
    }
}

/// Compares identities, not uniform data.
impl PartialEq for StateOwner {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node { id, first_index }, Self::Node { id: other_id, first_index: other_index }) => {
                id == other_id && first_index == other_index
            }
            (Self::Geom(geom), Self::Geom(other_geom)) => Arc::ptr_eq(geom, other_geom),
            (Self::Camera(data), Self::Camera(other_data)) => Rc::ptr_eq(data, other_data),
            (Self::LightScope(handle), Self::LightScope(other_handle)) => Rc::ptr_eq(handle, other_handle),
            _ => false,
        }
    }
}

/// The cached result of composing one interned state with one structure of local state.
#[derive(Debug, Default)]
pub(super) struct Composition {
    pub parent_id: u64,
    /// Its uniform data is arbitrary.
    pub local_state: State,
    pub has_local_uniform_data: bool,
    pub result: Rc<InternedState>,
    /// One for each slot of `result`. A parent index is a slot, and a child index is that of an attribute.
    pub origins: Vec<AttributeOrigin>,
    /// The composed state last built from this, which the next sibling is likely to need as well.
    pub last_composed: RefCell<Weak<ComposedState>>,
}

impl Composition {
    /// Whether a slot is the product of two attributes.
    pub fn has_product(&self) -> bool {
        self.origins.iter().any(|origin| matches!(origin, AttributeOrigin::Both(..)))
    }
}

/// The contents of a [`ComposedState`].
#[derive(Clone, Debug, Default)]
pub(super) struct NetState {
    pub composition: Rc<Composition>,
    /// One for each slot.
    pub value_sources: SmallVec<ValueSource, 2>,
}

impl NetState {
    /// Applies `composition` to `self`. `multiply` receives the parent's source and the local attribute's index.
    #[inline]
    pub fn compose(
        &self,
        composition: Rc<Composition>,
        owner: &StateOwner,
        mut multiply: impl FnMut(&ValueSource, usize) -> ValueSource,
    ) -> Self {
        let value_sources = composition.origins.iter().map(|&origin| match origin {
            AttributeOrigin::Parent(slot) => self.value_sources[slot].clone(),
            AttributeOrigin::Child(index) => owner.get_source(index),
            AttributeOrigin::Both(slot, index) => multiply(&self.value_sources[slot], index),
        });
        Self { value_sources: value_sources.collect(), composition }
    }

    #[inline]
    pub fn get_interned(&self) -> &Rc<InternedState> {
        &self.composition.result
    }
}

/// The net state at a node. Descendants that set nothing share it.
#[derive(Debug, Default)]
pub(super) struct ComposedState {
    pub net_state: RefCell<NetState>,
    /// The owner of the local state that was applied to the parent. `None` if this is a copy of the parent.
    pub owner: Option<StateOwner>,
    /// Whether `net_state` was replaced, and its renderables are still in the batches of the old one.
    pub is_restyled: Cell<bool>,
    parent: RefCell<Option<Rc<Self>>>,
    children: RefCell<Vec<Weak<Self>>>,
}

impl ComposedState {
    /// Creates a child. `net_state` is `self` composed with the state of `owner`.
    pub fn create_child(self: &Rc<Self>, net_state: NetState, owner: Option<StateOwner>) -> Rc<Self> {
        let child = Rc::new(Self {
            net_state: net_state.into(),
            owner,
            is_restyled: Cell::new(false),
            parent: RefCell::default(),
            children: RefCell::default(),
        });
        child.set_parent(self);
        child
    }

    /// Creates a child with the same net state, which can be restyled without affecting `self`.
    pub fn create_copy(self: &Rc<Self>) -> Rc<Self> {
        self.create_child(self.net_state.borrow().clone(), None)
    }

    /// Changes only the links. The caller keeps the net state consistent with them.
    pub fn set_parent(self: &Rc<Self>, parent: &Rc<Self>) {
        if let Some(old_parent) = self.parent.replace(Some(parent.clone())) {
            old_parent.children.borrow_mut().retain(|child| child.as_ptr() != Rc::as_ptr(self));
        }
        let mut children = parent.children.borrow_mut();
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
            let live_count = children.len();
            children.reserve(live_count);
        }
        children.push(Rc::downgrade(self));
    }

    /// This state, its parent, and so on.
    pub fn iter_path(self: &Rc<Self>) -> impl Iterator<Item = Rc<Self>> {
        std::iter::successors(Some(self.clone()), |state| state.parent.borrow().clone())
    }

    pub fn collect_children(&self) -> SmallVec<Rc<Self>, 4> {
        self.children.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether this is the result of applying `composition` with the uniform data of `owner` to `parent`.
    #[inline]
    pub fn is_composed_of(&self, parent: &Rc<Self>, composition: &Rc<Composition>, owner: &StateOwner) -> bool {
        self.parent.borrow().as_ref().is_some_and(|own_parent| Rc::ptr_eq(own_parent, parent))
            && Rc::ptr_eq(&self.net_state.borrow().composition, composition)
            && self.owner.as_ref() == Some(owner)
    }

    #[inline]
    pub fn get_interned(&self) -> Ref<'_, Rc<InternedState>> {
        Ref::map(self.net_state.borrow(), NetState::get_interned)
    }

    /// One for each slot.
    #[inline]
    pub fn get_value_sources(&self) -> Ref<'_, [ValueSource]> {
        Ref::map(self.net_state.borrow(), |net_state| &*net_state.value_sources)
    }

    /// Whether both give any one node the same state.
    #[inline]
    pub fn is_equivalent(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.get_interned(), &other.get_interned())
            && self.get_value_sources().iter().zip(&*other.get_value_sources()).all(|pair| match pair {
                (ValueSource::Leaf(index), ValueSource::Leaf(other_index)) => index == other_index,
                (source, other_source) => source.is_same_storage(other_source),
            })
    }

    /// Whether it was composed for a node without children, and so cannot be inherited.
    pub fn is_leaf_only(&self) -> bool {
        self.get_value_sources().iter().any(|source| matches!(source, ValueSource::Leaf(_)))
    }
}

/// Drops the ancestors in a loop, since a deep tree would overflow the stack.
impl Drop for ComposedState {
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(state) = parent.and_then(Rc::into_inner) {
            parent = state.parent.take();
        }
    }
}
