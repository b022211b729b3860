//! The volumes that occluder nodes hide.

use cgmath::InnerSpace;
use smallvec::SmallVec;

use super::polygon::ViewedPolygon;
use crate::math::{Bounds, Frustum, Overlap, Vec2, Vec3, Vec4, round_vector};
use crate::render::camera_view::CameraView;
use crate::scene::{NodeId, Occluder, Scene};

/// The region behind one occluder.
#[derive(Debug)]
struct OccluderVolume {
    /// Their normals point inwards, and their origin is the camera's position.
    planes: SmallVec<Vec4, 5>,
    /// The subtree that it culls, or `None` for the whole render scene.
    occluded_root: Option<NodeId>,
}

#[derive(Debug, Default)]
pub(super) struct OccluderVolumes {
    volumes: Vec<OccluderVolume>,
    /// The camera's position in world space.
    origin: Option<Vec3>,
}

impl OccluderVolumes {
    /// Builds the volumes of the occluders that the subtree of `root` enables.
    pub fn build_volumes(&mut self, root: NodeId, view: &CameraView, scene: &Scene) {
        self.volumes.clear();
        let origin = round_vector(view.view_to_world.origin());
        self.origin = Some(origin);
        let Some(frustum) = view.compute_frustum() else { return };
        for (node, occluded_root) in scene.iter_enabled_occluders(root) {
            if let Some(occluder) = scene.get(node).get_occluder()
                && let Some(polygon) = ViewedPolygon::new(&occluder.vertices, node, view, scene)
                && is_effective(occluder, &polygon, view, &frustum)
            {
                let occluded_root = Some(occluded_root).filter(|&occluded_root| occluded_root != root);
                self.volumes.push(OccluderVolume { planes: compute_planes(&polygon), occluded_root });
            }
        }
    }

    /// Whether `world_bounds`, which belong to `node`, are entirely within a volume that applies to that node.
    pub fn is_occluded(&self, world_bounds: &Bounds, node: NodeId, scene: &Scene) -> bool {
        let Some(origin) = self.origin else { return false };
        let center = world_bounds.center() - origin;
        let half_size = world_bounds.size() * 0.5;
        let is_inside = |plane: &Vec4| plane.dot(center.extend(1.0)) > plane.truncate().map(f32::abs).dot(half_size);
        self.volumes.iter().any(|volume| {
            volume.planes.iter().all(is_inside)
                && volume.occluded_root.is_none_or(|root| scene.get(root).is_ancestor_of(node))
        })
    }
}

fn is_effective(occluder: &Occluder, polygon: &ViewedPolygon, view: &CameraView, frustum: &Frustum) -> bool {
    let origin = view.get_relative_origin();
    let world_bounds = Bounds::from_points(polygon.vertices.iter().map(|vertex| vertex + origin));
    let overlap = frustum.classify_bounds(&world_bounds);
    // The part of a wall that an oblique near plane clips hides nothing.
    let is_unclipped = view.near_plane.is_none_or(|plane| {
        let world_to_view = view.compute_world_to_view().linear();
        polygon.vertices.iter().all(|&vertex| plane.dot((world_to_view * vertex).extend(1.0)) >= 0.0)
    });
    (occluder.double_sided || polygon.is_front_facing())
        && overlap != Overlap::Outside
        && is_unclipped
        && (!polygon.is_projectable() || compute_coverage(polygon) >= occluder.min_coverage)
}

/// Estimates the fraction of the viewport that a projectable `polygon` covers, by clamping its vertices as Panda3D does.
fn compute_coverage(polygon: &ViewedPolygon) -> f32 {
    let project = |vertex: &Vec4| Vec2::new(vertex.x, vertex.y).map(|value| (value / vertex.w).clamp(-1.0, 1.0));
    let points = polygon.clip_vertices.iter().map(project);
    let double_area: f32 = points.clone().zip(points.cycle().skip(1)).map(|(start, end)| start.perp_dot(end)).sum();
    double_area.abs() / 8.0
}

/// Returns the plane of the polygon, and one through each edge and the centre of projection.
fn compute_planes(polygon: &ViewedPolygon) -> SmallVec<Vec4, 5> {
    let vertices = &polygon.vertices;
    let centroid = vertices.iter().sum::<Vec3>() / vertices.len() as f32;
    let inward_normal = if polygon.is_front_facing() { -polygon.normal } else { polygon.normal };
    // The farthest vertex keeps the volume conservative if the polygon is not planar.
    let max_distance = vertices.iter().map(|&vertex| inward_normal.dot(vertex)).fold(f32::NEG_INFINITY, f32::max);
    let edges = vertices.iter().zip(vertices.iter().cycle().skip(1)).filter(|(start, end)| start != end);
    let edge_planes = edges.map(|(&start, &end)| {
        let normal = (end - start).cross(polygon.get_direction_to_eye(start));
        let normal = if normal.dot(centroid - start) < 0.0 { -normal } else { normal };
        normal.extend(-normal.dot(start))
    });
    std::iter::once(inward_normal.extend(-max_distance)).chain(edge_planes).collect()
}
