//! Sprites and vertex arrays.

use ailurus::prelude::*;

use crate::support::{capture_center_pixel, create_app, validate_glsl};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// Creates a 2x2 texture: red and green in the top row, blue and black in the bottom row.
fn create_quadrant_texture() -> Result<Texture> {
    let texture = Texture::from_fn(2, 2, |x, y| [[BLUE, BLACK], [RED, GREEN]][y as usize][x as usize])?;
    texture.set_sampler(Sampler::NEAREST);
    Ok(texture)
}

#[test]
fn twenty_thousand_moving_sprites_with_one_texture_use_one_draw_call() -> Result<()> {
    let mut app = create_app();
    let texture = create_quadrant_texture()?;
    let frames = [0.0, 1.0].map(|left| Sprite::new(&texture).with_rect([left, 0.0, 1.0, 1.0]));
    let node_ids: Vec<NodeId> =
        (0..20_000).map(|index| app.scene.node(app.sprites.root).attach(&frames[index % 2]).id()).collect();
    let flash_shader = app.loader.load_shader("examples/flash.frag")?;
    for step in 0..3 {
        for (index, &id) in node_ids.iter().enumerate() {
            let mut node = app.scene.node(id);
            node.set_pos([((index + step) % 16) as f32, 4.0, 0.0]).set_sprite_frame(&frames[index % 2]);
            if step == 2 {
                node.set_shader(&flash_shader).set_shader_input("flash", 0.2 * (index % 2) as f32);
            }
        }
        assert_eq!(capture_center_pixel(&mut app)?, [[255, 0, 0], [0, 255, 0], [255, 0, 0]][step]);
        assert_eq!((app.stats().draw_calls, app.stats().meshes_drawn), (1, 20_000));
    }
    assert_eq!(app.last_picture()?.get_pixel(9, 4).0, [51, 255, 51, 255]);
    Ok(())
}

#[test]
fn sprite_orientation_is_the_same_for_every_shader_language() -> Result<()> {
    let cg_source = "void vshader(float4 vtx_position : POSITION, float2 vtx_texcoord0 : TEXCOORD0, uniform float4x4 mat_modelproj,
            out float4 place : POSITION, out float2 uv : TEXCOORD0) { place = mul(mat_modelproj, vtx_position); uv = vtx_texcoord0; }
        float4 fshader(float2 uv : TEXCOORD0, uniform sampler2D tex_0) : COLOR { return tex2D(tex_0, uv); }";
    let panda3d_source = "#vertex shader\nuniform mat4 p3d_ModelViewProjectionMatrix; in vec4 p3d_Vertex; in vec2 p3d_MultiTexCoord0; out vec2 uv;
        void main() { gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; uv = p3d_MultiTexCoord0; }
        #fragment shader\nuniform sampler2D p3d_Texture0; in vec2 uv; void main() { gl_FragColor = texture(p3d_Texture0, uv); }";
    let glsl_sources = [
        panda3d_source,
        "void main() { gl_Position = ftransform(); }",
        "uniform sampler2D s; in vec2 uv; void main() { gl_FragColor = texture(s, uv); }",
    ];
    let shaders = glsl_sources
        .iter()
        .map(|source| Shader::from_glsl("a.glsl", source))
        .chain([Shader::from_cg("a.cg", cg_source)]);
    for shader in shaders.map(Some).chain([None]) {
        let mut app = create_app();
        let sprite = Sprite::new(&create_quadrant_texture()?).centered();
        let node = app.scene.node(app.sprites.root).attach(&sprite).set_pos([8.0, 4.0, 0.0]).id();
        if let Some(shader) = shader {
            app.scene.node(node).set_shader(&shader?);
        }
        validate_glsl(&app, node)?;
        let capture_corners =
            |app: &mut App| app.capture().map(|image| [(7, 3), (8, 3), (7, 4)].map(|(x, y)| image.get_pixel(x, y).0));
        assert_eq!(capture_corners(&mut app)?, [RED, GREEN, BLUE]);
        app.scene.node(node).set_h(90.0);
        assert_eq!(capture_corners(&mut app)?, [BLUE, RED, BLACK], "a positive heading must rotate clockwise");
        app.scene.node(node).set_h(0.0).set_sprite_frame(&sprite.with_rect([2.0, 0.0, -2.0, 2.0]));
        assert_eq!(capture_corners(&mut app)?, [GREEN, RED, BLACK], "a negative width must mirror the sprite");
    }
    Ok(())
}

#[test]
fn blend_modes_match_their_equations_including_zero_alpha() -> Result<()> {
    let white_texture = Texture::from_fn(16, 8, |_, _| [255; 4])?;
    for (blend, alpha, expected) in [
        (Blend::Alpha, 0.2, [133, 82, 102]),
        (Blend::Add, 0.2, [153, 102, 122]),
        (Blend::Multiply, 0.0, [102, 0, 41]),
        (Blend::None, 0.0, [255, 0, 102]),
    ] {
        let mut app = create_app();
        app.set_background_color([0.4; 3]);
        app.scene
            .node(app.sprites.root)
            .attach(Sprite::new(&white_texture).with_color([1.0, 0.0, 0.4, alpha]).with_blend(blend));
        assert_eq!(capture_center_pixel(&mut app)?, expected, "{blend:?}");
    }
    Ok(())
}

#[test]
fn shape_vertices_are_replaceable_and_do_not_inherit_sprite_state() -> Result<()> {
    let mut app = create_app();
    let corners = [[0.0, 0.0], [16.0, 0.0], [16.0, 8.0], [0.0, 8.0]];
    let shape = Vertices::new(
        Topology::TriangleFan,
        &corners.map(|position| Vertex::new(position).with_color([0.0, 1.0, 0.0])),
        None,
    )?;
    app.scene
        .node(app.sprites.root)
        .attach(Sprite::new(&create_quadrant_texture()?).with_color([1.0, 0.0, 0.0]))
        .attach(&shape);
    assert!(app.capture()?.pixels().all(|pixel| pixel.0 == GREEN));

    shape.replace(Topology::LineStrip, &[[0.0, 4.5], [4.0, 4.5], [16.0, 4.5]].map(Vertex::new))?;
    assert_eq!(capture_center_pixel(&mut app)?, [255; 3]);
    shape.replace(Topology::Triangles, &[])?;
    assert_eq!(capture_center_pixel(&mut app)?, [0; 3]);
    Ok(())
}
