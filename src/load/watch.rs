//! Detects that a file has changed, and that the write has finished.
//!
//! A file is identified by its path and polled a few times a second. Detection therefore works whether an editor
//! overwrites the file, renames another over it or replaces its directory, and also on a network share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The time between polls, which is also how long a file must be unmodified before it is reloaded.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FileVersion {
    modification_time: Option<SystemTime>,
    byte_count: u64,
}

/// `None` if the file does not exist.
fn read_version(path: &Path) -> Option<FileVersion> {
    let metadata = fs::metadata(path).ok()?;
    Some(FileVersion { modification_time: metadata.modified().ok(), byte_count: metadata.len() })
}

/// The result of polling a file. The status of several files is the maximum of their statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FileStatus {
    /// The file is at the version that was loaded.
    Unchanged,
    /// The file has changed since it was loaded, but not since the previous poll.
    Changed,
    /// The file has changed since the previous poll, and may be partially written.
    Changing,
}

/// A file that an asset depends on.
#[derive(Debug)]
pub(super) struct WatchedFile {
    pub path: PathBuf,
    loaded_version: Option<FileVersion>,
    polled_version: Option<FileVersion>,
}

impl WatchedFile {
    /// Call this before reading the file, so that a write in between counts as a change.
    pub fn new(path: &Path) -> Self {
        let version = read_version(path);
        Self { path: path.to_owned(), loaded_version: version, polled_version: version }
    }

    pub fn poll_status(&mut self) -> FileStatus {
        let current_version = read_version(&self.path);
        let previous_version = std::mem::replace(&mut self.polled_version, current_version);
        if current_version != previous_version {
            FileStatus::Changing
        } else if current_version != self.loaded_version {
            FileStatus::Changed
        } else {
            FileStatus::Unchanged
        }
    }

    /// Treats the version of the last poll as loaded.
    pub fn mark_loaded(&mut self) {
        self.loaded_version = self.polled_version;
    }
}
