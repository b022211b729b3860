//! Image units, buffer textures and memory barriers. glium binds neither buffer images nor single pages, and omits some barriers.

use std::num::NonZeroU32;
use std::rc::Rc;

use glium::Handle;
use glium::backend::Context;
use glow::HasContext;

use super::RawGl;
use crate::asset::Format;
use crate::diagnostic::Result;
use crate::gpu::error::create_operation_error;

/// Every way in which the engine reads or overwrites what a shader has written.
const BARRIER_BITS: u32 = glow::TEXTURE_FETCH_BARRIER_BIT
    | glow::SHADER_IMAGE_ACCESS_BARRIER_BIT
    | glow::SHADER_STORAGE_BARRIER_BIT
    | glow::TEXTURE_UPDATE_BARRIER_BIT
    | glow::BUFFER_UPDATE_BARRIER_BIT
    | glow::FRAMEBUFFER_BARRIER_BIT;

/// An image or a buffer texture must be able to have `format`.
fn get_internal_format(format: Format) -> u32 {
    match format {
        Format::R8 => glow::R8,
        Format::Rg8 => glow::RG8,
        Format::Rgba8 => glow::RGBA8,
        Format::R16 => glow::R16,
        Format::Rg16 => glow::RG16,
        Format::Rgba16 => glow::RGBA16,
        Format::Rgba16F => glow::RGBA16F,
        Format::R32F => glow::R32F,
        Format::Rg32F => glow::RG32F,
        Format::Rgba32F => glow::RGBA32F,
        Format::R8U => glow::R8UI,
        Format::Rgba8U => glow::RGBA8UI,
        Format::R16U => glow::R16UI,
        Format::R32U => glow::R32UI,
        Format::Rg32U => glow::RG32UI,
        Format::Rgba32U => glow::RGBA32UI,
        Format::R32I => glow::R32I,
        Format::Rg32I => glow::RG32I,
        Format::Rgba32I => glow::RGBA32I,
        _ => unreachable!("an image cannot have the format {format:?}"),
    }
}

/// What one image unit accesses.
pub(in crate::gpu) struct ImageUnit {
    pub texture_id: u32,
    pub level: u32,
    /// `None` for all pages.
    pub page: Option<u32>,
    pub format: Format,
    pub is_writable: bool,
}

impl RawGl {
    /// Binds `image` to the unit `index`, and assigns that unit to the uniform of `program` at `location`.
    pub(in crate::gpu) fn bind_image(
        &self,
        context: &Context,
        program: Handle,
        location: i32,
        index: u32,
        image: &ImageUnit,
    ) {
        let Handle::Id(program_id) = program else { return };
        let access = if image.is_writable { glow::READ_WRITE } else { glow::READ_ONLY };
        let gl = &self.functions;
        // SAFETY: the calls read no memory. The program has an image, so the driver has these functions, and glium
        // caches neither image units nor uniforms that it does not set.
        unsafe {
            context.exec_in_context(|| {
                gl.bind_image_texture(
                    index,
                    NonZeroU32::new(image.texture_id).map(glow::NativeTexture),
                    image.level.cast_signed(),
                    image.page.is_none(),
                    image.page.unwrap_or(0).cast_signed(),
                    access,
                    get_internal_format(image.format),
                );
                if let Some(program) = NonZeroU32::new(program_id).map(glow::NativeProgram) {
                    let location = glow::NativeUniformLocation(location.cast_unsigned());
                    gl.program_uniform_1_i32(program, Some(&location), index.cast_signed());
                }
            });
        }
    }

    /// Makes what shaders have written to images and buffers visible to all later commands.
    pub(in crate::gpu) fn insert_memory_barrier(&self, context: &Context) {
        // SAFETY: a shader has written memory, so the driver has this function.
        unsafe { context.exec_in_context(|| self.functions.memory_barrier(BARRIER_BITS)) }
    }
}

/// A buffer texture that views a buffer which it does not own. glium hides the names of its own.
pub(in crate::gpu) struct BufferTexture {
    context: Rc<Context>,
    gl: Rc<RawGl>,
    texture: glow::Texture,
}

impl BufferTexture {
    pub fn new(context: &Rc<Context>, raw_gl: &Rc<RawGl>, buffer_id: u32, format: Format) -> Result<Self> {
        let gl = &raw_gl.functions;
        // SAFETY: the calls read no memory, and the one binding that changes is restored.
        let result = unsafe {
            context.exec_in_context(|| {
                let texture = gl.create_texture()?;
                let previous_texture = gl.get_parameter_texture(glow::TEXTURE_BINDING_BUFFER);
                gl.bind_texture(glow::TEXTURE_BUFFER, Some(texture));
                let buffer = NonZeroU32::new(buffer_id).map(glow::NativeBuffer);
                gl.tex_buffer(glow::TEXTURE_BUFFER, get_internal_format(format), buffer);
                gl.bind_texture(glow::TEXTURE_BUFFER, previous_texture);
                Ok::<_, String>(texture)
            })
        };
        let texture = result.map_err(|cause| create_operation_error("create a buffer texture", cause))?;
        Ok(Self { context: context.clone(), gl: raw_gl.clone(), texture })
    }

    pub fn get_texture_id(&self) -> u32 {
        self.texture.0.get()
    }
}

impl Drop for BufferTexture {
    fn drop(&mut self) {
        // SAFETY: the texture is ours, and glium never bound it.
        unsafe { self.context.exec_in_context(|| self.gl.functions.delete_texture(self.texture)) }
    }
}
