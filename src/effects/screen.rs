//! The screen effects of an application's window.
//!
//! Toys and post effects share one list, because a toy that reads the scene is part of the post-processing chain.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashSet;

use super::card::CardResource;
use super::context::EffectContext;
use super::post::{EffectChain, PostEffect};
use super::sort;
use super::toy::{Host, Toy};
use crate::diagnostic::{Error, Result};
use crate::scene::{NodeId, Pass, PassId, Scene};

/// Identifies a [`PostEffect`] or a [`Toy`] in [`Effects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EffectId(u64);

/// Identifies a [`Toy`] in [`Effects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ToyId(EffectId);

impl From<ToyId> for EffectId {
    fn from(id: ToyId) -> Self {
        id.0
    }
}

/// Post-processing and Shadertoy effects. Index it with an id to modify or replace one; indexing a removed effect
/// panics.
#[derive(Debug, Default)]
pub struct Effects {
    /// The state that all toys share: variables, the date and input.
    pub host: Host,
    /// In the order in which they apply.
    effects: Vec<PostEffect>,
    /// The id of each element of `effects`, in ascending order.
    ids: Vec<EffectId>,
    /// Removed effects whose passes stay in the scene until the next update.
    removed_effects: Vec<PostEffect>,
    /// The nodes and passes that the toys owned after the last update.
    toy_resources: Vec<CardResource>,
    chain: EffectChain,
    /// The pass that clears the window instead of the main pass while a background toy is drawn between the two.
    clear_pass: Option<PassId>,
    next_id: u64,
}

impl Effects {
    /// Appends a post effect to the chain.
    pub fn add(&mut self, effect: PostEffect) -> EffectId {
        let id = EffectId(self.next_id);
        self.next_id += 1;
        self.ids.push(id);
        self.effects.push(effect);
        id
    }

    /// Adds a toy. Its sources are compiled when the next frame is drawn; that frame fails if they have errors.
    pub fn add_toy(&mut self, toy: Toy) -> ToyId {
        ToyId(self.add(toy.into()))
    }

    /// The effect with this id, or `None` if it was removed.
    pub fn get(&self, id: impl Into<EffectId>) -> Option<&PostEffect> {
        self.find_index(id.into()).map(|index| &self.effects[index])
    }

    /// The mutable effect with this id, or `None` if it was removed.
    pub fn get_mut(&mut self, id: impl Into<EffectId>) -> Option<&mut PostEffect> {
        self.find_index(id.into()).map(|index| &mut self.effects[index])
    }

    /// Removes a post effect or a toy. Returns `false` if it was already removed.
    pub fn remove(&mut self, id: impl Into<EffectId>) -> bool {
        let Some(index) = self.find_index(id.into()) else { return false };
        self.ids.remove(index);
        self.removed_effects.push(self.effects.remove(index));
        true
    }

    fn find_index(&self, id: EffectId) -> Option<usize> {
        self.ids.binary_search_by_key(&id.0, |candidate| candidate.0).ok()
    }

    /// The build errors of toys that are still running a previous version of their sources.
    pub(crate) fn reload_errors(&self) -> impl Iterator<Item = &Error> {
        self.iter_toys().filter(|toy| toy.is_running()).filter_map(Toy::error)
    }

    fn iter_toys(&self) -> impl Iterator<Item = &Toy> {
        self.effects.iter().filter_map(PostEffect::toy)
    }

    /// Removes the nodes and passes of toys that were replaced through a mutable reference since the last update.
    fn remove_orphaned_resources(&self, scene: &mut Scene) {
        let iter_resources = || self.iter_toys().flat_map(Toy::iter_resources);
        if iter_resources().eq(self.toy_resources.iter().copied()) {
            return;
        }
        let owned_resources: FxHashSet<CardResource> = iter_resources().collect();
        for resource in self.toy_resources.iter().filter(|resource| !owned_resources.contains(resource)) {
            resource.remove(scene);
        }
    }

    /// Updates the passes of all effects for this frame, and returns the first error.
    pub(crate) fn update(&mut self, context: &mut EffectContext<'_>) -> Result<()> {
        for effect in self.removed_effects.drain(..) {
            effect.remove_from_scene(context.scene);
            self.chain.invalidate();
        }
        self.remove_orphaned_resources(context.scene);
        self.host.begin_frame(context.input);
        let mut result = self.chain.sync_passes(context, &mut self.effects);
        for effect in &mut self.effects {
            result = result.and(effect.update_toy(context, &mut self.host));
        }
        self.host.end_frame();
        self.toy_resources.clear();
        self.toy_resources.extend(self.effects.iter().filter_map(PostEffect::toy).flat_map(Toy::iter_resources));
        if self.iter_toys().any(Toy::is_background) {
            self.move_clear_before_backgrounds(context.scene, context.main_pass);
        } else if let Some(clear_pass) = self.clear_pass.take() {
            context.scene.remove_pass(clear_pass);
        }
        self.chain.update_inputs(context, &mut self.effects);
        result
    }

    /// Makes the passes of the window draw as they do in a frame, until [`restore_passes`](Self::restore_passes).
    pub(crate) fn redirect_passes(&mut self, scene: &mut Scene) {
        self.chain.redirect_scene_passes(scene);
    }

    /// Reverts the edits that [`update`](Self::update) made to the application's passes.
    pub(crate) fn restore_passes(&mut self, scene: &mut Scene, main_pass_id: PassId) {
        self.chain.restore_scene_passes(scene);
        let clear_color = self.clear_pass.and_then(|id| scene.pass_mut(id)?.clear_color.take());
        if let Some(main_pass) = scene.pass_mut(main_pass_id) {
            main_pass.clear_color = main_pass.clear_color.or(clear_color);
        }
    }

    /// Moves the clear colour of the main pass to a separate pass that runs before background toys. A main pass with a
    /// target keeps it, because the toys draw to the window.
    fn move_clear_before_backgrounds(&mut self, scene: &mut Scene, main_pass_id: PassId) {
        let Some(main_pass) = scene.pass_mut(main_pass_id) else { return };
        let clear_color = main_pass.clear_color.take_if(|_| main_pass.target.is_none());
        let viewport = main_pass.viewport;
        let clear_pass_id = *self.clear_pass.get_or_insert_with(|| {
            let empty_pass = Pass::new(NodeId::default()).without_clear_color().with_sort(sort::BACKGROUND - 1);
            scene.add_pass(Pass { clear_depth: false, ..empty_pass })
        });
        if let Some(clear_pass) = scene.pass_mut(clear_pass_id) {
            clear_pass.clear_color = clear_color;
            clear_pass.viewport = viewport;
        }
    }
}

const REMOVED_EFFECT_MESSAGE: &str = "this effect has been removed";

impl Index<EffectId> for Effects {
    type Output = PostEffect;

    #[track_caller]
    fn index(&self, id: EffectId) -> &PostEffect {
        self.get(id).expect(REMOVED_EFFECT_MESSAGE)
    }
}

impl IndexMut<EffectId> for Effects {
    #[track_caller]
    fn index_mut(&mut self, id: EffectId) -> &mut PostEffect {
        self.get_mut(id).expect(REMOVED_EFFECT_MESSAGE)
    }
}

impl Index<ToyId> for Effects {
    type Output = Toy;

    #[track_caller]
    fn index(&self, id: ToyId) -> &Toy {
        self.get(id).and_then(PostEffect::toy).expect(REMOVED_EFFECT_MESSAGE)
    }
}

impl IndexMut<ToyId> for Effects {
    #[track_caller]
    fn index_mut(&mut self, id: ToyId) -> &mut Toy {
        self.get_mut(id).and_then(PostEffect::toy_mut).expect(REMOVED_EFFECT_MESSAGE)
    }
}
