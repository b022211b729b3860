//! The limits of the readers, and the errors for exceeding them. `docs/limits.md` lists them.

/// The size of one file, and the total size of the buffers or material libraries that a model refers to.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The decompressed size of a `.pz` or `.gz` file.
pub const MAX_DECOMPRESSED_BYTES: u64 = 1 << 29;
/// The decoded size of a model's vertices, indices, keyframes, names and tags.
pub const MAX_GEOMETRY_BYTES: u64 = 1 << 30;
/// The decoded size of a model's textures, or of the pages of one texture.
pub const MAX_TEXTURE_BYTES: u64 = 1 << 32;
/// The pixel count of an image: 16,384 by 16,384, or the same count at any aspect ratio.
pub const MAX_IMAGE_PIXELS: u64 = 1 << 28;
/// The page count of an array texture or a 3D texture.
pub const MAX_TEXTURE_PAGES: usize = 2048;
/// The node count of a model.
pub const MAX_NODES: usize = 1_000_000;
/// The vertex count of a polygon. Triangulating a concave polygon can take quadratic time.
pub const MAX_POLYGON_VERTICES: usize = 10_000;
/// The number of triangles that share a position in a mesh that needs tangents. Above it, they are generated in chunks.
pub const MAX_VERTEX_VALENCE: usize = 1024;
/// The attribute count of a glTF primitive.
pub const MAX_ATTRIBUTES: usize = 256;
/// The texture count of an egg polygon.
pub const MAX_POLYGON_TEXTURES: usize = 32;
/// The entry count of an egg `<Texture>` or `<Material>`, which is parsed again for each render state that uses it.
pub const MAX_DEFINITION_ENTRIES: usize = 256;
/// The nesting depth of an egg's `<File>` references.
pub const MAX_EGG_REFERENCE_DEPTH: usize = 16;
/// The number of files that are read for an egg's `<File>` references.
pub const MAX_EGG_REFERENCES: usize = 10_000;
/// The object count of a bam file.
pub const MAX_BAM_OBJECTS: usize = 4_000_000;
/// The depth of the nodes, the joints or the animation channels of a bam file.
pub const MAX_BAM_DEPTH: usize = 10_000;
/// The column count of a vertex format in a bam file. Each morph target has up to four columns.
pub const MAX_BAM_COLUMNS: usize = 4096;
/// The number of attributes in a render state of a bam file, plus the texture stages that they list.
pub const MAX_BAM_STATE_ENTRIES: usize = 256;
/// The number of material libraries that are read for an OBJ file.
#[cfg(feature = "obj")]
pub const MAX_MATERIAL_LIBRARIES: usize = 64;
/// The length of a statement in an OBJ or MTL file, with its continuation lines.
#[cfg(feature = "obj")]
pub const MAX_STATEMENT_BYTES: usize = 1 << 24;
/// The number of warnings about the statements of one OBJ or MTL file. The rest are only counted.
#[cfg(feature = "obj")]
pub const MAX_STATEMENT_WARNINGS: usize = 20;
/// The length of a path in an OBJ or MTL file. A longer one, which no system could open, is truncated.
#[cfg(feature = "obj")]
pub const MAX_REFERENCE_BYTES: usize = 4096;

/// The limit that a file exceeds.
#[derive(Debug, thiserror::Error)]
pub enum LimitError {
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    FileBytes,
    #[error("with `{reference}`, the referenced files total more than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    DataFileBytes { reference: String },
    #[error("the file decompresses to more than the limit of {} MiB", MAX_DECOMPRESSED_BYTES >> 20)]
    DecompressedBytes,
    #[error("the model needs more than the limit of {} MiB", MAX_GEOMETRY_BYTES >> 20)]
    GeometryBytes,
    #[error("the decoded images total {} MiB; the limit is {} MiB", byte_count >> 20, MAX_TEXTURE_BYTES >> 20)]
    TextureBytes { byte_count: u64 },
    #[error("the image is {width}x{height}; the limit is {MAX_IMAGE_PIXELS} pixels")]
    ImagePixels { width: u32, height: u32 },
    #[error("the texture has more than the limit of {MAX_TEXTURE_PAGES} pages")]
    TexturePages,
    #[error("the model has more than the limit of {MAX_NODES} nodes")]
    Nodes,
    #[error("a polygon has {vertex_count} vertices; the limit is {MAX_POLYGON_VERTICES}")]
    PolygonVertices { vertex_count: usize },
    #[error("the primitive has more than the limit of {MAX_ATTRIBUTES} attributes")]
    Attributes,
    #[error("the primitive has more than the limit of {MAX_POLYGON_TEXTURES} textures")]
    PolygonTextures,
    #[error("the texture or material has more than the limit of {MAX_DEFINITION_ENTRIES} entries")]
    DefinitionEntries,
    #[error("`<File>` references are nested deeper than the limit of {MAX_EGG_REFERENCE_DEPTH}")]
    EggReferenceDepth,
    #[error("the `<File>` references need more than the limit of {MAX_EGG_REFERENCES} files")]
    EggReferences,
    #[error("the file has more than the limit of {MAX_BAM_OBJECTS} objects")]
    BamObjects,
    #[error("objects are nested deeper than the limit of {MAX_BAM_DEPTH}")]
    BamDepth,
    #[error("a vertex format has more than the limit of {MAX_BAM_COLUMNS} columns")]
    BamColumns,
    #[error("a render state has more than the limit of {MAX_BAM_STATE_ENTRIES} attributes and texture stages")]
    BamStateEntries,
    #[cfg(feature = "obj")]
    #[error("the file refers to more than the limit of {MAX_MATERIAL_LIBRARIES} material libraries")]
    MaterialLibraries,
    #[cfg(feature = "obj")]
    #[error("the statement at line {line} is longer than the limit of {} MiB", MAX_STATEMENT_BYTES >> 20)]
    StatementBytes { line: u32 },
}

pub fn check_node_count(node_count: usize) -> Result<(), LimitError> {
    if node_count > MAX_NODES { Err(LimitError::Nodes) } else { Ok(()) }
}

pub fn check_page_count(page_count: usize) -> Result<(), LimitError> {
    if page_count > MAX_TEXTURE_PAGES { Err(LimitError::TexturePages) } else { Ok(()) }
}

pub fn check_file_size(byte_count: u64) -> Result<(), LimitError> {
    if byte_count > MAX_FILE_BYTES { Err(LimitError::FileBytes) } else { Ok(()) }
}

pub fn check_texture_size(byte_count: u64) -> Result<(), LimitError> {
    if byte_count > MAX_TEXTURE_BYTES { Err(LimitError::TextureBytes { byte_count }) } else { Ok(()) }
}

pub fn check_image_size(width: u32, height: u32) -> Result<(), LimitError> {
    let pixel_count = u64::from(width) * u64::from(height);
    if pixel_count > MAX_IMAGE_PIXELS { Err(LimitError::ImagePixels { width, height }) } else { Ok(()) }
}
