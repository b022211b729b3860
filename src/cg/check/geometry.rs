//! Checks the geometry shader intrinsics. Each output is a `float4` variable, which `emitVertex` and
//! `flatAttrib` assign to.

use super::{Checker, ERROR};
use crate::cg::ast::{self, ExprKind, Identifier, Qualifiers, SemanticName};
use crate::cg::ir::{ExprId, Kind, Storage};
use crate::cg::library::Intrinsic;
use crate::cg::types::{NumericType, Scalar, Shape, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Interpolation, Semantic, Stage};
use crate::syntax::symbol::sym;

/// The output that receives the next value.
type OutputSlot = Option<(Semantic, Interpolation)>;

/// The state of lowering one `emitVertex` or `flatAttrib` call.
struct EmitCall {
    assignments: Vec<ExprId>,
    is_flat: bool,
    span: Span,
}

impl Checker<'_> {
    pub(super) fn check_geometry_call(
        &mut self,
        intrinsic: Intrinsic,
        name: Identifier,
        arguments: &[ast::ExprId],
    ) -> ExprId {
        self.require_stage(Stage::Geometry, self.get_text(name.symbol), name.span);
        let mut emit_call =
            EmitCall { assignments: Vec::new(), is_flat: matches!(intrinsic, Intrinsic::FlatAttrib), span: name.span };
        for &argument in arguments {
            emit_call.span = self.get_syntax(argument).span;
            let (value, explicit_semantic) = match self.get_syntax(argument).kind {
                ExprKind::WithSemantic(value, semantic) => (self.check_expression(value), Some(semantic)),
                _ => (self.check_expression(argument), None),
            };
            let semantic = explicit_semantic.or_else(|| self.infer_semantic(value));
            let outcome = self.assign_outputs(value, semantic, &mut None, &mut emit_call);
            if outcome.is_none() {
                return ERROR;
            }
        }
        let final_operation = match intrinsic {
            Intrinsic::EmitVertex => self.add_expression(Kind::EmitVertex, Ty::Void),
            Intrinsic::RestartStrip => self.add_expression(Kind::RestartStrip, Ty::Void),
            _ => emit_call
                .assignments
                .pop()
                .unwrap_or_else(|| self.report_error(name.span, "`flatAttrib` needs a value")),
        };
        let call = self.add_sequence(emit_call.assignments, final_operation);
        self.reinterpret_type(call, Ty::Void)
    }

    /// The semantic of the variable or member that `value`, or its first operand, is read from.
    fn infer_semantic(&self, mut value: ExprId) -> Option<SemanticName> {
        loop {
            match self.program[value].kind {
                Kind::Variable(variable) => return self.program[variable].semantic,
                Kind::Field(base, member_index) => {
                    return self.program.types.get_fields(self.get_type(base))[member_index as usize].semantic;
                }
                Kind::Convert(first_operand) | Kind::Unary(_, first_operand) | Kind::Binary(_, first_operand, _) => {
                    value = first_operand
                }
                kind => value = kind.get_base_operand()?,
            }
        }
    }

    /// Assigns `value` to consecutive outputs from the semantic `name`, or else from `slot`. `None` is an error.
    fn assign_outputs(
        &mut self,
        value: ExprId,
        name: Option<SemanticName>,
        slot: &mut OutputSlot,
        emit_call: &mut EmitCall,
    ) -> Option<()> {
        if let Some(name) = name {
            match name.resolve(self.names) {
                Ok(resolved) => *slot = Some(resolved),
                Err(error) => {
                    self.defer_diagnostic(*error);
                    return None;
                }
            }
        }
        let ty = self.get_type(value);
        let member_count = match (ty, self.program.types.get_array_info(ty)) {
            (Ty::Error, _) => return None,
            (Ty::Numeric(numeric), _) if !numeric.shape.is_matrix() => {
                return self.assign_output_vector(value, numeric.shape.count_components(), slot, emit_call);
            }
            (Ty::Numeric(NumericType { shape: Shape::Matrix(rows, _), .. }), _) => rows.into(),
            (_, Some((_, length))) => length,
            _ => self.program.types.get_fields(ty).len() as u32,
        };
        if member_count == 0 {
            self.report_error(emit_call.span, format!("a `{}` cannot be emitted", self.format_type(ty)));
            return None;
        }
        let is_variable = matches!(self.program[value].kind, Kind::Variable(_));
        let base = if is_variable { value } else { self.spill_to_temporary(value, &mut emit_call.assignments) };
        (0..member_count).try_for_each(|member_index| {
            match self.program.types.get_fields(ty).get(member_index as usize).copied() {
                Some(field) => {
                    let member = self.add_field_access(base, member_index);
                    self.assign_outputs(member, field.semantic, slot, emit_call)
                }
                None => {
                    let index = self.add_literal(member_index.into(), Scalar::Int);
                    let member = self.add_element_access(base, index, emit_call.span);
                    self.assign_outputs(member, None, slot, emit_call)
                }
            }
        })
    }

    fn assign_output_vector(
        &mut self,
        value: ExprId,
        width: u8,
        slot: &mut OutputSlot,
        emit_call: &mut EmitCall,
    ) -> Option<()> {
        let Some((semantic, declared_interpolation)) = *slot else {
            let error = Diagnostic::error("the emitted value has no semantic").at(emit_call.span);
            self.report_diagnostic(error.help("add a semantic, as in `value : TEXCOORD0`"));
            return None;
        };
        if let Some(message) = semantic.find_usage_error(Stage::Geometry, true) {
            self.defer_diagnostic(Diagnostic::error(message).at(emit_call.span));
            return None;
        }
        *slot = Some((semantic.with_offset(1), declared_interpolation));
        let ty = Ty::new_numeric(Scalar::Float, Shape::Vector(4));
        let interpolation = if emit_call.is_flat { Interpolation::Flat } else { declared_interpolation };
        let storage = Storage::Emitted(semantic, interpolation);
        let variable = self.emitted_outputs.get(&semantic).copied().unwrap_or_else(|| {
            self.add_variable(
                Identifier { symbol: sym::EMPTY, span: emit_call.span },
                ty,
                storage,
                Qualifiers::default(),
            )
        });
        self.emitted_outputs.insert(semantic, variable);
        if interpolation != Interpolation::Smooth {
            self.program.variables[variable.index()].storage = storage;
        }
        let mut operands = vec![self.convert_base_type(value, Scalar::Float)];
        operands.extend((width..4).map(|component| self.add_literal(f64::from(component == 3), Scalar::Float)));
        let target = self.add_variable_reference(variable);
        let padded = if width == 4 { operands[0] } else { self.add_constructor(ty, &operands) };
        emit_call.assignments.push(self.add_expression(Kind::Assign(None, target, padded), ty));
        Some(())
    }
}
