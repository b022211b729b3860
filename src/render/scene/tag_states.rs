//! The tag states of the camera that a render scene belongs to.

use rustc_hash::FxHashMap;

use crate::render::composed_state::StateOwner;
use crate::scene::{Node, TagStates};
use crate::state::State;

#[derive(Debug, Default)]
pub(super) struct TagStateTable {
    tag_states: TagStates,
    /// By tag value, the uniform data of each state. All tagged nodes share it, so its values remain uniforms.
    owners: FxHashMap<String, StateOwner>,
}

impl TagStateTable {
    pub fn new(tag_states: &TagStates) -> Self {
        let owners =
            tag_states.states.iter().map(|(value, state)| (value.clone(), StateOwner::from_camera_state(state)));
        Self { tag_states: tag_states.clone(), owners: owners.collect() }
    }

    pub fn tag_states(&self) -> &TagStates {
        &self.tag_states
    }

    /// Returns the state that the tag of `node` selects, and the owner of its uniform data.
    #[inline]
    pub fn find_state(&self, node: &Node) -> Option<(&State, &StateOwner)> {
        let value = node.extras()?.tags.get(&self.tag_states.key)?;
        Some((self.tag_states.states.get(value)?, self.owners.get(value)?))
    }
}
