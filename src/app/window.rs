//! The windowed run loop.
//!
//! Only mobile platforms suspend an application, so the window exists from the first `resumed` until it is closed.

use std::rc::Rc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::{Fullscreen, Window, WindowId};

use super::cursor::Cursor;
use super::frame_limiter::FrameLimiter;
use super::{App, Graphics, Settings, platform};
use crate::diagnostic::{Error, GraphicsError, Result};
use crate::gpu::GlContext;
use crate::input::Event;
use crate::math::Vec2;

/// The time step is clamped to this many seconds, so that a stall, such as a breakpoint, does not cause a jump.
const MAX_TIME_STEP: f32 = 0.25;
/// The interval between updates while the window is minimized or occluded.
const HIDDEN_UPDATE_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for the window system to destroy a window.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(250);

pub(super) fn run_event_loop(app: &mut App, update: &mut dyn FnMut(&mut App) -> Result<()>) -> Result<()> {
    platform::with_event_loop(|event_loop| {
        let mut handler = EventHandler { app, update, window_state: WindowState::Starting, result: Ok(()) };
        let loop_result = event_loop.run_app_on_demand(&mut handler);
        handler
            .result
            .and(loop_result.map_err(|cause| Error::from(GraphicsError::from_operation("run the event loop", cause))))
    })
}

/// The window state from the latest events. Querying X11 instead costs a round trip, and panics on a destroyed window.
struct Visibility {
    size: PhysicalSize<u32>,
    occluded: bool,
}

impl Visibility {
    fn handle_event(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::Resized(size) => self.size = size,
            WindowEvent::Occluded(occluded) => self.occluded = occluded,
            _ => {}
        }
    }

    /// Returns the size in pixels, or `None` if the window is occluded or has zero size, as when minimized on Windows.
    fn get_drawable_size(&self) -> Option<[u32; 2]> {
        Some(self.size.into()).filter(|size: &[u32; 2]| !self.occluded && !size.contains(&0))
    }
}

/// An open window and its frame timing.
struct OpenWindow {
    window: Rc<Window>,
    visibility: Visibility,
    cursor: Cursor,
    /// The settings last applied to the window.
    applied_settings: Settings,
    last_frame_time: Option<Instant>,
    /// Present if vsync is requested and the driver rejected it.
    frame_limiter: Option<FrameLimiter>,
}

impl OpenWindow {
    fn new(event_loop: &ActiveEventLoop, app: &mut App) -> Result<Self> {
        let settings = &app.settings;
        let attributes =
            Window::default_attributes().with_title(&settings.title).with_inner_size(get_logical_size(settings));
        app.graphics = None;
        let (window, context) = platform::open_window(event_loop, attributes)?;
        let frame_limiter = apply_vsync(&context, &window, settings.vsync);
        app.graphics = Some(Graphics::new(context)?);
        let applied_settings = Settings { fullscreen: false, ..settings.clone() };
        let visibility = Visibility { size: window.inner_size(), occluded: false };
        Ok(Self {
            window,
            visibility,
            cursor: Cursor::default(),
            applied_settings,
            last_frame_time: None,
            frame_limiter,
        })
    }

    fn run_frame(&mut self, app: &mut App, update: &mut dyn FnMut(&mut App) -> Result<()>) -> Result<()> {
        let drawable_size = self.visibility.get_drawable_size();
        if let Some(drawable_size) = drawable_size {
            app.acquire_graphics()?.resize_window(drawable_size);
            app.scale_factor = self.window.scale_factor() as f32;
        }
        let now = Instant::now();
        if let Some(limiter) = &mut self.frame_limiter {
            limiter.begin_frame(now);
        }
        let previous_time = self.last_frame_time.replace(now);
        #[cfg(feature = "gamepad")]
        app.gamepads.poll_devices();
        app.step(previous_time.map_or(0.0, |time| (now - time).as_secs_f32().min(MAX_TIME_STEP)));
        app.take_timer_error()?;
        update(app)?;
        self.apply_settings(app)?;
        self.cursor.update(&self.window, app);
        if drawable_size.is_none() {
            app.clear_input_events();
            return Ok(());
        }
        // A draw error has been logged and is shown in the frame. It is fatal only if the context is no longer usable.
        let draw_result = app.draw_frame_with(app.settings.deferred_loading);
        if matches!(draw_result, Err(Error::Graphics(GraphicsError::ContextLost | GraphicsError::OutOfMemory))) {
            return draw_result;
        }
        app.hud.draw_error = draw_result.clone().err();
        // On Wayland this throttles the next frame to the compositor's frame callback.
        if self.applied_settings.vsync {
            self.window.pre_present_notify();
        }
        app.acquire_graphics()?.present().map_err(|error| draw_result.err().unwrap_or(error))
    }

    /// Applies the settings that have changed to the window.
    fn apply_settings(&mut self, app: &mut App) -> Result<()> {
        if app.settings == self.applied_settings {
            return Ok(());
        }
        let old_settings = std::mem::replace(&mut self.applied_settings, app.settings.clone());
        let new_settings = &self.applied_settings;
        if new_settings.title != old_settings.title {
            self.window.set_title(&new_settings.title);
        }
        if new_settings.size != old_settings.size {
            // If the resize is synchronous, as on Wayland, the new size is returned and no event is sent.
            let resized = self.window.request_inner_size(get_logical_size(new_settings));
            self.visibility.size = resized.unwrap_or(self.visibility.size);
        }
        if new_settings.fullscreen != old_settings.fullscreen {
            self.window.set_fullscreen(new_settings.fullscreen.then_some(Fullscreen::Borderless(None)));
        }
        if new_settings.vsync != old_settings.vsync {
            self.frame_limiter = apply_vsync(&app.acquire_graphics()?.context, &self.window, new_settings.vsync);
        }
        Ok(())
    }

    fn handle_event(&mut self, app: &mut App, event: &WindowEvent) {
        self.visibility.handle_event(event);
        match event {
            WindowEvent::Focused(true) => self.cursor.apply_grab(&self.window),
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => {
                self.applied_settings.size = size.to_logical::<u32>(self.window.scale_factor()).into();
                app.settings.size = self.applied_settings.size;
            }
            // While grabbed, motion comes from device events. Clear the position, which would be stale afterwards.
            WindowEvent::CursorMoved { .. } if self.applied_settings.grab_pointer => app.input.push(Event::PointerLeft),
            other => app.input.push_window_event(other),
        }
    }
}

/// Returns a limiter if `vsync` is true and the driver rejects it.
fn apply_vsync(context: &GlContext, window: &Window, vsync: bool) -> Option<FrameLimiter> {
    let needs_limiter = !context.set_vsync(vsync) && vsync;
    let get_refresh_rate = || window.current_monitor()?.refresh_rate_millihertz();
    needs_limiter.then(|| FrameLimiter::new(get_refresh_rate(), Instant::now()))
}

fn get_logical_size(settings: &Settings) -> LogicalSize<u32> {
    // Window systems store sizes in 16 bits, and reject 0.
    settings.size.map(|extent| extent.clamp(1, 1 << 14)).into()
}

enum WindowState {
    Starting,
    Open(OpenWindow),
    /// A dropped window is destroyed only while the event loop runs, so the loop continues until this deadline at most.
    Closing(Instant),
}

struct EventHandler<'a> {
    app: &'a mut App,
    update: &'a mut dyn FnMut(&mut App) -> Result<()>,
    window_state: WindowState,
    result: Result<()>,
}

impl EventHandler<'_> {
    fn run_frame(&mut self) {
        let WindowState::Open(open_window) = &mut self.window_state else { return };
        self.result = open_window.run_frame(self.app, self.update);
        if self.result.is_err() || self.app.quit_requested {
            self.close_window();
        }
    }

    fn close_window(&mut self) {
        self.app.graphics = None;
        self.app.scale_factor = 1.0;
        // No release events will arrive for the keys that are held now.
        self.app.input.push(Event::FocusLost);
        self.window_state = WindowState::Closing(Instant::now() + CLOSE_TIMEOUT);
    }
}

impl ApplicationHandler for EventHandler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if matches!(self.window_state, WindowState::Starting) {
            match OpenWindow::new(event_loop, self.app) {
                Ok(open_window) => self.window_state = WindowState::Open(open_window),
                Err(error) => {
                    self.result = Err(error);
                    self.close_window();
                }
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        match (&mut self.window_state, event) {
            (WindowState::Closing(_), WindowEvent::Destroyed) => event_loop.exit(),
            // Events with other ids belong to hidden windows or to windows of earlier runs.
            (WindowState::Open(open_window), event) if id == open_window.window.id() => match event {
                WindowEvent::CloseRequested | WindowEvent::Destroyed => self.close_window(),
                WindowEvent::RedrawRequested => self.run_frame(),
                other => open_window.handle_event(self.app, &other),
            },
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, WindowState::Open(open_window)) =
            (event, &self.window_state)
            && open_window.applied_settings.grab_pointer
        {
            self.app.input.push(Event::MouseMotion(Vec2::new(x as f32, y as f32)));
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match &self.window_state {
            WindowState::Starting => {}
            WindowState::Open(open_window) if open_window.visibility.get_drawable_size().is_some() => {
                if let Some(limiter) =
                    open_window.frame_limiter.as_ref().filter(|limiter| Instant::now() < limiter.deadline)
                {
                    event_loop.set_control_flow(ControlFlow::WaitUntil(limiter.deadline));
                } else {
                    event_loop.set_control_flow(ControlFlow::Wait);
                    open_window.window.request_redraw();
                }
            }
            // A minimized window gets no redraw events and no vsync, so a timer paces its updates.
            WindowState::Open(open_window) => {
                event_loop.set_control_flow(ControlFlow::wait_duration(HIDDEN_UPDATE_INTERVAL));
                if open_window.last_frame_time.is_none_or(|last_time| last_time.elapsed() >= HIDDEN_UPDATE_INTERVAL) {
                    self.run_frame();
                }
            }
            WindowState::Closing(deadline) if Instant::now() < *deadline => {
                event_loop.set_control_flow(ControlFlow::WaitUntil(*deadline))
            }
            WindowState::Closing(_) => event_loop.exit(),
        }
    }

    /// The platform can also end the loop, as the Quit command of macOS does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if matches!(self.window_state, WindowState::Open(_)) {
            self.close_window();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The window tests run on X11, which has no zero-sized windows, so this is a unit test.
    #[test]
    fn zero_sized_or_occluded_window_is_not_drawn() {
        let mut visibility = Visibility { size: [4, 3].into(), occluded: false };
        let mut get_size_after = |event| {
            visibility.handle_event(&event);
            visibility.get_drawable_size()
        };
        assert_eq!(get_size_after(WindowEvent::Resized([0, 0].into())), None);
        assert_eq!(get_size_after(WindowEvent::Resized([5, 0].into())), None);
        assert_eq!(get_size_after(WindowEvent::Resized([5, 2].into())), Some([5, 2]));
        assert_eq!(get_size_after(WindowEvent::Occluded(true)), None);
        assert_eq!(get_size_after(WindowEvent::Occluded(false)), Some([5, 2]));
    }
}
