//! Affine transforms whose translation has about twice the precision of `f32`.
//!
//! Consecutive `f32` values are half a unit apart at 5,000,000. Net transforms therefore keep the rounding error of
//! their translation, so that the transform between two nearby nodes is accurate wherever they are.

use std::ops::Mul;

use cgmath::{Array, Matrix4, Zero};

use super::{Affine, DVec3, Mat3, Mat4, ParentColumns, PreciseColumns, Vec3, load_lanes, store_lanes};

/// An affine transform whose translation is the sum of two `f32` vectors, which is also the form that shaders read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PreciseAffine {
    rounded: Affine,
    residual: Vec3,
}

impl PreciseAffine {
    pub const IDENTITY: Self = Self { rounded: Affine::IDENTITY, residual: Vec3::new(0.0, 0.0, 0.0) };

    #[inline]
    pub fn new(linear: Mat3, origin: DVec3) -> Self {
        let rounded_origin = round_vector(origin);
        let residual = round_vector(origin - rounded_origin.map(f64::from));
        Self { rounded: Affine::new(linear, rounded_origin), residual }
    }

    /// The nearest `f32` transform. The product of two of these is inaccurate far from the origin, so round last.
    #[inline]
    pub fn rounded(&self) -> Affine {
        self.rounded
    }

    /// What the translation of [`rounded`](Self::rounded) lacks.
    #[inline]
    pub fn residual(&self) -> Vec3 {
        self.residual
    }

    #[inline]
    pub fn origin(&self) -> DVec3 {
        self.rounded.origin().map(f64::from) + self.residual.map(f64::from)
    }

    #[inline]
    pub fn linear(&self) -> Mat3 {
        self.rounded.linear()
    }

    /// Whether the transform reverses the winding of triangles.
    #[inline]
    pub fn is_mirroring(&self) -> bool {
        self.rounded.is_mirroring()
    }

    #[inline]
    pub fn transform_point(&self, point: DVec3) -> DVec3 {
        let Mat3 { x, y, z } = self.linear();
        x.map(f64::from) * point.x + y.map(f64::from) * point.y + z.map(f64::from) * point.z + self.origin()
    }

    /// Returns `None` if the matrix is singular or contains a NaN.
    pub fn inverse(&self) -> Option<Self> {
        // The translation goes through the rounded linear part, so that it cancels when the inverse is applied.
        let inverse_linear = Self::from(Affine::new(self.linear(), Vec3::zero()).inverse()?);
        let inverse = Self::new(inverse_linear.linear(), inverse_linear.transform_point(-self.origin()));
        inverse.residual.is_finite().then_some(inverse)
    }

    #[inline(always)]
    pub fn to_columns(self) -> PreciseColumns {
        PreciseColumns { rounded: self.rounded.to_columns(), residual: load_lanes(self.residual) }
    }

    pub fn to_matrix(self) -> Matrix4<f64> {
        Matrix4 { w: self.origin().extend(1.0), ..widen_matrix(self.rounded.into()) }
    }
}

impl From<Affine> for PreciseAffine {
    #[inline]
    fn from(rounded: Affine) -> Self {
        Self { rounded, residual: Vec3::zero() }
    }
}

impl From<PreciseColumns> for PreciseAffine {
    #[inline(always)]
    fn from(columns: PreciseColumns) -> Self {
        Self { rounded: Affine(columns.rounded.to_rows()), residual: store_lanes(columns.residual) }
    }
}

impl Mul for PreciseAffine {
    type Output = Self;

    #[inline]
    fn mul(self, right: Self) -> Self {
        Self::new((self.rounded * right.rounded).linear(), self.transform_point(right.origin()))
    }
}

impl Mul<Affine> for PreciseAffine {
    type Output = Self;

    #[inline]
    fn mul(self, right: Affine) -> Self {
        ParentColumns::new(self.to_columns()).compose_child(&right.to_columns()).into()
    }
}

/// Returns the nearest `f32` vector.
#[inline]
pub(crate) fn round_vector(vector: DVec3) -> Vec3 {
    vector.map(|component| component as f32)
}

/// Returns `matrix` in double precision.
pub(crate) fn widen_matrix(matrix: Mat4) -> Matrix4<f64> {
    Into::<[[f32; 4]; 4]>::into(matrix).map(|column| column.map(f64::from)).into()
}

#[cfg(test)]
mod tests {
    use cgmath::assert_abs_diff_eq;

    use super::*;
    use crate::math::Transform;

    #[test]
    fn the_transform_between_siblings_does_not_depend_on_their_parent() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [parent, source, target] = [1e7, 1.0, 1.0].map(|extent| {
                let mut choose_vector = |extent: f32| [(); 3].map(|()| extent * (2.0 * random.f32() - 1.0));
                Transform::IDENTITY.with_pos(choose_vector(extent)).with_hpr(choose_vector(180.0)).to_affine()
            });
            let parent = PreciseAffine::from(parent);
            let actual = (parent * target).inverse().unwrap() * (parent * source);
            let expected = target.inverse().unwrap() * source;
            assert_abs_diff_eq!(Mat4::from(actual.rounded()), Mat4::from(expected), epsilon = 1e-5);
        }
    }
}
