//! Decodes `EXT_meshopt_compression` and `KHR_meshopt_compression`.
//!
//! The decoder aborts the process on a stride or a count that is invalid for its mode, so both are validated first.

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use gltf::json::buffer::View;
use serde::Deserialize;

use super::buffers::Buffers;
use super::validation::map_elements_in_parallel;
use crate::load::context::LoadContext;
use crate::load::error::{GltfError, LoadResult};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeshoptExtension {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

/// Returns the bytes of each buffer view, or `None` for one that is not compressed.
pub fn decompress_views(context: &LoadContext, buffers: &Buffers, views: &[View]) -> LoadResult<Vec<Option<Vec<u8>>>> {
    map_elements_in_parallel("bufferViews", views, |view: &View| decompress_view(context, buffers, view))
}

fn decompress_view(context: &LoadContext, buffers: &Buffers, view: &View) -> LoadResult<Option<Vec<u8>>> {
    let mut extensions = view.extensions.iter().flat_map(|extensions| &extensions.others);
    let Some((_, extension_json)) = extensions.find(|(name, _)| name.ends_with("_meshopt_compression")) else {
        return Ok(None);
    };
    let MeshoptExtension { buffer, byte_offset, byte_length, byte_stride: stride, count: element_count, mode, filter } =
        MeshoptExtension::deserialize(extension_json).map_err(GltfError::Schema)?;
    let input = buffers.get_range(buffer, byte_offset, byte_length)?;
    context.reserve_memory(element_count, stride)?;
    let is_triangle_list = element_count.is_multiple_of(3);
    let decoded_bytes = match (mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => VERTEX_DECODERS[stride / 4 - 1](input, element_count),
        ("TRIANGLES", 2) if is_triangle_list => {
            meshopt::decode_index_buffer::<u16>(input, element_count).map(into_bytes)
        }
        ("TRIANGLES", 4) if is_triangle_list => {
            meshopt::decode_index_buffer::<u32>(input, element_count).map(into_bytes)
        }
        ("INDICES", 2) => meshopt::decode_index_sequence::<u16>(input, element_count).map(into_bytes),
        ("INDICES", 4) => meshopt::decode_index_sequence::<u32>(input, element_count).map(into_bytes),
        _ => return Err(GltfError::InvalidMeshoptMode { mode, element_count, stride }.into()),
    };
    let bytes = decoded_bytes.map_err(|_| GltfError::InvalidMeshoptData)?;
    Ok(Some(match (filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => bytes,
        ("OCTAHEDRAL", 4) => apply_filter(&bytes, meshopt::decode_filter_oct::<i8>),
        ("OCTAHEDRAL", 8) => apply_filter(&bytes, meshopt::decode_filter_oct::<i16>),
        ("QUATERNION", 8) => apply_filter(&bytes, meshopt::decode_filter_quat),
        ("EXPONENTIAL", 4..) => apply_filter(&bytes, meshopt::decode_filter_exp::<1>),
        ("COLOR", 4) => apply_filter(&bytes, meshopt::decode_filter_color::<i8>),
        ("COLOR", 8) => apply_filter(&bytes, meshopt::decode_filter_color::<i16>),
        (filter, _) => return Err(GltfError::InvalidMeshoptFilter { filter: filter.into(), stride }.into()),
    }))
}

fn into_bytes<T: Pod>(elements: Vec<T>) -> Vec<u8> {
    cast_slice(&elements).to_vec()
}

fn apply_filter<T: Pod>(bytes: &[u8], decode_filter: fn(&mut [T])) -> Vec<u8> {
    let mut elements = pod_collect_to_vec(bytes);
    decode_filter(&mut elements);
    into_bytes(elements)
}

/// The `meshopt` crate takes the stride from a type's size, so there is one type for each stride.
#[derive(Clone)]
struct Vertex<const WORD_COUNT: usize>([u32; WORD_COUNT]);

impl<const WORD_COUNT: usize> Default for Vertex<WORD_COUNT> {
    fn default() -> Self {
        Self([0; WORD_COUNT])
    }
}

fn decode_vertices<const WORD_COUNT: usize>(input: &[u8], vertex_count: usize) -> meshopt::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(vertex_count * WORD_COUNT * 4);
    for vertex in &meshopt::decode_vertex_buffer::<Vertex<WORD_COUNT>>(input, vertex_count)? {
        bytes.extend_from_slice(cast_slice(&vertex.0));
    }
    Ok(bytes)
}

type VertexDecoder = fn(&[u8], usize) -> meshopt::Result<Vec<u8>>;

macro_rules! instantiate_decoders {
    ($($word_count:literal)*) => { [$(decode_vertices::<$word_count>),*] };
}

/// Indexed by the stride in 32-bit words, minus one.
const VERTEX_DECODERS: [VertexDecoder; 64] = instantiate_decoders!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
    33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
);
