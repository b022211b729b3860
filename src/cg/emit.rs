//! Generates GLSL 330 from the typed program.
//!
//! Only code reachable from the entry point is emitted. The entry point's parameters become globals, so
//! that [`link`](mod@super::link) can load and store varyings around the call. Types and helper functions
//! are defined on first use.

mod expression;
mod interface;
mod lookup;
mod names;
mod precedence;
mod statement;
mod types;

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(super) use self::interface::{Interface, InterfaceVariable, VERTEX_INDEX};
pub(crate) use self::names::ExternalNames;
pub(super) use self::names::Namer;
use super::check::EntryPoint;
use super::flow::{DataFlow, Node};
use super::ir::{Constness, FnId, Program, Storage, VarId};
use super::types::Ty;
use crate::diagnostic::Diagnostic;
use crate::interface::Stage;
use crate::syntax::symbol::{NameTable, sym};

/// The GLSL of one entry point, without its varyings.
#[derive(Clone, Debug, Default)]
pub(super) struct Code {
    /// Types, globals and helper functions.
    pub definitions: String,
    /// The user's functions.
    pub functions: String,
    /// Statements that copy the host's globals to the shader's.
    pub input_copies: String,
    /// Statements that initialise the other globals and call the entry point.
    pub entry_statements: String,
    /// Whether it calls the light library, which the host must then define.
    pub calls_light_library: bool,
}

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! append {
    ($output:expr, $($format:tt)*) => {{ let _ = write!($output, $($format)*); }};
}
pub(super) use append;

/// A uniform of a sampler type.
struct SamplerUniform {
    node: Node,
    /// The index into the interface's uniforms.
    uniform_index: usize,
    /// Whether it is a `sampler` whose type has not been inferred yet.
    is_untyped: bool,
}

/// The GLSL names of a struct and of its fields.
struct StructNames {
    name: SmolStr,
    field_names: Vec<SmolStr>,
}

pub(super) struct Emitter<'a> {
    program: &'a Program,
    names: &'a NameTable,
    flow: &'a DataFlow<'a>,
    entry: EntryPoint,
    stage: Stage,
    /// `Some` for a standalone shader, in which every GLSL sampler type is available, not only those that a host binds.
    external_names: Option<&'a ExternalNames>,
    /// The outputs that [`ExternalNames`] replaces.
    external_outputs: Vec<VarId>,
    namer: Namer,
    variable_names: Vec<SmolStr>,
    function_names: Vec<SmolStr>,
    /// The structs that have been defined.
    struct_names: FxHashMap<Ty, StructNames>,
    interface: Interface,
    /// The variables that the host declares, as opposed to those copied from the host's globals.
    host_declared: FxHashSet<VarId>,
    /// The sampler uniforms, by sampler index.
    samplers: Vec<SamplerUniform>,
    /// For each sampler node, a bit mask of the sampler indices that may reach it.
    sampler_masks: FxHashMap<Node, u64>,
    /// The names of helpers and array wrappers, keyed by a description that is not a valid identifier.
    generated_names: FxHashMap<String, SmolStr>,
    /// Whether sampler values have GLSL sampler types. Otherwise they are `int` sampler indices.
    uses_native_samplers: bool,
    /// The signatures of the helpers, and the names of the array wrappers, that have been defined.
    defined_helpers: FxHashSet<String>,
    calls_light_library: bool,
    type_definitions: String,
    helper_definitions: String,
    /// Statements that copy the host's globals to the shader's.
    input_copies: String,
    output: String,
    indent_level: usize,
}

impl<'a> Emitter<'a> {
    /// Computes the interface of `entry`, and appends its errors to `diagnostics`.
    pub fn new(
        program: &'a Program,
        names: &'a NameTable,
        flow: &'a DataFlow<'a>,
        entry: EntryPoint,
        stage: Stage,
        external_names: Option<&'a ExternalNames>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut emitter = Self {
            program,
            names,
            flow,
            entry,
            stage,
            external_names,
            external_outputs: Vec::new(),
            namer: Namer::with_reserved(external_names.into_iter().flat_map(|names| &names.reserved)),
            variable_names: vec![SmolStr::default(); program.variables.len()],
            function_names: vec![SmolStr::default(); program.functions.len()],
            struct_names: FxHashMap::default(),
            interface: Interface::default(),
            host_declared: FxHashSet::default(),
            samplers: Vec::new(),
            sampler_masks: FxHashMap::default(),
            generated_names: FxHashMap::default(),
            uses_native_samplers: false,
            defined_helpers: FxHashSet::default(),
            calls_light_library: false,
            type_definitions: String::new(),
            helper_definitions: String::new(),
            input_copies: String::new(),
            output: String::with_capacity(1024),
            indent_level: 0,
        };
        emitter.collect_interface(diagnostics);
        emitter.resolve_samplers(diagnostics);
        emitter
    }

    /// Emits the globals and the functions of `call_order`, which lists callees before their callers.
    pub fn emit_program(mut self, call_order: &[FnId]) -> (Interface, Code) {
        let program = self.program;
        let is_shader_global = |id: &VarId| {
            !matches!(program[*id].storage, Storage::Local | Storage::Parameter) && !self.host_declared.contains(id)
        };
        let shader_globals: Vec<_> = self.iter_referenced_variables().filter(is_shader_global).collect();
        for &id in &shader_globals {
            self.emit_global(id);
        }
        let globals = std::mem::take(&mut self.output);
        for &id in call_order {
            self.function_names[id.index()] =
                self.namer.allocate_global(self.names.get_spelling(program[id].name.symbol));
        }
        for &id in call_order {
            self.emit_function(id);
        }
        let functions = std::mem::take(&mut self.output);
        self.emit_entry_statements(&[&shader_globals[..], &self.external_outputs].concat());
        let join_sections = |sections: &[&str]| {
            let sections = sections.iter().map(|section| section.trim()).filter(|section| !section.is_empty());
            sections.flat_map(|section| [section, "\n\n"]).collect()
        };
        let code = Code {
            definitions: join_sections(&[&self.type_definitions, &globals, &self.helper_definitions]),
            functions: join_sections(&[&functions]),
            input_copies: self.input_copies,
            entry_statements: self.output,
            calls_light_library: self.calls_light_library,
        };
        (self.interface, code)
    }

    /// The variables that reachable code references.
    fn iter_referenced_variables(&self) -> impl Iterator<Item = VarId> + use<'a> {
        let flow = self.flow;
        (0..self.program.variables.len() as u32).map(VarId).filter(move |&id| flow.get_node(id).is_some())
    }

    /// The GLSL name of the global `id`, which is allocated on first use.
    fn get_or_assign_global_name(&mut self, id: VarId) -> SmolStr {
        if self.variable_names[id.index()].is_empty() {
            let variable = &self.program[id];
            self.variable_names[id.index()] = match (variable.name.symbol, variable.storage) {
                (sym::EMPTY, Storage::Emitted(semantic, _)) => format!("cg_next_{semantic}").into(),
                (sym::EMPTY, Storage::EntryPoint) => "cg_result".into(),
                (sym::EMPTY, _) => self.namer.allocate_unique("cg_temporary"),
                (name, _) => self.namer.allocate_global(self.names.get_spelling(name)),
            };
        }
        self.variable_names[id.index()].clone()
    }

    fn emit_global(&mut self, id: VarId) {
        let variable = &self.program[id];
        let name = self.get_or_assign_global_name(id);
        let declaration = self.format_declaration(variable.ty, &name);
        match variable.constant_value.as_deref().filter(|_| variable.constness >= Constness::Local) {
            Some(mut components) => {
                append!(self.output, "const {declaration} = ");
                self.emit_constant(variable.ty, &mut components);
            }
            None => self.output += &declaration,
        }
        self.output += ";\n";
    }

    /// Emits [`Code::entry_statements`].
    fn emit_entry_statements(&mut self, globals: &[VarId]) {
        let program = self.program;
        for &id in globals {
            let variable = &program[id];
            let needs_initializer = match variable.storage {
                Storage::Static if variable.name.symbol == sym::EMPTY => variable.initializer.is_some(),
                Storage::Static => variable.constness < Constness::Local,
                Storage::Emitted(..) => true,
                _ => variable.qualifiers.is_output && !variable.qualifiers.is_input && Some(id) != self.entry.result,
            };
            if needs_initializer {
                append!(self.output, "    {} = ", self.variable_names[id.index()]);
                self.emit_value_or_zero(variable.initializer, variable.ty);
                self.output += ";\n";
            }
        }
        let result = if self.entry.result.is_some() { "cg_result = " } else { "" };
        append!(self.output, "    {result}{}();\n", self.function_names[self.entry.function.index()]);
    }

    /// The unique name for `key`, which is generated from the letters and digits of `hint` on first use.
    fn get_or_generate_name(&mut self, key: String, hint: &str) -> SmolStr {
        let words = hint.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let generate_name =
            || self.namer.allocate_unique(&format!("cg_{}", words.take(8).collect::<Vec<_>>().join("_")));
        self.generated_names.entry(key).or_insert_with(generate_name).clone()
    }

    /// Defines a function with `signature`, such as `vec2 cg_f(vec2 a)`, unless it is already defined.
    /// `format_body` returns one line, with `; ` between statements.
    fn define_helper(&mut self, signature: String, format_body: impl FnOnce(&mut Self) -> String) {
        if self.defined_helpers.contains(&signature) {
            return;
        }
        let body = format_body(self);
        append!(self.helper_definitions, "{signature} {{\n    ");
        let mut paren_depth = 0;
        for fragment in body.split_inclusive("; ") {
            paren_depth += fragment.matches('(').count() as isize - fragment.matches(')').count() as isize;
            match fragment.strip_suffix(' ').filter(|_| paren_depth == 0) {
                Some(statement) => append!(self.helper_definitions, "{statement}\n    "),
                None => self.helper_definitions += fragment,
            }
        }
        self.helper_definitions += "\n}\n\n";
        self.defined_helpers.insert(signature);
    }

    /// Returns the text that `write` emits, instead of appending it to the output.
    fn capture_output(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let saved_output = std::mem::take(&mut self.output);
        write(self);
        std::mem::replace(&mut self.output, saved_output)
    }
}
