//! Lenses: projections from a camera's or a light's space to clip space.

use super::{Mat4, Vec2};

/// The projection of a camera or a light, which looks along its +Y axis.
///
/// The default is Panda3D's: 30 degrees across the shorter side of the viewport, with near 1 and far 100,000.
///
/// ```
/// use ailurus::prelude::*;
///
/// let lens = Lens::perspective(60.0).with_near_far(0.1, 500.0);
/// assert!((lens.fov(1.0).x - 60.0).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// The type and field of view of the projection.
    pub projection: Projection,
    /// The distance of the near plane.
    pub near: f32,
    /// The distance of the far plane. It may be infinite in perspective.
    pub far: f32,
    /// Shifts the film to the right and up, which makes the frustum asymmetric. As in Panda3D, the unit is the film's
    /// width in perspective, and that of view space otherwise.
    pub film_offset: Vec2,
}

/// The type and field of view of a [`Lens`]. The variants with one value adapt to the viewport's aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Perspective, with this field of view in degrees across the shorter side.
    MinFov(f32),
    /// Perspective, with this vertical field of view in degrees.
    VerticalFov(f32),
    /// Perspective, with this horizontal field of view in degrees.
    HorizontalFov(f32),
    /// Perspective, with this horizontal and vertical field of view in degrees.
    Fov([f32; 2]),
    /// Perspective, with at least this horizontal and vertical field of view. One of them grows to the viewport's aspect
    /// ratio, so the image is neither stretched nor cropped.
    FitFov([f32; 2]),
    /// Orthographic, with at least this width and height, fitted like [`FitFov`](Self::FitFov).
    FitFilmSize([f32; 2]),
    /// Orthographic, with this height in view space units.
    FilmHeight(f32),
    /// Orthographic, with this width and height in view space units.
    FilmSize([f32; 2]),
    /// A matrix from view space to clip space. The lens's other fields are ignored.
    Matrix(Mat4),
}

impl Lens {
    /// A lens with the default near and far planes.
    pub const fn new(projection: Projection) -> Self {
        Self { projection, near: 1.0, far: 100_000.0, film_offset: Vec2::new(0.0, 0.0) }
    }

    /// A perspective lens with a vertical field of view of `degrees`. The horizontal one follows the aspect ratio.
    pub const fn perspective(degrees: f32) -> Self {
        Self::new(Projection::VerticalFov(degrees))
    }

    /// An orthographic lens with a film of a fixed size.
    pub const fn orthographic(width: f32, height: f32) -> Self {
        Self::new(Projection::FilmSize([width, height]))
    }

    /// Returns the lens with its near and far planes at the distances `near` and `far`.
    #[must_use]
    pub const fn with_near_far(self, near: f32, far: f32) -> Self {
        Self { near, far, ..self }
    }

    /// Returns the lens with its [`film_offset`](Self::film_offset) set to `x` and `y`.
    #[must_use]
    pub const fn with_film_offset(self, x: f32, y: f32) -> Self {
        Self { film_offset: Vec2::new(x, y), ..self }
    }

    /// Returns the lens of one face of a cube map, with the same near and far planes.
    pub(crate) const fn to_cube_face(self) -> Self {
        Self::new(Projection::Fov([90.0; 2])).with_near_far(self.near, self.far)
    }

    /// The horizontal and vertical field of view of a perspective lens in degrees. `aspect_ratio` is width over height.
    pub fn fov(&self, aspect_ratio: f32) -> Vec2 {
        let matrix = self.matrix(aspect_ratio);
        Vec2::new(matrix.x.x, matrix.z.y).map(|focal_length| 2.0 * focal_length.recip().atan().to_degrees())
    }

    /// The matrix from view space to clip space. `aspect_ratio` is the viewport's width over its height.
    pub fn matrix(&self, aspect_ratio: f32) -> Mat4 {
        let compute_half_tangent = |degrees: f32| (0.5 * degrees).to_radians().tan();
        let aspect_scale = Vec2::new(aspect_ratio, 1.0);
        let fit_extent = |[width, height]: [f32; 2]| aspect_scale * height.max(width / aspect_ratio);
        let (half_extent, is_perspective) = match self.projection {
            Projection::MinFov(degrees) => (aspect_scale * compute_half_tangent(degrees) / aspect_ratio.min(1.0), true),
            Projection::VerticalFov(degrees) => (aspect_scale * compute_half_tangent(degrees), true),
            Projection::HorizontalFov(degrees) => (aspect_scale * compute_half_tangent(degrees) / aspect_ratio, true),
            Projection::Fov(degrees) => (degrees.map(compute_half_tangent).into(), true),
            Projection::FitFov(degrees) => (fit_extent(degrees.map(compute_half_tangent)), true),
            Projection::FitFilmSize(size) => (fit_extent(size) * 0.5, false),
            Projection::FilmHeight(height) => (aspect_scale * height * 0.5, false),
            Projection::FilmSize(size) => (Vec2::from(size) * 0.5, false),
            Projection::Matrix(matrix) => return matrix,
        };
        let near = f64::from(self.near);
        let far = f64::from(self.far);
        let (depth_scale, depth_offset, w) = if is_perspective {
            // Written so that an infinite far plane gives the limit rather than NaN.
            let depth_ratio = 1.0 / (1.0 - near / far);
            (2.0 * depth_ratio - 1.0, -2.0 * near * depth_ratio, 1.0)
        } else {
            (2.0 / (far - near), -(far + near) / (far - near), 0.0)
        };
        let offset = self.film_offset * if is_perspective { 2.0 * half_extent.x } else { 1.0 };
        let shift = offset.zip(half_extent, |offset, extent| if offset == 0.0 { 0.0 } else { -offset / extent });
        Mat4::from([
            [1.0 / half_extent.x, 0.0, 0.0, 0.0],
            [shift.x * w, shift.y * w, depth_scale as f32, w],
            [0.0, 1.0 / half_extent.y, 0.0, 0.0],
            [shift.x * (1.0 - w), shift.y * (1.0 - w), depth_offset as f32, 1.0 - w],
        ])
    }
}

impl Default for Lens {
    fn default() -> Self {
        Self::new(Projection::MinFov(30.0))
    }
}
