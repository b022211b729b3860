//! Diagnostics that refer to source text, and their rustc-style rendering.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Sources, Span};

/// Whether a message in a [`Report`] stops compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The shader is rejected.
    Error,
    /// The shader compiles, but may not behave as intended.
    Warning,
}

/// One error or warning, with its source location and a suggested fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// The primary message.
    pub message: String,
    /// The primary span, which is underlined.
    pub span: Option<Span>,
    /// The label of `span`.
    pub label: Option<String>,
    /// Secondary spans, such as an earlier declaration, each with its label.
    pub related: Vec<(Span, String)>,
    /// Additional context, rendered below the source snippet.
    pub notes: Vec<String>,
    /// A suggested fix.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Creates an error without a span.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            span: None,
            label: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    /// Creates a warning without a span.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Sets the primary span.
    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    /// Sets the label of the primary span.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Sets the label to "did you mean `name`?" if `name` is `Some`.
    pub fn suggestion(self, name: Option<impl fmt::Display>) -> Self {
        match name {
            Some(name) => self.label(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Adds a secondary span with its label.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Adds a note.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Sets the suggested fix.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Whether this stops compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    fn render(&self, sources: &Sources) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let annotate_context =
            |(span, label): &'_ (Span, String)| AnnotationKind::Context.span(span.range()).label(label.clone());
        let create_snippet = |span: Span| Snippet::source(&**sources.text(span.file)).path(sources.name(span.file));
        let (same_file, other_files): (Vec<_>, Vec<_>) =
            (self.related.iter()).partition(|(span, _)| self.span.is_some_and(|primary| primary.file == span.file));
        if let Some(span) = self.span {
            let primary = AnnotationKind::Primary.span(span.range()).label(self.label.as_deref());
            let same_file = same_file.into_iter().map(annotate_context);
            group = group.element(create_snippet(span).annotation(primary).annotations(same_file));
        } else if let Some(label) = &self.label {
            group = group.element(Level::HELP.message(label));
        }
        let group = group
            .elements(
                other_files.into_iter().map(|related| create_snippet(related.0).annotation(annotate_context(related))),
            )
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[group])
    }
}

/// One diagnostic, rendered to text.
#[derive(Clone, PartialEq, Eq)]
struct ReportEntry {
    severity: Severity,
    text: String,
}

/// Diagnostics rendered to text. A report keeps the first 20 errors and the first 20 warnings.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Report {
    entries: Vec<ReportEntry>,
}

impl Report {
    pub(crate) const MAX_PER_SEVERITY: usize = 20;

    /// Renders `diagnostics`, whose spans point into `sources`.
    #[doc(hidden)]
    pub fn new<'a>(sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        let mut report = Self::default();
        for diagnostic in diagnostics {
            report.push(sources, diagnostic);
        }
        report
    }

    /// Renders and appends `diagnostic`, unless it is a duplicate or the limit for its severity is reached.
    pub(crate) fn push(&mut self, sources: &Sources, diagnostic: &Diagnostic) {
        if self.has_capacity_for(diagnostic.severity) {
            self.push_entry(ReportEntry { severity: diagnostic.severity, text: diagnostic.render(sources) });
        }
    }

    /// Appends `other` without duplicates, which occur when two entry points call the same invalid function.
    pub(crate) fn merge(&mut self, other: Report) {
        for entry in other.entries {
            self.push_entry(entry);
        }
    }

    fn push_entry(&mut self, entry: ReportEntry) {
        if self.has_capacity_for(entry.severity) && !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    pub(crate) fn has_capacity_for(&self, severity: Severity) -> bool {
        self.count(severity) < Self::MAX_PER_SEVERITY
    }

    /// Whether the report has no diagnostics.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the number of diagnostics with `severity`.
    pub fn count(&self, severity: Severity) -> usize {
        self.entries.iter().filter(|entry| entry.severity == severity).count()
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<&str> = self.entries.iter().map(|entry| entry.text.as_str()).collect();
        f.write_str(&texts.join("\n\n"))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
