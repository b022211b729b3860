//! Loads models, textures and shaders: the search path, the file format readers, caching and hot reload.
//!
//! Every reader converts to the engine's conventions: Z is up, and v = 0 is the bottom row of an image.
//!
//! A module above this one adds a kind of asset by implementing `AssetDescriptor` and calling `Loader::load_cached`,
//! which provides caching and hot reload.

mod background;
mod bam;
mod cache;
mod clip_builder;
mod compression;
mod context;
mod datagram;
mod egg;
mod error;
mod geometry;
mod gltf;
mod images;
mod limits;
mod loader;
mod models;
#[cfg(feature = "obj")]
mod obj;
mod panda_images;
mod progress;
mod search;
mod shader_groups;
mod shaders;
mod source;
mod surface;
mod tangents;
mod textures;
mod watch;

pub use self::background::Loading;
pub(crate) use self::cache::AssetDescriptor;
pub(crate) use self::context::LoadContext;
pub(crate) use self::images::check_image_format;
pub use self::loader::Loader;
pub(crate) use self::shaders::{SUFFIXES as SHADER_SUFFIXES, ShaderFile, is_cg};
pub(crate) use self::source::FileSource;
