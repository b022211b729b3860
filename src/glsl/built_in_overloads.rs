//! Keeps the overloads of a built-in function callable beside a user's overloads of it.
//!
//! On Mesa, a user function hides every built-in one of its name, even from generated code. So it is renamed, and each
//! built-in overload that it does not replace gets a forwarding function of the new name. The driver then resolves
//! each call by its argument types.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::keywords::parse_numeric_type;
use super::symbol_table::Overload;
use crate::interface::Stage;

/// Each row has function names, and signatures that they share: a return type and the parameter types. In a type, `N`
/// is a size from 1 to 4, `M` and `K` are sizes from 2 to 4, and `G` is a prefix: none, `i` or `u`.
///
/// A function that needs a constant argument, such as `textureOffset`, cannot be forwarded.
const SIGNATURES: &[(&str, &str)] = &[
    (
        "acos acosh asin asinh atan atanh ceil cos cosh degrees exp exp2 floor fract inversesqrt log log2 normalize \
         radians round roundEven sin sinh sqrt tan tanh trunc",
        "vecN vecN",
    ),
    ("abs sign", "vecN vecN, ivecN ivecN"),
    ("atan mod pow reflect step", "vecN vecN vecN"),
    ("mod", "vecN vecN float"),
    ("modf", "vecN vecN out:vecN"),
    ("min max", "GvecN GvecN GvecN, GvecN GvecN Gvec1"),
    ("clamp", "GvecN GvecN GvecN GvecN, GvecN GvecN Gvec1 Gvec1"),
    ("faceforward fma mix smoothstep", "vecN vecN vecN vecN"),
    ("mix refract", "vecN vecN vecN float"),
    ("mix", "vecN vecN vecN bvecN"),
    ("step", "vecN float vecN"),
    ("smoothstep", "vecN float float vecN"),
    ("isinf isnan", "bvecN vecN"),
    ("floatBitsToInt", "ivecN vecN"),
    ("floatBitsToUint", "uvecN vecN"),
    ("intBitsToFloat", "vecN ivecN"),
    ("uintBitsToFloat", "vecN uvecN"),
    ("length", "float vecN"),
    ("distance dot", "float vecN vecN"),
    ("cross", "vec3 vec3 vec3"),
    ("matrixCompMult", "matMxK matMxK matMxK"),
    ("outerProduct", "matMxK vecK vecM"),
    ("transpose", "matKxM matMxK"),
    ("determinant", "float matM"),
    ("inverse", "matM matM"),
    ("equal greaterThan greaterThanEqual lessThan lessThanEqual notEqual", "bvecM GvecM GvecM"),
    ("equal notEqual", "bvecM bvecM bvecM"),
    ("all any", "bool bvecM"),
    ("not", "bvecM bvecM"),
    ("bitCount findLSB findMSB", "ivecN ivecN, ivecN uvecN"),
    ("bitfieldExtract", "ivecN ivecN int int, uvecN uvecN int int"),
    ("bitfieldInsert", "ivecN ivecN ivecN int int, uvecN uvecN uvecN int int"),
    ("bitfieldReverse", "ivecN ivecN, uvecN uvecN"),
    ("frexp", "vecN vecN out:ivecN"),
    ("ldexp", "vecN vecN ivecN"),
    ("packSnorm4x8 packUnorm4x8", "uint vec4"),
    ("unpackSnorm4x8 unpackUnorm4x8", "vec4 uint"),
    (
        "texture",
        "Gvec4 Gsampler2D vec2, Gvec4 Gsampler3D vec3, Gvec4 GsamplerCube vec3, Gvec4 Gsampler2DArray vec3, \
         float sampler2DShadow vec3, float samplerCubeShadow vec4, float sampler2DArrayShadow vec4",
    ),
    ("textureLod", LOOKUPS_WITH_LEVEL),
    ("textureProj", "Gvec4 Gsampler2D vec3, Gvec4 Gsampler2D vec4, Gvec4 Gsampler3D vec4, float sampler2DShadow vec4"),
    ("textureProjLod", PROJECTIVE_LOOKUPS_WITH_LEVEL),
    (
        "textureGrad",
        "Gvec4 Gsampler2D vec2 vec2 vec2, Gvec4 Gsampler3D vec3 vec3 vec3, Gvec4 GsamplerCube vec3 vec3 vec3, \
         Gvec4 Gsampler2DArray vec3 vec2 vec2, float sampler2DShadow vec3 vec2 vec2",
    ),
    (
        "textureProjGrad",
        "Gvec4 Gsampler2D vec3 vec2 vec2, Gvec4 Gsampler2D vec4 vec2 vec2, Gvec4 Gsampler3D vec4 vec3 vec3",
    ),
    (
        "texelFetch",
        "Gvec4 Gsampler2D ivec2 int, Gvec4 Gsampler3D ivec3 int, Gvec4 Gsampler2DArray ivec3 int, \
         Gvec4 GsamplerBuffer int",
    ),
    (
        "textureSize",
        "ivec2 Gsampler2D int, ivec3 Gsampler3D int, ivec2 GsamplerCube int, ivec3 Gsampler2DArray int, \
         ivec2 sampler2DShadow int, int GsamplerBuffer",
    ),
    ("textureGather", "Gvec4 Gsampler2D vec2, Gvec4 GsamplerCube vec3, Gvec4 Gsampler2DArray vec3"),
];

/// The signatures that need derivatives.
const FRAGMENT_SIGNATURES: &[(&str, &str)] = &[
    ("dFdx dFdy fwidth", "vecN vecN"),
    ("texture", LOOKUPS_WITH_LEVEL),
    ("textureProj", PROJECTIVE_LOOKUPS_WITH_LEVEL),
    ("textureQueryLod", "vec2 Gsampler2D vec2, vec2 Gsampler3D vec3, vec2 GsamplerCube vec3"),
];

/// The last parameter is a level or a bias.
const LOOKUPS_WITH_LEVEL: &str = "Gvec4 Gsampler2D vec2 float, Gvec4 Gsampler3D vec3 float, \
    Gvec4 GsamplerCube vec3 float, Gvec4 Gsampler2DArray vec3 float, float sampler2DShadow vec3 float";
const PROJECTIVE_LOOKUPS_WITH_LEVEL: &str = "Gvec4 Gsampler2D vec3 float, Gvec4 Gsampler2D vec4 float, \
    Gvec4 Gsampler3D vec4 float, float sampler2DShadow vec4 float";

const PLACEHOLDERS: [(char, &[&str]); 4] =
    [('N', &["1", "2", "3", "4"]), ('M', &["2", "3", "4"]), ('K', &["2", "3", "4"]), ('G', &["", "i", "u"])];
const SCALAR_NAMES: [(&str, &str); 4] = [("ivec1", "int"), ("uvec1", "uint"), ("bvec1", "bool"), ("vec1", "float")];

/// Returns the distinct signatures of the built-in function `name` in `stage`.
fn expand_signatures(name: &str, stage: Stage) -> IndexSet<String, FxBuildHasher> {
    let rows = SIGNATURES.iter().chain(FRAGMENT_SIGNATURES.iter().filter(|_| stage == Stage::Fragment));
    let patterns = rows.filter(|(names, _)| names.split(' ').any(|row_name| row_name == name));
    let mut signatures: Vec<String> = patterns.flat_map(|(_, row)| row.split(", ")).map(str::to_owned).collect();
    for (placeholder, values) in PLACEHOLDERS {
        let substitute = |pattern: String| {
            let value_count = if pattern.contains(placeholder) { values.len() } else { 1 };
            values[..value_count].iter().map(move |value| pattern.replace(placeholder, value))
        };
        signatures = signatures.into_iter().flat_map(substitute).collect();
    }
    let name_scalars =
        |signature| SCALAR_NAMES.iter().fold(signature, |text: String, (old, new)| text.replace(old, new));
    signatures.into_iter().map(name_scalars).collect()
}

/// `mat2` and `mat2x2` are one type.
fn is_same_type(left: &str, right: &str) -> bool {
    left == right || parse_numeric_type(left).is_some_and(|numeric| Some(numeric) == parse_numeric_type(right))
}

/// Formats functions named `output_name` that call `built_in_name`, one for each of its signatures that has the
/// parameter count of one of `user_overloads` and that none of them defines.
pub(super) fn format_forwarding_functions(
    built_in_name: &str,
    output_name: &str,
    user_overloads: &[Overload],
    stage: Stage,
) -> Vec<String> {
    let format_function = |signature: &String| {
        let (return_type, parameters) = signature.split_once(' ')?;
        let types: Vec<_> = parameters.split(' ').map(|parameter| parameter.trim_start_matches("out:")).collect();
        let mut rivals = user_overloads.iter().filter(|overload| overload.parameter_types.len() == types.len());
        let is_replacement = |overload: &Overload| {
            let mut type_pairs = overload.parameter_types.iter().zip(&types);
            overload.has_body && type_pairs.all(|(user_type, ty)| is_same_type(user_type, ty))
        };
        if rivals.clone().next().is_none() || rivals.any(is_replacement) {
            return None;
        }
        let arguments: Vec<_> = (0..types.len()).map(|index| format!("p{index}")).collect();
        let declare_parameter = |(parameter, name): (&str, _)| format!("{} {name}", parameter.replace(':', " "));
        let declarations: Vec<_> = parameters.split(' ').zip(&arguments).map(declare_parameter).collect();
        let (declarations, arguments) = (declarations.join(", "), arguments.join(", "));
        Some(format!("{return_type} {output_name}({declarations}) {{ return {built_in_name}({arguments}); }}"))
    };
    expand_signatures(built_in_name, stage).iter().filter_map(format_function).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::glsl::keywords::{WordClass, iter_words};

    #[test]
    fn every_built_in_function_with_variable_arguments_has_signatures() {
        for name in iter_words(WordClass::Function) {
            let is_exempt = name.ends_with("Offset") || matches!(name, "EmitVertex" | "EndPrimitive");
            assert_eq!(expand_signatures(name, Stage::Fragment).is_empty(), is_exempt, "{name}");
        }
    }

    #[test]
    fn a_defined_overload_is_not_forwarded() {
        let overloads = [("mat2x2", true), ("mat3", true), ("mat4", false)]
            .map(|(ty, has_body)| Overload { parameter_types: vec![ty.into()], has_body });
        let functions = format_forwarding_functions("inverse", "user_inverse", &overloads, Stage::Vertex);
        assert_eq!(functions, ["mat4 user_inverse(mat4 p0) { return inverse(p0); }"]);
    }
}
