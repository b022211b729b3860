//! The offscreen framebuffer that an application draws to, with or without a window.
//!
//! A window is never drawn to directly: the canvas is blitted to it. So windowed and headless frames are identical, and
//! the sample count can change while the window is open.

use std::rc::Rc;

use glium::backend::Context;
use glium::uniforms::MagnifySamplerFilter;
use glium::{CapabilitiesSource, Rect, Surface};
use image::RgbaImage;

use super::device::CanvasAttachments;
use super::error::create_operation_error;
use super::framebuffers::{Attachment, AttachmentPair, Framebuffer};
use super::readback::read_color_layer;
use super::renderer::Renderer;
use super::storage::TextureStorage;
use super::targets::TargetBuffers;
use crate::asset::{Format, TextureKind};
use crate::diagnostic::Result;
use crate::scene::{FrameTime, Scene};

pub(crate) struct Canvas {
    context: Rc<Context>,
    size: [u32; 2],
    color_storage: Rc<TextureStorage>,
    buffers: TargetBuffers,
    /// The multisampled colour buffer if there is one, and otherwise `color_storage`.
    draw_color: Attachment,
    draw_framebuffer: Framebuffer,
    /// `color_storage` alone.
    resolve_framebuffer: Framebuffer,
}

impl Canvas {
    pub fn new(renderer: &Renderer, size: [u32; 2], sample_count: u32) -> Result<Self> {
        let context = renderer.resources.context.clone();
        let [width, height] = size;
        let max_size = context.get_capabilities().max_texture_size.unsigned_abs();
        if width.min(height) == 0 || width.max(height) > max_size {
            return Err(create_operation_error(
                &format!("draw an image of {width}x{height}"),
                format_args!("each side must be from 1 to the driver's limit of {max_size}"),
            ));
        }
        let color_storage = TextureStorage::new(&context, TextureKind::D2, [width, height, 1], Format::Rgba8, 1)?;
        let resolved_color = Attachment::new(&color_storage, 0);
        resolved_color.clear(&context)?;
        let buffers = TargetBuffers::new(
            &context,
            size,
            &[Format::Rgba8],
            sample_count,
            false,
            renderer.supports_reversed_depth(),
        )?;
        let draw_color = buffers.multisampled_colors.first().unwrap_or(&resolved_color).clone();
        let attachments = AttachmentPair { color: Some(draw_color.clone()), depth: buffers.depth.clone() };
        let draw_framebuffer = Framebuffer::from_attachments(&context, attachments)?;
        let resolve_framebuffer = Framebuffer::from_attachments(&context, resolved_color.into())?;
        Ok(Self { context, size, color_storage, buffers, draw_color, draw_framebuffer, resolve_framebuffer })
    }

    pub fn is_compatible(&self, renderer: &Renderer, size: [u32; 2], sample_count: u32) -> bool {
        self.buffers.is_compatible(size, sample_count, renderer.supports_reversed_depth())
    }

    /// Runs the scene's passes with the canvas as their window.
    pub fn draw(&mut self, renderer: &mut Renderer, scene: &mut Scene, time: FrameTime) -> Result<()> {
        let had_stencil = self.buffers.has_stencil();
        let attachments = CanvasAttachments { color: &self.draw_color, buffers: &mut self.buffers };
        let result = self
            .draw_framebuffer
            .with_surface_mut(|surface| renderer.draw_to_surface(scene, surface, time, Some(attachments)));
        if self.buffers.has_stencil() && !had_stencil {
            // This frees the replaced depth buffer.
            self.draw_framebuffer = Framebuffer::from_attachments(&self.context, self.draw_color.clone().into())?;
        }
        if self.buffers.is_multisampled() {
            self.draw_framebuffer.blit_to(&self.resolve_framebuffer);
        }
        result
    }

    /// Shows the last frame in the context's window, which has the same size.
    pub fn present(&self) -> Result<()> {
        let mut window = glium::Frame::new(self.context.clone(), self.size.into());
        // An sRGB clear leaves the conversion disabled, so that the blit copies the values unchanged.
        window.clear(Some(&Rect::default()), Some((0.0, 0.0, 0.0, 1.0)), true, None, None);
        self.resolve_framebuffer.as_surface().fill(&window, MagnifySamplerFilter::Nearest);
        window.finish().map_err(|cause| create_operation_error("present the frame", cause))
    }

    /// The last frame as a window would show it, so with opaque alpha.
    pub fn read_pixels(&self) -> Result<RgbaImage> {
        let mut image = read_color_layer(&self.color_storage, 0, Format::Rgba8)?.into_rgba8();
        for pixel in image.pixels_mut() {
            pixel[3] = u8::MAX;
        }
        Ok(image)
    }
}
