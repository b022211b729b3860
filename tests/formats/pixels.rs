//! The rule of the cases that list expected pixels.

use ailurus::image::RgbaImage;
use serde::Deserialize;

use crate::common::get_rgb;

/// The color that the pixel at `(x, y)`, counted from the top left, must have.
#[derive(Deserialize)]
pub struct ExpectedPixel {
    x: u32,
    y: u32,
    rgb: [u8; 3],
    /// The largest permitted difference of a channel.
    tolerance: u8,
}

/// Describes the first pixel of `image` that is not as `expected`, or returns `None` if there is none.
pub fn describe_mismatch(expected: &[ExpectedPixel], image: &RgbaImage) -> Option<String> {
    assert!(!expected.is_empty(), "`pixels` is empty");
    expected.iter().find_map(|&ExpectedPixel { x, y, rgb, tolerance }| {
        let actual = get_rgb(image, x, y);
        let is_mismatch = actual.iter().zip(rgb).any(|(a, b)| a.abs_diff(b) > tolerance);
        is_mismatch.then(|| format!("pixel ({x}, {y}) is {actual:?}, expected {rgb:?} within {tolerance}"))
    })
}
