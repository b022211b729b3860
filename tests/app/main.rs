//! Tests of input, the GUI, sound, timers, intervals, collisions, picking and text, and of the viewer in a real window.

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "collision")]
mod character;
#[cfg(feature = "collision")]
mod collision;
mod control;
mod debug_drawing;
#[cfg(target_os = "linux")]
mod devices;
#[cfg(feature = "gamepad")]
mod gamepads;
#[cfg(feature = "gui")]
mod gui;
#[cfg(feature = "gui")]
mod inspector;
mod intervals;
mod normals;
#[cfg(feature = "particles")]
mod particles;
mod picking;
mod seeking;
#[cfg(feature = "sound")]
mod sound;
mod sprites;
#[cfg(feature = "terrain")]
mod terrain;
mod text;
mod timers;
#[cfg(all(target_os = "linux", feature = "cli"))]
mod viewer;

use common::{assert_near, create_test_app};
