//! Creates contexts without a window or a display, on EGL devices.

use std::fmt::Display;
use std::sync::{LazyLock, OnceLock};

use glutin::api::egl;
use glutin::config::{Api, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::prelude::*;

use super::backend::{GlutinBackend, create_context};
use super::{GlContext, find_first_success};
use crate::diagnostic::{Error, Result};
use crate::gpu::device_selector::DeviceSelector;
use crate::gpu::error::create_operation_error;

/// Hardware first, and otherwise in the order of EGL. Initialising a device takes 25 ms, and its display must not be
/// terminated while other threads use it, so all are kept for the life of the process.
static DEVICES: LazyLock<Result<Vec<EglDevice>>> = LazyLock::new(|| {
    let create_error = |cause: &dyn Display| {
        let advice = "On Debian and Ubuntu, Mesa provides it: install libegl1, libegl-mesa0 and libgl1-mesa-dri";
        create_start_error(format_args!("{cause}. {advice}"))
    };
    let devices = egl::device::Device::query_devices().map_err(|cause| create_error(&cause))?;
    let mut devices: Vec<_> = devices.map(|device| EglDevice { device, config: OnceLock::new() }).collect();
    devices.sort_by_key(EglDevice::is_software);
    if devices.is_empty() { Err(create_error(&"EGL has no device")) } else { Ok(devices) }
});

fn create_start_error(cause: impl Display) -> Error {
    create_operation_error("start OpenGL", cause)
}

struct EglDevice {
    device: egl::device::Device,
    config: OnceLock<Result<Config>>,
}

impl EglDevice {
    fn is_software(&self) -> bool {
        self.device.extensions().contains("EGL_MESA_device_software")
    }

    fn find_config(&self) -> Result<Config> {
        // SAFETY: no native display is passed.
        let display = unsafe { egl::display::Display::with_device(&self.device, None) }.map_err(|cause| {
            create_start_error(format_args!(
                "an EGL device has no usable driver ({cause}). Mesa's is in libgl1-mesa-dri"
            ))
        })?;
        let template =
            ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).with_api(Api::OPENGL);
        // SAFETY: the template names no native window.
        let mut configs = unsafe { display.find_configs(template.build()) }.map_err(create_start_error)?;
        configs.next().map(Config::Egl).ok_or_else(|| create_start_error("the EGL device has no desktop OpenGL"))
    }

    fn create_context(&self) -> Result<GlContext> {
        let config = self.config.get_or_init(|| self.find_config()).as_ref().map_err(Error::clone)?;
        GlContext::new(GlutinBackend::new(create_context(config, None).map_err(create_start_error)?, None, (1, 1)))
    }
}

impl GlContext {
    /// Creates a context on the first device that `selector` accepts and that has OpenGL 3.3.
    pub fn new_headless(selector: &DeviceSelector) -> Result<Self> {
        let devices = DEVICES.as_ref().map_err(Error::clone)?;
        let create_mismatch_error = || {
            let names: String = Self::list_headless_devices().iter().map(|name| format!("\n  {name}")).collect();
            create_start_error(format_args!("no device matches `{selector}`. The devices are:{names}"))
        };
        let candidates = devices.iter().enumerate();
        let candidates = candidates.filter(|(index, device)| selector.accepts_device(*index, device.is_software()));
        let result = find_first_success(candidates, |(_, device)| {
            // Only a context can tell the device's name.
            let context = device.create_context()?;
            let is_accepted = selector.accepts_name(context.context.get_opengl_renderer_string());
            if is_accepted { Ok(context) } else { Err(Error::Invalid("the device has another name".into())) }
        });
        match result {
            Some(Err(_)) if matches!(selector, DeviceSelector::Name(_)) => Err(create_mismatch_error()),
            result => result.unwrap_or_else(|| Err(create_mismatch_error())),
        }
    }

    /// Describes each device: its index, and its name or why it cannot be used.
    fn list_headless_devices() -> Vec<String> {
        let describe_device = |(index, device): (usize, &EglDevice)| match device.create_context() {
            Ok(context) => format!("{index}: {}", context.context.get_opengl_renderer_string()),
            Err(error) => format!("{index}: {error}"),
        };
        DEVICES.iter().flatten().enumerate().map(describe_device).collect()
    }
}
