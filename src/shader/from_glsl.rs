//! The GLSL front end: parses the stages, adds a default for each missing one, and links them into a [`Template`].
//!
//! A host that wraps users' fragment shaders, as a toy does, describes its wrapper as a [`Dialect`] and calls
//! [`Shader::from_glsl_dialect`]. Every reachable uniform reads the shader input of its source name, whether the user or
//! the dialect declared it. [`glsl`](crate::glsl) lists the fixes that are applied to every source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::data::{Shader, ShaderData};
use super::glsl::{ParsedStage, bind_resources, bind_uniforms, generate_vertex_stage, link_stages};
use super::template::Template;
use crate::asset::column_name;
use crate::diagnostic::{Error, Report, Result};
use crate::glsl::{Dialect, Source, Storage};
use crate::interface::{PerStage, Stage};

/// The default fragment stage, which emulates the fixed-function pipeline.
const FIXED_FUNCTION_FRAGMENT: &str = "
uniform sampler2D p3d_Texture0;
void main() { gl_FragColor = gl_Color * texture(p3d_Texture0, gl_TexCoord[0].xy); }";

impl Shader {
    /// Compiles one GLSL source: a single stage, or several separated by marker lines. A missing vertex or fragment
    /// stage gets a default.
    ///
    /// `path` names the source in messages, and its extension selects the stage. It may include only files on the default
    /// search path; see also [`Loader::shader_from_bytes`](crate::Loader::shader_from_bytes).
    ///
    /// # Errors
    /// If the source has a syntax error or an undeclared name, or declares one of the engine's names with the wrong
    /// type. Other type errors are reported by the driver when the shader is first drawn.
    pub fn from_glsl(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_glsl_stages(&[Source::new(path, bytes)])
    }

    /// Compiles separate GLSL stages, in any order. A missing vertex or fragment stage gets a default.
    ///
    /// # Errors
    /// As for [`from_glsl`](Self::from_glsl), and if a stage occurs twice or has an input that the previous stage does
    /// not declare as an output.
    pub fn from_glsl_stages(sources: &[Source]) -> Result<Self> {
        Self::from_glsl_dialect(sources, &Dialect::default())
    }

    /// Like [`from_glsl_stages`](Self::from_glsl_stages), with the fragment stage in `dialect`.
    pub(crate) fn from_glsl_dialect(sources: &[Source], dialect: &Dialect) -> Result<Self> {
        compile_stages(sources, dialect).map(Self::from_prepared)
    }
}

/// Returns the stages in pipeline order. All are parsed before any failure is returned, to report every error at once.
fn parse_stages(sources: &[Source], dialect: &Dialect) -> Result<Vec<ParsedStage>> {
    let mut stages = Vec::new();
    let mut report = Report::default();
    let mut file_names = PerStage::<Option<&String>>::default();
    for file in sources {
        for (stage, source) in file.split_stages()? {
            if let Some(previous_name) = file_names[stage] {
                return Err(Error::Invalid(format!("`{previous_name}` and `{}` are both {stage} stages", file.name)));
            }
            file_names[stage] = Some(&file.name);
            let dialect = if stage == Stage::Fragment { *dialect } else { Dialect::default() };
            match ParsedStage::new(&source, stage, &dialect, true) {
                Ok(parsed_stage) => stages.push(parsed_stage),
                Err(Error::Shader(errors)) => report.merge(errors),
                Err(error) => return Err(error),
            }
        }
    }
    report.into_result()?;
    stages.sort_by_key(|parsed_stage| parsed_stage.unit.stage);
    let parse_default_stage =
        |stage, text: &str| ParsedStage::new(&Source::new("(default)", text), stage, &Dialect::default(), false);
    let first_stage = stages.first().ok_or_else(|| Error::Invalid("a shader needs at least one stage".into()))?;
    if let Some(name) = file_names[Stage::Compute] {
        let error =
            || Error::Invalid(format!("`{name}` is a compute stage, which cannot be combined with other stages"));
        return if stages.len() == 1 { Ok(stages) } else { Err(error()) };
    }
    if let (Some(name), None) = (file_names[Stage::TessControl], file_names[Stage::TessEvaluation]) {
        return Err(Error::Invalid(format!(
            "`{name}` is a tessellation control stage, which needs an evaluation stage"
        )));
    }
    if first_stage.unit.stage != Stage::Vertex {
        stages.insert(0, parse_default_stage(Stage::Vertex, &generate_vertex_stage(&first_stage.unit))?);
    }
    if file_names[Stage::Fragment].is_none() {
        stages.push(parse_default_stage(Stage::Fragment, FIXED_FUNCTION_FRAGMENT)?);
    }
    Ok(stages)
}

/// Whether the shader could have been written for SFML, and so gets SFML's conventions in a 2D layer. One that uses
/// `p3d_` names or reads mesh columns by name expects the engine's conventions.
fn is_sfml_compatible(stages: &[ParsedStage], dialect: &Dialect) -> bool {
    let uses_engine_names = |ParsedStage { unit, .. }: &ParsedStage| {
        let reads_named_column = unit.stage == Stage::Vertex
            && unit
                .iter_globals(Storage::In)
                .any(|(_, input, _)| input.is_reachable && !input.is_predeclared && input.name != column_name::VERTEX);
        reads_named_column
            || unit.symbol_table.declarations.iter().any(|declaration| declaration.name.starts_with("p3d_"))
    };
    dialect.prelude.is_empty()
        && !stages.iter().filter(|parsed_stage| parsed_stage.is_user_source).any(uses_engine_names)
}

fn compile_stages(sources: &[Source], dialect: &Dialect) -> Result<ShaderData> {
    let mut stages = parse_stages(sources, dialect)?;
    let file_names: Vec<&str> = sources.iter().map(|source| source.name.as_str()).collect();
    let mut template = Template::new(file_names.join(" + "), PerStage::default());
    template.outputs_srgb = dialect.outputs_srgb;

    let mut report = Report::default();
    link_stages(&mut stages, &mut template, &mut report);
    let is_sfml = is_sfml_compatible(&stages, dialect);
    for parsed_stage in &mut stages {
        bind_uniforms(parsed_stage, is_sfml, &mut template, &mut report);
        bind_resources(parsed_stage, &mut template, &mut report);
        if let Some(warning) = parsed_stage.unit.symbol_table.uninitialized_warning.take() {
            parsed_stage.unit.add_to_report(&mut report, warning);
        }
    }
    let warnings = report.into_result()?;

    let includes = stages.iter().flat_map(|parsed_stage| parsed_stage.unit.preprocessed.includes.iter().cloned());
    let mut files: Vec<PathBuf> = file_names.iter().map(PathBuf::from).chain(includes).collect();
    files.sort();
    files.dedup();
    let mut glsl_origins = PerStage::default();
    for parsed_stage in stages {
        let stage = parsed_stage.unit.stage;
        glsl_origins[stage] = Some(parsed_stage.write_to_template(&mut template));
    }
    // Occlusion culling must not remove a draw that has side effects.
    template.has_standard_position &= !template.resources.iter().any(|resource| resource.is_writable);
    template.glsl_origins = Some(Arc::new(glsl_origins));
    Ok(ShaderData { template: Arc::new(template), files, warnings })
}
