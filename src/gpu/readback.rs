//! Reads textures back, as images or as texel data.

use glium::{DrawParameters, Rect};
use image::{DynamicImage, ImageBuffer};

use super::depth_copy::{compile_depth_copy, draw_depth_copy};
use super::error::create_operation_error;
use super::framebuffers::{Attachment, Framebuffer};
use super::resources::GpuResources;
use super::storage::TextureStorage;
use crate::asset::{Component, Format, Sampler, Texture, TextureKind};
use crate::diagnostic::Result;

const DEPTH_FRAGMENT_SHADER: &str = include_str!("../../shaders/readback/depth.frag");

/// Reads one layer of a colour texture, top row first: as bytes if `format` is 8-bit, and otherwise as floats.
pub(super) fn read_color_layer(storage: &TextureStorage, layer: u32, format: Format) -> Result<DynamicImage> {
    fn flatten_top_first<Texel: Into<[Channel; 4]>, Channel>(rows: Vec<Vec<Texel>>) -> Vec<Channel> {
        rows.into_iter().rev().flatten().map(Into::into).collect::<Vec<[Channel; 4]>>().into_flattened()
    }
    let source = storage.get_image(layer, 0)?;
    let width = source.get_width();
    let height = source.get_height().unwrap_or(1);
    let rect = Rect { left: 0, bottom: 0, width, height };
    let image = if format.component() == Component::U8 {
        let channels = flatten_top_first::<(u8, u8, u8, u8), _>(source.raw_read(&rect));
        ImageBuffer::from_raw(width, height, channels).map(DynamicImage::ImageRgba8)
    } else {
        let channels = flatten_top_first::<(f32, f32, f32, f32), _>(source.raw_read(&rect));
        ImageBuffer::from_raw(width, height, channels).map(DynamicImage::ImageRgba32F)
    };
    image.ok_or_else(|| create_operation_error("read a texture back", "the driver returned too few texels"))
}

/// Reads the first mip level of `texture` in the layout of its texel data.
pub(super) fn read_texels(resources: &mut GpuResources, texture: &Texture) -> Result<Vec<u8>> {
    let data = texture.data();
    if let Some(texels) = data.levels.first().filter(|_| data.format.is_compressed()) {
        // Nothing can have written to it.
        return Ok(texels.clone());
    }
    let storage = &resources.textures.make_resident(&resources.context, texture)?.storage;
    Ok(resources.raw_gl.read_texels(&resources.context, storage, data.kind, data.format))
}

pub(super) fn read_texture(resources: &mut GpuResources, texture: &Texture, layer: u32) -> Result<DynamicImage> {
    let data = texture.data();
    if (data.format.is_compressed() || data.format.is_srgb()) && !data.levels.is_empty() {
        // No pass can have drawn to it, and these formats cannot be read through a framebuffer.
        return read_texture(resources, &Texture::from_prepared(data.expand_to_rgba()), layer);
    }
    if data.format.is_integer() {
        return Err(create_operation_error("read an integer texture as an image", "use `read_texels` instead"));
    }
    let context = &resources.context;
    resources.textures.prepare_sampling(context, texture, &Sampler::NEAREST, false)?;
    let storage = &resources.textures.get_resident(texture).storage;
    if data.format != Format::Depth {
        return read_color_layer(storage, layer, data.format);
    }
    // glium cannot read depth, so the layer is copied to a 2D depth texture, which is drawn to a colour texture.
    let size = [data.size[0], data.size[1], 1];
    let depth_copy = TextureStorage::new(context, TextureKind::D2, size, Format::Depth, 1)?;
    let color_copy = TextureStorage::new(context, TextureKind::D2, size, Format::Rgba32F, 1)?;
    resources.framebuffers.copy_attachment(
        context,
        Attachment::new(storage, layer),
        Attachment::new(&depth_copy, 0),
    )?;
    let program = compile_depth_copy(context, DEPTH_FRAGMENT_SHADER)?;
    let mut framebuffer = Framebuffer::from_attachments(context, Attachment::new(&color_copy, 0).into())?;
    let texture_units = &mut resources.texture_units;
    texture_units.acquire();
    let result = draw_depth_copy(&mut framebuffer, &program, texture_units, &depth_copy, &DrawParameters::default());
    texture_units.release();
    result?;
    read_color_layer(&color_copy, 0, Format::Rgba32F)
}
