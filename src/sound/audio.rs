//! Playback control for sounds.

use cgmath::{Array, InnerSpace};
use kira::track::TrackBuilder;
use kira::{Panning, PlaybackRate, Tween};
use rustc_hash::FxHashMap;

use super::data::{Sound, clamp_volume};
use super::mixer::{MAX_SOUNDS, Mixer};
use super::playback::{CapacityError, Emitter, Playback, convert_to_decibels, create_tween, get_loop_region};
use crate::math::{Vec3, round_vector, try_normalize};
use crate::scene::{NodeId, Scene};

/// Identifies a playing or paused sound. After the sound has ended, every method accepts the id and has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SoundId(u64);

/// The sounds that are playing. The first one opens the default output device. If there is none, a warning is logged,
/// and sounds advance with [`update`](Self::update) and end as usual.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Bee");
/// # app.audio.disable_device();
/// let bee = app.scene.node(app.render).attach(&Mesh::cube(0.1)).set_pos([3.0, 5.0, 0.0]).id();
/// let buzz = Sound::from_fn(1.0, |time| (180.0 * time).fract() - 0.5)?.looped();
/// let id = app.audio.play_at(&app.scene, &buzz, bee);
///
/// app.audio.set_play_rate(id, 1.5);
/// assert!(app.audio.is_playing(id));
/// # Ok::<(), Error>(())
/// ```
pub struct Audio {
    /// The node that hears positioned sounds. It faces along its +Y axis, with +X to its right.
    pub listener: NodeId,
    playbacks: FxHashMap<SoundId, Playback>,
    /// `None` before the first sound.
    mixer: Option<Mixer>,
    is_device_enabled: bool,
    master_volume: f32,
    last_id: u64,
    has_reported_capacity: bool,
}

/// Returns the position of `node` in the space of kira's listener, which faces along -Z with +Y up. Its units are the
/// world's. Returns `None` if either node was removed, or the position is not finite.
fn compute_relative_position(scene: &Scene, listener: NodeId, node: NodeId) -> Option<mint::Vector3<f32>> {
    let [listener_transform, node_transform] =
        [listener, node].map(|id| scene.contains(id).then(|| scene.get_net_transform(id)));
    let offset = round_vector(node_transform?.origin() - listener_transform?.origin());
    let axes = listener_transform?.linear();
    let project = |axis| try_normalize(axis).map(|axis| axis.dot(offset));
    let position = Vec3::new(project(axes.x)?, project(axes.z)?, -project(axes.y)?);
    position.is_finite().then(|| position.map(|coordinate| coordinate.clamp(-1e18, 1e18)).into())
}

impl Audio {
    /// Creates a player whose positioned sounds are heard from `listener`. An [`App`](crate::App) has one.
    pub fn new(listener: NodeId) -> Self {
        Self {
            listener,
            playbacks: FxHashMap::default(),
            mixer: None,
            is_device_enabled: true,
            master_volume: 1.0,
            last_id: 0,
            has_reported_capacity: false,
        }
    }

    /// Mixes sounds in [`update`](Self::update) instead of on a device, so that a test is silent and repeatable. Sounds
    /// that a device is playing stop.
    pub fn disable_device(&mut self) {
        self.is_device_enabled = false;
        if self.mixer.take_if(|mixer| mixer.has_device()).is_some() {
            self.playbacks.clear();
        }
    }

    /// Returns the left and right samples that the last [`update`](Self::update) mixed, at 48 kHz. There are none if a
    /// device plays them, or before the first sound.
    pub fn copy_mixed_samples(&self) -> Vec<[f32; 2]> {
        self.mixer.as_ref().map(Mixer::copy_samples).unwrap_or_default()
    }

    /// Starts `sound`, without a position. One sound can play several times at once.
    pub fn play(&mut self, sound: &Sound) -> SoundId {
        self.start_playback(sound, None)
    }

    /// Starts `sound` at `node`, which it follows. If the node is removed, a looping sound stops, and any other plays
    /// to its end. If the node or the listener has already been removed, nothing plays.
    pub fn play_at(&mut self, scene: &Scene, sound: &Sound, node: NodeId) -> SoundId {
        match compute_relative_position(scene, self.listener, node) {
            Some(position) => self.start_playback(sound, Some((node, position))),
            None => SoundId(0),
        }
    }

    fn start_playback(&mut self, sound: &Sound, source: Option<(NodeId, mint::Vector3<f32>)>) -> SoundId {
        let mixer = self.mixer.get_or_insert_with(|| {
            let track = TrackBuilder::new().volume(convert_to_decibels(self.master_volume));
            if self.is_device_enabled { Mixer::open_device(track) } else { Mixer::new_offline(track) }
        });
        self.last_id += 1;
        let id = SoundId(self.last_id);
        match source.map(|(node, position)| Emitter::new(mixer, sound, node, position)).transpose() {
            Ok(emitter) => {
                self.playbacks.insert(id, Playback { sound: sound.clone(), emitter, handle: None, resume_time: 0.0 });
                self.resume(id);
            }
            Err(CapacityError) => self.discard_playback(id),
        }
        id
    }

    /// Ends the sound `id`, for which the mixer has no capacity.
    fn discard_playback(&mut self, id: SoundId) {
        self.playbacks.remove(&id);
        if !std::mem::replace(&mut self.has_reported_capacity, true) {
            log::warn!("a sound was not played: the limit is {MAX_SOUNDS} at once, and as many at nodes");
        }
    }

    fn get_playback(&self, id: SoundId) -> Option<&Playback> {
        self.playbacks.get(&id).filter(|playback| !playback.has_ended())
    }

    fn get_playback_mut(&mut self, id: SoundId) -> Option<&mut Playback> {
        self.playbacks.get_mut(&id).filter(|playback| !playback.has_ended())
    }

    /// Whether the sound `id` has neither ended nor been paused.
    pub fn is_playing(&self, id: SoundId) -> bool {
        self.get_playback(id).is_some_and(|playback| playback.handle.is_some())
    }

    /// The position of the sound `id` in seconds from its beginning, or `None` once it has ended.
    pub fn get_time(&self, id: SoundId) -> Option<f32> {
        self.get_playback(id).map(|playback| playback.get_time() as f32)
    }

    /// Pauses the sound `id`.
    pub fn pause(&mut self, id: SoundId) {
        if let Some(playback) = self.get_playback_mut(id) {
            playback.pause();
        }
    }

    /// Resumes the sound `id` after a pause.
    pub fn resume(&mut self, id: SoundId) {
        if let (Some(playback), Some(mixer)) = (self.playbacks.get_mut(&id), &mut self.mixer)
            && playback.resume(mixer).is_err()
        {
            self.discard_playback(id);
        }
    }

    /// Moves the sound `id` to `seconds` from its beginning. A looping sound wraps the time, and any other clamps it. A
    /// paused sound stays paused. A time that is not finite is ignored.
    pub fn seek(&mut self, id: SoundId, seconds: f32) {
        let was_playing = self.is_playing(id);
        let Some(playback) = self.get_playback_mut(id).filter(|_| seconds.is_finite()) else { return };
        playback.pause();
        let duration = playback.sound.duration();
        let time = if playback.sound.is_looping { seconds.rem_euclid(duration) } else { seconds.clamp(0.0, duration) };
        playback.resume_time = time.into();
        if was_playing {
            self.resume(id);
        }
    }

    /// Ends the sound `id`.
    pub fn stop(&mut self, id: SoundId) {
        self.fade_out(id, 0.0);
    }

    /// Fades the sound `id` to silence over `seconds`. It counts as ended at once.
    pub fn fade_out(&mut self, id: SoundId, seconds: f32) {
        if let Some(Playback { handle: Some(mut handle), .. }) = self.playbacks.remove(&id) {
            handle.stop(create_tween(seconds));
        }
    }

    /// Ends all sounds.
    pub fn stop_all(&mut self) {
        self.playbacks.drain().for_each(|(_, mut playback)| playback.pause());
    }

    /// Sets the [volume](Sound::with_volume) of the sound `id`.
    pub fn set_volume(&mut self, id: SoundId, volume: f32) {
        self.fade_volume(id, volume, 0.0);
    }

    /// Changes the [volume](Sound::with_volume) of the sound `id` over `seconds`, at a constant rate in decibels.
    pub fn fade_volume(&mut self, id: SoundId, volume: f32, seconds: f32) {
        if let Some((sound, handle)) = self.edit_settings(id, |sound| sound.with_volume(volume)) {
            handle.set_volume(convert_to_decibels(sound.volume), create_tween(seconds));
        }
    }

    /// Sets the [play rate](Sound::with_play_rate) of the sound `id`.
    pub fn set_play_rate(&mut self, id: SoundId, play_rate: f32) {
        if let Some((sound, handle)) = self.edit_settings(id, |sound| sound.with_play_rate(play_rate)) {
            handle.set_playback_rate(PlaybackRate(sound.play_rate.into()), Tween::default());
        }
    }

    /// Sets the [balance](Sound::with_balance) of the sound `id`.
    pub fn set_balance(&mut self, id: SoundId, balance: f32) {
        if let Some((sound, handle)) = self.edit_settings(id, |sound| sound.with_balance(balance)) {
            handle.set_panning(Panning(sound.balance), Tween::default());
        }
    }

    /// Sets whether the sound `id` repeats when it reaches its end.
    pub fn set_looping(&mut self, id: SoundId, is_looping: bool) {
        if let Some((sound, handle)) = self.edit_settings(id, |mut sound| {
            sound.is_looping = is_looping;
            sound
        }) {
            handle.set_loop_region(get_loop_region(sound));
        }
    }

    /// Applies `edit` to the settings of the sound `id`. If it is playing, returns them and the handle to send them to.
    fn edit_settings(
        &mut self,
        id: SoundId,
        edit: impl FnOnce(Sound) -> Sound,
    ) -> Option<(&Sound, &mut kira::sound::static_sound::StaticSoundHandle)> {
        let playback = self.get_playback_mut(id)?;
        playback.sound = edit(playback.sound.clone());
        Some((&playback.sound, playback.handle.as_mut()?))
    }

    /// The factor on the volume of all sounds.
    pub fn master_volume(&self) -> f32 {
        self.master_volume
    }

    /// Sets the factor on the volume of all sounds. The default is 1.
    pub fn set_master_volume(&mut self, volume: f32) {
        self.master_volume = clamp_volume(volume);
        if let Some(mixer) = &mut self.mixer {
            mixer.track.set_volume(convert_to_decibels(self.master_volume), Tween::default());
        }
    }

    /// Moves positioned sounds to their nodes, and frees those that have ended. Without a device, it also mixes `seconds`
    /// of sound, up to a minute. [`App::step`](crate::App::step) calls this.
    pub fn update(&mut self, scene: &Scene, seconds: f32) {
        let Some(mixer) = &mut self.mixer else { return };
        self.playbacks.retain(|_, playback| {
            if let Some(Emitter { node, track }) = &mut playback.emitter {
                if let Some(position) = compute_relative_position(scene, self.listener, *node) {
                    track.set_position(position, Tween::default());
                } else if playback.sound.is_looping && !scene.contains(*node) {
                    playback.pause();
                    return false;
                }
            }
            !playback.has_ended()
        });
        mixer.advance(seconds);
    }
}

impl std::fmt::Debug for Audio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Audio").field("sound_count", &self.playbacks.len()).finish_non_exhaustive()
    }
}
