//! A set of texture stages.

/// Indices of texture stages, each below [`Self::CAPACITY`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StageSet(u64);

impl StageSet {
    pub const CAPACITY: u32 = u64::BITS;

    pub fn with_stage(self, stage_index: u32) -> Self {
        Self(self.0 | 1 << stage_index)
    }

    /// The indices in ascending order.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        (0..Self::CAPACITY).filter(move |stage_index| self.0 >> stage_index & 1 == 1)
    }

    /// The position of `stage_index` in [`iter`](Self::iter), if the set contains it.
    pub fn find_position(self, stage_index: u32) -> Option<usize> {
        self.iter().position(|member| member == stage_index)
    }
}
