//! Casting rays through a [`BoundsTree`], nearest boxes first.

use smallvec::SmallVec;

use super::{BoundsTree, FAN_OUT, TOMBSTONE};
use crate::math::{Bounds, Vec3};

impl Bounds {
    /// Returns the distance at which a ray enters the box, in units of its direction, if that is at most `length`.
    /// `inverse_direction` holds the reciprocals of the direction's components.
    #[inline]
    pub(crate) fn intersect_ray(&self, origin: Vec3, inverse_direction: Vec3, length: f32) -> Option<f32> {
        /// Covers the rounding error of the slab test, so that a ray through an edge or a flat box still hits.
        const TOLERANCE: f32 = 1.0 + 16.0 * f32::EPSILON;
        let mut near = 0.0;
        let mut far = length;
        for axis in 0..3 {
            let min_distance = (self.min[axis] - origin[axis]) * inverse_direction[axis];
            let max_distance = (self.max[axis] - origin[axis]) * inverse_direction[axis];
            let (slab_entry, slab_exit) =
                if inverse_direction[axis] < 0.0 { (max_distance, min_distance) } else { (min_distance, max_distance) };
            // A ray in the plane of a face gives NaN, for which both comparisons are false.
            near = if slab_entry > near { slab_entry } else { near };
            far = if slab_exit < far { slab_exit } else { far };
        }
        (near <= far * TOLERANCE && near < f32::INFINITY).then_some(near / TOLERANCE)
    }
}

struct RayQuery<F> {
    origin: Vec3,
    inverse_direction: Vec3,
    length: f32,
    visit: F,
    rejected_count: usize,
}

impl BoundsTree {
    /// Builds a sorted tree. The id of each box is its index in `boxes`.
    pub fn from_boxes(boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut tree = Self::default();
        tree.levels[0].boxes = boxes.collect();
        tree.ids = (0..tree.levels[0].boxes.len() as u32).collect();
        tree.leaf_indices = tree.ids.clone();
        (0..tree.ids.len().div_ceil(FAN_OUT)).for_each(|index| tree.levels[1].mark_dirty(index));
        tree.start_sort();
        tree.advance_sort(usize::MAX);
        tree.prepare_query();
        tree
    }

    /// Yields all ids in leaf order. After a sort, consecutive boxes are spatially close.
    pub fn iter_ids(&self) -> impl Iterator<Item = u32> {
        self.ids.iter().copied().filter(|&id| id != TOMBSTONE)
    }

    /// Like [`update`](Self::update), but a box that has moved far from its siblings is reinserted as the last leaf.
    /// There it costs a ray one test, whereas among its siblings it would enlarge a box on every level.
    pub fn update_or_reinsert(&mut self, id: u32, bounds: Bounds) {
        let parent_bounds = self.levels[1].boxes[self.leaf_indices[id as usize] as usize / FAN_OUT];
        let sum_extents = |bounds: Bounds| bounds.size().x + bounds.size().y + bounds.size().z;
        if !parent_bounds.is_empty() && sum_extents(parent_bounds.union(bounds)) > 2.0 * sum_extents(parent_bounds) {
            self.remove(id);
            self.insert(id, bounds);
        } else {
            self.update(id, bounds);
        }
    }

    /// Calls `visit` with the id of each box that a ray enters within `length`, and with the current length.
    /// `visit` can return a shorter length.
    pub fn cast_ray(&mut self, origin: Vec3, direction: Vec3, length: f32, visit: impl FnMut(u32, f32) -> Option<f32>) {
        self.prepare_query();
        let mut query =
            RayQuery { origin, inverse_direction: direction.map(f32::recip), length, visit, rejected_count: 0 };
        self.cast_ray_at_level(self.levels.len() - 1, 0, &mut query);
        self.record_query_cost(query.rejected_count);
    }

    /// The recursion depth is the number of levels.
    fn cast_ray_at_level(
        &self,
        level: usize,
        first_index: usize,
        query: &mut RayQuery<impl FnMut(u32, f32) -> Option<f32>>,
    ) {
        let mut intersections = SmallVec::<(f32, usize), FAN_OUT>::new();
        for (bounds, index) in self.levels[level].boxes[first_index..].iter().take(FAN_OUT).zip(first_index..) {
            if let Some(distance) = bounds.intersect_ray(query.origin, query.inverse_direction, query.length) {
                intersections.push((distance, index));
            }
        }
        query.rejected_count += if level == 0 { FAN_OUT - intersections.len() } else { 0 };
        intersections
            .sort_unstable_by(|(left_distance, _), (right_distance, _)| left_distance.total_cmp(right_distance));
        for &(distance, index) in &intersections {
            match level {
                _ if distance > query.length => break,
                0 if self.ids[index] == TOMBSTONE => {}
                0 => query.length = (query.visit)(self.ids[index], query.length).unwrap_or(query.length),
                _ => self.cast_ray_at_level(level - 1, index * FAN_OUT, query),
            }
        }
    }
}
