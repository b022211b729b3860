//! DDS and KTX2 files: their layouts, their orientation and their errors.

use ailurus::asset::TextureData;
use dds::header::{Dx9Header, Dx9PixelFormat, Header as DdsHeader, MaskPixelFormat, PixelFormatFlags, RgbBitCount};
use dds::{ColorFormat, Format as Codec, ImageView, Size};
use ktx2::{Format as VkFormat, SupercompressionScheme};

use crate::common::get_project_path;
use crate::support::*;
use crate::texture_files::{create_ktx2_header, encode_dds, encode_ktx2};

pub const BLOCK_FORMATS: [(Codec, Format); 10] = [
    (Codec::BC1_UNORM, Format::Bc1),
    (Codec::BC2_UNORM, Format::Bc2),
    (Codec::BC3_UNORM, Format::Bc3),
    (Codec::BC4_UNORM, Format::Bc4),
    (Codec::BC4_SNORM, Format::Bc4Signed),
    (Codec::BC5_UNORM, Format::Bc5),
    (Codec::BC5_SNORM, Format::Bc5Signed),
    (Codec::BC6H_UF16, Format::Bc6h),
    (Codec::BC6H_SF16, Format::Bc6hSigned),
    (Codec::BC7_UNORM, Format::Bc7),
];

fn load_data(bytes: &[u8]) -> Result<TextureData> {
    Ok(TextureData::clone(&Loader::default().texture_from_bytes("texture", bytes)?.data()))
}

fn read_basis_file(name: &str) -> Vec<u8> {
    std::fs::read(get_project_path(&format!("tests/load/basis/{name}.ktx2"))).unwrap()
}

/// Random blocks for a level of `size`, in which every mode of BC7 is equally likely.
pub fn generate_blocks(format: Format, size: [u32; 3]) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut blocks: Vec<u8> = (0..format.compute_byte_count(size)).map(|_| rng.u8(..)).collect();
    for block in blocks.chunks_mut(16).filter(|_| format == Format::Bc7) {
        block[0] = (block[0] | 1) << rng.u8(..8);
    }
    blocks
}

/// Decodes a column of random blocks twice: by loading it, and as it is stored. Returns the pairs of decoded blocks,
/// each with its top row first.
fn decode_block_pairs(codec: Codec, format: Format) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let size = [4, 4 * 4096, 1];
    let blocks = generate_blocks(format, size);
    let loaded = load_data(&encode_dds(&DdsHeader::new_image(size[0], size[1], codec), &blocks))?;
    assert_eq!(loaded.format, format);
    let stored = TextureData { levels: vec![blocks].into(), ..loaded.clone() }.decompress();
    let row_bytes = 4 * stored.format.bytes_per_texel();
    let flipped = loaded.decompress().levels[0].rchunks(row_bytes).collect::<Vec<_>>().concat();
    let pairs = flipped.chunks(4 * row_bytes).zip(stored.levels[0].chunks(4 * row_bytes));
    Ok(pairs.map(|(actual, expected)| (actual.to_vec(), expected.to_vec())).collect())
}

#[test]
fn bc1_to_bc5_blocks_are_flipped_exactly() -> Result<()> {
    for &(codec, format) in &BLOCK_FORMATS[..7] {
        assert!(decode_block_pairs(codec, format)?.iter().all(|(actual, expected)| actual == expected), "{format:?}");
    }
    Ok(())
}

#[test]
fn bc7_blocks_are_flipped_exactly_if_their_partition_has_a_mirror_image() -> Result<()> {
    let pairs = decode_block_pairs(Codec::BC7_UNORM, Format::Bc7)?;
    let blocks = generate_blocks(Format::Bc7, [4, 4 * 4096, 1]);
    for ((actual, expected), &block) in pairs.iter().zip(blocks.as_chunks::<16>().0) {
        let block = u128::from_le_bytes(block);
        let mode = block.trailing_zeros();
        let partition = block >> (mode + 1) & 63;
        let has_mirror_image = match mode {
            0 => ![14, 15].contains(&(partition & 15)),
            2 => ![31, 32, 59, 62, 63].contains(&partition),
            1 | 3 | 7 => partition < 62,
            _ => true,
        };
        assert!(actual == expected || !has_mirror_image, "mode {mode}, partition {partition}");
    }
    Ok(())
}

#[test]
fn bc6h_blocks_are_flipped_to_within_one_step_of_the_coarsest_endpoints() -> Result<()> {
    for &(codec, format) in &BLOCK_FORMATS[7..9] {
        let pairs = decode_block_pairs(codec, format)?;
        let exact_count = pairs.iter().filter(|(actual, expected)| actual == expected).count();
        assert!(exact_count > pairs.len() / 2, "{format:?}: {exact_count} blocks are exact");
        // Endpoints are proportional to the bits of a half float, and the coarsest have 6 bits.
        let to_half_bits = |value: &[u8; 4]| {
            let value = f32::from_ne_bytes(*value);
            (((value.abs() * 2.0_f32.powi(-112)).to_bits() >> 13) as f32).copysign(value)
        };
        let step = if format == Format::Bc6h { 0x7c00 / 64 } else { 0x7c00 / 32 } as f32;
        for (actual, expected) in &pairs {
            let mut values = actual.as_chunks().0.iter().zip(expected.as_chunks().0);
            assert!(values.all(|(a, b)| (to_half_bits(a) - to_half_bits(b)).abs() <= step), "{format:?}");
        }
    }
    Ok(())
}

#[test]
fn mip_levels_of_any_height_are_upright() -> Result<()> {
    // The top row is white and the others are grey, in levels of 20, 10, 5, 2 and 1 rows.
    let get_value = |row: u32| if row == 0 { 1.0 } else { 0.5 };
    let mut app = crate::common::create_test_app([1, 1]);
    for (codec, format) in BLOCK_FORMATS.into_iter().filter(|(codec, _)| codec.encoding_support().is_some()) {
        let header = DdsHeader::new_image(12, 20, codec).with_mipmaps();
        let mut blocks = Vec::new();
        for size in (0..5).map(|level| Size::new(12, 20).get_mipmap(level)) {
            let texels: Vec<f32> = (0..size.pixels() as u32).map(|index| get_value(index / size.width)).collect();
            let view = ImageView::new(bytemuck::cast_slice(&texels), size, ColorFormat::GRAYSCALE_F32).unwrap();
            dds::encode(&mut blocks, view, codec, None, &Default::default()).unwrap();
        }
        let data = load_data(&encode_dds(&header, &blocks))?;
        assert_eq!((data.format, data.levels.len()), (format, 5));
        for level in 0..5 {
            let levels = vec![data.levels[level].clone()].into();
            let texture = Texture::new(TextureData { size: data.level_size(level as u32), levels, ..data.clone() })?;
            for (_, row, pixel) in app.read_texture(&texture, 0)?.into_rgba32f().enumerate_pixels() {
                let is_signed = matches!(format, Format::Bc4Signed | Format::Bc5Signed);
                let expected = if is_signed { 2.0 * get_value(row) - 1.0 } else { get_value(row) };
                assert!((pixel[0] - expected).abs() < 0.03, "{format:?}, level {level}, row {row}: {pixel:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn bc6h_levels_of_two_rows_are_encoded_again() -> Result<()> {
    for &(codec, format) in &BLOCK_FORMATS[7..9] {
        // Mode 11, with a top row at the first endpoint and the other rows at the second.
        let endpoints = [300, 250, 200, 420, 400, 700].iter().rev().fold(0, |bits, value| bits << 10 | value);
        let block = (0b00011 | endpoints << 5 | u128::MAX << 80).to_le_bytes();
        let data = load_data(&encode_dds(&DdsHeader::new_image(4, 4, codec).with_mipmaps(), &block.repeat(3)))?;
        assert_eq!(data.format, format);
        let levels = data.decompress().levels;
        let [base, half] = [0, 1].map(|level| bytemuck::pod_collect_to_vec::<_, [f32; 4]>(&levels[level]));
        assert_ne!(base[0], base[12]);
        assert_eq!([half[0], half[2]], [base[0], base[12]], "{format:?}");
    }
    Ok(())
}

#[test]
fn a_compressed_image_whose_height_is_not_whole_blocks_is_decoded() -> Result<()> {
    let white_top_row = [0xff, 0xff, 0, 0, 0, 0x55, 0x55, 0x55];
    let data = load_data(&encode_dds(&DdsHeader::new_image(1, 2, Codec::BC1_UNORM), &white_top_row))?;
    assert_eq!((data.format, &data.levels[0][..]), (Format::Rgba8, &[0, 0, 0, 255, 255, 255, 255, 255][..]));
    Ok(())
}

#[test]
fn dds_pages_are_reordered_by_level_and_only_cube_maps_are_not_flipped() -> Result<()> {
    let bytes: Vec<u8> = (0..30).collect();
    let cube = load_data(&encode_dds(&DdsHeader::new_cube_map(2, 2, Codec::R8_UNORM).with_mipmaps(), &bytes))?;
    assert_eq!((cube.kind, cube.format, cube.sampler.wrap[0]), (TextureKind::Cube, Format::R8, Wrap::Clamp));
    assert_eq!(cube.levels[0][..8], [0, 1, 2, 3, 5, 6, 7, 8]);
    assert_eq!(cube.levels[1], [4, 9, 14, 19, 24, 29]);

    let array_header = DdsHeader::new_image(2, 2, Codec::R8_UNORM).with_mipmaps().to_dx10().unwrap().with_array_size(2);
    let array = load_data(&encode_dds(&array_header.into(), &bytes[..10]))?;
    assert_eq!((array.kind, &array.levels[..]), (TextureKind::Array, &[vec![2, 3, 0, 1, 7, 8, 5, 6], vec![4, 9]][..]));

    let volume = load_data(&encode_dds(&DdsHeader::new_volume(2, 2, 2, Codec::R8_UNORM).with_mipmaps(), &bytes[..9]))?;
    assert_eq!((volume.kind, &volume.levels[..]), (TextureKind::D3, &[vec![2, 3, 0, 1, 6, 7, 4, 5], vec![8]][..]));
    Ok(())
}

#[test]
fn uncompressed_dds_formats_keep_their_channels_and_precision() -> Result<()> {
    let floats = |values: &[f32]| bytemuck::cast_slice(values).to_vec();
    for (codec, texel, format, expected) in [
        (Codec::B8G8R8A8_UNORM, &[1, 2, 3, 4][..], Format::Rgba8, vec![3, 2, 1, 4]),
        (Codec::B8G8R8_UNORM, &[1, 2, 3], Format::Rgba8, vec![3, 2, 1, 255]),
        (Codec::R8G8_UNORM, &[1, 2], Format::Rg8, vec![1, 2]),
        (Codec::R16_UNORM, &[1, 2], Format::R16, vec![1, 2]),
        (Codec::R16G16_FLOAT, &[0, 0x40, 0, 0xbc], Format::Rg32F, floats(&[2.0, -1.0])),
        (Codec::R16G16B16A16_FLOAT, &[0, 0x40, 0, 0, 0, 0, 0, 0x3c], Format::Rgba16F, floats(&[2.0, 0.0, 0.0, 1.0])),
    ] {
        let data = load_data(&encode_dds(&DdsHeader::new_image(1, 1, codec), texel))?;
        assert_eq!((data.format, &data.levels[0]), (format, &expected), "{codec:?}");
    }
    let luminance = Dx9PixelFormat::Mask(MaskPixelFormat {
        flags: PixelFormatFlags::LUMINANCE,
        rgb_bit_count: RgbBitCount::Count8,
        r_bit_mask: 0xff,
        g_bit_mask: 0,
        b_bit_mask: 0,
        a_bit_mask: 0,
    });
    assert_eq!(load_data(&encode_dds(&Dx9Header::new_image(1, 1, luminance).into(), &[9]))?.levels[0], [9, 9, 9, 255]);
    Ok(())
}

#[test]
fn ktx2_metadata_and_supercompression_are_applied() -> Result<()> {
    let header = create_ktx2_header(VkFormat::R8G8_UNORM, [1, 2]);
    let zstd_header = ktx2::Header { supercompression_scheme: Some(SupercompressionScheme::Zstandard), ..header };
    let levels: [&[u8]; 2] = [&[1, 2, 3, 4], &[5, 6]];
    assert_eq!(*load_data(&encode_ktx2(zstd_header, &[], &levels))?.levels, [vec![3, 4, 1, 2], vec![5, 6]]);
    assert_eq!(load_data(&encode_ktx2(header, &[("KTXorientation", "ru")], &levels))?.levels[0], [1, 2, 3, 4]);
    assert_eq!(load_data(&encode_ktx2(header, &[("KTXswizzle", "rr0g")], &levels))?.levels[1], [5, 5, 0, 6]);

    let black_block = [0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff];
    for (format, alpha) in [(VkFormat::BC1_RGB_SRGB_BLOCK, 255), (VkFormat::BC1_RGBA_SRGB_BLOCK, 0)] {
        let data = load_data(&encode_ktx2(create_ktx2_header(format, [4, 4]), &[], &[black_block]))?;
        assert_eq!(data.decompress().levels[0][..4], [0, 0, 0, alpha]);
    }
    Ok(())
}

#[test]
fn basis_files_are_transcoded_with_their_levels_and_pages() -> Result<()> {
    for (name, format, kind, page, last_alpha) in [
        ("etc1s", Format::Bc1, TextureKind::D2, 0, 255),
        ("etc1s-alpha", Format::Bc7, TextureKind::D2, 0, 64),
        ("etc1s-cube", Format::Bc1, TextureKind::Cube, 1, 255),
        ("uastc-alpha", Format::Bc7, TextureKind::D2, 0, 64),
        ("uastc-zstd-array", Format::Bc7, TextureKind::Array, 1, 255),
    ] {
        let data = load_data(&read_basis_file(name))?;
        assert_eq!((data.format, data.kind, data.levels.len()), (format, kind, 6), "{name}");
        let top_row = [200, 40, 40, 255, 40, 200, 40, 255];
        let bottom_row = [40, 40, 200, 255, 200, 200, 40, last_alpha];
        let expected = if kind == TextureKind::Cube { [top_row, bottom_row] } else { [bottom_row, top_row] };
        for (level, side) in [32, 16, 8].into_iter().enumerate() {
            let levels = data.decompress().levels;
            let texels = &levels[level].as_chunks::<4>().0[page * side * side..];
            let corners = [0, side - 1, side * (side - 1), side * side - 1].map(|index| texels[index]);
            let mut channels = corners.as_flattened().iter().zip(expected.as_flattened());
            assert!(channels.all(|(a, b)| a.abs_diff(*b) <= 8), "{name}, level {level}: {corners:?}");
        }
    }
    Ok(())
}

#[test]
fn one_file_can_hold_the_pages_of_a_texture() -> Result<()> {
    let directory = TempDirectory::new();
    let cube_file = read_basis_file("etc1s-cube");
    let path = directory.write_file("sky.KTX2", &cube_file);
    let loader = Loader::default();
    let cube_map = loader.load_cube_map(&path)?;
    assert_eq!(cube_map.data().sampler.wrap, [Wrap::Clamp; 3]);
    Light::environment(&cube_map)?;
    assert_error_contains(loader.load_3d_texture(&path), "holds a cube map, expected a 3D texture");
    assert_error_contains(loader.pages_from_bytes("a", TextureKind::Array, &[cube_file]), "expected a 2D texture");

    let array =
        loader.pages_from_bytes("a", TextureKind::Array, &[read_basis_file("etc1s"), read_basis_file("etc1s")])?;
    assert_eq!((array.data().format, array.data().levels.len()), (Format::Bc1, 6));
    Ok(())
}

#[test]
fn a_basis_image_takes_precedence_over_its_fallback() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let texture = gltf.add_embedded_texture(&encode_pixel_png([0; 4]));
    gltf.add_embedded_texture(&read_basis_file("etc1s"));
    gltf.json["textures"][texture]["extensions"] = json!({ "KHR_texture_basisu": { "source": 1 } });
    gltf.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    gltf.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture } } }));
    let state = gltf.attach_model()?.get_first_state();
    assert_eq!(state.get_texture().map(|texture| texture.data().format), Some(Format::Bc1));
    Ok(())
}

#[test]
fn an_invalid_container_is_rejected_with_its_cause() {
    let dds_header = DdsHeader::new_image(4, 4, Codec::BC1_UNORM);
    let header = create_ktx2_header(VkFormat::R8_UNORM, [1, 1]);
    let zstd_header = ktx2::Header { supercompression_scheme: Some(SupercompressionScheme::Zstandard), ..header };
    let etc2_header = create_ktx2_header(VkFormat::ETC2_R8G8B8_UNORM_BLOCK, [4, 4]);
    let mut oversized_block_file = encode_ktx2(header, &[], &[[0]]);
    oversized_block_file[108 + 12] = u8::MAX;
    for (file, expected) in [
        (encode_dds(&dds_header, &[0; 7]), "truncated: it has 7 bytes of texel data, expected 8"),
        (encode_dds(&dds_header.with_mipmap_count(4), &[0; 32]), "4 mip levels; the limit for its size is 3"),
        (encode_dds(&DdsHeader::new_cube_map(4, 8, Codec::BC1_UNORM), &[0; 96]), "are 4x8, expected a square"),
        (encode_dds(&DdsHeader::new_image(16_384, 16_385, Codec::BC1_UNORM), &[]), "the limit is 268435456 pixels"),
        (encode_dds(&DdsHeader::new_volume(1, 1, 2049, Codec::R8_UNORM), &[]), "the limit of 2048 pages"),
        (encode_dds(&DdsHeader::new_cube_map(16_384, 16_384, Codec::BC1_UNORM), &[]), "the limit is 4096 MiB"),
        (encode_ktx2(header, &[], &[[0; 2]]), "mip level 0 has 2 bytes, expected 1"),
        (encode_ktx2(zstd_header, &[], &[[0; 999]]), "expands to more than the expected 1 bytes"),
        (encode_ktx2(header, &[("KTXorientation", "ld")], &[[0]]), "`ld` of `KTXorientation` is not supported"),
        (encode_ktx2(ktx2::Header { face_count: 6, layer_count: 2, ..header }, &[], &[[0; 12]]), "has 12 faces"),
        (encode_ktx2(etc2_header, &[], &[[0; 8]]), "the texel format ETC2_R8G8B8_UNORM_BLOCK is not supported"),
        (oversized_block_file, "descriptor at byte 108 has a block side of 256 texels"),
        (read_basis_file("etc1s")[..200].to_vec(), "the file is truncated"),
    ] {
        assert_error_contains(load_data(&file), expected);
    }
}

#[test]
fn a_damaged_container_never_panics() {
    let dds_header = DdsHeader::new_cube_map(4, 4, Codec::BC7_UNORM).with_mipmaps();
    let mut files = vec![encode_dds(&dds_header, &generate_blocks(Format::Bc7, [4, 4, 18]))];
    files.extend(["etc1s", "etc1s-alpha", "uastc-alpha", "uastc-zstd-array"].map(read_basis_file));
    let mut rng = fastrand::Rng::with_seed(1);
    for file in files {
        let is_rejected = |_: &usize| {
            let mut damaged_file = file.clone();
            damaged_file[rng.usize(..file.len().min(800))] ^= 1 << rng.u8(..8);
            load_data(&damaged_file).is_err()
        };
        assert!((0..600).filter(is_rejected).count() > 0);
        assert!((0..file.len()).step_by(7).all(|length| load_data(&file[..length]).is_err()));
    }
}
