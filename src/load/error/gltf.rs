//! The errors of the glTF reader. The element that contains the error is added by the caller.

/// Why a glTF or GLB file is invalid.
#[derive(Debug, thiserror::Error)]
pub enum GltfError {
    #[error("the file is truncated at {byte_count} bytes")]
    Truncated { byte_count: usize },
    #[error("GLB version {version} is not supported; expected version 2")]
    UnsupportedGlbVersion { version: usize },
    #[error("the file has no JSON chunk")]
    MissingJsonChunk,
    #[error("invalid JSON: {0}")]
    JsonSyntax(serde_json::Error),
    #[error("`asset.version` is missing, so the file is not glTF")]
    MissingVersion,
    #[error("glTF version {version} is not supported; expected 2.x")]
    UnsupportedVersion { version: String },
    #[error("`asset.minVersion` is {min_version}; only glTF 2.0 is supported")]
    UnsupportedMinVersion { min_version: String },
    #[error("the required extension `{name}` is not supported")]
    UnsupportedExtension { name: String },

    #[error(transparent)]
    Schema(serde_json::Error),
    #[error("{}: {source}", pointer[1..].replace('/', "."))]
    MemberSchema { pointer: String, source: serde_json::Error },
    #[error("`{array_name}` must be an array")]
    ExpectedArray { array_name: &'static str },
    #[error("`{member_name}` is missing")]
    MissingMember { member_name: &'static str },
    #[error("expected `{}` or `{}`", member_names[0], member_names[1])]
    MissingAlternatives { member_names: [&'static str; 2] },
    #[error("`{member_name}` has a value that glTF does not define")]
    InvalidEnumValue { member_name: &'static str },
    #[error("{array_name}[{index}] does not exist")]
    IndexOutOfRange { array_name: &'static str, index: usize },

    #[error("invalid data URI: {0}")]
    InvalidDataUri(base64::DecodeError),
    #[error(
        "{byte_length} bytes at offset {byte_offset} overrun buffers[{buffer_index}], which has {buffer_length} bytes"
    )]
    BufferOverrun { buffer_index: usize, byte_offset: usize, byte_length: usize, buffer_length: usize },
    #[error("the element size is {element_size} bytes, but the stride of bufferViews[{view_index}] is {stride}")]
    StrideTooSmall { view_index: usize, element_size: usize, stride: usize },
    #[error("{element_count} elements overrun bufferViews[{view_index}]")]
    ViewOverrun { view_index: usize, element_count: usize },
    #[error("sparse index {index} is out of range for {element_count} elements")]
    SparseIndexOutOfRange { index: u32, element_count: usize },
    #[error("accessors[{accessor_index}] has {actual_count} components, expected {expected_count}")]
    ComponentCount { accessor_index: usize, actual_count: usize, expected_count: usize },

    #[error("`{attribute_name}`, accessors[{accessor_index}], cannot have {component_count} components")]
    AttributeComponentCount { attribute_name: String, accessor_index: usize, component_count: usize },
    #[error("`{attribute_name}` has {element_count} elements, but there are {vertex_count} vertices")]
    AttributeLength { attribute_name: String, element_count: usize, vertex_count: usize },
    #[error("the indices, accessors[{accessor_index}], are not unsigned integer scalars")]
    InvalidIndexType { accessor_index: usize },
    #[error("vertex index {index} is out of range for {vertex_count} vertices")]
    VertexIndexOutOfRange { index: u32, vertex_count: usize },

    #[error("nodes[{child_index}] is a child of both nodes[{}] and nodes[{}]", parent_indices[0], parent_indices[1])]
    MultipleParents { child_index: usize, parent_indices: [usize; 2] },
    #[error("the ancestors of nodes[{node_index}] form a cycle")]
    NodeCycle { node_index: usize },
    #[error("the instance attributes have different element counts")]
    InstanceCountMismatch,
    #[error("the skin has {joint_count} joints, but {matrix_count} inverse bind matrices")]
    TooFewInverseBindMatrices { joint_count: usize, matrix_count: usize },
    #[error("`type` must be `directional`, `point` or `spot`")]
    InvalidLightType,

    #[error("the keyframe times, accessors[{accessor_index}], are empty, not finite or not in ascending order")]
    InvalidKeyframeTimes { accessor_index: usize },
    #[error("the sampler has {actual_count} output values, expected {expected_count}")]
    KeyframeValueCount { actual_count: usize, expected_count: usize },

    #[cfg(feature = "draco")]
    #[error("invalid Draco data: {0}")]
    InvalidDracoData(draco_core::DracoError),
    #[cfg(feature = "draco")]
    #[error("the Draco data has no attribute `{attribute_name}`")]
    MissingDracoAttribute { attribute_name: String },
    #[cfg(feature = "meshopt")]
    #[error("invalid meshopt data")]
    InvalidMeshoptData,
    #[cfg(feature = "meshopt")]
    #[error("meshopt mode `{mode}` cannot have {element_count} elements of {stride} bytes")]
    InvalidMeshoptMode { mode: String, element_count: usize, stride: usize },
    #[cfg(feature = "meshopt")]
    #[error("meshopt filter `{filter}` cannot have elements of {stride} bytes")]
    InvalidMeshoptFilter { filter: String, stride: usize },
}
