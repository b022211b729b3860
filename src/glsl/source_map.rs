//! Maps the spans of preprocessed tokens back to the original files.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, FileId, Report, Sources, Span};
use crate::syntax::preprocess::ExpansionMap;

/// An original file within the concatenated file.
#[derive(Debug)]
pub(super) struct Segment {
    pub start_offset: u32,
    pub file: FileId,
}

/// The files of a stage, and the mapping from token spans to them.
#[derive(Debug)]
pub(crate) struct SourceMap {
    pub sources: Arc<Sources>,
    pub(super) expansion_map: ExpansionMap,
    pub(super) concatenated_file: FileId,
    /// In order of offset.
    pub(super) segments: Vec<Segment>,
}

impl SourceMap {
    /// Converts `span` from the concatenated file to the original file. Spans of other files are unchanged.
    pub fn resolve_span(&self, span: Span) -> Span {
        if span.file == self.concatenated_file
            && let Some(&Segment { start_offset, file }) =
                self.segments.iter().rfind(|segment| segment.start_offset <= span.start)
        {
            let to_local_offset = |offset: u32| (offset - start_offset).min(self.sources.text(file).len() as u32);
            return Span { file, start: to_local_offset(span.start), end: to_local_offset(span.end) };
        }
        span
    }

    /// Renders `diagnostics`, whose spans are those of preprocessed tokens.
    pub fn create_report(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Report {
        let mut report = Report::default();
        for diagnostic in diagnostics {
            self.add_to_report(&mut report, diagnostic);
        }
        report
    }

    /// Renders `diagnostic` into `report`. Does nothing if `report` is full.
    pub fn add_to_report(&self, report: &mut Report, diagnostic: Diagnostic) {
        if !report.has_capacity_for(diagnostic.severity) {
            return;
        }
        let mut diagnostic = self.expansion_map.annotate_diagnostic(diagnostic, &self.sources);
        diagnostic.span = diagnostic.span.map(|span| self.resolve_span(span));
        for (span, _) in &mut diagnostic.related {
            *span = self.resolve_span(*span);
        }
        report.push(&self.sources, &diagnostic);
    }
}
