//! Transfers texels without conversion, for the formats and kinds of texture that glium cannot fill or read.

use std::num::NonZeroU32;

use glium::GlObject;
use glium::backend::Context;
use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{RawGl, get_texture_target};
use crate::asset::{Component, Format, SampleType, TextureData, TextureKind};
use crate::gpu::storage::TextureStorage;

/// The buffer target and the names of its binding and its row alignment, for one direction of transfer.
type TransferNames = [u32; 3];
const UPLOAD: TransferNames = [glow::PIXEL_UNPACK_BUFFER, glow::PIXEL_UNPACK_BUFFER_BINDING, glow::UNPACK_ALIGNMENT];
const DOWNLOAD: TransferNames = [glow::PIXEL_PACK_BUFFER, glow::PIXEL_PACK_BUFFER_BINDING, glow::PACK_ALIGNMENT];

/// Returns the pixel format and the component type of texel data in the uncompressed `format`.
fn get_transfer_format(format: Format) -> (u32, u32) {
    let formats_by_channel_count = match format {
        Format::Depth => [glow::DEPTH_COMPONENT; 3],
        _ if format.is_integer() => [glow::RED_INTEGER, glow::RG_INTEGER, glow::RGBA_INTEGER],
        _ => [glow::RED, glow::RG, glow::RGBA],
    };
    let component_type = match (format.component(), format.sample_type()) {
        (Component::U8, _) => glow::UNSIGNED_BYTE,
        (Component::U16, _) => glow::UNSIGNED_SHORT,
        (_, SampleType::Float) => glow::FLOAT,
        (_, SampleType::Int) => glow::INT,
        (_, SampleType::Uint) => glow::UNSIGNED_INT,
    };
    (formats_by_channel_count[format.channel_count() / 2], component_type)
}

impl RawGl {
    /// Calls `transfer` with the target to which `storage` is bound, and with tightly packed rows in client memory.
    ///
    /// # Safety
    /// `transfer` must change no state but the texels.
    unsafe fn with_bound_texture(
        &self,
        context: &Context,
        storage: &TextureStorage,
        kind: TextureKind,
        [buffer_target, buffer_binding, alignment]: TransferNames,
        transfer: &mut dyn FnMut(u32),
    ) {
        let (target, binding) = get_texture_target(kind);
        let gl = &self.functions;
        // SAFETY: the state that changes is restored.
        unsafe {
            context.exec_in_context(|| {
                let previous_texture = gl.get_parameter_texture(binding);
                let previous_buffer = gl.get_parameter_buffer(buffer_binding);
                let previous_alignment = gl.get_parameter_i32(alignment);
                gl.bind_texture(target, NonZeroU32::new(storage.as_any().get_id()).map(glow::NativeTexture));
                gl.bind_buffer(buffer_target, None);
                gl.pixel_store_i32(alignment, 1);
                transfer(target);
                gl.pixel_store_i32(alignment, previous_alignment);
                gl.bind_buffer(buffer_target, previous_buffer);
                gl.bind_texture(target, previous_texture);
            });
        }
    }

    /// Uploads the mip levels of the uncompressed `data` to `storage`, or zeros to its first level if `data` is blank.
    pub(in crate::gpu) fn upload_texels(&self, context: &Context, storage: &TextureStorage, data: &TextureData) {
        let (format, component_type) = get_transfer_format(data.format);
        let gl = &self.functions;
        let mut upload_levels = |target| {
            for level in 0..data.levels.len().max(1) {
                let [width, height, page_count] = data.level_size(level as u32);
                let page_size = data.format.compute_byte_count([width, height, 1]) as usize;
                let zeros = if data.levels.is_empty() { vec![0; page_size] } else { Vec::new() };
                let pages = data.levels.get(level).unwrap_or(&zeros).chunks_exact(page_size).cycle();
                let [level, width, height] = [level as u32, width, height].map(u32::cast_signed);
                for (texels, page) in pages.zip(0..page_count) {
                    let source = PixelUnpackData::Slice(Some(texels));
                    let target =
                        if data.kind == TextureKind::Cube { glow::TEXTURE_CUBE_MAP_POSITIVE_X + page } else { target };
                    // SAFETY: `texels` has the size of one page.
                    unsafe {
                        if matches!(data.kind, TextureKind::Array | TextureKind::D3) {
                            gl.tex_sub_image_3d(
                                target,
                                level,
                                0,
                                0,
                                page.cast_signed(),
                                width,
                                height,
                                1,
                                format,
                                component_type,
                                source,
                            );
                        } else {
                            gl.tex_sub_image_2d(target, level, 0, 0, width, height, format, component_type, source);
                        }
                    }
                }
            }
        };
        // SAFETY: only texels are changed.
        unsafe { self.with_bound_texture(context, storage, data.kind, UPLOAD, &mut upload_levels) }
    }

    /// Reads every page of the first mip level of `storage`, which is of `kind` and has the uncompressed `format`.
    pub(in crate::gpu) fn read_texels(
        &self,
        context: &Context,
        storage: &TextureStorage,
        kind: TextureKind,
        format: Format,
    ) -> Vec<u8> {
        let texture = storage.as_any();
        let page_count = texture.get_depth().unwrap_or(storage.get_layer_count());
        let size = [texture.get_width(), texture.get_height().unwrap_or(1), page_count];
        let mut texels = vec![0; format.compute_byte_count(size) as usize];
        let image_size = if kind == TextureKind::Cube { texels.len() / 6 } else { texels.len() };
        let (format, component_type) = get_transfer_format(format);
        let mut read_images = |target| {
            for (image, face) in texels.chunks_exact_mut(image_size).zip(0..) {
                let target = if kind == TextureKind::Cube { glow::TEXTURE_CUBE_MAP_POSITIVE_X + face } else { target };
                // SAFETY: `image` has the size of all that the target holds, computed from the storage's own dimensions.
                unsafe {
                    self.functions.get_tex_image(target, 0, format, component_type, PixelPackData::Slice(Some(image)))
                }
            }
        };
        // SAFETY: nothing is changed.
        unsafe { self.with_bound_texture(context, storage, kind, DOWNLOAD, &mut read_images) }
        texels
    }
}
