//! Other drivers, imitated through Mesa's variables and by hiding extensions.

use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, Mutex};

use ailurus::asset::{TextureData, TextureKind};
use ailurus::diagnostic::GraphicsError;
use ailurus::glium::{self, backend::Facade};
use ailurus::image::{Rgba, RgbaImage};
use ailurus::prelude::*;
use ailurus::{DeviceSelector, FastPath, FastPathStatus};
use glutin::api::egl::{device::Device, display::Display};
use glutin::prelude::*;

use crate::common::{TempDirectory, add_card, assert_rgb_near, capture_center_pixel, count_pixels, create_test_app};
use crate::{assert_exit_code, create_command, run_in_child_process};

/// Hides every optional extension, with the debug output, so that errors come from `glGetError` as in a release build.
const NO_EXTENSIONS: (&str, &str) = ("AILURUS_EXTENSIONS", "GL_ARB_texture_storage");
const VERSION_VARIABLE: &str = "MESA_GL_VERSION_OVERRIDE";

/// Runs `test` on Mesa's software driver, in a child process with these `variables`.
fn run_with_variables(variables: &[(&str, &str)], test: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut command = create_command("env", ".".as_ref());
    command.env("AILURUS_DEVICE", "software").envs(variables.iter().copied());
    run_in_child_process(command, test)
}

/// Creates an application whose frame is covered by the fragment stage `source`.
fn create_shader_app(source: &str) -> Result<App> {
    let mut app = create_test_app([16, 16]);
    let shader = Shader::from_glsl("test.frag", source)?;
    add_card(&mut app, 40.0).set_y(5.0).set_shader(&shader);
    Ok(app)
}

fn create_solid_image(color: [u8; 4]) -> TextureData {
    TextureData::from_image(RgbaImage::from_pixel(1, 1, Rgba(color)))
}

#[expect(unsafe_code, reason = "glutin takes raw handles")]
fn load_gl_function(name: &CStr) -> *const c_void {
    // Dropping the display could terminate it for the engine too.
    static DISPLAY: LazyLock<Display> = LazyLock::new(|| {
        // SAFETY: no native display is passed.
        Device::query_devices().unwrap().find_map(|device| unsafe { Display::with_device(&device, None) }.ok()).unwrap()
    });
    DISPLAY.get_proc_address(name)
}

/// Apple's driver does not give the elements consecutive locations, so only that of the first may be used.
#[test]
#[expect(unsafe_code, reason = "it stands in for an OpenGL function")]
fn a_matrix_array_is_set_with_one_call() -> Result<()> {
    type SetMatrices = unsafe extern "system" fn(i32, i32, u8, *const f32);
    static MATRIX_COUNTS: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    unsafe extern "system" fn record_call(location: i32, count: i32, transpose: u8, values: *const f32) {
        MATRIX_COUNTS.lock().unwrap().push(count);
        // SAFETY: this is the function's signature, and the arguments are the caller's.
        unsafe {
            let set_matrices =
                std::mem::transmute::<*const c_void, SetMatrices>(load_gl_function(c"glUniformMatrix4fv"));
            set_matrices(location, count, transpose, values);
        }
    }
    let mut app = create_shader_app(
        "uniform mat4 large[3]; uniform mat3 small[2];
         void main() { gl_FragColor = vec4(large[1][2][2], large[2][0][0], small[1][2][2], 1.0); }",
    )?;
    let mut root = app.scene.node(app.render);
    root.set_shader_input("large", [0.0, 0.2, 0.4].map(Mat4::from_scale).to_vec());
    root.set_shader_input("small", [0.0, 0.8].map(Mat3::from_value).to_vec());
    let lookup = |name: &CStr| match name.to_bytes() {
        b"glUniformMatrix4fv" => record_call as *const c_void,
        _ => load_gl_function(name),
    };
    // SAFETY: the functions of EGL serve every context.
    unsafe { app.renderer()?.enable_border_colors(lookup) };
    assert_eq!(capture_center_pixel(&mut app)?, [51, 102, 204]);
    // The single matrix is the generated vertex stage's.
    assert_eq!(*MATRIX_COUNTS.lock().unwrap(), [1, 3]);
    Ok(())
}

#[test]
fn uniforms_of_any_name_length_receive_their_values() -> Result<()> {
    let [scalar, array, sampler] = ["s", "a", "t"].map(|letter| letter.repeat(70));
    let [variable, member] = ["v", "m"].map(|letter| letter.repeat(35));
    let mut app = create_shader_app(&format!(
        "uniform float {scalar}, {array}[2]; uniform sampler2D {sampler}[2];
         struct S {{ float {member}; }}; uniform S {variable}[2];
         void main() {{
             float product = {scalar} * {variable}[1].{member};
             gl_FragColor = vec4(product, {array}[1], texture({sampler}[1], vec2(0.5)).b, 1.0);
         }}"
    ))?;
    let mut root = app.scene.node(app.render);
    root.set_shader_input(&scalar, 0.5).set_shader_input(&format!("{variable}[1].{member}"), 0.4);
    root.set_shader_input(&array, vec![0.0, 0.4]);
    root.set_shader_input(&format!("{sampler}[1]"), &Texture::new(create_solid_image([0, 0, 204, 255]))?);
    assert_eq!(capture_center_pixel(&mut app)?, [51, 102, 204]);
    Ok(())
}

#[test]
fn cube_maps_are_seamless_where_the_extension_is_not_listed() -> Result<()> {
    run_with_variables(&[NO_EXTENSIONS], || {
        let mut app = create_shader_app(
            "uniform samplerCube faces; void main() { gl_FragColor = texture(faces, vec3(1.0, 0.999, 0.0)); }",
        )?;
        let faces = (0..6).map(|face| create_solid_image(if face == 0 { [200, 0, 0, 255] } else { [0, 200, 0, 255] }));
        let texture = Texture::new(TextureData::from_pages(TextureKind::Cube, faces)?)?;
        app.scene.node(app.render).set_shader_input("faces", &texture);
        assert_rgb_near(capture_center_pixel(&mut app)?, [100, 100, 0]);
        Ok(())
    })
}

#[test]
fn lines_are_thick_in_a_forward_compatible_context() -> Result<()> {
    run_with_variables(&[(VERSION_VARIABLE, "4.1FC")], || {
        let mut app = create_test_app([16, 16]);
        let line = MeshData::new(Primitive::Lines).with_column("vertex", [[-9.0, 5.0, 0.0], [9.0, 5.0, 0.0]]);
        app.scene.node(app.render).set_render_mode(RenderMode::Filled, 6.0).attach(&Mesh::new(line)?);
        // A filled mesh must not pass the width to the driver either.
        add_card(&mut app, 40.0).set_y(9.0).set_color([0.0, 0.0, 1.0]);
        assert_eq!(count_pixels(&app.capture()?, [255; 3]), 6 * 16);
        Ok(())
    })
}

fn assert_shadow_is_drawn() -> Result<()> {
    let mut app = create_test_app([32, 32]);
    let light = app.scene.node(app.render).attach(Light::directional([1.0; 3]).with_shadows()).set_h(45.0).id();
    app.scene.node(app.render).set_light(light);
    add_card(&mut app, 40.0).set_y(20.0);
    add_card(&mut app, 4.0).set_pos([10.0, 10.0, 0.0]);
    let image = app.capture()?;
    assert_eq!([image[(16, 16)][0], image[(16, 1)][0].min(1)], [0, 1], "the centre is in shadow, and the top is lit");
    Ok(())
}

#[test]
fn depth_only_framebuffers_are_complete_without_es2_compatibility() -> Result<()> {
    let variables = [(VERSION_VARIABLE, "3.3"), ("MESA_EXTENSION_OVERRIDE", "-GL_ARB_ES2_compatibility")];
    // glium takes another path without direct state access.
    run_with_variables(&[variables[0], variables[1], NO_EXTENSIONS], assert_shadow_is_drawn)?;
    run_with_variables(&variables, assert_shadow_is_drawn)
}

#[test]
fn buffer_copies_and_depth_cube_maps_work_without_direct_state_access() -> Result<()> {
    run_with_variables(&[(VERSION_VARIABLE, "3.3"), NO_EXTENSIONS], || {
        let mut app = create_test_app([16, 16]);
        app.scene.node(app.camera).set_lens(Lens::orthographic(16.0, 16.0));
        let mut light = Light::point([1.0; 3]).with_shadows();
        light.shadows.iter_mut().for_each(|shadows| (shadows.automatic, shadows.size) = (false, [16; 2]));
        let light = app.scene.node(app.render).attach(light).id();
        add_card(&mut app, 1.0).set_pos([0.0, 5.0, -6.0]).set_color([1.0, 0.0, 0.0]).set_light(light);
        // Each new mesh is copied into the pool, which is itself copied whenever it grows.
        for count in 1..=16 {
            let mut root = app.scene.node(app.render);
            root.attach(&Mesh::card(1.0, count as f32 * 0.01 + 2.0)).set_pos([count as f32 - 8.5, 5.0, 0.0]);
            assert_eq!(count_pixels(&app.capture()?, [255; 3]), 2 * count);
        }
        Ok(())
    })
}

#[test]
fn an_opengl_error_fails_the_frame_without_debug_output() -> Result<()> {
    run_with_variables(&[(VERSION_VARIABLE, "3.3"), NO_EXTENSIONS], || {
        let mut app = create_test_app([4, 4]);
        let oversized_texture = glium::Texture2d::empty(&*app.renderer()?, 1 << 20, 1);
        let message = app.render_frame().unwrap_err().to_string();
        assert!(oversized_texture.is_ok() && message.contains("GL_INVALID_VALUE"), "{message}");
        app.render_frame()
    })
}

#[test]
fn an_old_driver_is_reported_with_its_version() -> Result<()> {
    for version in ["2.1", "3.2"] {
        run_with_variables(&[(VERSION_VARIABLE, version)], || {
            let version = std::env::var(VERSION_VARIABLE).unwrap();
            let error = create_test_app([4, 4]).render_frame().unwrap_err();
            let Error::Graphics(GraphicsError::UnsupportedVersion { actual }) = &error else { panic!("{error}") };
            assert!(actual.starts_with(&version) && actual.contains("llvmpipe"), "{error}");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_blank_3d_texture_is_cleared() -> Result<()> {
    let mut app = create_shader_app(
        "uniform sampler3D volume; void main() { gl_FragColor = texelFetch(volume, ivec3(0, 0, 1), 0); }",
    )?;
    let texture = Texture::new(TextureData::from_pages(TextureKind::D3, [[255; 4]; 2].map(create_solid_image))?)?;
    app.scene.node(app.render).set_shader_input("volume", &texture);
    assert_eq!(capture_center_pixel(&mut app)?, [255; 3]);
    // The storage is reused, so it holds old texels, as new storage may on a GPU.
    texture.edit(|data| data.levels = Default::default())?;
    assert_eq!(capture_center_pixel(&mut app)?, [0; 3]);
    Ok(())
}

#[test]
fn an_embedded_renderer_loads_the_functions_that_glium_lacks() -> Result<()> {
    let mut app = create_shader_app("uniform sampler2D map; void main() { gl_FragColor = texture(map, vec2(2.0)); }")?;
    let sampler = Sampler { border_color: [0.2, 0.4, 0.6, 1.0], ..Sampler::LINEAR.with_wrap(Wrap::BorderColor) };
    let texture = Texture::new(TextureData { sampler, ..create_solid_image([255; 4]) })?;
    app.scene.node(app.render).set_shader_input("map", &texture);
    app.render_frame()?;

    let mut renderer = ailurus::Renderer::new(&*app.renderer()?)?;
    let color = glium::Texture2d::empty(&renderer, 4, 4).unwrap();
    let depth = glium::texture::DepthTexture2d::empty(&renderer, 4, 4).unwrap();
    let mut surface = glium::framebuffer::SimpleFrameBuffer::with_depth_buffer(&renderer, &color, &depth).unwrap();
    renderer.draw(&mut app.scene, &mut surface, ailurus::FrameTime::default())?;
    assert_eq!(color.read::<Vec<Vec<(u8, u8, u8, u8)>>>()[2][2], (51, 102, 153, 255));
    Ok(())
}

#[test]
fn anisotropy_also_applies_with_a_border_color() -> Result<()> {
    let mut app = create_shader_app(
        "uniform sampler2D map; void main() { gl_FragColor = texture(map, vec2(gl_FragCoord.x / 16.0, 0.44 + gl_FragCoord.y / 4096.0)); }",
    )?;
    let stripes = RgbaImage::from_fn(256, 256, |_, y| Rgba([if y / 8 % 2 == 0 { 255 } else { 0 }; 4]));
    let texture = Texture::new(TextureData::from_image(stripes))?;
    app.scene.node(app.render).set_shader_input("map", &texture);
    let mut sample_red = |wrap, anisotropy| {
        texture.set_sampler(Sampler { anisotropy, ..Sampler::MIPMAPPED.with_wrap(wrap) });
        capture_center_pixel(&mut app).map(|[red, ..]| red)
    };
    let expected = sample_red(Wrap::Clamp, 16)?;
    assert!(expected.abs_diff(sample_red(Wrap::Clamp, 1)?) > 50, "the stripes do not show the anisotropy");
    assert_eq!(sample_red(Wrap::BorderColor, 16)?, expected);
    Ok(())
}

#[test]
fn the_context_reports_resets() -> Result<()> {
    assert!(create_test_app([4, 4]).renderer()?.get_context().is_context_loss_possible());
    Ok(())
}

#[test]
fn positions_are_invariant() -> Result<()> {
    let mut app = create_test_app([4, 4]);
    let card = add_card(&mut app, 1.0).id();
    assert!(app.glsl_of(card)?.contains("invariant gl_Position;"));
    Ok(())
}

#[test]
fn morph_targets_may_exceed_the_size_of_a_buffer_texture() -> Result<()> {
    // 300 vertices with 250 targets are 75,000 texels, and softpipe's buffer textures have 65,536.
    run_with_variables(&[("GALLIUM_DRIVER", "softpipe")], || {
        let mut vertices = String::new();
        for index in 0..300 {
            let [x, z] = [[-9, -9], [9, -9], [0, 9]][index % 3];
            let (target, offset) = if index < 297 { (index % 249, 1) } else { (249, -50) };
            vertices += &format!("<Vertex> {index} {{ {} 5 {z} <Dxyz> m{target} {{ {offset} 0 0 }} }}\n", x + 50);
        }
        let format_polygon =
            |first| format!("<Polygon> {{ <VertexRef> {{ {first} {} {} <Ref> {{ p }} }} }}\n", first + 1, first + 2);
        let polygons: String = (0..300_usize).step_by(3).map(format_polygon).collect();
        let egg = format!(
            "<CoordinateSystem> {{ Z-up }} <Group> g {{ <Dart> {{ 1 }} <VertexPool> p {{ {vertices} }} {polygons} }}"
        );
        let directory = TempDirectory::new();
        let mut app = create_test_app([8, 8]);
        let model = app.loader.load_model(directory.write_file("morphs.egg", egg))?;
        app.scene.node(app.render).attach(&model).set_morph_weight("m249", 1.0)?;
        app.step(0.0);
        assert_eq!(capture_center_pixel(&mut app)?, [255; 3]);
        Ok(())
    })
}

#[test]
fn compute_is_unavailable_where_only_its_extension_is_listed() -> Result<()> {
    run_with_variables(&[("GALLIUM_DRIVER", "softpipe")], || {
        assert!(!create_test_app([4, 4]).renderer()?.supports_compute());
        Ok(())
    })
}

fn get_device_name(selector: DeviceSelector) -> Result<String> {
    let mut app = create_test_app([4, 4]);
    app.settings.headless_device = selector;
    Ok(app.renderer()?.device_name().to_owned())
}

#[test]
fn the_setting_selects_the_headless_device() -> Result<()> {
    run_with_variables(&[("AILURUS_DEVICE", "")], || {
        assert!(get_device_name(DeviceSelector::Software)?.starts_with("llvmpipe"));
        assert!(get_device_name("LLVMpipe".into())?.starts_with("llvmpipe"));
        let default_name = get_device_name(DeviceSelector::Hardware).or_else(|_| get_device_name("software".into()))?;
        assert_eq!(get_device_name(DeviceSelector::Auto)?, default_name);
        for text in ["99", "no such device"] {
            let message = get_device_name(text.into()).unwrap_err().to_string();
            assert!(
                message.contains(&format!("no device matches `{text}`")) && message.contains(": llvmpipe"),
                "{message}"
            );
        }
        Ok(())
    })
}

#[test]
fn the_variable_overrides_the_device_setting() -> Result<()> {
    run_with_variables(&[], || {
        assert!(get_device_name(DeviceSelector::Index(99))?.starts_with("llvmpipe"));
        Ok(())
    })
}

#[test]
fn the_variable_switches_off_the_named_fast_paths() -> Result<()> {
    run_with_variables(&[("AILURUS_DISABLE", "Multi_Draw, shadow-cache")], || {
        let mut app = create_test_app([8, 8]);
        let renderer = app.renderer()?;
        let is_disabled = |path: &&FastPath| renderer.get_fast_path_status(**path) == FastPathStatus::Disabled;
        assert!(FastPath::ALL.iter().filter(is_disabled).eq(&[FastPath::MultiDraw, FastPath::ShadowCache]));
        assert!(!renderer.supports_multi_draw());

        let light = app.scene.node(app.render).attach(Light::directional([1.0; 3]).with_shadows()).id();
        add_card(&mut app, 4.0).set_y(10.0).set_light(light);
        app.render_frame()?;
        let first_count = app.stats().draw_calls;
        app.render_frame()?;
        assert!(first_count > 1 && app.stats().draw_calls == first_count, "the shadow map is drawn again");
        Ok(())
    })
}

#[test]
fn an_unknown_fast_path_is_an_error_that_lists_the_names() -> Result<()> {
    run_with_variables(&[("AILURUS_DISABLE", "multidraw")], || {
        let message = create_test_app([4, 4]).render_frame().unwrap_err().to_string();
        assert!(message.starts_with("AILURUS_DISABLE: `multidraw`") && message.contains("multi-draw"), "{message}");
        Ok(())
    })
}

/// Runs `ailurus doctor` with `variables`, and returns its report.
#[track_caller]
fn run_doctor(variables: &[(&str, &str)], expected_exit_code: i32) -> String {
    let directory = TempDirectory::new();
    let mut command = create_command(env!("CARGO_BIN_EXE_ailurus"), directory.path());
    command.args(["doctor", "-o", "images"]).env("AILURUS_DEVICE", "software").envs(variables.iter().copied());
    let output = assert_exit_code(&mut command, expected_exit_code);
    assert!(directory.join_path("images/shadows.png").exists());
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
fn the_doctor_describes_the_driver_and_its_scenes_activate_the_fast_paths() {
    let report = run_doctor(&[("AILURUS_DISABLE", "reversed-depth")], 0);
    for (label, expected) in [
        ("device", "llvmpipe"),
        ("reversed-depth", "switched off"),
        ("batching", "draw calls instead of"),
        ("multi-draw", "draw calls instead of"),
        ("texture-arrays", "draw calls instead of"),
        ("occlusion-culling", "meshes instead of"),
        ("shadow-cache", "draw calls instead of"),
    ] {
        assert!(
            report.lines().any(|line| line.trim_start().starts_with(label) && line.contains(expected)),
            "{label}\n{report}"
        );
    }
}

#[test]
fn the_doctor_fails_on_a_driver_that_draws_nothing() {
    let report = run_doctor(&[("LP_NO_RAST", "1")], 1);
    assert!(
        report.contains("FAILED: 100.0% of the pixels differ") && report.contains("failed: matrix-arrays, "),
        "{report}"
    );
}
