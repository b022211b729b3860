//! The errors of the DDS and KTX2 readers.

/// Why a DDS or KTX2 file cannot be read.
#[derive(Debug, thiserror::Error)]
#[cfg_attr(not(all(feature = "dds", feature = "ktx2")), expect(dead_code, reason = "one reader is disabled"))]
pub(in crate::load) enum ContainerError {
    #[error("the file is truncated: it has {actual} bytes of texel data, expected {expected}")]
    Truncated { actual: u64, expected: u64 },
    #[error("the file has {actual} mip levels; the limit for its size is {max}")]
    LevelCount { actual: u32, max: u32 },
    #[error("mip level {level} has {actual} bytes, expected {expected}")]
    LevelSize { level: u32, actual: u64, expected: u64 },
    #[error("the cube map has {face_count} faces, expected 6; partial cube maps and arrays of them are not supported")]
    FaceCount { face_count: u64 },
    #[error("the faces of the cube map are {width}x{height}, expected a square")]
    CubeMapSize { width: u32, height: u32 },
    #[error("a 3D texture cannot have faces or layers")]
    VolumeArray,
    #[cfg(feature = "ktx2")]
    #[error("the KTX2 header is invalid, or the file is truncated: {0}")]
    Ktx2(ktx2::ParseError),
    #[cfg(feature = "ktx2")]
    #[error("the data format descriptor at byte {offset} has a block side of 256 texels, which no format has")]
    BlockSize { offset: usize },
    #[error("the texel format {name} is not supported")]
    UnsupportedFormat { name: String },
    #[error("the value `{value}` of `{key}` is not supported")]
    Metadata { key: &'static str, value: String },
    #[error("mip level {level} cannot be decompressed: {cause}")]
    Supercompression { level: u32, cause: String },
    #[error("the file has no Vulkan format, and no valid Basis Universal descriptor and codebooks")]
    BasisHeader,
    #[error("Basis Universal videos and 3D textures are not supported")]
    BasisKind,
    #[error("the Basis Universal data of mip level {level}, page {page} is invalid")]
    BasisData { level: u32, page: u32 },
}
