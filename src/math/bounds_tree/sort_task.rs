//! The state of one partition of a sort, which persists between queries.

use std::ops::Range;

use crate::math::Bounds;

/// Ends the subdivision of boxes whose centres differ only by rounding, or keep moving across the planes.
const MAX_DEPTH: u32 = 64;

/// A range of leaves that is partly partitioned.
#[derive(Debug)]
pub(super) struct SortTask {
    pub range: Range<usize>,
    /// The leaves that have not been classified. Those before belong to side 0, and those after to side 1.
    pub unclassified: Range<usize>,
    axis: usize,
    /// The coordinate along `axis` at which side 1 starts.
    plane: f32,
    /// The bounds of the centres on each side.
    side_bounds: [Bounds; 2],
    depth: u32,
}

impl SortTask {
    /// Creates the task for all leaves. It puts every leaf on side 0, and so only measures their bounds.
    pub fn from_leaf_count(leaf_count: usize) -> Self {
        let range = 0..leaf_count;
        let side_bounds = [Bounds::EMPTY; 2];
        Self { unclassified: range.clone(), range, axis: 0, plane: f32::INFINITY, side_bounds, depth: 0 }
    }

    /// Returns the task for one side of this finished partition, unless its centres coincide.
    pub fn create_child(&self, side: usize) -> Option<Self> {
        let boundary = self.unclassified.start;
        let range = if side == 0 { self.range.start..boundary } else { boundary..self.range.end };
        let bounds = self.side_bounds[side];
        let size = bounds.size();
        let axis = (0..3).max_by(|&left, &right| size[left].total_cmp(&size[right]))?;
        // A plane on a power-of-two grid rarely changes between sorts, so leaves that did not move keep their side.
        let spacing = (0.5 * size[axis]).log2().floor().exp2();
        (size[axis] > 0.0 && self.depth < MAX_DEPTH).then(|| Self {
            unclassified: range.clone(),
            range,
            axis,
            plane: (bounds.center()[axis] / spacing).round() * spacing,
            side_bounds: [Bounds::EMPTY; 2],
            depth: self.depth + 1,
        })
    }

    /// Whether a box can stay on `side`. If so, it is added to the bounds of that side.
    #[inline]
    pub fn try_accept(&mut self, bounds: &Bounds, side: usize) -> bool {
        if bounds.is_empty() {
            return true;
        }
        let center = bounds.center();
        let is_accepted = usize::from(center[self.axis] >= self.plane) == side;
        if is_accepted {
            self.side_bounds[side] = self.side_bounds[side].union(Bounds { min: center, max: center });
        }
        is_accepted
    }
}
