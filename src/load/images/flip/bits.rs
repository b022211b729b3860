//! Reads and writes the fields of a 128-bit block, starting at its least significant bit.

pub(super) struct BitReader(pub u128);

impl BitReader {
    /// `bit_count` is at most 16.
    pub fn read_bits(&mut self, bit_count: u32) -> u32 {
        let value = self.0 as u32 & ((1 << bit_count) - 1);
        self.0 >>= bit_count;
        value
    }
}

#[derive(Default)]
pub(super) struct BitWriter {
    pub block: u128,
    bit_offset: u32,
}

impl BitWriter {
    /// Appends the low `bit_count` bits of `value`.
    pub fn write_bits(&mut self, value: u32, bit_count: u32) {
        self.block |= u128::from(value & ((1 << bit_count) - 1)).unbounded_shl(self.bit_offset);
        self.bit_offset += bit_count;
    }
}
