//! Limits of the Cg compiler, most of which also apply to GLSL. They bound the time, memory and stack space that
//! compiling a source can use.

/// Source size in bytes, counting a file each time that it is included.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// Nesting depth of `#include` directives.
pub const MAX_INCLUDE_DEPTH: usize = 64;
/// Length of an identifier or numeric literal in bytes, as in GLSL ES.
pub const MAX_TOKEN_LENGTH: usize = 1024;
/// Total tokens produced by macro expansion, including intermediate steps. A long token counts as several.
pub const MAX_MACRO_TOKENS: usize = 2_000_000;
/// Parameters of one macro, as in C.
pub const MAX_MACRO_PARAMETERS: usize = 127;
/// Nesting depth of brackets, blocks, unary operators and macro invocations.
pub const MAX_NESTING_DEPTH: usize = 128;
/// Depth of an expression tree. A sum of N terms has a depth of N.
pub const MAX_EXPRESSION_DEPTH: usize = 2048;
/// Scalar components in one array or struct.
pub const MAX_TYPE_COMPONENTS: u32 = 65_536;
/// Members of one struct, including those of nested structs.
pub const MAX_STRUCT_MEMBERS: u32 = 1024;
/// Nesting depth of arrays and structs in one type.
pub const MAX_TYPE_DEPTH: u32 = 32;
/// Parameters of one function.
pub const MAX_FUNCTION_PARAMETERS: usize = 256;
/// Overloads of one name, and specializations of one function with unsized or interface parameters.
pub const MAX_OVERLOADS: usize = 256;
/// Uniforms and varyings that one entry point references, counting each struct member.
pub const MAX_INTERFACE_VARIABLES: usize = 16_384;
/// Inputs and outputs that one GLSL stage declares.
pub const MAX_GLSL_VARYINGS: usize = 1024;
/// Qualifier and array-bracket tokens before the names in one GLSL declaration. The output repeats them for each name.
pub const MAX_GLSL_QUALIFIER_TOKENS: usize = 128;
/// Vertices that one geometry shader invocation emits. This is OpenGL's guaranteed minimum.
pub const MAX_GEOMETRY_VERTICES: u32 = 256;
/// Samplers that one entry point may read.
pub const MAX_SAMPLERS: usize = 64;
/// Operations and operands in a type-checked file. An operation on a struct counts once per member, and a diagnostic
/// once per character of its message.
pub const MAX_OPERATIONS: usize = 16_000_000;
/// Errors reported by one compilation. The same limit applies separately to warnings.
pub const MAX_DIAGNOSTICS: usize = crate::diagnostic::Report::MAX_PER_SEVERITY;

/// OpenGL's guaranteed minimum for `GL_MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS`.
const MAX_GEOMETRY_OUTPUT_COMPONENTS: u32 = 1024;

/// Returns the largest `max_vertices` that every driver accepts for vertices of `components_per_vertex` components.
pub(crate) fn compute_max_output_vertices(components_per_vertex: u32) -> u32 {
    (MAX_GEOMETRY_OUTPUT_COMPONENTS / components_per_vertex.max(1)).clamp(1, MAX_GEOMETRY_VERTICES)
}
