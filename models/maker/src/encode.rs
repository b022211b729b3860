//! Encodes textures. All are PNG, the one image format that ailurus reads without any feature.

use color_quant::NeuQuant;
use image::DynamicImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

pub fn encode_png(image: &DynamicImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Best, FilterType::Adaptive);
    image.write_with_encoder(encoder).expect("an 8-bit image can be encoded in memory");
    bytes
}

/// Quantizes `image` to 256 colors, and encodes it as an opaque indexed PNG.
pub fn encode_palette_png(image: &DynamicImage) -> Vec<u8> {
    let pixels = image.to_rgba8();
    let palette = NeuQuant::new(1, 256, &pixels);
    let indices: Vec<u8> = pixels.pixels().map(|pixel| palette.index_of(&pixel.0) as u8).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.color_map_rgb());
    encoder.set_compression(png::Compression::High);
    encoder.set_filter(png::Filter::NoFilter);
    let result = encoder.write_header().and_then(|mut writer| writer.write_image_data(&indices));
    result.expect("the indices fit the header");
    bytes
}
