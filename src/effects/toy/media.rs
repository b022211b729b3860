//! Cube maps and volumes in the formats that Shadertoy's exports refer to.

use std::path::Path;
use std::sync::Arc;

use crate::asset::{Format, Texture, TextureData, TextureKind};
use crate::diagnostic::{Error, Result};
use crate::load::{FileSource, Loader};

/// Why a volume file cannot be decoded.
#[derive(Debug, thiserror::Error)]
enum VolumeError {
    #[error("the file does not start with the {VOLUME_HEADER_SIZE}-byte `BIN` header of a Shadertoy volume")]
    MissingHeader,
    #[error("the volume has {channel_count} channels in format {format:?}; expected 1 to 4 channels of 8 bits")]
    UnsupportedFormat { channel_count: u8, format: [u8; 3] },
}

/// The signature, the width, height and depth as little-endian `u32`, the channel count, and three format bytes that
/// are 0 for 8-bit channels.
const VOLUME_HEADER_SIZE: usize = 20;

/// Loads six faces. If `first_face` is `sky.jpg`, the others are `sky_1.jpg` to `sky_5.jpg`.
pub(super) fn load_cube_map(loader: &Loader, first_face: &Path) -> Result<Texture> {
    let stem = first_face.file_stem().unwrap_or_default().display();
    let extension = first_face.extension().unwrap_or_default().display();
    let other_faces = (1..6).map(|face_index| first_face.with_file_name(format!("{stem}_{face_index}.{extension}")));
    loader.load_page_files(TextureKind::Cube, std::iter::once(first_face.to_owned()).chain(other_faces).collect())
}

pub(super) fn load_volume(path: &Path) -> Result<Texture> {
    let bytes = FileSource::File(path.to_owned()).read_bytes()?;
    let data = decode_volume(&bytes)
        .map_err(|cause| Error::Image { file: path.display().to_string(), cause: cause.to_string() })?;
    Texture::new(TextureData { name: path.to_string_lossy().into(), ..data })
}

fn decode_volume(bytes: &[u8]) -> Result<TextureData, VolumeError> {
    let (header, values) = (bytes.split_first_chunk::<VOLUME_HEADER_SIZE>())
        .filter(|(header, _)| header.starts_with(b"BIN"))
        .ok_or(VolumeError::MissingHeader)?;
    let size = [1, 2, 3].map(|word_index| u32::from_le_bytes(header.as_chunks().0[word_index]));
    let channel_count = header[16];
    let format = [header[17], header[18], header[19]];
    if !(1..=4).contains(&channel_count) || format != [0; 3] {
        return Err(VolumeError::UnsupportedFormat { channel_count, format });
    }
    let expand_to_rgba = |channels: &[u8]| {
        let mut texel = [0, 0, 0, 255];
        texel[..channels.len()].copy_from_slice(channels);
        texel
    };
    let texels = values.chunks(channel_count.into()).flat_map(expand_to_rgba).collect();
    Ok(TextureData { levels: Arc::new(vec![texels]), ..TextureData::blank(TextureKind::D3, size, Format::Rgba8) })
}
