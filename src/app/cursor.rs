//! Applies the pointer's visibility, confinement, icon and position to the window.

use winit::dpi::PhysicalPosition;
use winit::window::{CursorGrabMode, CursorIcon, Window};

use super::App;
use crate::input::Event;

/// The state last applied to a window. The default is that of a new window.
#[derive(Default)]
pub(super) struct Cursor {
    is_grabbed: bool,
    is_confined: bool,
    is_hidden: bool,
    icon: CursorIcon,
    has_warp_failed: bool,
}

impl Cursor {
    /// Applies the state of `app` that has changed to `window`.
    pub fn update(&mut self, window: &Window, app: &mut App) {
        let settings = &app.settings;
        if (self.is_grabbed, self.is_confined) != (settings.grab_pointer, settings.confine_pointer) {
            (self.is_grabbed, self.is_confined) = (settings.grab_pointer, settings.confine_pointer);
            self.apply_grab(window);
        }
        if self.is_hidden != (settings.grab_pointer || settings.hide_pointer) {
            self.is_hidden ^= true;
            window.set_cursor_visible(!self.is_hidden);
        }
        if self.icon != app.cursor_icon {
            self.icon = app.cursor_icon;
            window.set_cursor(self.icon);
        }
        if let Some(position) = app.pointer_warp.take()
            && let Err(error) = window.set_cursor_position(PhysicalPosition::new(position.x, position.y))
        {
            // The next position that the window reports must not be measured from `position`.
            app.input.push(Event::PointerLeft);
            if !std::mem::replace(&mut self.has_warp_failed, true) {
                log::warn!("cannot move the pointer: {error}");
            }
        }
    }

    /// Call this also when `window` gains the focus, since window systems release the pointer when it loses it.
    pub fn apply_grab(&self, window: &Window) {
        let result = if self.is_grabbed {
            // Each platform supports at least one of the two modes.
            window.set_cursor_grab(CursorGrabMode::Locked).or_else(|_| window.set_cursor_grab(CursorGrabMode::Confined))
        } else {
            window.set_cursor_grab(if self.is_confined { CursorGrabMode::Confined } else { CursorGrabMode::None })
        };
        if let Err(error) = result {
            log::debug!("cannot grab the pointer: {error}");
        }
    }
}
