//! What a shader samples from each texel format, and how much of it the GPU stores.

use ailurus::asset::TextureData;
use dds::header::Header as DdsHeader;
use image::{Rgba, RgbaImage};

use crate::common::{add_card, assert_rgb_near, capture_center_pixel, create_test_app};
use crate::containers::{BLOCK_FORMATS, generate_blocks};
use crate::support::*;
use crate::texture_files::encode_dds;

const SIZE: u32 = 16;

/// An application in which a card fills the frame.
fn create_card_app() -> Result<App> {
    let mut app = create_test_app([SIZE; 2]);
    app.scene.node(app.camera).set_lens(Lens::orthographic(2.0, 2.0));
    add_card(&mut app, 2.0).set_y(5.0);
    app.render_frame()?;
    Ok(app)
}

/// Draws `texture` with a shader that returns its sample at `coordinates`, an expression of `uv`.
fn capture_sample(app: &mut App, texture: &Texture, coordinates: &str) -> Result<RgbaImage> {
    let sampler_type = match texture.data().kind {
        TextureKind::Array => "sampler2DArray",
        TextureKind::D3 => "sampler3D",
        TextureKind::Cube => "samplerCube",
        _ => "sampler2D",
    };
    let source = format!(
        "uniform {sampler_type} map;
        void main() {{ vec2 uv = gl_FragCoord.xy / {SIZE}.0; gl_FragColor = vec4(texture(map, {coordinates}).rgb, 1.0); }}"
    );
    app.scene.node(app.render).set_shader(&Shader::from_glsl("sample.frag", &source)?).set_shader_input("map", texture);
    app.capture()
}

fn create_texture(kind: TextureKind, size: [u32; 3], format: Format, texels: Vec<u8>) -> Result<Texture> {
    let blank = TextureData::blank(kind, size, format);
    Texture::new(TextureData { levels: vec![texels].into(), sampler: Sampler::NEAREST, ..blank })
}

/// Drivers may round the interpolation between endpoints differently.
#[track_caller]
fn assert_same_colors(actual: &RgbaImage, expected: &RgbaImage, format: Format) {
    let error = actual.iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(error <= Some(8), "{format:?} differs by {error:?}");
}

#[test]
fn a_compressed_file_is_upright_and_keeps_its_colors_under_a_custom_shader() -> Result<()> {
    let mut app = create_card_app()?;
    for (codec, format) in BLOCK_FORMATS {
        let size = [SIZE, SIZE, 1];
        // Exactly flippable blocks: mode 6 of BC7, and mode 11 of BC6H.
        let mut blocks = generate_blocks(format, size);
        for block in blocks.chunks_mut(16) {
            block[0] = if format == Format::Bc7 { 0x40 } else { 0x03 };
        }
        let file = encode_dds(&DdsHeader::new_image(SIZE, SIZE, codec), &blocks);
        let actual = capture_sample(&mut app, &Loader::default().texture_from_bytes("a.dds", &file)?, "uv")?;
        let stored = Texture::new(create_texture(TextureKind::D2, size, format, blocks)?.data().decompress())?;
        assert_same_colors(&actual, &capture_sample(&mut app, &stored, "vec2(uv.x, 1.0 - uv.y)")?, format);
    }
    Ok(())
}

#[test]
fn compressed_pages_are_sampled_like_their_decompressed_copies() -> Result<()> {
    let mut app = create_card_app()?;
    for (kind, coordinates) in [
        (TextureKind::Array, "vec3(uv, 4.0)"),
        (TextureKind::D3, "vec3(uv, 0.6)"),
        (TextureKind::Cube, "vec3(2.0 * uv - 1.0, -1.0)"),
    ] {
        for format in [Format::Bc1Srgb, Format::Bc5, Format::Bc7] {
            let texture = create_texture(kind, [6; 3], format, generate_blocks(format, [6; 3]))?;
            let expected = capture_sample(&mut app, &Texture::new(texture.data().decompress())?, coordinates)?;
            assert_same_colors(&capture_sample(&mut app, &texture, coordinates)?, &expected, format);
        }
    }
    Ok(())
}

#[test]
fn blocks_stay_compressed_only_if_the_driver_has_their_format() -> Result<()> {
    // The difference between two sizes leaves out what else a frame uploads.
    let measure_texel_bytes = |app: &mut App, format: Format| {
        let mut uploaded_bytes = Vec::new();
        for size in [[64, 64, 1], [64, 64, 1], [64, 128, 1]] {
            capture_sample(app, &create_texture(TextureKind::D2, size, format, generate_blocks(format, size))?, "uv")?;
            uploaded_bytes.push(app.stats().bytes_uploaded as f32);
        }
        Result::<f32>::Ok(((uploaded_bytes[2] - uploaded_bytes[1]) / 2048.0).round() / 2.0)
    };
    let mut app = create_card_app()?;
    let expected = if std::env::var_os("AILURUS_BASELINE").is_some() { 4.0 } else { 0.5 };
    assert_eq!(measure_texel_bytes(&mut app, Format::Bc1)?, expected);
    app.renderer()?.restrict_to_baseline();
    assert_eq!(measure_texel_bytes(&mut app, Format::Bc1)?, 4.0);
    assert_eq!(measure_texel_bytes(&mut app, Format::Bc5)?, 1.0);
    Ok(())
}

#[test]
fn missing_channels_are_zero_at_every_mip_level() -> Result<()> {
    let mut app = create_card_app()?;
    let floats = |values: &[f32]| bytemuck::cast_slice(values).to_vec();
    for (format, texel, expected) in [
        (Format::R8, vec![51], [51, 0, 0]),
        (Format::Rg8, vec![51, 102], [51, 102, 0]),
        (Format::R16, vec![51, 51], [51, 0, 0]),
        (Format::Rg16, vec![51, 51, 102, 102], [51, 102, 0]),
        (Format::R32F, floats(&[0.2]), [51, 0, 0]),
        (Format::Rg32F, floats(&[0.2, 0.4]), [51, 102, 0]),
        (Format::Srgba8, vec![188, 0, 255, 255], [128, 0, 255]),
    ] {
        for side in [3, 4] {
            let texture =
                create_texture(TextureKind::D2, [side, side, 1], format, texel.repeat((side * side) as usize))?;
            texture.set_sampler(Sampler::MIPMAPPED);
            for coordinates in ["uv", "64.0 * uv"] {
                capture_sample(&mut app, &texture, coordinates)?;
                assert_rgb_near(capture_center_pixel(&mut app)?, expected);
            }
        }
    }
    Ok(())
}

#[test]
fn a_float_texture_keeps_its_values_with_the_bottom_row_first() -> Result<()> {
    let texture = Texture::from_float_fn(1, 2, |_, y| [1000.5 * y as f32, -2.0, 0.0, 1.0])?;
    let image = create_card_app()?.read_texture(&texture, 0)?.into_rgba32f();
    assert_eq!(*image, [1000.5, -2.0, 0.0, 1.0, 0.0, -2.0, 0.0, 1.0]);
    assert_error_contains(Texture::from_float_fn(0, 1, |_, _| [0.0; 4]), "invalid texture size 0x1");
    Ok(())
}

#[test]
fn only_physically_based_materials_filter_in_linear_space() -> Result<()> {
    let get_value = |x: u32, y: u32| ((x + y) % 2) as u16 * u16::MAX;
    let create_checker =
        |side| image::ImageBuffer::from_fn(side, side, |x, y| Rgba([get_value(x, y), get_value(x, y), 0, u16::MAX]));
    let to_bytes = |side| image::DynamicImage::from(create_checker(side)).into_rgba8();
    // The driver makes the mipmaps of a size that is not a power of two.
    let textures = [Texture::from_image(to_bytes(128))?, Texture::from_image(to_bytes(96))?];
    for texture in textures.into_iter().chain([Texture::from_image(create_checker(128))?]) {
        let mut app = create_card_app()?;
        app.scene.node(app.render).set_texture(&texture);
        assert_rgb_near(capture_center_pixel(&mut app)?, [128, 128, 0]);
        app.scene.node(app.render).set_material(&Material::unlit([1.0; 4]));
        assert_rgb_near(capture_center_pixel(&mut app)?, [188, 188, 0]);
        app.render_frame()?;
        assert_eq!(app.stats().bytes_uploaded, 0);

        texture.edit(|data| data.pixels_mut().fill(0x40))?;
        assert_rgb_near(capture_center_pixel(&mut app)?, [0x40; 3]);
        capture_sample(&mut app, &texture, "uv")?;
        assert_rgb_near(capture_center_pixel(&mut app)?, [0x40; 3]);
    }
    Ok(())
}

#[test]
fn a_two_channel_normal_map_gets_its_third_component() -> Result<()> {
    let mut app = create_card_app()?;
    let light = app.scene.node(app.render).attach(Light::directional([1.0; 3])).set_h(20.0).id();
    app.scene.node(app.render).set_light(light);
    let mut capture_normal_map = |format, texels: &[u8]| {
        let texture = create_texture(TextureKind::D2, [1; 3], format, texels.to_vec())?;
        let stage = TextureStage::new("normal").with_mode(StageMode::Normal);
        app.scene.node(app.render).set_sampled_texture(&stage, &texture, None);
        capture_center_pixel(&mut app)
    };
    let expected = capture_normal_map(Format::Rgba8, &[204, 128, 230, 255])?;
    assert!((100..250).contains(&expected[0]), "{expected:?}");
    assert_rgb_near(capture_normal_map(Format::Rg8, &[204, 128])?, expected);
    assert_rgb_near(capture_normal_map(Format::Bc5Signed, &[[76, 0, 0, 0, 0, 0, 0, 0], [0; 8]].concat())?, expected);
    Ok(())
}

#[test]
fn a_compressed_or_srgb_target_is_rejected() -> Result<()> {
    for format in [Format::Bc7, Format::Srgba8] {
        let target = Target::new([4, 4]).with_format(format);
        assert_error_contains(create_card_app()?.read_texture(target.texture(), 0), "cannot be drawn to");
    }
    Ok(())
}
