//! The predefined `i*` and `fm*` uniforms: their types, and their values in one frame.

use std::cell::OnceCell;

use chrono::{DateTime, Datelike, FixedOffset, Timelike};

use super::area::Area;
use super::cube::FACE_SIZE;
use super::host::Host;
use super::input::InputState;
use super::options::{Profile, Tab};
use super::uniform_value::UniformValue;
use crate::asset::{Texture, TextureKind};
use crate::scene::FrameTime;

/// Minecraft's ticks per second.
const TICK_RATE: f32 = 20.0;
/// `iFrameRate` while the clock's delta is 0. It is not 0, because shaders divide by it.
const DEFAULT_FRAME_RATE: f32 = 60.0;

/// The values that all passes of a toy share in one frame.
pub(super) struct FrameValues<'a> {
    pub profile: Profile,
    pub host: &'a Host,
    pub clock: FrameTime,
    pub area: Area,
    pub gui_scale: f32,
    pub opacity: f32,
    pub time: f32,
    /// The seconds since the toy last ran.
    pub real_delta: f32,
    /// `real_delta` after time scaling and freezing.
    pub scaled_delta: f32,
    pub input: InputState,
    /// In the area's pixels.
    pub local_pointer: [f32; 2],
    /// The value of `iMouse`.
    pub mouse: [f32; 4],
    /// The system clock is queried only if a pass reads the date.
    pub date: OnceCell<DateTime<FixedOffset>>,
}

impl FrameValues<'_> {
    fn date(&self) -> &DateTime<FixedOffset> {
        self.date.get_or_init(|| self.host.get_date(self.clock.time))
    }

    fn is_shadertoy(&self) -> bool {
        self.profile == Profile::Shadertoy
    }
}

/// The values that differ between passes.
pub(super) struct PassValues<'a> {
    pub tab: Tab,
    pub frame_index: i32,
    /// `None` for an unbound channel.
    pub channel_textures: &'a [Option<Texture>; 4],
}

impl PassValues<'_> {
    /// Returns `area_position` for the image pass, and zero for a buffer, whose area is its whole target.
    fn select_position(&self, area_position: [f32; 2]) -> UniformValue {
        if self.tab == Tab::Image { area_position } else { [0.0; 2] }.into()
    }
}

/// A uniform that every source may read without declaring it.
#[derive(Debug)]
pub(super) struct PredefinedUniform {
    pub name: &'static str,
    pub glsl_type: &'static str,
    pub compute_value: fn(&FrameValues<'_>, &PassValues<'_>) -> UniformValue,
}

macro_rules! define_uniforms {
    ($($name:ident: $glsl_type:literal = $compute_value:expr;)*) => {
        &[$(PredefinedUniform { name: stringify!($name), glsl_type: $glsl_type, compute_value: $compute_value }),*]
    };
}

pub(super) const PREDEFINED_UNIFORMS: &[PredefinedUniform] = define_uniforms! {
    iResolution: "vec3" = |frame, pass| {
        let [width, height] = if pass.tab == Tab::CubeA { [FACE_SIZE; 2] } else { frame.area.size };
        [width as f32, height as f32, 1.0].into()
    };
    iTime: "float" = |frame, _| frame.time.into();
    iGlobalTime: "float" = |frame, _| frame.time.into();
    iTimeDelta: "float" = |frame, _| frame.scaled_delta.into();
    iFrameRate: "float" = |frame, _| {
        let delta = frame.clock.delta;
        UniformValue::from(if delta > 0.0 { delta.recip() } else { DEFAULT_FRAME_RATE })
    };
    iFrame: "int" = |_, pass| pass.frame_index.into();
    iMouse: "vec4" = |frame, _| frame.mouse.into();
    iDate: "vec4" = |frame, _| {
        let date = frame.date();
        let month = if frame.is_shadertoy() { date.month0() } else { date.month() };
        let seconds = date.num_seconds_from_midnight() as f32 + date.nanosecond() as f32 * 1e-9;
        [date.year() as f32, month as f32, date.day() as f32, seconds].into()
    };
    iSampleRate: "float" = |_, _| 44100.0.into();
    iChannelTime: "float[4]" = |frame, _| {
        UniformValue::Vec3Array([[if frame.is_shadertoy() { 0.0 } else { frame.time }, 0.0, 0.0]; 4])
    };
    iChannelResolution: "vec3[4]" = |_, pass| {
        UniformValue::Vec3Array(pass.channel_textures.each_ref().map(|texture| get_resolution(texture.as_ref())))
    };

    fmAreaOffset: "vec2" = |frame, pass| pass.select_position(frame.area.get_bottom_left());
    fmAreaPosition: "vec2" = |frame, pass| pass.select_position(frame.area.get_bottom_left());
    fmAreaTopLeft: "vec2" = |frame, pass| pass.select_position(frame.area.top_left);
    fmAreaSize: "vec2" = |frame, _| frame.area.get_float_size().into();
    fmScreenSize: "vec2" = |frame, _| frame.area.target_size.map(|extent| extent as f32).into();
    fmGuiScale: "float" = |frame, _| frame.gui_scale.into();
    fmOpacity: "float" = |frame, _| frame.opacity.into();

    fmMouse: "vec4" = |frame, _| {
        let [x, y] = frame.local_pointer;
        let [width, height] = frame.area.get_float_size();
        [x, y, x / width, y / height].into()
    };
    fmMouseDelta: "vec2" = |frame, _| {
        let [delta_x, delta_y] = frame.input.pointer_delta;
        let [scale_x, scale_y] = frame.area.window_to_target_scale;
        [delta_x * scale_x, -delta_y * scale_y].into()
    };
    fmMouseButtons: "ivec4" = |frame, _| UniformValue::Ints(frame.input.button_states);
    fmMouseClickCount: "ivec4" = |frame, _| UniformValue::Ints(frame.input.press_counts);
    fmMouseReleaseCount: "ivec4" = |frame, _| UniformValue::Ints(frame.input.release_counts);
    fmMouseScroll: "vec2" = |frame, _| frame.input.scroll_delta.into();
    fmMouseScrollTotal: "vec2" = |frame, _| frame.input.scroll_total.into();
    fmKeyEvent: "ivec4" = |frame, _| UniformValue::Ints(frame.input.key_event);
    fmKeyEventCount: "int" = |frame, _| frame.input.key_event_count.into();
    fmCharEvent: "ivec4" = |frame, _| UniformValue::Ints(frame.input.character_event);
    fmCharEventCount: "int" = |frame, _| frame.input.character_event_count.into();

    fmDateParts: "ivec4" = |frame, _| {
        let date = frame.date();
        let weekday = date.weekday().number_from_monday();
        UniformValue::Ints([date.year(), date.month() as i32, date.day() as i32, weekday as i32])
    };
    fmTimeParts: "ivec4" = |frame, _| {
        let date = frame.date();
        let components = [date.hour(), date.minute(), date.second(), date.timestamp_subsec_millis()];
        UniformValue::Ints(components.map(u32::cast_signed))
    };
    fmDayOfYear: "int" = |frame, _| frame.date().ordinal().cast_signed().into();
    fmWeekOfYear: "int" = |frame, _| frame.date().iso_week().week().cast_signed().into();
    fmUnixTimeSeconds: "int" = |frame, _| (frame.date().timestamp() as i32).into();
    fmUnixTimeMilliseconds: "int" = |frame, _| frame.date().timestamp_subsec_millis().cast_signed().into();

    fmPartialTick: "float" = |frame, _| (TICK_RATE * frame.clock.time).fract().into();
    fmGameDeltaTicks: "float" = |frame, _| (TICK_RATE * frame.real_delta).into();
    fmRealtimeDeltaTicks: "float" = |frame, _| (TICK_RATE * frame.real_delta).into();
    fmInWorld: "int" = |frame, _| i32::from(frame.host.in_world).into();
    fmIsPaused: "int" = |frame, _| i32::from(frame.host.paused).into();
    fmVariableCount: "int" = |frame, _| (frame.host.variables.len() as i32).into();
};

/// One element of `iChannelResolution`.
fn get_resolution(texture: Option<&Texture>) -> [f32; 3] {
    let Some(data) = texture.map(Texture::data) else { return [0.0; 3] };
    let depth = if data.kind == TextureKind::D3 { data.size[2] } else { 1 };
    [data.size[0], data.size[1], depth].map(|extent| extent as f32)
}

/// The state behind one toy's `iMouse`.
#[derive(Debug, Default)]
pub(super) struct MouseUniform {
    /// The local pointer position in the most recent frame in which the left button was down.
    drag_position: Option<[f32; 2]>,
}

impl MouseUniform {
    /// Returns `iMouse` for this frame.
    pub fn update(&mut self, input: &InputState, area: &Area, profile: Profile, is_hold_enabled: bool) -> [f32; 4] {
        let is_shadertoy = profile == Profile::Shadertoy;
        let to_local = |window_position| {
            let position = area.window_to_local(window_position);
            if is_shadertoy { position.map(f32::floor) } else { position }
        };
        let pointer_position = to_local(input.pointer_position);
        let click_position = input.click_position.map_or([0.0; 2], to_local);
        let is_down = input.button_states[0] != 0;
        if is_down {
            self.drag_position = Some(pointer_position);
        }
        let [x, y] = if is_shadertoy || is_hold_enabled {
            self.drag_position.unwrap_or(click_position)
        } else {
            pointer_position
        };
        let encode_flag = |value: f32, flag: bool| if flag { value } else { -value.abs() };
        let z = encode_flag(click_position[0], is_down);
        let w = encode_flag(click_position[1], is_down && (input.is_click_frame || !is_shadertoy));
        [x, y, z, w]
    }
}
