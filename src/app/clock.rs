//! The time of the current frame.

use crate::scene::FrameTime;

/// The time of the current frame. It starts at 0 and is constant during a frame.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// In double precision, so that small steps are not lost to rounding after hours.
    time: f64,
    dt: f32,
    frame: u64,
}

impl Clock {
    /// Seconds since the start.
    pub fn time(&self) -> f32 {
        self.time as f32
    }

    /// Seconds since the previous frame.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// The number of frames drawn so far.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Sets the time to `seconds`, if that is finite. Unlike [`App::step`](super::App::step), it does not advance
    /// animations.
    pub fn set_time(&mut self, seconds: f32) {
        if seconds.is_finite() {
            self.time = seconds.into();
        }
    }

    pub(super) fn advance(&mut self, seconds: f32) {
        self.time += f64::from(seconds);
        self.dt = seconds;
    }

    pub(super) fn increment_frame(&mut self) {
        self.frame += 1;
    }

    pub(super) fn to_frame_time(&self) -> FrameTime {
        FrameTime { time: self.time(), delta: self.dt, frame: self.frame }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn non_finite_time_is_ignored() {
        let mut app = crate::App::new("");
        app.step(2.0);
        for non_finite in [f32::NAN, f32::INFINITY] {
            app.step(non_finite);
            app.clock.set_time(non_finite);
            assert_eq!((app.clock.time(), app.clock.dt()), (2.0, 0.0));
        }
    }
}
