//! Converts texture data between formats.

use std::sync::Arc;

use bytemuck::pod_collect_to_vec;
use image::{DynamicImage, ImageBuffer};

use super::color::decode_srgb;
use super::format::{BLOCK_SIZE, Component, Format};
use super::{Texture, TextureData, TextureKind};
use crate::math::parallel;

const BLOCK_SIDE: usize = BLOCK_SIZE as usize;

impl TextureData {
    /// Returns an uncompressed copy that is sampled with the same values.
    ///
    /// # Panics
    /// If a mip level does not have the size that its format requires. [`Texture::new`] rejects such data.
    #[must_use]
    pub fn decompress(&self) -> Self {
        if !self.format.is_compressed() {
            return self.clone();
        }
        self.map_levels(self.format.to_uncompressed(), |blocks, size| decompress_level(blocks, size, self.format))
    }

    /// Returns an uncompressed copy with four channels, which holds the stored values even if the format is sRGB.
    pub(crate) fn expand_to_rgba(&self) -> Self {
        let data = Self { format: self.format.without_srgb(), ..self.clone() }.decompress();
        if data.format.channel_count() == 4 {
            return data;
        }
        let component = data.format.component();
        let texel_bytes = data.format.bytes_per_texel();
        let mut padding = vec![0; 3 * component.byte_count() - texel_bytes];
        padding.extend(component.encode_one());
        data.map_levels(Format::from_channels(4, component), |texels, _| {
            texels.chunks(texel_bytes).flat_map(|texel| texel.iter().chain(&padding)).copied().collect()
        })
    }

    /// Returns the first page of level 0, top row first. A single channel becomes grey. There must be texel data.
    pub(crate) fn to_image(&self) -> DynamicImage {
        let [width, height, _] = self.size;
        let size = [width, height, 1];
        let levels = Arc::new(vec![self.levels[0][..self.format.compute_byte_count(size) as usize].to_vec()]);
        let page = Self { kind: TextureKind::D2, size, levels, ..self.clone() }.expand_to_rgba();
        let mut texels = flip_rows(&page.levels[0], size, page.format);
        let channel_bytes = page.format.component().byte_count();
        for texel in texels.chunks_mut(4 * channel_bytes).filter(|_| self.format.channel_count() == 1) {
            texel.copy_within(..channel_bytes, channel_bytes);
            texel.copy_within(..channel_bytes, 2 * channel_bytes);
        }
        let image = match page.format.component() {
            Component::U8 => ImageBuffer::from_raw(width, height, texels).map(DynamicImage::ImageRgba8),
            Component::U16 => {
                ImageBuffer::from_raw(width, height, pod_collect_to_vec(&texels)).map(DynamicImage::ImageRgba16)
            }
            Component::F32 => {
                ImageBuffer::from_raw(width, height, pod_collect_to_vec(&texels)).map(DynamicImage::ImageRgba32F)
            }
        };
        image.expect("the page has the image's size")
    }

    /// Returns a copy with the rows of each page reversed, which sampler state cannot express. It is uncompressed.
    pub(crate) fn flip_vertically(&self) -> Self {
        let data = self.decompress();
        data.map_levels(data.format, |texels, size| flip_rows(texels, size, data.format))
    }

    /// Whether [`Texture::get_linear_view`] is available. A render target has no texel data to share with a view.
    pub(crate) fn has_linear_view(&self) -> bool {
        let is_convertible = self.format.to_srgb().is_some() || self.format == Format::Rgba16;
        is_convertible && !self.format.is_srgb() && !self.levels.is_empty()
    }

    pub(crate) fn to_linear_view(&self) -> Self {
        if self.format != Format::Rgba16 {
            return Self { format: self.format.to_srgb().unwrap_or(self.format), ..self.clone() };
        }
        // There is no 16-bit sRGB format, but 16 bits are precise enough for linear values.
        let decode_channel = |encoded: u16| (decode_srgb(f32::from(encoded) / 65535.0) * 65535.0).round() as u16;
        let decode_texel = |texel: &[u8; 8]| {
            let [red, green, blue, alpha]: [u16; 4] = bytemuck::cast(*texel);
            bytemuck::cast::<_, [u8; 8]>([decode_channel(red), decode_channel(green), decode_channel(blue), alpha])
        };
        self.map_levels(self.format, |texels, _| texels.as_chunks().0.iter().flat_map(decode_texel).collect())
    }

    /// Returns a copy in `format`, with each mip level replaced by `convert_level(texels, size)`.
    fn map_levels(&self, format: Format, convert_level: impl Fn(&[u8], [u32; 3]) -> Vec<u8>) -> Self {
        let levels = self.levels.iter().zip(0..).map(|(texels, level)| convert_level(texels, self.level_size(level)));
        Self { format, levels: Arc::new(levels.collect()), ..self.clone() }
    }
}

impl Texture {
    /// Returns the texture that treats this one's colours as sRGB-encoded, and filters and returns them in linear space.
    ///
    /// OpenGL 3.3 selects that by the storage format, so the view is a texture of its own. It shares the texel data,
    /// and each of the two is uploaded only if it is sampled.
    pub(crate) fn get_linear_view(&self) -> Self {
        self.get_view(TextureData::to_linear_view)
    }
}

/// Reverses the rows of each page of an uncompressed mip level.
pub(crate) fn flip_rows(texels: &[u8], [width, height, _]: [u32; 3], format: Format) -> Vec<u8> {
    let row_bytes = width as usize * format.bytes_per_texel();
    let pages = texels.chunks(row_bytes * height as usize);
    pages.flat_map(|page| page.rchunks(row_bytes)).collect::<Vec<_>>().concat()
}

fn decompress_level(blocks: &[u8], size: [u32; 3], format: Format) -> Vec<u8> {
    let [width, height, _] = size.map(|extent| extent as usize);
    let texel_bytes = format.to_uncompressed().bytes_per_texel();
    let row_bytes = width * texel_bytes;
    let block_pitch = BLOCK_SIDE * texel_bytes;
    let block_bytes = format.compute_byte_count([1; 3]) as usize;
    let block_row_bytes = width.div_ceil(BLOCK_SIDE) * block_bytes;
    let mut texels = vec![0; format.to_uncompressed().compute_byte_count(size) as usize];
    let block_pages = blocks.chunks(block_row_bytes * height.div_ceil(BLOCK_SIDE));
    for (page, block_page) in texels.chunks_mut(row_bytes * height).zip(block_pages) {
        parallel::fill_chunks(page, BLOCK_SIDE * row_bytes, |(block_y, rows)| {
            let mut decoded = [0.0; 4 * BLOCK_SIDE * BLOCK_SIDE];
            let block_row = &block_page[block_y * block_row_bytes..][..block_row_bytes];
            for (block_x, block) in block_row.chunks(block_bytes).enumerate() {
                decompress_block(block, format, &mut decoded);
                let decoded_rows = bytemuck::cast_slice::<_, u8>(&decoded).chunks(block_pitch);
                for (row, decoded_row) in rows.chunks_mut(row_bytes).zip(decoded_rows) {
                    let destination = &mut row[block_x * block_pitch..];
                    let visible_bytes = destination.len().min(block_pitch);
                    destination[..visible_bytes].copy_from_slice(&decoded_row[..visible_bytes]);
                }
            }
        });
    }
    texels
}

/// Writes the 16 texels of `block` to the start of `output`, tightly packed in `format.to_uncompressed()`.
fn decompress_block(block: &[u8], format: Format, output: &mut [f32; 4 * BLOCK_SIDE * BLOCK_SIDE]) {
    let pitch = BLOCK_SIDE * format.channel_count();
    match format.without_srgb() {
        Format::Bc1 => bcdec_rs::bc1(block, bytemuck::cast_slice_mut(output), pitch),
        Format::Bc2 => bcdec_rs::bc2(block, bytemuck::cast_slice_mut(output), pitch),
        Format::Bc3 => bcdec_rs::bc3(block, bytemuck::cast_slice_mut(output), pitch),
        Format::Bc4 => bcdec_rs::bc4(block, bytemuck::cast_slice_mut(output), pitch, false),
        Format::Bc5 => bcdec_rs::bc5(block, bytemuck::cast_slice_mut(output), pitch, false),
        Format::Bc7 => bcdec_rs::bc7(block, bytemuck::cast_slice_mut(output), pitch),
        Format::Bc4Signed => bcdec_rs::bc4_float(block, output, pitch, true),
        Format::Bc5Signed => bcdec_rs::bc5_float(block, output, pitch, true),
        Format::Bc6h | Format::Bc6hSigned => {
            let mut colors = [[0.0; 3]; BLOCK_SIDE * BLOCK_SIDE];
            bcdec_rs::bc6h_float(block, colors.as_flattened_mut(), 3 * BLOCK_SIDE, format == Format::Bc6hSigned);
            *output = bytemuck::cast(colors.map(|[red, green, blue]| [red, green, blue, 1.0]));
        }
        _ => unreachable!("{format:?} is not compressed"),
    }
}
