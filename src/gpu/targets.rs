//! What a target needs besides its textures: a depth buffer, and multisampled storage to resolve from.

use std::rc::Rc;

use glium::CapabilitiesSource;
use glium::backend::Context;
use rustc_hash::FxHashMap;

use super::error::check_limit;
use super::framebuffers::Attachment;
use super::quirks;
use super::reversed_depth::{REVERSED_DEPTH_FORMAT, create_reversed_depth_buffer};
use super::stencil::create_depth_stencil_buffer;
use super::storage::{DEPTH_FORMAT, TextureStorage, convert_color_format};
use crate::asset::{AssetId, Format, TextureData, TextureKind, WeakAsset};
use crate::diagnostic::Result;
use crate::render::{Capabilities, RenderPassDescriptor};

/// The sample count that OpenGL 3.0 guarantees, for drivers that cannot be queried.
const BASELINE_SAMPLE_COUNT: u32 = 4;

/// The attachments that are drawn to instead of, or in addition to, a target's textures.
pub(super) struct TargetBuffers {
    size: [u32; 2],
    /// It may exceed the actual count.
    requested_sample_count: u32,
    /// One for each colour texture, or none without multisampling.
    pub multisampled_colors: Vec<Attachment>,
    pub depth: Option<Attachment>,
    pub is_depth_reversed: bool,
}

/// Returns the largest sample count that the driver supports for all of `formats` and for depth.
pub(super) fn query_max_sample_count(context: &Context, formats: &[Format]) -> u32 {
    let get_max_count = |format| {
        let format_info = context.get_capabilities().internal_formats_textures.get(&format);
        let counts = format_info.and_then(|info| info.multisamples.as_ref());
        counts.map_or(BASELINE_SAMPLE_COUNT, |counts| counts.iter().max().map_or(0, |count| count.unsigned_abs()))
    };
    let color_formats = formats.iter().map(|&format| convert_color_format(format).to_texture_format());
    let all_formats =
        color_formats.chain([DEPTH_FORMAT, REVERSED_DEPTH_FORMAT].map(|format| format.to_texture_format()));
    all_formats.map(get_max_count).fold(u32::MAX, u32::min)
}

/// Limits `requested_count` to what the driver supports for `formats`. Returns 0 if that is less than two.
fn clamp_sample_count(context: &Context, formats: &[Format], requested_count: u32) -> u32 {
    let sample_count = query_max_sample_count(context, formats).min(requested_count);
    if requested_count > 1 && sample_count < requested_count {
        log::warn!("the sample count {requested_count} is reduced to the driver's limit of {sample_count}");
    }
    if sample_count > 1 { sample_count } else { 0 }
}

impl TargetBuffers {
    /// With `has_depth_texture`, a depth buffer is created only for multisampling.
    pub fn new(
        context: &Rc<Context>,
        size: [u32; 2],
        formats: &[Format],
        requested_sample_count: u32,
        has_depth_texture: bool,
        is_depth_reversed: bool,
    ) -> Result<Self> {
        let sample_count = clamp_sample_count(context, formats, requested_sample_count);
        let create_attachment = |&format: &Format| {
            let storage = match sample_count {
                0 => TextureStorage::new(context, TextureKind::D2, [size[0], size[1], 1], format, 1)?,
                _ => TextureStorage::new_multisampled(context, size, format, sample_count)?,
            };
            let attachment = Attachment::new(&storage, 0);
            attachment.clear(context)?;
            Ok(attachment)
        };
        let multisampled_formats = if sample_count > 0 { formats } else { &[] };
        let multisampled_colors = multisampled_formats.iter().map(create_attachment).collect::<Result<_>>()?;
        let depth = if has_depth_texture && sample_count == 0 {
            None
        } else if is_depth_reversed {
            Some(create_reversed_depth_buffer(context, size, sample_count)?)
        } else {
            Some(create_attachment(&Format::Depth)?)
        };
        Ok(Self { size, requested_sample_count, multisampled_colors, depth, is_depth_reversed })
    }

    pub fn is_compatible(&self, size: [u32; 2], sample_count: u32, is_depth_reversed: bool) -> bool {
        self.size == size && self.requested_sample_count == sample_count && self.is_depth_reversed == is_depth_reversed
    }

    pub fn has_stencil(&self) -> bool {
        self.depth.as_ref().is_some_and(|depth| depth.storage.has_stencil())
    }

    /// Replaces the depth buffer, if there is one, by a cleared one with stencil bits, unless it has them.
    pub fn reserve_stencil(&mut self, context: &Rc<Context>) -> Result<()> {
        if let Some(depth) = self.depth.as_mut().filter(|depth| !depth.storage.has_stencil()) {
            let sample_count = depth.storage.as_any().get_samples().unwrap_or(0);
            *depth = create_depth_stencil_buffer(context, self.size, sample_count, self.is_depth_reversed)?;
        }
        Ok(())
    }

    pub fn is_multisampled(&self) -> bool {
        !self.multisampled_colors.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TargetKey {
    first_texture_id: AssetId,
    color_count: usize,
    has_depth_texture: bool,
}

struct CacheEntry {
    first_texture: WeakAsset<TextureData>,
    /// Those of the colour textures. Multisampled storage resolves only to its own format.
    formats: Vec<Format>,
    buffers: TargetBuffers,
}

/// The buffers of the targets that are alive.
#[derive(Default)]
pub(super) struct TargetCache {
    entries: FxHashMap<TargetKey, CacheEntry>,
    /// Whether this crate created the context.
    pub is_own_context: bool,
}

impl TargetCache {
    pub fn count_objects(&self) -> usize {
        let all_buffers = self.entries.values().map(|entry| &entry.buffers);
        all_buffers.map(|buffers| buffers.multisampled_colors.len() + usize::from(buffers.depth.is_some())).sum()
    }

    pub fn evict_dropped(&mut self) {
        self.entries.retain(|_, entry| entry.first_texture.is_alive());
    }

    /// Returns the buffers for a pass, or `None` if it has no colour texture.
    pub fn get_or_create(
        &mut self,
        context: &Rc<Context>,
        capabilities: &Capabilities,
        descriptor: &RenderPassDescriptor<'_>,
    ) -> Result<Option<&mut TargetBuffers>> {
        let colors = descriptor.color_textures;
        let Some(first_texture) = colors.first() else {
            return quirks::check_depth_only_support(context, self.is_own_context).map(|()| None);
        };
        let supports_multisampling = quirks::supports_multisampled_textures(self.is_own_context);
        let sample_count = if supports_multisampling { descriptor.sample_count } else { 0 };
        let [width, height, _] = first_texture.data().size;
        let has_depth_texture = descriptor.depth_texture.is_some();
        let key = TargetKey { first_texture_id: first_texture.id(), color_count: colors.len(), has_depth_texture };
        let is_depth_reversed = capabilities.shader_target.supports_reversed_depth;
        let iter_formats = || colors.iter().map(|color| color.data().format);
        let is_compatible = |entry: &CacheEntry| {
            entry.buffers.is_compatible([width, height], sample_count, is_depth_reversed)
                && (!entry.buffers.is_multisampled() || iter_formats().eq(entry.formats.iter().copied()))
        };
        if !self.entries.get(&key).is_some_and(is_compatible) {
            check_limit(colors.len(), capabilities.max_color_attachments, "colour textures", || {
                "the number of attachments".into()
            })?;
            let formats: Vec<Format> = iter_formats().collect();
            let buffers = TargetBuffers::new(
                context,
                [width, height],
                &formats,
                sample_count,
                has_depth_texture,
                is_depth_reversed,
            )?;
            self.entries.insert(key, CacheEntry { first_texture: first_texture.downgrade(), formats, buffers });
        }
        Ok(self.entries.get_mut(&key).map(|entry| &mut entry.buffers))
    }
}
