//! Keyboard and mouse input: the held state, and the events of the current frame.

#[cfg(feature = "gui")]
mod capture;
mod event;

use cgmath::{Array, Zero};
use rustc_hash::{FxHashMap, FxHashSet};

#[cfg(feature = "gui")]
pub(crate) use self::capture::{InputCapture, KeyCapture};
pub use self::event::{Event, Key, MouseButton};
use crate::math::Vec2;

/// The keyboard and mouse state. A window supplies the events; a headless test calls [`push`](Self::push).
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut input = Input::default();
/// input.push(Event::KeyDown(Key::Space));
/// assert!(input.pressed(Key::Space) && input.held(Key::Space));
///
/// input.next_frame();
/// assert!(!input.pressed(Key::Space) && input.held(Key::Space));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Input {
    events: Vec<Event>,
    held_keys: FxHashSet<Key>,
    held_buttons: FxHashSet<MouseButton>,
    pointer: Option<Vec2>,
    mouse_delta: [f32; 2],
    /// For each button, the part of `mouse_delta` during which it was held.
    drag_deltas: FxHashMap<MouseButton, Vec2>,
    /// `None` unless a GUI is shown.
    #[cfg(feature = "gui")]
    capture: Option<Box<InputCapture>>,
}

impl Input {
    /// Adds `event` to the current frame. A press of a held key becomes a repeat. A release of a key or button that is
    /// not held is ignored, and so is a motion that is not finite. An event that a GUI consumes is not added.
    pub fn push(&mut self, event: Event) {
        if let Event::PointerMoved(vector) | Event::MouseMotion(vector) | Event::Wheel(vector) = event
            && !vector.is_finite()
        {
            return;
        }
        #[cfg(feature = "gui")]
        if let Some(capture) = &mut self.capture {
            let is_consumed = capture.route_event(&event, !self.held_buttons.is_empty());
            match event {
                _ if is_consumed => {}
                Event::PointerMoved(_) => self.update_captured_pointer(),
                Event::ButtonUp(_) => {
                    self.apply_event(event);
                    self.update_captured_pointer();
                }
                _ => self.apply_event(event),
            }
            return;
        }
        self.apply_event(event);
    }

    /// Moves the pointer to `position` without adding to the mouse motion.
    pub(crate) fn warp_pointer(&mut self, position: Vec2) {
        self.pointer = None;
        self.push(Event::PointerMoved(position));
    }

    fn apply_event(&mut self, mut event: Event) {
        match event {
            Event::PointerLeft if self.pointer.is_none() => return,
            Event::KeyDown(key) if self.held(key) => event = Event::KeyRepeat(key),
            Event::KeyUp(key) if !self.held(key) => return,
            Event::ButtonDown(button) if self.button_held(button) => return,
            Event::ButtonUp(button) if !self.button_held(button) => return,
            Event::KeyDown(key) => _ = self.held_keys.insert(key),
            Event::KeyUp(key) => _ = self.held_keys.remove(&key),
            Event::ButtonDown(button) => _ = self.held_buttons.insert(button),
            Event::ButtonUp(button) => _ = self.held_buttons.remove(&button),
            Event::PointerMoved(position) => {
                let previous_position = self.pointer.replace(position).unwrap_or(position);
                self.add_motion(position - previous_position);
            }
            Event::MouseMotion(delta) => self.add_motion(delta),
            Event::PointerLeft => self.pointer = None,
            Event::FocusLost => {
                self.events.extend(self.held_keys.drain().map(Event::KeyUp));
                self.events.extend(self.held_buttons.drain().map(Event::ButtonUp));
            }
            _ => {}
        }
        self.events.push(event);
    }

    fn add_motion(&mut self, delta: Vec2) {
        self.mouse_delta = (self.mouse_delta() + delta).into();
        for &button in &self.held_buttons {
            *self.drag_deltas.entry(button).or_insert(Vec2::zero()) += delta;
        }
    }

    /// Clears the current frame's events and keeps the held state. [`App`](crate::App) calls this after each frame.
    pub fn next_frame(&mut self) {
        self.events.clear();
        self.mouse_delta = [0.0; 2];
        self.drag_deltas.clear();
    }

    /// This frame's events, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Whether `key` is held.
    pub fn held(&self, key: Key) -> bool {
        self.held_keys.contains(&key)
    }

    /// Whether `key` was pressed in this frame.
    pub fn pressed(&self, key: Key) -> bool {
        self.events.contains(&Event::KeyDown(key))
    }

    /// Whether `key` was pressed or auto-repeated in this frame. Use it for text editing and list navigation.
    pub fn repeated(&self, key: Key) -> bool {
        self.pressed(key) || self.events.contains(&Event::KeyRepeat(key))
    }

    /// Whether `key` was released in this frame.
    pub fn released(&self, key: Key) -> bool {
        self.events.contains(&Event::KeyUp(key))
    }

    /// 1 while only `positive` is held, -1 while only `negative` is, and otherwise 0.
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// Whether `button` is held.
    pub fn button_held(&self, button: MouseButton) -> bool {
        self.held_buttons.contains(&button)
    }

    /// Whether `button` was pressed in this frame.
    pub fn button_pressed(&self, button: MouseButton) -> bool {
        self.events.contains(&Event::ButtonDown(button))
    }

    /// Whether `button` was released in this frame.
    pub fn button_released(&self, button: MouseButton) -> bool {
        self.events.contains(&Event::ButtonUp(button))
    }

    /// The pointer position in pixels from the top left, or `None` if it is outside the window or over a GUI.
    pub fn pointer(&self) -> Option<Vec2> {
        self.pointer
    }

    /// The mouse motion in this frame, with y downwards.
    pub fn mouse_delta(&self) -> Vec2 {
        self.mouse_delta.into()
    }

    /// The mouse motion in this frame while `button` was held. At any frame rate, it excludes the motion before the
    /// press and includes the motion up to the release.
    pub fn drag(&self, button: MouseButton) -> Vec2 {
        self.drag_deltas.get(&button).copied().unwrap_or(Vec2::zero())
    }

    /// Whether either Shift key is held.
    pub fn shift(&self) -> bool {
        self.held(Key::ShiftLeft) || self.held(Key::ShiftRight)
    }

    /// Whether either Control key is held.
    pub fn control(&self) -> bool {
        self.held(Key::ControlLeft) || self.held(Key::ControlRight)
    }

    /// The wheel motion in this frame, in lines.
    pub fn wheel(&self) -> Vec2 {
        self.events.iter().filter_map(|event| if let Event::Wheel(lines) = event { Some(lines) } else { None }).sum()
    }

    /// The characters typed in this frame.
    pub fn text(&self) -> impl Iterator<Item = char> {
        self.events.iter().filter_map(|event| if let Event::Text(character) = event { Some(*character) } else { None })
    }
}

#[cfg(feature = "gui")]
impl Input {
    /// Calls `edit` on the capture of the GUI. A new capture starts with the pointer and the events of this frame.
    pub(crate) fn edit_capture<R>(&mut self, edit: impl FnOnce(&mut InputCapture) -> R) -> R {
        let capture = self.capture.get_or_insert_with(|| {
            let mut capture = Box::<InputCapture>::default();
            capture.pointer = self.pointer;
            capture.queued_events.extend(self.pointer.map(Event::PointerMoved));
            capture.queued_events.extend_from_slice(&self.events);
            capture
        });
        let result = edit(capture);
        self.update_captured_pointer();
        result
    }

    /// Gives all input back to the application.
    pub(crate) fn release_capture(&mut self) {
        if let Some(capture) = self.capture.take() {
            self.pointer = capture.pointer;
        }
    }

    /// For the application, the pointer is outside the window while the GUI has it.
    fn update_captured_pointer(&mut self) {
        let Some(capture) = &self.capture else { return };
        let pointer = capture.pointer.filter(|_| !capture.has_pointer(!self.held_buttons.is_empty()));
        if pointer != self.pointer {
            self.apply_event(pointer.map_or(Event::PointerLeft, Event::PointerMoved));
        }
    }
}
