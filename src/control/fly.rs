//! A free-flight camera controller.

use cgmath::{InnerSpace, Zero};

use super::rotation::rotate_heading_pitch;
use crate::app::App;
use crate::input::{Input, Key, MouseButton};
use crate::math::{Transform, Vec3};
use crate::scene::NodeMut;

/// The speed multiplier while Shift is held.
const SHIFT_SPEED_FACTOR: f32 = 4.0;
/// The speed multiplier per line of wheel motion.
const SPEED_FACTOR_PER_LINE: f32 = 1.2;

/// A free-flight camera controller, which starts from the camera's current transform.
///
/// W, A, S and D or the arrow keys move the camera, E and Q raise and lower it, Shift accelerates it, and the wheel
/// sets the speed. The mouse rotates it while the right button is held, or always if the pointer is
/// [grabbed](crate::Settings::grab_pointer).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fly {
    /// The speed in units per second.
    pub speed: f32,
    /// The rotation in degrees per pixel of mouse motion.
    pub sensitivity: f32,
}

impl Fly {
    /// Creates a controller that moves at `speed` units per second.
    pub const fn new(speed: f32) -> Self {
        Self { speed, sensitivity: 0.15 }
    }

    /// Updates the camera of `app`, unless it was removed. Call this once per frame.
    pub fn update(&mut self, app: &mut App) {
        if let Ok(mut camera) = app.scene.try_node(app.camera) {
            self.steer(&mut camera, &app.input, app.clock.dt(), app.settings.grab_pointer);
        }
    }

    /// Applies the `input` of a frame that lasted `seconds` to `camera`. If `grabbed` is true, the mouse rotates the
    /// camera without a button.
    pub fn steer(&mut self, camera: &mut NodeMut<'_>, input: &Input, seconds: f32, grabbed: bool) {
        let mut hpr = camera.get().get_hpr();
        let mouse_delta = if grabbed { input.mouse_delta() } else { input.drag(MouseButton::Right) };
        if !mouse_delta.is_zero() {
            rotate_heading_pitch(&mut hpr.x, &mut hpr.y, mouse_delta * self.sensitivity);
            camera.set_hpr(hpr);
        }
        self.speed *= SPEED_FACTOR_PER_LINE.powf(input.wheel().y);

        let axes = Transform::IDENTITY.with_hpr(hpr).to_affine().linear();
        let right = input.axis(Key::KeyA, Key::KeyD) + input.axis(Key::ArrowLeft, Key::ArrowRight);
        let forward = input.axis(Key::KeyS, Key::KeyW) + input.axis(Key::ArrowDown, Key::ArrowUp);
        let direction = axes.x * right + axes.y * forward + Vec3::unit_z() * input.axis(Key::KeyQ, Key::KeyE);
        if !direction.is_zero() {
            let speed_factor = if input.shift() { SHIFT_SPEED_FACTOR } else { 1.0 };
            let pos = camera.get().get_pos() + direction.normalize_to(self.speed * speed_factor * seconds);
            camera.set_pos(pos);
        }
    }
}
