//! Image comparison, with the same tolerance as `parity/compare.py`. Alpha is ignored.

use std::path::Path;

use ailurus::image::RgbaImage;
use ailurus::{Error, Result, save_image};

use super::files::get_project_path;

/// A pixel mismatches when a color channel differs by more than this.
const CHANNEL_TOLERANCE: u8 = 3;
/// Two images match when at most this fraction of their pixels mismatch.
const MAX_MISMATCH_FRACTION: f64 = 0.005;

/// Returns the color of the pixel at `(x, y)`, counted from the top left.
pub fn get_rgb(image: &RgbaImage, x: u32, y: u32) -> [u8; 3] {
    let [red, green, blue, _] = image.get_pixel(x, y).0;
    [red, green, blue]
}

/// Counts the pixels of `image` that have exactly this `color`.
pub fn count_pixels(image: &RgbaImage, color: [u8; 3]) -> usize {
    image.pixels().filter(|pixel| pixel.0[..3] == color).count()
}

/// Yields the largest difference of a color channel for each pixel.
fn iter_pixel_differences(expected: &RgbaImage, actual: &RgbaImage) -> impl Iterator<Item = u8> {
    let pixel_pairs = expected.pixels().zip(actual.pixels());
    pixel_pairs.map(|(a, b)| (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0))
}

/// Describes how `actual` differs from `expected`, or returns `None` if they match.
pub fn describe_mismatch(expected: &RgbaImage, actual: &RgbaImage) -> Option<String> {
    if expected.dimensions() != actual.dimensions() {
        return Some(format!("size {:?}, expected {:?}", actual.dimensions(), expected.dimensions()));
    }
    let differences = || iter_pixel_differences(expected, actual);
    let mismatch_count = differences().filter(|&difference| difference > CHANNEL_TOLERANCE).count();
    let mismatch_fraction = mismatch_count as f64 / expected.pixels().len() as f64;
    let max_difference = differences().max().unwrap_or(0);
    (mismatch_fraction > MAX_MISMATCH_FRACTION)
        .then(|| format!("{:.2}% of pixels differ, by up to {max_difference}/255", 100.0 * mismatch_fraction))
}

/// Saves `image` at `path`, creating its parent directories.
pub(super) fn write_image(image: RgbaImage, path: &Path) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(|cause| Error::io(path, cause))?;
    save_image(image, path)
}

/// Fails if the images mismatch, after writing `{name}.actual.png`, `.expected.png` and `.difference.png` under `target/`.
pub fn compare_images(name: &str, expected: &RgbaImage, actual: &RgbaImage) -> Result<()> {
    let Some(reason) = describe_mismatch(expected, actual) else { return Ok(()) };
    let stem = get_project_path("target/tmp/failures").join(name).display().to_string();
    let amplified_pixels = iter_pixel_differences(expected, actual)
        .flat_map(|difference| [difference.saturating_mul(16), difference, difference, 255])
        .collect();
    if let Some(difference_image) = RgbaImage::from_raw(actual.width(), actual.height(), amplified_pixels) {
        write_image(difference_image, format!("{stem}.difference.png").as_ref())?;
    }
    write_image(expected.clone(), format!("{stem}.expected.png").as_ref())?;
    write_image(actual.clone(), format!("{stem}.actual.png").as_ref())?;
    Err(Error::Invalid(format!("{reason} (see {stem}.actual.png)")))
}

/// Asserts that the images match. The files of [`compare_images`] are named after the test.
#[track_caller]
pub fn assert_images_match(expected: &RgbaImage, actual: &RgbaImage) {
    let name = std::thread::current().name().unwrap_or("test").replace("::", "/");
    if let Err(error) = compare_images(&name, expected, actual) {
        panic!("{error}");
    }
}
