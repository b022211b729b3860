//! Links a shader, or the generated default, into the GLSL program for one kind of draw.
//!
//! A [`ProgramDescriptor`] goes through three steps, each of which sees only the result of the one before:
//!
//! 1. The state's shader supplies a [`Template`](crate::shader::Template). Without one, the
//!    [`generator`](crate::generator) writes it from a [`ShaderKey`](crate::generator::ShaderKey).
//! 2. A `ProgramKey` records where each of the template's parameters and vertex inputs comes from in this draw.
//! 3. The writer wraps the template in a prologue that fetches those values and an epilogue that tests alpha.
//!
//! Shader keys and program keys are cache keys, so they hold nothing that leaves the text unchanged.
//! [`names`](crate::interface::names) lists what a program expects the device to bind.

mod attribute_location;
mod descriptor;
mod instance_layout;
mod key;
mod linked;
mod linker;
mod long_names;
mod parameter_writer;
mod particles;
mod reversed_depth;
mod rewrite;
mod stage_writer;
#[cfg(test)]
mod tests;
mod texture_layers;
mod vertex_fetch;
mod write;

pub(crate) use attribute_location::{
    AttributeLocation, RowEncoding, get_element_encoding, is_input_compatible, iter_element_inputs,
};
pub(crate) use descriptor::{InstancingMode, ProgramDescriptor};
pub(crate) use linked::{Program, SamplerUniform, Uniform};
pub(crate) use linker::Linker;
pub(crate) use texture_layers::select_bound_stage;

pub(crate) use crate::generator::{LightKey, PassType, ShadowFilter};
