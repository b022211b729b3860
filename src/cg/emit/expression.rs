//! Emits expressions with minimal parentheses. No operand is emitted twice: an operation that would
//! duplicate one calls a helper function instead.

use std::fmt::Write;

use super::precedence::{ASSIGNMENT, COMMA, CONDITIONAL, POSTFIX, UNARY};
use super::types::write_literal;
use super::{Emitter, append};
use crate::cg::ir::{Constness, ExprId, Kind, Swizzle};
use crate::cg::library::Builtin;
use crate::cg::types::Ty;
use crate::interface::{NumericType, ScalarType};
use crate::syntax::operator::{BinaryOp, UnaryOp};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The GLSL function that applies `op` to vectors, if `op` is a comparison.
fn get_comparison_function(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Equal => "equal",
        BinaryOp::NotEqual => "notEqual",
        BinaryOp::Less => "lessThan",
        BinaryOp::Greater => "greaterThan",
        BinaryOp::LessEqual => "lessThanEqual",
        BinaryOp::GreaterEqual => "greaterThanEqual",
        _ => return None,
    })
}

/// Joins `format_item(0)` to `format_item(count - 1)` with commas.
fn join_with_commas(count: u8, format_item: impl Fn(usize) -> String) -> String {
    (0..usize::from(count)).map(format_item).collect::<Vec<_>>().join(", ")
}

/// Formats a constructor of the vector `ty` whose components `format_component` returns.
fn format_vector(ty: NumericType, format_component: impl Fn(usize) -> String) -> String {
    format!("{}({})", ty.glsl_name(), join_with_commas(ty.component_count(), format_component))
}

impl Emitter<'_> {
    /// The GLSL type of `id`. A non-numeric expression is treated as an `int`.
    pub(super) fn get_glsl_type(&self, id: ExprId) -> NumericType {
        self.program.get_numeric_type(id).map_or(NumericType::vector(ScalarType::Int, 1), |numeric| numeric.to_glsl())
    }

    /// Emits `id`, in parentheses if its precedence is below `min_precedence`.
    pub(super) fn emit_expression(&mut self, id: ExprId, min_precedence: u8) {
        let program = self.program;
        let expr = self.program[id];
        let ty = self.get_glsl_type(id);
        match expr.kind {
            Kind::Error => {}
            Kind::Literal(value) => {
                let precedence = if value.is_sign_negative() { UNARY } else { POSTFIX };
                self.emit_parenthesized(precedence, min_precedence, |emitter| {
                    write_literal(&mut emitter.output, value, ty.scalar)
                });
            }
            Kind::Variable(variable) => match self.get_sampler_index(variable) {
                Some(sampler_index) => append!(self.output, "{sampler_index}"),
                None => self.output += &self.variable_names[variable.index()],
            },
            Kind::Field(base, field_index) => {
                self.emit_expression(base, POSTFIX);
                let field = self.get_or_define_struct(program[base].ty).field_names[field_index as usize].clone();
                append!(self.output, ".{field}");
            }
            Kind::Index(base, index) => {
                self.emit_expression(base, POSTFIX);
                self.emit_subscript(index);
                self.output += if matches!(expr.ty, Ty::Array(_)) { ".e" } else { "" };
            }
            Kind::Swizzle(base, swizzle) => {
                self.emit_expression(base, POSTFIX);
                self.output += ".";
                self.output.extend(swizzle.iter().map(|&component| COMPONENTS[usize::from(component)]));
            }
            Kind::MatrixRow(..) | Kind::MatrixElement(..) => {
                self.emit_cast_from_float(ty, |emitter| emitter.emit_lvalue(id))
            }
            Kind::MatrixSwizzle(matrix, swizzle) => self.emit_matrix_swizzle(matrix, swizzle, ty),
            Kind::Convert(operand) => self.emit_conversion(operand, expr.ty),
            Kind::Construct(list) => self.emit_constructor(expr.ty, &program[list]),
            Kind::Unary(UnaryOp::Not, operand) if ty.component_count() > 1 => self.emit_call("not", &[operand]),
            Kind::Unary(op, operand) => self.emit_parenthesized(UNARY, min_precedence, |emitter| {
                emitter.output += op.as_str();
                emitter.emit_expression(operand, POSTFIX);
            }),
            Kind::Binary(op, left, right) => self.emit_binary(op, [left, right], min_precedence),
            Kind::Select(condition, if_true, if_false) => {
                self.emit_conditional([condition, if_true, if_false], min_precedence)
            }
            Kind::Assign(op, target, value) => self.emit_assignment(op, target, value, min_precedence),
            Kind::Increment { op, is_prefix, target } => {
                self.emit_parenthesized(if is_prefix { UNARY } else { POSTFIX }, min_precedence, |emitter| {
                    let operator = if op == BinaryOp::Add { "++" } else { "--" };
                    emitter.output += if is_prefix { operator } else { "" };
                    emitter.emit_expression(target, POSTFIX);
                    emitter.output += if is_prefix { "" } else { operator };
                })
            }
            Kind::Sequence(list) => {
                self.emit_parenthesized(COMMA, min_precedence, |emitter| emitter.emit_expression_list(&program[list]))
            }
            Kind::Call(function, list) => {
                self.emit_call(&self.function_names[function.index()].clone(), &program[list])
            }
            Kind::Builtin(builtin, list) => self.emit_builtin_call(builtin, &program[list], expr.ty, min_precedence),
            Kind::Lookup(lookup, list) => self.emit_texture_lookup(id, lookup, &program[list]),
            Kind::EmitVertex => self.output += "cg_emit()",
            Kind::RestartStrip => self.output += "EndPrimitive()",
        }
    }

    fn emit_parenthesized(&mut self, precedence: u8, min_precedence: u8, write: impl FnOnce(&mut Self)) {
        self.output += if precedence < min_precedence { "(" } else { "" };
        write(self);
        self.output += if precedence < min_precedence { ")" } else { "" };
    }

    pub(super) fn emit_expression_list(&mut self, items: &[ExprId]) {
        for (index, &item) in items.iter().enumerate() {
            self.output += if index > 0 { ", " } else { "" };
            self.emit_expression(item, ASSIGNMENT);
        }
    }

    fn emit_call(&mut self, function: &str, arguments: &[ExprId]) {
        self.output += function;
        self.output += "(";
        self.emit_expression_list(arguments);
        self.output += ")";
    }

    /// Defines and calls `cg_{name}`, whose parameters are `a` to `d`. `is_output` selects the `out` parameters.
    fn emit_helper_call(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        return_type: &str,
        is_output: &dyn Fn(usize) -> bool,
        format_body: &dyn Fn() -> String,
    ) {
        let mut signature = format!("{return_type} cg_{name}(");
        for (index, (&argument, parameter_name)) in arguments.iter().zip('a'..).enumerate() {
            let comma = if index > 0 { ", " } else { "" };
            let direction = if is_output(index) { "out " } else { "" };
            append!(signature, "{comma}{direction}{} {parameter_name}", self.get_glsl_type(argument).glsl_name());
        }
        self.define_helper(signature + ")", |_| format_body());
        self.output += "cg_";
        self.emit_call(name, arguments);
    }

    /// Defines and calls a helper that returns the expression from `format_value`.
    fn emit_expression_helper_call(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        return_type: NumericType,
        format_value: &dyn Fn() -> String,
    ) {
        self.emit_helper_call(name, arguments, return_type.glsl_name(), &|_| false, &|| {
            format!("return {};", format_value())
        });
    }

    fn emit_subscript(&mut self, index: ExprId) {
        self.output += "[";
        self.emit_expression(index, ASSIGNMENT);
        self.output += "]";
    }

    /// Emits `id` in its storage type, so a matrix row or element is of floats whatever its Cg type.
    fn emit_lvalue(&mut self, id: ExprId) {
        match self.program[id].kind {
            Kind::MatrixRow(matrix, row) => {
                self.emit_call("transpose", &[matrix]);
                self.emit_subscript(row);
            }
            Kind::MatrixElement(matrix, row, column) => {
                self.emit_expression(matrix, POSTFIX);
                self.emit_subscript(column);
                self.emit_subscript(row);
            }
            _ => self.emit_expression(id, UNARY),
        }
    }

    /// Converts the float expression that `write` emits to `ty`.
    fn emit_cast_from_float(&mut self, ty: NumericType, write: impl FnOnce(&mut Self)) {
        self.output += if ty.scalar == ScalarType::Float { "" } else { ty.glsl_name() };
        self.emit_parenthesized(0, u8::from(ty.scalar != ScalarType::Float), write);
    }

    fn emit_matrix_swizzle(&mut self, matrix: ExprId, swizzle: Swizzle, ty: NumericType) {
        let format_swizzle = |matrix: &str| {
            format_vector(ty, |index| format!("{matrix}[{}][{}]", swizzle[index] % 4, swizzle[index] / 4))
        };
        if let Kind::Variable(variable) = self.program[matrix].kind {
            self.output += &format_swizzle(&self.variable_names[variable.index()]);
            return;
        }
        let suffix: String = swizzle.iter().map(|component| format!("_m{}{}", component / 4, component % 4)).collect();
        self.emit_expression_helper_call(&format!("{}{suffix}", ty.glsl_name()), &[matrix], ty, &|| {
            format_swizzle("a")
        });
    }

    fn emit_conversion(&mut self, operand: ExprId, to: Ty) {
        let from = self.get_glsl_type(operand);
        let Some(to) =
            to.as_numeric().map(|numeric| numeric.to_glsl()).filter(|to| !to.is_matrix() || from.component_count() > 1)
        else {
            let fill_value = self.capture_output(|emitter| emitter.emit_expression(operand, ASSIGNMENT));
            return self.emit_broadcast(to, &fill_value);
        };
        let name = to.glsl_name();
        let needs_truncation =
            to.scalar != ScalarType::Float && from.scalar != to.scalar && from.scalar != ScalarType::Bool;
        let format_reshaped = |matrix: &str| {
            if from.is_matrix() { format!("{name}({matrix})") } else { format!("transpose({name}({matrix}))") }
        };
        if to.is_matrix() && needs_truncation {
            let function = NumericType::vector(to.scalar, 1).glsl_name();
            let column = NumericType::vector(to.scalar, to.rows).glsl_name();
            let columns =
                || join_with_commas(to.columns, |index| format!("{column}({}[{index}])", format_reshaped("a")));
            return self.emit_expression_helper_call(&format!("{function}_{name}"), &[operand], to, &|| {
                format!("{name}({})", columns())
            });
        }
        match (from.is_matrix(), to.is_matrix()) {
            (true, false) => self.emit_nested_calls(name, "transpose", &[operand]),
            (false, true) => self.emit_nested_calls("transpose", name, &[operand]),
            // NVIDIA's compiler makes the simpler `bool(floor(x))` false.
            (false, false) if to.scalar == ScalarType::Bool && from.scalar == ScalarType::Float => {
                let float_name = NumericType { scalar: ScalarType::Float, ..to }.glsl_name();
                let is_scalar = to.component_count() == 1;
                self.output += if is_scalar { "(" } else { "notEqual(" };
                self.emit_call(float_name, &[operand]);
                append!(self.output, "{} {float_name}(0))", if is_scalar { " !=" } else { "," });
            }
            _ => self.emit_call(name, &[operand]),
        }
    }

    fn emit_nested_calls(&mut self, outer: &str, inner: &str, arguments: &[ExprId]) {
        append!(self.output, "{outer}(");
        self.emit_call(inner, arguments);
        self.output += ")";
    }

    fn emit_constructor(&mut self, ty: Ty, operands: &[ExprId]) {
        match ty.as_numeric().map(|numeric| numeric.to_glsl()) {
            Some(matrix) if matrix.is_matrix() => {
                self.emit_nested_calls("transpose", matrix.to_transposed().glsl_name(), operands)
            }
            Some(vector) => self.emit_call(vector.glsl_name(), operands),
            None => self.emit_aggregate(ty, |emitter, index, _| emitter.emit_expression(operands[index], ASSIGNMENT)),
        }
    }

    fn emit_binary(&mut self, op: BinaryOp, operands @ [left, right]: [ExprId; 2], min_precedence: u8) {
        let ty = self.get_glsl_type(left);
        let right_ty = self.get_glsl_type(right);
        let operator = op.as_str();
        let is_vector = ty.component_count() > 1;
        match get_comparison_function(op) {
            Some(function) if is_vector => self.emit_call(function, &operands),
            _ if op == BinaryOp::Multiply && ty.is_matrix() && right_ty.is_matrix() => {
                self.emit_call("matrixCompMult", &operands)
            }
            // GLSL leaves the remainder of negative numbers undefined.
            _ if op == BinaryOp::Remainder && ty.scalar == ScalarType::Int => {
                self.emit_expression_helper_call("remainder", &operands, ty, &|| "a - a / b * b".into());
            }
            // Cg's logical operators do not short-circuit, and neither do the arguments of a helper.
            _ if op.is_logical() && (is_vector || self.program[right].constness == Constness::Effectful) => {
                let format_component = |index: usize| format!("a.{0} {operator} b.{0}", COMPONENTS[index]);
                let format_value =
                    || if is_vector { format_vector(ty, format_component) } else { format!("a {operator} b") };
                self.emit_expression_helper_call(
                    if op == BinaryOp::And { "and" } else { "or" },
                    &operands,
                    ty,
                    &format_value,
                );
            }
            _ => self.emit_infix(op, operands, min_precedence),
        }
    }

    fn emit_infix(&mut self, op: BinaryOp, [left, right]: [ExprId; 2], min_precedence: u8) {
        self.emit_parenthesized(op.precedence(), min_precedence, |emitter| {
            emitter.emit_expression(left, op.precedence());
            emitter.output.extend([" ", op.as_str(), " "]);
            emitter.emit_expression(right, op.precedence() + 1);
        });
    }

    fn emit_conditional(&mut self, operands @ [condition, if_true, if_false]: [ExprId; 3], min_precedence: u8) {
        if self.get_glsl_type(condition).component_count() > 1 {
            let ty = self.get_glsl_type(if_true);
            let format_component = |index: usize| format!("a.{0} ? b.{0} : c.{0}", COMPONENTS[index]);
            return self.emit_expression_helper_call("select", &operands, ty, &|| format_vector(ty, format_component));
        }
        self.emit_parenthesized(CONDITIONAL, min_precedence, |emitter| {
            emitter.emit_expression(condition, CONDITIONAL + 1);
            emitter.output += " ? ";
            emitter.emit_expression(if_true, CONDITIONAL + 1);
            emitter.output += " : ";
            emitter.emit_expression(if_false, CONDITIONAL);
        });
    }

    fn emit_assignment(&mut self, op: Option<BinaryOp>, target: ExprId, value: ExprId, min_precedence: u8) {
        let ty = self.get_glsl_type(target);
        if matches!(self.program[target].kind, Kind::MatrixElement(..)) && ty.scalar != ScalarType::Float {
            return self.emit_cast_from_float(ty, |emitter| {
                emitter.emit_lvalue(target);
                emitter.emit_call(" = float", &[value]);
            });
        }
        self.emit_parenthesized(ASSIGNMENT, min_precedence, |emitter| {
            emitter.emit_lvalue(target);
            emitter.output.extend([" ", op.map_or("", BinaryOp::as_str), "= "]);
            emitter.emit_expression(value, ASSIGNMENT);
        });
    }

    fn emit_builtin_call(&mut self, builtin: &Builtin, arguments: &[ExprId], return_type: Ty, min_precedence: u8) {
        self.calls_light_library |= builtin.is_light_function();
        if builtin.glsl.ends_with(';') {
            let generic_type = arguments
                .iter()
                .rev()
                .map(|&argument| self.get_glsl_type(argument))
                .max_by_key(|ty| ty.component_count());
            let generic_type = generic_type.unwrap_or(NumericType::vector(ScalarType::Float, 1));
            let types = [("$T", generic_type.scalar), ("$B", ScalarType::Bool), ("$I", ScalarType::Int)];
            let substitute_type = |body: String, (placeholder, base): (&str, ScalarType)| {
                body.replace(placeholder, NumericType { scalar: base, ..generic_type }.glsl_name())
            };
            let format_body = || types.into_iter().fold(builtin.glsl.to_owned(), substitute_type);
            let return_type = self.get_type_name(return_type);
            self.emit_helper_call(
                builtin.name,
                arguments,
                &return_type,
                &|index| builtin.is_output(index),
                &format_body,
            );
        } else if let Some((call_prefix, call_suffix)) = builtin.glsl.split_once("$0") {
            self.output += call_prefix;
            self.emit_expression_list(arguments);
            self.output += call_suffix;
        } else if let ("*", &[left, right]) = (builtin.glsl, arguments) {
            self.emit_infix(BinaryOp::Multiply, [left, right], min_precedence);
        } else {
            self.emit_call(builtin.glsl, arguments);
        }
    }
}
