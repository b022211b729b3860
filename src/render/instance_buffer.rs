//! The allocator of instance data.

use super::mirrored_buffer::MirroredBuffer;
use crate::interface::names::{MODEL_MATRIX_ROW, MODEL_MATRIX_ROW_COUNT};
use crate::math::{PreciseAffine, Row};

/// A model-to-world matrix as instance data.
pub(super) type ModelMatrixRows = [Row; MODEL_MATRIX_ROW_COUNT];

/// The instance data of one render scene. No allocation crosses a page boundary.
#[derive(Debug)]
pub(super) struct InstanceBuffer {
    pub rows: MirroredBuffer<Row>,
    /// The number of rows in a page: a power of two.
    pub page_length: usize,
    /// The end of the last allocation. Rows from here on have never been allocated.
    end_offset: usize,
    /// The offsets of freed allocations, by row count.
    free_lists: Vec<Vec<u32>>,
}

impl InstanceBuffer {
    pub fn new(page_length: usize) -> Self {
        Self { rows: MirroredBuffer::default(), page_length, end_offset: 0, free_lists: Vec::new() }
    }

    pub fn has_several_pages(&self) -> bool {
        self.end_offset > self.page_length
    }

    /// Returns the offset of `row_count` rows, which must be at most `page_length`.
    #[inline]
    pub fn allocate_instance(&mut self, row_count: usize) -> u32 {
        if let Some(offset) = self.free_lists.get_mut(row_count).and_then(Vec::pop) {
            return offset;
        }
        let fits_in_page = self.end_offset % self.page_length + row_count <= self.page_length;
        let offset = if fits_in_page { self.end_offset } else { self.end_offset.next_multiple_of(self.page_length) };
        self.end_offset = offset + row_count;
        self.rows.ensure_length(self.end_offset);
        offset as u32
    }

    /// Writes the model-to-world matrix of the instance at `offset`.
    #[inline]
    pub fn write_model_matrix(&mut self, offset: u32, matrix: &PreciseAffine) {
        self.write_model_matrices([(offset, &encode_model_matrix(matrix))]);
    }

    /// Writes each matrix to the instance at its offset.
    #[inline]
    pub fn write_model_matrices<'a>(&mut self, matrices: impl IntoIterator<Item = (u32, &'a ModelMatrixRows)>) {
        for (offset, rows) in matrices {
            self.rows.write_range(offset as usize + MODEL_MATRIX_ROW, MODEL_MATRIX_ROW_COUNT).copy_from_slice(rows);
        }
    }

    #[inline]
    pub fn free_instance(&mut self, offset: u32, row_count: usize) {
        if row_count >= self.free_lists.len() {
            self.free_lists.resize_with(row_count + 1, Vec::new);
        }
        self.free_lists[row_count].push(offset);
    }
}

#[inline(always)]
pub(super) fn encode_model_matrix(matrix: &PreciseAffine) -> ModelMatrixRows {
    let [x, y, z] = matrix.rounded().0;
    [x, y, z, matrix.residual().extend(0.0).into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_stay_within_a_page_and_are_reused() {
        let mut buffer = InstanceBuffer::new(64);
        let offsets = [30; 3].map(|row_count| buffer.allocate_instance(row_count));
        assert_eq!(offsets, [0, 30, 64]);
        buffer.free_instance(30, 30);
        assert_eq!(buffer.allocate_instance(30), 30);
    }
}
