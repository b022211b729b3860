//! Computes the values of a program's uniforms and samplers.
//!
//! [`Bindings::resolve`] does everything that depends on a state's structure: it finds the attributes, nodes and
//! textures that the program reads, and reports what is missing. Only arithmetic is left for each submission.

mod bindings;
mod context;
mod lights;
mod resolve;
mod resources;
mod spaces;
mod texture_source;
mod uniform_source;
mod value;

pub(super) use bindings::{Bindings, UniformValues};
pub(super) use context::BindContext;
pub(super) use resolve::is_sampled_flipped;
pub(crate) use resources::ResourceBinding;
