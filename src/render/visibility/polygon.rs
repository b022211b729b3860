//! The polygon of a portal or an occluder, as one view sees it.

use cgmath::{InnerSpace, Zero};
use smallvec::SmallVec;

use crate::math::{Vec3, Vec4, round_vector};
use crate::render::camera_view::CameraView;
use crate::scene::{NodeId, Scene};

pub(super) struct ViewedPolygon {
    /// Along the axes of world space, from the camera's position.
    pub vertices: SmallVec<Vec3, 4>,
    pub clip_vertices: SmallVec<Vec4, 4>,
    /// It points to the front, and is not normalised.
    pub normal: Vec3,
    /// The centre of projection in the space of `vertices`. It is at infinity, with w = 0, without perspective.
    eye: Vec4,
}

impl ViewedPolygon {
    /// `local_vertices` are in the space of `node`. Returns `None` if the polygon has no area or is not finite.
    pub fn new(local_vertices: &[Vec3], node: NodeId, view: &CameraView, scene: &Scene) -> Option<Self> {
        let node_to_world = scene.get_net_transform(node);
        let to_relative = |vertex: &Vec3| {
            round_vector(node_to_world.transform_point(vertex.map(f64::from)) - view.view_to_world.origin())
        };
        let vertices: SmallVec<Vec3, 4> = local_vertices.iter().map(to_relative).collect();
        let first_vertex = *vertices.first()?;
        let triangle_normals = vertices.array_windows().map(|&[a, b]| (a - first_vertex).cross(b - first_vertex));
        let normal = triangle_normals.sum::<Vec3>() * if node_to_world.is_mirroring() { -1.0 } else { 1.0 };
        let world_to_view = view.compute_world_to_view().linear();
        let clip_vertices =
            vertices.iter().map(|&vertex| view.projection * (world_to_view * vertex).extend(1.0)).collect();
        let eye =
            if view.is_perspective() { Vec3::zero().extend(1.0) } else { (-view.view_to_world.linear().y).extend(0.0) };
        normal.magnitude2().is_normal().then_some(Self { vertices, clip_vertices, normal, eye })
    }

    /// A direction from `point` to the centre of projection.
    pub fn get_direction_to_eye(&self, point: Vec3) -> Vec3 {
        self.eye.truncate() - point * self.eye.w
    }

    /// Whether the camera is in front of it or on its plane.
    pub fn is_front_facing(&self) -> bool {
        self.normal.dot(self.get_direction_to_eye(self.vertices[0])) >= 0.0
    }

    /// Whether every vertex is in front of the camera, so that it has a position in the viewport's plane.
    pub fn is_projectable(&self) -> bool {
        self.clip_vertices.iter().all(|vertex| vertex.w > 0.0)
    }
}
