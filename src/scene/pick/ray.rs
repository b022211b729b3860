//! The input and the result of a pick query.

use cgmath::{Array, InnerSpace};

use crate::math::{Affine, ToVec3, Vec2, Vec3, try_normalize};
use crate::scene::{LodViewer, NodeId};

/// A ray in world space, with the filters that select what it can hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The start point.
    pub origin: Vec3,
    /// The direction, which need not be normalised. A ray with a zero direction hits nothing.
    pub direction: Vec3,
    /// The maximum distance of a hit.
    pub length: f32,
    /// Like a camera mask: the ray can hit a node if one of these bits is not hidden by the node or its ancestors.
    pub mask: u32,
    /// Whether the ray also hits culled faces.
    pub back_faces: bool,
    /// The net transform of the camera that billboards face. With `None`, they face the ray.
    pub(super) camera_transform: Option<Affine>,
    /// Selects levels of detail. With `None`, the ray hits the most detailed level.
    pub(super) viewer: Option<LodViewer>,
}

impl Ray {
    /// Creates a ray of infinite length with all mask bits set.
    pub fn new(origin: impl ToVec3, direction: impl ToVec3) -> Self {
        Self {
            origin: origin.to_vec3(),
            direction: direction.to_vec3(),
            length: f32::INFINITY,
            mask: u32::MAX,
            back_faces: false,
            camera_transform: None,
            viewer: None,
        }
    }

    /// Creates the ray from `start_point` that ends at `end_point`.
    pub fn between(start_point: impl ToVec3, end_point: impl ToVec3) -> Self {
        let origin = start_point.to_vec3();
        let direction = end_point.to_vec3() - origin;
        Self::new(origin, direction).with_length(direction.magnitude())
    }

    /// Returns the ray with `length` as its maximum distance.
    #[must_use]
    pub fn with_length(self, length: f32) -> Self {
        Self { length, ..self }
    }

    /// Returns the ray with `mask` as its mask.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Returns the ray with face culling disabled.
    #[must_use]
    pub fn with_back_faces(self) -> Self {
        Self { back_faces: true, ..self }
    }

    /// Returns the normalised direction, or `None` if the origin, the direction or the length is invalid.
    pub(in crate::scene) fn compute_unit_direction(&self) -> Option<Vec3> {
        try_normalize(self.direction).filter(|_| self.origin.is_finite() && self.length >= 0.0)
    }

    /// Returns the point at `distance` from the origin.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction.normalize_to(distance)
    }

    /// Returns the intersection with the plane through `point` with `normal`, for example to drag objects on a floor.
    pub fn meet_plane(&self, point: impl ToVec3, normal: impl ToVec3) -> Option<Vec3> {
        let normal = normal.to_vec3();
        let distance = (point.to_vec3() - self.origin).dot(normal) / self.direction.normalize().dot(normal);
        (distance.is_finite() && (0.0..=self.length).contains(&distance)).then(|| self.at(distance))
    }
}

/// The intersection of a ray and a triangle. Points and directions are in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The node that has the triangle. For an instanced node, it is the instance that was hit.
    pub node: NodeId,
    /// The index of the mesh among the node's geoms.
    pub geom: usize,
    /// The generated level of detail that was hit, or 0 for the mesh itself.
    pub level: usize,
    /// The index of the triangle in that level.
    pub triangle: usize,
    /// The distance from the ray's origin.
    pub distance: f32,
    /// The intersection point.
    pub point: Vec3,
    /// The interpolated unit vertex normal, or `face_normal` if the mesh has no normals.
    pub normal: Vec3,
    /// The unit normal of the triangle's front face.
    pub face_normal: Vec3,
    /// The interpolated texture coordinates of the mesh's default or first set, if it has one.
    pub uv: Option<Vec2>,
}
