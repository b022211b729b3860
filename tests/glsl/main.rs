//! GLSL shaders and the sprite layer, through the public API.

#[path = "../common/mod.rs"]
mod common;

mod batching;
mod compute;
mod errors;
mod inputs;
mod language;
mod layers;
mod loading;
mod resources;
mod sprites;
mod support;
mod tessellation;
