//! The key codes of GLFW and of browsers.

use std::ops::RangeInclusive;

use crate::input::Key;

/// Keys that have consecutive codes in both schemes.
struct KeyRange {
    keys: &'static [Key],
    first_glfw_code: i32,
    first_browser_code: u8,
}

impl KeyRange {
    const fn new(keys: &'static [Key], first_glfw_code: i32, first_browser_code: u8) -> Self {
        Self { keys, first_glfw_code, first_browser_code }
    }
}

#[rustfmt::skip]
const KEY_RANGES: &[KeyRange] = {
    use Key::*;
    &[
        KeyRange::new(&[Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9], 48, 48),
        KeyRange::new(&[KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM], 65, 65),
        KeyRange::new(&[KeyN, KeyO, KeyP, KeyQ, KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ], 78, 78),
        KeyRange::new(&[Space], 32, 32),
        KeyRange::new(&[Quote], 39, 222),
        KeyRange::new(&[Comma, Minus, Period, Slash], 44, 188),
        KeyRange::new(&[Semicolon], 59, 186),
        KeyRange::new(&[Equal], 61, 187),
        KeyRange::new(&[BracketLeft, Backslash, BracketRight], 91, 219),
        KeyRange::new(&[Backquote], 96, 192),
        KeyRange::new(&[IntlBackslash], 161, 226),
        KeyRange::new(&[Escape], 256, 27),
        KeyRange::new(&[Enter], 257, 13),
        KeyRange::new(&[Tab], 258, 9),
        KeyRange::new(&[Backspace], 259, 8),
        KeyRange::new(&[Insert, Delete], 260, 45),
        KeyRange::new(&[ArrowRight], 262, 39),
        KeyRange::new(&[ArrowLeft], 263, 37),
        KeyRange::new(&[ArrowDown], 264, 40),
        KeyRange::new(&[ArrowUp], 265, 38),
        KeyRange::new(&[PageUp, PageDown], 266, 33),
        KeyRange::new(&[Home], 268, 36),
        KeyRange::new(&[End], 269, 35),
        KeyRange::new(&[CapsLock], 280, 20),
        KeyRange::new(&[ScrollLock], 281, 145),
        KeyRange::new(&[NumLock], 282, 144),
        KeyRange::new(&[PrintScreen], 283, 44),
        KeyRange::new(&[Pause], 284, 19),
        KeyRange::new(&[F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12], 290, 112),
        KeyRange::new(&[F13, F14, F15, F16, F17, F18, F19, F20, F21, F22, F23, F24], 302, 124),
        KeyRange::new(&[Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9], 320, 96),
        KeyRange::new(&[NumpadDecimal, NumpadDivide], 330, 110),
        KeyRange::new(&[NumpadMultiply], 332, 106),
        KeyRange::new(&[NumpadSubtract], 333, 109),
        KeyRange::new(&[NumpadAdd], 334, 107),
        KeyRange::new(&[NumpadEnter], 335, 13),
        KeyRange::new(&[NumpadEqual], 336, 187),
        KeyRange::new(&[ShiftLeft, ControlLeft, AltLeft], 340, 16),
        KeyRange::new(&[SuperLeft], 343, 91),
        KeyRange::new(&[ShiftRight, ControlRight, AltRight], 344, 16),
        KeyRange::new(&[SuperRight, ContextMenu], 347, 92),
    ]
};

/// GLFW's codes of Shift, Control, Alt and Super on the left and then on the right.
const MODIFIER_CODES: RangeInclusive<i32> = 340..=347;

/// Returns -1 for a key that GLFW does not define.
pub(super) fn to_glfw_code(key: Key) -> i32 {
    let find_code = |range: &KeyRange| {
        let index = range.keys.iter().position(|&candidate| candidate == key)?;
        Some(range.first_glfw_code + index as i32)
    };
    KEY_RANGES.iter().find_map(find_code).unwrap_or(-1)
}

pub(super) fn to_browser_code(glfw_code: i32) -> Option<u8> {
    KEY_RANGES.iter().find_map(|range| {
        let index = usize::try_from(glfw_code.checked_sub(range.first_glfw_code)?).ok()?;
        (index < range.keys.len()).then(|| range.first_browser_code + index as u8)
    })
}

/// GLFW's modifier bits while `held_keys` are down.
pub(super) fn to_modifier_bits(held_keys: &[Key]) -> i32 {
    let codes = held_keys.iter().map(|&key| to_glfw_code(key)).filter(|code| MODIFIER_CODES.contains(code));
    codes.fold(0, |bits, code| bits | 1 << ((code - MODIFIER_CODES.start()) % 4))
}

/// The platform's scan code of `key`, as GLFW reports it, or 0.
pub(super) fn to_scan_code(key: Key) -> i32 {
    use winit::platform::scancode::PhysicalKeyExtScancode;
    // winit returns the kernel's codes, and X11's are 8 higher.
    let offset = if cfg!(any(windows, target_vendor = "apple")) { 0 } else { 8 };
    key.to_scancode().map_or(0, |code| code as i32 + offset)
}
