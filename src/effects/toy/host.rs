//! The state that all toys of a window share.

use chrono::{DateTime, FixedOffset, Local, TimeDelta};

use super::input::{InputTracker, KeyAction};
use super::variables::Variables;
use crate::diagnostic::{Error, Result};
use crate::input::Input;

/// The state that all toys of a window share: variables, the date, the mouse and the keyboard.
#[derive(Debug, Default)]
pub struct Host {
    /// The value of `fmInWorld`.
    pub in_world: bool,
    /// The value of `fmIsPaused`. It has no other effect.
    pub paused: bool,
    pub(super) variables: Variables,
    pub(super) input_tracker: InputTracker,
    date_source: DateSource,
}

#[derive(Debug, Default)]
enum DateSource {
    #[default]
    SystemClock,
    Constant(DateTime<FixedOffset>),
    /// The date at time 0 of the application's clock.
    ApplicationClock(DateTime<FixedOffset>),
}

impl Host {
    /// Sets the variable that shaders read as `fmVarFloat_NAME`, `fmVarVec3_NAME` and so on. Nothing is recompiled.
    pub fn set_variable(&mut self, name: &str, text: &str) {
        self.variables.set(name, Some(text));
    }

    /// Removes a variable. Its uniforms become 0.
    pub fn remove_variable(&mut self, name: &str) {
        self.variables.set(name, None);
    }

    /// The text of the variable `name`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name)
    }

    /// Replaces the system's date with the constant `date`, such as `2025-03-04T10:00:00+01:00`.
    ///
    /// # Errors
    /// If `date` is not in RFC 3339 format.
    pub fn stop_date_at(&mut self, date: &str) -> Result<()> {
        self.date_source = DateSource::Constant(parse_date(date)?);
        Ok(())
    }

    /// Replaces the system's date with `date` plus the time of the application's clock.
    ///
    /// # Errors
    /// As for [`stop_date_at`](Self::stop_date_at).
    pub fn start_date_at(&mut self, date: &str) -> Result<()> {
        self.date_source = DateSource::ApplicationClock(parse_date(date)?);
        Ok(())
    }

    /// Adds a key event with GLFW's codes, for an application whose key events do not pass through [`Input`].
    pub fn push_key(&mut self, code: i32, scan_code: i32, modifiers: i32, action: KeyAction) {
        self.input_tracker.push_key(code, scan_code, modifiers, action);
    }

    /// Adds a character event, for an application whose text input does not pass through [`Input`].
    pub fn push_character(&mut self, character: char, modifiers: i32) {
        self.input_tracker.push_character(character, modifiers);
    }

    pub(crate) fn begin_frame(&mut self, input: &Input) {
        self.input_tracker.begin_frame(input);
    }

    pub(crate) fn end_frame(&mut self) {
        self.input_tracker.end_frame();
    }

    /// The date when the application's clock is at `clock_seconds`.
    pub(super) fn get_date(&self, clock_seconds: f32) -> DateTime<FixedOffset> {
        match self.date_source {
            DateSource::SystemClock => Local::now().fixed_offset(),
            DateSource::Constant(date) => date,
            DateSource::ApplicationClock(start_date) => {
                let elapsed = TimeDelta::microseconds((f64::from(clock_seconds) * 1e6).round() as i64);
                start_date.checked_add_signed(elapsed).unwrap_or(start_date)
            }
        }
    }
}

fn parse_date(text: &str) -> Result<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(text)
        .map_err(|cause| Error::Invalid(format!("`{text}` is not a date like 2025-03-04T10:00:00+01:00: {cause}")))
}
