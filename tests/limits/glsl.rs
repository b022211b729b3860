//! The GLSL rewriter.

use crate::files::*;
use crate::support::{assert_limit, generate_lines, nest_text, run_with_resource_limits};

/// Compiles a fragment stage with `globals` at file scope and `body` as the statements of `main`.
fn compile_shader(globals: &str, body: &str) -> Result<Shader> {
    Shader::from_glsl("test.frag", format!("{globals}\nvoid main() {{\n{body}\n}}"))
}

#[test]
fn source_size_is_limited() {
    run_with_resource_limits(|| {
        let compile = |bytes| compile_shader(&format!("//{}", "-".repeat(bytes)), "");
        compile((16 << 20) - 32).unwrap();
        assert_error_contains(compile(16 << 20), "exceeds the limit of 16 MiB");
    });
}

#[test]
fn nesting_depth_is_limited() {
    run_with_resource_limits(|| {
        let pairs = [("(", ")"), ("- ", ""), ("vec2(", ")"), ("x = ", ""), ("gl_FragCoord[", "]"), ("x || x * (", ")")];
        let expressions = pairs.map(|(open, close)| (open, "x", close, ";"));
        for (open, operand, close, suffix) in
            expressions.into_iter().chain([("{", "", "}", ""), ("if (x) ", ";", "", "")])
        {
            let compile = |depth| compile_shader("float x;", &(nest_text(depth, open, operand, close) + suffix));
            // The enclosing function adds two levels.
            assert_limit(126, "nesting depth exceeds the limit of 128", compile);
            assert_error_contains(compile(100_000), "nesting depth exceeds the limit of 128");
        }
        assert_limit(2048, "exceeds the limit of 2048 operators", |count| {
            compile_shader("", &format!("1{};", " + 1".repeat(count)))
        });
    });
}

#[test]
fn array_length_and_struct_depth_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(65_536, "must be from 1 to 65536", |length| compile_shader("", &format!("float a[{length}];")));
        assert_limit(32, "struct nesting depth exceeds the limit of 32", |depth| {
            let types = generate_lines(depth - 1, |index| format!("struct S{} {{ S{index} a; }};", index + 1));
            compile_shader(&format!("struct S0 {{ float a; }}; {types}"), "S31 s;")
        });
    });
}

#[test]
fn qualifier_count_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(128, "qualifiers exceed the limit of 128 tokens", |count| {
            compile_shader(&format!("{} float a, b;", "highp ".repeat(count)), "")
        });
    });
}

#[test]
fn zero_initialization_size_is_limited() {
    run_with_resource_limits(|| {
        for (length, is_zeroed) in [(4096, true), (4097, false)] {
            let mut app = App::new("Limits");
            let shader = compile_shader("", &format!("float a[{length}]; gl_FragColor = vec4(a[1]);")).unwrap();
            app.scene.node(app.render).set_shader(&shader);
            assert_eq!(app.glsl_of(app.render).unwrap().contains(&format!("float[{length}](")), is_zeroed);
        }
    });
}

#[test]
fn shader_interface_size_is_limited() {
    run_with_resource_limits(|| {
        // The array, each element and each element's member all count towards the limit.
        let compile =
            |length| compile_shader(&format!("struct S {{ float a; }}; uniform S s[{length}];"), "s[int(s[0].a)];");
        compile(8180).unwrap();
        assert_error_contains(compile(8192), "limit of 16384 uniform elements");
        let structs = generate_lines(19, |index| format!("struct S{} {{ S{index} a[64]; }};", index + 1));
        assert_error_contains(
            compile_shader(&format!("struct S0 {{ float a; }}; {structs} uniform S19 s;"), "s.a;"),
            "limit of 16384 uniform elements",
        );

        assert_limit(1024, "at most 1024 inputs and outputs", |count| {
            compile_shader(
                &generate_lines(count, |index| format!("in vec2 a{index};")),
                &generate_lines(count, |index| format!("a{index};")),
            )
        });
        assert_limit(256, "the limit of 256 overloads", |count| {
            compile_shader(&generate_lines(count, |index| format!("void abs(float a[{}]) {{}}", index + 1)), "")
        });
        assert_limit(8, "at a location below 8", |count| {
            compile_shader(
                &generate_lines(count, |index| format!("out vec4 c{index};")),
                &generate_lines(count, |index| format!("c{index};")),
            )
        });
    });
}

#[test]
fn diagnostic_count_is_limited() {
    run_with_resource_limits(|| {
        let names = generate_lines(5000, |index| format!("float name{index};"));
        let calls = generate_lines(5000, |index| format!("f{index}();"));
        for (globals, body) in [
            (&names, &generate_lines(5000, |index| format!("mane{index}; same;"))),
            (&names, &calls),
            (&generate_lines(5000, |index| format!("void f{index}();")), &calls),
        ] {
            assert_eq!(compile_shader(globals, body).unwrap_err().to_string().matches("error: ").count(), 20);
        }
    });
}

#[test]
fn output_size_is_bounded_for_short_sources() {
    run_with_resource_limits(|| {
        let name = "n".repeat(1024);
        compile_shader(&format!("struct {name} {{ float a; }};"), &format!("{{ {name} many[2048]; }}").repeat(1000))
            .unwrap();
        let arrays = format!("#define A {{ float a[4096]; }}\n#define B {}", "A ".repeat(100));
        compile_shader(&arrays, &"B ".repeat(300)).unwrap();
        let members = generate_lines(30_000, |index| format!("S a{index};"));
        compile_shader(&format!("struct S {{ float a; }}; uniform Block {{ {members} }};"), "a7.a;").unwrap();
        let long_name_macro = format!("float {name};\n#define USE {name};");
        assert_error_contains(
            compile_shader(&long_name_macro, &"USE ".repeat(60_000)),
            "macro expansion exceeds the limit of",
        );
    });
}
