//! The fixed-function part of render state: depth, stencil, scissor, face culling and blending.

use super::camera_view::CameraView;
use crate::interface::{Primitive, ShaderTarget};
use crate::math::{Mat4, Vec2};
use crate::scene::Scene;
use crate::state::{
    BlendFactor, BlendMode, ColorBlend, Compare, CullFace, GetState, RenderMode, ScissorPoints, ScissorRect, State,
    Stencil, Transparency,
};

/// OpenGL rejects a line width or point size that is not positive.
const MIN_THICKNESS: f32 = 0.1;
/// A step of reversed depth in perspective is one unit in the last place of a distance, which is less than the rounding
/// error of a vertex. This many are about a step of 24-bit depth at 100 times the near distance.
const REVERSED_STEPS_PER_OFFSET: f32 = 64.0;

/// The alpha above which a fragment is solid. It is below 1 because texture compression perturbs alpha.
const SOLID_ALPHA: f32 = 0.98;

/// Which fragments of a surface with [`Transparency::Dual`] one draw keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FragmentSubset {
    All,
    Solid,
    Translucent,
}

impl FragmentSubset {
    /// The exclusive minimum and the inclusive maximum of their alpha.
    pub fn get_alpha_range(self) -> [f32; 2] {
        match self {
            Self::All => [0.0, 1.0],
            Self::Solid => [SOLID_ALPHA, 1.0],
            Self::Translucent => [0.0, SOLID_ALPHA],
        }
    }
}

/// How primitives are rasterised and blended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RasterState {
    pub depth_test: Compare,
    pub depth_write: bool,
    /// Whether depth is clamped to the near and far planes instead of being clipped by them.
    pub clamps_depth: bool,
    /// The polygon offset, in multiples of a polygon's depth slope.
    pub slope_offset: f32,
    /// The polygon offset, in steps of the depth buffer.
    pub constant_offset: f32,
    pub cull_face: CullFace,
    pub render_mode: RenderMode,
    /// In pixels.
    pub line_width: f32,
    /// In pixels.
    pub point_size: f32,
    pub blend: Option<ColorBlend>,
    pub color_mask: [bool; 4],
    pub stencil: Option<Stencil>,
    pub scissor: Option<ScissorRect>,
    /// Whether `scissor` must still be narrowed by [`Self::with_scissor_points`].
    pub has_scissor_points: bool,
}

impl RasterState {
    pub(super) fn from_state(state: &State) -> Self {
        let create_over_blend = |source_factor| {
            let destination_factor = BlendFactor::OneMinusIncomingAlpha;
            let color_blend = ColorBlend::new(BlendMode::Add, source_factor, destination_factor);
            color_blend.with_alpha(BlendMode::Add, BlendFactor::One, destination_factor)
        };
        let transparency_blend = match state.get_transparency() {
            Transparency::Alpha | Transparency::Dual => Some(create_over_blend(BlendFactor::IncomingAlpha)),
            Transparency::PremultipliedAlpha => Some(create_over_blend(BlendFactor::One)),
            Transparency::None | Transparency::Binary => None,
        };
        let (render_mode, thickness) = state.get_render_mode();
        let polygon_offset = -(state.get_depth_offset() as f32);
        Self {
            depth_test: state.get_depth_test(),
            depth_write: state.get_depth_write() && state.get_depth_test() != Compare::None,
            clamps_depth: false,
            slope_offset: polygon_offset,
            constant_offset: polygon_offset,
            cull_face: state.get_cull_face(),
            render_mode,
            line_width: thickness.max(MIN_THICKNESS),
            point_size: thickness.max(MIN_THICKNESS),
            blend: state.get_color_blend().or(transparency_blend),
            color_mask: state.get_color_write(),
            stencil: state.get_stencil(),
            scissor: state.get_scissor().map(ScissorRect::new),
            has_scissor_points: state.iter_scissor_points().next().is_some(),
        }
    }

    /// Disables depth writes for translucent fragments.
    pub(super) fn with_subset(self, subset: FragmentSubset) -> Self {
        Self { depth_write: self.depth_write && subset != FragmentSubset::Translucent, ..self }
    }

    /// Removes the stencil and scissor tests, which refer to a camera's image and mean nothing in a shadow map.
    pub(super) fn without_screen_masks(self) -> Self {
        Self { stencil: None, scissor: None, has_scissor_points: false, ..self }
    }

    /// Intersects the scissor rectangle with that of each set of scissor points in `state`, as `view` sees them.
    pub(super) fn with_scissor_points(mut self, state: &State, scene: &Scene, view: &CameraView) -> Self {
        for (space, points) in state.iter_scissor_points().filter(|&(space, _)| scene.contains(space)) {
            let space_to_view = view.compute_world_to_view() * scene.get_net_transform(space);
            if let Some(rect) = enclose_points(points, view.projection * Mat4::from(space_to_view.rounded())) {
                self.scissor = Some(self.scissor.map_or(rect, |scissor| scissor.intersect(rect)));
            }
        }
        self
    }

    /// Returns the state for a program that turns `expanded_primitive` into triangles, if it does. A forward-compatible
    /// context rejects a line width above its limit even in a draw without lines.
    pub(super) fn with_thickness_limits(self, target: &ShaderTarget, expanded_primitive: Option<Primitive>) -> Self {
        let state = Self { line_width: self.line_width.min(target.max_line_width as f32), ..self };
        let filled_state = Self { render_mode: RenderMode::Filled, ..state };
        match expanded_primitive {
            None => state,
            Some(Primitive::Triangle) => filled_state,
            // OpenGL neither culls nor offsets lines and points.
            Some(_) => Self { cull_face: CullFace::None, slope_offset: 0.0, constant_offset: 0.0, ..filled_state },
        }
    }

    pub(super) fn with_depth_clamp(self, clamps_depth: bool) -> Self {
        Self { clamps_depth, ..self }
    }

    /// Returns the state that has the same effect where greater depths are nearer.
    pub(super) fn with_reversed_depth(self, is_perspective: bool) -> Self {
        let depth_test = match self.depth_test {
            Compare::Less => Compare::Greater,
            Compare::LessEqual => Compare::GreaterEqual,
            Compare::Greater => Compare::Less,
            Compare::GreaterEqual => Compare::LessEqual,
            symmetric_test => symmetric_test,
        };
        let step_count = if is_perspective { REVERSED_STEPS_PER_OFFSET } else { 1.0 };
        Self {
            depth_test,
            slope_offset: -self.slope_offset,
            constant_offset: -self.constant_offset * step_count,
            ..self
        }
    }

    /// Culls the opposite winding if `is_mirrored`, so that a mirroring transform keeps front faces in front.
    pub(super) fn with_mirroring(self, is_mirrored: bool) -> Self {
        if !is_mirrored {
            return self;
        }
        Self {
            cull_face: self.cull_face.reverse_winding(),
            stencil: self.stencil.map(Stencil::reverse_winding),
            ..self
        }
    }
}

/// Returns the rectangle around the projections of `points`, or `None` if one is behind the camera.
fn enclose_points(points: &ScissorPoints, to_clip: Mat4) -> Option<ScissorRect> {
    let mut min = Vec2::new(f32::INFINITY, f32::INFINITY);
    let mut max = -min;
    for point in points.iter() {
        let clip_position = Some(to_clip * point.extend(1.0)).filter(|position| position.w > 0.0)?;
        let position = clip_position.truncate().truncate().map(|component| 0.5 * component / clip_position.w + 0.5);
        min = min.zip(position, f32::min);
        max = max.zip(position, f32::max);
    }
    Some(ScissorRect::new([min.x, max.x, min.y, max.y]))
}
