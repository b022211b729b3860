//! Changes the state that a subtree inherits without a visit to its nodes.
//!
//! A node with many descendants is a *style scope*. Its local states are composed between two copies: the *input*,
//! which is a copy of its parent's state, and the *output*, which its descendants inherit. Every composed state of the
//! subtree thus descends from the output, and no other does. Composing those states again, in place, restyles the subtree.

use std::rc::Rc;

use super::renderables::RenderableSet;
use crate::render::composed_state::{ComposedState, NetState, StateOwner};
use crate::render::lights::LightScopes;
use crate::render::state_interner::StateInterner;

/// The states that were replaced in this frame.
#[derive(Default)]
pub(super) struct Restyler {
    restyled_states: Vec<Rc<ComposedState>>,
    /// A scratch buffer for states and their new contents.
    replacements: Vec<(Rc<ComposedState>, NetState)>,
}

impl Restyler {
    /// Makes `output` a copy of `new_state`, and composes its descendants again.
    ///
    /// Returns false, and changes nothing, if those states have fewer than `min_use_count` references, or if one would
    /// be the product of two attributes, which only a visit to its node can compute.
    pub fn try_restyle(
        &mut self,
        output: &Rc<ComposedState>,
        new_state: &Rc<ComposedState>,
        min_use_count: usize,
        light_scopes: &mut LightScopes,
        interner: &mut StateInterner,
    ) -> bool {
        self.replacements.push((output.clone(), new_state.net_state.borrow().clone()));
        let is_possible = self.compose_descendants(light_scopes, interner).is_some()
            && self.replacements.iter().map(|(state, _)| Rc::strong_count(state)).sum::<usize>() >= min_use_count;
        if is_possible {
            output.set_parent(new_state);
            for (state, net_state) in self.replacements.drain(..) {
                state.net_state.replace(net_state);
                state.is_restyled.set(true);
                self.restyled_states.push(state);
            }
        }
        self.replacements.clear();
        is_possible
    }

    /// Appends the descendants of the first replacement, breadth first. Returns `None` at a product.
    fn compose_descendants(&mut self, light_scopes: &mut LightScopes, interner: &mut StateInterner) -> Option<()> {
        let mut parent_index = 0;
        while let Some((parent, _)) = self.replacements.get(parent_index) {
            for child in parent.collect_children() {
                let (_, parent_state) = &self.replacements[parent_index];
                let net_state = recompose_state(&child, parent_state, light_scopes, interner)?;
                self.replacements.push((child, net_state));
            }
            parent_index += 1;
        }
        Some(())
    }

    pub fn restyled_count(&self) -> usize {
        self.restyled_states.len()
    }

    /// Requests new batches for the renderables of the restyled states. None may be removed before the next flush.
    pub fn finish_restyles(&mut self, renderables: &mut RenderableSet) {
        if self.restyled_states.is_empty() {
            return;
        }
        renderables.unbatch_restyled();
        for state in self.restyled_states.drain(..) {
            state.is_restyled.set(false);
        }
    }
}

/// Returns the contents that `state` has under `parent_state`, unless they include a product.
fn recompose_state(
    state: &ComposedState,
    parent_state: &NetState,
    light_scopes: &mut LightScopes,
    interner: &mut StateInterner,
) -> Option<NetState> {
    let Some(owner) = &state.owner else { return Some(parent_state.clone()) };
    let old_state = state.net_state.borrow();
    let local_state = match owner {
        StateOwner::LightScope(handle) => light_scopes.get_light_state(handle, &parent_state.get_interned().state),
        _ => &old_state.composition.local_state,
    };
    let composition = interner.intern_composition(parent_state.get_interned(), local_state);
    (!composition.has_product())
        .then(|| parent_state.compose(composition, owner, |_, _| unreachable!("the composition has no product")))
}

/// Moves the style scope with `output` under `parent_state`, which is equivalent to the state that it was under. Returns
/// false if `parent_state` still descends from `output`, because two nodes have swapped their roles in this frame.
pub(super) fn try_move_style_scope(output: &Rc<ComposedState>, parent_state: &Rc<ComposedState>) -> bool {
    if parent_state.iter_path().any(|state| Rc::ptr_eq(&state, output)) {
        return false;
    }
    let input = output.iter_path().skip(1).find(|state| state.owner.is_none());
    input.expect("the output of a style scope descends from its input").set_parent(parent_state);
    true
}
