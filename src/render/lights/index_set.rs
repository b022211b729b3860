//! A set of light indices, stored as runs.
//!
//! The lights that one node enables have consecutive indices. So "all 10,000 except one" is two runs, on the CPU and
//! in the light buffer alike.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct IndexSet {
    /// The start and the exclusive end of each run, strictly ascending.
    boundaries: Vec<u32>,
}

impl IndexSet {
    pub fn boundaries(&self) -> &[u32] {
        &self.boundaries
    }

    pub fn is_empty(&self) -> bool {
        self.boundaries.is_empty()
    }

    pub fn contains(&self, index: u32) -> bool {
        self.boundaries.partition_point(|&boundary| boundary <= index) % 2 == 1
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.boundaries.as_chunks().0.iter().flat_map(|&[start, end]| start..end)
    }

    /// Returns the set with each index of `edits` present or absent, as its flag says. No index may occur twice.
    pub fn apply_edits(&self, edits: impl Iterator<Item = (u32, bool)>) -> Self {
        let toggled_indices = edits.filter(|&(index, is_present)| self.contains(index) != is_present);
        let mut toggles: Vec<u32> = toggled_indices.flat_map(|(index, _)| [index, index + 1]).collect();
        toggles.extend(&self.boundaries);
        toggles.sort_unstable();
        let uncancelled_toggles = toggles.chunk_by(u32::eq).filter(|equal_toggles| equal_toggles.len() % 2 == 1);
        Self { boundaries: uncancelled_toggles.map(|equal_toggles| equal_toggles[0]).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_split_and_merge_runs() {
        let all = IndexSet::default().apply_edits((0..100).map(|index| (index, true)));
        assert_eq!(all.boundaries(), [0, 100]);
        let edited = all.apply_edits([(7, false), (3, true), (100, true), (200, false)].into_iter());
        assert_eq!(edited.boundaries(), [0, 7, 8, 101]);
        assert!(edited.iter().eq((0..=100).filter(|&index| index != 7)));
        assert_eq!(edited.apply_edits([(7, true), (100, false)].into_iter()), all);
    }
}
