//! Intersects a ray with the triangles of one mesh.
//!
//! A rigid mesh is searched with a bounding volume hierarchy, in the mesh's space. A posed mesh is split into patches
//! whose bounds are derived from the pose, so only the patches that the ray enters are skinned, and a new pose requires
//! no rebuild.

use std::sync::Arc;

use super::posed_mesh::{Patch, PosedMesh, transform_normal};
use super::ray::{Hit, Ray};
use crate::asset::MeshData;
use crate::math::{self, Affine, Bounds, BoundsTree, Vec3};
use crate::scene::NodeId;
use crate::state::{CullFace, State};

/// One use of a mesh by a node.
pub(super) struct MeshInstance<'a> {
    pub node: NodeId,
    pub geom_index: usize,
    pub level: u8,
    pub world_transform: Affine,
    /// The node's own state, which contains its pose.
    pub state: &'a State,
    pub cull_face: CullFace,
}

/// A hit without its normals and texture coordinates.
struct TriangleHit {
    triangle: u32,
    distance: f32,
    barycentrics: [f32; 3],
}

/// The acceleration structures of one mesh.
pub(super) struct MeshBvh {
    data: Arc<MeshData>,
    /// The bounds of the triangles in the rest pose, keyed by triangle index.
    tree: BoundsTree,
    /// Built when a ray first reaches the mesh in a pose.
    patches: Option<Vec<Patch>>,
}

impl MeshBvh {
    pub fn new(data: Arc<MeshData>) -> Self {
        let triangles = 0..data.index_count() as u32 / 3;
        let tree = PosedMesh::new(&data, &State::new()).map(|mesh| {
            BoundsTree::from_boxes(triangles.map(|triangle| Bounds::from_points(mesh.get_rest_positions(triangle))))
        });
        Self { tree: tree.unwrap_or_default(), data, patches: None }
    }

    /// Returns the nearest hit of the world-space `ray` on `instance`.
    pub fn cast_ray(&mut self, instance: &MeshInstance, ray: &Ray) -> Option<Hit> {
        let mesh = PosedMesh::new(&self.data, instance.state)?;
        let triangle_hit = if mesh.is_rigid()
            && let Some(world_to_mesh) = instance.world_transform.inverse()
        {
            // The direction is not renormalised, so distances stay in world units.
            let local_ray = Ray {
                origin: world_to_mesh.transform_point(ray.origin),
                direction: world_to_mesh.transform_vector(ray.direction),
                ..*ray
            };
            intersect_rigid_mesh(&mut self.tree, &mesh, &local_ray, instance.cull_face)
        } else {
            let patches = self.patches.get_or_insert_with(|| {
                let triangles: Vec<u32> = self.tree.iter_ids().collect();
                triangles.chunks(Patch::MAX_TRIANGLES).map(|chunk| mesh.build_patch(chunk)).collect()
            });
            intersect_patches(patches, &mesh, instance, *ray)
        };
        Some(resolve_hit(&mesh, triangle_hit?, instance, ray))
    }
}

/// Returns the nearest hit of `ray`, which is in the mesh's space.
fn intersect_rigid_mesh(
    tree: &mut BoundsTree,
    mesh: &PosedMesh,
    ray: &Ray,
    cull_face: CullFace,
) -> Option<TriangleHit> {
    let mut nearest_hit = None;
    tree.cast_ray(ray.origin, ray.direction, ray.length, |triangle, length| {
        let hit = intersect_triangle(&ray.with_length(length), triangle, mesh.get_rest_positions(triangle), cull_face)?;
        let distance = hit.distance;
        nearest_hit = Some(hit);
        Some(distance)
    });
    nearest_hit
}

/// Returns the nearest hit of `ray`. This works in world space, so it also handles a singular world transform.
fn intersect_patches(
    patches: &[Patch],
    mesh: &PosedMesh,
    instance: &MeshInstance,
    mut ray: Ray,
) -> Option<TriangleHit> {
    let transform = &instance.world_transform;
    let cull_face = if transform.is_mirroring() { instance.cull_face.reverse_winding() } else { instance.cull_face };
    let inverse_direction = ray.direction.map(f32::recip);
    let compute_entry_distance = |patch| {
        let bounds = mesh.compute_patch_bounds(patch).transform_by(transform);
        bounds.intersect_ray(ray.origin, inverse_direction, ray.length)
    };
    let mut candidates: Vec<_> =
        patches.iter().filter_map(|patch| Some((compute_entry_distance(patch)?, patch))).collect();
    candidates.sort_unstable_by(|(left_distance, _), (right_distance, _)| left_distance.total_cmp(right_distance));

    let mut nearest_hit = None;
    let mut positions = Vec::with_capacity(3 * Patch::MAX_TRIANGLES);
    for (entry_distance, patch) in candidates {
        if entry_distance > ray.length {
            break;
        }
        positions.clear();
        positions.extend(patch.vertices.iter().map(|&vertex| transform.transform_point(mesh.compute_position(vertex))));
        for triangle in &patch.triangles {
            let corners = triangle.corners.map(|corner| positions[usize::from(corner)]);
            if let Some(hit) = intersect_triangle(&ray, triangle.index, corners, cull_face) {
                ray.length = hit.distance;
                nearest_hit = Some(hit);
            }
        }
    }
    nearest_hit
}

#[inline]
fn intersect_triangle(ray: &Ray, triangle: u32, corners: [Vec3; 3], cull_face: CullFace) -> Option<TriangleHit> {
    let hit = math::intersect_triangle(ray.origin, ray.direction, corners)?;
    let is_face_visible = match cull_face {
        CullFace::None => true,
        CullFace::Clockwise => hit.is_front_face,
        CullFace::CounterClockwise => !hit.is_front_face,
    };
    (is_face_visible && (0.0..=ray.length).contains(&hit.distance)).then_some(TriangleHit {
        triangle,
        distance: hit.distance,
        barycentrics: hit.barycentrics,
    })
}

/// Computes the world-space point, normals and texture coordinates of `hit`.
fn resolve_hit(mesh: &PosedMesh, hit: TriangleHit, instance: &MeshInstance, ray: &Ray) -> Hit {
    let TriangleHit { triangle, distance, barycentrics } = hit;
    let to_world = |normal| transform_normal(&instance.world_transform, normal);
    let [vertex_0, vertex_1, vertex_2] = mesh.get_vertex_indices(triangle).map(|vertex| mesh.compute_position(vertex));
    let face_normal = to_world((vertex_1 - vertex_0).cross(vertex_2 - vertex_0)).unwrap_or(-ray.direction);
    Hit {
        node: instance.node,
        geom: instance.geom_index,
        level: instance.level.into(),
        triangle: triangle as usize,
        distance,
        point: ray.origin + ray.direction * distance,
        normal: mesh.interpolate_normal(triangle, barycentrics).and_then(to_world).unwrap_or(face_normal),
        face_normal,
        uv: mesh.interpolate_texcoord(triangle, barycentrics).map(Vec3::truncate),
    }
}
