//! Geometry shaders: their primitives, and the `max_vertices` that GLSL requires.

use ailurus::cg::{GeometryLayout, Primitive, Stage, translate};

use crate::support::compile_stage;

fn build_geometry_source(primitives: &str, body: &str) -> String {
    format!(
        "void pair(float4 p) {{ emitVertex(p : POSITION); emitVertex(-p : POSITION); }}\n\
         {primitives} void gshader(AttribArray<float4> p : POSITION, uniform int n) {{ {body} }}"
    )
}

fn compile_geometry(primitives: &str, body: &str) -> GeometryLayout {
    compile_stage(&build_geometry_source(primitives, body), Stage::Geometry).unwrap().geometry.unwrap()
}

#[test]
fn vertices_are_counted_through_calls_branches_and_constant_loops() {
    let cases = [
        ("for (int i = 0; i < p.length; i++) emitVertex(p[i]);", Some(3)),
        ("int i; for (i = 8; i > 1; i /= 2) for (float t = 0; t <= 1; t += 0.5) pair(p[0]);", Some(18)),
        ("if (n > 0) pair(p[0]); else emitVertex(p[1]); emitVertex(p[2]);", Some(3)),
        ("int sum; while (sum < n) sum++; pair(sum);", Some(2)),
        ("for (int i = 0; i < n; i++) pair(p[0]);", None),
        ("for (int i = 0; i < 3; i++) { pair(p[0]); i -= n; }", None),
    ];
    for (body, expected) in cases {
        assert_eq!(compile_geometry("TRIANGLE", body).max_vertices, expected, "{body}");
    }
}

#[test]
fn loop_is_unbounded_if_a_call_may_write_its_global_counter() {
    let body = "for (i = 0; i < 3; i++) { emitVertex(p[0]); rewind(n); }";
    let source = format!("static int i; void rewind(int n) {{ i -= n; }}\n{}", build_geometry_source("POINT", body));
    assert_eq!(compile_stage(&source, Stage::Geometry).unwrap().geometry.unwrap().max_vertices, None);
}

#[test]
fn unbounded_loop_gets_the_guaranteed_vertex_limit() {
    let glsl = translate(
        "test.cg",
        build_geometry_source("LINE_ADJ", "while (n-- > 0) pair(p[3]);").as_bytes(),
        "gshader",
        Stage::Geometry,
    )
    .unwrap();
    assert!(glsl.contains("layout(lines_adjacency) in;\nlayout(line_strip, max_vertices = 128) out;"), "{glsl}");
}

#[test]
fn the_input_primitive_is_required_and_is_the_default_output() {
    assert_eq!(compile_geometry("POINT", "").output, Primitive::Point);
    assert_eq!(compile_geometry("POINT TRIANGLE_OUT", "").output, Primitive::Triangle);
    let message = compile_stage(&build_geometry_source("", ""), Stage::Geometry).unwrap_err().to_string();
    assert!(message.contains("must declare its input primitive"), "{message}");
}

#[test]
fn an_emitted_value_needs_a_semantic_of_its_own_or_of_its_first_operand() {
    assert!(compile_stage(&build_geometry_source("POINT", "emitVertex(p[0] / p[0].w);"), Stage::Geometry).is_ok());
    let message = compile_stage(&build_geometry_source("POINT", "emitVertex(float4(n));"), Stage::Geometry)
        .unwrap_err()
        .to_string();
    assert!(message.contains("the emitted value has no semantic"), "{message}");
}
