//! Sets uniforms by location, in the bound program of the current context. glium must never set the same uniforms,
//! because it caches their values.

use glium::uniforms::UniformValue;
use glow::HasContext;

use super::RawGl;
use crate::math::Row;

impl RawGl {
    #[inline]
    pub fn set_integer(&self, location: i32, value: i32) {
        self.set_uniform(location, &UniformValue::SignedInt(value));
    }

    /// `value` is a scalar, vector or matrix of single precision.
    #[inline]
    pub fn set_uniform(&self, location: i32, value: &UniformValue<'_>) {
        use UniformValue as V;
        let location = Some(&glow::NativeUniformLocation(location.cast_unsigned()));
        let gl = &self.functions;
        // SAFETY: the driver reads only `value`.
        unsafe {
            match *value {
                V::Float(value) => gl.uniform_1_f32(location, value),
                V::SignedInt(value) => gl.uniform_1_i32(location, value),
                V::UnsignedInt(value) => gl.uniform_1_u32(location, value),
                V::Bool(value) => gl.uniform_1_i32(location, value.into()),
                V::Vec2(value) => gl.uniform_2_f32_slice(location, &value),
                V::Vec3(value) => gl.uniform_3_f32_slice(location, &value),
                V::Vec4(value) => gl.uniform_4_f32_slice(location, &value),
                V::IntVec2(value) => gl.uniform_2_i32_slice(location, &value),
                V::IntVec3(value) => gl.uniform_3_i32_slice(location, &value),
                V::IntVec4(value) => gl.uniform_4_i32_slice(location, &value),
                V::UnsignedIntVec2(value) => gl.uniform_2_u32_slice(location, &value),
                V::UnsignedIntVec3(value) => gl.uniform_3_u32_slice(location, &value),
                V::UnsignedIntVec4(value) => gl.uniform_4_u32_slice(location, &value),
                V::BoolVec2(value) => gl.uniform_2_i32_slice(location, &value.map(i32::from)),
                V::BoolVec3(value) => gl.uniform_3_i32_slice(location, &value.map(i32::from)),
                V::BoolVec4(value) => gl.uniform_4_i32_slice(location, &value.map(i32::from)),
                V::Mat2(ref columns) => gl.uniform_matrix_2_f32_slice(location, false, columns.as_flattened()),
                V::Mat3(ref columns) => gl.uniform_matrix_3_f32_slice(location, false, columns.as_flattened()),
                V::Mat4(ref columns) => gl.uniform_matrix_4_f32_slice(location, false, columns.as_flattened()),
                _ => unreachable!("uniform data decodes only to numeric values"),
            }
        }
    }

    /// Sets an array of square matrices. `rows` has four for each matrix.
    pub fn set_matrix_array(&self, location: i32, dimension: usize, rows: &[Row]) {
        let mut components = self.matrix_components.borrow_mut();
        components.clear();
        for column in rows.as_chunks::<4>().0.iter().flat_map(|columns| &columns[..dimension]) {
            components.extend_from_slice(&column[..dimension]);
        }
        let location = Some(&glow::NativeUniformLocation(location.cast_unsigned()));
        let gl = &self.functions;
        // SAFETY: the driver reads only `components`.
        unsafe {
            match dimension {
                2 => gl.uniform_matrix_2_f32_slice(location, false, &components),
                3 => gl.uniform_matrix_3_f32_slice(location, false, &components),
                _ => gl.uniform_matrix_4_f32_slice(location, false, &components),
            }
        }
    }
}
