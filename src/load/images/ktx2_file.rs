//! Reads KTX 2.0 files. Basis Universal data is transcoded to the BC format that preserves it best.

use std::borrow::Cow;
use std::io::Read;

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use dds::Format as Codec;
use ktx2::dfd::BlockHeader;
use ktx2::{ColorModel, Format as VkFormat, Header, LevelIndex, Reader, SupercompressionScheme};

use super::container::{Container, Swizzle, has_transparent_bc1_texel};
use crate::asset::{Format, TextureData, TextureKind};
use crate::load::error::{ContainerError, ImageError};

/// The channel of the second sample of an ETC1S file that holds green in place of alpha.
const ETC1S_CHANNEL_GGG: u8 = 4;
/// The channel of a UASTC file that holds green in place of alpha.
const UASTC_CHANNEL_RRRG: u8 = 5;

/// A file whose header is valid.
pub(super) struct Ktx2File<'a> {
    pub container: Container,
    reader: Reader<&'a [u8]>,
    /// Set if the levels must be transcoded to the container's codec.
    transcoding: Option<Transcoding>,
}

struct Transcoding {
    target: TargetFormat,
    has_alpha: bool,
}

/// Returns the offset of a basic descriptor whose texel block is 256 on a side, on which the `ktx2` crate panics.
fn find_oversized_block(bytes: &[u8]) -> Option<usize> {
    let index = Header::from_bytes(bytes.first_chunk()?).ok()?.index;
    let end_offset = (index.dfd_byte_offset as usize).checked_add(index.dfd_byte_length as usize)?;
    // The descriptors follow their total length.
    let mut offset = (index.dfd_byte_offset as usize).checked_add(4)?;
    loop {
        let descriptor = bytes.get(offset..end_offset)?;
        let header = descriptor.first_chunk::<{ BlockHeader::LENGTH }>()?;
        let length = u16::from_le_bytes([header[6], header[7]]);
        // Each side is stored minus 1.
        if *header == BlockHeader::BASIC.as_bytes(length) && descriptor.get(12..16)?.contains(&u8::MAX) {
            return Some(offset);
        }
        offset += usize::from(length).max(BlockHeader::LENGTH);
    }
}

impl<'a> Ktx2File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ImageError> {
        if let Some(offset) = find_oversized_block(bytes) {
            return Err(ContainerError::BlockSize { offset }.into());
        }
        let reader = Reader::new(bytes).map_err(ContainerError::Ktx2)?;
        let header = reader.header();
        let (kind, page_count) = match (header.face_count, header.layer_count, header.pixel_depth) {
            (1, 0, 0) => (TextureKind::D2, 1),
            (1, layer_count, 0) => (TextureKind::Array, layer_count),
            (1, 0 | 1, depth) => (TextureKind::D3, depth),
            (6, 0 | 1, 0) => (TextureKind::Cube, 6),
            (face_count, layer_count, 0) => {
                let face_count = u64::from(face_count) * u64::from(layer_count.max(1));
                return Err(ContainerError::FaceCount { face_count }.into());
            }
            _ => return Err(ContainerError::VolumeArray.into()),
        };
        let known_codec = header.format.and_then(find_codec);
        let container = Container {
            kind,
            size: [header.pixel_width, header.pixel_height.max(1), page_count],
            level_count: header.level_count.max(1),
            codec: known_codec.unwrap_or(Codec::BC7_UNORM),
            swizzle: if known_codec.is_some() { read_swizzle(&reader)? } else { None },
            is_top_row_first: read_orientation(&reader)?,
        };
        let container = container.validate()?;
        if known_codec.is_some() {
            return Ok(Self { container, reader, transcoding: None });
        }
        let transcoder = Transcoder::new(bytes).map_err(|_| match header.format {
            Some(format) => ContainerError::UnsupportedFormat { name: format!("{format:?}") },
            None => ContainerError::BasisHeader,
        })?;
        if transcoder.is_video() || kind == TextureKind::D3 {
            return Err(ContainerError::BasisKind.into());
        }
        let (target, codec) = select_target(&reader, &transcoder);
        let transcoding = Transcoding { target, has_alpha: codec == Codec::BC7_UNORM && transcoder.has_alpha() };
        Ok(Self { container: Container { codec, ..container }.validate()?, reader, transcoding: Some(transcoding) })
    }

    pub fn has_alpha(&self) -> bool {
        let has_stored_alpha = || self.container.has_alpha() && !self.is_opaque_bc1();
        self.transcoding.as_ref().map_or_else(has_stored_alpha, |transcoding| transcoding.has_alpha)
    }

    fn is_opaque_bc1(&self) -> bool {
        matches!(self.reader.header().format, Some(VkFormat::BC1_RGB_UNORM_BLOCK | VkFormat::BC1_RGB_SRGB_BLOCK))
    }

    pub fn decode(&self) -> Result<TextureData, ImageError> {
        let mut levels = self.decompress_levels()?;
        if let Some(transcoding) = &self.transcoding {
            levels = self.transcode_levels(&levels, transcoding.target)?;
        }
        // The engine's BC1 has alpha, so it would turn the black texels of this format transparent.
        if self.is_opaque_bc1() && levels.iter().any(|blocks| has_transparent_bc1_texel(blocks)) {
            let swizzle = Some(self.container.swizzle.unwrap_or(*b"rgb1"));
            return Container { swizzle, ..self.container }.convert_levels(levels);
        }
        self.container.convert_levels(levels)
    }

    /// Returns each level without its Zstandard or zlib supercompression. The transcoder handles the other schemes.
    fn decompress_levels(&self) -> Result<Vec<Cow<'_, [u8]>>, ContainerError> {
        let mut levels = Vec::new();
        for (ktx2::Level { data, .. }, level) in self.reader.levels().zip(0..) {
            let create_error = |cause: String| ContainerError::Supercompression { level, cause };
            let decoder: Box<dyn Read> = match self.reader.header().supercompression_scheme {
                Some(SupercompressionScheme::ZLIB) => Box::new(flate2::bufread::ZlibDecoder::new(data)),
                Some(SupercompressionScheme::Zstandard) => Box::new(
                    ruzstd::decoding::StreamingDecoder::new(data).map_err(|cause| create_error(cause.to_string()))?,
                ),
                Some(scheme) if self.transcoding.is_none() => {
                    return Err(create_error(format!("the scheme {scheme:?} is not supported for this format")));
                }
                _ => {
                    levels.push(Cow::Borrowed(data));
                    continue;
                }
            };
            let max_length = match self.transcoding {
                // No source format has more bytes for a texel than this one.
                Some(_) => Format::Bc7.compute_byte_count(self.container.get_level_size(level)),
                None => self.container.compute_level_bytes(level),
            };
            let mut bytes = Vec::new();
            decoder.take(max_length + 1).read_to_end(&mut bytes).map_err(|cause| create_error(cause.to_string()))?;
            if bytes.len() as u64 > max_length {
                return Err(create_error(format!("it expands to more than the expected {max_length} bytes")));
            }
            levels.push(Cow::Owned(bytes));
        }
        Ok(levels)
    }

    fn transcode_levels(
        &self,
        levels: &[Cow<[u8]>],
        target: TargetFormat,
    ) -> Result<Vec<Cow<'static, [u8]>>, ContainerError> {
        let file = self.replace_levels(levels);
        let transcoder = Transcoder::new(&file).map_err(|_| ContainerError::BasisHeader)?;
        let transcode_level = |level| {
            let mut blocks = Vec::new();
            for page in 0..self.container.size[2] {
                let [layer, face] = if self.container.kind == TextureKind::Cube { [0, page] } else { [page, 0] };
                let result = transcoder.transcode_image(level, layer, face, target, DecodeFlags::NONE);
                blocks.extend(result.map_err(|_| ContainerError::BasisData { level, page })?);
            }
            Ok(Cow::Owned(blocks))
        };
        (0..self.container.level_count).map(transcode_level).collect()
    }

    /// Returns the file with the result of [`Self::decompress_levels`] in place of its levels. The transcoder would
    /// decompress a whole level again for each page, and without a limit on its size.
    fn replace_levels(&self, levels: &[Cow<[u8]>]) -> Cow<'_, [u8]> {
        if let [Cow::Borrowed(_), ..] = levels {
            return Cow::Borrowed(self.reader.data());
        }
        let mut file = self.reader.data().to_vec();
        let header = Header { supercompression_scheme: None, ..self.reader.header() };
        file[..Header::LENGTH].copy_from_slice(&header.as_bytes());
        for (level, bytes) in levels.iter().enumerate() {
            let byte_length = bytes.len() as u64;
            let index =
                LevelIndex { byte_offset: file.len() as u64, byte_length, uncompressed_byte_length: byte_length };
            file[Header::LENGTH + level * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
                .copy_from_slice(&index.as_bytes());
            file.extend_from_slice(bytes);
        }
        Cow::Owned(file)
    }
}

fn select_target(reader: &Reader<&[u8]>, transcoder: &Transcoder) -> (TargetFormat, Codec) {
    let samples = reader.basic_dfd().map_or(&[][..], |descriptor| &descriptor.sample_information);
    let has_two_channels = matches!(
        (reader.color_model(), samples.last().map(|sample| sample.channel_type)),
        (Some(ColorModel::ETC1S), Some(ETC1S_CHANNEL_GGG)) | (Some(ColorModel::UASTC), Some(UASTC_CHANNEL_RRRG))
    );
    match transcoder.source_format() {
        _ if has_two_channels => (TargetFormat::Bc5Rg, Codec::BC5_UNORM),
        _ if transcoder.supports(TargetFormat::Bc6h) => (TargetFormat::Bc6h, Codec::BC6H_UF16),
        // ETC1S has no more precision than BC1, which takes half the memory.
        SourceFormat::Etc1s if !transcoder.has_alpha() => (TargetFormat::Bc1Rgb, Codec::BC1_UNORM),
        _ => (TargetFormat::Bc7Rgba, Codec::BC7_UNORM),
    }
}

/// Returns the text of the metadata entry `key`.
fn find_metadata<'a>(reader: &'a Reader<&[u8]>, key: &str) -> Option<&'a [u8]> {
    let (_, value) = reader.key_value_data().find(|&(other_key, _)| other_key == key)?;
    value.split(|&byte| byte == 0).next()
}

fn create_metadata_error(key: &'static str, value: &[u8]) -> ContainerError {
    ContainerError::Metadata { key, value: value[..value.len().min(16)].escape_ascii().to_string() }
}

/// Returns whether the top row is first.
fn read_orientation(reader: &Reader<&[u8]>) -> Result<bool, ContainerError> {
    const KEY: &str = "KTXorientation";
    match find_metadata(reader, KEY) {
        None | Some(b"r" | b"rd" | b"rdi") => Ok(true),
        Some(b"ru" | b"rui" | b"ruo") => Ok(false),
        Some(value) => Err(create_metadata_error(KEY, value)),
    }
}

fn read_swizzle(reader: &Reader<&[u8]>) -> Result<Option<Swizzle>, ContainerError> {
    const KEY: &str = "KTXswizzle";
    match find_metadata(reader, KEY) {
        None | Some(b"rgba") => Ok(None),
        Some(value) if value.len() == 4 && value.iter().all(|source| b"rgba01".contains(source)) => {
            Ok(value.try_into().ok())
        }
        Some(value) => Err(create_metadata_error(KEY, value)),
    }
}

/// An sRGB format is read like its plain counterpart, as the texture's use determines its colour space.
fn find_codec(format: VkFormat) -> Option<Codec> {
    Some(match format {
        VkFormat::R8_UNORM | VkFormat::R8_SRGB => Codec::R8_UNORM,
        VkFormat::R8G8_UNORM | VkFormat::R8G8_SRGB => Codec::R8G8_UNORM,
        VkFormat::R8G8B8_UNORM | VkFormat::R8G8B8_SRGB => Codec::R8G8B8_UNORM,
        VkFormat::B8G8R8_UNORM | VkFormat::B8G8R8_SRGB => Codec::B8G8R8_UNORM,
        VkFormat::R8G8B8A8_UNORM | VkFormat::R8G8B8A8_SRGB => Codec::R8G8B8A8_UNORM,
        VkFormat::B8G8R8A8_UNORM | VkFormat::B8G8R8A8_SRGB => Codec::B8G8R8A8_UNORM,
        VkFormat::R5G6B5_UNORM_PACK16 => Codec::B5G6R5_UNORM,
        VkFormat::A2B10G10R10_UNORM_PACK32 => Codec::R10G10B10A2_UNORM,
        VkFormat::R16_UNORM => Codec::R16_UNORM,
        VkFormat::R16G16_UNORM => Codec::R16G16_UNORM,
        VkFormat::R16G16B16A16_UNORM => Codec::R16G16B16A16_UNORM,
        VkFormat::R16_SFLOAT => Codec::R16_FLOAT,
        VkFormat::R16G16_SFLOAT => Codec::R16G16_FLOAT,
        VkFormat::R16G16B16A16_SFLOAT => Codec::R16G16B16A16_FLOAT,
        VkFormat::R32_SFLOAT => Codec::R32_FLOAT,
        VkFormat::R32G32_SFLOAT => Codec::R32G32_FLOAT,
        VkFormat::R32G32B32_SFLOAT => Codec::R32G32B32_FLOAT,
        VkFormat::R32G32B32A32_SFLOAT => Codec::R32G32B32A32_FLOAT,
        VkFormat::B10G11R11_UFLOAT_PACK32 => Codec::R11G11B10_FLOAT,
        VkFormat::E5B9G9R9_UFLOAT_PACK32 => Codec::R9G9B9E5_SHAREDEXP,
        VkFormat::BC1_RGB_UNORM_BLOCK | VkFormat::BC1_RGB_SRGB_BLOCK => Codec::BC1_UNORM,
        VkFormat::BC1_RGBA_UNORM_BLOCK | VkFormat::BC1_RGBA_SRGB_BLOCK => Codec::BC1_UNORM,
        VkFormat::BC2_UNORM_BLOCK | VkFormat::BC2_SRGB_BLOCK => Codec::BC2_UNORM,
        VkFormat::BC3_UNORM_BLOCK | VkFormat::BC3_SRGB_BLOCK => Codec::BC3_UNORM,
        VkFormat::BC4_UNORM_BLOCK => Codec::BC4_UNORM,
        VkFormat::BC4_SNORM_BLOCK => Codec::BC4_SNORM,
        VkFormat::BC5_UNORM_BLOCK => Codec::BC5_UNORM,
        VkFormat::BC5_SNORM_BLOCK => Codec::BC5_SNORM,
        VkFormat::BC6H_UFLOAT_BLOCK => Codec::BC6H_UF16,
        VkFormat::BC6H_SFLOAT_BLOCK => Codec::BC6H_SF16,
        VkFormat::BC7_UNORM_BLOCK | VkFormat::BC7_SRGB_BLOCK => Codec::BC7_UNORM,
        _ => return None,
    })
}
