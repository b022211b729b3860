//! Reads DirectDraw Surface files.

use std::borrow::Cow;

use dds::header::{Dx9PixelFormat, Header, ParseOptions, PixelFormatFlags};
use dds::{Channels, DataLayout, TextureArrayKind};

use super::container::{Container, Swizzle, has_transparent_bc1_texel};
use crate::asset::{TextureData, TextureKind};
use crate::load::error::{ContainerError, ImageError};

/// A file whose header is valid, and which is long enough for the texture that it describes.
pub(super) struct DdsFile<'a> {
    pub container: Container,
    /// For a 3D texture, level after level. Otherwise page after page, each with all of its levels.
    texel_data: &'a [u8],
}

impl<'a> DdsFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let mut texel_data = bytes;
        // Many writers set header flags wrongly. The length is withheld, so that a truncated file is not "repaired".
        let header = Header::read(&mut texel_data, &ParseOptions::new_permissive(None)).map_err(to_error)?;
        let codec = dds::Format::from_header(&header).map_err(to_error)?;
        let (kind, page_count) = match DataLayout::from_header_with(&header, codec.into()).map_err(to_error)? {
            DataLayout::Texture(_) => (TextureKind::D2, 1),
            DataLayout::Volume(volume) => (TextureKind::D3, volume.main().depth()),
            DataLayout::TextureArray(array) => match array.kind() {
                TextureArrayKind::Textures => (TextureKind::Array, array.len() as u32),
                _ if array.len() == 6 => (TextureKind::Cube, 6),
                _ => return Err(ContainerError::FaceCount { face_count: array.len() as u64 }.into()),
            },
        };
        let container = Container {
            kind,
            size: [header.width(), header.height(), page_count],
            level_count: header.mipmap_count().get(),
            codec,
            swizzle: find_luminance_swizzle(&header, codec),
            is_top_row_first: true,
        };
        let container = container.validate()?;
        let expected: u64 = (0..container.level_count).map(|level| container.compute_level_bytes(level)).sum();
        let actual = texel_data.len() as u64;
        if actual < expected {
            return Err(ContainerError::Truncated { actual, expected }.into());
        }
        Ok(Self { container, texel_data: &texel_data[..expected as usize] })
    }

    /// The header does not say whether BC1 uses its alpha.
    pub fn has_alpha(&self) -> bool {
        match self.container.codec {
            dds::Format::BC1_UNORM => has_transparent_bc1_texel(self.texel_data),
            _ => self.container.has_alpha(),
        }
    }

    pub fn decode(&self) -> Result<TextureData, ImageError> {
        let container = &self.container;
        let chain_count = if container.kind == TextureKind::D3 { 1 } else { container.size[2] as usize };
        let mut chains: Vec<&[u8]> = self.texel_data.chunks(self.texel_data.len() / chain_count).collect();
        let take_level = |level| {
            let length = container.compute_level_bytes(level) as usize / chain_count;
            let pages: Vec<&[u8]> = chains.iter_mut().filter_map(|chain| chain.split_off(..length)).collect();
            if let [page] = pages[..] { Cow::Borrowed(page) } else { Cow::Owned(pages.concat()) }
        };
        container.convert_levels((0..container.level_count).map(take_level).collect())
    }
}

fn to_error(cause: impl Into<dds::DecodingError>) -> ImageError {
    cause.into().into()
}

/// Direct3D 9 has grey formats, where later versions have only red and green ones.
fn find_luminance_swizzle(header: &Header, codec: dds::Format) -> Option<Swizzle> {
    let Dx9PixelFormat::Mask(mask) = &header.dx9()?.pixel_format else { return None };
    let swizzle = if codec.channels() == Channels::Grayscale { b"rrr1" } else { b"rrrg" };
    mask.flags.contains(PixelFormatFlags::LUMINANCE).then_some(*swizzle)
}
