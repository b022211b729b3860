//! Checks the grammar of a stage and resolves its names. It builds no syntax tree: it records declarations and token
//! replacements in a [`SymbolTable`].
//!
//! It rejects only code that no driver accepts. A word that was reserved after GLSL 110 may be declared as an
//! identifier in any version, and refers to that declaration while it is in scope.

mod declaration;
mod expression;
mod function;
mod statement;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::dialect::Dialect;
use super::keywords::{WordClass, classify_word};
use super::preprocess::PreprocessedStage;
use super::symbol_table::{Declaration, DeclarationId, Storage, SymbolKind, SymbolTable};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Stage;
use crate::interface::names::RESERVED_PREFIX;
use crate::interface::names::front_end::ESCAPE_PREFIX;
use crate::syntax::cursor::TokenCursor;
use crate::syntax::lex::TokenKind;
use crate::syntax::limits;
use crate::syntax::symbol::{ScopeStack, Symbol, sym};

/// A syntax error aborts parsing.
type ParseResult<T = ()> = Result<T, Box<Diagnostic>>;

pub(super) fn parse_stage(
    preprocessed: &PreprocessedStage,
    stage: Stage,
    dialect: &Dialect,
) -> Result<SymbolTable, Vec<Diagnostic>> {
    let mut parser = Parser {
        preprocessed,
        stage,
        discards_main: dialect.discards_main,
        cursor: TokenCursor::new(&preprocessed.tokens),
        varying_count: 0,
        in_function: false,
        current_function: None,
        scopes: ScopeStack::new(&preprocessed.names),
        functions: FxHashMap::default(),
        renamed_members: FxHashSet::default(),
        reported_undeclared: FxHashSet::default(),
        references: Vec::new(),
        symbol_table: SymbolTable::default(),
        errors: Vec::new(),
    };
    while !parser.cursor.is_at_end() && parser.errors.len() < limits::MAX_DIAGNOSTICS {
        if parser.cursor.index() == preprocessed.user_tokens.start {
            // User globals shadow predeclared ones.
            parser.scopes.push_scope();
        }
        if let Err(error) = parser.parse_item() {
            parser.errors.push(*error);
            break;
        }
    }
    if parser.errors.is_empty() { Ok(parser.symbol_table) } else { Err(parser.errors) }
}

struct Parser<'a> {
    preprocessed: &'a PreprocessedStage,
    stage: Stage,
    discards_main: bool,
    cursor: TokenCursor<'a>,
    /// The number of inputs and outputs that the user source declares.
    varying_count: usize,
    in_function: bool,
    /// The function being parsed, if it has the name of a built-in function and no other overload so far.
    current_function: Option<DeclarationId>,
    /// Variables and structs. Functions have a separate namespace, so a sampler named `texture` does not shadow one.
    scopes: ScopeStack<DeclarationId>,
    functions: FxHashMap<Symbol, DeclarationId>,
    renamed_members: FxHashSet<Symbol>,
    /// Undeclared identifiers that have been reported, so that each is reported once.
    reported_undeclared: FxHashSet<Symbol>,
    /// The declarations that the current file-scope item has referenced so far.
    references: Vec<DeclarationId>,
    symbol_table: SymbolTable,
    errors: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    /// Returns the spelling of the current token.
    fn peek_spelling(&self) -> &'a str {
        self.preprocessed.get_spelling(self.cursor.index())
    }

    fn get_span(&self, token_index: usize) -> Span {
        self.preprocessed.tokens[token_index].span
    }

    fn get_symbol(&self, token_index: usize) -> Symbol {
        self.preprocessed.tokens[token_index].symbol
    }

    fn is_prelude_token(&self, token_index: usize) -> bool {
        token_index < self.preprocessed.user_tokens.start
    }

    /// Consumes the current token and returns its index.
    fn consume_token(&mut self) -> usize {
        let token_index = self.cursor.index();
        self.cursor.next_token();
        token_index
    }

    fn expect_symbol(&mut self, symbol: Symbol) -> ParseResult {
        if self.cursor.consume_if(symbol) {
            return Ok(());
        }
        let spelling = self.preprocessed.names.get_spelling(symbol);
        let mut error = self.create_expected_error(&format!("`{spelling}`"));
        if self.cursor.peek_token().starts_line && self.cursor.index() > self.preprocessed.user_tokens.start {
            // The missing token belongs at the end of the previous line.
            *error = error.at(self.cursor.get_previous_span()).label(format!("add `{spelling}` after this"));
        }
        Err(error)
    }

    fn create_expected_error(&self, expected: &str) -> Box<Diagnostic> {
        let actual =
            if self.cursor.is_at_end() { "the end of the file".into() } else { format!("`{}`", self.peek_spelling()) };
        Box::new(Diagnostic::error(format!("expected {expected}, found {actual}")).at(self.cursor.peek_span()))
    }

    fn report_error(&mut self, diagnostic: Diagnostic) {
        if self.errors.len() < limits::MAX_DIAGNOSTICS {
            self.errors.push(diagnostic);
        }
    }

    /// Calls `parse` one nesting level deeper.
    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.cursor.enter_nesting()?;
        let result = parse(self);
        self.cursor.exit_nesting();
        result
    }

    fn parse_in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.scopes.push_scope();
        let result = self.parse_nested(parse);
        self.scopes.pop_scope();
        result
    }

    fn replace_token(&mut self, token_index: usize, replacement: &str) {
        if replacement != self.preprocessed.get_spelling(token_index) {
            self.symbol_table.token_replacements.insert(token_index, replacement.to_owned());
        }
    }

    fn append_to_token(&mut self, token_index: usize, text: &str) {
        self.symbol_table
            .token_replacements
            .entry(token_index)
            .or_insert_with(|| self.preprocessed.get_spelling(token_index).to_owned())
            .push_str(text);
    }

    /// Returns the class of the current token if it is a reserved word that no declaration in scope shadows.
    fn classify_token(&self) -> Option<WordClass> {
        let token = self.cursor.peek_token();
        let is_user_declared = self.scopes.get(token.symbol).is_some() || self.functions.contains_key(&token.symbol);
        classify_word(self.peek_spelling())
            .filter(|_| token.kind == TokenKind::Identifier && !is_user_declared)
            .map(|info| info.class)
    }

    /// Consumes the identifier of a declarator and returns its token index.
    fn parse_declared_name(&mut self) -> ParseResult<usize> {
        let is_reserved = classify_word(self.peek_spelling())
            .is_some_and(|info| info.min_version == 110 && info.class != WordClass::Function);
        if self.cursor.peek_token().kind != TokenKind::Identifier || is_reserved {
            return Err(self.create_expected_error("a name"));
        }
        Ok(self.consume_token())
    }

    /// Adds a declaration for the identifier at `token_index`. A user identifier is renamed if `is_reserved` is true
    /// or if it could collide with a generated one.
    fn add_declaration(&mut self, token_index: usize, kind: SymbolKind, is_reserved: bool) -> DeclarationId {
        let name = SmolStr::new(self.preprocessed.get_spelling(token_index));
        let is_predeclared = self.is_prelude_token(token_index);
        let is_replaced_main = name == "main" && self.stage != Stage::TessControl;
        let is_named_input = matches!(&kind, SymbolKind::Variable(variable) if variable.storage == Storage::In)
            && !name.starts_with("gl_");
        let output_name = match (is_predeclared, name.starts_with(RESERVED_PREFIX)) {
            (true, true) => name.clone(),
            // The driver matches an input to the previous stage's output by name.
            (true, false) if is_named_input => name.clone(),
            (true, false) if !self.in_function => format_smolstr!("{RESERVED_PREFIX}{name}"),
            (false, has_engine_prefix) if has_engine_prefix || is_reserved || is_replaced_main => {
                format_smolstr!("{ESCAPE_PREFIX}{name}")
            }
            _ => name.clone(),
        };
        self.replace_token(token_index, &output_name);
        self.symbol_table.declarations.push(Declaration {
            name,
            output_name,
            span: self.get_span(token_index),
            kind,
            is_predeclared,
            is_reachable: false,
            references: Vec::new(),
        });
        self.symbol_table.declarations.len() - 1
    }

    /// Records that the token at `token_index` references declaration `id`, and renames the token to match.
    fn add_reference(&mut self, token_index: usize, id: DeclarationId) {
        let output_name = self.symbol_table.declarations[id].output_name.clone();
        self.replace_token(token_index, &output_name);
        self.references.push(id);
    }

    /// Skips a block in braces without parsing its contents.
    fn skip_block(&mut self) -> ParseResult {
        self.expect_symbol(sym::OPEN_BRACE)?;
        let is_closed = self.cursor.skip_to_closing(sym::OPEN_BRACE, sym::CLOSE_BRACE);
        if is_closed { Ok(()) } else { Err(self.create_expected_error("`}`")) }
    }
}
