//! The sources of bytes: regular files, and the files that are embedded in the crate.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::DeflateDecoder;

use super::limits;
use crate::diagnostic::{Error, Result};

/// The cause in the error for a directory, a pipe or a device.
pub(super) const NOT_A_REGULAR_FILE: &str = "not a regular file";

struct EmbeddedFile {
    /// Relative to the root of the crate.
    path: &'static str,
    /// The contents, as `build.rs` compressed them.
    deflated_bytes: &'static [u8],
}

macro_rules! embed_files {
    ($($path:literal),*) => {
        &[$(EmbeddedFile {
            path: $path,
            deflated_bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $path, ".deflate")),
        }),*]
    };
}

/// Searched last, so that a program without asset files has models and shaders. `build.rs` lists them, and writes the
/// call of `embed_files!`.
///
/// This must be a `static`: the bytes of a `const` are emitted again in every codegen unit that uses it.
static EMBEDDED_FILES: &[EmbeddedFile] = include!(concat!(env!("OUT_DIR"), "/embedded_files.rs"));

/// A file that a name has been resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FileSource {
    File(PathBuf),
    /// An index into [`EMBEDDED_FILES`].
    Embedded(usize),
}

impl FileSource {
    /// The first embedded file whose path ends with the components of `name`.
    pub fn find_embedded(name: &Path) -> Option<Self> {
        EMBEDDED_FILES.iter().position(|file| Path::new(file.path).ends_with(name)).map(Self::Embedded)
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Embedded(index) => Path::new(EMBEDDED_FILES[*index].path),
        }
    }

    /// The same source with a canonical path, so that a file has one cache key however it was named.
    pub fn canonicalize(&self) -> Self {
        match self {
            Self::File(path) => Self::File(fs::canonicalize(path).unwrap_or_else(|_| path.clone())),
            Self::Embedded(_) => self.clone(),
        }
    }

    pub fn read_bytes(&self) -> Result<Vec<u8>> {
        let result = match self {
            Self::File(path) => read_regular_file(path),
            Self::Embedded(index) => {
                let mut bytes = Vec::new();
                DeflateDecoder::new(EMBEDDED_FILES[*index].deflated_bytes).read_to_end(&mut bytes).map(|_| bytes)
            }
        };
        result.map_err(|cause| Error::io(self.path(), cause))
    }
}

/// Checks the file type first, because a pipe or a device may be endless, and opening one can block.
pub(super) fn open_regular_file(path: &Path) -> io::Result<io::Take<File>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other(NOT_A_REGULAR_FILE));
    }
    limits::check_file_size(metadata.len()).map_err(io::Error::other)?;
    Ok(File::open(path)?.take(metadata.len()))
}

fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = open_regular_file(path)?;
    let mut bytes = Vec::with_capacity(file.limit() as usize);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The last extension of `path`, or an empty string.
pub(super) fn get_lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
