//! A best-fit allocator of ranges in a buffer. Allocating and freeing take logarithmic time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// No two free ranges touch.
#[derive(Debug, Default)]
pub(super) struct RangeAllocator {
    capacity: usize,
    used_length: usize,
    /// The length of each free range, by its start.
    free_by_start: BTreeMap<usize, usize>,
    /// The length and start of each free range.
    free_by_length: BTreeSet<(usize, usize)>,
}

impl RangeAllocator {
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The total length of the allocated ranges.
    pub fn used_length(&self) -> usize {
        self.used_length
    }

    pub fn get_largest_free_length(&self) -> usize {
        self.free_by_length.last().map_or(0, |&(length, _)| length)
    }

    /// Appends free space. `capacity` must exceed the current one.
    pub fn grow_capacity(&mut self, capacity: usize) {
        let added_range = self.capacity..capacity;
        self.capacity = capacity;
        self.used_length += added_range.len();
        self.free_range(added_range);
    }

    /// Returns the start of the smallest free range that holds `length`, which must not be zero.
    pub fn allocate_range(&mut self, length: usize) -> Option<Range<usize>> {
        let &(free_length, start) = self.free_by_length.range((length, 0)..).next()?;
        self.remove_free_range(start, free_length);
        if free_length > length {
            self.insert_free_range(start + length, free_length - length);
        }
        self.used_length += length;
        Some(start..start + length)
    }

    pub fn free_range(&mut self, Range { mut start, mut end }: Range<usize>) {
        self.used_length -= end - start;
        if let Some((&previous_start, &previous_length)) = self.free_by_start.range(..start).next_back()
            && previous_start + previous_length == start
        {
            self.remove_free_range(previous_start, previous_length);
            start = previous_start;
        }
        if let Some(&next_length) = self.free_by_start.get(&end) {
            self.remove_free_range(end, next_length);
            end += next_length;
        }
        self.insert_free_range(start, end - start);
    }

    fn insert_free_range(&mut self, start: usize, length: usize) {
        self.free_by_start.insert(start, length);
        self.free_by_length.insert((length, start));
    }

    fn remove_free_range(&mut self, start: usize, length: usize) {
        self.free_by_start.remove(&start);
        self.free_by_length.remove(&(length, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_coalesce_when_freed() {
        let mut rng = fastrand::Rng::with_seed(17);
        let mut allocator = RangeAllocator::default();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for _ in 0..2000 {
            if ranges.len() > rng.usize(..100) {
                allocator.free_range(ranges.swap_remove(rng.usize(..ranges.len())));
                continue;
            }
            let length = rng.usize(1..50);
            if allocator.get_largest_free_length() < length {
                assert_eq!(allocator.allocate_range(length), None);
                allocator.grow_capacity(allocator.capacity() + length);
            }
            let range = allocator.allocate_range(length).unwrap();
            assert!(range.len() == length && range.end <= allocator.capacity());
            assert!(ranges.iter().all(|other| other.end <= range.start || range.end <= other.start));
            ranges.push(range);
        }
        for range in ranges {
            allocator.free_range(range);
        }
        assert_eq!((allocator.used_length(), allocator.get_largest_free_length()), (0, allocator.capacity()));
    }
}
