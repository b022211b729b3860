//! Conversions between rows of uniform data and the types that uniforms are declared with.

use cgmath::{InnerSpace, Matrix};

use crate::interface::{NumericType, ScalarType};
use crate::math::{Mat4, Row, Vec4};
use crate::program::RowEncoding;
use crate::state::ElementType;

/// One element of a uniform, before it is encoded for the uniform's type.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Vector(Vec4),
    Matrix(Mat4),
}

impl Value {
    pub fn from_scalar(scalar: f32) -> Self {
        Self::Vector(Vec4::new(scalar, 0.0, 0.0, 0.0))
    }

    pub fn from_rows(rows: [Vec4; 4]) -> Self {
        Self::Matrix(Mat4::from(rows.map(Into::<Row>::into)).transpose())
    }

    /// Decodes one element from the start of `rows`.
    pub fn decode(rows: &[Row], encoding: RowEncoding) -> Self {
        let get_row = |index: usize| Vec4::from(rows[index]);
        match encoding {
            RowEncoding::Elements(ElementType::Float(_)) => Self::Vector(get_row(0)),
            RowEncoding::Elements(ElementType::Int(_)) => Self::Vector(get_row(0) + get_row(1)),
            RowEncoding::Elements(ElementType::Matrix(_)) => {
                Self::Matrix(Mat4::from_cols(get_row(0), get_row(1), get_row(2), get_row(3)))
            }
            RowEncoding::MatrixRows => Self::from_rows([0, 1, 2, 3].map(get_row)),
            RowEncoding::Scale => {
                let [x, y, z] = [0, 1, 2].map(|index| get_row(index).truncate());
                let mut scale = Vec4::new(x.magnitude(), y.magnitude(), z.magnitude(), 0.0);
                if x.dot(y.cross(z)) < 0.0 {
                    // A mirroring matrix has a negative scale on the axis with the smallest diagonal entry.
                    let axis = if x.x <= y.y.min(z.z) { 0 } else { 1 + usize::from(y.y > z.z) };
                    scale[axis] = -scale[axis];
                }
                Self::Vector(scale)
            }
        }
    }

    /// Appends the value to `rows`, as an element of a uniform of type `ty`.
    pub fn encode(self, ty: NumericType, rows: &mut Vec<Row>) {
        match (self, ty.scalar) {
            (Self::Matrix(matrix), _) => rows.extend(Into::<[Row; 4]>::into(matrix)),
            (Self::Vector(vector), ScalarType::Float) => rows.push(vector.into()),
            (Self::Vector(vector), ScalarType::Bool) => {
                rows.extend([vector.map(|component| f32::from(component != 0.0)).into(), [0.0; 4]]);
            }
            (Self::Vector(vector), _) => rows.extend([vector.map(f32::trunc).into(), [0.0; 4]]),
        }
    }
}
