//! Every linked program is strict GLSL 330, and the cache distinguishes only draws whose programs differ.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;

use super::instance_layout::InstanceField;
use super::*;
use crate::asset::{Format, Material, MeshLayout, Primitive, Texture, TextureData, TextureKind};
use crate::diagnostic::Result;
use crate::interface::{ElementType, ShaderTarget, Stage};
use crate::math::{Mat4, Transform};
use crate::shader::{Binding, LightKind, Parameter, Shader};
use crate::state::{
    AttributeKey, Combine, CombineMode, CombineOperand, CombineSource, Compare, EditState, Fog, LightRamp,
    LightSelection, NodeId, RenderMode, SetState, StageMode, State, StaticValue, TexGen, TextureStage, Transparency,
    UniformData,
};

const INSTANCING_MODES: [InstancingMode; 2] = [InstancingMode::Single, InstancingMode::Instanced];
const COLOR_PASS: PassType = PassType::Color { linear: false };

fn iter_stage_files(program: &Program) -> impl Iterator<Item = (&'static str, &String)> {
    let get_extension = |stage| match stage {
        Stage::Vertex => "vert",
        Stage::Geometry => "geom",
        Stage::Fragment => "frag",
        Stage::TessControl => "tesc",
        Stage::TessEvaluation => "tese",
        Stage::Compute => "comp",
    };
    program.sources.iter_present().map(move |(stage, source)| (get_extension(stage), source))
}

fn run_validator<'a>(options: &[&str], stages: impl Iterator<Item = (&'static str, &'a String)>) {
    let directory = tempfile::tempdir().unwrap();
    let files: Vec<_> =
        stages.zip(0..).map(|((extension, source), index)| (format!("{index}.{extension}"), source)).collect();
    for (name, source) in &files {
        std::fs::write(directory.path().join(name), source).unwrap();
    }
    let output = Command::new("glslangValidator")
        .current_dir(&directory)
        .args(options)
        .args(files.iter().map(|file| &file.0))
        .output();
    let output = output.expect("glslangValidator, from the package glslang-tools, must be installed");
    let log = String::from_utf8_lossy(&output.stdout);
    let failed_file = files.iter().find(|(name, _)| format!("\n{log}").contains(&format!("\n{name}\nERROR")));
    assert!(output.status.success(), "{}\n{log}", failed_file.map_or("", |(_, source)| source));
}

/// Compiles every stage with Khronos's reference compiler. Linking needs one process for each program, so only ten are linked.
fn validate_programs(programs: &[Arc<Program>]) {
    run_validator(
        &[],
        programs.iter().flat_map(|program| iter_stage_files(program)).collect::<BTreeSet<_>>().into_iter(),
    );
    for program in programs.iter().step_by(programs.len().div_ceil(10)) {
        run_validator(&["-l"], iter_stage_files(program));
    }
}

fn choose_random<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn make_target(is_software: bool) -> ShaderTarget {
    let software_target = ShaderTarget {
        prefers_flat_varyings: true,
        max_varying_vectors: 30,
        supports_reversed_depth: true,
        ..ShaderTarget::BASELINE
    };
    if is_software { software_target } else { ShaderTarget::BASELINE }
}

fn get_fragment_source(program: &Program) -> &str {
    program.sources[Stage::Fragment].as_deref().unwrap()
}

fn make_node_id(index: u64) -> NodeId {
    slotmap::KeyData::from_ffi(1 << 32 | index).into()
}

fn make_cube_layout() -> MeshLayout {
    crate::asset::Mesh::cube(1.0).data().compute_layout()
}

fn make_random_layout(rng: &mut Rng) -> MeshLayout {
    let names = "normal color texcoord texcoord.alt tangent binormal tangent.alt heat \
                 transform_index transform_weight transform_index.1 transform_weight.1";
    let mut columns = vec![("vertex".into(), rng.usize(2..=4))];
    for name in names.split(' ') {
        if rng.u8(..3) > 0 {
            columns.push((name.into(), rng.usize(1..=4)));
        }
    }
    rng.shuffle(&mut columns);
    let morph_count = choose_random(rng, &[0, 0, 1, 6]);
    let morphed_columns = (0..columns.len()).filter(|_| morph_count > 0 && rng.bool()).collect();
    let primitive =
        choose_random(rng, &[Primitive::Triangles, Primitive::Triangles, Primitive::Lines, Primitive::Points]);
    MeshLayout { primitive, columns, morph_count, morphed_columns }
}

fn make_random_material(rng: &mut Rng) -> Material {
    let mut material = match rng.u8(..6) {
        0 | 1 => Material::new().with_local(rng.bool()),
        2 => Material::unlit([1.0; 3]),
        3 => Material::specular_glossiness([1.0; 3], [0.5; 3], 0.5),
        _ => Material::metallic_roughness([1.0; 3], 0.5, 0.5),
    };
    let modifiers: [fn(Material) -> Material; 6] = [
        |material| material.with_ambient([0.5; 3]),
        |material| material.with_diffuse([0.5; 3]),
        |material| material.with_emission([0.5; 3]),
        |material| material.with_specular([0.5; 3]),
        |material| material.with_clearcoat(1.0, 0.1, 1.0),
        |material| material.with_sheen([0.5; 3], 0.5),
    ];
    for modify in modifiers {
        material = if rng.bool() { modify(material) } else { material };
    }
    material
}

fn make_random_combine(rng: &mut Rng) -> Combine {
    use {CombineMode::*, CombineOperand::*, CombineSource::*};
    let arguments = [(); 3].map(|()| {
        let source =
            choose_random(rng, &[Texture, Constant, PrimaryColor, Previous, ConstantColorScale, LastSavedResult]);
        (source, choose_random(rng, &[SrcColor, OneMinusSrcColor, SrcAlpha, OneMinusSrcAlpha]))
    });
    Combine::new(
        choose_random(rng, &[Replace, Modulate, Add, AddSigned, Subtract, Interpolate, Dot3Rgb, Dot3Rgba]),
        &arguments,
    )
}

fn add_random_stage(rng: &mut Rng, state: &mut State, name: &str) {
    use {StageMode::*, TexGen::*};
    let combine = Combine { rgb: make_random_combine(rng), alpha: make_random_combine(rng) };
    #[rustfmt::skip]
    let mode = choose_random(rng, &[
        Modulate, Decal, Blend, BlendColorScale, Replace, Add, combine, combine, Gloss, Glow, ModulateGloss, ModulateGlow, Normal,
        Height, NormalHeight, NormalGloss, Emission, MetallicRoughness, SpecularGlossiness, Occlusion, Reflectance,
        ReflectanceColor, Clearcoat, ClearcoatRoughness, ClearcoatNormal, SheenColor, SheenRoughness,
    ]);
    let mut stage =
        TextureStage::new(name).with_mode(mode).with_texcoord(choose_random(rng, &["", "", "alt", "absent"]));
    stage.saved_result = rng.bool();
    let (kind, layer_count) = choose_random(
        rng,
        &[
            (TextureKind::D2, 1),
            (TextureKind::D2, 1),
            (TextureKind::Array, 2),
            (TextureKind::D3, 2),
            (TextureKind::Cube, 6),
        ],
    );
    let texture = TextureData::blank(kind, [1, 1, layer_count], choose_random(rng, &[Format::Rgba8, Format::Rgba16F]));
    state.set_stage_texture(&stage, &Texture::from_prepared(texture));
    if rng.bool() {
        state.set_tex_transform(&stage, Transform::IDENTITY);
    }
    if rng.u8(..3) == 0 {
        let modes = [
            WorldPosition,
            EyePosition,
            WorldNormal,
            EyeNormal,
            WorldCubeMap,
            EyeCubeMap,
            EyeSphereMap,
            PointSprite,
            Constant,
        ];
        state.set_tex_gen(&stage, choose_random(rng, &modes));
    }
}

fn make_random_state(rng: &mut Rng) -> State {
    let mut state = State::new();
    let fogs = [
        Fog::linear([1.0; 3], 0.0, 1.0),
        Fog::exponential([1.0; 3], 1.0),
        Fog::exponential_squared([1.0; 3], 1.0).with_height_falloff(0.0, 1.0),
    ];
    let ramps = [
        LightRamp::Identity,
        LightRamp::SingleThreshold([0.5; 2]),
        LightRamp::DoubleThreshold([0.5; 4]),
        LightRamp::Hdr0,
        LightRamp::Hdr1,
        LightRamp::Hdr2,
    ];
    for _ in 0..rng.u8(..12) {
        match rng.u8(..13) {
            0 => state.set_color([1.0; 3]),
            1 => state.set_color_scale([1.0; 3]),
            2 => state.set_fog(choose_random(rng, &fogs)),
            3 => state.set_light_ramp(choose_random(rng, &ramps)),
            4 => state.set_transparency(choose_random(rng, &[Transparency::Alpha, Transparency::Binary])),
            5 => state.set_alpha_test(
                choose_random(rng, &[Compare::Never, Compare::Less, Compare::NotEqual, Compare::Always]),
                0.5,
            ),
            6 => state.set_clip_plane(make_node_id(rng.u64(..3))),
            7 => state.set_two_sided(true),
            8 => state.set_render_mode(choose_random(rng, &[RenderMode::Wireframe, RenderMode::Point]), 2.0),
            9 => state.set_static_attribute(AttributeKey::Joints, StaticValue::Integer(rng.i32(1..40))),
            10 => state.set_static_attribute(AttributeKey::MorphWeights, StaticValue::Integer(rng.i32(1..8))),
            _ => state.set_material(&make_random_material(rng)),
        };
    }
    for stage in 0..choose_random(rng, &[0, 1, 2, 3, 5, 12]) {
        add_random_stage(rng, &mut state, &format!("stage {stage}"));
    }
    state
}

fn make_random_lights(rng: &mut Rng) -> Vec<LightKey> {
    use LightKind::*;
    let mut lights: Vec<LightKey> = (0..rng.u8(..5))
        .map(|_| LightKey {
            kind: choose_random(rng, &[Spot, Directional, Point, Ambient, Environment]),
            shadow: choose_random(rng, &[ShadowFilter::None, ShadowFilter::Unfiltered, ShadowFilter::Filtered]),
            has_inner_cone: rng.bool(),
        })
        .collect();
    lights.sort_by_key(|light| light.kind);
    lights
}

fn collect_keys(state: &State) -> Vec<AttributeKey> {
    state.attributes.iter().map(|setting| setting.key.clone()).collect()
}

/// The attributes of `state` whose textures can be array layers.
fn collect_layered_keys(state: &State, linker: &mut Linker) -> Vec<AttributeKey> {
    let has_2d_texture = |key: &AttributeKey| match state.get_static_value(key) {
        Some(StaticValue::Texture(stage, _)) => {
            let data = stage.texture.data();
            data.kind == TextureKind::D2 && data.format != Format::Depth
        }
        _ => false,
    };
    collect_keys(state).into_iter().filter(|key| has_2d_texture(key) && linker.can_sample_layer(state, key)).collect()
}

fn make_descriptor<'a>(
    state: &'a State,
    layout: &'a MeshLayout,
    per_instance_keys: &'a [AttributeKey],
    instancing_mode: InstancingMode,
) -> ProgramDescriptor<'a> {
    ProgramDescriptor {
        state,
        layout,
        has_flat_normals: false,
        per_instance_keys,
        layered_keys: &[],
        instancing_mode,
        pass_type: COLOR_PASS,
        lights: &[],
    }
}

#[test]
fn any_state_and_layout_give_valid_glsl() -> Result<()> {
    let mut rng = Rng::with_seed(7);
    let mut programs = Vec::new();
    for _ in 0..300 {
        let mut linker = Linker::new(make_target(rng.bool()));
        let mut state = make_random_state(&mut rng);
        if rng.u8(..4) == 0 {
            let selection = LightSelection { unrolled_lights: Vec::new(), is_clustered: true };
            let static_value = StaticValue::Lights(selection.into());
            state.set_attribute(AttributeKey::Lights, static_value, UniformData::Inline([1.0; 4]));
        }
        let layout = make_random_layout(&mut rng);
        let lights = make_random_lights(&mut rng);
        let per_instance_keys: Vec<AttributeKey> = collect_keys(&state).into_iter().filter(|_| rng.bool()).collect();
        let pass_type = choose_random(
            &mut rng,
            &[COLOR_PASS, COLOR_PASS, COLOR_PASS, PassType::Color { linear: true }, PassType::Depth],
        );
        let descriptor = ProgramDescriptor {
            pass_type,
            lights: &lights,
            has_flat_normals: rng.bool(),
            layered_keys: &collect_layered_keys(&state, &mut linker)
                .into_iter()
                .filter(|_| rng.bool())
                .collect::<Vec<_>>(),
            ..make_descriptor(&state, &layout, &per_instance_keys, choose_random(&mut rng, &INSTANCING_MODES))
        };
        programs.push(if rng.u8(..30) == 0 {
            linker.link_error_program(&descriptor)
        } else {
            linker.link_program(&descriptor)?
        });
    }
    validate_programs(&programs);
    Ok(())
}

/// A state that sets every attribute that `shader` reads, so that each can differ between nodes.
fn make_state_for_shader(shader: &Shader) -> State {
    let mut state = State::new();
    state.set_shader(shader).set_color([1.0; 3]).set_color_scale([1.0; 3]).set_material(&Material::new());
    state.set_fog(Fog::exponential([1.0; 3], 1.0)).set_alpha_test(Compare::Greater, 0.5);
    state.set_texture(&Texture::white()).set_tex_scale(&TextureStage::DEFAULT, 2.0, 2.0);
    state.set_static_attribute(AttributeKey::Joints, StaticValue::Integer(3));
    for Parameter { ty, binding, .. } in &shader.data().template.parameters {
        if let (Binding::Input(name), ElementType::Numeric(numeric)) = (binding, ty.element) {
            let length = ty.length.unwrap_or(1) as usize;
            match numeric.is_matrix() {
                true => state.set_shader_input(name, vec![Mat4::from_scale(1.0); length]),
                false => state.set_shader_input(name, vec![[1.0; 4]; length]),
            };
        }
    }
    state
}

fn link_in_every_mode(shader: &Shader) -> Result<Vec<Arc<Program>>> {
    let state = make_state_for_shader(shader);
    let layout = make_cube_layout();
    let mut linker = Linker::default();
    let layered_keys = &collect_layered_keys(&state, &mut linker);
    INSTANCING_MODES
        .iter()
        .map(|&instancing_mode| {
            let keys = collect_keys(&state);
            linker.link_program(&ProgramDescriptor {
                layered_keys,
                ..make_descriptor(&state, &layout, &keys, instancing_mode)
            })
        })
        .collect()
}

#[test]
fn the_parity_shaders_give_valid_glsl_however_they_are_batched() -> Result<()> {
    let mut programs = Vec::new();
    for directory in ["state", "inputs", "targets", "language"] {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/parity").join(directory).read_dir().unwrap();
        for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("cg".as_ref())) {
            let unit = crate::cg::Unit::read(&path)?;
            let shader_programs =
                link_in_every_mode(&Shader::from_cg_stages(&unit, unit.defines("gshader").then_some(&unit), &unit)?)?;
            assert!(
                shader_programs.iter().map(|program| program.instancing_mode).eq(INSTANCING_MODES),
                "{path:?} does not batch"
            );
            programs.extend(shader_programs);
        }
    }
    assert!(programs.len() > 200);
    validate_programs(&programs);
    Ok(())
}

#[test]
fn parameters_of_every_type_link_in_three_stages_under_one_name() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, int4 vtx_transform_index : BLENDINDICES, uniform float3x4 k_a,
                     uniform bool2 k_b, uniform float4x4 tbl_transforms[5], uniform sampler2D tex_0,
                     out float4 l_position : POSITION) {
            l_position = mul(tbl_transforms[vtx_transform_index.x], mul(k_a, vtx_position).xyzz);
            l_position += k_b.y + tex2Dlod(tex_0, 0);
        }
        TRIANGLE void gshader(AttribArray<float4> l_position : POSITION, uniform float4x4 k_a, uniform int k_c[3],
                              uniform float4x4 itp_modelview) {
            for (int i = 0; i < 3; i++) emitVertex(mul(k_a, mul(itp_modelview, l_position[i])) * k_c[i] : POSITION);
        }
        float4 fshader(uniform float2x3 k_a[2], uniform int3 k_b, uniform float4 mspos_view, uniform samplerCUBE tex_0,
                       uniform float4x4 slight_lamp_to_model) : COLOR {
            return k_a[1][0].x + k_b.z + mspos_view + texCUBE(tex_0, slight_lamp_to_model[3].xyz);
        }";
    validate_programs(&link_in_every_mode(&Shader::from_cg("all.cg", source)?)?);
    Ok(())
}

#[test]
fn states_that_differ_in_textures_values_and_unread_attributes_share_a_program() -> Result<()> {
    let layout = make_cube_layout();
    let mut linker = Linker::default();
    let mut link = |intensity: f32, per_instance_keys: &[AttributeKey]| {
        let mut state = State::new();
        state
            .set_texture(&Texture::from_fn(1, 1, |_, _| [0; 4])?)
            .set_color([intensity; 3])
            .set_shader_input("unread", intensity);
        linker.link_program(&make_descriptor(&state, &layout, per_instance_keys, InstancingMode::Instanced))
    };
    let first_program = link(0.0, &[])?;
    assert_eq!(link(1.0, &[AttributeKey::Input("unread".into()), AttributeKey::Fog])?.id, first_program.id);
    assert_eq!(
        link(1.0, &[AttributeKey::Color])?.instance_fields,
        [InstanceField { key: AttributeKey::Color, rows: 0..1 }]
    );
    Ok(())
}

#[test]
fn instance_data_holds_only_the_rows_that_are_read() -> Result<()> {
    let mut state = State::new();
    let layout = make_cube_layout();
    state.set_material(&Material::new().with_ambient([1.0; 3]).with_diffuse([1.0; 3]));
    let lights = [LightKind::Directional, LightKind::Ambient].map(|kind| LightKey {
        kind,
        shadow: ShadowFilter::None,
        has_inner_cone: false,
    });
    let program = Linker::default().link_program(&ProgramDescriptor {
        lights: &lights,
        ..make_descriptor(&state, &layout, &[AttributeKey::Material], InstancingMode::Instanced)
    })?;
    assert_eq!(program.instance_fields, [InstanceField { key: AttributeKey::Material, rows: 0..2 }]);
    assert!(!get_fragment_source(&program).contains("texelFetch"));
    Ok(())
}

#[test]
fn only_a_software_rasteriser_gets_many_uniforms_as_varyings() -> Result<()> {
    let state = State::new();
    let layout = make_cube_layout();
    let lights = [LightKey { kind: LightKind::Point, shadow: ShadowFilter::None, has_inner_cone: false }; 4];
    for (is_software, light_count, expects_varyings) in [(false, 4, false), (true, 1, false), (true, 4, true)] {
        let descriptor = ProgramDescriptor {
            lights: &lights[..light_count],
            ..make_descriptor(&state, &layout, &[], InstancingMode::Instanced)
        };
        let program = Linker::new(make_target(is_software)).link_program(&descriptor)?;
        assert_eq!(
            get_fragment_source(&program).contains("\nuniform "),
            !expects_varyings,
            "{}",
            get_fragment_source(&program)
        );
    }
    Ok(())
}

#[test]
fn the_target_selects_the_version_and_the_workarounds() -> Result<()> {
    let source = "
        float4 vshader(float4 vtx_position : POSITION, uniform float3x4 k_matrix, uniform float k_scales[1]) : POSITION {
            return mul(k_matrix, vtx_position).xyzz * k_scales[0];
        }
        float4 fshader() : COLOR { return 1; }";
    let state = make_state_for_shader(&Shader::from_cg("target.cg", source)?);
    let layout = make_cube_layout();
    let descriptor = make_descriptor(&state, &layout, &[], InstancingMode::Single);
    let modern_target = ShaderTarget {
        glsl_version: 430,
        supports_single_element_arrays: true,
        supports_non_square_matrices: true,
        ..ShaderTarget::BASELINE
    };
    for (target, needs_workarounds) in [(ShaderTarget::BASELINE, true), (modern_target, false)] {
        let program = Linker::new(target).link_program(&descriptor)?;
        let expected_header = format!("#version {} core\n", target.glsl_version);
        assert!(program.sources.iter_present().all(|(_, source)| source.starts_with(&expected_header)));
        let vertex_uniforms: Vec<_> =
            program.uniforms.iter().filter(|uniform| uniform.parameter.stage == Stage::Vertex).collect();
        assert_eq!(vertex_uniforms.len(), 2);
        for uniform in vertex_uniforms {
            assert_eq!(uniform.name != uniform.parameter.glsl_name, needs_workarounds, "{}", uniform.name);
        }
        validate_programs(&[program]);
    }
    Ok(())
}

#[test]
fn the_varying_count_is_that_of_the_geometry_stage() -> Result<()> {
    let source = "
        float4 vshader(float4 p : POSITION) : POSITION { return p; }
        POINT void gshader(AttribArray<float4> p : POSITION) {
            emitVertex(p[0] : POSITION, p[0] : TEXCOORD0, p[0] : TEXCOORD1);
        }
        float4 fshader(float4 a : TEXCOORD0, float4 b : TEXCOORD1) : COLOR { return a + b; }";
    assert_eq!(Shader::from_cg("points.cg", source)?.data().template.varying_count, 3);
    Ok(())
}

#[test]
fn only_a_reachable_discard_statement_sets_may_discard() -> Result<()> {
    let helper = "void clip_fragment() { discard; }";
    for (body, expected) in [("clip_fragment();", true), ("float discarded = 1.0;", false), ("", false)] {
        let shader = Shader::from_glsl("discard.frag", format!("{helper}\nvoid main() {{ {body} }}"))?;
        assert_eq!(shader.data().template.may_discard, expected, "{body}");
    }
    Ok(())
}

#[test]
fn forty_spotlights_fit_the_minimum_uniform_limit_of_opengl() -> Result<()> {
    let mut state = State::new();
    let layout = make_cube_layout();
    state.set_material(&Material::new().with_specular([1.0; 3]));
    let lights = [LightKey { kind: LightKind::Spot, shadow: ShadowFilter::None, has_inner_cone: false }; 40];
    let program = Linker::default().link_program(&ProgramDescriptor {
        lights: &lights,
        ..make_descriptor(&state, &layout, &[], InstancingMode::Single)
    })?;
    let row_count = program.uniforms.last().map_or(0, |uniform| uniform.first_row + 4);
    assert!((200..=1024 / 4).contains(&row_count), "{row_count}");
    Ok(())
}

#[test]
fn the_programs_of_a_dropped_shader_are_evicted() -> Result<()> {
    let source = "float4 vshader(float4 p : POSITION) : POSITION { return p; } float4 fshader() : COLOR { return 1; }";
    let mut state = State::new();
    let layout = make_cube_layout();
    let mut linker = Linker::default();
    state.set_shader(&Shader::from_cg("white.cg", source)?);
    let program =
        Arc::downgrade(&linker.link_program(&make_descriptor(&state, &layout, &[], InstancingMode::Single))?);
    linker.evict_unused_programs();
    assert!(program.upgrade().is_some());
    state.clear_shader();
    linker.evict_unused_programs();
    assert!(program.upgrade().is_none());
    Ok(())
}

#[test]
fn a_shader_that_skins_for_itself_copies_the_joint_table_only_if_it_passes_it_on() -> Result<()> {
    for (expression, expects_copy) in
        [("p3d_TransformTable[transform_index.x]", false), ("pick(p3d_TransformTable)", true)]
    {
        let source = format!(
            "#vertex shader\nuniform mat4 p3d_TransformTable[64]; attribute uvec4 transform_index;
            mat4 pick(mat4 table[64]) {{ return table[transform_index.x]; }}
            void main() {{ gl_Position = {expression} * gl_Vertex; }}
            #fragment shader\nvoid main() {{ gl_FragColor = vec4(1.0); }}"
        );
        let programs = link_in_every_mode(&Shader::from_glsl("skin.glsl", source)?)?;
        for program in &programs {
            assert_eq!(program.sources[Stage::Vertex].as_ref().unwrap().contains("p3d_TransformTable"), expects_copy);
        }
        validate_programs(&programs);
    }
    Ok(())
}
