//! Playback control for the clips of the viewer's model.

use ailurus::asset::Clip;
use ailurus::prelude::*;

/// The frames per second of a clip that has no frame rate.
const DEFAULT_FRAME_RATE: f32 = 30.0;

pub struct ClipPlayer {
    model: NodeId,
    /// The name of the clip that poses the model, whether playing or paused.
    selected_clip: Option<String>,
}

impl ClipPlayer {
    pub fn new(scene: &Scene, model: NodeId) -> Self {
        Self { model, selected_clip: scene.get(model).get_current_clip().map(String::from) }
    }

    /// Returns the selected clip. If none is selected, or a reload has removed it, selects the first clip.
    fn select_clip(&mut self, scene: &Scene) -> Option<(&str, Clip)> {
        let iter_clips = || scene.get(self.model).get_clips();
        let (name, clip) =
            iter_clips().find(|(name, _)| Some(*name) == self.selected_clip.as_deref()).or(iter_clips().next())?;
        Some((self.selected_clip.insert(name.into()), clip.clone()))
    }

    pub fn toggle_playback(&mut self, scene: &mut Scene) -> Result<()> {
        let model = self.model;
        match self.select_clip(scene) {
            Some((name, _)) if scene.get(model).is_playing(name) => scene.node(model).stop().map(drop),
            Some((name, _)) => scene.node(model).cross_fade(name, 0.0).map(drop),
            None => Ok(()),
        }
    }

    /// Pauses playback and seeks by `frame_offset` frames, wrapping around at the ends of the clip.
    pub fn step_frames(&mut self, scene: &mut Scene, frame_offset: f32) -> Result<()> {
        let model = self.model;
        let Some((name, clip)) = self.select_clip(scene) else { return Ok(()) };
        let frame_rate = clip.data().frame_rate().unwrap_or(DEFAULT_FRAME_RATE);
        let frame = (scene.get(model).get_clip_time(name).unwrap_or(0.0) * frame_rate).round() + frame_offset;
        let frame_count = (clip.data().duration() * frame_rate).round().max(1.0);
        scene.node(model).pose(name, frame.rem_euclid(frame_count) / frame_rate).map(drop)
    }

    /// Loops the clip at `offset` from the selected one. The rest pose comes between the last clip and the first.
    pub fn cycle_clip(&mut self, scene: &mut Scene, offset: isize) -> Result<()> {
        let names = scene.get(self.model).get_clips().map(|(name, _)| Some(name.to_owned()));
        let mut choices: Vec<Option<String>> = [None].into_iter().chain(names).collect();
        let index = choices.iter().position(|name| *name == self.selected_clip).unwrap_or(0);
        self.selected_clip = choices.swap_remove((index as isize + offset).rem_euclid(choices.len() as isize) as usize);
        match &self.selected_clip {
            Some(name) => scene.node(self.model).loop_clip(name).map(drop),
            None => scene.node(self.model).clear_clips().map(drop),
        }
    }

    pub fn format_status(&self, scene: &Scene) -> Option<String> {
        let model = scene.get(self.model);
        let name = self.selected_clip.as_deref()?;
        let pause_suffix = if model.is_playing(name) { "" } else { ", paused" };
        Some(format!("{name} {:.2} s{pause_suffix}", model.get_clip_time(name)?))
    }
}
