//! The value of a predefined uniform or a variable, and its conversion to a shader input.

use std::sync::Arc;

use crate::scene::NodeMut;
use crate::state::{AttributeKey, EditState, SetState, StateChange, UniformData};

/// Every integer up to this magnitude is exactly representable as an `f32`.
const MAX_EXACT_INTEGER: u32 = 1 << f32::MANTISSA_DIGITS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum UniformValue {
    Floats([f32; 4]),
    Ints([i32; 4]),
    /// One element for each channel.
    Vec3Array([[f32; 3]; 4]),
}

impl<const N: usize> From<[f32; N]> for UniformValue {
    fn from(components: [f32; N]) -> Self {
        Self::Floats(std::array::from_fn(|index| components.get(index).copied().unwrap_or(0.0)))
    }
}

impl From<f32> for UniformValue {
    fn from(value: f32) -> Self {
        [value].into()
    }
}

impl From<i32> for UniformValue {
    fn from(value: i32) -> Self {
        Self::Ints([value, 0, 0, 0])
    }
}

impl UniformValue {
    /// Sets the shader input `name` of `node`. Once the input exists, this allocates only for an integer above
    /// [`MAX_EXACT_INTEGER`].
    pub fn apply_to(self, node: &mut NodeMut<'_>, name: &str) {
        match self {
            Self::Floats(components) => node.set_shader_input(name, components),
            Self::Ints(components) if components.iter().any(|value| value.unsigned_abs() > MAX_EXACT_INTEGER) => {
                node.set_shader_input(name, components)
            }
            Self::Ints(components) => node.set_shader_input(name, components.map(|value| value as f32)),
            Self::Vec3Array(elements) => node.edit_state(|state| {
                let key = AttributeKey::Input(name.into());
                let attribute = state.attributes.iter_mut().find(|attribute| attribute.key == key);
                if let Some(UniformData::Shared(rows)) = attribute.map(|attribute| &mut attribute.uniform_data) {
                    for (row, element) in Arc::make_mut(rows).iter_mut().zip(elements) {
                        row[..3].copy_from_slice(&element);
                    }
                    StateChange::UniformData(key.to_mask_bit())
                } else {
                    state.set_shader_input(name, &elements[..]);
                    StateChange::Structure
                }
            }),
        };
    }
}
