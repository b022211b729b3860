//! A dynamic bounding volume hierarchy over axis-aligned boxes.
//!
//! Scene graphs are often flat, so culling cannot use them as a hierarchy. This tree is implicit: level 0 is an array
//! of leaves, and each box of the next level bounds [`FAN_OUT`] consecutive boxes. Edits cost O(1) and never reorder,
//! so the tree degrades as boxes move. Queries count the leaves that they reject one by one, and once that cost exceeds
//! the cost of a sort, the leaves are sorted again, a part at each query.

mod rays;
mod sort;
mod sort_task;
mod traversal;

use std::ops::Range;

use cgmath::InnerSpace;
use smallvec::SmallVec;

use self::sort_task::SortTask;
use super::{Bounds, Overlap, Vec3, load_lanes, parallel, store_lanes};

const FAN_OUT: usize = 16;
/// In `ids`, marks a leaf that was removed.
const TOMBSTONE: u32 = u32::MAX;
/// The largest range that is sorted in one step.
const MAX_MORTON_RANGE: usize = 2048;
/// The approximate cost of sorting one box in Morton order, measured in box tests.
const SORT_COST: usize = 16;
/// A query during a sort spends at least one box test on it for every this many leaves.
const LEAVES_PER_SORT_STEP: usize = 16;

#[derive(Debug, Default)]
struct Level {
    boxes: Vec<Bounds>,
    /// The boxes whose children changed, as a list and as flags. Unused on level 0.
    dirty_indices: Vec<u32>,
    is_dirty: Vec<bool>,
}

impl Level {
    #[inline]
    fn mark_dirty(&mut self, index: usize) {
        // Siblings tend to move together, so the box is mostly dirty already.
        if self.is_dirty.get(index) != Some(&true) {
            self.add_dirty_index(index);
        }
    }

    #[inline(never)]
    fn add_dirty_index(&mut self, index: usize) {
        if index >= self.boxes.len() {
            self.boxes.resize(index + 1, Bounds::EMPTY);
            self.is_dirty.resize(index + 1, false);
        }
        self.is_dirty[index] = true;
        self.dirty_indices.push(index as u32);
    }

    fn refit_dirty_boxes(&mut self, child_boxes: &[Bounds]) {
        let compute_box = |index: usize| {
            let children = &child_boxes[index * FAN_OUT..];
            Bounds::from_boxes(&children[..children.len().min(FAN_OUT)])
        };
        if self.dirty_indices.len() < parallel::MIN_ITEM_COUNT {
            for index in self.dirty_indices.iter().map(|&index| index as usize) {
                self.boxes[index] = compute_box(index);
            }
        } else {
            let chunk_length = parallel::compute_chunk_length(self.boxes.len());
            parallel::run_tasks(self.boxes.chunks_mut(chunk_length).enumerate(), |(chunk_index, boxes)| {
                let indexed_boxes = (chunk_index * chunk_length..).zip(boxes);
                for (index, bounds) in indexed_boxes.filter(|&(index, _)| self.is_dirty[index]) {
                    *bounds = compute_box(index);
                }
            });
        }
    }
}

/// A box that passed the test, and whose descendants are not tested yet.
#[derive(Clone, Copy, Debug)]
struct Subtree {
    level: usize,
    index: usize,
    overlap: Overlap,
}

/// The scratch buffers of parallel queries.
#[derive(Debug, Default)]
struct ParallelScratch {
    subtrees: Vec<Subtree>,
    task_results: Vec<TaskResult>,
}

/// What one task of a parallel query found. The alignment keeps those of two threads out of one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct TaskResult {
    leaf_ranges: Vec<Range<usize>>,
    rejected_count: usize,
}

/// A set of boxes, keyed by small integer ids.
#[derive(Debug)]
pub(crate) struct BoundsTree {
    levels: Vec<Level>,
    /// The id of each leaf.
    ids: Vec<u32>,
    /// The leaf index of each id.
    leaf_indices: Vec<u32>,
    tombstone_count: usize,
    /// On each axis, the largest size that any box has had.
    max_size: Vec3,
    /// Whether a box was inserted, updated or removed since the last sort.
    changed_since_sort: bool,
    /// The leaves rejected since the last sort. Insertions add to it, so that a new scene is sorted as soon as that
    /// has any benefit.
    accumulated_cost: usize,
    /// The number of boxes inserted since the last query.
    insertion_count: usize,
    /// The stack of the sort in progress.
    sort_tasks: Vec<SortTask>,
    /// The number of box tests that the next query spends on that sort.
    sort_budget: usize,
    // Scratch buffers.
    sort_keys: Vec<u64>,
    parallel_scratch: ParallelScratch,
    /// Incremented whenever the id of an existing leaf index changes.
    generation: u64,
}

/// The result of a query, as ranges of leaf indices. Equal results contain the same ids, and are cheap to compare.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct QueryResult {
    generation: u64,
    leaf_ranges: Vec<Range<usize>>,
}

/// Appends `range`, or extends the last of `ranges` if they are adjacent. Ranges before `first_index` stay as they are.
#[inline]
fn append_range(ranges: &mut Vec<Range<usize>>, first_index: usize, range: Range<usize>) {
    match ranges[first_index..].last_mut() {
        Some(last_range) if last_range.end == range.start => last_range.end = range.end,
        _ => ranges.push(range),
    }
}

impl QueryResult {
    fn reset(&mut self, generation: u64) {
        self.generation = generation;
        self.leaf_ranges.clear();
    }

    /// The number of leaves, removed ones included.
    pub fn count_leaves(&self) -> usize {
        self.leaf_ranges.iter().map(Range::len).sum()
    }
}

impl Default for BoundsTree {
    fn default() -> Self {
        let levels = vec![Level::default(), Level::default()];
        Self {
            levels,
            ids: Vec::new(),
            leaf_indices: Vec::new(),
            tombstone_count: 0,
            max_size: Vec3::new(0.0, 0.0, 0.0),
            changed_since_sort: false,
            accumulated_cost: 0,
            insertion_count: 0,
            sort_tasks: Vec::new(),
            sort_budget: 0,
            sort_keys: Vec::new(),
            parallel_scratch: ParallelScratch::default(),
            generation: 0,
        }
    }
}

impl BoundsTree {
    /// Reserves memory for a total of `capacity` boxes.
    pub fn reserve(&mut self, capacity: usize) {
        let additional = capacity.saturating_sub(self.ids.len());
        self.levels[0].boxes.reserve(additional);
        self.ids.reserve(additional);
        self.leaf_indices.reserve(additional);
    }

    pub fn insert(&mut self, id: u32, bounds: Bounds) {
        if id as usize >= self.leaf_indices.len() {
            self.leaf_indices.resize(id as usize + 1, TOMBSTONE);
        }
        self.leaf_indices[id as usize] = self.ids.len() as u32;
        self.ids.push(id);
        self.levels[0].boxes.push(bounds);
        self.update(id, bounds);
        self.accumulated_cost += SORT_COST;
        self.insertion_count += 1;
    }

    #[inline]
    pub fn update(&mut self, id: u32, bounds: Bounds) {
        self.update_all([(id, &bounds)]);
    }

    /// Sets the box of each id.
    #[inline]
    pub fn update_all<'a>(&mut self, boxes: impl IntoIterator<Item = (u32, &'a Bounds)>) {
        let [leaves, parents, ..] = &mut self.levels[..] else { return };
        let mut max_size = load_lanes(self.max_size);
        for (id, bounds) in boxes {
            let [min, max] = bounds.to_lanes();
            max_size = (max - min).fast_max(max_size);
            let leaf_index = self.leaf_indices[id as usize] as usize;
            leaves.boxes[leaf_index] = *bounds;
            parents.mark_dirty(leaf_index / FAN_OUT);
        }
        self.max_size = store_lanes(max_size);
        self.changed_since_sort = true;
    }

    /// An upper bound of the radius of every box that was inserted or updated.
    pub fn compute_max_radius(&self) -> f32 {
        0.5 * self.max_size.magnitude()
    }

    pub fn remove(&mut self, id: u32) {
        self.update(id, Bounds::EMPTY);
        self.ids[self.leaf_indices[id as usize] as usize] = TOMBSTONE;
        self.tombstone_count += 1;
        self.generation += 1;
        self.accumulated_cost = self.accumulated_cost.saturating_sub(SORT_COST);
    }

    #[inline]
    pub fn get(&self, id: u32) -> Bounds {
        self.levels[0].boxes[self.leaf_indices[id as usize] as usize]
    }

    /// Returns the union of all boxes.
    pub fn compute_total_bounds(&mut self) -> Bounds {
        self.refit_bounds();
        self.levels.last().and_then(|top_level| top_level.boxes.first().copied()).unwrap_or(Bounds::EMPTY)
    }

    /// Returns the union of the boxes for whose id `predicate` is true. The inner boxes must be current, as after a query.
    pub fn compute_filtered_bounds(&self, predicate: impl Fn(u32) -> bool) -> Bounds {
        let mut total_bounds = Bounds::EMPTY;
        let mut stack = SmallVec::<(usize, usize), { 8 * FAN_OUT }>::new();
        stack.push((self.levels.len() - 1, 0));
        while let Some((level, index)) = stack.pop() {
            // A box within the result so far cannot change it.
            match self.levels[level].boxes.get(index).map(|&bounds| total_bounds.union(bounds)) {
                Some(extended_bounds) if extended_bounds == total_bounds => {}
                Some(_) if level > 0 => stack.extend((0..FAN_OUT).map(|child| (level - 1, index * FAN_OUT + child))),
                Some(extended_bounds) if predicate(self.ids[index]) => total_bounds = extended_bounds,
                _ => {}
            }
        }
        total_bounds
    }

    /// Compacts the leaves if necessary, continues a sort, and refits the inner boxes.
    fn prepare_query(&mut self) {
        if self.tombstone_count > self.ids.len() / 2 {
            self.remove_tombstones();
        }
        // Sorting boxes costs less than creating them did, so the frame that fills a large tree also sorts it.
        let insertion_count = std::mem::take(&mut self.insertion_count);
        if insertion_count > MAX_MORTON_RANGE.max(self.ids.len() / 2) {
            self.start_sort();
            self.sort_budget = usize::MAX;
        }
        self.advance_sort(self.sort_budget);
        self.refit_bounds();
    }

    /// Adds the leaves that a query rejected to the accumulated cost, and decides whether to sort before the next one.
    fn record_query_cost(&mut self, rejected_count: usize) {
        // A degraded tree wastes more tests, and is sorted sooner in proportion.
        self.sort_budget = rejected_count.max(self.ids.len() / LEAVES_PER_SORT_STEP).max(MAX_MORTON_RANGE);
        if !self.sort_tasks.is_empty() {
            return;
        }
        self.accumulated_cost += rejected_count;
        if self.changed_since_sort
            && rejected_count > 4 * FAN_OUT
            && self.accumulated_cost >= SORT_COST * (self.ids.len() - self.tombstone_count)
        {
            self.start_sort();
        }
    }

    fn start_sort(&mut self) {
        self.sort_tasks.clear();
        self.sort_tasks.push(SortTask::from_leaf_count(self.ids.len()));
        self.changed_since_sort = false;
        self.accumulated_cost = 0;
    }

    /// Whether the leaves that `result` names have kept their ids since it was filled.
    pub fn is_current(&self, result: &QueryResult) -> bool {
        result.generation == self.generation
    }

    /// Yields the ids in `result`, which must come from the latest query.
    pub fn iter_result_ids<'a>(&'a self, result: &'a QueryResult) -> impl Iterator<Item = u32> {
        self.iter_result_slices(result).flatten().copied().filter(|&id| id != TOMBSTONE)
    }

    /// Like [`Self::iter_result_ids`], in slices that hold `u32::MAX` for each removed box.
    pub fn iter_result_slices<'a>(&'a self, result: &'a QueryResult) -> impl Iterator<Item = &'a [u32]> {
        result.leaf_ranges.iter().map(|leaf_range| &self.ids[leaf_range.clone()])
    }

    /// Keeps the boxes in `result` for whose id and bounds `predicate` is true. It must come from the latest query.
    pub fn filter_result(&self, result: &mut QueryResult, mut predicate: impl FnMut(u32, &Bounds) -> bool) {
        let ranges = &mut result.leaf_ranges;
        let input_count = ranges.len();
        for range_index in 0..input_count {
            for leaf_index in ranges[range_index].clone() {
                let id = self.ids[leaf_index];
                if id != TOMBSTONE && predicate(id, &self.levels[0].boxes[leaf_index]) {
                    append_range(ranges, input_count, leaf_index..leaf_index + 1);
                }
            }
        }
        ranges.drain(..input_count);
    }

    /// Yields the box of every `stride`th leaf in `result`, which must come from the latest query.
    pub fn iter_sample_bounds<'a>(&'a self, result: &'a QueryResult, stride: usize) -> impl Iterator<Item = Bounds> {
        let boxes = result.leaf_ranges.iter().flat_map(|leaf_range| &self.levels[0].boxes[leaf_range.clone()]);
        boxes.step_by(stride).copied().filter(|bounds| !bounds.is_empty())
    }

    /// Adds `ids` to `result`, which must come from the latest query.
    pub fn extend_result(&self, ids: impl Iterator<Item = u32>, result: &mut QueryResult) {
        let leaf_indices = ids.map(|id| self.leaf_indices[id as usize] as usize);
        result.leaf_ranges.extend(leaf_indices.map(|leaf_index| leaf_index..leaf_index + 1));
        result.leaf_ranges.sort_unstable_by_key(|leaf_range| leaf_range.start);
        result.leaf_ranges.dedup_by(|next, previous| {
            let is_adjacent = next.start <= previous.end;
            if is_adjacent {
                previous.end = previous.end.max(next.end);
            }
            is_adjacent
        });
    }

    /// Returns the union of the boxes in `result`, which must come from the latest query.
    pub fn compute_result_bounds(&self, result: &QueryResult) -> Bounds {
        let mut total_bounds = Bounds::EMPTY;
        for Range { mut start, end } in result.leaf_ranges.iter().cloned() {
            while start < end {
                // Find the highest box that starts here and lies within the range. The last one of a level may be partial.
                let is_within_range = |leaf_count: usize| {
                    start.is_multiple_of(leaf_count) && self.ids.len().min(start + leaf_count) <= end
                };
                let level =
                    (1..self.levels.len()).take_while(|&level| is_within_range(FAN_OUT.pow(level as u32))).count();
                let leaf_count = FAN_OUT.pow(level as u32);
                total_bounds = total_bounds.union(self.levels[level].boxes[start / leaf_count]);
                start += leaf_count;
            }
        }
        total_bounds
    }

    fn refit_bounds(&mut self) {
        let mut level = 1;
        while level < self.levels.len() {
            if level + 1 == self.levels.len() && self.levels[level].boxes.len() > 1 {
                let mut top_level = Level::default();
                (0..self.levels[level].boxes.len().div_ceil(FAN_OUT)).for_each(|index| top_level.mark_dirty(index));
                self.levels.push(top_level);
            }
            let [child_level, current_level, upper_levels @ ..] = &mut self.levels[level - 1..] else { return };
            current_level.refit_dirty_boxes(&child_level.boxes);
            for index in current_level.dirty_indices.drain(..).map(|index| index as usize) {
                current_level.is_dirty[index] = false;
                if let Some(parent_level) = upper_levels.first_mut() {
                    parent_level.mark_dirty(index / FAN_OUT);
                }
            }
            level += 1;
        }
    }

    /// Removes the tombstones, which restarts a sort in progress.
    fn remove_tombstones(&mut self) {
        self.generation += 1;
        let boxes = &mut self.levels[0].boxes;
        let mut is_live = self.ids.iter().map(|&id| id != TOMBSTONE);
        boxes.retain(|_| is_live.next() == Some(true));
        self.ids.retain(|&id| id != TOMBSTONE);
        self.tombstone_count = 0;
        if !self.sort_tasks.is_empty() {
            self.start_sort();
        }
        for (leaf_index, &id) in self.ids.iter().enumerate() {
            self.leaf_indices[id as usize] = leaf_index as u32;
        }
        for level in &mut self.levels[1..] {
            level.boxes.clear();
            level.dirty_indices.clear();
            level.is_dirty.clear();
        }
        (0..self.ids.len().div_ceil(FAN_OUT)).for_each(|index| self.levels[1].mark_dirty(index));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use super::*;

    fn create_unit_cube(x: f32, y: f32) -> Bounds {
        Bounds::new([x, y, 0.0], [x + 1.0, y + 1.0, 1.0])
    }

    fn create_region_test(limit: f32) -> impl Fn(&Bounds) -> Overlap {
        move |bounds| match (bounds.min.x.max(bounds.min.y) > limit, bounds.max.x.max(bounds.max.y) > limit) {
            (true, _) => Overlap::Outside,
            (false, true) => Overlap::Partial,
            (false, false) => Overlap::Inside,
        }
    }

    #[test]
    fn queries_match_brute_force() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut tree = BoundsTree::default();
        let mut boxes_by_id = BTreeMap::new();
        let mut partial_sort_count = 0;
        for _ in 0..300 {
            let removal_probability = random.f32();
            for _ in 0..random.usize(..600) {
                let id = random.u32(..6000);
                let bounds = create_unit_cube(random.f32() * 100.0, random.f32() * 100.0);
                match boxes_by_id.insert(id, bounds) {
                    None => tree.insert(id, bounds),
                    Some(_) if random.f32() > removal_probability => tree.update(id, bounds),
                    Some(_) => tree.remove(boxes_by_id.remove_entry(&id).unwrap().0),
                }
            }
            partial_sort_count += usize::from(tree.sort_tasks.len() > 1);
            let classify = create_region_test(random.f32() * 120.0);
            let mut result = QueryResult::default();
            tree.query(&classify, &mut result);
            let expected_bounds =
                tree.iter_result_ids(&result).map(|id| boxes_by_id[&id]).fold(Bounds::EMPTY, Bounds::union);
            assert_eq!(tree.compute_result_bounds(&result), expected_bounds);
            let mut actual_ids: Vec<_> = tree.iter_result_ids(&result).collect();
            actual_ids.sort_unstable();
            let expected_ids: Vec<_> =
                boxes_by_id.keys().copied().filter(|id| classify(&boxes_by_id[id]) != Overlap::Outside).collect();
            assert_eq!(actual_ids, expected_ids);
        }
        assert!(partial_sort_count > 10, "{partial_sort_count} queries ran during a sort");
    }

    #[test]
    fn parallel_queries_match_serial_ones() {
        const BOX_COUNT: u32 = 140_000;
        let mut random = fastrand::Rng::with_seed(4);
        let mut boxes: Vec<_> =
            (0..BOX_COUNT).map(|_| create_unit_cube(random.f32() * 100.0, random.f32() * 100.0)).collect();
        let mut tree = BoundsTree::from_boxes(boxes.iter().copied());
        // A cheap test stays on one thread while the tree is sorted.
        for (is_shuffled, test_nanoseconds) in [(false, 1000), (false, 10), (true, 10)] {
            if is_shuffled {
                random.shuffle(&mut boxes);
                tree.update_all((0..).zip(&boxes));
            }
            let classify = create_region_test(20.0 + random.f32() * 60.0);
            let [mut actual, mut expected] = [(); 2].map(|()| QueryResult::default());
            tree.query_parallel(&classify, test_nanoseconds, &mut actual);
            tree.query_in_place(&classify, &mut expected);
            assert_eq!(actual, expected);
            assert_eq!(
                actual.count_leaves(),
                boxes.iter().filter(|bounds| classify(bounds) != Overlap::Outside).count()
            );
        }
    }

    fn count_box_tests(tree: &mut BoundsTree) -> usize {
        let test_count = Cell::new(0);
        let counting_test = |bounds: &Bounds| {
            test_count.set(test_count.get() + 1);
            create_region_test(50.0)(bounds)
        };
        tree.query(counting_test, &mut QueryResult::default());
        test_count.get()
    }

    #[test]
    fn a_new_tree_is_sorted_at_once_and_a_shuffled_one_over_many_queries() {
        const BOX_COUNT: u32 = 50_000;
        let mut random = fastrand::Rng::with_seed(3);
        let mut create_box = || create_unit_cube(random.f32() * 1000.0, random.f32() * 1000.0);
        let mut tree = BoundsTree::default();
        (0..BOX_COUNT).for_each(|id| tree.insert(id, create_box()));
        assert!(count_box_tests(&mut tree) < 500);

        (0..BOX_COUNT).for_each(|id| tree.update(id, create_box()));
        assert!(count_box_tests(&mut tree) > 1000);
        for _ in 0..2000 {
            let old_ids = tree.ids.clone();
            count_box_tests(&mut tree);
            let moved_count = old_ids.iter().zip(&tree.ids).filter(|(old_id, id)| old_id != id).count();
            assert!(moved_count < BOX_COUNT as usize / 4, "one query moved {moved_count} leaves");
            if !tree.changed_since_sort && tree.sort_tasks.is_empty() {
                break;
            }
        }
        assert!(count_box_tests(&mut tree) < 500);
    }

    #[test]
    fn coincident_and_unbounded_boxes_end_the_sort() {
        let boxes = [create_unit_cube(1e7, 0.0), create_unit_cube(1e7 + 1.0, 0.0), Bounds::EVERYWHERE, Bounds::EMPTY];
        let tree = BoundsTree::from_boxes(boxes.into_iter().cycle().take(20_000));
        assert!(tree.sort_tasks.is_empty());
        assert_eq!(tree.iter_ids().count(), 20_000);
    }
}
