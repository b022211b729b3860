//! Declares functions, instantiates each for the argument types of its calls, and checks their bodies.

use smallvec::SmallVec;

use super::signature::{Instance, Parameter, Signature};
use super::{Binding, Checker, ERROR, EntryPoint, FunctionContext, SymbolKind};
use crate::cg::ast::{self, Declarator, Identifier, Qualifiers};
use crate::cg::ir::{Constness, ExprId, FnId, Function, Kind, Stmt, Storage};
use crate::cg::types::{Domain, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Stage;
use crate::syntax::limits;
use crate::syntax::symbol::{Symbol, sym};

impl<'a> Checker<'a> {
    pub(super) fn declare_function(
        &mut self,
        qualifiers: Qualifiers,
        declarator: &'a Declarator,
        return_type: Ty,
        owner: Option<Ty>,
    ) {
        let mut new_signature = Signature {
            qualifiers,
            declarator,
            parameters: Vec::new(),
            return_type,
            owner,
            declaration_index: self.declaration_index,
            definition_index: self.declaration_index,
            instances: Vec::new(),
        };
        let name = declarator.name;
        if declarator.struct_name.is_some()
            && !owner.is_some_and(|owner| self.members.contains_key(&(owner, name.symbol)))
        {
            self.report_error(name.span, format!("the struct declares no function `{}`", self.get_text(name.symbol)));
            return;
        }
        if self.current_function.is_some() && (owner.is_none() || declarator.struct_name.is_some()) {
            // A block-scope prototype only redeclares a function of file scope.
            if new_signature.get_body().is_some() {
                let error = Diagnostic::error(format!(
                    "the function `{}` is defined inside another function",
                    self.get_text(name.symbol)
                ));
                self.report_diagnostic(error.at(name.span).help("a `}` may be missing before it"));
            }
            return;
        }
        if self.program.types.is_incomplete(return_type) {
            self.report_error(name.span, "a function cannot return an unsized array or an interface");
            new_signature.return_type = Ty::Error;
        }
        new_signature.parameters =
            new_signature.get_parameter_syntax().iter().map(|parameter| self.check_parameter(parameter)).collect();
        let set_index = self.get_or_create_overload_set(name, owner);
        let has_same_parameters = |existing: &Signature| {
            let types = existing.parameters.iter().map(|parameter| parameter.ty);
            existing.qualifiers.stage == qualifiers.stage
                && types.eq(new_signature.parameters.iter().map(|parameter| parameter.ty))
        };
        match self.overload_sets[set_index]
            .iter()
            .copied()
            .find(|&existing| has_same_parameters(&self.signatures[existing]))
        {
            Some(existing) => self.merge_redeclaration(existing, new_signature),
            None if self.overload_sets[set_index].len() >= limits::MAX_OVERLOADS => {
                self.report_error(name.span, format!("a name may have at most {} overloads", limits::MAX_OVERLOADS));
            }
            None => {
                self.overload_sets[set_index].push(self.signatures.len());
                self.signatures.push(new_signature);
            }
        }
    }

    fn check_parameter(&mut self, syntax: &'a ast::Parameter) -> Parameter {
        let Declarator { name, initializer: value, .. } = syntax.declarator;
        let base = self.resolve_type(&syntax.ty);
        let ty = self.apply_array_sizes(base, &syntax.declarator.array_sizes, name.span);
        let ty = self.reject_void(ty, name.span);
        let default = value.filter(|&value| !self.skip_sampler_state(value, ty)).map(|value| {
            let default = self.check_initializer(value, ty);
            let is_pure = default == ERROR || self.program[default].constness >= Constness::Runtime;
            if is_pure {
                default
            } else {
                self.report_error(self.get_syntax(value).span, "a default cannot have side effects")
            }
        });
        let is_input = syntax.qualifiers.is_input || !syntax.qualifiers.is_output;
        let default_argument = default.map(|default| {
            if matches!(self.program[default].kind, Kind::Literal(_) | Kind::Variable(_) | Kind::Error) {
                return default;
            }
            let variable = self.add_variable(name, self.get_type(default), Storage::Static, Qualifiers::default());
            self.program.variables[variable.index()].initializer = Some(default);
            self.add_variable_reference(variable)
        });
        Parameter { ty, qualifiers: Qualifiers { is_input, ..syntax.qualifiers }, default, default_argument }
    }

    /// The index of the overload set of `name`, in the struct `owner` or at file scope.
    fn get_or_create_overload_set(&mut self, name: Identifier, owner: Option<Ty>) -> usize {
        let previous = owner.map_or(self.scopes.get(name.symbol), |owner| self.members.get(&(owner, name.symbol)));
        if let Some(&Binding { kind: SymbolKind::OverloadSet(set_index), .. }) = previous {
            return set_index;
        }
        let kind = SymbolKind::OverloadSet(self.overload_sets.len());
        self.overload_sets.push(Vec::new());
        match owner {
            None => self.bind_symbol(name, kind),
            Some(owner) => {
                let binding = Binding { kind, span: name.span, declaration_index: 0 };
                let field = self.members.insert((owner, name.symbol), binding);
                if let Some(field) = field {
                    self.report_redeclaration(name, field.span);
                }
            }
        }
        self.overload_sets.len() - 1
    }

    fn merge_redeclaration(&mut self, index: usize, mut new_signature: Signature<'a>) {
        let existing = &mut self.signatures[index];
        let name = new_signature.declarator.name;
        let previous = existing.declarator.name.span;
        let collect_directions = |signature: &Signature| -> Vec<_> {
            signature.parameters.iter().map(|parameter| parameter.qualifiers.is_output).collect()
        };
        if existing.return_type != new_signature.return_type
            || collect_directions(existing) != collect_directions(&new_signature)
        {
            let message = format!("`{}` differs from its earlier declaration", self.get_text(name.symbol));
            let error = Diagnostic::error(message).at(name.span).related(previous, "declared here");
            self.report_diagnostic(error.note("overloads must differ in the types of their parameters"));
        } else if existing.get_body().is_some() {
            // Several profiles of one stage may each have a definition. The first is used.
            if new_signature.get_body().is_some() && new_signature.qualifiers.stage.is_none() {
                self.report_redeclaration(name, previous);
            }
        } else {
            for (parameter, prototype) in new_signature.parameters.iter_mut().zip(&existing.parameters) {
                parameter.default = parameter.default.or(prototype.default);
                parameter.default_argument = parameter.default_argument.or(prototype.default_argument);
            }
            // A global's initializer may already have instantiated the prototype, whose parameter names can differ.
            for instance in &existing.instances {
                let variables = &self.program.functions[instance.index()].parameters;
                let variables = variables.iter().skip(usize::from(existing.owner.is_some()));
                let definitions = new_signature.get_parameter_syntax().iter().zip(&new_signature.parameters);
                for (id, (syntax, parameter)) in variables.zip(definitions) {
                    let variable = &mut self.program.variables[id.index()];
                    variable.name = syntax.declarator.name;
                    variable.qualifiers = parameter.qualifiers;
                }
            }
            *existing = Signature {
                declaration_index: existing.declaration_index,
                instances: std::mem::take(&mut existing.instances),
                ..new_signature
            };
        }
    }

    /// The instance of `signature` whose parameters have `types`.
    pub(super) fn get_or_create_instance(&mut self, signature: usize, types: &[Ty], span: Span) -> Option<FnId> {
        let Signature { instances, owner, .. } = &self.signatures[signature];
        let has_types = |&id: &FnId| {
            let parameters = self.program[id].parameters.iter().skip(usize::from(owner.is_some()));
            parameters.map(|&parameter| self.program[parameter].ty).eq(types.iter().copied())
        };
        if let Some(id) = instances.iter().copied().find(has_types) {
            return Some(id);
        }
        if instances.len() >= limits::MAX_OVERLOADS
            || self.program.functions.len() > self.signatures.len() + 4 * limits::MAX_OVERLOADS
        {
            self.report_error(span, "this function is called with too many different types of array or struct");
            return None;
        }
        let id = self.instantiate_function(signature, types, Storage::Parameter);
        self.signatures[signature].instances.push(id);
        Some(id)
    }

    fn instantiate_function(&mut self, index: usize, types: &[Ty], storage: Storage) -> FnId {
        let Signature { declarator, return_type, owner, .. } = self.signatures[index];
        let name = declarator.name;
        let inout_qualifiers = Qualifiers { is_input: true, is_output: true, ..Qualifiers::default() };
        let this = owner
            .map(|owner| self.add_variable(Identifier { symbol: sym::THIS, ..name }, owner, storage, inout_qualifiers));
        let mut parameters = Vec::from_iter(this);
        for (position, (syntax, &ty)) in self.signatures[index].get_parameter_syntax().iter().zip(types).enumerate() {
            let qualifiers = self.signatures[index].parameters[position].qualifiers;
            let variable = self.add_variable(syntax.declarator.name, ty, storage, qualifiers);
            self.program.variables[variable.index()].semantic = syntax.declarator.semantic;
            parameters.push(variable);
        }
        let id = FnId(self.program.functions.len() as u32);
        let function = Function {
            name,
            parameters,
            return_type,
            body: Vec::new(),
            deferred_diagnostics: Vec::new(),
            call_sites: Vec::new(),
        };
        self.program.functions.push(function);
        self.pending_instances.push(Instance { function: id, signature_index: index });
        id
    }

    /// Instantiates the function `name` as the entry point. No call refers to this instance.
    pub(super) fn instantiate_entry_point(&mut self, name: Symbol) -> Option<EntryPoint> {
        let SymbolKind::OverloadSet(set_index) = self.resolve_symbol(name)? else { return None };
        let is_usable = |&index: &usize| {
            let signature = &self.signatures[index];
            signature.get_body().is_some() && signature.qualifiers.stage.is_none_or(|stage| stage == self.stage)
        };
        let candidates = self.overload_sets[set_index].iter().copied().filter(is_usable);
        let index = candidates.max_by_key(|&index| self.signatures[index].qualifiers.stage.is_some())?;
        let Signature { qualifiers, declarator, return_type, .. } = self.signatures[index];
        let parameters = self.signatures[index].parameters.clone();
        let types: Vec<_> =
            parameters.iter().map(|parameter| self.infer_entry_parameter_type(parameter, qualifiers)).collect();
        let function = self.instantiate_function(index, &types, Storage::EntryPoint);
        for (position, parameter) in parameters.iter().enumerate() {
            let variable = self.program[function].parameters[position];
            if let Some(default) = parameter.default {
                self.record_initializer(variable, default, self.program[variable].name.span);
            }
        }
        if return_type.as_numeric().is_some() && declarator.semantic.is_none() {
            let error = Diagnostic::error(format!("the return value of `{}` needs a semantic", self.get_text(name)))
                .at(declarator.name.span);
            let example = if self.stage == Stage::Fragment { "COLOR" } else { "POSITION" };
            self.report_diagnostic(error.help(format!("add one after the parameter list, such as `: {example}`")));
        }
        let result = (return_type != Ty::Void).then(|| {
            let output = Qualifiers { is_output: true, ..Qualifiers::default() };
            let result = self.add_variable(
                Identifier { symbol: sym::EMPTY, ..declarator.name },
                return_type,
                Storage::EntryPoint,
                output,
            );
            self.program.variables[result.index()].semantic = declarator.semantic;
            result
        });
        Some(EntryPoint { function, result, qualifiers })
    }

    /// The type of an entry point's `parameter`. An unsized array is sized by its default or the input primitive.
    fn infer_entry_parameter_type(&mut self, parameter: &Parameter, function: Qualifiers) -> Ty {
        let is_per_vertex = self.stage == Stage::Geometry && parameter.qualifiers.domain != Domain::Uniform;
        match (self.program.types.get_array_info(parameter.ty), parameter.default) {
            (Some((_, 0)), Some(default)) => self.get_type(default),
            (Some((element, 0)), None) if is_per_vertex => self
                .program
                .types
                .intern_array(element, function.input_primitive.map_or(1, |primitive| primitive.vertex_count())),
            _ => parameter.ty,
        }
    }

    pub(super) fn check_bodies(&mut self) {
        let mut is_queued = vec![false; self.signatures.len()];
        for instance in &self.pending_instances {
            is_queued[instance.signature_index] = true;
        }
        for index in (0..is_queued.len()).rev().filter(|&index| !is_queued[index]) {
            let signature = &self.signatures[index];
            let types: SmallVec<Ty, 8> = signature.parameters.iter().map(|parameter| parameter.ty).collect();
            if signature.get_body().is_some() && !types.iter().any(|&ty| self.program.types.is_incomplete(ty)) {
                self.get_or_create_instance(index, &types, signature.declarator.name.span);
            }
        }
        while !self.exceeds_operation_limit()
            && let Some(instance) = self.pending_instances.pop()
        {
            self.check_body(instance);
        }
    }

    fn check_body(&mut self, Instance { function, signature_index }: Instance) {
        let signature = &self.signatures[signature_index];
        let syntax = signature.get_body();
        let name = signature.declarator.name;
        let parameters = self.program[function].parameters.clone();
        self.declaration_index = signature.definition_index;
        self.current_function = Some(FunctionContext {
            function,
            this: signature.owner.map(|_| parameters[0]),
            loop_depth: 0,
            switch_depth: 0,
            has_return: false,
        });
        if syntax.is_none() {
            self.report_missing_body(name);
        }
        self.scopes.push_scope();
        for parameter in parameters {
            self.bind_symbol(self.program[parameter].name, SymbolKind::Variable(parameter));
        }
        let mut body = Vec::new();
        for statement in syntax.unwrap_or_default() {
            self.check_statement(statement, &mut body);
        }
        self.scopes.pop_scope();
        let return_type = self.program[function].return_type;
        if !matches!(return_type, Ty::Void | Ty::Error)
            && syntax.is_some()
            && self.current_function.as_ref().is_some_and(|context| !context.has_return)
        {
            let message = format!(
                "`{}` must return a `{}`, but has no `return`",
                self.get_text(name.symbol),
                self.format_type(return_type)
            );
            self.defer_diagnostic(Diagnostic::error(message).at(name.span));
        }
        if return_type != Ty::Void && !Self::always_returns(&body) {
            let zero = self.add_zero_value(return_type);
            body.push(Stmt::Return(Some(zero)));
        }
        self.program.functions[function.index()].body = body;
    }

    fn always_returns(block: &[Stmt]) -> bool {
        match block.last() {
            Some(Stmt::Return(_)) => true,
            Some(Stmt::Block(inner)) => Self::always_returns(inner),
            Some(Stmt::If(branches, else_body)) => {
                branches.iter().map(|(_, body)| body).chain([else_body]).all(|block| Self::always_returns(block))
            }
            _ => false,
        }
    }

    pub(super) fn report_missing_body(&mut self, name: Identifier) -> ExprId {
        self.defer_diagnostic(
            Diagnostic::error(format!("`{}` is declared but has no body", self.get_text(name.symbol))).at(name.span),
        )
    }
}
