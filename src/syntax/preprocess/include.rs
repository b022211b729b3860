//! Processes `#include` directives and maintains the include stack.

use std::path::{Component, Path, PathBuf};

use super::{IncludeFrame, Preprocessor};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::syntax::include::{IncludedFile, LIGHTS_INCLUDE_NAME, LIGHTS_INCLUDE_SOURCE};
use crate::syntax::lex::{Lexer, TokenKind};
use crate::syntax::limits;

/// The minimum that each file counts towards [`limits::MAX_SOURCE_BYTES`], which also bounds includes of empty files.
const MIN_BYTES_PER_FILE: usize = 256;

impl Preprocessor<'_> {
    /// Starts reading `file`, the root of the include stack.
    pub(super) fn push_root_file(&mut self, file: FileId) {
        self.files_by_path.insert(normalize_path(Path::new(self.sources.name(file))), file);
        self.push_file(file, Span::new(file, 0..0));
    }

    pub(super) fn process_include(&mut self, directive_span: Span) {
        let Some((name, name_span)) = self.parse_include_name(directive_span) else {
            let error = Diagnostic::error("expected a quoted file name after `#include`");
            return self.report_fatal_error(error.at(directive_span));
        };
        let file = match self.find_or_read_file(&name, directive_span) {
            Ok(file) => file,
            Err(note) => {
                let error = Diagnostic::error(format!("cannot include `{name}`")).at(name_span);
                return self.report_fatal_error(error.note(note));
            }
        };
        if self.pragma_once_files.contains(&file) {
            return;
        }
        // With include guards a file may validly include itself, so a cycle is an error only at the depth limit.
        if self.include_stack.len() > limits::MAX_INCLUDE_DEPTH {
            return self.report_fatal_error(self.create_include_depth_error(file).at(name_span));
        }
        self.push_file(file, name_span);
    }

    /// Returns the file that the directive at `directive_span` calls `name`, or the reason why it cannot be read.
    fn find_or_read_file(&mut self, name: &str, directive_span: Span) -> Result<FileId, String> {
        let directory = Path::new(self.sources.name(directive_span.file)).parent().unwrap_or(Path::new(""));
        let is_builtin = name == LIGHTS_INCLUDE_NAME;
        let requested_path = if is_builtin { PathBuf::from(name) } else { normalize_path(&directory.join(name)) };
        if let Some(&file) = self.files_by_path.get(&requested_path) {
            return Ok(file);
        }
        let IncludedFile { path, bytes } = match is_builtin {
            true => IncludedFile { path: requested_path.clone(), bytes: LIGHTS_INCLUDE_SOURCE.into() },
            false => (self.read_include)(&requested_path)
                .map_err(|cause| format!("{}: {cause}", requested_path.display()))?,
        };
        // Two spellings of a name are one file for `#pragma once`.
        let file = *self.files_by_path.entry(normalize_path(&path)).or_insert_with(|| {
            let file = self.sources.add_file(path.to_string_lossy(), &bytes);
            self.output.expansion_map.include_sites.insert(file, directive_span);
            file
        });
        self.files_by_path.insert(requested_path, file);
        Ok(file)
    }

    /// Parses the file name of an `#include`, expanding macros unless it is a literal. Returns it with its span.
    fn parse_include_name(&mut self, directive_span: Span) -> Option<(String, Span)> {
        let first_token = self.read_line_token()?;
        let mut name_span = first_token.span;
        let quoted_name: String = if first_token.kind == TokenKind::Identifier {
            let mut tokens = vec![first_token];
            tokens.extend(self.read_line_tokens());
            let tokens = self.expand_isolated(&tokens, directive_span);
            tokens.iter().map(|&token| self.get_spelling(token)).collect()
        } else {
            let line_span = first_token.span.to(self.consume_line());
            if first_token.kind != TokenKind::String {
                name_span = line_span;
            }
            self.get_source_text(line_span).to_owned()
        };
        let (name, _) = quoted_name.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        Some((name.replace('\\', "/"), name_span))
    }

    fn create_include_depth_error(&self, file: FileId) -> Diagnostic {
        let Some(cycle_start) = self.include_stack.iter().rposition(|frame| frame.file == file) else {
            return Diagnostic::error(format!("include depth exceeds the limit of {}", limits::MAX_INCLUDE_DEPTH));
        };
        let cycle_files = self.include_stack[cycle_start..].iter().map(|frame| frame.file).chain([file]);
        let file_names: Vec<_> = cycle_files.map(|file| self.sources.name(file)).collect();
        Diagnostic::error(format!("circular include: {}", file_names.join(" -> ")))
            .help("add an `#ifndef` include guard to each file, or remove one `#include`")
    }

    fn push_file(&mut self, file: FileId, include_span: Span) {
        let text = self.sources.text(file).clone();
        self.bytes_read += text.len().max(MIN_BYTES_PER_FILE);
        if self.bytes_read > limits::MAX_SOURCE_BYTES {
            let max_mebibytes = limits::MAX_SOURCE_BYTES >> 20;
            let message = format!("source size with includes exceeds the limit of {max_mebibytes} MiB");
            return self.report_fatal_error(Diagnostic::error(message).at(include_span));
        }
        let lexer = Lexer::new(text, file);
        self.include_stack.push(IncludeFrame { file, lexer, conditional_depth: self.conditionals.len() });
    }
}

/// Removes `.` and `directory/..` components lexically, so that equivalent paths compare equal.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            _ => normalized.push(component),
        }
    }
    normalized
}
