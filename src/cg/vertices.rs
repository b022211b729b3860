//! Computes a geometry shader's `max_vertices`, which GLSL requires and Cg does not declare.

use rustc_hash::FxHashMap;

use super::fold::{cast_scalar, evaluate_binary};
use super::ir::{Constness, ExprId, FnId, Kind, Loop, Program, Stmt, Storage, VarId};

/// A loop with a higher trip count is treated as unbounded.
const MAX_TRIP_COUNT: u32 = 1024;

/// The maximum number of vertices that `entry` emits, if every emitting loop has a constant trip count.
/// `call_order` lists callees before their callers.
pub(super) fn compute_max_vertices(program: &Program, call_order: &[FnId], entry: FnId) -> Option<u32> {
    let mut counter = VertexCounter { program, function_counts: FxHashMap::default() };
    for &function in call_order {
        let vertex_count = counter.count_in_block(&program[function].body);
        counter.function_counts.insert(function, vertex_count);
    }
    counter.function_counts.get(&entry).copied().filter(|&vertex_count| vertex_count < u32::MAX)
}

/// A count of `u32::MAX` is unbounded.
struct VertexCounter<'a> {
    program: &'a Program,
    function_counts: FxHashMap<FnId, u32>,
}

impl VertexCounter<'_> {
    fn count_in_block(&self, block: &[Stmt]) -> u32 {
        block.iter().map(|statement| self.count_in_statement(statement)).fold(0, u32::saturating_add)
    }

    fn count_in_statement(&self, statement: &Stmt) -> u32 {
        let mut direct_count = 0u32;
        visit_direct_expressions(statement, &mut |id| {
            direct_count = direct_count.saturating_add(self.count_in_expression(id))
        });
        match statement {
            Stmt::Block(body) | Stmt::Switch(_, body) => direct_count.saturating_add(self.count_in_block(body)),
            Stmt::If(branches, else_body) => {
                let branch_counts = branches.iter().map(|(_, body)| self.count_in_block(body));
                direct_count.saturating_add(branch_counts.fold(self.count_in_block(else_body), u32::max))
            }
            Stmt::Loop(loop_statement) => {
                let count_per_iteration = direct_count.saturating_add(self.count_in_block(&loop_statement.body));
                let trip_count = if count_per_iteration == 0 {
                    0
                } else {
                    self.compute_trip_count(loop_statement).unwrap_or(u32::MAX)
                };
                count_per_iteration
                    .saturating_mul(trip_count)
                    .saturating_add(direct_count)
                    .saturating_add(self.count_in_block(&loop_statement.initializer))
            }
            _ => direct_count,
        }
    }

    fn count_in_expression(&self, id: ExprId) -> u32 {
        let mut vertex_count = match self.program[id].kind {
            Kind::EmitVertex => 1,
            Kind::Call(function, _) => self.function_counts.get(&function).copied().unwrap_or(0),
            _ => 0,
        };
        self.program[id].kind.visit_operands(self.program, |operand| {
            vertex_count = vertex_count.saturating_add(self.count_in_expression(operand))
        });
        vertex_count
    }

    /// Simulates the header of a `for` loop whose body does not write its induction variable.
    fn compute_trip_count(&self, loop_statement: &Loop) -> Option<u32> {
        let program = self.program;
        let (op, target, amount) = match program[loop_statement.step?].kind {
            Kind::Increment { op, target, .. } => (Some(op), target, None),
            Kind::Assign(op, target, amount) => (op, target, Some(amount)),
            _ => return None,
        };
        let Kind::Variable(counter) = program[target].kind else { return None };
        let initial_value = loop_statement.initializer.iter().rev().find_map(|statement| match *statement {
            Stmt::Declare(variable, value) => value.filter(|_| variable == counter),
            Stmt::Expr(id) => match program[id].kind {
                Kind::Assign(None, lvalue, value) if program.find_root_variable(lvalue) == Some(counter) => Some(value),
                _ => None,
            },
            _ => None,
        })?;
        if self.is_written_in_block(&loop_statement.body, counter) {
            return None;
        }
        let scalar = program.get_numeric_type(target)?.scalar;
        let mut counter_value = program.evaluate_constant(initial_value, Constness::Local)?[0];
        for trip_count in 0..=MAX_TRIP_COUNT {
            if program.evaluate_with_binding(loop_statement.condition?, counter, counter_value)?[0] == 0.0 {
                return Some(trip_count);
            }
            let amount = amount
                .map_or(Some(1.0), |amount| Some(program.evaluate_with_binding(amount, counter, counter_value)?[0]))?;
            counter_value = cast_scalar(
                op.map_or(Some(amount), |op| evaluate_binary(op, counter_value, amount, scalar.is_float()))?,
                scalar.get_base_type(),
            );
        }
        None
    }

    fn is_written_in_block(&self, block: &[Stmt], variable: VarId) -> bool {
        block.iter().any(|statement| {
            let mut is_written = false;
            visit_direct_expressions(statement, &mut |id| is_written |= self.is_written_in_expression(id, variable));
            is_written
                || match statement {
                    Stmt::Block(body) | Stmt::Switch(_, body) => self.is_written_in_block(body, variable),
                    Stmt::If(branches, else_body) => branches
                        .iter()
                        .map(|(_, body)| body)
                        .chain([else_body])
                        .any(|body| self.is_written_in_block(body, variable)),
                    Stmt::Loop(loop_statement) => {
                        self.is_written_in_block(&loop_statement.initializer, variable)
                            || self.is_written_in_block(&loop_statement.body, variable)
                    }
                    _ => false,
                }
        })
    }

    /// Whether evaluating `id` may write `variable`. Any call is assumed to write a global.
    fn is_written_in_expression(&self, id: ExprId, variable: VarId) -> bool {
        let program = self.program;
        let refers_to_variable = |lvalue: ExprId| program.find_root_variable(lvalue) == Some(variable);
        let mut is_written = match program[id].kind {
            Kind::Assign(_, target, _) | Kind::Increment { target, .. } => refers_to_variable(target),
            Kind::Call(..) if matches!(program[variable].storage, Storage::Static | Storage::FileScope) => true,
            Kind::Call(function, list) => (program[list].iter().zip(&program[function].parameters))
                .any(|(&argument, &parameter)| program[parameter].qualifiers.is_output && refers_to_variable(argument)),
            Kind::Builtin(builtin, list) => {
                builtin.has_side_effects() && program[list].iter().copied().any(refers_to_variable)
            }
            _ => false,
        };
        program[id]
            .kind
            .visit_operands(program, |operand| is_written |= self.is_written_in_expression(operand, variable));
        is_written
    }
}

/// Visits the expressions of `statement`, but not those of its nested statements.
fn visit_direct_expressions(statement: &Stmt, visit: &mut dyn FnMut(ExprId)) {
    match statement {
        Stmt::Declare(_, Some(id)) | Stmt::Expr(id) | Stmt::Return(Some(id)) | Stmt::Switch(id, _) => visit(*id),
        Stmt::If(branches, _) => branches.iter().map(|&(condition, _)| condition).for_each(visit),
        Stmt::Loop(loop_statement) => loop_statement.condition.into_iter().chain(loop_statement.step).for_each(visit),
        _ => {}
    }
}
