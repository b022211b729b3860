//! Process-wide asset identifiers.

use std::sync::atomic::{AtomicU64, Ordering};

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// A process-wide asset identifier. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AssetId(pub(super) u64);

impl AssetId {
    pub(super) const FIRST: Self = Self(0);

    /// Maps the id to an index below `bucket_count`.
    pub fn get_bucket_index(self, bucket_count: usize) -> usize {
        self.0 as usize % bucket_count
    }

    pub fn allocate() -> Self {
        Self(NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }
}
