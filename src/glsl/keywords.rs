//! Tables of GLSL's keywords and built-in names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::interface::{NumericType, ScalarType, Stage};

/// The syntactic role of a reserved word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WordClass {
    /// A statement keyword or a boolean literal.
    Keyword,
    Qualifier,
    Type,
    /// Reserved for future use.
    Reserved,
    Function,
}

/// The class of a reserved word, and the GLSL version that introduced it.
#[derive(Clone, Copy, Debug)]
pub(super) struct WordInfo {
    pub class: WordClass,
    pub min_version: u32,
}

/// Each row has a class, a minimum version and a space-separated list of words.
const RESERVED_WORDS: &[(WordClass, u32, &str)] = &[
    (WordClass::Keyword, 110, "break continue discard do else false for if return struct true while"),
    (WordClass::Keyword, 130, "case default switch precision"),
    (WordClass::Qualifier, 110, "attribute const in inout out uniform varying"),
    (WordClass::Qualifier, 130, "centroid invariant flat smooth noperspective layout lowp mediump highp"),
    (WordClass::Qualifier, 400, "sample patch precise buffer shared coherent volatile restrict readonly writeonly"),
    (WordClass::Type, 110, "void bool int float vec2 vec3 vec4 ivec2 ivec3 ivec4 bvec2 bvec3 bvec4 mat2 mat3 mat4"),
    (WordClass::Type, 120, "mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4"),
    (WordClass::Type, 130, "uint uvec2 uvec3 uvec4"),
    (WordClass::Type, 400, "double dvec2 dvec3 dvec4 dmat2 dmat3 dmat4 atomic_uint"),
    (
        WordClass::Reserved,
        130,
        "active asm cast class common enum extern external filter fixed fvec2 fvec3 fvec4 goto half hvec2 hvec3 hvec4 \
         inline input interface long namespace noinline output packed partition public resource row_major short sizeof \
         static subroutine superp template this typedef union unsigned using noise1 noise2 noise3 noise4",
    ),
    (
        WordClass::Function,
        110,
        "abs acos all any asin atan ceil clamp cos cross dFdx dFdy degrees distance dot equal exp exp2 faceforward floor \
         fract fwidth greaterThan greaterThanEqual inversesqrt length lessThan lessThanEqual log log2 matrixCompMult max \
         min mix mod normalize not notEqual pow radians reflect refract sign sin smoothstep sqrt step tan",
    ),
    (WordClass::Function, 120, "outerProduct transpose"),
    (
        WordClass::Function,
        130,
        "acosh asinh atanh cosh isinf isnan modf round roundEven sinh tanh texelFetch texelFetchOffset texture \
         textureGrad textureGradOffset textureLod textureLodOffset textureOffset textureProj textureProjGrad \
         textureProjGradOffset textureProjLod textureProjLodOffset textureProjOffset textureSize trunc",
    ),
    (WordClass::Function, 150, "determinant inverse EmitVertex EndPrimitive"),
    (WordClass::Function, 300, "floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat"),
    (
        WordClass::Function,
        400,
        "bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB fma frexp ldexp textureGather \
         textureQueryLod packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8",
    ),
];

/// The suffixes of `sampler` and `image` type names.
const SAMPLER_DIMENSIONS: &str = "1D 2D 3D Cube 2DRect 1DArray 2DArray CubeArray Buffer 2DMS 2DMSArray";

/// Looks up `word` among the keywords, built-in types and built-in functions of all GLSL versions.
pub(super) fn classify_word(word: &str) -> Option<WordInfo> {
    static INFO_BY_WORD: LazyLock<FxHashMap<&str, WordInfo>> = LazyLock::new(|| {
        RESERVED_WORDS
            .iter()
            .flat_map(|&(class, min_version, words)| {
                words.split(' ').map(move |word| (word, WordInfo { class, min_version }))
            })
            .collect()
    });
    let classify_opaque_type = || {
        let prefixes = ["sampler", "isampler", "usampler", "image", "iimage", "uimage"];
        let suffix = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?.trim_end_matches("Shadow");
        let is_opaque_type = SAMPLER_DIMENSIONS.split(' ').any(|dimension| dimension == suffix);
        is_opaque_type.then_some(WordInfo { class: WordClass::Type, min_version: 130 })
    };
    INFO_BY_WORD.get(word).copied().or_else(classify_opaque_type)
}

/// Whether GLSL 330 forbids `word` as the name of a variable.
pub(crate) fn is_keyword(word: &str) -> bool {
    classify_word(word).is_some_and(|info| match info.class {
        WordClass::Function => false,
        WordClass::Qualifier => info.min_version <= 330 || word == "volatile",
        // `noise1` and the like are unsupported functions, not keywords.
        _ => !word.starts_with("noise"),
    })
}

/// Whether `word` is a built-in function, which a global of that name would hide.
pub(crate) fn is_built_in_function(word: &str) -> bool {
    classify_word(word).is_some_and(|info| info.class == WordClass::Function)
}

/// Iterates over the words of `class`, as candidates for spelling suggestions.
pub(super) fn iter_words<'a>(class: WordClass) -> impl Iterator<Item = &'a str> {
    RESERVED_WORDS.iter().filter(move |(row_class, ..)| *row_class == class).flat_map(|(.., words)| words.split(' '))
}

/// Iterates over the core-profile built-in variables of `stage`.
pub(super) fn iter_built_in_variables<'a>(stage: Stage) -> impl Iterator<Item = &'a str> {
    let names = match stage {
        Stage::Vertex => "gl_Position gl_PointSize gl_ClipDistance gl_DepthRange",
        Stage::TessControl | Stage::TessEvaluation => {
            "gl_Position gl_PointSize gl_ClipDistance gl_DepthRange gl_in gl_PatchVerticesIn gl_PrimitiveID \
             gl_TessLevelOuter gl_TessLevelInner"
        }
        Stage::Compute => "gl_NumWorkGroups gl_WorkGroupSize gl_WorkGroupID gl_GlobalInvocationID gl_LocalInvocationID",
        Stage::Geometry => {
            "gl_Position gl_PointSize gl_ClipDistance gl_DepthRange gl_in gl_PrimitiveIDIn gl_PrimitiveID gl_Layer"
        }
        Stage::Fragment => {
            "gl_FragCoord gl_FrontFacing gl_FragDepth gl_PointCoord gl_PrimitiveID gl_ClipDistance gl_DepthRange"
        }
    };
    names.split(' ')
}

/// Returns the core-profile name of a legacy texture function, such as `textureProjLod` for `texture2DProjLodEXT`.
pub(super) fn modernize_texture_function(name: &str) -> Option<String> {
    let name = name.strip_suffix("EXT").or(name.strip_suffix("ARB")).unwrap_or(name);
    let (stem, suffix) =
        ["textureSize", "texture", "texelFetch"].iter().find_map(|stem| Some((stem, name.strip_prefix(stem)?)))?;
    let suffix = ["2DArray", "2D", "3D", "Cube"].iter().find_map(|dimension| suffix.strip_prefix(dimension))?;
    Some(format!("{stem}{suffix}")).filter(|modern_name| classify_word(modern_name).is_some())
}

/// Parses `name` as a scalar, vector or matrix type.
pub(crate) fn parse_numeric_type(name: &str) -> Option<NumericType> {
    let parse_size = |digit: u8| (b'2'..=b'4').contains(&digit).then(|| digit - b'0');
    let (scalar, rows, columns) = match name.as_bytes() {
        b"bool" => (ScalarType::Bool, 1, 1),
        b"int" => (ScalarType::Int, 1, 1),
        b"uint" => (ScalarType::Uint, 1, 1),
        b"float" => (ScalarType::Float, 1, 1),
        &[b'v', b'e', b'c', size] => (ScalarType::Float, 1, parse_size(size)?),
        &[b'b', b'v', b'e', b'c', size] => (ScalarType::Bool, 1, parse_size(size)?),
        &[b'i', b'v', b'e', b'c', size] => (ScalarType::Int, 1, parse_size(size)?),
        &[b'u', b'v', b'e', b'c', size] => (ScalarType::Uint, 1, parse_size(size)?),
        &[b'm', b'a', b't', size] => (ScalarType::Float, parse_size(size)?, parse_size(size)?),
        &[b'm', b'a', b't', columns, b'x', rows] => (ScalarType::Float, parse_size(rows)?, parse_size(columns)?),
        _ => return None,
    };
    Some(NumericType { scalar, rows, columns })
}
