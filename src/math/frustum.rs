//! The view frustum, for culling.

use std::array::from_fn;

use cgmath::{InnerSpace, Matrix};
use wide::f32x8;

use super::{Bounds, Mat4, Vec3, Vec4};

/// The most by which rounding moves a box and a plane towards each other, relative to their distance from the origin.
const ROUNDING_MARGIN: f32 = 8.0 * f32::EPSILON;

/// The position of a box relative to a volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overlap {
    Outside,
    Partial,
    Inside,
}

/// Six planes, one in each SIMD lane and padded to eight, so that a box is tested against all of them at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frustum {
    coefficients: [[f32; 8]; 4],
}

impl Frustum {
    /// Creates the frustum that `to_clip` maps to the clip cube, translated by `origin` and widened by the rounding
    /// error of coordinates there.
    pub fn new(to_clip: &Mat4, origin: Vec3) -> Self {
        let planes = Self::extract_planes(to_clip).map(|plane| {
            let normal = plane.truncate();
            let margin = ROUNDING_MARGIN * normal.map(f32::abs).dot(origin.map(f32::abs));
            normal.extend(plane.w - normal.dot(origin) + margin)
        });
        Self { coefficients: from_fn(|axis| from_fn(|lane| planes[lane % 6][axis])) }
    }

    /// Returns the frustum extended without limit through its near plane.
    pub fn without_near_plane(mut self) -> Self {
        const NEAR_LANE: usize = 4;
        for (lanes, coefficient) in self.coefficients.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            lanes[NEAR_LANE] = coefficient;
        }
        self
    }

    /// Returns the six planes of the frustum that `to_clip` maps to the clip cube, with their normals pointing inwards.
    pub fn extract_planes(to_clip: &Mat4) -> [Vec4; 6] {
        from_fn(|index| to_clip.row(3) + to_clip.row(index / 2) * if index.is_multiple_of(2) { 1.0 } else { -1.0 })
    }

    /// Conservative: a box near a corner can be `Partial` although it is outside, but never the reverse.
    #[inline(always)]
    pub fn classify_bounds(&self, bounds: &Bounds) -> Overlap {
        let [normal_x, normal_y, normal_z, offset]: [f32x8; 4] = bytemuck::cast(self.coefficients);
        let center = bounds.center();
        let half_size = bounds.size() * 0.5;
        let distance = normal_x * center.x + normal_y * center.y + normal_z * center.z + offset;
        let projected_radius =
            normal_x.abs() * half_size.x + normal_y.abs() * half_size.y + normal_z.abs() * half_size.z;
        if distance.simd_lt(-projected_radius).any() {
            Overlap::Outside
        } else if distance.simd_lt(projected_radius).any() {
            Overlap::Partial
        } else {
            Overlap::Inside
        }
    }
}
