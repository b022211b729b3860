//! The renderer's calls for compute shaders, and for reading back what shaders have written.

use bytemuck::Pod;

use super::readback::read_texels;
use super::renderer::Renderer;
use super::resources::GpuResources;
use crate::asset::{ShaderBuffer, Texture};
use crate::diagnostic::{Error, Result};
use crate::interface::ShaderFeatures;
use crate::scene::Scene;
use crate::state::State;

impl Renderer {
    /// Whether shaders can have tessellation stages, which needs OpenGL 4.0.
    pub fn supports_tessellation(&self) -> bool {
        self.resources.capabilities.shader_features.contains(ShaderFeatures::TESSELLATION)
    }

    /// Whether shaders can have a compute stage, images and `buffer` blocks, which needs OpenGL 4.3.
    pub fn supports_compute(&self) -> bool {
        let features = ShaderFeatures::COMPUTE | ShaderFeatures::IMAGES | ShaderFeatures::BUFFER_BLOCKS;
        self.resources.capabilities.shader_features.contains(features)
    }

    /// Runs the compute shader of `state` once, as [`App::dispatch_compute`](crate::App::dispatch_compute) does. The
    /// nodes that its inputs name are those of `scene`.
    ///
    /// # Errors
    /// As for that method.
    pub fn dispatch_compute(&mut self, scene: &Scene, group_counts: [u32; 3], state: &State) -> Result<()> {
        self.run_outside_frame(|frame_renderer, device| {
            frame_renderer.dispatch_compute(group_counts, state, scene, device)
        })
    }

    /// Waits for the GPU, and reads the contents of `buffer` as values of `T`.
    ///
    /// # Errors
    /// If its size is not a multiple of that of `T`.
    pub fn read_buffer<T: Pod>(&mut self, buffer: &ShaderBuffer) -> Result<Vec<T>> {
        let GpuResources { context, raw_gl, shader_buffers, .. } = &mut self.resources;
        convert_bytes(&shader_buffers.make_resident(context, raw_gl, buffer)?.read_bytes()?)
    }

    /// Waits for the GPU, and reads the first mip level of `texture` as values of `T`. They are unconverted, in the
    /// layout of [`TextureData::levels`](crate::asset::TextureData::levels): page after page, bottom row first.
    ///
    /// # Errors
    /// If the level's size is not a multiple of that of `T`, or the texture exceeds the driver's limits.
    pub fn read_texels<T: Pod>(&mut self, texture: &Texture) -> Result<Vec<T>> {
        convert_bytes(&read_texels(&mut self.resources, texture)?)
    }
}

fn convert_bytes<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    if !bytes.len().is_multiple_of(size_of::<T>()) {
        return Err(Error::Invalid(format!("cannot read {} bytes as values of {} bytes", bytes.len(), size_of::<T>())));
    }
    Ok(bytemuck::pod_collect_to_vec(bytes))
}
