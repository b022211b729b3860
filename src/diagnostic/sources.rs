//! The source files of one compilation, and spans in them.
//!
//! Offsets are byte offsets into the decoded UTF-8 text, which has no byte-order mark.

use std::ops::Range;

use super::decode_text;

/// The index of a file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A byte range in one source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file that contains the range.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// Creates a span for the byte `range` of `file`.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// Extends this span to the end of `end_span`. It is unchanged if `end_span` ends earlier or is in another file.
    pub fn to(self, end_span: Span) -> Self {
        let is_after = end_span.file == self.file && end_span.end >= self.end;
        if is_after { Self { end: end_span.end, ..self } } else { self }
    }

    /// The byte range, for slicing the file's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The files of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

#[derive(Clone, Debug)]
struct SourceFile {
    name: String,
    text: std::sync::Arc<str>,
}

impl Sources {
    /// Decodes `bytes` as UTF-8 or UTF-16 and adds the text as a file. Diagnostics show `name` as its path.
    pub fn add_file(&mut self, name: impl Into<String>, bytes: &[u8]) -> FileId {
        // Concatenated files can start with several byte-order marks, of which the decoder removes one.
        let text = decode_text(bytes).trim_start_matches('\u{feff}').into();
        self.files.push(SourceFile { name: name.into(), text });
        FileId(self.files.len() as u32 - 1)
    }

    /// The name of `file`.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    /// The text of `file`. Cloning it is cheap.
    pub fn text(&self, file: FileId) -> &std::sync::Arc<str> {
        &self.files[file.0 as usize].text
    }

    /// The names of all files, in the order they were added.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// Returns the 1-based line and column of the start of `span`.
    pub fn get_line_and_column(&self, span: Span) -> (usize, usize) {
        let prefix = self.text(span.file).get(..span.start as usize).unwrap_or_default();
        let line_start = prefix.rfind('\n').map_or(0, |newline| newline + 1);
        (prefix.matches('\n').count() + 1, prefix[line_start..].chars().count() + 1)
    }

    /// Formats the start of `span` as `FILE:LINE:COLUMN`.
    pub fn format_location(&self, span: Span) -> String {
        let (line, column) = self.get_line_and_column(span);
        format!("{}:{line}:{column}", self.name(span.file))
    }
}
