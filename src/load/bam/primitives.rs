//! Reads `Geom` and the subclasses of `GeomPrimitive`, and decomposes them into lists of points, lines or triangles.

use std::sync::Arc;

use super::objects::ObjectTable;
use super::vertices::{GeomVertexArrayData, NumericType, RowSelection, decode_integer};
use crate::asset::Primitive;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::load::error::{BamError, LoadResult};
use crate::load::geometry::{compact_indices, triangulate_fan, triangulate_strip};

pub struct GeomObject {
    pub vertex_data_id: ObjectId,
    primitive_ids: Vec<ObjectId>,
}

impl Field for GeomObject {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        Ok(Self { vertex_data_id: reader.read()?, primitive_ids: reader.read()? })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    LineStrips,
    Triangles,
    TriangleStrips,
    TriangleFans,
}

pub struct GeomPrimitive {
    topology: Topology,
    /// Whether the indices include adjacent vertices, for geometry shaders. They are left out.
    has_adjacency: bool,
    /// Whether flat shading takes the attributes of a triangle from its first vertex, instead of its last.
    has_first_vertex_attributes: bool,
    /// The rows of a primitive without an index array.
    first_row: u32,
    row_count: u32,
    index_type: NumericType,
    index_array_id: ObjectId,
    /// The position in the indices at which each strip or fan ends.
    ends: Arc<[u32]>,
}

impl GeomPrimitive {
    pub fn read_primitive(reader: &mut DatagramReader, topology: Topology, has_adjacency: bool) -> BamResult<Self> {
        const FLAT_FIRST_VERTEX: u8 = 2;
        let (shade_model, [first_row, row_count]): (u8, [u32; 2]) = reader.read()?;
        let (index_type, _usage_hint): (NumericType, u8) = reader.read()?;
        Ok(Self {
            topology,
            has_adjacency,
            has_first_vertex_attributes: shade_model == FLAT_FIRST_VERTEX,
            first_row,
            row_count,
            index_type,
            index_array_id: reader.read()?,
            ends: reader.read_shared_array()?,
        })
    }

    fn get_primitive(&self) -> Primitive {
        match self.topology {
            Topology::Points => Primitive::Points,
            Topology::Lines | Topology::LineStrips => Primitive::Lines,
            _ => Primitive::Triangles,
        }
    }

    fn read_indices(&self, objects: &ObjectTable, row_count: usize) -> LoadResult<Vec<u32>> {
        let Some(array) = objects.get_optional::<GeomVertexArrayData>(self.index_array_id)? else {
            // A count of -1 marks an indexed primitive.
            let count = self.row_count.cast_signed().max(0).cast_unsigned();
            let end = u64::from(self.first_row) + u64::from(count);
            if count > 0 && end > row_count as u64 {
                return Err(BamError::VertexIndex { index: end - 1, row_count }.into());
            }
            objects.context.reserve_memory(count as usize, size_of::<u32>())?;
            return Ok((self.first_row..self.first_row + count).collect());
        };
        let bytes = &objects.file_bytes[array.byte_range.clone()];
        let index_size = self.index_type.get_byte_count();
        objects.context.reserve_memory(bytes.len() / index_size, size_of::<u32>())?;
        Ok(match (index_size, objects.is_big_endian) {
            (2, false) => bytes.as_chunks().0.iter().map(|&index| u16::from_le_bytes(index).into()).collect(),
            (4, false) => bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index)).collect(),
            (_, is_big_endian) => {
                bytes.chunks_exact(index_size).map(|index| decode_integer(index, is_big_endian) as u32).collect()
            }
        })
    }

    /// Returns the indices as a list. Those of a triangle end with the vertex that flat shading uses.
    fn decompose(&self, objects: &ObjectTable, row_count: usize) -> LoadResult<Vec<u32>> {
        let mut indices = self.read_indices(objects, row_count)?;
        match (self.topology, self.has_adjacency) {
            (Topology::Lines, true) => {
                indices = indices.as_chunks().0.iter().flat_map(|&[_, a, b, _]| [a, b]).collect()
            }
            (Topology::Triangles, true) => indices = indices.into_iter().step_by(2).collect(),
            (Topology::Points | Topology::Lines | Topology::Triangles, _) => {}
            _ => {
                objects.context.reserve_memory(3 * indices.len() + self.ends.len(), size_of::<u32>())?;
                indices = self.decompose_strips(&indices)?;
            }
        }
        let primitive = self.get_primitive();
        indices.truncate(indices.len() - indices.len() % primitive.vertex_count());
        if self.has_first_vertex_attributes {
            indices.chunks_exact_mut(primitive.vertex_count()).for_each(|corners| corners.rotate_left(1));
        }
        Ok(indices)
    }

    fn decompose_strips(&self, indices: &[u32]) -> BamResult<Vec<u32>> {
        let restart_index = u32::MAX >> (32 - 8 * self.index_type.get_byte_count().min(4));
        let mut list = Vec::with_capacity(3 * indices.len());
        if self.topology == Topology::TriangleStrips && !self.has_adjacency {
            // These are joined by degenerate triangles, and Panda3D draws them as one strip.
            self.append_strip(indices, &mut list);
            return Ok(list);
        }
        let mut start = 0;
        for &end in self.ends.iter() {
            let mut strip =
                indices.get(start..end as usize).ok_or_else(|| BamError::invalid_value("end of a strip", end))?;
            // Strips are separated by a restart index, which Panda3D 1.8 did not write.
            if start > 0 && self.topology != Topology::TriangleFans {
                strip = strip.strip_prefix(&[restart_index]).unwrap_or(strip);
            }
            start = end as usize;
            match (self.topology, self.has_adjacency) {
                (Topology::LineStrips, false) => list.extend(strip.windows(2).flatten()),
                (Topology::LineStrips, true) => list.extend(strip.windows(4).flat_map(|window| &window[1..3])),
                (Topology::TriangleFans, _) => list.extend(triangulate_fan(strip).flatten()),
                _ => self.append_strip(&strip.iter().copied().step_by(2).collect::<Vec<_>>(), &mut list),
            }
        }
        Ok(list)
    }

    fn append_strip(&self, strip: &[u32], list: &mut Vec<u32>) {
        for (triangle_index, [a, b, c]) in triangulate_strip(strip).enumerate() {
            if a != b && b != c && c != a {
                let is_rotated = triangle_index % 2 == 1 && !self.has_first_vertex_attributes;
                list.extend(if is_rotated { [c, a, b] } else { [a, b, c] });
            }
        }
    }
}

impl GeomObject {
    /// Returns the indices of all primitives as one list, or `None` if there are none.
    pub fn collect_indices(
        &self,
        objects: &ObjectTable,
        row_count: usize,
    ) -> LoadResult<Option<(Primitive, Vec<u32>)>> {
        objects.context.reserve_memory(self.primitive_ids.len(), size_of::<GeomPrimitive>())?;
        let mut list: Option<(Primitive, Vec<u32>)> = None;
        for &primitive_id in &self.primitive_ids {
            let Some(source) = objects.get_optional::<GeomPrimitive>(primitive_id)? else { continue };
            let indices = source.decompose(objects, row_count)?;
            match &mut list {
                None => list = Some((source.get_primitive(), indices)),
                Some((primitive, all_indices)) if *primitive == source.get_primitive() => all_indices.extend(indices),
                Some(_) => return Err(BamError::Unsupported { feature: "a `Geom` with mixed primitive types" }.into()),
            }
        }
        Ok(list.filter(|(_, indices)| !indices.is_empty()))
    }
}

/// Returns the rows that `indices` uses, and makes `indices` refer to that selection. Many geoms may share one vertex
/// data, so the time is bounded by the index count, and not by `row_count`.
pub fn select_rows(indices: &mut [u32], row_count: usize) -> BamResult<RowSelection> {
    /// The ratio of the row range to the index count, above which sorting is faster than a table.
    const SPARSE_RATIO: usize = 16;
    let (min_row, max_row) = indices.iter().fold((u32::MAX, 0), |(min, max), &row| (min.min(row), max.max(row)));
    if max_row as usize >= row_count {
        return Err(BamError::VertexIndex { index: max_row.into(), row_count });
    }
    let range_length = (max_row - min_row) as usize + 1;
    if range_length / SPARSE_RATIO > indices.len() {
        return Ok(RowSelection::List(compact_indices(indices)));
    }
    if min_row > 0 {
        indices.iter_mut().for_each(|index| *index -= min_row);
    }
    let mut is_used = vec![false; range_length];
    indices.iter().for_each(|&index| is_used[index as usize] = true);
    if !is_used.contains(&false) {
        return Ok(RowSelection::Range(min_row..max_row + 1));
    }
    let mut rows = Vec::new();
    let mut new_indices = Vec::with_capacity(range_length);
    for (is_used, row) in is_used.into_iter().zip(min_row..=max_row) {
        new_indices.push(rows.len() as u32);
        if is_used {
            rows.push(row);
        }
    }
    indices.iter_mut().for_each(|index| *index = new_indices[*index as usize]);
    Ok(RowSelection::List(rows))
}
