//! Finds files whose names differ from the requested ones in letter case or Unicode normalization.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::escape_malformed_utf8;

/// The coarsest resolution of modification times, which is FAT's.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

/// Lists each directory once, so that resolving many names takes linear time. Clones share their listings.
#[derive(Clone, Debug, Default)]
pub(crate) struct DirectoryListings(Arc<Mutex<ListingCache>>);

#[derive(Debug, Default)]
struct ListingCache {
    /// By canonical directory.
    listings: HashMap<PathBuf, Listing>,
    /// The number of calls of [`DirectoryListings::invalidate`].
    generation: u64,
}

#[derive(Debug, Default)]
struct Listing {
    /// The file names, by their folded form.
    names: HashMap<String, OsString>,
    /// The directory's modification time, unless it was so recent that another change might not have altered it.
    modified_time: Option<SystemTime>,
    /// The generation in which `names` was last checked.
    generation: Option<u64>,
}

impl DirectoryListings {
    /// Makes the next lookup in each directory check whether it has changed.
    pub fn invalidate(&self) {
        self.0.lock().generation += 1;
    }

    /// The regular file at `relative_path` under `directory`. For each component, an exact match is preferred.
    pub fn find_file(&self, directory: &Path, relative_path: &Path) -> Option<PathBuf> {
        let mut path = directory.to_owned();
        for component in relative_path.components() {
            match component {
                Component::Normal(name) if !path.join(name).exists() => path.push(self.find_name(&path, name)?),
                _ => path.push(component),
            }
        }
        path.is_file().then_some(path)
    }

    fn find_name(&self, directory: &Path, name: &OsStr) -> Option<OsString> {
        let directory = canonicalize_path(directory)?;
        let ListingCache { listings, generation } = &mut *self.0.lock();
        let listing = listings.entry(directory.clone()).or_default();
        if listing.generation.replace(*generation) != Some(*generation) {
            let modified_time = fs::metadata(&directory).and_then(|metadata| metadata.modified()).ok();
            if modified_time.is_none() || modified_time != listing.modified_time {
                listing.modified_time =
                    modified_time.filter(|time| time.elapsed().is_ok_and(|age| age > TIMESTAMP_RESOLUTION));
                listing.names = list_directory(&directory);
            }
        }
        listing.names.get(&fold_name(&name.to_string_lossy())).cloned()
    }
}

/// Resolves symbolic links. An empty path is the working directory.
pub(super) fn canonicalize_path(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(Path::new(".").join(path)).ok()
}

/// Of the names that have the same folded form, the least is kept.
fn list_directory(directory: &Path) -> HashMap<String, OsString> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<OsString> = entries.map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    // A name that is not UTF-8 is escaped as it is in a model, so the same bytes match.
    let fold_file_name = |name: &OsStr| fold_name(&escape_malformed_utf8(name.as_encoded_bytes()));
    names.into_iter().rev().map(|name| (fold_file_name(&name), name)).collect()
}

fn fold_name(name: &str) -> String {
    name.to_lowercase().nfd().collect()
}
