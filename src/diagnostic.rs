//! Errors, shader diagnostics, and the source text that diagnostics refer to.

// A `Diagnostic` is plain data with spans into `Sources`. Rendering turns it into a `Report`, which owns its text, so
// an `Error` can outlive the source files that it quotes.

mod error;
mod report;
mod sources;
mod suggest;
mod text;

pub use error::{DrawError, Error, GraphicsError, InternalError, Result};
pub use report::{Report, Severity};
pub(crate) use suggest::suggest_name;
#[cfg(feature = "obj")]
pub(crate) use text::normalize_stream_encoding;
pub(crate) use text::{decode_text, escape_malformed_utf8, normalize_encoding};
// Public for the compilers' tests only. These items may change in any release.
#[doc(hidden)]
pub use {
    report::Diagnostic,
    sources::{FileId, Sources, Span},
};
