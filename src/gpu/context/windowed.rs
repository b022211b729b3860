//! Creates a window together with its context, through the first platform API that provides one.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::rc::Rc;

use glutin::config::{Api, ColorBufferType, Config, ConfigTemplateBuilder};
use glutin::display::{DisplayApiPreference, GetGlDisplay};
use glutin::prelude::*;
use glutin::surface::{SurfaceAttributesBuilder, WindowSurface};
use winit::raw_window_handle::{HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use winit::window::Window;

use super::backend::{GlutinBackend, create_context};
use super::{GlContext, find_first_success};
use crate::diagnostic::{Error, Result};
use crate::gpu::error::create_operation_error;

fn create_start_error(cause: impl Display) -> Error {
    create_operation_error("start OpenGL 3.3 in the window", cause)
}

/// The platform APIs to try, in order. `window` is only known on Windows.
#[cfg_attr(not(windows), expect(unused_variables, reason = "only WGL needs a window"))]
fn list_platform_apis(window: Option<RawWindowHandle>) -> Vec<DisplayApiPreference> {
    cfg_select! {
        // EGL on Windows is ANGLE's, which has only OpenGL ES.
        windows => vec![DisplayApiPreference::Wgl(window)],
        target_vendor = "apple" => vec![DisplayApiPreference::Cgl],
        // GLX fails on a thread that has a current EGL context, as headless rendering leaves one.
        _ => vec![
            DisplayApiPreference::Egl,
            DisplayApiPreference::Glx(Box::new(winit::platform::x11::register_xlib_error_hook)),
        ],
    }
}

/// Orders configurations, best first. The window only receives a copy of the canvas, so it needs nothing but colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ConfigRank {
    lacks_opengl: bool,
    /// On Windows, such a configuration gives Microsoft's OpenGL 1.1.
    lacks_acceleration: bool,
    sample_count: u8,
    is_not_rgb8: bool,
    supports_transparency: Option<bool>,
    depth_size: u8,
}

impl ConfigRank {
    fn new(config: &Config) -> Self {
        Self {
            lacks_opengl: !config.api().contains(Api::OPENGL),
            lacks_acceleration: !config.hardware_accelerated(),
            sample_count: config.num_samples(),
            is_not_rgb8: config.color_buffer_type() != Some(ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 }),
            supports_transparency: config.supports_transparency(),
            depth_size: config.depth_size(),
        }
    }
}

fn select_config<C>(configs: impl Iterator<Item = C>, rank_config: impl Fn(&C) -> ConfigRank) -> Result<C> {
    configs.min_by_key(rank_config).ok_or_else(|| create_start_error("the driver has no configuration for a window"))
}

fn get_raw_handle(window: &Window) -> Result<RawWindowHandle> {
    Ok(window.window_handle().map_err(create_start_error)?.as_raw())
}

impl GlContext {
    /// Creates a window and a context that draws to it. `create_window` receives the configuration whose visual the
    /// window must have, except on Windows, where the window has to exist first.
    pub fn new_windowed(
        display: RawDisplayHandle,
        create_window: impl Fn(Option<&Config>) -> Result<Window>,
    ) -> Result<(Rc<Window>, Self)> {
        let early_window = cfg!(windows).then(|| create_window(None).map(Rc::new)).transpose()?;
        let early_handle = early_window.as_deref().map(get_raw_handle).transpose()?;
        let result = find_first_success(list_platform_apis(early_handle), |api| {
            let mut template = ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
            if let Some(handle) = early_handle {
                template = template.compatible_with_native_window(handle);
            } else if !cfg!(target_vendor = "apple") {
                // An X11 screen may have 16 bits per pixel.
                template = template.with_buffer_type(ColorBufferType::Rgb { r_size: 1, g_size: 1, b_size: 1 });
            }
            // SAFETY: the event loop keeps the native display alive, and `early_window` the handle.
            let display = unsafe { glutin::display::Display::new(display, api) }.map_err(create_start_error)?;
            // SAFETY: as above.
            let configs = unsafe { display.find_configs(template.build()) }.map_err(create_start_error)?;
            let config = select_config(configs, ConfigRank::new)?;
            let window = early_window.clone().map_or_else(|| create_window(Some(&config)).map(Rc::new), Ok)?;
            Ok((window.clone(), Self::from_window(&config, window)?))
        });
        result.expect("every platform has an API")
    }

    fn from_window(config: &Config, window: Rc<Window>) -> Result<Self> {
        let handle = get_raw_handle(&window)?;
        let context = create_context(config, Some(handle)).map_err(create_start_error)?;
        let [width, height] =
            <[u32; 2]>::from(window.inner_size()).map(|extent| extent.try_into().unwrap_or(NonZeroU32::MIN));
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().build(handle, width, height);
        // SAFETY: the backend keeps the window alive as long as the surface.
        let surface =
            unsafe { config.display().create_window_surface(config, &attributes) }.map_err(create_start_error)?;
        Self::new(GlutinBackend::new(context, Some((surface, window)), (width.get(), height.get())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accelerated_config_beats_a_smaller_one() {
        let generic = ConfigRank { lacks_acceleration: true, ..ConfigRank::default() };
        let accelerated = ConfigRank { sample_count: 2, depth_size: 24, ..ConfigRank::default() };
        assert_eq!(select_config([generic, accelerated].into_iter(), |rank| *rank).unwrap(), accelerated);
    }

    #[test]
    fn an_empty_config_list_is_an_error() {
        let error = select_config(std::iter::empty::<ConfigRank>(), |rank| *rank).unwrap_err();
        assert!(error.to_string().contains("no configuration"), "{error}");
    }
}
