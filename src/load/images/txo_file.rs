//! Reads Panda3D's `Texture` objects, which are the contents of a txo file and the textures of a bam file.
//!
//! Embedded texels are stored as in Panda3D's memory: bottom row first, and blue before red.

use std::ops::Range;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::asset::{Component, Filter, Format, Sampler, TextureData, TextureKind, Wrap};
use crate::load::datagram::{BamResult, DatagramReader, Field, decode_small_float};
use crate::load::error::BamError;
use crate::load::limits;

/// The meaning of a texture's components, from Panda3D's `Texture::Format`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComponentLayout {
    /// One component in the channel with this index. The other colour channels are 0, or 1 for an alpha texture.
    Single(usize),
    Luminance,
    LuminanceAlpha,
    RedGreen,
    Rgb,
    Rgba,
}

impl ComponentLayout {
    pub const ALPHA: Self = Self::Single(3);

    fn from_format(format: u8, component_count: u8) -> Self {
        match (format, component_count) {
            (3..=6, _) => Self::Single(usize::from(format) - 3),
            (18 | 32, _) => Self::Luminance,
            (19 | 20 | 33, _) => Self::LuminanceAlpha,
            (7..=11 | 30, _) | (_, 3) => Self::Rgb,
            (_, 1) => Self::Single(0),
            (_, 2) => Self::RedGreen,
            _ => Self::Rgba,
        }
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::ALPHA | Self::LuminanceAlpha | Self::Rgba)
    }
}

/// A `Texture`.
pub struct TextureObject {
    pub name: SmolStr,
    /// The paths of a linked texture. `alpha_path` may be empty.
    pub color_path: SmolStr,
    pub alpha_path: SmolStr,
    /// The one-based channel of the alpha file, or 0 for its grey value.
    pub alpha_channel: u8,
    /// Whether the paths have a `#` for the mip level.
    pub has_level_files: bool,
    /// `None` for a buffer texture or an array of cube maps.
    pub kind: Option<TextureKind>,
    pub sampler: Sampler,
    pub layout: ComponentLayout,
    pub is_srgb: bool,
    component_count: usize,
    clear_color: Option<[f32; 4]>,
    pub embedded_image: Option<EmbeddedImage>,
}

pub struct EmbeddedImage {
    size: [u32; 3],
    view_count: u32,
    component_type: u8,
    compression: u8,
    /// The range of each mip level in the file.
    level_ranges: Vec<Range<usize>>,
}

impl Field for Sampler {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        use Filter::{Linear, Nearest};
        const WRAP_MODES: &[Wrap] =
            &[Wrap::Clamp, Wrap::Repeat, Wrap::Mirror, Wrap::MirrorOnce, Wrap::BorderColor, Wrap::Repeat];
        // The last three are `FT_shadow`, `FT_default` and `FT_invalid`.
        const FILTERS: &[(Filter, Option<Filter>)] = &[
            (Nearest, None),
            (Linear, None),
            (Nearest, Some(Nearest)),
            (Linear, Some(Nearest)),
            (Nearest, Some(Linear)),
            (Linear, Some(Linear)),
            (Linear, None),
            (Linear, None),
            (Linear, None),
        ];
        let mut sampler = Self::LINEAR;
        for wrap in &mut sampler.wrap {
            *wrap = reader.read_enum("wrap mode", WRAP_MODES)?;
        }
        (sampler.minify, sampler.mipmap) = reader.read_enum("filter", FILTERS)?;
        (sampler.magnify, _) = reader.read_enum("filter", FILTERS)?;
        sampler.anisotropy = reader.read::<i16>()?.clamp(1, u8::MAX.into()) as u8;
        sampler.border_color = reader.read()?;
        [sampler.min_lod, sampler.max_lod, sampler.lod_bias] =
            reader.read_since(36, [sampler.min_lod, sampler.max_lod, sampler.lod_bias])?;
        Ok(sampler)
    }
}

impl Field for TextureObject {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        const BUFFER_TEXTURE: u8 = 5;
        let name = reader.read()?;
        let color_path = reader.read()?;
        let alpha_path = reader.read()?;
        let [_file_channel_count, alpha_channel]: [u8; 2] = reader.read()?;
        let is_embedded: bool = reader.read()?;
        let texture_type: u8 = reader.read()?;
        let kind = match texture_type {
            0 | 1 | 7 => Some(TextureKind::D2),
            2 => Some(TextureKind::D3),
            3 if reader.version >= 25 => Some(TextureKind::Array),
            3 | 4 => Some(TextureKind::Cube),
            _ => None,
        };
        let has_level_files = reader.read_since(32, false)?;
        let sampler = reader.read()?;
        let _compression: u8 = reader.read()?;
        let _quality_level = reader.read_since(16, 0_u8)?;
        let [format, component_count]: [u8; 2] = reader.read()?;
        if texture_type == BUFFER_TEXTURE {
            let _usage_hint: u8 = reader.read()?;
        }
        let _auto_scale = reader.read_since(28, 0_u8)?;
        let _file_size = reader.read_since(18, [0_u32; 2])?;
        let has_thumbnail = reader.read_since(18, false)?;
        if has_thumbnail {
            let _size_and_date: [u32; 3] = reader.read()?;
            reader.read_block()?;
        }
        let clear_color = reader.read_since(45, false)?.then(|| reader.read()).transpose()?;
        Ok(Self {
            name,
            color_path,
            alpha_path,
            alpha_channel,
            has_level_files,
            kind,
            sampler,
            layout: ComponentLayout::from_format(format, component_count),
            is_srgb: matches!(format, 30..=33),
            component_count: component_count.into(),
            clear_color,
            embedded_image: is_embedded.then(|| reader.read()).transpose()?,
        })
    }
}

impl Field for EmbeddedImage {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let size = reader.read()?;
        let _padding = reader.read_since(30, [0_u32; 3])?;
        let view_count = reader.read_since(26, 1_u32)?;
        let [component_type, _component_width, compression, level_count]: [u8; 4] = reader.read()?;
        let level_ranges = reader.read_items(level_count.into(), |reader| {
            let _page_size: u32 = reader.read()?;
            reader.read_block()
        })?;
        Ok(Self { size, view_count, component_type, compression, level_ranges })
    }
}

impl EmbeddedImage {
    const HALF_FLOAT: u8 = 7;

    fn get_component(&self) -> BamResult<Component> {
        match self.component_type {
            0 => Ok(Component::U8),
            1 => Ok(Component::U16),
            2 | Self::HALF_FLOAT => Ok(Component::F32),
            _ => Err(BamError::Unsupported { feature: "a texture with signed or 32-bit integer components" }),
        }
    }

    fn compute_decoded_bytes(&self) -> u64 {
        Format::from_channels(4, self.get_component().unwrap_or(Component::U8)).compute_byte_count(self.size)
    }

    fn check_size(&self) -> BamResult<()> {
        let [width, height, page_count] = self.size;
        limits::check_image_size(width, height)?;
        limits::check_page_count(page_count as usize)?;
        if self.size.contains(&0) {
            return Err(BamError::invalid_value("texture size", 0));
        }
        Ok(limits::check_texture_size(self.compute_decoded_bytes())?)
    }
}

impl TextureObject {
    /// Reads the texture of a txo file.
    pub fn from_txo(file_bytes: &[u8]) -> BamResult<Self> {
        let mut reader = DatagramReader::open(file_bytes)?;
        while let Some(header) = reader.start_object()? {
            if reader.types[header.type_index].name == "Texture" {
                let texture: Self = reader.read().map_err(|error| reader.locate_error(&header, error))?;
                texture.embedded_image.iter().try_for_each(EmbeddedImage::check_size)?;
                return Ok(texture);
            }
        }
        Err(BamError::MissingRoot { expected: "texture" })
    }

    /// Whether the embedded image has more views than the one that [`decode`](Self::decode) reads.
    pub fn has_extra_views(&self) -> bool {
        self.embedded_image.as_ref().is_some_and(|image| image.view_count > 1)
    }

    /// The size of the embedded image as an uncompressed texture.
    pub fn compute_decoded_bytes(&self) -> u64 {
        self.embedded_image.as_ref().map_or(0, EmbeddedImage::compute_decoded_bytes)
    }

    /// Returns the block-compressed format of `image`, or `None` if it is uncompressed.
    fn get_compressed_format(&self, image: &EmbeddedImage) -> BamResult<Option<Format>> {
        Ok(Some(match image.compression {
            0 | 1 => return Ok(None),
            4 => Format::Bc1,
            5 | 6 => Format::Bc2,
            7 | 8 => Format::Bc3,
            11 if self.component_count == 1 => Format::Bc4,
            11 => Format::Bc5,
            _ => return Err(BamError::Unsupported { feature: "texture compression other than DXT and RGTC" }),
        }))
    }

    /// Decodes the embedded texels, whose ranges refer to `file_bytes`. Only the first view of a stereo texture is read.
    pub fn decode(&self, file_bytes: &[u8]) -> BamResult<TextureData> {
        let image = self.embedded_image.as_ref().ok_or(BamError::MissingRoot { expected: "texel data" })?;
        let kind = self.kind.ok_or(BamError::Unsupported { feature: "a buffer texture or an array of cube maps" })?;
        image.check_size()?;
        if !(1..=4).contains(&self.component_count) {
            return Err(BamError::invalid_value("component count", self.component_count as u32));
        }
        let component = image.get_component()?;
        let compressed_format = self.get_compressed_format(image)?;
        let mut data = TextureData::blank(kind, image.size, Format::from_channels(4, component));
        let is_half_float = image.component_type == EmbeddedImage::HALF_FLOAT;
        let texel_bytes = self.component_count * if is_half_float { 2 } else { component.byte_count() };
        let mut levels = Vec::new();
        for (range, level) in image.level_ranges.iter().take_while(|range| !range.is_empty()).zip(0..data.level_count())
        {
            let size = data.level_size(level);
            let expected = match compressed_format {
                Some(format) => format.compute_byte_count(size),
                None => Format::R8.compute_byte_count(size) * texel_bytes as u64,
            };
            let Some(texels) = file_bytes[range.clone()].get(..expected as usize) else {
                return Err(BamError::LevelSize { level, actual: range.len(), expected });
            };
            levels.push(match component {
                _ if compressed_format.is_some() => texels.to_vec(),
                Component::U8 => self.convert_to_rgba(texels, |[value]| value, u8::MAX),
                Component::U16 => self.convert_to_rgba(texels, u16::from_le_bytes, u16::MAX),
                Component::F32 if is_half_float => self.convert_to_rgba(texels, decode_half_float, 1.0),
                Component::F32 => self.convert_to_rgba(texels, f32::from_le_bytes, 1.0),
            });
        }
        if levels.is_empty() {
            let clear_color = self.clear_color.ok_or(BamError::MissingRoot { expected: "texel data" })?;
            let texel = clear_color.map(|channel| (255.0 * channel).round() as u8);
            data = TextureData::from_texels(kind, [1, 1, image.size[2]], vec![texel; image.size[2] as usize]);
        } else {
            data.format = compressed_format.unwrap_or(data.format);
            data.levels = Arc::new(levels);
        }
        data.name = self.name.clone();
        data.sampler = if kind == TextureKind::Cube { self.sampler.with_wrap(Wrap::Clamp) } else { self.sampler };
        Ok(if self.is_srgb { data.to_linear_view() } else { data })
    }

    /// Converts texels whose components have `N` bytes. `one` is the component that is sampled as 1.
    fn convert_to_rgba<T: bytemuck::Pod, const N: usize>(
        &self,
        texels: &[u8],
        decode_component: impl Fn([u8; N]) -> T,
        one: T,
    ) -> Vec<u8> {
        fn convert_texels<T: bytemuck::Pod, const N: usize, const COUNT: usize>(
            texels: &[u8],
            decode_component: impl Fn([u8; N]) -> T,
            swizzle: impl Fn([T; COUNT]) -> [T; 4],
        ) -> Vec<u8> {
            let texels: &[[[u8; N]; COUNT]] = texels.as_chunks().0.as_chunks().0;
            let rgba: Vec<[T; 4]> = texels.iter().map(|texel| swizzle(texel.map(&decode_component))).collect();
            bytemuck::try_cast_vec(rgba).unwrap_or_else(|(_, rgba)| bytemuck::pod_collect_to_vec(&rgba))
        }
        let zero = T::zeroed();
        let has_alpha = self.layout.has_alpha();
        match (self.component_count, self.layout) {
            (1, ComponentLayout::ALPHA) => convert_texels(texels, decode_component, |[a]| [one, one, one, a]),
            (1, ComponentLayout::Single(channel_index)) => convert_texels(texels, decode_component, |[value]| {
                let mut texel = [zero, zero, zero, one];
                texel[channel_index] = value;
                texel
            }),
            (1, _) => convert_texels(texels, decode_component, |[l]| [l, l, l, one]),
            (2, ComponentLayout::RedGreen) => convert_texels(texels, decode_component, |[r, g]| [r, g, zero, one]),
            (2, _) => convert_texels(texels, decode_component, |[l, a]| [l, l, l, if has_alpha { a } else { one }]),
            (3, _) => convert_texels(texels, decode_component, |[b, g, r]| [r, g, b, one]),
            _ => convert_texels(texels, decode_component, |[b, g, r, a]| [r, g, b, if has_alpha { a } else { one }]),
        }
    }
}

fn decode_half_float(bytes: [u8; 2]) -> f32 {
    let bits = u16::from_le_bytes(bytes);
    decode_small_float(bits.into(), 10).copysign(f32::from(bits.cast_signed()))
}
