//! Cg's standard library, as a table of each function's signature, GLSL translation and constant folder.
//!
//! A signature has a type code for each parameter, then `>` and one for the result:
//!
//! | Code | Type |
//! |---|---|
//! | `T` | a scalar or a vector, of one size throughout the call |
//! | `t` | `T`, or a scalar in a second overload |
//! | `1` to `4` | a scalar or a vector of that size |
//! | `O`, `E` | an `out` parameter: `T`, or integers of `T`'s size |
//! | `B`, `I`, `F` | as a result: booleans, integers or floats of `T`'s size |
//! | `v` | no result |
//!
//! The GLSL is the name of a function, a call with `$0` for its argument, or the body of a helper.
//! A helper's parameters are `a` to `d`, and `$T`, `$B` and `$I` are types of `T`'s size.

mod arithmetic;
mod lookup;

use self::arithmetic::{
    compute_dot, compute_length, fold_clamp, fold_cross, fold_determinant, fold_distance, fold_faceforward,
    fold_inverse, fold_lit, fold_normalize, fold_product, fold_reflect, fold_refract, fold_sign, fold_smoothstep,
    fold_transpose,
};
pub(crate) use self::lookup::{LevelMode, LookupDescriptor, TextureLookup};
use super::types::Constant;
use crate::interface::names::RESERVED_PREFIX;
use crate::syntax::operator::BinaryOp;

/// A function of the library.
#[derive(Debug)]
pub(crate) struct Builtin {
    pub name: &'static str,
    pub operand_kind: OperandKind,
    pub signature: &'static str,
    pub glsl: &'static str,
    pub fold: Fold,
}

/// The base types that a function operates on. Arguments of other types are converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandKind {
    Float,
    /// Floats, or signed integers if every argument is an integer.
    Signed,
    /// Floats, or integers if every argument is one.
    Numeric,
    Integer,
    Boolean,
}

/// How a call with constant arguments is evaluated.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fold {
    Never,
    /// Computes each result component from the corresponding component of each argument.
    Componentwise(fn(&[f64]) -> f64),
    /// Computes the result from the complete arguments, and the result's row and column counts.
    Vectorwise(fn(&[Constant], (u8, u8)) -> Constant),
}

use Fold::{Componentwise, Never, Vectorwise};
use OperandKind::{Boolean, Float, Integer, Numeric, Signed};

const fn define_builtin(
    name: &'static str,
    operand_kind: OperandKind,
    signature: &'static str,
    glsl: &'static str,
    fold: Fold,
) -> Builtin {
    Builtin { name, operand_kind, signature, glsl, fold }
}

#[rustfmt::skip]
static BUILTINS: &[Builtin] = &[
    define_builtin("abs",             Signed,  "T>T",    "abs",         Componentwise(|x| x[0].abs())),
    define_builtin("acos",            Float,   "T>T",    "acos",        Componentwise(|x| x[0].acos())),
    define_builtin("acosh",           Float,   "T>T",    "acosh",       Componentwise(|x| x[0].acosh())),
    define_builtin("all",             Boolean, "T>1",    "all",         Vectorwise(|x, _| [f64::from(!x[0].contains(&0.0))][..].into())),
    define_builtin("any",             Boolean, "T>1",    "any",         Vectorwise(|x, _| [f64::from(x[0].contains(&1.0))][..].into())),
    define_builtin("asin",            Float,   "T>T",    "asin",        Componentwise(|x| x[0].asin())),
    define_builtin("asinh",           Float,   "T>T",    "asinh",       Componentwise(|x| x[0].asinh())),
    define_builtin("atan",            Float,   "T>T",    "atan",        Componentwise(|x| x[0].atan())),
    define_builtin("atan",            Float,   "TT>T",   "atan",        Componentwise(|x| x[0].atan2(x[1]))),
    define_builtin("atan2",           Float,   "TT>T",   "atan",        Componentwise(|x| x[0].atan2(x[1]))),
    define_builtin("atanh",           Float,   "T>T",    "atanh",       Componentwise(|x| x[0].atanh())),
    define_builtin("ceil",            Float,   "T>T",    "ceil",        Componentwise(|x| x[0].ceil())),
    define_builtin("clamp",           Numeric, "Ttt>T",  "return max(min(a, c), b);", Componentwise(fold_clamp)),
    define_builtin("cos",             Float,   "T>T",    "cos",         Componentwise(|x| x[0].cos())),
    define_builtin("cosh",            Float,   "T>T",    "cosh",        Componentwise(|x| x[0].cosh())),
    define_builtin("cross",           Float,   "33>3",   "cross",       Vectorwise(fold_cross)),
    define_builtin("ddx",             Float,   "T>T",    "dFdx",        Componentwise(|_| 0.0)),
    define_builtin("ddy",             Float,   "T>T",    "dFdy",        Componentwise(|_| 0.0)),
    define_builtin("D3DCOLORtoUBYTE4", Float,   "4>4",    "return a.zyxw * 255.002;", Never),
    define_builtin("debug",           Float,   "4>v",    "return;",     Never),
    define_builtin("degrees",         Float,   "T>T",    "degrees",     Componentwise(|x| x[0].to_degrees())),
    define_builtin("distance",        Float,   "TT>1",   "distance",    Vectorwise(fold_distance)),
    define_builtin("dot",             Float,   "TT>1",   "dot",         Vectorwise(|x, _| [compute_dot(&x[0], &x[1])][..].into())),
    define_builtin("exp",             Float,   "T>T",    "exp",         Componentwise(|x| x[0].exp())),
    define_builtin("exp2",            Float,   "T>T",    "exp2",        Componentwise(|x| x[0].exp2())),
    define_builtin("faceforward",     Float,   "TTT>T",  "faceforward", Vectorwise(fold_faceforward)),
    define_builtin("floor",           Float,   "T>T",    "floor",       Componentwise(|x| x[0].floor())),
    define_builtin("fma",             Float,   "TTT>T",  "return a * b + c;", Componentwise(|x| x[0] * x[1] + x[2])),
    define_builtin("fmod",            Float,   "TT>T",   "return sign(a) * fract(abs(a / b)) * abs(b);", Componentwise(|x| x[0] % x[1])),
    define_builtin("frac",            Float,   "T>T",    "fract",       Componentwise(|x| x[0] - x[0].floor())),
    define_builtin("frexp",           Float,   "TE>T",   FREXP,         Never),
    define_builtin("fwidth",          Float,   "T>T",    "fwidth",      Componentwise(|_| 0.0)),
    define_builtin("isfinite",        Float,   "T>B",    "return $B(1.0 - $T(isnan(a)) - $T(isinf(a)));", Componentwise(|x| x[0].is_finite().into())),
    define_builtin("isinf",           Float,   "T>B",    "isinf",       Componentwise(|x| x[0].is_infinite().into())),
    define_builtin("isnan",           Float,   "T>B",    "isnan",       Componentwise(|x| x[0].is_nan().into())),
    define_builtin("ldexp",           Float,   "TT>T",   "return a * exp2(b);", Componentwise(|x| x[0] * x[1].exp2())),
    define_builtin("length",          Float,   "T>1",    "length",      Vectorwise(|x, _| [compute_length(&x[0])][..].into())),
    define_builtin("lerp",            Float,   "TTt>T",  "mix",         Componentwise(|x| x[0] + x[2] * (x[1] - x[0]))),
    define_builtin("lit",             Float,   "111>4",  "return vec4(1.0, max(a, 0.0), a > 0.0 ? pow(max(b, 0.0), c) : 0.0, 1.0);", Vectorwise(fold_lit)),
    define_builtin("log",             Float,   "T>T",    "log",         Componentwise(|x| x[0].ln())),
    define_builtin("log10",           Float,   "T>T",    "return log2(a) * 0.30103;", Componentwise(|x| x[0].log10())),
    define_builtin("log2",            Float,   "T>T",    "log2",        Componentwise(|x| x[0].log2())),
    define_builtin("max",             Numeric, "Tt>T",   "max",         Componentwise(|x| x[0].max(x[1]))),
    define_builtin("min",             Numeric, "Tt>T",   "min",         Componentwise(|x| x[0].min(x[1]))),
    define_builtin("mod",             Float,   "Tt>T",   "mod",         Componentwise(|x| x[0] - x[1] * (x[0] / x[1]).floor())),
    define_builtin("modf",            Float,   "TO>T",   "modf",        Never),
    define_builtin("noise",           Float,   "T>1",    "return 0.0;", Vectorwise(|_, _| [0.0][..].into())),
    define_builtin("normalize",       Float,   "T>T",    "normalize",   Vectorwise(fold_normalize)),
    define_builtin("pow",             Float,   "TT>T",   "pow",         Componentwise(|x| x[0].powf(x[1]))),
    define_builtin("radians",         Float,   "T>T",    "radians",     Componentwise(|x| x[0].to_radians())),
    define_builtin("reflect",         Float,   "TT>T",   "reflect",     Vectorwise(fold_reflect)),
    define_builtin("refract",         Float,   "TT1>T",  "refract",     Vectorwise(fold_refract)),
    define_builtin("round",           Float,   "T>T",    "return floor(a + 0.5);", Componentwise(|x| (x[0] + 0.5).floor())),
    define_builtin("roundEven",       Float,   "T>T",    "roundEven",   Componentwise(|x| x[0].round_ties_even())),
    define_builtin("rsqrt",           Float,   "T>T",    "inversesqrt", Componentwise(|x| x[0].sqrt().recip())),
    define_builtin("saturate",        Float,   "T>T",    "clamp($0, 0.0, 1.0)", Componentwise(|x| x[0].clamp(0.0, 1.0))),
    define_builtin("sign",            Signed,  "T>T",    "sign",        Componentwise(fold_sign)),
    define_builtin("sin",             Float,   "T>T",    "sin",         Componentwise(|x| x[0].sin())),
    define_builtin("sincos",          Float,   "TOO>v",  "b = sin(a); c = cos(a);", Never),
    define_builtin("sinh",            Float,   "T>T",    "sinh",        Componentwise(|x| x[0].sinh())),
    define_builtin("smoothstep",      Float,   "ttT>T",  "c = clamp((c - a) / (b - a), 0.0, 1.0); return c * c * (3.0 - 2.0 * c);", Componentwise(fold_smoothstep)),
    define_builtin("sqrt",            Float,   "T>T",    "sqrt",        Componentwise(|x| x[0].sqrt())),
    define_builtin("step",            Float,   "tT>T",   "step",        Componentwise(|x| (x[1] >= x[0]).into())),
    define_builtin("tan",             Float,   "T>T",    "tan",         Componentwise(|x| x[0].tan())),
    define_builtin("tanh",            Float,   "T>T",    "tanh",        Componentwise(|x| x[0].tanh())),
    define_builtin("trunc",           Float,   "T>T",    "trunc",       Componentwise(|x| x[0].trunc())),

    // Bits. GLSL 330 has only the first two of these.
    define_builtin("floatToIntBits",  Float,   "T>I",    "floatBitsToInt", Componentwise(|x| (x[0] as f32).to_bits().into())),
    define_builtin("intBitsToFloat",  Integer, "T>F",    "intBitsToFloat", Componentwise(|x| f32::from_bits(x[0] as i32 as u32).into())),
    define_builtin("bitCount",        Integer, "T>T",    "$T n = $T(0); for (int i = 0; i < 32; i++) n += a >> i & 1; return n;", Never),
    define_builtin("bitfieldExtract", Integer, "T11>T",  "return c == 0 ? $T(0) : a << (32 - b - c) >> (32 - c);", Never),
    define_builtin("bitfieldInsert",  Integer, "TT11>T", "int m = (d == 32 ? -1 : (1 << d) - 1) << c; return a & ~m | b << c & m;", Never),
    define_builtin("bitfieldReverse", Integer, "T>T",    "$T r = $T(0); for (int i = 0; i < 32; i++) r = r << 1 | a >> i & 1; return r;", Never),
    define_builtin("findLSB",         Integer, "T>T",    "$T r = $T(-1); for (int i = 31; i >= 0; i--) r += (a >> i & 1) * (i - r); return r;", Never),
    define_builtin("findMSB",         Integer, "T>T",    "$T r = $T(-1); a ^= a >> 31; for (int i = 0; i < 31; i++) r += (a >> i & 1) * (i - r); return r;", Never),
    define_builtin("pack_2half",      Float,   "2>1",    PACK_HALVES, Never),
    define_builtin("pack_2ushort",    Float,   "2>1",    "uvec2 n = uvec2(clamp(a, 0.0, 1.0) * 65535.0 + 0.5); return uintBitsToFloat(n.x | n.y << 16);", Never),
    define_builtin("pack_4byte",      Float,   "4>1",    "ivec4 n = (ivec4(round(clamp(a * 127.0, -128.0, 127.0))) + 128) << ivec4(0, 8, 16, 24); return intBitsToFloat(n.x | n.y | n.z | n.w);", Never),
    define_builtin("pack_4ubyte",     Float,   "4>1",    "ivec4 n = ivec4(clamp(a, 0.0, 1.0) * 255.0 + 0.5) << ivec4(0, 8, 16, 24); return intBitsToFloat(n.x | n.y | n.z | n.w);", Never),
    define_builtin("unpack_2half",    Float,   "1>2",    UNPACK_HALVES, Never),
    define_builtin("unpack_2ushort",  Float,   "1>2",    "return vec2(ivec2(floatBitsToInt(a)) >> ivec2(0, 16) & 65535) / 65535.0;", Never),
    define_builtin("unpack_4byte",    Float,   "1>4",    "return vec4((ivec4(floatBitsToInt(a)) >> ivec4(0, 8, 16, 24) & 255) - 128) / 127.0;", Never),
    define_builtin("unpack_4ubyte",   Float,   "1>4",    "return vec4(ivec4(floatBitsToInt(a)) >> ivec4(0, 8, 16, 24) & 255) / 255.0;", Never),

    // What the lights include calls. The host defines them.
    define_builtin("ail_find_lights",          Float, "3>4",    "ail_find_lights", Never),
    define_builtin("ail_fetch_light_scope",    Float, "1>4",    "ail_fetch_light_scope", Never),
    define_builtin("ail_select_light",         Float, "4143>1", "ail_select_light", Never),
    define_builtin("ail_evaluate_light",       Float, "13>4",   "ail_evaluate_light", Never),
    define_builtin("ail_evaluate_shadow",      Float, "133>1",  "ail_evaluate_shadow", Never),
    define_builtin("ail_fetch_light_color",    Float, "1>3",    "ail_fetch_light_color", Never),
    define_builtin("ail_fetch_light_specular", Float, "1>3",    "ail_fetch_light_specular", Never),
];

const FREXP: &str = "$I bits = floatBitsToInt(a); \
    $T nonzero = abs(sign(a)); \
    b = ((bits >> 23 & 255) - 126) * $I(nonzero); \
    return intBitsToFloat(bits & ~(255 << 23) | 126 << 23) * nonzero;";

const PACK_HALVES: &str = "vec2 size = min(abs(a), 65504.0); \
    vec2 power = floor(log2(max(size, exp2(-14.0)))); \
    ivec2 n = ivec2((power + 14.0) * 1024.0 + roundEven(size * exp2(10.0 - power))) | floatBitsToInt(a) >> 16 & 32768; \
    return intBitsToFloat(n.x | n.y << 16);";

const UNPACK_HALVES: &str = "ivec2 n = ivec2(floatBitsToInt(a)) >> ivec2(0, 16); \
    ivec2 power = n >> 10 & 31; \
    vec2 size = vec2(n & 1023 | sign(power) << 10) * exp2(vec2(max(power, 1) - 25)); \
    return size * vec2(1 - (n >> 14 & 2));";

/// Aliases, mostly GLSL's names, and the functions of [`BUILTINS`] that they refer to.
const ALIASES: [(&str, &str); 8] = [
    ("floatBitsToInt", "floatToIntBits"),
    ("noise1", "noise"),
    ("dFdx", "ddx"),
    ("dFdy", "ddy"),
    ("floatToRawIntBits", "floatToIntBits"),
    ("fract", "frac"),
    ("inversesqrt", "rsqrt"),
    ("mix", "lerp"),
];

// The targets to which the checker lowers intrinsics and specialised calls.
pub(crate) static ORDERED_CLAMP: Builtin =
    define_builtin("clamp", Numeric, "Ttt>T", "clamp", Componentwise(fold_clamp));
pub(crate) static ORDERED_SMOOTHSTEP: Builtin =
    define_builtin("smoothstep", Float, "ttT>T", "smoothstep", Componentwise(fold_smoothstep));
pub(crate) static DISCARD_IF: Builtin = define_builtin("discard", Boolean, "1>v", "if (a) discard;", Never);
pub(crate) static PRODUCT: Builtin = define_builtin("mul", Float, "TT>T", "*", Vectorwise(fold_product));
pub(crate) static OUTER_PRODUCT: Builtin =
    define_builtin("outerProduct", Float, "TT>T", "outerProduct", Vectorwise(fold_product));
pub(crate) static TRANSPOSE: Builtin =
    define_builtin("transpose", Float, "T>T", "transpose", Vectorwise(fold_transpose));
pub(crate) static DETERMINANT: Builtin =
    define_builtin("determinant", Float, "T>1", "determinant", Vectorwise(fold_determinant));
pub(crate) static INVERSE: Builtin = define_builtin("inverse", Float, "T>T", "inverse", Vectorwise(fold_inverse));

pub(crate) static RECIPROCAL: Builtin =
    define_builtin("reciprocal", Float, "T>T", "return 1.0 / a;", Componentwise(|x| x[0].recip()));

/// `pow` for the exponents 0 to 3.
static CONSTANT_POWERS: [Builtin; 4] = [
    define_builtin("pow0", Float, "T>T", "return $T(1.0);", Componentwise(|_| 1.0)),
    define_builtin("pow1", Float, "T>T", "return a;", Componentwise(|x| x[0])),
    define_builtin("square", Float, "T>T", "return a * a;", Componentwise(|x| x[0] * x[0])),
    define_builtin("cube", Float, "T>T", "return a * a * a;", Componentwise(|x| x[0] * x[0] * x[0])),
];

/// A function whose type the checker computes, because no table signature describes it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Intrinsic {
    Mul,
    OuterProduct,
    Transpose,
    /// A function of a square matrix.
    SquareMatrix(&'static Builtin),
    Operator(BinaryOp),
    Not,
    Clip,
    EmitVertex,
    FlatAttrib,
    RestartStrip,
}

/// Each intrinsic's name, kind, and parameter count if that is fixed.
static INTRINSICS: [(&str, Intrinsic, Option<usize>); 17] = [
    ("mul", Intrinsic::Mul, Some(2)),
    ("outerProduct", Intrinsic::OuterProduct, Some(2)),
    ("transpose", Intrinsic::Transpose, Some(1)),
    ("determinant", Intrinsic::SquareMatrix(&DETERMINANT), Some(1)),
    ("inverse", Intrinsic::SquareMatrix(&INVERSE), Some(1)),
    ("matrixCompMult", Intrinsic::Operator(BinaryOp::Multiply), Some(2)),
    ("lessThan", Intrinsic::Operator(BinaryOp::Less), Some(2)),
    ("lessThanEqual", Intrinsic::Operator(BinaryOp::LessEqual), Some(2)),
    ("greaterThan", Intrinsic::Operator(BinaryOp::Greater), Some(2)),
    ("greaterThanEqual", Intrinsic::Operator(BinaryOp::GreaterEqual), Some(2)),
    ("equal", Intrinsic::Operator(BinaryOp::Equal), Some(2)),
    ("notEqual", Intrinsic::Operator(BinaryOp::NotEqual), Some(2)),
    ("not", Intrinsic::Not, Some(1)),
    ("clip", Intrinsic::Clip, Some(1)),
    ("emitVertex", Intrinsic::EmitVertex, None),
    ("flatAttrib", Intrinsic::FlatAttrib, None),
    ("restartStrip", Intrinsic::RestartStrip, Some(0)),
];

/// GLSL and HLSL functions that Cg lacks, and their Cg equivalents.
const FOREIGN_FUNCTIONS: [(&str, &str); 6] = [
    ("texture", "tex2D"),
    ("texture1D", "tex1D"),
    ("texture2D", "tex2D"),
    ("texture3D", "tex3D"),
    ("textureCube", "texCUBE"),
    ("tex2Dgrad", "tex2D"),
];

impl Builtin {
    /// The entries of [`BUILTINS`] for `name`: one for each parameter count.
    pub fn iter_by_name(name: &str) -> impl Iterator<Item = &'static Self> {
        let name = find_replacement(&ALIASES, name).unwrap_or(name);
        BUILTINS.iter().filter(move |builtin| builtin.name == name)
    }

    /// The type codes of the parameters.
    pub fn get_parameter_codes(&self) -> &'static [u8] {
        &self.signature.as_bytes()[..self.signature.len() - 2]
    }

    /// The type code of the result.
    pub fn get_result_code(&self) -> u8 {
        self.signature.as_bytes()[self.signature.len() - 1]
    }

    pub fn is_output(&self, parameter: usize) -> bool {
        matches!(self.get_parameter_codes()[parameter], b'O' | b'E')
    }

    /// Whether a call has an `out` parameter, or exists only for its effect.
    pub fn has_side_effects(&self) -> bool {
        self.signature.bytes().any(|type_code| matches!(type_code, b'O' | b'E' | b'v'))
    }

    /// Whether it belongs to the engine's light library rather than to Cg.
    pub fn is_light_function(&self) -> bool {
        self.name.starts_with(RESERVED_PREFIX)
    }

    pub fn is_derivative(&self) -> bool {
        matches!(self.name, "ddx" | "ddy" | "fwidth")
    }
}

impl Intrinsic {
    /// The intrinsic called `name`, and its parameter count if that is fixed.
    pub fn find_by_name(name: &str) -> Option<(Self, Option<usize>)> {
        INTRINSICS.iter().find_map(|&(entry, intrinsic, count)| (entry == name).then_some((intrinsic, count)))
    }
}

fn find_replacement(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find_map(|&(entry, replacement)| (entry == name).then_some(replacement))
}

/// The Cg function to suggest if `name` is a GLSL or HLSL function that Cg lacks.
pub(crate) fn find_cg_equivalent(name: &str) -> Option<&'static str> {
    find_replacement(&FOREIGN_FUNCTIONS, name)
}

/// The function that replaces `pow` if all `exponents` are the same integer from -1 to 3. It uses only
/// multiplication or division, so unlike GLSL's `pow` it accepts a negative base.
pub(crate) fn find_constant_power(exponents: &[f64]) -> Option<&'static Builtin> {
    let mut powers = std::iter::once(&RECIPROCAL).chain(&CONSTANT_POWERS).zip(-1..);
    powers
        .find_map(|(builtin, power)| exponents.iter().all(|&exponent| exponent == f64::from(power)).then_some(builtin))
}

/// The names of the library's functions, as candidates for spelling suggestions.
pub(crate) fn iter_function_names() -> impl Iterator<Item = String> {
    let cg_builtins = BUILTINS.iter().filter(|builtin| !builtin.is_light_function());
    let table_names = cg_builtins.map(|builtin| builtin.name).chain(INTRINSICS.iter().map(|&(name, ..)| name));
    table_names.map(str::to_owned).chain(lookup::iter_lookup_names())
}
