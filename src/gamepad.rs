//! Gamepads, read through [gilrs]: the held state, and the presses and releases of the current frame.

pub use gilrs::{Axis, Button};
use gilrs::{EventType, Gilrs};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::math::Vec2;

/// The number of gamepads that can be connected at once.
pub const MAX_GAMEPADS: usize = 16;

/// An event of one gamepad.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GamepadEvent {
    /// The gamepad was connected. This is its name.
    Connected(String),
    /// The gamepad was disconnected. Its buttons are released, and its axes return to 0.
    Disconnected,
    /// A button was pressed.
    ButtonDown(Button),
    /// A button was released.
    ButtonUp(Button),
    /// An analog button, such as a trigger, moved to this value from 0 to 1.
    ButtonMoved(Button, f32),
    /// An axis moved to this value from -1 to 1.
    AxisMoved(Axis, f32),
}

/// The state of one gamepad. While it is not connected, nothing is held and every axis is 0.
#[derive(Clone, Debug, Default)]
pub struct Gamepad {
    /// `None` while it is not connected.
    name: Option<String>,
    /// The device that has this index, or had it last.
    device_id: Option<usize>,
    events: Vec<GamepadEvent>,
    held_buttons: FxHashSet<Button>,
    button_values: FxHashMap<Button, f32>,
    axis_values: FxHashMap<Axis, f32>,
}

impl Gamepad {
    /// Whether the gamepad is connected.
    pub fn is_connected(&self) -> bool {
        self.name.is_some()
    }

    /// The name of the device, while it is connected.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// This frame's events, in order.
    pub fn events(&self) -> &[GamepadEvent] {
        &self.events
    }

    /// Whether `button` is held.
    pub fn held(&self, button: Button) -> bool {
        self.held_buttons.contains(&button)
    }

    /// Whether `button` was pressed in this frame.
    pub fn pressed(&self, button: Button) -> bool {
        self.events.contains(&GamepadEvent::ButtonDown(button))
    }

    /// Whether `button` was released in this frame.
    pub fn released(&self, button: Button) -> bool {
        self.events.contains(&GamepadEvent::ButtonUp(button))
    }

    /// How far `button` is pressed, from 0 to 1.
    pub fn button_value(&self, button: Button) -> f32 {
        self.button_values.get(&button).copied().unwrap_or_else(|| self.held(button).into())
    }

    /// The value of `axis`, from -1 to 1. It is 0 inside the device's dead zone.
    pub fn axis(&self, axis: Axis) -> f32 {
        self.axis_values.get(&axis).copied().unwrap_or(0.0)
    }

    /// The position of the left stick, with x to the right and y up. Its length is at most 1.
    pub fn left_stick(&self) -> Vec2 {
        self.get_stick(Axis::LeftStickX, Axis::LeftStickY)
    }

    /// The position of the right stick, as for [`left_stick`](Self::left_stick).
    pub fn right_stick(&self) -> Vec2 {
        self.get_stick(Axis::RightStickX, Axis::RightStickY)
    }

    fn get_stick(&self, x_axis: Axis, y_axis: Axis) -> Vec2 {
        let position = Vec2::new(self.axis(x_axis), self.axis(y_axis));
        position / position.x.hypot(position.y).max(1.0)
    }

    fn apply_event(&mut self, event: GamepadEvent) {
        if let GamepadEvent::ButtonMoved(_, value) | GamepadEvent::AxisMoved(_, value) = event
            && value.is_nan()
        {
            return;
        }
        self.name.get_or_insert_default();
        match event {
            GamepadEvent::ButtonDown(button) if self.held(button) => return,
            GamepadEvent::ButtonUp(button) if !self.held(button) => return,
            GamepadEvent::ButtonDown(button) => _ = self.held_buttons.insert(button),
            GamepadEvent::ButtonUp(button) => _ = self.held_buttons.remove(&button),
            GamepadEvent::ButtonMoved(button, value) => _ = self.button_values.insert(button, value.clamp(0.0, 1.0)),
            GamepadEvent::AxisMoved(axis, value) => _ = self.axis_values.insert(axis, value.clamp(-1.0, 1.0)),
            GamepadEvent::Connected(ref name) => self.name = Some(name.clone()),
            GamepadEvent::Disconnected => {
                self.name = None;
                self.events.extend(self.held_buttons.drain().map(GamepadEvent::ButtonUp));
                self.button_values.clear();
                self.axis_values.clear();
            }
        }
        self.events.push(event);
    }
}

/// All gamepads, by index. A window supplies the events; a headless test calls [`push`](Self::push).
///
/// ```
/// use ailurus::gamepad::{Button, GamepadEvent};
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Jump");
/// app.gamepads.push(0, GamepadEvent::ButtonDown(Button::South));
/// assert!(app.gamepads.get(0).pressed(Button::South) && !app.gamepads.get(1).is_connected());
/// ```
#[derive(Debug, Default)]
pub struct Gamepads {
    gamepads: Vec<Gamepad>,
    /// What [`get`](Self::get) returns for an index that was never used.
    absent_gamepad: Gamepad,
    backend: Option<Gilrs>,
    has_opened_backend: bool,
}

impl Gamepads {
    /// Returns the gamepad at `index`, connected or not. A device keeps its index while it is connected.
    pub fn get(&self, index: usize) -> &Gamepad {
        self.gamepads.get(index).unwrap_or(&self.absent_gamepad)
    }

    /// Iterates over the connected gamepads, with their indices.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Gamepad)> {
        self.gamepads.iter().enumerate().filter(|(_, gamepad)| gamepad.is_connected())
    }

    /// Adds `event` to the current frame of the gamepad at `index`, which any event but `Disconnected` connects. An
    /// `index` of [`MAX_GAMEPADS`] or more is ignored, and so is a value that is NaN.
    pub fn push(&mut self, index: usize, event: GamepadEvent) {
        if index < MAX_GAMEPADS {
            self.gamepads.resize_with(self.gamepads.len().max(index + 1), Gamepad::default);
            self.gamepads[index].apply_event(event);
        }
    }

    /// Adds an `event` of the gilrs device with `device_id` and `name`, for a program that has its own `Gilrs`. A device
    /// gets its previous index if no other has taken it, and otherwise the lowest free one.
    pub fn push_device_event(&mut self, device_id: usize, name: &str, event: EventType) {
        let event = match event {
            EventType::Connected => GamepadEvent::Connected(name.into()),
            EventType::Disconnected => GamepadEvent::Disconnected,
            EventType::ButtonPressed(button, _) => GamepadEvent::ButtonDown(button),
            EventType::ButtonReleased(button, _) => GamepadEvent::ButtonUp(button),
            EventType::ButtonChanged(button, value, _) => GamepadEvent::ButtonMoved(button, value),
            EventType::AxisChanged(axis, value, _) => GamepadEvent::AxisMoved(axis, value),
            _ => return,
        };
        let previous_index = self.gamepads.iter().position(|gamepad| gamepad.device_id == Some(device_id));
        let find_free_index = || (0..MAX_GAMEPADS).find(|&index| !self.get(index).is_connected());
        if let Some(index) = previous_index.or_else(find_free_index) {
            self.push(index, event);
            self.gamepads[index].device_id = Some(device_id);
        }
    }

    /// Adds the events that the devices have reported. An [`App`](crate::App) calls this before each frame of a window.
    ///
    /// The first call logs a warning if there is no gamepad. One can still be connected later.
    pub fn poll_devices(&mut self) {
        if !std::mem::replace(&mut self.has_opened_backend, true) {
            self.open_backend();
        }
        let Some(mut backend) = self.backend.take() else { return };
        while let Some(gilrs::Event { id, event, .. }) = backend.next_event() {
            self.push_device_event(id.into(), backend.gamepad(id).name(), event);
        }
        self.backend = Some(backend);
    }

    fn open_backend(&mut self) {
        let backend = match Gilrs::new() {
            Ok(backend) => backend,
            Err(error) => return log::warn!("gamepads are unavailable: {error}"),
        };
        if backend.gamepads().next().is_none() {
            log::warn!("no gamepad is connected");
        }
        for (id, device) in backend.gamepads() {
            self.push_device_event(id.into(), device.name(), EventType::Connected);
        }
        self.backend = Some(backend);
    }

    /// Clears the current frame's events and keeps the held state. [`App`](crate::App) calls this after each frame.
    pub fn next_frame(&mut self) {
        self.gamepads.iter_mut().for_each(|gamepad| gamepad.events.clear());
    }
}
