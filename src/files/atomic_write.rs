//! Replaces a file so that no reader sees it half written.

use std::io::{self, Write};
use std::path::Path;

/// Writes `bytes` to a temporary file in the directory of `path`, and renames it to `path`.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Resolve symbolic links, so that the rename replaces the link's target and not the link.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old_metadata = target.metadata().ok();
    if old_metadata.as_ref().is_some_and(|old_metadata| !old_metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    // `tempfile` would create the file with owner-only permissions. This one gets the default permissions.
    let create_file = |name: &Path| std::fs::File::create_new(name);
    let mut temporary_file = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create_file)?;
    temporary_file.as_file_mut().write_all(bytes)?;
    if let Some(old_metadata) = old_metadata {
        // Some file systems do not support permissions.
        _ = temporary_file.as_file().set_permissions(old_metadata.permissions());
    }
    temporary_file.persist(&target)?;
    Ok(())
}
