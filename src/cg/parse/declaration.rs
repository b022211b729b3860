//! Parses types and declarations, and skips the syntax of effect files.

use super::{ParseResult, Parser};
use crate::cg::ast::{
    ArraySizes, Declaration, Declarator, Function, Identifier, Parameter, Qualifiers, SemanticName, Struct, Type,
    TypeKind,
};
use crate::cg::types::{Domain, Scalar, Ty};
use crate::interface::{Primitive, Stage};
use crate::syntax::lex::{Token, TokenKind};
use crate::syntax::limits;
use crate::syntax::symbol::sym;

/// Modifiers that declare the input primitive of a geometry program.
const INPUT_PRIMITIVES: [(&str, Primitive); 5] = [
    ("POINT", Primitive::Point),
    ("LINE", Primitive::Line),
    ("LINE_ADJ", Primitive::LineAdjacency),
    ("TRIANGLE", Primitive::Triangle),
    ("TRIANGLE_ADJ", Primitive::TriangleAdjacency),
];

/// Modifiers that declare the output primitive of a geometry program.
const OUTPUT_PRIMITIVES: [(&str, Primitive); 3] =
    [("POINT_OUT", Primitive::Point), ("LINE_OUT", Primitive::Line), ("TRIANGLE_OUT", Primitive::Triangle)];

/// The profile names of each stage, without their version suffix.
const PROFILES: [(Stage, &[&str]); 3] = [
    (Stage::Vertex, &["vs", "vp", "arbvp", "glslv", "hlslv", "gp4vp", "gp5vp", "gpu_vp"]),
    (Stage::Geometry, &["gs", "gp", "glslg", "gp4gp", "gp5gp", "gpu_gp"]),
    (Stage::Fragment, &["ps", "fp", "arbfp", "glslf", "hlslf", "gp4fp", "gp5fp", "gpu_fp"]),
];

/// Modifiers of tessellation programs, without their numeric suffix. They are accepted and ignored, so that other
/// programs in the same file compile.
const TESSELLATION_MODIFIERS: [&str; 16] = [
    "gp5tcp",
    "gp5tep",
    "hs",
    "ds",
    "PATCH",
    "CONTROL_PATCH",
    "PATCHOUT",
    "QUADS",
    "TRIANGLES",
    "ISOLINES",
    "ORDER_CW",
    "ORDER_CCW",
    "SPACE_EQUAL",
    "SPACE_FRODD",
    "SPACE_FREVEN",
    "POINT_MODE",
];

impl Parser<'_> {
    /// Parses an item at file scope or in a struct. Returns `None` for an empty declaration or a technique.
    pub(super) fn parse_item(&mut self) -> ParseResult<Option<Declaration>> {
        if self.cursor.consume_if(sym::SEMICOLON) {
            return Ok(None);
        }
        if self.cursor.consume_if(sym::TECHNIQUE) {
            if self.is_identifier(0) {
                self.cursor.next_token();
            }
            self.skip_annotations()?;
            return self.skip_group(sym::OPEN_BRACE, sym::CLOSE_BRACE).map(|()| None);
        }
        self.parse_declaration().map(Some)
    }

    pub(super) fn is_declaration_start(&self) -> bool {
        match self.cursor.peek_symbol() {
            sym::STRUCT | sym::INTERFACE | sym::TYPEDEF | sym::CONST | sym::STATIC | sym::UNIFORM | sym::VARYING => {
                true
            }
            sym::PACKED | sym::ROW_MAJOR | sym::COLUMN_MAJOR | sym::EXTERN | sym::INLINE => true,
            // Two consecutive identifiers can only start a declaration, even if the first is not a known type.
            _ if self.is_identifier(0) && self.is_identifier(1) && !self.cursor.peek_nth(1).starts_line => true,
            _ => self.is_type_name(0) && self.cursor.peek_nth(1).symbol != sym::OPEN_PAREN,
        }
    }

    pub(super) fn parse_declaration(&mut self) -> ParseResult<Declaration> {
        let (qualifiers, ty) = self.parse_qualified_type()?;
        let mut declarators = Vec::new();
        // If a struct definition lacks its `;`, do not parse the next declaration's type as a declarator.
        let starts_next_declaration =
            self.cursor.peek_token().starts_line && (!self.is_identifier(0) || self.is_identifier(1));
        if !(matches!(ty.kind, TypeKind::Struct(_)) && starts_next_declaration)
            && self.cursor.peek_symbol() != sym::SEMICOLON
        {
            loop {
                let declarator = self.parse_declarator(qualifiers.is_typedef)?;
                let has_body = declarator.function.as_ref().is_some_and(|function| function.body.is_some());
                declarators.push(declarator);
                if has_body {
                    return Ok(Declaration { qualifiers, ty, declarators });
                }
                if !self.cursor.consume_if(sym::COMMA) {
                    break;
                }
            }
        }
        self.expect_semicolon()?;
        Ok(Declaration { qualifiers, ty, declarators })
    }

    pub(super) fn parse_qualified_type(&mut self) -> ParseResult<(Qualifiers, Type)> {
        let mut qualifiers = Qualifiers::default();
        while self.consume_qualifier(&mut qualifiers) || self.consume_modifier(&mut qualifiers) {}
        let type_name = self.names.get_spelling(self.cursor.peek_symbol());
        qualifiers.has_shadow_type = (type_name.ends_with("Shadow") || type_name.ends_with("SHADOW"))
            && Ty::from_builtin_name(type_name).is_some();
        let ty = self.parse_type()?;
        // A qualifier that no identifier follows was intended as the declared name.
        while self.cursor.peek_nth(1).kind == TokenKind::Identifier && self.consume_qualifier(&mut qualifiers) {}
        Ok((qualifiers, ty))
    }

    /// If the current token is a qualifier keyword, consumes it, records it in `qualifiers` and returns true.
    fn consume_qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match self.cursor.peek_symbol() {
            sym::IN => qualifiers.is_input = true,
            sym::OUT => qualifiers.is_output = true,
            sym::INOUT => {
                qualifiers.is_input = true;
                qualifiers.is_output = true;
            }
            sym::UNIFORM => qualifiers.domain = Domain::Uniform,
            sym::VARYING => qualifiers.domain = Domain::Varying,
            sym::CONST => qualifiers.is_const = true,
            sym::STATIC => qualifiers.is_static = true,
            sym::TYPEDEF => qualifiers.is_typedef = true,
            sym::INLINE | sym::EXTERN | sym::PACKED | sym::ROW_MAJOR | sym::COLUMN_MAJOR => {}
            _ => return false,
        }
        self.cursor.next_token();
        true
    }

    /// Like [`Self::consume_qualifier`], for profile and primitive modifiers, which are keywords only before a type.
    fn consume_modifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        if self.cursor.peek_nth(1).kind != TokenKind::Identifier || self.is_type_name(0) {
            return false;
        }
        let spelling = self.names.get_spelling(self.cursor.peek_symbol());
        let profile =
            spelling.trim_end_matches(|character: char| character.is_ascii_digit() || "_x".contains(character));
        if let Some(&(_, primitive)) = INPUT_PRIMITIVES.iter().find(|(name, _)| *name == spelling) {
            qualifiers.input_primitive = Some(primitive);
        } else if let Some(&(_, primitive)) = OUTPUT_PRIMITIVES.iter().find(|(name, _)| *name == spelling) {
            qualifiers.output_primitive = Some(primitive);
        } else if let Some(&(stage, _)) = PROFILES.iter().find(|(_, names)| names.contains(&profile)) {
            qualifiers.stage = Some(stage);
        } else if !matches!(self.cursor.peek_symbol(), sym::PRECISE | sym::SHARED | sym::VOLATILE)
            && !TESSELLATION_MODIFIERS.contains(&profile)
        {
            return false;
        }
        self.cursor.next_token();
        true
    }

    pub(super) fn parse_type(&mut self) -> ParseResult<Type> {
        let Token { symbol, span: start_span, .. } = *self.cursor.peek_token();
        let kind = match symbol {
            sym::STRUCT | sym::INTERFACE => self.parse_nested(Self::parse_struct)?,
            _ if !self.is_identifier(0) => return Err(self.report_unexpected("a type")),
            sym::ATTRIB_ARRAY if self.cursor.peek_nth(1).symbol == sym::LESS => {
                self.cursor.skip_tokens(2);
                let element = self.parse_nested(Self::parse_type)?;
                self.expect_symbol(sym::GREATER)?;
                TypeKind::AttribArray(Box::new(element))
            }
            sym::SIGNED | sym::UNSIGNED => {
                self.cursor.next_token();
                let integer_type =
                    Ty::from_builtin_name(self.names.get_spelling(self.cursor.peek_symbol())).and_then(Ty::as_numeric);
                let integer_type = integer_type.filter(|numeric| !numeric.scalar.is_float());
                if integer_type.is_some() {
                    self.cursor.next_token();
                }
                let scalar = if symbol == sym::UNSIGNED { Scalar::Uint } else { Scalar::Int };
                TypeKind::BuiltIn(
                    integer_type.map_or(Ty::new_scalar(scalar), |numeric| Ty::new_numeric(scalar, numeric.shape)),
                )
            }
            _ => {
                self.cursor.next_token();
                let built_in = Ty::from_builtin_name(self.names.get_spelling(symbol))
                    .filter(|_| self.type_names.get(symbol) != Some(&true));
                built_in.map_or(TypeKind::Named(symbol), TypeKind::BuiltIn)
            }
        };
        let span = start_span.to(self.cursor.get_previous_span());
        Ok(Type { kind, array_sizes: self.parse_array_sizes()?, span })
    }

    fn parse_struct(&mut self) -> ParseResult<TypeKind> {
        let is_interface = self.cursor.peek_symbol() == sym::INTERFACE;
        self.cursor.next_token();
        let name = if self.cursor.peek_symbol() == sym::OPEN_BRACE { None } else { Some(self.parse_identifier()?) };
        if let Some(name) = name {
            self.type_names.declare(name.symbol, true);
            if !matches!(self.cursor.peek_symbol(), sym::OPEN_BRACE | sym::COLON) {
                return Ok(TypeKind::Named(name.symbol));
            }
        }
        let implements = if self.cursor.consume_if(sym::COLON) { Some(self.parse_identifier()?) } else { None };
        let members = self.parse_in_scope(|parser| parser.parse_braced(Self::parse_item))?;
        Ok(TypeKind::Struct(Box::new(Struct { name, is_interface, implements, members })))
    }

    fn parse_array_sizes(&mut self) -> ParseResult<ArraySizes> {
        let mut array_sizes = Vec::new();
        while self.cursor.consume_if(sym::OPEN_BRACKET) {
            array_sizes.push(if self.cursor.peek_symbol() == sym::CLOSE_BRACKET {
                None
            } else {
                Some(self.parse_expression()?)
            });
            self.expect_symbol(sym::CLOSE_BRACKET)?;
        }
        Ok(array_sizes)
    }

    fn parse_declarator(&mut self, is_typedef: bool) -> ParseResult<Declarator> {
        let name = self.parse_identifier()?;
        if self.cursor.peek_symbol() == sym::COLON && self.cursor.peek_nth(1).symbol == sym::COLON {
            self.cursor.skip_tokens(2);
            let method = self.parse_identifier()?;
            self.expect_symbol(sym::OPEN_PAREN)?;
            return self.parse_function(method).map(|method| Declarator { struct_name: Some(name), ..method });
        }
        self.type_names.declare(name.symbol, is_typedef);
        if !self.cursor.consume_if(sym::OPEN_PAREN) {
            return self.parse_variable(name);
        }
        self.parse_function(name)
    }

    /// Parses the remainder of a variable declarator after its `name`.
    fn parse_variable(&mut self, name: Identifier) -> ParseResult<Declarator> {
        let array_sizes = self.parse_array_sizes()?;
        let semantic = self.parse_bindings()?;
        let initializer = if self.cursor.consume_if(sym::ASSIGN) { Some(self.parse_initializer()?) } else { None };
        Ok(Declarator { name, struct_name: None, array_sizes, semantic, initializer, function: None })
    }

    /// Parses the remainder of a function declarator after its `(`.
    fn parse_function(&mut self, name: Identifier) -> ParseResult<Declarator> {
        self.parse_nested(|parser| parser.parse_in_scope(|parser| parser.parse_parameters_and_body(name)))
    }

    fn parse_parameters_and_body(&mut self, name: Identifier) -> ParseResult<Declarator> {
        if self.cursor.peek_symbol() == sym::VOID && self.cursor.peek_nth(1).symbol == sym::CLOSE_PAREN {
            self.cursor.next_token();
        }
        let parameters = self.parse_list(sym::CLOSE_PAREN, Self::parse_parameter)?;
        if parameters.len() > limits::MAX_FUNCTION_PARAMETERS {
            return Err(self
                .abort_parsing(format!("a function may have at most {} parameters", limits::MAX_FUNCTION_PARAMETERS)));
        }
        let array_sizes = self.parse_array_sizes()?;
        let semantic = self.parse_bindings()?;
        let body = if self.cursor.peek_symbol() == sym::OPEN_BRACE { Some(self.parse_block()?) } else { None };
        Ok(Declarator {
            name,
            struct_name: None,
            array_sizes,
            semantic,
            initializer: None,
            function: Some(Box::new(Function { parameters, body })),
        })
    }

    fn parse_parameter(&mut self) -> ParseResult<Parameter> {
        let (qualifiers, ty) = self.parse_qualified_type()?;
        let name = match self.cursor.peek_symbol() {
            sym::COMMA | sym::CLOSE_PAREN => Identifier { symbol: sym::EMPTY, span: ty.span },
            _ => self.parse_identifier()?,
        };
        self.type_names.declare(name.symbol, false);
        Ok(Parameter { qualifiers, ty, declarator: self.parse_variable(name)? })
    }

    /// Parses an optional semantic, skipping `register(...)` bindings and annotations.
    fn parse_bindings(&mut self) -> ParseResult<Option<SemanticName>> {
        let mut semantic = None;
        while self.cursor.consume_if(sym::COLON) {
            if self.cursor.consume_if(sym::REGISTER) {
                self.skip_group(sym::OPEN_PAREN, sym::CLOSE_PAREN)?;
            } else {
                semantic = Some(self.parse_semantic()?);
            }
        }
        self.skip_annotations()?;
        Ok(semantic)
    }

    pub(super) fn parse_semantic(&mut self) -> ParseResult<SemanticName> {
        if !self.is_identifier(0) {
            return Err(self.report_unexpected("a semantic such as `TEXCOORD0`"));
        }
        let mut semantic = SemanticName { identifier: self.parse_identifier()?, suffix: None };
        // A uniform's semantic may name OpenGL state, as in `state.matrix.texture[0]`.
        loop {
            match self.cursor.peek_symbol() {
                sym::OPEN_BRACKET => self.skip_group(sym::OPEN_BRACKET, sym::CLOSE_BRACKET)?,
                sym::DOT => {
                    self.cursor.next_token();
                    semantic.suffix = Some(self.parse_identifier()?.symbol);
                }
                _ => return Ok(semantic),
            }
        }
    }

    fn skip_annotations(&mut self) -> ParseResult<()> {
        if self.cursor.peek_symbol() == sym::LESS { self.skip_group(sym::LESS, sym::GREATER) } else { Ok(()) }
    }
}
