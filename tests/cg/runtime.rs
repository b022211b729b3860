//! Features that Panda3D cannot render a reference image for. The shader evaluates each assertion at run time.
//!
//! `one` is a uniform, which prevents constant folding.

use ailurus::prelude::*;

const SHADER_PRELUDE: &str = "
    float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {
        return mul(mat_modelproj, vtx_position);
    }
    bool near(float4 a, float4 b) { return all(abs(a - b) < 0.002); }
    int exponent(float x) { int e; frexp(x, e); return e; }
    float subtract(float b, float a);
    static float difference = subtract(3, 1);
    float subtract(float a, float b) { return a - b; }
    float2 increment_row(float x) { float2x2 m = x; return m[0]++; }";

/// Whether `predicate` is true in a fragment shader, in which every sampler is one texture of 4 by 2 texels.
fn evaluate_predicate(app: &mut App, predicate: &str) -> Result<bool> {
    let source = format!(
        "{SHADER_PRELUDE}\nfloat4 fshader(uniform float one, sampler2D map, samplerRECT page, sampler1D line, sampler1DARRAY lines) : COLOR {{\n\
         int n = one; return all({predicate}); }}"
    );
    app.scene.node(app.render).set_shader(&Shader::from_cg("predicate.cg", &source)?);
    Ok(app.capture()?.get_pixel(4, 4).0[0] == 255)
}

fn assert_predicates(predicates: &[&str]) -> Result<()> {
    let mut app = App::new("predicates");
    app.settings.size = [8, 8];
    let texture = Texture::from_fn(4, 2, |x, y| [x as u8 * 80, y as u8 * 200, 0, 255])?;
    let mut card = app.scene.node(app.render);
    let mut card = card.attach(&Mesh::card(9.0, 9.0));
    card.set_y(2.0).set_shader_input("one", 1.0);
    for name in ["map", "page", "line", "lines"] {
        card.set_shader_input(name, &texture);
    }
    assert!(!evaluate_predicate(&mut app, "one == 2")?);
    for predicate in predicates {
        assert!(evaluate_predicate(&mut app, predicate)?, "{predicate}");
    }
    Ok(())
}

#[test]
fn bit_functions_return_the_specified_values() -> Result<()> {
    assert_predicates(&[
        "bitCount(int3(0, 0xF1, -1) * n) == int3(0, 5, 32)",
        "findLSB(int3(0, 24, -2) * n) == int3(-1, 3, 1)",
        "findMSB(int4(0, 24, -1, -9) * n) == int4(-1, 4, -1, 3)",
        "bitfieldReverse(6 * n) == 0x60000000",
        "bitfieldExtract(int2(0x370, 0xF0) * n, 4, 4) == int2(7, -1)",
        "bitfieldInsert(0xFFF * n, 0x12, 4, 4) == 0xF2F",
        "floatToIntBits(one) == 0x3F800000 && intBitsToFloat(0x40000000 * n) == 2",
        "floatToIntBits(pack_2half(float2(1, -2.5) * one)) == 0xC1003C00",
        "unpack_2half(intBitsToFloat(0xC1000001 * n)) == float2(exp2(-24.0), -2.5)",
        "floatToIntBits(pack_4ubyte(float4(1, 0, 0.2, 0.4) * one)) == 0x663300FF",
        "near(unpack_4byte(pack_4byte(float4(1, -1, 0, 64 / 127.0) * one)), float4(1, -1, 0, 64 / 127.0))",
        "near(unpack_2ushort(pack_2ushort(float2(0.25, 0.6) * one)).xyxy, float4(0.25, 0.6, 0.25, 0.6))",
        "int3(exponent(8 * one), exponent(-0.3 * one), exponent(one - 1)) == int3(4, -1, 0)",
        "isfinite(float2(one, one / (one - 1))) == bool2(true, false)",
    ])
}

#[test]
fn other_sampler_types_are_emulated_with_2d_textures() -> Result<()> {
    assert_predicates(&[
        "near(texRECT(page, float2(2.5, 0.5)), tex2Dfetch(map, int4(2, 0, 0, 0)))",
        "near(texRECTproj(page, float3(3, 3, 2)), tex2Dfetch(map, int4(1, 1, 0, 0)))",
        "near(texRECT(page, float2(0.5, 0.5), int2(3, 1)), texRECTfetch(page, int4(3, 1, 0, 0)))",
        "near(tex1D(line, 0.625), tex2D(map, float2(0.625, 0.5)))",
        "near(tex1DARRAY(lines, float2(0.375, 0.8)), tex2Dfetch(map, int4(1, 1, 0, 0)))",
        "near(tex2D(map, float2(0.125, 0.25), int2(2, 1) * n), tex2Dfetch(map, int4(2, 1, 0, 0)))",
        "near(tex2D(one > 0 ? map : map, float2(0.875, 0.25)).r, 240 / 255.0)",
        "texRECTsize(page, 0).xy == int2(4, 2)",
    ])
}

#[test]
fn global_initializer_can_call_a_prototype_with_other_parameter_names() -> Result<()> {
    assert_predicates(&["difference == 2"])
}

#[test]
fn postfix_increment_of_a_matrix_row_yields_the_exact_previous_value() -> Result<()> {
    assert_predicates(&["increment_row(one / 1073741824) == 1.0 / 1073741824"])
}
