//! Image decoding, for the common formats and pixel layouts.

use image::{DynamicImage, GrayAlphaImage, ImageFormat, Pixel, RgbImage};

use crate::common::{add_card, create_test_app};
use crate::support::*;

/// A 3x2 image with a black top row and a grey bottom row.
fn make_two_row_image() -> DynamicImage {
    RgbImage::from_fn(3, 2, |_, y| [200 * y as u8; 3].into()).into()
}

#[test]
fn every_pixel_format_becomes_rgba_with_the_bottom_row_first() -> Result<()> {
    let mut files = vec![
        ("grey.png", encode_image(make_two_row_image().into_luma8(), ImageFormat::Png)),
        ("grey and alpha.png", encode_image(make_two_row_image().into_luma_alpha8(), ImageFormat::Png)),
        ("really a png.jpg", encode_image(make_two_row_image(), ImageFormat::Png)),
        ("colour.bmp", encode_image(make_two_row_image(), ImageFormat::Bmp)),
        ("colour.gif", encode_image(make_two_row_image(), ImageFormat::Gif)),
        ("colour.tiff", encode_image(make_two_row_image(), ImageFormat::Tiff)),
        ("COLOUR.TGA", encode_image(make_two_row_image(), ImageFormat::Tga)),
    ];
    if cfg!(feature = "sgi") {
        let mut header = b"\x01\xda\x00\x01\x00\x02\x00\x03\x00\x02\x00\x01\0\0\0\0\0\0\0\xff".to_vec();
        header.resize(512, 0);
        files.push(("grey.rgb", [&header[..], &[200, 200, 200, 0, 0, 0]].concat()));
    }
    for (name, bytes) in files {
        let texture = Loader::default().texture_from_bytes(name, &bytes)?;
        assert_eq!(get_texels(&texture), [[[200, 200, 200, 255]; 3], [[0, 0, 0, 255]; 3]].concat().concat(), "{name}");
        assert_eq!(texture.data().sampler, Sampler::MIPMAPPED);
    }
    Ok(())
}

#[test]
fn sixteen_bit_and_hdr_images_keep_their_precision() -> Result<()> {
    let luma16_image = image::ImageBuffer::<image::Luma<u16>, _>::from_pixel(1, 1, [0x1234].into());
    let luma16_texture =
        Loader::default().texture_from_bytes("deep.png", &encode_image(luma16_image, ImageFormat::Png))?;
    assert_eq!(bytemuck::pod_collect_to_vec::<_, u16>(&get_texels(&luma16_texture)), [0x1234, 0x1234, 0x1234, 0xffff]);

    let hdr_image = image::Rgb32FImage::from_pixel(1, 1, [64.0, 8.0, 1.0].into());
    for format in [ImageFormat::Hdr, ImageFormat::OpenExr, ImageFormat::Tiff] {
        let texture = Loader::default().texture_from_bytes("sun", &encode_image(hdr_image.clone(), format))?;
        assert_eq!(bytemuck::pod_collect_to_vec::<_, f32>(&get_texels(&texture)), [64.0, 8.0, 1.0, 1.0]);
    }
    Ok(())
}

#[test]
fn numbered_files_become_pages() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    for page in 0..6 {
        directory.write_file(&format!("sky_{page}.png"), encode_pixel_png([page; 4]));
        directory.write_file(&format!("slice{:02}.png", page + 1), encode_pixel_png([page; 4]));
    }
    let pages: Vec<_> = (0..6).map(|page| encode_pixel_png([page; 4])).collect();
    let cases = [
        (loader.load_cube_map(directory.join_path("sky_#.png"))?, TextureKind::Cube),
        (loader.load_3d_texture(directory.join_path("slice##.png"))?, TextureKind::D3),
        (loader.load_texture_array(directory.join_path("sky_#.png"))?, TextureKind::Array),
        (loader.pages_from_bytes("sky", TextureKind::Cube, &pages)?, TextureKind::Cube),
    ];
    for (texture, kind) in cases {
        assert_eq!((texture.data().kind, get_texels(&texture)), (kind, (0..24).map(|byte| byte / 4).collect()));
    }
    assert_error_contains(
        loader.pages_from_bytes("sky", TextureKind::Cube, &pages[..5]),
        "a cube map needs six square pages",
    );
    assert_error_contains(loader.load_cube_map(directory.join_path("sky_0.png")), "needs a `#`");
    assert_error_contains(loader.load_cube_map(directory.join_path("sea_#.png")), "sea_0.png");
    Ok(())
}

#[test]
fn a_corrupt_image_error_names_the_file() {
    let load_texture = |name, bytes: &[u8]| Loader::default().texture_from_bytes(name, bytes);
    assert_error_contains(
        load_texture("notes.png", b"hello"),
        "cannot load the image `notes.png`: the image format is not recognized",
    );
    assert_error_contains(
        load_texture("half.png", &encode_pixel_png([0; 4])[..40]),
        "cannot load the image `half.png`",
    );
}

const QUADRANT_COLORS: [[u8; 3]; 4] = [[200, 40, 40], [40, 200, 40], [40, 40, 200], [200, 200, 40]];
const QUADRANT_GRAYS: [[u8; 3]; 4] = [[40; 3], [100; 3], [160; 3], [200; 3]];
const BACKGROUND: [u8; 3] = [0, 0, 255];

/// Writes `bytes` to a path with spaces, accents and upper case, and loads that file.
fn write_and_load_texture(name: &str, bytes: &[u8]) -> Result<Texture> {
    Loader::default()
        .load_texture(TempDirectory::new().write_file(&format!("mes données/Été {}", name.to_uppercase()), bytes))
}

/// Renders `texture` on the card, and checks its quadrants in row-major order from the top left.
#[track_caller]
fn assert_quadrant_colors(app: &mut App, texture: &Texture, expected: [[u8; 3]; 4]) -> Result<()> {
    let name = texture.data().name.to_lowercase();
    app.scene.node(app.render).set_texture(texture);
    let frame = app.capture()?;
    let actual = [(8, 8), (24, 8), (8, 24), (24, 24)].map(|(x, y)| frame.get_pixel(x, y).to_rgb().0);
    let tolerance = if name.ends_with(".jpg") || name.contains("lossy") { 3 } else { 0 };
    let is_within_tolerance =
        actual.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= tolerance);
    assert!(is_within_tolerance, "{name}: actual {actual:?}, expected {expected:?}");
    Ok(())
}

/// An application in which a transparent card fills 32 by 32 pixels.
fn make_card_app() -> App {
    let mut app = create_test_app([32, 32]);
    app.set_background_color(BACKGROUND.map(|channel| f32::from(channel) / 255.0));
    app.scene.node(app.camera).set_lens(Lens::orthographic(2.0, 2.0));
    add_card(&mut app, 2.0).set_y(5.0).set_transparency(true);
    app
}

#[test]
fn images_from_other_encoders_render_correctly() -> Result<()> {
    let mut app = make_card_app();
    let mut image_count = 0;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/load/images")).unwrap() {
        let (path, name) = file.map(|file| (file.path(), file.file_name().into_string().unwrap())).unwrap();
        let expected = match name.split(['-', '.']).next().unwrap() {
            "colour" => QUADRANT_COLORS,
            "grey" => QUADRANT_GRAYS,
            "chequer" => [[0; 3], [255; 3], [255; 3], [0; 3]],
            "holed" => [QUADRANT_COLORS[0], QUADRANT_COLORS[1], QUADRANT_COLORS[2], BACKGROUND],
            _ => continue,
        };
        assert_quadrant_colors(&mut app, &write_and_load_texture(&name, &std::fs::read(path).unwrap())?, expected)?;
        image_count += 1;
    }
    assert_eq!(image_count, 24);
    Ok(())
}

#[test]
fn images_of_any_size_render_correctly() -> Result<()> {
    let mut app = make_card_app();
    assert_quadrant_colors(
        &mut app,
        &write_and_load_texture("dot.png", &encode_pixel_png([10, 200, 30, 255]))?,
        [[10, 200, 30]; 4],
    )?;
    // The last two sizes exceed the maximum texture size of current drivers.
    for [width, height] in [[7, 5], [255, 129], [70_001, 32], [32, 70_001]] {
        let get_quadrant = |x, y| usize::from(2 * x >= width) + 2 * usize::from(2 * y >= height);
        let image = RgbImage::from_fn(width, height, |x, y| QUADRANT_COLORS[get_quadrant(x, y)].into());
        let texture = write_and_load_texture(&format!("{width}x{height}.png"), &encode_image(image, ImageFormat::Png))?;
        if width.max(height) > 100 * width.min(height) {
            // The mip level is selected by the long axis, and would blur the short axis.
            texture.set_sampler(Sampler::LINEAR);
        }
        assert_quadrant_colors(&mut app, &texture, QUADRANT_COLORS)?;
    }
    Ok(())
}

#[test]
fn grayscale_with_alpha_is_blended() -> Result<()> {
    let image =
        GrayAlphaImage::from_fn(8, 8, |x, y| [200, [[255, 51], [0, 255]][y as usize / 4][x as usize / 4]].into());
    let expected = [[200; 3], [40, 40, 244], BACKGROUND, [200; 3]];
    assert_quadrant_colors(
        &mut make_card_app(),
        &write_and_load_texture("mist.png", &encode_image(image, ImageFormat::Png))?,
        expected,
    )
}

#[test]
fn exif_orientation_is_ignored_within_a_model() -> Result<()> {
    let directory = TempDirectory::new();
    let path = directory.write_file("photo.jpg", include_bytes!("images/colour-rotated.jpg"));
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_base_color_uri("photo.jpg");
    let loader = Loader::default();
    let photo = loader.load_texture(path)?;
    let model = loader.load_model(directory.write_file("photo.gltf", gltf.to_gltf()))?;
    assert_eq!(photo.data().size, [31, 29, 1]);
    let state = AttachedModel::new(&model).get_first_state();
    assert_eq!(state.get_texture().map(|texture| texture.data().size), Some([29, 31, 1]));
    Ok(())
}

#[test]
fn a_gltf_image_without_data_is_a_warning() -> Result<()> {
    for image in [json!({}), json!({ "uri": "data:image/png;base64,%" }), json!({ "bufferView": 99 })] {
        let mut gltf = GltfBuilder::with_triangle();
        gltf.set_base_color_uri("");
        gltf.json["images"][0] = image;
        let model = gltf.load_model()?;
        assert!(matches!(&model.warnings()[..], [warning] if warning.contains("images[0]")), "{:?}", model.warnings());
    }
    Ok(())
}

#[test]
fn a_big_endian_tiff_with_a_one_bit_palette_is_decoded() -> Result<()> {
    // Tag, count and value. The palette is at offset 110, and one byte for each row of indices at 122.
    let entries: [(u16, u32, u32); 8] =
        [(256, 1, 2), (257, 1, 2), (258, 1, 1), (262, 1, 3), (273, 1, 122), (278, 1, 2), (279, 1, 2), (320, 6, 110)];
    let mut file = b"MM\0*\0\0\0\x08\0\x08".to_vec();
    for (tag, count, value) in entries {
        let field = if count == 1 { value << 16 } else { value };
        file.extend([u32::from(tag) << 16 | 3, count, field].map(u32::to_be_bytes).as_flattened());
    }
    file.extend([0, 0, 0, 0, 1, 1, 4, 4, 2, 2, 5, 5, 3, 3, 6, 6, 0b0100_0000, 0b1100_0000]);
    let texels = get_texels(&Loader::default().texture_from_bytes("a.tif", &file)?);
    assert_eq!(texels, [[4, 5, 6, 255], [4, 5, 6, 255], [1, 2, 3, 255], [4, 5, 6, 255]].concat());
    Ok(())
}
