//! Finds the leaves that pass a box test, on one thread or on the thread pool. Both give the same result.

use std::ops::Range;

use super::{BoundsTree, FAN_OUT, ParallelScratch, QueryResult, Subtree, TaskResult, append_range};
use crate::math::{Bounds, Overlap, parallel};

/// A parallel query distributes the boxes of this level, which have 256 leaves each.
const SUBTREE_LEVEL: usize = 2;
/// The typical number of box tests below one of those that is `Partial`.
const TESTS_PER_SUBTREE: usize = 80;
/// A query that takes less than this is not worth waking another thread.
const MIN_PARALLEL_NANOSECONDS: usize = 150_000;

impl BoundsTree {
    /// Fills `result` with the boxes that `classify` does not report as `Outside`. The descendants of a box that is
    /// `Inside` are not tested.
    pub fn query(&mut self, classify: impl Fn(&Bounds) -> Overlap, result: &mut QueryResult) {
        self.prepare_query();
        let rejected_count = self.query_in_place(classify, result);
        self.record_query_cost(rejected_count);
    }

    /// Like [`Self::query`], which must precede it, but keeps the order of the leaves and adds nothing to their cost.
    /// Returns the number of leaves rejected one by one.
    pub fn query_in_place(&self, classify: impl Fn(&Bounds) -> Overlap, result: &mut QueryResult) -> usize {
        result.reset(self.generation);
        self.collect_leaves(self.levels.len() - 1, 0, &classify, &mut result.leaf_ranges)
    }

    /// Like [`Self::query`], on the thread pool if that is faster. `classify` takes about `test_nanoseconds`.
    pub fn query_parallel(
        &mut self,
        classify: impl Fn(&Bounds) -> Overlap + Sync,
        test_nanoseconds: usize,
        result: &mut QueryResult,
    ) {
        let min_subtree_count = MIN_PARALLEL_NANOSECONDS / (TESTS_PER_SUBTREE * test_nanoseconds);
        if self.ids.len() - self.tombstone_count <= (min_subtree_count + 1) * FAN_OUT.pow(SUBTREE_LEVEL as u32) {
            return self.query(classify, result);
        }
        self.prepare_query();
        result.reset(self.generation);
        let ParallelScratch { mut subtrees, mut task_results } = std::mem::take(&mut self.parallel_scratch);
        subtrees.clear();
        self.visit_boxes(self.levels.len() - 1, 0, SUBTREE_LEVEL, &classify, &mut |subtree| subtrees.push(subtree));

        let partial_count = subtrees.iter().filter(|subtree| subtree.overlap == Overlap::Partial).count();
        let rejected_count = if partial_count <= min_subtree_count {
            self.expand_subtrees(&subtrees, &classify, &mut result.leaf_ranges)
        } else {
            let chunks = subtrees.chunks(parallel::compute_chunk_length(subtrees.len()));
            task_results.resize_with(chunks.len().max(task_results.len()), TaskResult::default);
            parallel::run_tasks(chunks.zip(&mut task_results), |(chunk, task)| {
                task.rejected_count = self.expand_subtrees(chunk, &classify, &mut task.leaf_ranges);
            });
            for range in task_results.iter_mut().flat_map(|task| task.leaf_ranges.drain(..)) {
                append_range(&mut result.leaf_ranges, 0, range);
            }
            task_results.iter_mut().map(|task| std::mem::take(&mut task.rejected_count)).sum()
        };
        self.parallel_scratch = ParallelScratch { subtrees, task_results };
        self.record_query_cost(rejected_count);
    }

    /// Appends the leaves of `subtrees` that pass the test, and returns the number rejected one by one.
    fn expand_subtrees(
        &self,
        subtrees: &[Subtree],
        classify: &impl Fn(&Bounds) -> Overlap,
        ranges: &mut Vec<Range<usize>>,
    ) -> usize {
        let mut rejected_count = 0;
        for &subtree in subtrees {
            if subtree.overlap == Overlap::Partial {
                rejected_count += self.collect_leaves(subtree.level - 1, subtree.index * FAN_OUT, classify, ranges);
            } else {
                append_range(ranges, 0, self.get_leaf_range(subtree));
            }
        }
        rejected_count
    }

    /// Appends the leaves that pass the test below the siblings that start at `first_index` of `level`, and returns the
    /// number rejected one by one.
    fn collect_leaves(
        &self,
        level: usize,
        first_index: usize,
        classify: &impl Fn(&Bounds) -> Overlap,
        ranges: &mut Vec<Range<usize>>,
    ) -> usize {
        let append_leaves = &mut |subtree| append_range(ranges, 0, self.get_leaf_range(subtree));
        self.visit_boxes(level, first_index, 0, classify, append_leaves)
    }

    #[inline]
    fn get_leaf_range(&self, Subtree { level, index, .. }: Subtree) -> Range<usize> {
        let shift = FAN_OUT.ilog2() as usize * level;
        index << shift..self.ids.len().min((index + 1) << shift)
    }

    /// Tests the siblings that start at `first_index` of `level`, and the descendants of each `Partial` one down to
    /// `last_level`. Calls `visit` where the descent ends at a box that is not `Outside`, and returns the number of leaves
    /// rejected one by one. The recursion depth is the number of levels, which is at most 9.
    fn visit_boxes(
        &self,
        level: usize,
        first_index: usize,
        last_level: usize,
        classify: &impl Fn(&Bounds) -> Overlap,
        visit: &mut impl FnMut(Subtree),
    ) -> usize {
        let siblings = self.levels[level].boxes.iter().enumerate().skip(first_index).take(FAN_OUT);
        let mut rejected_count = 0;
        for (index, bounds) in siblings.filter(|(_, bounds)| !bounds.is_empty()) {
            match classify(bounds) {
                Overlap::Outside => rejected_count += usize::from(level == 0),
                Overlap::Partial if level > last_level => {
                    rejected_count += self.visit_boxes(level - 1, index * FAN_OUT, last_level, classify, visit);
                }
                overlap => visit(Subtree { level, index, overlap }),
            }
        }
        rejected_count
    }
}
