//! Checks calls of user-defined functions, and resolves overloads.

use smallvec::SmallVec;

use super::lvalue::ArgumentCopies;
use super::signature::Signature;
use super::{Checker, ERROR, SymbolKind};
use crate::cg::ast::{self, Identifier};
use crate::cg::ir::{CallSite, ExprId, Kind};
use crate::cg::library;
use crate::cg::types::{Scalar, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::symbol::sym;

/// A checked argument.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub value: ExprId,
    pub syntax: ast::ExprId,
    pub span: Span,
}

pub(super) type Arguments = SmallVec<Argument, 4>;

/// The rank of an argument's conversion to a parameter type, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ConversionRank {
    Exact,
    SameShape,
    DifferentShape,
}

/// Retains the `candidates` with the minimum `cost`.
pub(super) fn retain_cheapest<T: Copy, C: Ord>(candidates: &mut SmallVec<T, 8>, cost: impl Fn(T) -> C) {
    if let Some(min_cost) = candidates.iter().map(|&candidate| cost(candidate)).min() {
        candidates.retain(|candidate| cost(*candidate) == min_cost);
    }
}

impl Checker<'_> {
    pub(super) fn check_arguments(&mut self, syntax: &[ast::ExprId]) -> Option<Arguments> {
        let check_argument = |&syntax: &ast::ExprId| Argument {
            value: self.check_expression(syntax),
            syntax,
            span: self.get_syntax(syntax).span,
        };
        let arguments: Arguments = syntax.iter().map(check_argument).collect();
        arguments.iter().all(|argument| argument.value != ERROR).then_some(arguments)
    }

    pub(super) fn check_call(&mut self, name: Identifier, syntax: &[ast::ExprId], span: Span) -> ExprId {
        let text = self.get_text(name.symbol);
        match self.resolve_symbol(name.symbol) {
            Some(SymbolKind::OverloadSet(set_index)) => self.check_overloaded_call(set_index, name, None, syntax),
            Some(SymbolKind::Variable(variable)) => {
                let error =
                    Diagnostic::error(format!("`{text}` is a variable here, and cannot be called")).at(name.span);
                self.report_diagnostic(
                    error.related(self.program[variable].name.span, "this variable shadows any function of that name"),
                )
            }
            Some(_) => self.report_error(name.span, format!("`{text}` is not a function")),
            None => self.check_library_call(name, syntax, span).unwrap_or_else(|| {
                self.check_arguments(syntax);
                let cg_equivalent = library::find_cg_equivalent(text).map(str::to_owned);
                let is_function = |kind| matches!(kind, SymbolKind::OverloadSet(_));
                let builtin_names = library::iter_function_names().chain(Ty::iter_builtin_names());
                let suggestion = cg_equivalent.or_else(|| self.suggest_name(name.symbol, is_function, builtin_names));
                self.report_undeclared("function", name, suggestion)
            }),
        }
    }

    pub(super) fn check_method_call(
        &mut self,
        object: ast::ExprId,
        name: Identifier,
        syntax: &[ast::ExprId],
    ) -> ExprId {
        let value = self.check_expression(object);
        match self.members.get(&(self.get_type(value), name.symbol)).map(|binding| binding.kind) {
            Some(SymbolKind::OverloadSet(set_index)) => {
                self.check_overloaded_call(set_index, name, Some((value, object)), syntax)
            }
            None if value == ERROR || (name.symbol == sym::LENGTH && syntax.is_empty()) => {
                self.check_member_access(value, name)
            }
            _ => {
                let ty = self.format_type(self.get_type(value));
                let text = self.get_text(name.symbol);
                self.report_error(name.span, format!("`{ty}` has no function `{text}`"))
            }
        }
    }

    fn check_overloaded_call(
        &mut self,
        set_index: usize,
        name: Identifier,
        object: Option<(ExprId, ast::ExprId)>,
        syntax: &[ast::ExprId],
    ) -> ExprId {
        let Some(arguments) = self.check_arguments(syntax) else { return ERROR };
        let Some(index) = self.resolve_overload(set_index, name, &arguments) else { return ERROR };
        if self.signatures[index].get_body().is_none() && self.current_function.is_some() {
            return self.report_missing_body(name);
        }
        let mut copies = ArgumentCopies::default();
        let mut values = SmallVec::<ExprId, 8>::new();
        match object {
            // A method may modify its object, so an object that is not assignable is copied.
            Some((value, syntax)) if self.find_lvalue_error(value, syntax).is_some() => {
                values.push(self.spill_to_temporary(value, &mut copies.copy_in))
            }
            Some((value, syntax)) => {
                values.push(self.lower_out_argument(value, syntax, self.get_type(value), &mut copies))
            }
            None if self.signatures[index].owner.is_some() => values.push(self.add_this_reference()),
            None => {}
        }
        let mut types = SmallVec::<Ty, 8>::new();
        for position in 0..self.signatures[index].parameters.len() {
            let parameter = self.signatures[index].parameters[position];
            let value = match arguments.get(position) {
                Some(argument) if parameter.qualifiers.is_output => {
                    self.check_out_argument(name, position, argument, parameter.ty, &mut copies)
                }
                Some(argument) => self.convert_implicitly(argument.value, parameter.ty, argument.span),
                None => parameter.default_argument.unwrap_or(ERROR),
            };
            types.push(if self.program.types.is_incomplete(parameter.ty) {
                self.get_type(value)
            } else {
                parameter.ty
            });
            values.push(value);
        }
        let Some(function) = self.get_or_create_instance(index, &types, name.span) else { return ERROR };
        if let Some(context) = &self.current_function {
            let call_site = CallSite { callee: function, span: name.span };
            self.program.functions[context.function.index()].call_sites.push(call_site);
        }
        let list = self.program.add_expr_list(&values);
        let call = self.add_expression(Kind::Call(function, list), self.program[function].return_type);
        self.wrap_call_with_copies(call, copies)
    }

    /// Checks and lowers `argument`, which `function` takes as the `out` parameter of type `ty` at `position`.
    pub(super) fn check_out_argument(
        &mut self,
        function: Identifier,
        position: usize,
        argument: &Argument,
        ty: Ty,
        copies: &mut ArgumentCopies,
    ) -> ExprId {
        let Some(error) = self.find_lvalue_error(argument.value, argument.syntax) else {
            return self.lower_out_argument(argument.value, argument.syntax, ty, copies);
        };
        let label = format!("parameter {} of `{}` is `out`", position + 1, self.get_text(function.symbol));
        self.report_diagnostic(error.label(label))
    }

    /// Discards the overloads that are not viable for `arguments`, then keeps the best match for each argument
    /// from left to right. Returns an index into `signatures`.
    fn resolve_overload(&mut self, set_index: usize, name: Identifier, arguments: &[Argument]) -> Option<usize> {
        let is_visible = |&index: &usize| {
            let signature = &self.signatures[index];
            signature.declaration_index <= self.declaration_index
                && signature.qualifiers.stage.is_none_or(|stage| stage == self.stage)
        };
        let visible: SmallVec<usize, 8> = self.overload_sets[set_index].iter().copied().filter(is_visible).collect();
        let mut candidates = visible.clone();
        candidates.retain(|&index| Self::accepts_argument_count(&self.signatures[index], arguments.len()));
        // With a single candidate, converting each argument produces the most specific error.
        if let [only_candidate] = *candidates {
            return Some(only_candidate);
        }
        candidates.retain(|&index| {
            arguments.iter().zip(&self.signatures[index].parameters).all(|(argument, parameter)| {
                let ty = self.get_type(argument.value);
                self.is_convertible(ty, parameter.ty)
                    && (!parameter.qualifiers.is_output || ty.as_numeric() == parameter.ty.as_numeric())
            })
        });
        for compute_cost in [Self::compute_shape_cost, Self::compute_base_type_cost] {
            for (position, argument) in arguments.iter().enumerate() {
                let ty = self.get_type(argument.value);
                retain_cheapest(&mut candidates, |index| {
                    compute_cost(ty, self.signatures[index].parameters[position].ty)
                });
            }
        }
        retain_cheapest(&mut candidates, |index| self.signatures[index].qualifiers.stage.is_none());
        if let [only_candidate] = *candidates {
            return Some(only_candidate);
        }
        let call = self.describe_call(name, arguments);
        let message = if candidates.is_empty() {
            format!("no overload takes `{call}`")
        } else {
            format!("`{call}` is ambiguous")
        };
        let mut error = Diagnostic::error(message).at(name.span);
        for &index in if candidates.is_empty() { &visible } else { &candidates }.iter().take(6) {
            let Signature { declarator, parameters, .. } = &self.signatures[index];
            let types: Vec<_> = parameters.iter().map(|parameter| self.format_type(parameter.ty)).collect();
            error = error.related(declarator.name.span, format!("this overload takes `({})`", types.join(", ")));
        }
        // The call may be valid in another stage, and reachable only from that stage's entry point.
        let has_stage_overload =
            self.overload_sets[set_index].iter().any(|&index| self.signatures[index].qualifiers.stage.is_some());
        if has_stage_overload {
            self.defer_diagnostic(error)
        } else {
            self.report_diagnostic(error)
        };
        None
    }

    fn accepts_argument_count(signature: &Signature, argument_count: usize) -> bool {
        let omitted = signature.parameters.get(argument_count..);
        omitted.is_some_and(|omitted_parameters| {
            omitted_parameters.iter().all(|parameter| parameter.default.is_some() && !parameter.qualifiers.is_output)
        })
    }

    /// The rank of the conversion `from` to `to` in NVIDIA's order of preference.
    fn compute_shape_cost(from: Ty, to: Ty) -> u8 {
        (match (from, to) {
            (Ty::Numeric(from), Ty::Numeric(to)) if from.shape != to.shape => ConversionRank::DifferentShape,
            (Ty::Numeric(from), Ty::Numeric(to)) if from.scalar == to.scalar => ConversionRank::Exact,
            _ if from == to => ConversionRank::Exact,
            _ => ConversionRank::SameShape,
        }) as u8
    }

    /// Breaks the ties that NVIDIA's order leaves: a literal's default type first, then the closest type.
    fn compute_base_type_cost(from: Ty, to: Ty) -> u8 {
        let (Ty::Numeric(from), Ty::Numeric(to)) = (from, to) else { return 0 };
        let source = from.scalar.to_concrete();
        match to.scalar {
            target if target == source => 0,
            target if target.get_base_type() == source.get_base_type() && target > source => 1,
            Scalar::Float => 2,
            target if target > source => 3,
            _ => 4,
        }
    }

    /// Formats a call as its name and its argument types, for diagnostics.
    pub(super) fn describe_call(&self, name: Identifier, arguments: &[Argument]) -> String {
        let types: Vec<_> = arguments.iter().map(|argument| self.format_type(self.get_type(argument.value))).collect();
        format!("{}({})", self.get_text(name.symbol), types.join(", "))
    }
}
