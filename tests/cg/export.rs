//! The export for Panda3D. `scripts/check_export.py` has Panda3D itself draw its output.

use ailurus::Result;
use ailurus::cg::Stage;
use ailurus::shader::ExportedShader;

use crate::support::{ValidationBatch, list_shaders, parse_file};

const VERTEX_SOURCE: &str = "
void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj,
             out float4 l_position : POSITION, out float2 l_uv : TEXCOORD0) {
    l_position = mul(mat_modelproj, vtx_position);
    l_uv = vtx_position.xz;
}";

/// Exports a shader whose fragment stage has `parameters` and returns `color`.
fn export_fragment(parameters: &str, color: &str) -> Result<ExportedShader> {
    let fragment = format!("float4 fshader({parameters}, float2 l_uv : TEXCOORD0) : COLOR {{ return {color}; }}");
    ExportedShader::from_cg(
        "test.cg",
        format!("struct Lamp {{ float3 color; float gain; }};\n{fragment}{VERTEX_SOURCE}"),
    )
}

fn add_stages(batch: &mut ValidationBatch, exported: &ExportedShader, label: &str) {
    batch.add_shader(Stage::Vertex, exported.vertex.clone(), label);
    if let Some(geometry) = &exported.geometry {
        batch.add_shader(Stage::Geometry, geometry.clone(), label);
    }
    batch.add_shader(Stage::Fragment, exported.fragment.clone(), label);
}

#[track_caller]
fn assert_links(exported: &ExportedShader) {
    let mut batch = ValidationBatch::default();
    add_stages(&mut batch, exported, "test.cg");
    batch.validate_linked();
}

#[test]
fn parity_shaders_export_to_valid_glsl_or_are_rejected_by_name() -> Result<()> {
    let mut batch = ValidationBatch::default();
    let mut rejected_names = Vec::new();
    for path in ["parity/language", "parity/inputs"].into_iter().flat_map(list_shaders) {
        let unit = parse_file(&path)?;
        let name = path.file_stem().unwrap().display().to_string();
        match ExportedShader::from_cg_stages(&unit, unit.defines("gshader").then_some(&unit), &unit) {
            Ok(exported) => add_stages(&mut batch, &exported, &name),
            Err(_) => rejected_names.push(name),
        }
    }
    let expected = [
        "attr_pointparams",
        "plane",
        "sys_sizes",
        "texpad_texpix",
        "texscale_texcolor_texconst",
        "vtx_texcoord_by_name",
    ];
    assert_eq!(rejected_names, expected);
    batch.validate();
    Ok(())
}

#[test]
fn a_simple_shader_has_panda3d_names_and_the_names_of_its_source() -> Result<()> {
    let exported = export_fragment("uniform sampler2D tex_0, uniform float k_gain", "tex2D(tex_0, l_uv) * k_gain")?;
    let expected_vertex = "#version 330 core
// The vertex stage of test.cg, exported by Ailurus for Panda3D.

uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 p3d_Vertex;

out vec2 l_uv;

vec4 l_position;

void vshader() {
    l_position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    l_uv = p3d_Vertex.xz;
}

void main() {
    l_position = vec4(0);
    l_uv = vec2(0);
    vshader();
    gl_Position = l_position;
}
";
    assert_eq!(exported.vertex, expected_vertex);
    assert!(exported.fragment.contains("return texture(p3d_Texture0, l_uv) * gain;"), "{}", exported.fragment);
    assert!(exported.geometry.is_none() && exported.warnings.is_empty());
    Ok(())
}

#[test]
fn inputs_are_declared_with_types_that_panda3d_fills_as_in_cg() -> Result<()> {
    let cases = [
        ("uniform int count", "count", "uniform float count;"),
        ("uniform float4 k_tint", "k_tint", "uniform float tint[4];"),
        ("uniform float3x3 basis", "basis[0].xyzz", "uniform vec3 basis[3];"),
        ("uniform float3x4 bones[2]", "bones[1][2]", "uniform vec3 bones[8];"),
        ("uniform Lamp lamps[3]", "lamps[2].color.xyzz * lamps[0].gain", "uniform lampsParameters lamps[3];"),
        ("uniform float3x4 tbl_transforms[5]", "tbl_transforms[4][0]", "uniform mat4 p3d_TransformTable[5];"),
        ("uniform float4 texpix_map, uniform sampler2D k_map", "tex2D(k_map, texpix_map.xy)", "textureSize(map, 0)"),
        ("uniform sampler2DShadow k_depth", "tex2D(k_depth, l_uv.xyy)", "uniform sampler2DShadow depth;"),
        // These hide built-in functions that the shader calls.
        ("uniform float k_step, uniform float k_mix", "lerp(step(k_step, l_uv.x), 1, k_mix)", "uniform float step;"),
        (
            "uniform sampler2D k_texture",
            "tex2D(k_texture, l_uv) + tex2Dbias(k_texture, 1)",
            "uniform sampler2D texture;",
        ),
    ];
    for (parameters, color, expected) in cases {
        let exported = export_fragment(parameters, color)?;
        assert!(exported.fragment.contains(expected), "{}", exported.fragment);
        assert_links(&exported);
    }
    Ok(())
}

#[test]
fn an_input_has_one_type_in_all_stages_and_a_geometry_stage_is_exported() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, uniform float2 shift, out float4 l_position : POSITION) {
            l_position = vtx_position + shift.xyxy;
        }
        POINT TRIANGLE_OUT void gshader(AttribArray<float4> center : POSITION, uniform float4 shift) {
            for (int i = 0; i < 3; i++) { float2 uv : TEXCOORD0 = i; emitVertex(center[0] + shift * i : POSITION, uv); }
        }
        float4 fshader(float2 l_uv : TEXCOORD0, uniform float3 shift) : COLOR { return shift.xyzz * l_uv.x; }";
    let exported = ExportedShader::from_cg("test.cg", source)?;
    assert_eq!(exported.iter_files().map(|(extension, _)| extension).collect::<Vec<_>>(), ["vert", "geom", "frag"]);
    assert!(
        exported.iter_files().all(|(_, source)| source.contains("uniform vec4 shift;") && !source.contains("ail_"))
    );
    assert_links(&exported);
    Ok(())
}

#[test]
fn what_panda3d_cannot_supply_is_an_error_at_the_parameter_with_advice() {
    let cases = [
        ("uniform float2 sys_pixelsize", "sys_pixelsize.x", "win.get_size()"),
        ("uniform float4 texpad_map", "texpad_map", "textures-power-2 none"),
        ("uniform float4 texpix_map", "texpix_map", "sample `map`"),
        ("uniform sampler2D tex_0_glow", "tex2D(tex_0_glow, l_uv)", "load_related"),
        ("uniform samplerRECT image", "texRECT(image, l_uv)", "use a `sampler2D`"),
        ("uniform sampler2D maps[2]", "tex2D(maps[1], l_uv)", "declare each one separately"),
        ("uniform float k_filter", "k_filter", "rename it"),
        ("uniform float k_p3d_Color", "k_p3d_Color", "reserves the prefix"),
        ("uniform float4 k_wspos_sun", "k_wspos_sun", "rename the input"),
        ("uniform sampler2D k_floor", "floor(tex2D(k_floor, l_uv))", "rename the shader input"),
        ("uniform float4x4 k_a, uniform float4 a", "mul(k_a, a)", "the same type in every stage"),
    ];
    for (parameters, color, advice) in cases {
        let message = export_fragment(parameters, color).unwrap_err().to_string();
        assert!(message.contains("test.cg:2:") && message.contains(advice), "{message}");
    }
}

#[test]
fn a_lookup_that_may_compare_depths_is_exported_with_a_warning() -> Result<()> {
    let exported = export_fragment("uniform sampler2D k_map", "tex2Dproj(k_map, l_uv.xyxy)")?;
    assert!(exported.fragment.contains("uniform sampler2D map;"));
    assert!(exported.warnings.to_string().contains("declare it `sampler2DShadow`"));
    Ok(())
}

#[test]
fn a_file_name_cannot_end_the_header_comment() -> Result<()> {
    let source = format!("float4 fshader() : COLOR {{ return 1; }}{VERTEX_SOURCE}");
    let exported = ExportedShader::from_cg("a\n#error é.cg", source)?;
    assert!(exported.fragment.contains("stage of a__error _.cg, exported"), "{}", exported.fragment);
    Ok(())
}
