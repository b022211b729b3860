//! Classifies render state by what occlusion culling may assume about it.

use crate::asset::{MeshLayout, Primitive, column_name};
use crate::generator::get_active_alpha_test;
use crate::interface::names::{SPRITE_COLUMN, particles};
use crate::render::interned_state::InternedState;
use crate::render::raster::RasterState;
use crate::state::{Bin, Compare, GetState, RenderMode, Transparency};

/// The part that the renderables of a batch group take in occlusion culling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::render) enum OcclusionRole {
    /// Every triangle of the mesh is opaque, and hides what is behind it. It can be culled too.
    Occluder,
    /// It stays within its bounds and fails the depth test behind an occluder, so it can be culled.
    Occludee,
    /// It may be visible although its bounds are hidden.
    Exempt,
    /// It may replace an occluder's depth with a farther one, so that nothing at all can be culled.
    Revealing,
}

impl OcclusionRole {
    pub(super) fn new(interned: &InternedState, raster: &RasterState, layout: &MeshLayout) -> Self {
        let state = &interned.state;
        let has_column = |name: &str| layout.columns.iter().any(|column| column.0 == name);
        let shader = state.get_shader().map(|shader| shader.data());
        let template = shader.as_ref().map(|shader| &shader.template);

        if !matches!(raster.depth_test, Compare::Less | Compare::LessEqual | Compare::Equal | Compare::Never) {
            // Earlier bins are drawn before any occluder.
            return if raster.depth_write && interned.get_bin() >= Bin::Opaque {
                Self::Revealing
            } else {
                Self::Exempt
            };
        }
        let is_within_bounds = layout.primitive == Primitive::Triangles
            && raster.render_mode == RenderMode::Filled
            && state.get_depth_offset() <= 0
            && !has_column(SPRITE_COLUMN)
            && !has_column(particles::MESH_COLUMN)
            && template.is_none_or(|template| template.has_standard_position && !template.writes_frag_depth);
        // A fragment that fails the depth test may still modify the stencil buffer.
        if !is_within_bounds || raster.stencil.is_some() {
            return Self::Exempt;
        }
        let is_solid = interned.get_bin() == Bin::Opaque
            && matches!(raster.depth_test, Compare::Less | Compare::LessEqual)
            && raster.depth_write
            && state.get_depth_offset() == 0
            && raster.blend.is_none()
            && raster.scissor.is_none()
            && !raster.has_scissor_points
            && raster.color_mask == [true; 4]
            && state.get_transparency() == Transparency::None
            && get_active_alpha_test(state).is_none()
            && state.get_clip_planes().next().is_none()
            && layout.morph_count == 0
            && !has_column(column_name::TRANSFORM_WEIGHT)
            && !has_column(column_name::TRANSFORM_INDEX)
            && template.is_none_or(|template| !template.may_discard && template.clip_distance_mask == 0);
        if is_solid { Self::Occluder } else { Self::Occludee }
    }
}
