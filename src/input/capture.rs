//! Divides input between a GUI and the application.
//!
//! Each event is routed as it arrives, by the layout that the GUI last drew. So the result does not depend on whether
//! the application reads its input before or after it builds the GUI.

use rustc_hash::FxHashSet;

use super::event::{Event, Key, MouseButton};
use crate::math::Vec2;

/// The queue of a GUI that is no longer updated stops growing at this length.
const MAX_QUEUED_EVENTS: usize = 1 << 16;

/// The keys that a GUI consumes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum KeyCapture {
    #[default]
    None,
    /// A widget has the keyboard focus, and consumes the keys that operate it or move the focus.
    Navigation,
    /// A text field has the keyboard focus.
    All,
}

impl KeyCapture {
    fn includes(self, key: Key) -> bool {
        use Key::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Enter, Escape, NumpadEnter, Space, Tab};
        let is_navigation_key =
            matches!(key, ArrowDown | ArrowLeft | ArrowRight | ArrowUp | Enter | Escape | NumpadEnter | Space | Tab);
        self == Self::All || self == Self::Navigation && is_navigation_key
    }
}

/// What a GUI consumes, and the events that it has yet to process.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputCapture {
    /// The minimum and maximum corners of each rectangle that the GUI covers, in pixels.
    pub regions: Vec<[Vec2; 2]>,
    pub keys: KeyCapture,
    /// All events since the GUI's last frame, consumed or not.
    pub queued_events: Vec<Event>,
    /// The pointer position, even over the GUI.
    pub pointer: Option<Vec2>,
    /// The held keys and buttons whose press the GUI consumed.
    consumed_keys: FxHashSet<Key>,
    consumed_buttons: FxHashSet<MouseButton>,
}

impl InputCapture {
    /// Whether the GUI consumes pointer input. A drag belongs to the side on which it began.
    pub fn has_pointer(&self, is_application_dragging: bool) -> bool {
        let contains_pointer = |[min, max]: &[Vec2; 2]| {
            self.pointer
                .is_some_and(|pointer| (min.x..max.x).contains(&pointer.x) && (min.y..max.y).contains(&pointer.y))
        };
        !is_application_dragging && (!self.consumed_buttons.is_empty() || self.regions.iter().any(contains_pointer))
    }

    /// Queues `event` for the GUI, and returns whether the GUI consumes it. Pointer motion is never consumed here.
    pub fn route_event(&mut self, event: &Event, is_application_dragging: bool) -> bool {
        if self.queued_events.len() < MAX_QUEUED_EVENTS {
            self.queued_events.push(event.clone());
        }
        match *event {
            Event::KeyDown(key) | Event::KeyRepeat(key) => {
                if self.keys.includes(key) {
                    self.consumed_keys.insert(key);
                }
                return self.consumed_keys.contains(&key);
            }
            Event::Text(_) => return self.keys == KeyCapture::All,
            Event::Wheel(_) => return self.has_pointer(is_application_dragging),
            Event::ButtonDown(button) if self.has_pointer(is_application_dragging) => {
                self.consumed_buttons.insert(button);
                return true;
            }
            Event::KeyUp(key) => _ = self.consumed_keys.remove(&key),
            Event::ButtonUp(button) => _ = self.consumed_buttons.remove(&button),
            Event::PointerMoved(position) => self.pointer = Some(position),
            Event::PointerLeft => self.pointer = None,
            Event::FocusLost => {
                self.consumed_keys.clear();
                self.consumed_buttons.clear();
            }
            _ => {}
        }
        false
    }
}
