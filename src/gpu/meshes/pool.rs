//! A vertex buffer and an index buffer, which meshes of one vertex format share.
//!
//! Indices are relative to their mesh's first vertex, so a mesh can be moved without rewriting them, and those of a
//! shared pool need only 16 bits.

use std::ops::Range;
use std::rc::Rc;

use glium::backend::Context;
use glium::buffer::{BufferAnySlice, BufferType};
use glium::index::IndexType;
use glium::vertex::VerticesSource;

use super::buffer::{MAX_STRIDE, PoolBuffer};
use super::format::VertexFormat;
use crate::asset::MeshData;
use crate::diagnostic::Result;
use crate::gpu::error::check_limit;
use crate::math::parallel;

/// A larger mesh gets a private pool. Its own draw call costs nothing beside its vertices.
const MAX_SHARED_COUNTS: ElementCounts = ElementCounts { vertices: 1 << 16, indices: 1 << 20 };
/// Uploading this many elements at a time saves a copy of a large mesh.
const UPLOAD_CHUNK_LENGTH: usize = 1 << 15;
/// Interleaving this many vertices at a time keeps the work in the cache.
const INTERLEAVE_CHUNK_LENGTH: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct ElementCounts {
    pub vertices: usize,
    pub indices: usize,
}

impl ElementCounts {
    pub fn from_mesh(mesh: &MeshData) -> Self {
        Self { vertices: mesh.vertex_count(), indices: mesh.index_count() }
    }

    pub fn is_shareable(self) -> bool {
        self.vertices <= MAX_SHARED_COUNTS.vertices && self.indices <= MAX_SHARED_COUNTS.indices
    }
}

/// The elements of one mesh in its pool.
#[derive(Clone)]
pub(in crate::gpu) struct MeshRanges {
    pub vertices: Range<usize>,
    pub indices: Range<usize>,
}

pub(in crate::gpu) struct MeshPool {
    pub(super) format: VertexFormat,
    pub(super) is_shared: bool,
    attributes: glium::VertexFormat,
    pub(super) vertices: PoolBuffer,
    pub(super) indices: PoolBuffer,
    pub index_type: IndexType,
}

impl MeshPool {
    /// Creates a pool without capacity.
    pub(super) fn new(format: VertexFormat, is_shared: bool) -> Result<Self> {
        let [float_count, max_float_count] = [format.get_vertex_size(), MAX_STRIDE].map(|size| size / size_of::<f32>());
        check_limit(float_count, max_float_count as u32, "floats", || "one vertex of the mesh".into())?;
        let index_type = if is_shared { IndexType::U16 } else { IndexType::U32 };
        Ok(Self {
            attributes: format.intern_attributes(),
            vertices: PoolBuffer::new(BufferType::ArrayBuffer, format.get_vertex_size()),
            indices: PoolBuffer::new(BufferType::ElementArrayBuffer, index_type.get_size()),
            format,
            is_shared,
            index_type,
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.vertices.ranges.used_length() == 0
    }

    pub(super) fn can_allocate(&self, counts: ElementCounts) -> bool {
        self.vertices.can_allocate(counts.vertices) && self.indices.can_allocate(counts.indices)
    }

    pub(super) fn reserve_elements(&mut self, context: &Rc<Context>, counts: ElementCounts) -> Result<()> {
        self.vertices.reserve_elements(context, counts.vertices)?;
        self.indices.reserve_elements(context, counts.indices)
    }

    /// Allocates and uploads `mesh`, which has at least one index. `scratch_bytes` is a scratch buffer.
    pub(super) fn insert_mesh(
        &mut self,
        context: &Rc<Context>,
        mesh: &MeshData,
        scratch_bytes: &mut Vec<u8>,
    ) -> Result<MeshRanges> {
        let counts = ElementCounts::from_mesh(mesh);
        self.reserve_elements(context, counts)?;
        let ranges = MeshRanges {
            vertices: self.vertices.allocate_elements(counts.vertices),
            indices: self.indices.allocate_elements(counts.indices),
        };
        let result = self.write_vertices(context, mesh, &ranges, scratch_bytes);
        let result = result.and_then(|()| self.write_indices(context, mesh, &ranges, scratch_bytes));
        if result.is_err() {
            self.free_ranges(ranges.clone());
        }
        result.map(|()| ranges)
    }

    pub(super) fn free_ranges(&mut self, ranges: MeshRanges) {
        self.vertices.ranges.free_range(ranges.vertices);
        self.indices.ranges.free_range(ranges.indices);
    }

    fn write_vertices(
        &mut self,
        context: &Rc<Context>,
        mesh: &MeshData,
        ranges: &MeshRanges,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let format = &self.format;
        let stride = self.vertices.stride;
        for first_vertex in (0..ranges.vertices.len()).step_by(UPLOAD_CHUNK_LENGTH) {
            bytes.resize(stride * UPLOAD_CHUNK_LENGTH.min(ranges.vertices.len() - first_vertex), 0);
            parallel::fill_chunks(bytes, INTERLEAVE_CHUNK_LENGTH * stride, |(chunk_index, output)| {
                format.interleave_vertices(mesh, first_vertex + chunk_index * INTERLEAVE_CHUNK_LENGTH, output, stride);
            });
            self.vertices.write_elements(context, ranges.vertices.start + first_vertex, bytes)?;
        }
        Ok(())
    }

    fn write_indices(
        &mut self,
        context: &Rc<Context>,
        mesh: &MeshData,
        ranges: &MeshRanges,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        for start in (0..ranges.indices.len()).step_by(UPLOAD_CHUNK_LENGTH) {
            bytes.resize(self.indices.stride * UPLOAD_CHUNK_LENGTH.min(ranges.indices.len() - start), 0);
            match &mesh.indices {
                Some(indices) => encode_indices(indices[start..].iter().copied(), self.index_type, bytes),
                None => encode_indices(start as u32.., self.index_type, bytes),
            }
            self.indices.write_elements(context, ranges.indices.start + start, bytes)?;
        }
        Ok(())
    }

    /// Completes the uploads of [`Self::insert_mesh`].
    pub(super) fn flush_writes(&mut self, context: &Rc<Context>) -> Result<()> {
        self.vertices.flush_writes(context)?;
        self.indices.flush_writes(context)
    }

    /// The bytes that `ranges` occupy.
    pub(super) fn compute_size(&self, ranges: &MeshRanges) -> usize {
        ranges.vertices.len() * self.vertices.stride + ranges.indices.len() * self.indices.stride
    }

    /// The vertices from `base_vertex` on. glium passes that offset to the draw call.
    pub fn get_vertex_source(&self, base_vertex: usize) -> Option<VerticesSource<'_>> {
        Some(VerticesSource::VertexBuffer(self.vertices.get_tail_slice(base_vertex)?, self.attributes, false))
    }

    pub fn get_index_slice(&self, first_index: usize, index_count: usize) -> Option<BufferAnySlice<'_>> {
        self.indices.get_slice(first_index, index_count)
    }
}

/// Fills `output` with the first of `indices`.
fn encode_indices(indices: impl Iterator<Item = u32>, index_type: IndexType, output: &mut [u8]) {
    if index_type == IndexType::U16 {
        output
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(indices)
            .for_each(|(bytes, index)| *bytes = (index as u16).to_ne_bytes());
    } else {
        output.as_chunks_mut().0.iter_mut().zip(indices).for_each(|(bytes, index)| *bytes = index.to_ne_bytes());
    }
}
