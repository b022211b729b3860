//! Copies a 2D depth texture through a fragment shader, for the conversions that a blit cannot do.

use std::rc::Rc;

use glium::backend::Context;
use glium::{DrawParameters, Program};

use super::framebuffers::Framebuffer;
use super::fullscreen::{CopyInputs, compile_fullscreen_program, draw_fullscreen_copy};
use super::raw::TextureUnits;
use super::storage::TextureStorage;
use crate::diagnostic::Result;

const OPERATION: &str = "copy depth";

/// Compiles the program of a `fragment_shader` that reads the sampler `source`.
pub(super) fn compile_depth_copy(context: &Rc<Context>, fragment_shader: &str) -> Result<Program> {
    compile_fullscreen_program(context, fragment_shader, OPERATION)
}

/// Covers `destination` with `program`, which reads `source`.
pub(super) fn draw_depth_copy(
    destination: &mut Framebuffer,
    program: &Program,
    texture_units: &mut TextureUnits,
    source: &Rc<TextureStorage>,
    parameters: &DrawParameters<'_>,
) -> Result<()> {
    let inputs = CopyInputs { texture_units, source, named_values: &[] };
    destination.with_surface_mut(|surface| draw_fullscreen_copy(surface, program, inputs, parameters, OPERATION))
}
