//! Locates a binding's value in the uniform data of a render state.
//!
//! Programs read it from instance data and the renderer reads it on the CPU, both through this description.

use std::ops::Range;

use smol_str::SmolStr;

use crate::asset::Material;
use crate::interface::{self, NumericType, ScalarType};
use crate::math::Row;
use crate::shader::{Parameter, StateValue};
use crate::state::{AttributeKey, ElementType, InputType, StageTexture, State};

/// How `vec4` rows encode a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RowEncoding {
    /// Consecutive elements, as a shader input stores them.
    Elements(ElementType),
    /// The four rows of a matrix.
    MatrixRows,
    /// The columns of a matrix, whose scale is the value.
    Scale,
}

/// The render attribute and the rows of its uniform data that hold a [`StateValue`].
pub(crate) struct AttributeLocation {
    /// `None` for a texture stage that does not exist.
    pub key: Option<AttributeKey>,
    pub rows: Range<usize>,
    pub encoding: RowEncoding,
    /// The uniform data to use when the attribute is not set.
    pub default_rows: &'static [Row],
}

impl AttributeLocation {
    /// Locates `value` in a state whose enabled texture stages are `stages`.
    pub fn from_attribute(value: StateValue, stages: &[(&SmolStr, &StageTexture)]) -> Self {
        const ONES: &[Row] = &[[1.0; 4]];
        const ORIGIN: &[Row] = &[[0.0, 0.0, 0.0, 1.0]];
        const NO_FOG: &[Row] = &[[1.0; 4], [0.0, 1.0, 1.0, 1.0], [0.0; 4]];
        const IDENTITY: &[Row] = &[[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], ORIGIN[0]];
        const DEFAULT_MATERIAL: &[Row] = &Material::DEFAULT_ROWS;

        let get_stage_key = |stage_index: u32, create_key: fn(SmolStr) -> AttributeKey| {
            stages.get(stage_index as usize).map(|&(name, _)| create_key(name.clone()))
        };
        let locate_row = |key, row: usize, default_rows| Self {
            key,
            rows: row..row + 1,
            encoding: RowEncoding::Elements(ElementType::Float(4)),
            default_rows,
        };
        let locate_transform = |stage_index, rows, encoding| Self {
            key: get_stage_key(stage_index, AttributeKey::TexTransform),
            rows,
            encoding,
            default_rows: IDENTITY,
        };
        match value {
            StateValue::Color => locate_row(Some(AttributeKey::Color), 0, ONES),
            StateValue::ColorScale => locate_row(Some(AttributeKey::ColorScale), 0, ONES),
            StateValue::Material => Self {
                key: Some(AttributeKey::Material),
                rows: 0..4,
                encoding: RowEncoding::MatrixRows,
                default_rows: DEFAULT_MATERIAL,
            },
            StateValue::MaterialRow(row) => locate_row(Some(AttributeKey::Material), row, DEFAULT_MATERIAL),
            StateValue::FogColor => locate_row(Some(AttributeKey::Fog), 0, NO_FOG),
            StateValue::Fog => locate_row(Some(AttributeKey::Fog), 1, NO_FOG),
            StateValue::FogHeight => locate_row(Some(AttributeKey::Fog), 2, NO_FOG),
            StateValue::Ramp => locate_row(Some(AttributeKey::LightRamp), 0, ORIGIN),
            StateValue::AlphaReference => locate_row(Some(AttributeKey::AlphaTest), 0, ORIGIN),
            StateValue::LightScope => locate_row(Some(AttributeKey::Lights), 0, ORIGIN),
            StateValue::TexMatrix(index) => {
                locate_transform(index, 0..4, RowEncoding::Elements(ElementType::Matrix(4)))
            }
            StateValue::TexScale(index) => locate_transform(index, 0..3, RowEncoding::Scale),
            StateValue::TexColor(index) => locate_row(get_stage_key(index, AttributeKey::Texture), 0, ORIGIN),
            StateValue::TexConstant(index) => locate_row(get_stage_key(index, AttributeKey::TexGen), 0, ORIGIN),
        }
    }
}

/// How one element of a uniform of type `ty` is encoded in rows.
pub(crate) fn get_element_encoding(ty: NumericType) -> ElementType {
    match ty.scalar {
        _ if ty.is_matrix() => ElementType::Matrix(4),
        ScalarType::Float => ElementType::Float(4),
        _ => ElementType::Int(4),
    }
}

/// Whether a shader input of type `input` can supply `parameter`. It may have more components or more elements.
pub(crate) fn is_input_compatible(input: InputType, parameter: &Parameter) -> bool {
    let interface::ElementType::Numeric(ty) = parameter.ty.element else { return false };
    let is_long_enough = input.length.unwrap_or(1) >= parameter.ty.length.unwrap_or(1);
    ty.is_matrix() == matches!(input.element, ElementType::Matrix(_)) && (is_long_enough || parameter.default.is_some())
}

/// The index and name of each shader input, such as `weights[2]`, that sets one element of the array `array_name`.
pub(crate) fn iter_element_inputs<'a>(
    state: &'a State,
    array_name: &'a str,
) -> impl Iterator<Item = (u32, &'a SmolStr)> {
    state.attributes.iter().filter_map(move |attribute| {
        let AttributeKey::Input(input_name) = &attribute.key else { return None };
        let index = input_name.strip_prefix(array_name)?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
        Some((index, input_name))
    })
}
