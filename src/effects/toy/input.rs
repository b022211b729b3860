//! The mouse and keyboard state that toys read. It is tracked once for the window, from the application's start.

use std::sync::{Arc, LazyLock};

use super::keys;
use crate::asset::{Texture, TextureData, TextureKind};
use crate::input::{Event, Input, Key, MouseButton};

/// The type of a key event, with GLFW's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyAction {
    /// The key was released.
    Release = 0,
    /// The key was pressed.
    Press = 1,
    /// The held key repeated.
    Repeat = 2,
}

/// In the order of the components of `fmMouseButtons`.
const BUTTONS: [MouseButton; 4] = [MouseButton::Left, MouseButton::Right, MouseButton::Middle, MouseButton::Back];
const BROWSER_KEY_COUNT: usize = 256;

/// Positions are in pixels from the window's top left.
#[derive(Clone, Copy, Debug)]
pub(super) struct InputState {
    pub pointer_position: [f32; 2],
    /// The position of the most recent press of the left button.
    pub click_position: Option<[f32; 2]>,
    pub is_click_frame: bool,
    /// The last pointer motion of this frame.
    pub pointer_delta: [f32; 2],
    /// 1 for each button that is down.
    pub button_states: [i32; 4],
    pub press_counts: [i32; 4],
    pub release_counts: [i32; 4],
    pub scroll_delta: [f32; 2],
    pub scroll_total: [f32; 2],
    /// The value of `fmKeyEvent`.
    pub key_event: [i32; 4],
    pub key_event_count: i32,
    /// The value of `fmCharEvent`.
    pub character_event: [i32; 4],
    pub character_event_count: i32,
}

impl Default for InputState {
    fn default() -> Self {
        Self {
            pointer_position: [0.0; 2],
            click_position: None,
            is_click_frame: false,
            pointer_delta: [0.0; 2],
            button_states: [0; 4],
            press_counts: [0; 4],
            release_counts: [0; 4],
            scroll_delta: [0.0; 2],
            scroll_total: [0.0; 2],
            key_event: [-1, -1, 0, 0],
            key_event_count: 0,
            character_event: [-1, 0, 0, 0],
            character_event_count: 0,
        }
    }
}

impl InputState {
    pub fn without_deltas(self) -> Self {
        Self { pointer_delta: [0.0; 2], scroll_delta: [0.0; 2], ..self }
    }

    fn set_button(&mut self, index: usize, is_down: bool) {
        if self.button_states[index] == i32::from(is_down) {
            return;
        }
        self.button_states[index] = is_down.into();
        let counts = if is_down { &mut self.press_counts } else { &mut self.release_counts };
        counts[index] += 1;
        if is_down && BUTTONS[index] == MouseButton::Left {
            self.click_position = Some(self.pointer_position);
            self.is_click_frame = true;
        }
    }
}

/// The rows of the keyboard texture, indexed by browser key code.
#[derive(Clone, Copy, Debug, PartialEq)]
struct KeyboardState {
    held: [bool; BROWSER_KEY_COUNT],
    /// In this frame.
    pressed: [bool; BROWSER_KEY_COUNT],
    toggled: [bool; BROWSER_KEY_COUNT],
}

impl Default for KeyboardState {
    fn default() -> Self {
        let row = [false; BROWSER_KEY_COUNT];
        Self { held: row, pressed: row, toggled: row }
    }
}

impl KeyboardState {
    fn apply_action(&mut self, browser_code: usize, action: KeyAction) {
        let is_down = action != KeyAction::Release;
        if is_down && self.held[browser_code] {
            return;
        }
        self.held[browser_code] = is_down;
        self.pressed[browser_code] = is_down;
        self.toggled[browser_code] ^= is_down;
    }

    fn to_texture_data(self) -> TextureData {
        let rows = [self.held, self.pressed, self.toggled];
        let texels = rows.as_flattened().iter().map(|&is_set| [255 * u8::from(is_set), 0, 0, 255]).collect();
        TextureData::from_texels(TextureKind::D2, [BROWSER_KEY_COUNT as u32, 3, 1], texels)
    }
}

#[derive(Debug)]
struct KeyboardTexture {
    texture: Texture,
    stored_state: KeyboardState,
}

#[derive(Debug, Default)]
pub(super) struct InputTracker {
    pub state: InputState,
    held_keys: Vec<Key>,
    keyboard_state: KeyboardState,
    /// Created on first use.
    keyboard_texture: Option<KeyboardTexture>,
}

impl InputTracker {
    pub fn begin_frame(&mut self, input: &Input) {
        for event in input.events() {
            self.handle_event(event);
        }
        // No frame receives the events that occur while the window is hidden, so also compare the current state.
        for (index, button) in BUTTONS.into_iter().enumerate() {
            self.state.set_button(index, input.button_held(button));
        }
        while let Some(&key) = self.held_keys.iter().find(|&&key| !input.held(key)) {
            self.handle_key(key, KeyAction::Release);
        }
        if let Some(keyboard) = &mut self.keyboard_texture
            && keyboard.stored_state != self.keyboard_state
        {
            keyboard.texture.store_prepared(Arc::new(self.keyboard_state.to_texture_data()));
            keyboard.stored_state = self.keyboard_state;
        }
    }

    pub fn end_frame(&mut self) {
        self.state = InputState { is_click_frame: false, ..self.state.without_deltas() };
        self.keyboard_state.pressed.fill(false);
    }

    fn handle_event(&mut self, event: &Event) {
        let state = &mut self.state;
        match *event {
            Event::PointerMoved(position) => {
                state.pointer_delta = [position.x - state.pointer_position[0], position.y - state.pointer_position[1]];
                state.pointer_position = position.into();
            }
            Event::MouseMotion(delta) => state.pointer_delta = delta.into(),
            Event::ButtonDown(button) | Event::ButtonUp(button) => {
                if let Some(index) = BUTTONS.iter().position(|&candidate| candidate == button) {
                    state.set_button(index, matches!(event, Event::ButtonDown(_)));
                }
            }
            Event::Wheel(delta) => {
                for sum in [&mut state.scroll_delta, &mut state.scroll_total] {
                    *sum = [sum[0] + delta.x, sum[1] + delta.y];
                }
            }
            Event::KeyDown(key) => self.handle_key(key, KeyAction::Press),
            Event::KeyRepeat(key) => self.handle_key(key, KeyAction::Repeat),
            Event::KeyUp(key) => self.handle_key(key, KeyAction::Release),
            Event::Text(character) => self.push_character(character, keys::to_modifier_bits(&self.held_keys)),
            _ => {}
        }
    }

    fn handle_key(&mut self, key: Key, action: KeyAction) {
        self.held_keys.retain(|&held_key| held_key != key);
        if action != KeyAction::Release {
            self.held_keys.push(key);
        }
        self.push_key(
            keys::to_glfw_code(key),
            keys::to_scan_code(key),
            keys::to_modifier_bits(&self.held_keys),
            action,
        );
    }

    pub fn push_key(&mut self, glfw_code: i32, scan_code: i32, modifiers: i32, action: KeyAction) {
        self.state.key_event = [glfw_code, scan_code, modifiers, action as i32];
        self.state.key_event_count += 1;
        if let Some(browser_code) = keys::to_browser_code(glfw_code) {
            self.keyboard_state.apply_action(browser_code.into(), action);
        }
    }

    pub fn push_character(&mut self, character: char, modifiers: i32) {
        self.state.character_event = [character as i32, modifiers, 0, 0];
        self.state.character_event_count += 1;
    }

    pub fn get_keyboard_texture(&mut self) -> Texture {
        let keyboard = self.keyboard_texture.get_or_insert_with(|| KeyboardTexture {
            texture: Texture::from_prepared(self.keyboard_state.to_texture_data()),
            stored_state: self.keyboard_state,
        });
        keyboard.texture.clone()
    }

    /// The keyboard texture of a toy whose input is disabled.
    pub fn get_idle_keyboard_texture() -> Texture {
        static TEXTURE: LazyLock<Texture> = LazyLock::new(|| InputTracker::default().get_keyboard_texture());
        TEXTURE.clone()
    }
}
