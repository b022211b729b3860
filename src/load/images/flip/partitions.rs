//! The partitions and indices that BC6H and BC7 share.
//!
//! A partition divides a block's 16 texels into subsets, each with two endpoints. A texel's index interpolates between
//! the endpoints of its subset. One texel of each subset is its anchor, whose index is stored without its highest bit.

use std::array::from_fn;
use std::sync::LazyLock;

use super::bits::{BitReader, BitWriter};

pub(super) const TEXEL_COUNT: usize = 16;
const PARTITION_COUNT: usize = 64;

// The tables of the BPTC specification. A shape has two bits of subset for each texel, and anchors have one bit.
#[rustfmt::skip]
const TWO_SUBSET_SHAPES: [u32; 64] = [
    0x50505050, 0x40404040, 0x54545454, 0x54505040, 0x50404000, 0x55545450, 0x55545040, 0x54504000,
    0x50400000, 0x55555450, 0x55544000, 0x54400000, 0x55555440, 0x55550000, 0x55555500, 0x55000000,
    0x55150100, 0x00004054, 0x15010000, 0x00405054, 0x00004050, 0x15050100, 0x05010000, 0x40505054,
    0x00404050, 0x05010100, 0x14141414, 0x05141450, 0x01155440, 0x00555500, 0x15014054, 0x05414150,
    0x44444444, 0x55005500, 0x11441144, 0x05055050, 0x05500550, 0x11114444, 0x41144114, 0x44111144,
    0x15055054, 0x01055040, 0x05041050, 0x05455150, 0x14414114, 0x50050550, 0x41411414, 0x00141400,
    0x00041504, 0x00105410, 0x10541000, 0x04150400, 0x50410514, 0x41051450, 0x05415014, 0x14054150,
    0x41050514, 0x41505014, 0x40011554, 0x54150140, 0x50505500, 0x00555050, 0x15151010, 0x54540404,
];
#[rustfmt::skip]
const TWO_SUBSET_ANCHORS: [u16; 64] = [
    0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001,
    0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x8001,
    0x8001, 0x0005, 0x0101, 0x0005, 0x0005, 0x0101, 0x0101, 0x8001,
    0x0005, 0x0101, 0x0005, 0x0005, 0x0101, 0x0101, 0x0005, 0x0005,
    0x8001, 0x8001, 0x0041, 0x0101, 0x0005, 0x0101, 0x8001, 0x8001,
    0x0005, 0x0101, 0x0005, 0x0005, 0x0005, 0x8001, 0x8001, 0x0041,
    0x0041, 0x0005, 0x0041, 0x0101, 0x8001, 0x8001, 0x0005, 0x0005,
    0x8001, 0x8001, 0x8001, 0x8001, 0x8001, 0x0005, 0x0005, 0x8001,
];
#[rustfmt::skip]
const THREE_SUBSET_SHAPES: [u32; 64] = [
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254,
];
#[rustfmt::skip]
const THREE_SUBSET_ANCHORS: [u16; 64] = [
    0x8009, 0x0109, 0x8101, 0x8009, 0x8101, 0x8009, 0x8009, 0x8101,
    0x8101, 0x8101, 0x8041, 0x8041, 0x8041, 0x8021, 0x8009, 0x0109,
    0x8009, 0x0109, 0x8101, 0x8009, 0x8009, 0x0109, 0x8041, 0x0501,
    0x0029, 0x8101, 0x0141, 0x0441, 0x8101, 0x8021, 0x8401, 0x8101,
    0x8101, 0x8009, 0x8009, 0x0421, 0x0441, 0x0501, 0x0301, 0x8401,
    0x8041, 0x8009, 0x8101, 0x8021, 0x8009, 0x8041, 0x8041, 0x8101,
    0x8009, 0x8009, 0x8021, 0x8021, 0x8021, 0x8101, 0x8021, 0x8401,
    0x8021, 0x8401, 0x8101, 0xa001, 0x8009, 0x9001, 0x8009, 0x0109,
];

/// For each endpoint of a flipped block, the index of the original endpoint that it takes its value from.
pub(super) type EndpointOrder = [usize; 6];

pub(super) type Indices = [u32; TEXEL_COUNT];

#[derive(Clone, Copy)]
pub(super) struct Partition {
    /// 1, 2 or 3.
    pub subset_count: usize,
    /// The row of the tables.
    pub number: u32,
}

/// Returns the texel that a vertical flip moves to `texel`.
fn flip_texel(texel: usize) -> usize {
    texel ^ 0b1100
}

impl Partition {
    fn get_subset(self, texel: usize) -> usize {
        let shape = match self.subset_count {
            2 => TWO_SUBSET_SHAPES[self.number as usize],
            3 => THREE_SUBSET_SHAPES[self.number as usize],
            _ => 0,
        };
        (shape >> (2 * texel) & 3) as usize
    }

    fn is_anchor(self, texel: usize) -> bool {
        let anchors = match self.subset_count {
            2 => TWO_SUBSET_ANCHORS[self.number as usize],
            3 => THREE_SUBSET_ANCHORS[self.number as usize],
            _ => 1,
        };
        anchors >> texel & 1 == 1
    }

    /// Returns the partition that divides the flipped texels in the same way, though it may number the subsets
    /// differently. Seven of the 128 partitions have none.
    pub fn find_mirror(self) -> Option<Self> {
        static MIRRORS: LazyLock<[[Option<Partition>; PARTITION_COUNT]; 3]> = LazyLock::new(|| {
            [1, 2, 3].map(|subset_count| {
                let partitions = from_fn(|number| Partition { subset_count, number: number as u32 });
                partitions.map(|partition| partitions.into_iter().find(|other| other.is_mirror_of(partition)))
            })
        });
        MIRRORS[self.subset_count - 1][self.number as usize]
    }

    fn is_mirror_of(self, original: Self) -> bool {
        let mut original_subsets = [None; 3];
        (0..TEXEL_COUNT).all(|texel| {
            let original_subset = original.get_subset(flip_texel(texel));
            *original_subsets[self.get_subset(texel)].get_or_insert(original_subset) == original_subset
        })
    }

    /// Flips `indices` of `index_bits` each, which belong to this partition, so that they are valid for `mirror`.
    pub fn flip_indices(self, mirror: Self, indices: &mut Indices, index_bits: u32) -> EndpointOrder {
        *indices = from_fn(|texel| indices[flip_texel(texel)]);
        let mut order = mirror.normalize_anchors(indices, index_bits);
        for anchor in (0..TEXEL_COUNT).filter(|&texel| mirror.is_anchor(texel)) {
            for endpoint in &mut order[2 * mirror.get_subset(anchor)..][..2] {
                *endpoint = 2 * self.get_subset(flip_texel(anchor)) + *endpoint % 2;
            }
        }
        order
    }

    /// Inverts the indices, and swaps the endpoints, of each subset whose anchor has its highest bit set. The
    /// interpolation weights are symmetric, so the colours do not change.
    pub fn normalize_anchors(self, indices: &mut Indices, index_bits: u32) -> EndpointOrder {
        let mut is_inverted = [false; 3];
        for anchor in (0..TEXEL_COUNT).filter(|&texel| self.is_anchor(texel)) {
            is_inverted[self.get_subset(anchor)] = indices[anchor] >> (index_bits - 1) == 1;
        }
        for (texel, index) in indices.iter_mut().enumerate() {
            if is_inverted[self.get_subset(texel)] {
                *index ^= (1 << index_bits) - 1;
            }
        }
        from_fn(|endpoint| endpoint ^ usize::from(is_inverted[endpoint / 2]))
    }

    pub fn read_indices(self, reader: &mut BitReader, index_bits: u32) -> Indices {
        from_fn(|texel| reader.read_bits(index_bits - u32::from(self.is_anchor(texel))))
    }

    pub fn write_indices(self, writer: &mut BitWriter, indices: &Indices, index_bits: u32) {
        for (texel, &index) in indices.iter().enumerate() {
            writer.write_bits(index, index_bits - u32::from(self.is_anchor(texel)));
        }
    }
}
