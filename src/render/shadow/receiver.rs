//! What the renderer retains for a pass that has sampled shadows.

use super::caster_state::CasterStates;
use super::maps::MapKey;
use super::pass::PassShadows;

#[derive(Default)]
pub(in crate::render) struct ShadowReceiver {
    pub shadows: PassShadows,
    pub caster_states: CasterStates,
    /// The maps that it samples in this frame.
    pub map_keys: Vec<MapKey>,
}

impl ShadowReceiver {
    pub fn begin_frame(&mut self) {
        self.shadows.clear();
        self.map_keys.clear();
    }
}
