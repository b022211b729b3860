//! `ailurus doctor`: describes the driver, and compares the image of each fast path with that of the plain one.

mod scenes;

use std::path::PathBuf;

use ailurus::image::RgbaImage;
use ailurus::{App, Error, FastPath, FastPathStatus, Result, Stats, save_image};

use self::scenes::TestScene;
use crate::output::print_output;

/// A pixel differs if a channel does by more than this. GPUs decode compressed textures with their own rounding.
const CHANNEL_TOLERANCE: u8 = 10;
/// Two paths may round a position differently, which changes the coverage of a few pixels at edges.
const MAX_DIFFERENT_PERCENT: f64 = 0.5;
/// The prefixes of the variables that change what the engine or a driver does.
const VARIABLE_PREFIXES: [&str; 5] = ["AILURUS_", "MESA_", "GALLIUM_", "LIBGL_", "__GL"];

#[derive(clap::Args)]
pub struct Options {
    /// Write both images of each comparison to this directory
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

/// The last frame of a scene.
struct Frame {
    image: RgbaImage,
    stats: Stats,
}

/// Draws `scene` in a new context, without `disabled_paths`.
fn draw_scene(scene: &TestScene, disabled_paths: &[FastPath]) -> Result<Frame> {
    let mut app = App::new("ailurus doctor");
    app.settings.size = scenes::FRAME_SIZE;
    app.set_background_color([0.0; 3]);
    for &path in disabled_paths {
        app.renderer()?.disable_fast_path(path);
    }
    (scene.build)(&mut app)?;
    Ok(Frame { image: app.capture()?, stats: app.stats() })
}

/// The percentage of pixels that differ beyond the tolerance.
fn measure_difference(expected: &RgbaImage, actual: &RgbaImage) -> f64 {
    let pixel_pairs = expected.pixels().zip(actual.pixels());
    let different_pairs =
        pixel_pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > CHANNEL_TOLERANCE));
    100.0 * different_pairs.count() as f64 / expected.pixels().len() as f64
}

/// Fails unless the images match and show something.
fn check_images(expected: &RgbaImage, actual: &RgbaImage) -> Result<()> {
    let different_percent = measure_difference(expected, actual);
    if different_percent > MAX_DIFFERENT_PERCENT {
        return Err(Error::Invalid(format!("{different_percent:.1}% of the pixels differ")));
    }
    let is_blank = actual.pixels().all(|pixel| pixel.0[..3] == [0; 3]);
    if is_blank { Err(Error::Invalid("the image is black".into())) } else { Ok(()) }
}

fn print_row(label: &str, text: &str) -> Result<()> {
    print_output(format_args!("  {label:<24}{}\n", text.replace('\n', "\n    ")))
}

impl Options {
    pub fn run(&self) -> Result<()> {
        let [system, architecture] = [std::env::consts::OS, std::env::consts::ARCH];
        print_output(format_args!("ailurus {} on {system} {architecture}\n", env!("CARGO_PKG_VERSION")))?;
        for (name, value) in std::env::vars_os() {
            if VARIABLE_PREFIXES.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
                print_output(format_args!("  {}={}\n", name.display(), value.display()))?;
            }
        }
        let mut app = App::new("ailurus doctor");
        let renderer = app.renderer()?;
        print_output("\nDriver\n")?;
        renderer.describe_driver().iter().try_for_each(|(label, value)| print_row(label, value))?;

        let mut failed_names = Vec::new();
        let mut report_result = |name: &'static str, result: Result<String>| {
            failed_names.extend(result.is_err().then_some(name));
            print_row(name, &result.unwrap_or_else(|error| format!("FAILED: {error}")))
        };
        print_output("\nKnown colours\n")?;
        for scene in scenes::KNOWN_COLOR_SCENES {
            report_result(scene.name, self.check_known_color(scene))?;
        }
        print_output("\nFast paths\n")?;
        for &path in FastPath::ALL {
            let result = match renderer.get_fast_path_status(path) {
                FastPathStatus::Enabled => self.compare_paths(path),
                FastPathStatus::Disabled => Ok("switched off".into()),
                FastPathStatus::Unavailable => Ok("not available".into()),
            };
            report_result(path.name(), result)?;
        }
        if failed_names.is_empty() {
            return print_output("\nAll checks passed.\n");
        }
        let advice = "Please report this output. AILURUS_DISABLE=NAME switches a fast path off";
        Err(Error::Invalid(format!("these checks failed: {}. {advice}", failed_names.join(", "))))
    }

    /// Checks what has no plain path to compare with.
    fn check_known_color(&self, scene: &TestScene) -> Result<String> {
        let [width, height] = scenes::FRAME_SIZE;
        let expected = RgbaImage::from_pixel(width, height, scenes::KNOWN_COLOR.into());
        let actual = draw_scene(scene, &[])?.image;
        self.write_image(&actual, scene.name)?;
        check_images(&expected, &actual).map(|()| "correct".into())
    }

    fn compare_paths(&self, path: FastPath) -> Result<String> {
        let Some(scene) = scenes::select_scene(path) else {
            return Ok("on, not compared: only a window uses it".into());
        };
        // Multi-draw would supersede direct draws.
        let shared_paths = if path == FastPath::DirectDraws { &[FastPath::MultiDraw][..] } else { &[] };
        let fast = draw_scene(scene, shared_paths)?;
        let plain = draw_scene(scene, &[shared_paths, &[path]].concat())?;
        self.write_image(&fast.image, &format!("{path}-on"))?;
        self.write_image(&plain.image, &format!("{path}-off"))?;
        check_images(&plain.image, &fast.image)?;
        let counters = [
            ("meshes", fast.stats.meshes_drawn, plain.stats.meshes_drawn),
            ("draw calls", fast.stats.draw_calls, plain.stats.draw_calls),
        ];
        let savings: String = (counters.iter().filter(|(_, fast_count, plain_count)| fast_count != plain_count))
            .map(|(unit, fast_count, plain_count)| format!(", {fast_count} {unit} instead of {plain_count}"))
            .collect();
        Ok(format!("on, same image of {}{savings}", scene.name))
    }

    fn write_image(&self, image: &RgbaImage, name: &str) -> Result<()> {
        let Some(directory) = &self.output else { return Ok(()) };
        std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
        save_image(image.clone(), directory.join(format!("{name}.png")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_and_black_images_fail_but_rounding_does_not() {
        let create_image = |red, changed_count| {
            RgbaImage::from_fn(100, 10, |x, y| [red, if y == 0 && x < changed_count { 255 } else { 0 }, 0, 255].into())
        };
        assert!(check_images(&create_image(100, 0), &create_image(110, 5)).is_ok());
        let get_message = |expected, actual| check_images(&expected, &actual).unwrap_err().to_string();
        assert_eq!(get_message(create_image(100, 0), create_image(100, 6)), "0.6% of the pixels differ");
        assert_eq!(get_message(create_image(0, 0), create_image(0, 0)), "the image is black");
    }
}
