//! Converts winit events to [`Event`]s.

use winit::event::{ElementState, MouseScrollDelta, WindowEvent};
use winit::keyboard::PhysicalKey;

use crate::input::{Event, Input};
use crate::math::Vec2;

/// The touchpad scroll distance that equals one line of wheel motion.
const PIXELS_PER_LINE: f64 = 40.0;

impl Input {
    /// Adds the input in the winit `event`, if it has any. This is for applications that run their own event loop.
    pub fn push_window_event(&mut self, event: &WindowEvent) {
        match *event {
            // winit synthesizes presses for keys that were held before the window gained focus.
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } => {
                let is_pressed = event.state.is_pressed();
                if let PhysicalKey::Code(key) = event.physical_key {
                    self.push(if is_pressed { Event::KeyDown(key) } else { Event::KeyUp(key) });
                }
                if is_pressed && let Some(text) = &event.text {
                    for character in text.chars().filter(|character| !character.is_control()) {
                        self.push(Event::Text(character));
                    }
                }
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => {
                self.push(Event::ButtonDown(button))
            }
            WindowEvent::MouseInput { button, .. } => self.push(Event::ButtonUp(button)),
            WindowEvent::CursorMoved { position, .. } => {
                self.push(Event::PointerMoved(Vec2::new(position.x as f32, position.y as f32)))
            }
            WindowEvent::CursorLeft { .. } => self.push(Event::PointerLeft),
            WindowEvent::MouseWheel { delta, .. } => self.push(Event::Wheel(match delta {
                MouseScrollDelta::LineDelta(x, y) => Vec2::new(x, y),
                MouseScrollDelta::PixelDelta(offset) => {
                    [offset.x, offset.y].map(|pixels| (pixels / PIXELS_PER_LINE) as f32).into()
                }
            })),
            WindowEvent::Focused(false) => self.push(Event::FocusLost),
            WindowEvent::DroppedFile(ref path) => self.push(Event::FileDropped(path.clone())),
            _ => {}
        }
    }
}
