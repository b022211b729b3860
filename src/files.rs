//! The file system rules that models and shaders share: where a reference may lead, and how a file is replaced.

mod atomic_write;
mod listings;
mod references;

use std::path::{Path, PathBuf};
use std::{env, iter};

pub(crate) use atomic_write::write_atomically;
pub(crate) use listings::DirectoryListings;
pub(crate) use references::{ReferenceError, ReferenceResolver};

/// The directories of the executable and of the crate.
pub(crate) fn list_root_directories() -> Vec<PathBuf> {
    let executable_directory = env::current_exe().ok().and_then(|path| path.parent().map(Path::to_owned));
    let manifest_directory = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    executable_directory.into_iter().chain(manifest_directory).collect()
}

/// `models` and `shaders` under the working directory and under each root directory.
pub(crate) fn list_default_search_directories() -> Vec<PathBuf> {
    iter::once(PathBuf::new())
        .chain(list_root_directories())
        .flat_map(|root_directory| [root_directory.join("models"), root_directory.join("shaders")])
        .collect()
}
