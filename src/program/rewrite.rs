//! Rewrites the GLSL of a template where a prologue and an epilogue are not enough.
//!
//! A sampler cannot be assigned, and copying a table of joints costs more than reading a few of them. So their uses are
//! rewritten instead, as are the vertices of thick lines. The rewrites work on tokens, so they apply to the generator and
//! both front ends. Each returns `None` for a source that it does not recognise, and the caller falls back.

mod joints;
mod layers;
mod outputs;
mod thick_primitives;
mod tokens;

pub(super) use joints::inline_joint_reads;
pub(super) use layers::{LayeredSampler, sample_array_layers};
pub(super) use thick_primitives::ThickDraw;
