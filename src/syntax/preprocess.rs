//! The C89 preprocessor for Cg and GLSL.
//!
//! It converts a file into tokens whose spans refer to the original source text. Errors are collected; only an
//! exceeded limit, a failed include or an unterminated construct aborts preprocessing.

mod condition;
mod expand;
mod include;

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lex::{Lexer, Token, TokenKind, parse_integer};
use super::symbol::{NameTable, Symbol, sym};
use super::{IncludeReader, limits};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span, suggest_name};

const DIRECTIVES: [&str; 12] =
    ["define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "include", "line", "error", "pragma"];

/// Options for [`preprocess`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PreprocessorOptions<'a> {
    /// Predefined macros, as pairs of name and body.
    pub defines: &'a [(&'a str, &'a str)],
    /// Whether `#version` and `#extension` are collected in [`PreprocessorOutput::directives`], for GLSL.
    /// `#version N` then also defines `__VERSION__`, and `GL_ES` for a GLSL ES version.
    pub keep_directives: bool,
}

/// A preprocessed file.
#[derive(Debug, Default)]
pub(crate) struct PreprocessorOutput {
    /// The last token is always [`TokenKind::EndOfFile`].
    pub tokens: Vec<Token>,
    /// The spellings of `tokens`.
    pub names: NameTable,
    /// The span of each collected directive, from its `#` and without a trailing comment.
    pub directives: Vec<Span>,
    pub expansion_map: ExpansionMap,
    /// If this is not empty, `tokens` may be truncated.
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug)]
struct MacroExpansion {
    invocation_span: Span,
    definition_span: Span,
}

/// Records the includes and macro expansions that produced the output tokens.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExpansionMap {
    /// For each included file, the first directive that included it.
    include_sites: FxHashMap<FileId, Span>,
    macro_expansions: Vec<MacroExpansion>,
}

impl ExpansionMap {
    /// Adds the enclosing macro expansion and the include chain to `diagnostic`.
    pub fn annotate_diagnostic(&self, mut diagnostic: Diagnostic, sources: &Sources) -> Diagnostic {
        let Some(mut span) = diagnostic.span else { return diagnostic };
        if let Some(expansion) = self.macro_expansions.iter().find(|expansion| expansion.invocation_span == span) {
            diagnostic = diagnostic.related(expansion.definition_span, "in the expansion of this macro");
        }
        while let Some(&include_site) = self.include_sites.get(&span.file) {
            diagnostic = diagnostic.note(format!("included from {}", sources.format_location(include_site)));
            span = include_site;
        }
        diagnostic
    }
}

/// Preprocesses `file`, whose name in `sources` is its path. Included files are added to `sources`.
pub(crate) fn preprocess(
    sources: &mut Sources,
    file: FileId,
    options: PreprocessorOptions,
    read_include: IncludeReader,
) -> PreprocessorOutput {
    let mut preprocessor = Preprocessor {
        sources,
        read_include,
        keep_directives: options.keep_directives,
        output: PreprocessorOutput::default(),
        include_stack: Vec::new(),
        files_by_path: FxHashMap::default(),
        pragma_once_files: FxHashSet::default(),
        conditionals: Vec::new(),
        macros: FxHashMap::default(),
        pending_input: Vec::new(),
        bytes_read: 0,
        expanded_token_count: 0,
        expansion_depth: 0,
        is_aborted: false,
    };
    for (name, body) in options.defines {
        preprocessor.predefine_macro(name, body);
    }
    preprocessor.push_root_file(file);
    preprocessor.process_file(file)
}

/// The state of an `#if` group.
struct Conditional {
    /// Whether the current branch is compiled.
    is_active: bool,
    /// Whether all later branches are skipped.
    branch_taken: bool,
    has_else: bool,
}

/// A file that is being read.
struct IncludeFrame {
    file: FileId,
    lexer: Lexer,
    /// The number of `#if` groups that were open when the file was entered.
    conditional_depth: usize,
}

#[derive(Debug)]
struct Macro {
    /// `None` for an object-like macro.
    parameters: Option<Vec<Symbol>>,
    body: Vec<Token>,
    /// The span of the definition, or `None` for a predefined macro.
    span: Option<Span>,
    is_expanding: Cell<bool>,
}

/// An entry of the pushback stack, which is read before the remainder of the file.
enum PendingInput {
    Token(Token),
    /// Marks the end of this macro's expansion.
    EndOfExpansion(Rc<Macro>),
    /// Marks the end of tokens that are expanded in isolation. Reading never passes it.
    Barrier,
}

struct Preprocessor<'a> {
    sources: &'a mut Sources,
    read_include: IncludeReader<'a>,
    keep_directives: bool,
    output: PreprocessorOutput,
    /// The open files, outermost first.
    include_stack: Vec<IncludeFrame>,
    files_by_path: FxHashMap<PathBuf, FileId>,
    pragma_once_files: FxHashSet<FileId>,
    conditionals: Vec<Conditional>,
    macros: FxHashMap<Symbol, Rc<Macro>>,
    /// The pushback stack: the last entry is read first.
    pending_input: Vec<PendingInput>,
    bytes_read: usize,
    expanded_token_count: usize,
    /// The recursion depth of macro argument expansion.
    expansion_depth: usize,
    is_aborted: bool,
}

impl Preprocessor<'_> {
    fn process_file(mut self, file: FileId) -> PreprocessorOutput {
        self.output.tokens.reserve(self.bytes_read.min(1 << 16) / 3);
        while let Some(token) = self.read_expanded_token() {
            if self.get_spelling(token).len() > limits::MAX_TOKEN_LENGTH && token.kind != TokenKind::String {
                let message = format!("token length exceeds the limit of {} characters", limits::MAX_TOKEN_LENGTH);
                self.report_fatal_error(Diagnostic::error(message).at(token.span));
            }
            self.output.tokens.push(token);
        }
        let end_span = self.output.tokens.last().map_or(Span::new(file, 0..0), |token| token.span);
        self.output.tokens.push(Token::new(TokenKind::EndOfFile, sym::EMPTY, end_span));
        self.output
    }

    fn report_error(&mut self, diagnostic: Diagnostic) {
        if !self.is_aborted {
            self.output.errors.push(diagnostic);
        }
        self.is_aborted |= self.output.errors.len() >= limits::MAX_DIAGNOSTICS;
    }

    fn report_fatal_error(&mut self, diagnostic: Diagnostic) {
        self.report_error(diagnostic);
        self.is_aborted = true;
    }

    fn get_spelling(&self, token: Token) -> &str {
        self.output.names.get_spelling(token.symbol)
    }

    fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.is_active)
    }

    /// Reads the next token of an active branch from the open files, processing any directives before it.
    fn read_file_token(&mut self) -> Option<Token> {
        while !self.is_aborted {
            let is_active = self.is_active();
            let frame = self.include_stack.last_mut()?;
            if !is_active {
                frame.lexer.skip_to_directive();
            }
            let token = frame.lexer.next_token(&mut self.output.names);
            if token.kind == TokenKind::EndOfFile {
                self.conditionals.truncate(frame.conditional_depth);
                if let Some(span) = frame.lexer.unterminated_comment {
                    let error = Diagnostic::error("unterminated block comment").at(span);
                    self.report_fatal_error(error.label("no matching `*/`"));
                }
                self.include_stack.pop();
            } else if token.symbol == sym::HASH && token.starts_line {
                self.process_directive(token.span);
            } else {
                return Some(token);
            }
        }
        None
    }

    fn read_line_token(&mut self) -> Option<Token> {
        self.include_stack.last_mut()?.lexer.next_token_on_line(&mut self.output.names)
    }

    fn read_line_tokens(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.read_line_token()).collect()
    }

    fn consume_line(&mut self) -> Span {
        self.include_stack.last_mut().map(|frame| frame.lexer.consume_line()).unwrap_or_default()
    }

    fn get_source_text(&self, span: Span) -> &str {
        &self.sources.text(span.file)[span.range()]
    }

    fn process_directive(&mut self, hash_span: Span) {
        let Some(name_token) = self.read_line_token() else { return };
        let span = hash_span.to(name_token.span);
        let name = smol_str::SmolStr::new(self.get_spelling(name_token));
        match name.as_str() {
            "if" | "ifdef" | "ifndef" => {
                let is_parent_active = self.is_active();
                let is_active = is_parent_active && self.evaluate_conditional(&name, span);
                self.conditionals.push(Conditional {
                    is_active,
                    branch_taken: is_active || !is_parent_active,
                    has_else: false,
                });
            }
            "elif" | "else" | "endif" => self.process_branch(&name, span),
            _ if !self.is_active() => {}
            "define" => self.process_define(span),
            "undef" => {
                if let Some(macro_name) = self.parse_macro_name(span) {
                    self.macros.remove(&macro_name.symbol);
                }
            }
            "include" => return self.process_include(span),
            "line" => self.process_line_directive(span),
            "error" => {
                let arguments = self.consume_line();
                self.report_error(
                    Diagnostic::error(format!("#error {}", self.get_source_text(arguments))).at(span.to(arguments)),
                );
            }
            "pragma" => {
                let arguments = self.consume_line();
                if self.get_source_text(arguments) == "once" {
                    self.pragma_once_files.insert(span.file);
                }
            }
            "version" | "extension" if self.keep_directives => {
                let arguments = self.consume_line();
                if name == "version" {
                    self.define_version_macros(arguments);
                }
                self.output.directives.push(span.to(arguments));
            }
            // A line marker, `# 12 "file"`, as other preprocessors emit.
            _ if name_token.kind == TokenKind::Number => {}
            "version" | "extension" => self.report_error(
                Diagnostic::error(format!("`#{name}` belongs to GLSL, but this file is compiled as Cg")).at(span),
            ),
            _ => self.report_error(
                Diagnostic::error(format!("unknown preprocessor directive `#{name}`"))
                    .at(span)
                    .suggestion(suggest_name(&name, DIRECTIVES).map(|name| format!("#{name}"))),
            ),
        }
        self.consume_line();
    }

    fn define_version_macros(&mut self, arguments: Span) {
        let line = self.get_source_text(arguments).to_owned();
        self.predefine_macro("__VERSION__", line.split_whitespace().next().unwrap_or_default());
        if line == "100" || line.ends_with("es") {
            self.predefine_macro("GL_ES", "1");
        }
    }

    fn parse_macro_name(&mut self, directive_span: Span) -> Option<Token> {
        let token = self.read_line_token();
        let name = token.filter(|token| token.kind == TokenKind::Identifier);
        if name.is_none() {
            let error_span = token.map_or(directive_span, |token| token.span);
            self.report_error(Diagnostic::error("expected a macro name").at(error_span));
        }
        name
    }

    fn evaluate_conditional(&mut self, directive: &str, span: Span) -> bool {
        match directive {
            "ifdef" => self.parse_macro_name(span).is_some_and(|name| self.is_defined(name.symbol)),
            "ifndef" => self.parse_macro_name(span).is_some_and(|name| !self.is_defined(name.symbol)),
            _ => self.evaluate_condition(span),
        }
    }

    fn process_branch(&mut self, directive: &str, span: Span) {
        let Some(previous) = self.conditionals.pop() else {
            return self.report_error(Diagnostic::error(format!("`#{directive}` has no `#if` before it")).at(span));
        };
        if directive == "endif" {
            return;
        }
        if previous.has_else {
            self.report_error(Diagnostic::error(format!("`#{directive}` cannot follow `#else`")).at(span));
        }
        let has_else = directive == "else";
        let is_active = !previous.branch_taken && (has_else || self.evaluate_condition(span));
        self.conditionals.push(Conditional { is_active, branch_taken: previous.branch_taken || is_active, has_else });
    }

    /// Sets `__LINE__`. Diagnostics still report the physical line, because they quote it.
    fn process_line_directive(&mut self, span: Span) {
        let tokens = self.read_line_tokens();
        let line_number =
            self.expand_isolated(&tokens, span).first().and_then(|&token| parse_integer(self.get_spelling(token)));
        match (line_number, self.include_stack.last_mut()) {
            (Some(line_number), Some(frame)) => frame.lexer.line_number = (line_number as u32).saturating_sub(1),
            _ => self.report_error(Diagnostic::error("expected a line number after `#line`").at(span)),
        }
    }
}
