//! kira's mixer, on the default output device or, without one, on the frame's thread.

use std::sync::Arc;

use kira::backend::mock::{MockBackend, MockBackendSettings};
use kira::backend::{Backend, DefaultBackend};
use kira::effect::Effect;
use kira::info::Info;
use kira::listener::ListenerHandle;
use kira::track::{MainTrackBuilder, TrackBuilder, TrackHandle};
use kira::{AudioManager, AudioManagerSettings, Frame};
use parking_lot::Mutex;

use crate::math::{Quat, Vec3};

/// The number of unpositioned sounds that can play at once, and separately of positioned ones.
pub(super) const MAX_SOUNDS: usize = 256;
/// The sample rate without a device, in hertz.
const OFFLINE_SAMPLE_RATE: u32 = 48_000;
/// The number of samples that are mixed at a time without a device: a millisecond.
const OFFLINE_BLOCK_LENGTH: usize = 48;
/// The longest time that one update mixes without a device, in seconds.
const MAX_OFFLINE_TIME_STEP: f32 = 60.0;

type SampleBuffer = Arc<Mutex<Vec<[f32; 2]>>>;

/// An effect that appends its input to a buffer.
struct Recorder(SampleBuffer);

impl Effect for Recorder {
    fn process(&mut self, input: &mut [Frame], _: f64, _: &Info) {
        self.0.lock().extend(input.iter().map(|frame| [frame.left, frame.right]));
    }
}

enum Output {
    /// The device plays for as long as its manager lives.
    Device { _manager: Box<AudioManager<DefaultBackend>> },
    Offline {
        manager: Box<AudioManager<MockBackend>>,
        /// The samples of the last update.
        samples: SampleBuffer,
        /// The fraction of a block that earlier updates have left unmixed.
        pending_blocks: f64,
    },
}

pub(super) struct Mixer {
    /// The parent of all sounds. It has the master volume.
    pub track: TrackHandle,
    /// It stays at the origin, and sounds are positioned relative to it.
    pub listener: ListenerHandle,
    output: Output,
}

impl Mixer {
    /// Opens the default device. If that fails, it logs a warning and returns an offline mixer.
    pub fn open_device(track: TrackBuilder) -> Self {
        // ALSA would otherwise write several lines to standard error for a missing device.
        #[cfg(target_os = "linux")]
        let _alsa_messages = alsa::Output::local_error_handler();
        match AudioManager::<DefaultBackend>::new(AudioManagerSettings::default()) {
            Ok(manager) => Self::new(manager, track, |manager| Output::Device { _manager: manager }),
            Err(error) => {
                log::warn!("cannot open an audio device, so sounds are inaudible: {error}");
                Self::new_offline(track)
            }
        }
    }

    pub fn new_offline(track: TrackBuilder) -> Self {
        let samples = SampleBuffer::default();
        let settings = AudioManagerSettings {
            main_track_builder: MainTrackBuilder::new().with_built_effect(Box::new(Recorder(samples.clone()))),
            internal_buffer_size: OFFLINE_BLOCK_LENGTH,
            backend_settings: MockBackendSettings { sample_rate: OFFLINE_SAMPLE_RATE },
            ..AudioManagerSettings::default()
        };
        let manager = AudioManager::<MockBackend>::new(settings).expect("the mock backend cannot fail");
        Self::new(manager, track, |manager| Output::Offline { manager, samples, pending_blocks: 0.0 })
    }

    fn new<B: Backend>(
        mut manager: AudioManager<B>,
        track: TrackBuilder,
        create_output: impl FnOnce(Box<AudioManager<B>>) -> Output,
    ) -> Self {
        let track = track.sound_capacity(MAX_SOUNDS).sub_track_capacity(MAX_SOUNDS);
        let track = manager.add_sub_track(track).expect("a new manager has capacity for a track");
        let position: mint::Vector3<f32> = Vec3::new(0.0, 0.0, 0.0).into();
        let orientation: mint::Quaternion<f32> = Quat::new(1.0, 0.0, 0.0, 0.0).into();
        let listener = manager.add_listener(position, orientation).expect("a new manager has capacity for a listener");
        Self { track, listener, output: create_output(Box::new(manager)) }
    }

    pub fn has_device(&self) -> bool {
        matches!(self.output, Output::Device { .. })
    }

    /// Mixes `seconds` of sound, unless a device does that.
    pub fn advance(&mut self, seconds: f32) {
        let Output::Offline { manager, samples, pending_blocks } = &mut self.output else { return };
        samples.lock().clear();
        let seconds = if seconds > 0.0 { seconds.min(MAX_OFFLINE_TIME_STEP) } else { 0.0 };
        *pending_blocks += f64::from(seconds) * f64::from(OFFLINE_SAMPLE_RATE) / OFFLINE_BLOCK_LENGTH as f64;
        let block_count = pending_blocks.round();
        *pending_blocks -= block_count;
        // The first call applies commands, and the second publishes positions and frees finished sounds.
        let backend = manager.backend_mut();
        backend.on_start_processing();
        (0..block_count as usize).for_each(|_| backend.process());
        backend.on_start_processing();
    }

    /// Returns the samples of the last [`advance`](Self::advance), or none if a device plays them.
    pub fn copy_samples(&self) -> Vec<[f32; 2]> {
        match &self.output {
            Output::Offline { samples, .. } => samples.lock().clone(),
            Output::Device { .. } => Vec::new(),
        }
    }
}
