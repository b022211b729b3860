//! The steps from parsed GLSL stages to a template: binding their uniforms, and linking their inputs and outputs.

mod legacy_varyings;
mod names;
mod parsed_stage;
mod resources;
mod uniforms;
mod varyings;

pub(super) use names::MATRICES;
pub(super) use parsed_stage::ParsedStage;
pub(super) use resources::bind_resources;
pub(super) use uniforms::bind_uniforms;
pub(super) use varyings::{generate_vertex_stage, link_stages};
