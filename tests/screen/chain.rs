//! Users' post effects, and how effects are chained.

use ailurus::effects::PostEffect;
use ailurus::effects::toy::{Placement, Profile, Toy};
use ailurus::prelude::*;

use crate::common::assert_images_match;
use crate::support::*;

/// A file whose `fshader` has the additional `parameters` and returns `return_expression`.
fn format_fragment_shader(parameters: &str, return_expression: &str) -> String {
    format!(
        "float4 fshader(float2 uv : TEXCOORD0, uniform sampler2D tex {parameters}) : COLOR {{ return {return_expression}; }}"
    )
}

#[test]
fn effects_apply_in_order_and_can_be_deactivated_and_removed() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(|_, _| [200, 100, 0])?;
    let halve_effect =
        app.add_effect(directory.write_file("halve.cg", format_fragment_shader("", "tex2D(tex, uv) / 2")))?;
    let invert = app.add_effect(directory.write_file("invert.cg", format_fragment_shader("", "1 - tex2D(tex, uv)")))?;
    assert_rgb_near(get_rgb(&app.capture()?, 5, 5), [155, 205, 255]);

    app.effects[halve_effect].set_active(false);
    assert_rgb_near(get_rgb(&app.capture()?, 5, 5), [55, 155, 255]);
    app.effects[halve_effect].set_active(true);
    assert!(app.effects.remove(invert) && !app.effects.remove(invert));
    assert_rgb_near(get_rgb(&app.capture()?, 5, 5), [100, 50, 0]);

    app.effects.remove(halve_effect);
    assert_eq!(get_rgb(&app.capture()?, 5, 5), [200, 100, 0]);
    assert_eq!(app.stats().draw_calls, 1);
    assert!(app.scene.pass(app.pass).is_some_and(|pass| pass.target.is_none()));
    Ok(())
}

#[test]
fn a_filter_in_panda3ds_convention_runs_unchanged() -> Result<()> {
    let source = "//Cg
        void vshader(float4 vtx_position : POSITION, out float4 l_position : POSITION, out float2 l_texcoord0 : TEXCOORD0,
                     uniform float4 texpad_txcolor, uniform float4x4 mat_modelproj) {
            l_position = mul(mat_modelproj, vtx_position);
            l_texcoord0 = vtx_position.xz * texpad_txcolor.xy + texpad_txcolor.xy;
        }
        void fshader(float2 l_texcoord0 : TEXCOORD0, out float4 o_color : COLOR,
                     uniform sampler2D k_txcolor : TEXUNIT0, uniform float4 texpix_txcolor, uniform float4 k_shift) {
            o_color = tex2D(k_txcolor, l_texcoord0 + k_shift.xy * texpix_txcolor.xy);
        }";
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(get_gradient_color)?;
    let effect = app.add_effect(directory.write_file("shift.sha", source))?;
    for shift in [3, 7] {
        app.effects[effect].set_shader_input("shift", [shift as f32, 2.0, 0.0, 0.0]);
        assert_eq!(get_rgb(&app.capture()?, 10, 20), get_gradient_color(10 + shift, 18));
    }
    Ok(())
}

#[test]
fn effect_unprojects_depth_with_the_scene_lens() -> Result<()> {
    let source = "#include \"depth.cginc\"\n".to_owned() + &format_fragment_shader("", "seen_at(uv).y / 255");
    for sample_count in [0, 4] {
        let directory = TempDirectory::new();
        let mut app = create_app_with_image(get_gradient_color)?;
        app.settings.msaa = sample_count;
        app.add_effect(directory.write_file("distance.cg", &source))?;
        assert_rgb_near(get_rgb(&app.capture()?, 32, 32), [100; 3]);
        app.scene.node(app.camera).set_y(30.0).set_lens(Lens::perspective(40.0));
        assert_rgb_near(get_rgb(&app.capture()?, 32, 32), [70; 3]);
    }
    Ok(())
}

#[test]
fn effect_resolution_is_window_size_times_scale() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_small_app();
    let source =
        format_fragment_shader(", uniform float2 resolution, uniform float time", "float4(resolution, time, 1) / 255");
    let effect = app.add_effect(directory.write_file("size.cg", source))?;
    app.step(9.0);
    assert_eq!(get_rgb(&app.capture()?, 1, 1), [64, 64, 9]);
    app.settings.size = [120, 40];
    app.effects[effect].set_scale(0.25);
    assert_eq!(get_rgb(&app.capture()?, 119, 39), [30, 10, 9]);
    Ok(())
}

#[test]
fn the_scene_keeps_its_multisampling_and_all_of_its_passes() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_small_app();
    app.scene.node(app.render).attach(&Mesh::card(30.0, 30.0)).set_y(10.0).set_r(20.0);
    let copy_effect = app.add_effect(directory.write_file("copy.cg", format_fragment_shader("", "tex2D(tex, uv)")))?;
    app.capture()?;
    let inset_pass = Pass::new(app.camera).with_viewport(Viewport::new(0.0, 0.25, 0.0, 0.25));
    app.scene.add_pass(inset_pass.with_clear_color([1.0, 0.0, 0.0]));
    for sample_count in [4, 0] {
        app.settings.msaa = sample_count;
        app.effects[copy_effect].set_active(true);
        let filtered_image = app.capture()?;
        app.effects[copy_effect].set_active(false);
        assert_eq!(filtered_image, app.capture()?);
    }
    Ok(())
}

#[test]
fn long_chain_shares_two_targets_and_uploads_nothing_per_frame() -> Result<()> {
    let count_gpu_objects = |chain_length| {
        let mut app = create_app_with_image(get_gradient_color)?;
        (0..chain_length).try_for_each(|_| app.add_effect("posterize").map(drop))?;
        app.capture()?;
        app.capture()?;
        let stats = app.stats();
        assert_eq!((stats.draw_calls, stats.programs_compiled, stats.bytes_uploaded), (chain_length + 1, 0, 0));
        Ok::<_, Error>(stats.gpu_objects)
    };
    // A step's own GPU objects are its instance buffers. The second and the third step each add a target.
    let [objects_for_two, objects_for_three, objects_for_four, objects_for_five] =
        [count_gpu_objects(2)?, count_gpu_objects(3)?, count_gpu_objects(4)?, count_gpu_objects(5)?];
    assert!(
        objects_for_four - objects_for_three < objects_for_three - objects_for_two
            && objects_for_five - objects_for_four == objects_for_four - objects_for_three,
        "{objects_for_two} {objects_for_three} {objects_for_four} {objects_for_five}"
    );
    Ok(())
}

#[test]
fn source_sampler_reads_the_effect_input_in_later_steps() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(get_gradient_color)?;
    let unfiltered_image = app.capture()?;
    let load_shader = |name, source| app.loader.load_effect_shader(directory.write_file(name, source));
    let invert = load_shader("invert.cg", format_fragment_shader("", "1 - tex2D(tex, uv)"))?;
    let restore_shader =
        load_shader("restore.cg", format_fragment_shader(", uniform sampler2D source", "1 - tex2D(source, uv)"))?;
    app.effects.add(PostEffect::new(&invert));
    app.effects.add(PostEffect::new(&invert).then(&invert, 1.0).then(&invert, 1.0).then(&restore_shader, 1.0));
    assert_images_match(&unfiltered_image, &app.capture()?);
    Ok(())
}

#[test]
fn texture_input_overrides_the_default_sampler_binding() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(|_, _| [200; 3])?;
    let source = format_fragment_shader(", uniform sampler2D paper", "tex2D(tex, uv) * tex2D(paper, uv)");
    let effect = app.add_effect(directory.write_file("paper.cg", source))?;
    app.effects[effect].set_shader_input("paper", &Texture::from_fn(1, 1, |_, _| [255, 0, 51, 255])?);
    assert_rgb_near(get_rgb(&app.capture()?, 9, 9), [200, 0, 40]);
    Ok(())
}

#[test]
fn reloading_an_effect_rebinds_its_samplers() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(get_gradient_color)?;
    app.loader.set_watching(true);
    app.add_effect(directory.write_file("live.cg", format_fragment_shader("", "tex2D(tex, uv)")))?;
    app.capture()?;
    directory.write_file("live.cg", format_fragment_shader(", uniform sampler2D dtex", "tex2D(dtex, uv).r"));
    wait_for_reload(&app);
    assert_rgb_near(get_rgb(&app.capture()?, 9, 9), [127; 3]);
    Ok(())
}

#[test]
fn an_sfml_fragment_shader_runs_upright_with_its_resolution() -> Result<()> {
    let source = "uniform sampler2D texture;
        uniform vec2 resolution;
        uniform float blue = 0.2;
        void main() {
            vec4 beside = texture2D(texture, gl_TexCoord[0].xy + vec2(3.0, 0.0) / resolution);
            gl_FragColor = gl_Color * vec4(beside.rg, blue, 1.0);
        }";
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(get_gradient_color)?;
    let effect = app.add_effect(directory.write_file("shift.frag", source))?;
    assert_eq!(get_rgb(&app.capture()?, 10, 20), [52, 80, 51]);
    app.effects[effect].set_shader_input("blue", 1.0);
    assert_eq!(get_rgb(&app.capture()?, 10, 20), [52, 80, 255]);
    Ok(())
}

#[test]
fn shadertoy_shader_runs_in_chain_order() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_app_with_image(get_gradient_color)?;
    app.add_effect(directory.write_file("halve.cg", format_fragment_shader("", "tex2D(tex, uv) / 2")))?;
    let source = format_main_image("c = 1.0 - texture(iChannel0, p / iResolution.xy);");
    let invert = app.add_effect(directory.write_file("invert.glsl", source))?;
    assert_rgb_near(get_rgb(&app.capture()?, 10, 20), [235, 215, 225]);

    app.add_effect(directory.write_file("swap.cg", format_fragment_shader("", "tex2D(tex, uv).bgra")))?;
    assert_rgb_near(get_rgb(&app.capture()?, 10, 20), [225, 215, 235]);
    app.effects[invert].set_scale(0.5);
    assert_rgb_near(get_rgb(&app.capture()?, 10, 20), [225, 215, 235]);
    app.effects[invert].set_active(false);
    assert_rgb_near(get_rgb(&app.capture()?, 10, 20), [30, 40, 20]);
    Ok(())
}

#[test]
fn clone_of_the_main_pass_does_not_keep_the_target_of_an_effect() -> Result<()> {
    let mut app = create_small_app();
    let effect = app.add_effect("tone_map")?;
    app.render_frame()?;
    let clone = app.scene.pass(app.pass).unwrap().clone();
    assert!(clone.target.is_none() && !clone.linear);

    app.scene.add_pass(clone.with_clear_color([0.0, 1.0, 0.0]));
    app.render_frame()?;
    app.effects.remove(effect);
    assert_eq!(app.capture()?.get_pixel(1, 1).0, [0, 255, 0, 255]);
    Ok(())
}

#[test]
fn replaced_toy_stops_drawing_until_it_is_put_back() -> Result<()> {
    let (mut app, id) = create_app_with_toy_color(Profile::Shadertoy, "255, 0, 0");
    app.effects[id].set_placement(Placement::Overlay);
    assert_rgb_near(get_rgb(&app.capture()?, 0, 0), [255, 0, 0]);
    let mut spare_toy = Toy::shadertoy(&create_toy_code("c = vec4(0, 1, 0, 1);"));
    for expected_color in [[0, 255, 0], [255, 0, 0], [0, 255, 0]] {
        std::mem::swap(&mut app.effects[id], &mut spare_toy);
        assert_rgb_near(get_rgb(&app.capture()?, 0, 0), expected_color);
    }
    Ok(())
}

#[test]
fn swapped_post_effect_replaces_the_passes() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("red.cg", "float4 fshader() : COLOR { return float4(1, 0, 0, 1); }");
    directory.write_file("green.cg", "float4 fshader() : COLOR { return float4(0, 1, 0, 1); }");
    let mut app = create_small_app();
    let id = app.add_effect(directory.path().join("red.cg"))?;
    let mut spare_effect = PostEffect::load(&app.loader, directory.path().join("green.cg"))?;
    for expected_color in [[255, 0, 0], [0, 255, 0], [255, 0, 0]] {
        assert_rgb_near(get_rgb(&app.capture()?, 0, 0), expected_color);
        std::mem::swap(&mut app.effects[id], &mut spare_effect);
    }
    Ok(())
}
