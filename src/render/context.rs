//! The state that all render scenes and draw lists of a renderer share.

use rustc_hash::FxHashSet;

use super::capabilities::Capabilities;
use super::fast_path::FastPath;
use super::layering::{LayerAssigner, ShapeTokens};
use super::state_interner::StateInterner;
use super::stats::Stats;
use super::texture_arrays::TextureArrays;
use super::upload_budget::UploadBudget;
use crate::diagnostic::{Error, Result};
use crate::program::Linker;
use crate::scene::FrameTime;

/// Render scenes and draw lists that no job has used for this many frames are evicted.
const MAX_IDLE_FRAMES: u64 = 60;

/// The switches of one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameOptions {
    pub is_batching_enabled: bool,
    pub is_occlusion_culling_enabled: bool,
    /// Whether renderables that were never drawn may be left out while their program compiles or their assets wait
    /// for upload.
    pub allows_incomplete_frame: bool,
}

/// The caches and per-frame values that every phase of a frame uses.
pub(super) struct RenderContext {
    pub capabilities: Capabilities,
    pub interner: StateInterner,
    pub linker: Linker,
    pub texture_arrays: TextureArrays,
    shape_tokens: ShapeTokens,
    pub is_batching_enabled: bool,
    /// Whether the draw list being updated may leave out renderables whose program or assets are not ready.
    pub may_defer_renderables: bool,
    pub upload_budget: UploadBudget,
    pub time: FrameTime,
    /// The number of frames that this renderer has begun.
    pub frame_index: u64,
    pub stats: Stats,
    pub errors: FrameErrors,
}

impl RenderContext {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            interner: StateInterner::default(),
            linker: Linker::new(capabilities.shader_target),
            texture_arrays: TextureArrays::new(capabilities),
            shape_tokens: ShapeTokens::default(),
            is_batching_enabled: true,
            may_defer_renderables: false,
            upload_budget: UploadBudget::default(),
            time: FrameTime::default(),
            frame_index: 0,
            stats: Stats::default(),
            errors: FrameErrors::default(),
        }
    }

    /// Returns `None` if batching or texture arrays are disabled.
    pub fn get_layer_assigner(&mut self) -> Option<LayerAssigner<'_>> {
        let is_enabled = self.is_batching_enabled && self.capabilities.allows_fast_path(FastPath::TextureArrays);
        let Self { texture_arrays: arrays, shape_tokens, interner, linker, .. } = self;
        is_enabled.then_some(LayerAssigner { arrays, shape_tokens, interner, linker })
    }

    /// Whether a cache entry that was last used in this frame should be evicted.
    pub fn is_expired(&self, last_used_frame: u64) -> bool {
        self.frame_index - last_used_frame > MAX_IDLE_FRAMES
    }
}

/// Collects the errors of a frame. An error that recurs in every frame is logged once.
#[derive(Default)]
pub(super) struct FrameErrors {
    first_error: Option<Error>,
    logged_messages: FxHashSet<String>,
}

impl FrameErrors {
    /// Bounds the memory of `logged_messages`.
    const MAX_LOGGED_MESSAGES: usize = 1024;

    pub fn report_error(&mut self, error: &Error) {
        if self.logged_messages.len() == Self::MAX_LOGGED_MESSAGES {
            self.logged_messages.clear();
        }
        let is_new = self.logged_messages.insert(error.to_string());
        if is_new {
            log::error!("{error}");
        }
        self.first_error.get_or_insert_with(|| error.clone());
    }

    /// Returns the first error since the last call.
    pub fn take_result(&mut self) -> Result<()> {
        self.first_error.take().map_or(Ok(()), Err)
    }
}
