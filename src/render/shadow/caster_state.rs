//! The initial states under which casters are drawn.

use crate::interface::names::DITHERED_ALPHA_INPUT;
use crate::state::{AttributeKey, CullFace, SetState, State};

/// The initial states of the shadow views of one pass. They have the shader inputs of its camera's initial state,
/// without which a caster's shader may not bind.
#[derive(Debug)]
pub(in crate::render) struct CasterStates {
    inputs: State,
    manual: State,
    automatic: State,
}

impl Default for CasterStates {
    fn default() -> Self {
        Self::from_inputs(State::new())
    }
}

impl CasterStates {
    fn from_inputs(inputs: State) -> Self {
        let mut manual = inputs.clone();
        manual.set_cull_face(CullFace::CounterClockwise);
        // Both sides cast, so that no light leaks through open meshes. The offset grows with a surface's slope, which
        // prevents self-shadowing even under a shader that applies no bias.
        let mut automatic = inputs.clone();
        automatic
            .with_priority(i32::MAX)
            .set_two_sided(true)
            .set_depth_offset(-2)
            .set_shader_input(DITHERED_ALPHA_INPUT, true);
        Self { inputs, manual, automatic }
    }

    /// Takes the shader inputs of `camera_state`. It allocates only if they changed.
    pub fn update_inputs(&mut self, camera_state: &State) {
        let inputs = camera_state.attributes.iter().filter(|attribute| matches!(attribute.key, AttributeKey::Input(_)));
        if inputs.clone().ne(&self.inputs.attributes) {
            *self = Self::from_inputs(State { attributes: inputs.cloned().collect(), ..State::new() });
        }
    }

    pub fn get_state(&self, is_automatic: bool) -> &State {
        if is_automatic { &self.automatic } else { &self.manual }
    }
}
