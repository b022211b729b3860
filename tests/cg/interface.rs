//! The interface that a module reports to a host, and the linking of stages.

use ailurus::cg::{Module, Program, Stage, link};
use ailurus::diagnostic::Result;

use crate::support::{build_fragment_source, compile_stage};

fn list_uniforms(source: &str) -> Vec<String> {
    let module = compile_stage(source, Stage::Fragment).unwrap();
    module.uniforms.iter().map(|uniform| format!("{} {}", uniform.ty, uniform.path)).collect()
}

/// Links a vertex shader that has `outputs` to a fragment shader that has `inputs` and returns `colour`.
fn link_stages(outputs: &str, body: &str, inputs: &str, colour: &str) -> Result<Program> {
    let source = format!(
        "void vshader(float4 p : POSITION, {outputs}) {{ {body} }}\nfloat4 fshader({inputs}) : COLOR {{ return {colour}; }}"
    );
    link(&compile_stage(&source, Stage::Vertex)?, None, &compile_stage(&source, Stage::Fragment)?)
}

#[test]
fn only_uniforms_that_can_change_the_result_are_listed() {
    let declarations =
        "float used, dead, passed, disabled, guard, unmentioned;\nfloat first(float a, float b) { return a; }";
    let body = "float4 wasted = tex2D(s, v.xy) * dead;\n\
                if (2 < 1) o += disabled;\n\
                if (guard > 0) o = first(used, passed);";
    assert_eq!(list_uniforms(&build_fragment_source(declarations, body)), ["float used", "float guard"]);
}

#[test]
fn structs_are_flattened_to_the_members_that_are_read() {
    let declarations = "struct Light { float3 color; float range; sampler2D map; };\n\
                  Light lights[2], sun;\n\
                  half2x3 grid[2][4];\n\
                  float3 tint(Light light) { return light.color; }";
    let actual = list_uniforms(&build_fragment_source(
        declarations,
        "o.rgb = tint(lights[x]) + grid[x][1][0]; o += tex2D(sun.map, v.xy);",
    ));
    assert_eq!(actual, ["float3 lights[0].color", "float3 lights[1].color", "sampler2D sun.map", "float2x3[8] grid"]);
}

#[test]
fn uniform_reports_its_name_scope_and_default() {
    let source = "struct Fog { float2 range; float3 color; };\nFog fog = {{1, 2}, {3, 4, 5}};\n\
                  float4 fshader(uniform float texture = 0.5) : COLOR { return float4(fog.color, texture); }";
    let Module { uniforms, .. } = compile_stage(source, Stage::Fragment).unwrap();
    let actual: Vec<_> = uniforms
        .iter()
        .map(|uniform| (&*uniform.name, &*uniform.glsl_name, uniform.is_file_scope, uniform.default.clone()))
        .collect();
    assert_eq!(
        actual,
        [("texture", "texture_", false, Some(vec![0.5])), ("color", "fog_color", true, Some(vec![3.0, 4.0, 5.0]))]
    );
}

#[test]
fn a_comparison_is_traced_to_the_uniforms_that_reach_it() {
    let declarations = "sampler2D depth;\nfloat shade(sampler2D map, float4 q) { return tex2Dproj(map, q).x; }";
    let module = compile_stage(
        &build_fragment_source(declarations, "o = shade(depth, v) * tex2Dproj(s, v.xyw);"),
        Stage::Fragment,
    )
    .unwrap();
    let flags: Vec<_> = module.uniforms.iter().map(|uniform| (&*uniform.name, uniform.is_shadow_sampler)).collect();
    assert_eq!(flags, [("s", false), ("depth", true)]);
}

#[test]
fn untyped_sampler_infers_its_type_from_its_lookup() {
    assert_eq!(list_uniforms(&build_fragment_source("sampler sky;", "o = texCUBE(sky, v.xyz);")), ["samplerCUBE sky"]);
}

#[test]
fn varyings_report_normalised_semantics_and_usage() {
    let source = "struct Out { float4 a : hpos; float2 b[2]; float c : Tex1; float d; };\n\
                  void vshader(float4 p : POSITION, float3 n : NORMAL, float heat, out Out OUT) { OUT.a = p * heat; OUT.d = 1; }";
    let module = compile_stage(source, Stage::Vertex).unwrap();
    let varyings = module.inputs.iter().chain(&module.outputs);
    let actual: Vec<_> = varyings
        .map(|varying| {
            format!("{} {:?} {}", varying.path, varying.semantic.map(|semantic| semantic.to_string()), varying.is_used)
        })
        .collect();
    let expected = [
        "p Some(\"POSITION\") true",
        "n Some(\"NORMAL\") false",
        "heat None true",
        "OUT.a Some(\"POSITION\") true",
        "OUT.b Some(\"TEXCOORD2\") false",
        "OUT.c Some(\"TEXCOORD1\") false",
        "OUT.d Some(\"TEXCOORD4\") true",
    ];
    assert_eq!(actual, expected);
}

#[test]
fn varyings_without_semantics_match_by_name_before_order() {
    let outputs = "out float4 q : POSITION, out float a, out float b";
    let by_name = link_stages(outputs, "q = p; a = 1; b = 2;", "float b", "b").unwrap();
    assert!(by_name.vertex.contains("cg_TEXCOORD1 = b;") && by_name.fragment.contains("b = cg_TEXCOORD1;"));
    let by_order = link_stages(outputs, "q = p; a = 1; b = 2;", "float c", "c").unwrap();
    assert!(by_order.vertex.contains("cg_TEXCOORD0 = a;") && by_order.fragment.contains("c = cg_TEXCOORD0;"));
}

#[test]
fn an_input_that_nothing_writes_is_zero_with_a_warning() {
    let program = link_stages("out float4 q : POSITION", "q = p;", "float2 uv : TEXCOORD1", "uv.xyxy").unwrap();
    assert!(program.fragment.contains("uv = vec2(0.0, 0.0);"));
    assert!(program.warnings.to_string().contains("`uv` reads `TEXCOORD1`, which the vertex shader does not write"));
}

#[test]
fn a_program_needs_a_position() {
    let message = link_stages("out float4 q : TEXCOORD0", "q = p;", "", "1").unwrap_err().to_string();
    assert!(message.contains("the vertex shader has no `POSITION` output"), "{message}");
}

#[test]
fn program_reports_point_size_clip_distances_and_color_outputs() {
    let outputs = "out float4 q : POSITION, out float size : PSIZE, out float far : CLP2, out float idle : CLP0, out float4 c : COLOR";
    let program =
        link_stages(outputs, "q = c = p; size = far = 1;", "float4 c : COLOR, out float4 more : COLOR2", "c").unwrap();
    assert_eq!((program.point_size, program.clip_distances, &program.colors[..]), (true, 0b100, &[0, 2][..]));
    assert!(program.vertex.contains("cg_COLOR0 = clamp(c, 0.0, 1.0);"));
}
