//! The region that a set of casters or receivers occupies.

use cgmath::{Array, MetricSpace};

use crate::math::{Bounds, Vec3};

/// Bounds with a larger radius count as infinite.
const MAX_FINITE_RADIUS: f32 = 1e12;
/// The rounding error of world bounds, relative to their distance from the origin.
const ROUNDING_MARGIN: f32 = 2.0 * f32::EPSILON;

/// World bounds that keep unbounded nodes separate, so that those do not decide the fit of a map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::render) struct Extent {
    /// The union of the finite bounds.
    pub finite_bounds: Bounds,
    pub is_unbounded: bool,
}

impl Extent {
    pub const EMPTY: Self = Self { finite_bounds: Bounds::EMPTY, is_unbounded: false };

    pub fn from_bounds(bounds: Bounds) -> Self {
        if bounds.radius() < MAX_FINITE_RADIUS {
            Self { finite_bounds: bounds, is_unbounded: false }
        } else {
            Self { finite_bounds: Bounds::EMPTY, is_unbounded: true }
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            finite_bounds: self.finite_bounds.union(other.finite_bounds),
            is_unbounded: self.is_unbounded || other.is_unbounded,
        }
    }

    /// The finite bounds widened by their rounding error, or `None` if they are empty.
    pub(super) fn compute_padded_bounds(&self) -> Option<Bounds> {
        let Bounds { min, max } = self.finite_bounds;
        let margin = min.zip(max, |min, max| ROUNDING_MARGIN * min.abs().max(max.abs()));
        (!self.finite_bounds.is_empty()).then(|| Bounds::new(min - margin, max + margin))
    }

    /// The largest distance from `position` to a point of the finite bounds, or 0 if they are empty.
    pub(super) fn compute_max_distance(&self, position: Vec3) -> f32 {
        let corners = self.compute_padded_bounds().map_or([position; 8], |bounds| bounds.corners());
        corners.into_iter().filter(Vec3::is_finite).map(|corner| corner.distance(position)).fold(0.0, f32::max)
    }
}
