//! Creates block-compressed textures. glium can fill only 2D ones, and only where every mip level is whole blocks.

use std::num::NonZeroU32;
use std::rc::Rc;

use glium::GlObject;
use glium::backend::Context;
use glow::{CompressedPixelUnpackData, HasContext};

use super::{RawGl, get_texture_target};
use crate::asset::{Format, TextureData, TextureKind};
use crate::diagnostic::Result;
use crate::gpu::error::create_operation_error;
use crate::gpu::storage::TextureStorage;

fn get_internal_format(format: Format) -> u32 {
    match format {
        Format::Bc1 => glow::COMPRESSED_RGBA_S3TC_DXT1_EXT,
        Format::Bc1Srgb => glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT,
        Format::Bc2 => glow::COMPRESSED_RGBA_S3TC_DXT3_EXT,
        Format::Bc2Srgb => glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT,
        Format::Bc3 => glow::COMPRESSED_RGBA_S3TC_DXT5_EXT,
        Format::Bc3Srgb => glow::COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT,
        Format::Bc4 => glow::COMPRESSED_RED_RGTC1,
        Format::Bc4Signed => glow::COMPRESSED_SIGNED_RED_RGTC1,
        Format::Bc5 => glow::COMPRESSED_RG_RGTC2,
        Format::Bc5Signed => glow::COMPRESSED_SIGNED_RG_RGTC2,
        Format::Bc6h => glow::COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,
        Format::Bc6hSigned => glow::COMPRESSED_RGB_BPTC_SIGNED_FLOAT,
        Format::Bc7 => glow::COMPRESSED_RGBA_BPTC_UNORM,
        Format::Bc7Srgb => glow::COMPRESSED_SRGB_ALPHA_BPTC_UNORM,
        _ => unreachable!("{format:?} is not compressed"),
    }
}

impl RawGl {
    /// Allocates an uninitialised texture. The driver must support `format`, and `kind` must not be 3D.
    pub(in crate::gpu) fn create_compressed_storage(
        &self,
        context: &Rc<Context>,
        kind: TextureKind,
        size: [u32; 3],
        format: Format,
        level_count: u32,
    ) -> Result<Rc<TextureStorage>> {
        let (target, binding) = get_texture_target(kind);
        let format = get_internal_format(format);
        let [width, height, page_count] = size.map(u32::cast_signed);
        let gl = &self.functions;
        // SAFETY: the calls read no memory, and the one binding that changes is restored.
        let result = unsafe {
            context.exec_in_context(|| {
                let texture = gl.create_texture()?;
                let previous_texture = gl.get_parameter_texture(binding);
                gl.bind_texture(target, Some(texture));
                if kind == TextureKind::Array {
                    gl.tex_storage_3d(target, level_count.cast_signed(), format, width, height, page_count);
                } else {
                    gl.tex_storage_2d(target, level_count.cast_signed(), format, width, height);
                }
                gl.bind_texture(target, previous_texture);
                Ok::<_, String>(texture.0.get())
            })
        };
        let texture_id = result.map_err(|cause| create_operation_error("create a texture", cause))?;
        // SAFETY: the texture was just created with these dimensions, and nothing else owns it.
        Ok(unsafe { TextureStorage::from_id(context, texture_id, kind, size, level_count) })
    }

    /// Uploads the mip levels of `data` from `base_level` on to `storage`, which is of `kind`, from `first_page` on.
    pub(in crate::gpu) fn upload_compressed_pages(
        &self,
        context: &Context,
        storage: &TextureStorage,
        kind: TextureKind,
        data: &TextureData,
        base_level: u32,
        first_page: u32,
    ) {
        let (target, binding) = get_texture_target(kind);
        let format = get_internal_format(data.format);
        let gl = &self.functions;
        // SAFETY: each call is given the length of the slice that it reads, and both bindings are restored.
        unsafe {
            context.exec_in_context(|| {
                let previous_texture = gl.get_parameter_texture(binding);
                let previous_buffer = gl.get_parameter_buffer(glow::PIXEL_UNPACK_BUFFER_BINDING);
                gl.bind_texture(target, NonZeroU32::new(storage.as_any().get_id()).map(glow::NativeTexture));
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
                for (blocks, level) in data.levels[base_level as usize..].iter().zip(0_i32..) {
                    let [width, height, page_count] =
                        data.level_size(base_level + level.cast_unsigned()).map(u32::cast_signed);
                    for (page_blocks, page) in blocks.chunks(blocks.len() / page_count as usize).zip(first_page..) {
                        let source = CompressedPixelUnpackData::Slice(page_blocks);
                        if kind == TextureKind::Array {
                            let layer = page.cast_signed();
                            gl.compressed_tex_sub_image_3d(
                                target, level, 0, 0, layer, width, height, 1, format, source,
                            );
                        } else {
                            let target = if kind == TextureKind::Cube {
                                glow::TEXTURE_CUBE_MAP_POSITIVE_X + page
                            } else {
                                target
                            };
                            gl.compressed_tex_sub_image_2d(target, level, 0, 0, width, height, format, source);
                        }
                    }
                }
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, previous_buffer);
                gl.bind_texture(target, previous_texture);
            });
        }
    }
}
