//! Interactive camera controllers.
//!
//! A controller is plain data that a program may modify at any time. `update` controls the camera of an
//! [`App`](crate::App), and `steer` controls any node from any input. Both work in the space of the camera's parent,
//! with Z up.

mod fly;
mod orbit;
mod rotation;

pub use fly::Fly;
pub use orbit::Orbit;
