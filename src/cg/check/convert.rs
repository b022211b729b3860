//! Converts values between types, implicitly and by casts.

use super::{Checker, ERROR};
use crate::cg::ir::{Expr, ExprId, Kind, Swizzle};
use crate::cg::types::{NumericType, Scalar, Shape, Ty};
use crate::diagnostic::{Diagnostic, Span};

impl Checker<'_> {
    /// Whether the type `from` converts implicitly to `to`.
    pub(super) fn is_convertible(&self, from: Ty, to: Ty) -> bool {
        let types = &self.program.types;
        match (from, to) {
            (Ty::Error, _) | (_, Ty::Error) => true,
            (Ty::Numeric(from), Ty::Numeric(to)) => from.shape.is_convertible_to(to.shape),
            (Ty::Sampler(from), Ty::Sampler(to)) => from == to || from.is_none() || to.is_none(),
            (Ty::Struct(struct_index), Ty::Interface(_)) => types.structs[struct_index as usize].interface == Some(to),
            (Ty::Array(_), Ty::Array(_)) => self.is_same_array_type(from, to),
            _ => from == to && from != Ty::Void,
        }
    }

    /// Whether the arrays `from` and `to` have the same GLSL type. `to` may be incomplete.
    fn is_same_array_type(&self, from: Ty, to: Ty) -> bool {
        let types = &self.program.types;
        match (types.get_array_info(from), types.get_array_info(to)) {
            (Some((from, length)), Some((to, expected))) => {
                (expected == length || expected == 0) && self.is_same_array_type(from, to)
            }
            _ => match (from, to) {
                (Ty::Numeric(from), Ty::Numeric(to)) => from.to_glsl() == to.to_glsl(),
                _ => self.is_convertible(from, to),
            },
        }
    }

    /// Converts `value` to `to`, as an assignment does. If `to` is incomplete, `value` keeps its type.
    pub(super) fn convert_implicitly(&mut self, value: ExprId, to: Ty, span: Span) -> ExprId {
        let from = self.get_type(value);
        match (from, to) {
            (Ty::Error, _) | (_, Ty::Error) => ERROR,
            _ if !self.is_convertible(from, to) => self.report_type_mismatch(from, to, span),
            (Ty::Numeric(from), Ty::Numeric(to)) => {
                if to.shape.count_components() < from.shape.count_components() {
                    let warning = Diagnostic::warning(format!("implicit truncation of `{from}` to `{to}`")).at(span);
                    self.defer_diagnostic(warning.help("use a swizzle or a cast to make it explicit"));
                }
                self.convert_numeric(value, to)
            }
            _ => value,
        }
    }

    fn report_type_mismatch(&mut self, from: Ty, to: Ty, span: Span) -> ExprId {
        let message = format!("expected `{}`, found `{}`", self.format_type(to), self.format_type(from));
        let mut error = Diagnostic::error(message).at(span);
        if let (
            Ty::Numeric(NumericType { shape: Shape::Vector(actual_length), .. }),
            Ty::Numeric(to @ NumericType { shape: Shape::Vector(expected_length), .. }),
        ) = (from, to)
        {
            let padding = &", 0, 0, 1"[9 - 3 * usize::from(expected_length - actual_length)..];
            error = error.help(format!("a vector is never extended implicitly: write `{to}(...{padding})`"));
        }
        self.report_diagnostic(error)
    }

    /// Changes the type of `value` to `ty`, which has the same GLSL representation.
    pub(super) fn reinterpret_type(&mut self, value: ExprId, ty: Ty) -> ExprId {
        if value == ERROR || self.get_type(value) == ty {
            return value;
        }
        self.program.exprs.push(Expr { ty, ..self.program[value] });
        ExprId(self.program.exprs.len() as u32 - 1)
    }

    /// Converts the numeric `value`, whose shape must be convertible to that of `to`. The result may keep a
    /// type such as `half` where `to` is `float`, since GLSL has one type for both.
    pub(super) fn convert_numeric(&mut self, value: ExprId, to: NumericType) -> ExprId {
        let Some(from) = self.program.get_numeric_type(value) else { return ERROR };
        let actual = from.to_glsl();
        let expected = to.to_glsl();
        let component_count = expected.component_count();
        let value = match to.shape {
            _ if component_count >= actual.component_count() || expected.is_matrix() => value,
            Shape::Matrix(_, 1) if actual.is_matrix() => {
                self.add_matrix_swizzle(value, Swizzle::new((0..component_count).map(|row| row * 4)))
            }
            _ if actual.is_matrix() => self.add_matrix_swizzle(value, Swizzle::new(0..component_count)),
            _ => self.add_swizzle(value, Swizzle::new(0..component_count)),
        };
        let Some(truncated_type) = self.program.get_numeric_type(value) else { return ERROR };
        match self.program[value].kind {
            _ if truncated_type.scalar.get_base_type() == expected.scalar && truncated_type.shape == to.shape => value,
            _ if truncated_type.scalar.get_base_type() == expected.scalar
                && truncated_type.to_glsl().glsl_name() == expected.glsl_name() =>
            {
                self.reinterpret_type(value, Ty::Numeric(to))
            }
            Kind::Literal(literal_value) if component_count == 1 => {
                let literal = self.add_literal(literal_value, to.scalar);
                self.reinterpret_type(literal, Ty::Numeric(to))
            }
            _ => self.add_expression(Kind::Convert(value), Ty::Numeric(to)),
        }
    }

    /// Converts the base type of `value` to `scalar`, and keeps its shape.
    pub(super) fn convert_base_type(&mut self, value: ExprId, scalar: Scalar) -> ExprId {
        self.program
            .get_numeric_type(value)
            .map_or(ERROR, |numeric| self.convert_numeric(value, NumericType { scalar, ..numeric }))
    }

    pub(super) fn add_zero_value(&mut self, ty: Ty) -> ExprId {
        let zero = self.add_literal(0.0, Scalar::Float);
        self.cast_explicitly(zero, ty, Span::default())
    }

    pub(super) fn cast_explicitly(&mut self, value: ExprId, to: Ty, span: Span) -> ExprId {
        let types = &self.program.types;
        match (self.get_type(value), to) {
            (Ty::Numeric(from), Ty::Numeric(numeric)) if from.shape.is_convertible_to(numeric.shape) => {
                let converted = self.convert_numeric(value, numeric);
                self.reinterpret_type(converted, to)
            }
            (Ty::Numeric(NumericType { shape: Shape::Scalar, .. }), _)
                if to != Ty::Void && !types.is_incomplete(to) =>
            {
                let fill_value = self.convert_base_type(value, Scalar::Float);
                self.add_expression(Kind::Convert(fill_value), to)
            }
            (from @ Ty::Struct(_), Ty::Struct(_))
                if from != to && types.get_fields(from).len() == types.get_fields(to).len() =>
            {
                self.cast_fields(value, to, span)
            }
            _ => self.convert_implicitly(value, to, span),
        }
    }

    fn cast_fields(&mut self, value: ExprId, to: Ty, span: Span) -> ExprId {
        let mut side_effects = Vec::new();
        let base = self.spill_to_temporary(value, &mut side_effects);
        let fields: Vec<_> = (0..self.program.types.get_fields(to).len())
            .map(|field_index| {
                let field = self.add_field_access(base, field_index as u32);
                self.cast_explicitly(field, self.program.types.get_fields(to)[field_index].ty, span)
            })
            .collect();
        let result = self.add_constructor(to, &fields);
        self.add_sequence(side_effects, result)
    }

    pub(super) fn add_constructor(&mut self, ty: Ty, operands: &[ExprId]) -> ExprId {
        let list = self.program.add_expr_list(operands);
        self.add_expression(Kind::Construct(list), ty)
    }
}
