//! Decodes TIFF files with a colour palette, which the `tiff` crate rejects. It decodes their indices as grey levels.

use std::io::Cursor;

use image::error::{DecodingError, ImageError};
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, ImageFormat, ImageResult};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::{PhotometricInterpretation, Tag};

const ENTRY_BYTES: usize = 12;
/// The offset within a directory entry of a value that fits in it.
const VALUE_OFFSET: usize = 8;

pub(super) struct PaletteTiffDecoder {
    /// Reads a copy of the file that is declared to be greyscale.
    decoder: Decoder<Cursor<Vec<u8>>>,
    dimensions: (u32, u32),
}

fn create_error(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ImageError {
    ImageError::Decoding(DecodingError::new(ImageFormat::Tiff.into(), cause))
}

/// Returns a copy of `file` whose first image is greyscale, or `None` unless that image has a palette.
fn redeclare_as_grayscale(file: &[u8]) -> Option<Vec<u8>> {
    let is_big_endian = file.starts_with(b"MM");
    let read_integer = |offset: usize, length: usize| {
        let bytes = file.get(offset..)?.get(..length)?.iter();
        let append_byte = |value: usize, &byte: &u8| value << 8 | usize::from(byte);
        Some(if is_big_endian { bytes.fold(0, append_byte) } else { bytes.rfold(0, append_byte) })
    };
    let directory_offset = read_integer(4, 4)?;
    let mut entry_offsets =
        (0..read_integer(directory_offset, 2)?).map(|index| directory_offset + 2 + index * ENTRY_BYTES);
    let tag = usize::from(Tag::PhotometricInterpretation.to_u16());
    let value_offset = entry_offsets.find(|&offset| read_integer(offset, 2) == Some(tag))? + VALUE_OFFSET;
    if read_integer(value_offset, 2)? != usize::from(PhotometricInterpretation::RGBPalette.to_u16()) {
        return None;
    }
    let mut copy = file.to_vec();
    copy[value_offset + usize::from(is_big_endian)] = PhotometricInterpretation::BlackIsZero.to_u16() as u8;
    Some(copy)
}

impl PaletteTiffDecoder {
    /// Returns `None` unless the first image of the TIFF `file` has a palette.
    pub fn open(file: &[u8]) -> ImageResult<Option<Self>> {
        let Some(copy) = redeclare_as_grayscale(file) else { return Ok(None) };
        let mut decoder = Decoder::new(Cursor::new(copy)).map_err(create_error)?;
        Ok(Some(Self { dimensions: decoder.dimensions().map_err(create_error)?, decoder }))
    }
}

impl ImageDecoder for PaletteTiffDecoder {
    fn dimensions(&self) -> (u32, u32) {
        self.dimensions
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgb8
    }

    fn orientation(&mut self) -> ImageResult<Orientation> {
        let value = self.decoder.find_tag_unsigned(Tag::Orientation).map_err(create_error)?;
        Ok(value.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms))
    }

    fn read_image(mut self, pixels: &mut [u8]) -> ImageResult<()> {
        let tiff::ColorType::Gray(index_bits @ (1 | 2 | 4 | 8)) = self.decoder.colortype().map_err(create_error)?
        else {
            return Err(create_error("a palette needs one index of 1, 2, 4 or 8 bits for each pixel"));
        };
        let index_bits = usize::from(index_bits);
        let color_count = 1 << index_bits;
        // All red values, then all green, then all blue.
        let palette = self.decoder.get_tag_u16_vec(Tag::ColorMap).map_err(create_error)?;
        if palette.len() != 3 * color_count {
            return Err(create_error(format!(
                "the palette has {} values, expected {}",
                palette.len(),
                3 * color_count
            )));
        }
        let DecodingResult::U8(indices) = self.decoder.read_image().map_err(create_error)? else {
            return Err(create_error("the palette indices are not unsigned integers"));
        };
        let width = self.dimensions.0 as usize;
        for (row, index_row) in pixels.chunks_mut(3 * width).zip(indices.chunks((width * index_bits).div_ceil(8))) {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let bit_offset = x * index_bits;
                let index =
                    usize::from(index_row[bit_offset / 8]) >> (8 - index_bits - bit_offset % 8) & (color_count - 1);
                *pixel = [0, 1, 2].map(|channel| (palette[channel * color_count + index] >> 8) as u8);
            }
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, pixels: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(pixels)
    }
}
