//! The game's sounds, which it synthesises.

use std::f32::consts::TAU;

use ailurus::prelude::*;

pub struct Sounds {
    pub jump: Sound,
    pub chime: Sound,
    pub thud: Sound,
    pub fanfare: Sound,
}

/// A sine wave that starts at `time` 0, and decays at `decay_rate` a second.
fn sample_note(time: f32, frequency: f32, decay_rate: f32) -> f32 {
    if time < 0.0 { 0.0 } else { 0.4 * (TAU * frequency * time).sin() * (-decay_rate * time).exp() }
}

/// Notes that start `interval` seconds apart.
fn create_arpeggio(frequencies: &[f32], interval: f32) -> Result<Sound> {
    let notes = || frequencies.iter().zip(0_u8..).map(|(&frequency, index)| (frequency, interval * f32::from(index)));
    let duration = interval * frequencies.len() as f32 + 0.8;
    Sound::from_fn(duration, |time| notes().map(|(frequency, start)| sample_note(time - start, frequency, 7.0)).sum())
}

impl Sounds {
    pub fn new() -> Result<Self> {
        Ok(Self {
            jump: Sound::from_fn(0.3, |time| sample_note(time, 250.0 + 700.0 * time, 15.0))?,
            chime: create_arpeggio(&[988.0, 1319.0], 0.07)?.with_range(12.0, 100.0),
            thud: Sound::from_fn(0.25, |time| sample_note(time, 110.0 - 150.0 * time, 22.0))?.with_range(12.0, 100.0),
            fanfare: create_arpeggio(&[523.0, 659.0, 784.0, 1047.0], 0.14)?,
        })
    }
}
