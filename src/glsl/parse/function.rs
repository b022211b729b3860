//! Parses function declarations, and renames functions that conflict with built-in ones.

use smol_str::{SmolStr, format_smolstr};

use super::{ParseResult, Parser};
use crate::diagnostic::Diagnostic;
use crate::glsl::keywords::{self, WordClass, WordInfo, classify_word};
use crate::glsl::symbol_table::{
    ArrayLength, DeclarationId, Overload, Storage, SymbolKind, TopLevelItem, Type, Variable,
};
use crate::interface::Stage;
use crate::interface::names::{AFTER_MAIN, BEFORE_MAIN};
use crate::syntax::lex::TokenKind;
use crate::syntax::limits;
use crate::syntax::symbol::sym;

impl Parser<'_> {
    /// Parses a function after its return type. `start_index` is the token index at which its declaration starts.
    pub(super) fn parse_function(&mut self, start_index: usize) -> ParseResult {
        let token_index = self.parse_declared_name()?;
        let was_in_function = std::mem::replace(&mut self.in_function, true);
        let id = self.parse_in_scope(|parser| {
            let (parameter_types, zero_initializers) = parser.parse_parameters()?;
            let has_body = parser.cursor.peek_symbol() == sym::OPEN_BRACE && !was_in_function;
            if parser.discards_main
                && parser.preprocessed.get_spelling(token_index) == "main"
                && parser.preprocessed.user_tokens.contains(&token_index)
            {
                return if has_body { parser.skip_block() } else { parser.expect_symbol(sym::SEMICOLON) }
                    .map(|()| None);
            }
            let id = parser.declare_overload(token_index, Overload { parameter_types, has_body })?;
            if has_body {
                let body_index = parser.cursor.index();
                parser.append_to_token(body_index, &zero_initializers);
                parser.parse_block()?;
                if parser.stage == Stage::TessControl && parser.preprocessed.get_spelling(token_index) == "main" {
                    parser.append_to_token(body_index, &format!(" {BEFORE_MAIN}();"));
                    parser.replace_token(parser.cursor.index() - 1, &format!("{AFTER_MAIN}(); }}"));
                }
            } else {
                parser.expect_symbol(sym::SEMICOLON)?;
            }
            Ok(Some(id))
        })?;
        self.in_function = was_in_function;
        if was_in_function {
            return Ok(());
        }
        self.current_function = None;
        if let Some(id) = id {
            self.symbol_table.items.push(TopLevelItem::Tokens(start_index..self.cursor.index(), Some(id)));
            self.symbol_table.declarations[id].references.append(&mut self.references);
        }
        Ok(())
    }

    /// Returns the parameter types, and the statements that zero-initialize the `out` parameters.
    fn parse_parameters(&mut self) -> ParseResult<(Vec<SmolStr>, String)> {
        self.expect_symbol(sym::OPEN_PAREN)?;
        let mut parameter_types = Vec::new();
        let mut zero_initializers = String::new();
        if self.cursor.peek_nth(1).symbol == sym::CLOSE_PAREN {
            self.cursor.consume_if(sym::VOID);
        }
        while self.cursor.peek_symbol() != sym::CLOSE_PAREN {
            let qualifiers = self.parse_qualifiers()?;
            let name = self.parse_type_name()?;
            let (length, _) = self.parse_array_brackets(ArrayLength::NotArray)?;
            let token_index = (self.cursor.peek_token().kind == TokenKind::Identifier)
                .then(|| self.parse_declared_name())
                .transpose()?;
            let (array_length, _) = self.parse_array_brackets(length)?;
            let ty = Type { name, array_length };
            if let Some(token_index) = token_index {
                self.declare_variable(
                    token_index,
                    Variable { storage: Storage::Local, ..qualifiers.create_variable(ty.clone(), [0..0, 0..0]) },
                );
                if qualifiers.storage == Storage::Out {
                    self.warn_if_not_initializable(token_index, &ty);
                }
                if qualifiers.storage == Storage::Out
                    && let Some(zero_value) = self.symbol_table.format_zero_value(&ty)
                    && let Some(parameter) = self.symbol_table.declarations.last()
                {
                    zero_initializers += &format!(" {} = {zero_value};", parameter.output_name);
                }
            }
            let brackets = if array_length == ArrayLength::NotArray { "" } else { "[]" };
            parameter_types.push(format_smolstr!("{}{brackets}", self.symbol_table.get_output_type_name(&ty.name)));
            if !self.cursor.consume_if(sym::COMMA) {
                break;
            }
        }
        self.expect_symbol(sym::CLOSE_PAREN).map(|()| (parameter_types, zero_initializers))
    }

    /// Returns the core-profile name of the built-in function `name`, if the stage's version has one.
    pub(super) fn find_built_in_function(&self, name: &str) -> Option<SmolStr> {
        let is_available = |info: WordInfo| info.min_version <= 330 || self.preprocessed.has_extended_names();
        match classify_word(name) {
            Some(info) => (info.class == WordClass::Function && is_available(info)).then(|| name.into()),
            None => keywords::modernize_texture_function(name).map(SmolStr::from),
        }
    }

    /// Adds `overload` to the function named by the token at `token_index`.
    fn declare_overload(&mut self, token_index: usize, overload: Overload) -> ParseResult<DeclarationId> {
        let name = self.preprocessed.get_spelling(token_index);
        let built_in_name = self.find_built_in_function(name);
        let symbol = self.get_symbol(token_index);
        let is_predeclared = self.is_prelude_token(token_index);
        let existing_id = self
            .functions
            .get(&symbol)
            .copied()
            .filter(|&id| self.symbol_table.declarations[id].is_predeclared == is_predeclared);
        let id = existing_id.unwrap_or_else(|| {
            let is_reserved = classify_word(name).is_some() || keywords::modernize_texture_function(name).is_some();
            let was_in_function = std::mem::replace(&mut self.in_function, false);
            let id = self.add_declaration(
                token_index,
                SymbolKind::Function { overloads: Vec::new(), has_body: false },
                is_reserved,
            );
            self.in_function = was_in_function;
            if let Some(name) = built_in_name.clone() {
                self.symbol_table.items.push(TopLevelItem::ForwardingFunctions {
                    function: id,
                    name,
                    stage: self.stage,
                });
            }
            id
        });
        self.functions.insert(symbol, id);
        self.add_reference(token_index, id);
        let SymbolKind::Function { overloads, has_body } = &mut self.symbol_table.declarations[id].kind else {
            return Ok(id);
        };
        *has_body |= overload.has_body;
        if built_in_name.is_none() {
            return Ok(id);
        }
        if overloads.len() == limits::MAX_OVERLOADS {
            let message = format!("`{name}` exceeds the limit of {} overloads", limits::MAX_OVERLOADS);
            return Err(Box::new(Diagnostic::error(message).at(self.get_span(token_index))));
        }
        if overload.has_body && overloads.iter().all(|other| other.parameter_types == overload.parameter_types) {
            self.current_function = Some(id);
        }
        overloads.push(overload);
        Ok(id)
    }
}
