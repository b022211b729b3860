//! Mouse rotation, shared by the camera controllers.

use crate::math::Vec2;

/// The pitch limit in degrees. At 90 degrees the heading would be undefined.
const MAX_PITCH: f32 = 89.9;

/// Rotates `heading` and `pitch` by a mouse motion of `degrees`, with x to the right and y downwards.
pub(super) fn rotate_heading_pitch(heading: &mut f32, pitch: &mut f32, degrees: Vec2) {
    *heading = (*heading - degrees.x) % 360.0;
    *pitch = (*pitch - degrees.y).clamp(-MAX_PITCH, MAX_PITCH);
}
