//! Draws that bypass glium, and the texture units that the renderer shares with it.

use ailurus::FastPath;
use ailurus::glium::framebuffer::SimpleFrameBuffer;
use ailurus::glium::texture::DepthTexture2d;
use ailurus::glium::{self, Surface, Texture2d};
use ailurus::prelude::*;

use crate::batching::add_grid;
use crate::common::capture_center_pixel;
use crate::{create_fragment_shader, create_orthographic_app};

fn create_random_texture(random: &mut fastrand::Rng) -> Result<Texture> {
    let [red, green] = [random.u8(..), random.u8(..)];
    let texture = Texture::from_fn(random.u32(2..40), 4, |x, y| [red, green, (60 * (x + y)) as u8, 255])?;
    texture.set_sampler(if random.bool() { Sampler::NEAREST } else { Sampler::MIPMAPPED.with_wrap(Wrap::BorderColor) });
    Ok(texture)
}

/// Returns the frames of a grid whose nodes get random shaders, textures, meshes and raster state.
fn capture_random_frames(mut app: App) -> Result<Vec<ailurus::image::RgbaImage>> {
    let mut random = fastrand::Rng::with_seed(8);
    let samplers = "uniform sampler2D k_a, uniform sampler2D k_b, uniform float3 k_tint,";
    let mut shaders = Vec::new();
    for color in
        ["k_tint", "tex2D(k_a, l_uv).rgb", "tex2D(k_b, l_uv).bgr * k_tint", "tex2D(k_b, l_uv).r * tex2D(k_a, l_uv).gbr"]
    {
        shaders.push(create_fragment_shader(samplers, &format!("o_color = float4({color}, 0.7);"))?);
    }
    let textures = (0..6).map(|_| create_random_texture(&mut random)).collect::<Result<Vec<_>>>()?;
    let meshes = [Mesh::card(0.7, 0.7), Mesh::card(0.5, 0.9), Mesh::cube(0.6)];
    let nodes = add_grid(&mut app, |index| meshes[index % 3].clone());
    let mut root = app.scene.node(app.render);
    root.set_shader_input("a", &textures[0]).set_shader_input("b", &textures[1]).set_shader_input("tint", [1.0; 3]);
    let mut frames = Vec::new();
    for _ in 0..8 {
        for _ in 0..120 {
            let mut node = app.scene.node(nodes[random.usize(..nodes.len())]);
            let texture = &textures[random.usize(..textures.len())];
            match random.u8(..12) {
                0..5 => node.set_shader(&shaders[random.usize(..shaders.len())]),
                5 | 6 => node.set_shader_input("a", texture),
                7 | 8 => node.set_shader_input("b", texture),
                9 => node.set_shader_input("tint", [random.f32(), 0.5, 1.0]),
                10 => node.set_texture(texture),
                _ => node.set_transparency(true),
            };
        }
        // The new storage is allocated, and cleared through a framebuffer, between two draws.
        let data = create_random_texture(&mut random)?.data();
        let is_blank = random.bool();
        textures[random.usize(..textures.len())].edit(|old_data| {
            *old_data = (*data).clone();
            if is_blank {
                old_data.levels = Default::default();
            }
        })?;
        frames.push(app.capture()?);
    }
    Ok(frames)
}

#[test]
fn direct_draws_render_the_same_as_draws_through_glium() -> Result<()> {
    for is_baseline in [false, true] {
        let mut apps = [(); 2].map(|()| create_orthographic_app());
        for app in apps.iter_mut().filter(|_| is_baseline) {
            app.renderer()?.restrict_to_baseline();
        }
        apps[1].renderer()?.disable_fast_path(FastPath::DirectDraws);
        let [actual, expected] = apps.map(capture_random_frames);
        assert!(actual? == expected?, "is_baseline is {is_baseline}");
    }
    Ok(())
}

#[test]
fn one_texture_is_read_through_two_samplers_in_one_draw() -> Result<()> {
    let mut app = create_orthographic_app();
    let texture = Texture::from_fn(1, 1, |_, _| [0; 4])?;
    let body = "o_color = tex2D(k_a, float2(2)) + tex2D(k_b, float2(2));";
    let mut card = crate::common::add_card(&mut app, 16.0);
    card.set_shader(&create_fragment_shader("uniform sampler2D k_a, uniform sampler2D k_b,", body)?);
    for (name, border_color) in [("a", [0.2, 0.0, 0.0, 1.0]), ("b", [0.0, 0.4, 0.0, 1.0])] {
        card.set_shader_input(
            name,
            (&texture, Sampler { border_color, ..Sampler::NEAREST.with_wrap(Wrap::BorderColor) }),
        );
    }
    assert_eq!(capture_center_pixel(&mut app)?, [51, 102, 0]);
    Ok(())
}

#[test]
fn a_shadow_sampler_rejects_a_color_texture() -> Result<()> {
    let mut app = create_orthographic_app();
    let source = "uniform sampler2DShadow map; void main() { gl_FragColor = shadow2D(map, vec3(0.5)); }";
    let shader = Shader::from_glsl("test.frag", source)?;
    crate::common::add_card(&mut app, 16.0)
        .set_shader(&shader)
        .set_shader_input("map", &Texture::from_fn(1, 1, |_, _| [255; 4])?);
    let message = app.render_frame().unwrap_err().to_string();
    assert!(message.contains("this sampler needs a depth texture"), "{message}");
    Ok(())
}

#[test]
fn the_textures_of_a_program_and_of_the_renderer_alternate_in_one_context() -> Result<()> {
    const VERTEX_SHADER: &str = "#version 330
        void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";
    const FRAGMENT_SHADER: &str = "#version 330
        uniform sampler2D a, b, c; out vec4 color;
        void main() { color = vec4(texture(a, vec2(2)).r, texture(b, vec2(2)).r, texture(c, vec2(2)).r, 1); }";
    let mut app = create_orthographic_app();
    let maps = [[51, 0, 0, 255], [0, 102, 0, 255], [0, 0, 153, 255]]
        .map(|texel| Texture::from_fn(1, 1, |_, _| texel).unwrap());
    let parameters = "uniform sampler2D k_a, uniform sampler2D k_b, uniform sampler2D k_c,";
    let shader = create_fragment_shader(parameters, "o_color = tex2D(k_a, 0.5) + tex2D(k_b, 0.5) + tex2D(k_c, 0.5);")?;
    let mut card = crate::common::add_card(&mut app, 16.0);
    card.set_shader(&shader);
    for (name, map) in ["a", "b", "c"].into_iter().zip(&maps) {
        // With this sampler, the program would read the border.
        map.set_sampler(Sampler::NEAREST.with_wrap(Wrap::BorderColor));
        card.set_shader_input(name, map);
    }
    assert_eq!(capture_center_pixel(&mut app)?, [51, 102, 153]);

    let context = glium::backend::Facade::get_context(app.renderer()?).clone();
    let program = glium::Program::from_source(&context, VERTEX_SHADER, FRAGMENT_SHADER, None).unwrap();
    let color = Texture2d::empty(&context, 4, 4).unwrap();
    let depth = DepthTexture2d::empty(&context, 4, 4).unwrap();
    let mut surface = SimpleFrameBuffer::with_depth_buffer(&context, &color, &depth).unwrap();
    let mut textures: Vec<_> =
        [255, 0, 255].map(|red| Texture2d::new(&context, vec![vec![(red, 0_u8, 0_u8)]]).unwrap()).into();
    for frame_index in 0..6 {
        let uniforms = glium::uniform! { a: &textures[0], b: &textures[1], c: &textures[2] };
        let indices = glium::index::NoIndices(glium::index::PrimitiveType::TrianglesList);
        surface
            .draw(glium::vertex::EmptyVertexAttributes { len: 3 }, indices, &program, &uniforms, &Default::default())
            .unwrap();
        assert_eq!(color.read::<Vec<Vec<(u8, u8, u8, u8)>>>()[2][2], (255, 0, 255, 255), "frame {frame_index}");
        if frame_index % 2 == 1 {
            // These move glium's active unit, and delete a texture that it has bound.
            textures[1] = Texture2d::new(&context, vec![vec![(0_u8, 0_u8, 0_u8)]]).unwrap();
            let data = Texture::from_fn(frame_index + 1, 1, |_, _| [51, 0, 0, 255])?.data();
            maps[0].edit(|old_data| *old_data = (*data).clone())?;
        }
        assert_eq!(capture_center_pixel(&mut app)?, [51, 102, 153], "frame {frame_index}");
    }
    Ok(())
}
