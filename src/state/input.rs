//! The values of named shader inputs.

use std::sync::Arc;

use super::{ElementType, ImageView, InputType, NodeId, StaticValue, UniformData};
use crate::asset::{Sampler, ShaderBuffer, Texture};
use crate::math::{Mat3, Mat4, Row, Vec2, Vec3, Vec4};

/// A value for [`set_shader_input`](super::SetState::set_shader_input).
///
/// It converts from a `bool`, `i32` or `f32`; a vector (cgmath's, or an array or tuple of two to four); a matrix; a
/// slice or `Vec` of any of those, which is an array; a [`Texture`], alone or paired with a [`Sampler`]; a
/// [`ShaderBuffer`]; or a [`NodeId`].
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderInput {
    pub(super) static_value: StaticValue,
    pub(super) uniform_data: UniformData,
}

impl ShaderInput {
    /// Creates the input of a GLSL image that accesses mip level `level` of `texture`. With a `page`, that page alone is
    /// an `image2D`. A plain texture as an input gives an image all the pages of level 0.
    pub fn from_image(texture: &Texture, level: u32, page: Option<u32>) -> Self {
        let view = ImageView { texture: texture.clone(), level, page };
        Self { static_value: StaticValue::Image(Arc::new(view)), uniform_data: UniformData::None }
    }

    /// The first element of a float input, padded with zeros.
    pub fn vector(&self) -> Option<Vec4> {
        let is_float =
            matches!(self.static_value, StaticValue::Numeric(InputType { element: ElementType::Float(_), .. }));
        self.uniform_data.first().filter(|_| is_float).map(|&row| row.into())
    }

    /// The texture, if the input is one.
    pub fn texture(&self) -> Option<&Texture> {
        match &self.static_value {
            StaticValue::Sampler(binding) => Some(&binding.0),
            StaticValue::Image(view) => Some(&view.texture),
            _ => None,
        }
    }

    /// The buffer, if the input is one.
    pub fn buffer(&self) -> Option<&ShaderBuffer> {
        if let StaticValue::Buffer(buffer) = &self.static_value { Some(buffer) } else { None }
    }

    /// The node, if the input is one.
    pub fn node(&self) -> Option<NodeId> {
        if let StaticValue::Node(node) = self.static_value { Some(node) } else { None }
    }

    fn from_uniform_data(element: ElementType, length: Option<usize>, uniform_data: UniformData) -> Self {
        Self {
            static_value: StaticValue::Numeric(InputType { element, length: length.map(|n| n as u32) }),
            uniform_data,
        }
    }
}

fn pack_floats<const N: usize>(values: impl Into<[f32; N]>) -> [Row; 1] {
    let values = values.into();
    [std::array::from_fn(|i| values.get(i).copied().unwrap_or(0.0))]
}

fn pack_ints<const N: usize>(values: [i32; N]) -> [Row; 2] {
    let low_bits = values.map(|value| if value.unsigned_abs() < 1 << 24 { 0 } else { value % 256 });
    let [high_row] = pack_floats::<N>(std::array::from_fn(|i| (values[i] - low_bits[i]) as f32));
    [high_row, pack_floats(low_bits.map(|low_bits| low_bits as f32))[0]]
}

macro_rules! impl_numeric_inputs {
    ($($source:ty => $element:expr, $rows:expr;)*) => {$(
        impl From<$source> for ShaderInput {
            fn from(value: $source) -> Self {
                Self::from_uniform_data($element, None, $rows(value).as_slice().into())
            }
        }

        impl From<&[$source]> for ShaderInput {
            fn from(values: &[$source]) -> Self {
                let rows: Vec<Row> = values.iter().copied().flat_map($rows).collect();
                Self::from_uniform_data($element, Some(values.len()), rows.as_slice().into())
            }
        }

        impl From<Vec<$source>> for ShaderInput {
            fn from(values: Vec<$source>) -> Self {
                values.as_slice().into()
            }
        }
    )*};
}

impl_numeric_inputs! {
    f32 => ElementType::Float(1), |x: f32| pack_floats([x]);
    [f32; 2] => ElementType::Float(2), pack_floats::<2>;
    [f32; 3] => ElementType::Float(3), pack_floats::<3>;
    [f32; 4] => ElementType::Float(4), pack_floats::<4>;
    (f32, f32) => ElementType::Float(2), pack_floats::<2>;
    (f32, f32, f32) => ElementType::Float(3), pack_floats::<3>;
    (f32, f32, f32, f32) => ElementType::Float(4), pack_floats::<4>;
    Vec2 => ElementType::Float(2), pack_floats::<2>;
    Vec3 => ElementType::Float(3), pack_floats::<3>;
    Vec4 => ElementType::Float(4), pack_floats::<4>;
    mint::Vector2<f32> => ElementType::Float(2), pack_floats::<2>;
    mint::Vector3<f32> => ElementType::Float(3), pack_floats::<3>;
    mint::Vector4<f32> => ElementType::Float(4), pack_floats::<4>;
    i32 => ElementType::Int(1), |x: i32| pack_ints([x]);
    [i32; 2] => ElementType::Int(2), pack_ints;
    [i32; 3] => ElementType::Int(3), pack_ints;
    [i32; 4] => ElementType::Int(4), pack_ints;
    bool => ElementType::Int(1), |x: bool| pack_ints([x.into()]);
    [bool; 2] => ElementType::Int(2), |x: [bool; 2]| pack_ints(x.map(i32::from));
    [bool; 3] => ElementType::Int(3), |x: [bool; 3]| pack_ints(x.map(i32::from));
    [bool; 4] => ElementType::Int(4), |x: [bool; 4]| pack_ints(x.map(i32::from));
    Mat3 => ElementType::Matrix(3), |m: Mat3| Into::<[Row; 4]>::into(Mat4::from(m));
    Mat4 => ElementType::Matrix(4), Into::<[Row; 4]>::into;
}

impl From<&Texture> for ShaderInput {
    fn from(texture: &Texture) -> Self {
        Self { static_value: StaticValue::Sampler(Arc::new((texture.clone(), None))), uniform_data: UniformData::None }
    }
}

impl From<(&Texture, Sampler)> for ShaderInput {
    fn from((texture, sampler): (&Texture, Sampler)) -> Self {
        Self {
            static_value: StaticValue::Sampler(Arc::new((texture.clone(), Some(sampler)))),
            uniform_data: UniformData::None,
        }
    }
}

impl From<&ShaderBuffer> for ShaderInput {
    fn from(buffer: &ShaderBuffer) -> Self {
        Self { static_value: StaticValue::Buffer(buffer.clone()), uniform_data: UniformData::None }
    }
}

impl From<NodeId> for ShaderInput {
    fn from(node: NodeId) -> Self {
        Self { static_value: StaticValue::Node(node), uniform_data: UniformData::None }
    }
}
