//! Type-checks the syntax tree and lowers it to the typed [`Program`].
//!
//! File scope is declared first, in source order. Function bodies are then checked from a worklist, so
//! a long call chain needs no recursion; each body sees only the declarations that precede it. Every
//! function is checked, but an undeclared name is a [deferred diagnostic](super::ir::Function), which
//! is reported only if the function is reachable from the entry point.

mod builtin;
mod call;
mod convert;
mod declare;
mod expression;
mod function;
mod geometry;
mod initializer;
mod lookup;
mod lvalue;
mod operator;
mod signature;
mod statement;

use rustc_hash::FxHashMap;

use self::signature::{Instance, Signature};
use super::ast::{self, Ast, Identifier, Qualifiers};
use super::fold::cast_scalar;
use super::ir::{Constness, Expr, ExprId, FnId, Kind, Program, Storage, VarId, Variable};
use super::library::Fold;
use super::types::{Scalar, Ty};
use crate::diagnostic::{Diagnostic, Span, suggest_name};
use crate::interface::{Semantic, Stage};
use crate::syntax::limits;
use crate::syntax::symbol::{NameTable, ScopeStack, Symbol, sym};

/// The total number of components of folded constants that one compilation stores.
const MAX_CONSTANT_COMPONENTS: u32 = 1 << 20;

/// The entry point of a checked program.
#[derive(Clone, Copy, Debug)]
pub(super) struct EntryPoint {
    pub function: FnId,
    /// The variable that receives the return value.
    pub result: Option<VarId>,
    pub qualifiers: Qualifiers,
}

/// Checks `ast` for `stage`. Errors are appended to `diagnostics`, and the program is valid only if there
/// are none. The entry point is `None` if no function called `entry` is defined, or a limit is exceeded.
pub(super) fn check_program(
    ast: &Ast,
    names: &NameTable,
    entry: Option<Symbol>,
    stage: Stage,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Program, Option<EntryPoint>) {
    let mut checker = Checker {
        ast,
        names,
        stage,
        program: Program::default(),
        diagnostics,
        scopes: ScopeStack::new(names),
        declaration_index: 0,
        overload_sets: Vec::new(),
        signatures: Vec::new(),
        members: FxHashMap::default(),
        pending_instances: Vec::new(),
        current_function: None,
        emitted_outputs: FxHashMap::default(),
        self_reference: None,
        suggestion_budget: 2 * limits::MAX_DIAGNOSTICS,
        constant_budget: MAX_CONSTANT_COMPONENTS,
        operation_count: 0,
    };
    checker.program.exprs.reserve(ast.exprs.len() * 3 / 2);
    checker.program.exprs.push(Expr { kind: Kind::Error, ty: Ty::Error, constness: Constness::Runtime });
    for declaration in &ast.declarations {
        checker.declaration_index += 1;
        checker.check_declaration(declaration, &mut Vec::new());
    }
    let entry = entry.and_then(|name| checker.instantiate_entry_point(name));
    checker.check_bodies();
    if checker.exceeds_operation_limit() {
        let message = format!("the shader is too large: it has more than {} operations", limits::MAX_OPERATIONS);
        *checker.diagnostics = vec![Diagnostic::error(message)];
        return (checker.program, None);
    }
    (checker.program, entry)
}

/// The placeholder for every expression whose error has been reported.
const ERROR: ExprId = ExprId(0);

/// What an identifier refers to.
#[derive(Clone, Copy, Debug)]
enum SymbolKind {
    Variable(VarId),
    Type(Ty),
    /// An index into [`Checker::overload_sets`].
    OverloadSet(usize),
    /// The index of a struct field.
    Field(u32),
}

#[derive(Clone, Copy, Debug)]
struct Binding {
    kind: SymbolKind,
    span: Span,
    /// The [`Checker::declaration_index`] from which it is visible. It is 0 for locals and members.
    declaration_index: u32,
}

/// The function whose body is being checked.
struct FunctionContext {
    function: FnId,
    /// The object of a method.
    this: Option<VarId>,
    loop_depth: u32,
    switch_depth: u32,
    has_return: bool,
}

/// Detects whether `variable` is referenced in its own initializer.
struct SelfReference {
    variable: VarId,
    is_referenced: bool,
}

/// A checked expression and its source span.
#[derive(Clone, Copy)]
struct Operand {
    value: ExprId,
    span: Span,
}

struct Checker<'a> {
    ast: &'a Ast,
    names: &'a NameTable,
    stage: Stage,
    program: Program,
    diagnostics: &'a mut Vec<Diagnostic>,
    scopes: ScopeStack<Binding>,
    /// The 1-based index of the file-scope declaration that is being checked.
    declaration_index: u32,
    /// The functions of each name, as indices into `signatures`.
    overload_sets: Vec<Vec<usize>>,
    signatures: Vec<Signature<'a>>,
    /// The fields and methods of each struct.
    members: FxHashMap<(Ty, Symbol), Binding>,
    /// Functions whose bodies are still to be checked.
    pending_instances: Vec<Instance>,
    current_function: Option<FunctionContext>,
    emitted_outputs: FxHashMap<Semantic, VarId>,
    self_reference: Option<SelfReference>,
    /// The number of spelling suggestions that may still be computed. Each one scans every name in scope.
    suggestion_budget: usize,
    /// The number of constant components that may still be stored.
    constant_budget: u32,
    /// See [`limits::MAX_OPERATIONS`].
    operation_count: usize,
}

impl<'a> Checker<'a> {
    fn get_text(&self, symbol: Symbol) -> &'a str {
        self.names.get_spelling(symbol)
    }

    fn get_syntax(&self, id: ast::ExprId) -> &'a ast::Expr {
        &self.ast.exprs[id.0 as usize]
    }

    fn get_type(&self, id: ExprId) -> Ty {
        self.program[id].ty
    }

    fn format_type(&self, ty: Ty) -> String {
        self.program.types.format_type(ty, self.names)
    }

    fn report_diagnostic(&mut self, diagnostic: Diagnostic) -> ExprId {
        self.operation_count += diagnostic.message.len();
        self.diagnostics.push(diagnostic);
        ERROR
    }

    fn report_error(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.report_diagnostic(Diagnostic::error(message).at(span))
    }

    /// Reports `diagnostic` only if the current function is reachable from the entry point.
    fn defer_diagnostic(&mut self, diagnostic: Diagnostic) -> ExprId {
        let Some(context) = &self.current_function else { return self.report_diagnostic(diagnostic) };
        self.operation_count += diagnostic.message.len();
        self.program.functions[context.function.index()].deferred_diagnostics.push(diagnostic);
        ERROR
    }

    /// Rejects `construct`, at `span`, in any stage but `stage`.
    fn require_stage(&mut self, stage: Stage, construct: &str, span: Span) {
        if self.stage != stage {
            let error = Diagnostic::error(format!("`{construct}` is allowed only in a {stage} shader")).at(span);
            self.defer_diagnostic(error.label(format!("reachable from the {} shader", self.stage)));
        }
    }

    /// Returns `None` once the budget is exhausted.
    fn consume_suggestion_budget(&mut self) -> Option<()> {
        self.suggestion_budget = self.suggestion_budget.checked_sub(1)?;
        Some(())
    }

    /// The closest spelling to `name` among `extra_candidates` and the visible symbols that pass `is_candidate`.
    fn suggest_name(
        &mut self,
        name: Symbol,
        is_candidate: fn(SymbolKind) -> bool,
        extra_candidates: impl Iterator<Item = String>,
    ) -> Option<String> {
        self.consume_suggestion_budget()?;
        let visible_symbols = self
            .scopes
            .iter()
            .filter(|(_, binding)| is_candidate(binding.kind) && binding.declaration_index <= self.declaration_index);
        suggest_name(
            self.get_text(name),
            visible_symbols.map(|(name, _)| self.get_text(name).to_owned()).chain(extra_candidates),
        )
    }

    /// Resolves `name` in the current scope. In a method, members shadow file scope, and locals shadow members.
    fn resolve_symbol(&self, name: Symbol) -> Option<SymbolKind> {
        // At file scope a struct, a `typedef` and a variable may share one name.
        let scope_binding =
            self.scopes.iter_bindings(name).take(3).find(|binding| binding.declaration_index <= self.declaration_index);
        let find_member = || self.members.get(&(self.program[self.current_function.as_ref()?.this?].ty, name));
        scope_binding
            .filter(|binding| binding.declaration_index == 0)
            .or_else(find_member)
            .or(scope_binding)
            .map(|binding| binding.kind)
    }

    fn bind_symbol(&mut self, name: Identifier, kind: SymbolKind) {
        if let Some(previous) = self.scopes.get_local(name.symbol).copied() {
            // `struct light {...} light;` is allowed, and so is `typedef struct S {...} S;`.
            if !matches!(previous.kind, SymbolKind::Type(_)) && name.symbol != sym::EMPTY {
                self.report_redeclaration(name, previous.span);
            }
        }
        let declaration_index = if self.scopes.depth() == 0 { self.declaration_index } else { 0 };
        self.scopes.declare(name.symbol, Binding { kind, span: name.span, declaration_index });
    }

    fn report_redeclaration(&mut self, name: Identifier, previous: Span) {
        let error = Diagnostic::error(format!("`{}` is declared twice", self.get_text(name.symbol))).at(name.span);
        self.report_diagnostic(error.related(previous, "first declared here"));
    }

    fn exceeds_operation_limit(&self) -> bool {
        self.operation_count > limits::MAX_OPERATIONS
    }

    fn add_expression(&mut self, kind: Kind, ty: Ty) -> ExprId {
        // Later passes visit each leaf, and constant folding computes each component.
        let size = self.program.types.get_size(ty);
        self.operation_count +=
            if matches!(kind, Kind::Convert(_) | Kind::Construct(_)) { size.component_count } else { size.leaf_count }
                as usize;
        let mut constness = match kind {
            Kind::Variable(variable) => self.program[variable].constness,
            Kind::Assign(..) | Kind::Increment { .. } | Kind::Call(..) | Kind::EmitVertex | Kind::RestartStrip => {
                Constness::Effectful
            }
            Kind::Builtin(builtin, _) if builtin.has_side_effects() => Constness::Effectful,
            Kind::Builtin(builtin, _) if matches!(builtin.fold, Fold::Never) => Constness::Runtime,
            Kind::Lookup(..) => Constness::Runtime,
            _ => Constness::Static,
        };
        let mut has_error = ty == Ty::Error || self.exceeds_operation_limit();
        kind.visit_operands(&self.program, |operand| {
            self.operation_count += 1;
            constness = constness.min(self.program[operand].constness);
            has_error |= operand == ERROR;
        });
        if has_error {
            return ERROR;
        }
        self.program.exprs.push(Expr { kind, ty, constness });
        ExprId(self.program.exprs.len() as u32 - 1)
    }

    fn add_literal(&mut self, value: f64, scalar: Scalar) -> ExprId {
        self.add_expression(Kind::Literal(cast_scalar(value, scalar.get_base_type())), Ty::new_scalar(scalar))
    }

    /// Adds a comma expression that evaluates `side_effects` and then yields `result`.
    fn add_sequence(&mut self, mut side_effects: Vec<ExprId>, result: ExprId) -> ExprId {
        side_effects
            .retain(|&side_effect| side_effect == ERROR || self.program[side_effect].constness == Constness::Effectful);
        if side_effects.is_empty() {
            return result;
        }
        side_effects.push(result);
        let list = self.program.add_expr_list(&side_effects);
        self.add_expression(Kind::Sequence(list), self.get_type(result))
    }

    fn add_variable(&mut self, name: Identifier, ty: Ty, storage: Storage, qualifiers: Qualifiers) -> VarId {
        self.operation_count += self.program.types.get_size(ty).leaf_count as usize;
        self.program.variables.push(Variable {
            name,
            ty,
            storage,
            qualifiers,
            semantic: None,
            initializer: None,
            constant_value: None,
            constness: Constness::Runtime,
            is_written: false,
        });
        VarId(self.program.variables.len() as u32 - 1)
    }

    fn add_variable_reference(&mut self, variable: VarId) -> ExprId {
        self.add_expression(Kind::Variable(variable), self.program[variable].ty)
    }

    fn add_temporary(&mut self, ty: Ty) -> ExprId {
        let name = Identifier { symbol: sym::EMPTY, span: Span::default() };
        let variable = self.add_variable(name, ty, Storage::Static, Qualifiers::default());
        self.add_variable_reference(variable)
    }

    /// Appends a store of `value` to a new temporary to `side_effects`, and returns the temporary.
    fn spill_to_temporary(&mut self, value: ExprId, side_effects: &mut Vec<ExprId>) -> ExprId {
        let temporary = self.add_temporary(self.get_type(value));
        side_effects.push(self.add_expression(Kind::Assign(None, temporary, value), self.get_type(value)));
        temporary
    }
}
