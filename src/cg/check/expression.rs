//! Dispatches on the expression kind, and checks identifiers, member accesses, swizzles and subscripts.

use super::{Checker, ERROR, Operand, SymbolKind};
use crate::cg::ast::{self, ExprKind, Identifier};
use crate::cg::ir::{Constness, ExprId, Kind, Swizzle};
use crate::cg::types::{NumericType, Scalar, Shape, Ty};
use crate::diagnostic::{Diagnostic, Span, suggest_name};
use crate::syntax::symbol::sym;

impl Checker<'_> {
    pub(super) fn check_expression(&mut self, id: ast::ExprId) -> ExprId {
        let ast::Expr { kind, span } = self.get_syntax(id);
        let span = *span;
        match *kind {
            ExprKind::Number(value, scalar) => self.add_literal(value, scalar),
            ExprKind::Name(symbol) => self.check_identifier(Identifier { symbol, span }),
            ExprKind::Unary(op, operand) => {
                let operand = self.check_expression(operand);
                self.check_unary(op, operand, span)
            }
            ExprKind::Increment { op, is_prefix, target } => self.check_increment(op, is_prefix, target, span),
            ExprKind::Binary(op, operator_span, left, right) => {
                let operands = [left, right].map(|operand| self.check_operand(operand));
                self.check_binary(op, operator_span, operands)
            }
            ExprKind::Assign(op, operator_span, target, value) => {
                self.check_assignment(op, operator_span, target, value)
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                self.check_conditional([condition, if_true, if_false], span)
            }
            ExprKind::Comma(left, right) => {
                let [left, right] = [left, right].map(|operand| self.check_expression(operand));
                self.add_sequence(vec![left], right)
            }
            ExprKind::Member(base, name) => {
                let base = self.check_expression(base);
                self.check_member_access(base, name)
            }
            ExprKind::Index(base, index) => self.check_subscript(base, index),
            ExprKind::Call(name, ref arguments) => self.check_call(name, arguments, span),
            ExprKind::MethodCall(object, name, ref arguments) => self.check_method_call(object, name, arguments),
            ExprKind::Construct(ref ty, ref arguments) => self.check_constructor(ty, arguments, span),
            ExprKind::InitializerList(_) => {
                self.report_error(span, "a list in braces is allowed only as an initializer")
            }
            ExprKind::WithSemantic(..) => {
                self.report_error(span, "only `emitVertex` and `flatAttrib` take an argument with a semantic")
            }
            ExprKind::EffectValue => self.report_error(span, "strings and sampler states are not values"),
        }
    }

    pub(super) fn check_operand(&mut self, id: ast::ExprId) -> Operand {
        Operand { value: self.check_expression(id), span: self.get_syntax(id).span }
    }

    fn check_identifier(&mut self, name: Identifier) -> ExprId {
        let text = self.get_text(name.symbol);
        match self.resolve_symbol(name.symbol) {
            Some(SymbolKind::Variable(variable)) if self.program.types.is_incomplete(self.program[variable].ty) => {
                let ty = self.format_type(self.program[variable].ty);
                let error = Diagnostic::error(format!("`{text}` has the incomplete type `{ty}`")).at(name.span);
                self.defer_diagnostic(
                    error.related(self.program[variable].name.span, "declare it with an array size or a struct type"),
                )
            }
            Some(SymbolKind::Variable(variable)) => {
                if let Some(self_reference) = &mut self.self_reference {
                    self_reference.is_referenced |= self_reference.variable == variable;
                }
                self.add_variable_reference(variable)
            }
            Some(SymbolKind::Field(field_index)) => {
                let this = self.add_this_reference();
                self.add_field_access(this, field_index)
            }
            Some(SymbolKind::OverloadSet(_)) => {
                self.report_error(name.span, format!("`{text}` is a function, and needs an argument list"))
            }
            Some(SymbolKind::Type(_)) => self.report_error(name.span, format!("`{text}` is a type, not a value")),
            None => {
                let suggestion =
                    self.suggest_name(name.symbol, |kind| matches!(kind, SymbolKind::Variable(_)), std::iter::empty());
                self.report_undeclared("variable", name, suggestion)
            }
        }
    }

    pub(super) fn add_this_reference(&mut self) -> ExprId {
        self.current_function
            .as_ref()
            .and_then(|context| context.this)
            .map_or(ERROR, |this| self.add_variable_reference(this))
    }

    pub(super) fn report_undeclared(&mut self, category: &str, name: Identifier, suggestion: Option<String>) -> ExprId {
        let error = Diagnostic::error(format!("undeclared {category} `{}`", self.get_text(name.symbol))).at(name.span);
        self.defer_diagnostic(match self.scopes.get(name.symbol) {
            Some(later_binding) => error.related(later_binding.span, "declared here, after its use"),
            None => error.suggestion(suggestion),
        })
    }

    pub(super) fn add_field_access(&mut self, base: ExprId, field_index: u32) -> ExprId {
        let ty = self
            .program
            .types
            .get_fields(self.get_type(base))
            .get(field_index as usize)
            .map_or(Ty::Error, |field| field.ty);
        self.add_expression(Kind::Field(base, field_index), ty)
    }

    pub(super) fn check_member_access(&mut self, base: ExprId, name: Identifier) -> ExprId {
        let ty = self.get_type(base);
        let text = self.get_text(name.symbol);
        let member = self.members.get(&(ty, name.symbol)).map(|binding| binding.kind);
        match (ty, member, self.get_element_info(ty)) {
            (Ty::Error, ..) => ERROR,
            (_, Some(SymbolKind::Field(field_index)), _) => self.add_field_access(base, field_index),
            (.., Some((_, length))) if name.symbol == sym::LENGTH => {
                self.add_literal(length.into(), Scalar::IntLiteral)
            }
            (Ty::Numeric(numeric), ..) => self.check_swizzle(base, numeric, name),
            _ => {
                let suggestion = self.consume_suggestion_budget().and_then(|()| {
                    suggest_name(
                        text,
                        self.program.types.get_fields(ty).iter().map(|field| self.get_text(field.name.symbol)),
                    )
                });
                let error = Diagnostic::error(format!("`{}` has no member `{text}`", self.format_type(ty)));
                self.report_diagnostic(error.at(name.span).suggestion(suggestion))
            }
        }
    }

    /// The element type and the length of `ty`, if it is a vector, a matrix or an array.
    pub(super) fn get_element_info(&self, ty: Ty) -> Option<(Ty, u32)> {
        match ty {
            Ty::Numeric(NumericType { scalar, shape: Shape::Vector(length) }) => {
                Some((Ty::new_scalar(scalar), length.into()))
            }
            Ty::Numeric(NumericType { scalar, shape: Shape::Matrix(rows, columns) }) => {
                Some((Ty::new_vector(scalar, columns), rows.into()))
            }
            _ => self.program.types.get_array_info(ty),
        }
    }

    fn check_swizzle(&mut self, base: ExprId, numeric: NumericType, name: Identifier) -> ExprId {
        let text = self.get_text(name.symbol);
        let (rows, columns) = numeric.shape.get_dimensions();
        let swizzle = if numeric.shape.is_matrix() { parse_matrix_swizzle(text) } else { parse_vector_swizzle(text) };
        let Some(swizzle) = swizzle else {
            let example =
                if numeric.shape.is_matrix() { "`._m00_m11` or `._11_22`" } else { "up to four of `xyzw` or `rgba`" };
            let error = Diagnostic::error(format!("`{numeric}` has no member `{text}`")).at(name.span);
            return self.report_diagnostic(error.note(format!("a valid swizzle is {example}")));
        };
        if swizzle.iter().any(|component| component / 4 >= rows || component % 4 >= columns) {
            return self.report_error(name.span, format!("the swizzle `.{text}` is out of range for a `{numeric}`"));
        }
        match numeric.to_glsl().is_matrix() {
            true => self.add_matrix_swizzle(base, swizzle),
            false => {
                self.add_swizzle(base, Swizzle::new(swizzle.iter().map(|component| component / 4 + component % 4)))
            }
        }
    }

    /// Swizzles `base`, which is a scalar or a vector in GLSL.
    pub(super) fn add_swizzle(&mut self, base: ExprId, swizzle: Swizzle) -> ExprId {
        let Some(numeric) = self.program.get_numeric_type(base) else { return ERROR };
        let ty = Ty::new_numeric(numeric.scalar, Shape::from_length(swizzle.len() as u8));
        let compose_with =
            |inner: Swizzle| Swizzle::new(swizzle.iter().map(|&component| inner[usize::from(component)]));
        match (self.program[base].kind, &*swizzle) {
            (_, [_]) if numeric.shape.count_components() == 1 => self.reinterpret_type(base, ty),
            _ if numeric.shape.count_components() == 1 => self.add_expression(Kind::Convert(base), ty),
            (Kind::Swizzle(inner, inner_swizzle), _) => self.add_swizzle(inner, compose_with(inner_swizzle)),
            (Kind::MatrixSwizzle(matrix, inner_swizzle), _) => {
                self.add_matrix_swizzle(matrix, compose_with(inner_swizzle))
            }
            (Kind::MatrixRow(matrix, row), &[column]) => {
                let column = self.add_literal(column.into(), Scalar::Int);
                self.add_expression(Kind::MatrixElement(matrix, row, column), ty)
            }
            _ => self.add_expression(Kind::Swizzle(base, swizzle), ty),
        }
    }

    /// Swizzles `matrix`, which is a matrix in GLSL.
    pub(super) fn add_matrix_swizzle(&mut self, matrix: ExprId, swizzle: Swizzle) -> ExprId {
        let Some(numeric) = self.program.get_numeric_type(matrix) else { return ERROR };
        let ty = Ty::new_numeric(numeric.scalar, Shape::from_length(swizzle.len() as u8));
        let [element] = *swizzle else { return self.add_expression(Kind::MatrixSwizzle(matrix, swizzle), ty) };
        let [row, column] = [element / 4, element % 4].map(|index| self.add_literal(index.into(), Scalar::Int));
        self.add_expression(Kind::MatrixElement(matrix, row, column), ty)
    }

    fn check_subscript(&mut self, base: ast::ExprId, index: ast::ExprId) -> ExprId {
        let span = self.get_syntax(index).span;
        let base = self.check_expression(base);
        let index = self.check_expression(index);
        let index = self.convert_implicitly(index, Ty::INT, span);
        self.add_element_access(base, index, span)
    }

    /// Adds `base[index]`, where `index` is an `int`.
    pub(super) fn add_element_access(&mut self, base: ExprId, mut index: ExprId, span: Span) -> ExprId {
        let ty = self.get_type(base);
        let Some((element, length)) = self.get_element_info(ty) else {
            return if base == ERROR {
                ERROR
            } else {
                self.report_error(span, format!("a `{}` cannot be indexed", self.format_type(ty)))
            };
        };
        let mut constant = None;
        match self.program.evaluate_constant(index, Constness::Local).map(|value| value[0]) {
            Some(index_value) if (0.0..length.into()).contains(&index_value) => {
                constant = Some(index_value as u8);
                if self.program[index].constness == Constness::Static {
                    index = self.add_literal(index_value, Scalar::Int);
                }
            }
            Some(index_value) if self.program[index].constness == Constness::Static => {
                let message = format!("the index {index_value} is out of bounds for a `{}`", self.format_type(ty));
                let placeholder = self.add_temporary(element);
                if let Some(variable) = self.program.find_root_variable(placeholder) {
                    self.program.out_of_bounds_elements.push((variable, Diagnostic::error(message).at(span)));
                }
                return placeholder;
            }
            None if self.program[index].constness == Constness::Static => {
                return self.defer_diagnostic(Diagnostic::error("this constant index cannot be evaluated").at(span));
            }
            _ => {}
        }
        let Some(numeric) = ty.as_numeric() else { return self.add_expression(Kind::Index(base, index), element) };
        let access = match (self.program[base].kind, constant) {
            _ if numeric.to_glsl().is_matrix() => self.add_expression(Kind::MatrixRow(base, index), element),
            _ if length == 1 => base,
            (_, Some(component)) => self.add_swizzle(base, Swizzle::new([component])),
            (Kind::MatrixRow(matrix, row), None) => {
                self.add_expression(Kind::MatrixElement(matrix, row, index), element)
            }
            _ => self.add_expression(Kind::Index(base, index), element),
        };
        self.reinterpret_type(access, element)
    }
}

fn parse_vector_swizzle(text: &str) -> Option<Swizzle> {
    let parse_component = |letter: u8| Some(b"xyzwrgbastpq".iter().position(|&name| name == letter)? as u8 % 4);
    (text.len() <= 4 && text.bytes().all(|letter| parse_component(letter).is_some()))
        .then(|| Swizzle::new(text.bytes().filter_map(parse_component)))
}

fn parse_matrix_swizzle(text: &str) -> Option<Swizzle> {
    let parse_element = |name: &str| match *name.as_bytes() {
        [b'm', row @ b'0'..=b'3', column @ b'0'..=b'3'] => Some((row - b'0') * 4 + column - b'0'),
        [row @ b'1'..=b'4', column @ b'1'..=b'4'] => Some((row - b'1') * 4 + column - b'1'),
        _ => None,
    };
    let elements: Vec<u8> = text.strip_prefix('_')?.split('_').map(parse_element).collect::<Option<_>>()?;
    (elements.len() <= 4).then(|| Swizzle::new(elements))
}
