//! The Cg front end: compiles the entry points and resolves their parameters by Panda3D's convention.
//!
//! All stages are compiled before any failure is returned, to report every error at once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Binding, Parameter, Shader, ShaderData, Template, VertexInput, convention};
use crate::cg::{self, Module, Unit};
use crate::diagnostic::{Diagnostic, Error, Report, Result};
use crate::interface::{ElementType, PerStage, Stage, Uniform, Usage, Varying};
use crate::syntax::LIGHTS_INCLUDE_NAME;

impl Shader {
    /// Compiles Cg source that defines `vshader`, `fshader` and optionally `gshader`.
    ///
    /// `path` names the source in messages. It may include only files on the default search path; see also
    /// [`Loader::shader_from_bytes`](crate::Loader::shader_from_bytes).
    ///
    /// # Errors
    /// If the source is not valid Cg, or a parameter has an invalid name or type.
    pub fn from_cg(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_cg_unit(&Unit::parse(path, bytes)?)
    }

    /// Like [`from_cg`](Self::from_cg), for a file that is already parsed.
    pub(crate) fn from_cg_unit(unit: &Unit) -> Result<Self> {
        compile_stages(&select_stages(unit), false).map(Self::from_prepared)
    }

    /// Compiles the `vshader`, `gshader` and `fshader` of separate Cg files.
    ///
    /// # Errors
    /// As for [`from_cg`](Self::from_cg).
    pub fn from_cg_stages(vertex: &Unit, geometry: Option<&Unit>, fragment: &Unit) -> Result<Self> {
        compile_stages(&collect_stages(vertex, geometry, fragment), false).map(Self::from_prepared)
    }

    /// Compiles a built-in shader, whose output is sRGB-encoded.
    pub(crate) fn from_builtin_cg(name: &str, source: &str) -> Result<Self> {
        let unit = Unit::parse(name, source.as_bytes())?;
        compile_stages(&collect_stages(&unit, None, &unit), true).map(Self::from_prepared)
    }
}

/// Returns the values of the three stages that Cg has, by stage.
pub(super) fn collect_stages<T>(vertex: T, geometry: Option<T>, fragment: T) -> PerStage<Option<T>> {
    let mut stages = PerStage::from([(Stage::Vertex, vertex), (Stage::Fragment, fragment)]);
    stages[Stage::Geometry] = geometry;
    stages
}

/// Returns `unit` for the vertex and fragment stages, and for the geometry stage if it defines that entry point.
pub(super) fn select_stages(unit: &Unit) -> PerStage<Option<&Unit>> {
    collect_stages(unit, unit.defines(Stage::Geometry.default_entry()).then_some(unit), unit)
}

/// The entry points of a shader, with the meaning of each parameter.
pub(super) struct ResolvedStages {
    /// It has a vertex stage and a fragment stage.
    pub modules: PerStage<Option<Module>>,
    /// One for each uniform of each module, in order.
    pub parameters: Vec<Parameter>,
    /// One for each used input of the vertex stage, in order.
    pub inputs: Vec<VertexInput>,
    pub warnings: Report,
}

/// Calls `compile_stage` for each stage in `units`, and resolves the parameters of the results.
pub(super) fn resolve_stages(
    units: &PerStage<Option<&Unit>>,
    compile_stage: impl Fn(&Unit, Stage) -> Result<Module>,
) -> Result<ResolvedStages> {
    let mut report = Report::default();
    let mut parameters = Vec::new();
    let mut modules = PerStage::<Option<Module>>::default();
    for (stage, unit) in units.iter_present() {
        match compile_stage(unit, stage) {
            Ok(module) => {
                report.merge(Report::new(&module.sources, &module.warnings));
                parameters.extend(
                    module.uniforms.iter().filter_map(|uniform| resolve_parameter(&module, uniform, &mut report)),
                );
                check_missing_uniform_qualifiers(
                    &module,
                    modules.iter_present().last().map(|entry| entry.1),
                    &mut report,
                );
                modules[stage] = Some(module);
            }
            Err(Error::Shader(errors)) => report.merge(errors),
            Err(error) => return Err(error),
        }
    }
    let inputs = modules[Stage::Vertex].iter().flat_map(|module| resolve_vertex_inputs(module, &mut report)).collect();
    Ok(ResolvedStages { modules, parameters, inputs, warnings: report.into_result()? })
}

/// Compiles the entry point of each stage in `units`. `outputs_srgb` becomes [`Template::outputs_srgb`].
fn compile_stages(units: &PerStage<Option<&Unit>>, outputs_srgb: bool) -> Result<ShaderData> {
    let ResolvedStages { modules, parameters, inputs, warnings: mut report } =
        resolve_stages(units, |unit, stage| unit.compile(stage.default_entry(), stage))?;
    let (Some(vertex_module), Some(fragment_module)) = (&modules[Stage::Vertex], &modules[Stage::Fragment]) else {
        unreachable!("`units` has a vertex stage and a fragment stage")
    };
    let geometry_module = modules[Stage::Geometry].as_ref();
    let program = cg::link(vertex_module, geometry_module, fragment_module)?;
    report.merge(program.warnings);

    let iter_units = || units.iter_present().map(|(_, &unit)| unit);
    let name = collect_unique(iter_units().filter_map(|unit| unit.sources().names().next())).join(" + ");
    let file_names = iter_units().flat_map(|unit| unit.sources().names()).filter(|&name| name != LIGHTS_INCLUDE_NAME);
    let files = collect_unique(file_names).into_iter().map(PathBuf::from).collect();
    let has_usage = |varyings: &[Varying], usage| {
        varyings.iter().any(|varying| varying.semantic.is_some_and(|semantic| semantic.usage == usage))
    };
    let sources = collect_stages(program.vertex, program.geometry, program.fragment);
    let mut template = Template {
        input_primitive: geometry_module.and_then(|module| Some(module.geometry?.input)),
        parameters,
        inputs,
        color_outputs: program.colors,
        varying_count: geometry_module.unwrap_or(vertex_module).outputs.iter().map(count_varying_slots).sum(),
        clip_distance_mask: program.clip_distances,
        writes_point_size: program.point_size,
        reads_frag_coord: has_usage(&fragment_module.inputs, Usage::WindowPosition),
        writes_frag_depth: has_usage(&fragment_module.outputs, Usage::Depth),
        may_discard: fragment_module.may_discard,
        outputs_srgb,
        ..Template::new(name, sources)
    };
    for (stage, _) in modules.iter_present().filter(|(_, module)| module.calls_light_library()) {
        template.add_light_library(stage);
    }
    template.has_standard_position = geometry_module.is_none()
        && vertex_module.position_factors.as_ref().is_some_and(|factors| template.is_standard_position(factors));
    Ok(ShaderData { template: Arc::new(template), files, warnings: report })
}

fn resolve_parameter(module: &Module, uniform: &Uniform, report: &mut Report) -> Option<Parameter> {
    let binding = match convention::resolve_uniform(&uniform.path, &uniform.ty) {
        Ok(binding) => binding,
        // Panda3D does not bind such a global, so `inv_size = 0.5` must keep working.
        Err(_) if uniform.is_file_scope && uniform.default.is_some() => Binding::Input(uniform.path.as_str().into()),
        Err(error) => {
            report.push(&module.sources, &error.at(uniform.span));
            return None;
        }
    };
    if let Some(warning) = convention::check_space_spelling(&binding) {
        report.push(&module.sources, &warning.at(uniform.span));
    }
    Some(Parameter {
        ty: uniform.ty,
        default: uniform.default.as_deref().map(Arc::from),
        is_shadow_sampler: uniform.is_shadow_sampler,
        has_shadow_type: uniform.has_shadow_type,
        declaration: Some((module.sources.clone(), uniform.span)),
        ..Parameter::new(module.stage, &uniform.glsl_name, uniform.ty.element, binding)
    })
}

/// Reports the varying inputs of `module` that are named like shader inputs, unless `previous_module` writes them.
fn check_missing_uniform_qualifiers(module: &Module, previous_module: Option<&Module>, report: &mut Report) {
    for Varying { name, span, .. } in module.inputs.iter().filter(|input| input.is_used && input.name.starts_with("k_"))
    {
        if !previous_module.is_some_and(|previous| previous.outputs.iter().any(|output| output.name == *name)) {
            let error = Diagnostic::error(format!("`{name}` names a shader input, so it must be declared `uniform`"));
            report.push(&module.sources, &error.at(*span).help("add `uniform` before its type"));
        }
    }
}

fn resolve_vertex_inputs(module: &Module, report: &mut Report) -> Vec<VertexInput> {
    let mut inputs = Vec::new();
    for Varying { name, glsl_name, ty, semantic, span, .. } in module.inputs.iter().filter(|input| input.is_used) {
        let diagnostic = match (ty.element, ty.length) {
            (ElementType::Numeric(ty), None) if !ty.is_matrix() => {
                let source = convention::resolve_vertex_input(name, *semantic);
                inputs.push(VertexInput { glsl_name: glsl_name.clone(), ty, source });
                convention::check_column_spelling(name)
            }
            _ => Some(
                Diagnostic::error(format!("`{name}` is declared `{ty}`, but a vertex column is a scalar or a vector"))
                    .help("if it is the same for all vertices, declare it `uniform`"),
            ),
        };
        if let Some(diagnostic) = diagnostic {
            report.push(&module.sources, &diagnostic.at(*span));
        }
    }
    inputs
}

/// The number of four-component varyings that `output` occupies.
fn count_varying_slots(output: &Varying) -> u32 {
    let row_count = if let ElementType::Numeric(numeric) = output.ty.element { numeric.rows } else { 1 };
    u32::from(row_count) * output.ty.length.unwrap_or(1)
}

fn collect_unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen_names = FxHashSet::default();
    names.filter(|&name| seen_names.insert(name)).collect()
}
