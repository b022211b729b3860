//! Constant expressions have the values that the shader would compute.

use crate::support::evaluate_constant;

#[test]
fn expressions_fold_by_cgs_rules() {
    let cases: &[(&str, &str, &[f64])] = &[
        ("float3", "float3(1 / 2, -7 / 2, -7 % 3)", &[0.0, -3.0, -1.0]),
        ("int3", "int3(0.7 * 10, -1.9, 010 + 0x10)", &[7.0, -1.0, 24.0]),
        ("int2", "int2(2147483647 + 1, -8 >> 1)", &[-2147483648.0, -4.0]),
        ("uint", "0u - 1", &[4294967295.0]),
        ("float2", "(1, 2, 3)", &[3.0, 3.0]),
        ("float2", "float3(1, 2, 3) * float2(2, 3)", &[2.0, 6.0]),
        ("float3", "float3(1, 2, 3) > 2 ? 5 : float3(7, 8, 9).bgr", &[9.0, 8.0, 5.0]),
        ("float2", "true + !float2(0, 3)", &[2.0, 1.0]),
        ("float2x2", "3", &[3.0; 4]),
        ("float2x2", "float3x3(1, 2, 3, 4, 5, 6, 7, 8, 9)", &[1.0, 2.0, 4.0, 5.0]),
        ("float2x1", "float2x2(1, 2, 3, 4)", &[1.0, 3.0]),
        ("float2", "float2x2(1, 2, 3, 4)._m10_12", &[3.0, 2.0]),
        ("int2x2", "int2x2(1, 2, 3, 5) / 2", &[0.0, 1.0, 1.0, 2.0]),
    ];
    for &(ty, expression, expected) in cases {
        assert_eq!(evaluate_constant("", ty, expression), expected, "{expression}");
    }
}

#[test]
fn constructors_flatten_and_initializer_lists_are_memberwise() {
    let declarations = "static const float3 w = {1, 2, 3};";
    assert_eq!(evaluate_constant(declarations, "float2x3", "float2x3(w, 9, w.xy)"), [1.0, 2.0, 3.0, 9.0, 1.0, 2.0]);
    assert_eq!(evaluate_constant(declarations, "float2x2", "{w, 9}"), [1.0, 2.0, 9.0, 9.0]);
    assert_eq!(evaluate_constant(declarations, "float4", "float4(w, w)"), [1.0, 2.0, 3.0, 1.0]);
    assert_eq!(evaluate_constant(declarations, "float2", "{w, w}"), [1.0, 1.0]);
}

#[test]
fn library_calls_are_constant_folded() {
    let cases: &[(&str, &str, &[f64])] = &[
        ("float4", "float4(fmod(-7.0, 3), mod(-7.0, 3), round(-2.5), frac(-0.25))", &[-1.0, 2.0, -2.0, 0.75]),
        ("float3", "float3(pow(-2.0, 3), clamp(5.0, 3, 1), smoothstep(1, 0, 0.25))", &[-8.0, 3.0, 0.84375]),
        ("float3", "cross(normalize(float3(2, 0, 0)), float3(0, 1, 0))", &[0.0, 0.0, 1.0]),
        ("float2", "reflect(float2(1, -1), float2(0, 1))", &[1.0, 1.0]),
        ("float4", "lit(0.5, 0.5, 2)", &[1.0, 0.5, 0.25, 1.0]),
        ("float2", "mul(float2x3(1, 2, 3, 4, 5, 6), float3(1, 0, 2))", &[7.0, 16.0]),
        ("float3", "mul(float2(1, 2), float2x3(1, 2, 3, 4, 5, 6))", &[9.0, 12.0, 15.0]),
        ("float3x2", "transpose(float2x3(1, 2, 3, 4, 5, 6))", &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]),
        ("float2x2", "inverse(float2x2(1, 2, 3, 4))", &[-2.0, 1.0, 1.5, -0.5]),
        ("float", "determinant(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4))", &[18.0]),
    ];
    for &(ty, expression, expected) in cases {
        assert_eq!(evaluate_constant("", ty, expression), expected, "{expression}");
    }
}

#[test]
fn leading_scalar_truncates_vectors_only_where_nvidia_accepts_the_call() {
    assert_eq!(evaluate_constant("", "float2", "max(0.5f, float2(0, 1))"), [0.5, 0.5]);
    assert_eq!(evaluate_constant("", "float2", "max(0.5, float2(0, 1))"), [0.5, 1.0]);
    assert_eq!(evaluate_constant("", "float2", "lerp(0, float2(2, 4), 0.5f)"), [1.0, 1.0]);
    assert_eq!(evaluate_constant("", "float2", "lerp(0, float2(2, 4), 0.5)"), [1.0, 2.0]);
    assert_eq!(evaluate_constant("", "float2", "step(0.5f, float2(0, 1))"), [0.0, 1.0]);
}

#[test]
fn arrays_and_structs_are_constant_folded() {
    let declarations = "struct S { int n; float2 p[2]; };\n\
                  static const S T[] = {{1.5, {1, 2, 3, 4}}, (S)7.5};\n\
                  const float SCALE = 2;";
    assert_eq!(
        evaluate_constant(declarations, "float4", "float4(T[0].n, T[0].p[1].y, T[1].n, T[1].p[0].x * SCALE)"),
        [1.0, 4.0, 7.0, 15.0]
    );
}
