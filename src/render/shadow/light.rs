//! The resolution that a light's map needs, and the lenses of point lights and spotlights.

use cgmath::{InnerSpace, SquareMatrix};

use super::atlas::MIN_TILE_SIZE;
use super::extent::Extent;
use crate::math::{Lens, Mat3, PreciseAffine, Projection, compute_look_rotation};
use crate::render::camera_view::CameraView;
use crate::scene::{Light, NodeId, Scene, Shadows};
use crate::shader::LightKind;

/// A cascade has at most this many texels across for each pixel across the viewport, or else the second number.
const MAX_TEXELS_PER_PIXEL: u32 = 4;
const SMALL_VIEWPORT_CASCADE_SIZE: u32 = 1024;
/// A cascade's importance over its size. The atlas shrinks cascades only once other tiles have little left to give.
const CASCADE_PRIORITY: f32 = 1024.0;
/// The largest importance of a point light or spotlight, over its size.
const MAX_LOCAL_PRIORITY: f32 = 4.0;
/// The far plane, in world units, if nothing else limits it.
const UNBOUNDED_FAR: f32 = 1000.0;
/// The far plane follows the casters up to this multiple of the distance of the farthest visible receiver.
const MAX_FAR_TO_RECEIVERS: f32 = 16.0;
/// The near plane in world units, as far as the two ratios of far to near allow. At the first, a step of 24-bit depth
/// is smaller than a texel throughout the map.
const PREFERRED_NEAR: f32 = 0.05;
const MIN_DEPTH_RATIO: f32 = 4096.0;
const MAX_DEPTH_RATIO: f32 = 65536.0;

/// A light that casts shadows.
pub(in crate::render) struct ShadowLight<'a> {
    pub(super) light: &'a Light,
    pub shadows: Shadows,
    pub(super) net_transform: PreciseAffine,
}

impl<'a> ShadowLight<'a> {
    /// `None` if the node was removed, or has no light that casts shadows.
    pub fn from_node(scene: &'a Scene, node: NodeId) -> Option<Self> {
        let light = scene.try_get(node).ok()?.get_light().filter(|light| light.kind.is_direct())?;
        Some(Self { light, shadows: light.shadows?, net_transform: scene.get_net_transform(node) })
    }

    /// Whether its views are fitted to a camera's frustum.
    pub fn has_cascades(&self) -> bool {
        self.shadows.automatic && self.light.kind == LightKind::Directional
    }

    /// The rotation with the node's direction, without its scale and shear.
    pub(super) fn compute_rotation(&self) -> Mat3 {
        compute_look_rotation(self.net_transform.linear().y, self.net_transform.linear().z)
    }

    /// The largest side of one automatic view for `viewer`, in texels: a power of two.
    pub fn compute_max_size(&self, viewer: &CameraView) -> u32 {
        let get_longer_side = |[width, height]: [u32; 2]| width.max(height);
        let size = get_longer_side(self.shadows.size);
        let viewport_limit = get_longer_side(viewer.viewport_size).saturating_mul(MAX_TEXELS_PER_PIXEL);
        let size = match self.light.kind {
            LightKind::Directional => size.min(viewport_limit.max(SMALL_VIEWPORT_CASCADE_SIZE)),
            // Six faces of half the width cost about as much as one 2D map.
            LightKind::Point => size / 2,
            _ => size,
        };
        size.clamp(MIN_TILE_SIZE, 1 << 16).next_power_of_two()
    }

    /// The side in texels that one view should have for `viewer`, before any limit. It is proportional to the size on
    /// screen of the light's range, and does not change as the camera turns.
    pub fn compute_importance(&self, viewer: &CameraView) -> f32 {
        let max_size = self.compute_max_size(viewer) as f32;
        if self.light.kind == LightKind::Directional {
            return CASCADE_PRIORITY * max_size;
        }
        let world_to_view = viewer.compute_world_to_view();
        let radius = self.light.compute_effective_range() * world_to_view.linear().x.magnitude();
        let distance = world_to_view.transform_point(self.net_transform.origin()).magnitude() as f32;
        let clip_w = if viewer.is_perspective() { distance.max(radius / MAX_LOCAL_PRIORITY) } else { 1.0 };
        let projected_diameter = radius / clip_w * viewer.projection.z.y.abs() * viewer.viewport_size[1] as f32;
        let face_count_across = if self.light.kind == LightKind::Point { 1.0 } else { 2.0 };
        // An infinite range gives NaN, which `min` replaces.
        (face_count_across * projected_diameter).min(MAX_LOCAL_PRIORITY * max_size)
    }

    /// The net transform and the lens of an automatic point light or spotlight. A point light's faces turn from there.
    /// The lens is widened so that `margin_fraction` of the map is left on each side.
    pub(super) fn create_camera(
        &self,
        casters: &Extent,
        receivers: &Extent,
        margin_fraction: f32,
    ) -> (PreciseAffine, Lens) {
        let position = self.net_transform.rounded().origin();
        let caster_distance = if casters.is_unbounded { f32::INFINITY } else { casters.compute_max_distance(position) };
        let min_receiver_limit = if receivers.is_unbounded { UNBOUNDED_FAR } else { 0.0 };
        let receiver_limit = (MAX_FAR_TO_RECEIVERS * receivers.compute_max_distance(position)).max(min_receiver_limit);
        // A power of two changes so rarely that moving casters and cameras do not invalidate the map.
        let far = (1.01 * caster_distance.min(receiver_limit).min(self.light.range).max(1e-6)).log2().ceil().exp2();
        let near = PREFERRED_NEAR.max(far / MAX_DEPTH_RATIO).min(far / MIN_DEPTH_RATIO);

        let (rotation, degrees) = match self.light.kind {
            LightKind::Point => (Mat3::identity(), 90.0),
            // The cone is round and as wide as the lens. A planar map cannot cover a hemisphere.
            _ => (self.compute_rotation(), self.light.lens.fov(1.0).x.clamp(0.1, 160.0)),
        };
        let half_tangent = (0.5 * degrees).to_radians().tan() / (1.0 - 2.0 * margin_fraction);
        let lens = Lens::new(Projection::Fov([2.0 * half_tangent.atan().to_degrees(); 2])).with_near_far(near, far);
        (PreciseAffine::new(rotation, self.net_transform.origin()), lens)
    }
}
