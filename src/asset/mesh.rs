//! Meshes: vertex attributes as named columns of floats, and indices that assemble the vertices into primitives.

mod normals;
mod quantization;
#[cfg(feature = "meshopt")]
mod simplify;

use std::sync::Arc;

use smol_str::SmolStr;

#[cfg(feature = "obj")]
pub(crate) use self::normals::{compute_vector_area, convert_to_normal};
pub(crate) use self::quantization::Quantization;
use super::{Asset, AssetData, column_name};
use crate::diagnostic::{Error, Result};
use crate::math::{Bounds, Vec3};

/// A shared, editable mesh.
///
/// ```
/// use ailurus::prelude::*;
///
/// let triangle = MeshData::new(Primitive::Triangles)
///     .with_column("vertex", [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
///     .with_column("heat", [[0.0], [0.5], [1.0]]);
/// let mesh = Mesh::new(triangle)?;
///
/// mesh.edit(|data| data.rows_mut::<3>("vertex").unwrap()[2][2] = 4.0)?;
/// assert_eq!(mesh.data().bounds().max.z, 4.0);
/// # Ok::<(), Error>(())
/// ```
pub type Mesh = Asset<MeshData>;

/// The number of vertices in a patch that OpenGL 4.0 guarantees.
pub(crate) const MAX_PATCH_SIZE: usize = 32;

/// The primitive topology of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Primitive {
    /// One point per index.
    Points,
    /// One line per two indices.
    Lines,
    /// One triangle per three indices. Front faces wind counter-clockwise.
    Triangles,
    /// One patch per this many indices, from 1 to 32. Only a shader with a tessellation stage can draw them.
    Patches(u8),
}

impl Primitive {
    /// The number of indices in one primitive.
    pub const fn vertex_count(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::Patches(vertex_count) => vertex_count as usize,
        }
    }
}

/// A vertex attribute: one to four floats per vertex.
///
/// [`column_name`] lists the names that the engine interprets. Columns with other names are available to shaders.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The attribute name, by which shaders bind the column.
    pub name: SmolStr,
    /// Floats per vertex.
    pub width: usize,
    /// The components of all rows, tightly packed.
    pub values: Vec<f32>,
}

impl Column {
    /// Creates a column with one of `rows` per vertex.
    pub fn new<const N: usize>(name: &str, rows: impl Into<Vec<[f32; N]>>) -> Self {
        Self { name: name.into(), width: N, values: rows.into().into_flattened() }
    }

    /// Iterates over the first three components of each row, padded with zeros.
    pub fn iter_vectors(&self) -> impl ExactSizeIterator<Item = Vec3> {
        self.values.chunks_exact(self.width.max(1)).map(pad_to_vec3)
    }

    fn compute_bounds(&self) -> Bounds {
        match self.width {
            3 => Bounds::from_points(self.values.as_chunks().0.iter().map(|&row| Vec3::from(row))),
            _ => Bounds::from_points(self.iter_vectors()),
        }
    }

    /// Returns the first three components of row `vertex_index`, padded with zeros.
    pub(crate) fn get_vector(&self, vertex_index: usize) -> Vec3 {
        pad_to_vec3(self.get_row(vertex_index))
    }

    #[inline]
    fn get_row(&self, vertex_index: usize) -> &[f32] {
        &self.values[vertex_index * self.width..][..self.width]
    }

    /// Returns a column whose row `i` is row `source_rows[i]` of this one.
    fn gather_rows(&self, source_rows: &[u32]) -> Self {
        let mut values = Vec::with_capacity(source_rows.len() * self.width);
        for &row in source_rows {
            values.extend_from_slice(self.get_row(row as usize));
        }
        Self { name: self.name.clone(), width: self.width, values }
    }
}

#[inline]
fn pad_to_vec3(row: &[f32]) -> Vec3 {
    std::array::from_fn(|i| row.get(i).copied().unwrap_or(0.0)).into()
}

/// Offsets that are added to a mesh's columns in proportion to a weight.
#[derive(Clone, Debug, PartialEq)]
pub struct MorphTarget {
    /// The name by which it is animated.
    pub name: SmolStr,
    /// The offsets, each named for the column that it is added to.
    pub columns: Vec<Column>,
}

/// The contents of a [`Mesh`].
#[derive(Clone, Debug, PartialEq)]
pub struct MeshData {
    /// The primitive topology.
    pub primitive: Primitive,
    /// The columns. One is named `vertex`, and all have the same number of rows.
    pub columns: Vec<Column>,
    /// The index buffer, or `None` to draw each vertex once, in order.
    pub indices: Option<Vec<u32>>,
    /// The morph targets.
    pub morphs: Vec<MorphTarget>,
    bounds: Bounds,
    /// The columns that the GPU stores as integers, by name.
    quantizations: Vec<(SmolStr, Quantization)>,
    pub(crate) levels: Option<Arc<MeshLevels>>,
}

/// The generated levels of detail of a mesh. Level 0 is the mesh itself, and is not stored.
#[derive(Debug, PartialEq)]
pub(crate) struct MeshLevels {
    /// In order of increasing error.
    levels: Vec<MeshLevel>,
    /// The radius of the mesh's bounds.
    pub mesh_radius: f32,
}

#[derive(Debug, PartialEq)]
struct MeshLevel {
    mesh: Mesh,
    /// The estimated deviation from the full mesh, in the mesh's units.
    error: f32,
}

impl MeshLevels {
    /// Returns the coarsest level whose error is less than `max_error`.
    #[inline]
    pub fn select_level(&self, max_error: f32) -> u8 {
        self.levels.partition_point(|level| level.error < max_error) as u8
    }
}

impl Mesh {
    /// Gives the mesh levels of detail, each with its error. They must have its layout, and errors that do not decrease.
    #[cfg(any(feature = "meshopt", feature = "terrain"))]
    pub(crate) fn set_levels(&self, levels: Vec<(Self, f32)>) {
        if !levels.is_empty() {
            let levels = levels.into_iter().map(|(mesh, error)| MeshLevel { mesh, error }).collect();
            self.edit_in_place(|data| {
                data.levels = Some(Arc::new(MeshLevels { levels, mesh_radius: data.bounds.radius() }))
            });
        }
    }

    /// Returns the mesh of a level of detail. That is `self` for level 0 and for a level that does not exist.
    #[inline]
    pub(crate) fn get_level(&self, level: u8) -> Self {
        let simplified_mesh = level.checked_sub(1).and_then(|index| self.data().iter_lods().nth(index.into()).cloned());
        simplified_mesh.unwrap_or_else(|| self.clone())
    }
}

/// The properties of a mesh that affect its shader program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MeshLayout {
    pub primitive: Primitive,
    /// Name and width, in the mesh's order. Column `i` is the vertex attribute `ail_in_{i}`.
    pub columns: Vec<(SmolStr, usize)>,
    pub morph_count: usize,
    /// The indices of the columns that any morph target offsets.
    pub morphed_columns: Vec<usize>,
}

impl MeshData {
    /// Creates a mesh without vertices.
    pub fn new(primitive: Primitive) -> Self {
        Self {
            primitive,
            columns: Vec::new(),
            indices: None,
            morphs: Vec::new(),
            bounds: Bounds::EMPTY,
            quantizations: Vec::new(),
            levels: None,
        }
    }

    /// Returns the mesh with the column `name` added or replaced.
    #[must_use]
    pub fn with_column<const N: usize>(mut self, name: &str, rows: impl Into<Vec<[f32; N]>>) -> Self {
        self.set_column(name, rows);
        self
    }

    /// Returns the mesh with `indices` as its index buffer.
    #[must_use]
    pub fn with_indices(self, indices: impl Into<Vec<u32>>) -> Self {
        Self { indices: Some(indices.into()), ..self }
    }

    /// Adds or replaces a column.
    pub fn set_column<const N: usize>(&mut self, name: &str, rows: impl Into<Vec<[f32; N]>>) {
        let column = Column::new(name, rows);
        match self.columns.iter_mut().find(|existing| existing.name == name) {
            Some(existing) => *existing = column,
            None => self.columns.push(column),
        }
    }

    /// Returns the column called `name`.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Returns the rows of the column `name`, if it exists and has `N` components.
    pub fn rows<const N: usize>(&self, name: &str) -> Option<&[[f32; N]]> {
        self.column(name).filter(|column| column.width == N).map(|column| column.values.as_chunks().0)
    }

    /// Returns the rows of the column `name` mutably, if it exists and has `N` components.
    pub fn rows_mut<const N: usize>(&mut self, name: &str) -> Option<&mut [[f32; N]]> {
        let column = self.columns.iter_mut().find(|column| column.name == name && column.width == N)?;
        Some(column.values.as_chunks_mut().0)
    }

    /// The number of rows in each column.
    pub fn vertex_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.iter_vectors().len())
    }

    /// The number of indices, which is the vertex count for a non-indexed mesh.
    pub fn index_count(&self) -> usize {
        self.indices.as_ref().map_or(self.vertex_count(), Vec::len)
    }

    /// Iterates over the indices. A non-indexed mesh yields `0..vertex_count`.
    pub fn iter_indices(&self) -> impl ExactSizeIterator<Item = u32> {
        (0..self.index_count()).map(|i| self.indices.as_ref().map_or(i as u32, |indices| indices[i]))
    }

    /// The bounding box of the vertices, computed when the [`Mesh`] was created or last edited.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Iterates over the levels of detail from `generate_lods`, from the finest to the coarsest. The first is level 1.
    pub fn iter_lods(&self) -> impl Iterator<Item = &Mesh> {
        self.levels.iter().flat_map(|levels| &levels.levels).map(|level| &level.mesh)
    }

    /// Rebuilds every column, so that row `i` is the old row `source_rows[i]`.
    pub(crate) fn gather_rows(&mut self, source_rows: &[u32]) {
        for column in self.columns.iter_mut().chain(self.morphs.iter_mut().flat_map(|morph| &mut morph.columns)) {
            *column = column.gather_rows(source_rows);
        }
    }

    pub(crate) fn compute_layout(&self) -> MeshLayout {
        let is_morphed = |name| self.morphs.iter().flat_map(|morph| &morph.columns).any(|column| &column.name == name);
        MeshLayout {
            primitive: self.primitive,
            columns: self.columns.iter().map(|column| (column.name.clone(), column.width)).collect(),
            morph_count: self.morphs.len(),
            morphed_columns: (0..self.columns.len()).filter(|&i| is_morphed(&self.columns[i].name)).collect(),
        }
    }

    fn validate(&self) -> Result<(), MeshError> {
        let vertex_count = self.vertex_count();
        if vertex_count > 0 && self.column(column_name::VERTEX).is_none() {
            return Err(MeshError::MissingVertexColumn);
        }
        let morph_columns = self.morphs.iter().flat_map(|morph| &morph.columns);
        for &Column { ref name, width, ref values } in self.columns.iter().chain(morph_columns) {
            if !(1..=4).contains(&width) {
                return Err(MeshError::ColumnWidth { name: name.clone(), width });
            }
            let expected = vertex_count * width;
            if values.len() != expected {
                return Err(MeshError::ColumnLength {
                    name: name.clone(),
                    actual: values.len(),
                    expected,
                    vertex_count,
                });
            }
        }
        if let Some(index) = self.indices.as_ref().and_then(|indices| indices.iter().copied().reduce(u32::max))
            && index as usize >= vertex_count
        {
            return Err(MeshError::IndexOutOfRange { index, vertex_count });
        }
        let index_count = self.index_count();
        let primitive_size = self.primitive.vertex_count();
        if !(1..=MAX_PATCH_SIZE).contains(&primitive_size) {
            return Err(MeshError::PatchSize { primitive_size });
        }
        if !index_count.is_multiple_of(primitive_size) {
            return Err(MeshError::IncompletePrimitive { index_count, primitive_size });
        }
        Ok(())
    }
}

/// Why a [`MeshData`] is invalid.
#[derive(Debug, thiserror::Error)]
enum MeshError {
    #[error("the `vertex` column is missing")]
    MissingVertexColumn,
    #[error("column `{name}` has {width} components, expected 1 to 4")]
    ColumnWidth { name: SmolStr, width: usize },
    #[error("column `{name}` has {actual} floats, expected {expected} for {vertex_count} vertices")]
    ColumnLength { name: SmolStr, actual: usize, expected: usize, vertex_count: usize },
    #[error("index {index} is out of range for {vertex_count} vertices")]
    IndexOutOfRange { index: u32, vertex_count: usize },
    #[error("a patch has {primitive_size} vertices, expected 1 to {MAX_PATCH_SIZE}")]
    PatchSize { primitive_size: usize },
    #[error("the index count {index_count} is not a multiple of {primitive_size}")]
    IncompletePrimitive { index_count: usize, primitive_size: usize },
}

impl AssetData for MeshData {
    fn prepare(&mut self) -> Result<()> {
        self.validate().map_err(|cause| Error::Invalid(format!("invalid mesh: {cause}")))?;
        self.levels = None;
        self.remove_invalid_quantizations();
        self.bounds = self.column(column_name::VERTEX).map_or(Bounds::EMPTY, Column::compute_bounds);
        Ok(())
    }
}
