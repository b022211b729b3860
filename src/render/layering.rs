//! Takes the identity of textures out of the batch key.
//!
//! The *shape* of a state is its structure with each texture that could be an array layer reduced to its class. Once
//! enough states have one shape, their textures become layers, and they are batched by a *shared state* that has the
//! arrays' proxies in place of the textures. A renderable's layers are part of its instance data.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::interned_state::{InternedState, LayeredState, Layering};
use super::state_interner::StateInterner;
use super::texture_arrays::{ArrayClass, TextureArrays, TextureUsage};
use crate::asset::{AssetId, Texture};
use crate::program::Linker;
use crate::state::{AttributeKey, GetState, State, StaticValue};

/// Fewer states than this save too few draw calls to be worth a program of their own.
const MIN_LAYERED_STATES: usize = 8;

/// A texture of a state that can be a layer.
struct Candidate<'a> {
    attribute_index: usize,
    texture: &'a Texture,
    class: ArrayClass,
}

/// A token for each shape, by its hash. Each state of the shape holds a strong reference.
#[derive(Default)]
pub(super) struct ShapeTokens(FxHashMap<u64, Weak<()>>);

impl ShapeTokens {
    fn get_or_create(&mut self, shape_hash: u64) -> Rc<()> {
        self.0.get(&shape_hash).and_then(Weak::upgrade).unwrap_or_else(|| {
            if self.0.len() == self.0.capacity() {
                self.0.retain(|_, token| token.strong_count() > 0);
                self.0.reserve(self.0.len());
            }
            let token = Rc::new(());
            self.0.insert(shape_hash, Rc::downgrade(&token));
            token
        })
    }
}

/// Decides the [`Layering`] of states.
pub(super) struct LayerAssigner<'a> {
    pub arrays: &'a mut TextureArrays,
    pub shape_tokens: &'a mut ShapeTokens,
    pub interner: &'a mut StateInterner,
    pub linker: &'a mut Linker,
}

impl LayerAssigner<'_> {
    /// Updates the layering of `states`, which are about to be batched and may repeat.
    pub fn assign_layers(&mut self, states: impl Iterator<Item = impl Deref<Target = Rc<InternedState>>>) {
        let mut undecided_states: Vec<Rc<InternedState>> = Vec::new();
        let mut previous_id = None;
        for interned in states {
            if previous_id.replace(interned.id) != Some(interned.id) && self.update_shape(&interned) {
                undecided_states.push(interned.clone());
            }
        }
        undecided_states.retain(|interned| match &*interned.layering.borrow() {
            Layering::Candidate(token) => Rc::strong_count(token) >= MIN_LAYERED_STATES,
            _ => false,
        });
        undecided_states.sort_unstable_by_key(|interned| interned.id);
        undecided_states.dedup_by_key(|interned| interned.id);
        let candidates: Vec<_> =
            undecided_states.iter().map(|interned| self.find_candidates(&interned.state)).collect();

        let mut expected_textures = FxHashMap::<&ArrayClass, FxHashSet<AssetId>>::default();
        for Candidate { texture, class, .. } in candidates.iter().flatten() {
            if self.arrays.find_layer(texture, class).is_none() {
                expected_textures.entry(class).or_default().insert(texture.id());
            }
        }
        for (interned, candidates) in undecided_states.iter().zip(&candidates) {
            let mut shared_state = interned.state.clone();
            let mut layers = Vec::new();
            for &Candidate { attribute_index, texture, ref class } in candidates {
                let layer = self.arrays.find_layer(texture, class).cloned().unwrap_or_else(|| {
                    let expected = expected_textures.entry(class).or_default();
                    expected.remove(&texture.id());
                    self.arrays.allocate_layer(texture, class, expected.len() + 1)
                });
                replace_texture(&mut shared_state.attributes[attribute_index].static_value, &layer.array.proxy);
                layers.push(layer);
            }
            let Layering::Candidate(shape_token) = interned.layering.take() else { continue };
            interned.layering.replace(Layering::Layered(LayeredState {
                shared: self.interner.intern_state(shared_state),
                layers,
                keys: candidates
                    .iter()
                    .map(|candidate| interned.state.attributes[candidate.attribute_index].key.clone())
                    .collect(),
                shader_revision: interned.get_shader_revision(),
                shape_token,
            }));
        }
    }

    /// Computes the shape of a state that is new or whose layers are out of date. Returns whether it is a candidate.
    #[inline]
    fn update_shape(&mut self, interned: &InternedState) -> bool {
        match &*interned.layering.borrow() {
            Layering::Ineligible => return false,
            Layering::Candidate(_) => return true,
            Layering::Layered(layered) if layered.is_valid(interned) => return false,
            Layering::Layered(_) | Layering::Undecided => {}
        }
        let candidates = self.find_candidates(&interned.state);
        if candidates.is_empty() {
            interned.layering.replace(Layering::Ineligible);
            return false;
        }
        let mut hasher = FxHasher::default();
        let mut shape = interned.state.clone();
        for candidate in &candidates {
            candidate.class.hash(&mut hasher);
            replace_texture(&mut shape.attributes[candidate.attribute_index].static_value, &Texture::white());
        }
        shape.hash_structure(&mut hasher);
        interned.layering.replace(Layering::Candidate(self.shape_tokens.get_or_create(hasher.finish())));
        true
    }

    fn find_candidates<'s>(&mut self, state: &'s State) -> Vec<Candidate<'s>> {
        let shading = match state.get_static_value(&AttributeKey::Material) {
            Some(&StaticValue::Material(shading, _)) if state.get_shader().is_none() => Some(shading),
            _ => None,
        };
        let mut candidates: Vec<Candidate> = Vec::new();
        for (attribute_index, attribute) in state.attributes.iter().enumerate() {
            let (texture, stage_mode, sampler_override) = match &attribute.static_value {
                StaticValue::Texture(stage, _) => (&stage.texture, Some(stage.mode), stage.sampler),
                StaticValue::Sampler(input) => (&input.0, None, input.1),
                _ => continue,
            };
            // A texture that serves several stages, as glTF's packed maps do, takes one layer.
            let is_same_binding = |earlier: &&Candidate| {
                earlier.texture == texture && earlier.class.usage.sampler_override == sampler_override
            };
            let usage = match candidates.iter().find(is_same_binding) {
                Some(earlier) => earlier.class.usage.clone(),
                None => TextureUsage { key: attribute.key.clone(), stage_mode, shading, sampler_override },
            };
            if let Some(class) = self.arrays.classify_texture(texture, usage)
                && self.linker.can_sample_layer(state, &attribute.key)
            {
                candidates.push(Candidate { attribute_index, texture, class });
            }
        }
        candidates
    }
}

fn replace_texture(value: &mut StaticValue, texture: &Texture) {
    match value {
        StaticValue::Texture(stage, _) => Arc::make_mut(stage).texture = texture.clone(),
        StaticValue::Sampler(input) => Arc::make_mut(input).0 = texture.clone(),
        _ => {}
    }
}
