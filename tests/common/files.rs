//! The project's files, and temporary directories.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Resolves `path` against the project's root at run time, so that a test binary can run on another machine.
pub fn get_project_path(path: &str) -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default().join(path)
}

/// Returns every file below `directory`, sorted by path.
pub fn list_files_recursively(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().unwrap_or_else(|cause| panic!("{}: {cause}", directory.display()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("the directory is readable").path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { list_files_recursively(&path) } else { vec![path] }).collect()
}

/// A directory that is deleted on drop.
pub struct TempDirectory(tempfile::TempDir);

impl TempDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("the system's temporary directory is writable"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join_path(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// Writes the file `name`, creating its parent directories, and returns its path.
    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }
}
