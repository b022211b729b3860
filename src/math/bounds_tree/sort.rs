//! Sorts the leaves of a [`BoundsTree`] spatially, in steps that can be spread over many queries.
//!
//! A large range of leaves is partitioned in place by a plane through the middle of its longest axis, and a small one
//! is sorted in Morton order. The tree is valid after every swap, and the sort reads the current boxes, so edits and
//! queries can come between any two steps.

use std::ops::Range;

use super::sort_task::SortTask;
use super::{BoundsTree, FAN_OUT, MAX_MORTON_RANGE, SORT_COST, TOMBSTONE};
use crate::math::Bounds;

impl BoundsTree {
    /// Continues the sort until it has cost about `budget` box tests, or is complete.
    pub(super) fn advance_sort(&mut self, mut budget: usize) {
        while budget > 0
            && let Some(mut task) = self.sort_tasks.pop()
        {
            if task.range.len() <= MAX_MORTON_RANGE {
                budget = budget.saturating_sub(SORT_COST * task.range.len());
                self.sort_in_morton_order(task.range);
                continue;
            }
            self.advance_partition(&mut task, &mut budget);
            if task.unclassified.is_empty() {
                self.sort_tasks.extend([1, 0].into_iter().filter_map(|side| task.create_child(side)));
            } else {
                self.sort_tasks.push(task);
            }
        }
    }

    /// Hoare's partition, which can stop after any leaf.
    fn advance_partition(&mut self, task: &mut SortTask, budget: &mut usize) {
        while *budget > 0 && !task.unclassified.is_empty() {
            *budget -= 1;
            let Range { start, end } = task.unclassified;
            if task.try_accept(&self.levels[0].boxes[start], 0) {
                task.unclassified.start += 1;
            } else if task.try_accept(&self.levels[0].boxes[end - 1], 1) {
                task.unclassified.end -= 1;
            } else {
                self.swap_leaves(start, end - 1);
            }
        }
    }

    fn sort_in_morton_order(&mut self, range: Range<usize>) {
        let mut order = std::mem::take(&mut self.sort_keys);
        compute_morton_order(&self.levels[0].boxes[range.clone()], &mut order);
        // Permutes in place, one cycle at a time.
        for start in 0..order.len() {
            let mut destination = start;
            loop {
                let source = std::mem::replace(&mut order[destination], destination as u64) as usize;
                if source == start {
                    break;
                }
                self.swap_leaves(range.start + destination, range.start + source);
                destination = source;
            }
        }
        self.sort_keys = order;
    }

    #[inline]
    fn swap_leaves(&mut self, left_index: usize, right_index: usize) {
        self.generation += 1;
        self.levels[0].boxes.swap(left_index, right_index);
        self.ids.swap(left_index, right_index);
        for leaf_index in [left_index, right_index] {
            self.levels[1].mark_dirty(leaf_index / FAN_OUT);
            if self.ids[leaf_index] != TOMBSTONE {
                self.leaf_indices[self.ids[leaf_index] as usize] = leaf_index as u32;
            }
        }
    }
}

/// Fills `order` with the indices of `boxes`, sorted by the Morton codes of their centres.
fn compute_morton_order(boxes: &[Bounds], order: &mut Vec<u64>) {
    const MAX_CELL_COORDINATE: f32 = ((1 << 21) - 1) as f32;
    // Inserts two zero bits after each of the low 21 bits.
    fn spread_bits(bits: u64) -> u64 {
        let masks = [
            0x1f_0000_0000_ffff,
            0x1f_0000_ff00_00ff,
            0x100f_00f0_0f00_f00f,
            0x10c3_0c30_c30c_30c3,
            0x1249_2492_4924_9249,
        ];
        [32, 16, 8, 4, 2].into_iter().zip(masks).fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    }
    let center_bounds = Bounds::from_points(boxes.iter().filter(|bounds| !bounds.is_empty()).map(Bounds::center));
    let size = center_bounds.size();
    let scale = MAX_CELL_COORDINATE / size.x.max(size.y).max(size.z);
    let compute_morton_code = |bounds: &Bounds| {
        let cell = (bounds.center() - center_bounds.min).map(|offset| spread_bits((offset * scale) as u64));
        cell.x | cell.y << 1 | cell.z << 2
    };
    // The leaf index replaces the least significant bits of the code.
    let index_mask = boxes.len().next_power_of_two() as u64 - 1;
    order.clear();
    order.extend(boxes.iter().zip(0..).map(|(bounds, index)| compute_morton_code(bounds) << 1 & !index_mask | index));
    order.sort_unstable();
    for key in order {
        *key &= index_mask;
    }
}
