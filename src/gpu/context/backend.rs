//! glium's view of a glutin context.

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, CString, c_void};
use std::num::NonZeroU32;
use std::rc::Rc;

use glium::SwapBuffersError;
use glium::backend::Backend;
use glutin::config::Config;
use glutin::context::{
    ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, PossiblyCurrentContext, Robustness, Version,
};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, WindowSurface};
use winit::raw_window_handle::RawWindowHandle;
use winit::window::Window;

use super::interposed::{DriverFunctions, find_replacement};
use crate::gpu::quirks;

/// A driver may have a flag for each kind of error, and a lost context may report one for ever.
const MAX_ERROR_FLAGS: usize = 8;

thread_local! {
    /// The backend whose context is current. Querying glutin instead would double the cost of a draw call.
    /// A switch to a foreign context is only detected by `GlContext::make_current`.
    static CURRENT_BACKEND: Cell<*const GlutinBackend> = const { Cell::new(std::ptr::null()) };
}

/// Creates an OpenGL 3.3 core context, which reports a reset of the GPU if the driver can. If the driver has no such
/// version, creates a legacy context, whose version string the error message needs.
pub(super) fn create_context(
    config: &Config,
    window: Option<RawWindowHandle>,
) -> glutin::error::Result<NotCurrentContext> {
    let try_attributes = |version, profile, robustness| {
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(version)))
            .with_profile(profile)
            .with_robustness(robustness)
            .with_debug(cfg!(debug_assertions))
            .build(window);
        // SAFETY: the backend keeps the window, if there is one, alive as long as the context.
        unsafe { config.display().create_context(config, &attributes) }
    };
    try_attributes(Version::new(3, 3), GlProfile::Core, Robustness::RobustLoseContextOnReset)
        .or_else(|_| try_attributes(Version::new(3, 3), GlProfile::Core, Robustness::NotRobust))
        .or_else(|error| {
            try_attributes(Version::new(1, 0), GlProfile::Compatibility, Robustness::NotRobust).map_err(|_| error)
        })
}

/// The fields drop in this order, the window last.
pub(super) struct GlutinBackend {
    pub context: PossiblyCurrentContext,
    pub surface: Option<(Surface<WindowSurface>, Rc<Window>)>,
    size: Cell<(u32, u32)>,
    /// Loaded when the context is first current, as WGL requires.
    driver_functions: OnceCell<DriverFunctions>,
    /// The error of the last swap. glium's error type cannot carry it.
    pub swap_error: Cell<Option<glutin::error::Error>>,
}

impl GlutinBackend {
    pub fn new(
        context: NotCurrentContext,
        surface: Option<(Surface<WindowSurface>, Rc<Window>)>,
        size: (u32, u32),
    ) -> Self {
        Self {
            context: context.treat_as_possibly_current(),
            surface,
            size: Cell::new(size),
            driver_functions: OnceCell::new(),
            swap_error: Cell::new(None),
        }
    }

    pub fn activate_context(&self) -> glutin::error::Result<()> {
        match (&self.surface, &self.context) {
            (Some((surface, _)), context) => context.make_current(surface)?,
            #[cfg(all(unix, not(target_vendor = "apple")))]
            (None, PossiblyCurrentContext::Egl(context)) => context.make_current_surfaceless()?,
            (None, _) => return Err(glutin::error::ErrorKind::NotSupported("a context without a surface").into()),
        }
        CURRENT_BACKEND.set(self);
        self.get_driver_functions().install();
        Ok(())
    }

    /// The context must be current.
    fn get_driver_functions(&self) -> &DriverFunctions {
        // SAFETY: the functions come from the context's own display.
        let load = || unsafe { DriverFunctions::load(|name| self.context.display().get_proc_address(name)) };
        self.driver_functions.get_or_init(load)
    }

    /// Returns the OpenGL function `name`, its replacement, or null.
    pub fn load_function(&self, name: &CStr) -> *const c_void {
        find_replacement(name).unwrap_or_else(|| self.context.display().get_proc_address(name))
    }

    /// Calls `glGetString`. The context must be current.
    pub fn query_string(&self, name: u32) -> String {
        // SAFETY: the function is that of the current context, and returns null or a terminated string.
        unsafe {
            let string = self.get_driver_functions().get_string.map(|get_string| get_string(name));
            let string = string.filter(|string| !string.is_null()).map(|string| CStr::from_ptr(string.cast()));
            string.unwrap_or_default().to_string_lossy().into_owned()
        }
    }

    /// Clears the driver's error flags, and returns the greatest code, which is the most severe. The context must be
    /// current.
    pub fn take_error_code(&self) -> Option<u32> {
        let get_error = self.get_driver_functions().get_error?;
        // SAFETY: the function is that of the current context.
        let codes = std::iter::repeat_with(|| unsafe { get_error() });
        codes.take(MAX_ERROR_FLAGS).take_while(|&code| code != glow::NO_ERROR).max()
    }
}

impl Drop for GlutinBackend {
    fn drop(&mut self) {
        if self.is_current() {
            CURRENT_BACKEND.set(std::ptr::null());
            // A context that is still current is not destroyed until it is released.
            _ = self.context.make_not_current_in_place();
        }
    }
}

// SAFETY: `is_current` is true only after `activate_context` succeeded for this backend and for no other one since, and
// function pointers come from the context's own display. The backend stays at one address, inside an `Rc`.
unsafe impl Backend for GlutinBackend {
    fn swap_buffers(&self) -> Result<(), SwapBuffersError> {
        self.swap_error.set(self.surface.as_ref().and_then(|(surface, _)| surface.swap_buffers(&self.context).err()));
        Ok(())
    }

    unsafe fn get_proc_address(&self, symbol: &str) -> *const c_void {
        let symbol = quirks::substitute_function_name(symbol);
        CString::new(symbol).map_or(std::ptr::null(), |symbol| self.load_function(&symbol))
    }

    fn get_framebuffer_dimensions(&self) -> (u32, u32) {
        self.size.get()
    }

    fn resize(&self, (width, height): (u32, u32)) {
        if let (Some((surface, _)), Some(surface_width), Some(surface_height)) =
            (&self.surface, NonZeroU32::new(width), NonZeroU32::new(height))
            && self.size.get() != (width, height)
        {
            self.size.set((width, height));
            surface.resize(&self.context, surface_width, surface_height);
        }
    }

    fn is_current(&self) -> bool {
        CURRENT_BACKEND.get() == std::ptr::from_ref(self)
    }

    unsafe fn make_current(&self) {
        if let Err(error) = self.activate_context() {
            log::error!("cannot make the OpenGL context current: {error}");
        }
    }
}
