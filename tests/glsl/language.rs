//! Compatibility rewrites for legacy and non-conforming GLSL. Each shader outputs green if its rewrite is correct.

use ailurus::prelude::*;

use crate::common::{get_project_path, list_files_recursively};
use crate::support::{attach_card, create_app, render_color, render_color_with, validate_glsl};

const GREEN: [u8; 3] = [0, 255, 0];

/// Renders a fragment shader with `globals` at file scope, and asserts that `body` sets `bool passed` to true.
#[track_caller]
fn assert_shader_condition(globals: &str, body: &str) -> Result<()> {
    let source = format!("{globals}\nvoid main() {{ {body} gl_FragColor = vec4(!passed, passed, 0, 1); }}");
    assert_eq!(render_color(&source)?, GREEN, "{source}");
    Ok(())
}

#[test]
fn identifiers_reserved_by_later_versions_are_renamed() -> Result<()> {
    assert_shader_condition(
        "float round(float x) { return 7.0; } float noise2(vec2 p) { return p.y; }",
        "bool passed = round(0.1) + noise2(vec2(1, 2)) == 9.0;",
    )?;
    assert_shader_condition(
        "struct sample { float flat, length; }; float uint = 2.0;",
        "sample smooth = sample(1.0, uint); bool passed = smooth.flat < smooth.length;",
    )?;
    assert_shader_condition(
        "float length = 3.0, ail_main = 1.0;",
        "float mix = mix(ail_main, length, 0.5); bool passed = mix == 2.0;",
    )?;
    assert_shader_condition(
        "#version 330\nmat2 inverse(mat2 m) { return mat2(5.0); }",
        "bool passed = inverse(mat2(1.0))[0].x == 5.0;",
    )
}

#[test]
fn overloading_a_built_in_function_does_not_hide_other_overloads() -> Result<()> {
    let max_overload = "float max(float a, float b, float c) { return max(a, max(b, c)); }";
    assert_shader_condition(max_overload, "bool passed = max(1.0, 3.0, 2.0) == 3.0;")?;
    assert_shader_condition(
        "vec2 pow(vec2 v, float e) { return pow(v, vec2(e)); }",
        "bool passed = pow(vec2(1.0), 2.0).y > 0.99;",
    )
}

#[test]
fn a_call_is_resolved_by_type_among_user_and_built_in_overloads() -> Result<()> {
    assert_shader_condition(
        "float abs(float x) { return 7.0; } int mod(int a, int b) { return a - b * (a / b); }
         vec2 pow(vec2 v, float e) { return pow(v, vec2(e)); } vec3 pow(vec3 v, float e) { return pow(v, vec3(e)); }
         mat2 transpose(mat2x2 m) { return m; }",
        "bool passed = abs(-1.0) == 7.0 && abs(-2) == 2 && abs(vec2(-3.0)).y == 3.0 && mod(7, 4) == 3
             && mod(1.5, 1.0) == 0.5 && pow(vec3(2.0), 2.0).z + pow(vec2(2.0), 2.0).y + pow(2.0, 2.0) > 11.9
             && transpose(mat2(1, 2, 3, 4))[0][1] == 2.0 && transpose(mat3(1, 2, 3, 4, 5, 6, 7, 8, 9))[0][1] == 4.0;",
    )
}

/// The driver checks the signature of each forwarding function, in both kinds of stage.
#[test]
fn every_built_in_function_can_be_overloaded() -> Result<()> {
    let names = "abs acos acosh all any asin asinh atan atanh bitCount bitfieldExtract bitfieldInsert bitfieldReverse \
        ceil clamp cos cosh cross dFdx dFdy degrees determinant distance dot equal exp exp2 faceforward findLSB findMSB \
        floatBitsToInt floatBitsToUint floor fma fract frexp fwidth greaterThan greaterThanEqual intBitsToFloat inverse \
        inversesqrt isinf isnan ldexp length lessThan lessThanEqual log log2 matrixCompMult max min mix mod modf \
        normalize not notEqual outerProduct packSnorm4x8 packUnorm4x8 pow radians reflect refract round roundEven sign \
        sin sinh smoothstep sqrt step tan tanh texelFetch texture texture2D textureGather textureGrad textureLod \
        textureProj textureProjGrad textureProjLod textureQueryLod textureSize transpose trunc uintBitsToFloat \
        unpackSnorm4x8 unpackUnorm4x8";
    let version = if create_app().renderer()?.supports_tessellation() { 400 } else { 330 };
    let mut globals = format!("#version {version}\nstruct S {{ int i; }};\n");
    let mut sum = "0".to_owned();
    for name in names.split(' ') {
        for parameters in ["S a", "S a, S b", "S a, S b, S c", "S a, S b, S c, S d"] {
            globals += &format!("int {name}({parameters}) {{ return a.i; }}\n");
        }
        sum += &format!(" + {name}(S(1))");
    }
    let condition = format!("{sum} == {}", names.split(' ').count());
    let source = format!(
        "#vertex shader\n{globals}void main() {{ gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex * float({condition}); }}
         #fragment shader\n{globals}void main() {{ gl_FragColor = vec4(0, {condition}, 0, 1); }}"
    );
    assert_eq!(render_color(&source)?, GREEN);
    Ok(())
}

#[test]
fn uninitialized_variables_are_zero() -> Result<()> {
    let globals = "struct Sum { vec2 parts[2]; int count; }; float total; void add(out vec4 sum) { sum += 1.0; }";
    let body = "Sum s; vec4 v = vec4(5.0); add(v); for (int i; i < 3; i++) total += 1.0;
        bool passed = s.parts[1].y == 0.0 && s.count == 0 && v.w == 1.0 && total == 3.0;";
    assert_shader_condition(globals, body)
}

#[test]
fn glsl_es_syntax_is_accepted() -> Result<()> {
    let globals = "#version 300 es\n#extension GL_OES_standard_derivatives : require\nprecision highp float;
        #ifdef GL_ES\n#define ONE \\\n 1.0\n#endif\nmediump float one() { precision lowp int; return ONE; }";
    assert_shader_condition(
        globals,
        "highp vec2 v = vec2(1.5, -0.25); bool passed = one() == 1.0 && unpackHalf2x16(packHalf2x16(v)) == v;",
    )?;
    assert_shader_condition(
        "",
        "bool passed = packHalf2x16(vec2(1.0, -2.0)) == 0xc0003c00u && packUnorm2x16(vec2(1, 0)) == 0xffffu;",
    )
}

#[test]
fn array_lengths_are_folded_with_c_operator_precedence() -> Result<()> {
    assert_shader_condition(
        "#version 330",
        "float a[1 + 2 * 3], b[1 << 1 + 1 | 1], c[6 ^ 3 & 1], d[true || true && false ? 2 : 3];
        bool passed = ivec4(a.length(), b.length(), c.length(), d.length()) == ivec4(7, 5, 7, 2) && (true ^^ a[6] > 0.0);",
    )
}

#[test]
fn adjacent_macro_tokens_do_not_merge() -> Result<()> {
    assert_shader_condition(
        "#define MINUS -\n#define DECLARE(x) float x",
        "DECLARE(a)=1.0; bool passed = a MINUS-a == 2.0;",
    )
}

#[test]
fn const_initializer_accepts_bit_casts() -> Result<()> {
    assert_shader_condition(
        "#version 330\nconst float TWO = uintBitsToFloat(0x40000000u), FOUR = TWO * TWO;",
        "bool passed = FOUR == 4.0;",
    )
}

#[test]
fn global_initializer_reads_per_node_uniforms() -> Result<()> {
    let source = "uniform float level; const float twice = 2.0 * level; vec3 tint = vec3(0, twice, 0), spare;
        void main() { gl_FragColor = vec4(tint + spare, 1); }";
    assert_eq!(render_color_with(source, |node| _ = node.set_shader_input("level", 0.5))?, GREEN);
    Ok(())
}

#[test]
fn legacy_texture_functions_and_sampler_types_sample_2d_textures() -> Result<()> {
    let stripes = Texture::from_fn(2, 2, |x, _| [255 - 255 * x as u8, 255 * x as u8, 0, 255])?;
    stripes.set_sampler(Sampler::NEAREST);
    for (sampler, lookup) in [
        ("sampler1D", "texture1D(map, 0.75)"),
        ("sampler1D", "texture(map, 0.75)"),
        ("sampler2DRect", "texture2DRect(map, vec2(1.5))"),
        ("sampler2D", "texture2DLodEXT(map, vec2(0.75), 0.0)"),
        ("sampler2D", "texture2DProj(map, vec3(1.5, 0.0, 2.0))"),
    ] {
        let source = format!("uniform {sampler} map; void main() {{ gl_FragColor = {lookup}; }}");
        assert_eq!(render_color_with(&source, |node| _ = node.set_texture(&stripes))?, GREEN, "{source}");
    }
    Ok(())
}

#[test]
fn missing_stage_emulates_the_fixed_function_pipeline() -> Result<()> {
    let cyan = Texture::from_fn(1, 1, |_, _| [0, 255, 255, 255])?;
    for source in [
        "void main() { gl_Position = ftransform(); }",
        "#version 330\nin vec2 uv; in vec4 v_color; uniform sampler2D map; out vec3 rgb;
         void main() { rgb = (v_color * texture(map, uv)).rgb * step(0.4, uv.x); }",
        "#version 150\nlayout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
         void main() { for (int i = 0; i < 3; i++) {
             gl_Position = gl_in[i].gl_Position; gl_FrontColor = gl_in[i].gl_FrontColor;
             gl_TexCoord[0] = gl_in[i].gl_TexCoord[0]; EmitVertex(); } }",
    ] {
        assert_eq!(
            render_color_with(source, |node| _ = node.set_color([1.0, 1.0, 0.0]).set_texture(&cyan))?,
            GREEN,
            "{source}"
        );
    }
    Ok(())
}

#[test]
fn fixed_function_light_and_material_uniforms_are_bound() -> Result<()> {
    let source = "void main() {
        vec3 towards = gl_LightSource[0].position.xyz;
        gl_FragColor = gl_FrontLightProduct[0].diffuse * towards.z + gl_FrontLightModelProduct.sceneColor; }";
    let lit_color = render_color_with(source, |node| {
        let sun = node.attach(Light::directional([1.0, 1.0, 0.0])).id();
        node.set_light(sun).set_material(&Material::new().with_diffuse([0.0, 1.0, 1.0]));
    });
    assert_eq!(lit_color?, GREEN);
    Ok(())
}

#[test]
fn unknown_pragma_that_starts_with_include_is_ignored() -> Result<()> {
    assert_shader_condition("#pragma include_guard", "bool passed = true;")
}

#[test]
fn separator_may_underline_a_stage_marker() -> Result<()> {
    let source = "#vertex shader\n#====\nvoid main() { gl_Position = ftransform(); }
        #fragment shader\n#====\nvoid main() { gl_FragColor = vec4(0, 1, 0, 1); }";
    assert_eq!(render_color(source)?, GREEN);
    Ok(())
}

#[test]
fn interface_blocks_pass_through() -> Result<()> {
    let source = "#shader vertex\n#version 330\nout Data { flat int id; vec3 tint; } result;
        void main() { result.id = 1; result.tint = vec3(0, 1, 0); gl_Position = ftransform(); }
        #shader fragment\n#version 330\nin Data { flat int id; vec3 tint; }; layout(location = 0) out vec4 color;
        void main() { color = vec4(tint * id, 1); }";
    assert_eq!(render_color(source)?, GREEN);
    Ok(())
}

#[test]
fn missing_max_vertices_defaults_to_the_output_component_limit() -> Result<()> {
    let shader = Loader::default().load_shader(get_project_path("tests/effects/sfml/shaders/marked_stages.glsl"))?;
    assert!(shader.data().warnings().to_string().contains("no `max_vertices`, so it is given 170"));

    let mut app = create_app();
    let node = attach_card(&mut app, &shader);
    let glsl = app.glsl_of(node)?;
    assert!(glsl.contains("max_vertices = 170"), "{glsl}");
    validate_glsl(&app, node)
}

#[test]
fn test_case_and_example_shaders_pass_glslang_validation() -> Result<()> {
    let mut app = create_app();
    let mut program_count = 0;
    let directories = ["tests/effects/sfml", "tests/parity/glsl"].map(get_project_path);
    let cases = directories.iter().flat_map(|directory| list_files_recursively(directory));
    let examples = ["flash.frag", "wave.vert", "billboards.glsl"];
    let mut programs = examples.map(|file| vec![get_project_path("shaders/examples").join(file)]).to_vec();
    for case in cases.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&case).unwrap()).unwrap();
        let resolve_path = |file: &serde_json::Value| Some(case.with_file_name("").join(file.as_str()?));
        for entry in json["shaders"].as_object().into_iter().flat_map(|shaders| shaders.values()) {
            programs.push(
                ["vertex", "geometry", "fragment"].iter().filter_map(|stage| resolve_path(&entry[stage])).collect(),
            );
            programs.extend(resolve_path(&entry["combined"]).map(|file| vec![file]));
        }
        let shader_steps = json["steps"].as_array().unwrap().iter().filter(|step| step["op"] == "set_glsl_shader");
        programs.extend(
            shader_steps.map(|step| step["files"].as_array().unwrap().iter().filter_map(resolve_path).collect()),
        );
    }
    for files in programs {
        let shader = app.loader.load_shader_stages(files)?;
        let node = attach_card(&mut app, &shader);
        if app.glsl_of(node).is_err() {
            let points = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0; 3]]))?;
            app.scene.node(node).remove_all_geoms().add_geom(&points);
        }
        validate_glsl(&app, node)?;
        program_count += 1;
    }
    assert!(program_count >= 36, "only {program_count} shaders were found");
    Ok(())
}

#[test]
fn a_constant_stays_constant_beside_a_dynamic_declarator() -> Result<()> {
    assert_shader_condition(
        "",
        "int x = 5; const int a = 2, b = x, c = a + 1; float values[a + c]; values[4] = 1.0;
         bool passed = b == 5 && values[4] == 1.0;",
    )
}

#[test]
fn a_variable_that_cannot_be_initialized_gives_a_warning() -> Result<()> {
    for (length, expects_warning) in [("4096", false), ("4097", true), ("int(2.0 * 1.5)", true)] {
        let source = format!("void main() {{ float values[{length}]; gl_FragColor = vec4(values[0]); }}");
        let warnings = Shader::from_glsl("test.frag", source)?.data().warnings().to_string();
        assert_eq!(warnings.contains("`values` is not zero-initialized"), expects_warning, "{warnings}");
    }
    Ok(())
}

#[test]
fn an_array_whose_first_element_alone_is_read_is_set() -> Result<()> {
    let mut app = create_app();
    // The driver removes any code that follows a `discard`, or that assigns an output the value that it has.
    for (body, expected) in [
        ("gl_FragColor = vec4(0.0, values[0], 0.0, 1.0);", GREEN),
        ("gl_FragColor = vec4(values[0]); discard;", [0; 3]),
    ] {
        let shader = Shader::from_glsl("test.frag", format!("uniform float values[4]; void main() {{ {body} }}"))?;
        let node = attach_card(&mut app, &shader);
        app.scene.node(node).set_shader_input("values", vec![1.0; 4]);
        assert_eq!(crate::support::capture_center_pixel(&mut app)?, expected);
        app.scene.node(node).remove_node();
    }
    Ok(())
}
