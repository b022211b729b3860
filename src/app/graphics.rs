//! An application's context, renderer and canvas.

use image::RgbaImage;

use super::{Settings, platform};
use crate::diagnostic::{Error, Result};
use crate::gpu::{Canvas, DeviceSelector, GlContext, Renderer};
use crate::render::Stats;
use crate::scene::{FrameTime, Scene};

/// A check waits for a threaded driver, so a window's frames rarely make one. The driver keeps its error flags meanwhile.
const WINDOW_ERROR_CHECK_INTERVAL: u64 = if cfg!(debug_assertions) { 1 } else { 32 };

pub(super) struct Graphics {
    pub renderer: Renderer,
    canvas: Option<Canvas>,
    pub context: GlContext,
    /// The window's size in pixels, or `None` when headless.
    window_size: Option<[u32; 2]>,
    frame_count: u64,
    has_logged_gl_error: bool,
}

impl Graphics {
    pub fn new(context: GlContext) -> Result<Self> {
        Ok(Self {
            renderer: context.create_renderer()?,
            canvas: None,
            context,
            window_size: None,
            frame_count: 0,
            has_logged_gl_error: false,
        })
    }

    /// Returns the value in `slot` with its context made current. An empty `slot` is filled with a headless context.
    pub fn acquire<'a>(slot: &'a mut Option<Self>, settings: &Settings) -> Result<&'a mut Self> {
        let graphics = match slot {
            Some(graphics) => graphics,
            None => slot.insert(Self::new_headless(settings)?),
        };
        graphics.context.make_current()?;
        Ok(graphics)
    }

    /// Creates a headless context through EGL where available, and otherwise through a hidden window.
    fn new_headless(settings: &Settings) -> Result<Self> {
        let selector = settings.headless_device.apply_environment();
        #[cfg(all(unix, not(target_vendor = "apple")))]
        match GlContext::new_headless(&selector) {
            // A hidden window could be on any device.
            Err(error) if selector == DeviceSelector::Auto => {
                Self::new(platform::create_hidden_context().or(Err(error))?)
            }
            context => Self::new(context?),
        }
        #[cfg(not(all(unix, not(target_vendor = "apple"))))]
        {
            if selector != DeviceSelector::Auto {
                log::warn!("the headless device `{selector}` is ignored, because this system selects the device");
            }
            Self::new(platform::create_hidden_context()?)
        }
    }

    pub fn window_size(&self) -> Option<[u32; 2]> {
        self.window_size
    }

    /// Call this before drawing the frame: Wayland drivers keep the old size for a frame that has begun.
    pub fn resize_window(&mut self, size: [u32; 2]) {
        self.window_size = Some(size);
        self.context.resize(size);
    }

    /// The statistics of the last frame, or `None` before the first.
    pub fn stats(&self) -> Option<Stats> {
        self.canvas.as_ref().map(|_| self.renderer.stats())
    }

    pub fn draw_scene(
        &mut self,
        scene: &mut Scene,
        size: [u32; 2],
        settings: &Settings,
        time: FrameTime,
    ) -> Result<()> {
        let reusable_canvas =
            self.canvas.take().filter(|canvas| canvas.is_compatible(&self.renderer, size, settings.msaa));
        let canvas =
            self.canvas.insert(reusable_canvas.map_or_else(|| Canvas::new(&self.renderer, size, settings.msaa), Ok)?);
        self.renderer.batching = settings.batching;
        self.renderer.occlusion_culling = settings.occlusion_culling;
        let draw_result = canvas.draw(&mut self.renderer, scene, time);
        // An OpenGL error may be the cause of an error in the scene, so it takes precedence.
        self.check_frame_errors().and(draw_result)
    }

    fn check_frame_errors(&mut self) -> Result<()> {
        if self.window_size.is_none() {
            return self.context.check_errors();
        }
        let is_due = self.frame_count.is_multiple_of(WINDOW_ERROR_CHECK_INTERVAL);
        self.frame_count += 1;
        let result = if is_due { self.context.check_errors() } else { Ok(()) };
        if let Err(error @ Error::Internal(_)) = &result
            && !std::mem::replace(&mut self.has_logged_gl_error, true)
        {
            log::error!("{error}");
        }
        result
    }

    fn canvas(&self) -> Result<&Canvas> {
        self.canvas.as_ref().ok_or_else(|| Error::Invalid("no frame has been drawn".into()))
    }

    pub fn present(&self) -> Result<()> {
        self.canvas()?.present()?;
        self.context.check_swap()
    }

    pub fn read_pixels(&self) -> Result<RgbaImage> {
        let image = self.canvas()?.read_pixels()?;
        self.context.check_errors().map(|()| image)
    }

    pub fn finish(&self) {
        self.context.finish();
    }
}

impl Drop for Graphics {
    fn drop(&mut self) {
        // OpenGL objects are deleted by name from whichever context is current.
        _ = self.context.make_current();
    }
}
