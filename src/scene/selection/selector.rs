//! The rules by which a node selects among its children.

use std::ops::Range;

use cgmath::Zero;

use crate::math::Vec3;

/// Selects the children of a node that are drawn, by their index.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ChildSelector {
    Lod(LodSwitches),
    Sequence(Sequence),
}

/// Selects children by their distance from the camera.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LodSwitches {
    /// For each child, the distances at which it is drawn: from Panda3D's `out` up to its `in`.
    pub ranges: Vec<Range<f32>>,
    /// The point to which the distance is measured, in the node's space.
    pub center: Vec3,
    /// Multiplies the squared distance, as in Panda3D.
    pub lod_scale: f32,
    pub forced_index: Option<usize>,
}

impl Default for LodSwitches {
    fn default() -> Self {
        Self { ranges: Vec::new(), center: Vec3::zero(), lod_scale: 1.0, forced_index: None }
    }
}

impl LodSwitches {
    /// The shortest distance at which a child is drawn.
    pub(super) fn get_min_distance(&self) -> f32 {
        self.ranges.iter().filter(|range| !range.is_empty()).map(|range| range.start).fold(f32::INFINITY, f32::min)
    }

    /// Yields whether each child is drawn at `distance`. Ranges may overlap, and a child without one is never drawn.
    pub(super) fn iter_selection(&self, distance: f32) -> impl Iterator<Item = bool> {
        self.ranges.iter().enumerate().map(move |(index, range)| match self.forced_index {
            Some(forced_index) => index == forced_index,
            None => range.contains(&distance),
        })
    }
}

/// Selects one child, and advances to the next at a constant rate. With a rate of 0 it is a switch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sequence {
    /// The index of the child at `start_time`. Its fraction is the elapsed part of that frame.
    pub start_frame: f64,
    /// In seconds on the scene's animation clock.
    pub start_time: f64,
    /// Children per second.
    pub frame_rate: f32,
}

impl Sequence {
    /// Returns the fractional child index at `time`. Only a playing sequence wraps around, so that a switch can
    /// select no child.
    pub(super) fn compute_frame(&self, time: f64, count_children: impl FnOnce() -> usize) -> f64 {
        if self.frame_rate == 0.0 {
            return self.start_frame;
        }
        let child_count = count_children().max(1) as f64;
        let frame = self.start_frame + (time - self.start_time) * f64::from(self.frame_rate);
        // The remainder of a tiny negative number rounds to the divisor.
        frame.rem_euclid(child_count).min(child_count.next_down())
    }
}
