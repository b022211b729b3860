//! The interface between the renderer and a graphics API.

#[cfg(test)]
pub(super) mod recording;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::bind::ResourceBinding;
use super::mirrored_buffer::MirroredBuffer;
use super::raster::RasterState;
use super::stats::Stats;
use super::texture_arrays::TextureArray;
use crate::asset::{Asset, Mesh, Sampler, Texture, TextureData};
use crate::diagnostic::{Error, Result};
use crate::math::Row;
use crate::program::Program;
use crate::scene::{Pass, PassId, Target};

/// The attachments of a render pass, and how they are cleared. A pass without attachments draws to the window.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RenderPassDescriptor<'a> {
    pub color_textures: &'a [Texture],
    pub depth_texture: Option<&'a Texture>,
    /// The array layer or cube face of every attachment.
    pub layer: u32,
    /// Samples per pixel, or 0 for no multisampling.
    pub sample_count: u32,
    /// Left, bottom, width and height in pixels.
    pub viewport: [u32; 4],
    pub clear_color: Option<Row>,
    /// It applies to the stencil buffer too, if there is one.
    pub clears_depth: bool,
    /// Whether the pass samples one of its attachments, and so must read the contents from before the pass.
    pub has_feedback_loop: bool,
}

impl<'a> RenderPassDescriptor<'a> {
    pub(super) fn from_pass(pass: &'a Pass, viewport: [u32; 4]) -> Self {
        let target = pass.target.as_ref();
        Self {
            color_textures: target.map_or(&[], Target::colors),
            depth_texture: target.and_then(Target::depth),
            layer: pass.page,
            sample_count: target.map_or(0, Target::samples),
            viewport,
            clear_color: pass.get_clear_value(),
            clears_depth: pass.clear_depth,
            has_feedback_loop: false,
        }
    }

    /// A pass that clears and draws `viewport` in a layer of a depth texture.
    pub(super) fn from_depth_texture(texture: &'a Texture, layer: u32, viewport: [u32; 4]) -> Self {
        Self {
            color_textures: &[],
            depth_texture: Some(texture),
            layer,
            sample_count: 0,
            viewport,
            clear_color: None,
            clears_depth: true,
            has_feedback_loop: false,
        }
    }

    /// The colour textures, and then the depth texture.
    pub fn iter_attachments(&self) -> impl Iterator<Item = &'a Texture> + use<'a> {
        self.color_textures.iter().chain(self.depth_texture)
    }
}

/// The pipeline state and the resources that a range of [`DrawCommand`]s shares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawState<'a> {
    pub program: &'a Program,
    pub raster: RasterState,
    /// The values of the program's uniforms, each starting at its `first_row`.
    pub uniform_rows: &'a [Row],
    /// One texture for each of the program's samplers.
    pub textures: &'a [(Texture, Sampler)],
    /// The arrays that some of those textures are proxies of.
    pub arrays: &'a [ArrayBinding],
    /// One for each of the program's buffers and images.
    pub resources: &'a [ResourceBinding],
}

/// A compute program with its inputs, which are as in [`DrawState`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct DispatchState<'a> {
    pub program: &'a Program,
    pub uniform_rows: &'a [Row],
    pub textures: &'a [(Texture, Sampler)],
    pub resources: &'a [ResourceBinding],
}

/// A sampler that reads a texture array.
#[derive(Clone, Debug)]
pub(crate) struct ArrayBinding {
    pub sampler_index: usize,
    pub array: Rc<TextureArray>,
    /// The position of its layer among those in the instance data.
    pub layer_position: usize,
    /// Whether the sampler reads the linear view of each layer.
    pub is_linear: bool,
    /// Whether it reads each layer with its rows reversed.
    pub is_flipped: bool,
}

impl ArrayBinding {
    /// Converts the data of a layer's texture to what the sampler reads.
    pub fn apply_view(&self, data: &TextureData) -> TextureData {
        let data = if self.is_linear { data.to_linear_view() } else { data.clone() };
        if self.is_flipped { data.flip_vertically() } else { data }
    }
}

/// One instanced draw of one mesh.
#[derive(Clone, Debug)]
pub(crate) struct DrawCommand {
    pub mesh: Mesh,
    /// The index in the instance offset buffer of the first instance.
    pub first_instance: u32,
    pub instance_count: u32,
    /// The page of the instance buffer that holds the data of all these instances.
    pub instance_page: u32,
}

/// All the commands of a pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandList<'a> {
    /// Identifies the list across frames. The device's copy is freed when this handle is dropped.
    pub handle: &'a Asset<()>,
    /// Changes whenever `commands` does.
    pub revision: u64,
    pub commands: &'a [DrawCommand],
}

/// The failure of one command in a range. The commands before it were drawn, and those after it were not.
#[derive(Debug)]
pub(crate) struct CommandError {
    /// The index in the bound list.
    pub command_index: usize,
    pub error: Error,
}

/// The progress of a program's compilation.
#[derive(Clone, Debug)]
pub(crate) enum CompileStatus {
    Ready,
    /// The driver is still compiling. The renderer skips the program's draws, and polls again in the next frame.
    Pending,
    Failed(Error),
}

/// A graphics API for the duration of one frame.
pub(crate) trait Device {
    /// The window's width and height in pixels.
    fn get_window_size(&self) -> [u32; 2];

    /// Starts compiling `program` unless that was done before, and returns its status. Unless `may_defer`, it
    /// waits for the result.
    fn compile_program(&mut self, program: &Arc<Program>, may_defer: bool) -> CompileStatus;

    /// Starts a job that profilers show as `label`, and whose GPU time counts towards `pass`.
    fn begin_job(&mut self, pass: PassId, label: impl FnOnce() -> String);

    fn end_job(&mut self);

    /// Gives the attachments of `descriptor` a stencil buffer, unless they have one. That replaces their depth buffer,
    /// so it must precede the frame's first pass.
    fn reserve_stencil(&mut self, descriptor: &RenderPassDescriptor<'_>) -> Result<()>;

    /// Binds and clears the attachments of a pass.
    fn begin_pass(&mut self, descriptor: &RenderPassDescriptor<'_>) -> Result<()>;

    /// Whether the current pass stores 1 at the near plane and 0 at the far one, and clips depth to that range. Its
    /// depth texture still receives OpenGL's values. A pass with a depth texture alone is never reversed.
    fn is_depth_reversed(&self) -> bool {
        false
    }

    /// Uploads the dirty ranges of the two buffers that the pass's commands index, and binds them. An entry of
    /// `instance_offsets` is the first row of one instance within its page of `instance_data`.
    fn bind_instance_buffers(
        &mut self,
        instance_data: &mut MirroredBuffer<Row>,
        instance_offsets: &mut MirroredBuffer<i32>,
    ) -> Result<()>;

    /// Uploads the dirty ranges of the view's light buffer, and binds its first page for the current pass.
    fn bind_light_buffer(&mut self, rows: &mut MirroredBuffer<Row>) -> Result<()>;

    /// Binds the pass's commands, and uploads their meshes. A mesh's error is returned when its command is submitted.
    fn bind_commands(&mut self, list: CommandList<'_>) -> Result<()>;

    /// Draws a range of the bound commands in order, in as few calls as the device can, and counts those in `stats`. The
    /// program of `state` must be [`CompileStatus::Ready`].
    fn submit_commands(
        &mut self,
        state: &DrawState<'_>,
        commands: Range<usize>,
        stats: &mut Stats,
    ) -> Result<(), CommandError>;

    /// Runs `group_counts` work groups of a program that is [`CompileStatus::Ready`], outside any pass. All later work
    /// sees what it writes.
    fn dispatch_compute(&mut self, state: &DispatchState<'_>, group_counts: [u32; 3]) -> Result<()>;

    /// Copies the viewport of the current pass's first colour attachment to `backdrop`, which has the viewport's size.
    /// Unless the attachment `is_linear`, its colours are converted to linear radiance.
    fn copy_backdrop(&mut self, backdrop: &Texture, is_linear: bool) -> Result<()>;

    /// Ends the current pass and resolves multisampling, so that its attachments can be sampled.
    fn end_pass(&mut self) -> Result<()>;
}
