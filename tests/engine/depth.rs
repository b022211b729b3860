//! Reversed depth resolves distant surfaces, and changes no value that a user can observe.

use ailurus::prelude::*;

use crate::common::{add_card, assert_rgb_near, assert_within, capture_center_pixel, count_pixels, create_test_app};
use crate::{GREEN, RED, create_fragment_shader};

const SIZE: u32 = 16;
const PIXEL_COUNT: usize = (SIZE * SIZE) as usize;

const GEOMETRY_SHADER: &str = "
    #shader vertex
    #version 330
    uniform mat4 p3d_ModelViewProjectionMatrix;
    in vec4 p3d_Vertex;
    void main() { gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; }
    #shader geometry
    #version 330
    layout(triangles) in;
    layout(triangle_strip, max_vertices = 3) out;
    void main() { for (int i = 0; i < 3; ++i) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }
    #shader fragment
    #version 330
    uniform vec4 p3d_Color;
    out vec4 color;
    void main() { color = p3d_Color; }";

/// Returns one application that uses reversed depth if the driver allows it, and one that never does.
fn create_apps() -> Result<[App; 2]> {
    let mut baseline_app = create_test_app([SIZE; 2]);
    baseline_app.renderer()?.restrict_to_baseline();
    Ok([create_test_app([SIZE; 2]), baseline_app])
}

/// Adds a card that fills the view at `distance`.
fn add_wall(app: &mut App, distance: f32, color: [f32; 3]) -> NodeId {
    add_card(app, 1.0).set_scale(distance).set_y(distance).set_color(color).id()
}

/// OpenGL's window depth at `distance` from the default lens.
fn compute_window_depth(distance: f32) -> f32 {
    let Lens { near, far, .. } = Lens::default();
    (1.0 - near / distance) * far / (far - near)
}

#[test]
fn distant_surfaces_do_not_z_fight() -> Result<()> {
    let cg_shader = create_fragment_shader("uniform float4 attr_color,", "o_color = attr_color;")?;
    let shaders = [cg_shader, Shader::from_glsl("copy.glsl", GEOMETRY_SHADER)?];
    let mut app = create_test_app([SIZE; 2]);
    // At 50,000 units, a step of 24-bit depth is 150 units long.
    let distance = if app.renderer()?.supports_reversed_depth() { 50_000.0 } else { 500.0 };
    let targets = [0, 4].map(|samples| Target::new([SIZE; 2]).with_depth_texture().with_samples(samples));
    for target in &targets {
        app.scene.add_pass(Pass::new(app.camera).with_target(target));
    }
    let walls = [RED, GREEN].map(|color| add_wall(&mut app, distance, color));
    app.scene.node(app.camera).set_hpr([3.0, 2.0, 1.0]);
    for shader in [None, Some(&shaders[0]), Some(&shaders[1])] {
        if let Some(shader) = shader {
            app.scene.node(app.render).set_shader(shader);
        }
        for (offset, expected_color) in [(-0.5, [0, 255, 0]), (0.5, [255, 0, 0])] {
            app.scene.node(walls[1]).set_y(distance + offset).set_r(40.0);
            assert_eq!(count_pixels(&app.capture()?, expected_color), PIXEL_COUNT);
            for target in &targets {
                let image = app.read_texture(target.texture(), 0)?.into_rgba8();
                assert_eq!(count_pixels(&image, expected_color), PIXEL_COUNT);
            }
        }
    }
    Ok(())
}

#[test]
fn depth_textures_hold_window_depth() -> Result<()> {
    for mut app in create_apps()? {
        add_card(&mut app, 1.0).set_y(5.0);
        for samples in [0, 4] {
            let target = Target::new([SIZE; 2]).with_depth_texture().with_samples(samples);
            app.scene.add_pass(Pass::new(app.camera).with_target(&target));
            app.render_frame()?;
            let depths = app.read_texture(target.depth().unwrap(), 0)?.into_rgba32f();
            let actual = [SIZE / 2, 0].map(|coordinate| depths.get_pixel(coordinate, coordinate)[0]);
            assert_within(actual, [compute_window_depth(5.0), 1.0], 1e-6);
        }
    }
    Ok(())
}

#[test]
fn shaders_read_and_write_window_depth() -> Result<()> {
    let cg_parameters = "float4 position : WPOS, out float o_depth : DEPTH,";
    // With a matrix, the fragment stage has enough uniforms for a software driver to receive them in varyings.
    let matrix_parameters = format!("{cg_parameters} uniform float4x4 trans_world_to_view,");
    let shaders = [
        create_fragment_shader(cg_parameters, "o_color = position.zzzz; o_depth = 0.9;")?,
        create_fragment_shader(
            &matrix_parameters,
            "o_color = mul(trans_world_to_view, position.zzzz); o_depth = 0.9;",
        )?,
        Shader::from_glsl("depth.frag", "void main() { gl_FragColor = gl_FragCoord.zzzz; gl_FragDepth = 0.9; }")?,
    ];
    for mut app in create_apps()? {
        let wall = add_wall(&mut app, 4.0, GREEN);
        let probe = add_wall(&mut app, 100.0, RED);
        for shader in &shaders {
            // The written depth is that of a distance of 10.
            app.scene.node(wall).set_shader(shader);
            app.scene.node(probe).set_y(11.0);
            assert_rgb_near(capture_center_pixel(&mut app)?, [(255.0 * compute_window_depth(4.0)) as u8; 3]);
            app.scene.node(probe).set_y(9.0);
            assert_eq!(capture_center_pixel(&mut app)?, [255, 0, 0]);
        }
    }
    Ok(())
}

#[test]
fn a_clip_depth_that_a_vertex_shader_chooses_is_kept() -> Result<()> {
    let source = "void main() { gl_FrontColor = gl_Color; gl_Position = ftransform().xyww; }";
    for mut app in create_apps()? {
        let backdrop = add_wall(&mut app, 2.0, GREEN);
        app.scene.node(backdrop).set_shader(&Shader::from_glsl("far.vert", source)?).set_depth_test(Compare::LessEqual);
        assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
        add_wall(&mut app, 1000.0, RED);
        assert_eq!(capture_center_pixel(&mut app)?, [255, 0, 0]);
    }
    Ok(())
}

#[test]
fn depth_tests_and_offsets_keep_their_meaning() -> Result<()> {
    for mut app in create_apps()? {
        add_wall(&mut app, 20.0, RED);
        let probe = add_wall(&mut app, 20.0, GREEN);
        app.scene.node(probe).set_bin(Bin::Fixed, 0);
        // Whether each test passes in front of the wall, on it and behind it.
        for (test, expected) in [
            (Compare::Less, [true, false, false]),
            (Compare::LessEqual, [true, true, false]),
            (Compare::Equal, [false, true, false]),
            (Compare::Greater, [false, false, true]),
            (Compare::GreaterEqual, [false, true, true]),
        ] {
            for (distance, passes) in [19.0, 20.0, 21.0].into_iter().zip(expected) {
                app.scene.node(probe).set_depth_test(test).set_y(distance);
                assert_eq!(capture_center_pixel(&mut app)? == [0, 255, 0], passes, "{test:?} at {distance}");
            }
        }
        app.scene.node(app.camera).set_h(2.0);
        app.scene.node(probe).set_depth_test(Compare::Less).set_y(20.0).set_r(40.0);
        for (offset, expected_count) in [(1, PIXEL_COUNT), (-1, 0)] {
            app.scene.node(probe).set_depth_offset(offset);
            assert_eq!(count_pixels(&app.capture()?, [0, 255, 0]), expected_count);
        }
    }
    Ok(())
}

#[test]
fn a_surface_of_the_embedding_program_keeps_window_depth() -> Result<()> {
    use ailurus::glium::framebuffer::SimpleFrameBuffer;
    use ailurus::glium::texture::DepthTexture2d;
    use ailurus::glium::{Surface, Texture2d};

    let mut app = create_test_app([SIZE; 2]);
    let renderer = app.renderer()?;
    let color = Texture2d::empty(renderer, SIZE, SIZE).unwrap();
    let depth = DepthTexture2d::empty(renderer, SIZE, SIZE).unwrap();
    let mut surface = SimpleFrameBuffer::with_depth_buffer(renderer, &color, &depth).unwrap();
    let mut scene = Scene::new();
    let root = scene.new_root("render");
    scene.node(root).attach(&Mesh::card(9.0, 9.0)).set_y(5.0);
    let camera = scene.node(root).attach(Camera::default()).id();
    scene.add_pass(Pass::new(camera).with_clear_color([0.0; 3]).without_clear_depth());
    for (distance, expected_red) in [(5.1, 255), (4.9, 0)] {
        surface.clear_depth(compute_window_depth(distance));
        renderer.draw(&mut scene, &mut surface, ailurus::FrameTime::default())?;
        assert_eq!(color.read::<Vec<Vec<(u8, u8, u8, u8)>>>()[8][8].0, expected_red);
    }
    Ok(())
}
