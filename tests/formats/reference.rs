//! The rule of the cases that have a reference image. It is that of `gltf/compare.py`.

use ailurus::image::RgbaImage;

const MAX_ERROR: u8 = 12;
/// The percentage of pixels whose error must be at most [`MAX_ERROR`].
const PERCENTILE: usize = 99;

/// Returns how far the worst channel of `image` at `(x, y)` lies outside the range of that 3x3 neighborhood of `other`.
fn compute_distance(image: &RgbaImage, other: &RgbaImage, x: u32, y: u32) -> u8 {
    let get_neighbors = |center: u32, extent: u32| center.saturating_sub(1)..=(center + 1).min(extent - 1);
    let compute_channel_distance = |channel: usize| {
        let (mut min, mut max) = (u8::MAX, u8::MIN);
        for neighbor_y in get_neighbors(y, other.height()) {
            for neighbor_x in get_neighbors(x, other.width()) {
                let value = other[(neighbor_x, neighbor_y)][channel];
                min = min.min(value);
                max = max.max(value);
            }
        }
        let value = image[(x, y)][channel];
        value.abs_diff(value.clamp(min, max))
    };
    (0..3).map(compute_channel_distance).fold(0, u8::max)
}

/// Describes how `actual` differs from `expected`, or returns `None` if they match.
pub fn describe_mismatch(expected: &RgbaImage, actual: &RgbaImage) -> Option<String> {
    if expected.dimensions() != actual.dimensions() {
        return Some(format!("size {:?}, expected {:?}", actual.dimensions(), expected.dimensions()));
    }
    let compute_error = |x, y| compute_distance(actual, expected, x, y).max(compute_distance(expected, actual, x, y));
    let mut errors: Vec<u8> = expected.enumerate_pixels().map(|(x, y, _)| compute_error(x, y)).collect();
    let rank = ((errors.len() - 1) * PERCENTILE).div_ceil(100);
    let error = *errors.select_nth_unstable(rank).1;
    (error > MAX_ERROR)
        .then(|| format!("percentile {PERCENTILE} of the error is {error}, expected at most {MAX_ERROR}"))
}
