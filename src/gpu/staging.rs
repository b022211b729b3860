//! Writes parts of buffers that the GPU may still be reading.
//!
//! Only a buffer that is written whole lets the driver orphan its memory instead of waiting. (A partial write also
//! overruns the heap in Mesa 22's no-op driver.) So parts are packed into a staging buffer, from which the GPU copies them.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use glium::backend::Context;
use glium::buffer::{Buffer, BufferMode, BufferType};
use rustc_hash::FxHashMap;

use super::error::create_operation_error;
use super::quirks;
use crate::diagnostic::Result;

/// Copies `source_range` of `source` to `destination_offset` of `destination`, on the GPU.
pub(super) fn copy_buffer_range<T: Copy>(
    source: &Buffer<[T]>,
    source_range: Range<usize>,
    destination: &Buffer<[T]>,
    destination_offset: usize,
) -> Result<()> {
    let destination_slice = destination.slice(destination_offset..destination_offset + source_range.len());
    let Some((source_slice, destination_slice)) = source.slice(source_range).zip(destination_slice) else {
        return Err(create_operation_error("copy a buffer", "the range is out of bounds"));
    };
    quirks::prepare_buffer_copy(source, destination);
    let result = source_slice.copy_to(destination_slice);
    result.map_err(|cause| create_operation_error("copy a buffer", format_args!("{cause:?}")))
}

pub(super) struct StagingBuffers<T: Copy> {
    /// By length, which is a power of two.
    buffers: FxHashMap<usize, Buffer<[T]>>,
    /// The range in the destination of each part that awaits a flush.
    pending_ranges: Vec<Range<usize>>,
    /// The contents of those parts.
    packed_entries: Vec<T>,
}

impl<T: Copy> Default for StagingBuffers<T> {
    fn default() -> Self {
        Self { buffers: FxHashMap::default(), pending_ranges: Vec::new(), packed_entries: Vec::new() }
    }
}

impl<T: Copy> StagingBuffers<T> {
    /// Updates `destination`, which mirrors `entries`, after `dirty_ranges` changed. Returns the bytes uploaded.
    pub fn update_mirror(
        &mut self,
        context: &Rc<Context>,
        entries: &[T],
        dirty_ranges: impl Iterator<Item = Range<usize>> + Clone,
        destination: &Buffer<[T]>,
    ) -> Result<usize> {
        if 2 * dirty_ranges.clone().map(|range| range.len()).sum::<usize>() > entries.len() {
            destination.write(entries);
            return Ok(size_of_val(entries));
        }
        for range in dirty_ranges {
            self.add_part(range.start, &entries[range]);
        }
        self.flush_parts(context, destination)
    }

    /// Queues a write of `entries` at `offset` for [`Self::flush_parts`].
    pub fn add_part(&mut self, offset: usize, entries: &[T]) {
        self.packed_entries.extend_from_slice(entries);
        match self.pending_ranges.last_mut() {
            Some(last_range) if last_range.end == offset => last_range.end += entries.len(),
            _ => self.pending_ranges.push(offset..offset + entries.len()),
        }
    }

    /// The bytes that are queued.
    pub fn get_pending_size(&self) -> usize {
        size_of_val(&self.packed_entries[..])
    }

    /// Writes the queued parts to `destination`, in order. Returns the bytes uploaded.
    pub fn flush_parts(&mut self, context: &Rc<Context>, destination: &Buffer<[T]>) -> Result<usize> {
        let result = self.copy_parts(context, destination);
        self.pending_ranges.clear();
        self.packed_entries.clear();
        result
    }

    fn copy_parts(&mut self, context: &Rc<Context>, destination: &Buffer<[T]>) -> Result<usize> {
        let Some(&padding) = self.packed_entries.first() else { return Ok(0) };
        let length = self.packed_entries.len().next_power_of_two();
        self.packed_entries.resize(length, padding);
        let staging = match self.buffers.entry(length) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(
                Buffer::empty_array(context, BufferType::CopyReadBuffer, length, BufferMode::Dynamic)
                    .map_err(|cause| create_operation_error("create a staging buffer", cause))?,
            ),
        };
        staging.write(&self.packed_entries);
        let mut packed_offset = 0;
        for range in &self.pending_ranges {
            copy_buffer_range(staging, packed_offset..packed_offset + range.len(), destination, range.start)?;
            packed_offset += range.len();
        }
        Ok(length * size_of::<T>())
    }
}
