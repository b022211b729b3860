//! Timers: callbacks that get the [`App`] after a delay.

use super::{App, TimerId};
use crate::diagnostic::Result;

impl App {
    /// Calls `callback` once, in the first [`step`](Self::step) that is at least `seconds` from now. If it fails,
    /// [`run`](Self::run) or the next [`render_frame`](Self::render_frame) returns its error.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Fuse");
    /// let bomb = app.scene.node(app.render).attach(&Mesh::cube(1.0)).id();
    /// app.call_after(3.0, move |app| {
    ///     app.scene.node(bomb).remove_node();
    ///     Ok(())
    /// });
    ///
    /// app.step(3.0);
    /// assert!(!app.scene.contains(bomb));
    /// ```
    pub fn call_after(&mut self, seconds: f32, callback: impl FnOnce(&mut Self) -> Result<()> + 'static) -> TimerId {
        let mut callback = Some(callback);
        self.timers.insert(
            seconds,
            false,
            Box::new(move |app| callback.take().map_or(Ok(()), |callback| callback(app))),
        )
    }

    /// Like [`call_after`](Self::call_after), but repeats every `seconds` until it is cancelled, at most once a step.
    pub fn call_every(&mut self, seconds: f32, callback: impl FnMut(&mut Self) -> Result<()> + 'static) -> TimerId {
        self.timers.insert(seconds, true, Box::new(callback))
    }

    /// Cancels the timer `id`, and drops its callback.
    pub fn cancel_timer(&mut self, id: TimerId) {
        self.timers.remove(id);
    }

    pub(super) fn run_timers(&mut self, seconds: f32) {
        self.timers.advance(seconds);
        while let Some((id, mut callback)) = self.timers.pop_expired() {
            if let Err(error) = callback(self) {
                self.timer_error.get_or_insert(error);
            }
            self.timers.restore(id, callback);
        }
    }

    pub(super) fn take_timer_error(&mut self) -> Result<()> {
        self.timer_error.take().map_or(Ok(()), Err)
    }
}
