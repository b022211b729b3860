//! The depth buffers of passes with reversed depth.
//!
//! Such a pass stores 1 at the near plane and 0 at the far one, as floats, whose precision near 0 makes up for
//! perspective. A depth texture holds OpenGL's convention for those who sample it, so the pass draws to a buffer of that
//! texture instead, which is converted when the pass ends. So does a pass that needs stencil bits, which no depth
//! texture has.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use glium::backend::Context;
use glium::texture::{DepthFormat, DepthTexture2d, DepthTexture2dMultisample, MipmapsOption};
use glium::{Depth, DepthTest, DrawParameters, Surface};
use rustc_hash::FxHashMap;

use super::depth_copy::{compile_depth_copy, draw_depth_copy};
use super::error::create_operation_error;
use super::framebuffers::{Attachment, Framebuffer, FramebufferCache};
use super::raw::TextureUnits;
use super::stencil::create_depth_stencil_buffer;
use super::storage::TextureStorage;
use crate::asset::{AssetId, Texture, TextureData, WeakAsset};
use crate::diagnostic::Result;

pub(super) const REVERSED_DEPTH_FORMAT: DepthFormat = DepthFormat::F32;
const COPY_SHADER: &str = include_str!("../../shaders/readback/copy_depth.frag");
const REVERSAL_SHADER: &str = include_str!("../../shaders/readback/reversed_depth.frag");

/// The stored depth of the far plane.
pub(super) fn get_far_depth(is_depth_reversed: bool) -> f32 {
    if is_depth_reversed { 0.0 } else { 1.0 }
}

/// Creates a buffer for reversed depth, cleared to the far plane. A `sample_count` of 0 means no multisampling.
pub(super) fn create_reversed_depth_buffer(
    context: &Rc<Context>,
    [width, height]: [u32; 2],
    sample_count: u32,
) -> Result<Attachment> {
    let format = REVERSED_DEPTH_FORMAT;
    let mipmaps = MipmapsOption::NoMipmap;
    let result = if sample_count == 0 {
        DepthTexture2d::empty_with_format(context, format, mipmaps, width, height).map(TextureStorage::DepthTexture2d)
    } else {
        DepthTexture2dMultisample::empty_with_format(context, format, mipmaps, width, height, sample_count)
            .map(TextureStorage::DepthTexture2dMultisample)
    };
    let storage = result.map_err(|cause| create_operation_error("create a depth buffer", cause))?;
    let buffer = Attachment::new(&Rc::new(storage), 0);
    Framebuffer::from_attachments(context, buffer.clone().into())?
        .with_surface_mut(|surface| surface.clear_depth(get_far_depth(true)));
    Ok(buffer)
}

/// The copy that fills a layer of a depth texture at the end of a pass.
pub(super) struct DepthResolve<'a> {
    /// The depth buffer that the pass drew to.
    pub source: &'a Attachment,
    pub is_depth_reversed: bool,
    pub texture: &'a Texture,
    /// A layer of `texture`.
    pub destination: Attachment,
}

struct CacheEntry {
    texture: WeakAsset<TextureData>,
    size: [u32; 2],
    buffer: Attachment,
}

/// The reversed buffer of each layer of a depth texture that was drawn to.
#[derive(Default)]
pub(super) struct ReversedDepthCache {
    entries: FxHashMap<(AssetId, u32), CacheEntry>,
    /// Indexed by whether the source is reversed.
    conversion_programs: [Option<glium::Program>; 2],
}

impl ReversedDepthCache {
    pub fn count_objects(&self) -> usize {
        self.entries.len()
    }

    pub fn evict_dropped(&mut self) {
        self.entries.retain(|_, entry| entry.texture.is_alive());
    }

    /// Returns the buffer that passes draw to instead of `layer` of `texture`.
    pub fn get_or_create(&mut self, context: &Rc<Context>, texture: &Texture, layer: u32) -> Result<Attachment> {
        let [width, height, _] = texture.data().size;
        let size = [width, height];
        let entry = match self.entries.entry((texture.id(), layer)) {
            Entry::Occupied(entry) if entry.get().size == size => entry,
            entry => {
                let buffer = create_reversed_depth_buffer(context, size, 0)?;
                entry.insert_entry(CacheEntry { texture: texture.downgrade(), size, buffer })
            }
        };
        Ok(entry.get().buffer.clone())
    }

    /// Whether passes draw to a buffer with stencil bits instead of `layer` of `texture`.
    pub fn has_stencil(&self, texture: &Texture, layer: u32) -> bool {
        let entry = self.entries.get(&(texture.id(), layer));
        entry.is_some_and(|entry| entry.buffer.storage.has_stencil() && texture.data().size[..2] == entry.size)
    }

    /// Gives the buffer for `layer` of `texture` stencil bits, unless it has them.
    pub fn reserve_stencil(
        &mut self,
        context: &Rc<Context>,
        texture: &Texture,
        layer: u32,
        is_depth_reversed: bool,
    ) -> Result<()> {
        if !self.has_stencil(texture, layer) {
            let [width, height, _] = texture.data().size;
            let size = [width, height];
            let buffer = create_depth_stencil_buffer(context, size, 0, is_depth_reversed)?;
            self.entries.insert((texture.id(), layer), CacheEntry { texture: texture.downgrade(), size, buffer });
        }
        Ok(())
    }

    pub fn resolve_depth(
        &mut self,
        context: &Rc<Context>,
        framebuffers: &mut FramebufferCache,
        texture_units: &mut TextureUnits,
        DepthResolve { source, is_depth_reversed, texture, destination }: DepthResolve<'_>,
    ) -> Result<()> {
        // This rejects a texture whose contents were replaced by a colour format.
        destination.as_depth()?;
        let buffer = self.get_or_create(context, texture, destination.layer)?;
        let is_multisampled = *source != buffer;
        if is_multisampled {
            framebuffers.copy_attachment(context, source.clone(), buffer.clone())?;
        }
        let fragment_shader = if is_depth_reversed { REVERSAL_SHADER } else { COPY_SHADER };
        let program = match &mut self.conversion_programs[usize::from(is_depth_reversed)] {
            Some(program) => program,
            slot => slot.insert(compile_depth_copy(context, fragment_shader)?),
        };
        let depth = Depth { test: DepthTest::Overwrite, write: true, ..Depth::default() };
        let framebuffer = framebuffers.get_or_create(context, &destination.into())?;
        draw_depth_copy(
            framebuffer,
            program,
            texture_units,
            &buffer.storage,
            &DrawParameters { depth, ..DrawParameters::default() },
        )
    }
}
