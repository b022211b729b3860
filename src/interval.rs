//! Intervals: tweens of a node's transform, colour and shader inputs, composed into sequences and loops.
//!
//! An [`Interval`] describes the changes, and [`Intervals`] plays it. The result does not depend on the frame rate: the
//! remainder of a time step carries over to the next interval, and every tween ends exactly at its end value.

mod ease;
mod player;
mod tweens;

use std::fmt;
use std::sync::Once;

pub use ease::Ease;
pub use player::{IntervalId, Intervals};

use crate::scene::{NodeId, Scene};

/// An endless loop that would iterate more often than this in one time step skips the intermediate iterations.
const MAX_ENDLESS_ITERATIONS: u32 = 1000;
/// The same limit for a counted loop. It is higher, because the caller requested each iteration.
const MAX_COUNTED_ITERATIONS: u32 = 100_000;

/// A change to a scene over time. Times are in seconds, and a negative or NaN time counts as 0.
///
/// A tween reads its start value from its node when it starts, and has no effect after that node is removed.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Hop");
/// let ball = app.scene.node(app.render).attach(&Mesh::sphere(1.0)).id();
/// let up = Interval::pos(ball, 0.5, [0.0, 0.0, 4.0]).with_ease(Ease::Out);
/// let down = Interval::pos(ball, 0.5, [0.0, 0.0, 0.0]).with_ease(Ease::In);
/// app.intervals.play(up.then(down).forever());
///
/// app.step(2.5);
/// assert_eq!(app.scene.get(ball).get_z(), 4.0);
/// ```
#[must_use = "an interval does nothing until it is played"]
pub struct Interval(IntervalKind);

/// Applies a tween at a progress from 0 to 1.
type TweenCallback = Box<dyn FnMut(&mut Scene, f32, TweenUpdate)>;

/// Why a tween's callback is called.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TweenUpdate {
    /// The first update each time that the tween starts.
    Start,
    Continue,
    /// A seek backwards undoes the tween, if it has ever started. The progress is 0.
    Rewind,
}

/// What a tween can modify.
#[derive(Clone, Copy)]
enum TweenTarget {
    None,
    Node(NodeId),
    /// A node to which each iteration of a loop adds a change.
    NodeDelta(NodeId),
    Scene,
    /// An action on the scene that cannot be undone. While it `is_muted`, it is skipped.
    Action {
        is_muted: bool,
    },
}

struct ParallelChild {
    interval: Interval,
    is_finished: bool,
}

enum IntervalKind {
    Tween {
        duration: f64,
        /// `None` until the tween starts.
        elapsed_time: Option<f64>,
        ease: Ease,
        target: TweenTarget,
        callback: TweenCallback,
    },
    Sequence {
        children: Vec<Interval>,
        finished_count: usize,
    },
    Parallel(Vec<ParallelChild>),
    Repeat {
        body: Box<Interval>,
        /// `None` for an endless loop.
        repeat_count: Option<u32>,
        finished_count: u32,
    },
}

impl Interval {
    fn new_tween(
        target: TweenTarget,
        seconds: f32,
        callback: impl FnMut(&mut Scene, f32, TweenUpdate) + 'static,
    ) -> Self {
        Self(IntervalKind::Tween {
            duration: seconds.max(0.0).into(),
            elapsed_time: None,
            ease: Ease::Linear,
            target,
            callback: Box::new(callback),
        })
    }

    /// Calls `callback` each frame for `seconds`, with the progress from 0 to 1. The last call receives exactly 1.
    pub fn function(seconds: f32, mut callback: impl FnMut(&mut Scene, f32) + 'static) -> Self {
        let mut has_started = false;
        Self::new_tween(TweenTarget::Scene, seconds, move |scene, progress, update| {
            let is_rewind = update == TweenUpdate::Rewind;
            if std::mem::replace(&mut has_started, !is_rewind) || !is_rewind {
                callback(scene, progress);
            }
        })
    }

    /// Calls `callback` once, with a duration of 0.
    pub fn call(mut callback: impl FnMut(&mut Scene) + 'static) -> Self {
        Self::new_tween(TweenTarget::Action { is_muted: false }, 0.0, move |scene, _, _| callback(scene))
    }

    /// A delay of `seconds`.
    pub fn wait(seconds: f32) -> Self {
        Self::new_tween(TweenTarget::None, seconds, |_, _, _| ())
    }

    /// Plays `children` one after another.
    pub fn sequence(children: impl IntoIterator<Item = Self>) -> Self {
        Self(IntervalKind::Sequence { children: children.into_iter().collect(), finished_count: 0 })
    }

    /// Plays `children` simultaneously, until the longest has ended.
    pub fn parallel(children: impl IntoIterator<Item = Self>) -> Self {
        let children = children.into_iter().map(|interval| ParallelChild { interval, is_finished: false });
        Self(IntervalKind::Parallel(children.collect()))
    }

    /// Plays this interval, and then `next`.
    pub fn then(mut self, next: Self) -> Self {
        let IntervalKind::Sequence { children, .. } = &mut self.0 else { return Self::sequence([self, next]) };
        children.push(next);
        self
    }

    /// Plays this interval `repeat_count` times.
    pub fn repeat(self, repeat_count: u32) -> Self {
        Self(IntervalKind::Repeat { body: Box::new(self), repeat_count: Some(repeat_count), finished_count: 0 })
    }

    /// Plays this interval in an endless loop.
    pub fn forever(self) -> Self {
        Self(IntervalKind::Repeat { body: Box::new(self), repeat_count: None, finished_count: 0 })
    }

    /// Returns the interval with `ease` as the easing function of every tween in it.
    pub fn with_ease(mut self, ease: Ease) -> Self {
        self.visit_parts(&mut |part| {
            if let IntervalKind::Tween { ease: tween_ease, .. } = part {
                *tween_ease = ease;
            }
        });
        self
    }

    /// Calls `visit` for the interval and everything in it, from the last to the first.
    fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut IntervalKind)) {
        visit(&mut self.0);
        match &mut self.0 {
            IntervalKind::Tween { .. } => {}
            IntervalKind::Sequence { children, .. } => {
                children.iter_mut().rev().for_each(|child| child.visit_parts(visit))
            }
            IntervalKind::Parallel(children) => {
                children.iter_mut().rev().for_each(|child| child.interval.visit_parts(visit))
            }
            IntervalKind::Repeat { body, .. } => body.visit_parts(visit),
        }
    }

    /// Undoes every tween, and then advances from the start to `time` without the actions. Returns whether that is the end.
    fn replay_until(&mut self, scene: &mut Scene, time: f64) -> bool {
        self.visit_parts(&mut |part| match part {
            IntervalKind::Tween { target: TweenTarget::Action { is_muted }, .. } => *is_muted = true,
            IntervalKind::Tween { elapsed_time, callback, .. } => {
                *elapsed_time = None;
                callback(scene, 0.0, TweenUpdate::Rewind);
            }
            IntervalKind::Sequence { finished_count, .. } => *finished_count = 0,
            IntervalKind::Parallel(children) => children.iter_mut().for_each(|child| child.is_finished = false),
            IntervalKind::Repeat { finished_count, .. } => *finished_count = 0,
        });
        // At 0 the interval has not started, so that the actions at its start run again.
        let is_finished = time > 0.0 && self.advance_time(scene, time).is_some();
        self.visit_parts(&mut |part| {
            if let IntervalKind::Tween { target: TweenTarget::Action { is_muted }, .. } = part {
                *is_muted = false;
            }
        });
        is_finished
    }

    /// The total duration in seconds. It is infinite if any part loops [`forever`](Self::forever).
    pub fn duration(&self) -> f32 {
        self.compute_duration() as f32
    }

    fn compute_duration(&self) -> f64 {
        match &self.0 {
            IntervalKind::Tween { duration, .. } => *duration,
            IntervalKind::Sequence { children, .. } => children.iter().map(Self::compute_duration).sum(),
            IntervalKind::Parallel(children) => {
                children.iter().map(|child| child.interval.compute_duration()).fold(0.0, f64::max)
            }
            IntervalKind::Repeat { repeat_count: None, .. } => f64::INFINITY,
            IntervalKind::Repeat { repeat_count: Some(0), .. } => 0.0,
            IntervalKind::Repeat { body, repeat_count: Some(count), .. } => body.compute_duration() * f64::from(*count),
        }
    }

    /// Whether any tween in the interval has a callback or a node that still exists.
    fn can_affect_scene(&self, scene: &Scene) -> bool {
        match &self.0 {
            IntervalKind::Tween { target: TweenTarget::Node(node) | TweenTarget::NodeDelta(node), .. } => {
                scene.contains(*node)
            }
            IntervalKind::Tween { target, .. } => !matches!(target, TweenTarget::None),
            IntervalKind::Sequence { children, .. } => children.iter().any(|child| child.can_affect_scene(scene)),
            IntervalKind::Parallel(children) => children.iter().any(|child| child.interval.can_affect_scene(scene)),
            IntervalKind::Repeat { body, .. } => body.can_affect_scene(scene),
        }
    }

    /// Logs one warning about the iterations beyond `limit` of a loop whose body is `self`, if skipping them can change
    /// the result.
    fn warn_about_skipped_iterations(&mut self, limit: u32) {
        static WARNING: Once = Once::new();
        let mut is_cumulative = false;
        self.visit_parts(&mut |part| {
            is_cumulative |= matches!(
                part,
                IntervalKind::Tween {
                    target: TweenTarget::NodeDelta(_) | TweenTarget::Scene | TweenTarget::Action { is_muted: false },
                    ..
                }
            );
        });
        if is_cumulative {
            WARNING
                .call_once(|| log::warn!("an interval skips its iterations beyond the limit of {limit} in one step"));
        }
    }

    /// Advances by `time_step` seconds. If the interval ends, it is reset and the unused time is returned.
    /// An infinite `time_step` always ends it: an endless loop then finishes its current iteration.
    fn advance_time(&mut self, scene: &mut Scene, mut time_step: f64) -> Option<f64> {
        match &mut self.0 {
            IntervalKind::Tween { duration, elapsed_time, ease, target, callback } => {
                let update = if elapsed_time.is_none() { TweenUpdate::Start } else { TweenUpdate::Continue };
                let time = elapsed_time.unwrap_or(0.0) + time_step;
                let is_finished = time >= *duration;
                let progress = if is_finished { 1.0 } else { ease.apply((time / *duration) as f32) };
                if !matches!(target, TweenTarget::Action { is_muted: true }) {
                    callback(scene, progress, update);
                }
                *elapsed_time = (!is_finished).then_some(time);
                is_finished.then(|| if time.is_finite() { time - *duration } else { time })
            }
            IntervalKind::Sequence { children, finished_count } => {
                for child in &mut children[*finished_count..] {
                    time_step = child.advance_time(scene, time_step)?;
                    *finished_count += 1;
                }
                *finished_count = 0;
                Some(time_step)
            }
            IntervalKind::Parallel(children) => {
                let mut unused_time = time_step;
                for child in children.iter_mut().filter(|child| !child.is_finished) {
                    if let Some(child_unused_time) = child.interval.advance_time(scene, time_step) {
                        child.is_finished = true;
                        unused_time = unused_time.min(child_unused_time);
                    }
                }
                if children.iter().any(|child| !child.is_finished) {
                    return None;
                }
                for child in children {
                    child.is_finished = false;
                }
                Some(unused_time)
            }
            IntervalKind::Repeat { body, repeat_count, finished_count } => {
                body.advance_repeated(scene, time_step, *repeat_count, finished_count)
            }
        }
    }

    /// Like [`advance_time`](Self::advance_time), for a loop whose body is `self`.
    fn advance_repeated(
        &mut self,
        scene: &mut Scene,
        mut time_step: f64,
        repeat_count: Option<u32>,
        finished_count: &mut u32,
    ) -> Option<f64> {
        let mut iteration_count = 0;
        while repeat_count.is_none_or(|count| *finished_count < count) {
            time_step = self.advance_time(scene, time_step)?;
            *finished_count = finished_count.saturating_add(1);
            iteration_count += 1;
            match repeat_count {
                None if time_step.is_infinite() => break,
                // An endless loop with a body of zero duration iterates once per time step.
                None if iteration_count == 1 && self.compute_duration() == 0.0 => return None,
                None if iteration_count == MAX_ENDLESS_ITERATIONS => {
                    let duration = self.compute_duration();
                    if time_step >= duration {
                        self.warn_about_skipped_iterations(MAX_ENDLESS_ITERATIONS);
                    }
                    time_step %= duration;
                }
                Some(count) if iteration_count == MAX_COUNTED_ITERATIONS && *finished_count < count => {
                    let duration = self.compute_duration();
                    // The last iteration is always played. `min` ignores the NaN from 0 / 0.
                    let skipped_count = (time_step / duration).floor().min(f64::from(count - *finished_count - 1));
                    if skipped_count > 0.0 {
                        self.warn_about_skipped_iterations(MAX_COUNTED_ITERATIONS);
                    }
                    *finished_count += skipped_count as u32;
                    if time_step.is_finite() {
                        time_step = (time_step - skipped_count * duration).max(0.0);
                    }
                }
                _ => {}
            }
        }
        *finished_count = 0;
        Some(time_step)
    }
}

impl fmt::Debug for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interval").field("duration", &self.duration()).finish_non_exhaustive()
    }
}
