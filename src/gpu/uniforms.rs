//! Sets uniforms from rows of uniform data, and skips those that a program already holds.

use std::array::from_fn;
use std::cell::RefCell;
use std::ops::Range;

use glium::uniforms::{UniformType, UniformValue, Uniforms};

use super::commands::IndirectDraw;
use super::program_interface::ProgramInterface;
use super::raw::RawGl;
use crate::interface::names::particles::SCENE_DEPTH_SIGN;
use crate::interface::names::{BASE_VERTEX, FIRST_INSTANCE};
use crate::math::Row;
use crate::program::Uniform;

/// Decodes a value from the rows that start at its first.
type Decoder = fn(&[Row]) -> UniformValue<'static>;

/// A uniform, or an element of one, that the driver reports as active.
struct ActiveUniform {
    location: i32,
    rows: Range<usize>,
    decode: Decoder,
}

/// An array of matrices. glium assumes that its elements have consecutive locations, but Apple's driver gives a matrix
/// one location for each column. So it is set with one call, through the location of its first element.
struct MatrixArray {
    location: i32,
    dimension: usize,
    /// Those of all active elements.
    rows: Range<usize>,
}

/// The active uniforms of one program, and the values that they were last set to.
pub(super) struct UniformCache {
    active_uniforms: Vec<ActiveUniform>,
    matrix_arrays: Vec<MatrixArray>,
    /// Empty if the values are unknown.
    current_rows: RefCell<Vec<Row>>,
}

impl UniformCache {
    pub fn new(program: &dyn ProgramInterface, uniforms: &[Uniform]) -> Self {
        let mut active_uniforms = Vec::new();
        let mut matrix_arrays = Vec::new();
        for uniform in uniforms {
            let first_index = active_uniforms.len();
            for element_index in 0..uniform.length.unwrap_or(1) as usize {
                let name = match uniform.length {
                    Some(_) => format!("{}[{element_index}]", uniform.name),
                    None => uniform.name.clone(),
                };
                if let Some(active) = program.get_uniform(&name)
                    && let Some((row_count, decode)) = get_decoder(active.ty)
                {
                    let first_row = uniform.first_row + element_index * row_count;
                    active_uniforms.push(ActiveUniform {
                        location: active.location,
                        rows: first_row..first_row + row_count,
                        decode,
                    });
                }
            }
            if uniform.length.is_some()
                && let Some((first, last)) = active_uniforms.get(first_index).zip(active_uniforms.last())
                && let Some(active) = program.get_uniform(&format!("{}[0]", uniform.name))
                && let Some(dimension) = get_matrix_dimension(active.ty)
            {
                let first_location = first.location;
                let rows = first.rows.start..last.rows.end;
                active_uniforms.truncate(first_index);
                matrix_arrays.push(MatrixArray { location: first_location, dimension, rows });
            }
        }
        Self { active_uniforms, matrix_arrays, current_rows: RefCell::default() }
    }

    /// Sets those uniforms of the bound program whose values differ from `rows`.
    pub fn set_changed_values(&self, gl: &RawGl, rows: &[Row]) {
        let mut current_rows = self.current_rows.borrow_mut();
        let get_changed_rows = |range: &Range<usize>| {
            rows.get(range.clone()).filter(|&new_rows| current_rows.get(range.clone()) != Some(new_rows))
        };
        for uniform in &self.active_uniforms {
            if let Some(new_rows) = get_changed_rows(&uniform.rows) {
                gl.set_uniform(uniform.location, &(uniform.decode)(new_rows));
            }
        }
        for array in &self.matrix_arrays {
            if let Some(new_rows) = get_changed_rows(&array.rows) {
                gl.set_matrix_array(array.location, array.dimension, new_rows);
            }
        }
        rows.clone_into(&mut current_rows);
    }
}

/// The locations of the active uniforms that the device sets without a parameter.
pub(super) struct EngineUniforms {
    base_vertex: Option<i32>,
    first_instance: Option<i32>,
    scene_depth_sign: Option<i32>,
}

impl EngineUniforms {
    pub fn new(program: &glium::Program) -> Self {
        let get_location = |name| program.get_uniform(name).map(|uniform| uniform.location);
        Self {
            base_vertex: get_location(BASE_VERTEX),
            first_instance: get_location(FIRST_INSTANCE),
            scene_depth_sign: get_location(SCENE_DEPTH_SIGN),
        }
    }

    /// Sets the uniforms of the bound program that differ for each command without multi-draw.
    #[inline]
    pub fn set_mesh_values(&self, gl: &RawGl, draw: &IndirectDraw) {
        for (location, value) in [(self.base_vertex, draw.base_vertex), (self.first_instance, draw.first_instance)] {
            if let Some(location) = location {
                gl.set_integer(location, value.cast_signed());
            }
        }
    }

    #[inline]
    pub fn set_scene_depth_sign(&self, gl: &RawGl, sign: f32) {
        if let Some(location) = self.scene_depth_sign {
            gl.set_uniform(location, &UniformValue::Float(sign));
        }
    }
}

/// The uniforms of a call through glium, which binds the program before it visits them.
pub(super) struct UniformHook<'a> {
    /// Sets uniforms by location. glium would look up each name at every draw.
    pub set_uniforms: &'a dyn Fn(),
    /// The values that glium sets.
    pub named_values: &'a [(&'a str, UniformValue<'a>)],
}

impl Uniforms for UniformHook<'_> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        (self.set_uniforms)();
        for &(name, value) in self.named_values {
            visit(name, value);
        }
    }
}

fn decode_floats<const N: usize>(rows: &[Row]) -> [f32; N] {
    from_fn(|index| rows[0][index])
}

/// A float cannot hold every integer, so each is stored as the sum of two rows.
fn decode_integers<const N: usize>(rows: &[Row]) -> [i32; N] {
    from_fn(|index| (rows[0][index] as i64 + rows[1][index] as i64) as i32)
}

fn decode_matrix<const N: usize>(rows: &[Row]) -> [[f32; N]; N] {
    from_fn(|column| decode_floats(&rows[column..]))
}

fn get_matrix_dimension(ty: UniformType) -> Option<usize> {
    match ty {
        UniformType::FloatMat2 => Some(2),
        UniformType::FloatMat3 => Some(3),
        UniformType::FloatMat4 => Some(4),
        _ => None,
    }
}

/// The number of rows that a value of type `ty` occupies, and its decoder.
fn get_decoder(ty: UniformType) -> Option<(usize, Decoder)> {
    use {UniformType as T, UniformValue as V};
    Some(match ty {
        T::Float => (1, |rows| V::Float(rows[0][0])),
        T::FloatVec2 => (1, |rows| V::Vec2(decode_floats(rows))),
        T::FloatVec3 => (1, |rows| V::Vec3(decode_floats(rows))),
        T::FloatVec4 => (1, |rows| V::Vec4(rows[0])),
        T::Int => (2, |rows| V::SignedInt(decode_integers::<1>(rows)[0])),
        T::IntVec2 => (2, |rows| V::IntVec2(decode_integers(rows))),
        T::IntVec3 => (2, |rows| V::IntVec3(decode_integers(rows))),
        T::IntVec4 => (2, |rows| V::IntVec4(decode_integers(rows))),
        T::UnsignedInt => (2, |rows| V::UnsignedInt(decode_integers::<1>(rows)[0].cast_unsigned())),
        T::UnsignedIntVec2 => (2, |rows| V::UnsignedIntVec2(decode_integers(rows).map(i32::cast_unsigned))),
        T::UnsignedIntVec3 => (2, |rows| V::UnsignedIntVec3(decode_integers(rows).map(i32::cast_unsigned))),
        T::UnsignedIntVec4 => (2, |rows| V::UnsignedIntVec4(decode_integers(rows).map(i32::cast_unsigned))),
        T::Bool => (2, |rows| V::Bool(rows[0][0] != 0.0)),
        T::BoolVec2 => (2, |rows| V::BoolVec2(decode_floats(rows).map(|value| value != 0.0))),
        T::BoolVec3 => (2, |rows| V::BoolVec3(decode_floats(rows).map(|value| value != 0.0))),
        T::BoolVec4 => (2, |rows| V::BoolVec4(decode_floats(rows).map(|value| value != 0.0))),
        T::FloatMat2 => (4, |rows| V::Mat2(decode_matrix(rows))),
        T::FloatMat3 => (4, |rows| V::Mat3(decode_matrix(rows))),
        T::FloatMat4 => (4, |rows| V::Mat4(decode_matrix(rows))),
        _ => return None,
    })
}
