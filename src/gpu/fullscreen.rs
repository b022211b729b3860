//! Runs a fragment shader over a whole surface, with one triangle that has no vertex data.
//!
//! Each `operation` names the caller's purpose in errors.

use std::rc::Rc;

use glium::backend::Context;
use glium::index::{NoIndices, PrimitiveType};
use glium::uniforms::{UniformValue, Uniforms};
use glium::vertex::EmptyVertexAttributes;
use glium::{DrawParameters, Program, Surface};

use super::error::create_operation_error;
use super::raw::{SampledTexture, TextureUnits};
use super::storage::TextureStorage;
use super::uniforms::UniformHook;
use crate::asset::Sampler;
use crate::diagnostic::Result;

const VERTEX_SHADER: &str = include_str!("../../shaders/readback/depth.vert");

pub(super) fn compile_fullscreen_program(
    context: &Rc<Context>,
    fragment_shader: &str,
    operation: &str,
) -> Result<Program> {
    Program::from_source(context, VERTEX_SHADER, fragment_shader, None)
        .map_err(|cause| create_operation_error(operation, cause))
}

pub(super) fn draw_fullscreen_triangle(
    surface: &mut impl Surface,
    program: &Program,
    uniforms: &impl Uniforms,
    parameters: &DrawParameters<'_>,
    operation: &str,
) -> Result<()> {
    surface
        .draw(EmptyVertexAttributes { len: 3 }, NoIndices(PrimitiveType::TrianglesList), program, uniforms, parameters)
        .map_err(|cause| create_operation_error(operation, cause))
}

/// The inputs of a program that reads the texels of one texture through the sampler `source`.
pub(super) struct CopyInputs<'a> {
    pub texture_units: &'a mut TextureUnits,
    pub source: &'a Rc<TextureStorage>,
    pub named_values: &'a [(&'a str, UniformValue<'a>)],
}

pub(super) fn draw_fullscreen_copy(
    surface: &mut impl Surface,
    program: &Program,
    CopyInputs { texture_units, source, named_values }: CopyInputs<'_>,
    parameters: &DrawParameters<'_>,
    operation: &str,
) -> Result<()> {
    let unit = texture_units.bind_textures([Some(SampledTexture::Image(source, &Sampler::NEAREST))]).get_unit(0);
    let set_uniforms = &|| {
        if let Some(uniform) = program.get_uniform("source") {
            texture_units.raw_gl().set_integer(uniform.location, unit.cast_signed());
        }
    };
    draw_fullscreen_triangle(surface, program, &UniformHook { set_uniforms, named_values }, parameters, operation)
}
