//! The events of the keyboard and the mouse.

pub use winit::event::MouseButton;
pub use winit::keyboard::KeyCode as Key;

use crate::math::Vec2;

/// An input event. Positions are in pixels from the top left of the frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A key was pressed. Keys are physical positions, named after the US layout.
    KeyDown(Key),
    /// A held key repeated.
    KeyRepeat(Key),
    /// A key was released.
    KeyUp(Key),
    /// A character was typed.
    Text(char),
    /// A mouse button was pressed.
    ButtonDown(MouseButton),
    /// A mouse button was released.
    ButtonUp(MouseButton),
    /// The pointer moved to this position.
    PointerMoved(Vec2),
    /// The mouse moved by this delta while the pointer was grabbed.
    MouseMotion(Vec2),
    /// The pointer left the window.
    PointerLeft,
    /// The wheel scrolled by this many lines. Positive y is away from the user.
    Wheel(Vec2),
    /// The window lost keyboard focus. Release events for all held keys and buttons precede this event.
    FocusLost,
    /// A file was dropped on the window.
    FileDropped(std::path::PathBuf),
}
