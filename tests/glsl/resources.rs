//! Images, buffer blocks, buffer samplers and integer textures.

use ailurus::asset::{TextureData, TextureKind};
use ailurus::prelude::*;
use ailurus::state::ShaderInput;

use crate::support::*;

fn create_blank_texture(kind: TextureKind, size: [u32; 3], format: Format) -> Result<Texture> {
    Texture::new(TextureData::blank(kind, size, format))
}

#[test]
fn integer_textures_of_every_kind_and_format_are_sampled_and_read_back() -> Result<()> {
    use Format::*;
    let mut app = create_app();
    let kinds = [
        (TextureKind::D2, 1, "2D", "vec2(0.5)"),
        (TextureKind::Array, 2, "2DArray", "vec3(0.5, 0.5, 1)"),
        (TextureKind::D3, 2, "3D", "vec3(0.7)"),
        (TextureKind::Cube, 6, "Cube", "vec3(0, 0, -1)"),
    ];
    let formats = [R8U, Rgba8U, R16U, R32U, Rg32U, Rgba32U, R32I, Rg32I, Rgba32I];
    for (format, (kind, page_count, suffix, coordinates)) in formats.into_iter().zip(kinds.into_iter().cycle()) {
        // Only the last page is not zero.
        let size = [3, 3, page_count];
        let mut bytes = vec![0_u8; format.compute_byte_count([3, 3, page_count - 1]) as usize];
        bytes.resize(format.compute_byte_count(size) as usize, 0xff);
        let texture = Texture::new(TextureData::from_values(kind, size, format, &bytes))?;
        let (prefix, expected) = match format {
            R8U | Rgba8U => ('u', "255u"),
            R16U => ('u', "65535u"),
            R32I | Rg32I | Rgba32I => ('i', "-1"),
            _ => ('u', "4294967295u"),
        };
        let source = format!(
            "uniform {prefix}sampler{suffix} map;
             void main() {{ gl_FragColor = vec4(texture(map, {coordinates}).x == {expected}); }}"
        );
        let card = attach_card(&mut app, &Shader::from_glsl("integer.frag", source)?);
        app.scene.node(card).set_shader_input("map", &texture);
        assert_eq!(capture_center_pixel(&mut app)?, [255; 3], "{format:?}");
        assert_eq!(app.read_texels::<u8>(&texture)?, bytes, "{format:?}");
        app.scene.node(card).remove_node();
    }
    Ok(())
}

#[test]
fn buffer_sampler_follows_edits_of_contents_and_size_on_opengl_3_3() -> Result<()> {
    let mut app = create_app();
    app.renderer()?.restrict_to_baseline();
    let source = "uniform samplerBuffer colors;
        void main() { gl_FragColor = texelFetch(colors, textureSize(colors) - 1); }";
    let colors = ShaderBuffer::from_texels(Format::Rgba8, &[[255_u8, 0, 0, 255]])?;
    let card = attach_card(&mut app, &Shader::from_glsl("last.frag", source)?);
    app.scene.node(card).set_shader_input("colors", &colors);
    assert_eq!(capture_center_pixel(&mut app)?, [255, 0, 0]);
    colors.set_values(&[[0_u8, 255, 0, 255]])?;
    assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
    colors.set_values(&[[0_u8; 4], [0, 0, 255, 255]])?;
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 255]);
    app.render_frame()?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    Ok(())
}

#[test]
fn images_access_volumes_pages_levels_arrays_and_buffers() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let volume = create_blank_texture(TextureKind::D3, [1, 1, 3], Format::R32F)?;
    let cube_map = create_blank_texture(TextureKind::Cube, [1, 1, 6], Format::R32I)?;
    let pyramid = create_blank_texture(TextureKind::D2, [2, 2, 1], Format::Rgba8)?;
    let counts = ShaderBuffer::from_texels(Format::R32U, &[0_u32, 10])?;
    let mut state = create_compute_state(
        "layout(r32f) uniform image3D volume; layout(r32i) uniform iimage2D faces[2];
         layout(r32ui) uniform uimageBuffer counts; uniform writeonly image2D level;",
        "imageStore(volume, ivec3(0, 0, 1), vec4(2.5));
         imageAtomicAdd(faces[0], ivec2(0), -1);
         imageAtomicAdd(faces[1], ivec2(0), 2);
         imageAtomicAdd(counts, 1, 1u);
         imageStore(level, ivec2(0), vec4(0, 1, 0, 1));",
    )?;
    state.set_shader_input("volume", &volume).set_shader_input("counts", &counts);
    state.set_shader_input("faces[0]", ShaderInput::from_image(&cube_map, 0, Some(1)));
    state.set_shader_input("faces[1]", ShaderInput::from_image(&cube_map, 0, Some(4)));
    state.set_shader_input("level", ShaderInput::from_image(&pyramid, 1, None));
    app.dispatch_compute([5, 1, 1], &state)?;

    assert_eq!(app.read_texels::<f32>(&volume)?, [0.0, 2.5, 0.0]);
    assert_eq!(app.read_texels::<i32>(&cube_map)?, [0, -5, 0, 0, 10, 0]);
    assert_eq!(app.read_buffer::<u32>(&counts)?, [0, 15]);
    let source = "uniform sampler2D map; void main() { gl_FragColor = textureLod(map, vec2(0.5), 1.0); }";
    let card = attach_card(&mut app, &Shader::from_glsl("level.frag", source)?);
    app.scene.node(card).set_shader_input("map", (&pyramid, Sampler::MIPMAPPED));
    assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
    Ok(())
}

#[test]
fn fragment_stage_writes_to_the_image_of_each_of_many_nodes() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let source = "#version 430
        layout(rgba8) uniform writeonly image2D mark;
        buffer counter { uint fragment_count; };
        void main() { imageStore(mark, ivec2(0), vec4(1)); atomicAdd(fragment_count, 1u); }";
    let shader = Shader::from_glsl("mark.frag", source)?;
    let counter = ShaderBuffer::zeroed(4)?;
    app.scene.node(app.render).set_shader_input("counter", &counter).set_depth_test(false);
    // Enough similar textures to become the layers of an array, if they were only sampled.
    let marks = (0..10).map(|_| Texture::from_fn(1, 1, |_, _| [0; 4])).collect::<Result<Vec<_>>>()?;
    for mark in &marks {
        let card = attach_card(&mut app, &shader);
        app.scene.node(card).set_shader_input("mark", mark);
    }
    app.render_frame()?;
    assert_eq!(app.read_buffer::<u32>(&counter)?, [10 * 16 * 8]);
    for mark in &marks {
        assert_eq!(app.read_texels::<u8>(mark)?, [255; 4]);
    }
    Ok(())
}

#[test]
fn unsuitable_inputs_are_errors() -> Result<()> {
    let Some(mut app) = create_compute_app()? else { return Ok(()) };
    let colors = Texture::from_fn(2, 2, |_, _| [0; 4])?;
    let integers = create_blank_texture(TextureKind::D2, [1; 3], Format::R32I)?;
    let depths = create_blank_texture(TextureKind::D2, [1; 3], Format::Depth)?;
    let buffer = ShaderBuffer::zeroed(4)?;
    let cases: [(&str, ShaderInput, &str); 12] = [
        ("buffer data { mat4 x; };", (&buffer).into(), "the buffer has 4 bytes, but the block needs 64"),
        ("buffer data { int x; };", (&colors).into(), "is a texture, but must be a `ShaderBuffer`"),
        ("buffer other { int x; };", (&buffer).into(), "there is no shader input `other`"),
        ("uniform samplerBuffer data;", (&buffer).into(), "`data` has no format"),
        ("uniform sampler2D data;", (&integers).into(), "reads floating-point values"),
        ("uniform usampler2D data;", (&integers).into(), "reads unsigned integer values"),
        ("uniform writeonly image2D data;", (&buffer).into(), "is a `ShaderBuffer`, but must be a texture"),
        ("uniform writeonly image2D data;", (&depths).into(), "which an image cannot have"),
        ("uniform writeonly image3D data;", (&colors).into(), "this image needs a 3D texture"),
        ("layout(rgba32f) uniform image2D data;", (&colors).into(), "declared with the format Rgba32F"),
        ("uniform writeonly image2D data;", ShaderInput::from_image(&colors, 0, Some(1)), "page 1"),
        ("uniform writeonly image2D data;", ShaderInput::from_image(&colors, u32::MAX, None), "mip level"),
    ];
    for (declaration, input, expected_text) in cases {
        let statement = if declaration.starts_with("buffer") { "x = x + x;" } else { "data;" };
        let mut state = create_compute_state(declaration, statement)?;
        assert_error(app.dispatch_compute([1; 3], state.set_shader_input("data", input)), expected_text);
    }
    assert_error(app.read_buffer::<[u8; 3]>(&buffer), "cannot read 4 bytes as values of 3 bytes");
    assert_error(app.read_texture(&integers, 0), "use `read_texels`");
    app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([1, 1]).with_format(Format::R32U)));
    assert_error(app.render_frame(), "integer format");
    Ok(())
}

#[test]
fn invalid_declarations_and_buffers_are_rejected_without_opengl() {
    assert_error(
        create_compute_shader("layout(r11f_g11f_b10f) uniform image2D map;", "map;"),
        "no texture has the image format",
    );
    assert_error(create_compute_shader("buffer data { int x; } blocks[2];", ""), "cannot be an array");
    assert_error(create_compute_shader("uniform writeonly image2D maps[1];", "maps[0];"), "2 to 192 elements");
    assert_error(ShaderBuffer::zeroed(0), "0 bytes");
    assert_error(ShaderBuffer::zeroed(usize::MAX), "expected 1 to 2147483647");
    assert_error(ShaderBuffer::from_texels(Format::Rgba32F, &[0.0_f32; 3]), "not a multiple of its texel size");
    assert_error(ShaderBuffer::from_texels(Format::Bc1, &[0_u8; 8]), "cannot be compressed");
}
