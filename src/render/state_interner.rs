//! Interns states, and composes them.
//!
//! Composition depends on structure alone, so each composition of an interned state with a local state is computed once
//! and cached.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::composed_state::{ComposedState, Composition, StateOwner, ValueSource};
use super::interned_state::InternedState;
use crate::scene::{NodeId, Scene};
use crate::state::{AttributeKey, AttributeOrigin, CullFace, GetState, State, UniformData};

/// A hash set of weak references, each with its hash.
#[derive(Debug, Default)]
struct WeakSet<T>(HashTable<(u64, Weak<T>)>);

impl<T> WeakSet<T> {
    fn find(&self, hash: u64, is_match: impl Fn(&T) -> bool) -> Option<Rc<T>> {
        let candidates = self.0.iter_hash(hash).filter(|(entry_hash, _)| *entry_hash == hash);
        candidates.filter_map(|(_, value)| value.upgrade()).find(|value| is_match(value))
    }

    fn insert(&mut self, hash: u64, value: T) -> Rc<T> {
        let value = Rc::new(value);
        self.0.insert_unique(hash, (hash, Rc::downgrade(&value)), |(entry_hash, _)| *entry_hash);
        value
    }

    fn remove_expired(&mut self) {
        self.0.retain(|(_, value)| value.strong_count() > 0);
    }
}

fn hash_structure(seed: u64, state: &State) -> u64 {
    let mut hasher = FxHasher::default();
    seed.hash(&mut hasher);
    state.hash_structure(&mut hasher);
    hasher.finish()
}

/// The interned states and compositions that are still in use.
#[derive(Debug, Default)]
pub(super) struct StateInterner {
    states: WeakSet<InternedState>,
    compositions: WeakSet<Composition>,
    /// The default state has id 0.
    last_id: u64,
}

impl StateInterner {
    /// Composes `parent` with `state`, which applies to `node` or to one of its geoms. Its light set is ignored.
    ///
    /// `on_multiplied` is called for each source whose data is copied into a product, since edits of that data then
    /// require composing again.
    #[inline]
    pub fn compose_state(
        &mut self,
        parent: &Rc<ComposedState>,
        state: &State,
        get_owner: impl FnOnce() -> StateOwner,
        scene: &Scene,
        node: NodeId,
        mut on_multiplied: impl FnMut(&ValueSource, &AttributeKey),
    ) -> Rc<ComposedState> {
        if state.attributes.is_empty() {
            return parent.clone();
        }
        let composition = self.intern_composition(&parent.get_interned(), state);
        let owner = match get_owner() {
            StateOwner::Node { .. } | StateOwner::Geom(_) if !composition.has_local_uniform_data => StateOwner::UNUSED,
            owner => owner,
        };
        let last_composed = composition.last_composed.borrow().upgrade();
        if let Some(composed) = last_composed.filter(|composed| composed.is_composed_of(parent, &composition, &owner)) {
            return composed;
        }
        let net_state = parent.net_state.borrow().compose(composition.clone(), &owner, |parent_source, index| {
            let attribute = &state.attributes[index];
            on_multiplied(parent_source, &attribute.key);
            on_multiplied(&owner.get_source(index), &attribute.key);
            let product = UniformData::multiply(parent_source.get_rows(scene, node), &attribute.uniform_data);
            ValueSource::Constant(Rc::new(product))
        });
        let composed = parent.create_child(net_state, Some(owner));
        // A product is computed from the data of one node.
        if !composition.has_product() {
            composition.last_composed.replace(Rc::downgrade(&composed));
        }
        composed
    }

    pub fn intern_composition(&mut self, parent: &InternedState, local_state: &State) -> Rc<Composition> {
        let hash = hash_structure(parent.id, local_state);
        let is_match =
            |cached: &Composition| cached.parent_id == parent.id && cached.local_state.has_same_structure(local_state);
        if let Some(composition) = self.compositions.find(hash, is_match) {
            return composition;
        }
        let (state, attribute_origins) = parent.state.compose_with_origins(local_state);
        let result = self.intern_state(state);
        let find_parent_slot = |index| parent.slot_attributes.partition_point(|&other_index| other_index < index);
        let origins = result.slot_attributes.iter().map(|&index| match attribute_origins[index] {
            AttributeOrigin::Parent(parent_index) => AttributeOrigin::Parent(find_parent_slot(parent_index)),
            AttributeOrigin::Both(parent_index, child_index) => {
                AttributeOrigin::Both(find_parent_slot(parent_index), child_index)
            }
            origin @ AttributeOrigin::Child(_) => origin,
        });
        let composition = Composition {
            parent_id: parent.id,
            local_state: State { attributes: local_state.attributes.clone(), ..State::new() },
            has_local_uniform_data: local_state.attributes.iter().any(|attribute| !attribute.uniform_data.is_empty()),
            origins: origins.collect(),
            result,
            last_composed: RefCell::default(),
        };
        self.compositions.insert(hash, composition)
    }

    pub fn intern_state(&mut self, state: State) -> Rc<InternedState> {
        let hash = hash_structure(0, &state);
        if let Some(interned) = self.states.find(hash, |interned| interned.state.has_same_structure(&state)) {
            return interned;
        }
        self.last_id += 1;
        let slot_attributes =
            (0..state.attributes.len()).filter(|&index| !state.attributes[index].uniform_data.is_empty()).collect();
        let is_two_sided = state.get_cull_face() == CullFace::None;
        self.states.insert(
            hash,
            InternedState { id: self.last_id, state, slot_attributes, is_two_sided, layering: RefCell::default() },
        )
    }

    /// Removes the entries that nothing references.
    pub fn evict_unused(&mut self) {
        self.compositions.remove_expired();
        self.states.remove_expired();
    }
}
