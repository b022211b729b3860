//! How a toy's sources are compiled, and what happens when they change or fail.

use ailurus::effects::ToyId;
use ailurus::effects::toy::{Code, Mode, Placement, Profile, Tab, Toy};
use ailurus::prelude::*;

use crate::common::get_project_path;
use crate::support::*;

fn create_app_with_toy(toy: Toy) -> (App, ToyId) {
    let mut app = create_small_app();
    let id = app.effects.add_toy(toy);
    (app, id)
}

fn render_source_color(source: &str) -> Result<[u8; 3]> {
    capture_center_pixel(&mut create_app_with_toy(Toy::shadertoy(&Code::from_text("test.glsl", source))).0)
}

fn get_build_error(toy: Toy) -> String {
    create_app_with_toy(toy).0.capture().expect_err("it should not build").to_string()
}

/// Buffer A adds an increment each frame. The image shows that, the buffer's `iFrame` and its own.
fn create_counter_toy(buffer: &Code) -> Toy {
    let mut toy =
        Toy::fancymenu(&create_toy_code("c = vec4(vec3(texelFetch(iChannel0, ivec2(p), 0).rg, iFrame) / 255.0, 1);"));
    toy.set_source(Tab::BufferA, buffer).set_channel(Tab::BufferA, 0, Tab::BufferA).set_channel(
        Tab::Image,
        0,
        Tab::BufferA,
    );
    toy
}

fn format_counter_source(increment: &str) -> String {
    format_main_image(&format!("c = vec4(texelFetch(iChannel0, ivec2(p), 0).r + {increment}, iFrame, 0, 0);"))
}

#[test]
fn errors_name_the_pass_and_the_users_line() {
    // The rewriter finds the first error, and only the driver can find the second.
    for invalid_statement in ["c = missing;", "c = vec4(1) + vec3(1);"] {
        let mut toy = Toy::shadertoy(&create_toy_code("c = vec4(1);"));
        toy.set_common(&Code::from_text("common.glsl", "\n\n\nfloat one() { return 1.0; }\n"));
        toy.set_source(Tab::BufferC, &Code::from_text("third.glsl", format_main_image(invalid_statement)));
        let error = get_build_error(toy);
        assert!(
            error.starts_with("Buffer C") && error.contains("third.glsl:2:") && error.contains(invalid_statement),
            "{error}"
        );
        assert!(!error.contains("(toy)"), "{error}");
    }
    let mut toy = Toy::shadertoy(&create_toy_code("c = vec4(one());"));
    toy.set_common(&Code::from_text("common.glsl", "\n\nfloat one() { return vec2(1); }\n"));
    assert!(get_build_error(toy).contains("common.glsl:3:"));
}

#[test]
fn a_blank_source_a_missing_entry_and_a_mistyped_uniform_are_errors() {
    let get_error = |source: &str, mode| {
        let mut toy = Toy::fancymenu(&Code::from_text("test.glsl", source));
        toy.set_mode(mode);
        get_build_error(toy)
    };
    assert!(get_error(" \r\n", Mode::Auto).contains("no source"));
    assert!(get_error("// void mainImage\nfloat x;", Mode::Auto).contains("has no `void mainImage"));
    assert!(get_error("void main() { gl_FragColor = vec4(1); }", Mode::Shadertoy).contains("has no `void mainImage"));
    assert!(get_error(&format_main_image("c = vec4(1);"), Mode::Direct).contains("has no `main`"));
    let type_error =
        get_error(&format!("uniform vec2 iResolution;\n{}", format_main_image("c = iResolution.xyxy;")), Mode::Auto);
    assert!(type_error.contains("test.glsl:1:") && type_error.contains("vec3"), "{type_error}");
}

#[test]
fn auto_mode_falls_back_to_main_when_main_image_does_not_build() -> Result<()> {
    let source = "vec3 mainImage() { return vec3(0, 1, 0); }
        out vec4 result;
        void main() { result = vec4(mainImage(), 1); }";
    assert_eq!(render_source_color(source)?, [0, 255, 0]);
    Ok(())
}

#[test]
fn only_the_shadertoy_profile_is_preprocessed_as_es() -> Result<()> {
    let source = format_main_image(
        "\n#if defined(GL_ES) && __VERSION__ == 300\nc = vec4(1);\n#else\nc = vec4(1, 0, 0, 1);\n#endif",
    );
    for (profile, expected) in [(Profile::Shadertoy, WHITE), (Profile::FancyMenu, [255, 0, 0])] {
        assert_eq!(
            capture_center_pixel(&mut create_app_with_toy(Toy::new(profile, &Code::from_text("es", &source))).0)?,
            expected
        );
    }
    Ok(())
}

#[test]
fn invalid_edit_keeps_the_last_valid_version_running() -> Result<()> {
    let buffer = Code::from_text("count.glsl", format_counter_source("10.0"));
    let (mut app, toy) = create_app_with_toy(create_counter_toy(&buffer));
    assert_eq!(capture_center_pixel(&mut app)?, [10, 0, 0]);

    buffer.set_text(format_counter_source("vec2(1) * vec3(1)"));
    assert_eq!(capture_center_pixel(&mut app)?, [20, 1, 1]);
    assert!(app.effects[toy].error().is_some_and(|error| error.to_string().contains("count.glsl:2:")));
    assert_eq!(capture_center_pixel(&mut app)?, [30, 2, 2]);
    assert_eq!(app.stats().programs_compiled, 0);

    // The fixed buffer restarts, and the image pass continues.
    buffer.set_text(format_counter_source("7.0"));
    assert_eq!(capture_center_pixel(&mut app)?, [7, 0, 3]);
    assert_eq!(app.stats().programs_compiled, 1);
    assert!(app.effects[toy].error().is_none());
    Ok(())
}

#[test]
fn invalid_replacement_source_draws_nothing() -> Result<()> {
    let (mut app, toy) = create_app_with_toy_color(Profile::Shadertoy, "9");
    assert_eq!(capture_center_pixel(&mut app)?, [9; 3]);
    app.effects[toy].set_source(Tab::Image, &create_toy_code("oops"));
    assert!(app.capture().is_err());
    assert_eq!(get_rgb(&app.last_picture()?, 1, 1), BLACK);
    Ok(())
}

#[test]
fn new_routing_restarts_that_pass_without_compiling() -> Result<()> {
    let (mut app, toy) =
        create_app_with_toy(create_counter_toy(&Code::from_text("count.glsl", format_counter_source("10.0"))));
    app.render_frame()?;
    app.effects[toy].set_channel(Tab::BufferA, 0, Tab::BufferA);
    assert_eq!(capture_center_pixel(&mut app)?, [20, 1, 1]);
    app.effects[toy].set_channel(Tab::BufferA, 3, Tab::BufferA);
    assert_eq!(capture_center_pixel(&mut app)?, [10, 0, 2]);
    assert_eq!(app.stats().programs_compiled, 0);
    Ok(())
}

#[test]
fn a_saved_file_is_reloaded() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_small_app();
    app.loader.set_watching(true);
    let file =
        app.loader.load_code(directory.write_file("größe toy.glsl", format_main_image("c = vec4(1, 0, 0, 1);")))?;
    app.effects.add_toy(Toy::shadertoy(&file));
    assert_eq!(capture_center_pixel(&mut app)?, [255, 0, 0]);
    directory.write_file(
        "größe toy.glsl",
        format!("\u{feff}{}", format_main_image("c = vec4(0, 1, 0, 1);").replace('\n', "\r\n")),
    );
    wait_for_reload(&app);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
    Ok(())
}

#[test]
fn variables_and_custom_uniforms_change_without_recompiling() -> Result<()> {
    let source = "uniform int fmVarInt_hit_points; uniform vec2 fmVarVec2_spot; uniform float own;\n".to_owned()
        + &format_main_image("c = vec4(vec3(fmVarInt_hit_points % 100, fmVarVec2_spot.y, own) / 255.0, 1);");
    let (mut app, toy) = create_app_with_toy(Toy::shadertoy(&Code::from_text("test.glsl", source)));
    app.effects[toy].set_shader_input("own", 1.0);
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 1]);

    app.effects.host.set_variable("hit points", "2000000042");
    app.effects.host.set_variable("spot", "3; 4");
    app.effects[toy].set_shader_input("own", 5.0);
    assert_eq!((capture_center_pixel(&mut app)?, app.stats().programs_compiled), ([42, 4, 5], 0));
    app.effects.host.remove_variable("spot");
    assert_eq!(capture_center_pixel(&mut app)?, [42, 0, 5]);
    Ok(())
}

#[test]
fn custom_sampler_reads_channel_0_and_tracks_texture_edits() -> Result<()> {
    let source =
        "uniform sampler2D input_image;\n".to_owned() + &format_main_image("c = texelFetch(input_image, ivec2(0), 0);");
    let column_texture = Texture::from_fn(1, 2, |_, y| [100 * y as u8, 0, 0, 255])?;
    let (mut app, toy) = create_app_with_toy(Toy::fancymenu(&Code::from_text("test.glsl", source)));
    app.effects[toy].set_channel(Tab::Image, 0, &column_texture);
    assert_eq!(capture_center_pixel(&mut app)?, [100, 0, 0]);
    column_texture.edit(|data| data.pixels_mut()[5] = 50)?;
    assert_eq!(capture_center_pixel(&mut app)?, [100, 50, 0]);
    Ok(())
}

#[test]
fn buffer_preserves_discarded_fragments() -> Result<()> {
    let body = "if (iFrame > 0) discard; c = texelFetch(iChannel0, ivec2(p), 0) + vec4(9, 0, 0, 0);";
    let (mut app, _) = create_app_with_toy(create_counter_toy(&create_toy_code(body)));
    assert_eq!(
        [capture_center_pixel(&mut app)?, capture_center_pixel(&mut app)?, capture_center_pixel(&mut app)?],
        [[9, 0, 0], [9, 0, 1], [9, 0, 2]]
    );
    Ok(())
}

/// Each of these must render white.
#[test]
fn idioms_of_published_shaders_run() {
    let idioms = [
        "#define xy yx\n#define a 1.0\n#define w a\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(w); }",
        "#define mainImage(c, p) c = vec4(1)",
        "void half_bright(out vec4 c, vec2 p);
         void mainImage(out vec4 c, vec2 p) { half_bright(c, p); c *= 2.; }
         #define mainImage half_bright
         void mainImage(out vec4 c, vec2 p) { c = vec4(0.5); }",
        "float iGlobalTime;\nvoid mainImage(out vec4 c, vec2 p) { iGlobalTime = iTime + 1.; c = vec4(iGlobalTime - iTime); }",
    ];
    for idiom in idioms {
        assert!(
            render_source_color(idiom).is_ok_and(|color| color == WHITE),
            "{idiom}\n{:?}",
            render_source_color(idiom)
        );
    }
}

/// The expected values are computed, because Mesa does not zero a variable that only one branch assigns.
#[test]
fn locals_globals_and_the_output_start_at_zero() -> Result<()> {
    let image = create_app_with_toy(Toy::shadertoy(&Code::from_text(
        "zeros",
        include_str!("../effects/toy/shaders/habit_uninitialised.glsl"),
    )))
    .0
    .capture()?;
    for (x, y, pixel) in image.enumerate_pixels() {
        let frag_x = x as f32 + 0.5;
        let frag_y = (WINDOW_SIZE - y) as f32 - 0.5;
        let tint = if frag_y > 40.0 { 0.25 } else { 0.0 };
        let expected = [frag_x / 128.0, frag_y / 128.0 + tint, 0.375 + 2.0 * tint].map(|value| (255.0 * value) as u8);
        assert_rgb_near([pixel[0], pixel[1], pixel[2]], expected);
    }
    Ok(())
}

#[test]
fn generated_glsl_passes_glslang_validator() -> Result<()> {
    let directory = TempDirectory::new();
    let mut app = create_small_app();
    let parent_node = app.scene.node(app.sprites.root).attach_new_node("toy").id();
    let mut validator = std::process::Command::new("glslangValidator");
    for name in ["both_entries", "date", "direct_frag_color", "fallback", "habit_names", "normalise", "variable_values"]
    {
        let mut toy = Toy::shadertoy(&app.loader.load_code(get_project_path("tests/effects/toy/shaders").join(name))?);
        toy.set_placement(Placement::Among(parent_node));
        let toy = app.effects.add_toy(toy);
        app.render_frame()?;
        let glsl = app.glsl_of(app.scene.get(parent_node).find("**/card").expect("the toy's card"))?;
        let (vertex, fragment) = glsl.split_once("// The fragment stage").expect("two stages");
        validator.args([
            directory.write_file(&format!("{name}.vert"), vertex),
            directory.write_file(&format!("{name}.frag"), fragment),
        ]);
        app.effects.remove(toy);
    }
    let output = validator.output().expect("install glslangValidator, from the package glslang-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Ok(())
}

#[test]
fn fancymenu_uv_spans_the_area_whether_or_not_the_source_declares_it() -> Result<()> {
    for declaration in ["", "in vec2 fmUv_FancyMenu;\n"] {
        let source = declaration.to_owned() + &format_main_image("c = vec4(fmUv_FancyMenu, 0, 1);");
        let mut app = create_small_app();
        app.effects.add_toy(Toy::fancymenu(&Code::from_text("uv.glsl", source)));
        let image = app.capture()?;
        assert_eq!([get_rgb(&image, 0, 0), get_rgb(&image, 63, 63)], [[2, 253, 0], [253, 2, 0]]);
    }
    Ok(())
}

#[test]
fn the_profile_is_detected_from_fancymenu_names_in_code() {
    for (body, expected) in [
        ("c = vec4(fmOpacity);", Profile::FancyMenu),
        ("c = vec4(fmVarFloat_speed);", Profile::FancyMenu),
        ("c.xy = fmUv_FancyMenu;", Profile::FancyMenu),
        ("float fmSynth = 1.; /* fmMouse */", Profile::Shadertoy),
    ] {
        assert_eq!(Profile::detect([&create_toy_code(""), &create_toy_code(body)]), expected, "{body}");
    }
}
