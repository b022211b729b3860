//! Collects the interface of an entry point: the leaves of its uniforms, inputs and outputs.
//!
//! A simple uniform or vertex input is the host's global itself. A struct, an array of arrays or a variable
//! that is assigned to becomes a shader global, which is initialised from one host global for each leaf.

use std::fmt::Write;

use super::{Emitter, SamplerUniform, append};
use crate::cg::ast::SemanticName;
use crate::cg::flow::Node;
use crate::cg::ir::{Storage, VarId};
use crate::cg::types::{Domain, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{ElementType, Interpolation, SamplerType, Semantic, Stage, Type, Uniform, Usage, Varying};
use crate::syntax::limits;

/// The loop variable that indexes the input vertices in the lvalues of a geometry stage's inputs.
pub(in crate::cg) const VERTEX_INDEX: &str = "cg_vertex";

/// A varying and its GLSL lvalues: one, or one for each element of an array.
#[derive(Clone, Debug)]
pub(in crate::cg) struct InterfaceVariable {
    pub varying: Varying,
    pub lvalues: Vec<String>,
    /// Whether the source declares the semantic, as opposed to the compiler assigning it.
    pub has_explicit_semantic: bool,
}

#[derive(Clone, Debug, Default)]
pub(in crate::cg) struct Interface {
    pub uniforms: Vec<Uniform>,
    pub inputs: Vec<InterfaceVariable>,
    pub outputs: Vec<InterfaceVariable>,
}

/// A variable, or a field or an element of one at any depth.
#[derive(Clone)]
struct VariableMember {
    variable: VarId,
    ty: Ty,
    path: String,
    /// The GLSL access chain that follows the variable's name.
    selector: String,
    /// `None` if reachable code never references the variable.
    node: Option<Node>,
    /// The index of its first component within the variable.
    component_offset: usize,
    domain: Domain,
    span: Span,
}

/// The state of a traversal of the leaves of the interface variables.
struct InterfaceTraversal<'d> {
    /// The semantic of the next leaf, unless it declares one.
    next_semantic: Option<(Semantic, Interpolation)>,
    /// The span of the declared semantic from which `next_semantic` is derived.
    semantic_span: Option<Span>,
    leaf_count: usize,
    diagnostics: &'d mut Vec<Diagnostic>,
}

impl Emitter<'_> {
    pub(super) fn collect_interface(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        let program = self.program;
        let mut traversal = InterfaceTraversal { next_semantic: None, semantic_span: None, leaf_count: 0, diagnostics };
        let file_scope_variables = self
            .iter_referenced_variables()
            .filter(|&id| matches!(program[id].storage, Storage::FileScope | Storage::Emitted(..)));
        for id in
            program[self.entry.function].parameters.iter().copied().chain(self.entry.result).chain(file_scope_variables)
        {
            self.visit_interface_variable(id, &mut traversal);
            if traversal.leaf_count > limits::MAX_INTERFACE_VARIABLES {
                let message = format!(
                    "an entry point may have at most {} uniforms and varyings",
                    limits::MAX_INTERFACE_VARIABLES
                );
                return traversal.diagnostics.push(Diagnostic::error(message).at(program[id].name.span));
            }
        }
        let default_output_usage = if self.stage == Stage::Fragment { Usage::Color } else { Usage::TexCoord };
        assign_free_semantics(&mut self.interface.outputs, default_output_usage);
        if self.stage != Stage::Vertex {
            assign_free_semantics(&mut self.interface.inputs, Usage::TexCoord);
        }
        for InterfaceVariable { varying, .. } in
            self.interface.outputs.iter().filter(|variable| !variable.has_explicit_semantic)
        {
            let last_semantic = varying.semantic.map(|semantic| semantic.with_offset(count_slots(varying.ty) - 1));
            if let Some(message) = last_semantic.and_then(|semantic| semantic.find_usage_error(self.stage, true)) {
                traversal.diagnostics.push(Diagnostic::error(message).at(varying.span));
            }
        }
    }

    fn visit_interface_variable(&mut self, id: VarId, traversal: &mut InterfaceTraversal) {
        let variable = &self.program[id];
        let qualifiers = variable.qualifiers;
        let is_uniform = variable.storage == Storage::FileScope && !qualifiers.is_input && !qualifiers.is_output;
        let mut member = VariableMember {
            variable: id,
            ty: variable.ty,
            path: self.names.get_spelling(variable.name.symbol).to_owned(),
            selector: String::new(),
            node: self.flow.get_node(id),
            component_offset: 0,
            domain: if is_uniform && qualifiers.domain == Domain::Unspecified {
                Domain::Uniform
            } else {
                qualifiers.domain
            },
            span: variable.name.span,
        };
        traversal.next_semantic = None;
        traversal.semantic_span = None;
        if let Storage::Emitted(semantic, interpolation) = variable.storage {
            traversal.next_semantic = Some((semantic, interpolation));
            member.path = semantic.to_string();
        } else if Some(id) == self.entry.result {
            member.path = self.names.get_spelling(self.program[self.entry.function].name.symbol).to_owned();
        }
        let is_per_vertex = self.stage == Stage::Geometry && member.domain != Domain::Uniform && !qualifiers.is_output;
        if let Some((element, _)) = self.program.types.get_array_info(member.ty).filter(|_| is_per_vertex) {
            member = select_element(&member, element, VERTEX_INDEX);
            member.path = self.names.get_spelling(variable.name.symbol).to_owned();
        }
        if !self.program.types.is_incomplete(variable.ty) {
            self.visit_member(member, variable.semantic, traversal);
        }
    }

    fn visit_member(
        &mut self,
        member: VariableMember,
        semantic: Option<SemanticName>,
        traversal: &mut InterfaceTraversal,
    ) {
        let types = &self.program.types;
        let (element_ty, element_count) = types.flatten_array(member.ty);
        if let Some(name) =
            semantic.filter(|_| member.domain != Domain::Uniform && !matches!(element_ty, Ty::Sampler(_)))
        {
            traversal.next_semantic = match name.resolve(self.names) {
                Ok(resolved) => Some(resolved),
                // A struct's semantic is only a hint for its fields, and is often a `TEXUNIT`.
                Err(_) if element_ty.as_numeric().is_none() => None,
                Err(error) => {
                    traversal.diagnostics.push(*error);
                    None
                }
            };
            traversal.semantic_span = Some(name.identifier.span);
        }
        let is_single_leaf = element_ty.as_numeric().is_none()
            || (member.domain == Domain::Uniform && types.get_size(member.ty).nesting_depth <= 1);
        traversal.leaf_count += if is_single_leaf { 1 } else { element_count as usize };
        match (element_ty, types.get_array_info(member.ty)) {
            _ if traversal.leaf_count > limits::MAX_INTERFACE_VARIABLES => {}
            (Ty::Numeric(_), _) | (Ty::Sampler(_), None) => self.visit_leaf(member, traversal),
            (_, Some((element, length))) => {
                for index in 0..length as usize {
                    let offset = member.component_offset + index * types.get_size(element).component_count as usize;
                    self.visit_member(
                        VariableMember { component_offset: offset, ..select_element(&member, element, index) },
                        None,
                        traversal,
                    );
                }
            }
            _ => self.visit_fields(member, traversal),
        }
    }

    fn visit_fields(&mut self, member: VariableMember, traversal: &mut InterfaceTraversal) {
        let program = self.program;
        let mut offset = member.component_offset;
        // Fields take consecutive semantics after one on the struct, but not after one on another field.
        let continues_semantic = traversal.next_semantic.is_some();
        for (field_index, field) in program.types.get_fields(member.ty).iter().enumerate() {
            let glsl_name = if member.node.is_some() {
                self.get_or_define_struct(member.ty).field_names[field_index].as_str()
            } else {
                ""
            };
            let field_member = VariableMember {
                variable: member.variable,
                ty: field.ty,
                selector: format!("{}.{glsl_name}", member.selector),
                path: format!("{}.{}", member.path, self.names.get_spelling(field.name.symbol)),
                node: member.node.map(|node| node + field.first_leaf),
                component_offset: offset,
                domain: if field.domain == Domain::Unspecified { member.domain } else { field.domain },
                span: field.name.span,
            };
            self.visit_member(field_member, field.semantic, traversal);
            traversal.next_semantic = traversal.next_semantic.filter(|_| continues_semantic);
            offset += program.types.get_size(field.ty).component_count as usize;
        }
    }

    fn visit_leaf(&mut self, member: VariableMember, traversal: &mut InterfaceTraversal) {
        let variable = &self.program[member.variable];
        let (element_ty, element_count) = self.program.types.flatten_array(member.ty);
        let element = match element_ty {
            Ty::Numeric(numeric) => ElementType::Numeric(numeric.to_glsl()),
            Ty::Sampler(kind) => ElementType::Sampler(kind.unwrap_or(SamplerType::D2)),
            _ => return,
        };
        let ty = Type { element, length: (element_ty != member.ty).then_some(element_count) };
        let is_output = variable.qualifiers.is_output || matches!(variable.storage, Storage::Emitted(..));
        let is_input = variable.qualifiers.is_input || !is_output;
        let is_read = is_input && member.node.is_some_and(|node| self.flow.is_live(node));
        if member.domain == Domain::Uniform || matches!(element, ElementType::Sampler(_)) {
            if is_read {
                self.add_uniform(&member, ty);
            }
            return;
        }
        let (semantic, interpolation) = traversal.next_semantic.unzip();
        if let Some((next_semantic, _)) = &mut traversal.next_semantic {
            *next_semantic = next_semantic.with_offset(count_slots(ty));
        }
        let varying = Varying {
            path: member.path.clone(),
            name: get_last_path_segment(&member.path),
            glsl_name: String::new(),
            ty,
            semantic,
            interpolation: interpolation.unwrap_or(Interpolation::Smooth),
            span: member.span,
            is_used: is_read,
        };
        if !is_output {
            return self.add_varying(&member, varying, false, traversal);
        }
        if is_input {
            self.add_varying(&member, varying.clone(), false, traversal);
        }
        let is_written = is_input || member.node.is_some_and(|node| self.flow.is_written(node));
        self.add_varying(&member, Varying { is_used: is_written, ..varying }, true, traversal);
    }

    /// Validates the semantic of `varying`, and adds it to the outputs if `is_output`, or else to the inputs.
    fn add_varying(
        &mut self,
        member: &VariableMember,
        mut varying: Varying,
        is_output: bool,
        traversal: &mut InterfaceTraversal,
    ) {
        if let Some(semantic) = varying.semantic {
            let last_semantic = semantic.with_offset(count_slots(varying.ty) - 1);
            // An unused input may have any varying semantic, as when two stages share a struct.
            let is_exempt = !varying.is_used
                && !is_output
                && (self.stage == Stage::Vertex || last_semantic.find_usage_error(Stage::Geometry, true).is_none());
            if !is_exempt && let Some(message) = last_semantic.find_usage_error(self.stage, is_output) {
                let span = traversal.semantic_span.unwrap_or(member.span);
                traversal.diagnostics.push(Diagnostic::error(message).at(span));
            }
        }
        let mut lvalues = Vec::new();
        let external_name = self.external_names.and_then(|names| match is_output {
            true => names.outputs.get(&self.interface.outputs.len()),
            false => names.inputs.get(&self.interface.inputs.len()),
        });
        if !is_output && varying.is_used && self.stage == Stage::Vertex {
            varying.glsl_name = self.allocate_host_global(member, external_name);
        } else if member.node.is_some() {
            if let Some(name) = external_name {
                self.merge_with_varying(member.variable, name, is_output);
            }
            lvalues = self.format_lvalues(member);
        }
        let variables = if is_output { &mut self.interface.outputs } else { &mut self.interface.inputs };
        variables.push(InterfaceVariable { has_explicit_semantic: varying.semantic.is_some(), varying, lvalues });
    }

    /// Replaces the variable `id` by the varying `name`, unless it needs storage of its own.
    fn merge_with_varying(&mut self, id: VarId, name: &str, is_output: bool) {
        let variable = &self.program[id];
        let needs_storage = match is_output {
            true => variable.qualifiers.is_input || Some(id) == self.entry.result,
            false => variable.qualifiers.is_output || variable.is_written,
        };
        if !needs_storage {
            self.host_declared.insert(id);
            self.variable_names[id.index()] = name.into();
            self.external_outputs.extend(is_output.then_some(id));
        }
    }

    fn add_uniform(&mut self, member: &VariableMember, ty: Type) {
        let variable = &self.program[member.variable];
        let uniform_index = self.interface.uniforms.len();
        let component_count = self.program.types.get_size(member.ty).component_count as usize;
        if let (Ty::Sampler(kind), Some(node)) = (member.ty, member.node) {
            self.samplers.push(SamplerUniform { node, uniform_index, is_untyped: kind.is_none() });
        }
        let external_name = self.external_names.and_then(|names| names.uniforms.get(&uniform_index));
        let glsl_name = self.allocate_host_global(member, external_name);
        self.interface.uniforms.push(Uniform {
            path: member.path.clone(),
            name: get_last_path_segment(&member.path),
            glsl_name,
            ty,
            span: member.span,
            is_file_scope: variable.storage == Storage::FileScope,
            default: variable
                .constant_value
                .as_ref()
                .and_then(|constant_value| {
                    constant_value.get(member.component_offset..member.component_offset + component_count)
                })
                .map(Vec::from),
            is_shadow_sampler: false,
            has_shadow_type: variable.qualifiers.has_shadow_type,
        });
    }

    /// Names the host's global for `member`, and emits a copy from it unless it is the variable itself.
    fn allocate_host_global(&mut self, member: &VariableMember, external_name: Option<&String>) -> String {
        let variable = &self.program[member.variable];
        let is_flat = self.program.types.get_size(member.ty).nesting_depth <= 1;
        if member.selector.is_empty() && is_flat && !variable.is_written && !variable.qualifiers.is_output {
            self.host_declared.insert(member.variable);
            if let Some(name) = external_name {
                self.variable_names[member.variable.index()] = name.into();
            }
            return self.get_or_assign_global_name(member.variable).into();
        }
        let name = match external_name {
            Some(name) => name.into(),
            None => self.namer.allocate_global(&member.path.replace(['.', '['], "_").replace(']', "")),
        };
        let target = format!("{}{}", self.get_or_assign_global_name(member.variable), member.selector);
        match member.ty {
            Ty::Sampler(_) => append!(self.input_copies, "    {target} = {};\n", self.samplers.len() - 1),
            _ if is_flat => append!(self.input_copies, "    {target} = {name};\n"),
            _ => {
                for (index, lvalue) in self.format_lvalues(member).iter().enumerate() {
                    append!(self.input_copies, "    {lvalue} = {name}[{index}];\n");
                }
            }
        }
        name.into()
    }

    /// The GLSL lvalue of `member`, or of each element if it is an array.
    fn format_lvalues(&mut self, member: &VariableMember) -> Vec<String> {
        match self.program.types.get_array_info(member.ty) {
            Some((element, length)) => {
                (0..length).flat_map(|index| self.format_lvalues(&select_element(member, element, index))).collect()
            }
            None => vec![[&self.get_or_assign_global_name(member.variable), member.selector.as_str()].concat()],
        }
    }
}

fn select_element(array: &VariableMember, element: Ty, index: impl std::fmt::Display) -> VariableMember {
    let wrapper_field = if matches!(element, Ty::Array(_)) { ".e" } else { "" };
    VariableMember {
        ty: element,
        path: format!("{}[{index}]", array.path),
        selector: format!("{}[{index}]{wrapper_field}", array.selector),
        ..*array
    }
}

fn get_last_path_segment(path: &str) -> String {
    path.rsplit('.').next().unwrap_or(path).to_owned()
}

/// The number of semantics that a varying of type `ty` occupies: one for each element and each matrix row.
fn count_slots(ty: Type) -> u32 {
    let rows = if let ElementType::Numeric(numeric) = ty.element
        && numeric.is_matrix()
    {
        numeric.rows
    } else {
        1
    };
    ty.length.unwrap_or(1) * u32::from(rows)
}

/// Assigns unused slots of `usage`, in order, to the `variables` without a semantic.
fn assign_free_semantics(variables: &mut [InterfaceVariable], usage: Usage) {
    let get_slot_range = |varying: &Varying| {
        varying
            .semantic
            .filter(|semantic| semantic.usage == usage)
            .map(|semantic| semantic.index..semantic.with_offset(count_slots(varying.ty)).index)
    };
    let mut used_ranges: Vec<_> = variables.iter().filter_map(|variable| get_slot_range(&variable.varying)).collect();
    used_ranges.sort_unstable_by_key(|range| range.start);
    let mut used_ranges = used_ranges.into_iter().peekable();
    let mut index = 0u32;
    for InterfaceVariable { varying, .. } in variables.iter_mut().filter(|variable| variable.varying.semantic.is_none())
    {
        while let Some(used_range) =
            used_ranges.next_if(|used_range| used_range.start < index.saturating_add(count_slots(varying.ty)))
        {
            index = index.max(used_range.end);
        }
        varying.semantic = Some(Semantic { usage, index });
        index = index.saturating_add(count_slots(varying.ty));
    }
}
