//! The shadows that the shaders of one pass sample.

use rustc_hash::FxHashMap;

use super::textures::get_fallback_shadow_map;
use crate::asset::{Texture, TextureKind};
use crate::math::{Mat4, Row};
use crate::scene::NodeId;

/// The row of the light buffer at which the shadow rows start.
pub(in crate::render) const SHADOW_FIRST_ROW: usize = 8;

/// Where a shader expects a light's map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::render) enum ShadowStorage {
    Atlas,
    /// A texture of its own, for `shadow_N` and for Panda3D's shadows.
    Texture,
}

/// A map that a program samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::render) struct ShadowRequest {
    pub light: NodeId,
    pub storage: ShadowStorage,
}

/// A map that has a texture of its own.
#[derive(Debug)]
pub(in crate::render) struct TextureShadow {
    pub texture: Texture,
    /// From the pass's view space to texture coordinates and depth, or to the axes of a cube map.
    pub view_to_map: Mat4,
    /// `[a, b]` such that a cube map stores `a + b / d` for a distance `d` along a face's axis.
    pub cube_depth_terms: [f32; 2],
}

/// The default has no shadows, as a shadow view needs.
#[derive(Debug, Default)]
pub(in crate::render) struct PassShadows {
    pub(super) atlas: Option<Texture>,
    /// What `shadow_atlas.glsl` reads. That file describes the layout.
    pub(super) rows: Vec<Row>,
    /// The index in `rows` of each light's first row.
    pub(super) row_offsets: FxHashMap<NodeId, usize>,
    pub(super) texture_shadows: FxHashMap<NodeId, TextureShadow>,
}

impl PassShadows {
    pub fn clear(&mut self) {
        self.atlas = None;
        self.rows.clear();
        self.row_offsets.clear();
        self.texture_shadows.clear();
    }

    pub fn get_atlas(&self) -> &Texture {
        self.atlas.as_ref().unwrap_or(get_fallback_shadow_map(TextureKind::D2))
    }

    /// The rows that the light buffer must hold from `SHADOW_FIRST_ROW` on.
    pub fn get_rows(&self) -> &[Row] {
        &self.rows
    }

    /// The argument of `ail_sample_shadow` for `light`, or `None` if it has no tile in the atlas.
    pub fn find_shadow_index(&self, light: NodeId) -> Option<u32> {
        self.row_offsets.get(&light).map(|offset| (SHADOW_FIRST_ROW + offset) as u32)
    }

    pub fn find_texture_shadow(&self, light: NodeId) -> Option<&TextureShadow> {
        self.texture_shadows.get(&light)
    }
}
