//! Columns that the GPU stores as 8-bit or 16-bit integers.
//!
//! A column is always `f32` on the CPU. It is quantized only while each of its values is exactly one that the integer
//! type represents, so quantization never makes drawing differ from picking, and an edit loses nothing.

use super::MeshData;

/// An integer type that stores the components of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Quantization {
    /// The size of a component: 1 or 2.
    pub byte_count: u8,
    pub is_signed: bool,
    /// Whether the largest integer stands for 1.
    pub is_normalized: bool,
}

impl Quantization {
    /// Yields every type of `byte_count` bytes.
    fn iter_types(byte_count: u8) -> impl Iterator<Item = Self> {
        let flags = [[false, true], [true, true], [false, false], [true, false]];
        flags.into_iter().map(move |[is_signed, is_normalized]| Self { byte_count, is_signed, is_normalized })
    }

    #[inline]
    fn get_max_integer(self) -> f32 {
        ((1 << (8 * self.byte_count - u8::from(self.is_signed))) - 1) as f32
    }

    /// Returns the integer that is nearest to `value`.
    #[inline]
    pub fn encode_value(self, value: f32) -> i32 {
        let max = self.get_max_integer();
        let (min, scale) = match (self.is_signed, self.is_normalized) {
            (true, true) => (-max, max),
            (true, false) => (-max - 1.0, 1.0),
            (false, true) => (0.0, max),
            (false, false) => (0.0, 1.0),
        };
        (value * scale).round_ties_even().clamp(min, max) as i32
    }

    /// Returns the representable value that is nearest to `value`.
    #[inline]
    fn round_value(self, value: f32) -> f32 {
        self.encode_value(value) as f32 / if self.is_normalized { self.get_max_integer() } else { 1.0 }
    }

    fn can_represent(self, values: &[f32], max_error: f32) -> bool {
        values.iter().all(|&value| (self.round_value(value) - value).abs() <= max_error)
    }
}

impl MeshData {
    /// Rounds the column `name` to the smallest integer type that changes no value by more than `max_error`. Returns
    /// whether there is such a type.
    pub(crate) fn quantize_column(&mut self, name: &str, max_error: f32) -> bool {
        let Some(column) = self.columns.iter_mut().find(|column| column.name == name) else { return false };
        let mut types = Quantization::iter_types(1).chain(Quantization::iter_types(2));
        let Some(quantization) = types.find(|candidate| candidate.can_represent(&column.values, max_error)) else {
            return false;
        };
        for value in &mut column.values {
            *value = quantization.round_value(*value);
        }
        self.quantizations.push((column.name.clone(), quantization));
        true
    }

    /// Returns how the GPU stores the column `name`, or `None` if it stores floats.
    pub(crate) fn get_quantization(&self, name: &str) -> Option<Quantization> {
        self.quantizations.iter().find(|(column_name, _)| column_name == name).map(|&(_, quantization)| quantization)
    }

    /// Returns each column that its integer type no longer represents to floats.
    pub(super) fn remove_invalid_quantizations(&mut self) {
        self.quantizations.retain(|(name, quantization)| {
            self.columns.iter().any(|column| column.name == *name && quantization.can_represent(&column.values, 0.0))
        });
    }
}
