//! The intersection of a line and a triangle.

use cgmath::InnerSpace;

use super::Vec3;

/// Where a line crosses a triangle.
pub(crate) struct TriangleIntersection {
    /// In units of the line's direction. It is negative behind the origin.
    pub distance: f32,
    pub barycentrics: [f32; 3],
    /// Whether the direction points at the side from which the corners wind counter-clockwise.
    pub is_front_face: bool,
}

/// The Möller-Trumbore test, in double precision so that no line passes between two adjacent triangles.
#[inline]
pub(crate) fn intersect_triangle(origin: Vec3, direction: Vec3, corners: [Vec3; 3]) -> Option<TriangleIntersection> {
    const EDGE_TOLERANCE: f64 = 1e-9;
    let [vertex_0, vertex_1, vertex_2] = corners.map(|corner| corner.map(f64::from));
    let direction = direction.map(f64::from);
    let edge_1 = vertex_1 - vertex_0;
    let edge_2 = vertex_2 - vertex_0;
    let origin_offset = origin.map(f64::from) - vertex_0;
    let direction_cross_edge = direction.cross(edge_2);
    let offset_cross_edge = origin_offset.cross(edge_1);
    // For a parallel line this is 0, and the comparisons below fail on an infinity or a NaN.
    let determinant = edge_1.dot(direction_cross_edge);
    let u = origin_offset.dot(direction_cross_edge) / determinant;
    let v = direction.dot(offset_cross_edge) / determinant;
    (u >= -EDGE_TOLERANCE && v >= -EDGE_TOLERANCE && u + v <= 1.0 + EDGE_TOLERANCE).then(|| TriangleIntersection {
        distance: (edge_2.dot(offset_cross_edge) / determinant) as f32,
        barycentrics: [1.0 - u - v, u, v].map(|weight| weight as f32),
        is_front_face: determinant > 0.0,
    })
}
