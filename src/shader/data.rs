//! The shader asset.

use std::path::PathBuf;
use std::sync::Arc;

use super::template::Template;
use crate::asset::{Asset, AssetData};
use crate::diagnostic::Report;
use crate::interface::Stage;

/// A shared, replaceable shader. [`Loader`](crate::Loader) loads them from files.
///
/// ```
/// use ailurus::prelude::*;
///
/// let source = "
///     float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {
///         return mul(mat_modelproj, vtx_position);
///     }
///     float4 fshader(uniform float4 attr_colour) : COLOR { return attr_colour; }";
///
/// let error = Shader::from_cg("flat.cg", source).unwrap_err();
/// assert!(error.to_string().contains("did you mean `attr_color`?"));
/// Shader::from_cg("flat.cg", source.replace("colour", "color"))?;
/// # Ok::<(), Error>(())
/// ```
pub type Shader = Asset<ShaderData>;

/// The contents of a [`Shader`].
#[derive(Debug)]
pub struct ShaderData {
    pub(crate) template: Arc<Template>,
    pub(super) files: Vec<PathBuf>,
    pub(super) warnings: Report,
}

impl AssetData for ShaderData {}

impl Shader {
    /// A built-in shader, which has no source files.
    pub(crate) fn from_template(template: Template) -> Self {
        Self::from_prepared(ShaderData { template: Arc::new(template), files: Vec::new(), warnings: Report::default() })
    }
}

impl ShaderData {
    /// The name used in messages.
    pub fn name(&self) -> &str {
        &self.template.name
    }

    /// Whether it is a compute shader, which is dispatched instead of drawing meshes.
    pub fn is_compute(&self) -> bool {
        self.template.has_stage(Stage::Compute)
    }

    /// Its source files, with their includes.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether it was written in GLSL, whose types only the driver checks.
    pub fn is_glsl(&self) -> bool {
        self.template.glsl_origins.is_some()
    }

    /// The warnings from compiling it.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }
}
