//! Emits the reachable declarations of a stage, and records the source span of each output line.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::built_in_overloads::format_forwarding_functions;
use super::driver_log::{LineMap, START_MARKER};
use super::symbol_table::{
    ArrayLength, Declaration, DeclarationId, Initializer, Storage, SymbolKind, TopLevelItem, TypeName, Variable,
};
use super::unit::TranslationUnit;
use crate::diagnostic::Span;
use crate::interface::names::front_end::INITIALIZER_PREFIX;
use crate::syntax::lex::TokenKind;
use crate::syntax::symbol::sym;

/// Replaces the declaration of a uniform, an input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeclarationOverride {
    /// Nothing is emitted, because the host declares the variable.
    Omitted,
    /// It is emitted without a storage qualifier, and the host assigns or reads it.
    PlainGlobal,
}

/// A rewritten stage, without its header.
pub(crate) struct RewrittenStage {
    pub text: String,
    /// The functions to call, in order, after the uniforms and inputs have been loaded.
    pub initializer_functions: Vec<String>,
    pub line_map: LineMap,
    /// Whether the reachable code contains a `discard` statement.
    pub has_discard: bool,
}

struct Writer<'a> {
    unit: &'a TranslationUnit,
    text: String,
    /// One entry per output line, including the current one.
    line_spans: Vec<Option<Span>>,
    initializer_functions: Vec<String>,
    indent_level: usize,
    has_discard: bool,
}

impl TranslationUnit {
    /// The tokens in `range` as they are written to the output.
    pub(super) fn iter_output_spellings(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        range.map(|index| {
            let replacement = self.symbol_table.token_replacements.get(&index);
            replacement.map_or(self.preprocessed.get_spelling(index), String::as_str)
        })
    }

    /// The tokens of the qualifiers of `variable`, such as `readonly` and those in its `layout(...)`.
    pub fn iter_qualifiers(&self, variable: &Variable) -> impl Iterator<Item = &str> {
        self.iter_output_spellings(variable.qualifier_tokens.clone())
    }

    /// Emits the reachable declarations, applying `overrides` to global variables.
    pub fn write_stage(&self, overrides: &FxHashMap<DeclarationId, DeclarationOverride>) -> RewrittenStage {
        let mut writer = Writer {
            unit: self,
            text: START_MARKER.to_owned(),
            line_spans: vec![None],
            initializer_functions: Vec::new(),
            indent_level: 0,
            has_discard: false,
        };
        let declarations = &self.symbol_table.declarations;
        for item in &self.symbol_table.items {
            match *item {
                TopLevelItem::Tokens(ref tokens, owner) if owner.is_none_or(|id| declarations[id].is_reachable) => {
                    writer.start_line();
                    writer.write_tokens(tokens.clone());
                }
                TopLevelItem::Variable(id)
                    if declarations[id].is_reachable && overrides.get(&id) != Some(&DeclarationOverride::Omitted) =>
                {
                    let Some(variable) = declarations[id].as_variable() else { continue };
                    writer.write_variable(&declarations[id], variable, overrides.contains_key(&id));
                }
                TopLevelItem::ForwardingFunctions { function, ref name, stage }
                    if declarations[function].is_reachable =>
                {
                    let Declaration { output_name, kind: SymbolKind::Function { overloads, .. }, .. } =
                        &declarations[function]
                    else {
                        continue;
                    };
                    for definition in format_forwarding_functions(name, output_name, overloads, stage) {
                        writer.start_line();
                        writer.text += &definition;
                    }
                }
                _ => {}
            }
        }
        let Writer { text, line_spans, initializer_functions, has_discard, .. } = writer;
        RewrittenStage {
            text: text + "\n",
            initializer_functions,
            has_discard,
            line_map: LineMap { source_map: self.preprocessed.source_map.clone(), line_spans },
        }
    }
}

impl Writer<'_> {
    fn start_line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("    ", self.indent_level.min(8)));
        self.line_spans.push(None);
    }

    fn record_span(&mut self, span: Span) {
        if let Some(line_span) = self.line_spans.last_mut() {
            *line_span = Some(line_span.map_or(span, |start_span| start_span.to(span)));
        }
    }

    fn write_tokens(&mut self, range: Range<usize>) {
        let preprocessed = &self.unit.preprocessed;
        for (index, spelling) in range.clone().zip(self.unit.iter_output_spellings(range.clone())) {
            let token = preprocessed.tokens[index];
            self.has_discard |= spelling == "discard";
            if token.symbol == sym::CLOSE_BRACE {
                self.indent_level = self.indent_level.saturating_sub(1);
            }
            if index > range.start {
                let previous = preprocessed.tokens[index - 1];
                // Tokens made adjacent by macro expansion must not be lexed as one token.
                let would_merge = (previous.kind != TokenKind::Punctuator && token.kind != TokenKind::Punctuator)
                    || (previous.symbol.is_operator() && token.symbol.is_operator());
                let starts_line = token.starts_line
                    || (token.has_leading_space && self.has_line_break_between(previous.span, token.span));
                if starts_line {
                    self.start_line();
                } else if token.has_leading_space || would_merge {
                    self.text.push(' ');
                }
            }
            self.text += spelling;
            if token.symbol == sym::OPEN_BRACE {
                self.indent_level += 1;
            }
            if preprocessed.user_tokens.contains(&index) {
                self.record_span(token.span);
            }
        }
    }

    /// Searches the source between two tokens, because tokens from a macro expansion do not have `starts_line` set.
    fn has_line_break_between(&self, previous: Span, current: Span) -> bool {
        const MAX_SEARCH_BYTES: u32 = 256;
        let text = self.unit.preprocessed.source_map.sources.text(previous.file).as_bytes();
        let gap = text.get(previous.end as usize..current.start.min(previous.end + MAX_SEARCH_BYTES) as usize);
        previous.file != current.file || gap.is_some_and(|gap| gap.contains(&b'\n'))
    }

    fn write_variable(&mut self, declaration: &Declaration, variable: &Variable, is_plain_global: bool) {
        let symbol_table = &self.unit.symbol_table;
        let name = &declaration.output_name;
        let is_plain_global = is_plain_global || variable.storage == Storage::Global;
        let is_image = matches!(&variable.ty.name, TypeName::BuiltIn(name) if name.contains("image"));
        self.start_line();
        if !declaration.is_predeclared {
            self.record_span(declaration.span);
        }
        match variable.storage {
            _ if variable.is_const => self.text += "const ",
            _ if is_plain_global => {}
            // An image needs its format and its memory qualifiers.
            Storage::Uniform if !is_image => self.text += "uniform ",
            _ => {
                self.write_tokens(variable.qualifier_tokens.clone());
                self.text.push(' ');
            }
        }
        self.text += &format!("{} {name}", symbol_table.get_output_type_name(&variable.ty.name));
        match variable.ty.array_length {
            // The host cannot bind a uniform array of length 1.
            ArrayLength::Known(1) | ArrayLength::Unsized
                if !is_plain_global && variable.storage == Storage::Uniform =>
            {
                self.text += &format!("[{}]", variable.count_used_elements().max(2));
            }
            ArrayLength::Known(length) => self.text += &format!("[{length}]"),
            ArrayLength::Unsized if is_plain_global => self.text += &format!("[{}]", variable.count_used_elements()),
            _ => {
                for brackets in variable.bracket_tokens.iter().rev() {
                    self.write_tokens(brackets.clone());
                }
            }
        }
        match variable.initializer.clone() {
            Some(Initializer { tokens, value })
                if value.is_dynamic && variable.ty.array_length != ArrayLength::Unsized =>
            {
                let function_name = format!("{INITIALIZER_PREFIX}{}", self.initializer_functions.len());
                self.text += &format!("; void {function_name}() {{ {name} = ");
                self.write_tokens(tokens);
                self.text += "; }";
                self.initializer_functions.push(function_name);
            }
            Some(Initializer { tokens, .. }) => {
                self.text += " = ";
                self.write_tokens(tokens);
                self.text.push(';');
            }
            None => match symbol_table.format_zero_value(&variable.ty).filter(|_| is_plain_global) {
                Some(zero_value) => self.text += &format!(" = {zero_value};"),
                None => self.text.push(';'),
            },
        }
    }
}
