//! The form in which every shader reaches the linker, whether generated or written in Cg or GLSL.
//!
//! Each stage is GLSL 330 without a `#version` line. It defines [`ENTRY_POINT`], declares its own varyings, and reads
//! its parameters and vertex inputs as globals that it does not declare. The fragment stage declares the
//! [`COLOR_OUTPUTS`] that it writes, and the geometry stage calls [`BEFORE_EMIT`] before each `EmitVertex()`.
//!
//! [`ENTRY_POINT`]: crate::interface::names::ENTRY_POINT
//! [`COLOR_OUTPUTS`]: crate::interface::names::COLOR_OUTPUTS
//! [`BEFORE_EMIT`]: crate::interface::names::BEFORE_EMIT

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use super::binding::{Binding, MatrixPart, Space};
use super::resource::ResourceParameter;
use super::vertex_source::VertexSource;
use crate::asset::{SampleType, column_name};
use crate::diagnostic::{Diagnostic, Report, Sources, Span};
use crate::glsl::LineMap;
use crate::interface::names::SHADOW_ATLAS;
use crate::interface::{
    ElementType, NumericType, PerStage, Primitive, SamplerType, ScalarType, ShaderFeatures, Stage, Type,
};

/// A shader that is not yet specialised for a mesh layout, a render state and an instancing mode.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// Unique within the process.
    pub id: u64,
    pub name: String,
    /// The GLSL of each stage that the shader has. It has a compute stage alone, or a vertex and a fragment stage.
    pub sources: PerStage<Option<String>>,
    /// The input primitive of the geometry stage, if there is one.
    pub input_primitive: Option<Primitive>,
    /// The uniforms that are read, once for each stage that reads them.
    pub parameters: Vec<Parameter>,
    /// The buffers and images that are accessed, once for each stage that accesses them.
    pub resources: Vec<ResourceParameter>,
    pub inputs: Vec<VertexInput>,
    /// The locations of the declared colour outputs, ascending.
    pub color_outputs: Vec<u32>,
    /// An upper bound on the four-component varyings that the fragment stage reads.
    pub varying_count: u32,
    /// Bit N is set if `gl_ClipDistance[N]` is written.
    pub clip_distance_mask: u32,
    pub writes_point_size: bool,
    pub reads_frag_coord: bool,
    pub writes_frag_depth: bool,
    /// Whether it iterates over the lights of the light buffer.
    pub reads_light_clusters: bool,
    /// `false` only if the fragment stage is known to contain no `discard`.
    pub may_discard: bool,
    /// `true` only if each vertex is known to be drawn at its position in the mesh, transformed to clip space.
    pub has_standard_position: bool,
    /// Whether alpha is used only by the alpha test, and is set to 1 afterwards.
    pub forces_opaque: bool,
    /// Whether its first colour output is known to be sRGB-encoded, so that a linear pass must convert it.
    pub outputs_srgb: bool,
    /// The origin of each stage, if the shader was written in GLSL.
    pub glsl_origins: Option<Arc<PerStage<Option<GlslOrigin>>>>,
    /// The number of components in each emitted vertex, if the geometry stage does not declare `max_vertices`.
    pub unbounded_vertex_components: Option<u32>,
    /// The primitive that the linker's geometry stage turns into thick lines or points, if it has added one.
    pub expanded_primitive: Option<Primitive>,
}

/// What a stage keeps of the GLSL source that it was rewritten from.
#[derive(Debug)]
pub(crate) struct GlslOrigin {
    /// The version that the source declares.
    pub version: u32,
    /// Its `#extension` lines.
    pub extension_directives: String,
    /// `None` for a default stage, which has no user source.
    pub line_map: Option<LineMap>,
}

fn allocate_template_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

impl Template {
    /// A template without parameters or vertex inputs that writes one colour output.
    pub fn new(name: impl Into<String>, sources: PerStage<Option<String>>) -> Self {
        Self {
            id: allocate_template_id(),
            name: name.into(),
            sources,
            input_primitive: None,
            parameters: Vec::new(),
            resources: Vec::new(),
            inputs: Vec::new(),
            color_outputs: vec![0],
            varying_count: 0,
            clip_distance_mask: 0,
            writes_point_size: false,
            reads_frag_coord: false,
            writes_frag_depth: false,
            reads_light_clusters: false,
            may_discard: true,
            has_standard_position: false,
            forces_opaque: false,
            outputs_srgb: false,
            glsl_origins: None,
            unbounded_vertex_components: None,
            expanded_primitive: None,
        }
    }

    /// A copy with an id of its own, which may be edited.
    pub fn to_variant(&self) -> Self {
        Self { id: allocate_template_id(), ..self.clone() }
    }

    pub fn has_stage(&self, stage: Stage) -> bool {
        self.sources[stage].is_some()
    }

    /// The stage whose `gl_Position` is rasterised.
    pub fn get_position_stage(&self) -> Stage {
        [Stage::Geometry, Stage::TessEvaluation]
            .into_iter()
            .find(|&stage| self.has_stage(stage))
            .unwrap_or(Stage::Vertex)
    }

    /// What `stage` needs beyond OpenGL 3.3.
    pub fn collect_features(&self, stage: Stage) -> ShaderFeatures {
        let resources = self.resources.iter().filter(|resource| resource.stage == stage);
        resources
            .map(|resource| resource.ty.get_required_features())
            .fold(ShaderFeatures::from_stage(stage), ShaderFeatures::union)
    }

    /// Whether the product of the vertex-stage variables with these GLSL names takes the vertex column from model space
    /// to clip space.
    pub fn is_standard_position(&self, factors: &[impl AsRef<str>]) -> bool {
        let Some((point, matrices)) = factors.split_last() else { return false };
        let is_vertex_column = |input: &VertexInput| {
            input.glsl_name == point.as_ref() && input.source == VertexSource::Column(column_name::VERTEX.into())
        };
        let output_space = matrices.iter().try_rfold(&Space::Model, |space, name| {
            let mut parameters = self.parameters.iter().filter(|parameter| parameter.stage == Stage::Vertex);
            let parameter = parameters.find(|parameter| parameter.glsl_name == name.as_ref())?;
            let Binding::Transform { from, to, part: MatrixPart::Whole } = &parameter.binding else { return None };
            (from == space && parameter.ty.element == Parameter::matrix_type(4)).then_some(to)
        });
        output_space == Some(&Space::CLIP) && self.inputs.iter().any(is_vertex_column)
    }
}

/// A uniform as one stage reads it.
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub stage: Stage,
    /// The global that the stage's source reads.
    pub glsl_name: String,
    pub ty: Type,
    pub binding: Binding,
    /// The value when no shader input is set: components by element and row, then zeros. With `None`, a missing or too
    /// short input is an error. A sampler with a default reads white, unless it `is_declared_in_source`.
    pub default: Option<Arc<[f64]>>,
    /// Whether a sampler is declared as a shadow sampler when its texture has depth comparison enabled.
    pub is_shadow_sampler: bool,
    /// What a sampler reads.
    pub sample_type: SampleType,
    /// Whether any depth texture counts as having depth comparison enabled, because the sampler's Cg type asks for it.
    pub has_shadow_type: bool,
    /// The span of the user's declaration.
    pub declaration: Option<(Arc<Sources>, Span)>,
    /// Whether the stage's source declares it as a uniform, as GLSL does with samplers. `glsl_name` is then a path, and
    /// `is_shadow_sampler` is unconditional. Without an input, such a sampler reads the node's texture, as in OpenGL.
    pub is_declared_in_source: bool,
    /// The subscript that `glsl_name` ends with, if it is an element of an array that the source declares.
    pub array_index: Option<u32>,
    /// Whether, in a 2D layer, a sampler has the top row of a loaded image at v = 0, as in SFML.
    pub has_top_left_origin: bool,
    /// If set, a missing input is logged as a warning, once.
    pub missing_input_warning: Option<Arc<Once>>,
}

impl Parameter {
    /// The sampler that [`Library::ShadowAtlas`](super::Library::ShadowAtlas) declares.
    pub fn from_shadow_atlas(stage: Stage) -> Self {
        let parameter = Self::new(stage, SHADOW_ATLAS, ElementType::Sampler(SamplerType::D2), Binding::ShadowAtlas);
        Self { is_shadow_sampler: true, is_declared_in_source: true, ..parameter }
    }

    /// A parameter that is not an array and has no user declaration.
    pub fn new(stage: Stage, glsl_name: impl Into<String>, element: ElementType, binding: Binding) -> Self {
        Self {
            stage,
            glsl_name: glsl_name.into(),
            ty: Type { element, length: None },
            binding,
            default: None,
            is_shadow_sampler: false,
            sample_type: SampleType::Float,
            has_shadow_type: false,
            declaration: None,
            is_declared_in_source: false,
            array_index: None,
            has_top_left_origin: false,
            missing_input_warning: None,
        }
    }

    /// The type of a float scalar or vector.
    pub const fn vector_type(component_count: u8) -> ElementType {
        ElementType::Numeric(NumericType::vector(ScalarType::Float, component_count))
    }

    /// The type of a square float matrix.
    pub const fn matrix_type(dimension: u8) -> ElementType {
        ElementType::Numeric(NumericType { scalar: ScalarType::Float, rows: dimension, columns: dimension })
    }

    /// Renders `diagnostic` with the declaration underlined.
    pub fn create_report(&self, diagnostic: Diagnostic) -> Report {
        match &self.declaration {
            Some((sources, span)) => Report::new(sources, [&diagnostic.at(*span)]),
            None => Report::new(&Sources::default(), [&diagnostic]),
        }
    }
}

/// A scalar or a vector that the vertex stage reads from the mesh.
#[derive(Clone, Debug)]
pub(crate) struct VertexInput {
    /// The global that the stage's source reads.
    pub glsl_name: String,
    pub ty: NumericType,
    pub source: VertexSource,
}

impl VertexInput {
    pub fn new_float(glsl_name: impl Into<String>, component_count: u8, source: VertexSource) -> Self {
        Self { glsl_name: glsl_name.into(), ty: NumericType::vector(ScalarType::Float, component_count), source }
    }
}
