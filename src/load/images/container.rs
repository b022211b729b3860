//! Converts the mip levels of a DDS or KTX2 file to texture data. Both readers name texel encodings by `dds::Format`.

use std::borrow::Cow;
use std::sync::Arc;

use dds::{Channels, ColorFormat, DecodeOptions, ImageViewMut, PixelInfo, Precision, Size};

use super::flip::flip_level;
use crate::asset::{BLOCK_SIZE, Component, Format, Sampler, TextureData, TextureKind, Wrap, flip_rows};
use crate::load::error::{ContainerError, ImageError};
use crate::load::limits;

/// For each of red, green, blue and alpha, its source: one of `rgba01`.
pub(super) type Swizzle = [u8; 4];

/// What a file's header says about its texture.
pub(super) struct Container {
    pub kind: TextureKind,
    pub size: [u32; 3],
    pub level_count: u32,
    pub codec: dds::Format,
    pub swizzle: Option<Swizzle>,
    pub is_top_row_first: bool,
}

impl Container {
    /// Checks the dimensions against each other and against the limits. Every other method requires that.
    pub fn validate(self) -> Result<Self, ImageError> {
        let [width, height, page_count] = self.size;
        limits::check_image_size(width, height)?;
        limits::check_page_count(page_count as usize)?;
        if self.size.contains(&0) {
            return Err(ImageError::ZeroSize { width, height });
        }
        if self.kind == TextureKind::Cube && width != height {
            return Err(ContainerError::CubeMapSize { width, height }.into());
        }
        let max = self.create_blank_data().level_count();
        if self.level_count > max {
            return Err(ContainerError::LevelCount { actual: self.level_count, max }.into());
        }
        limits::check_texture_size(self.compute_decoded_bytes())?;
        Ok(self)
    }

    /// The size of the first level as uncompressed data.
    pub fn compute_decoded_bytes(&self) -> u64 {
        self.select_format().to_uncompressed().compute_byte_count(self.size)
    }

    pub fn has_alpha(&self) -> bool {
        match self.swizzle {
            Some([.., alpha]) => alpha != b'1',
            None => matches!(self.codec.channels(), Channels::Alpha | Channels::Rgba),
        }
    }

    pub fn get_level_size(&self, level: u32) -> [u32; 3] {
        self.create_blank_data().level_size(level)
    }

    /// The size in the file of all pages of `level`, without supercompression.
    pub fn compute_level_bytes(&self, level: u32) -> u64 {
        let [width, height, page_count] = self.get_level_size(level);
        let page_bytes = PixelInfo::from(self.codec).surface_bytes(Size::new(width, height));
        page_bytes.unwrap_or(u64::MAX).saturating_mul(page_count.into())
    }

    /// Converts `levels`, each of which holds its pages one after another.
    pub fn convert_levels(&self, levels: Vec<Cow<[u8]>>) -> Result<TextureData, ImageError> {
        let data = self.create_blank_data();
        let convert_level = |(bytes, level): (Cow<[u8]>, u32)| {
            let expected = self.compute_level_bytes(level);
            if bytes.len() as u64 != expected {
                return Err(ContainerError::LevelSize { level, actual: bytes.len() as u64, expected }.into());
            }
            let size = data.level_size(level);
            match (data.format.is_compressed(), self.needs_flip()) {
                (true, true) => flip_level(&bytes, size, data.format, self.codec),
                (true, false) => Ok(bytes.into_owned()),
                (false, true) => Ok(flip_rows(&self.decode_level(&bytes, size, data.format)?, size, data.format)),
                (false, false) => self.decode_level(&bytes, size, data.format),
            }
        };
        let levels = levels.into_iter().zip(0..).map(convert_level).collect::<Result<_, ImageError>>()?;
        let wrap = if self.kind == TextureKind::Cube { Wrap::Clamp } else { Wrap::Repeat };
        Ok(TextureData { levels: Arc::new(levels), sampler: Sampler::MIPMAPPED.with_wrap(wrap), ..data })
    }

    /// Direct3D, Vulkan and OpenGL all sample a cube map with the top row of each face first, so its faces would not
    /// join if they were flipped.
    fn needs_flip(&self) -> bool {
        self.is_top_row_first && self.kind != TextureKind::Cube
    }

    fn create_blank_data(&self) -> TextureData {
        TextureData::blank(self.kind, self.size, self.select_format())
    }

    fn select_format(&self) -> Format {
        use dds::Format as Codec;
        // Flipping would move rows between blocks. Decoding is then exact, where encoding again would not be.
        let is_flippable = !self.needs_flip() || self.size[1].is_multiple_of(BLOCK_SIZE);
        if let Some(format) = find_compressed_format(self.codec).filter(|_| is_flippable && self.swizzle.is_none()) {
            return format;
        }
        let component = match self.codec.precision() {
            Precision::U8 => Component::U8,
            Precision::U16 => Component::U16,
            Precision::F32 => Component::F32,
        };
        match self.codec {
            _ if self.swizzle.is_some() => Format::from_channels(4, component),
            _ if self.codec.channels() == Channels::Grayscale => Format::from_channels(1, component),
            Codec::R8G8_UNORM | Codec::R8G8_SNORM | Codec::BC5_UNORM | Codec::BC5_SNORM => Format::Rg8,
            Codec::R16G16_UNORM | Codec::R16G16_SNORM => Format::Rg16,
            Codec::R16G16_FLOAT | Codec::R32G32_FLOAT => Format::Rg32F,
            Codec::R32G32B32_FLOAT | Codec::R32G32B32A32_FLOAT => Format::Rgba32F,
            _ if component == Component::F32 => Format::Rgba16F,
            _ => Format::from_channels(4, component),
        }
    }

    /// Decodes each page of a level of `size` to the uncompressed `format`.
    fn decode_level(&self, mut bytes: &[u8], size: [u32; 3], format: Format) -> Result<Vec<u8>, ImageError> {
        let component = format.component();
        let color_format = ColorFormat::new(Channels::Rgba, self.codec.precision());
        let rgba_format = Format::from_channels(4, component);
        let mut texels = vec![0; rgba_format.compute_byte_count(size) as usize];
        let page_bytes = texels.len() / size[2] as usize;
        for page in texels.chunks_mut(page_bytes) {
            let view = ImageViewMut::new(page, Size::new(size[0], size[1]), color_format);
            dds::decode(
                &mut bytes,
                view.expect("the buffer has the page's size"),
                self.codec,
                &DecodeOptions::default(),
            )?;
        }
        if self.swizzle.is_none() && format.channel_count() == 4 {
            return Ok(texels);
        }
        let swizzle = &self.swizzle.unwrap_or(*b"rgba")[..format.channel_count()];
        let channel_bytes = component.byte_count();
        let mut swizzled = Vec::with_capacity(format.compute_byte_count(size) as usize);
        for texel in texels.chunks(4 * channel_bytes) {
            for &source in swizzle {
                swizzled.extend_from_slice(match b"rgba".iter().position(|&name| name == source) {
                    Some(channel) => &texel[channel * channel_bytes..][..channel_bytes],
                    None if source == b'1' => component.encode_one(),
                    None => &[0; 4][..channel_bytes],
                });
            }
        }
        Ok(swizzled)
    }
}

fn find_compressed_format(codec: dds::Format) -> Option<Format> {
    Some(match codec {
        dds::Format::BC1_UNORM => Format::Bc1,
        dds::Format::BC2_UNORM => Format::Bc2,
        dds::Format::BC3_UNORM => Format::Bc3,
        dds::Format::BC4_UNORM => Format::Bc4,
        dds::Format::BC4_SNORM => Format::Bc4Signed,
        dds::Format::BC5_UNORM => Format::Bc5,
        dds::Format::BC5_SNORM => Format::Bc5Signed,
        dds::Format::BC6H_UF16 => Format::Bc6h,
        dds::Format::BC6H_SF16 => Format::Bc6hSigned,
        dds::Format::BC7_UNORM => Format::Bc7,
        _ => return None,
    })
}

/// Whether any of the BC1 `blocks` has a transparent texel: index 3 in a block whose endpoints are in ascending order.
pub(super) fn has_transparent_bc1_texel(blocks: &[u8]) -> bool {
    blocks.as_chunks().0.iter().any(|&block| {
        let bits = u64::from_le_bytes(block);
        let indices = bits >> 32;
        bits as u16 <= (bits >> 16) as u16 && indices & indices >> 1 & 0x5555_5555 != 0
    })
}
