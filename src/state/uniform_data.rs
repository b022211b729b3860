//! The uniform data of render attributes, stored as `vec4` rows, and the types of numeric shader inputs.

use std::ops::Deref;
use std::sync::Arc;

use crate::math::{Mat4, Row, Transform, Vec4};

/// The part of an attribute that only shaders read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum UniformData {
    None,
    Inline(Row),
    Shared(Arc<[Row]>),
}

impl UniformData {
    /// Encodes a texture transform: the four columns of its matrix, then its rotation, scale and shear. The components
    /// are stored because the matrix determines neither the mirrored axis nor the rotation of a singular transform.
    pub fn from_transform(transform: &Transform) -> Self {
        let [x, y, z, w]: [Row; 4] = transform.matrix().into();
        let [hpr, scale, shear] =
            [transform.hpr(), transform.scale, transform.shear].map(|vector| vector.extend(0.0).into());
        Self::Shared(Arc::new([x, y, z, w, hpr, scale, shear]))
    }

    /// Decodes a texture transform, including a result of [`multiply`](Self::multiply), which has only the matrix.
    pub fn to_transform(&self) -> Transform {
        let get_vector = |row: usize| Vec4::from(self[row]).truncate();
        if self.len() == 4 {
            return Transform::from_matrix(Mat4::from([self[0], self[1], self[2], self[3]]));
        }
        let mut transform =
            Transform::IDENTITY.with_pos(get_vector(3)).with_hpr(get_vector(4)).with_scale(get_vector(5));
        transform.shear = get_vector(6);
        transform
    }

    /// Returns the product of two colour scales, or of the matrices of two texture transforms.
    pub fn multiply(parent: &[Row], child: &[Row]) -> Self {
        match (parent.first_chunk::<4>(), child.first_chunk::<4>()) {
            (Some(&parent), Some(&child)) => Into::<[Row; 4]>::into(Mat4::from(parent) * Mat4::from(child))[..].into(),
            _ => Self::Inline(std::array::from_fn(|i| parent[0][i] * child[0][i])),
        }
    }
}

impl Deref for UniformData {
    type Target = [Row];

    #[inline]
    fn deref(&self) -> &[Row] {
        match self {
            Self::None => &[],
            Self::Inline(row) => std::slice::from_ref(row),
            Self::Shared(rows) => rows,
        }
    }
}

impl From<&[Row]> for UniformData {
    #[inline]
    fn from(rows: &[Row]) -> Self {
        match *rows {
            [] => Self::None,
            [row] => Self::Inline(row),
            _ => Self::Shared(rows.into()),
        }
    }
}

/// The type of one element of a numeric input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ElementType {
    /// One to four floats in one row, padded with zeros.
    Float(u8),
    /// One to four integers in two rows, since an `f32` cannot hold every `i32`: the high 24 bits, then the remainder.
    /// Booleans are 0 and 1.
    Int(u8),
    /// A 3x3 or 4x4 matrix, always as four columns. The smaller is padded from the identity.
    Matrix(u8),
}

/// The type of a numeric input. The rows of its elements are stored consecutively.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputType {
    pub element: ElementType,
    /// The array length, or `None` if the input is not an array.
    pub length: Option<u32>,
}

impl ElementType {
    pub const fn row_count(self) -> usize {
        match self {
            Self::Float(_) => 1,
            Self::Int(_) => 2,
            Self::Matrix(_) => 4,
        }
    }
}
