//! The frame size and timing options, and the windowed and headless frame loops.

use std::path::{Path, PathBuf};

use ailurus::{App, Error, Result, save_image};
use indicatif::ProgressBar;

use crate::values;

/// Seconds from one headless frame to the next.
pub const FIXED_TIME_STEP: f32 = 1.0 / 60.0;

#[derive(clap::Args)]
#[group(id = "frame options")]
pub struct Options {
    /// The size of the frame [default: 960x540]
    #[arg(long, value_name = "WxH", value_parser = values::parse_size)]
    pub size: Option<[u32; 2]>,
    /// The time of the first frame
    #[arg(long, value_name = "SECONDS", default_value = "0", allow_hyphen_values = true)]
    #[arg(value_parser = values::parse_number)]
    pub time: f32,
    /// The number of frames to draw. Without a window they are 1/60 s apart [default: 1, or unlimited in a window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Draw each object separately. The image should be the same, so this tests the driver and the engine
    #[arg(long)]
    no_batching: bool,
}

impl Options {
    /// Creates an application with the requested size and start time.
    pub fn create_app(&self, title: &str) -> App {
        let mut app = App::new(title);
        app.settings.size = self.size.unwrap_or(app.settings.size);
        app.settings.batching = !self.no_batching;
        app.clock.set_time(self.time);
        app
    }

    /// Runs in a window until it is closed or the requested number of frames has been drawn.
    pub fn run_in_window(&self, app: &mut App, mut update: impl FnMut(&mut App) -> Result<()>) -> Result<()> {
        app.loader.set_watching(true);
        app.run(|app| {
            if self.frames.is_some_and(|frame_count| app.clock.frame() + 1 >= frame_count) {
                app.quit();
            }
            update(app)
        })
    }

    /// Renders headless and writes the last frame, or every frame if `output` contains a frame number pattern.
    /// The directory of such a pattern is created if necessary.
    pub fn write_frames(&self, app: &mut App, output: &Path) -> Result<()> {
        let frame_count = self.frames.unwrap_or(1);
        let progress_bar = if frame_count > 1 { ProgressBar::new(frame_count) } else { ProgressBar::hidden() };
        for frame in 0..frame_count {
            app.step(if frame == 0 { 0.0 } else { FIXED_TIME_STEP });
            let numbered_path = expand_frame_pattern(output, frame);
            if let Some(directory) = numbered_path.as_deref().and_then(Path::parent) {
                std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
            }
            match numbered_path.or_else(|| (frame + 1 == frame_count).then(|| output.to_owned())) {
                Some(path) => save_image(app.capture()?, path)?,
                None => app.render_frame()?,
            }
            progress_bar.inc(1);
        }
        progress_bar.finish_and_clear();
        Ok(())
    }
}

/// Substitutes `frame` for the first `%d` or `%0Nd` in `pattern`. Returns `None` if there is no such placeholder.
fn expand_frame_pattern(pattern: &Path, frame: u64) -> Option<PathBuf> {
    let pattern = pattern.to_str()?;
    pattern.match_indices('%').find_map(|(offset, _)| {
        let (digits, suffix) = pattern[offset + 1..].split_once('d')?;
        // A width needs its leading zero, because `%20d` in a file name is more likely a percent-encoded space.
        let width: u8 = if digits.is_empty() { 0 } else { digits.strip_prefix('0')?.parse().ok()? };
        Some(format!("{}{frame:0width$}{suffix}", &pattern[..offset], width = width.into()).into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_frame_number_patterns_are_expanded() {
        let expand = |pattern: &str| expand_frame_pattern(pattern.as_ref(), 7);
        assert_eq!(expand("100% done/f%04d.png"), Some("100% done/f0007.png".into()));
        assert_eq!(expand("%d.png"), Some("7.png".into()));
        assert_eq!(expand("my%20dog.png"), None);
    }
}
