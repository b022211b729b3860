//! A node's local transform, stored as the components that were set.

use cgmath::{InnerSpace, Zero};
use wide::f32x4;

use super::{Affine, AffineColumns, Mat3, Mat4, Quat, ToScale, ToVec3, Vec3, load_lanes};

/// Position, rotation, scale and shear, applied as `T(pos) Rz(h) Rx(p) Ry(r) Shear S(scale)`.
///
/// ```
/// use ailurus::prelude::*;
///
/// let transform = Transform::IDENTITY.with_pos([0.0, 0.0, 2.0]).with_hpr([90.0, 0.0, 0.0]);
/// let forward = transform.matrix() * Vec4::new(0.0, 1.0, 0.0, 1.0);
/// assert!((forward - Vec4::new(-1.0, 0.0, 2.0, 1.0)).magnitude() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The translation.
    pub pos: Vec3,
    rotation: Rotation,
    /// The factor along each axis.
    pub scale: Vec3,
    /// Panda3D's shear: the offset of the X axis along Y, of Z along X, and of Z along Y.
    pub shear: Vec3,
}

/// The representation last set, so that a heading of 400 reads back as 400 and a quaternion avoids gimbal lock.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Rotation {
    Hpr(Vec3),
    Quat(Quat),
}

impl Transform {
    /// The identity transform.
    pub const IDENTITY: Self = Self {
        pos: Vec3::new(0.0, 0.0, 0.0),
        rotation: Rotation::Hpr(Vec3::new(0.0, 0.0, 0.0)),
        scale: Vec3::new(1.0, 1.0, 1.0),
        shear: Vec3::new(0.0, 0.0, 0.0),
    };

    /// Decomposes `matrix`, ignoring its last row. A reflection becomes a negative Z scale.
    pub fn from_matrix(matrix: Mat4) -> Self {
        Affine::from(matrix).into()
    }

    /// Returns the transform with `pos` as its translation.
    #[must_use]
    pub fn with_pos(self, pos: impl ToVec3) -> Self {
        Self { pos: pos.to_vec3(), ..self }
    }

    /// Returns the transform with `hpr` as its heading, pitch and roll.
    #[must_use]
    pub fn with_hpr(mut self, hpr: impl ToVec3) -> Self {
        self.set_hpr(hpr.to_vec3());
        self
    }

    #[inline]
    pub(crate) fn set_hpr(&mut self, hpr: Vec3) {
        self.rotation = Rotation::Hpr(hpr);
    }

    /// Returns the transform with the normalised `quat` as its rotation. A zero quaternion means no rotation.
    #[must_use]
    #[inline]
    pub fn with_quat(mut self, quat: Quat) -> Self {
        self.set_quat(quat);
        self
    }

    #[inline]
    pub(crate) fn set_quat(&mut self, quat: Quat) {
        self.rotation = Rotation::Quat(quat);
        // Most quaternions are normalised already, within rounding, and then need no square root and no division.
        if !(-2.0 * f32::EPSILON..=2.0 * f32::EPSILON).contains(&(quat.magnitude2() - 1.0)) {
            self.normalize_rotation();
        }
    }

    #[inline(never)]
    fn normalize_rotation(&mut self) {
        if let Rotation::Quat(quat) = &mut self.rotation {
            *quat = if quat.magnitude2() > 0.0 { quat.normalize() } else { Quat::new(1.0, 0.0, 0.0, 0.0) };
        }
    }

    /// Returns the transform with `scale` as its scale.
    #[must_use]
    pub fn with_scale(self, scale: impl ToScale) -> Self {
        Self { scale: scale.to_scale(), ..self }
    }

    /// Heading, pitch and roll.
    #[inline]
    pub fn hpr(&self) -> Vec3 {
        match self.rotation {
            Rotation::Hpr(hpr) => hpr,
            Rotation::Quat(quat) => convert_matrix_to_hpr(quat.into()),
        }
    }

    /// The rotation as a unit quaternion.
    pub fn quat(&self) -> Quat {
        match self.rotation {
            Rotation::Hpr(hpr) => convert_hpr_to_matrix(hpr).into(),
            Rotation::Quat(quat) => quat,
        }
    }

    /// The whole transform as a matrix.
    pub fn matrix(&self) -> Mat4 {
        self.to_affine().into()
    }

    #[inline]
    pub(crate) fn to_affine(self) -> Affine {
        Affine(self.compute_columns().to_rows())
    }

    // Without inlining, the matrix is returned through memory, and reading it back causes a store-forwarding stall.
    #[inline(always)]
    pub(crate) fn compute_columns(&self) -> AffineColumns {
        let origin = load_lanes(self.pos);
        let [x, y, z] = match self.rotation {
            Rotation::Hpr(hpr) => {
                let Mat3 { x, y, z } = convert_hpr_to_matrix(hpr);
                [load_lanes(x), load_lanes(y), load_lanes(z)]
            }
            Rotation::Quat(quat) => {
                AffineColumns::from_quat(f32x4::from_array(quat.into()), 1.0, f32x4::ONE, origin).axes
            }
        };
        let Self { scale, shear, .. } = self;
        let has_shear = shear.x.to_bits() | shear.y.to_bits() | shear.z.to_bits() != 0;
        let [x, z] = if has_shear { [x + y * shear.x, z + x * shear.y + y * shear.z] } else { [x, z] };
        AffineColumns { axes: [x * scale.x, y * scale.y, z * scale.z], origin }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<Affine> for Transform {
    fn from(affine: Affine) -> Self {
        // Gram-Schmidt, starting with Y. The direction of a zero-length axis is derived from the other axes.
        let Mat3 { x, y, z } = affine.linear();
        let forward = [y, z.cross(x), x.cross(Vec3::unit_z()) * -1.0, z.cross(Vec3::unit_x())]
            .into_iter()
            .find_map(try_normalize)
            .unwrap_or(Vec3::unit_y());
        let axes =
            compute_look_rotation(forward, try_normalize(x).and_then(|x| try_normalize(x.cross(forward))).unwrap_or(z));
        let scale = Vec3::new(x.dot(axes.x), y.dot(axes.y), z.dot(axes.z));
        let compute_shear = |offset: f32, scale: f32| if scale == 0.0 { 0.0 } else { offset / scale };
        let shear = Vec3::new(
            compute_shear(x.dot(axes.y), scale.x),
            compute_shear(z.dot(axes.x), scale.z),
            compute_shear(z.dot(axes.y), scale.z),
        );
        Self { pos: affine.origin(), rotation: Rotation::Quat(Quat::from(axes).normalize()), scale, shear }
    }
}

/// Returns `vector` at length 1, or `None` if it is zero or not finite.
#[inline]
pub(crate) fn try_normalize(vector: Vec3) -> Option<Vec3> {
    // Double precision keeps the squares within range.
    let length = vector.map(f64::from).magnitude();
    length.is_normal().then(|| vector.map(|component| (f64::from(component) * length.recip()) as f32))
}

/// Returns the rotation whose +Y is `forward` and whose +Z is closest to `up`. Zero and parallel vectors are valid.
pub(crate) fn compute_look_rotation(forward: Vec3, up: Vec3) -> Mat3 {
    let y = try_normalize(forward).unwrap_or(Vec3::unit_y());
    let right_candidates =
        [y.cross(try_normalize(up).unwrap_or(Vec3::zero())), Vec3::unit_x(), y.cross(Vec3::unit_z())];
    let mut orthogonal_candidates = right_candidates.into_iter().map(|x| x - y * x.dot(y));
    let x = orthogonal_candidates.find(|x| x.magnitude2() > 1e-12).map_or(Vec3::unit_x(), Vec3::normalize);
    Mat3::from_cols(x, y, x.cross(y))
}

#[inline]
fn convert_hpr_to_matrix(hpr: Vec3) -> Mat3 {
    // Most nodes rotate about at most one axis, and `sin_cos` dominates the cost of moving a node.
    let compute_sin_cos = |degrees: f32| if degrees == 0.0 { (0.0, 1.0) } else { degrees.to_radians().sin_cos() };
    let (sin_heading, cos_heading) = compute_sin_cos(hpr.x);
    let (sin_pitch, cos_pitch) = compute_sin_cos(hpr.y);
    let (sin_roll, cos_roll) = compute_sin_cos(hpr.z);
    let right = Vec3::new(cos_heading, sin_heading, 0.0);
    let forward = Vec3::new(-sin_heading * cos_pitch, cos_heading * cos_pitch, sin_pitch);
    let up = Vec3::new(sin_heading * sin_pitch, -cos_heading * sin_pitch, cos_pitch);
    Mat3::from_cols(right * cos_roll - up * sin_roll, forward, right * sin_roll + up * cos_roll)
}

fn convert_matrix_to_hpr(axes: Mat3) -> Vec3 {
    let horizontal_length = axes.y.x.hypot(axes.y.y);
    // At a pitch of 90 degrees up or down, heading and roll share an axis. The whole angle goes to the heading.
    let heading = if horizontal_length > 1e-6 { (-axes.y.x).atan2(axes.y.y) } else { axes.x.y.atan2(axes.x.x) };
    let heading = heading.to_degrees();
    let pitch = axes.y.z.atan2(horizontal_length).to_degrees();
    let axes_without_roll = convert_hpr_to_matrix(Vec3::new(heading, pitch, 0.0));
    Vec3::new(heading, pitch, axes.z.dot(axes_without_roll.x).atan2(axes.x.dot(axes_without_roll.x)).to_degrees())
}

#[cfg(test)]
mod tests {
    use cgmath::{Deg, assert_abs_diff_eq};

    use super::*;

    #[test]
    fn heading_pitch_and_roll_rotate_about_z_x_and_y() {
        let expected = Mat3::from_angle_z(Deg(30.0)) * Mat3::from_angle_x(Deg(-50.0)) * Mat3::from_angle_y(Deg(110.0));
        assert_abs_diff_eq!(convert_hpr_to_matrix(Vec3::new(30.0, -50.0, 110.0)), expected, epsilon = 1e-6);
    }

    #[test]
    fn matrix_decomposition_round_trips() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut choose_vector = |values: &[f32]| Vec3::from([(); 3].map(|()| values[random.usize(..values.len())]));
            let mut original = Transform::IDENTITY
                .with_pos(choose_vector(&[0.0, 3.0]))
                .with_hpr(choose_vector(&[0.0, 90.0, -90.0, 180.0, 33.0, 89.99]))
                .with_scale(choose_vector(&[1.0, -2.0, 0.5, 0.0]));
            if original.scale.x * original.scale.y * original.scale.z != 0.0 {
                original.shear = choose_vector(&[0.0, 0.7]);
            }
            let decomposed = Transform::from_matrix(original.matrix());
            assert_abs_diff_eq!(decomposed.matrix(), original.matrix(), epsilon = 1e-4);
            assert_abs_diff_eq!(decomposed.with_hpr(decomposed.hpr()).matrix(), original.matrix(), epsilon = 1e-3);
        }
    }

    #[test]
    fn look_rotation_along_the_up_vector_is_valid() {
        let rotation = compute_look_rotation(-Vec3::unit_z(), Vec3::unit_z());
        assert_abs_diff_eq!(convert_matrix_to_hpr(rotation), Vec3::new(0.0, -90.0, 0.0), epsilon = 1e-4);
    }
}
