//! Playback control for intervals.

use std::collections::BTreeMap;

use super::Interval;
use crate::scene::Scene;

/// Identifies a playing interval. After the interval has ended, every method accepts the id and has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IntervalId(u64);

#[derive(Debug)]
struct Playback {
    interval: Interval,
    rate: f32,
    is_paused: bool,
    /// The seconds from the start.
    time: f64,
    /// Whether a seek has reached the end. The interval stays until it is advanced, so that it can be sought back.
    is_at_end: bool,
}

impl Playback {
    fn advance_time(&mut self, scene: &mut Scene, time_step: f64) {
        self.time += time_step;
        self.is_at_end = self.is_at_end || self.interval.advance_time(scene, time_step).is_some();
    }
}

/// The intervals that are playing. They advance in the order in which they were started, so if two set the same
/// property, the later one wins.
#[derive(Debug, Default)]
pub struct Intervals {
    playbacks: BTreeMap<IntervalId, Playback>,
    last_id: u64,
}

impl Intervals {
    /// Starts `interval`. It first takes effect at the next [`advance`](Self::advance).
    pub fn play(&mut self, interval: Interval) -> IntervalId {
        self.last_id += 1;
        self.playbacks.insert(
            IntervalId(self.last_id),
            Playback { interval, rate: 1.0, is_paused: false, time: 0.0, is_at_end: false },
        );
        IntervalId(self.last_id)
    }

    /// Whether the interval `id` has neither ended nor been paused.
    pub fn is_playing(&self, id: IntervalId) -> bool {
        self.playbacks.get(&id).is_some_and(|playback| !playback.is_paused)
    }

    /// Pauses the interval `id`.
    pub fn pause(&mut self, id: IntervalId) {
        self.playbacks.entry(id).and_modify(|playback| playback.is_paused = true);
    }

    /// Resumes the interval `id` after a pause.
    pub fn resume(&mut self, id: IntervalId) {
        self.playbacks.entry(id).and_modify(|playback| playback.is_paused = false);
    }

    /// Sets the play rate of the interval `id`. It cannot play backwards: a `rate` below 0 counts as 0.
    pub fn set_play_rate(&mut self, id: IntervalId, rate: f32) {
        self.playbacks.entry(id).and_modify(|playback| playback.rate = rate);
    }

    /// Returns the seconds from the start of the interval `id`, unless it has ended.
    pub fn get_time(&self, id: IntervalId) -> Option<f32> {
        self.playbacks.get(&id).map(|playback| playback.time as f32)
    }

    /// Seeks the interval `id` to `seconds` from its start, and updates its nodes immediately, also while it is paused.
    ///
    /// Seeking forwards makes the [`call`](Interval::call)s that it passes. Seeking backwards makes none: it returns each
    /// tween to its start value, and replays the tweens up to `seconds`.
    pub fn set_time(&mut self, id: IntervalId, scene: &mut Scene, seconds: f32) {
        let Some(playback) = self.playbacks.get_mut(&id) else { return };
        let time = f64::from(seconds.max(0.0)).min(playback.interval.compute_duration()).min(f32::MAX.into());
        if time < playback.time {
            playback.is_at_end = playback.interval.replay_until(scene, time);
        } else {
            playback.advance_time(scene, time - playback.time);
        }
        playback.time = time;
    }

    /// Stops the interval `id`, and leaves its nodes at their current values.
    pub fn stop(&mut self, id: IntervalId) {
        self.playbacks.remove(&id);
    }

    /// Advances the interval `id` to its end immediately. An endless loop finishes its current iteration.
    pub fn finish(&mut self, id: IntervalId, scene: &mut Scene) {
        if let Some(mut playback) = self.playbacks.remove(&id) {
            playback.advance_time(scene, f64::INFINITY);
        }
    }

    /// Stops all intervals, and leaves their nodes at their current values.
    pub fn clear(&mut self) {
        self.playbacks.clear();
    }

    /// Advances every interval by `seconds`. An [`App`](crate::App) calls this once per frame.
    ///
    /// An endless interval without callbacks is stopped once all its nodes have been removed.
    pub fn advance(&mut self, scene: &mut Scene, seconds: f32) {
        self.playbacks.retain(|_, playback| {
            let interval = &playback.interval;
            if !interval.can_affect_scene(scene) && interval.duration().is_infinite() {
                return false;
            }
            if playback.is_paused {
                return true;
            }
            let time_step = f64::from(seconds.max(0.0)) * f64::from(playback.rate.max(0.0));
            playback.advance_time(scene, if time_step.is_finite() { time_step } else { 0.0 });
            !playback.is_at_end
        });
    }
}
