//! The Cg compiler, which translates NVIDIA's Cg to GLSL 330 core. It is independent of the scene graph.
//!
//! [`translate`] returns one standalone shader, and a [`Unit`] translates several entry points from one parse. To
//! render with Cg, see [`Shader`](crate::shader::Shader).

// Each file is preprocessed and parsed to an `ast` once. For each entry point, `check` lowers the `ast` to the typed
// `ir`, `flow` computes reachability and liveness, `emit` generates the functions, and `link` generates the varyings
// around them. `syntax::limits` bounds every pass.

mod ast;
mod check;
mod emit;
mod flow;
mod fold;
mod ir;
mod library;
mod link;
mod module;
mod parse;
mod position;
mod standalone;
mod type_table;
mod types;
mod unit;
mod varyings;
mod vertices;

use std::path::Path;

pub use crate::interface::Stage;
pub use crate::syntax::{Includes, limits};
pub(crate) use emit::ExternalNames;
pub(crate) use standalone::{StandaloneStage, link_standalone};
pub use unit::Unit;
// For the engine's linker and the compiler's tests; `link` documents the contract. It may change in any release.
#[doc(hidden)]
pub use {
    crate::interface::{
        ElementType, GeometryLayout, Interpolation, NumericType, Primitive, SamplerType, ScalarType, Semantic, Type,
        Uniform, Usage, Varying,
    },
    link::{Program, link},
    module::Module,
};

use crate::diagnostic::Result;

/// Translates one entry point of `bytes` to a standalone GLSL 330 shader. It is parsed as by [`Unit::parse`].
///
/// ```
/// use ailurus::cg::{Stage, translate};
///
/// let source = "float4 main(float2 uv : TEXCOORD0) : COLOR { return frac(uv.xyxy * 4); }";
/// let glsl = translate("stripes.cg", source, "main", Stage::Fragment)?;
/// assert!(glsl.contains("return fract(uv.xyxy * 4.0);"));
/// # Ok::<(), ailurus::Error>(())
/// ```
pub fn translate(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>, entry: &str, stage: Stage) -> Result<String> {
    Unit::parse(path, bytes)?.translate(entry, stage)
}
