//! Evaluates the integer constant expression of an `#if` or `#elif` directive.

use super::Preprocessor;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::cursor::TokenCursor;
use crate::syntax::lex::{Token, TokenKind, parse_integer};
use crate::syntax::operator::{BinaryOp, UnaryOp};
use crate::syntax::symbol::{Symbol, sym};

impl Preprocessor<'_> {
    /// Evaluates the remaining tokens of the line. An invalid expression is reported and evaluates to false.
    pub(super) fn evaluate_condition(&mut self, directive_span: Span) -> bool {
        let mut tokens = self.read_line_tokens();
        let end_span = tokens.last().map_or(directive_span, |token| token.span);
        // The operand of `defined` must not be macro-expanded.
        let mut follows_defined = false;
        for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Identifier) {
            token.no_expand = follows_defined;
            follows_defined = token.symbol == sym::DEFINED;
        }
        let mut tokens = self.expand_isolated(&tokens, directive_span);
        tokens.push(Token::new(TokenKind::EndOfFile, sym::EMPTY, end_span));
        let mut evaluator = ConditionEvaluator { cursor: TokenCursor::new(&tokens), preprocessor: self };
        match evaluator.parse_condition() {
            Ok(value) => value != 0,
            Err(error) => {
                self.report_error(*error);
                false
            }
        }
    }
}

type ParseResult<T = i64> = Result<T, Box<Diagnostic>>;

fn create_error(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(message).at(span))
}

/// A recursive-descent parser that computes the value as it parses.
///
/// In each method, `is_evaluated` is false for an operand that `&&`, `||` or `?:` short-circuits. A division by zero
/// in such an operand is not an error.
struct ConditionEvaluator<'a, 'sources> {
    cursor: TokenCursor<'a>,
    preprocessor: &'a Preprocessor<'sources>,
}

impl ConditionEvaluator<'_, '_> {
    fn parse_condition(&mut self) -> ParseResult {
        let value = self.parse_conditional(true)?;
        if !self.cursor.is_at_end() {
            return Err(create_error("expected an operator in the preprocessor condition", self.cursor.peek_span()));
        }
        Ok(value)
    }

    fn expect_token(&mut self) -> ParseResult<Token> {
        if self.cursor.is_at_end() {
            return Err(create_error("unexpected end of the preprocessor condition", self.cursor.peek_span()));
        }
        Ok(*self.cursor.next_token())
    }

    fn expect_symbol(&mut self, symbol: Symbol) -> ParseResult<()> {
        if self.cursor.consume_if(symbol) {
            return Ok(());
        }
        let expected = self.preprocessor.output.names.get_spelling(symbol);
        Err(create_error(format!("expected `{expected}` in the preprocessor condition"), self.cursor.peek_span()))
    }

    fn parse_nested(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult) -> ParseResult {
        self.cursor.enter_nesting()?;
        let result = parse(self);
        self.cursor.exit_nesting();
        result
    }

    fn parse_conditional(&mut self, is_evaluated: bool) -> ParseResult {
        let condition = self.parse_binary(0, is_evaluated)?;
        if !self.cursor.consume_if(sym::QUESTION) {
            return Ok(condition);
        }
        let then_value = self.parse_nested(|parser| parser.parse_conditional(is_evaluated && condition != 0))?;
        self.expect_symbol(sym::COLON)?;
        let else_value = self.parse_nested(|parser| parser.parse_conditional(is_evaluated && condition == 0))?;
        Ok(if condition != 0 { then_value } else { else_value })
    }

    fn parse_binary(&mut self, min_precedence: u8, is_evaluated: bool) -> ParseResult {
        let mut left = self.parse_unary(is_evaluated)?;
        while let Some(op) = BinaryOp::from_symbol(self.cursor.peek_symbol())
            && op.precedence() >= min_precedence
        {
            let operator_span = self.cursor.next_token().span;
            let is_short_circuited = (op == BinaryOp::And && left == 0) || (op == BinaryOp::Or && left != 0);
            let is_right_evaluated = is_evaluated && !is_short_circuited;
            let right = self.parse_nested(|parser| parser.parse_binary(op.precedence() + 1, is_right_evaluated))?;
            left = match op.evaluate_integers(left, right) {
                None if is_evaluated => {
                    return Err(create_error("division by zero in the preprocessor condition", operator_span));
                }
                value => value.unwrap_or_default(),
            };
        }
        Ok(left)
    }

    fn parse_unary(&mut self, is_evaluated: bool) -> ParseResult {
        let token = self.expect_token()?;
        if let Some(op) = UnaryOp::from_symbol(token.symbol) {
            let operand = self.parse_nested(|parser| parser.parse_unary(is_evaluated))?;
            return Ok(op.evaluate_integer(operand));
        }
        match token.symbol {
            sym::OPEN_PAREN => {
                let value = self.parse_nested(|parser| parser.parse_conditional(is_evaluated))?;
                self.expect_symbol(sym::CLOSE_PAREN)?;
                Ok(value)
            }
            sym::DEFINED => {
                let is_parenthesized = self.cursor.consume_if(sym::OPEN_PAREN);
                let macro_name = self.expect_token()?;
                if is_parenthesized {
                    self.expect_symbol(sym::CLOSE_PAREN)?;
                }
                Ok(i64::from(self.preprocessor.is_defined(macro_name.symbol)))
            }
            // As in C, an identifier that is not a macro evaluates to 0.
            _ if token.kind == TokenKind::Identifier => Ok(0),
            _ => {
                let spelling = self.preprocessor.get_spelling(token);
                let value = parse_integer(spelling.trim_end_matches(['u', 'U', 'l', 'L'])).ok_or_else(|| {
                    let message = format!("a preprocessor condition accepts only integers, found `{spelling}`");
                    create_error(message, token.span)
                })?;
                Ok(value as i64)
            }
        }
    }
}
