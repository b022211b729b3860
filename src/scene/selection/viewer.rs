//! The camera for which levels of detail are selected.

use cgmath::{InnerSpace, Matrix};

use crate::asset::MeshLevels;
use crate::math::{Affine, Bounds, DVec3, Mat4, PreciseAffine, round_vector};
use crate::scene::{NodeId, Scene};

/// Everything about a camera that selects levels of detail. A shadow view and a pick ray use that of their pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LodViewer {
    /// The position of the camera's LOD centre, in world space.
    position: DVec3,
    /// From world space to the space of that node, in which Panda3D measures distances.
    world_to_viewer: Affine,
    lod_scale: f32,
    /// The geometric error that is allowed at distance `d` is `error_slope * d + error_offset`, in world units.
    error_slope: f32,
    error_offset: f32,
}

impl LodViewer {
    /// Returns `None` if `camera_id` was removed or has no camera. `viewport_size` is in pixels.
    pub fn from_camera(scene: &Scene, camera_id: NodeId, viewport_size: [u32; 2]) -> Option<Self> {
        let camera = scene.try_get(camera_id).ok()?.get_camera()?;
        let center_id = camera.lod_center.filter(|&id| scene.contains(id)).unwrap_or(camera_id);
        let [width, height] = viewport_size.map(|pixels| pixels as f32);
        let projection = camera.lens.matrix(width / height);
        let compute_world_to_view =
            |id| scene.get_view_transform(id).inverse().unwrap_or(PreciseAffine::IDENTITY).rounded();
        let world_to_view = compute_world_to_view(camera_id);
        let world_to_clip = projection * Mat4::from(world_to_view);
        let get_row_scale = |row: usize| world_to_clip.row(row).truncate().magnitude();
        // Pixels per world unit where the clip space w is 1.
        let pixel_density = 0.5 * (get_row_scale(0) * width).max(get_row_scale(1) * height);
        let error_per_w = camera.lod_error / pixel_density;
        Some(Self {
            position: scene.get_net_transform(center_id).origin(),
            world_to_viewer: if center_id == camera_id { world_to_view } else { compute_world_to_view(center_id) },
            lod_scale: camera.lod_scale,
            error_slope: error_per_w * get_row_scale(3),
            error_offset: error_per_w * projection.w.w,
        })
    }

    /// Returns the distance that a LOD node with `lod_scale` compares with its ranges. `center` is in world space.
    pub(super) fn compute_lod_distance(&self, center: DVec3, lod_scale: f32) -> f32 {
        let offset = self.world_to_viewer.transform_vector(round_vector(center - self.position));
        (offset.magnitude2() * self.lod_scale * lod_scale).sqrt()
    }

    /// Returns the coarsest of `levels` whose error is within the camera's limit, where 0 is the mesh itself.
    #[inline]
    pub fn select_mesh_level(&self, levels: &MeshLevels, world_transform: &Affine, world_bounds: &Bounds) -> u8 {
        let offset_from_box = (round_vector(self.position) - world_bounds.center())
            .zip(world_bounds.size(), |offset, size| (offset.abs() - 0.5 * size).max(0.0));
        let max_world_error = self.error_slope * offset_from_box.magnitude() + self.error_offset;
        let axes = world_transform.linear();
        let node_scale = axes.x.magnitude2().max(axes.y.magnitude2()).max(axes.z.magnitude2()).sqrt();
        // Joints can scale a mesh too, which shows only in its bounds.
        levels.select_level(max_world_error / node_scale.max(world_bounds.radius() / levels.mesh_radius))
    }
}
