//! Checks the operators without side effects. All of them are componentwise.

use super::{Checker, ERROR, Operand};
use crate::cg::ast;
use crate::cg::ir::{Constness, ExprId, Kind};
use crate::cg::types::{NumericType, Scalar, Shape, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::operator::{BinaryOp, UnaryOp};

/// The shape to which two operands convert: a scalar is broadcast, and the larger operand is truncated.
fn find_common_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
        (Shape::Matrix(rows, columns), Shape::Matrix(other_rows, other_columns)) => {
            Some(Shape::Matrix(rows.min(other_rows), columns.min(other_columns)))
        }
        _ => None,
    }
}

/// Promotes `bool` to `int` for arithmetic.
fn promote_bool(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

impl Checker<'_> {
    pub(super) fn check_unary(&mut self, op: UnaryOp, operand: ExprId, span: Span) -> ExprId {
        let is_valid_operand = |numeric: &NumericType| match op {
            UnaryOp::Plus | UnaryOp::Negate => true,
            UnaryOp::Not => !numeric.to_glsl().is_matrix(),
            UnaryOp::Complement => !numeric.to_glsl().is_matrix() && !numeric.scalar.is_float(),
        };
        let Some(numeric) = self.program.get_numeric_type(operand).filter(is_valid_operand) else {
            return self.report_invalid_operands(op.as_str(), &[operand], span);
        };
        let scalar = if op == UnaryOp::Not { Scalar::Bool } else { promote_bool(numeric.scalar) };
        match self.program[operand].kind {
            Kind::Literal(value) if op == UnaryOp::Negate && numeric.shape == Shape::Scalar => {
                self.add_literal(-value, scalar)
            }
            _ => {
                let operand = self.convert_base_type(operand, scalar);
                self.add_expression(Kind::Unary(op, operand), Ty::new_numeric(scalar, numeric.shape))
            }
        }
    }

    pub(super) fn report_invalid_operands(&mut self, op: &str, operands: &[ExprId], span: Span) -> ExprId {
        if operands.contains(&ERROR) {
            return ERROR;
        }
        let types: Vec<_> = operands.iter().map(|&operand| self.format_type(self.get_type(operand))).collect();
        let error = Diagnostic::error(format!("`{op}` cannot be applied to `{}`", types.join("` and `"))).at(span);
        let are_numeric = operands.iter().all(|&operand| self.program.get_numeric_type(operand).is_some());
        self.report_diagnostic(match op {
            "*" if are_numeric => error.help("`mul(a, b)` multiplies a matrix and a vector"),
            "%" if are_numeric => error.help("`fmod(a, b)` computes the remainder of floats"),
            _ => error,
        })
    }

    pub(super) fn check_binary(&mut self, op: BinaryOp, span: Span, operands: [Operand; 2]) -> ExprId {
        let ids = operands.map(|operand| operand.value);
        let Some(numeric) = self.find_operand_type(op, ids) else {
            return self.report_invalid_operands(op.as_str(), &ids, span);
        };
        let [left, right] = operands.map(|Operand { value: operand, span }| {
            let stays_scalar = op.is_arithmetic()
                && self.program.get_numeric_type(operand).is_some_and(|numeric| numeric.shape == Shape::Scalar);
            match stays_scalar {
                true => self.convert_base_type(operand, numeric.scalar),
                false => self.convert_implicitly(operand, Ty::Numeric(numeric), span),
            }
        });
        let result = if op.is_comparison() { NumericType { scalar: Scalar::Bool, ..numeric } } else { numeric };
        if op == BinaryOp::Divide && numeric.to_glsl().is_matrix() && !numeric.scalar.is_float() {
            let [left, right] = [left, right].map(|operand| self.convert_base_type(operand, Scalar::Float));
            let quotient =
                self.add_expression(Kind::Binary(op, left, right), Ty::new_numeric(Scalar::Float, numeric.shape));
            return self.convert_numeric(quotient, result);
        }
        self.add_expression(Kind::Binary(op, left, right), Ty::Numeric(result))
    }

    /// The type that both operands of `op` are converted to.
    fn find_operand_type(&self, op: BinaryOp, [left, right]: [ExprId; 2]) -> Option<NumericType> {
        let left = self.program.get_numeric_type(left)?;
        let right = self.program.get_numeric_type(right)?;
        let common = left.scalar.find_common_type(right.scalar);
        let scalar = match op {
            BinaryOp::And | BinaryOp::Or => Scalar::Bool,
            BinaryOp::Equal | BinaryOp::NotEqual => common,
            _ if op.is_arithmetic() || op.is_comparison() => promote_bool(common),
            _ if common.is_float() => return None,
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => promote_bool(left.scalar),
            _ => promote_bool(common),
        };
        let numeric = NumericType::new(scalar, find_common_shape(left.shape, right.shape)?);
        (op.is_arithmetic() || !numeric.to_glsl().is_matrix()).then_some(numeric)
    }

    pub(super) fn check_conditional(&mut self, syntax: [ast::ExprId; 3], span: Span) -> ExprId {
        let [Operand { value: condition, span: condition_span }, if_true, if_false] =
            syntax.map(|operand| self.check_operand(operand));
        let Some(condition_type) =
            self.program.get_numeric_type(condition).filter(|numeric| !numeric.to_glsl().is_matrix())
        else {
            return self.report_invalid_operands("?:", &[condition], condition_span);
        };
        let is_scalar_condition = condition_type.shape.count_components() == 1;
        let ty = match (self.get_type(if_true.value), self.get_type(if_false.value)) {
            (Ty::Numeric(a), Ty::Numeric(b)) => find_common_shape(a.shape, b.shape)
                .filter(|_| {
                    !is_scalar_condition || a.shape == b.shape || a.shape == Shape::Scalar || b.shape == Shape::Scalar
                })
                .and_then(|shape| {
                    if is_scalar_condition { Some(shape) } else { find_common_shape(shape, condition_type.shape) }
                })
                .map(|shape| Ty::new_numeric(a.scalar.find_common_type(b.scalar), shape)),
            (a, b) => (is_scalar_condition && a == b && a != Ty::Void).then_some(a),
        };
        let Some(ty) = ty else { return self.report_invalid_operands("?:", &[if_true.value, if_false.value], span) };
        let shape = ty.as_numeric().filter(|_| !is_scalar_condition).map_or(Shape::Scalar, |numeric| numeric.shape);
        let condition = self.convert_implicitly(condition, Ty::new_numeric(Scalar::Bool, shape), condition_span);
        let [if_true, if_false] = [if_true, if_false].map(|arm| self.convert_implicitly(arm.value, ty, arm.span));
        if let Some(value) =
            self.program.evaluate_constant(condition, Constness::Static).filter(|_| is_scalar_condition)
        {
            return self.reinterpret_type(if value[0] != 0.0 { if_true } else { if_false }, ty);
        }
        self.add_expression(Kind::Select(condition, if_true, if_false), ty)
    }
}
