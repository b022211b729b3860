//! The contract between shaders and the renderer: stages, shader types, semantics, reserved names and the target.

mod features;
pub(crate) mod names;
mod semantic;
mod stage;
mod target;
mod types;
mod variables;

pub(crate) use features::ShaderFeatures;
pub use semantic::{Interpolation, Semantic, Usage};
pub(crate) use stage::PerStage;
pub use stage::Stage;
pub(crate) use target::ShaderTarget;
pub use types::{ElementType, NumericType, SamplerType, ScalarType, Type};
pub use variables::{GeometryLayout, Primitive, Uniform, Varying};
