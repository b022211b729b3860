//! The window system: the process's event loop, and the creation of windows with OpenGL contexts.

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;

use glutin_winit::finalize_window;
use winit::error::EventLoopError;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Window, WindowAttributes};

use crate::diagnostic::{Error, GraphicsError, Result};
use crate::gpu::GlContext;

/// Whether the window system is X11 or Wayland.
const IS_X11_OR_WAYLAND: bool = cfg!(all(unix, not(target_vendor = "apple")));

fn create_window_error(cause: impl Display) -> Error {
    GraphicsError::from_operation("open a window", cause).into()
}

/// Calls `callback` with the event loop. winit allows one attempt per process to create it, on one thread.
pub(super) fn with_event_loop<T>(callback: impl FnOnce(&mut EventLoop<()>) -> Result<T>) -> Result<T> {
    thread_local!(static EVENT_LOOP: Cell<Option<EventLoop<()>>> = const { Cell::new(None) });
    let mut event_loop = EVENT_LOOP.take().map_or_else(create_event_loop, Ok)?;
    let result = callback(&mut event_loop);
    EVENT_LOOP.set(Some(event_loop));
    result
}

fn create_event_loop() -> Result<EventLoop<()>> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let hint = "Set AILURUS_SCREENSHOT=out.png to draw to a file instead";
    if IS_X11_OR_WAYLAND && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err(create_window_error(format_args!("no display was found. {hint}")));
    }
    #[cfg(target_os = "macos")]
    objc2::MainThreadMarker::new().ok_or_else(|| create_window_error("macOS allows it only on the main thread"))?;

    let mut builder = EventLoop::builder();
    // The X11 setting also applies to Wayland.
    #[cfg(all(unix, not(target_vendor = "apple")))]
    winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
    #[cfg(windows)]
    winit::platform::windows::EventLoopBuilderExtWindows::with_any_thread(&mut builder, true);
    builder.build().map_err(|cause| match cause {
        EventLoopError::RecreationAttempt => create_window_error(
            "a process has only one event loop, and it is running, belongs to another thread or has failed",
        ),
        cause => create_window_error(format_args!("{cause}. {hint}")),
    })
}

/// Creates a window and its context.
pub(super) fn open_window(
    event_loop: &ActiveEventLoop,
    attributes: WindowAttributes,
) -> Result<(Rc<Window>, GlContext)> {
    GlContext::new_windowed(event_loop.display_handle().map_err(create_window_error)?.as_raw(), |config| {
        let result = match config {
            Some(config) => finalize_window(event_loop, attributes.clone(), config),
            None => event_loop.create_window(attributes.clone()),
        };
        result.map_err(create_window_error)
    })
}

/// Creates a context on a hidden window.
#[expect(deprecated, reason = "winit's replacement needs a running event loop")]
pub(super) fn create_hidden_context() -> Result<GlContext> {
    with_event_loop(|event_loop| {
        let display = event_loop.display_handle().map_err(create_window_error)?.as_raw();
        let (_window, context) = GlContext::new_windowed(display, |config| {
            let attributes = Window::default_attributes().with_visible(false);
            let result = match config {
                Some(config) => finalize_window(&*event_loop, attributes, config),
                None => event_loop.create_window(attributes),
            };
            result.map_err(create_window_error)
        })?;
        Ok(context)
    })
}
