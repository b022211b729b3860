//! Downsamples mip levels on the CPU.
//!
//! A software driver compiles a shader to generate its first mipmaps, which takes longer than computing them here.
//! And a texture that exceeds the driver's size limit must be downsampled before it is uploaded.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::asset::Format;
use crate::asset::color::{decode_srgb, encode_srgb};
use crate::math::parallel;

/// Halves each layer of `texels`, which are `width` by `height`, by averaging blocks of four. `format` must be
/// uncompressed. An sRGB format is averaged in linear space.
pub(super) fn downsample_level(texels: &[u8], [width, height]: [u32; 2], format: Format) -> Vec<u8> {
    let size = [width as usize, height as usize];
    match format {
        Format::Rgba8 => downsample_with(texels, size, |block: [[u8; 4]; 4]| {
            // Two channels to a word, with headroom for their sums.
            let sum_channels =
                |shift: u32| block.iter().map(|&texel| u32::from_ne_bytes(texel) >> shift & 0x00ff_00ff).sum::<u32>();
            let average_channels = |shift: u32| ((sum_channels(shift) + 0x0002_0002) >> 2 & 0x00ff_00ff) << shift;
            (average_channels(0) | average_channels(8)).to_ne_bytes()
        }),
        Format::Srgba8 => {
            let tables = &*SRGB_TABLES;
            downsample_with(texels, size, |block| tables.average_texels(block))
        }
        Format::R8 => downsample_with(texels, size, average_u8::<1>),
        Format::Rg8 => downsample_with(texels, size, average_u8::<2>),
        Format::R16 => downsample_with(texels, size, average_u16::<2>),
        Format::Rg16 => downsample_with(texels, size, average_u16::<4>),
        Format::Rgba16 => downsample_with(texels, size, average_u16::<8>),
        Format::R32F => downsample_with(texels, size, average_f32::<4>),
        Format::Rg32F => downsample_with(texels, size, average_f32::<8>),
        _ => downsample_with(texels, size, average_f32::<16>),
    }
}

/// Applies `average` to each channel of four texels of `N` bytes, whose channels are `M` bytes long.
fn average_channels<const N: usize, const M: usize>(
    block: [[u8; N]; 4],
    average: impl Fn([[u8; M]; 4]) -> [u8; M],
) -> [u8; N] {
    let mut texel = [0; N];
    for (index, channel) in texel.as_chunks_mut().0.iter_mut().enumerate() {
        *channel = average(block.map(|source| source.as_chunks().0[index]));
    }
    texel
}

fn average_integers(values: [u16; 4]) -> u16 {
    ((values.map(u32::from).iter().sum::<u32>() + 2) / 4) as u16
}

fn average_u8<const N: usize>(block: [[u8; N]; 4]) -> [u8; N] {
    average_channels(block, |values| [average_integers(values.map(|[value]| value.into())) as u8])
}

fn average_u16<const N: usize>(block: [[u8; N]; 4]) -> [u8; N] {
    average_channels(block, |values| average_integers(values.map(u16::from_ne_bytes)).to_ne_bytes())
}

fn average_f32<const N: usize>(block: [[u8; N]; 4]) -> [u8; N] {
    average_channels(block, |values| (values.map(f32::from_ne_bytes).iter().sum::<f32>() / 4.0).to_ne_bytes())
}

/// Converts between sRGB bytes and fixed-point linear values, which are fine enough for every byte to round-trip.
struct SrgbTables {
    to_linear: [u16; 256],
    to_encoded: [u8; Self::LINEAR_ONE + 1],
}

static SRGB_TABLES: LazyLock<SrgbTables> = LazyLock::new(|| {
    const SCALE: f32 = SrgbTables::LINEAR_ONE as f32;
    SrgbTables {
        to_linear: from_fn(|encoded| (decode_srgb(encoded as f32 / 255.0) * SCALE).round() as u16),
        to_encoded: from_fn(|linear| (encode_srgb(linear as f32 / SCALE) * 255.0).round() as u8),
    }
});

impl SrgbTables {
    const LINEAR_ONE: usize = 1 << 13;

    fn average_texels(&self, [a, b, c, d]: [[u8; 4]; 4]) -> [u8; 4] {
        let decode = |encoded: u8| self.to_linear[encoded as usize] as usize;
        let average = |i: usize| self.to_encoded[(decode(a[i]) + decode(b[i]) + decode(c[i]) + decode(d[i]) + 2) / 4];
        let alpha = (a[3] as usize + b[3] as usize + c[3] as usize + d[3] as usize + 2) / 4;
        [average(0), average(1), average(2), alpha as u8]
    }
}

fn downsample_with<const N: usize>(
    texels: &[u8],
    [width, height]: [usize; 2],
    average_block: impl Fn([[u8; N]; 4]) -> [u8; N] + Send + Sync,
) -> Vec<u8> {
    let (texels, _) = texels.as_chunks::<N>();
    let [output_width, output_height] = [width, height].map(|extent| (extent / 2).max(1));
    let mut output = vec![0; N * output_width * output_height * (texels.len() / (width * height))];
    parallel::fill_chunks(output.as_chunks_mut::<N>().0, output_width, |(row_index, output_row)| {
        let get_row = |y: usize| &texels[(row_index / output_height * height + y.min(height - 1)) * width..][..width];
        let lower_row = get_row(row_index % output_height * 2);
        let upper_row = get_row(row_index % output_height * 2 + 1);
        if width == 1 {
            output_row[0] = average_block([lower_row[0], lower_row[0], upper_row[0], upper_row[0]]);
        }
        for ((output_texel, &[a, b]), &[c, d]) in
            output_row.iter_mut().zip(lower_row.as_chunks().0).zip(upper_row.as_chunks().0)
        {
            *output_texel = average_block([a, b, c, d]);
        }
    });
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_averaged_and_rounded() {
        let square = [[0, 255, 1, 10], [0, 255, 1, 20], [255, 255, 0, 30], [255, 255, 1, 41]];
        assert_eq!(downsample_level(square.as_flattened(), [2, 2], Format::Rgba8), [128, 255, 1, 25]);
        assert_eq!(downsample_level(square.as_flattened(), [1, 4], Format::Rgba8), [0, 255, 1, 15, 255, 255, 1, 36]);
    }

    #[test]
    fn srgb_colors_are_averaged_in_linear_space() {
        assert_eq!(downsample_level(&[[0; 4], [255; 4]].concat(), [2, 1], Format::Srgba8), [188, 188, 188, 128]);
        for value in 0..=255 {
            assert_eq!(downsample_level(&[value; 16], [2, 2], Format::Srgba8), [value; 4]);
        }
    }

    #[test]
    fn layers_are_downsampled_separately() {
        let create_layers = |side: usize| -> Vec<u8> {
            let create_texel = |i: usize| [i / (side * side), i / side % side * 256 / side, i % side * 256 / side, 7];
            (0..2 * side * side).flat_map(create_texel).map(|channel| channel as u8).collect()
        };
        assert!(downsample_level(&create_layers(1024), [1024; 2], Format::Rgba8) == create_layers(512));
    }
}
