//! Parses tokens into a syntax tree by recursive descent.
//!
//! As in C, the grammar depends on which identifiers are type names, so the parser tracks scopes itself.
//! After a syntax error it skips to the end of the statement or declaration and continues.

mod declaration;
mod expression;
mod statement;

use super::ast::{Ast, Identifier};
use super::types::Ty;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::cursor::TokenCursor;
use crate::syntax::lex::{Token, TokenKind};
use crate::syntax::limits;
use crate::syntax::symbol::{NameTable, ScopeStack, Symbol, sym};

/// Parses `tokens`, whose last element is the end-of-file token.
pub(super) fn parse_tokens(tokens: &[Token], names: &NameTable) -> Result<Ast, Vec<Diagnostic>> {
    let mut parser = Parser {
        cursor: TokenCursor::new(tokens),
        names,
        ast: Ast::default(),
        expression_depths: Vec::new(),
        type_names: ScopeStack::new(names),
        errors: Vec::new(),
    };
    parser.ast.exprs.reserve(tokens.len() / 2);
    while !parser.cursor.is_at_end() {
        match parser.parse_with_recovery(Parser::parse_item) {
            Some(declaration) => parser.ast.declarations.extend(declaration),
            None => _ = parser.cursor.consume_if(sym::CLOSE_BRACE),
        }
    }
    if parser.errors.is_empty() { Ok(parser.ast) } else { Err(parser.errors) }
}

/// Signals a syntax error that is already in [`Parser::errors`].
struct ErrorReported;

type ParseResult<T> = Result<T, ErrorReported>;

struct Parser<'a> {
    cursor: TokenCursor<'a>,
    names: &'a NameTable,
    ast: Ast,
    /// The tree depth of each expression, parallel to [`Ast::exprs`].
    expression_depths: Vec<u16>,
    /// Whether each user-declared identifier is a type name.
    type_names: ScopeStack<bool>,
    errors: Vec<Diagnostic>,
}

impl Parser<'_> {
    fn report_error(&mut self, diagnostic: Diagnostic) -> ErrorReported {
        // An error at the end of the file is usually a consequence of an earlier one.
        if self.errors.is_empty() || !self.cursor.is_at_end() {
            self.errors.push(diagnostic);
        }
        if self.errors.len() >= limits::MAX_DIAGNOSTICS {
            self.cursor.skip_to_end();
        }
        ErrorReported
    }

    /// Reports `message` at the current token and skips the remaining input.
    fn abort_parsing(&mut self, message: String) -> ErrorReported {
        self.report_fatal_error(Box::new(Diagnostic::error(message).at(self.cursor.peek_span())))
    }

    /// Takes a box so that the stack frames of recursive callers stay small.
    #[allow(clippy::boxed_local)]
    fn report_fatal_error(&mut self, diagnostic: Box<Diagnostic>) -> ErrorReported {
        self.report_error(*diagnostic);
        self.cursor.skip_to_end();
        ErrorReported
    }

    /// Describes the current token for an "expected ..., found ..." message.
    fn describe_token(&self) -> String {
        let token = self.cursor.peek_token();
        let spelling = self.names.get_spelling(token.symbol);
        match token.kind {
            TokenKind::EndOfFile => "the end of the file".into(),
            _ if token.symbol.is_keyword() => format!("the keyword `{spelling}`"),
            TokenKind::Unknown if !spelling.is_ascii() => format!("the character `{}`", spelling.escape_unicode()),
            _ => format!("`{spelling}`"),
        }
    }

    fn report_expected_at(&mut self, expected: &str, span: Span) -> ErrorReported {
        self.report_error(Diagnostic::error(format!("expected {expected}, found {}", self.describe_token())).at(span))
    }

    /// Reports that the current token is not `expected`.
    fn report_unexpected(&mut self, expected: &str) -> ErrorReported {
        self.report_expected_at(expected, self.cursor.peek_span())
    }

    /// Reports a missing punctuator at the end of the previous token, which may be on an earlier line.
    fn report_missing(&mut self, expected: &str) -> ErrorReported {
        if self.cursor.peek_token().kind == TokenKind::Unknown {
            return self.report_unexpected(expected);
        }
        let previous_span = self.cursor.get_previous_span();
        self.report_expected_at(expected, Span { start: previous_span.end, ..previous_span })
    }

    fn expect_symbol(&mut self, symbol: Symbol) -> ParseResult<()> {
        if self.cursor.consume_if(symbol) {
            return Ok(());
        }
        Err(self.report_missing(&format!("`{}`", self.names.get_spelling(symbol))))
    }

    /// Expects a `;`. If it is missing at the end of a line, the error is reported and parsing continues in place.
    fn expect_semicolon(&mut self) -> ParseResult<()> {
        let result = self.expect_symbol(sym::SEMICOLON);
        if self.cursor.peek_token().starts_line { Ok(()) } else { result }
    }

    /// Whether the token at `lookahead` is an identifier other than a keyword.
    fn is_identifier(&self, lookahead: usize) -> bool {
        let token = self.cursor.peek_nth(lookahead);
        token.kind == TokenKind::Identifier && !token.symbol.is_keyword()
    }

    fn parse_identifier(&mut self) -> ParseResult<Identifier> {
        if !self.is_identifier(0) {
            return Err(self.report_unexpected("a name"));
        }
        let token = self.cursor.next_token();
        Ok(Identifier { symbol: token.symbol, span: token.span })
    }

    /// Whether the token at `lookahead` is a type name in the current scope.
    fn is_type_name(&self, lookahead: usize) -> bool {
        let symbol = self.cursor.peek_nth(lookahead).symbol;
        self.is_identifier(lookahead)
            && self.type_names.get(symbol).copied().unwrap_or_else(|| {
                matches!(symbol, sym::SIGNED | sym::UNSIGNED | sym::ATTRIB_ARRAY)
                    || Ty::from_builtin_name(self.names.get_spelling(symbol)).is_some()
            })
    }

    /// Calls `parse` one nesting level deeper.
    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.cursor.enter_nesting().map_err(|error| self.report_fatal_error(error))?;
        let result = parse(self);
        self.cursor.exit_nesting();
        result
    }

    fn parse_in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.type_names.push_scope();
        let result = parse(self);
        self.type_names.pop_scope();
        result
    }

    /// Parses comma-separated items through `closing`. Only a list in braces may have a trailing comma.
    fn parse_list<T>(
        &mut self,
        closing: Symbol,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        let mut items = Vec::new();
        if self.cursor.consume_if(closing) {
            return Ok(items);
        }
        loop {
            items.push(parse_item(self)?);
            let has_comma = self.cursor.consume_if(sym::COMMA);
            if (!has_comma || closing == sym::CLOSE_BRACE) && self.cursor.consume_if(closing) {
                return Ok(items);
            }
            if !has_comma {
                return Err(self.report_missing(&format!("`,` or `{}`", self.names.get_spelling(closing))));
            }
        }
    }

    /// Parses items between `{` and `}`, with error recovery after each item.
    fn parse_braced<T>(&mut self, parse_item: fn(&mut Self) -> ParseResult<Option<T>>) -> ParseResult<Vec<T>> {
        let brace_span = self.cursor.peek_span();
        self.expect_symbol(sym::OPEN_BRACE)?;
        let mut items = Vec::new();
        while !self.cursor.consume_if(sym::CLOSE_BRACE) {
            if self.cursor.is_at_end() {
                let error = Diagnostic::error("expected `}`, found the end of the file").at(self.cursor.peek_span());
                return Err(self.report_error(error.related(brace_span, "unclosed block")));
            }
            items.extend(self.parse_with_recovery(parse_item).flatten());
        }
        Ok(items)
    }

    /// Calls `parse`. If it fails, skips the remainder of the statement and returns `None`.
    fn parse_with_recovery<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> Option<T> {
        let start_index = self.cursor.index();
        let is_for_loop = self.cursor.peek_symbol() == sym::FOR;
        let result = parse(self).ok();
        if result.is_none() {
            self.skip_statement(start_index, is_for_loop);
        }
        result
    }

    /// Skips past the `;` or block that ends the statement at `start_index`, or up to the enclosing `}`.
    fn skip_statement(&mut self, start_index: usize, is_for_loop: bool) {
        let consumed_tokens = self.cursor.get_tokens_since(start_index);
        let count_symbol = |symbol| consumed_tokens.iter().filter(|token| token.symbol == symbol).count();
        let mut brace_depth = count_symbol(sym::OPEN_BRACE).saturating_sub(count_symbol(sym::CLOSE_BRACE));
        while !self.cursor.is_at_end() && (brace_depth > 0 || self.cursor.peek_symbol() != sym::CLOSE_BRACE) {
            let symbol = self.cursor.next_token().symbol;
            match symbol {
                sym::OPEN_BRACE => brace_depth += 1,
                sym::CLOSE_BRACE => brace_depth -= 1,
                _ => {}
            }
            let is_terminator = symbol == sym::CLOSE_BRACE || (symbol == sym::SEMICOLON && !is_for_loop);
            if brace_depth == 0 && is_terminator && self.cursor.peek_symbol() != sym::ELSE {
                break;
            }
        }
    }

    /// Expects `opening`, then skips through the matching `closing`.
    fn skip_group(&mut self, opening: Symbol, closing: Symbol) -> ParseResult<()> {
        self.expect_symbol(opening)?;
        let is_closed = self.cursor.skip_to_closing(opening, closing);
        if is_closed { Ok(()) } else { self.expect_symbol(closing) }
    }
}
