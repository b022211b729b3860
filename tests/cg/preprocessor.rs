//! Macros, conditions and includes.

use std::io;
use std::path::Path;

use ailurus::cg::{Stage, Unit};

use crate::support::{build_fragment_source, evaluate_constant};

#[test]
fn macros_expand_as_in_c() {
    let cases = [
        ("#define A B\n#define B 2", "A", 2),
        ("static const int A = 1;\n#define A (A + B)\n#define B (A * 10)", "A", 11),
        ("#define F(x) x + 1\n#define G F", "G(2) * 3", 5),
        ("static const int F = 4;\n#define F(x) x", "F + F(F)", 8),
        ("#define CAT(a, b) a ## b\n#define X(a, b) CAT(a, b)\n#define N 4", "X(N, 2) + CAT(, 1) + CAT(1,)", 44),
        ("#define SECOND(a, b) b", "SECOND((1, 2),\n 3)", 3),
        ("#define NONE() 5\n#define SPACED (6)", "NONE() + SPACED", 11),
        ("#define LO\\\nNG 7 \\  \n + 1", "LONG", 8),
        ("#line 100", "__LINE__", 100),
        ("#line 100\n/* a\r b\r\n c\n */", "__LINE__", 104),
        ("// a comment does not go on \\\n#define A 3", "A", 3),
    ];
    for (declarations, expression, expected) in cases {
        assert_eq!(evaluate_constant(declarations, "int", expression), [f64::from(expected)], "{declarations}");
    }
}

#[test]
fn conditions_are_integer_expressions() {
    let cases = [
        ("defined A && defined(A) && !defined B", true),
        ("A == 2 && UNKNOWN == 0", true),
        ("1 + 2 * 3 == 7 && (1 << 4 | 1) == 0x11 && -7 / 2 == -3", true),
        ("0 && 1 / 0", false),
        ("1 ? 0 : 1 / 0", false),
        ("__CGC__ >= 3000", true),
    ];
    for (condition, expected) in cases {
        let declarations =
            format!("#define A 2\n#if {condition}\n#define R 1\n#elif 1\n#define R 0\n#else\n#error no\n#endif");
        assert_eq!(evaluate_constant(&declarations, "int", "R"), [f64::from(expected)], "{condition}");
    }
}

#[test]
fn includes_are_found_beside_the_including_file_and_read_once() {
    let files = [
        ("shaders/lib/a.cgh", "#ifndef A\n#define A 1\n#include \"../b.cgh\"\n#endif"),
        ("shaders/b.cgh", "#pragma once\n#include <lib/a.cgh>\nfloat b() { return A; }"),
    ];
    let mut requested_paths = Vec::new();
    let mut read_file = |path: &Path| {
        requested_paths.push(path.to_owned());
        let file = files.iter().find(|file| path == Path::new(file.0));
        file.map(|file| file.1.as_bytes().to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    let source = build_fragment_source("#include \"lib\\a.cgh\"\n#define NAME \"./b.cgh\"\n#include NAME", "o = b();");
    let unit = Unit::parse_with("shaders/main.cg", source.as_bytes(), &mut read_file).unwrap();
    unit.compile("fshader", Stage::Fragment).unwrap();
    assert_eq!(requested_paths, files.map(|file| Path::new(file.0)));
}

#[test]
fn only_a_regular_file_can_be_included() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("inner")).unwrap();
    let path = directory.path().join("main.cg");
    std::fs::write(&path, "#include \"inner\"").unwrap();
    let message = Unit::read(path).unwrap_err().to_string();
    assert!(message.contains("cannot include `inner`") && message.contains("no such file"), "{message}");
}
