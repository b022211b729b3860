//! Post effects and Shadertoy effects, through the public API.

mod built_in;
mod chain;
#[path = "../common/mod.rs"]
mod common;
mod support;
mod toy_command;
mod toy_export;
mod toy_input;
mod toy_placement;
mod toy_sources;
