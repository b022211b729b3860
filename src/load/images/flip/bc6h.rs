//! Flips a BC6H block by permuting its fields, and encodes the mip levels that cannot be flipped that way.
//!
//! Most modes store the first endpoint, and short offsets from it to the others. A flip can make another endpoint the
//! first. If the offsets then overflow, the block moves to the next mode that holds them, with coarser endpoints.

use std::array::from_fn;
use std::sync::LazyLock;

use super::bits::{BitReader, BitWriter};
use super::partitions::{Indices, Partition, TEXEL_COUNT};

/// The code of each mode, and the endpoint bits that follow it: `g2:0-3` is bits 0 to 3 of the green of endpoint 2.
/// Modes of one subset count are in descending order of precision. The last of each has no offsets.
#[rustfmt::skip]
const MODE_LAYOUTS: [(u32, &str); 14] = [
    (0b00010, "r0:0-9 g0:0-9 b0:0-9 r1:0-4 r0:10 g2:0-3 g1:0-3 g0:10 b3:0 g3:0-3 b1:0-3 b0:10 b3:1 b2:0-3 r2:0-4 \
        b3:2 r3:0-4 b3:3"),
    (0b00110, "r0:0-9 g0:0-9 b0:0-9 r1:0-3 r0:10 g3:4 g2:0-3 g1:0-4 g0:10 g3:0-3 b1:0-3 b0:10 b3:1 b2:0-3 r2:0-3 \
        b3:0 b3:2 r3:0-3 g2:4 b3:3"),
    (0b01010, "r0:0-9 g0:0-9 b0:0-9 r1:0-3 r0:10 b2:4 g2:0-3 g1:0-3 g0:10 b3:0 g3:0-3 b1:0-4 b0:10 b2:0-3 r2:0-3 \
        b3:1-2 r3:0-3 b3:4-3"),
    (0b00, "g2:4 b2:4 b3:4 r0:0-9 g0:0-9 b0:0-9 r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-4 \
        b3:2 r3:0-4 b3:3"),
    (0b01110, "r0:0-8 b2:4 g0:0-8 g2:4 b0:0-8 b3:4 r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-4 \
        b3:2 r3:0-4 b3:3"),
    (0b10010, "r0:0-7 g3:4 b2:4 g0:0-7 b3:2 g2:4 b0:0-7 b3:3-4 r1:0-5 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 \
        r2:0-5 r3:0-5"),
    (0b10110, "r0:0-7 b3:0 b2:4 g0:0-7 g2:5-4 b0:0-7 g3:5 b3:4 r1:0-4 g3:4 g2:0-3 g1:0-5 g3:0-3 b1:0-4 b3:1 b2:0-3 \
        r2:0-4 b3:2 r3:0-4 b3:3"),
    (0b11010, "r0:0-7 b3:1 b2:4 g0:0-7 b2:5 g2:4 b0:0-7 b3:5-4 r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-5 b2:0-3 \
        r2:0-4 b3:2 r3:0-4 b3:3"),
    (0b01, "g2:5 g3:4-5 r0:0-6 b3:0-1 b2:4 g0:0-6 b2:5 b3:2 g2:4 b0:0-6 b3:3 b3:5-4 r1:0-5 g2:0-3 g1:0-5 g3:0-3 \
        b1:0-5 b2:0-3 r2:0-5 r3:0-5"),
    (0b11110, "r0:0-5 g3:4 b3:0-1 b2:4 g0:0-5 g2:5 b2:5 b3:2 g2:4 b0:0-5 g3:5 b3:3 b3:5-4 r1:0-5 g2:0-3 g1:0-5 \
        g3:0-3 b1:0-5 b2:0-3 r2:0-5 r3:0-5"),
    (0b01111, "r0:0-9 g0:0-9 b0:0-9 r1:0-3 r0:15-10 g1:0-3 g0:15-10 b1:0-3 b0:15-10"),
    (0b01011, "r0:0-9 g0:0-9 b0:0-9 r1:0-7 r0:11-10 g1:0-7 g0:11-10 b1:0-7 b0:11-10"),
    (0b00111, "r0:0-9 g0:0-9 b0:0-9 r1:0-8 r0:10 g1:0-8 g0:10 b1:0-8 b0:10"),
    (0b00011, "r0:0-9 g0:0-9 b0:0-9 r1:0-9 g1:0-9 b1:0-9"),
];
const PARTITION_BITS: u32 = 5;

/// Up to four quantized RGB colours.
type Endpoints = [[i32; 3]; 4];

/// The bit of an endpoint that one bit of a block holds.
struct EndpointBit {
    endpoint: usize,
    channel: usize,
    bit: u32,
}

struct Mode {
    code: u32,
    layout: Vec<EndpointBit>,
    /// The width of each stored value. Those of the first endpoint are the precision of all.
    bit_counts: [[u32; 3]; 4],
}

static MODES: LazyLock<[Mode; 14]> = LazyLock::new(|| MODE_LAYOUTS.map(|(code, layout)| Mode::parse(code, layout)));

/// Reduces `value` to `bit_count` bits, as a signed or an unsigned integer.
fn wrap_integer(value: i32, bit_count: u32, is_signed: bool) -> i32 {
    let shift = i32::BITS - bit_count;
    if is_signed { value << shift >> shift } else { value & ((1 << bit_count) - 1) }
}

impl Mode {
    fn parse(code: u32, layout_text: &str) -> Self {
        let mut mode = Self { code, layout: Vec::new(), bit_counts: [[0; 3]; 4] };
        for field in layout_text.split(' ') {
            let channel = "rgb".find(&field[..1]).expect("a field starts with its channel");
            let numbers: Vec<u32> = field[1..].split([':', '-']).flat_map(str::parse).collect();
            let endpoint = numbers[0] as usize;
            let [first_bit, last_bit] = [numbers[1], numbers[numbers.len() - 1]];
            for step in 0..=first_bit.abs_diff(last_bit) {
                let bit = if first_bit < last_bit { first_bit + step } else { first_bit - step };
                mode.layout.push(EndpointBit { endpoint, channel, bit });
                mode.bit_counts[endpoint][channel] += 1;
            }
        }
        mode
    }

    fn get_code_bits(&self) -> u32 {
        if self.code < 2 { 2 } else { 5 }
    }

    fn get_precision(&self) -> u32 {
        self.bit_counts[0][0]
    }

    fn has_offsets(&self) -> bool {
        self.bit_counts[1][0] < self.get_precision()
    }

    fn get_subset_count(&self) -> usize {
        if self.bit_counts[2][0] == 0 { 1 } else { 2 }
    }

    fn get_partition_bits(&self) -> u32 {
        if self.get_subset_count() == 1 { 0 } else { PARTITION_BITS }
    }

    fn get_index_bits(&self) -> u32 {
        if self.get_subset_count() == 1 { 4 } else { 3 }
    }

    fn read_endpoints(&self, reader: &mut BitReader, is_signed: bool) -> Endpoints {
        let mut endpoints = Endpoints::default();
        for &EndpointBit { endpoint, channel, bit } in &self.layout {
            endpoints[endpoint][channel] |= reader.read_bits(1).cast_signed() << bit;
        }
        for endpoint in 0..2 * self.get_subset_count() {
            for channel in 0..3 {
                let mut value = endpoints[endpoint][channel];
                if endpoint > 0 && self.has_offsets() {
                    value = endpoints[0][channel] + wrap_integer(value, self.bit_counts[endpoint][channel], true);
                }
                endpoints[endpoint][channel] = wrap_integer(value, self.get_precision(), is_signed);
            }
        }
        endpoints
    }

    /// Returns `None` if an offset does not fit. `endpoints` have this mode's precision.
    fn write_block(&self, mut endpoints: Endpoints, partition: Partition, indices: &Indices) -> Option<u128> {
        for endpoint in (1..2 * self.get_subset_count()).filter(|_| self.has_offsets()) {
            for channel in 0..3 {
                let offset =
                    wrap_integer(endpoints[endpoint][channel] - endpoints[0][channel], self.get_precision(), true);
                if wrap_integer(offset, self.bit_counts[endpoint][channel], true) != offset {
                    return None;
                }
                endpoints[endpoint][channel] = offset;
            }
        }
        let mut writer = BitWriter::default();
        writer.write_bits(self.code, self.get_code_bits());
        for &EndpointBit { endpoint, channel, bit } in &self.layout {
            writer.write_bits(endpoints[endpoint][channel].cast_unsigned() >> bit, 1);
        }
        writer.write_bits(partition.number, self.get_partition_bits());
        partition.write_indices(&mut writer, indices, self.get_index_bits());
        Some(writer.block)
    }
}

/// Writes `endpoints` of `precision` bits in the most precise mode that holds them.
fn write_best_mode(endpoints: Endpoints, precision: u32, partition: Partition, indices: &Indices) -> u128 {
    let mut modes = MODES
        .iter()
        .filter(|mode| mode.get_subset_count() == partition.subset_count && mode.get_precision() <= precision);
    let block = modes.find_map(|mode| {
        let divisor = 1 << (precision - mode.get_precision());
        mode.write_block(endpoints.map(|endpoint| endpoint.map(|value| value / divisor)), partition, indices)
    });
    block.expect("the least precise mode has no offsets")
}

pub(super) fn flip_block(block: u128, is_signed: bool) -> u128 {
    // A reserved mode decodes to black.
    let Some(mode) = MODES.iter().find(|mode| BitReader(block).read_bits(mode.get_code_bits()) == mode.code) else {
        return block;
    };
    let mut reader = BitReader(block >> mode.get_code_bits());
    let endpoints = mode.read_endpoints(&mut reader, is_signed);
    let partition =
        Partition { subset_count: mode.get_subset_count(), number: reader.read_bits(mode.get_partition_bits()) };
    let mirror = partition.find_mirror().expect("the first 32 partitions have their mirror images among them");
    let mut indices = partition.read_indices(&mut reader, mode.get_index_bits());
    let order = partition.flip_indices(mirror, &mut indices, mode.get_index_bits());
    write_best_mode(from_fn(|endpoint| endpoints[order[endpoint]]), mode.get_precision(), mirror, &indices)
}

/// Encodes rows of `width` RGBA texels, whose values must be representable as half floats.
pub(super) fn encode_image(texels: &[[f32; 4]], width: usize, is_signed: bool) -> Vec<u8> {
    let mut blocks = Vec::new();
    for rows in texels.chunks(4 * width) {
        for left in (0..width).step_by(4) {
            let get_texel = |index: usize| {
                let y = (index / 4).min(rows.len() / width - 1);
                let [red, green, blue, _] = rows[y * width + (left + index % 4).min(width - 1)];
                [red, green, blue].map(|value| convert_to_endpoint(value, is_signed))
            };
            blocks.extend(encode_block(from_fn(get_texel)).to_le_bytes());
        }
    }
    blocks
}

/// Returns the 16-bit endpoint value that decodes to `value`. It is proportional to the bits of the half float.
fn convert_to_endpoint(value: f32, is_signed: bool) -> i32 {
    // The product has the exponent bias of a half float, and 13 more bits of mantissa.
    let half_bits = ((value.abs() * 2.0_f32.powi(-112)).to_bits() >> 13).cast_signed();
    let magnitude = (half_bits * if is_signed { 32 } else { 64 } + 30) / 31;
    if value < 0.0 { -magnitude } else { magnitude }
}

/// Encodes one subset, whose endpoints are the two texels that are farthest apart.
fn encode_block(texels: [[i32; 3]; TEXEL_COUNT]) -> u128 {
    let project = |point: [i32; 3], [start, end]: [[i32; 3]; 2]| -> i64 {
        (0..3)
            .map(|channel| i64::from(point[channel] - start[channel]) * i64::from(end[channel] - start[channel]))
            .sum()
    };
    let segments = texels.iter().flat_map(|&start| texels.map(|end| [start, end]));
    let segment = segments.max_by_key(|&segment| project(segment[1], segment)).unwrap_or_default();
    let squared_length = project(segment[1], segment).max(1);
    let mut indices =
        texels.map(|texel| ((15 * project(texel, segment) + squared_length / 2) / squared_length).clamp(0, 15) as u32);
    let partition = Partition { subset_count: 1, number: 0 };
    let order = partition.normalize_anchors(&mut indices, 4);
    write_best_mode([segment[order[0]], segment[order[1]], [0; 3], [0; 3]], 16, partition, &indices)
}
