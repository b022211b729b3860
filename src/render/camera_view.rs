//! The camera of one job.

use cgmath::{InnerSpace, Matrix, SquareMatrix, Vector4};

use crate::math::{Affine, Frustum, Mat4, PreciseAffine, Vec3, Vec4, widen_matrix};

/// The pose, projection and viewport size with which a draw list is culled and drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CameraView {
    /// From view space to world space.
    pub view_to_world: PreciseAffine,
    /// From view space to clip space.
    pub projection: Mat4,
    /// The viewport's width and height in pixels.
    pub viewport_size: [u32; 2],
    /// The net transform of the camera that billboards face. In a shadow view, that of the pass which samples it.
    pub viewer_to_world: PreciseAffine,
    /// Whether geometry in front of the near plane is drawn at that plane instead of being clipped.
    pub clamps_depth: bool,
    /// In view space. It replaces the near plane of `projection` for culling and drawing, but not for fitting shadows
    /// and light clusters.
    pub near_plane: Option<Vec4>,
}

impl CameraView {
    pub fn new(view_to_world: PreciseAffine, projection: Mat4, viewport_size: [u32; 2]) -> Self {
        Self {
            view_to_world,
            projection,
            viewport_size,
            viewer_to_world: view_to_world,
            clamps_depth: false,
            near_plane: None,
        }
    }

    /// Returns the view with `near_plane`, unless the camera is on the side that the plane keeps.
    pub fn with_near_plane(self, near_plane: Option<Vec4>) -> Self {
        Self { near_plane: near_plane.filter(|plane| plane.w < 0.0), ..self }
    }

    /// The matrix from view space to clip space with which geometry is drawn.
    #[inline]
    pub fn compute_clipping_projection(&self) -> Mat4 {
        self.near_plane.and_then(|plane| compute_oblique_projection(self.projection, plane)).unwrap_or(self.projection)
    }

    /// Whether the size of an object on screen depends on its depth.
    pub fn is_perspective(&self) -> bool {
        self.projection.y.w != 0.0
    }

    /// From world space to view space. A singular transform counts as the identity.
    pub fn compute_world_to_view(&self) -> PreciseAffine {
        self.view_to_world.inverse().unwrap_or(PreciseAffine::IDENTITY)
    }

    /// The origin of camera-relative space in world space: the camera's position, rounded.
    pub fn get_relative_origin(&self) -> Vec3 {
        self.view_to_world.rounded().origin()
    }

    /// `[a, b]` such that `w - z = a w + b` in clip space on the view axis, or `None` without perspective.
    pub fn compute_depth_terms(&self) -> Option<[f32; 2]> {
        let Mat4 { y: forward, w: origin, .. } = self.projection;
        let scale = (forward.w - forward.z) / forward.w;
        scale.is_finite().then_some([scale, origin.w - origin.z - scale * origin.w])
    }

    /// The view frustum in world space, or `None` if the transform is singular or not finite.
    pub fn compute_frustum(&self) -> Option<Frustum> {
        let view_to_relative = Affine::new(self.view_to_world.linear(), self.view_to_world.residual());
        let relative_to_clip = self.compute_clipping_projection() * Mat4::from(view_to_relative.inverse()?);
        let frustum =
            relative_to_clip.is_finite().then(|| Frustum::new(&relative_to_clip, self.get_relative_origin()))?;
        Some(if self.clamps_depth { frustum.without_near_plane() } else { frustum })
    }
}

/// Returns `projection` with `plane` as its near plane, or `None` if it is singular. The far plane tilts, and still
/// contains the corner of the frustum that is opposite `plane`: Lengyel's oblique frustum.
#[cold]
fn compute_oblique_projection(projection: Mat4, plane: Vec4) -> Option<Mat4> {
    let clip_to_view = widen_matrix(projection).invert()?;
    let plane = plane.map(f64::from);
    let clip_plane = clip_to_view.transpose() * plane;
    let far_corner = Vector4::new(clip_plane.x.signum(), clip_plane.y.signum(), 1.0, 1.0);
    // If the plane leaves nothing of the frustum, the product is negative. Its magnitude keeps the plane's side.
    let scaled_plane = plane * (2.0 / clip_plane.dot(far_corner).abs());
    let mut oblique = projection;
    for column in 0..4 {
        oblique[column].z = scaled_plane[column] as f32 - projection[column].w;
    }
    oblique.is_finite().then_some(oblique)
}
