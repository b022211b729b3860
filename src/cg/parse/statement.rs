//! Parses statements.

use super::{ParseResult, Parser};
use crate::cg::ast::{ExprId, Loop, Stmt};
use crate::diagnostic::Diagnostic;
use crate::syntax::lex::Token;
use crate::syntax::symbol::{Symbol, sym};

impl Parser<'_> {
    /// Parses the statements between `{` and `}` in a new scope.
    pub(super) fn parse_block(&mut self) -> ParseResult<Vec<Stmt>> {
        self.parse_in_scope(|parser| parser.parse_braced(|parser| parser.parse_statement().map(Some)))
    }

    fn parse_statement(&mut self) -> ParseResult<Stmt> {
        self.parse_nested(|parser| match parser.cursor.peek_symbol() {
            sym::OPEN_BRACE => parser.parse_block().map(Stmt::Block),
            sym::IF => parser.parse_if(),
            sym::FOR => parser.parse_in_scope(Self::parse_for),
            sym::WHILE => parser.parse_in_scope(Self::parse_while),
            sym::DO => parser.parse_do_while(),
            sym::SWITCH => parser.parse_switch(),
            sym::CASE | sym::DEFAULT => parser.parse_case_label(),
            sym::BREAK | sym::CONTINUE | sym::RETURN | sym::DISCARD => parser.parse_jump(),
            _ => parser.parse_simple_statement(),
        })
    }

    /// Parses the body of a branch or a loop. Its braces do not count as a second nesting level.
    fn parse_body(&mut self) -> ParseResult<Stmt> {
        if self.cursor.peek_symbol() == sym::OPEN_BRACE {
            self.parse_block().map(Stmt::Block)
        } else {
            self.parse_in_scope(Self::parse_statement)
        }
    }

    /// Parses a declaration, an expression statement or an empty statement, including the `;`.
    fn parse_simple_statement(&mut self) -> ParseResult<Stmt> {
        if self.cursor.peek_symbol() == sym::OPEN_BRACKET && self.cursor.peek_nth(1).symbol == sym::PRECISE {
            self.skip_group(sym::OPEN_BRACKET, sym::CLOSE_BRACKET)?;
        }
        if self.is_declaration_start() {
            return self.parse_declaration().map(|declaration| Stmt::Declaration(Box::new(declaration)));
        }
        if self.cursor.peek_symbol() == sym::OPEN_BRACKET {
            let error = Diagnostic::error("expected a statement, found `[`").at(self.cursor.peek_span());
            return Err(self.report_error(error.note("attributes such as `[unroll]` belong to HLSL")));
        }
        let expression = self.parse_optional_expression(sym::SEMICOLON)?;
        self.expect_semicolon()?;
        Ok(expression.map_or(Stmt::Block(Vec::new()), Stmt::Expr))
    }

    /// Parses an expression, unless the current token is `terminator`.
    fn parse_optional_expression(&mut self, terminator: Symbol) -> ParseResult<Option<ExprId>> {
        if self.cursor.peek_symbol() == terminator { Ok(None) } else { self.parse_expression().map(Some) }
    }

    fn parse_parenthesized(&mut self) -> ParseResult<ExprId> {
        self.expect_symbol(sym::OPEN_PAREN)?;
        let expression = self.parse_expression()?;
        self.expect_symbol(sym::CLOSE_PAREN).map(|()| expression)
    }

    fn parse_if(&mut self) -> ParseResult<Stmt> {
        let mut branches = Vec::new();
        while self.cursor.consume_if(sym::IF) {
            branches.push((self.parse_parenthesized()?, self.parse_body()?));
            if !self.cursor.consume_if(sym::ELSE) {
                return Ok(Stmt::If(branches, None));
            }
        }
        Ok(Stmt::If(branches, Some(Box::new(self.parse_body()?))))
    }

    fn parse_while(&mut self) -> ParseResult<Stmt> {
        self.cursor.next_token();
        let condition = Some(self.parse_parenthesized()?);
        let body = self.parse_body()?;
        Ok(Stmt::Loop(Box::new(Loop { initializer: None, condition, increment: None, body, is_do_while: false })))
    }

    fn parse_for(&mut self) -> ParseResult<Stmt> {
        self.cursor.next_token();
        self.expect_symbol(sym::OPEN_PAREN)?;
        let initializer = Some(self.parse_simple_statement()?);
        let condition = self.parse_optional_expression(sym::SEMICOLON)?;
        self.expect_symbol(sym::SEMICOLON)?;
        let increment = self.parse_optional_expression(sym::CLOSE_PAREN)?;
        self.expect_symbol(sym::CLOSE_PAREN)?;
        let body = self.parse_body()?;
        Ok(Stmt::Loop(Box::new(Loop { initializer, condition, increment, body, is_do_while: false })))
    }

    fn parse_do_while(&mut self) -> ParseResult<Stmt> {
        self.cursor.next_token();
        let body = self.parse_body()?;
        self.expect_symbol(sym::WHILE)?;
        let condition = Some(self.parse_parenthesized()?);
        self.expect_semicolon()?;
        Ok(Stmt::Loop(Box::new(Loop { initializer: None, condition, increment: None, body, is_do_while: true })))
    }

    fn parse_switch(&mut self) -> ParseResult<Stmt> {
        self.cursor.next_token();
        Ok(Stmt::Switch(self.parse_parenthesized()?, self.parse_block()?))
    }

    fn parse_case_label(&mut self) -> ParseResult<Stmt> {
        let has_value = self.cursor.peek_symbol() == sym::CASE;
        let span = self.cursor.next_token().span;
        let value = if has_value { Some(self.parse_expression()?) } else { None };
        self.expect_symbol(sym::COLON).map(|()| Stmt::CaseLabel(span, value))
    }

    fn parse_jump(&mut self) -> ParseResult<Stmt> {
        let Token { symbol: keyword, span, .. } = *self.cursor.next_token();
        let statement = match keyword {
            sym::BREAK => Stmt::Break(span),
            sym::CONTINUE => Stmt::Continue(span),
            sym::RETURN => Stmt::Return(span, self.parse_optional_expression(sym::SEMICOLON)?),
            _ => Stmt::Discard(span, self.parse_optional_expression(sym::SEMICOLON)?),
        };
        self.expect_semicolon().map(|()| statement)
    }
}
