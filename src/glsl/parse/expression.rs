//! Parses expressions. Only integer constants are folded, because array lengths need them.

use super::{ParseResult, Parser};
use crate::diagnostic::{Diagnostic, suggest_name};
use crate::glsl::keywords::{self, WordClass, classify_word};
use crate::glsl::symbol_table::{ArrayLength, DeclarationId, ExpressionInfo, SymbolKind, TypeName};
use crate::interface::Stage;
use crate::interface::names::RESERVED_PREFIX;
use crate::interface::names::front_end::{EMIT_VERTEX, ESCAPE_PREFIX, LEGACY_INPUTS};
use crate::syntax::lex::{TokenKind, parse_integer};
use crate::syntax::limits;
use crate::syntax::operator::{BinaryOp, UnaryOp};
use crate::syntax::symbol::{Symbol, sym};

const DYNAMIC: ExpressionInfo = ExpressionInfo { integer_value: None, is_dynamic: true, element_count: None };

/// Members of a geometry stage's `gl_in` that exist only in the compatibility profile.
const LEGACY_INPUT_MEMBERS: [&str; 4] = ["gl_FrontColor", "gl_FrontSecondaryColor", "gl_TexCoord", "gl_FogFragCoord"];

/// Returns the precedence of `symbol`, if it is a binary operator.
fn get_precedence(symbol: Symbol) -> Option<u8> {
    // Only GLSL has `^^`. It binds more tightly than `||`, but is never folded, so it can share that level.
    let op = if symbol == sym::XOR { BinaryOp::Or } else { BinaryOp::from_symbol(symbol)? };
    Some(op.precedence())
}

/// Folds `left operator right`. Returns `None` if an operand is unknown or the result overflows or is undefined.
fn fold_binary(operator: Symbol, left: ExpressionInfo, right: ExpressionInfo) -> Option<i64> {
    let (left, right) = left.integer_value.zip(right.integer_value)?;
    match BinaryOp::from_symbol(operator)? {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if !(0..64).contains(&right) => None,
        op => op.evaluate_integers(left, right),
    }
}

fn combine_operands(integer_value: Option<i64>, operands: &[ExpressionInfo]) -> ExpressionInfo {
    ExpressionInfo { integer_value, is_dynamic: operands.iter().any(|value| value.is_dynamic), element_count: None }
}

impl Parser<'_> {
    pub(super) fn parse_expression(&mut self) -> ParseResult<ExpressionInfo> {
        let mut value = self.parse_assignment()?;
        while self.cursor.consume_if(sym::COMMA) {
            value = self.parse_assignment().map(|_| DYNAMIC)?;
        }
        Ok(value)
    }

    pub(super) fn parse_assignment(&mut self) -> ParseResult<ExpressionInfo> {
        let value = self.parse_conditional()?;
        if !self.cursor.peek_symbol().is_assignment() {
            return Ok(value);
        }
        self.cursor.next_token();
        self.parse_nested(Self::parse_assignment).map(|_| DYNAMIC)
    }

    /// Parses an assignment expression or a braced initializer list.
    pub(super) fn parse_initializer(&mut self) -> ParseResult<ExpressionInfo> {
        if !self.cursor.consume_if(sym::OPEN_BRACE) {
            return self.parse_assignment();
        }
        let values = self.parse_list(sym::CLOSE_BRACE, Self::parse_initializer)?;
        // An initializer list is not valid in an assignment, so it is treated as constant and is not deferred.
        Ok(ExpressionInfo { element_count: Some(values.len() as u32), ..ExpressionInfo::default() })
    }

    pub(super) fn parse_conditional(&mut self) -> ParseResult<ExpressionInfo> {
        let mut value = self.parse_binary(0)?;
        // Shaders use long `?:` chains as lookup tables, so the else branch is parsed iteratively.
        let mut selected_value = None;
        let mut are_conditions_constant = true;
        let mut is_dynamic = false;
        for operator_count in 0.. {
            if !self.cursor.consume_if(sym::QUESTION) {
                break;
            }
            self.check_operator_count(operator_count)?;
            let branch = self.parse_nested(Self::parse_expression)?;
            self.expect_symbol(sym::COLON)?;
            are_conditions_constant &= value.integer_value.is_some();
            if selected_value.is_none() && value.integer_value != Some(0) {
                selected_value = Some(branch.integer_value);
            }
            is_dynamic |= value.is_dynamic || branch.is_dynamic;
            value = self.parse_binary(0)?;
        }
        let integer_value = selected_value.unwrap_or(value.integer_value).filter(|_| are_conditions_constant);
        Ok(ExpressionInfo { integer_value, is_dynamic: is_dynamic || value.is_dynamic, ..value })
    }

    /// Limits the length of an operator chain, because drivers process it recursively.
    fn check_operator_count(&self, operator_count: usize) -> ParseResult {
        if operator_count < limits::MAX_EXPRESSION_DEPTH {
            return Ok(());
        }
        let message = format!("operator chain exceeds the limit of {} operators", limits::MAX_EXPRESSION_DEPTH);
        Err(Box::new(Diagnostic::error(message).at(self.cursor.peek_span())))
    }

    fn parse_binary(&mut self, min_precedence: u8) -> ParseResult<ExpressionInfo> {
        let mut left = self.parse_unary()?;
        for operator_count in 0.. {
            let operator = self.cursor.peek_symbol();
            let Some(precedence) = get_precedence(operator).filter(|&precedence| precedence >= min_precedence) else {
                break;
            };
            self.check_operator_count(operator_count)?;
            self.cursor.next_token();
            let right = self.parse_binary(precedence + 1)?;
            left = combine_operands(fold_binary(operator, left, right), &[left, right]);
        }
        Ok(left)
    }

    fn parse_unary(&mut self) -> ParseResult<ExpressionInfo> {
        let symbol = self.cursor.peek_symbol();
        let op = UnaryOp::from_symbol(symbol);
        if op.is_none() && !matches!(symbol, sym::INCREMENT | sym::DECREMENT) {
            return self.parse_postfix();
        }
        self.cursor.next_token();
        let operand = self.parse_nested(Self::parse_unary)?;
        // The result of `~` depends on the operand's signedness, which the parser does not track.
        let integer_value = match op {
            Some(UnaryOp::Plus) => operand.integer_value,
            Some(UnaryOp::Negate) => operand.integer_value.and_then(i64::checked_neg),
            _ => None,
        };
        Ok(combine_operands(integer_value, &[operand]))
    }

    fn parse_postfix(&mut self) -> ParseResult<ExpressionInfo> {
        let start_index = self.cursor.index();
        let mut value = self.parse_primary()?;
        for operator_count in 0.. {
            self.check_operator_count(operator_count)?;
            value = if self.cursor.consume_if(sym::OPEN_BRACKET) {
                combine_operands(None, &[value, self.parse_index()?])
            } else if self.cursor.consume_if(sym::DOT) {
                self.parse_field_access(start_index, value)?
            } else if self.cursor.consume_if(sym::INCREMENT) || self.cursor.consume_if(sym::DECREMENT) {
                DYNAMIC
            } else {
                break;
            };
        }
        Ok(value)
    }

    /// Parses a subscript after its `[`.
    fn parse_index(&mut self) -> ParseResult<ExpressionInfo> {
        let index = self.parse_nested(Self::parse_expression)?;
        self.expect_symbol(sym::CLOSE_BRACKET).map(|()| index)
    }

    /// Parses a member access after its `.`. The tokens of `base` start at `start_index`.
    fn parse_field_access(&mut self, start_index: usize, base: ExpressionInfo) -> ParseResult<ExpressionInfo> {
        if self.cursor.peek_token().kind != TokenKind::Identifier {
            return Err(self.create_expected_error("a field name"));
        }
        let symbol = self.cursor.peek_symbol();
        let name = self.peek_spelling();
        let token_index = self.consume_token();
        if symbol == sym::LENGTH && self.cursor.consume_if(sym::OPEN_PAREN) {
            self.expect_symbol(sym::CLOSE_PAREN)?;
            let is_plain_variable = token_index == start_index + 2;
            let array_id = self.scopes.get(self.get_symbol(start_index)).filter(|_| is_plain_variable);
            let array = array_id.and_then(|&id| self.symbol_table.declarations[id].as_variable());
            let integer_value = match array.map(|array| array.ty.array_length) {
                Some(ArrayLength::Known(length)) => Some(length.into()),
                _ => None,
            };
            return Ok(ExpressionInfo { integer_value, ..ExpressionInfo::default() });
        }
        if self.renamed_members.contains(&symbol) {
            self.replace_token(token_index, &format!("{ESCAPE_PREFIX}{name}"));
        }
        if self.preprocessed.get_spelling(start_index) == "gl_in" && LEGACY_INPUT_MEMBERS.contains(&name) {
            self.replace_token(start_index, LEGACY_INPUTS);
            self.replace_token(token_index, &format!("{RESERVED_PREFIX}{name}"));
        }
        self.symbol_table.accessed_fields.insert(name.into());
        Ok(combine_operands(None, &[base]))
    }

    fn parse_primary(&mut self) -> ParseResult<ExpressionInfo> {
        let token = self.cursor.peek_token();
        match (token.kind, token.symbol) {
            (TokenKind::Number, _) => {
                let integer_value = parse_integer(self.peek_spelling().trim_end_matches(['u', 'U']))
                    .and_then(|value| value.try_into().ok());
                self.cursor.next_token();
                Ok(ExpressionInfo { integer_value, ..ExpressionInfo::default() })
            }
            (_, sym::TRUE | sym::FALSE) => {
                self.cursor.next_token();
                Ok(ExpressionInfo {
                    integer_value: Some((token.symbol == sym::TRUE).into()),
                    ..ExpressionInfo::default()
                })
            }
            (_, sym::OPEN_PAREN) => {
                self.cursor.next_token();
                let value = self.parse_nested(Self::parse_expression)?;
                self.expect_symbol(sym::CLOSE_PAREN).map(|()| value)
            }
            (TokenKind::Identifier, _) if self.is_type_name() => self.parse_constructor(),
            (TokenKind::Identifier, _) if !is_base_keyword(self.peek_spelling()) => {
                if self.cursor.peek_nth(1).symbol == sym::OPEN_PAREN {
                    self.parse_call()
                } else {
                    self.parse_variable()
                }
            }
            _ => Err(self.create_expected_error("an expression")),
        }
    }

    /// Parses comma-separated items through `closing`.
    fn parse_list(
        &mut self,
        closing: Symbol,
        parse_item: fn(&mut Self) -> ParseResult<ExpressionInfo>,
    ) -> ParseResult<Vec<ExpressionInfo>> {
        let mut values = Vec::new();
        while self.cursor.peek_symbol() != closing {
            values.push(self.parse_nested(parse_item)?);
            if !self.cursor.consume_if(sym::COMMA) {
                break;
            }
        }
        self.expect_symbol(closing).map(|()| values)
    }

    fn parse_arguments(&mut self) -> ParseResult<Vec<ExpressionInfo>> {
        self.expect_symbol(sym::OPEN_PAREN)?;
        if self.cursor.peek_nth(1).symbol == sym::CLOSE_PAREN {
            self.cursor.consume_if(sym::VOID);
        }
        self.parse_list(sym::CLOSE_PAREN, Self::parse_assignment)
    }

    fn parse_constructor(&mut self) -> ParseResult<ExpressionInfo> {
        let is_integer = matches!(self.peek_spelling(), "int" | "uint");
        self.parse_type_name()?;
        let (array_length, _) = self.parse_array_brackets(ArrayLength::NotArray)?;
        let is_array = array_length != ArrayLength::NotArray;
        let arguments = self.parse_arguments()?;
        let integer_value =
            arguments.first().and_then(|argument| argument.integer_value).filter(|_| is_integer && !is_array);
        Ok(ExpressionInfo {
            element_count: is_array.then_some(arguments.len() as u32),
            ..combine_operands(integer_value, &arguments)
        })
    }

    fn parse_call(&mut self) -> ParseResult<ExpressionInfo> {
        let source_name = self.peek_spelling();
        let token_index = self.consume_token();
        let first_argument = self
            .scopes
            .get(self.cursor.peek_nth(1).symbol)
            .and_then(|&id| self.symbol_table.declarations[id].as_variable());
        let name = match first_argument.map(|variable| &variable.ty.name) {
            Some(TypeName::BuiltIn(ty)) if source_name == "texture" && ty == "sampler1D" => "texture1D",
            Some(TypeName::BuiltIn(ty)) if source_name == "texture" && ty == "sampler2DRect" => "texture2DRect",
            _ => source_name,
        };
        let arguments = self.parse_arguments()?;
        let built_in_name = self.find_built_in_function(name);
        let callee_id = self.resolve_function(name, arguments.len(), built_in_name.is_some());
        match (callee_id, built_in_name) {
            (Some(id), _) => self.add_reference(token_index, id),
            (None, _) if name == "EmitVertex" && self.stage == Stage::Geometry => {
                self.replace_token(token_index, EMIT_VERTEX)
            }
            (None, Some(built_in_name)) => self.replace_token(token_index, &built_in_name),
            (None, None) if self.preprocessed.has_extended_names() => {}
            (None, None) => self.report_undeclared_function(token_index, name),
        }
        let integer_arguments = arguments.iter().map(|argument| argument.integer_value).collect::<Option<Vec<_>>>();
        let integer_value = match (name, integer_arguments.as_deref()) {
            ("min", Some(&[left, right])) => Some(left.min(right)),
            ("max", Some(&[left, right])) => Some(left.max(right)),
            _ => None,
        };
        // Some compilers do not constant-fold these, so a `const` that is initialized with one must become a variable.
        let is_bit_cast = name.contains("BitsTo") || name.contains("pack");
        Ok(if callee_id.is_some() || is_bit_cast { DYNAMIC } else { combine_operands(integer_value, &arguments) })
    }

    /// Returns the declared function that a call of `name` with `arity` arguments refers to, unless it refers to a
    /// built-in function. `has_built_in` is whether one of that name exists.
    fn resolve_function(&self, name: &str, arity: usize, has_built_in: bool) -> Option<DeclarationId> {
        let id = *self.functions.get(&self.preprocessed.names.find_symbol(name)?)?;
        let SymbolKind::Function { overloads, .. } = &self.symbol_table.declarations[id].kind else { return None };
        // GLSL forbids recursion, so within a function's own body its name refers to the built-in function.
        let is_callable = overloads.iter().any(|overload| overload.parameter_types.len() == arity)
            && self.current_function != Some(id);
        (is_callable || !has_built_in).then_some(id)
    }

    fn report_undeclared_function(&mut self, token_index: usize, name: &str) {
        let is_first_report = self.record_undeclared(token_index);
        if !is_first_report {
            return;
        }
        let declared_names = self.functions.keys().map(|&symbol| self.preprocessed.names.get_spelling(symbol));
        let candidates = declared_names
            .chain(keywords::iter_words(WordClass::Function))
            .chain(keywords::iter_words(WordClass::Type))
            .chain(["texture2D", "textureCube"]);
        let error = Diagnostic::error(format!("function `{name}` is not declared")).at(self.get_span(token_index));
        self.report_error(error.suggestion(suggest_name(name, candidates)));
    }

    /// Parses a variable reference, with its first subscript if it has one.
    fn parse_variable(&mut self) -> ParseResult<ExpressionInfo> {
        let symbol = self.cursor.peek_symbol();
        let name = self.peek_spelling();
        let token_index = self.consume_token();
        let index = self.cursor.consume_if(sym::OPEN_BRACKET).then(|| self.parse_index()).transpose()?;
        let indexed_length =
            index.and_then(|index| u32::try_from(index.integer_value?).ok()).map(|index| index.saturating_add(1));
        let Some(&id) = self.scopes.get(symbol) else {
            return Ok(self.resolve_built_in(token_index, name, indexed_length));
        };
        self.add_reference(token_index, id);
        let SymbolKind::Variable(variable) = &mut self.symbol_table.declarations[id].kind else { return Ok(DYNAMIC) };
        variable.indexed_length = variable.indexed_length.max(indexed_length.unwrap_or(0));
        variable.uses_all_elements |= indexed_length.is_none();
        let integer_value = variable.initializer.as_ref().and_then(|initializer| initializer.value.integer_value);
        let is_integer_type =
            matches!(&variable.ty.name, TypeName::BuiltIn(ty) if ["int", "uint", "bool"].contains(&&**ty));
        Ok(match variable.is_const {
            true => combine_operands(integer_value.filter(|_| is_integer_type), index.as_slice()),
            false => DYNAMIC,
        })
    }

    fn resolve_built_in(&mut self, token_index: usize, name: &str, indexed_length: Option<u32>) -> ExpressionInfo {
        let name = name.strip_suffix("EXT").filter(|name| *name == "gl_FragDepth").unwrap_or(name);
        let is_limit = name.starts_with("gl_Max") || name.starts_with("gl_Min");
        if is_limit || keywords::iter_built_in_variables(self.stage).any(|built_in| built_in == name) {
            self.replace_token(token_index, name);
            let max_indexed_length = self.symbol_table.used_built_ins.entry(name.into()).or_default();
            *max_indexed_length = indexed_length.unwrap_or(u32::MAX).max(*max_indexed_length);
        } else if !(name.starts_with("gl_") && self.preprocessed.has_extended_names()) {
            self.report_undeclared_variable(token_index, name);
        }
        ExpressionInfo { is_dynamic: !is_limit && name != "gl_WorkGroupSize", ..ExpressionInfo::default() }
    }

    fn report_undeclared_variable(&mut self, token_index: usize, name: &str) {
        let is_first_report = self.record_undeclared(token_index);
        if !is_first_report {
            return;
        }
        let declared_names = self.scopes.iter().map(|(symbol, _)| self.preprocessed.names.get_spelling(symbol));
        let candidates = declared_names
            .filter(|name| !name.starts_with(RESERVED_PREFIX))
            .chain(keywords::iter_built_in_variables(self.stage));
        let stage_suffix = if name.starts_with("gl_") { format!(" in a {} stage", self.stage) } else { String::new() };
        let error = Diagnostic::error(format!("`{name}` is not declared{stage_suffix}")).at(self.get_span(token_index));
        self.report_error(error.suggestion(suggest_name(name, candidates)));
    }

    /// Records the undeclared identifier at `token_index`. Returns false if it was already reported or the error limit
    /// is reached, which avoids searching all names for a suggestion.
    fn record_undeclared(&mut self, token_index: usize) -> bool {
        self.errors.len() < limits::MAX_DIAGNOSTICS && self.reported_undeclared.insert(self.get_symbol(token_index))
    }
}

/// Whether `word` is a keyword or qualifier of GLSL 110, and so can never be an identifier.
fn is_base_keyword(word: &str) -> bool {
    classify_word(word)
        .is_some_and(|info| info.min_version == 110 && matches!(info.class, WordClass::Keyword | WordClass::Qualifier))
}
