//! Binds the buffers and images of a draw or a dispatch, and orders what it writes before later commands.

use glium::uniforms::UniformValue;

use super::error::create_operation_error;
use super::program_interface::ProgramInterface;
use super::raw::{ImageUnit, SampledTexture};
use super::resources::GpuResources;
use super::shader_buffers::ShaderBufferCache;
use crate::asset::Sampler;
use crate::diagnostic::Result;
use crate::program::Program;
use crate::render::ResourceBinding;
use crate::shader::ResourceType;

/// Drivers pad the size that they report for a block to a multiple of this.
const BLOCK_ALIGNMENT: usize = 16;

impl GpuResources {
    /// Uploads `bindings`, which are the resources of `program`, and binds those that are images.
    pub fn prepare_resources(&mut self, program: &Program, bindings: &[ResourceBinding]) -> Result<()> {
        if bindings.is_empty() {
            return Ok(());
        }
        let Self { context, raw_gl, programs, compute_programs, shader_buffers, textures, .. } = self;
        let interface: &dyn ProgramInterface =
            match (programs.get_compiled(program), compute_programs.get_compiled(program)) {
                (Some(compiled), _) => &*compiled.program,
                (_, Some(compiled)) => &compiled.program,
                _ => return Ok(()),
            };
        let mut unit_count = 0;
        for (parameter, binding) in program.resources.iter().zip(bindings) {
            let create_error = |cause| create_operation_error(&format!("bind `{}`", parameter.input_name), cause);
            let is_writable = parameter.is_writable;
            let image = match (parameter.ty, binding) {
                (ResourceType::BufferImage(image_type), ResourceBinding::Buffer(buffer)) => {
                    let resident = shader_buffers.make_resident(context, raw_gl, buffer)?;
                    let Some((texture, format)) = resident.get_texture() else { continue };
                    let texture_id = texture.get_texture_id();
                    ImageUnit {
                        texture_id,
                        level: 0,
                        page: None,
                        format: image_type.format.unwrap_or(format),
                        is_writable,
                    }
                }
                (ResourceType::Image(_, image_type), ResourceBinding::Image(view)) => {
                    // Levels that are generated later would overwrite what the shader writes to them.
                    let sampler = if view.level == 0 { Sampler::NEAREST } else { Sampler::MIPMAPPED };
                    textures.prepare_sampling(context, &view.texture, &sampler, false)?;
                    let texture = textures.get_resident(&view.texture).storage.as_any();
                    let level_count = texture.get_mipmap_levels();
                    if view.level >= level_count {
                        return Err(create_error(format!(
                            "it is mip level {} of a texture with {level_count}",
                            view.level
                        )));
                    }
                    let format = image_type.format.unwrap_or(view.texture.data().format);
                    ImageUnit {
                        texture_id: glium::GlObject::get_id(texture),
                        level: view.level,
                        page: view.page,
                        format,
                        is_writable,
                    }
                }
                (_, ResourceBinding::Buffer(buffer)) => {
                    let size = shader_buffers.make_resident(context, raw_gl, buffer)?.buffer.len();
                    match interface.get_block_size(&parameter.glsl_name) {
                        Some(block_size) if size.next_multiple_of(BLOCK_ALIGNMENT) < block_size => {
                            return Err(create_error(format!(
                                "the buffer has {size} bytes, but the block needs {block_size}"
                            )));
                        }
                        _ => continue,
                    }
                }
                (_, ResourceBinding::Image(_)) => continue,
            };
            if let Some(uniform) = interface.get_uniform(&parameter.glsl_name) {
                raw_gl.bind_image(context, interface.get_id(), uniform.location, unit_count, &image);
                unit_count += 1;
            }
        }
        Ok(())
    }

    /// Follows a draw or a dispatch of `program`, so that later commands see what it wrote to `bindings`.
    pub fn finish_writes(&mut self, program: &Program, bindings: &[ResourceBinding]) {
        let mut has_writes = false;
        for (_, binding) in program.resources.iter().zip(bindings).filter(|(parameter, _)| parameter.is_writable) {
            has_writes = true;
            if let ResourceBinding::Image(view) = binding
                && view.level == 0
            {
                self.textures.invalidate_mipmaps(&view.texture);
            }
        }
        if has_writes {
            self.raw_gl.insert_memory_barrier(&self.context);
        }
    }
}

/// The blocks among the prepared `bindings` of `program`, as glium binds them.
pub(super) fn iter_buffer_blocks<'a>(
    buffers: &'a ShaderBufferCache,
    program: &'a Program,
    bindings: &'a [ResourceBinding],
) -> impl Iterator<Item = (&'a str, UniformValue<'a>)> {
    program.resources.iter().zip(bindings).filter_map(|(parameter, binding)| {
        let (ResourceType::BufferBlock, ResourceBinding::Buffer(buffer)) = (parameter.ty, binding) else { return None };
        let value = UniformValue::Block(buffers.get_resident(buffer).buffer.as_slice_any(), |_| Ok(()));
        Some((parameter.glsl_name.as_str(), value))
    })
}

/// The texture of the buffer at `index` of the prepared `bindings`.
pub(super) fn get_buffer_texture<'a>(
    buffers: &'a ShaderBufferCache,
    bindings: &[ResourceBinding],
    index: u16,
) -> Option<SampledTexture<'a>> {
    let ResourceBinding::Buffer(buffer) = &bindings[usize::from(index)] else { return None };
    buffers.get_resident(buffer).get_texture().map(|(texture, _)| SampledTexture::Buffer(texture))
}
