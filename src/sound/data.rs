//! Decoded sounds, and the settings with which they start to play.

use std::io::Cursor;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use kira::Frame;
use symphonia::core::codecs::CodecParameters;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use crate::diagnostic::{Error, Result};
use crate::load::Loader;

/// The sample rate of [`Sound::from_fn`] in hertz.
const SYNTHESIS_SAMPLE_RATE: u32 = 48_000;
const MAX_SYNTHESIS_SECONDS: f32 = 600.0;
const MAX_SAMPLE_RATE: u32 = 768_000;
/// The samples in each channel of a file. Decoded, they take 1 GiB.
const MAX_FILE_SAMPLES: u64 = 1 << 27;
/// The mixer's cost is proportional to the play rate.
const MAX_PLAY_RATE: f32 = 64.0;
const MAX_VOLUME: f32 = 1000.0;

/// Samples in memory, with the settings that [`Audio::play`](super::Audio::play) starts them with. Clones share the
/// samples.
///
/// ```
/// use ailurus::prelude::*;
///
/// let beep = Sound::from_fn(0.25, |time| (440.0 * std::f32::consts::TAU * time).sin() * (1.0 - 4.0 * time))?;
/// let alarm = beep.clone().with_volume(0.5).with_play_rate(2.0).looped();
/// assert_eq!(alarm.duration(), 0.25);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Sound {
    /// Never empty.
    pub(super) frames: Arc<[Frame]>,
    pub(super) sample_rate: u32,
    pub(super) volume: f32,
    pub(super) play_rate: f32,
    pub(super) balance: f32,
    pub(super) is_looping: bool,
    /// The distance up to which a positioned sound has full volume, and a greater one from which it is silent.
    pub(super) range: [f32; 2],
}

/// Clamps `value` to the range from `min` to `max`. NaN becomes 0.
fn clamp_setting(value: f32, min: f32, max: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(min, max) }
}

pub(super) fn clamp_volume(volume: f32) -> f32 {
    clamp_setting(volume, 0.0, MAX_VOLUME)
}

/// The packets of the default audio track of a file.
struct TrackReader<'a> {
    format_reader: Box<dyn FormatReader + 'a>,
    track: Track,
}

impl<'a> TrackReader<'a> {
    fn from_bytes(bytes: &'a [u8]) -> Result<Self, String> {
        let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let format_reader = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|cause| cause.to_string())?;
        let track = format_reader.default_track(TrackType::Audio).ok_or("it has no audio track")?.clone();
        Ok(Self { format_reader, track })
    }

    fn read_packet(&mut self) -> Result<Option<Packet>, String> {
        loop {
            let packet = self.format_reader.next_packet().map_err(|cause| cause.to_string())?;
            if packet.as_ref().is_none_or(|packet| packet.track_id == self.track.id) {
                return Ok(packet);
            }
        }
    }

    /// Rejects a track whose header or packets declare more than `max_count` samples. It decodes nothing.
    fn check_declared_length(mut self, max_count: u64) -> Result<(), String> {
        if let Some(sample_count) = self.track.num_frames.filter(|&sample_count| sample_count > max_count) {
            return Err(format!("it has {sample_count} samples per channel; the limit is {max_count}"));
        }
        // In each of the supported formats, a duration is in samples.
        let mut sample_count = 0_u64;
        while let Some(packet) = self.read_packet()? {
            sample_count = sample_count.saturating_add(packet.dur.get());
            check_partial_count(sample_count, max_count)?;
        }
        Ok(())
    }

    /// Returns the sample rate and the samples. It stops at the first packet that exceeds `max_count` samples.
    fn decode_frames(mut self, max_count: u64) -> Result<(u32, Vec<Frame>), String> {
        let Some(CodecParameters::Audio(parameters)) = &self.track.codec_params else {
            return Err("it has no audio track".into());
        };
        let sample_rate = parameters.sample_rate.ok_or("it declares no sample rate")?;
        let mut decoder = symphonia::default::get_codecs()
            .make_audio_decoder(parameters, &Default::default())
            .map_err(|cause| cause.to_string())?;
        let mut frames = Vec::new();
        let mut samples = Vec::<f32>::new();
        while let Some(packet) = self.read_packet()? {
            let buffer = decoder.decode(&packet).map_err(|cause| cause.to_string())?;
            let channel_count = buffer.num_planes();
            if !(1..=2).contains(&channel_count) {
                return Err(format!("it has {channel_count} channels, expected 1 or 2"));
            }
            check_partial_count((frames.len() + buffer.frames()) as u64, max_count)?;
            buffer.copy_to_vec_interleaved(&mut samples);
            let to_frame = |channels: &[f32]| Frame::new(channels[0], channels[channel_count - 1]);
            frames.extend(samples.chunks_exact(channel_count).map(to_frame));
        }
        Ok((sample_rate, frames))
    }
}

/// Rejects a file whose first packets have `sample_count` samples per channel, if that exceeds `max_count`.
fn check_partial_count(sample_count: u64, max_count: u64) -> Result<(), String> {
    if sample_count > max_count {
        return Err(format!("it has at least {sample_count} samples per channel; the limit is {max_count}"));
    }
    Ok(())
}

fn decode_file(bytes: &[u8]) -> Result<(u32, Vec<Frame>), String> {
    TrackReader::from_bytes(bytes)?.check_declared_length(MAX_FILE_SAMPLES)?;
    TrackReader::from_bytes(bytes)?.decode_frames(MAX_FILE_SAMPLES)
}

impl Sound {
    fn from_frames(sample_rate: u32, frames: Arc<[Frame]>) -> Result<Self, String> {
        if !(1..=MAX_SAMPLE_RATE).contains(&sample_rate) {
            return Err(format!("the sample rate is {sample_rate} Hz, expected 1 to {MAX_SAMPLE_RATE}"));
        }
        if frames.is_empty() {
            return Err("it has no samples".into());
        }
        if let Some(index) = frames.iter().position(|frame| !(frame.left.is_finite() && frame.right.is_finite())) {
            return Err(format!("sample {index} is not finite"));
        }
        Ok(Self {
            frames,
            sample_rate,
            volume: 1.0,
            play_rate: 1.0,
            balance: 0.0,
            is_looping: false,
            range: [1.0, 100.0],
        })
    }

    /// Creates a stereo sound from left and right `samples` between -1 and 1, at `sample_rate` hertz.
    ///
    /// # Errors
    /// If there are no samples, one is not finite, or `sample_rate` is not from 1 to 768,000.
    pub fn from_stereo_samples(sample_rate: u32, samples: impl IntoIterator<Item = [f32; 2]>) -> Result<Self> {
        let frames = samples.into_iter().map(|[left, right]| Frame::new(left, right)).collect();
        Self::from_frames(sample_rate, frames).map_err(|cause| Error::Invalid(format!("invalid sound: {cause}")))
    }

    /// Like [`from_stereo_samples`](Self::from_stereo_samples), with one channel.
    ///
    /// # Errors
    /// As for that function.
    pub fn from_samples(sample_rate: u32, samples: impl IntoIterator<Item = f32>) -> Result<Self> {
        Self::from_stereo_samples(sample_rate, samples.into_iter().map(|sample| [sample; 2]))
    }

    /// Creates a sound of `seconds` whose sample at each time in seconds is `sample(time)`, at 48 kHz.
    ///
    /// # Errors
    /// If `seconds` is not positive or exceeds 600, or a sample is not finite.
    pub fn from_fn(seconds: f32, mut sample: impl FnMut(f32) -> f32) -> Result<Self> {
        if !(seconds > 0.0 && seconds <= MAX_SYNTHESIS_SECONDS) {
            let expected = format!("more than 0 and at most {MAX_SYNTHESIS_SECONDS}");
            return Err(Error::Invalid(format!("invalid sound: `seconds` is {seconds}, expected {expected}")));
        }
        let sample_rate = f64::from(SYNTHESIS_SAMPLE_RATE);
        let sample_count = (f64::from(seconds) * sample_rate).round().max(1.0) as u32;
        let samples = (0..sample_count).map(|index| sample((f64::from(index) / sample_rate) as f32));
        Self::from_samples(SYNTHESIS_SAMPLE_RATE, samples)
    }

    /// Decodes the `bytes` of a WAV, Ogg Vorbis, FLAC or MP3 file. `name` is used in errors.
    ///
    /// # Errors
    /// If the file is corrupt or empty, or has more than two channels or more than 2²⁷ samples in each.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        decode_file(bytes.as_ref())
            .and_then(|(sample_rate, frames)| Self::from_frames(sample_rate, frames.into()))
            .map_err(|cause| Error::Invalid(format!("cannot load the sound `{}`: {cause}", name.as_ref().display())))
    }

    /// The length in seconds, at a play rate of 1.
    pub fn duration(&self) -> f32 {
        (self.frames.len() as f64 / f64::from(self.sample_rate)) as f32
    }

    /// Returns a copy of the part between two times in seconds, with the same settings. Both times are clamped to the
    /// [duration](Self::duration).
    ///
    /// # Errors
    /// If a time is NaN, or `seconds` contains no sample.
    pub fn copy_range(&self, seconds: RangeInclusive<f32>) -> Result<Self> {
        let (start, end) = seconds.into_inner();
        let [start_index, end_index] = [start, end]
            .map(|time| ((f64::from(time) * f64::from(self.sample_rate)).round() as usize).min(self.frames.len()));
        if start.is_nan() || start_index >= end_index {
            let duration = self.duration();
            let cause = format!("`seconds` is {start}..={end}, which contains no sample of 0..={duration}");
            return Err(Error::Invalid(format!("cannot copy a range of a sound: {cause}")));
        }
        Ok(Self { frames: self.frames[start_index..end_index].into(), ..*self })
    }

    /// Sets the factor on the amplitude. The default is 1, and 0.001 or less is silent.
    #[must_use]
    pub fn with_volume(self, volume: f32) -> Self {
        Self { volume: clamp_volume(volume), ..self }
    }

    /// Sets the factor on the speed and the pitch, which is clamped to the range from 0 to 64.
    #[must_use]
    pub fn with_play_rate(self, play_rate: f32) -> Self {
        // The mixer plays backwards at negative zero.
        Self { play_rate: clamp_setting(play_rate, 0.0, MAX_PLAY_RATE).abs(), ..self }
    }

    /// Sets the balance, from -1 for the left channel alone to 1 for the right.
    #[must_use]
    pub fn with_balance(self, balance: f32) -> Self {
        Self { balance: clamp_setting(balance, -1.0, 1.0), ..self }
    }

    /// Makes the sound repeat until it is stopped.
    #[must_use]
    pub fn looped(self) -> Self {
        Self { is_looping: true, ..self }
    }

    /// Sets the distance up to which a positioned sound has full volume, and the distance from which it is silent.
    /// Between them it loses 60 dB at a constant rate. The defaults are 1 and 100.
    #[must_use]
    pub fn with_range(self, min_distance: f32, max_distance: f32) -> Self {
        let [min_distance, max_distance] =
            [min_distance, max_distance].map(|distance| clamp_setting(distance, 0.0, 1e18));
        Self { range: [min_distance, max_distance.max(1.001 * min_distance + 1e-6)], ..self }
    }
}

impl std::fmt::Debug for Sound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sound").field("duration", &self.duration()).finish_non_exhaustive()
    }
}

impl Loader {
    /// Loads and decodes a WAV, Ogg Vorbis, FLAC or MP3 file. The extension may be omitted. Sounds are neither cached
    /// nor reloaded.
    ///
    /// # Errors
    /// If the file is missing, or as for [`Sound::from_bytes`].
    pub fn load_sound(&self, name: impl AsRef<Path>) -> Result<Sound> {
        let source = self.find_file(name.as_ref(), &[".ogg", ".wav", ".flac", ".mp3"])?;
        Sound::from_bytes(source.path(), source.read_bytes()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Opens a WAV file of 100 mono samples of 0.5 at 8 kHz, as if its header declared `declared_count` samples.
    fn open_track(declared_count: Option<u64>) -> TrackReader<'static> {
        let mut file = b"RIFF\xec\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0".to_vec();
        file.extend([8000_u32, 16_000].map(u32::to_le_bytes).as_flattened());
        file.extend(b"\x02\0\x10\0data\xc8\0\0\0");
        file.extend(16_384_i16.to_le_bytes().repeat(100));
        let mut reader = TrackReader::from_bytes(file.leak()).unwrap();
        reader.track.num_frames = declared_count;
        reader
    }

    #[test]
    fn sample_limit_applies_without_a_correct_declared_length() {
        let expected_error = "it has at least 100 samples per channel; the limit is 99";
        for declared_count in [None, Some(10)] {
            assert_eq!(open_track(declared_count).check_declared_length(100), Ok(()));
            assert_eq!(open_track(declared_count).check_declared_length(99).unwrap_err(), expected_error);
            assert_eq!(open_track(declared_count).decode_frames(100), Ok((8000, vec![Frame::from_mono(0.5); 100])));
            assert_eq!(open_track(declared_count).decode_frames(99).unwrap_err(), expected_error);
        }
    }
}
