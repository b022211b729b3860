//! Copies what a pass has drawn to the backdrop, the texture that transmissive materials sample.
//!
//! A window cannot be sampled, and a multisampled surface can be resolved only to one of the same size and format. So
//! the whole surface is blitted to a staging texture, and a draw converts the viewport from there to linear radiance.

use std::rc::Rc;

use glium::backend::Context;
use glium::uniforms::UniformValue;
use glium::{DrawParameters, Rect};
use rustc_hash::FxHashMap;

use super::framebuffers::{Attachment, Framebuffer};
use super::fullscreen::{CopyInputs, compile_fullscreen_program, draw_fullscreen_copy};
use super::raw::TextureUnits;
use super::storage::TextureStorage;
use crate::asset::{Format, TextureKind};
use crate::diagnostic::Result;

const FRAGMENT_SHADER: &str = concat!(
    "#version 330 core\n",
    include_str!("../../shaders/prologue/inverse_tone_map.glsl"),
    include_str!("../../shaders/readback/backdrop.frag"),
);
const OPERATION: &str = "copy the backdrop of a transmissive material";

/// The objects that copies need. They are created on first use.
#[derive(Default)]
pub(super) struct BackdropCopier {
    program: Option<glium::Program>,
    staging_textures: FxHashMap<([u32; 2], Format), Rc<TextureStorage>>,
}

/// The part of a staging texture that is converted.
pub(super) struct BackdropSource<'a> {
    pub staging: &'a Attachment,
    pub viewport: Rect,
    /// Whether it holds linear values rather than tone-mapped and sRGB-encoded ones.
    pub is_linear: bool,
}

impl BackdropCopier {
    pub fn count_objects(&self) -> usize {
        self.staging_textures.len() + usize::from(self.program.is_some())
    }

    /// Frees the staging textures whose framebuffers were evicted.
    pub fn evict_idle(&mut self) {
        self.staging_textures.retain(|_, storage| Rc::strong_count(storage) > 1);
    }

    /// Returns the staging texture for a surface of `size` and `format`.
    pub fn get_or_create_staging(
        &mut self,
        context: &Rc<Context>,
        size: [u32; 2],
        format: Format,
    ) -> Result<Attachment> {
        if let Some(storage) = self.staging_textures.get(&(size, format)) {
            return Ok(Attachment::new(storage, 0));
        }
        let storage = TextureStorage::new(context, TextureKind::D2, [size[0], size[1], 1], format, 1)?;
        Ok(Attachment::new(self.staging_textures.entry((size, format)).or_insert(storage), 0))
    }

    /// Fills `destination`, which has the size of the source's viewport, with linear radiance.
    pub fn convert_to_linear(
        &mut self,
        context: &Rc<Context>,
        texture_units: &mut TextureUnits,
        source: &BackdropSource<'_>,
        destination: &mut Framebuffer,
    ) -> Result<()> {
        let program = match &mut self.program {
            Some(program) => program,
            empty_slot => empty_slot.insert(compile_fullscreen_program(context, FRAGMENT_SHADER, OPERATION)?),
        };
        let origin = [source.viewport.left, source.viewport.bottom].map(u32::cast_signed);
        let named_values =
            &[("origin", UniformValue::IntVec2(origin)), ("is_linear", UniformValue::Bool(source.is_linear))];
        let inputs = CopyInputs { texture_units, source: &source.staging.storage, named_values };
        destination.with_surface_mut(|surface| {
            draw_fullscreen_copy(surface, program, inputs, &DrawParameters::default(), OPERATION)
        })
    }
}
