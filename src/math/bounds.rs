//! Axis-aligned bounding boxes.

use cgmath::InnerSpace;
use wide::f32x4;

use super::{Affine, AffineColumns, ToVec3, Vec3, load_lanes, store_lanes};

/// An axis-aligned box. It is empty when `min` exceeds `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the lowest coordinates.
    pub min: Vec3,
    /// The corner with the highest coordinates.
    pub max: Vec3,
}

/// Larger than any scene but finite, so that multiplying it by zero gives zero.
const MAX_COORDINATE: f32 = 1e18;

impl Bounds {
    /// The box that contains no point.
    pub const EMPTY: Self = Self {
        min: Vec3::new(MAX_COORDINATE, MAX_COORDINATE, MAX_COORDINATE),
        max: Vec3::new(-MAX_COORDINATE, -MAX_COORDINATE, -MAX_COORDINATE),
    };
    /// The box that contains every point. A node with these bounds is never culled.
    pub const EVERYWHERE: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    /// The box with the corners `min` and `max`.
    pub fn new(min: impl ToVec3, max: impl ToVec3) -> Self {
        Self { min: min.to_vec3(), max: max.to_vec3() }
    }

    /// The smallest box that contains `points`. NaN coordinates are ignored.
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// The union of `boxes`. NaN coordinates are ignored.
    #[inline]
    pub(crate) fn from_boxes(boxes: &[Self]) -> Self {
        // The first and the last four of a box's six coordinates are one load each.
        let load_ends = |Self { min, max }: &Self| {
            [f32x4::from_array([min.x, min.y, min.z, max.x]), f32x4::from_array([min.z, max.x, max.y, max.z])]
        };
        let [mut lowest, mut highest] = load_ends(&Self::EMPTY);
        for [head, tail] in boxes.iter().map(load_ends) {
            lowest = head.simd_lt(lowest).select(head, lowest);
            highest = tail.simd_gt(highest).select(tail, highest);
        }
        let [_, x, y, z] = highest.to_array();
        Self { min: store_lanes(lowest), max: Vec3::new(x, y, z) }
    }

    /// Whether the box contains no point.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !(self.min.x <= self.max.x && self.min.y <= self.max.y && self.min.z <= self.max.z)
    }

    /// The centre of the box.
    #[inline]
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The length of each side.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The radius of the sphere through the corners, or 0 for an empty box.
    pub fn radius(&self) -> f32 {
        if self.is_empty() { 0.0 } else { self.size().magnitude() * 0.5 }
    }

    /// The eight corners.
    pub fn corners(&self) -> [Vec3; 8] {
        let select_corner = |axis_bit: usize| if axis_bit == 0 { self.min } else { self.max };
        std::array::from_fn(|index| {
            Vec3::new(select_corner(index & 1).x, select_corner(index & 2).y, select_corner(index & 4).z)
        })
    }

    /// The smallest box that contains `self` and `other`.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        // Unlike `f32::min`, each comparison is one instruction. A NaN in `other` is still ignored.
        Self {
            min: self.min.zip(other.min, |left, right| if right < left { right } else { left }),
            max: self.max.zip(other.max, |left, right| if right > left { right } else { left }),
        }
    }

    /// Returns the smallest box that contains this box after `transform`. It is empty if `transform` contains a NaN.
    #[inline]
    pub(crate) fn transform_by(&self, transform: &Affine) -> Self {
        self.transform_by_columns(&transform.to_columns())
    }

    #[inline(always)]
    pub(crate) fn transform_by_columns(&self, transform: &AffineColumns) -> Self {
        let [min, max] = self.to_lanes();
        let [new_min, new_max] = transform.transform_box([min, max]);
        let is_valid = (min.simd_le(max) & new_min.simd_le(new_max)).to_bitmask() & 0b111 == 0b111;
        if is_valid { Self::from_lanes([new_min, new_max]) } else { Self::EMPTY }
    }

    #[inline(always)]
    pub(crate) fn to_lanes(self) -> [f32x4; 2] {
        [load_lanes(self.min), load_lanes(self.max)]
    }

    #[inline(always)]
    pub(crate) fn from_lanes([min, max]: [f32x4; 2]) -> Self {
        Self { min: store_lanes(min), max: store_lanes(max) }
    }
}
