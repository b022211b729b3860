//! Uploads texels to texture objects.

use std::borrow::Cow;
use std::rc::Rc;

use glium::Rect;
use glium::backend::Context;
use glium::texture::pixel_buffer::PixelBuffer;
use glium::texture::{ClientFormat, PixelValue, RawImage2d};

use super::framebuffers::{Attachment, FramebufferCache};
use super::storage::TextureStorage;
use crate::asset::{Component, Format, TextureKind};
use crate::diagnostic::Result;

/// Fills one mip level, whose dimensions are `size`, from `first_layer` on. `format` must be uncompressed.
pub(super) fn upload_level(
    context: &Rc<Context>,
    storage: &Rc<TextureStorage>,
    level: u32,
    first_layer: u32,
    size: [u32; 3],
    format: Format,
    texels: &[u8],
) -> Result<()> {
    if storage.is_cube_map() {
        // glium cannot upload to a cube map, but it can blit to one.
        let face_size = [size[0], size[1], 1];
        let staging = TextureStorage::new(context, TextureKind::D2, face_size, format, 1)?;
        for (face_texels, face) in texels.chunks(texels.len() / 6).zip(0..) {
            upload_level(context, &staging, 0, 0, face_size, format, face_texels)?;
            let destination = Attachment { level, ..Attachment::new(storage, face) };
            FramebufferCache::default().copy_attachment(context, Attachment::new(&staging, 0), destination)?;
        }
        return Ok(());
    }
    let upload = match (format.component(), format.channel_count()) {
        (Component::U8, 1) => upload_texels::<1, 1>,
        (Component::U8, 2) => upload_texels::<2, 2>,
        (Component::U8, _) => upload_texels::<4, 4>,
        (Component::U16, 1) => upload_texels::<2, 1>,
        (Component::U16, 2) => upload_texels::<4, 2>,
        (Component::U16, _) => upload_texels::<8, 4>,
        (Component::F32, 1) => upload_texels::<4, 1>,
        (Component::F32, 2) => upload_texels::<8, 2>,
        (Component::F32, _) => upload_texels::<16, 4>,
    };
    upload(context, storage, level, first_layer, size, texels);
    Ok(())
}

fn upload_texels<const BYTES: usize, const CHANNELS: usize>(
    context: &Rc<Context>,
    storage: &TextureStorage,
    level: u32,
    first_layer: u32,
    [width, height, layer_count]: [u32; 3],
    texels: &[u8],
) {
    let texels: &[Texel<BYTES, CHANNELS>] = bytemuck::TransparentWrapper::wrap_slice(texels.as_chunks().0);
    let rect = Rect { left: 0, bottom: 0, width, height };
    let image =
        RawImage2d { data: Cow::Borrowed(texels), width, height, format: Texel::<BYTES, CHANNELS>::get_format() };
    match storage {
        TextureStorage::Texture2d(texture) if let Some(mipmap) = texture.mipmap(level) => mipmap.write(rect, image),
        TextureStorage::SrgbTexture2d(texture) if let Some(mipmap) = texture.mipmap(level) => mipmap.write(rect, image),
        _ if let Some(mipmap) = storage.as_any().mipmap(level) => {
            // glium fills the other kinds only from a pixel buffer.
            let buffer = PixelBuffer::new_empty(context, texels.len());
            buffer.write(texels);
            mipmap.raw_upload_from_pixel_buffer(
                buffer.as_slice(),
                0..width,
                0..height,
                first_layer..first_layer + layer_count,
            );
        }
        _ => {}
    }
}

/// The bytes of one texel.
#[derive(Clone, Copy, bytemuck::TransparentWrapper)]
#[repr(transparent)]
struct Texel<const BYTES: usize, const CHANNELS: usize>([u8; BYTES]);

#[expect(unsafe_code, reason = "glium supports texels only as tuples, whose layout Rust does not guarantee")]
// SAFETY: each format is `BYTES` bytes long, and every bit pattern is valid in it.
unsafe impl<const BYTES: usize, const CHANNELS: usize> PixelValue for Texel<BYTES, CHANNELS> {
    fn get_format() -> ClientFormat {
        const {
            match (BYTES, CHANNELS) {
                (1, 1) => ClientFormat::U8,
                (2, 2) => ClientFormat::U8U8,
                (4, 4) => ClientFormat::U8U8U8U8,
                (2, 1) => ClientFormat::U16,
                (4, 2) => ClientFormat::U16U16,
                (8, 4) => ClientFormat::U16U16U16U16,
                (4, 1) => ClientFormat::F32,
                (8, 2) => ClientFormat::F32F32,
                (16, 4) => ClientFormat::F32F32F32F32,
                _ => panic!("no format has this texel size"),
            }
        }
    }
}
