//! An orbit camera controller.

use cgmath::{InnerSpace, Zero};

use super::rotation::rotate_heading_pitch;
use crate::app::App;
use crate::input::{Input, MouseButton};
use crate::math::{Bounds, Lens, Projection, ToVec3, Transform, Vec3, compute_look_rotation};
use crate::scene::NodeMut;

/// The rotation for a drag across the full height of the window.
const DEGREES_PER_HEIGHT: f32 = 240.0;
/// The distance multiplier per line of wheel motion.
const ZOOM_PER_LINE: f32 = 0.88;

/// A camera controller that orbits a target point. The left button rotates and the wheel zooms. The right or middle
/// button, or the left with Shift, pans the target so that it stays under the pointer.
///
/// ```no_run
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Orbit");
/// app.scene.node(app.render).attach(&Mesh::torus(2.0, 0.5));
/// let mut orbit = Orbit::new([0.0, -12.0, 6.0], [0.0, 0.0, 0.0]);
/// app.run(|app| {
///     orbit.update(app);
///     Ok(())
/// })
/// # .unwrap();
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orbit {
    /// The point that the camera looks at.
    pub target: Vec3,
    /// The distance from the camera to `target`.
    pub distance: f32,
    /// The camera's heading in degrees.
    pub heading: f32,
    /// The camera's pitch in degrees. It is negative when looking down.
    pub pitch: f32,
    /// The minimum and maximum `distance` that the wheel can set.
    pub zoom_limits: [f32; 2],
}

impl Orbit {
    /// Creates a controller with the camera at `eye`, looking at `target`.
    pub fn new(eye: impl ToVec3, target: impl ToVec3) -> Self {
        let target = target.to_vec3();
        let view_vector = target - eye.to_vec3();
        let hpr = Transform::IDENTITY.with_quat(compute_look_rotation(view_vector, Vec3::unit_z()).into()).hpr();
        let distance = view_vector.magnitude();
        Self { target, distance, heading: hpr.x, pitch: hpr.y, zoom_limits: [distance * 1e-3, distance * 1e3] }
    }

    /// Sets the target and the distance so that `bounds` fill the view of the perspective `lens`, and keeps the view
    /// direction. `aspect` is the viewport's width divided by its height. Empty `bounds` have no effect.
    pub fn frame(&mut self, bounds: Bounds, lens: &Lens, aspect: f32) {
        if bounds.radius() > 0.0 {
            let fov = lens.fov(aspect);
            let distance = bounds.radius() / (0.5 * fov.x.min(fov.y)).to_radians().sin();
            self.target = bounds.center();
            self.distance = distance;
            self.zoom_limits = [distance * 1e-3, distance * 1e3];
        }
    }

    /// Updates the camera of `app`, unless it was removed. Call this once per frame.
    pub fn update(&mut self, app: &mut App) {
        let size = app.size();
        if let Ok(mut camera) = app.scene.try_node(app.camera) {
            self.steer(&mut camera, &app.input, size);
        }
    }

    /// Applies one frame's `input` for a viewport of `size` pixels, and positions `camera`. An orthographic lens zooms
    /// by scaling its film size.
    pub fn steer(&mut self, camera: &mut NodeMut<'_>, input: &Input, size: [u32; 2]) {
        let [width, height] = size.map(|extent| extent.max(1) as f32);
        let lens = camera.get().get_lens().unwrap_or_default();
        let left_drag = input.drag(MouseButton::Left);
        let mut pan_delta = input.drag(MouseButton::Right) + input.drag(MouseButton::Middle);
        if input.shift() {
            pan_delta += left_drag;
        } else if !left_drag.is_zero() {
            rotate_heading_pitch(&mut self.heading, &mut self.pitch, left_drag * DEGREES_PER_HEIGHT / height);
        }
        if input.wheel().y != 0.0 {
            let [min_distance, max_distance] = self.zoom_limits;
            let distance = (self.distance * ZOOM_PER_LINE.powf(input.wheel().y)).max(min_distance).min(max_distance);
            let factor = distance / self.distance;
            self.distance = distance;
            let zoomed_projection = match lens.projection {
                Projection::FilmHeight(height) => Some(Projection::FilmHeight(height * factor)),
                Projection::FilmSize(size) => Some(Projection::FilmSize(size.map(|extent| extent * factor))),
                Projection::FitFilmSize(size) => Some(Projection::FitFilmSize(size.map(|extent| extent * factor))),
                _ => None,
            };
            if let Some(projection) = zoomed_projection.filter(|_| factor.is_normal()) {
                camera.set_lens(Lens { projection, ..lens });
            }
        }

        let hpr = [self.heading, self.pitch, 0.0];
        let axes = Transform::IDENTITY.with_hpr(hpr).to_affine().linear();
        let projection = lens.matrix(width / height);
        // The clip volume is 2 w high, where w is the distance for a perspective lens and 1 for an orthographic one.
        let units_per_pixel = 2.0 * (projection.y.w * self.distance + projection.w.w) / (projection.z.y * height);
        if !pan_delta.is_zero() {
            self.target += (axes.z * pan_delta.y - axes.x * pan_delta.x) * units_per_pixel;
        }
        camera.set_pos_hpr(self.target - axes.y * self.distance, hpr);
    }
}
