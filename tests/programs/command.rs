//! Tests of the `ailurus` command, each in a temporary directory.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use ailurus::image::RgbaImage;
use tempfile::TempDir;

use crate::{assert_exit_code, count_colors, create_command, load_image};

const TINT_SHADER: &str = "//Cg
void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, out float4 l_position : POSITION) {
    l_position = mul(mat_modelproj, vtx_position);
}
void fshader(uniform float3 k_tint, out float4 o_color : COLOR) { o_color = float4(k_tint, 1); }
";
/// A square of side 2 that faces -Y once it is loaded.
const SQUARE_OBJ: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

struct TestDirectory(TempDir);

impl TestDirectory {
    fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        for (name, text) in files {
            fs::write(directory.path().join(name), text).unwrap();
        }
        Self(directory)
    }

    fn create_command(&self, arguments: &str) -> Command {
        let mut command = create_command(env!("CARGO_BIN_EXE_ailurus"), self.0.path());
        command.args(arguments.split(' ')).env_remove("CARGO_MANIFEST_DIR");
        command
    }

    /// Asserts that the command succeeds, and returns its standard output.
    #[track_caller]
    fn run_command(&self, arguments: &str) -> String {
        String::from_utf8(assert_exit_code(&mut self.create_command(arguments), 0).stdout).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, arguments: &str, exit_code: i32, expected_substrings: &[&str]) {
        assert_command_fails(&mut self.create_command(arguments), exit_code, expected_substrings);
    }

    #[track_caller]
    fn render_image(&self, options: &str) -> RgbaImage {
        self.run_command(&format!("render {options} -o out.png"));
        load_image(self.0.path().join("out.png"))
    }
}

#[track_caller]
fn assert_command_fails(command: &mut Command, exit_code: i32, expected_substrings: &[&str]) {
    let output = assert_exit_code(command, exit_code);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.stdout.is_empty() && expected_substrings.iter().all(|substring| message.contains(substring)),
        "{message}"
    );
}

#[test]
fn the_environment_and_posterize_are_built_in() {
    // Unrelated files with the same names must not shadow the built-in assets.
    let image = TestDirectory::with_files(&[("environment", "?"), ("posterize", "?")])
        .render_image("--shader posterize --size 160x90 --msaa 0");
    assert_eq!(image.dimensions(), (160, 90));
    assert!((30..=512).contains(&count_colors(&image)));
}

#[test]
fn camera_background_and_input_options_are_applied() {
    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ), ("tint.cg", TINT_SHADER)]);
    let options = "--camera 0,-2,0 --look-at 0,0,0 --fov 90 --size 40x40 --background 0,0,1";
    let image = directory.render_image(&format!("square {options} --shader tint.cg --input tint=1,0,0"));
    for (x, y, pixel) in image.enumerate_pixels() {
        let is_inside = (10..30).contains(&x) && (10..30).contains(&y);
        assert_eq!(pixel.0, if is_inside { [255, 0, 0, 255] } else { [0, 0, 255, 255] }, "at {x}, {y}");
    }
}

#[test]
fn default_camera_frames_a_model_at_any_aspect_ratio() {
    let directory = TestDirectory::with_files(&[]);
    for (width, height) in [(90, 40), (40, 90)] {
        let image =
            directory.render_image(&format!("red-panda --size {width}x{height} --background 0,1,0 --lights none"));
        let covered_pixels: Vec<_> =
            image.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 != [0, 255, 0, 255]).collect();
        assert!(covered_pixels.len() > 150, "{} pixels", covered_pixels.len());
        assert!(covered_pixels.iter().all(|&(x, y, _)| x > 0 && y > 0 && x < width - 1 && y < height - 1));
    }
}

#[test]
fn model_camera_is_used_only_with_a_backdrop() {
    // A triangle, and a camera so close that the triangle fills its view.
    let format_model = |extras: &str| {
        format!(
            r#"{{"asset": {{"version": "2.0"}}, "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}],
            "nodes": [{{"mesh": 0, "extras": {extras}}}, {{"camera": 0, "translation": [0.25, 0.25, 1]}}],
            "cameras": [{{"type": "perspective", "perspective": {{"yfov": 0.2, "znear": 0.1}}}}],
            "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}}],
            "bufferViews": [{{"buffer": 0, "byteLength": 36}}], "buffers": [{{"byteLength": 36,
            "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}}]}}"#
        )
    };
    let directory = TestDirectory::with_files(&[
        ("set.gltf", &format_model(r#"{"backdrop": true}"#)),
        ("prop.gltf", &format_model("{}")),
    ]);
    let count_background_pixels = |options: &str| {
        let image = directory.render_image(&format!("{options} --size 20x20 --background 0,0,1"));
        image.pixels().filter(|pixel| pixel.0 == [0, 0, 255, 255]).count()
    };
    assert_eq!(count_background_pixels("set"), 0);
    assert!((200..390).contains(&count_background_pixels("prop")));
    assert!(count_background_pixels("set --fov 90") > 200 && count_background_pixels("set --camera 0,-9,0") > 200);
}

#[test]
fn studio_lights_shade_a_model_without_a_material_and_do_not_saturate() {
    let vertices = "v -1 -1 -1\nv 1 -1 -1\nv -1 1 -1\nv 1 1 -1\nv -1 -1 1\nv 1 -1 1\nv -1 1 1\nv 1 1 1\n";
    let directory = TestDirectory::with_files(&[("box.obj", &format!("{vertices}f 5 6 8 7\nf 3 7 8 4\nf 2 4 8 6\n"))]);
    let image = directory.render_image("box --size 64x64 --msaa 0 --background 0,0,0");
    let gray_levels: BTreeSet<u8> = image.pixels().map(|pixel| pixel[1]).collect();
    let gray_levels = Vec::from_iter(gray_levels);
    assert!(
        gray_levels.len() == 4 && gray_levels[1] > 100 && gray_levels[3] < 245,
        "black and three faces: {gray_levels:?}"
    );
    assert!(gray_levels.windows(2).all(|pair| pair[1] - pair[0] >= 12), "the faces differ: {gray_levels:?}");
}

#[test]
fn output_pattern_writes_every_frame_and_time_option_sets_the_start() {
    let directory = TestDirectory::with_files(&[]);
    let walk_options = "red-panda --animation walk --size 64x64 --lights none";
    directory.run_command(&format!("render {walk_options} --frames 13 -o f%02d.png"));
    let [first_frame, last_frame] = ["f00.png", "f12.png"].map(|name| load_image(directory.0.path().join(name)));
    assert_ne!(first_frame, last_frame);
    crate::common::assert_images_match(&last_frame, &directory.render_image(&format!("{walk_options} --frames 13")));
    assert_ne!(first_frame, directory.render_image(&format!("{walk_options} --time 0.2")));
}

#[test]
fn invalid_input_names_its_file_exits_with_1_and_preserves_the_output() {
    let invalid_shader = TINT_SHADER.replace("mul(", "mult(");
    let files = [
        ("square.obj", SQUARE_OBJ),
        ("tint.cg", TINT_SHADER),
        ("bad.cg", &invalid_shader),
        ("bad.glb", "glTF"),
        ("bad.png", "?"),
        ("out.png", "old"),
    ];
    let directory = TestDirectory::with_files(&files);
    directory.assert_fails("render nowhere.glb -o out.png", 1, &["nowhere.glb"]);
    directory.assert_fails("render bad.glb -o out.png", 1, &["bad.glb"]);
    directory.assert_fails("render square --shader nowhere.cg -o out.png", 1, &["nowhere.cg"]);
    directory.assert_fails("render square --shader bad.cg -o out.png", 1, &["bad.cg:3:18", "`mul`"]);
    directory.assert_fails("render square --input a=bad.png -o out.png", 1, &["bad.png"]);
    directory.assert_fails("render square --shader tint.cg -o out.png", 1, &["tint.cg", "tint", "render/square"]);
    directory.assert_fails("render red-panda --animation wlak -o out.png", 1, &["wlak", "walk"]);
    directory.assert_fails("render square --size 99999x9 -o out.png", 1, &["99999x9", "limit"]);
    directory.assert_fails("render square -o missing/out.png", 1, &["missing/out.png"]);
    directory.assert_fails("render square -o out.txt", 1, &["out.txt"]);
    assert_eq!(fs::read(directory.0.path().join("out.png")).unwrap(), b"old");
    assert_eq!(directory.0.path().read_dir().unwrap().count(), files.len());
}

#[test]
fn failed_write_preserves_the_old_file_and_leaves_no_temporary_file() {
    for arguments in ["render -o out.png", "toy noise.glsl -o out.png", "view"] {
        let noise = "void mainImage(out vec4 c, vec2 p) { c = fract(sin(p.x * p.y) * vec4(431, 577, 613, 1)); }";
        let directory = TestDirectory::with_files(&[("out.png", "old"), ("noise.glsl", noise)]);
        // Limit the file size to 50 kB, to simulate a full disk.
        let mut limited_command = create_command("sh", directory.0.path());
        limited_command.args(["-c", &format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" {arguments} --size 320x180")]);
        limited_command.arg(env!("CARGO_BIN_EXE_ailurus")).env("MESA_SHADER_CACHE_DISABLE", "true");
        assert_command_fails(limited_command.env("AILURUS_SCREENSHOT", "out.png"), 1, &["out.png", "cannot write"]);
        assert_eq!(fs::read(directory.0.path().join("out.png")).unwrap(), b"old");
        assert_eq!(directory.0.path().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn cached_programs_render_the_same_and_are_ignored_by_a_driver_without_binary_formats() {
    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ)]);
    // Without its own cache, Mesa supports no binary format.
    let images = ["false", "false", "true"].map(|is_driver_cache_disabled| {
        let mut command = directory.create_command("render square --size 8x8 -o out.png");
        command.env("AILURUS_CACHE_DIR", "cache").env("MESA_SHADER_CACHE_DISABLE", is_driver_cache_disabled);
        assert_exit_code(&mut command, 0);
        load_image(directory.0.path().join("out.png"))
    });
    assert!(images[0] == images[1] && images[0] == images[2]);
}

#[test]
fn output_preserves_symlinks_and_permissions_and_never_replaces_a_pipe() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ), ("real.png", "old")]);
    let [target_path, link_path] = ["real.png", "out.png"].map(|name| directory.0.path().join(name));
    fs::set_permissions(&target_path, fs::Permissions::from_mode(0o662)).unwrap();
    symlink(&target_path, &link_path).unwrap();
    assert_eq!(directory.render_image("square --size 8x8"), load_image(&target_path));
    assert!(link_path.is_symlink() && target_path.metadata().unwrap().permissions().mode() & 0o777 == 0o662);

    assert_exit_code(create_command("mkfifo", directory.0.path()).arg("pipe.png"), 0);
    directory.assert_fails("render square --size 8x8 -o pipe.png", 1, &["pipe.png", "not a regular file"]);
}

#[test]
fn utf16_models_and_shaders_render_like_utf8() {
    let egg = "<CoordinateSystem> { Z-Up }
        <VertexPool> pool { <Vertex> 0 { 0 0 0 } <Vertex> 1 { 1 0 0 } <Vertex> 2 { 0 0 1 } }
        <Polygon> { <VertexRef> { 0 1 2 <Ref> { pool } } }";
    let gltf = r#"{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "name": "café"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36,
        "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}"#;
    let files = [
        ("square.obj", SQUARE_OBJ),
        ("triangle.egg", egg),
        ("triangle.gltf", gltf),
        // With this extension, the language is detected from the first line.
        ("tint.txt", TINT_SHADER),
        ("flat.vert", "void main() { gl_Position = ftransform(); }"),
        ("flat.frag", "#include \"color.glsl\"\nvoid main() { gl_FragColor = COLOR; }"),
        ("color.glsl", "#define COLOR vec4(0, 1, 0, 1)\n"),
    ];
    let directory = TestDirectory::with_files(&files);
    let render_all = || {
        [
            "square.obj --shader tint.txt --input tint=1,0,0",
            "triangle.egg --shader flat.vert --shader flat.frag",
            "triangle.gltf",
        ]
        .map(|options| directory.render_image(&format!("{options} --size 16x16")))
    };
    let expected = render_all();
    assert!(expected.iter().all(|image| count_colors(image) > 1));
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        for (name, text) in files {
            let bytes: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
            fs::write(directory.0.path().join(name), bytes).unwrap();
        }
        assert_eq!(render_all(), expected);
    }
}

#[test]
fn extension_selects_the_image_format() {
    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ)]);
    for name in ["out.JPG", "out.bmp", "out.tga", "out.webp"] {
        directory.run_command(&format!("render square --size 8x6 -o {name}"));
        assert_eq!(load_image(directory.0.path().join(name)).dimensions(), (8, 6));
    }
}

#[test]
fn usage_errors_exit_with_2() {
    let directory = TestDirectory::with_files(&[]);
    for options in ["", "--size 0x5", "--fov 180", "--camera 1,2", "--background 0,0,255", "--frames 0", "--input tint"]
    {
        directory.assert_fails(
            &if options.is_empty() { "render".into() } else { format!("render {options} -o out.png") },
            2,
            &["error"],
        );
    }
}

#[test]
fn missing_display_error_suggests_headless_mode() {
    TestDirectory::with_files(&[("square.obj", SQUARE_OBJ)]).assert_fails("view square", 1, &["AILURUS_SCREENSHOT"]);
}

#[test]
fn missing_opengl_error_names_the_package_and_check_still_works() {
    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ), ("tint.cg", TINT_SHADER)]);
    let no_driver = ("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json");
    assert_command_fails(
        directory.create_command("render square -o out.png").envs([no_driver]),
        1,
        &["OpenGL", "libgl1-mesa-dri"],
    );
    assert_exit_code(directory.create_command("check tint.cg posterize").envs([no_driver]), 0);
}

#[test]
fn multisampling_works_on_opengl_4_1() {
    let directory = TestDirectory::with_files(&[("square.obj", SQUARE_OBJ)]);
    let options = "square --size 32x32 --lights none";
    // macOS provides a forward-compatible OpenGL 4.1 context.
    assert_exit_code(
        directory.create_command(&format!("render {options} -o old.png")).env("MESA_GL_VERSION_OVERRIDE", "4.1FC"),
        0,
    );
    let multisampled_image = load_image(directory.0.path().join("old.png"));
    assert!(count_colors(&multisampled_image) > 2);
    assert_eq!(multisampled_image, directory.render_image(options));
}

#[test]
fn check_reports_every_file() {
    let misspelled_source = TINT_SHADER.replace("k_tint, 1", "k_tnit, 1");
    let invalid_space_source = TINT_SHADER.replace("mat_modelproj", "trans_model_to_");
    let directory = TestDirectory::with_files(&[
        ("a.cg", &misspelled_source),
        ("b.cg", &invalid_space_source),
        ("tint.cg", TINT_SHADER),
    ]);
    directory.assert_fails("check a.cg tint.cg b.cg", 1, &["a.cg:5:", "`k_tint`", "b.cg:2:"]);
}

#[test]
fn check_pairs_stages_and_reports_type_errors_through_the_driver() {
    let vertex =
        "#version 150\nin vec4 p3d_Vertex;\nout float heat;\nvoid main() { gl_Position = p3d_Vertex; heat = 1.0; }";
    let fragment = "#version 150\nin float heat;\nout vec4 color;\nvoid main() { color = vec4(heat); }";
    let geometry = "#version 150\nlayout(points) in;\nlayout(points, max_vertices = 1) out;
        void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }";
    let directory = TestDirectory::with_files(&[
        ("a.vert", vertex),
        ("a.frag", fragment),
        ("b_v.glsl", &vertex.replace("heat", "cold")),
        ("b_f.glsl", &fragment.replace("heat", "cold")),
        ("c.frag", fragment),
        ("points.geom", geometry),
        ("typed.frag", &fragment.replace("vec4(heat)", "vec3(heat)")),
    ]);
    for files in ["a.frag b_f.glsl a.vert b_v.glsl", "c.frag a.vert", "points.geom"] {
        assert_eq!(directory.run_command(&format!("check {files}")), "");
    }
    directory.assert_fails("check a.frag", 1, &["`heat` needs a vertex stage"]);
    directory.assert_fails("check c.frag typed.frag a.vert", 1, &["typed.frag:4:", "1 of 2 shaders"]);
}

#[test]
fn export_writes_each_valid_shader_and_reports_the_others() {
    let unsupported_source = TINT_SHADER.replace("k_tint", "attr_pointparams");
    let directory = TestDirectory::with_files(&[
        ("tint.v2.cg", TINT_SHADER),
        ("tint.v2.sha", TINT_SHADER),
        ("points.cg", &unsupported_source),
        ("flat.frag", "void main() {}"),
    ]);
    let expected_errors =
        ["points.cg:5:", "would replace that of tint.v2.cg", "is GLSL", "3 of 4 shaders failed to export"];
    directory.assert_fails("export points.cg tint.v2.cg tint.v2.sha flat.frag -o out/glsl", 1, &expected_errors);
    let entries = fs::read_dir(directory.0.path().join("out/glsl")).unwrap();
    let names: BTreeSet<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, ["tint.v2.frag", "tint.v2.vert"].map(Into::into).into());
    // The engine reads Panda3D's GLSL too.
    directory.run_command("check out/glsl/tint.v2.vert out/glsl/tint.v2.frag");
}

#[test]
fn toy_detects_its_profile_and_creates_the_directory_of_a_frame_pattern() {
    let source = "void mainImage(out vec4 c, vec2 p) { c = vec4(1, 1, 1, 0.2 * fmOpacity); }";
    let directory = TestDirectory::with_files(&[("menu.glsl", source)]);
    for (option, expected) in [("", 51), (" --profile shadertoy", 255)] {
        directory.run_command(&format!("toy menu.glsl --size 4x4 --frames 2 -o new/frames/%04d.png{option}"));
        assert_eq!(load_image(directory.0.path().join("new/frames/0001.png")).get_pixel(1, 1)[0], expected);
    }
}

#[test]
fn a_post_effect_is_checked_without_a_vertex_stage() {
    let directory = TestDirectory::with_files(&[("white.cg", "float4 fshader() : COLOR { return 1; }")]);
    directory.assert_fails("check white.cg", 1, &["vshader"]);
    assert_eq!(directory.run_command("check --effect white.cg"), "");
}

#[test]
fn a_post_effect_with_main_image_is_checked_as_a_toy() {
    let directory = TestDirectory::with_files(&[
        ("copy.glsl", "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); }"),
        ("undeclared.glsl", "void mainImage(out vec4 c, vec2 p) { c = missing_color; }"),
        ("mistyped.glsl", "void mainImage(out vec4 c, vec2 p) { c = p; }"),
    ]);
    assert_eq!(directory.run_command("check --effect copy.glsl"), "");
    let arguments = "check --effect undeclared.glsl mistyped.glsl copy.glsl";
    directory.assert_fails(arguments, 1, &["missing_color", "2 of 3 shaders failed to compile"]);
}

#[test]
fn translate_accepts_any_entry_point() {
    let directory = TestDirectory::with_files(&[(
        "plain.cg",
        "float4 main() : COLOR { return 1; }\nfloat4 other(float4 p : POSITION) : POSITION { return -p; }",
    )]);
    assert!(directory.run_command("translate plain.cg --stage fragment").starts_with("#version 330"));
    assert!(directory.run_command("translate plain.cg --stage vertex --entry other").contains("gl_Position"));
    directory.assert_fails("translate plain.cg --stage vertex --entry otehr", 1, &["otehr", "other"]);
}

#[test]
fn info_lists_the_tree_and_the_clips() {
    let text = TestDirectory::with_files(&[]).run_command("info red-panda");
    assert!(["walk", "idle", "head"].iter().all(|substring| text.contains(substring)), "{text}");
}
