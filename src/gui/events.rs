//! Translates the engine's events to egui's, so that scripted input and a window's take the same path.

use egui::{Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Pos2, TouchPhase};
use winit::window::CursorIcon;

use crate::input::{Event, Input, Key, MouseButton};

#[derive(Default)]
pub(super) struct EventTranslator {
    /// The held keys and buttons, including those that the GUI consumed.
    input: Input,
    /// In points. It is the last known position while the pointer is outside the window.
    pointer: Pos2,
    modifiers: Modifiers,
    /// The translated events that egui has yet to get.
    output: Vec<egui::Event>,
    /// The text that was last copied or cut.
    pub clipboard: String,
}

impl EventTranslator {
    /// Returns the events of one frame of egui.
    ///
    /// egui tests a press at the frame's last pointer position. So motion that follows a press is deferred to the next
    /// frame, with all later events.
    pub fn translate_events(&mut self, events: &[Event], pixels_per_point: f32) -> Vec<egui::Event> {
        self.queue_events(events, pixels_per_point);
        let mut has_press = false;
        let frame_length = self.output.iter().position(|event| {
            has_press |= matches!(event, egui::Event::PointerButton { pressed: true, .. });
            has_press && matches!(event, egui::Event::PointerMoved(_) | egui::Event::PointerGone)
        });
        self.output.drain(..frame_length.unwrap_or(self.output.len())).collect()
    }

    fn queue_events(&mut self, events: &[Event], pixels_per_point: f32) {
        for event in events {
            self.input.next_frame();
            self.input.push(event.clone());
            // `Input` adds the releases that precede a loss of focus, and turns a second press into a repeat.
            for event in self.input.events().to_vec() {
                self.translate_event(&event, pixels_per_point);
            }
        }
    }

    /// Releases everything that is held, since a hidden GUI gets no events.
    pub fn reset(&mut self) {
        self.queue_events(&[Event::PointerLeft, Event::FocusLost], 1.0);
    }

    fn translate_event(&mut self, event: &Event, pixels_per_point: f32) {
        let modifiers = get_modifiers(&self.input);
        if std::mem::replace(&mut self.modifiers, modifiers) != modifiers {
            self.output.push(egui::Event::ModifiersChanged(modifiers));
        }
        // Windows reports AltGr as Control and Alt.
        let is_shortcut = modifiers.command && !modifiers.alt;
        let translated_event = match *event {
            Event::KeyDown(Key::KeyC) if is_shortcut => Some(egui::Event::Copy),
            Event::KeyDown(Key::KeyX) if is_shortcut => Some(egui::Event::Cut),
            Event::KeyDown(Key::KeyV) if is_shortcut => Some(egui::Event::Paste(self.clipboard.clone())),
            Event::KeyDown(key) | Event::KeyRepeat(key) => translate_key(key, true, modifiers),
            Event::KeyUp(key) => translate_key(key, false, modifiers),
            Event::Text(character) => (!is_shortcut).then(|| egui::Event::Text(character.into())),
            Event::ButtonDown(button) | Event::ButtonUp(button) => {
                let pressed = matches!(event, Event::ButtonDown(_));
                // A grabbed pointer has no position, and must not click at its last one.
                let has_position = self.input.pointer().is_some();
                let pos = if has_position { self.pointer } else { Pos2::new(-1e4, -1e4) };
                let button = translate_button(button).filter(|_| has_position || !pressed);
                button.map(|button| egui::Event::PointerButton { pos, button, pressed, modifiers })
            }
            Event::PointerMoved(position) => {
                self.pointer = Pos2::new(position.x, position.y) / pixels_per_point;
                Some(egui::Event::PointerMoved(self.pointer))
            }
            Event::PointerLeft => Some(egui::Event::PointerGone),
            Event::Wheel(lines) => Some(egui::Event::MouseWheel {
                unit: MouseWheelUnit::Line,
                delta: egui::vec2(lines.x, lines.y),
                phase: TouchPhase::Move,
                source: MouseWheelSource::Unknown,
                modifiers,
            }),
            Event::MouseMotion(_) | Event::FocusLost | Event::FileDropped(_) => None,
        };
        self.output.extend(translated_event);
    }
}

fn get_modifiers(input: &Input) -> Modifiers {
    let is_macos = cfg!(target_os = "macos");
    let mac_cmd = is_macos && (input.held(Key::SuperLeft) || input.held(Key::SuperRight));
    Modifiers {
        alt: input.held(Key::AltLeft) || input.held(Key::AltRight),
        ctrl: input.control(),
        shift: input.shift(),
        mac_cmd,
        command: if is_macos { mac_cmd } else { input.control() },
    }
}

fn translate_key(key: Key, pressed: bool, modifiers: Modifiers) -> Option<egui::Event> {
    // Both libraries name keys after the `code` values of W3C UI Events.
    let key = egui::Key::from_name(&format!("{key:?}"))?;
    Some(egui::Event::Key { key, physical_key: Some(key), pressed, repeat: false, modifiers })
}

fn translate_button(button: MouseButton) -> Option<PointerButton> {
    Some(match button {
        MouseButton::Left => PointerButton::Primary,
        MouseButton::Right => PointerButton::Secondary,
        MouseButton::Middle => PointerButton::Middle,
        MouseButton::Back => PointerButton::Extra1,
        MouseButton::Forward => PointerButton::Extra2,
        MouseButton::Other(_) => return None,
    })
}

/// Translates the icons that egui's own widgets use. The others become the default arrow.
pub(super) fn translate_cursor_icon(icon: egui::CursorIcon) -> CursorIcon {
    use egui::CursorIcon as Icon;
    match icon {
        Icon::Text => CursorIcon::Text,
        Icon::PointingHand => CursorIcon::Pointer,
        Icon::Crosshair => CursorIcon::Crosshair,
        Icon::Move | Icon::AllScroll => CursorIcon::Move,
        Icon::Grab => CursorIcon::Grab,
        Icon::Grabbing => CursorIcon::Grabbing,
        Icon::NotAllowed | Icon::NoDrop => CursorIcon::NotAllowed,
        Icon::ResizeHorizontal | Icon::ResizeColumn | Icon::ResizeEast | Icon::ResizeWest => CursorIcon::EwResize,
        Icon::ResizeVertical | Icon::ResizeRow | Icon::ResizeNorth | Icon::ResizeSouth => CursorIcon::NsResize,
        Icon::ResizeNwSe | Icon::ResizeNorthWest | Icon::ResizeSouthEast => CursorIcon::NwseResize,
        Icon::ResizeNeSw | Icon::ResizeNorthEast | Icon::ResizeSouthWest => CursorIcon::NeswResize,
        _ => CursorIcon::Default,
    }
}
