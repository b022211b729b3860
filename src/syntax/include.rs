//! Reads the files that `#include` directives name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::limits;
use crate::files::{ReferenceResolver, list_default_search_directories};

/// The name of the built-in include through which shaders read the scene's lights.
pub(crate) const LIGHTS_INCLUDE_NAME: &str = "ailurus/lights.h";
pub(super) const LIGHTS_INCLUDE_SOURCE: &str = include_str!("../../shaders/include/lights.h");

/// A callback that reads an included file. Its argument is the name in the `#include` directive, joined to the
/// directory of the including file.
pub type Includes<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

/// Like [`Includes`], but it may read a file at another path than the one requested.
pub(crate) type IncludeReader<'a> = &'a mut dyn FnMut(&Path) -> io::Result<IncludedFile>;

/// The file that an `#include` was resolved to.
pub(crate) struct IncludedFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The directories from which a shader may include files. The default is that of text without a loader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IncludeScope {
    /// The directory of the shader, if it is a file on disk.
    pub shader_directory: Option<PathBuf>,
    /// `None` for the default search path.
    pub search_directories: Option<Vec<PathBuf>>,
}

impl IncludeScope {
    /// Returns an [`IncludeReader`], which accesses the file system only when it is called.
    pub fn create_reader(&self) -> impl FnMut(&Path) -> io::Result<IncludedFile> {
        let mut resolver = None;
        move |path| {
            let resolver = resolver.get_or_insert_with(|| {
                let directories = self.search_directories.clone().unwrap_or_else(list_default_search_directories);
                let mut resolver = ReferenceResolver::new(self.shader_directory.as_deref(), &directories);
                // The preprocessor has joined the name to the including file's directory.
                resolver.replace_base_directory(Some(PathBuf::new()));
                resolver
            });
            let path = resolver.resolve_path(path).ok_or_else(|| io::Error::other(self.describe_failure()))?;
            Ok(IncludedFile { bytes: read_include(&path)?, path })
        }
    }

    /// The same whether or not the file exists elsewhere.
    fn describe_failure(&self) -> &'static str {
        match self.shader_directory {
            Some(_) => {
                "no such file under the shader's directory, its parent, the working directory or the search path; \
                 add its directory with `--model-path` or `add_search_path`"
            }
            None => {
                "no such file on the search path, which is all that a shader given as text may read; \
                 add its directory with `add_search_path`, and compile the text with `Loader::shader_from_bytes`"
            }
        }
    }
}

/// Reads the regular file at `path`. Reading stops just past [`limits::MAX_SOURCE_BYTES`], which is enough for the
/// preprocessor to reject an oversized file.
pub(crate) fn read_include(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::MAX_SOURCE_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    Ok(bytes)
}
