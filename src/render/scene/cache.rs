//! Finds, creates and evicts render scenes.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::render_scene::{RenderScene, RenderSceneKey};
use super::renderables::RenderableSet;
use crate::render::context::RenderContext;
use crate::render::lights::LightScopes;
use crate::scene::{NodeId, Scene, SceneChanges, TagStates};
use crate::state::State;

slotmap::new_key_type! {
    pub(in crate::render) struct RenderSceneId;
}

/// From this many render scenes, sorting the moved nodes costs less than each of them reading the whole list.
const MIN_SCENES_TO_SORT_MOVES: usize = 16;

struct CacheEntry {
    render_scene: RenderScene,
    /// The camera whose initial state it follows.
    owner: NodeId,
    last_used_frame: u64,
}

/// The render scenes of one renderer. Cameras with the same root, mask and initial state share one.
#[derive(Default)]
pub(in crate::render) struct RenderSceneCache {
    entries: SlotMap<RenderSceneId, CacheEntry>,
    /// The render scenes of one key differ in their initial state.
    ids_by_key: FxHashMap<RenderSceneKey, SmallVec<RenderSceneId, 1>>,
}

impl RenderSceneCache {
    /// Returns the render scene of `key` under `initial_state` and `tag_states`, which belong to the node `owner`.
    pub fn get_or_create(
        &mut self,
        key: RenderSceneKey,
        initial_state: &State,
        tag_states: &TagStates,
        owner: NodeId,
        scene: &Scene,
        context: &mut RenderContext,
    ) -> RenderSceneId {
        let ids = self.ids_by_key.entry(key).or_default();
        let matching_id =
            ids.iter().find(|&&id| self.entries[id].render_scene.has_camera_states(initial_state, tag_states));
        let id = matching_id.copied().unwrap_or_else(|| {
            // An edit of the owner's initial state recomposes its render scene, unless another camera has used that
            // in this frame.
            let is_reusable = |entry: &CacheEntry| entry.owner == owner && entry.last_used_frame < context.frame_index;
            let reusable_id = ids.iter().copied().find(|&id| is_reusable(&self.entries[id]));
            let id = reusable_id.unwrap_or_else(|| {
                let render_scene = RenderScene::new(key, context.capabilities.buffer_page_length);
                *ids.push_mut(self.entries.insert(CacheEntry { render_scene, owner, last_used_frame: 0 }))
            });
            self.entries[id].render_scene.set_camera_states(initial_state, tag_states, scene, context);
            id
        });
        self.entries[id].last_used_frame = context.frame_index;
        id
    }

    /// Evicts the render scenes that are idle or whose root was removed, and applies `changes` to the others. Returns
    /// whether an interned state may have become unused.
    pub fn apply_changes(&mut self, changes: &mut SceneChanges, scene: &Scene, context: &mut RenderContext) -> bool {
        let previous_count = self.entries.len();
        self.entries.retain(|_, entry| {
            !context.is_expired(entry.last_used_frame) && scene.contains(entry.render_scene.key.root)
        });
        let mut may_have_unused_states = self.entries.len() != previous_count;
        if may_have_unused_states {
            self.ids_by_key.retain(|_, ids| {
                ids.retain(|&id| self.entries.contains_key(id));
                !ids.is_empty()
            });
        }
        if self.entries.len() >= MIN_SCENES_TO_SORT_MOVES {
            changes.sort_moved();
        }
        for entry in self.entries.values_mut() {
            may_have_unused_states |= entry.render_scene.apply_changes(changes, scene, context);
        }
        may_have_unused_states
    }

    pub fn contains(&self, id: RenderSceneId) -> bool {
        self.entries.contains_key(id)
    }

    pub fn get_light_scopes(&self, id: RenderSceneId) -> &LightScopes {
        &self.entries[id].render_scene.light_scopes
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.ids_by_key.clear();
    }
}

impl Index<RenderSceneId> for RenderSceneCache {
    type Output = RenderableSet;

    fn index(&self, id: RenderSceneId) -> &RenderableSet {
        &self.entries[id].render_scene.renderables
    }
}

impl IndexMut<RenderSceneId> for RenderSceneCache {
    fn index_mut(&mut self, id: RenderSceneId) -> &mut RenderableSet {
        &mut self.entries[id].render_scene.renderables
    }
}
