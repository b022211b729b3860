//! Parses declarations of variables, structs and interface blocks.
//!
//! At file scope each declarator becomes a separate item, so that the writer can omit or override it individually.

use std::ops::Range;

use smol_str::format_smolstr;

use super::{ParseResult, Parser};
use crate::diagnostic::{Diagnostic, suggest_name};
use crate::glsl::keywords::{self, WordClass, classify_word};
use crate::glsl::symbol_table::{
    ArrayLength, BufferBlock, DeclarationId, Initializer, MAX_ZERO_INIT_COMPONENTS, Member, Storage, SymbolKind,
    TopLevelItem, Type, TypeName, Variable,
};
use crate::interface::names::RESERVED_PREFIX;
use crate::interface::names::front_end::{ANONYMOUS_TYPE_PREFIX, ESCAPE_PREFIX};
use crate::interface::{Primitive, Stage};
use crate::syntax::lex::TokenKind;
use crate::syntax::limits;
use crate::syntax::symbol::{Symbol, sym};

/// An entry of `layout(...)`, with its value if that is a constant integer.
#[derive(Clone)]
struct LayoutQualifier<'a> {
    name: &'a str,
    value: Option<i64>,
}

#[derive(Clone, Default)]
pub(super) struct Qualifiers<'a> {
    tokens: Range<usize>,
    pub storage: Storage,
    /// The token index of `const`.
    const_token: Option<usize>,
    layout: Vec<LayoutQualifier<'a>>,
}

impl Qualifiers<'_> {
    pub fn create_variable(&self, ty: Type, bracket_tokens: [Range<usize>; 2]) -> Variable {
        let location = self.layout.iter().find(|qualifier| qualifier.name == "location");
        Variable {
            storage: self.storage,
            ty,
            location: location.and_then(|qualifier| qualifier.value?.try_into().ok()),
            indexed_length: 0,
            uses_all_elements: false,
            is_const: false,
            qualifier_tokens: self.tokens.clone(),
            bracket_tokens,
            initializer: None,
        }
    }
}

impl<'a> Parser<'a> {
    /// Parses one item at file scope.
    pub(super) fn parse_item(&mut self) -> ParseResult {
        self.references.clear();
        if self.cursor.consume_if(sym::SEMICOLON) { Ok(()) } else { self.parse_declaration(sym::SEMICOLON) }
    }

    /// Parses a declaration of any kind, through `terminator`.
    pub(super) fn parse_declaration(&mut self, terminator: Symbol) -> ParseResult {
        let start_index = self.cursor.index();
        if self.peek_spelling() == "precision" {
            while self.cursor.peek_symbol() != terminator && self.cursor.peek_token().kind == TokenKind::Identifier {
                let token_index = self.consume_token();
                self.replace_token(token_index, "");
            }
            return self.expect_symbol(terminator);
        }
        let qualifiers = self.parse_qualifiers()?;
        if !self.in_function && self.cursor.index() > start_index {
            if self.cursor.consume_if(sym::SEMICOLON) {
                self.apply_default_layout(&qualifiers);
                return Ok(());
            }
            if self.cursor.peek_nth(1).symbol == sym::OPEN_BRACE && self.cursor.peek_symbol() != sym::STRUCT {
                return self.parse_interface_block(&qualifiers);
            }
            if self.preprocessed.get_spelling(start_index) == "invariant"
                && self.cursor.index() == start_index + 1
                && !self.is_type_name()
            {
                // A redeclaration as `invariant` must precede the first use, which may be generated code. It is dropped.
                // The linker declares `gl_Position` invariant.
                return self.parse_expression().and_then(|_| self.expect_symbol(terminator));
            }
        }
        let name =
            if self.cursor.peek_symbol() == sym::STRUCT { self.parse_struct()? } else { self.parse_type_name()? };
        let (length, brackets) = self.parse_array_brackets(ArrayLength::NotArray)?;
        if self.cursor.peek_token().kind == TokenKind::Identifier && self.cursor.peek_nth(1).symbol == sym::OPEN_PAREN {
            return self.parse_function(start_index);
        }
        self.parse_declarators(&qualifiers, &Type { name, array_length: length }, &brackets, terminator)
    }

    pub(super) fn parse_qualifiers(&mut self) -> ParseResult<Qualifiers<'a>> {
        let start_index = self.cursor.index();
        let mut qualifiers = Qualifiers::default();
        while self.classify_token() == Some(WordClass::Qualifier) {
            let word = self.peek_spelling();
            let token_index = self.consume_token();
            match word {
                "const" => qualifiers.const_token = Some(token_index),
                "uniform" => qualifiers.storage = Storage::Uniform,
                "in" => qualifiers.storage = Storage::In,
                "out" => qualifiers.storage = Storage::Out,
                "inout" => qualifiers.storage = Storage::Local,
                "buffer" => qualifiers.storage = Storage::Buffer,
                "shared" => qualifiers.storage = Storage::Shared,
                "varying" if matches!(self.cursor.peek_symbol(), sym::IN | sym::OUT) => {
                    self.replace_token(token_index, "")
                }
                "varying" if self.stage == Stage::Vertex => {
                    qualifiers.storage = Storage::Out;
                    self.replace_token(token_index, "out");
                }
                "attribute" | "varying" => {
                    qualifiers.storage = Storage::In;
                    self.replace_token(token_index, "in");
                }
                "lowp" | "mediump" | "highp" => self.replace_token(token_index, ""),
                "layout" => {
                    self.expect_symbol(sym::OPEN_PAREN)?;
                    while self.cursor.peek_token().kind == TokenKind::Identifier {
                        let name = self.preprocessed.get_spelling(self.consume_token());
                        let value =
                            self.cursor.consume_if(sym::ASSIGN).then(|| self.parse_conditional()).transpose()?;
                        qualifiers
                            .layout
                            .push(LayoutQualifier { name, value: value.and_then(|value| value.integer_value) });
                        self.cursor.consume_if(sym::COMMA);
                    }
                    self.expect_symbol(sym::CLOSE_PAREN)?;
                }
                _ => {}
            }
        }
        Ok(Qualifiers { tokens: start_index..self.cursor.index(), ..qualifiers })
    }

    /// Records a declaration that has only qualifiers, such as `layout(triangles) in;`.
    fn apply_default_layout(&mut self, qualifiers: &Qualifiers) {
        for &LayoutQualifier { name, .. } in &qualifiers.layout {
            let primitive = Primitive::from_input_qualifier(name);
            match (qualifiers.storage, name) {
                (Storage::In, _) => {
                    self.symbol_table.input_primitive = primitive.or(self.symbol_table.input_primitive);
                    self.symbol_table.input_layout_names.push(name.into());
                }
                (Storage::Out, "max_vertices") => self.symbol_table.has_max_vertices = true,
                (Storage::Out, "points" | "line_strip" | "triangle_strip") => {
                    self.symbol_table.has_output_layout = true
                }
                _ => {}
            }
        }
        self.retain_tokens(qualifiers.tokens.start);
    }

    /// Marks the consumed tokens from index `start_index` on for output, whether or not `main` references them.
    fn retain_tokens(&mut self, start_index: usize) {
        self.symbol_table.items.push(TopLevelItem::Tokens(start_index..self.cursor.index(), None));
        for id in self.references.drain(..) {
            self.symbol_table.mark_reachable(id);
        }
    }

    pub(super) fn is_type_name(&self) -> bool {
        let kind = self.scopes.get(self.cursor.peek_symbol()).map(|&id| &self.symbol_table.declarations[id].kind);
        matches!(kind, Some(SymbolKind::Struct { .. })) || self.classify_token() == Some(WordClass::Type)
    }

    pub(super) fn parse_type_name(&mut self) -> ParseResult<TypeName> {
        let word = self.peek_spelling();
        if !self.is_type_name() {
            if self.cursor.peek_token().kind != TokenKind::Identifier
                || self.classify_token() == Some(WordClass::Keyword)
            {
                return Err(self.create_expected_error("a declaration"));
            }
            if !self.preprocessed.has_extended_names() {
                return Err(self.create_unknown_type_error());
            }
        }
        let struct_id = self.scopes.get(self.cursor.peek_symbol()).copied();
        let token_index = self.consume_token();
        let name = struct_id.map_or(TypeName::BuiltIn(word.into()), TypeName::Struct);
        let output_name = self.symbol_table.get_output_type_name(&name).to_owned();
        self.replace_token(token_index, &output_name);
        self.references.extend(struct_id);
        Ok(name)
    }

    fn create_unknown_type_error(&self) -> Box<Diagnostic> {
        let name = self.peek_spelling();
        let structs = self.scopes.iter().filter(|&(_, &id)| self.symbol_table.declarations[id].as_variable().is_none());
        let struct_names = structs.map(|(symbol, _)| self.preprocessed.names.get_spelling(symbol));
        let candidates = struct_names.chain(keywords::iter_words(WordClass::Type)).chain(["sampler2D", "samplerCube"]);
        let suggestion =
            suggest_name(name, candidates).or_else(|| suggest_name(name, keywords::iter_words(WordClass::Qualifier)));
        Box::new(
            Diagnostic::error(format!("`{name}` is not a type")).at(self.cursor.peek_span()).suggestion(suggestion),
        )
    }

    /// Parses zero or more `[...]` that extend `length`. Returns the combined length and the token range.
    pub(super) fn parse_array_brackets(&mut self, mut length: ArrayLength) -> ParseResult<(ArrayLength, Range<usize>)> {
        let start_index = self.cursor.index();
        while self.cursor.consume_if(sym::OPEN_BRACKET) {
            let size_span = self.cursor.peek_span();
            let is_unsized = self.cursor.peek_symbol() == sym::CLOSE_BRACKET;
            let count = if is_unsized { None } else { self.parse_nested(Self::parse_conditional)?.integer_value };
            if count.is_some_and(|count| !(1..=limits::MAX_TYPE_COMPONENTS.into()).contains(&count)) {
                let message = format!("array length must be from 1 to {}", limits::MAX_TYPE_COMPONENTS);
                return Err(Box::new(Diagnostic::error(message).at(size_span.to(self.cursor.get_previous_span()))));
            }
            self.expect_symbol(sym::CLOSE_BRACKET)?;
            length = match (length, count) {
                (ArrayLength::NotArray, _) if is_unsized => ArrayLength::Unsized,
                (ArrayLength::NotArray, Some(count)) => ArrayLength::Known(count as u32),
                _ => ArrayLength::Unknown,
            };
        }
        Ok((length, start_index..self.cursor.index()))
    }

    /// Parses the braced members of a struct or an interface block. Returns each with the token index of its name.
    fn parse_members(&mut self) -> ParseResult<Vec<(usize, Member)>> {
        self.expect_symbol(sym::OPEN_BRACE)?;
        let mut members = Vec::new();
        while !self.cursor.consume_if(sym::CLOSE_BRACE) {
            self.parse_qualifiers()?;
            let name = self.parse_type_name()?;
            let (length, _) = self.parse_array_brackets(ArrayLength::NotArray)?;
            loop {
                let token_index = self.parse_declared_name()?;
                let source_name = self.preprocessed.get_spelling(token_index);
                let span = self.get_span(token_index);
                // Strict compilers parse `.length` as the array method.
                let is_reserved = source_name == "length"
                    || classify_word(source_name).is_some_and(|info| info.class != WordClass::Function);
                let output_name = format_smolstr!("{}{source_name}", if is_reserved { ESCAPE_PREFIX } else { "" });
                if is_reserved {
                    self.renamed_members.insert(self.get_symbol(token_index));
                }
                self.replace_token(token_index, &output_name);
                let (array_length, _) = self.parse_array_brackets(length)?;
                let ty = Type { name: name.clone(), array_length };
                members.push((token_index, Member { name: source_name.into(), output_name, span, ty }));
                if !self.cursor.consume_if(sym::COMMA) {
                    break;
                }
            }
            self.expect_symbol(sym::SEMICOLON)?;
        }
        Ok(members)
    }

    fn parse_struct(&mut self) -> ParseResult<TypeName> {
        let start_index = self.consume_token();
        let name_index =
            if self.cursor.peek_symbol() == sym::OPEN_BRACE { None } else { Some(self.parse_declared_name()?) };
        let id = self.parse_struct_body(start_index, name_index.unwrap_or(start_index))?;
        match name_index {
            Some(name_index) => self.scopes.declare(self.get_symbol(name_index), id),
            None => {
                // An anonymous struct is named after its variable, so that all stages generate the same name.
                let output_name =
                    format_smolstr!("{ANONYMOUS_TYPE_PREFIX}{}", self.peek_spelling().trim_matches(['_', ';']));
                self.replace_token(start_index, &format!("struct {output_name}"));
                self.symbol_table.declarations[id].output_name = output_name;
            }
        }
        Ok(TypeName::Struct(id))
    }

    /// Parses the members of a struct whose definition starts at token `start_index` and is named by token `name_index`.
    fn parse_struct_body(&mut self, start_index: usize, name_index: usize) -> ParseResult<DeclarationId> {
        let members: Vec<Member> = self.parse_members()?.into_iter().map(|(_, member)| member).collect();
        let component_count = members
            .iter()
            .fold(1, |sum: u64, member| sum.saturating_add(self.symbol_table.count_components(&member.ty)));
        let has_sampler = members.iter().any(|member| self.symbol_table.contains_sampler(&member.ty.name));
        let get_nesting_depth = |member: &Member| match member.ty.name {
            TypeName::Struct(id) => match self.symbol_table.declarations[id].kind {
                SymbolKind::Struct { nesting_depth, .. } => nesting_depth,
                _ => 0,
            },
            TypeName::BuiltIn(_) => 0,
        };
        let nesting_depth = 1 + members.iter().map(get_nesting_depth).max().unwrap_or(0);
        if nesting_depth > limits::MAX_TYPE_DEPTH {
            let message = format!("struct nesting depth exceeds the limit of {}", limits::MAX_TYPE_DEPTH);
            return Err(Box::new(Diagnostic::error(message).at(self.get_span(name_index))));
        }
        let is_reserved = classify_word(self.preprocessed.get_spelling(name_index)).is_some();
        let kind = SymbolKind::Struct { members, component_count, has_sampler, nesting_depth };
        let id = self.add_declaration(name_index, kind, is_reserved);
        if !self.in_function {
            self.append_to_token(self.cursor.index() - 1, ";");
            self.symbol_table.items.push(TopLevelItem::Tokens(start_index..self.cursor.index(), Some(id)));
            self.symbol_table.declarations[id].references = std::mem::replace(&mut self.references, vec![id]);
        }
        Ok(id)
    }

    /// Parses an interface block. A uniform block is lowered to plain uniforms, so that shader inputs can set its
    /// members. Any other block is passed through.
    fn parse_interface_block(&mut self, qualifiers: &Qualifiers) -> ParseResult {
        let name_index = self.consume_token();
        let close_offset =
            self.preprocessed.tokens[name_index..].iter().position(|token| token.symbol == sym::CLOSE_BRACE);
        let has_instance_name =
            close_offset.is_some_and(|close_offset| self.cursor.peek_nth(close_offset).kind == TokenKind::Identifier);
        if qualifiers.storage == Storage::Uniform && has_instance_name {
            let id = self.parse_struct_body(name_index, name_index)?;
            self.replace_token(name_index, &format!("struct {}", self.symbol_table.declarations[id].output_name));
            let ty = Type { name: TypeName::Struct(id), array_length: ArrayLength::NotArray };
            return self.parse_declarators(qualifiers, &ty, &(0..0), sym::SEMICOLON);
        }
        let members = self.parse_members()?;
        if qualifiers.storage == Storage::Out {
            let padded_components =
                members.iter().map(|(_, member)| self.symbol_table.count_components(&member.ty).saturating_add(3) & !3);
            self.symbol_table.output_block_components =
                padded_components.fold(self.symbol_table.output_block_components, u64::saturating_add);
        }
        let mut declarators: Vec<(usize, Type)> =
            members.into_iter().map(|(token_index, member)| (token_index, member.ty)).collect();
        if has_instance_name {
            let token_index = self.parse_declared_name()?;
            let (array_length, _) = self.parse_array_brackets(ArrayLength::NotArray)?;
            if qualifiers.storage == Storage::Buffer && array_length != ArrayLength::NotArray {
                let error = Diagnostic::error("a `buffer` block cannot be an array").at(self.get_span(token_index));
                self.report_error(error.help("declare a block for each buffer"));
            }
            let name = TypeName::BuiltIn(self.preprocessed.get_spelling(name_index).into());
            declarators = vec![(token_index, Type { name, array_length })];
        }
        self.expect_symbol(sym::SEMICOLON)?;
        let first_variable = self.symbol_table.declarations.len();
        for (token_index, ty) in declarators {
            if self.preprocessed.get_spelling(token_index).starts_with("gl_") {
                continue;
            }
            let mut variable = qualifiers.create_variable(ty, [0..0, 0..0]);
            match (qualifiers.storage, &variable.ty.name) {
                // Each member references only its own type, not those of the other members.
                (Storage::Uniform, &TypeName::Struct(id)) => self.references = vec![id],
                (Storage::Uniform, _) => self.references.clear(),
                _ => variable.storage = Storage::Local,
            }
            self.declare_variable(token_index, variable);
        }
        if qualifiers.storage == Storage::Buffer {
            self.symbol_table.buffer_blocks.push(BufferBlock {
                name: self.preprocessed.get_spelling(name_index).into(),
                span: self.get_span(name_index),
                is_readonly: qualifiers.tokens.clone().any(|index| self.preprocessed.get_spelling(index) == "readonly"),
                variables: first_variable..self.symbol_table.declarations.len(),
            });
        }
        if qualifiers.storage != Storage::Uniform {
            self.retain_tokens(qualifiers.tokens.start);
        }
        Ok(())
    }

    fn parse_declarators(
        &mut self,
        qualifiers: &Qualifiers,
        ty: &Type,
        brackets: &Range<usize>,
        terminator: Symbol,
    ) -> ParseResult {
        if qualifiers.tokens.len() + brackets.len() > limits::MAX_GLSL_QUALIFIER_TOKENS {
            let message = format!("qualifiers exceed the limit of {} tokens", limits::MAX_GLSL_QUALIFIER_TOKENS);
            return Err(Box::new(Diagnostic::error(message).at(self.cursor.peek_span())));
        }
        let type_reference_count = self.references.len();
        let is_splittable = brackets.is_empty() && self.is_const_block_statement(qualifiers);
        let mut was_const = None;
        while self.cursor.peek_symbol() != terminator {
            let token_index = self.parse_declared_name()?;
            let (length, name_brackets) = self.parse_array_brackets(ty.array_length)?;
            let mut variable = qualifiers
                .create_variable(Type { array_length: length, ..ty.clone() }, [brackets.clone(), name_brackets]);
            if self.cursor.consume_if(sym::ASSIGN) {
                let start_index = self.cursor.index();
                let value = self.parse_initializer()?;
                if let (ArrayLength::Unsized, Some(count @ 1..)) = (length, value.element_count) {
                    variable.ty.array_length = ArrayLength::Known(count);
                }
                variable.is_const = qualifiers.const_token.is_some() && !value.is_dynamic;
                variable.initializer = Some(Initializer { tokens: start_index..self.cursor.index(), value });
                if let Some(was_const) = was_const.replace(variable.is_const).filter(|_| is_splittable) {
                    if was_const != variable.is_const {
                        // The preceding comma starts a new declaration, so that each variable has its own qualifier.
                        let qualifier = if variable.is_const { "const " } else { "" };
                        let separator = format!("; {qualifier}{} ", self.symbol_table.get_output_type_name(&ty.name));
                        self.replace_token(token_index - 1, &separator);
                    }
                } else if value.is_dynamic
                    && let Some(const_token) = qualifiers.const_token
                {
                    self.replace_token(const_token, "");
                }
            } else if self.in_function
                && let Some(zero_value) = self.symbol_table.format_zero_value(&variable.ty)
            {
                // The name's token may be replaced below, so the initializer is prepended to the next token.
                self.replace_token(self.cursor.index(), &format!(" = {zero_value}{}", self.peek_spelling()));
            } else if self.in_function || variable.storage == Storage::Global {
                self.warn_if_not_initializable(token_index, &variable.ty);
            }
            if self.in_function {
                variable.storage = Storage::Local;
            }
            if !self.preprocessed.get_spelling(token_index).starts_with("gl_") || self.is_prelude_token(token_index) {
                self.declare_variable(token_index, variable);
            } else if self.scopes.get(self.get_symbol(token_index)).is_none() && !self.in_function {
                self.append_to_token(self.cursor.index() - 1, ";");
                self.retain_tokens(qualifiers.tokens.start);
            }
            if !self.in_function {
                self.references.truncate(type_reference_count);
            }
            if !self.cursor.consume_if(sym::COMMA) {
                break;
            }
        }
        self.expect_symbol(terminator)
    }

    /// Whether `qualifiers` are `const`, with at most a precision, and start a statement directly inside a block.
    fn is_const_block_statement(&self, qualifiers: &Qualifiers) -> bool {
        let get_spelling = |token_index| self.preprocessed.get_spelling(token_index);
        self.in_function
            && qualifiers.const_token.is_some()
            && matches!(get_spelling(qualifiers.tokens.start - 1), ";" | "{" | "}")
            && qualifiers
                .tokens
                .clone()
                .all(|index| matches!(get_spelling(index), "const" | "lowp" | "mediump" | "highp"))
    }

    /// `token_index` is the name of a variable or an `out` parameter that has no initializer.
    pub(super) fn warn_if_not_initializable(&mut self, token_index: usize, ty: &Type) {
        let component_count = self.symbol_table.count_components(ty);
        let cause = match ty.array_length {
            _ if self.symbol_table.uninitialized_warning.is_some() => return,
            ArrayLength::Unknown => {
                "it has several dimensions, or a length that only the driver can evaluate".to_owned()
            }
            _ if component_count > MAX_ZERO_INIT_COMPONENTS => {
                format!("it has {component_count} components, and the limit is {MAX_ZERO_INIT_COMPONENTS}")
            }
            _ => return,
        };
        let message = format!("`{}` is not zero-initialized: {cause}", self.preprocessed.get_spelling(token_index));
        let warning = Diagnostic::warning(message).at(self.get_span(token_index));
        self.symbol_table.uninitialized_warning = Some(warning.help("write each element before reading it"));
    }

    pub(super) fn declare_variable(&mut self, token_index: usize, variable: Variable) {
        let symbol = self.get_symbol(token_index);
        let name = self.preprocessed.get_spelling(token_index);
        if let Some(&previous) = self.scopes.get(symbol) {
            self.check_redeclaration(token_index, &variable, previous);
        }
        let storage = variable.storage;
        if matches!(storage, Storage::In | Storage::Out) && self.preprocessed.user_tokens.contains(&token_index) {
            self.varying_count += 1;
            if self.varying_count == limits::MAX_GLSL_VARYINGS + 1 {
                let message = format!("a stage may have at most {} inputs and outputs", limits::MAX_GLSL_VARYINGS);
                self.report_error(Diagnostic::error(message).at(self.get_span(token_index)));
            }
        }
        let id = self.add_declaration(token_index, SymbolKind::Variable(variable), classify_word(name).is_some());
        self.scopes.declare(symbol, id);
        if storage != Storage::Local {
            self.symbol_table.items.push(TopLevelItem::Variable(id));
            self.symbol_table.declarations[id].references = self.references.clone();
        }
    }

    fn check_redeclaration(&mut self, token_index: usize, variable: &Variable, previous_id: DeclarationId) {
        let previous = &self.symbol_table.declarations[previous_id];
        let Some(previous_variable) = previous.as_variable() else { return };
        let name = &previous.name;
        let are_uniforms = previous_variable.storage == Storage::Uniform && variable.storage == Storage::Uniform;
        let is_redeclared = self.scopes.get_local(self.get_symbol(token_index)).is_some()
            && previous_variable.ty.array_length != ArrayLength::Unsized;
        let error = if are_uniforms
            && previous.is_predeclared
            && !name.starts_with(RESERVED_PREFIX)
            && previous_variable.ty.name != variable.ty.name
        {
            let actual = self.symbol_table.get_source_type_name(&variable.ty.name);
            let expected = self.symbol_table.get_source_type_name(&previous_variable.ty.name);
            Diagnostic::error(format!("`{name}` is declared `{actual}`, but must be `{expected}`"))
        } else if is_redeclared && !(are_uniforms && previous_variable.ty == variable.ty) {
            Diagnostic::error(format!("`{name}` is declared twice")).related(previous.span, "first declared here")
        } else {
            return;
        };
        self.report_error(error.at(self.get_span(token_index)));
    }
}
