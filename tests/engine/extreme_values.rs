//! Setters and constructors, called with non-finite, extreme and inconsistent values.
//!
//! Each value is applied to a new *subject node*, beside a *control node* that shares its mesh and its draw call. A
//! frame may return an error. But nothing may panic or hang, the driver must report no error, and the control node must
//! still render unchanged and be hit by a ray.

use std::sync::Arc;

use ailurus::asset::{Column, MorphTarget, TextureData, TextureKind};
use ailurus::effects::PostEffect;
use ailurus::effects::toy::{Feed, KeyAction, Placement, Tab};
use ailurus::prelude::*;
use ailurus::scene::{Compass, CompassProperties, Occluder, Portal, UvScroll};

use crate::isolation::*;
use crate::{RED, create_fragment_shader, create_orthographic_lens};

const EXTREME_FLOATS: [f32; 9] =
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -1.0, 1e-42, 1e18, f32::MAX, f32::MIN];
const EXTREME_COUNTS: [u32; 8] = [0, 1, 2, 3, 1 << 20, i32::MAX as u32, 1 << 31, u32::MAX];
const FORMATS: [Format; 5] = [Format::Rgba8, Format::Rgba16, Format::Rgba16F, Format::Rgba32F, Format::Depth];
const TEXTURE_KINDS: [TextureKind; 4] = [TextureKind::D2, TextureKind::Array, TextureKind::D3, TextureKind::Cube];

#[test]
fn extreme_transforms_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.edit_subject().set_x(x);
        fixture.add_child().set_scale(x).attach(&Mesh::cube(1.0)).set_scale([x, 0.0, 1.0]).set_x(x);
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let subject_node = fixture.subject_node;
        fixture.add_child().set_hpr([x; 3]).set_sy(x);
        fixture.add_child().set_quat(Quat::new(x, 0.0, x, 0.0));
        fixture.add_child().set_transform(apply_edit(Transform::IDENTITY, |transform| transform.shear.y = x));
        fixture.add_child().look_at([x, 0.0, 0.0]);
        fixture.add_child().look_at_with_up([0.0, 0.0, 1.0], [0.0, 0.0, x]);
        fixture.add_child().set_transparency(true).set_z(x);
        fixture.add_child().set_bounds(Bounds::new([x; 3], [-x; 3]));
        let child = fixture.add_child().id();
        fixture.app.scene.edit_transforms(&[child; 2], |_, transform| transform.pos.z += x);
        _ = fixture.app.prepare_scene(subject_node);
        for kind in [Billboard::Axis, Billboard::PointEye, Billboard::PointWorld] {
            fixture.add_child().set_sx(x).attach(&Mesh::card(1.0, 1.0)).set_billboard(kind);
        }
        fixture
            .edit_subject()
            .look_at_node(subject_node)
            .set_sx(x)
            .relative_to(subject_node)
            .set_z(1.0)
            .set_r(1.0)
            .set_sz(2.0);
    });
    assert_isolated(["", "/", ";", "**/**/**", "[", "=", "==", "+", "é*", "a**b;+i-h"], |fixture, pattern| {
        fixture.add_child().set_name(pattern).set_tag(pattern, pattern);
        fixture.edit_subject().get().find_all(pattern);
    });
}

#[test]
fn extreme_render_state_is_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let stage = &TextureStage::DEFAULT;
        let plane = fixture.add_child().set_plane([x; 4]).id();
        fixture.edit_subject().set_color([x; 4]);
        fixture.add_child().set_color_scale([x; 4]).set_alpha_test(Compare::Less, x).set_transparency(true);
        let mut textured_node = fixture.add_child();
        textured_node
            .set_texture(&Texture::new(create_texture_data(2, 2)).unwrap())
            .set_tex_gen_constant(stage, [x; 3]);
        textured_node.set_tex_scale(stage, x, x).set_tex_rotate(stage, x).set_tex_offset(stage, x, x);
        fixture.add_child().set_render_mode(RenderMode::Wireframe, x);
        fixture.add_child().set_render_mode(RenderMode::Point, x);
        fixture.add_child().set_render_mode(RenderMode::Point, x).set_render_mode_perspective(true);
        let sampler =
            Sampler { lod_bias: x, min_lod: x, max_lod: -x, ..Sampler::MIPMAPPED.with_wrap(Wrap::MirrorOnce) };
        fixture.add_child().set_texture(&Texture::new(TextureData { sampler, ..create_texture_data(2, 2) }).unwrap());
        fixture
            .add_child()
            .set_fog(Fog::exponential_squared([x; 3], x))
            .set_light_ramp(LightRamp::DoubleThreshold([x; 4]));
        fixture.add_child().set_color_blend(ColorBlend::ADD.with_color([x; 4]));
        fixture.add_child().set_fog(Fog::linear(RED, x, x));
        fixture.add_child().set_fog(Fog::exponential(RED, 0.1).with_height_falloff(x, x));
        fixture.add_child().set_scissor(x, 1.0, 0.0, x).set_scissor_points(plane, [[x; 3], [0.0, 1.0, x]]);
        fixture.add_child().set_scissor_points(NodeId::default(), [[x; 3]; 0]);
        fixture
            .add_child()
            .set_clip_plane(plane)
            .set_clip_plane(NodeId::default())
            .set_light(plane)
            .set_light(NodeId::default());
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let material = Material::metallic_roughness([x; 4], x, x).with_ior(x);
        fixture.add_light(Light::point(RED));
        fixture.edit_subject().set_material(&material.with_clearcoat(x, x, x).with_sheen([x; 3], x));
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let material = || Material::metallic_roughness(RED, 0.0, 0.5);
        let glass = material().with_transmission(x).with_volume(x, [x; 3], x).with_dispersion(x);
        let film = material().with_diffuse_transmission([x; 3], x).with_iridescence(x, x, [x; 2]).with_anisotropy(x, x);
        fixture.add_light(Light::point(RED));
        fixture.add_child().set_material(&glass);
        fixture.add_child().set_material(&film);
    });
    assert_isolated([i32::MIN, -1, i32::MAX], |fixture, value| {
        fixture
            .edit_subject()
            .with_priority(value)
            .set_depth_offset(value)
            .set_bin(Bin::Background, value)
            .hide_from(value.cast_unsigned());
        fixture.add_child().set_bin(Bin::Custom(BinType::FrontToBack, value), value);
    });
}

#[test]
fn extreme_node_effects_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let texture = Texture::new(create_texture_data(2, 2)).unwrap();
        let stage = &TextureStage::DEFAULT;
        let lens = Lens::new(Projection::HorizontalFov(x)).with_film_offset(x, x);
        let projector = fixture.add_child().set_scale(x).set_lens(lens).id();
        fixture.add_child().project_texture(stage, &texture, projector).set_uv_scroll(UvScroll::new(x, x));
        fixture.add_child().set_texture(&texture).set_tex_matrix(stage, [[x; 4]; 4]);
        fixture.add_child().set_tex_projector(stage, NodeId::default(), None).set_occluder(NodeId::default());
        fixture.add_child().set_compass(Compass::new(projector, CompassProperties::SX | CompassProperties::ROT));
        let cell = fixture.add_child().hide().id();
        for vertex_count in [0, 1, 3] {
            let vertices = [[0.0, -1.0, 0.0], [x, -1.0, 0.0], [0.0, x, x]].into_iter().take(vertex_count);
            fixture.edit_subject().attach(Portal::new(vertices.clone()).with_cell_out(cell));
            let occluder = fixture.edit_subject().attach(Occluder::new(vertices)).id();
            fixture.edit_subject().set_occluder(occluder);
        }
        let mirror = fixture.add_child().set_plane([0.0, -1.0, x, x]).id();
        fixture.app.scene.add_reflection(fixture.app.pass, mirror, &Target::new([4, 4]));
    });
}

#[test]
fn extreme_levels_of_detail_are_isolated() {
    let sphere = Mesh::sphere(1.0);
    #[cfg(feature = "meshopt")]
    sphere.generate_lods();
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.add_child().add_switch(x, -x).set_center([x; 3]).set_lod_scale(x).attach(&sphere);
        fixture.add_child().force_switch(x as usize).attach(&sphere);
        fixture.add_child().set_visible_child(x as usize).set_frame_rate(x).attach(&sphere);
        let lod_center = Some(fixture.add_child().set_x(x).id());
        fixture.add_target_pass(&Target::new([4, 4]), |_| ());
        let camera = fixture.edit_subject().get().find("camera").unwrap();
        fixture.app.scene.node(camera).edit_camera(|camera| {
            camera.lod_error = x;
            camera.lod_scale = x;
            camera.lod_center = lod_center;
            camera.near_plane = Some([x; 4].into());
        });
    });
}

#[test]
fn extreme_skies_and_debug_lines_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let sun = fixture.add_child().set_p(x).id();
        let sky = Sky::new(sun).with_haze(x).with_ground_color([x; 3]).with_night_color([x; 3]);
        _ = (sky.compute_sunlight(x), sky.compute_fog_color(x));
        let sky_node = fixture.edit_subject().attach(sky).id();
        fixture.edit_subject().set_light(sky_node);
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let mut lines = Lines::new();
        lines.set_color([x; 4]).add_line([0.0; 3], [x, 0.0, x]).add_frustum(Lens::perspective(x), x);
        lines.add_shape(&Shape::plane([0.0; 3], [x; 3]));
        fixture.edit_subject().attach(&lines);
        fixture.add_child().set_sz(x).set_collider(Shape::sphere([0.0; 3], 1.0)).show_colliders(true).show_bounds(true);
    });
}

#[test]
fn invalid_meshes_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        for mesh in [Mesh::plane(1.0, x, 0), Mesh::cube([x, 1.0, 1.0]), Mesh::cylinder(1.0, x), Mesh::cone(0.0, x)] {
            fixture.edit_subject().attach(&mesh);
        }
        fixture.add_meshes(create_triangle().with_column("vertex", [[0.0, 0.0, 0.0], [x, 0.0, 0.0], [0.0, 0.0, x]]));
        fixture.add_meshes(create_triangle().with_column("vertex", [[x]; 3]).with_column("normal", [[x]; 3]));
        fixture.add_meshes(
            create_triangle().with_column("transform_index", [[x; 4]; 3]).with_column("transform_weight", [[x; 4]; 3]),
        );
        let columns = vec![Column::new("vertex", [[x]; 3]), Column::new("other", [[x]; 3])];
        fixture.add_meshes(apply_edit(create_triangle(), |data| {
            data.morphs.push(MorphTarget { name: "".into(), columns })
        }));
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.add_meshes(create_triangle().with_indices([0, 1, count]));
        fixture.add_meshes(create_triangle().with_column("color", vec![[1.0; 3]; count as usize % 8]));
        let column = Column { name: "".into(), width: count as usize, values: vec![0.0; 3] };
        fixture.add_meshes(apply_edit(create_triangle(), |data| data.columns.push(column)));
    });
    assert_isolated([1, 16, 31, 32], |fixture, columns| {
        fixture.add_meshes(
            (0..columns).fold(create_triangle(), |data, i| data.with_column(&i.to_string(), [[0.0; 4]; 3])),
        );
    });
    assert_isolated([Primitive::Points, Primitive::Lines, Primitive::Triangles], |fixture, primitive| {
        fixture.add_meshes(create_triangle().with_indices([]));
        fixture.add_meshes(apply_edit(create_triangle(), |data| data.primitive = primitive));
        fixture.add_meshes(apply_edit(create_triangle(), |data| data.columns.push(data.columns[0].clone())));
        fixture.add_meshes(MeshData::new(primitive).with_column::<3>("vertex", []));
        let mesh = Mesh::cube(1.0);
        fixture.edit_subject().attach(&mesh);
        fixture.app.render_frame().unwrap();
        mesh.replace(MeshData::new(primitive)).unwrap();
    });
}

#[test]
fn invalid_textures_are_isolated() {
    assert_isolated(EXTREME_COUNTS, |_, count| {
        assert_eq!(Texture::from_fn(count, count, |_, _| [0; 4]).is_ok(), (1..=3).contains(&count));
        assert!(Texture::from_fn(0, count, |_, _| [0; 4]).is_err());
        assert_eq!(Texture::from_float_fn(count, count, |_, _| [f32::NAN; 4]).is_ok(), (1..=3).contains(&count));
    });
    assert_isolated([[0, 0], [3, 0], [0, 3], [70_001, 1], [1, 70_001]], |fixture, [width, height]| {
        fixture.use_texture(create_texture_data(width, height));
    });
    assert_isolated(iter_pairs(TEXTURE_KINDS, FORMATS), |fixture, (kind, format)| {
        fixture.use_texture(create_blank_data(kind, 2, format))
    });
    assert_isolated(iter_pairs(TEXTURE_KINDS, [0, 1 << 20, u32::MAX]), |fixture, (kind, count)| {
        fixture.use_texture(create_blank_data(kind, count, Format::Rgba8));
        fixture.use_texture(TextureData::blank(kind, [1, 1, count], Format::Rgba8));
    });
    assert_isolated(iter_pairs(TEXTURE_KINDS, [0, 1, 6]), |fixture, (kind, page_count)| {
        if let Ok(data) = TextureData::from_pages(kind, vec![create_texture_data(3, 3); page_count]) {
            fixture.use_texture(data);
        }
    });
    assert_isolated([&[0][..], &[64, 16], &[64, 4], &[64, 16, 4, 4]], |fixture, lengths| {
        let levels = Arc::new(lengths.iter().map(|&length| vec![0; length]).collect());
        fixture.use_texture(TextureData { levels, ..create_texture_data(4, 4) });
    });
    assert_isolated(iter_pairs([0, u8::MAX], [Wrap::Repeat, Wrap::BorderColor]), |fixture, (anisotropy, wrap)| {
        let sampler = Sampler { anisotropy, compare: true, border_color: [f32::NAN; 4], ..Sampler::MIPMAPPED };
        fixture.use_texture(TextureData { sampler: sampler.with_wrap(wrap), ..create_texture_data(2, 2) });
    });
}

#[test]
fn extreme_lights_are_isolated() {
    // More than 8 lights are clustered.
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        for _ in 0..5 {
            fixture.add_light(Light::spot(RED, x).with_range(x));
            let light = fixture.add_light(Light::point(RED).with_range(2.0));
            fixture.app.scene.node(light).set_x(x);
        }
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.add_shadow_lights(|light, shadows| {
            light.color.x = x;
            light.attenuation = [x; 3].into();
            light.range = x;
            light.exponent = x;
            light.inner_angle = Some(x);
            shadows.distance = x;
        });
    });
    assert_isolated(iter_pairs(EXTREME_FLOATS, [true, false]), |fixture, (x, is_automatic)| {
        let lens = Lens::perspective(x).with_near_far(x, x);
        fixture.add_shadow_lights(|light, shadows| {
            light.lens = lens;
            shadows.automatic = is_automatic;
        });
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        for id in fixture.add_shadow_lights(|_, _| ()) {
            fixture.app.scene.node(id).set_scale(x);
        }
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.add_shadow_lights(|_, shadows| {
            shadows.size = [count, 1];
            shadows.mask = count;
        });
    });
    assert_isolated([None, Texture::new(create_texture_data(1, 1)).ok()], |fixture, map| {
        let light = fixture.add_light(apply_edit(Light::studio(), |light| light.map = map));
        _ = fixture.app.render_frame();
        fixture.app.scene.node(light).remove_node();
    });
}

#[test]
fn invalid_targets_are_isolated() {
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.add_target_pass(&Target::new([count, 2]), |pass| pass.sort = count.cast_signed())
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.add_target_pass(&Target::cube_map(count).with_depth_texture().with_samples(4), |_| ())
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.add_target_pass(&Target::cube_map(2).with_samples(count), |pass| pass.page = count)
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| fixture.app.settings.msaa = count);
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.add_target_pass(&Target::new(TargetSize::Window(x)).with_depth_texture(), |_| ())
    });
    assert_isolated(iter_pairs(FORMATS, [0, 4]), |fixture, (format, samples)| {
        let target = || Target::new([4, 4]).with_samples(samples);
        fixture.add_target_pass(&target().with_format(format), |pass| pass.linear = true);
        fixture.add_target_pass(&target().with_color(format).with_depth_texture(), |_| ());
    });
    assert_isolated([7, 8], |fixture, extra_attachment_count| {
        fixture.add_target_pass(
            &(0..extra_attachment_count).fold(Target::new([4, 4]), |target, _| target.with_color(Format::Rgba8)),
            |_| (),
        );
    });
    assert_isolated(iter_pairs(0..4, [0, 1, 2, 3]), |fixture, (owner_index, sharer_index)| {
        let create_targets =
            || [Target::new([2, 2]), Target::new([4, 3]), Target::new([2, 2]).with_samples(4), Target::cube_map(2)];
        let depth_owner = create_targets()[owner_index].clone().with_depth_texture();
        fixture.add_target_pass(&depth_owner, |_| ());
        fixture.add_target_pass(&create_targets()[sharer_index].clone().with_depth_of(&depth_owner), |pass| {
            pass.clear_depth = false
        });
    });
    assert_isolated(
        iter_pairs(iter_pairs(TEXTURE_KINDS, [Format::Rgba16F, Format::Depth]), [0, 1]),
        |fixture, ((kind, format), attachment_index)| {
            let target = Target::new([2, 2]).with_depth_texture();
            fixture.add_target_pass(&target, |_| ());
            _ = fixture.app.render_frame();
            [target.texture(), target.depth().unwrap()][attachment_index]
                .replace(create_blank_data(kind, 2, format))
                .unwrap();
        },
    );
}

#[test]
fn invalid_passes_and_lenses_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.add_target_pass(&Target::new([4, 4]), |pass| pass.viewport = Viewport::new(x, 1.0, 0.0, x));
        fixture.add_target_pass(&Target::new([4, 4]), |pass| {
            pass.clear_color = Some([x; 4].into());
            pass.linear = true;
        });
    });
    assert_isolated([()], |fixture, ()| {
        let subject_node = fixture.subject_node;
        fixture.add_target_pass(&Target::new([4, 4]), |pass| pass.root = Some(NodeId::default()));
        fixture.add_target_pass(&Target::new([4, 4]), |pass| pass.camera = subject_node);
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        use Projection::*;
        fixture.add_shadow_lights(|_, _| ());
        let projections =
            [MinFov(x), VerticalFov(x), Fov([x, 30.0]), FilmHeight(x), FilmSize([9.0, x]), Matrix([[x; 4]; 4].into())];
        for lens in projections
            .map(Lens::new)
            .into_iter()
            .chain([create_orthographic_lens().with_near_far(x, 9.0), Lens::default().with_near_far(1.0, x)])
        {
            let camera = fixture.edit_subject().attach(Camera::new(lens)).set_y(-5.0).id();
            let pass = fixture.app.scene.add_pass(Pass::new(camera).with_target(&Target::new([4, 4])));
            for size in [[0, 0], [4, 4], [u32::MAX, 1]] {
                _ = (
                    fixture.app.scene.ray_through(pass, [1.0, 1.0], size),
                    fixture.app.scene.project(pass, [x; 3], size),
                );
            }
        }
    });
}

#[test]
fn mismatched_shader_inputs_are_isolated() {
    let cg_cases = [
        ("float4 a", "a"),
        ("int2 a[3]", "a[2].x"),
        ("float3x4 a[2]", "a[1][2]"),
        ("sampler2D a", "tex2D(a, l_uv)"),
        ("samplerCUBE a, uniform float4 texpix_a", "texCUBE(a, texpix_a.xyz)"),
        ("float4x4 slight_a_to_model, uniform float4 plane_a", "mul(slight_a_to_model, plane_a)"),
        ("float4x4 trans_clip_of_a_to_model", "trans_clip_of_a_to_model[0]"),
    ];
    assert_isolated(cg_cases, |fixture, (parameter, value)| {
        fixture.bind_inputs(
            &create_fragment_shader(&format!("uniform {parameter},"), &format!("o_color = {value};")).unwrap(),
            &["a"],
        );
    });
    let glsl_cases = [
        ("uniform bvec2 a", "a.y", &["a"][..]),
        ("uniform float a[3]", "a[2]", &["a", "a[2]", "a[3]", "a[99999999999]"]),
        ("uniform mat3 a[2]", "a[1][0][0]", &["a[0]"]),
        ("uniform sampler2DShadow a", "texture(a, vec3(0.5))", &["a"]),
        (
            "struct L { vec4 color; sampler2DShadow shadowMap; }; uniform L a",
            "a.color * texture(a.shadowMap, vec3(0.5))",
            &["a"],
        ),
    ];
    assert_isolated(glsl_cases, |fixture, (uniform, value, names)| {
        let source = format!("{uniform}; void main() {{ gl_FragColor = vec4({value}); }}");
        fixture.bind_inputs(&Shader::from_glsl("input.frag", source).unwrap(), names);
    });
}

#[test]
fn extreme_sprites_and_text_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let sprite = Sprite::new(&Texture::new(create_texture_data(2, 2)).unwrap());
        fixture.add_sprite_layer().attach(sprite.clone().with_origin([x; 2]));
        fixture.add_sprite_layer().attach(sprite.with_rect([x; 4]).centered().with_color([x; 4]));
        for text in ["", "\n\t", "\0\u{10ffff} a b"] {
            fixture.edit_subject().attach(Text::new(text, x).with_outline(RED).with_background(RED));
        }
        fixture.edit_subject().attach(Text::new("two  words", 1.0).with_wrap(x));
    });
    use Topology::*;
    assert_isolated(
        iter_pairs([Points, Lines, LineStrip, Triangles, TriangleStrip, TriangleFan], [0, 1, 2, 4]),
        |fixture, (topology, count)| {
            fixture
                .add_sprite_layer()
                .attach(&Vertices::new(topology, &vec![Vertex::new([f32::NAN, 0.0]); count], None).unwrap());
        },
    );
    assert_isolated([0, 3, 99], |_, length| assert!(Font::from_bytes("invalid.ttf", vec![0; length]).is_err()));
}

#[test]
fn extreme_effect_settings_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.app.effects.host.start_date_at("9999-12-31T23:59:59-23:59").unwrap();
        fixture.app.clock.set_time(x);
        fixture.add_toy(|toy| toy.set_time(x.into()).set_time_scale(x).set_opacity(x));
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| fixture.add_toy(|toy| toy.set_area([0.0, 0.0, x, 1.0])));
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        fixture.add_toy(|toy| toy.set_area([0.0, 0.0, 1.0, 1.0]).set_gui_scale(x))
    });
    assert_isolated(EXTREME_COUNTS, |fixture, count| {
        fixture.app.effects.host.push_key(count.cast_signed(), -1, -1, KeyAction::Press);
        fixture.add_toy(|toy| toy.set_placement(Placement::Texture([count, 1])));
    });
    assert_isolated([Feed::Buffer(Tab::Image), Feed::Missing(TextureKind::Array), Feed::Scene], |fixture, feed| {
        fixture.add_toy(|toy| {
            let output_texture = toy.texture().clone();
            toy.set_channel(Tab::BufferA, 0, &output_texture).set_channel(Tab::Image, 1, feed)
        });
        fixture.add_toy(|toy| toy.set_placement(Placement::Among(NodeId::default())));
    });
    assert_isolated(PostEffect::built_in_names(), |fixture, name| {
        let id = fixture.app.add_effect(name).unwrap();
        for x in EXTREME_FLOATS {
            let effect = fixture.app.effects[id].set_scale(x);
            for input in ["radius", "threshold", "intensity", "thickness", "levels", "pitch", "exposure"] {
                if effect.has_shader_input(input) {
                    effect.set_shader_input(input, x);
                }
            }
            fixture.app.render_frame().unwrap();
        }
        fixture.app.effects.remove(id);
    });
}

#[test]
fn extreme_times_rays_and_camera_controls_are_isolated() {
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let id = fixture.subject_node;
        let transform_interval =
            Interval::pos(id, x, [x, 0.0, 0.0]).then(Interval::quat(id, x, Quat::new(x, 0.0, 0.0, 0.0)));
        fixture.play_interval(transform_interval.forever(), x);
        let color_interval = Interval::parallel([Interval::color(id, x, [x; 4]), Interval::sequence([])]);
        fixture.play_interval(color_interval.with_ease(Ease::Custom(|_| f32::NAN)).forever().repeat(3), x);
        fixture.play_interval(Interval::wait(x).repeat(u32::MAX), x);
        for input in fixture.create_inputs() {
            fixture.play_interval(Interval::shader_input(id, 1.0, "a", input), x);
        }
    });
    let model = Loader::default().load_model("red-panda").unwrap();
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        let mut subject_node = fixture.edit_subject();
        let mut panda = subject_node.attach(&model);
        panda.set_scale(0.1).loop_clip("walk").unwrap();
        assert_eq!(panda.set_play_rate("walk", x).is_ok(), x.is_finite());
        _ = panda.set_clip_time("walk", x).and_then(|panda| panda.cross_fade_once("idle", x)?.blend("walk", x));
        let head = panda.control_joint("head").unwrap();
        fixture.app.scene.node(head).set_sx(x);
        fixture.app.step(x);
    });
    assert_isolated(EXTREME_FLOATS, |fixture, x| {
        for ray in [Ray::new([x; 3], [0.0, 1.0, 0.0]), Ray::new([0.0; 3], [x; 3]), Ray::between([0.0; 3], [x; 3])] {
            _ = (fixture.app.scene.pick(fixture.subject_node, ray.with_length(x)), ray.meet_plane([x; 3], [x; 3]));
        }
        let mut input = Input::default();
        input.push(Event::ButtonDown(MouseButton::Right));
        for event in [Event::MouseMotion, Event::PointerMoved, Event::Wheel] {
            input.push(event(Vec2::new(x, x)));
        }
        let mut orbit = Orbit::new([x; 3], [0.0; 3]);
        orbit.frame(Bounds::new([0.0; 3], [x; 3]), &Lens::perspective(x), x);
        orbit.steer(&mut fixture.add_child(), &input, [0, 0]);
        Fly::new(x).steer(&mut fixture.add_child(), &input, x, true);
    });
}
