//! The Cg compiler, and the preprocessor that it shares with GLSL.

use std::path::Path;

use ailurus::cg::{Stage, Unit, translate};

use crate::files::*;
use crate::support::{assert_limit, generate_lines, nest_text, run_with_resource_limits};

const ENTRY_POINT: &str = "void fshader(float4 v : TEXCOORD0, float x : TEXCOORD1, out float4 o : COLOR)";

/// Translates a fragment shader with `globals` at file scope and `body` as its statements.
fn translate_shader(globals: &str, body: &str) -> Result<String> {
    translate("test.cg", format!("{globals}\n{ENTRY_POINT} {{\n{body}\n}}"), "fshader", Stage::Fragment)
}

#[test]
fn source_size_and_include_depth_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(16 << 20, "exceeds the limit of 16 MiB", |bytes| Unit::parse("a", " ".repeat(bytes)));
        assert_limit(15, "exceeds the limit of 16 MiB", |include_count| {
            let comment = format!("//{}", "-".repeat((1 << 20) - 2));
            Unit::parse_with("a", "#include \"b\"\n".repeat(include_count), &mut |_| Ok(comment.clone().into()))
        });
        assert_limit(1024, "token length exceeds the limit of 1024", |length| {
            translate_shader(&format!("float {};", "n".repeat(length)), "")
        });
        assert_limit(64, "include depth exceeds the limit of 64", |depth| {
            let nested_include = "#include \"deeper/a\"";
            let mut read_include =
                |path: &Path| Ok(if path.iter().count() > depth { "" } else { nested_include }.into());
            Unit::parse_with("a", nested_include, &mut read_include)
        });
        let double_include = "#include \"a\"\n#include \"a\"";
        assert_error_contains(
            Unit::parse_with("a", double_include, &mut |_| Ok(double_include.into())),
            "circular include",
        );
    });
}

#[test]
fn macro_tokens_parameters_and_nesting_are_limited() {
    run_with_resource_limits(|| {
        // Each invocation counts as its 999 body tokens plus one.
        assert_limit(2000, "macro expansion exceeds the limit of 2000000 tokens", |invocation_count| {
            translate_shader(&format!("#define M {}", ";".repeat(999)), &"M ".repeat(invocation_count))
        });
        assert_limit(127, "at most 127", |count| {
            translate_shader(
                &format!("#define M({}z)", (1..count).map(|index| format!("a{index}, ")).collect::<String>()),
                "",
            )
        });
        assert_limit(128, "macro invocation depth exceeds the limit of 128", |depth| {
            translate_shader("#define F(a) a", &format!("o = {};", nest_text(depth, "F(", "x", ")")))
        });
    });
}

#[test]
fn exponential_macro_expansion_is_rejected() {
    run_with_resource_limits(|| {
        let doubling_macros = generate_lines(60, |index| format!("#define M{} M{index} M{index}", index + 1));
        let pasting_macros = generate_lines(60, |index| format!("#define M{}(a) M{index}(a ## a)", index + 1));
        for (globals, body) in [
            (format!("#define M0 x +\n{doubling_macros}"), "o = M60 1;"),
            (format!("#define M0\n{doubling_macros}"), "M60"),
            (format!("#define M0(a) a ## a\n{pasting_macros}"), "M60(x);"),
            (format!("#define M0 o = 0.{};\n{doubling_macros}", "1".repeat(1000)), "M17"),
        ] {
            assert_error_contains(translate_shader(&globals, body), "macro expansion exceeds the limit of");
        }
    });
}

#[test]
fn nesting_depth_is_limited() {
    run_with_resource_limits(|| {
        let expressions = [("(", ")"), ("- ", ""), ("sin(", ")"), ("(float2)", ""), ("v[", "]"), ("x ? 1 : ", "")];
        let expressions = expressions.map(|(open, close)| ("o.x = ", open, "x", close, ";"));
        let statements = [
            ("", "x += ", "x", "", ";"),
            ("", "{", "o = 1;", "}", ""),
            ("", "if (x) ", "o = 1;", "", ""),
            ("", "for (;;) {", "o = 1;", "}", ""),
            ("float a = ", "{", "1", "}", ";"),
            ("", "{", "", "}", ""),
            ("", "struct {", "", "};", ""),
            ("#if ", "(", "1", ")", "\n#endif"),
        ];
        for (prefix, open, operand, close, suffix) in expressions.into_iter().chain(statements) {
            let compile =
                |depth| translate_shader("", &[prefix, &nest_text(depth, open, operand, close), suffix].concat());
            // The enclosing function and statement add a few levels. Shallow sources compile on the calling thread.
            for depth in [28, 60, 124] {
                compile(depth).unwrap();
            }
            assert_error_contains(compile(129), "nesting depth exceeds the limit of 128");
            assert_error_contains(compile(20_000), "nesting depth exceeds the limit of 128");
        }
    });
}

#[test]
fn expression_depth_is_limited() {
    run_with_resource_limits(|| {
        for operation in [" + x", " < x", " .xxxx", ", x++", " && sin(x)"] {
            let compile = |count| translate_shader("", &format!("o = (1{});", operation.repeat(count)));
            compile(2044).unwrap();
            assert_error_contains(compile(2049), "exceeds the limit of 2048 operators");
        }
        let open = "float[";
        let close = format!("](1)[0]{}", " * 1".repeat(2000));
        assert_error_contains(
            translate_shader("", &format!("o = {};", nest_text(120, open, "1", &close))),
            "exceeds the limit of 2048 operators",
        );
    });
}

#[test]
fn type_size_and_depth_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(65_536, "more than 65536 components", |count| {
            translate_shader(&format!("float a[{count}];"), "o = a[x];")
        });
        assert_error_contains(translate_shader("", "float a[60000][60000];"), "more than 65536 components");
        assert_limit(1024, "more than 1024 members", |count| {
            translate_shader(
                &format!("struct S {{ {} }};", generate_lines(count, |index| format!("float a{index};"))),
                "S s = (S)x; o = s.a9;",
            )
        });
        let doubling_structs = generate_lines(60, |index| format!("struct S{} {{ S{index} a, b; }};", index + 1));
        assert_error_contains(
            translate_shader(&format!("struct S0 {{ float a; }}; {doubling_structs}"), ""),
            "more than 1024 members",
        );
        assert_limit(32, "nest more than 32 deep", |depth| {
            let types = generate_lines(depth, |index| format!("typedef T{index} T{}[1];", index + 1));
            translate_shader(
                &format!("typedef float T0; {types}"),
                &format!("T{depth} a; o = a{};", "[0]".repeat(depth)),
            )
        });
    });
}

#[test]
fn parameter_and_overload_counts_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(256, "at most 256 parameters", |count| {
            let parameters = generate_lines(count - 1, |index| format!("float a{index},"));
            translate_shader(
                &format!("float f({parameters} float z) {{ return z; }}"),
                &format!("o = f({}x);", "1,".repeat(255)),
            )
        });
        assert_limit(256, "at most 256 overloads", |count| {
            translate_shader(
                &generate_lines(count, |index| format!("void f(float a[{}]) {{}}", index + 1)),
                "float a[9]; f(a);",
            )
        });
        assert_limit(256, "too many different types", |count| {
            translate_shader(
                "void f(float a[]) {}",
                &generate_lines(count, |index| format!("{{ float a[{}]; f(a); }}", index + 1)),
            )
        });
    });
}

#[test]
fn entry_point_interface_size_is_limited() {
    run_with_resource_limits(|| {
        // The three parameters, the array, each element and each element's member all count towards the limit.
        assert_limit(8190, "at most 16384 uniforms and varyings", |count| {
            translate_shader(&format!("struct S {{ float a; }}; S many[{count}];"), "o = many[x].a;")
        });
        assert_limit(64, "at most 64 samplers", |count| {
            translate_shader(&format!("sampler2D many[{count}];"), "o = tex2D(many[x], v.xy);")
        });
        assert_limit(32, "the last is `TEXCOORD31`", |count| {
            let source = format!("float4 main(float a[{count}] : TEXCOORD0) : COLOR {{ return a[31]; }}");
            translate("test.cg", source, "main", Stage::Fragment)
        });
    });
}

#[test]
fn operation_count_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(266, "more than 16000000 operations", |count| {
            translate_shader("struct S { float a[60000]; };", &"o += ((S)x).a[x];\n".repeat(count))
        });
    });
}

#[test]
fn diagnostic_count_is_limited() {
    run_with_resource_limits(|| {
        let name = "n".repeat(1024);
        let globals =
            format!("struct {name} {{ {} }} s;", generate_lines(1000, |index| format!("float member{index};")));
        for invalid_line in ["o = missing;\n", "o = ;\n", "#nonsense\n", "s.memberx;\n"] {
            assert_eq!(
                translate_shader(&globals, &invalid_line.repeat(5000))
                    .unwrap_err()
                    .to_string()
                    .matches("error: ")
                    .count(),
                20
            );
        }
        assert_error_contains(translate_shader(&globals, &"s.m;".repeat(20_000)), "the shader is too large");
    });
}

#[test]
fn long_programs_do_not_overflow_the_stack() {
    run_with_resource_limits(|| {
        let calls =
            generate_lines(10_000, |index| format!("float f{}(float a) {{ return f{index}(a) + 1; }}", index + 1));
        let macros = generate_lines(10_000, |index| format!("#define M{} M{index}", index + 1));
        let statics = generate_lines(10_000, |index| format!("static float g{} = g{index} + 1;", index + 1));
        let base_definitions = "float f0(float a) { return a; }\nstatic float g0;\n#define M0 1\n";
        let branches = generate_lines(5000, |index| format!("if (x < {index}) o = {index}; else"));
        let body = format!("{branches} o = f10000(M10000) + g10000;");
        let glsl = translate_shader(&[base_definitions, &calls, &macros, &statics].concat(), &body).unwrap();
        assert!(glsl.contains("float f1(float a)") && glsl.contains("g1 = g0 + 1.0;"));
    });
}

#[test]
fn diagnostics_truncate_long_source_lines() {
    run_with_resource_limits(|| {
        let body =
            generate_lines(30, |index| format!("o = missing{index}; /* {} */", "é".repeat(100_000))).replace('\n', "");
        let message = translate_shader("", &body).unwrap_err().to_string();
        assert!(message.contains("test.cg:3:100025") && message.len() < 20_000, "{message:.2000}");
    });
}

#[test]
fn geometry_output_vertex_count_is_clamped() {
    run_with_resource_limits(|| {
        for (count, expects_warning) in [(256, false), (257, true)] {
            let source = format!(
                "void vshader(float4 vtx_position : POSITION, out float4 l_position : POSITION) {{ l_position = vtx_position; }}
                 POINT void gshader(AttribArray<float4> p : POSITION) {{ for (int i = 0; i < {count}; i++) emitVertex(p[0]); }}
                 float4 fshader() : COLOR {{ return 1; }}"
            );
            let shader = Shader::from_cg("many.cg", source).unwrap();
            let mut app = App::new("Limits");
            assert_eq!(shader.data().warnings().to_string().contains("256"), expects_warning);
            let point = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0; 3]])).unwrap();
            let node = app.scene.node(app.render).attach(&point).set_shader(&shader).id();
            assert!(app.glsl_of(node).unwrap().contains("max_vertices = 256"));
        }
    });
}
