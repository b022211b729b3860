//! Resolves the paths inside a model or a shader, and confines them to the directories that it may read.
//!
//! Those are its own directory, that directory's parent unless it is the home or root directory, the working directory
//! and the search path. One that is not a file on disk may read only the search path.

use std::path::{Path, PathBuf};

use super::listings::{DirectoryListings, canonicalize_path};

/// The number of trailing components of a path that are tried on their own.
const MAX_SUFFIX_COMPONENTS: usize = 8;

/// Why a reference names no readable file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReferenceError {
    #[error("cannot find `{reference}`")]
    NotFound { reference: String },
    #[error(
        "cannot find `{reference}` in the directories that the model may read; \
         add its directory with `--model-path` or `add_search_path`"
    )]
    OutsideSearchPath { reference: String },
}

/// Resolves the references of one model or shader.
pub(crate) struct ReferenceResolver {
    model_directory: Option<PathBuf>,
    /// The directory of the file that is being read: the model, or a model that it refers to.
    base_directory: Option<PathBuf>,
    /// The directories in which the suffixes of a path are looked up, in order.
    lookup_directories: Vec<PathBuf>,
    /// The canonical directories under which files may be read.
    readable_directories: Vec<PathBuf>,
    listings: DirectoryListings,
}

impl ReferenceResolver {
    pub fn new(model_directory: Option<&Path>, search_directories: &[PathBuf]) -> Self {
        let mut directories = search_directories.to_vec();
        if let Some(model_directory) = model_directory {
            directories.insert(0, model_directory.to_owned());
            directories.extend(get_readable_parent(model_directory, dirs::home_dir().as_deref()));
            directories.push(PathBuf::new());
        }
        let (lookup_directories, readable_directories) = (directories.into_iter())
            .filter_map(|directory| canonicalize_path(&directory).map(|canonical| (directory, canonical)))
            .unzip();
        let model_directory = model_directory.map(Path::to_owned);
        let base_directory = model_directory.clone();
        Self {
            model_directory,
            base_directory,
            lookup_directories,
            readable_directories,
            listings: DirectoryListings::default(),
        }
    }

    /// Uses `listings`, which other loads share, in place of its own.
    pub fn with_listings(self, listings: &DirectoryListings) -> Self {
        listings.invalidate();
        Self { listings: listings.clone(), ..self }
    }

    /// Sets the directory that paths are relative to, and returns the previous one. It makes no other file readable.
    pub fn replace_base_directory(&mut self, directory: Option<PathBuf>) -> Option<PathBuf> {
        std::mem::replace(&mut self.base_directory, directory)
    }

    /// Resolves `reference`, which may be a path on the machine that exported the model. The percent-decoded form is
    /// tried before the literal form.
    pub fn resolve_reference(&mut self, reference: &str) -> Result<PathBuf, ReferenceError> {
        let literal_path = reference.strip_prefix("file://").unwrap_or(reference).replace('\\', "/");
        let decoded_path = percent_encoding::percent_decode_str(&literal_path).decode_utf8().ok();
        let decoded_path = decoded_path.map(|path| path.replace('\\', "/")).filter(|path| *path != literal_path);
        let mut has_rejected_file = false;
        for path in decoded_path.iter().chain([&literal_path]) {
            if let Some(file) = self.find_file(path, &mut has_rejected_file) {
                return Ok(file);
            }
        }
        let reference = reference.into();
        let leaves_directory =
            literal_path.starts_with('/') || literal_path.contains(':') || literal_path.contains("../");
        Err(if has_rejected_file || leaves_directory {
            ReferenceError::OutsideSearchPath { reference }
        } else {
            ReferenceError::NotFound { reference }
        })
    }

    /// Resolves `path`, without percent-decoding it.
    pub fn resolve_path(&mut self, path: &Path) -> Option<PathBuf> {
        self.find_file(&path.to_string_lossy().replace('\\', "/"), &mut false)
    }

    /// Tries the whole of `path`, and then its suffixes, longest first, in each lookup directory. After the model's
    /// directory, `textures` there is tried.
    fn find_file(&mut self, path: &str, has_rejected_file: &mut bool) -> Option<PathBuf> {
        let Self { model_directory, base_directory, lookup_directories, readable_directories, listings } = self;
        let mut find_readable_file = |directory: &Path, relative_path: &str| {
            let file = listings.find_file(directory, Path::new(relative_path))?;
            let canonical_file = canonicalize_path(&file)?;
            let is_readable = readable_directories.iter().any(|directory| canonical_file.starts_with(directory));
            *has_rejected_file |= !is_readable;
            is_readable.then_some(file)
        };
        // Windows would access `//server/share` over the network.
        let base_directory = base_directory.as_deref().filter(|_| !path.starts_with("//"));
        if let Some(file) = base_directory.and_then(|directory| find_readable_file(directory, path)) {
            return Some(file);
        }

        let components: Vec<&str> =
            path.split('/').filter(|component| !component.is_empty() && !component.contains(':')).collect();
        let start_indices = components.len().saturating_sub(MAX_SUFFIX_COMPONENTS)..components.len();
        let suffixes: Vec<String> = start_indices.map(|start_index| components[start_index..].join("/")).collect();
        lookup_directories.iter().find_map(|directory| {
            let prefixes: &[&str] =
                if Some(directory) == model_directory.as_ref() { &["", "textures/"] } else { &[""] };
            let mut candidates =
                prefixes.iter().flat_map(|prefix| suffixes.iter().map(move |suffix| format!("{prefix}{suffix}")));
            candidates.find_map(|candidate| find_readable_file(directory, &candidate))
        })
    }
}

/// The parent of `model_directory`, unless it is the root directory or contains `home_directory`.
fn get_readable_parent(model_directory: &Path, home_directory: Option<&Path>) -> Option<PathBuf> {
    let parent = canonicalize_path(model_directory)?.parent()?.to_owned();
    let contains_home = home_directory.and_then(canonicalize_path).is_some_and(|home| home.starts_with(&parent));
    (parent.parent().is_some() && !contains_home).then_some(parent)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_home_directory_is_not_a_readable_parent() {
        let directory = tempfile::tempdir().unwrap();
        let home = directory.path().join("home");
        fs::create_dir_all(home.join("game/models")).unwrap();
        assert_eq!(get_readable_parent(&home.join("game/models"), Some(&home)), canonicalize_path(&home.join("game")));
        assert_eq!(get_readable_parent(&home.join("game"), Some(&home)), None);
        assert_eq!(get_readable_parent(&home, Some(&home)), None);
    }
}
