//! Particle systems.
//!
//! The CPU moves the particles, and writes one texel for each to a texture. One mesh is drawn with an instance for each
//! texel, and the linker's prologue positions, sizes and colours its vertices. So any shader draws particles unchanged.

mod drawing;
mod emitter;
mod registry;
mod simulation;

pub use self::emitter::{Burst, Emitter, EmitterShape, Force, Trail};
pub use self::simulation::Particle;
