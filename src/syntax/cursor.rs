//! The token cursor of the Cg parser, the GLSL parser and the `#if` evaluator.

use super::lex::{Token, TokenKind};
use super::limits;
use super::symbol::Symbol;
use crate::diagnostic::{Diagnostic, Span};

/// A read position in a token stream, and the recursion depth of the parser that reads it.
///
/// The stream ends with a [`TokenKind::EndOfFile`] token. The cursor never moves past that token, and any lookahead
/// beyond it returns it, so parsers need no bounds checks.
#[derive(Debug)]
pub(crate) struct TokenCursor<'a> {
    tokens: &'a [Token],
    index: usize,
    nesting_depth: usize,
}

impl<'a> TokenCursor<'a> {
    /// Creates a cursor at the first of `tokens`, whose last element must be the end-of-file token.
    pub fn new(tokens: &'a [Token]) -> Self {
        debug_assert!(tokens.last().is_some_and(|token| token.kind == TokenKind::EndOfFile));
        Self { tokens, index: 0, nesting_depth: 0 }
    }

    /// The index of the current token.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of nesting levels that have been entered and not exited.
    pub fn nesting_depth(&self) -> usize {
        self.nesting_depth
    }

    pub fn is_at_end(&self) -> bool {
        self.index + 1 == self.tokens.len()
    }

    /// Returns the current token.
    pub fn peek_token(&self) -> &'a Token {
        &self.tokens[self.index]
    }

    /// Returns the token that is `lookahead` positions after the current one.
    pub fn peek_nth(&self, lookahead: usize) -> &'a Token {
        &self.tokens[(self.index + lookahead).min(self.tokens.len() - 1)]
    }

    /// Returns the symbol of the current token.
    pub fn peek_symbol(&self) -> Symbol {
        self.peek_token().symbol
    }

    /// Returns the span of the current token.
    pub fn peek_span(&self) -> Span {
        self.peek_token().span
    }

    /// Returns the span of the last consumed token, or of the first token if none has been consumed.
    pub fn get_previous_span(&self) -> Span {
        self.tokens[self.index.saturating_sub(1)].span
    }

    /// Returns the consumed tokens from `start_index` on.
    pub fn get_tokens_since(&self, start_index: usize) -> &'a [Token] {
        &self.tokens[start_index..self.index]
    }

    /// Consumes and returns the current token.
    pub fn next_token(&mut self) -> &'a Token {
        let token = self.peek_token();
        self.skip_tokens(1);
        token
    }

    /// Consumes `token_count` tokens, stopping at the end-of-file token.
    pub fn skip_tokens(&mut self, token_count: usize) {
        self.index = (self.index + token_count).min(self.tokens.len() - 1);
    }

    /// Consumes the current token if its symbol is `symbol`, and returns whether it did.
    pub fn consume_if(&mut self, symbol: Symbol) -> bool {
        let is_match = self.peek_symbol() == symbol;
        if is_match {
            self.skip_tokens(1);
        }
        is_match
    }

    pub fn skip_to_end(&mut self) {
        self.index = self.tokens.len() - 1;
    }

    /// Consumes tokens through the `closing` delimiter that matches an `opening` one that was just consumed.
    /// Returns false if the stream ends first.
    pub fn skip_to_closing(&mut self, opening: Symbol, closing: Symbol) -> bool {
        let mut delimiter_depth = 1;
        while delimiter_depth > 0 && !self.is_at_end() {
            match self.next_token().symbol {
                symbol if symbol == opening => delimiter_depth += 1,
                symbol if symbol == closing => delimiter_depth -= 1,
                _ => {}
            }
        }
        delimiter_depth == 0
    }

    /// Enters a nesting level. Call [`Self::exit_nesting`] after each success.
    ///
    /// # Errors
    /// If the depth would exceed [`limits::MAX_NESTING_DEPTH`], which bounds the parser's stack usage.
    pub fn enter_nesting(&mut self) -> Result<(), Box<Diagnostic>> {
        if self.nesting_depth >= limits::MAX_NESTING_DEPTH {
            return Err(self.create_nesting_error());
        }
        self.nesting_depth += 1;
        Ok(())
    }

    pub fn exit_nesting(&mut self) {
        self.nesting_depth -= 1;
    }

    /// Not inlined, so that the diagnostic takes no space in the stack frames of a recursive parser.
    #[cold]
    #[inline(never)]
    fn create_nesting_error(&self) -> Box<Diagnostic> {
        let message = format!("nesting depth exceeds the limit of {}", limits::MAX_NESTING_DEPTH);
        Box::new(Diagnostic::error(message).at(self.peek_span()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::FileId;
    use crate::syntax::lex::Lexer;
    use crate::syntax::symbol::{NameTable, sym};

    fn tokenize_text(text: &str) -> Vec<Token> {
        let mut names = NameTable::default();
        let mut lexer = Lexer::new(text.into(), FileId::default());
        let mut tokens: Vec<_> = std::iter::from_fn(|| lexer.next_token_on_line(&mut names)).collect();
        tokens.push(lexer.next_token(&mut names));
        tokens
    }

    #[test]
    fn cursor_stops_at_the_end_of_file_token() {
        let tokens = tokenize_text("+ -");
        let mut cursor = TokenCursor::new(&tokens);
        assert_eq!(cursor.peek_nth(9).kind, TokenKind::EndOfFile);
        assert!(!cursor.consume_if(sym::MINUS));
        assert!(cursor.consume_if(sym::PLUS));
        cursor.skip_tokens(9);
        assert_eq!(cursor.next_token().kind, TokenKind::EndOfFile);
        assert_eq!(cursor.index(), 2);
    }

    #[test]
    fn skip_to_closing_matches_nested_delimiters() {
        let tokens = tokenize_text("a (b) c) ; (d)");
        let mut cursor = TokenCursor::new(&tokens);
        assert!(cursor.skip_to_closing(sym::OPEN_PAREN, sym::CLOSE_PAREN));
        assert_eq!(cursor.peek_symbol(), sym::SEMICOLON);
        assert!(!cursor.skip_to_closing(sym::OPEN_PAREN, sym::CLOSE_PAREN));
        assert!(cursor.is_at_end());
    }
}
