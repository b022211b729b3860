//! Animation clips: keyframe tracks for the nodes and morph targets of a model.

use std::array::from_fn;
use std::sync::Arc;

use smol_str::SmolStr;
use wide::f32x4;

use super::Asset;
use crate::math::{Row, Transform};

/// A shared animation clip. A [`Model`](crate::scene::Model) holds the clips of its file, and
/// [`Loader::load_clip`](crate::load::Loader::load_clip) loads one from a separate file.
pub type Clip = Asset<ClipData>;

/// The contents of a [`Clip`].
#[derive(Clone, Debug)]
pub struct ClipData {
    pub(crate) name: SmolStr,
    pub(crate) tracks: Vec<Track>,
    /// The loop period in seconds.
    pub(crate) duration: f32,
    /// The time at which non-looping playback stops. In a frame-based clip this is the time of the last frame, which
    /// a loop then blends into the first.
    pub(crate) end_time: f32,
    pub(crate) frame_rate: Option<f32>,
}

impl ClipData {
    /// Creates a clip that ends at the last keyframe of `tracks`.
    pub(crate) fn new(name: &str, tracks: Vec<Track>) -> Self {
        let duration =
            tracks.iter().filter_map(|track| track.times.last()).fold(0.0, |max_time, &time| time.max(max_time));
        Self { name: name.into(), tracks, duration, end_time: duration, frame_rate: None }
    }

    /// The clip's name in its file, or its index if it is unnamed. A duplicate name gets the index as a suffix, as in
    /// `walk.1`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The duration in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The frames per second of a frame-based clip, such as one from an egg file.
    pub fn frame_rate(&self) -> Option<f32> {
        self.frame_rate
    }
}

/// The property that a track animates. A vector uses three components of its row, and a weight uses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrackProperty {
    Position,
    /// A quaternion, with `w` last.
    Rotation,
    Scale,
    Shear,
    /// The weight of the node's morph target with this index.
    Weight(usize),
    /// The weight of every morph target, on any node, that has the track's name.
    Slider,
    /// The animated value that has the track's name: a parameter of a material, a light, a camera or visibility.
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Each keyframe has three values: the in-tangent, the value and the out-tangent.
    CubicSpline,
}

/// The keyframes of one property of one node. There is at least one keyframe, and `times` is ascending.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// The node's index in the clip's source model. If it is `None`, or in another model, the node is found by `name`.
    pub node_index: Option<usize>,
    pub name: SmolStr,
    pub property: TrackProperty,
    pub interpolation: Interpolation,
    /// Keyframe times in seconds, shared between tracks where possible.
    pub times: Arc<[f32]>,
    pub values: Arc<[Row]>,
}

/// The two keyframes that enclose a time. Both indices are equal before the first keyframe and after the last.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeyframeSpan {
    start_index: usize,
    end_index: usize,
    /// The interpolation factor: 0 at `start_index` and 1 at `end_index`.
    fraction: f32,
    duration: f32,
}

impl KeyframeSpan {
    #[inline]
    pub fn from_time(times: &[f32], time: f32) -> Self {
        let next_index = times.partition_point(|&key_time| key_time <= time);
        let start_index = next_index.saturating_sub(1);
        let end_index = next_index.min(times.len() - 1);
        let duration = times[end_index] - times[start_index];
        let fraction = if start_index == end_index { 0.0 } else { (time - times[start_index]) / duration };
        Self { start_index, end_index, fraction, duration }
    }
}

impl Track {
    /// Yields the value of each keyframe, without the tangents of a spline.
    pub fn iter_keyframe_values(&self) -> impl Iterator<Item = &Row> {
        let stride = self.values.len() / self.times.len();
        self.values.iter().skip(stride / 2).step_by(stride)
    }

    /// Whether every keyframe equals `value`, within the rounding error of a matrix decomposition.
    pub fn is_constant(&self, value: Row) -> bool {
        let is_close = |row: &Row| row.iter().zip(value).all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs().max(1.0));
        self.interpolation != Interpolation::CubicSpline && self.values.iter().all(is_close)
    }

    /// Interpolates the track within `span`. A rotation is not renormalized.
    #[inline(always)]
    pub fn sample(&self, span: KeyframeSpan) -> Row {
        let KeyframeSpan { start_index, end_index, fraction: t, duration } = span;
        match self.interpolation {
            Interpolation::Step => self.values[start_index],
            Interpolation::Linear => self.property.interpolate(self.values[start_index], self.values[end_index], t),
            Interpolation::CubicSpline => {
                let [start_value, out_tangent] = [1, 2].map(|offset| self.values[3 * start_index + offset]);
                let [in_tangent, end_value] = [0, 1].map(|offset| self.values[3 * end_index + offset]);
                // The cubic Hermite basis. Tangents are per second, so they are scaled by the span's duration.
                let end_weight = t * t * (3.0 - 2.0 * t);
                let out_weight = duration * t * (t - 1.0) * (t - 1.0);
                let in_weight = duration * t * t * (t - 1.0);
                from_fn(|i| {
                    (1.0 - end_weight) * start_value[i]
                        + end_weight * end_value[i]
                        + out_weight * out_tangent[i]
                        + in_weight * in_tangent[i]
                })
            }
        }
    }
}

impl TrackProperty {
    pub const TRANSFORM_PROPERTIES: [Self; 4] = [Self::Position, Self::Rotation, Self::Scale, Self::Shear];

    /// Returns the value of each of [`TRANSFORM_PROPERTIES`](Self::TRANSFORM_PROPERTIES) in `transform`.
    pub fn decompose_transform(transform: &Transform) -> [Row; 4] {
        let [pos, scale, shear] =
            [transform.pos, transform.scale, transform.shear].map(|vector| vector.extend(0.0).into());
        [pos, transform.quat().into(), scale, shear]
    }

    /// Interpolates from `a` to `b` by `fraction`. Rotations use spherical interpolation along the shortest arc.
    #[inline(always)]
    pub fn interpolate(self, a: Row, b: Row, fraction: f32) -> Row {
        /// Above this cosine, linear interpolation is within 0.01 degrees of spherical, and saves three sines.
        const SLERP_COSINE_THRESHOLD: f32 = 0.99;
        let a = f32x4::from_array(a);
        let b = f32x4::from_array(b);
        let mut weight_a = 1.0 - fraction;
        let mut weight_b = fraction;
        if self == Self::Rotation {
            let [x, y, z, w] = (a * b).to_array();
            let cosine = (x + z) + (y + w);
            if cosine.abs() < SLERP_COSINE_THRESHOLD {
                let angle = cosine.abs().acos();
                [weight_a, weight_b] = [weight_a, weight_b].map(|fraction| (fraction * angle).sin() / angle.sin());
            }
            weight_b = weight_b.copysign(cosine);
        }
        (a * weight_a + b * weight_b).to_array()
    }
}
