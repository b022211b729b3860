//! Shaders as users write them, with every parameter name resolved to a binding.
//!
//! A front end turns source text into a `Template`: GLSL whose parameters and vertex inputs are globals that the linker
//! assigns. Every check that needs no scene runs here, at load time and without OpenGL.

mod binding;
mod convention;
mod data;
mod export;
mod from_cg;
mod from_glsl;
mod glsl;
mod library;
mod light_access;
mod resource;
mod stage_set;
mod template;
mod vertex_source;

pub use binding::LightKind;
pub(crate) use binding::{
    Binding, LightMember, LightRef, LightValue, MatrixPart, Space, SpaceKind, StageRole, StateValue,
};
pub(crate) use convention::suggest_conventional_name;
pub use data::{Shader, ShaderData};
pub use export::ExportedShader;
pub(crate) use library::{Library, LibrarySet};
pub(crate) use light_access::LightAccess;
pub(crate) use resource::{ImageType, ResourceParameter, ResourceType};
pub(crate) use stage_set::StageSet;
pub(crate) use template::{GlslOrigin, Parameter, Template, VertexInput};
pub(crate) use vertex_source::{ColumnSource, StageColumn, VertexSource, find_column};
