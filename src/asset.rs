//! Meshes, textures, materials, skins and clips: plain data that is independent of the scene graph and of OpenGL.

mod clip;
pub(crate) mod color;
pub mod column_name;
mod convert;
mod flipped;
mod format;
mod handle;
mod id;
mod journal;
mod material;
mod mesh;
mod packed;
mod related;
mod shader_buffer;
mod shapes;
mod skin;
mod texture;

pub use clip::{Clip, ClipData};
pub(crate) use clip::{Interpolation, KeyframeSpan, Track, TrackProperty};
pub use format::Format;
pub(crate) use format::{Component, SampleType};
pub use handle::Asset;
pub(crate) use handle::{AssetData, WeakAsset};
pub(crate) use id::AssetId;
pub(crate) use journal::{JournalReader, get_epoch};
pub(crate) use material::MaterialFeatures;
pub use material::{Material, Shading};
pub(crate) use mesh::MAX_PATCH_SIZE;
pub use mesh::{Column, Mesh, MeshData, MorphTarget, Primitive};
pub(crate) use mesh::{MeshLayout, MeshLevels, Quantization};
#[cfg(feature = "obj")]
pub(crate) use mesh::{compute_vector_area, convert_to_normal};
pub use shader_buffer::{ShaderBuffer, ShaderBufferData};
pub(crate) use skin::{INFLUENCE_COLUMNS, JointIndexError, PoseBounds, Skin};
pub use texture::{Filter, Sampler, Texture, TextureData, TextureKind, Wrap};
#[cfg(any(feature = "dds", feature = "ktx2"))]
pub(crate) use {convert::flip_rows, format::BLOCK_SIZE};
