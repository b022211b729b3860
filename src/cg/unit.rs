//! The compiler driver: parses a file to a [`Unit`], and compiles its entry points to [`Module`]s.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use super::ast::Ast;
use super::check::{EntryPoint, check_program};
use super::emit::{Emitter, ExternalNames, InterfaceVariable, append};
use super::flow::DataFlow;
use super::ir::{FnId, Storage, VarId};
use super::module::Module;
use super::position::{find_position_factors, may_discard};
use super::vertices::compute_max_vertices;
use super::{link, parse};
use crate::diagnostic::{Diagnostic, Error, Report, Result, Severity, Sources, Span, suggest_name};
use crate::interface::names::{BEFORE_EMIT, ENTRY_POINT};
use crate::interface::{ElementType, GeometryLayout, ShaderTarget, Stage, Uniform};
use crate::syntax::preprocess::{ExpansionMap, PreprocessorOptions, preprocess};
use crate::syntax::symbol::NameTable;
use crate::syntax::{IncludeReader, IncludeScope, IncludedFile, Includes, LIGHTS_INCLUDE_NAME, limits, read_include};

/// `__CGC__` identifies NVIDIA's last release, 3.1.0013.
const PREDEFINED_MACROS: &[(&str, &str)] = &[("__CGC__", "30113")];

/// Expressions up to this depth are compiled on the caller's stack.
const MAX_INLINE_DEPTH: usize = 64;
/// The stack size that one level of expression nesting may need in an unoptimised build.
const STACK_BYTES_PER_LEVEL: usize = 32 << 10;

/// A parsed Cg file with its includes.
#[derive(Debug)]
pub struct Unit {
    sources: Arc<Sources>,
    expansion_map: ExpansionMap,
    names: NameTable,
    ast: Ast,
}

impl Unit {
    /// Reads and parses the file at `path`, with its includes. [`Loader::read_cg`](crate::Loader::read_cg) also uses
    /// the loader's search path.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read_include(path).map_err(|cause| Error::io(path, cause))?;
        let scope = IncludeScope { shader_directory: path.parent().map(Path::to_owned), search_directories: None };
        Self::parse_with_reader(path, &bytes, &mut scope.create_reader())
    }

    /// Parses `bytes`, which `path` names in messages. It may include only files on the default search path.
    pub fn parse(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_with_reader(path.as_ref(), bytes.as_ref(), &mut IncludeScope::default().create_reader())
    }

    /// Parses `bytes`, which are the file at `path`, and reads its includes through `includes`.
    pub fn parse_with(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>, includes: Includes) -> Result<Self> {
        let mut read_file = |path: &Path| Ok(IncludedFile { path: path.to_owned(), bytes: includes(path)? });
        Self::parse_with_reader(path.as_ref(), bytes.as_ref(), &mut read_file)
    }

    pub(crate) fn parse_with_reader(path: &Path, bytes: &[u8], includes: IncludeReader) -> Result<Self> {
        let mut sources = Sources::default();
        let file = sources.add_file(path.to_string_lossy(), bytes);
        let options = PreprocessorOptions { defines: PREDEFINED_MACROS, ..PreprocessorOptions::default() };
        let output = preprocess(&mut sources, file, options, includes);
        let parsed = if output.errors.is_empty() {
            parse::parse_tokens(&output.tokens, &output.names)
        } else {
            Err(output.errors)
        };
        let unit = Self {
            sources: Arc::new(sources),
            expansion_map: output.expansion_map,
            names: output.names,
            ast: Ast::default(),
        };
        match parsed {
            Ok(ast) => Ok(Self { ast, ..unit }),
            Err(errors) => Err(unit.build_error(errors)),
        }
    }

    /// The file and its includes. [`Sources::names`] returns the paths that were read.
    pub(crate) fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// Whether the file has a definition, not only a prototype, of `function`.
    pub fn defines(&self, function: &str) -> bool {
        self.iter_function_names().any(|name| name == function)
    }

    /// The names of the defined functions, in source order.
    fn iter_function_names(&self) -> impl Iterator<Item = &str> {
        let declarators = self.ast.declarations.iter().flat_map(|item| &item.declarators);
        let definitions = declarators
            .filter(|declarator| declarator.function.as_ref().is_some_and(|function| function.body.is_some()));
        definitions.map(|declarator| self.names.get_spelling(declarator.name.symbol))
    }

    /// Compiles the function `entry`, and the functions reachable from it, for `stage`.
    #[doc(hidden)]
    pub fn compile(&self, entry: &str, stage: Stage) -> Result<Module> {
        self.compile_with_sized_stack(entry, stage, None)
    }

    /// Compiles the function `entry` for a shader that runs outside the engine.
    pub(crate) fn compile_standalone(&self, entry: &str, stage: Stage, names: &ExternalNames) -> Result<Module> {
        let module = self.compile_with_sized_stack(entry, stage, Some(names))?;
        if module.calls_light_library() {
            let message = format!("`{entry}` uses `{LIGHTS_INCLUDE_NAME}`, which a standalone shader cannot");
            let error = Diagnostic::error(message).at(module.span).help("set the shader on a node instead");
            return Err(self.build_error(vec![error]));
        }
        Ok(module)
    }

    /// Translates the function `entry` to a standalone GLSL 330 shader, which declares its own
    /// uniforms and vertex inputs.
    pub fn translate(&self, entry: &str, stage: Stage) -> Result<String> {
        let module = self.compile_standalone(entry, stage, &ExternalNames::default())?;
        let mut text = ShaderTarget::BASELINE.format_version_directive(None) + "\n";
        for Uniform { glsl_name, ty, default, .. } in &module.uniforms {
            match ty.element {
                ElementType::Sampler(kind) => append!(text, "uniform {} {glsl_name};\n", kind.get_glsl_type(true)),
                ElementType::Numeric(numeric) => {
                    let default = default
                        .as_ref()
                        .map(|components| format!(" = {}", numeric.format_constant(ty.length, components)));
                    append!(text, "uniform {}{};\n", ty.format_declaration(glsl_name), default.unwrap_or_default());
                }
            }
        }
        let mut prologue = String::new();
        for input in module.inputs.iter().filter(|input| stage == Stage::Vertex && input.is_used) {
            link::declare_vertex_input(input, &mut text, &mut prologue);
        }
        text += &link::emit_standalone_stage(&module);
        if stage == Stage::Geometry {
            append!(text, "\nvoid {BEFORE_EMIT}() {{}}\n");
        }
        append!(text, "\nvoid main() {{\n{prologue}    {ENTRY_POINT}();\n}}\n");
        Ok(text)
    }

    /// The passes recurse over expressions, so a deeply nested one is compiled on a thread with a larger stack.
    fn compile_with_sized_stack(
        &self,
        entry: &str,
        stage: Stage,
        external_names: Option<&ExternalNames>,
    ) -> Result<Module> {
        if !matches!(stage, Stage::Vertex | Stage::Geometry | Stage::Fragment) {
            return Err(Error::Invalid(format!("Cg has no {stage} stage here; write it in GLSL")));
        }
        let run_passes = || self.run_passes(entry, stage, external_names);
        if self.ast.max_depth <= MAX_INLINE_DEPTH {
            return run_passes();
        }
        std::thread::scope(|scope| {
            let builder =
                std::thread::Builder::new().stack_size((self.ast.max_depth + MAX_INLINE_DEPTH) * STACK_BYTES_PER_LEVEL);
            let thread = builder.spawn_scoped(scope, run_passes).map_err(|cause| Error::io(self.get_path(), cause))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn get_path(&self) -> &str {
        self.sources.names().next().unwrap_or_default()
    }

    fn run_passes(&self, name: &str, stage: Stage, external_names: Option<&ExternalNames>) -> Result<Module> {
        let mut diagnostics = Vec::new();
        let (program, entry) =
            check_program(&self.ast, &self.names, self.names.find_symbol(name), stage, &mut diagnostics);
        let Some(entry) = entry else {
            let has_failed = self.defines(name) && diagnostics.iter().any(Diagnostic::is_error);
            if !has_failed {
                diagnostics.push(self.describe_missing_entry(name, stage));
            }
            return Err(self.build_error(diagnostics));
        };
        let flow = DataFlow::new(&program, entry);
        let span = program[entry.function].name.span;
        let reachable_functions = (0..program.functions.len() as u32).map(FnId).filter(|&id| flow.is_reachable(id));
        diagnostics.extend(reachable_functions.flat_map(|id| program[id].deferred_diagnostics.iter().cloned()));
        for (variable, error) in &program.out_of_bounds_elements {
            if let Some(is_live) = flow.is_variable_live(*variable) {
                let severity = if is_live { Severity::Error } else { Severity::Warning };
                diagnostics.push(Diagnostic { severity, ..error.clone() });
            }
        }
        let call_order = flow.sort_call_graph(&self.names).unwrap_or_else(|error| {
            diagnostics.push(*error);
            Vec::new()
        });
        let geometry = if stage == Stage::Geometry {
            let max_vertices = compute_max_vertices(&program, &call_order, entry.function);
            resolve_primitives(entry, max_vertices, span, &mut diagnostics)
        } else {
            None
        };
        let emitter = Emitter::new(&program, &self.names, &flow, entry, stage, external_names, &mut diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(self.build_error(diagnostics));
        }
        let (interface, code) = emitter.emit_program(&call_order);
        let collect_varyings =
            |variables: &[InterfaceVariable]| variables.iter().map(|variable| variable.varying.clone()).collect();
        let find_glsl_name = |variable: VarId| {
            let path = self.names.get_spelling(program[variable].name.symbol);
            let is_file_scope = program[variable].storage == Storage::FileScope;
            let mut uniforms = interface.uniforms.iter().filter(|uniform| uniform.is_file_scope == is_file_scope);
            let mut inputs = interface.inputs.iter().map(|input| &input.varying).filter(|_| !is_file_scope);
            let uniform_name = uniforms.find(|uniform| uniform.path == path).map(|uniform| &uniform.glsl_name);
            uniform_name.or_else(|| Some(&inputs.find(|input| input.path == path)?.glsl_name)).cloned()
        };
        let position_factors = (stage == Stage::Vertex).then(|| find_position_factors(&program, entry, &self.names));
        Ok(Module {
            position_factors: position_factors.flatten().and_then(|ids| ids.into_iter().map(find_glsl_name).collect()),
            may_discard: stage == Stage::Fragment && may_discard(&program, &call_order),
            stage,
            inputs: collect_varyings(&interface.inputs),
            outputs: collect_varyings(&interface.outputs),
            uniforms: interface.uniforms,
            geometry,
            warnings: self.finalize_diagnostics(diagnostics),
            sources: self.sources.clone(),
            span,
            code,
            input_variables: interface.inputs,
            output_variables: interface.outputs,
        })
    }

    /// The error that `name` is not defined. It never suggests the default entry point of another stage.
    fn describe_missing_entry(&self, name: &str, stage: Stage) -> Diagnostic {
        let default_entries = [Stage::Vertex, Stage::Geometry, Stage::Fragment].map(Stage::default_entry);
        let candidates = self.iter_function_names().filter(|function| !default_entries.contains(function));
        Diagnostic::error(format!("{} has no function `{name}` for the {stage} stage", self.get_path()))
            .suggestion(suggest_name(name, candidates))
    }

    /// Sorts `diagnostics` by position, limits their count, and adds macro expansion and include notes.
    fn finalize_diagnostics(&self, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| (std::cmp::Reverse(span.file), span.start)));
        diagnostics.dedup();
        diagnostics.truncate(limits::MAX_DIAGNOSTICS);
        diagnostics
            .into_iter()
            .map(|diagnostic| self.expansion_map.annotate_diagnostic(diagnostic, &self.sources))
            .collect()
    }

    /// Builds an [`Error`] from the errors in `diagnostics`. Warnings are omitted, since they would obscure them.
    fn build_error(&self, mut diagnostics: Vec<Diagnostic>) -> Error {
        diagnostics.retain(Diagnostic::is_error);
        Report::new(&self.sources, &self.finalize_diagnostics(diagnostics)).into()
    }
}

fn resolve_primitives(
    entry: EntryPoint,
    max_vertices: Option<u32>,
    span: Span,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<GeometryLayout> {
    let Some(input) = entry.qualifiers.input_primitive else {
        let error = Diagnostic::error("a geometry shader must declare its input primitive").at(span);
        diagnostics
            .push(error.help("add `POINT`, `LINE`, `LINE_ADJ`, `TRIANGLE` or `TRIANGLE_ADJ` before the return type"));
        return None;
    };
    if let Some(count) = max_vertices.filter(|&count| count > limits::MAX_GEOMETRY_VERTICES) {
        let message = format!(
            "this shader may emit {count} vertices; those beyond the limit of {} are discarded",
            limits::MAX_GEOMETRY_VERTICES
        );
        diagnostics.push(Diagnostic::warning(message).at(span));
    }
    Some(GeometryLayout { input, output: entry.qualifiers.output_primitive.unwrap_or(input), max_vertices })
}
