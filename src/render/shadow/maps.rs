//! The shadow maps of all passes: merges their requests, divides the atlas among them, and evicts unused ones.

use rustc_hash::FxHashMap;

use super::atlas::{Atlas, MIN_TILE_SIZE, count_cells};
use super::extent::Extent;
use super::light::ShadowLight;
use super::map::{MapRequest, ShadowMap};
use super::pass::{PassShadows, ShadowStorage};
use crate::asset::Texture;
use crate::render::camera_view::CameraView;
use crate::render::context::RenderContext;
use crate::render::scene::{RenderSceneCache, RenderSceneId};
use crate::scene::{NodeId, PassId, Scene};

/// The factor by which all importances shrink until the tiles fit. It is above a half, so that not all shrink at once.
const SCALE_STEP: f32 = 0.84;
/// Below this scale every tile has the smallest size.
const MIN_SCALE: f32 = 1e-7;

/// Passes whose keys are equal share a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::render) struct MapKey {
    pub light: NodeId,
    pub casters: RenderSceneId,
    pub storage: ShadowStorage,
    /// The first pass with the same camera, if the map depends on that: through cascades, billboards or levels of detail.
    pub viewer: Option<PassId>,
}

#[derive(Debug)]
pub(in crate::render) struct ShadowMaps {
    maps: FxHashMap<MapKey, ShadowMap>,
    atlas: Atlas,
    /// The maps that this frame samples.
    requested_keys: Vec<MapKey>,
    /// The last frame that used more than a quarter of the atlas.
    last_occupied_frame: u64,
}

impl ShadowMaps {
    pub fn new(max_texture_size: u32) -> Self {
        let atlas = Atlas::new(max_texture_size);
        Self { maps: FxHashMap::default(), atlas, requested_keys: Vec::new(), last_occupied_frame: 0 }
    }

    /// Evicts the maps that are idle, or whose light or casters no longer exist.
    pub fn begin_frame(&mut self, scene: &Scene, render_scenes: &RenderSceneCache, context: &RenderContext) {
        self.requested_keys.clear();
        self.maps.retain(|key, map| {
            !context.is_expired(map.last_used_frame)
                && render_scenes.contains(key.casters)
                && ShadowLight::from_node(scene, key.light).is_some()
        });
    }

    /// Records that a pass samples the map of `key` in this frame.
    pub fn request_map(&mut self, key: MapKey, mut request: MapRequest, frame_index: u64) {
        request.max_size = request.max_size.min(self.atlas.max_size());
        let map = self.maps.entry(key).or_insert_with(|| ShadowMap::new(request));
        if map.last_used_frame == frame_index {
            map.request.merge(&request);
        } else {
            map.request = request;
            map.last_used_frame = frame_index;
            map.is_scheduled = false;
            self.requested_keys.push(key);
        }
    }

    /// Gives each requested map its cameras, and its tiles or its texture.
    pub fn update_maps(&mut self, scene: &Scene, render_scenes: &mut RenderSceneCache, context: &RenderContext) {
        self.visit_requested(scene, |key, map, light| {
            let mut casters = Extent::EMPTY;
            if light.shadows.automatic {
                let renderables = &mut render_scenes[key.casters];
                renderables.orient_billboards(&map.request.viewer.view_to_world, scene);
                casters = Extent::from_bounds(renderables.compute_shown_bounds(scene));
            }
            map.select_views(light, casters, key.storage);
        });
        let scale = self.select_importance_scale();
        self.visit_requested(scene, |key, map, light| {
            let size = match key.storage {
                ShadowStorage::Atlas => map.request.compute_tile_size(scale),
                ShadowStorage::Texture => map.request.max_size,
            };
            map.update_cameras(light, size, key.storage);
        });
        self.allocate_tiles(self.count_requested_cells(scale, |_| true), context);
    }

    fn visit_requested(&mut self, scene: &Scene, mut visit: impl FnMut(&MapKey, &mut ShadowMap, &ShadowLight<'_>)) {
        for key in &self.requested_keys {
            if let Some(map) = self.maps.get_mut(key)
                && let Some(light) = ShadowLight::from_node(scene, key.light)
            {
                visit(key, map, &light);
            }
        }
    }

    /// The number of atlas cells that the requested maps which satisfy `predicate` need at an importance `scale`.
    fn count_requested_cells(&self, scale: f32, predicate: impl Fn(&ShadowMap) -> bool) -> u32 {
        let maps =
            self.requested_keys.iter().filter(|key| key.storage == ShadowStorage::Atlas).map(|key| &self.maps[key]);
        maps.filter(|map| predicate(map))
            .map(|map| map.count_views() as u32 * count_cells(map.request.compute_tile_size(scale)))
            .fold(0, u32::saturating_add)
    }

    /// The largest scale at which all tiles fit in the largest atlas, and those of point lights and spotlights in half
    /// of it.
    fn select_importance_scale(&self) -> f32 {
        let max_capacity = count_cells(self.atlas.max_size());
        let is_within_budget = |&scale: &f32| {
            self.count_requested_cells(scale, |_| true) <= max_capacity
                && self.count_requested_cells(scale, |map| !map.has_cascades()) <= max_capacity / 2
        };
        let scales = std::iter::successors(Some(1.0), |scale| Some(scale * SCALE_STEP));
        scales.take_while(|&scale| scale > MIN_SCALE).find(is_within_budget).unwrap_or(MIN_SCALE)
    }

    /// Finds a tile for each requested view that lacks one. Other views keep theirs, unless the atlas must be repacked.
    fn allocate_tiles(&mut self, cell_count: u32, context: &RenderContext) {
        let capacity = self.atlas.capacity();
        if cell_count > capacity / 4 {
            self.last_occupied_frame = context.frame_index;
        }
        let is_oversized = capacity > 0 && (self.maps.is_empty() || context.is_expired(self.last_occupied_frame));
        if !is_oversized {
            if self.find_largest_missing_size().is_none() {
                return;
            }
            self.atlas.retain_tiles(self.maps.values().flat_map(|map| &map.views).filter_map(|view| view.tile));
            if self.allocate_missing_tiles() {
                return;
            }
        }
        // An atlas that fragments while nearly full grows, so that it is not repacked again soon.
        let padded_count = if cell_count <= capacity { cell_count + cell_count / 3 } else { cell_count };
        self.atlas.reset(if is_oversized { cell_count } else { padded_count.max(capacity) });
        self.last_occupied_frame = context.frame_index;
        for (_, map) in self.maps.iter_mut().filter(|(key, _)| key.storage == ShadowStorage::Atlas) {
            map.clear_tiles();
        }
        self.allocate_missing_tiles();
    }

    fn find_largest_missing_size(&self) -> Option<u32> {
        let keys = self.requested_keys.iter().filter(|key| key.storage == ShadowStorage::Atlas);
        let views = keys.flat_map(|key| &self.maps[key].views);
        views.filter(|view| view.tile.is_none()).map(|view| view.camera.viewport_size[0]).max()
    }

    /// Allocates in order of decreasing size, and returns whether every tile fitted.
    fn allocate_missing_tiles(&mut self) -> bool {
        let mut size = self.find_largest_missing_size().unwrap_or(0);
        while size >= MIN_TILE_SIZE {
            for key in self.requested_keys.iter().filter(|key| key.storage == ShadowStorage::Atlas) {
                let views = self.maps.get_mut(key).into_iter().flat_map(|map| &mut map.views);
                for view in views.filter(|view| view.tile.is_none() && view.camera.viewport_size[0] == size) {
                    let Some(tile) = self.atlas.allocate_tile(size) else { return false };
                    view.set_tile(Some(tile));
                }
            }
            size /= 2;
        }
        true
    }

    /// Returns a map with the texture that it is drawn to, or `None` if it has no storage.
    pub fn get_map_mut(&mut self, key: &MapKey) -> Option<(&mut ShadowMap, Texture)> {
        let map = self.maps.get_mut(key)?;
        let texture = match key.storage {
            ShadowStorage::Atlas => self.atlas.texture().filter(|_| map.views.iter().all(|view| view.tile.is_some())),
            ShadowStorage::Texture => map.texture.as_ref(),
        };
        let texture = texture?.clone();
        Some((map, texture))
    }

    /// Iterates over the maps that the last frame sampled, each with its texture.
    #[cfg(feature = "gui")]
    pub(super) fn iter_requested_maps(&self) -> impl Iterator<Item = (&MapKey, &ShadowMap, &Texture)> {
        self.requested_keys.iter().filter_map(|key| {
            let map = self.maps.get(key)?;
            Some((key, map, map.texture.as_ref().or(self.atlas.texture())?))
        })
    }

    /// Makes the next frame redraw a view, whose job failed.
    pub fn invalidate_view(&mut self, key: &MapKey, view_index: usize) {
        if let Some(map) = self.maps.get_mut(key) {
            map.views[view_index].contents = None;
        }
    }

    pub fn contains(&self, key: &MapKey) -> bool {
        self.maps.contains_key(key)
    }

    /// Adds the requested map of `key` to the shadows of the pass whose camera is `viewer`.
    pub fn add_to_pass(&self, key: &MapKey, viewer: &CameraView, shadows: &mut PassShadows) {
        let map = &self.maps[key];
        match key.storage {
            ShadowStorage::Atlas => {
                let row_offset = shadows.rows.len();
                map.append_rows(viewer, &mut shadows.rows);
                if shadows.rows.len() > row_offset {
                    shadows.row_offsets.insert(key.light, row_offset);
                    shadows.atlas = self.atlas.texture().cloned();
                }
            }
            ShadowStorage::Texture => {
                shadows.texture_shadows.extend(map.create_texture_shadow(viewer).map(|shadow| (key.light, shadow)));
            }
        }
    }
}
