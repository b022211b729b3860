//! Loading and animation, through the public API. Most files are written by the test that reads them.

mod animation;
mod bam;
mod bam_errors;
mod bam_writer;
#[path = "../common/mod.rs"]
mod common;
mod containers;
mod egg;
mod egg_groups;
mod egg_references;
mod gltf;
mod gltf_extensions;
mod gltf_materials;
mod gltf_rendering;
mod images;
mod invalid_files;
mod loader;
mod obj;
mod reload;
mod rendering;
mod support;
mod text_encodings;
mod texture_files;
mod texture_formats;
