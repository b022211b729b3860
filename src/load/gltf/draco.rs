//! Decodes `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use serde::Deserialize;

use super::accessors::{DecompressedAttributes, DecompressedPrimitive, GltfData};
use super::document::{Attributes, Primitive};
use super::validation::read_member;
use crate::load::error::{GltfError, LoadResult};
use crate::load::limits;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DracoExtension {
    buffer_view: usize,
    /// The values are Draco's attribute ids, not accessor indices.
    attributes: Attributes,
}

/// Returns `None` if the primitive is not compressed.
pub fn decompress_primitive(data: &GltfData, primitive: &Primitive) -> LoadResult<Option<DecompressedPrimitive>> {
    let Some(extension) = read_member::<DracoExtension>(&primitive.extensions, "/KHR_draco_mesh_compression")? else {
        return Ok(None);
    };
    let mut input_buffer =
        DecoderBuffer::new(data.get_view_bytes(extension.buffer_view)?).with_limits(make_decode_limits());
    let mut mesh = draco_core::Mesh::new();
    MeshDecoder::new().decode(&mut input_buffer, &mut mesh).map_err(GltfError::InvalidDracoData)?;

    data.context.reserve_memory(mesh.num_faces(), size_of::<[u32; 3]>())?;
    let indices = mesh.faces().iter().flatten().map(|point| point.0).collect();
    let vertex_count = mesh.num_points();
    let mut attributes = DecompressedAttributes::new();
    for (attribute_name, draco_id) in extension.attributes {
        let Some(&accessor_index) = primitive.attributes.get(&attribute_name) else { continue };
        let component_count = data.get_format(accessor_index)?.component_count;
        let Some(attribute) = u32::try_from(draco_id).ok().and_then(|id| mesh.attribute_by_unique_id(id)) else {
            return Err(GltfError::MissingDracoAttribute { attribute_name }.into());
        };
        data.context.reserve_memory(vertex_count, component_count * size_of::<f32>())?;
        attributes.insert(attribute_name, attribute.read_f32s(vertex_count, component_count));
    }
    Ok(Some(DecompressedPrimitive { vertex_count, indices, attributes }))
}

fn make_decode_limits() -> DecodeLimits {
    let max_element_count = limits::MAX_GEOMETRY_BYTES / size_of::<[f32; 3]>() as u64;
    DecodeLimits::default()
        .with_max_points(max_element_count)
        .with_max_faces(max_element_count)
        .with_max_decoded_bytes(limits::MAX_GEOMETRY_BYTES)
}
