//! Lists where the last frame's shadow views are stored, for the inspector.

use super::maps::ShadowMaps;
use crate::asset::{Texture, TextureKind};
use crate::scene::NodeId;

/// The texels of one shadow view, or of all six if `texture` is a cube map.
pub(crate) struct ShadowTile {
    pub light: NodeId,
    pub texture: Texture,
    /// Left, bottom, width and height in texels.
    pub viewport: [u32; 4],
}

impl ShadowMaps {
    /// The tiles of each light are consecutive.
    pub fn collect_tiles(&self) -> Vec<ShadowTile> {
        let mut tiles = Vec::new();
        for (key, map, texture) in self.iter_requested_maps() {
            let view_count = if texture.data().kind == TextureKind::Cube { 1 } else { map.views.len() };
            let viewports = map.views.iter().take(view_count).map(|view| view.get_viewport());
            tiles.extend(viewports.map(|viewport| ShadowTile { light: key.light, texture: texture.clone(), viewport }));
        }
        tiles.sort_by_key(|tile| tile.light);
        tiles
    }
}
