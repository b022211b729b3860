//! Everything that Cg allows becomes valid GLSL.

use ailurus::cg::{Stage, link};

use crate::support::{
    ValidationBatch, build_fragment_source, build_host_shader, iter_defined_stages, list_shaders, parse_file,
    translate_fragment,
};

#[test]
fn every_case_translates_to_valid_standalone_glsl() {
    let mut batch = ValidationBatch::default();
    for path in [list_shaders("parity/language"), list_shaders("cg/shaders")].concat() {
        let unit = parse_file(&path).unwrap();
        for stage in iter_defined_stages(&unit) {
            batch.add_shader(stage, unit.translate(stage.default_entry(), stage).unwrap(), path.display());
        }
    }
    batch.validate();
}

#[test]
fn linked_stages_make_a_valid_program_for_a_host() {
    for path in list_shaders("cg/shaders") {
        let unit = parse_file(&path).unwrap();
        let modules: Vec<_> =
            iter_defined_stages(&unit).map(|stage| unit.compile(stage.default_entry(), stage).unwrap()).collect();
        let geometry = modules.iter().find(|module| module.stage == Stage::Geometry);
        let program = link(&modules[0], geometry, modules.last().unwrap()).unwrap();
        assert!(program.warnings.is_empty(), "{}", program.warnings);
        let mut batch = ValidationBatch::default();
        for (module, text) in
            modules.iter().zip([Some(program.vertex), program.geometry, Some(program.fragment)].iter().flatten())
        {
            batch.add_shader(module.stage, build_host_shader(module, text), path.display());
        }
        batch.validate_linked();
    }
}

#[test]
fn what_nvidia_tolerates_is_accepted() {
    let cases = [
        ("struct A { float a; }; A first; struct A { float a; };", "A second = first; o = second.a;"),
        ("struct A { float a; }; float f() { A local = {1}; return local.a; } A A;", "o = f() + A.a;"),
        ("float unused() { float a[1]; return a[1]; }", "float a[1] = {x}; a[1] = 2; o = a[0];"),
        ("", "[precise] float a = fma(x, x, 1); precise float b = noise1(a); o = D3DCOLORtoUBYTE4(v) * b;"),
        (
            "",
            "o = textureLod(s, v.xy, 1) + textureProj(s, v) + texture2DGrad(s, v.xy, v.zw, v.wz) + shadow2DLod(s, v.xyz, 0);",
        ),
        ("float unused(float a) { return unused(a); }", "o = 1;"),
        ("gp5tep QUADS PATCH_4 void other() {}", "o = 1;"),
        ("texture t <string n = \"a>b\";>; sampler2D m = sampler_state { Texture = <t>; };", "o = tex2D(m, v.xy);"),
        ("float4x4 m : state.matrix.texture[0]; float4 c : register(c0);", "o = mul(m, c);"),
        ("", "mat3x3 m = mat3x3(v.xyz, v.yzw, v.xyz); uvec2 u = 1; o = m[1].xyzz + u.x;"),
        ("", "(float3)o = v.xyz; o.w = v.length;"),
        ("", "float a[] = float[](1, 2); unsigned short n = 1; o = a[n];"),
    ];
    let mut batch = ValidationBatch::default();
    for source in cases.map(|(declarations, body)| build_fragment_source(declarations, body)) {
        batch.add_shader(Stage::Fragment, translate_fragment(&source).unwrap(), source);
    }
    let struct_semantic_source = "struct P { float2 size; sampler2D map; };\n\
                     float4 fshader(P p : TEXUNIT1, float2 uv : TEXCOORD0) : COLOR { return tex2D(p.map, uv); }";
    batch.add_shader(Stage::Fragment, translate_fragment(struct_semantic_source).unwrap(), struct_semantic_source);
    batch.validate();
}

#[test]
fn glsl_preserves_identifiers_and_structure() {
    let source = "float3 tinted(sampler2D map, float2 uv, float3 tint) { return tex2D(map, uv).rgb * tint; }\n\
                  void fshader(float2 l_uv : TEXCOORD0, uniform sampler2D tex_0, uniform float4 k_tint, out float4 o_color : COLOR) {\n\
                      float3 input = tinted(tex_0, l_uv, k_tint);\n\
                      if (l_uv.x > 0.5) input = 1 - input;\n\
                      o_color = float4(saturate(input), 1);\n\
                  }";
    let expected = "\
#version 330 core

uniform sampler2D tex_0;
uniform vec4 k_tint;
in vec4 cg_TEXCOORD0;
layout(location = 0) out vec4 ail_color_0;

vec2 l_uv;
vec4 o_color;

vec3 tinted(sampler2D map, vec2 uv, vec3 tint) {
    return texture(map, uv).xyz * tint;
}

void fshader() {
    vec3 input_ = tinted(tex_0, l_uv, k_tint.xyz);
    if (l_uv.x > 0.5) {
        input_ = 1.0 - input_;
    }
    o_color = vec4(clamp(input_, 0.0, 1.0), 1);
}

void ail_main() {
    l_uv = vec2(cg_TEXCOORD0);
    o_color = vec4(0);
    fshader();
    ail_color_0 = o_color;
}

void main() {
    ail_main();
}
";
    assert_eq!(translate_fragment(source).unwrap(), expected);
}

#[test]
fn translation_is_independent_of_encoding_and_line_endings() {
    let baseline =
        build_fragment_source("// caf\u{e9}\n#define HALF(a) \\\n ((a) / 2)", "o = HALF(v); /* two\nlines */");
    let latin1: Vec<u8> = baseline.chars().map(|character| character as u8).collect();
    let variants = [
        baseline.replace('\n', "\r\n"),
        baseline.replace('\n', "\r"),
        format!("\u{feff}{baseline}"),
        baseline.trim_end().into(),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([latin1]) {
        let glsl = ailurus::cg::translate("a b\u{e9}.CG", &bytes, "fshader", Stage::Fragment).unwrap();
        assert_eq!(glsl, translate_fragment(&baseline).unwrap());
    }
}

#[test]
fn nested_expansions_do_not_repeat_their_operands() {
    let value = (0..30)
        .fold("v".to_owned(), |inner, _| format!("float2x2(fmod(pow({inner}, 3), 2) > 0 ? v : 1)._m00_m11_m01_m10"));
    let source = build_fragment_source("", &format!("o = {value};"));
    let glsl = translate_fragment(&source).unwrap();
    assert!(glsl.len() < 4 * source.len());
    let mut batch = ValidationBatch::default();
    batch.add_shader(Stage::Fragment, glsl, source);
    batch.validate();
}
