//! The progress counter of a model load.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The completed fraction of a load, in fixed point so that threads can add to it atomically.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress(Arc<AtomicU64>);

impl Progress {
    /// The fractions of the two longest phases. The remainder is file I/O and assembling the model.
    pub const TEXTURE_FRACTION: f32 = 0.45;
    pub const GEOMETRY_FRACTION: f32 = 0.45;
    const FIXED_POINT_ONE: f32 = (1u64 << 40) as f32;

    pub fn add_fraction(&self, fraction: f32) {
        self.0.fetch_add((fraction * Self::FIXED_POINT_ONE) as u64, Ordering::Relaxed);
    }

    pub fn get_fraction(&self) -> f32 {
        self.0.load(Ordering::Relaxed) as f32 / Self::FIXED_POINT_ONE
    }
}
