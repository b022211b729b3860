//! Builds clips from tables that have one value for each frame, as egg and bam files store them.

use std::sync::Arc;

use super::context::LoadContext;
use super::error::LoadResult;
use crate::asset::{Clip, ClipData, Interpolation, Track, TrackProperty};
use crate::math::Row;

/// The default frame rate, which also replaces one that is not positive and finite.
const DEFAULT_FRAME_RATE: f32 = 24.0;

/// Returns the value of `table` at `frame`, or `None` if it is empty. A table that is shorter than its clip repeats, so
/// one with a single value is constant.
pub(super) fn sample_table<T: Copy>(table: &[T], frame: usize) -> Option<T> {
    table.get(frame).or_else(|| table.get(frame.checked_rem(table.len())?)).copied()
}

/// The caller reserves the memory of the tracks, so that it can reject a large clip before it computes any of it.
pub(super) struct ClipBuilder {
    frame_rate: f32,
    /// An extra keyframe repeats the first frame, so that a loop interpolates back to it.
    times: Arc<[f32]>,
    constant_times: Arc<[f32]>,
    tracks: Vec<Track>,
}

impl ClipBuilder {
    pub fn new(context: &LoadContext, frame_rate: Option<f32>, frame_count: usize) -> LoadResult<Self> {
        context.reserve_memory(frame_count, size_of::<f32>())?;
        let frame_rate = frame_rate.filter(|rate| rate.is_normal() && *rate > 0.0).unwrap_or(DEFAULT_FRAME_RATE);
        let times = (0..=frame_count.max(1)).map(|frame| frame as f32 / frame_rate).collect();
        Ok(Self { frame_rate, times, constant_times: [0.0].into(), tracks: Vec::new() })
    }

    /// Adds a track that is bound by `name`. If `is_constant`, `compute_value` is called only for frame 0.
    pub fn add_track(
        &mut self,
        name: &str,
        property: TrackProperty,
        is_constant: bool,
        compute_value: impl Fn(usize) -> Row,
    ) {
        let times = if is_constant { &self.constant_times } else { &self.times }.clone();
        let last_index = times.len() - 1;
        let values = (0..times.len()).map(|index| compute_value(if index == last_index { 0 } else { index })).collect();
        let interpolation = Interpolation::Linear;
        let mut track = Track { node_index: None, name: name.into(), property, interpolation, times, values };
        if !is_constant && track.is_constant(track.values[0]) {
            track.times = self.constant_times.clone();
            track.values = [track.values[0]].into();
        }
        self.tracks.push(track);
    }

    /// Adds a track for the morph targets called `name`.
    pub fn add_slider(&mut self, name: &str, weights: &[f32]) {
        let compute_value = |frame| [sample_table(weights, frame).unwrap_or(0.0), 0.0, 0.0, 0.0];
        self.add_track(name, TrackProperty::Slider, weights.len() <= 1, compute_value);
    }

    pub fn build_clip(self, name: &str) -> Clip {
        let Self { frame_rate, times, tracks, .. } = self;
        let [end_time, duration] = [2, 1].map(|offset| times[times.len() - offset]);
        Clip::from_prepared(ClipData { name: name.into(), tracks, duration, end_time, frame_rate: Some(frame_rate) })
    }
}
