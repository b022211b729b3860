//! Paces a window's frames by a timer, where the driver cannot wait for the vertical blank.

use std::time::{Duration, Instant};

/// The refresh rate of a monitor that reports none.
const DEFAULT_MILLIHERTZ: u32 = 60_000;

pub(super) struct FrameLimiter {
    period: Duration,
    /// The earliest start of the next frame.
    pub deadline: Instant,
}

impl FrameLimiter {
    pub fn new(refresh_millihertz: Option<u32>, now: Instant) -> Self {
        let millihertz = refresh_millihertz.filter(|&rate| rate > 0).unwrap_or(DEFAULT_MILLIHERTZ);
        Self { period: Duration::from_secs(1000) / millihertz, deadline: now }
    }

    /// Records that a frame starts at `now`. A timer that fires late does not lower the rate, and a stall is not
    /// followed by a burst of frames.
    pub fn begin_frame(&mut self, now: Instant) {
        let is_on_schedule = now >= self.deadline && now < self.deadline + self.period;
        self.deadline = if is_on_schedule { self.deadline } else { now } + self.period;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_follow_the_refresh_rate_through_jitter_and_stalls() {
        let start = Instant::now();
        let mut limiter = FrameLimiter::new(Some(50_000), start);
        let deadlines = [0, 23, 41, 500, 505].map(|milliseconds| {
            limiter.begin_frame(start + Duration::from_millis(milliseconds));
            (limiter.deadline - start).as_millis()
        });
        assert_eq!(deadlines, [20, 40, 60, 520, 525]);
        assert_eq!(FrameLimiter::new(Some(0), start).period.as_micros(), 16_666);
    }
}
