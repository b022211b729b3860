//! Diagnostics from both the rewriter and the driver point at the original source.

use ailurus::glsl::Source;
use ailurus::prelude::*;

use crate::common::get_project_path;
use crate::support::{attach_card, create_app, get_compile_error};

#[test]
fn undeclared_identifier_diagnostic_has_location_excerpt_and_suggestion() {
    let expected = "\
error: `brightnes` is not declared
 --> test.glsl:3:25
  |
3 |     gl_FragColor = vec4(brightnes);
  |                         ^^^^^^^^^ did you mean `brightness`?";
    assert_eq!(
        get_compile_error("uniform float brightness;\nvoid main() {\n    gl_FragColor = vec4(brightnes);\n}\n"),
        expected
    );
}

#[test]
fn errors_are_reported_without_opengl() {
    for (source, location, expected_text) in [
        ("void main() {\n  float x = 1.0\n  x++; }", "2:13", "add `;` after this"),
        ("void main() {\n  vec3 v = normalise(vec3(1)); }", "2:12", "did you mean `normalize`?"),
        ("void main() { flaot x; }", "1:15", "did you mean `float`?"),
        ("void main() { { float x; } x = 1.0; }", "1:28", "`x` is not declared"),
        ("void main() { float x; int x; }", "1:28", "declared twice"),
        ("void main() { if (true) {", "1:25", "expected `}`, found the end of the file"),
        ("float f(); void main() { f(); }", "1:7", "has no body"),
        ("void main() { gl_FragColor = gl_Vertex; }", "1:30", "not declared in a fragment stage"),
        ("#version 9000\nvoid main() {}", "1:1", "unknown GLSL version `9000`"),
        ("#include \"absent.glsl\"", "1:10", "cannot include"),
        ("#define BAD nothing\nvoid main() { BAD; }", "2:15", "in the expansion of this macro"),
        ("uniform mat4 p3d_ModelVeiwMatrix; void main() { p3d_ModelVeiwMatrix; }", "1:14", "`p3d_ModelViewMatrix`?"),
        ("uniform vec4 p3d_ViewMatrix; void main() { p3d_ViewMatrix; }", "1:14", "`vec4`, but must be a matrix"),
        ("uniform struct { vec4 difuse; } p3d_Material; void main() { p3d_Material.difuse; }", "1:23", "`diffuse`?"),
        ("uniform sampler2DMS ids; void main() { ids; }", "1:21", "which no shader input can supply"),
        ("varying float heat; void main() { heat; }", "1:15", "needs a vertex stage"),
        (
            "#vertex shader\nout vec2 uv; void main() {}\n#fragment shader\nin vec2 UV; void main() { UV; }",
            "4:9",
            "`uv`?",
        ),
        (
            "#vertex shader\nout vec2 a; void main() {}\n#fragment shader\nin vec3 a; void main() { a; }",
            "4:9",
            "`vec2` in the",
        ),
    ] {
        let message = get_compile_error(source);
        assert!(
            message.contains(&format!("test.glsl:{location}")) && message.contains(expected_text),
            "{source}\n{message}"
        );
    }
    assert!(get_compile_error("").contains("has no `main`"));
    assert!(
        get_compile_error("void main() { EmitVertex(); }")
            .contains("has no input or output primitive layout qualifier")
    );
    let duplicate_stages = ["a.frag", "b.frag"].map(|name| Source::new(name, "void main() {}"));
    assert_eq!(
        Shader::from_glsl_stages(&duplicate_stages).unwrap_err().to_string(),
        "`a.frag` and `b.frag` are both fragment stages"
    );
}

#[test]
fn driver_errors_map_to_source_lines() -> Result<()> {
    let source = "#vertex shader\nvoid main() { gl_Position = ftransform(); }\n#fragment shader\n// A comment.\n\n\
        void main() {\n    vec2 texture;\n    gl_FragColor = texture;\n}";
    let mut app = create_app();
    attach_card(&mut app, &Shader::from_glsl("types.glsl", source)?);
    let message = app.capture().unwrap_err().to_string();
    assert!(message.contains("types.glsl:8:5") && message.contains("8 |     gl_FragColor = texture;"), "{message}");
    assert!(!message.contains("bug") && !message.contains("ail_"), "{message}");
    Ok(())
}

#[test]
fn mutated_sources_never_panic() {
    let files = [
        "tests/effects/sfml/shaders/marked_stages.glsl",
        "tests/effects/sfml/shaders/uniform_arrays.frag",
        "tests/parity/glsl/lit.frag",
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    let mut rejected_count = 0;
    for file in files {
        let text = std::fs::read_to_string(get_project_path(file)).unwrap();
        let tokens: Vec<&str> =
            text.split_inclusive(|character: char| !character.is_alphanumeric() && character != '_').collect();
        for _ in 0..300 {
            let mut mutated = tokens.clone();
            for _ in 0..rng.usize(1..4) {
                let replacement =
                    [tokens[rng.usize(..tokens.len())], "", "é", "\\", "/*"][rng.usize(..8).saturating_sub(3)];
                mutated[rng.usize(..tokens.len())] = replacement;
            }
            rejected_count += usize::from(Shader::from_glsl("damaged.glsl", mutated.concat()).is_err());
        }
    }
    assert!((450..900).contains(&rejected_count), "{rejected_count}");
}
