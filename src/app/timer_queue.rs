//! Callbacks ordered by their deadlines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use rustc_hash::FxHashMap;

/// A deadline is met this much early, so that the rounding of `f32` time steps does not delay a timer by a frame.
const DEADLINE_TOLERANCE: Duration = Duration::from_micros(10);

/// Identifies a timer. After the timer has ended, cancelling it has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TimerId(u64);

struct Timer<F> {
    /// `None` while it is being called.
    callback: Option<F>,
    /// `None` if the timer runs once.
    period: Option<Duration>,
}

pub(super) struct TimerQueue<F> {
    timers: FxHashMap<TimerId, Timer<F>>,
    /// It may have entries of cancelled timers.
    deadlines: BinaryHeap<Reverse<(Duration, TimerId)>>,
    /// The entries of `deadlines` that the current step has yet to run, in descending order.
    expired: Vec<(Duration, TimerId)>,
    time: Duration,
    last_id: u64,
}

impl<F> Default for TimerQueue<F> {
    fn default() -> Self {
        let (timers, deadlines, expired) = Default::default();
        Self { timers, deadlines, expired, time: Duration::ZERO, last_id: 0 }
    }
}

/// Negative and NaN `seconds` are 0, and excessive ones saturate.
fn convert_to_duration(seconds: f32) -> Duration {
    Duration::try_from_secs_f32(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

impl<F> TimerQueue<F> {
    pub fn insert(&mut self, seconds: f32, is_repeating: bool, callback: F) -> TimerId {
        self.last_id += 1;
        let id = TimerId(self.last_id);
        let delay = convert_to_duration(seconds);
        self.timers.insert(id, Timer { callback: Some(callback), period: is_repeating.then_some(delay) });
        self.deadlines.push(Reverse((self.time.saturating_add(delay), id)));
        id
    }

    pub fn remove(&mut self, id: TimerId) {
        self.timers.remove(&id);
        if self.deadlines.len() > 2 * self.timers.len() {
            self.deadlines.retain(|Reverse((_, id))| self.timers.contains_key(id));
        }
    }

    /// Advances the time, and selects the timers that [`pop_expired`](Self::pop_expired) returns.
    pub fn advance(&mut self, seconds: f32) {
        self.time = self.time.saturating_add(convert_to_duration(seconds));
        while let Some(&Reverse(entry)) = self.deadlines.peek()
            && entry.0.saturating_sub(DEADLINE_TOLERANCE) <= self.time
        {
            self.deadlines.pop();
            self.expired.push(entry);
        }
        self.expired.sort_unstable_by_key(|&entry| Reverse(entry));
    }

    /// Takes the callback of the expired timer with the earliest deadline. Pass it to [`restore`](Self::restore) after
    /// calling it.
    pub fn pop_expired(&mut self) -> Option<(TimerId, F)> {
        loop {
            let (deadline, id) = self.expired.pop()?;
            let Some(timer) = self.timers.get_mut(&id) else { continue };
            let callback = timer.callback.take();
            match timer.period {
                Some(period) => {
                    // A timer that is more than a period late does not catch up: its next period starts now.
                    let period_start = if deadline.saturating_add(period) < self.time { self.time } else { deadline };
                    self.deadlines.push(Reverse((period_start.saturating_add(period), id)));
                }
                None => _ = self.timers.remove(&id),
            }
            if let Some(callback) = callback {
                return Some((id, callback));
            }
        }
    }

    /// Gives `callback` back to the timer `id`, unless that has ended or was cancelled.
    pub fn restore(&mut self, id: TimerId, callback: F) {
        if let Some(timer) = self.timers.get_mut(&id) {
            timer.callback = Some(callback);
        }
    }
}
