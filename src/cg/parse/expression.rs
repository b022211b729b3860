//! Parses expressions and initializers.

use super::{ParseResult, Parser};
use crate::cg::ast::{Expr, ExprId, ExprKind, Type};
use crate::cg::types::Scalar;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::lex::{TokenKind, parse_integer};
use crate::syntax::limits;
use crate::syntax::operator::{BinaryOp, UnaryOp};
use crate::syntax::symbol::sym;

impl Parser<'_> {
    /// Adds an expression that spans from `start_span` to the last consumed token.
    fn push_expression(&mut self, kind: ExprKind, start_span: Span) -> ParseResult<ExprId> {
        let get_max_depth =
            |ids: &[ExprId]| ids.iter().map(|id| self.expression_depths[id.0 as usize]).max().unwrap_or(0);
        let operand_depth = match kind {
            ExprKind::Number(..) | ExprKind::Name(_) | ExprKind::EffectValue => 0,
            ExprKind::Unary(_, operand)
            | ExprKind::Increment { target: operand, .. }
            | ExprKind::Member(operand, _)
            | ExprKind::WithSemantic(operand, _) => get_max_depth(&[operand]),
            ExprKind::Binary(.., left, right)
            | ExprKind::Assign(.., left, right)
            | ExprKind::Comma(left, right)
            | ExprKind::Index(left, right) => get_max_depth(&[left, right]),
            ExprKind::Conditional(condition, then_value, else_value) => {
                get_max_depth(&[condition, then_value, else_value])
            }
            ExprKind::Call(_, ref operands)
            | ExprKind::Construct(_, ref operands)
            | ExprKind::InitializerList(ref operands) => get_max_depth(operands),
            ExprKind::MethodCall(receiver, _, ref operands) => get_max_depth(operands).max(get_max_depth(&[receiver])),
        };
        self.push_with_operand_depth(operand_depth, kind, start_span)
    }

    /// Adds a cast or a constructor. `ty` may contain array-size expressions, so the depth is computed over all
    /// expressions from index `first_expression` on.
    fn push_constructor(
        &mut self,
        first_expression: usize,
        ty: Type,
        arguments: Vec<ExprId>,
        start_span: Span,
    ) -> ParseResult<ExprId> {
        let operand_depth = self.expression_depths[first_expression..].iter().copied().max().unwrap_or(0);
        self.push_with_operand_depth(operand_depth, ExprKind::Construct(Box::new(ty), arguments), start_span)
    }

    fn push_with_operand_depth(&mut self, operand_depth: u16, kind: ExprKind, start_span: Span) -> ParseResult<ExprId> {
        let depth = operand_depth + 1;
        if usize::from(depth) > limits::MAX_EXPRESSION_DEPTH {
            let message = format!("expression depth exceeds the limit of {} operators", limits::MAX_EXPRESSION_DEPTH);
            return Err(self.abort_parsing(message));
        }
        self.ast.max_depth = self.ast.max_depth.max(usize::from(depth) + self.cursor.nesting_depth());
        self.expression_depths.push(depth);
        self.ast.exprs.push(Expr { kind, span: start_span.to(self.cursor.get_previous_span()) });
        Ok(ExprId(self.ast.exprs.len() as u32 - 1))
    }

    pub(super) fn parse_initializer(&mut self) -> ParseResult<ExprId> {
        let start_span = self.cursor.peek_span();
        if self.cursor.consume_if(sym::SAMPLER_STATE) {
            self.skip_group(sym::OPEN_BRACE, sym::CLOSE_BRACE)?;
            return self.push_expression(ExprKind::EffectValue, start_span);
        }
        if !self.cursor.consume_if(sym::OPEN_BRACE) {
            return self.parse_assignment();
        }
        let items = self.parse_nested(|parser| parser.parse_list(sym::CLOSE_BRACE, Self::parse_initializer))?;
        self.push_expression(ExprKind::InitializerList(items), start_span)
    }

    pub(super) fn parse_expression(&mut self) -> ParseResult<ExprId> {
        let start_span = self.cursor.peek_span();
        let mut left = self.parse_assignment()?;
        while self.cursor.consume_if(sym::COMMA) {
            let right = self.parse_assignment()?;
            left = self.push_expression(ExprKind::Comma(left, right), start_span)?;
        }
        Ok(left)
    }

    fn parse_assignment(&mut self) -> ParseResult<ExprId> {
        self.parse_nested(|parser| {
            let start_span = parser.cursor.peek_span();
            let left = parser.parse_binary(0)?;
            parser.parse_assignment_tail(left, start_span)
        })
    }

    fn parse_assignment_tail(&mut self, left: ExprId, start_span: Span) -> ParseResult<ExprId> {
        let kind = if self.cursor.peek_symbol().is_assignment() {
            let operator = self.cursor.next_token();
            ExprKind::Assign(BinaryOp::from_assignment(operator.symbol), operator.span, left, self.parse_assignment()?)
        } else if self.cursor.consume_if(sym::QUESTION) {
            let then_value = self.parse_expression()?;
            self.expect_symbol(sym::COLON)?;
            ExprKind::Conditional(left, then_value, self.parse_assignment()?)
        } else {
            return Ok(left);
        };
        self.push_expression(kind, start_span)
    }

    fn parse_binary(&mut self, min_precedence: u8) -> ParseResult<ExprId> {
        let start_span = self.cursor.peek_span();
        let mut left = self.parse_unary()?;
        while let Some(op) =
            BinaryOp::from_symbol(self.cursor.peek_symbol()).filter(|op| op.precedence() >= min_precedence)
        {
            let span = self.cursor.next_token().span;
            let right = self.parse_nested(|parser| parser.parse_binary(op.precedence() + 1))?;
            left = self.push_expression(ExprKind::Binary(op, span, left, right), start_span)?;
        }
        Ok(left)
    }

    fn parse_unary(&mut self) -> ParseResult<ExprId> {
        let start_span = self.cursor.peek_span();
        if let Some(op) = UnaryOp::from_symbol(self.cursor.peek_symbol()) {
            self.cursor.next_token();
            let operand = self.parse_nested(Self::parse_unary)?;
            return self.push_expression(ExprKind::Unary(op, operand), start_span);
        }
        match self.cursor.peek_symbol() {
            sym::INCREMENT | sym::DECREMENT => self.parse_increment(None, start_span),
            sym::OPEN_PAREN if self.is_cast_start() => self.parse_nested(Self::parse_cast),
            _ => self.parse_primary().and_then(|operand| self.parse_postfix(operand, start_span)),
        }
    }

    /// Parses `++` or `--`: postfix if `operand` is given, otherwise prefix.
    fn parse_increment(&mut self, operand: Option<ExprId>, start_span: Span) -> ParseResult<ExprId> {
        let op = if self.cursor.peek_symbol() == sym::INCREMENT { BinaryOp::Add } else { BinaryOp::Subtract };
        self.cursor.next_token();
        let target = operand.map_or_else(|| self.parse_nested(Self::parse_unary), Ok)?;
        self.push_expression(ExprKind::Increment { op, is_prefix: operand.is_none(), target }, start_span)
    }

    /// Whether the current `(` starts a cast rather than a parenthesized constructor call.
    fn is_cast_start(&self) -> bool {
        if matches!(self.cursor.peek_nth(1).symbol, sym::CONST | sym::STRUCT) {
            return true;
        }
        let is_type_token = |&lookahead: &usize| {
            let token = self.cursor.peek_nth(lookahead);
            matches!(token.kind, TokenKind::Identifier | TokenKind::Number)
                || matches!(token.symbol, sym::OPEN_BRACKET | sym::CLOSE_BRACKET)
        };
        self.is_type_name(1)
            && (2..)
                .find(|lookahead| !is_type_token(lookahead))
                .is_some_and(|lookahead| self.cursor.peek_nth(lookahead).symbol != sym::OPEN_PAREN)
    }

    fn parse_cast(&mut self) -> ParseResult<ExprId> {
        let start_span = self.cursor.next_token().span;
        let first_expression = self.expression_depths.len();
        let (_, ty) = self.parse_qualified_type()?;
        self.expect_symbol(sym::CLOSE_PAREN)?;
        let operand =
            if self.cursor.peek_symbol() == sym::OPEN_BRACE { self.parse_initializer()? } else { self.parse_unary()? };
        self.push_constructor(first_expression, ty, vec![operand], start_span)
    }

    fn parse_postfix(&mut self, mut operand: ExprId, start_span: Span) -> ParseResult<ExprId> {
        loop {
            operand = match self.cursor.peek_symbol() {
                sym::INCREMENT | sym::DECREMENT => self.parse_increment(Some(operand), start_span)?,
                sym::OPEN_BRACKET => self.parse_index(operand, start_span)?,
                sym::DOT => self.parse_member_access(operand, start_span)?,
                _ => return Ok(operand),
            };
        }
    }

    fn parse_index(&mut self, operand: ExprId, start_span: Span) -> ParseResult<ExprId> {
        self.cursor.next_token();
        let index = self.parse_expression()?;
        self.expect_symbol(sym::CLOSE_BRACKET)?;
        self.push_expression(ExprKind::Index(operand, index), start_span)
    }

    fn parse_member_access(&mut self, operand: ExprId, start_span: Span) -> ParseResult<ExprId> {
        self.cursor.next_token();
        let name = self.parse_identifier()?;
        let kind = match self.cursor.peek_symbol() {
            sym::OPEN_PAREN => ExprKind::MethodCall(operand, name, self.parse_arguments()?),
            _ => ExprKind::Member(operand, name),
        };
        self.push_expression(kind, start_span)
    }

    fn parse_arguments(&mut self) -> ParseResult<Vec<ExprId>> {
        self.expect_symbol(sym::OPEN_PAREN)?;
        self.parse_list(sym::CLOSE_PAREN, |parser| {
            let start_span = parser.cursor.peek_span();
            let value = parser.parse_assignment()?;
            if !parser.cursor.consume_if(sym::COLON) {
                return Ok(value);
            }
            let semantic = parser.parse_semantic()?;
            parser.push_expression(ExprKind::WithSemantic(value, semantic), start_span)
        })
    }

    fn parse_primary(&mut self) -> ParseResult<ExprId> {
        let start_span = self.cursor.peek_span();
        if self.cursor.consume_if(sym::OPEN_PAREN) {
            let expression = self.parse_expression()?;
            return self.expect_symbol(sym::CLOSE_PAREN).map(|()| expression);
        }
        let next_symbol = self.cursor.peek_nth(1).symbol;
        // `texture2D` is a type in effect files, but a call to it is a GLSL function used in error.
        let is_constructor = self.is_type_name(0)
            && !self.names.get_spelling(self.cursor.peek_symbol()).starts_with("texture")
            || self.type_names.get(self.cursor.peek_symbol()) == Some(&true);
        if is_constructor && (matches!(next_symbol, sym::OPEN_PAREN | sym::OPEN_BRACKET) || self.is_identifier(1)) {
            let first_expression = self.expression_depths.len();
            let ty = self.parse_type()?;
            let arguments = self.parse_arguments()?;
            return self.push_constructor(first_expression, ty, arguments, start_span);
        }
        let kind = if self.is_identifier(0) && next_symbol == sym::OPEN_PAREN {
            ExprKind::Call(self.parse_identifier()?, self.parse_arguments()?)
        } else {
            self.parse_atom()?
        };
        self.push_expression(kind, start_span)
    }

    /// Parses a single-token expression: a literal or an identifier.
    fn parse_atom(&mut self) -> ParseResult<ExprKind> {
        let symbol = self.cursor.peek_symbol();
        let kind = match self.cursor.peek_token().kind {
            TokenKind::Number => {
                let text = self.names.get_spelling(symbol);
                let Some((value, scalar)) = parse_number_literal(text) else {
                    return Err(self.report_error(
                        Diagnostic::error(format!("`{text}` is not a valid number")).at(self.cursor.peek_span()),
                    ));
                };
                ExprKind::Number(value, scalar)
            }
            TokenKind::String => ExprKind::EffectValue,
            _ if symbol == sym::TRUE || symbol == sym::FALSE => {
                ExprKind::Number(f64::from(symbol == sym::TRUE), Scalar::Bool)
            }
            _ if symbol == sym::THIS || self.is_identifier(0) => ExprKind::Name(symbol),
            _ => return Err(self.report_unexpected("an expression")),
        };
        self.cursor.next_token();
        Ok(kind)
    }
}

/// Returns the value and scalar type of the numeric literal `text`, or `None` if it is invalid.
fn parse_number_literal(text: &str) -> Option<(f64, Scalar)> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L', 'i', 'I', 's', 'S', 't', 'T']);
    if let Some(value) = parse_integer(digits) {
        return Some(match u32::try_from(value) {
            Ok(value) if text.contains(['u', 'U']) => (value.into(), Scalar::Uint),
            Ok(value) => ((value as i32).into(), Scalar::IntLiteral),
            Err(_) => (value as f64, Scalar::FloatLiteral),
        });
    }
    let scalar = match text.bytes().last()?.to_ascii_lowercase() {
        b'f' => Scalar::Float,
        b'h' => Scalar::Half,
        b'x' => Scalar::Fixed,
        b'd' => Scalar::Double,
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(|value| (value, Scalar::FloatLiteral)),
        _ => return None,
    };
    text[..text.len() - 1].parse().ok().map(|value| (value, scalar))
}
