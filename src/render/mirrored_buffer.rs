//! A CPU array that a GPU buffer mirrors, with dirty tracking.

use std::ops::Range;

use crate::asset::Asset;

/// Changes are tracked in blocks of this many entries. A page is a whole number of blocks.
const BLOCK_LENGTH: usize = 64;
/// Dirty ranges at most this many blocks apart are uploaded as one, since a call costs more than the bytes between.
const MAX_COALESCED_GAP: usize = 8;
/// A buffer doubles while it is shorter than this, and then grows by an eighth.
const MAX_DOUBLED_LENGTH: usize = 1 << 14;

/// An array with a copy on the GPU.
#[derive(Debug)]
pub(crate) struct MirroredBuffer<T> {
    /// Identifies the GPU's copy, which is freed when this handle is dropped.
    pub handle: Asset<()>,
    entries: Vec<T>,
    /// One bit for each block.
    dirty_blocks: Vec<u64>,
}

impl<T> Default for MirroredBuffer<T> {
    fn default() -> Self {
        Self { handle: Asset::from_prepared(()), entries: Vec::new(), dirty_blocks: Vec::new() }
    }
}

impl<T: Copy + Default + PartialEq> MirroredBuffer<T> {
    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// Grows to at least `min_length` entries. The GPU's copy has the same length, so growing uploads everything.
    pub(super) fn ensure_length(&mut self, min_length: usize) {
        if min_length > self.entries.len() {
            let spare_length = (min_length / 8).max(min_length.min(MAX_DOUBLED_LENGTH));
            let block_count = (min_length + spare_length).div_ceil(BLOCK_LENGTH);
            self.entries.resize(block_count * BLOCK_LENGTH, T::default());
            self.dirty_blocks.resize(block_count.div_ceil(64), 0);
        }
    }

    /// Marks `length` entries from `offset` dirty, and returns them for writing.
    #[inline]
    pub fn write_range(&mut self, offset: usize, length: usize) -> &mut [T] {
        for block_index in offset / BLOCK_LENGTH..(offset + length).div_ceil(BLOCK_LENGTH) {
            self.dirty_blocks[block_index / 64] |= 1 << (block_index % 64);
        }
        &mut self.entries[offset..offset + length]
    }

    /// Replaces the start of the array. Only the blocks that differ become dirty.
    pub fn assign_prefix(&mut self, new_entries: &[T]) {
        self.ensure_length(new_entries.len());
        for (block, offset) in new_entries.chunks(BLOCK_LENGTH).zip((0..).step_by(BLOCK_LENGTH)) {
            if self.entries[offset..offset + block.len()] != *block {
                self.write_range(offset, block.len()).copy_from_slice(block);
            }
        }
    }

    /// Replaces the contents of `ranges` with the ranges that changed since the last call.
    pub fn take_dirty_ranges(&mut self, ranges: &mut Vec<Range<usize>>) {
        ranges.clear();
        for (word_index, bits) in self.dirty_blocks.iter_mut().enumerate() {
            while *bits != 0 {
                let offset = (word_index * 64 + bits.trailing_zeros() as usize) * BLOCK_LENGTH;
                *bits &= *bits - 1;
                match ranges.last_mut() {
                    Some(last_range) if offset <= last_range.end + MAX_COALESCED_GAP * BLOCK_LENGTH => {
                        last_range.end = offset + BLOCK_LENGTH;
                    }
                    _ => ranges.push(offset..offset + BLOCK_LENGTH),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_dirty_ranges(buffer: &mut MirroredBuffer<i32>) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        buffer.take_dirty_ranges(&mut ranges);
        ranges
    }

    #[test]
    fn only_blocks_that_differ_become_dirty() {
        let mut buffer = MirroredBuffer::default();
        let mut values = vec![7; 10_000];
        buffer.assign_prefix(&values);
        assert_eq!(collect_dirty_ranges(&mut buffer), vec![0..10_048; 1]);
        for index in [3, 130, 9_999] {
            values[index] = 1;
        }
        buffer.assign_prefix(&values);
        assert_eq!(collect_dirty_ranges(&mut buffer), [0..192, 9_984..10_048]);
        buffer.assign_prefix(&values[..50]);
        assert!(collect_dirty_ranges(&mut buffer).is_empty());
    }
}
