//! The shader generator: writes the template of a node that has no shader.
//!
//! A [`GeneratorInput`] is reduced to a [`ShaderKey`], and the template is a function of that key alone. The formulas
//! are GLSL functions in `shaders/generator`; the modules here emit the statements that call them. Lighting is in view
//! space, and per fragment unless it is constant across each triangle.
//!
//! # Adding a feature
//!
//! 1. Add to [`ShaderKey`] what changes the generated text. Values belong in uniforms, not in the key.
//! 2. Add a variant to `Uniform` or `VertexAttribute` for each new value, and a [`Library`](crate::shader::Library)
//!    for each new file of formulas.
//! 3. Emit statements through the `ShaderBuilder`. Its `use_*` methods return the GLSL name of a dependency and record
//!    it, so a program declares, fetches and interpolates only what it reads.

mod builder;
mod classic;
mod flat_shading;
mod fog;
mod generate;
mod input;
mod key;
mod lighting;
mod map_packing;
mod physical;
mod specular;
mod surface;
mod texture_combine;
mod texture_sampling;
mod transmission;
mod variables;

pub(crate) use flat_shading::has_lit_flat_normals;
pub(crate) use generate::generate_template;
pub(crate) use input::{GeneratorInput, LightKey, PassType, ShadowFilter, get_active_alpha_test};
pub(crate) use key::ShaderKey;
pub(crate) use map_packing::may_pack_maps;
