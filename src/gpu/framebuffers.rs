//! Attachments, and framebuffers that own them.
//!
//! glium's framebuffers borrow their attachments and allocate when they are created. These can be cached across frames.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use glium::backend::Context;
use glium::framebuffer::{ColorAttachment, DepthAttachment, SimpleFrameBuffer, StencilAttachment};
use glium::uniforms::MagnifySamplerFilter;
use glium::{BlitMask, BlitTarget, Rect, Surface};
use rustc_hash::FxHashMap;

use super::error::create_operation_error;
use super::storage::TextureStorage;
use crate::diagnostic::{Error, Result};

/// A double-buffered target uses each of its framebuffers in every other frame.
const MAX_IDLE_FRAMES: u8 = 2;

/// One image of a texture, to draw to or to copy from.
#[derive(Clone)]
pub(super) struct Attachment {
    pub storage: Rc<TextureStorage>,
    pub layer: u32,
    pub level: u32,
}

impl Attachment {
    /// The base level of a layer.
    pub fn new(storage: &Rc<TextureStorage>, layer: u32) -> Self {
        Self { storage: storage.clone(), layer, level: 0 }
    }

    pub fn as_color(&self) -> Result<ColorAttachment<'_>> {
        if self.storage.is_depth() {
            return Err(create_target_error(
                "a colour texture has `Format::Depth`; use `with_depth_texture` for depth",
            ));
        }
        if self.storage.is_integer() {
            return Err(create_target_error("a colour texture has an integer format, which only an image can write"));
        }
        self.storage.get_image(self.layer, self.level).map(ColorAttachment::Texture)
    }

    pub fn as_depth(&self) -> Result<DepthAttachment<'_>> {
        if !self.storage.is_depth() {
            return Err(create_target_error("its depth texture does not have `Format::Depth`"));
        }
        self.storage.get_image(self.layer, self.level).map(DepthAttachment::Texture)
    }

    /// The stencil bits of a depth buffer. They are attached separately, because glium needs OpenGL 4.5 to attach both.
    pub fn as_stencil(&self) -> Option<StencilAttachment<'_>> {
        self.storage.has_stencil().then(|| self.storage.get_image(0, 0).ok().map(StencilAttachment::Texture))?
    }

    /// Clears colour to zero, or depth to the far plane.
    pub fn clear(&self, context: &Rc<Context>) -> Result<()> {
        let depth = self.storage.is_depth().then_some(1.0);
        let color = depth.is_none().then_some((0.0, 0.0, 0.0, 0.0));
        let mut framebuffer = Framebuffer::from_attachments(context, self.clone().into())?;
        framebuffer.with_surface_mut(|surface| surface.clear(None, color, true, depth, None));
        Ok(())
    }

    fn to_hash_key(&self) -> impl Eq + Hash {
        (Rc::as_ptr(&self.storage), self.layer, self.level)
    }
}

impl PartialEq for Attachment {
    fn eq(&self, other: &Self) -> bool {
        self.to_hash_key() == other.to_hash_key()
    }
}

impl Eq for Attachment {}

impl Hash for Attachment {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.to_hash_key().hash(hasher);
    }
}

/// The attachments of one framebuffer: colour, depth, or both.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct AttachmentPair {
    pub color: Option<Attachment>,
    pub depth: Option<Attachment>,
}

impl From<Attachment> for AttachmentPair {
    fn from(attachment: Attachment) -> Self {
        if attachment.storage.is_depth() {
            Self { color: None, depth: Some(attachment) }
        } else {
            Self { color: Some(attachment), depth: None }
        }
    }
}

self_cell::self_cell!(
    pub(super) struct Framebuffer {
        owner: AttachmentPair,
        #[covariant]
        dependent: SimpleFrameBuffer,
    }
);

impl Framebuffer {
    pub fn from_attachments(context: &Rc<Context>, attachments: AttachmentPair) -> Result<Self> {
        Self::try_new(attachments, |attachments| {
            let result = match (&attachments.color, &attachments.depth) {
                (Some(color), Some(depth)) if let Some(stencil) = depth.as_stencil() => {
                    SimpleFrameBuffer::with_depth_and_stencil_buffer(
                        context,
                        color.as_color()?,
                        depth.as_depth()?,
                        stencil,
                    )
                }
                (None, Some(depth)) if let Some(stencil) = depth.as_stencil() => {
                    SimpleFrameBuffer::depth_and_stencil_only(context, depth.as_depth()?, stencil)
                }
                (Some(color), Some(depth)) => {
                    SimpleFrameBuffer::with_depth_buffer(context, color.as_color()?, depth.as_depth()?)
                }
                (Some(color), None) => SimpleFrameBuffer::new(context, color.as_color()?),
                (None, Some(depth)) => SimpleFrameBuffer::depth_only(context, depth.as_depth()?),
                (None, None) => return Err(create_target_error("it has no texture")),
            };
            result.map_err(create_target_error)
        })
    }

    pub fn as_surface(&self) -> &SimpleFrameBuffer<'_> {
        self.borrow_dependent()
    }

    pub fn with_surface_mut<T>(&mut self, action: impl FnOnce(&mut SimpleFrameBuffer<'_>) -> T) -> T {
        self.with_dependent_mut(|_, surface| action(surface))
    }

    /// Fills the only attachment of `destination` from one of the same size and format, resolving multisampling.
    pub fn blit_to(&self, destination: &Self) {
        let (width, height) = self.as_surface().get_dimensions();
        let source_rect = Rect { left: 0, bottom: 0, width, height };
        let destination_rect = BlitTarget { left: 0, bottom: 0, width: width as i32, height: height as i32 };
        let mask = if destination.borrow_owner().color.is_some() { BlitMask::color() } else { BlitMask::depth() };
        destination.as_surface().blit_buffers_from_simple_framebuffer(
            self.as_surface(),
            &source_rect,
            &destination_rect,
            MagnifySamplerFilter::Nearest,
            mask,
        );
    }
}

pub(super) fn create_target_error(cause: impl std::fmt::Display) -> Error {
    create_operation_error("draw to a target", cause)
}

struct CacheEntry {
    framebuffer: Framebuffer,
    idle_frame_count: u8,
}

/// The framebuffers of recent frames.
#[derive(Default)]
pub(super) struct FramebufferCache {
    entries: FxHashMap<AttachmentPair, CacheEntry>,
}

impl FramebufferCache {
    pub fn get_or_create(&mut self, context: &Rc<Context>, attachments: &AttachmentPair) -> Result<&mut Framebuffer> {
        if !self.entries.contains_key(attachments) {
            let framebuffer = Framebuffer::from_attachments(context, attachments.clone())?;
            self.entries.insert(attachments.clone(), CacheEntry { framebuffer, idle_frame_count: 0 });
        }
        let entry = self.entries.get_mut(attachments).expect("the entry was just inserted");
        entry.idle_frame_count = 0;
        Ok(&mut entry.framebuffer)
    }

    pub fn copy_attachment(
        &mut self,
        context: &Rc<Context>,
        source: Attachment,
        destination: Attachment,
    ) -> Result<()> {
        let [source, destination] = [source, destination].map(AttachmentPair::from);
        self.get_or_create(context, &source)?;
        self.get_or_create(context, &destination)?;
        self.entries[&source].framebuffer.blit_to(&self.entries[&destination].framebuffer);
        Ok(())
    }

    /// Call it once at the end of each frame.
    pub fn evict_idle(&mut self) {
        self.entries.retain(|_, entry| {
            entry.idle_frame_count += 1;
            entry.idle_frame_count <= MAX_IDLE_FRAMES
        });
    }
}
