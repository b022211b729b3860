//! Parses statements.

use super::{ParseResult, Parser};
use crate::glsl::keywords::WordClass;
use crate::syntax::lex::TokenKind;
use crate::syntax::symbol::sym;

impl Parser<'_> {
    /// Parses a block in braces in a new scope.
    pub(super) fn parse_block(&mut self) -> ParseResult {
        self.expect_symbol(sym::OPEN_BRACE)?;
        self.parse_in_scope(|parser| {
            while !parser.cursor.consume_if(sym::CLOSE_BRACE) {
                if parser.cursor.is_at_end() {
                    return Err(parser.create_expected_error("`}`"));
                }
                parser.parse_statement()?;
            }
            Ok(())
        })
    }

    /// Parses the body of a branch or a loop.
    fn parse_body(&mut self) -> ParseResult {
        if self.cursor.peek_symbol() == sym::OPEN_BRACE {
            self.parse_block()
        } else {
            self.parse_in_scope(Self::parse_statement)
        }
    }

    fn parse_statement(&mut self) -> ParseResult {
        let keyword = self.cursor.peek_symbol();
        if keyword == sym::OPEN_BRACE {
            return self.parse_block();
        }
        let is_literal = matches!(keyword, sym::TRUE | sym::FALSE);
        if self.classify_token() != Some(WordClass::Keyword)
            || keyword == sym::STRUCT
            || is_literal
            || self.peek_spelling() == "precision"
        {
            return self.parse_simple_statement();
        }
        if keyword == sym::ELSE {
            return Err(self.create_expected_error("a statement"));
        }
        self.cursor.next_token();
        match keyword {
            sym::IF => loop {
                self.parse_condition()?;
                self.parse_body()?;
                if !self.cursor.consume_if(sym::ELSE) {
                    return Ok(());
                }
                if !self.cursor.consume_if(sym::IF) {
                    return self.parse_body();
                }
            },
            sym::WHILE | sym::SWITCH => {
                self.parse_in_scope(|parser| parser.parse_condition().and_then(|()| parser.parse_body()))
            }
            sym::FOR => self.parse_in_scope(|parser| {
                parser.expect_symbol(sym::OPEN_PAREN)?;
                parser.parse_simple_statement()?;
                parser.parse_simple_statement()?;
                if parser.cursor.peek_symbol() != sym::CLOSE_PAREN {
                    parser.parse_expression()?;
                }
                parser.expect_symbol(sym::CLOSE_PAREN)?;
                parser.parse_body()
            }),
            sym::DO => {
                self.parse_body()?;
                self.expect_symbol(sym::WHILE)?;
                self.parse_condition()?;
                self.expect_symbol(sym::SEMICOLON)
            }
            sym::CASE => self.parse_conditional().and_then(|_| self.expect_symbol(sym::COLON)),
            sym::DEFAULT => self.expect_symbol(sym::COLON),
            sym::RETURN => self.parse_simple_statement(),
            _ => self.expect_symbol(sym::SEMICOLON),
        }
    }

    fn parse_condition(&mut self) -> ParseResult {
        self.expect_symbol(sym::OPEN_PAREN)?;
        if self.is_declaration_start() {
            return self.parse_declaration(sym::CLOSE_PAREN);
        }
        self.parse_expression()?;
        self.expect_symbol(sym::CLOSE_PAREN)
    }

    /// Parses a declaration, an expression statement or an empty statement, including the `;`.
    fn parse_simple_statement(&mut self) -> ParseResult {
        if self.is_declaration_start() {
            return self.parse_declaration(sym::SEMICOLON);
        }
        if self.cursor.peek_symbol() != sym::SEMICOLON {
            self.parse_expression()?;
        }
        self.expect_symbol(sym::SEMICOLON)
    }

    fn is_declaration_start(&self) -> bool {
        let is_identifier = |offset| self.cursor.peek_nth(offset).kind == TokenKind::Identifier;
        if self.cursor.peek_symbol() == sym::STRUCT {
            return true;
        }
        // `float[2] a` is a declaration, but `float[2](a, b)` is a constructor and `a[2] = b` an assignment.
        let mut lookahead = 1;
        let mut bracket_depth = 0;
        while self.is_type_name() && (bracket_depth > 0 || self.cursor.peek_nth(lookahead).symbol == sym::OPEN_BRACKET)
        {
            match self.cursor.peek_nth(lookahead).symbol {
                sym::OPEN_BRACKET => bracket_depth += 1,
                sym::CLOSE_BRACKET => bracket_depth -= 1,
                sym::EMPTY | sym::SEMICOLON => return false,
                _ => {}
            }
            lookahead += 1;
        }
        let is_variable = self.scopes.get(self.cursor.peek_symbol()).is_some() && !self.is_type_name();
        is_identifier(0) && is_identifier(lookahead) && !is_variable
    }
}
