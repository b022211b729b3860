//! Reports the invalid statements of one OBJ or MTL file, up to a limit.

use crate::load::context::LoadContext;
use crate::load::error::{ObjError, StatementError};
use crate::load::limits::MAX_STATEMENT_WARNINGS;

pub struct Warnings<'a> {
    context: &'a LoadContext<'a>,
    /// Names the file if it is not the model itself.
    prefix: String,
    total_count: usize,
    first_error: Option<ObjError>,
    /// Each unsupported keyword or option is reported once.
    reported_keywords: Vec<Box<[u8]>>,
}

impl<'a> Warnings<'a> {
    pub fn new(context: &'a LoadContext<'a>, library_reference: Option<&str>) -> Self {
        let prefix = library_reference.map(|reference| format!("`{reference}`, ")).unwrap_or_default();
        Self { context, prefix, total_count: 0, first_error: None, reported_keywords: Vec::new() }
    }

    pub fn report_statement(&mut self, line: u32, error: StatementError) {
        self.report_error(line, error, "the statement is ignored");
    }

    pub fn report_keyword(&mut self, line: u32, keyword: &[u8]) {
        self.report_unsupported(line, keyword, "all such statements are ignored");
    }

    /// `option_name` has no leading `-`.
    pub fn report_option(&mut self, line: u32, option_name: &[u8]) {
        self.report_unsupported(line, &[b"-", option_name].concat(), "the option is ignored");
    }

    fn report_unsupported(&mut self, line: u32, keyword: &[u8], consequence: &str) {
        if !self.reported_keywords.iter().any(|reported_keyword| **reported_keyword == *keyword) {
            if self.total_count < MAX_STATEMENT_WARNINGS {
                self.reported_keywords.push(keyword.into());
            }
            self.report_error(line, StatementError::Unsupported(keyword.into()), consequence);
        }
    }

    pub fn report_error(&mut self, line: u32, error: StatementError, consequence: &str) {
        self.total_count += 1;
        if self.total_count <= MAX_STATEMENT_WARNINGS {
            self.context.add_warning(format_args!("{}line {line}: {error}; {consequence}", self.prefix));
            self.first_error.get_or_insert(ObjError::NoValidGeometry { line, source: error });
        }
    }

    /// Adds a warning with the number of those that exceeded the limit, if any did.
    pub fn report_omitted_count(self) {
        if let Some(omitted_count @ 1..) = self.total_count.checked_sub(MAX_STATEMENT_WARNINGS) {
            self.context
                .add_warning(format_args!("{}warnings for {omitted_count} more statements are omitted", self.prefix));
        }
    }

    /// The error for a file that turned out to have no geometry.
    pub fn into_error(self) -> ObjError {
        self.first_error.unwrap_or(ObjError::NoVertices)
    }
}
