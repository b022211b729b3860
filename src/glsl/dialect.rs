//! Host-specific configuration of the GLSL rewriter.

use super::source::Source;

/// The macros and code that a host adds around a user's source. The default is plain GLSL.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect<'a> {
    /// Predefined macros, as pairs of name and body.
    pub defines: &'a [(&'a str, &'a str)],
    /// Overrides the source's `#version`.
    pub version: Option<u32>,
    /// File-scope declarations, which the source's macros do not affect. Each is emitted only if the source references
    /// it without redeclaring it. A redeclared uniform must have the type that is declared here.
    pub prelude: &'a str,
    /// A second source that precedes the main one and shares its macros.
    pub common_source: Option<&'a Source>,
    /// Code that follows the source, such as a `main`. The source's macros apply to it, so prefix its identifiers.
    pub epilogue: &'a str,
    /// Whether a `main` outside `epilogue` is ignored.
    pub discards_main: bool,
    /// Whether the source is known to output sRGB-encoded colours.
    pub outputs_srgb: bool,
}
