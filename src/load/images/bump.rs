//! Converts the `bump` image of an MTL material, which is a height map in some files and a normal map in others.

use cgmath::InnerSpace;
use image::{DynamicImage, GenericImageView, RgbImage};

use crate::math::Vec3;

/// The height of white above black, in texture coordinates.
const HEIGHT_RANGE: f32 = 0.01;

/// Returns `image` if it is a normal map, and otherwise the normals of its luminance, which wraps at the edges.
pub fn convert_to_normal_map(image: DynamicImage) -> DynamicImage {
    if is_normal_map(&image) {
        return image;
    }
    let heights = image.into_luma16();
    let (width, height) = heights.dimensions();
    let get_height = |x, y| f32::from(heights.get_pixel(x % width, y % height)[0]) / f32::from(u16::MAX) * HEIGHT_RANGE;
    let compute_normal = |x: u32, y: u32| {
        // Rows run downwards, and v upwards.
        let u_slope = (get_height(x + 1, y) - get_height(x + width - 1, y)) * width as f32 / 2.0;
        let v_slope = (get_height(x, y + height - 1) - get_height(x, y + 1)) * height as f32 / 2.0;
        let normal: [f32; 3] = Vec3::new(-u_slope, -v_slope, 1.0).normalize().into();
        image::Rgb(normal.map(|value| (127.5 + 127.5 * value).round() as u8))
    };
    RgbImage::from_fn(width, height, compute_normal).into()
}

/// Whether blue clearly exceeds the mean of red and green, as it does where normals face away from the surface.
fn is_normal_map(image: &DynamicImage) -> bool {
    const MIN_MEAN_EXCESS: i64 = 48;
    let excesses = image.pixels().map(|(_, _, pixel)| i64::from(pixel[2]) - i64::from(pixel[0].midpoint(pixel[1])));
    image.color().has_color() && excesses.map(|excess| excess - MIN_MEAN_EXCESS).sum::<i64>() > 0
}
