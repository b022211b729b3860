//! Defines and expands macros.
//!
//! An expansion is pushed back onto the input, followed by an end marker. Until that marker is read, occurrences of
//! the macro's name are permanently marked `no_expand`. This is C's rule against recursive expansion.

use std::cell::Cell;
use std::rc::Rc;

use super::{Macro, MacroExpansion, PendingInput, Preprocessor};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::syntax::lex::{Lexer, Token, TokenKind};
use crate::syntax::limits;
use crate::syntax::symbol::{Symbol, sym};

/// Each this many bytes of a token's spelling count as one more token towards [`limits::MAX_MACRO_TOKENS`].
const BYTES_PER_TOKEN: usize = 32;

impl Macro {
    fn find_parameter(&self, token: &Token) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|&name| name == token.symbol)
    }
}

impl Preprocessor<'_> {
    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.macros.contains_key(&name) || name == sym::LINE || name == sym::FILE
    }

    fn tokenize_line(&mut self, text: &str) -> Vec<Token> {
        let mut lexer = Lexer::new(text.into(), FileId::default());
        std::iter::from_fn(|| lexer.next_token_on_line(&mut self.output.names)).collect()
    }

    pub(super) fn predefine_macro(&mut self, name: &str, body: &str) {
        let definition =
            Macro { parameters: None, body: self.tokenize_line(body), span: None, is_expanding: Cell::new(false) };
        self.macros.insert(self.output.names.intern(name), Rc::new(definition));
    }

    pub(super) fn process_define(&mut self, directive_span: Span) {
        let Some(name) = self.parse_macro_name(directive_span) else { return };
        let mut body = self.read_line_tokens();
        let span = body.last().map_or(name.span, |last_token| name.span.to(last_token.span));
        let mut parameters = None;
        let is_function_like =
            body.first().is_some_and(|token| token.symbol == sym::OPEN_PAREN && !token.has_leading_space);
        if is_function_like {
            let close_index = body.iter().position(|token| token.symbol == sym::CLOSE_PAREN);
            parameters = close_index.and_then(|close_index| parse_parameter_names(&body[1..close_index]));
            let (Some(close_index), Some(_)) = (close_index, &parameters) else {
                let message = format!("invalid parameter list for macro `{}`", self.get_spelling(name));
                let note = format!(
                    "expected at most {} comma-separated identifiers; variadic macros are not supported",
                    limits::MAX_MACRO_PARAMETERS
                );
                return self.report_error(Diagnostic::error(message).at(span).note(note));
            };
            body.drain(..=close_index);
        }
        self.macros
            .insert(name.symbol, Rc::new(Macro { parameters, body, span: Some(span), is_expanding: Cell::new(false) }));
    }

    fn read_unexpanded_token(&mut self) -> Option<Token> {
        while !self.is_aborted {
            match self.pending_input.pop() {
                None => return self.read_file_token(),
                Some(PendingInput::Token(token)) => return Some(token),
                Some(PendingInput::EndOfExpansion(definition)) => definition.is_expanding.set(false),
                Some(PendingInput::Barrier) => {
                    self.pending_input.push(PendingInput::Barrier);
                    break;
                }
            }
        }
        None
    }

    pub(super) fn read_expanded_token(&mut self) -> Option<Token> {
        loop {
            let token = self.read_unexpanded_token()?;
            if token.kind != TokenKind::Identifier || token.no_expand {
                return Some(token);
            }
            let Some(definition) = self.macros.get(&token.symbol).cloned() else {
                return Some(self.expand_built_in(token));
            };
            if definition.is_expanding.get() {
                return Some(Token { no_expand: true, ..token });
            }
            let is_expanded = self.expand_macro(token, definition);
            if !is_expanded {
                return Some(token);
            }
        }
    }

    fn expand_built_in(&mut self, token: Token) -> Token {
        let (kind, text) = match token.symbol {
            sym::LINE => {
                (TokenKind::Number, self.include_stack.last().map_or(0, |frame| frame.lexer.line_number).to_string())
            }
            // GLSL has no string literals, and identifies files by number.
            sym::FILE if self.keep_directives => (TokenKind::Number, "0".to_owned()),
            sym::FILE => (TokenKind::String, format!("{:?}", self.sources.name(token.span.file))),
            _ => return token,
        };
        Token { kind, symbol: self.output.names.intern(&text), ..token }
    }

    /// Fully expands `tokens` without reading any input that follows them.
    pub(super) fn expand_isolated(&mut self, tokens: &[Token], span: Span) -> Vec<Token> {
        if self.expansion_depth >= limits::MAX_NESTING_DEPTH {
            let message = format!("macro invocation depth exceeds the limit of {}", limits::MAX_NESTING_DEPTH);
            self.report_fatal_error(Diagnostic::error(message).at(span));
        }
        self.consume_token_budget(tokens.len(), span);
        if self.is_aborted {
            return Vec::new();
        }
        let stack_base = self.pending_input.len();
        self.pending_input.push(PendingInput::Barrier);
        self.pending_input.extend(tokens.iter().rev().copied().map(PendingInput::Token));
        self.expansion_depth += 1;
        let mut expanded = Vec::with_capacity(tokens.len());
        while let Some(token) = self.read_expanded_token() {
            expanded.push(token);
        }
        self.expansion_depth -= 1;
        self.pending_input.truncate(stack_base);
        expanded
    }

    /// Later passes copy a token's spelling at each occurrence, so its length adds to its cost.
    fn compute_token_cost(&self, tokens: &[Token]) -> usize {
        tokens.iter().map(|&token| 1 + self.get_spelling(token).len() / BYTES_PER_TOKEN).sum()
    }

    /// Adds `token_count` to the total, and aborts preprocessing if that exceeds [`limits::MAX_MACRO_TOKENS`].
    fn consume_token_budget(&mut self, token_count: usize, span: Span) {
        self.expanded_token_count += token_count;
        if self.expanded_token_count > limits::MAX_MACRO_TOKENS {
            let message = format!("macro expansion exceeds the limit of {} tokens", limits::MAX_MACRO_TOKENS);
            self.report_fatal_error(Diagnostic::error(message).at(span));
        }
    }

    /// Pushes the expansion of `definition` onto the input. Returns false if the macro is function-like and no `(`
    /// follows `name`.
    fn expand_macro(&mut self, name: Token, definition: Rc<Macro>) -> bool {
        let mut arguments = Vec::new();
        if let Some(parameters) = &definition.parameters {
            let next_token = self.read_unexpanded_token();
            if next_token.is_none_or(|next_token| next_token.symbol != sym::OPEN_PAREN) {
                self.pending_input.extend(next_token.map(PendingInput::Token));
                return false;
            }
            match self.collect_arguments(name, parameters.len(), &definition) {
                Some(collected_arguments) => arguments = collected_arguments,
                None => return true,
            }
        }
        // Body tokens inherit the invocation's span, so only the outermost invocation is recorded.
        let expansions = &mut self.output.expansion_map.macro_expansions;
        if let Some(definition_span) = definition.span
            && expansions.last().is_none_or(|expansion| expansion.invocation_span != name.span)
        {
            expansions.push(MacroExpansion { invocation_span: name.span, definition_span });
        }
        let mut tokens = self.substitute_arguments(name.span, &definition, &arguments);
        if let Some(first_token) = tokens.first_mut() {
            first_token.has_leading_space = name.has_leading_space;
        }
        definition.is_expanding.set(true);
        self.pending_input.push(PendingInput::EndOfExpansion(definition));
        self.pending_input.extend(tokens.into_iter().rev().map(PendingInput::Token));
        true
    }

    fn collect_arguments(
        &mut self,
        name: Token,
        parameter_count: usize,
        definition: &Macro,
    ) -> Option<Vec<Vec<Token>>> {
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut paren_depth = 0;
        loop {
            let Some(mut token) = self.read_unexpanded_token() else {
                let message = format!("unterminated argument list for macro `{}`", self.get_spelling(name));
                self.report_fatal_error(Diagnostic::error(message).at(name.span));
                return None;
            };
            match token.symbol {
                sym::CLOSE_PAREN if paren_depth == 0 => break,
                sym::COMMA if paren_depth == 0 => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                sym::OPEN_PAREN => paren_depth += 1,
                sym::CLOSE_PAREN => paren_depth -= 1,
                symbol => {
                    token.no_expand |= self.macros.get(&symbol).is_some_and(|definition| definition.is_expanding.get())
                }
            }
            argument.push(token);
        }
        if parameter_count > 0 || !argument.is_empty() || !arguments.is_empty() {
            arguments.push(argument);
        }
        if arguments.len() != parameter_count {
            let plural_suffix = if parameter_count == 1 { "" } else { "s" };
            let message = format!(
                "macro `{}` expects {parameter_count} argument{plural_suffix}, found {}",
                self.get_spelling(name),
                arguments.len()
            );
            let mut error = Diagnostic::error(message).at(name.span);
            if let Some(definition_span) = definition.span {
                error = error.related(definition_span, "defined here");
            }
            self.report_error(error);
            return None;
        }
        Some(arguments)
    }

    fn substitute_arguments(&mut self, span: Span, definition: &Macro, arguments: &[Vec<Token>]) -> Vec<Token> {
        let mut expanded_arguments: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut tokens = Vec::with_capacity(definition.body.len());
        let mut body = definition.body.iter().peekable();
        // Whether the previous body token was `##`, and whether its left operand produced any tokens.
        let mut is_pasting = false;
        let mut has_left_operand = false;
        self.consume_token_budget(self.compute_token_cost(&definition.body) + 1, span);
        while let Some(token) = body.next().filter(|_| !self.is_aborted) {
            if token.symbol == sym::PASTE {
                is_pasting = true;
                continue;
            }
            let start = tokens.len();
            let stringified_index = body
                .peek()
                .filter(|_| token.symbol == sym::HASH)
                .and_then(|next_token| definition.find_parameter(next_token));
            if let Some(index) = stringified_index {
                body.next();
                tokens.push(self.stringify_tokens(&arguments[index], span));
            } else if let Some(index) = definition.find_parameter(token) {
                let is_paste_operand =
                    is_pasting || body.peek().is_some_and(|next_token| next_token.symbol == sym::PASTE);
                let argument = &arguments[index];
                tokens.extend_from_slice(match is_paste_operand {
                    true => argument,
                    false => expanded_arguments[index].get_or_insert_with(|| self.expand_isolated(argument, span)),
                });
                self.consume_token_budget(self.compute_token_cost(&tokens[start..]), span);
            } else {
                tokens.push(Token { span, ..*token });
            }
            let has_right_operand = tokens.len() > start;
            if has_right_operand {
                tokens[start].has_leading_space = token.has_leading_space;
            }
            if is_pasting && has_left_operand && has_right_operand {
                let pasted = self.paste_tokens(tokens[start - 1], tokens[start], span);
                tokens.splice(start - 1..=start, pasted);
            }
            has_left_operand = !tokens.is_empty() && (has_right_operand || (is_pasting && has_left_operand));
            is_pasting = false;
        }
        tokens
    }

    fn stringify_tokens(&mut self, tokens: &[Token], span: Span) -> Token {
        let mut text = String::new();
        for &token in tokens {
            self.consume_token_budget(self.get_spelling(token).len(), span);
            if self.is_aborted {
                break;
            }
            if token.has_leading_space && !text.is_empty() {
                text.push(' ');
            }
            text += self.get_spelling(token);
        }
        Token::new(TokenKind::String, self.output.names.intern(&format!("{text:?}")), span)
    }

    /// Implements `##`. As in NVIDIA's compiler, operands that do not form a single token remain separate tokens.
    fn paste_tokens(&mut self, left: Token, right: Token, span: Span) -> Vec<Token> {
        let text = [self.get_spelling(left), self.get_spelling(right)].concat();
        // Pasting can double an identifier's length at each step, so the cost is proportional to that length.
        self.consume_token_budget(text.len() / 8, span);
        self.tokenize_line(&text)
            .into_iter()
            .map(|token| Token { span, has_leading_space: left.has_leading_space, ..token })
            .collect()
    }
}

fn parse_parameter_names(tokens: &[Token]) -> Option<Vec<Symbol>> {
    if tokens.is_empty() {
        return Some(Vec::new());
    }
    let parse_name = |parameter: &[Token]| match parameter {
        [Token { kind: TokenKind::Identifier, symbol, .. }] => Some(*symbol),
        _ => None,
    };
    let names: Option<Vec<_>> = tokens.split(|token| token.symbol == sym::COMMA).map(parse_name).collect();
    names.filter(|names| names.len() <= limits::MAX_MACRO_PARAMETERS)
}
