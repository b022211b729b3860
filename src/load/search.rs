//! The search path, which resolves a name from a user to a file.

use std::iter;
use std::path::{Path, PathBuf};

use super::limits;
use super::source::{FileSource, NOT_A_REGULAR_FILE};
use crate::diagnostic::{Error, Result};
use crate::files::{DirectoryListings, list_default_search_directories, list_root_directories};

/// The directories that are searched, in order.
#[derive(Clone, Debug)]
pub(super) struct SearchPath {
    /// The user's directories, then `models` and `shaders` under the working directory and each root directory.
    directories: Vec<PathBuf>,
    user_directory_count: usize,
    /// The directories of the executable and of the crate, so that `models/ship.glb` resolves from any working directory.
    root_directories: Vec<PathBuf>,
    pub listings: DirectoryListings,
}

impl Default for SearchPath {
    fn default() -> Self {
        Self {
            directories: list_default_search_directories(),
            user_directory_count: 0,
            root_directories: list_root_directories(),
            listings: DirectoryListings::default(),
        }
    }
}

impl SearchPath {
    pub fn add_directory(&mut self, directory: &Path) {
        self.directories.insert(self.user_directory_count, directory.to_owned());
        self.user_directory_count += 1;
    }

    pub fn directories(&self) -> &[PathBuf] {
        &self.directories
    }

    /// Resolves a name from a user, as given or with one of `suffixes` appended.
    pub fn find_file(&self, name: &Path, suffixes: &[&str]) -> Result<FileSource> {
        let append_suffix = |suffix: &&str| {
            let mut suffixed_name = name.as_os_str().to_owned();
            suffixed_name.push(suffix);
            PathBuf::from(suffixed_name)
        };
        let candidate_names: Vec<PathBuf> = iter::once(&"").chain(suffixes).map(append_suffix).collect();
        // A file without an extension is tried last, because it is often the executable itself.
        let (fallback_names, preferred_names) = candidate_names.split_at(usize::from(name.extension().is_none()));
        self.find_candidate(name, preferred_names)
            .or_else(|| self.find_candidate(name, fallback_names))
            .ok_or_else(|| self.make_not_found_error(name))
    }

    /// The directories that are searched for `name` after it has been tried as given.
    fn iter_directories(&self, name: &Path) -> impl Iterator<Item = &Path> + Clone {
        let is_relative = name.is_relative();
        self.directories.iter().chain(&self.root_directories).filter(move |_| is_relative).map(PathBuf::as_path)
    }

    /// Tries the variants of `name` with exact letter case, then in any letter case, then among the embedded files.
    fn find_candidate(&self, name: &Path, candidate_names: &[PathBuf]) -> Option<FileSource> {
        let candidates = iter::once(Path::new(""))
            .chain(self.iter_directories(name))
            .flat_map(|directory| candidate_names.iter().map(move |candidate_name| (directory, candidate_name)));
        let exact_match = candidates
            .clone()
            .map(|(directory, candidate_name)| directory.join(candidate_name))
            .find(|path| path.is_file());
        let disk_match = exact_match.or_else(|| {
            let find_match =
                || candidates.clone().find_map(|(directory, name)| self.listings.find_file(directory, name));
            find_match().or_else(|| {
                self.listings.invalidate();
                find_match()
            })
        });
        if let Some(path) = disk_match {
            return Some(FileSource::File(path));
        }
        name.file_name()?;
        candidate_names.iter().find_map(|candidate_name| FileSource::find_embedded(candidate_name))
    }

    fn make_not_found_error(&self, name: &Path) -> Error {
        if name.exists() {
            return Error::io(name, NOT_A_REGULAR_FILE);
        }
        let first_directory = name.parent().filter(|_| name.is_absolute()).unwrap_or(Path::new("."));
        let searched = iter::once(first_directory).chain(self.iter_directories(name)).map(Path::to_owned).collect();
        Error::NotFound { name: name.display().to_string(), searched }
    }

    /// Finds the files whose names have a page number in place of the last run of `#` in `pattern`. Numbers start at 0
    /// or 1, and end before the first missing file.
    pub fn find_pages(&self, pattern: &Path) -> Result<Vec<FileSource>> {
        let pattern_text = pattern.to_string_lossy();
        let find_page = |page_number: usize| match insert_page_number(&pattern_text, page_number) {
            Some(name) => self.find_file(Path::new(&name), &[]),
            None => Err(Error::io(pattern, "the pattern needs a `#` for the page number")),
        };

        let first_page = find_page(0);
        let later_pages = (1..).map_while(|page_number| find_page(page_number).ok());
        let pages: Vec<FileSource> =
            first_page.iter().cloned().chain(later_pages).take(limits::MAX_TEXTURE_PAGES + 1).collect();
        if pages.is_empty() {
            first_page?;
        }
        limits::check_page_count(pages.len()).map_err(|error| Error::io(pattern, error))?;
        Ok(pages)
    }
}

/// Replaces the last run of `#` in `pattern` by `page_number`, zero-padded to its length. `None` if there is no `#`.
pub(super) fn insert_page_number(pattern: &str, page_number: usize) -> Option<String> {
    let (padded_prefix, suffix) = pattern.rsplit_once('#')?;
    let prefix = padded_prefix.trim_end_matches('#');
    let digit_count = padded_prefix.len() - prefix.len() + 1;
    Some(format!("{prefix}{page_number:0digit_count$}{suffix}"))
}
