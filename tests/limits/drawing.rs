//! The rendering limits of the engine and the driver.

use std::cell::Cell;
use std::rc::Rc;

use ailurus::asset::TextureData;

use crate::files::*;
use crate::support::{assert_limit, generate_lines, run_with_resource_limits};

/// Renders a card that fills a 4x4 frame after calling `configure_scene`, and returns the centre pixel.
fn render_center_pixel(configure_scene: impl FnOnce(&mut App, NodeId)) -> Result<[u8; 4]> {
    let mut app = App::new("Limits");
    app.settings.size = [4, 4];
    app.settings.msaa = 0;
    let card = app.scene.node(app.render).attach(&Mesh::card(40.0, 40.0)).set_y(5.0).id();
    configure_scene(&mut app, card);
    Ok(app.capture()?.get_pixel(2, 2).0)
}

fn render_with_target(target: &Target) -> Result<[u8; 4]> {
    render_center_pixel(|app, _| _ = app.scene.add_pass(Pass::new(app.camera).with_target(target)))
}

/// The driver's maximum texture size, parsed from the error for an oversized frame.
fn query_max_texture_size() -> usize {
    let message = render_center_pixel(|app, _| app.settings.size = [4, u32::MAX]).unwrap_err().to_string();
    message.rsplit_once("limit of ").unwrap().1.parse().unwrap()
}

#[test]
fn frame_target_and_texture_sizes_are_limited() {
    run_with_resource_limits(|| {
        let max_size = query_max_texture_size();
        assert_limit(max_size, &format!("the driver's limit of {max_size}"), |extent| {
            render_center_pixel(|app, _| app.settings.size = [extent as u32, 4])
        });
        assert_limit(max_size, &format!("texels a side; the limit is {max_size}"), |extent| {
            render_with_target(&Target::new([extent as u32, 4]))
        });
        let oversized_texture = Texture::from_fn(max_size as u32 + 1, 2, |_, _| [10, 200, 30, 255]).unwrap();
        assert_eq!(
            render_center_pixel(|app, card| _ = app.scene.node(card).set_texture(&oversized_texture)).unwrap(),
            [10, 200, 30, 255]
        );
    });
}

#[test]
fn volume_dimensions_are_limited() {
    run_with_resource_limits(|| {
        let shader = "uniform sampler3D fog; void main() { gl_FragColor = texture(fog, vec3(0.5)); }";
        let shader = Shader::from_glsl("fog.frag", shader).unwrap();
        for axis in [0, 2] {
            assert_limit(2048, "the limit is 2048", |extent| {
                let size = std::array::from_fn(|other_axis| if other_axis == axis { extent as u32 } else { 1 });
                let levels = vec![vec![0; 4 * extent]].into();
                let volume =
                    Texture::new(TextureData { levels, ..TextureData::blank(TextureKind::D3, size, Format::Rgba8) })?;
                render_center_pixel(|app, card| {
                    _ = app.scene.node(card).set_shader(&shader).set_shader_input("fog", &volume)
                })
            });
        }
    });
}

#[test]
fn color_attachment_and_sample_counts_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(8, "9 colour textures; the limit is 8", |count| {
            render_with_target(&(1..count).fold(Target::new([4, 4]), |target, _| target.with_color(Format::Rgba8)))
        });
        assert_eq!(render_center_pixel(|app, _| app.settings.msaa = 1024).unwrap(), [255; 4]);
    });
}

#[test]
fn vertex_size_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(128, "129 floats; the limit is 128", |count| {
            let base_mesh = MeshData::new(Primitive::Triangles).with_column("vertex", TRIANGLE);
            let mesh = Mesh::new((3..count).fold(base_mesh, |mesh, n| mesh.with_column(&format!("c{n}"), [[0.0]; 3])))?;
            render_center_pixel(|app, card| _ = app.scene.node(card).attach(&mesh))
        });
    });
}

#[test]
fn shader_texture_count_is_limited() {
    run_with_resource_limits(|| {
        let texture = Texture::from_fn(1, 1, |_, _| [1; 4]).unwrap();
        let render_with_count = |count| {
            let vertex_shader =
                "float4 vshader(float4 vtx_position : POSITION) : POSITION { return vtx_position.xzyw; }";
            let samplers = generate_lines(count, |n| format!("sampler2D s{n};"));
            let sum = generate_lines(count, |n| format!("+ tex2D(s{n}, float2(0, 0))"));
            let shader = Shader::from_cg(
                "a.cg",
                format!("{vertex_shader}{samplers}float4 fshader() : COLOR {{ return {sum}; }}"),
            )?;
            render_center_pixel(|app, card| {
                app.scene.node(card).set_shader(&shader);
                for n in 0..count {
                    app.scene.node(card).set_shader_input(&format!("s{n}"), &texture);
                }
            })
        };
        assert_eq!(render_with_count(16).unwrap(), [16, 16, 16, 255]);
        // Mesa allows 32.
        assert_error_contains(render_with_count(33), "`a.cg`, with 0 of the engine's buffers, is 33 samplers");
    });
}

#[test]
fn shader_uniform_vector_count_is_limited() {
    run_with_resource_limits(|| {
        let render_with_count = |count: usize| {
            let source = format!(
                "float4 vshader(float4 vtx_position : POSITION) : POSITION {{ return vtx_position.xzyw; }}
                 float4 fshader(float4 at : WPOS, uniform float4 a[{count}]) : COLOR {{ return a[at.x]; }}"
            );
            let (shader, rows) = (Shader::from_cg("a.cg", source)?, vec![[0.2; 4]; count]);
            render_center_pixel(|app, card| {
                _ = app.scene.node(card).set_shader(&shader).set_shader_input("a", &rows[..])
            })
        };
        assert_eq!(render_with_count(250).unwrap(), [51, 51, 51, 255]);
        // Mesa allows 4,096.
        let error = render_with_count(4097).expect_err("4,097 vectors exceed the limit");
        assert!(
            matches!(error.root_cause(), Error::Graphics(ailurus::diagnostic::GraphicsError::LimitExceeded { .. })),
            "{error}"
        );
    });
}

#[test]
fn plane_subdivisions_are_clamped() {
    run_with_resource_limits(|| assert_eq!(Mesh::plane(1.0, 1.0, 2049).data().vertex_count(), 2049 * 2049));
}

#[test]
fn infinite_interval_iterations_per_step_are_clamped() {
    run_with_resource_limits(|| {
        let mut app = App::new("Limits");
        let call_count = Rc::new(Cell::new(0));
        let counter = call_count.clone();
        app.intervals.play(Interval::wait(1.0).then(Interval::call(move |_| counter.set(counter.get() + 1))).forever());
        app.intervals.advance(&mut app.scene, 1001.5);
        assert_eq!(call_count.get(), 1000);
    });
}

#[test]
fn blur_radius_is_clamped() {
    run_with_resource_limits(|| {
        let render_blurred = |radius: f32| {
            let mut app = App::new("Limits");
            app.settings.size = [256, 2];
            app.settings.msaa = 0;
            app.scene.node(app.camera).set_lens(Lens::orthographic(256.0, 2.0));
            app.scene.node(app.render).attach(&Mesh::card(64.0, 2.0)).set_y(5.0);
            let blur = app.add_effect("blur").unwrap();
            app.effects[blur].set_shader_input("radius", radius);
            app.capture().unwrap()
        };
        let [below_limit, at_limit, above_limit] = [124.0, 128.0, 1e9].map(render_blurred);
        assert!(below_limit != at_limit && at_limit == above_limit);
    });
}
