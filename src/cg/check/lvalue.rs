//! Checks lvalues and the operations that write them: assignments, `++` and `--`, and `out` arguments.
//!
//! GLSL matrices are column-major, so a row of a Cg matrix is not a GLSL lvalue. Such an lvalue is
//! *scattered*, and a store to it is lowered to one store for each element.

use super::{Checker, ERROR, Operand, SymbolKind};
use crate::cg::ast::{self, ExprKind};
use crate::cg::ir::{Constness, ExprId, Kind, Storage, Swizzle};
use crate::cg::types::{Scalar, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::operator::BinaryOp;

/// The assignments before and after a call that implement its `out` arguments.
#[derive(Default)]
pub(super) struct ArgumentCopies {
    pub copy_in: Vec<ExprId>,
    copy_out: Vec<ExprId>,
}

impl Checker<'_> {
    pub(super) fn check_assignment(
        &mut self,
        op: Option<BinaryOp>,
        operator_span: Span,
        target: ast::ExprId,
        value: ast::ExprId,
    ) -> ExprId {
        let source = self.check_operand(value);
        self.infer_type_from_assignment(target, self.get_type(source.value));
        let lvalue = self.check_expression(target);
        if !self.check_lvalue(lvalue, target) {
            return ERROR;
        }
        match op {
            Some(op) => {
                let target = Operand { value: lvalue, span: self.get_syntax(target).span };
                self.lower_compound_assignment(op, operator_span, target, source)
            }
            None => {
                let mut side_effects = Vec::new();
                let value = self.convert_implicitly(source.value, self.get_type(lvalue), source.span);
                let lvalue =
                    if self.is_scattered(lvalue) { self.hoist_side_effects(lvalue, &mut side_effects) } else { lvalue };
                let store = self.lower_store(lvalue, value);
                self.add_sequence(side_effects, store)
            }
        }
    }

    /// If `target` is a local of an incomplete type, completes it with `ty`, the type first assigned to it.
    fn infer_type_from_assignment(&mut self, target: ast::ExprId, ty: Ty) {
        if let ExprKind::Name(name) = self.get_syntax(target).kind
            && let Some(SymbolKind::Variable(variable)) = self.resolve_symbol(name)
            && self.program[variable].storage == Storage::Local
            && self.program.types.is_incomplete(self.program[variable].ty)
            && self.is_convertible(ty, self.program[variable].ty)
        {
            self.program.variables[variable.index()].ty = ty;
        }
    }

    /// Lowers `target op= source`.
    fn lower_compound_assignment(
        &mut self,
        op: BinaryOp,
        operator_span: Span,
        target: Operand,
        source: Operand,
    ) -> ExprId {
        let mut side_effects = Vec::new();
        let ty = self.get_type(target.value);
        let lvalue = self.hoist_side_effects(target.value, &mut side_effects);
        let result = self.check_binary(op, operator_span, [Operand { value: lvalue, ..target }, source]);
        let result = self.convert_implicitly(result, ty, source.span);
        let is_matrix = |id| self.program.get_numeric_type(id).is_some_and(|numeric| numeric.to_glsl().is_matrix());
        let store = match self.program[result].kind {
            // GLSL's `%=` and matrix `*=` have different semantics from Cg's.
            Kind::Binary(_, left, right)
                if left == lvalue
                    && !self.is_scattered(lvalue)
                    && op != BinaryOp::Remainder
                    && !(op == BinaryOp::Multiply && is_matrix(right)) =>
            {
                self.add_expression(Kind::Assign(Some(op), lvalue, right), ty)
            }
            _ => self.lower_store(lvalue, result),
        };
        self.add_sequence(side_effects, store)
    }

    pub(super) fn check_increment(&mut self, op: BinaryOp, is_prefix: bool, syntax: ast::ExprId, span: Span) -> ExprId {
        let target = self.check_expression(syntax);
        if self.program.get_numeric_type(target).is_none_or(|numeric| numeric.scalar == Scalar::Bool) {
            return self.report_invalid_operands(&op.as_str().repeat(2), &[target], span);
        }
        if !self.check_lvalue(target, syntax) {
            return ERROR;
        }
        if !self.is_scattered(target) {
            return self.add_expression(Kind::Increment { op, is_prefix, target }, self.get_type(target));
        }
        let one = Operand { value: self.add_literal(1.0, Scalar::IntLiteral), span };
        if is_prefix {
            return self.lower_compound_assignment(op, span, Operand { value: target, span }, one);
        }
        let mut side_effects = Vec::new();
        let target = self.hoist_side_effects(target, &mut side_effects);
        let previous_value = self.spill_to_temporary(target, &mut side_effects);
        side_effects.push(self.lower_compound_assignment(op, span, Operand { value: target, span }, one));
        self.add_sequence(side_effects, previous_value)
    }

    /// The error for assigning to `lvalue`, or `None` if it is assignable.
    pub(super) fn find_lvalue_error(&self, lvalue: ExprId, syntax: ast::ExprId) -> Option<Diagnostic> {
        let create_error = |message: String| Diagnostic::error(message).at(self.get_syntax(syntax).span);
        let mut current = lvalue;
        loop {
            match self.program[current].kind {
                Kind::Variable(variable) if self.program[variable].qualifiers.is_const => {
                    let name = self.program[variable].name;
                    let error =
                        create_error(format!("cannot assign to `{}`, which is `const`", self.get_text(name.symbol)));
                    return Some(error.related(name.span, "declared here"));
                }
                Kind::Variable(_) => return None,
                Kind::Swizzle(_, swizzle) | Kind::MatrixSwizzle(_, swizzle)
                    if (1..swizzle.len()).any(|index| swizzle[..index].contains(&swizzle[index])) =>
                {
                    let mask = if let ExprKind::Member(_, name) = self.get_syntax(syntax).kind {
                        self.get_text(name.symbol)
                    } else {
                        ""
                    };
                    return Some(create_error(format!("the write mask `.{mask}` repeats a component")));
                }
                Kind::Index(base, _) if self.is_scattered(base) => {
                    return Some(create_error("assigning to a matrix swizzle requires a constant index".into()));
                }
                kind => match kind.get_base_operand() {
                    Some(base) => current = base,
                    None => return Some(create_error("cannot assign to this expression: it is not an lvalue".into())),
                },
            }
        }
    }

    /// Returns whether `lvalue` is assignable. Marks its variable as written if so, and reports an error if not.
    pub(super) fn check_lvalue(&mut self, lvalue: ExprId, syntax: ast::ExprId) -> bool {
        if lvalue == ERROR {
            return false;
        }
        if let Some(error) = self.find_lvalue_error(lvalue, syntax) {
            self.report_diagnostic(error);
            return false;
        }
        let Some(root) = self.program.find_root_variable(lvalue) else { return false };
        self.program.variables[root.index()].is_written = true;
        true
    }

    fn is_scattered(&self, lvalue: ExprId) -> bool {
        match self.program[lvalue].kind {
            Kind::MatrixRow(..) | Kind::MatrixSwizzle(..) => true,
            Kind::Swizzle(base, _) => self.is_scattered(base),
            // GLSL stores the element as a float, so it supports only simple assignment.
            Kind::MatrixElement(..) => {
                self.program.get_numeric_type(lvalue).is_some_and(|numeric| !numeric.scalar.is_float())
            }
            _ => false,
        }
    }

    /// Moves the side effects of `lvalue` to `side_effects`, and returns an lvalue that can be evaluated repeatedly.
    fn hoist_side_effects(&mut self, lvalue: ExprId, side_effects: &mut Vec<ExprId>) -> ExprId {
        let expr = self.program[lvalue];
        let Some(base) = expr.kind.get_base_operand().filter(|_| expr.constness == Constness::Effectful) else {
            return lvalue;
        };
        let base = self.hoist_side_effects(base, side_effects);
        let mut evaluate_once = |index: ExprId| match self.program[index].constness {
            Constness::Effectful => self.spill_to_temporary(index, side_effects),
            _ => index,
        };
        let kind = match expr.kind {
            Kind::Index(_, index) => Kind::Index(base, evaluate_once(index)),
            Kind::MatrixRow(_, row) => Kind::MatrixRow(base, evaluate_once(row)),
            Kind::MatrixElement(_, row, column) => Kind::MatrixElement(base, evaluate_once(row), evaluate_once(column)),
            Kind::Field(_, field_index) => Kind::Field(base, field_index),
            Kind::Swizzle(_, swizzle) => Kind::Swizzle(base, swizzle),
            Kind::MatrixSwizzle(_, swizzle) => Kind::MatrixSwizzle(base, swizzle),
            other => other,
        };
        self.add_expression(kind, expr.ty)
    }

    /// Lowers `lvalue = value`. `value` has the type of `lvalue`, and a scattered `lvalue` has no side effects.
    fn lower_store(&mut self, lvalue: ExprId, value: ExprId) -> ExprId {
        let component_count =
            self.program.get_numeric_type(lvalue).map_or(1, |numeric| numeric.shape.count_components());
        if component_count == 1 || !self.is_scattered(lvalue) {
            return self.add_expression(Kind::Assign(None, lvalue, value), self.get_type(lvalue));
        }
        let mut side_effects = Vec::new();
        let value = self.spill_to_temporary(value, &mut side_effects);
        for component in 0..component_count {
            let [element, source_component] =
                [lvalue, value].map(|vector| self.add_swizzle(vector, Swizzle::new([component])));
            side_effects
                .push(self.add_expression(Kind::Assign(None, element, source_component), self.get_type(element)));
        }
        self.add_sequence(side_effects, value)
    }

    /// The expression to pass for `lvalue` to an `out` or `inout` parameter of type `ty`.
    pub(super) fn lower_out_argument(
        &mut self,
        lvalue: ExprId,
        syntax: ast::ExprId,
        ty: Ty,
        copies: &mut ArgumentCopies,
    ) -> ExprId {
        if !self.check_lvalue(lvalue, syntax) {
            return ERROR;
        }
        let actual = self.get_type(lvalue);
        if actual != ty && (ty.as_numeric().is_some() || !self.is_convertible(actual, ty)) {
            let actual = self.format_type(actual);
            let ty = self.format_type(ty);
            return self.report_error(
                self.get_syntax(syntax).span,
                format!("an `out` argument must be exactly `{ty}`, not `{actual}`"),
            );
        }
        if !self.is_scattered(lvalue) {
            return lvalue;
        }
        let lvalue = self.hoist_side_effects(lvalue, &mut copies.copy_in);
        let copy = self.spill_to_temporary(lvalue, &mut copies.copy_in);
        copies.copy_out.push(self.lower_store(lvalue, copy));
        copy
    }

    /// Sequences `call` between its copy-in and copy-out assignments.
    pub(super) fn wrap_call_with_copies(
        &mut self,
        call: ExprId,
        ArgumentCopies { copy_in: mut side_effects, mut copy_out }: ArgumentCopies,
    ) -> ExprId {
        let Some(last_copy) = copy_out.pop() else { return self.add_sequence(side_effects, call) };
        if self.get_type(call) != Ty::Void {
            let result = self.spill_to_temporary(call, &mut side_effects);
            side_effects.extend(copy_out);
            side_effects.push(last_copy);
            return self.add_sequence(side_effects, result);
        }
        side_effects.push(call);
        side_effects.extend(copy_out);
        let sequence = self.add_sequence(side_effects, last_copy);
        self.reinterpret_type(sequence, Ty::Void)
    }
}
