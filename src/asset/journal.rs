//! A ring buffer of recently edited or dropped asset ids, so that a cache need not poll each of its assets.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::AssetId;

/// The number of changes that are retained. A reader that has missed more must revalidate all of its assets.
const JOURNAL_CAPACITY: usize = 4096;

/// The change of epoch `n` is at index `n % JOURNAL_CAPACITY`.
static CHANGES: Mutex<[AssetId; JOURNAL_CAPACITY]> = Mutex::new([AssetId::FIRST; JOURNAL_CAPACITY]);
/// The total number of changes. It is incremented only while `CHANGES` is locked.
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// Returns a counter that is incremented whenever any asset is edited or dropped.
pub(crate) fn get_epoch() -> u64 {
    EPOCH.load(Ordering::Acquire)
}

pub(super) fn record_change(id: AssetId) {
    let mut changes = CHANGES.lock();
    changes[EPOCH.fetch_add(1, Ordering::Release) as usize % JOURNAL_CAPACITY] = id;
}

/// One reader's position in the process-wide journal.
#[derive(Debug, Default)]
pub(crate) struct JournalReader {
    read_epoch: u64,
    /// Scratch buffer for the result of `read_changes`.
    changed_ids: Vec<AssetId>,
}

impl JournalReader {
    /// Returns the distinct ids of the assets that may have been edited or dropped since the last call. If the journal
    /// has overflowed, these are all of `cached_ids`; otherwise they may include ids that are not in `cached_ids`.
    pub fn read_changes(&mut self, cached_ids: impl Iterator<Item = AssetId>) -> &[AssetId] {
        self.changed_ids.clear();
        if self.read_epoch != get_epoch() {
            let changes = CHANGES.lock();
            let unread_epochs = self.read_epoch..get_epoch();
            self.read_epoch = unread_epochs.end;
            if unread_epochs.end - unread_epochs.start <= JOURNAL_CAPACITY as u64 {
                self.changed_ids.extend(unread_epochs.map(|epoch| changes[epoch as usize % JOURNAL_CAPACITY]));
            } else {
                self.changed_ids.extend(cached_ids);
            }
            drop(changes);
            self.changed_ids.sort_unstable();
            self.changed_ids.dedup();
        }
        &self.changed_ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::Asset;

    #[test]
    fn a_reader_reports_edits_and_drops_even_after_journal_overflow() {
        for extra_change_count in [0, 2 * JOURNAL_CAPACITY] {
            let [edited_asset, dropped_asset] = [(); 2].map(Asset::from_prepared);
            let mut journal = JournalReader::default();
            let cached_ids = [edited_asset.id(), dropped_asset.id()];
            journal.read_changes(cached_ids.into_iter());
            edited_asset.store_prepared(().into());
            drop(dropped_asset);
            for _ in 0..extra_change_count {
                drop(Asset::from_prepared(()));
            }
            let changed_ids = journal.read_changes(cached_ids.into_iter());
            assert!(cached_ids.iter().all(|id| changed_ids.contains(id)));
        }
    }
}
