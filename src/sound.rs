//! Sounds from files or from samples, mixed by kira and positioned by nodes.

mod audio;
mod data;
mod mixer;
mod playback;

pub use audio::{Audio, SoundId};
pub use data::Sound;
