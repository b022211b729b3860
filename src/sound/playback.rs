//! One playing or paused sound.
//!
//! A pause stops kira's sound and a seek replaces it, each with a short fade. So neither clicks, and the time is
//! correct at once rather than after the audio thread has processed a command.

use std::time::Duration;

use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle, StaticSoundSettings};
use kira::sound::{PlaybackState, Region};
use kira::track::{SpatialTrackBuilder, SpatialTrackHandle};
use kira::{Decibels, Panning, PlaybackRate, Tween};

use super::data::Sound;
use super::mixer::Mixer;
use crate::scene::NodeId;

/// The number of kira's sounds on the track of a positioned sound: the current one, and those that are fading out.
const SPATIAL_TRACK_CAPACITY: usize = 32;

/// The mixer has no capacity for another sound.
pub(super) struct CapacityError;

pub(super) struct Emitter {
    pub node: NodeId,
    pub track: SpatialTrackHandle,
}

impl Emitter {
    /// `position` is in the space of kira's listener.
    pub fn new(
        mixer: &mut Mixer,
        sound: &Sound,
        node: NodeId,
        position: mint::Vector3<f32>,
    ) -> Result<Self, CapacityError> {
        let builder = SpatialTrackBuilder::new().distances(sound.range).persist_until_sounds_finish(true);
        let builder = builder.sound_capacity(SPATIAL_TRACK_CAPACITY).sub_track_capacity(1);
        let track = mixer.track.add_spatial_sub_track(mixer.listener.id(), position, builder);
        Ok(Self { node, track: track.map_err(|_| CapacityError)? })
    }
}

pub(super) struct Playback {
    /// The samples, with the current settings.
    pub sound: Sound,
    pub emitter: Option<Emitter>,
    /// `None` while paused.
    pub handle: Option<StaticSoundHandle>,
    /// The time in seconds at which playback resumes.
    pub resume_time: f64,
}

pub(super) fn convert_to_decibels(volume: f32) -> Decibels {
    Decibels((20.0 * volume.log10()).max(Decibels::SILENCE.0))
}

/// Returns a linear tween of `seconds`, or of the 10 ms that prevent a click if that is longer.
pub(super) fn create_tween(seconds: f32) -> Tween {
    let duration = Duration::try_from_secs_f32(seconds.min(1e9)).ok().filter(|_| !seconds.is_nan()).unwrap_or_default();
    Tween { duration: duration.max(Tween::default().duration), ..Tween::default() }
}

pub(super) fn get_loop_region(sound: &Sound) -> Option<Region> {
    sound.is_looping.then(|| Region::from(..))
}

impl Playback {
    pub fn get_time(&self) -> f64 {
        self.handle.as_ref().map_or(self.resume_time, StaticSoundHandle::position)
    }

    pub fn has_ended(&self) -> bool {
        self.handle.as_ref().is_some_and(|handle| handle.state() == PlaybackState::Stopped)
    }

    pub fn pause(&mut self) {
        self.resume_time = self.get_time();
        if let Some(mut handle) = self.handle.take() {
            handle.stop(Tween::default());
        }
    }

    pub fn resume(&mut self, mixer: &mut Mixer) -> Result<(), CapacityError> {
        if self.handle.is_some() {
            return Ok(());
        }
        let sound = &self.sound;
        let settings = StaticSoundSettings::new()
            .start_position(self.resume_time)
            .loop_region(get_loop_region(sound))
            .volume(convert_to_decibels(sound.volume))
            .playback_rate(PlaybackRate(sound.play_rate.into()))
            .panning(Panning(sound.balance))
            // The attack of a sound that starts at its beginning is left intact.
            .fade_in_tween((self.resume_time > 0.0).then(Tween::default));
        let data =
            StaticSoundData { sample_rate: sound.sample_rate, frames: sound.frames.clone(), settings, slice: None };
        let handle = match &mut self.emitter {
            Some(emitter) => emitter.track.play(data),
            None => mixer.track.play(data),
        };
        self.handle = Some(handle.map_err(|_| CapacityError)?);
        Ok(())
    }
}
