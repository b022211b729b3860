//! Text output: standard output, standard error, and file names for display.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use ailurus::{Error, Result};

/// Writes `error` to standard error. A shader report gets no prefix, because each of its diagnostics has one.
pub fn print_error(error: &Error) {
    let prefix = if matches!(error, Error::Shader(_)) { "" } else { "error: " };
    _ = writeln!(io::stderr(), "{prefix}{error}");
}

/// Writes `text` to standard output. A broken pipe, as when piping to `head`, is not an error.
pub fn print_output(text: impl Display) -> Result<()> {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("standard output", cause)),
        _ => Ok(()),
    }
}

/// Returns the last component of `path`, or all of `path` if it has none.
pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
