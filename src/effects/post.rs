//! Post effects: a chain of shaders that filter the rendered frame.
//!
//! A [`PostEffect`] is a description. The [`EffectChain`] creates passes for the active ones.

mod built_in;
mod chain;
mod effect;
mod loader;
mod step;
mod target_pool;

pub(super) use chain::EffectChain;
pub use effect::PostEffect;
