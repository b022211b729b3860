//! Shared by the Cg and GLSL front ends: lexer, interned symbols, token cursor, operators, preprocessor and limits.

pub(crate) mod cursor;
mod include;
pub(crate) mod lex;
pub mod limits;
pub(crate) mod operator;
pub(crate) mod preprocess;
pub(crate) mod symbol;

pub use include::Includes;
pub(crate) use include::{IncludeReader, IncludeScope, IncludedFile, LIGHTS_INCLUDE_NAME, read_include};
