//! The device on OpenGL, through glium. Only this module and the application's window use either.
//!
//! Most objects here are resident copies of assets. One is created on first use, uploaded again when the asset's
//! revision changes, and freed in the first frame after the asset is dropped.

mod backdrop;
mod buffer_textures;
mod canvas;
mod capabilities;
mod commands;
mod compute;
mod compute_programs;
mod context;
mod depth_copy;
mod device;
mod device_selector;
mod error;
mod fast_paths;
mod framebuffers;
mod fullscreen;
mod meshes;
mod mipmaps;
mod program_interface;
mod program_store;
mod programs;
mod quirks;
mod raster;
mod raw;
mod readback;
mod renderer;
mod resources;
mod reversed_depth;
mod scene_depth;
mod shader_buffers;
mod shader_resources;
mod staging;
mod stencil;
mod storage;
mod targets;
mod texture_slots;
mod textures;
mod uniforms;
mod upload;

pub(crate) use canvas::Canvas;
pub(crate) use context::GlContext;
pub use device_selector::DeviceSelector;
pub use renderer::Renderer;
