//! Rewrites GLSL of any version for a core-profile context. This module does not depend on the scene graph.
//!
//! [`Shader::from_glsl`](crate::shader::Shader::from_glsl) compiles [`Source`]s. The rewriter operates on tokens: it
//! checks the grammar and resolves names, but does not check types. It reports syntax errors and undeclared identifiers
//! without OpenGL. Type errors are left to the driver, whose log is mapped back to the original source lines.

// `source` splits a file into stages, and `preprocess` preprocesses one stage together with its predeclared built-ins.
// `parse` resolves names and records token replacements, and `write` emits the declarations reachable from `main`.
//
// The same transformations apply to every stage, whatever its version:
//
// - User identifiers that a later GLSL version reserves are renamed, and legacy texture functions are modernized.
// - Compatibility-profile built-ins are predeclared by the files in `shaders/glsl`.
// - Uninitialized variables and `out` parameters are zero-initialized, as in WebGL.
// - `precision` statements are removed, as is the `const` of a variable with a non-constant initializer.
// - Global initializers that read a uniform run at the start of `main`, after the uniform has been loaded.
//
// Differences between hosts are described by a `Dialect`, which is plain data.

mod built_in_overloads;
mod dialect;
mod driver_log;
mod keywords;
mod parse;
mod position;
mod preprocess;
mod source;
mod source_map;
mod symbol_table;
mod unit;
mod write;

pub(crate) use self::dialect::Dialect;
pub(crate) use self::driver_log::{LineMap, translate_driver_log};
pub(crate) use self::keywords::{is_built_in_function, is_keyword, parse_numeric_type};
pub use self::source::Source;
pub(crate) use self::source::infer_stage_from_extension;
pub(crate) use self::symbol_table::{
    ArrayLength, Declaration, DeclarationId, Storage, SymbolKind, Type, TypeName, Variable,
};
pub(crate) use self::unit::TranslationUnit;
pub(crate) use self::write::DeclarationOverride;
pub use crate::interface::Stage;
