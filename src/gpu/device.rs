//! The [`Device`] for one frame: binds, clears and resolves the attachments of passes.

mod dispatch;
mod draw;
mod pass;

use std::ops::Range;
use std::sync::Arc;

use glium::uniforms::MagnifySamplerFilter;
use glium::{Rect, Surface};

use self::pass::{ActivePass, ClearValues, InstanceBufferIds, clear_viewport};
use super::backdrop::BackdropSource;
use super::error::create_operation_error;
use super::framebuffers::Attachment;
use super::resources::GpuResources;
use super::reversed_depth::{DepthResolve, get_far_depth};
use super::targets::TargetBuffers;
use crate::asset::{Format, Texture};
use crate::diagnostic::Result;
use crate::math::Row;
use crate::program::Program;
use crate::render::{
    CommandError, CommandList, CompileStatus, Device, DispatchState, DrawState, MirroredBuffer, RenderPassDescriptor,
    Stats,
};
use crate::scene::PassId;

/// The attachments of a window that is a canvas.
pub(super) struct CanvasAttachments<'a> {
    pub color: &'a Attachment,
    pub buffers: &'a mut TargetBuffers,
}

pub(super) struct GlDevice<'a, S> {
    resources: &'a mut GpuResources,
    window: &'a mut S,
    /// Once these have a stencil buffer, passes draw to them instead of to `window`.
    canvas: Option<CanvasAttachments<'a>>,
    /// Whether a pass of this frame uses the stencil buffer of `window` itself.
    uses_window_stencil: bool,
    pub allows_direct_draws: bool,
    pass: ActivePass,
}

impl<'a, S: Surface> GlDevice<'a, S> {
    pub fn new(resources: &'a mut GpuResources, window: &'a mut S, canvas: Option<CanvasAttachments<'a>>) -> Self {
        resources.texture_units.acquire();
        Self {
            resources,
            window,
            canvas,
            uses_window_stencil: false,
            allows_direct_draws: false,
            pass: ActivePass::default(),
        }
    }

    /// Clears the viewport of the current pass's first colour attachment and its depth buffer. Without a stencil buffer,
    /// the stencil value is ignored.
    fn clear_primary_attachments(&mut self, mut values: ClearValues) -> Result<()> {
        let GpuResources { context, framebuffers, stencil_mask_reset, .. } = &mut *self.resources;
        let viewport = self.pass.viewport;
        let Some(depth_attachment) = &self.pass.depth_attachment else {
            values.stencil = values.stencil.filter(|_| self.uses_window_stencil);
            if values.stencil.is_some() {
                stencil_mask_reset.reset_write_mask(context, self.window)?;
            }
            clear_viewport(self.window, viewport, values);
            return Ok(());
        };
        values.stencil = values.stencil.filter(|_| depth_attachment.storage.has_stencil());
        framebuffers.get_or_create(context, &self.pass.get_primary_attachments())?.with_surface_mut(|surface| {
            if values.stencil.is_some() {
                stencil_mask_reset.reset_write_mask(context, surface)?;
            }
            clear_viewport(surface, viewport, values);
            Ok(())
        })
    }

    /// Makes the texture's contents its back buffer, which the pass samples, and gives the pass a copy to draw to.
    /// `overwritten_layer` need not be copied.
    fn swap_back_buffer(&mut self, texture: &Texture, overwritten_layer: Option<u32>) -> Result<()> {
        let GpuResources { context, textures, framebuffers, .. } = &mut *self.resources;
        let resident = textures.make_resident(context, texture)?;
        let new_storage = resident.take_or_create_back_buffer(context)?;
        for layer in (0..new_storage.get_layer_count()).filter(|&layer| Some(layer) != overwritten_layer) {
            let source = Attachment::new(&resident.storage, layer);
            framebuffers.copy_attachment(context, source, Attachment::new(&new_storage, layer))?;
        }
        resident.swap_storage(new_storage);
        Ok(())
    }

    /// Copies each attachment of the pass that is not the storage of its texture to that texture.
    fn resolve_attachments(&mut self) -> Result<()> {
        let GpuResources { context, textures, framebuffers, texture_units, reversed_depths, .. } = &mut *self.resources;
        let attachments = self.pass.color_attachments.iter().chain(&self.pass.depth_attachment);
        for (attachment, texture) in attachments.zip(&self.pass.textures) {
            let destination = Attachment::new(&textures.get_resident(texture).storage, self.pass.layer);
            let is_depth_reversed = self.pass.is_depth_reversed;
            let is_depth = self.pass.depth_attachment.as_ref() == Some(attachment);
            if is_depth && (is_depth_reversed || attachment.storage.has_stencil()) {
                let resolve = DepthResolve { source: attachment, is_depth_reversed, texture, destination };
                reversed_depths.resolve_depth(context, framebuffers, texture_units, resolve)?;
            } else if destination != *attachment {
                framebuffers.copy_attachment(context, attachment.clone(), destination)?;
            }
        }
        Ok(())
    }
}

impl<S: Surface> Device for GlDevice<'_, S> {
    fn get_window_size(&self) -> [u32; 2] {
        self.window.get_dimensions().into()
    }

    fn compile_program(&mut self, program: &Arc<Program>, may_defer: bool) -> CompileStatus {
        self.resources.compile_program(program, may_defer)
    }

    fn begin_job(&mut self, pass: PassId, label: impl FnOnce() -> String) {
        if let Some(profiler) = &mut self.resources.profiler {
            profiler.begin_job(pass, &label());
        }
    }

    fn end_job(&mut self) {
        if let Some(profiler) = &mut self.resources.profiler {
            profiler.end_job();
        }
    }

    fn reserve_stencil(&mut self, descriptor: &RenderPassDescriptor<'_>) -> Result<()> {
        let GpuResources { context, capabilities, targets, reversed_depths, .. } = &mut *self.resources;
        if let Some(buffers) = targets.get_or_create(context, capabilities, descriptor)? {
            if let Some(texture) = descriptor.depth_texture {
                reversed_depths.reserve_stencil(context, texture, descriptor.layer, buffers.is_depth_reversed)?;
            }
            return buffers.reserve_stencil(context);
        }
        match &mut self.canvas {
            Some(canvas) => canvas.buffers.reserve_stencil(context),
            None if self.window.has_stencil_buffer() => {
                self.uses_window_stencil = true;
                Ok(())
            }
            None => Err(create_operation_error("apply `set_stencil`", "the surface has no stencil buffer")),
        }
    }

    fn begin_pass(&mut self, descriptor: &RenderPassDescriptor<'_>) -> Result<()> {
        let [left, bottom, width, height] = descriptor.viewport;
        let viewport = Rect { left, bottom, width, height };
        let is_depth_reversed = match descriptor.iter_attachments().next() {
            None => self.canvas.as_ref().is_some_and(|canvas| canvas.buffers.is_depth_reversed),
            Some(_) if descriptor.color_textures.is_empty() => false,
            Some(_) => self.resources.capabilities.shader_target.supports_reversed_depth,
        };
        let mut clear_values = ClearValues {
            color: descriptor.clear_color,
            depth: descriptor.clears_depth.then_some(get_far_depth(is_depth_reversed)),
            stencil: descriptor.clears_depth.then_some(0),
        };
        self.pass = ActivePass {
            is_depth_reversed,
            textures: descriptor.iter_attachments().cloned().collect(),
            layer: descriptor.layer,
            viewport,
            ..ActivePass::default()
        };
        if self.pass.textures.is_empty() {
            if let Some(canvas) = self.canvas.as_ref().filter(|canvas| canvas.buffers.has_stencil()) {
                self.pass.color_attachments.push(canvas.color.clone());
                self.pass.depth_attachment.clone_from(&canvas.buffers.depth);
            }
            return self.clear_primary_attachments(clear_values);
        }
        for texture in descriptor.iter_attachments() {
            self.resources.textures.make_resident(&self.resources.context, texture)?;
            if descriptor.has_feedback_loop {
                let is_depth = Some(texture) == descriptor.depth_texture;
                let is_cleared = if is_depth { descriptor.clears_depth } else { descriptor.clear_color.is_some() };
                let covers_texture = texture.data().size[..2] == [width, height];
                self.swap_back_buffer(texture, (is_cleared && covers_texture).then_some(descriptor.layer))?;
            }
        }

        let GpuResources { context, capabilities, targets, textures, reversed_depths, .. } = &mut *self.resources;
        let pass = &mut self.pass;
        let buffers = targets.get_or_create(context, capabilities, descriptor)?.map(|buffers| &*buffers);
        let attach_texture = |texture| Attachment::new(&textures.get_resident(texture).storage, descriptor.layer);
        let private_depth = buffers.and_then(|buffers| buffers.depth.clone());
        pass.depth_attachment = match (private_depth, descriptor.depth_texture) {
            (None, Some(texture)) if is_depth_reversed || reversed_depths.has_stencil(texture, descriptor.layer) => {
                Some(reversed_depths.get_or_create(context, texture, descriptor.layer)?)
            }
            (private_depth, texture) => private_depth.or_else(|| texture.map(attach_texture)),
        };
        pass.color_attachments = match buffers.filter(|buffers| buffers.is_multisampled()) {
            Some(buffers) => buffers.multisampled_colors.iter().cloned().collect(),
            None => descriptor.color_textures.iter().map(attach_texture).collect(),
        };

        clear_values.color = clear_values.color.filter(|_| !pass.color_attachments.is_empty());
        self.clear_primary_attachments(clear_values)?;
        if clear_values.color.is_some() {
            let zero_color = ClearValues { color: Some([0.0; 4]), ..ClearValues::default() };
            for attachment in &self.pass.color_attachments[1..] {
                (self.resources.framebuffers)
                    .get_or_create(&self.resources.context, &attachment.clone().into())?
                    .with_surface_mut(|surface| clear_viewport(surface, viewport, zero_color));
            }
        }
        Ok(())
    }

    fn is_depth_reversed(&self) -> bool {
        self.pass.is_depth_reversed
    }

    fn bind_instance_buffers(
        &mut self,
        instance_data: &mut MirroredBuffer<Row>,
        instance_offsets: &mut MirroredBuffer<i32>,
    ) -> Result<()> {
        self.pass.instance_buffers =
            Some(InstanceBufferIds { data: instance_data.handle.id(), offsets: instance_offsets.handle.id() });
        let GpuResources { context, raw_gl, capabilities, float_buffers, integer_buffers, .. } = &mut *self.resources;
        float_buffers.upload_changes(context, raw_gl, instance_data, capabilities.buffer_page_length)?;
        integer_buffers.upload_changes(context, raw_gl, instance_offsets, capabilities.buffer_page_length)
    }

    fn bind_light_buffer(&mut self, rows: &mut MirroredBuffer<Row>) -> Result<()> {
        self.pass.light_buffer = Some(rows.handle.id());
        let GpuResources { context, raw_gl, capabilities, float_buffers, .. } = &mut *self.resources;
        float_buffers.upload_changes(context, raw_gl, rows, capabilities.buffer_page_length)
    }

    fn bind_commands(&mut self, list: CommandList<'_>) -> Result<()> {
        self.pass.command_list = Some(list.handle.id());
        let GpuResources { context, capabilities, meshes, commands, .. } = &mut *self.resources;
        commands.make_resident(context, capabilities, meshes, list)
    }

    fn submit_commands(
        &mut self,
        state: &DrawState<'_>,
        commands: Range<usize>,
        stats: &mut Stats,
    ) -> Result<(), CommandError> {
        self.draw_commands(state, commands, stats)
    }

    fn dispatch_compute(&mut self, state: &DispatchState<'_>, group_counts: [u32; 3]) -> Result<()> {
        dispatch::dispatch_compute(self.resources, state, group_counts)
    }

    fn copy_backdrop(&mut self, backdrop: &Texture, is_linear: bool) -> Result<()> {
        self.end_direct_draws();
        let GpuResources { context, textures, framebuffers, texture_units, backdrop_copier, .. } = &mut *self.resources;
        let staging = match (self.pass.textures.first(), self.pass.color_attachments.first()) {
            (None, _) => {
                let size = self.window.get_dimensions().into();
                let staging = backdrop_copier.get_or_create_staging(context, size, Format::Rgba8)?;
                let framebuffer = framebuffers.get_or_create(context, &staging.clone().into())?;
                self.window.fill(framebuffer.as_surface(), MagnifySamplerFilter::Nearest);
                staging
            }
            (Some(texture), Some(attachment)) => {
                let data = texture.data();
                let staging =
                    backdrop_copier.get_or_create_staging(context, [data.size[0], data.size[1]], data.format)?;
                framebuffers.copy_attachment(context, attachment.clone(), staging.clone())?;
                staging
            }
            // The pass writes only depth.
            (Some(_), None) => return Ok(()),
        };
        let destination = Attachment::new(&textures.make_resident(context, backdrop)?.storage, 0);
        textures.invalidate_mipmaps(backdrop);
        let source = BackdropSource { staging: &staging, viewport: self.pass.viewport, is_linear };
        backdrop_copier.convert_to_linear(
            context,
            texture_units,
            &source,
            framebuffers.get_or_create(context, &destination.into())?,
        )
    }

    fn end_pass(&mut self) -> Result<()> {
        self.end_direct_draws();
        let result = self.resolve_attachments();
        for texture in &std::mem::take(&mut self.pass).textures {
            self.resources.textures.invalidate_mipmaps(texture);
        }
        result
    }
}
