//! Invalid shaders are rejected with a diagnostic that has the correct position and names the cause.

use std::fs;

use ailurus::cg::{Stage, Unit};
use ailurus::diagnostic::Report;

use crate::support::{
    build_fragment_source, compile_stage, get_error_message, list_shaders, parse_file, translate_fragment,
};

/// These cases violate Panda3D's naming convention for inputs, which the compiler does not check.
const BINDING_ERROR_CASES: [&str; 3] =
    ["texture_input_as_vector", "transform_without_destination", "unknown_attribute_input"];

#[test]
fn every_error_case_is_reported_at_its_line_with_its_keyword() {
    for path in list_shaders("parity/errors")
        .iter()
        .filter(|path| !BINDING_ERROR_CASES.iter().any(|name| path.ends_with(format!("{name}.cg"))))
    {
        let compile_both_stages =
            |unit: Unit| unit.compile("vshader", Stage::Vertex).and_then(|_| unit.compile("fshader", Stage::Fragment));
        let message =
            parse_file(path).and_then(compile_both_stages).expect_err(&path.display().to_string()).to_string();
        let source = fs::read_to_string(path).unwrap();
        let (line_index, line) = source.lines().enumerate().find(|(_, line)| line.contains("// error")).unwrap();
        let (marker, keyword) = line.rsplit_once("// error").unwrap().1.split_once(": ").unwrap();
        let message_lines: Vec<_> = message.lines().filter(|line| !line.contains("// error")).collect();
        assert!(message_lines.iter().any(|line| line.contains(keyword.trim())), "no `{keyword}` in:\n{message}");
        assert!(
            !marker.is_empty() || message_lines[1].contains(&format!("{}:{}:", path.display(), line_index + 1)),
            "{message}"
        );
        assert_eq!(message_lines.iter().filter(|line| line.starts_with("error")).count(), 1, "{message}");
    }
}

#[test]
fn multiple_errors_are_reported_in_order_with_suggestions() {
    let message = get_error_message(&build_fragment_source("", "float gain = 2;\no = saturete(v);\no *= gian;"));
    let expected = "\
error: undeclared function `saturete`
 --> test.cg:5:5
  |
5 | o = saturete(v);
  |     ^^^^^^^^ did you mean `saturate`?

error: undeclared variable `gian`
 --> test.cg:6:6
  |
6 | o *= gian;
  |      ^^^^ did you mean `gain`?";
    assert_eq!(message, expected);
}

#[test]
fn parser_recovers_after_a_syntax_error() {
    let message = get_error_message(&build_fragment_source(
        "float f(float a { return a; }",
        "o = v +;\nfor (int i = 0 i < 2; i++) { o++; }\no = (v;",
    ));
    let locations: Vec<_> = message.lines().filter_map(|line| line.trim().strip_prefix("--> test.cg:")).collect();
    assert_eq!(locations, ["1:16", "4:8", "5:15", "6:7"], "{message}");
}

#[test]
fn error_in_an_included_macro_shows_the_expansion_and_the_include() {
    let source = build_fragment_source("#include \"lib/fog.cgh\"", "o = fog(x);");
    let header = b"#define THIN(d) exp(-d * density)\nfloat fog(float depth) { return THIN(depth); }\n";
    let unit = Unit::parse_with("test.cg", source.as_bytes(), &mut |_| Ok(header.to_vec())).unwrap();
    let expected = "\
error: undeclared variable `density`
 --> lib/fog.cgh:2:33
  |
1 | #define THIN(d) exp(-d * density)
  |         ------------------------- in the expansion of this macro
2 | float fog(float depth) { return THIN(depth); }
  |                                 ^^^^
  |
  = note: included from test.cg:1:1";
    assert_eq!(unit.compile("fshader", Stage::Fragment).unwrap_err().to_string(), expected);
}

#[test]
fn each_error_kind_has_a_distinct_message() {
    let cases = [
        ("float f(float a) { return f(a); }", "o = f(x);", "this call of `f` is recursive"),
        (
            "float g(float a); float f(float a) { return g(a); } float g(float a) { return f(a); }",
            "o = f(x);",
            "recursive",
        ),
        ("float f() { return g(); } float g() { return 1; }", "o = f();", "declared here, after its use"),
        ("float unused() { return float2(1, 2) % 2; }", "", "`%` cannot be applied"),
        ("void f(out float3 a) {}", "f(o);", "must be exactly `float3`, not `float4`"),
        ("void f(out float a) {}", "f(1.5);", "not an lvalue"),
        ("float f(float2 a) { return 1; } float f(float3 a) { return 2; }", "o = f(v);", "`f(float4)` is ambiguous"),
        ("float f(float a) { return a; }", "o = f(x, x);", "no overload takes `f(float, float)`"),
        ("float f() { return 1; } float f() { return 2; }", "", "`f` is declared twice"),
        ("float f() { return; }", "", "must return a `float`"),
        ("struct S { float a; }; struct S { int a; };", "", "`S` is declared twice"),
        ("struct S { S inner; };", "", "cannot contain itself"),
        ("struct S { float a = 1; };", "", "cannot have an initializer"),
        ("struct S { float a; };", "S p, q; o = p == q;", "`==` cannot be applied to `S` and `S`"),
        ("float a = 1; float b = a;", "", "must be a constant, and `a` is not one"),
        ("float open[];", "o = open[0];", "`open` has the incomplete type `float[]`"),
        ("samplerCUBEARRAY skies;", "", "not supported"),
        ("sampler any;", "o = tex2D(any, v.xy) + tex3D(any, v.xyz);", "`any` is a `sampler2D`, but `tex3D` reads it"),
        ("", "float3 a[2] = {0, 1};", "too few values for a `float3`"),
        ("", "float a[2] = {1, 2, 3};", "too many values for a `float[2]`"),
        ("", "float2x2 m = float2x2(v.xyz, 1);", "does not fit in one row"),
        ("float f() { }", "o = f();", "has no `return`"),
        ("", "o.xy = x > 0 ? v : v.xy;", "`?:` cannot be applied to `float4` and `float2`"),
        ("", "float a[0];", "cannot have 0 elements"),
        ("", "o = (float4)v.xy;", "write `float4(..., 0, 1)`"),
        ("", "o = mul((float3x3)x, v);", "the library has no `mul(float3x3, float4)`"),
        ("", "o = tex2Dlod(s, v.xy);", "expected a `sampler2D` and a `float4`"),
        ("", "o = texture(s, v.xy);", "did you mean `tex2D`?"),
        ("", "float dot = dot(v, v);", "`dot` is a variable here"),
        ("", "break;", "not in a loop"),
        ("", "switch (x) { case 1: case 1: break; }", "duplicate label"),
        ("", "[unroll] for (;;) {}", "belong to HLSL"),
        ("", "o = 1.2.3;", "expected `;`"),
        ("", "o = 09;", "`09` is not a valid number"),
        ("", "o = v \u{2013} 1;", "the character `\\u{2013}`"),
        ("", "emitVertex(v : POSITION);", "is allowed only in a geometry shader"),
        ("#version 330", "", "belongs to GLSL"),
        ("#if 1.5\n#endif", "", "only integers"),
        ("#else", "", "has no `#if`"),
    ];
    for (declarations, body, expected) in cases {
        let message = get_error_message(&build_fragment_source(declarations, body));
        assert!(message.contains(expected), "no `{expected}` in:\n{message}");
    }
}

#[test]
fn semantic_must_be_valid_for_its_stage_and_direction() {
    let cases = [
        ("float4 p : POSITION", "p", "`POSITION` cannot be an input of a fragment shader"),
        ("float4 p : NORMAL", "1", "`NORMAL` cannot be an input"),
        ("float4 p : SV_Position", "1", "did you mean `POSITION`?"),
        ("float4 p[2] : TEXCOORD31", "p[1]", "the last is `TEXCOORD31`"),
        ("out float4 p[8]", "1", "the last is `COLOR7`"),
        ("out float4 p : TEXCOORD0", "1", "cannot be an output"),
    ];
    for (parameter, value, expected) in cases {
        let message = get_error_message(&format!("float4 fshader({parameter}) : COLOR {{ return {value}; }}"));
        assert!(message.contains(expected), "no `{expected}` in:\n{message}");
    }
    assert!(
        get_error_message("float4 fshader() { return 1; }").contains("the return value of `fshader` needs a semantic")
    );
}

#[test]
fn errors_in_one_entry_point_do_not_affect_another() {
    let source = build_fragment_source("float4 vshader() : POSITION { discard; return missing; }", "o = v;");
    assert!(compile_stage(&source, Stage::Fragment).is_ok());
    let message = compile_stage(&source, Stage::Vertex).unwrap_err().to_string();
    assert!(message.contains("only in a fragment shader") && message.contains("`missing`"), "{message}");
}

#[test]
fn implicit_vector_truncation_is_a_warning() {
    let module =
        compile_stage(&build_fragment_source("", "float3 a = v;\no.xyz = a + (float3)v;"), Stage::Fragment).unwrap();
    let report = Report::new(&module.sources, &module.warnings).to_string();
    assert_eq!(module.warnings.len(), 1);
    assert!(report.starts_with("warning: implicit truncation of `float4` to `float3`\n --> test.cg:4:12"), "{report}");
}

#[test]
fn a_literal_passed_as_out_is_reported_with_the_function() {
    let declarations = "void split(float a, out float b) { b = a; }";
    for (body, expected) in [
        ("split(x, 1.0);", "parameter 2 of `split` is `out`"),
        ("sincos(x, o.x, 2.0);", "parameter 3 of `sincos` is `out`"),
    ] {
        let message = get_error_message(&build_fragment_source(declarations, body));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_shader_input_without_uniform_is_an_error() {
    let source = "
        void vshader(float4 vtx_position : POSITION, out float4 l_position : POSITION, out float4 l_color : TEXCOORD0) {
            l_position = l_color = vtx_position;
        }
        float4 fshader(float4 k_tint) : COLOR { return k_tint; }";
    let message = ailurus::shader::Shader::from_cg("test.cg", source).unwrap_err().to_string();
    assert!(message.contains("`k_tint` names a shader input, so it must be declared `uniform`"), "{message}");
}

#[test]
fn tessellation_programs_do_not_affect_the_other_entry_points() -> ailurus::Result<()> {
    let declarations = "
        struct Patch { float edges[4] : EDGETESS; float inner[2] : INNERTESS; };
        CONTROL_PATCH_4 PATCHOUT_4 void control(AttribArray<float4> corners : POSITION, int id : CONTROLPOINTID,
                                                out float4 position : POSITION, out Patch levels) {
            position = corners[id];
            levels.edges[id] = 4;
        }
        PATCH_4 QUADS ORDER_CW SPACE_FRODD void evaluate(float2 uv : UV, AttribArray<float4> corners : POSITION,
                                                         out float4 position : POSITION) {
            position = lerp(corners[0], corners[1], uv.x);
        }";
    assert!(translate_fragment(&build_fragment_source(declarations, "o = v;"))?.contains("o = v;"));
    Ok(())
}

#[test]
fn sampler_states_and_noise_give_a_warning() {
    for (declarations, body, expected) in [
        ("sampler2D m = sampler_state { MinFilter = Nearest; };", "o = tex2D(m, v.xy);", "`sampler_state` is ignored"),
        ("", "o = noise(v.xy);", "`noise` is always zero"),
    ] {
        let module = compile_stage(&build_fragment_source(declarations, body), Stage::Fragment).unwrap();
        let report = Report::new(&module.sources, &module.warnings).to_string();
        assert!(module.warnings.len() == 1 && report.contains(expected), "{report}");
    }
}

#[test]
fn two_files_that_define_one_entry_point_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let [first_path, second_path] = ["a.cg", "b.cg"].map(|name| directory.path().join(name));
    let fragment_source = "float4 fshader() : COLOR { return 1; }";
    fs::write(&first_path, format!("float4 vshader() : POSITION {{ return 1; }} {fragment_source}")).unwrap();
    fs::write(&second_path, fragment_source).unwrap();
    let loader = ailurus::Loader::default();
    loader.load_shader_stages([&first_path, &first_path]).unwrap();
    let message = loader.load_shader_stages([&first_path, &second_path]).unwrap_err().to_string();
    assert!(message.contains("both define `fshader`"), "{message}");
}
