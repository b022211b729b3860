//! The orientation of the faces of a cube map.

use super::Vec3;

/// The orientation of the camera that renders one face of a cube map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CubeFace {
    /// The view direction, through the centre of the face.
    pub forward: Vec3,
    /// The direction of increasing `v` on the face.
    pub up: Vec3,
}

/// The faces in OpenGL's order: +X, -X, +Y, -Y, +Z, -Z.
pub(crate) const CUBE_FACES: [CubeFace; 6] = [
    CubeFace { forward: Vec3::new(1.0, 0.0, 0.0), up: Vec3::new(0.0, -1.0, 0.0) },
    CubeFace { forward: Vec3::new(-1.0, 0.0, 0.0), up: Vec3::new(0.0, -1.0, 0.0) },
    CubeFace { forward: Vec3::new(0.0, 1.0, 0.0), up: Vec3::new(0.0, 0.0, 1.0) },
    CubeFace { forward: Vec3::new(0.0, -1.0, 0.0), up: Vec3::new(0.0, 0.0, -1.0) },
    CubeFace { forward: Vec3::new(0.0, 0.0, 1.0), up: Vec3::new(0.0, -1.0, 0.0) },
    CubeFace { forward: Vec3::new(0.0, 0.0, -1.0), up: Vec3::new(0.0, -1.0, 0.0) },
];
