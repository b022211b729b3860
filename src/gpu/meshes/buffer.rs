//! A resizable buffer of vertices or indices, from which meshes allocate ranges.

use std::ops::Range;
use std::rc::Rc;

use glium::backend::Context;
use glium::buffer::{Buffer, BufferAnySlice, BufferMode, BufferType};

use super::ranges::RangeAllocator;
use crate::diagnostic::Result;
use crate::gpu::error::create_operation_error;
use crate::gpu::staging::{StagingBuffers, copy_buffer_range};

/// The largest element, in bytes.
pub(super) const MAX_STRIDE: usize = 512;
/// A buffer stops growing at this many bytes, which bounds the memory that one reallocation needs.
const MAX_GROWN_SIZE: usize = 1 << 29;
/// A buffer is not compacted to fewer bytes than this.
const MIN_COMPACTED_SIZE: usize = 1 << 16;

/// Writes share one upload until they exceed this many bytes.
const MAX_PENDING_SIZE: usize = 1 << 20;

/// A range of the old buffer, and its offset in the new one.
type Relocation = (Range<usize>, usize);

/// glium derives the stride from a buffer's element type, so each stride is a separate type behind this trait.
trait ElementStorage {
    fn write_elements(&mut self, context: &Rc<Context>, offset: usize, bytes: &[u8]) -> Result<()>;
    fn flush_writes(&mut self, context: &Rc<Context>) -> Result<()>;
    /// Replaces the buffer with one of `capacity` elements. `relocations` must be sorted by new offset.
    fn reallocate_buffer(&mut self, context: &Rc<Context>, capacity: usize, relocations: &[Relocation]) -> Result<()>;
    fn get_slice(&self, first_element: usize, length: usize) -> Option<BufferAnySlice<'_>>;
}

struct TypedStorage<const STRIDE: usize> {
    buffer_type: BufferType,
    /// `None` while the capacity is zero.
    buffer: Option<Buffer<[[u8; STRIDE]]>>,
    /// The elements from here on were never written, so no draw is reading them.
    written_end: usize,
    staging: StagingBuffers<[u8; STRIDE]>,
}

impl<const STRIDE: usize> ElementStorage for TypedStorage<STRIDE> {
    fn write_elements(&mut self, context: &Rc<Context>, offset: usize, bytes: &[u8]) -> Result<()> {
        let Some(buffer) = &self.buffer else { return Ok(()) };
        let (elements, _) = bytes.as_chunks::<STRIDE>();
        let end = offset + elements.len();
        if offset < self.written_end {
            if self.staging.get_pending_size() + bytes.len() > MAX_PENDING_SIZE {
                self.staging.flush_parts(context, buffer)?;
            }
            self.staging.add_part(offset, elements);
        } else if let Some(slice) = buffer.slice(offset..end) {
            slice.write(elements);
        }
        self.written_end = self.written_end.max(end);
        Ok(())
    }

    fn flush_writes(&mut self, context: &Rc<Context>) -> Result<()> {
        self.buffer.as_ref().map_or(Ok(()), |buffer| self.staging.flush_parts(context, buffer).map(drop))
    }

    fn reallocate_buffer(&mut self, context: &Rc<Context>, capacity: usize, relocations: &[Relocation]) -> Result<()> {
        self.flush_writes(context)?;
        // glium's dynamic mode requests host memory, which is slow to draw from.
        let buffer = Buffer::empty_array(context, self.buffer_type, capacity, BufferMode::Default)
            .map_err(|cause| create_operation_error("create a mesh buffer", cause))?;
        let mut written_end = 0;
        if let Some(old_buffer) = &self.buffer {
            for (range, offset) in relocations {
                let written_range = range.start..range.end.min(self.written_end);
                if !written_range.is_empty() {
                    written_end = offset + written_range.len();
                    copy_buffer_range(old_buffer, written_range, &buffer, *offset)?;
                }
            }
        }
        self.buffer = Some(buffer);
        self.written_end = written_end;
        Ok(())
    }

    fn get_slice(&self, first_element: usize, length: usize) -> Option<BufferAnySlice<'_>> {
        Some(self.buffer.as_ref()?.slice(first_element..first_element + length)?.as_slice_any())
    }
}

pub(super) struct PoolBuffer {
    storage: Box<dyn ElementStorage>,
    /// The bytes from one element to the next.
    pub stride: usize,
    pub ranges: RangeAllocator,
}

impl PoolBuffer {
    /// Creates an empty buffer for elements of `element_size` bytes, which is at most [`MAX_STRIDE`].
    pub fn new(buffer_type: BufferType, element_size: usize) -> Self {
        macro_rules! select_stride {
            ($($stride:literal),*) => {
                match element_size {
                    $(_ if element_size <= $stride => Self::with_stride::<$stride>(buffer_type),)*
                    _ => Self::with_stride::<MAX_STRIDE>(buffer_type),
                }
            };
        }
        select_stride!(2, 4, 8, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 160)
    }

    fn with_stride<const STRIDE: usize>(buffer_type: BufferType) -> Self {
        let storage =
            TypedStorage::<STRIDE> { buffer_type, buffer: None, written_end: 0, staging: StagingBuffers::default() };
        Self { storage: Box::new(storage), stride: STRIDE, ranges: RangeAllocator::default() }
    }

    /// How many elements it can still grow by.
    pub fn get_growth_limit(&self) -> usize {
        (MAX_GROWN_SIZE / self.stride).saturating_sub(self.ranges.capacity())
    }

    /// Whether a range of `length` elements is free, or would be after growing.
    pub fn can_allocate(&self, length: usize) -> bool {
        length <= self.ranges.get_largest_free_length().max(self.get_growth_limit())
    }

    /// Grows by at least `length` elements, unless a range of that length is free. Allocated ranges stay valid.
    pub fn reserve_elements(&mut self, context: &Rc<Context>, length: usize) -> Result<()> {
        if length > self.ranges.get_largest_free_length() {
            let old_capacity = self.ranges.capacity();
            let capacity = old_capacity + length.max((old_capacity / 2).min(self.get_growth_limit()));
            self.storage.reallocate_buffer(context, capacity, &[(0..old_capacity, 0)])?;
            self.ranges.grow_capacity(capacity);
        }
        Ok(())
    }

    /// [`Self::reserve_elements`] must have succeeded for `length`.
    pub fn allocate_elements(&mut self, length: usize) -> Range<usize> {
        self.ranges.allocate_range(length).expect("the range was reserved")
    }

    /// Writes whole elements from `offset` on. They may not be drawn before [`Self::flush_writes`].
    pub fn write_elements(&mut self, context: &Rc<Context>, offset: usize, bytes: &[u8]) -> Result<()> {
        self.storage.write_elements(context, offset, bytes)
    }

    pub fn flush_writes(&mut self, context: &Rc<Context>) -> Result<()> {
        self.storage.flush_writes(context)
    }

    pub fn get_slice(&self, first_element: usize, length: usize) -> Option<BufferAnySlice<'_>> {
        self.storage.get_slice(first_element, length)
    }

    /// The elements from `first_element` to the end.
    pub fn get_tail_slice(&self, first_element: usize) -> Option<BufferAnySlice<'_>> {
        self.get_slice(first_element, self.ranges.capacity().checked_sub(first_element)?)
    }

    /// Whether it is mostly unused, so that compacting it costs less than freeing those ranges did.
    pub fn is_sparse(&self) -> bool {
        4 * self.ranges.used_length().max(MIN_COMPACTED_SIZE / self.stride) < self.ranges.capacity()
    }

    /// Moves `live_ranges`, which are all the allocated ones, to the front of a smaller buffer, and updates them.
    pub fn compact_ranges(&mut self, context: &Rc<Context>, mut live_ranges: Vec<&mut Range<usize>>) -> Result<()> {
        live_ranges.sort_unstable_by_key(|range| range.start);
        let mut relocations: Vec<Relocation> = Vec::new();
        let mut used_length = 0;
        for range in &live_ranges {
            match relocations.last_mut() {
                Some((previous_range, _)) if previous_range.end == range.start => previous_range.end = range.end,
                _ => relocations.push((range.start..range.end, used_length)),
            }
            used_length += range.len();
        }
        let capacity = (2 * used_length).max(MIN_COMPACTED_SIZE / self.stride);
        self.storage.reallocate_buffer(context, capacity, &relocations)?;
        self.ranges = RangeAllocator::default();
        self.ranges.grow_capacity(capacity);
        for range in live_ranges {
            *range = self.allocate_elements(range.len());
        }
        Ok(())
    }
}
