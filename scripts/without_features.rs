//! Without default features, loading each disabled format fails with an error that names its feature.

use ailurus::image::RgbaImage;
use ailurus::{Loader, save_image};

fn main() {
    let loader = Loader::default();
    let load_image = |name, bytes: &[u8]| loader.texture_from_bytes(name, bytes).map(drop);
    let load_gltf = |extension| {
        let text = format!(r#"{{"asset": {{"version": "2.0"}}, "extensionsRequired": ["{extension}"]}}"#);
        loader.model_from_bytes("a.gltf", text.as_bytes()).map(drop)
    };
    for (feature, result) in [
        ("bmp", load_image("a.bmp", b"BM")),
        ("dds", load_image("a.dds", b"DDS ")),
        ("exr", load_image("a.exr", b"\x76\x2f\x31\x01")),
        ("gif", load_image("a.gif", b"GIF89a")),
        ("ktx2", load_image("a.ktx2", b"\xabKTX 20\xbb")),
        ("ktx2", load_gltf("KHR_texture_basisu")),
        ("tiff", load_image("a.tif", b"II*\0")),
        ("hdr", load_image("a.hdr", b"#?RADIANCE")),
        ("jpeg", load_image("a.jpg", b"\xff\xd8\xff")),
        ("jpeg", save_image(RgbaImage::new(1, 1), "a.jpg")),
        ("sgi", load_image("a.rgb", b"\x01\xda")),
        ("tga", load_image("a.tga", b"\0")),
        ("webp", load_image("a.webp", b"RIFF\0\0\0\0WEBP")),
        ("webp", load_gltf("EXT_texture_webp")),
        ("draco", load_gltf("KHR_draco_mesh_compression")),
        ("meshopt", load_gltf("EXT_meshopt_compression")),
        ("obj", loader.model_from_bytes("a.obj", b"v 0 0 0").map(drop)),
    ] {
        let message = result.expect_err(feature).to_string();
        assert!(message.contains(&format!("the feature `{feature}`")), "{message}");
    }
}
