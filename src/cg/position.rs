//! Determines whether a shader may displace vertices or discard fragments, which occlusion culling relies on.
//!
//! Anything that is not recognised counts as displacing its vertices, so the analysis only needs to be sound.

use rustc_hash::FxHashMap;

use super::check::EntryPoint;
use super::ir::{Constness, ExprId, FnId, Kind, Program, Stmt, Storage, VarId};
use super::library::{DISCARD_IF, PRODUCT};
use crate::interface::Usage;
use crate::syntax::symbol::NameTable;

/// Deeper expressions are not recognised.
const MAX_PRODUCT_DEPTH: usize = 8;

/// Returns the factors of the position output from left to right, if each is an unmodified parameter or global.
pub(super) fn find_position_factors(program: &Program, entry: EntryPoint, names: &NameTable) -> Option<Vec<VarId>> {
    let is_position = |id: VarId| {
        let resolved = program[id].semantic.and_then(|semantic| semantic.resolve(names).ok());
        resolved.is_some_and(|(semantic, _)| semantic.usage == Usage::Position)
    };
    let mut collector =
        FactorCollector { program, write_counts: count_writes(program), initializers: FxHashMap::default() };
    let function = &program[entry.function];
    let output = function.parameters.iter().copied().find(|&id| program[id].qualifiers.is_output && is_position(id));
    for statement in &function.body {
        match *statement {
            Stmt::Declare(variable, Some(value)) if !program[variable].is_written => {
                collector.initializers.insert(variable, value);
            }
            Stmt::Expr(id) => {
                if let Kind::Assign(None, target, value) = program[id].kind
                    && let Kind::Variable(variable) = program[target].kind
                    && Some(variable) == output
                    && collector.write_counts[&variable] == 1
                {
                    return collector.collect_factors(value);
                }
            }
            Stmt::Return(Some(value)) if entry.result.is_some_and(is_position) => {
                return collector.collect_factors(value);
            }
            _ if contains_statement(statement, |nested| matches!(nested, Stmt::Return(_))) => return None,
            _ => {}
        }
    }
    None
}

struct FactorCollector<'a> {
    program: &'a Program,
    write_counts: FxHashMap<VarId, usize>,
    /// The initializers of the locals that are never assigned.
    initializers: FxHashMap<VarId, ExprId>,
}

impl FactorCollector<'_> {
    fn collect_factors(&self, id: ExprId) -> Option<Vec<VarId>> {
        let mut factors = Vec::new();
        self.append_factors(id, MAX_PRODUCT_DEPTH, &mut factors)?;
        Some(factors)
    }

    fn append_factors(&self, id: ExprId, remaining_depth: usize, factors: &mut Vec<VarId>) -> Option<()> {
        let program = self.program;
        let remaining_depth = remaining_depth.checked_sub(1)?;
        match program[id].kind {
            Kind::Variable(variable) => match self.initializers.get(&variable) {
                Some(&value) => self.append_factors(value, remaining_depth, factors),
                None => self.append_input(variable, factors),
            },
            Kind::Builtin(builtin, operands) if std::ptr::eq(builtin, &PRODUCT) => {
                program[operands].iter().try_for_each(|&operand| self.append_factors(operand, remaining_depth, factors))
            }
            // `float4(position.xyz, 1)` and `float4(position, 1)`.
            Kind::Construct(operands) => {
                let [point, w] = program[operands] else { return None };
                let point = match program[point].kind {
                    Kind::Swizzle(base, swizzle) if *swizzle == [0, 1, 2] => base,
                    _ => point,
                };
                match (program[point].kind, program[w].kind) {
                    (Kind::Variable(variable), Kind::Literal(1.0)) => self.append_input(variable, factors),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn append_input(&self, id: VarId, factors: &mut Vec<VarId>) -> Option<()> {
        let variable = &self.program[id];
        let is_input = matches!(variable.storage, Storage::EntryPoint | Storage::FileScope);
        (is_input && !variable.is_written).then(|| factors.push(id))
    }
}

/// Counts, for each variable, the expressions that may write to it.
fn count_writes(program: &Program) -> FxHashMap<VarId, usize> {
    let mut write_counts = FxHashMap::default();
    let mut count_target = |target| {
        if let Some(variable) = program.find_root_variable(target) {
            *write_counts.entry(variable).or_default() += 1;
        }
    };
    for expression in &program.exprs {
        match expression.kind {
            Kind::Assign(_, target, _) | Kind::Increment { target, .. } => count_target(target),
            Kind::Call(function, arguments) => {
                for (&argument, &parameter) in program[arguments].iter().zip(&program[function].parameters) {
                    if program[parameter].qualifiers.is_output {
                        count_target(argument);
                    }
                }
            }
            // A library function with `out` parameters, such as `sincos`.
            Kind::Builtin(_, arguments) if expression.constness == Constness::Effectful => {
                program[arguments].iter().copied().for_each(&mut count_target);
            }
            _ => {}
        }
    }
    write_counts
}

/// Whether one of `functions` has a `discard` statement, or any function calls `clip`.
pub(super) fn may_discard(program: &Program, functions: &[FnId]) -> bool {
    let mut statements = functions.iter().flat_map(|&function| &program[function].body);
    statements.any(|statement| contains_statement(statement, |nested| matches!(nested, Stmt::Discard)))
        || program.exprs.iter().any(
            |expression| matches!(expression.kind, Kind::Builtin(builtin, _) if std::ptr::eq(builtin, &DISCARD_IF)),
        )
}

/// Whether `statement` or one nested in it satisfies `predicate`.
fn contains_statement(statement: &Stmt, predicate: fn(&Stmt) -> bool) -> bool {
    let search_block = |block: &[Stmt]| block.iter().any(|nested| contains_statement(nested, predicate));
    match statement {
        Stmt::Block(body) | Stmt::Switch(_, body) => search_block(body),
        Stmt::If(branches, else_body) => branches.iter().any(|(_, body)| search_block(body)) || search_block(else_body),
        Stmt::Loop(loop_statement) => search_block(&loop_statement.body),
        _ => predicate(statement),
    }
}
