//! Exports a Cg shader as GLSL for Panda3D 1.10.
//!
//! Panda3D's GLSL path supplies other variables than its Cg path. `values` expresses each parameter in those,
//! `declarations` merges them over the stages, and `write` puts the text of a stage together.

mod declarations;
mod values;
mod write;

use std::path::Path;

use self::declarations::Declarations;
use self::values::Value;
use self::write::{StageInput, StageInterface};
use super::from_cg::{ResolvedStages, collect_stages, resolve_stages, select_stages};
use crate::cg::{self, ExternalNames, Module, Unit};
use crate::diagnostic::{Diagnostic, Error, Report, Result};
use crate::files::write_atomically;
use crate::interface::{PerStage, Stage};

/// A Cg shader as GLSL 330, which Panda3D 1.10 loads with `Shader.load(Shader.SL_GLSL, ...)`.
///
/// It reads the same shader inputs, textures and vertex columns as the Cg did.
/// [`Loader::export_shader`](crate::Loader::export_shader) exports files.
///
/// ```
/// use ailurus::shader::ExportedShader;
///
/// let source = "
///     float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {
///         return mul(mat_modelproj, vtx_position);
///     }
///     float4 fshader(uniform float4 tint) : COLOR { return saturate(tint); }";
///
/// let exported = ExportedShader::from_cg("flat.sha", source)?;
/// assert!(exported.vertex.contains("return p3d_ModelViewProjectionMatrix * p3d_Vertex;"));
/// assert!(exported.fragment.contains("uniform vec4 tint;"));
/// # Ok::<(), ailurus::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportedShader {
    /// The source of the vertex stage.
    pub vertex: String,
    /// The source of the geometry stage, if the shader has one.
    pub geometry: Option<String>,
    /// The source of the fragment stage.
    pub fragment: String,
    /// The compiler's warnings, and the parameters whose value may differ from that in Cg.
    pub warnings: Report,
}

impl ExportedShader {
    /// Exports Cg source that defines `vshader`, `fshader` and optionally `gshader`. `path` names it in messages.
    ///
    /// # Errors
    /// If the source is not valid Cg, or it reads a parameter that Panda3D cannot supply to GLSL.
    pub fn from_cg(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_units(&select_stages(&Unit::parse(path, bytes)?))
    }

    /// Exports the `vshader`, `gshader` and `fshader` of separate Cg files.
    ///
    /// # Errors
    /// As for [`from_cg`](Self::from_cg).
    pub fn from_cg_stages(vertex: &Unit, geometry: Option<&Unit>, fragment: &Unit) -> Result<Self> {
        Self::from_units(&collect_stages(vertex, geometry, fragment))
    }

    fn from_units(units: &PerStage<Option<&Unit>>) -> Result<Self> {
        let no_names = ExternalNames::default();
        let mut resolved =
            resolve_stages(units, |unit, stage| unit.compile_standalone(stage.default_entry(), stage, &no_names))?;
        let mut report = std::mem::take(&mut resolved.warnings);
        let mut uniforms = Declarations::new("uniform");
        let mut attributes = Declarations::new("in");
        let stage_inputs = collect_stage_inputs(&resolved, &mut uniforms, &mut attributes, &mut report);
        let mut report = report.into_result()?;

        let interfaces = PerStage::from_fn(|stage| StageInterface::new(&stage_inputs[stage], &uniforms, &attributes));
        let external_names = PerStage::from_fn(|stage| interfaces[stage].collect_external_names());
        let stages: Vec<(&Unit, Module)> =
            units.iter_present().filter_map(|(stage, &unit)| Some((unit, resolved.modules[stage].take()?))).collect();
        let mut sources = PerStage::<Option<String>>::default();
        for linked_stage in cg::link_standalone(&stages, external_names, &mut report)? {
            let stage = linked_stage.module.stage;
            sources[stage] = Some(interfaces[stage].write_stage(&linked_stage, &mut report));
        }
        Ok(Self {
            vertex: sources[Stage::Vertex].take().unwrap_or_default(),
            geometry: sources[Stage::Geometry].take(),
            fragment: sources[Stage::Fragment].take().unwrap_or_default(),
            warnings: report.into_result()?,
        })
    }

    /// Writes `NAME.vert`, `NAME.frag` and, if there is one, `NAME.geom` to `directory`, which is created if necessary.
    /// Each file is replaced atomically.
    ///
    /// # Errors
    /// If the directory cannot be created, or a file cannot be written.
    pub fn write_files(&self, directory: impl AsRef<Path>, name: impl AsRef<Path>) -> Result<()> {
        let directory = directory.as_ref();
        std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
        self.iter_files().try_for_each(|(extension, source)| {
            let path = directory.join(&name).with_added_extension(extension);
            write_atomically(&path, source.as_bytes()).map_err(|cause| Error::io(&path, cause))
        })
    }

    /// Iterates over the stages, each as its conventional file extension and its source.
    pub fn iter_files(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let files = [("vert", Some(&self.vertex)), ("geom", self.geometry.as_ref()), ("frag", Some(&self.fragment))];
        files.into_iter().filter_map(|(extension, source)| Some((extension, source?.as_str())))
    }
}

/// Finds the value of every uniform and vertex input, and declares the variables that those values read.
fn collect_stage_inputs(
    resolved: &ResolvedStages,
    uniforms: &mut Declarations,
    attributes: &mut Declarations,
    report: &mut Report,
) -> PerStage<Vec<StageInput>> {
    let mut stage_inputs = PerStage::<Vec<StageInput>>::default();
    for (stage, module) in resolved.modules.iter_present() {
        let mut add_stage_input =
            |value: Result<Value, Box<Diagnostic>>, stage_input: StageInput, declarations: &mut Declarations| {
                let declared_value = value.and_then(|value| {
                    value.variables.iter().try_for_each(|variable| declarations.insert(variable))?;
                    Ok(value)
                });
                match declared_value {
                    Ok(mut value) => {
                        if let Some(warning) = value.warning.take() {
                            report.push(&module.sources, &warning.at(stage_input.span));
                        }
                        stage_inputs[stage].push(StageInput { value, ..stage_input });
                    }
                    Err(error) => report.push(&module.sources, &error.at(stage_input.span)),
                }
            };
        let parameters = resolved.parameters.iter().filter(|parameter| parameter.stage == stage);
        for (index, (uniform, parameter)) in module.uniforms.iter().zip(parameters).enumerate() {
            let value = values::find_uniform_value(uniform, parameter, &resolved.parameters);
            add_stage_input(value, StageInput::from_uniform(index, uniform), uniforms);
        }
        if stage == Stage::Vertex {
            let used_inputs = module.inputs.iter().enumerate().filter(|(_, input)| input.is_used);
            for ((index, varying), input) in used_inputs.zip(&resolved.inputs) {
                let value = values::find_vertex_value(&varying.name, input);
                add_stage_input(value, StageInput::from_vertex_input(index, varying), attributes);
            }
        }
    }
    stage_inputs
}
