//! Copies of a pass's depth buffer, which soft particles sample while they are tested against the original.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use glium::backend::Context;
use rustc_hash::FxHashMap;

use super::framebuffers::{Attachment, FramebufferCache};
use super::reversed_depth::create_reversed_depth_buffer;
use super::stencil::create_depth_stencil_buffer;
use super::storage::TextureStorage;
use crate::asset::{Format, TextureKind};
use crate::diagnostic::Result;

/// A blit requires equal depth formats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BufferKey {
    size: [u32; 2],
    is_reversed: bool,
    has_stencil: bool,
}

/// The depth that a pass had drawn before its first soft particle.
pub(super) struct SceneDepth {
    pub copy: Attachment,
    /// The value of [`SCENE_DEPTH_SIGN`](crate::interface::names::particles::SCENE_DEPTH_SIGN).
    pub sign: f32,
}

/// The buffers of recent copies.
#[derive(Default)]
pub(super) struct SceneDepthCache {
    buffers: FxHashMap<BufferKey, Attachment>,
}

impl SceneDepthCache {
    pub fn count_objects(&self) -> usize {
        self.buffers.len()
    }

    /// Frees the buffers whose framebuffers were evicted.
    pub fn evict_idle(&mut self) {
        self.buffers.retain(|_, buffer| Rc::strong_count(&buffer.storage) > 1);
    }

    /// Copies `source`, resolving multisampling. The depth buffer of an application's own surface cannot be copied: with
    /// `None`, the result is a placeholder that disables fading.
    pub fn copy_depth(
        &mut self,
        context: &Rc<Context>,
        framebuffers: &mut FramebufferCache,
        source: Option<&Attachment>,
        is_reversed: bool,
    ) -> Result<SceneDepth> {
        let texture = source.map(|source| source.storage.as_any());
        let size = texture.map_or([1; 2], |texture| [texture.get_width(), texture.get_height().unwrap_or(1)]);
        let has_stencil = source.is_some_and(|source| source.storage.has_stencil());
        let copy = match self.buffers.entry(BufferKey { size, is_reversed, has_stencil }) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let buffer = match (has_stencil, is_reversed) {
                    (true, _) => create_depth_stencil_buffer(context, size, 0, is_reversed)?,
                    (false, true) => create_reversed_depth_buffer(context, size, 0)?,
                    (false, false) => Attachment::new(
                        &TextureStorage::new(context, TextureKind::D2, [size[0], size[1], 1], Format::Depth, 1)?,
                        0,
                    ),
                };
                entry.insert(buffer).clone()
            }
        };
        let Some(source) = source else {
            framebuffers.get_or_create(context, &copy.clone().into())?;
            return Ok(SceneDepth { copy, sign: 0.0 });
        };
        framebuffers.copy_attachment(context, source.clone(), copy.clone())?;
        Ok(SceneDepth { copy, sign: if is_reversed { -1.0 } else { 1.0 } })
    }
}
