//! The limits on images and on multi-page textures.

use crate::files::*;
use crate::support::{assert_limit, run_with_resource_limits};

/// The header of a TGA file, without its pixels.
fn encode_tga_header(width: u16, height: u16) -> Vec<u8> {
    [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0][..], &width.to_le_bytes(), &height.to_le_bytes(), &[24, 0]].concat()
}

#[test]
fn pixel_count_is_limited() {
    run_with_resource_limits(|| {
        let load_with_height =
            |height| Loader::default().texture_from_bytes("large.tga", &encode_tga_header(16_384, height));
        assert_error_contains(load_with_height(16_384), "failed to fill whole buffer");
        assert_error_contains(
            load_with_height(16_385),
            "`large.tga`: the image is 16384x16385; the limit is 268435456 pixels",
        );
    });
}

#[test]
fn decoded_texture_size_is_limited() {
    run_with_resource_limits(|| {
        let mut images = vec![encode_tga_header(16_384, 8192); 8];
        images.push(encode_tga_header(512, 512));
        let expected_message = "the decoded images total 4097 MiB; the limit is 4096 MiB";
        assert_error_contains(
            Loader::default().pages_from_bytes("deep.tga", TextureKind::D3, &images),
            expected_message,
        );

        let mut gltf = GltfBuilder::with_triangle();
        for image in images {
            let texture = gltf.add_embedded_texture(&image);
            gltf.json["images"][texture]["name"] = format!("{texture}.tga").into();
            gltf.set_material(json!({ "emissiveTexture": { "index": texture } }));
        }
        assert_error_contains(gltf.load_model(), expected_message);
    });
}

#[test]
fn page_count_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(2048, "more than the limit of 2048 pages", |count| {
            let directory = TempDirectory::new();
            let page = encode_pixel_png([1; 4]);
            for page_index in 0..count {
                directory.write_file(&format!("{page_index}.png"), &page);
            }
            Loader::default().load_texture_array(directory.join_path("#.png"))
        });
    });
}
