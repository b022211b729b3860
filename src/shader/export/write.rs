//! Writes one stage of an exported program: the declarations, the compiled code, and `main`.
//!
//! A parameter that has the type of one of Panda3D's variables is replaced by it. Any other stays a global under the
//! user's name, which is assigned first.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use super::declarations::Declarations;
use super::values::{Formula, Value};
use crate::cg::{ExternalNames, Module, StandaloneStage};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::glsl::is_built_in_function;
use crate::interface::{ElementType, SamplerType, ShaderTarget, Stage, Type, Uniform, Varying};

/// The function that assigns the globals that hold inputs. It precedes the user's functions, or else Mesa would warn that
/// those read uninitialised variables.
const INPUT_LOADER: &str = "cg_load_inputs";
/// The function, defined after `main`, that reads the variables whose names hide built-in functions.
const DEFERRED_LOADER: &str = "cg_load_deferred_inputs";
/// What replaces calls of `texture` if a sampler has that name.
const TEXTURE_WRAPPER: &str = "cg_texture";

/// A uniform or a vertex input of a stage, with its value.
pub(super) struct StageInput {
    pub is_uniform: bool,
    /// An index into the module's uniforms or inputs.
    pub index: usize,
    pub ty: Type,
    pub span: Span,
    pub value: Value,
}

impl StageInput {
    pub fn from_uniform(index: usize, uniform: &Uniform) -> Self {
        Self { is_uniform: true, index, ty: uniform.ty, span: uniform.span, value: Value::default() }
    }

    pub fn from_vertex_input(index: usize, input: &Varying) -> Self {
        Self { is_uniform: false, index, ty: input.ty, span: input.span, value: Value::default() }
    }

    fn iter_root_names(&self) -> impl Iterator<Item = &str> {
        self.value.variables.iter().map(|variable| variable.get_root_name())
    }
}

/// What one stage reads from Panda3D.
pub(super) struct StageInterface<'a> {
    stage_inputs: &'a [StageInput],
    uniforms: &'a Declarations,
    attributes: &'a Declarations,
}

/// The declarations of Panda3D's variables in one stage.
#[derive(Default)]
struct DeclarationText {
    leading: String,
    /// Those that follow `main`, because they hide built-in functions.
    deferred: String,
    /// The names of the variables and of their struct types.
    identifiers: Vec<String>,
}

/// The globals that hold converted parameters, and the statements that assign them.
struct ParameterText {
    globals: String,
    assignments: String,
    /// Those that read a variable of [`DeclarationText::deferred`].
    deferred_assignments: String,
}

impl<'a> StageInterface<'a> {
    pub fn new(stage_inputs: &'a [StageInput], uniforms: &'a Declarations, attributes: &'a Declarations) -> Self {
        Self { stage_inputs, uniforms, attributes }
    }

    pub fn collect_external_names(&self) -> ExternalNames {
        let mut names = ExternalNames { reserved: self.declare_variables().identifiers, ..ExternalNames::default() };
        for stage_input in self.stage_inputs {
            let replacements = if stage_input.is_uniform { &mut names.uniforms } else { &mut names.inputs };
            replacements.extend(self.find_replacement(stage_input).map(|path| (stage_input.index, path.to_owned())));
        }
        names
    }

    /// The source of `stage`, which was compiled with [`collect_external_names`](Self::collect_external_names).
    pub fn write_stage(&self, stage: &StandaloneStage, report: &mut Report) -> String {
        let StandaloneStage { module, text } = stage;
        let ParameterText { globals, mut assignments, deferred_assignments } = self.write_parameters(module);
        let declarations = self.declare_variables();
        let functions: BTreeSet<&str> =
            self.stage_inputs.iter().filter_map(|stage_input| stage_input.value.function_source).collect();
        let mut body: String = functions.into_iter().flat_map(|source| [source.trim_end(), "\n\n"]).collect();
        body += &text.definitions;
        if !deferred_assignments.is_empty() {
            _ = writeln!(body, "void {DEFERRED_LOADER}();\n");
            _ = writeln!(assignments, "    {DEFERRED_LOADER}();");
        }
        assignments += &text.input_loads;
        let mut loader_call = String::new();
        if !assignments.is_empty() {
            _ = writeln!(body, "void {INPUT_LOADER}() {{\n{assignments}}}\n");
            loader_call = format!("    {INPUT_LOADER}();\n");
        }
        _ = write!(body, "{}void main() {{\n{loader_call}{}}}", text.functions, text.statements);
        if !deferred_assignments.is_empty() {
            _ = write!(
                body,
                "\n\n// These names hide built-in functions, so they are declared last.\n{}",
                declarations.deferred
            );
            _ = write!(body, "\nvoid {DEFERRED_LOADER}() {{\n{deferred_assignments}}}");
        }

        let wrappers = self.wrap_texture_calls(&mut body, module.stage);
        for error in self.find_name_conflicts(&body) {
            report.push(&module.sources, &error);
        }
        let source_name = Path::new(module.sources.names().next().unwrap_or_default()).file_name().unwrap_or_default();
        let header = format!(
            "{}// The {} stage of {}, exported by Ailurus for Panda3D.",
            ShaderTarget::BASELINE.format_version_directive(None),
            module.stage,
            source_name.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && !"-. ".contains(c), "_"),
        );
        let sections = [&header, &wrappers, &declarations.leading, &text.declarations, &globals, &body];
        let sections: Vec<&str> =
            sections.iter().map(|section| section.trim()).filter(|text| !text.is_empty()).collect();
        sections.join("\n\n") + "\n"
    }

    /// Declares and assigns the parameters that no variable of Panda3D replaces.
    fn write_parameters(&self, module: &Module) -> ParameterText {
        let mut globals = String::new();
        let mut assignments = String::new();
        let mut deferred_assignments = String::new();
        for stage_input in self.stage_inputs.iter().filter(|stage_input| self.find_replacement(stage_input).is_none()) {
            let name = match stage_input.is_uniform {
                true => &module.uniforms[stage_input.index].glsl_name,
                false => &module.inputs[stage_input.index].glsl_name,
            };
            let declaration = stage_input.ty.format_declaration(name);
            let (source, source_type) = match &stage_input.value.formula {
                Formula::Constant(constant) => {
                    _ = writeln!(globals, "const {declaration} = {constant};");
                    continue;
                }
                Formula::Expression(expression, ty) => {
                    (expression, Type { element: ElementType::Numeric(*ty), length: None })
                }
                Formula::Variable => {
                    let variable = &stage_input.value.variables[0];
                    (&variable.path, self.get_declarations(stage_input).get_merged_type(variable))
                }
            };
            _ = writeln!(globals, "{declaration};");
            let statements = if self.is_deferred(stage_input) { &mut deferred_assignments } else { &mut assignments };
            *statements += &format_assignment(name, stage_input.ty, source, source_type);
        }
        ParameterText { globals, assignments, deferred_assignments }
    }

    fn get_declarations(&self, stage_input: &StageInput) -> &Declarations {
        if stage_input.is_uniform { self.uniforms } else { self.attributes }
    }

    /// A sampler cannot be copied to another variable, so it must be declared before the code that reads it.
    fn is_root_deferred(&self, stage_input: &StageInput, root_name: &str) -> bool {
        is_built_in_function(root_name) && !self.get_declarations(stage_input).holds_sampler(root_name)
    }

    fn is_deferred(&self, stage_input: &StageInput) -> bool {
        stage_input.iter_root_names().any(|root_name| self.is_root_deferred(stage_input, root_name))
    }

    /// The path of the variable that the compiled code can read in place of the parameter.
    fn find_replacement<'s>(&self, stage_input: &'s StageInput) -> Option<&'s str> {
        let (Formula::Variable, [variable]) = (&stage_input.value.formula, &stage_input.value.variables[..]) else {
            return None;
        };
        let merged_type = self.get_declarations(stage_input).get_merged_type(variable);
        (is_same_glsl_type(merged_type, stage_input.ty) && !self.is_deferred(stage_input)).then_some(&variable.path)
    }

    fn declare_variables(&self) -> DeclarationText {
        let mut text = DeclarationText::default();
        let mut declared_names = BTreeSet::new();
        for stage_input in self.stage_inputs {
            for root_name in
                stage_input.iter_root_names().filter(|&name| declared_names.insert((name, stage_input.is_uniform)))
            {
                let section =
                    if self.is_root_deferred(stage_input, root_name) { &mut text.deferred } else { &mut text.leading };
                *section += &self.get_declarations(stage_input).format_declaration(root_name, &mut text.identifiers);
                text.identifiers.push(root_name.to_owned());
            }
        }
        text
    }

    /// If a sampler is named `texture`, redirects the calls of that function in `body`, and returns their new callees.
    fn wrap_texture_calls(&self, body: &mut String, stage: Stage) -> String {
        let iter_variables = || self.stage_inputs.iter().flat_map(|stage_input| &stage_input.value.variables);
        if !self.uniforms.holds_sampler("texture")
            || !iter_variables().any(|variable| variable.get_root_name() == "texture")
        {
            return String::new();
        }
        for offset in find_calls(body, "texture").into_iter().rev() {
            body.replace_range(offset..offset + "texture".len(), TEXTURE_WRAPPER);
        }
        // The compiler defines a comparing lookup for either type of sampler.
        let mut overloads = BTreeSet::from([("float", "sampler2DShadow", "vec3")]);
        for variable in iter_variables() {
            let ElementType::Sampler(kind) = variable.ty.element else { continue };
            let coordinate_type = ["float", "vec2", "vec3"][usize::from(kind.count_coordinates()) - 1];
            overloads.insert(("vec4", SamplerType::get_glsl_type(kind, true), coordinate_type));
        }
        let mut text = "// The sampler `texture` hides the built-in function.\n".to_owned();
        for (result, sampler, coordinates) in overloads {
            let prefix = format!("{result} {TEXTURE_WRAPPER}({sampler} s, {coordinates} c");
            _ = writeln!(text, "{prefix}) {{ return texture(s, c); }}");
            if stage == Stage::Fragment {
                _ = writeln!(text, "{prefix}, float bias) {{ return texture(s, c, bias); }}");
            }
        }
        text
    }

    /// The errors for variables that cannot be declared beside each other, or beside the calls in `body`.
    fn find_name_conflicts(&self, body: &str) -> Vec<Diagnostic> {
        let uniform_stage_inputs = self.stage_inputs.iter().filter(|stage_input| stage_input.is_uniform);
        let uniform_names: BTreeSet<&str> = uniform_stage_inputs.flat_map(StageInput::iter_root_names).collect();
        let find_conflict = |stage_input: &StageInput, name: &str| {
            let (message, help) = if !stage_input.is_uniform && uniform_names.contains(name) {
                let help = match name {
                    "p3d_Color" => "`vtx_color` is the flat colour where one is set, so read only that in `vshader`",
                    _ => "rename the shader input, in the shader and in the program that sets it",
                };
                (format!("in GLSL, this vertex input and a uniform would both be named `{name}`"), help)
            } else if is_built_in_function(name)
                && !self.is_root_deferred(stage_input, name)
                && !find_calls(body, name).is_empty()
            {
                let help = "rename the shader input, in the shader and in the program that sets it";
                (format!("in GLSL, the sampler `{name}` would hide the function of that name"), help)
            } else {
                return None;
            };
            Some(Diagnostic::error(message).at(stage_input.span).help(help))
        };
        let find_stage_input_conflict =
            |stage_input: &StageInput| stage_input.iter_root_names().find_map(|name| find_conflict(stage_input, name));
        self.stage_inputs.iter().filter_map(find_stage_input_conflict).collect()
    }
}

fn is_same_glsl_type(first: Type, second: Type) -> bool {
    first.format_declaration("") == second.format_declaration("")
}

/// The offsets of the calls of `function` in compiled code, which has no strings and no space before an argument list.
fn find_calls(code: &str, function: &str) -> Vec<usize> {
    let starts_word = |&offset: &usize| !code[..offset].ends_with(|c: char| c == '_' || c.is_ascii_alphanumeric());
    code.match_indices(&format!("{function}(")).map(|(offset, _)| offset).filter(starts_word).collect()
}

/// The statement that converts `source` and assigns it to `target`. An array's elements are taken in order.
fn format_assignment(target: &str, target_type: Type, source: &str, source_type: Type) -> String {
    let (false, ElementType::Numeric(target_element), ElementType::Numeric(source_element)) =
        (is_same_glsl_type(target_type, source_type), target_type.element, source_type.element)
    else {
        return format!("    {target} = {source};\n");
    };
    let constructor = target_element.glsl_name();
    let stride = target_element.component_count().div_ceil(source_element.component_count());
    let format_elements = |first_index: &str| {
        (0..stride).map(|offset| format!("{source}[{first_index}{offset}]")).collect::<Vec<_>>().join(", ")
    };
    match (target_type.length, source_type.length) {
        (_, None) => format!("    {target} = {constructor}({source});\n"),
        (None, Some(_)) => format!("    {target} = {constructor}({});\n", format_elements("")),
        (Some(length), Some(_)) => {
            let arguments = match stride {
                1 => format!("{source}[cg_index]"),
                _ => format_elements(&format!("{stride} * cg_index + ")),
            };
            format!(
                "    for (int cg_index = 0; cg_index < {length}; cg_index++) {{\n        \
                 {target}[cg_index] = {constructor}({arguments});\n    }}\n"
            )
        }
    }
}
