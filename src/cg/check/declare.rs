//! Declares types and variables, at file scope and in functions.

use super::{Binding, Checker, ERROR, Operand, SelfReference, SymbolKind};
use crate::cg::ast::{self, Declaration, Declarator, ExprKind, Identifier, Qualifiers, TypeKind};
use crate::cg::ir::{Constness, ExprId, Kind, Stmt, Storage, VarId};
use crate::cg::type_table::{Field, Struct, TypeSize};
use crate::cg::types::Ty;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::limits;
use crate::syntax::symbol::sym;

/// The name prefixes of Cg's sampler types that this compiler does not support.
const UNSUPPORTED_SAMPLER_PREFIXES: [&str; 6] =
    ["samplerBUF", "samplerCUBEARRAY", "sampler2DMS", "samplerRBUF", "isampler", "usampler"];

impl<'a> Checker<'a> {
    /// Declares the names in `declaration`. The statements that declare locals are appended to `block`.
    pub(super) fn check_declaration(&mut self, declaration: &'a Declaration, block: &mut Vec<Stmt>) {
        // `struct S;` is a forward declaration.
        if declaration.declarators.is_empty() && matches!(declaration.ty.kind, TypeKind::Named(_)) {
            return;
        }
        let base = self.resolve_type(&declaration.ty);
        for declarator in &declaration.declarators {
            let ty = self.apply_array_sizes(base, &declarator.array_sizes, declarator.name.span);
            if declarator.function.is_some() {
                let owner = declarator.struct_name.map(|owner| self.resolve_named_type(owner));
                self.declare_function(declaration.qualifiers, declarator, ty, owner);
            } else if declaration.qualifiers.is_typedef {
                self.bind_symbol(declarator.name, SymbolKind::Type(ty));
            } else {
                self.declare_variable(declaration.qualifiers, declarator, ty, block);
            }
        }
    }

    pub(super) fn resolve_type(&mut self, syntax: &'a ast::Type) -> Ty {
        let ty = match &syntax.kind {
            TypeKind::BuiltIn(ty) => *ty,
            TypeKind::Named(symbol) => self.resolve_named_type(Identifier { symbol: *symbol, span: syntax.span }),
            TypeKind::Struct(definition) => self.define_struct(definition, syntax.span),
            TypeKind::AttribArray(element) => {
                let element = self.resolve_type(element);
                self.create_array_type(element, 0, syntax.span)
            }
        };
        self.apply_array_sizes(ty, &syntax.array_sizes, syntax.span)
    }

    fn resolve_named_type(&mut self, name: Identifier) -> Ty {
        if let Some(SymbolKind::Type(ty)) = self.resolve_symbol(name.symbol) {
            return ty;
        }
        let suggestion =
            self.suggest_name(name.symbol, |kind| matches!(kind, SymbolKind::Type(_)), Ty::iter_builtin_names());
        let text = self.get_text(name.symbol);
        let error = Diagnostic::error(format!("`{text}` is not a type")).at(name.span);
        self.report_diagnostic(if UNSUPPORTED_SAMPLER_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
            error.note("buffer, cube array, multisample and integer samplers are not supported")
        } else {
            error.suggestion(suggestion)
        });
        Ty::Error
    }

    pub(super) fn apply_array_sizes(&mut self, element: Ty, sizes: &[Option<ast::ExprId>], span: Span) -> Ty {
        sizes.iter().rev().fold(element, |element, size| {
            match size.map_or(Some(0), |size| self.evaluate_array_size(size)) {
                Some(length) => self.create_array_type(element, length, span),
                None => Ty::Error,
            }
        })
    }

    pub(super) fn create_array_type(&mut self, element: Ty, length: u32, span: Span) -> Ty {
        if self.reject_void(element, span) == Ty::Error {
            return Ty::Error;
        }
        let array = self.program.types.intern_array(element, length);
        self.check_type_limits(array, span)
    }

    /// Returns `ty`, or reports an error if it is `void`.
    pub(super) fn reject_void(&mut self, ty: Ty, span: Span) -> Ty {
        if ty == Ty::Void {
            self.report_error(span, "a variable, field or array element cannot have the type `void`");
            return Ty::Error;
        }
        ty
    }

    fn check_type_limits(&mut self, ty: Ty, span: Span) -> Ty {
        let size = self.program.types.get_size(ty);
        let (_, element_count) = self.program.types.flatten_array(ty);
        let message = if size.component_count.max(element_count) > limits::MAX_TYPE_COMPONENTS {
            format!("this type has more than {} components", limits::MAX_TYPE_COMPONENTS)
        } else if size.leaf_count > limits::MAX_STRUCT_MEMBERS {
            format!(
                "this struct has more than {} members, including those of nested structs",
                limits::MAX_STRUCT_MEMBERS
            )
        } else if size.nesting_depth > limits::MAX_TYPE_DEPTH {
            format!("arrays and structs nest more than {} deep in this type", limits::MAX_TYPE_DEPTH)
        } else {
            return ty;
        };
        self.report_error(span, message);
        Ty::Error
    }

    fn evaluate_array_size(&mut self, syntax: ast::ExprId) -> Option<u32> {
        let Operand { value, span } = self.check_operand(syntax);
        let size = self.convert_implicitly(value, Ty::INT, span);
        match self.program.evaluate_constant(size, Constness::Static).map(|value| value[0]) {
            Some(length) if length >= 1.0 => return Some(length as u32),
            Some(length) => self.report_error(span, format!("an array cannot have {length} elements")),
            None if size == ERROR => ERROR,
            None => {
                let cause = self.describe_non_constant(size, Constness::Static);
                let error = Diagnostic::error(format!("the size of an array must be a constant{cause}")).at(span);
                self.report_diagnostic(error.help("use a literal, a macro or a `static const`"))
            }
        };
        None
    }

    /// A clause for an error message that names a variable in `id` whose constness is below `min_constness`.
    fn describe_non_constant(&self, mut id: ExprId, min_constness: Constness) -> String {
        loop {
            if let Kind::Variable(variable) = self.program[id].kind {
                return format!(", and `{}` is not one", self.get_text(self.program[variable].name.symbol));
            }
            let mut non_constant_operand = None;
            self.program[id].kind.visit_operands(&self.program, |operand| {
                non_constant_operand =
                    non_constant_operand.or((self.program[operand].constness < min_constness).then_some(operand));
            });
            let Some(operand) = non_constant_operand else { return String::new() };
            id = operand;
        }
    }

    fn define_struct(&mut self, syntax: &'a ast::Struct, span: Span) -> Ty {
        let struct_index = self.program.types.structs.len();
        let ty = if syntax.is_interface { Ty::Interface(struct_index as u32) } else { Ty::Struct(struct_index as u32) };
        let interface = syntax.implements.map(|name| self.resolve_named_type(name));
        let name = syntax.name.map_or(sym::EMPTY, |name| name.symbol);
        let mut size = TypeSize { nesting_depth: 1, ..TypeSize::default() };
        self.program.types.structs.push(Struct { name, fields: Vec::new(), interface, size });
        let previous = self.scopes.get_local(name).copied();
        if let Some(name) = syntax.name {
            self.bind_symbol(name, SymbolKind::Type(ty));
        }
        let mut fields = Vec::new();
        for member in &syntax.members {
            let base = self.resolve_type(&member.ty);
            for declarator in &member.declarators {
                let Declarator { name, semantic, .. } = *declarator;
                let member_ty = self.apply_array_sizes(base, &declarator.array_sizes, name.span);
                if declarator.function.is_some() {
                    self.declare_function(member.qualifiers, declarator, member_ty, Some(ty));
                    continue;
                }
                if member.qualifiers.is_typedef {
                    self.bind_symbol(name, SymbolKind::Type(member_ty));
                    continue;
                }
                let field_ty = self.check_field_type(declarator, member_ty, ty);
                let binding =
                    Binding { kind: SymbolKind::Field(fields.len() as u32), span: name.span, declaration_index: 0 };
                if let Some(previous) = self.members.insert((ty, name.symbol), binding) {
                    self.report_redeclaration(name, previous.span);
                }
                let domain = member.qualifiers.domain;
                fields.push(Field { name, ty: field_ty, domain, semantic, first_leaf: size.leaf_count });
                let field_size = self.program.types.get_size(field_ty);
                size.component_count = size.component_count.saturating_add(field_size.component_count);
                size.leaf_count = size.leaf_count.saturating_add(field_size.leaf_count);
                size.nesting_depth = size.nesting_depth.max(field_size.nesting_depth + 1);
                size.has_sampler |= field_size.has_sampler;
            }
        }
        size.leaf_count = size.leaf_count.max(1);
        self.program.types.structs[struct_index] = Struct { name, fields, interface, size };
        let checked_ty = self.check_type_limits(ty, syntax.name.map_or(span, |name| name.span));
        let Some(name) = syntax.name else { return checked_ty };
        // A header without an include guard may repeat an identical definition.
        match previous {
            Some(first_binding @ Binding { kind: SymbolKind::Type(previous_ty), .. })
                if self.has_same_fields(previous_ty, ty) =>
            {
                self.scopes.declare(name.symbol, first_binding);
                return previous_ty;
            }
            Some(Binding { kind: SymbolKind::Type(_), span, .. }) => self.report_redeclaration(name, span),
            _ => {}
        }
        if checked_ty == Ty::Error {
            self.bind_symbol(name, SymbolKind::Type(checked_ty));
        }
        checked_ty
    }

    fn has_same_fields(&self, left: Ty, right: Ty) -> bool {
        let iter_fields = |ty| self.program.types.get_fields(ty).iter().map(|field| (field.name.symbol, field.ty));
        iter_fields(left).next().is_some() && iter_fields(left).eq(iter_fields(right))
    }

    fn check_field_type(&mut self, declarator: &Declarator, ty: Ty, owner: Ty) -> Ty {
        let (element, _) = self.program.types.flatten_array(ty);
        // A struct that is still being defined has no leaves yet.
        let message = if matches!(owner, Ty::Interface(_)) {
            "an interface can have only functions"
        } else if self.program.types.get_size(element).leaf_count == 0 {
            "a struct cannot contain itself"
        } else if self.program.types.is_incomplete(ty) {
            "a member cannot be an unsized array or an interface"
        } else if declarator
            .initializer
            .is_some_and(|value| !matches!(self.get_syntax(value).kind, ExprKind::EffectValue))
        {
            "a member of a struct cannot have an initializer"
        } else {
            return self.reject_void(ty, declarator.name.span);
        };
        self.report_error(declarator.name.span, message);
        Ty::Error
    }

    fn declare_variable(&mut self, qualifiers: Qualifiers, declarator: &Declarator, ty: Ty, block: &mut Vec<Stmt>) {
        let name = declarator.name;
        let storage = match (&self.current_function, qualifiers.is_static) {
            (Some(_), _) => Storage::Local,
            (None, true) => Storage::Static,
            (None, false) => Storage::FileScope,
        };
        let ty = self.reject_void(ty, name.span);
        let variable = self.add_variable(name, ty, storage, qualifiers);
        self.program.variables[variable.index()].semantic = declarator.semantic;
        self.bind_symbol(name, SymbolKind::Variable(variable));

        // Sampler states and strings are effect-file syntax, which is ignored.
        let syntax = declarator.initializer.filter(|&value| ty != Ty::Effect && !self.skip_sampler_state(value, ty));
        let outer_state = self.self_reference.replace(SelfReference { variable, is_referenced: false });
        let value = syntax.map(|syntax| self.check_initializer(syntax, ty));
        let state = std::mem::replace(&mut self.self_reference, outer_state);
        let is_self_referential = state.is_some_and(|state| state.is_referenced);
        if let (Some(value), Some(syntax)) = (value, syntax) {
            if self.program.types.is_incomplete(ty) {
                self.program.variables[variable.index()].ty = self.get_type(value);
            }
            self.record_initializer(variable, value, self.get_syntax(syntax).span);
        }
        if storage != Storage::Local {
            return;
        }
        // In GLSL a variable is not yet in scope in its initializer.
        block.push(Stmt::Declare(variable, value.filter(|_| !is_self_referential)));
        if let Some(value) = value.filter(|_| is_self_referential) {
            let target = self.add_variable_reference(variable);
            block.push(Stmt::Expr(self.add_expression(Kind::Assign(None, target, value), ty)));
        }
    }

    /// Returns whether the initializer `value` is a `sampler_state`, and if so warns that it is ignored.
    pub(super) fn skip_sampler_state(&mut self, value: ast::ExprId, ty: Ty) -> bool {
        let is_sampler_state = matches!((&self.get_syntax(value).kind, ty), (ExprKind::EffectValue, Ty::Sampler(_)));
        if is_sampler_state {
            let warning = Diagnostic::warning("`sampler_state` is ignored").at(self.get_syntax(value).span);
            self.defer_diagnostic(warning.help("set the filters and wrap modes in the texture's `Sampler`"));
        }
        is_sampler_state
    }

    /// Records `value` as a uniform's default, a constant's value or a static's initializer.
    pub(super) fn record_initializer(&mut self, id: VarId, value: ExprId, span: Span) {
        let variable = &self.program[id];
        let is_uniform = matches!(variable.storage, Storage::FileScope | Storage::EntryPoint);
        let constness = match variable.qualifiers {
            Qualifiers { is_const: false, .. } => Constness::Runtime,
            _ if is_uniform => Constness::Default,
            Qualifiers { is_static: true, .. } => Constness::Static,
            _ => Constness::Local,
        };
        let component_count = self.program.types.get_size(self.get_type(value)).component_count;
        let should_evaluate = (is_uniform || constness > Constness::Runtime) && component_count <= self.constant_budget;
        let constant_value =
            should_evaluate.then(|| self.program.evaluate_constant(value, Constness::Default)).flatten();
        if constant_value.is_none() && is_uniform && value != ERROR {
            let name = self.get_text(variable.name.symbol);
            let cause = self.describe_non_constant(value, Constness::Default);
            let error = Diagnostic::error(format!("the default of the uniform `{name}` must be a constant{cause}"));
            self.report_diagnostic(error.at(span).help("a `static` global may have a non-constant initializer"));
        }
        let constness = constness.min(self.program[value].constness);
        let variable = &mut self.program.variables[id.index()];
        if let Some(constant_value) = constant_value {
            self.constant_budget -= component_count;
            variable.constant_value = Some(constant_value[..].into());
            variable.constness = constness;
        }
        if variable.storage == Storage::Static && variable.constness < Constness::Local {
            variable.initializer = Some(value);
        }
    }
}
