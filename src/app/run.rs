//! The entry point of the main loop, and the headless loop for `AILURUS_SCREENSHOT`.

use std::env;
use std::num::NonZeroU32;
use std::path::PathBuf;

use super::{App, save_image, window};
use crate::diagnostic::{Error, Result};

impl App {
    /// Opens a window and calls `update` before each frame, until it is closed or [`quit`](Self::quit) is called.
    ///
    /// With `AILURUS_SCREENSHOT=out.png` in the environment, no window opens: `AILURUS_FRAMES` frames (default 1) are
    /// drawn with a fixed time step of 1/60 s, and the last is written to that file.
    ///
    /// A process runs one window at a time, always on the same thread, which on macOS is the main one.
    ///
    /// # Errors
    /// If there is no display or no OpenGL 3.3, or when `update` or a timer fails. In a window, a node that cannot be drawn is
    /// logged and rendered in magenta; in a headless run, that is an error too.
    pub fn run(&mut self, mut update: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.quit_requested = false;
        match ScreenshotRequest::from_environment()? {
            Some(request) => request.run_headless(self, &mut update),
            None => window::run_event_loop(self, &mut update),
        }
    }
}

/// The values of `AILURUS_SCREENSHOT` and `AILURUS_FRAMES`.
struct ScreenshotRequest {
    path: PathBuf,
    frame_count: u32,
}

impl ScreenshotRequest {
    fn from_environment() -> Result<Option<Self>> {
        let Some(path) = env::var_os("AILURUS_SCREENSHOT").filter(|path| !path.is_empty()) else { return Ok(None) };
        let value = env::var_os("AILURUS_FRAMES").unwrap_or_else(|| "1".into());
        let text = value.to_string_lossy();
        let frame_count: NonZeroU32 = text
            .trim()
            .parse()
            .map_err(|_| Error::Invalid(format!("AILURUS_FRAMES is `{text}`, expected a positive integer")))?;
        Ok(Some(Self { path: path.into(), frame_count: frame_count.get() }))
    }

    fn run_headless(&self, app: &mut App, update: &mut dyn FnMut(&mut App) -> Result<()>) -> Result<()> {
        #[cfg(feature = "sound")]
        app.audio.disable_device();
        for frame in 0..self.frame_count {
            app.step(if frame == 0 { 0.0 } else { 1.0 / 60.0 });
            app.take_timer_error()?;
            update(app)?;
            app.draw_frame()?;
            if app.quit_requested {
                break;
            }
        }
        save_image(app.last_picture()?, &self.path)
    }
}
