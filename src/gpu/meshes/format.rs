//! The memory layout of a vertex on the GPU: its columns in the mesh's order, interleaved.

use glium::vertex::AttributeType;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::asset::{Column, MeshData, Quantization};
use crate::interface::names::VERTEX_ATTRIBUTE_PREFIX;

/// How one column is stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ColumnFormat {
    width: u8,
    /// `None` for floats.
    quantization: Option<Quantization>,
}

impl ColumnFormat {
    fn from_column(mesh: &MeshData, column: &Column) -> Self {
        Self { width: column.width as u8, quantization: mesh.get_quantization(&column.name) }
    }

    /// The attribute's type, and whether it is a normalised integer.
    fn get_attribute_type(self) -> (AttributeType, bool) {
        use AttributeType as Type;
        let types = match self.quantization.map(|quantization| (quantization.byte_count, quantization.is_signed)) {
            None => [Type::F32, Type::F32F32, Type::F32F32F32, Type::F32F32F32F32],
            Some((1, false)) => [Type::U8, Type::U8U8, Type::U8U8U8, Type::U8U8U8U8],
            Some((1, true)) => [Type::I8, Type::I8I8, Type::I8I8I8, Type::I8I8I8I8],
            Some((_, false)) => [Type::U16, Type::U16U16, Type::U16U16U16, Type::U16U16U16U16],
            Some((_, true)) => [Type::I16, Type::I16I16, Type::I16I16I16, Type::I16I16I16I16],
        };
        (types[usize::from(self.width) - 1], self.quantization.is_some_and(|quantization| quantization.is_normalized))
    }

    /// Its bytes in a vertex. Hardware needs each attribute aligned to four.
    fn get_padded_size(self) -> usize {
        self.get_attribute_type().0.get_size_bytes().next_multiple_of(4)
    }

    /// Writes the rows of `column` from `first_vertex` on, one to the start of each `stride` bytes of `output`.
    fn encode_rows(self, column: &Column, first_vertex: usize, output: &mut [u8], stride: usize) {
        fn copy_rows<const SIZE: usize>(rows: &[u8], output: &mut [u8], stride: usize) {
            for (vertex, row) in output.chunks_mut(stride).zip(rows.as_chunks::<SIZE>().0) {
                vertex[..SIZE].copy_from_slice(row);
            }
        }
        let values = &column.values[first_vertex * column.width..];
        if let Some(quantization) = self.quantization {
            for (vertex, row) in output.chunks_mut(stride).zip(values.chunks_exact(column.width)) {
                for (index, integer) in row.iter().map(|&value| quantization.encode_value(value)).enumerate() {
                    match quantization.byte_count {
                        1 => vertex[index] = integer as u8,
                        _ => vertex.as_chunks_mut().0[index] = (integer as u16).to_ne_bytes(),
                    }
                }
            }
            return;
        }
        let rows = bytemuck::cast_slice(values);
        let copy_values = [copy_rows::<4>, copy_rows::<8>, copy_rows::<12>, copy_rows::<16>];
        copy_values[usize::from(self.width) - 1](rows, output, stride);
    }
}

/// Meshes with equal formats can share a vertex buffer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct VertexFormat {
    columns: SmallVec<ColumnFormat, 8>,
}

impl VertexFormat {
    pub fn from_mesh(mesh: &MeshData) -> Self {
        Self { columns: mesh.columns.iter().map(|column| ColumnFormat::from_column(mesh, column)).collect() }
    }

    /// In bytes.
    pub fn get_vertex_size(&self) -> usize {
        self.columns.iter().map(|column| column.get_padded_size()).sum()
    }

    /// Each column's format and byte offset.
    fn iter_columns(&self) -> impl Iterator<Item = (ColumnFormat, usize)> {
        self.columns.iter().scan(0, |end_offset, &column| {
            let offset = *end_offset;
            *end_offset += column.get_padded_size();
            Some((column, offset))
        })
    }

    /// Fills `output` with the vertices of `mesh` from `first_vertex` on, `stride` bytes apart.
    pub fn interleave_vertices(&self, mesh: &MeshData, first_vertex: usize, output: &mut [u8], stride: usize) {
        for ((format, offset), column) in self.iter_columns().zip(&mesh.columns) {
            format.encode_rows(column, first_vertex, &mut output[offset..], stride);
        }
    }

    /// glium requires a `'static` description, so each is created once for the process and leaked.
    pub fn intern_attributes(&self) -> glium::VertexFormat {
        static INTERNED: Mutex<Vec<(VertexFormat, glium::VertexFormat)>> = Mutex::new(Vec::new());
        let mut interned = INTERNED.lock();
        if let Some(&(_, attributes)) = interned.iter().find(|(format, _)| format == self) {
            return attributes;
        }
        let attributes = self.iter_columns().enumerate().map(|(column_index, (column, offset))| {
            let (attribute_type, is_normalized) = column.get_attribute_type();
            (format!("{VERTEX_ATTRIBUTE_PREFIX}{column_index}").into(), offset, -1, attribute_type, is_normalized)
        });
        let attributes = &*attributes.collect::<Vec<_>>().leak();
        interned.push((self.clone(), attributes));
        attributes
    }
}
