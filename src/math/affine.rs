//! Affine transforms: 4x4 matrices without their constant last row.

use std::array::from_fn;
use std::ops::Mul;

use cgmath::{InnerSpace, Matrix, Vector3};

use super::{AffineColumns, Mat3, Mat4, Row, Vec3};

/// An affine transform as three rows, which is also the layout that shaders read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine(pub [Row; 3]);

impl Affine {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    #[inline]
    pub fn new(linear: Mat3, origin: Vec3) -> Self {
        let Mat3 { x, y, z } = linear;
        Self([[x.x, y.x, z.x, origin.x], [x.y, y.y, z.y, origin.y], [x.z, y.z, z.z, origin.z]])
    }

    #[inline(always)]
    pub fn to_columns(self) -> AffineColumns {
        AffineColumns::from_rows(self.0)
    }

    #[inline]
    fn get_column(&self, index: usize) -> Vec3 {
        Vec3::new(self.0[0][index], self.0[1][index], self.0[2][index])
    }

    #[inline]
    pub fn origin(&self) -> Vec3 {
        self.get_column(3)
    }

    #[inline]
    pub fn linear(&self) -> Mat3 {
        Mat3::from_cols(self.get_column(0), self.get_column(1), self.get_column(2))
    }

    #[inline]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        let dot_row = |[x, y, z, _]: Row| x * vector.x + y * vector.y + z * vector.z;
        Vec3::new(dot_row(self.0[0]), dot_row(self.0[1]), dot_row(self.0[2]))
    }

    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.transform_vector(point) + self.origin()
    }

    /// Whether the determinant is negative, so that the transform reverses the winding of triangles.
    #[inline]
    pub fn is_mirroring(&self) -> bool {
        self.to_columns().is_mirroring()
    }

    /// Returns `None` if the matrix is singular or contains a NaN.
    pub fn inverse(&self) -> Option<Self> {
        // In double precision, because the determinant of a tiny or huge scale leaves the range of `f32`.
        let [x, y, z, origin] = from_fn(|index| self.get_column(index).map(f64::from));
        let inverse_determinant = x.cross(y).dot(z).recip();
        let compute_row = |normal: Vector3<f64>| {
            (normal.extend(-normal.dot(origin)) * inverse_determinant).map(|entry| entry as f32).into()
        };
        let inverse = Self([compute_row(y.cross(z)), compute_row(z.cross(x)), compute_row(x.cross(y))]);
        inverse.0.as_flattened().iter().all(|entry| entry.is_finite()).then_some(inverse)
    }
}

impl Mul for Affine {
    type Output = Self;

    #[inline]
    fn mul(self, right: Self) -> Self {
        Self((self.to_columns() * right.to_columns()).to_rows())
    }
}

impl From<Affine> for Mat4 {
    fn from(Affine([x, y, z]): Affine) -> Self {
        Mat4::from([x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
    }
}

impl From<Mat4> for Affine {
    /// Drops the last row.
    fn from(matrix: Mat4) -> Self {
        Self(from_fn(|index| matrix.row(index).into()))
    }
}
