//! Sprites, text, post-processing and Shadertoy effects.
//!
//! They only create nodes and passes, which the renderer draws like any others. Each has its own loader code, as
//! methods of [`Loader`](crate::Loader).

mod card;
mod context;
mod motion_trail;
mod post;
mod screen;
pub mod sort;
pub mod sprite;
pub mod text;
pub mod toy;

pub(crate) use context::EffectContext;
pub use motion_trail::MotionTrail;
pub use post::PostEffect;
pub use screen::{EffectId, Effects, ToyId};
