//! The Cg compiler. `glslangValidator` must be on the path.
//!
//! The rendered output of translated shaders is mostly tested by the reference images of `parity`.

mod constants;
mod errors;
mod export;
mod geometry;
mod includes;
mod interface;
mod language;
mod mutation;
mod preprocessor;
mod runtime;
mod support;
