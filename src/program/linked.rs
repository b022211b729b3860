//! A linked program: GLSL that is ready for the driver, and the values that a draw must supply.

use std::sync::Arc;

use super::descriptor::InstancingMode;
use super::instance_layout::InstanceField;
use crate::asset::TextureKind;
use crate::interface::{PerStage, Primitive, ShaderFeatures};
use crate::shader::{GlslOrigin, Parameter, ResourceParameter};

/// An OpenGL uniform: a scalar, a vector or a matrix, or an array of them.
#[derive(Clone, Debug)]
pub(crate) struct Uniform {
    pub name: String,
    /// The number of elements, if it is an array.
    pub length: Option<u32>,
    /// The index of its first row in the uniform data of a draw.
    pub first_row: usize,
    pub parameter: Parameter,
}

/// An OpenGL sampler uniform.
#[derive(Clone, Debug)]
pub(crate) struct SamplerUniform {
    pub name: String,
    pub kind: TextureKind,
    pub is_shadow_sampler: bool,
    /// If it reads a layer of an array in place of a 2D texture, its index in the descriptor's `layered_keys`.
    pub layer_position: Option<usize>,
    pub parameter: Parameter,
}

/// The GLSL of every stage, with its uniforms and instance fields.
#[derive(Debug)]
pub(crate) struct Program {
    /// Unique within the process.
    pub id: u64,
    /// The shader's name in messages.
    pub name: String,
    /// The complete source of each stage that the program has.
    pub sources: PerStage<Option<String>>,
    /// The descriptor's mode, or `Single` if the shader cannot be batched in that mode.
    pub instancing_mode: InstancingMode,
    /// Whether one call can draw several commands. If not, each needs its own values of
    /// [`FIRST_INSTANCE`](crate::interface::names::FIRST_INSTANCE) and the other per-mesh uniforms.
    pub supports_multi_draw: bool,
    /// Whether it expects the layout of instance offsets for nodes that have an instance count.
    pub has_instance_count: bool,
    /// What each node's instance data holds after its model matrix, in order.
    pub instance_fields: Vec<InstanceField>,
    /// The number of rows of layers, four to a row, that follow those fields.
    pub layer_row_count: usize,
    pub uniforms: Vec<Uniform>,
    pub samplers: Vec<SamplerUniform>,
    /// Its buffers and images, each once.
    pub resources: Vec<ResourceParameter>,
    /// What it needs beyond OpenGL 3.3.
    pub features: ShaderFeatures,
    /// Bit N is set if `gl_ClipDistance[N]` is written.
    pub clip_distance_mask: u32,
    pub writes_point_size: bool,
    /// The primitive that its geometry stage turns into triangles, because the driver cannot draw it so thick.
    pub expanded_primitive: Option<Primitive>,
    /// Whether it iterates over the lights of the light buffer.
    pub reads_light_clusters: bool,
    /// Whether it draws into shadow maps, and therefore must not sample them.
    pub ignores_shadows: bool,
    /// Whether it keeps only the fragments within [`Binding::AlphaRange`](crate::shader::Binding::AlphaRange).
    pub has_alpha_range: bool,
    /// Whether it samples [`Binding::Backdrop`](crate::shader::Binding::Backdrop).
    pub samples_backdrop: bool,
    /// Whether it samples a copy of the depth buffer.
    pub samples_scene_depth: bool,
    /// The origin of each stage, if the shader was written in GLSL.
    pub glsl_origins: Option<Arc<PerStage<Option<GlslOrigin>>>>,
}

impl Program {
    pub fn is_compute(&self) -> bool {
        self.features.contains(ShaderFeatures::COMPUTE)
    }
}
