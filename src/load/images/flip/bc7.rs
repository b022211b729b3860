//! Flips a BC7 block by permuting its fields.

use std::array::from_fn;

use super::bits::{BitReader, BitWriter};
use super::partitions::Partition;

/// The widths of the fields of one mode, in the order in which they are stored.
struct Mode {
    subset_count: usize,
    partition_bits: u32,
    /// The channel rotation, and then the bit that gives the first set of indices to alpha.
    selector_bits: u32,
    color_bits: u32,
    alpha_bits: u32,
    /// The number of p-bits in a subset: a lowest bit for each endpoint, or one that both share.
    p_bit_count: usize,
    index_bits: u32,
    /// Not 0 if colour and alpha have separate indices.
    second_index_bits: u32,
}

impl Mode {
    const fn new(
        subset_count: usize,
        [partition_bits, selector_bits, color_bits, alpha_bits]: [u32; 4],
        p_bit_count: usize,
        [index_bits, second_index_bits]: [u32; 2],
    ) -> Self {
        Self {
            subset_count,
            partition_bits,
            selector_bits,
            color_bits,
            alpha_bits,
            p_bit_count,
            index_bits,
            second_index_bits,
        }
    }
}

const MODES: [Mode; 8] = [
    Mode::new(3, [4, 0, 4, 0], 2, [3, 0]),
    Mode::new(2, [6, 0, 6, 0], 1, [3, 0]),
    Mode::new(3, [6, 0, 5, 0], 0, [2, 0]),
    Mode::new(2, [6, 0, 7, 0], 2, [2, 0]),
    Mode::new(1, [0, 3, 5, 6], 0, [2, 3]),
    Mode::new(1, [0, 2, 7, 8], 0, [2, 2]),
    Mode::new(1, [0, 0, 7, 7], 2, [4, 0]),
    Mode::new(2, [6, 0, 5, 5], 2, [2, 0]),
];
const INDEX_SELECTION_BIT: u32 = 0b100;

/// Returns `None` if the block's mode cannot express the mirror image of its partition.
pub(super) fn flip_block(block: u128) -> Option<u128> {
    let mode_number = block.trailing_zeros();
    // A reserved mode decodes to one colour.
    let Some(mode) = MODES.get(mode_number as usize) else { return Some(block) };
    let endpoint_count = 2 * mode.subset_count;
    let channel_bits = [mode.color_bits, mode.color_bits, mode.color_bits, mode.alpha_bits];

    let mut reader = BitReader(block);
    let mode_field = reader.read_bits(mode_number + 1);
    let partition = Partition { subset_count: mode.subset_count, number: reader.read_bits(mode.partition_bits) };
    let mirror = partition.find_mirror().filter(|mirror| mirror.number >> mode.partition_bits == 0)?;
    let selectors = reader.read_bits(mode.selector_bits);
    let mut read_values = |count: usize, bit_count: u32| -> [u32; 6] {
        from_fn(|index| if index < count { reader.read_bits(bit_count) } else { 0 })
    };
    let channels = channel_bits.map(|bit_count| read_values(endpoint_count, bit_count));
    let p_bits = read_values(mode.subset_count * mode.p_bit_count, 1);
    let mut flip_next_indices = |index_bits: u32| {
        let mut indices = partition.read_indices(&mut reader, index_bits);
        let order = partition.flip_indices(mirror, &mut indices, index_bits);
        (indices, order)
    };
    let (first_indices, first_order) = flip_next_indices(mode.index_bits);
    let second_set = (mode.second_index_bits > 0).then(|| flip_next_indices(mode.second_index_bits));
    let second_order = second_set.map_or(first_order, |(_, order)| order);
    let [color_order, alpha_order] =
        if selectors & INDEX_SELECTION_BIT == 0 { [first_order, second_order] } else { [second_order, first_order] };

    let mut writer = BitWriter::default();
    writer.write_bits(mode_field, mode_number + 1);
    writer.write_bits(mirror.number, mode.partition_bits);
    writer.write_bits(selectors, mode.selector_bits);
    for (channel, order) in [color_order, color_order, color_order, alpha_order].iter().enumerate() {
        for &endpoint in &order[..endpoint_count] {
            writer.write_bits(channels[channel][endpoint], channel_bits[channel]);
        }
    }
    for subset_order in color_order[..endpoint_count].chunks(2) {
        for &endpoint in &subset_order[..mode.p_bit_count] {
            writer.write_bits(p_bits[endpoint * mode.p_bit_count / 2], 1);
        }
    }
    mirror.write_indices(&mut writer, &first_indices, mode.index_bits);
    if let Some((second_indices, _)) = second_set {
        mirror.write_indices(&mut writer, &second_indices, mode.second_index_bits);
    }
    Some(writer.block)
}
