//! Playing a part of a clip.

use std::ops::RangeInclusive;

use super::controls::PoseUpdate;
use super::error::{AnimationError, require_finite};
use crate::asset::Clip;
use crate::diagnostic::Result;
use crate::scene::{NodeMut, NodeRef};

/// Animation. These methods are like [`play`](NodeMut::play) and [`loop_clip`](NodeMut::loop_clip) for a part of the
/// clip. A range is limited to the clip, and it is an error if its start is after its end.
impl NodeMut<'_> {
    /// Plays `clip` once over the times in `seconds`, and then holds the last pose.
    pub fn play_range(&mut self, clip: &str, seconds: RangeInclusive<f32>) -> Result<&mut Self> {
        self.start_range(clip, seconds, false)
    }

    /// Loops `clip` over the times in `seconds`. The end jumps to the start, so both should have the same pose.
    pub fn loop_range(&mut self, clip: &str, seconds: RangeInclusive<f32>) -> Result<&mut Self> {
        self.start_range(clip, seconds, true)
    }

    /// Like [`play_range`](Self::play_range), for a clip that has a [`frame_rate`](crate::asset::ClipData::frame_rate).
    pub fn play_frames(&mut self, clip: &str, frames: RangeInclusive<u32>) -> Result<&mut Self> {
        self.play_range(clip, self.get().convert_frames(clip, frames)?)
    }

    /// Like [`loop_range`](Self::loop_range), for a clip that has a [`frame_rate`](crate::asset::ClipData::frame_rate).
    pub fn loop_frames(&mut self, clip: &str, frames: RangeInclusive<u32>) -> Result<&mut Self> {
        self.loop_range(clip, self.get().convert_frames(clip, frames)?)
    }

    fn start_range(&mut self, clip: &str, seconds: RangeInclusive<f32>, is_looping: bool) -> Result<&mut Self> {
        let [start, end] = [require_finite("start", *seconds.start())?, require_finite("end", *seconds.end())?];
        if start > end {
            return Err(AnimationError::ReversedRange { start, end }.into());
        }
        self.edit_actor(PoseUpdate::Immediate, |context| {
            context.transition_to_clip(clip, 0.0, |layer| layer.restart_range(Some([start, end]), is_looping))
        })?;
        Ok(self)
    }
}

impl<'a> NodeRef<'a> {
    /// Returns the clip `name` of the model that contains the node.
    pub(crate) fn find_clip(&self, name: &str) -> Result<&'a Clip> {
        let root = self.scene.find_model_root(self.id);
        let instance = root.and_then(|root| self.scene.model_registry.instances.get(&root));
        let instance = instance.ok_or_else(|| AnimationError::NotAModel { path: self.get_path() })?;
        self.get_clips().find(|(clip_name, _)| *clip_name == name).map(|(_, clip)| clip).ok_or_else(|| {
            let names: Vec<_> = self.get_clips().map(|(clip_name, _)| clip_name.into()).collect();
            AnimationError::from_unknown_name(instance, "clip", name, names.iter()).into()
        })
    }

    fn convert_frames(&self, clip: &str, frames: RangeInclusive<u32>) -> Result<RangeInclusive<f32>> {
        let frame_rate = self
            .find_clip(clip)?
            .data()
            .frame_rate()
            .ok_or_else(|| AnimationError::NoFrameRate { clip: clip.into() })?;
        Ok(*frames.start() as f32 / frame_rate..=*frames.end() as f32 / frame_rate)
    }
}
