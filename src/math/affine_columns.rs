//! Affine transforms in vector registers, for the arithmetic that runs for every moved node and every joint.
//!
//! It is written on `wide`'s vectors, because automatic vectorisation of three-component vectors and matrices gives
//! about twice as many instructions. The last lane of every vector is padding. No operation is fused, so the results
//! are the same on every processor.

use std::ops::Mul;

use wide::{f32x4, f64x4};

use super::{Row, Vec3, Vec4};

/// The three axes and the origin of an affine transform.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AffineColumns {
    pub axes: [f32x4; 3],
    pub origin: f32x4,
}

#[inline(always)]
pub(crate) fn load_lanes(vector: Vec3) -> f32x4 {
    f32x4::from_array([vector.x, vector.y, vector.z, 0.0])
}

#[inline(always)]
pub(crate) fn store_lanes(lanes: f32x4) -> Vec3 {
    Vec4::from(lanes.to_array()).truncate()
}

/// Returns the lanes of `vector` at `indices`. With constant indices, this is one instruction.
#[inline(always)]
fn swizzle_lanes(vector: f32x4, indices: [usize; 4]) -> f32x4 {
    let lanes = vector.to_array();
    f32x4::from_array([lanes[indices[0]], lanes[indices[1]], lanes[indices[2]], lanes[indices[3]]])
}

#[inline(always)]
fn splat_lane(vector: f32x4, index: usize) -> f32x4 {
    swizzle_lanes(vector, [index; 4])
}

/// Multiplies the matrix with the columns `axes` by `vector`.
#[inline(always)]
fn combine_axes([x, y, z]: [f32x4; 3], vector: f32x4) -> f32x4 {
    x * splat_lane(vector, 0) + y * splat_lane(vector, 1) + z * splat_lane(vector, 2)
}

#[inline(always)]
fn multiply_axes(left: [f32x4; 3], [x, y, z]: [f32x4; 3]) -> [f32x4; 3] {
    [combine_axes(left, x), combine_axes(left, y), combine_axes(left, z)]
}

#[inline(always)]
fn widen_lanes(vector: f32x4) -> f64x4 {
    let [x, y, z, w] = vector.to_array();
    f64x4::from_array([x.into(), y.into(), z.into(), w.into()])
}

#[inline(always)]
fn round_lanes(vector: f64x4) -> f32x4 {
    let [x, y, z, w] = vector.to_array();
    f32x4::from_array([x as f32, y as f32, z as f32, w as f32])
}

impl AffineColumns {
    pub const IDENTITY: Self = Self {
        axes: [
            f32x4::from_array([1.0, 0.0, 0.0, 0.0]),
            f32x4::from_array([0.0, 1.0, 0.0, 0.0]),
            f32x4::from_array([0.0, 0.0, 1.0, 0.0]),
        ],
        origin: f32x4::ZERO,
    };

    /// Scales, rotates and then translates. `quat` has its `w` last, and `inverse_squared_length` is the reciprocal of
    /// its squared length.
    #[inline(always)]
    pub fn from_quat(quat: f32x4, inverse_squared_length: f32, scale: f32x4, origin: f32x4) -> Self {
        let doubled = quat * f32x4::splat(2.0 * inverse_squared_length);
        // One doubled component times three components, each with a sign.
        let compute_term = |index: usize, [x, y, z]: [usize; 3], [sign_x, sign_y, sign_z]: [f32; 3]| {
            splat_lane(doubled, index)
                * (swizzle_lanes(quat, [x, y, z, z]) ^ f32x4::from_array([sign_x, sign_y, sign_z, 0.0]))
        };
        let compute_axis = |index: usize, terms: f32x4| (Self::IDENTITY.axes[index] + terms) * splat_lane(scale, index);
        let x = compute_term(1, [1, 0, 3], [-0.0, 0.0, -0.0]) + compute_term(2, [2, 3, 0], [-0.0, 0.0, 0.0]);
        let y = compute_term(0, [1, 0, 3], [0.0, -0.0, 0.0]) + compute_term(2, [3, 2, 1], [-0.0, -0.0, 0.0]);
        let z = compute_term(0, [2, 3, 0], [0.0, -0.0, -0.0]) + compute_term(1, [3, 2, 1], [0.0, 0.0, -0.0]);
        Self { axes: [compute_axis(0, x), compute_axis(1, y), compute_axis(2, z)], origin }
    }

    #[inline(always)]
    pub fn from_rows([x, y, z]: [Row; 3]) -> Self {
        let [x, y, z, origin] =
            f32x4::transpose([f32x4::from_array(x), f32x4::from_array(y), f32x4::from_array(z), f32x4::ZERO]);
        Self { axes: [x, y, z], origin }
    }

    #[inline(always)]
    pub fn to_rows(self) -> [Row; 3] {
        let [x, y, z, _] = f32x4::transpose([self.axes[0], self.axes[1], self.axes[2], self.origin]);
        [x.to_array(), y.to_array(), z.to_array()]
    }

    /// Whether the determinant is negative, so that the transform reverses the winding of triangles.
    #[inline(always)]
    pub fn is_mirroring(&self) -> bool {
        let [x, y, z] = self.axes;
        let rotate_lanes = |vector| swizzle_lanes(vector, [1, 2, 0, 3]);
        let terms = (rotate_lanes(x * rotate_lanes(y) - rotate_lanes(x) * y) * z).to_array();
        terms[0] + terms[1] + terms[2] < 0.0
    }

    /// Returns the corners of the smallest box around the transformed box from `min` to `max`, which is not empty.
    #[inline(always)]
    pub fn transform_box(&self, [min, max]: [f32x4; 2]) -> [f32x4; 2] {
        let [x, y, z] = self.axes;
        let center = combine_axes(self.axes, (min + max) * f32x4::HALF) + self.origin;
        let half_size = combine_axes([x.abs(), y.abs(), z.abs()], (max - min) * f32x4::HALF);
        [center - half_size, center + half_size]
    }
}

impl Mul for AffineColumns {
    type Output = Self;

    #[inline(always)]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "an affine product adds the origin")]
    fn mul(self, right: Self) -> Self {
        Self { axes: multiply_axes(self.axes, right.axes), origin: combine_axes(self.axes, right.origin) + self.origin }
    }
}

/// A transform with the rounding error of its origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PreciseColumns {
    pub rounded: AffineColumns,
    pub residual: f32x4,
}

/// The left operand of products in double precision. Siblings share one, and so the cost of converting it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParentColumns {
    axes: [f32x4; 3],
    wide_axes: [f64x4; 3],
    wide_origin: f64x4,
}

impl ParentColumns {
    #[inline(always)]
    pub fn new(PreciseColumns { rounded: AffineColumns { axes, origin }, residual }: PreciseColumns) -> Self {
        let wide_axes = [widen_lanes(axes[0]), widen_lanes(axes[1]), widen_lanes(axes[2])];
        Self { axes, wide_axes, wide_origin: widen_lanes(origin) + widen_lanes(residual) }
    }

    #[inline(always)]
    pub fn compose_child(&self, child: &AffineColumns) -> PreciseColumns {
        let [x, y, z] = self.wide_axes;
        let get_coordinate = |index: usize| f64x4::splat(child.origin.to_array()[index].into());
        let wide_origin = x * get_coordinate(0) + y * get_coordinate(1) + z * get_coordinate(2) + self.wide_origin;
        let origin = round_lanes(wide_origin);
        PreciseColumns {
            rounded: AffineColumns { axes: multiply_axes(self.axes, child.axes), origin },
            residual: round_lanes(wide_origin - widen_lanes(origin)),
        }
    }
}

#[cfg(test)]
mod tests {
    use cgmath::{InnerSpace, SquareMatrix, assert_abs_diff_eq};

    use super::*;
    use crate::math::{Affine, Bounds, Mat4, Quat};

    #[test]
    fn results_match_matrix_arithmetic() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [(parent, parent_matrix), (child, child_matrix)] = [(); 2].map(|()| {
                let [axis, scale, origin] = [(); 3].map(|()| Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0)));
                let quat = Quat::from_sv(random.f32() - 0.5, axis);
                let matrix = Mat4::from_translation(origin)
                    * Mat4::from(quat.normalize())
                    * Mat4::from_nonuniform_scale(scale.x, scale.y, scale.z);
                let factor = quat.magnitude2().recip();
                (
                    AffineColumns::from_quat(
                        f32x4::from_array(quat.into()),
                        factor,
                        load_lanes(scale),
                        load_lanes(origin),
                    ),
                    matrix,
                )
            });
            let expected = parent_matrix * child_matrix;
            let precise_parent = ParentColumns::new(PreciseColumns { rounded: parent, residual: f32x4::ZERO });
            for actual in [parent * child, precise_parent.compose_child(&child).rounded] {
                assert_abs_diff_eq!(Mat4::from(Affine(actual.to_rows())), expected, epsilon = 1e-5);
            }
            assert_eq!(parent.is_mirroring(), parent_matrix.determinant() < 0.0);

            let bounds = Bounds::new([-1.0, 2.0, 0.0], [3.0, 2.5, 0.0]);
            let corners = bounds.corners().map(|corner| (parent_matrix * corner.extend(1.0)).truncate());
            let actual = bounds.transform_by_columns(&parent);
            assert_abs_diff_eq!(actual.min, Bounds::from_points(corners).min, epsilon = 1e-5);
            assert_abs_diff_eq!(actual.max, Bounds::from_points(corners).max, epsilon = 1e-5);
        }
    }
}
