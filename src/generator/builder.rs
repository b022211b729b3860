//! Assembles a template from statements and the dependencies that they record.
//!
//! Each `use_*` method declares a dependency of the current stage, once however often it is called. Nothing reads the
//! emitted text back, so the names of locals have no effect on what is declared. Call a `use_*` method only where its
//! result is emitted: a recorded uniform is fetched and a recorded varying is interpolated.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::variables::{Uniform, VertexAttribute};
use crate::interface::names::{COLOR_OUTPUTS, ENTRY_POINT};
use crate::interface::{PerStage, Stage};
use crate::shader::{Library, LibrarySet, Parameter, Template, VertexInput};

/// Appends a formatted statement to the current stage of a [`ShaderBuilder`]. The arguments may call the builder.
macro_rules! emit {
    ($builder:expr, $($format_arguments:tt)*) => {{
        let statement = format!($($format_arguments)*);
        $builder.push_statement(&statement)
    }};
}
pub(super) use emit;

/// The declaration of a scalar or vector that the vertex stage passes to the fragment stage.
#[derive(Clone, Copy)]
pub(super) struct Varying<'a> {
    name: &'a str,
    glsl_type: &'a str,
    qualifier: &'a str,
}

impl<'a> Varying<'a> {
    /// A varying with perspective-correct interpolation.
    pub const fn new(glsl_type: &'a str, name: &'a str) -> Self {
        Self { name, glsl_type, qualifier: "" }
    }

    /// A varying whose value is the same at all vertices of a primitive.
    pub const fn new_flat(glsl_type: &'a str, name: &'a str) -> Self {
        Self { name, glsl_type, qualifier: "flat " }
    }
}

/// The code and dependencies of one stage.
#[derive(Default)]
struct StageCode {
    declarations: String,
    libraries: LibrarySet,
    uniforms: FxHashSet<Uniform>,
    statements: String,
    /// The number of blocks that enclose the next statement, within the entry point.
    block_depth: usize,
}

/// A template under construction. Statements go to the fragment stage, except within
/// [`with_vertex_stage`](Self::with_vertex_stage).
pub(super) struct ShaderBuilder {
    current_stage: Stage,
    stages: PerStage<StageCode>,
    parameters: Vec<Parameter>,
    vertex_inputs: Vec<VertexInput>,
    varying_names: FxHashSet<String>,
}

impl ShaderBuilder {
    pub fn new() -> Self {
        Self {
            current_stage: Stage::Fragment,
            stages: PerStage::default(),
            parameters: Vec::new(),
            vertex_inputs: Vec::new(),
            varying_names: FxHashSet::default(),
        }
    }

    /// Appends `statement` to the current stage. [`emit!`] formats one.
    pub fn push_statement(&mut self, statement: &str) {
        let StageCode { statements, block_depth, .. } = &mut self.stages[self.current_stage];
        _ = writeln!(statements, "{}{statement}", "    ".repeat(*block_depth + 1));
    }

    /// Emits `header`, such as that of a loop, followed by a block with the statements of `emit_body`.
    pub fn emit_block(&mut self, header: &str, emit_body: impl FnOnce(&mut Self)) {
        emit!(self, "{header} {{");
        self.stages[self.current_stage].block_depth += 1;
        emit_body(self);
        self.stages[self.current_stage].block_depth -= 1;
        self.push_statement("}");
    }

    /// Runs `emit_code` with the vertex stage as the current stage.
    pub fn with_vertex_stage<T>(&mut self, emit_code: impl FnOnce(&mut Self) -> T) -> T {
        let previous_stage = std::mem::replace(&mut self.current_stage, Stage::Vertex);
        let result = emit_code(self);
        self.current_stage = previous_stage;
        result
    }

    /// Declares `uniform` in the current stage, and returns its name.
    pub fn use_uniform(&mut self, uniform: Uniform) -> String {
        let parameter = uniform.to_parameter(self.current_stage);
        let name = parameter.glsl_name.clone();
        let is_first_use = self.stages[self.current_stage].uniforms.insert(uniform);
        if is_first_use {
            self.parameters.push(parameter);
        }
        name
    }

    /// Declares `attribute`, and returns its name. The current stage must be the vertex stage.
    pub fn use_attribute(&mut self, attribute: VertexAttribute) -> String {
        debug_assert_eq!(self.current_stage, Stage::Vertex, "only the vertex stage can read {attribute:?}");
        let input = attribute.to_vertex_input();
        let name = input.glsl_name.clone();
        if self.vertex_inputs.iter().all(|declared| declared.glsl_name != name) {
            self.vertex_inputs.push(input);
        }
        name
    }

    /// Includes the functions of `library`, and of the libraries that it calls, in the current stage.
    pub fn use_library(&mut self, library: Library) {
        self.stages[self.current_stage].libraries.insert(library);
    }

    /// Declares `varying`, and returns its name. The current stage must be the fragment stage.
    ///
    /// On first use, `build_value` runs in the vertex stage and returns the expression that is assigned there.
    pub fn use_varying(&mut self, varying: Varying, build_value: impl FnOnce(&mut Self) -> String) -> String {
        let Varying { name, glsl_type, qualifier } = varying;
        debug_assert_eq!(self.current_stage, Stage::Fragment, "only the fragment stage can read `{name}`");
        let is_first_use = self.varying_names.insert(name.to_owned());
        if is_first_use {
            _ = writeln!(self.stages[Stage::Vertex].declarations, "{qualifier}out {glsl_type} {name};");
            _ = writeln!(self.stages[Stage::Fragment].declarations, "{qualifier}in {glsl_type} {name};");
            self.with_vertex_stage(|builder| emit!(builder, "{name} = {};", build_value(builder)));
        }
        name.to_owned()
    }

    /// Writes the expression `output_color` to the first colour output, and returns the template.
    pub fn build_template(mut self, name: &str, output_color: &str) -> Template {
        let output = COLOR_OUTPUTS[0];
        _ = writeln!(self.stages[Stage::Fragment].declarations, "layout(location = 0) out vec4 {output};");
        emit!(self, "{output} = {output_color};");
        let sources = [Stage::Vertex, Stage::Fragment].map(|stage| {
            let StageCode { declarations, libraries, statements, .. } = &self.stages[stage];
            (stage, format!("{declarations}\n{libraries}void {ENTRY_POINT}() {{\n{statements}}}\n"))
        });
        self.parameters.sort_by_key(|parameter| parameter.stage);
        Template {
            parameters: self.parameters,
            inputs: self.vertex_inputs,
            varying_count: self.varying_names.len() as u32,
            ..Template::new(name, sources.into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_named_like_a_uniform_declares_nothing() {
        let mut builder = ShaderBuilder::new();
        emit!(builder, "vec4 fog_color = vec4(1.0), mesh_normal = fog_color;");
        let template = builder.build_template("locals", "mesh_normal");
        assert!(template.parameters.is_empty());
        assert!(template.inputs.is_empty());
    }

    #[test]
    fn a_dependency_is_recorded_once_for_each_stage_that_uses_it() {
        let mut builder = ShaderBuilder::new();
        for _ in 0..2 {
            builder.use_uniform(Uniform::ColorScale);
            builder.use_varying(Varying::new("vec4", "v_color"), |builder| {
                let color = builder.use_attribute(VertexAttribute::Color);
                format!("{color} * {}", builder.use_uniform(Uniform::ColorScale))
            });
        }
        let template = builder.build_template("repeated", "v_color");
        assert!(template.parameters.iter().map(|parameter| parameter.stage).eq([Stage::Vertex, Stage::Fragment]));
        assert_eq!(template.inputs.len(), 1);
        assert_eq!(template.varying_count, 1);
    }
}
