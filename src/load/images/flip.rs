//! Flips block-compressed images vertically without decompressing them.
//!
//! Files store the top row first, and a user's shader expects v = 0 at the bottom. Reversing the rows of blocks, and the
//! rows of indices within each block, is exact. Texels are encoded again only where it does not apply: in a mip level
//! whose height is not a multiple of 4, and in a BC7 block whose partition has no mirror image.

mod bc6h;
mod bc7;
mod bits;
mod partitions;

use dds::{ColorFormat, CompressionQuality, DecodeOptions, EncodeOptions, ImageView, ImageViewMut, Size};

use crate::asset::{BLOCK_SIZE, Format, flip_rows};
use crate::load::error::ImageError;
use crate::math::parallel;

/// Flips each page of a mip level of `size`. `format` and `codec` both name its compressed format.
pub(super) fn flip_level(
    blocks: &[u8],
    [width, height, _]: [u32; 3],
    format: Format,
    codec: dds::Format,
) -> Result<Vec<u8>, ImageError> {
    let page_bytes = format.compute_byte_count([width, height, 1]) as usize;
    if height == 1 {
        return Ok(blocks.to_vec());
    }
    if !height.is_multiple_of(BLOCK_SIZE) {
        let pages = blocks.chunks(page_bytes).map(|page| reencode_flipped(page, Size::new(width, height), codec));
        return Ok(pages.collect::<Result<Vec<_>, _>>()?.concat());
    }
    let row_bytes = format.compute_byte_count([width, 1, 1]) as usize;
    let mut flipped = blocks.chunks(page_bytes).flat_map(|page| page.rchunks(row_bytes)).collect::<Vec<_>>().concat();
    parallel::fill_chunks(&mut flipped, row_bytes, |(_, row)| {
        for block in row.chunks_mut(format.compute_byte_count([1; 3]) as usize) {
            flip_block(block, format);
        }
    });
    Ok(flipped)
}

fn flip_block(block: &mut [u8], format: Format) {
    match format {
        Format::Bc1 => flip_color_block(block),
        Format::Bc2 => {
            block[..8].as_chunks_mut::<2>().0.reverse();
            flip_color_block(&mut block[8..]);
        }
        Format::Bc3 => {
            flip_channel_block(&mut block[..8]);
            flip_color_block(&mut block[8..]);
        }
        Format::Bc4 | Format::Bc4Signed | Format::Bc5 | Format::Bc5Signed => {
            block.chunks_mut(8).for_each(flip_channel_block);
        }
        Format::Bc6h | Format::Bc6hSigned => {
            let flipped = bc6h::flip_block(read_u128(block), format == Format::Bc6hSigned);
            block.copy_from_slice(&flipped.to_le_bytes());
        }
        Format::Bc7 if let Some(flipped) = bc7::flip_block(read_u128(block)) => {
            block.copy_from_slice(&flipped.to_le_bytes());
        }
        Format::Bc7 => {
            let flipped = reencode_flipped(block, Size::new(BLOCK_SIZE, BLOCK_SIZE), dds::Format::BC7_UNORM);
            block.copy_from_slice(&flipped.expect("any 16 bytes are a BC7 block"));
        }
        _ => unreachable!("no reader returns blocks in {format:?}"),
    }
}

fn read_u128(block: &[u8]) -> u128 {
    u128::from_le(bytemuck::pod_read_unaligned(block))
}

/// Flips two 16-bit endpoints followed by one byte of indices for each row.
fn flip_color_block(block: &mut [u8]) {
    block[4..].reverse();
}

/// Flips two 8-bit endpoints followed by 12 bits of indices for each row.
fn flip_channel_block(block: &mut [u8]) {
    let bits = u64::from_le(bytemuck::pod_read_unaligned(block));
    let move_row = |row: u32| (bits >> (16 + 12 * row) & 0xfff) << (52 - 12 * row);
    let flipped = bits & 0xffff | move_row(0) | move_row(1) | move_row(2) | move_row(3);
    block.copy_from_slice(&flipped.to_le_bytes());
}

/// Decodes one page, flips it and encodes it.
fn reencode_flipped(mut blocks: &[u8], size: Size, codec: dds::Format) -> Result<Vec<u8>, ImageError> {
    let mut flipped_blocks = Vec::with_capacity(blocks.len());
    let extents = [size.width, size.height, 1];
    let mut texels = vec![0; Format::Rgba32F.compute_byte_count(extents) as usize];
    let view = ImageViewMut::new(&mut texels, size, ColorFormat::RGBA_F32).expect("the buffer has the image's size");
    dds::decode(&mut blocks, view, codec, &DecodeOptions::default())?;
    let texels = flip_rows(&texels, extents, Format::Rgba32F);
    if matches!(codec, dds::Format::BC6H_UF16 | dds::Format::BC6H_SF16) {
        let texels = bytemuck::pod_collect_to_vec(&texels);
        return Ok(bc6h::encode_image(&texels, size.width as usize, codec == dds::Format::BC6H_SF16));
    }
    let mut options = EncodeOptions::default();
    // The fast BC1 encoder visibly shifts colours, and the normal BC7 encoder would dominate the load time.
    options.quality =
        if codec == dds::Format::BC7_UNORM { CompressionQuality::Fast } else { CompressionQuality::Normal };
    let view = ImageView::new(&texels, size, ColorFormat::RGBA_F32).expect("the buffer has the image's size");
    dds::encode(&mut flipped_blocks, view, codec, None, &options).expect("BC1 to BC5 and BC7 encode at any size");
    Ok(flipped_blocks)
}
