//! Converts transforms from glTF's Y-up axes to the engine's Z-up axes.
//!
//! With `C` the rotation from Y-up to Z-up, every matrix `M` becomes `C M C^-1`. Cameras and lights then face +Y.

use cgmath::Matrix;

use crate::load::geometry::convert_to_z_up;
use crate::math::{Affine, Mat4, Row, Transform, VIEW_TO_API_VIEW};

pub fn convert_rotation([x, y, z, w]: Row) -> Row {
    [x, -z, y, w]
}

pub fn convert_scale([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, y]
}

pub fn convert_matrix(column_major_values: [f32; 16]) -> Affine {
    // glTF's axes are those of OpenGL's eye space.
    (VIEW_TO_API_VIEW.transpose() * <&Mat4>::from(&column_major_values) * VIEW_TO_API_VIEW).into()
}

/// An absent component is the identity.
pub fn convert_transform(translation: Option<[f32; 3]>, rotation: Option<Row>, scale: Option<[f32; 3]>) -> Transform {
    let mut transform = Transform::IDENTITY.with_pos(translation.map_or([0.0; 3], convert_to_z_up));
    if let Some(rotation) = rotation {
        transform = transform.with_quat(convert_rotation(rotation).into());
    }
    transform.with_scale(scale.map_or([1.0; 3], convert_scale))
}
