//! Culls a view by the portals and the occluder nodes of the scene.
//!
//! Both are assertions of the application, so they apply with any setting and may change the image. Shadow views
//! ignore them: an object that the camera cannot see can still cast a shadow that it does.

mod occluders;
mod polygon;
mod portals;

use self::occluders::OccluderVolumes;
use self::portals::VisibleCells;
use super::camera_view::CameraView;
use super::renderable::RenderableId;
use super::scene::RenderableSet;
use crate::math::QueryResult;
use crate::scene::Scene;

/// The scratch buffers of one view.
#[derive(Debug, Default)]
pub(super) struct VisibilityFilter {
    cells: VisibleCells,
    occluders: OccluderVolumes,
}

impl VisibilityFilter {
    /// Removes from `visible_leaves` the renderables that no portal shows, and those that an occluder hides.
    #[cold]
    pub fn filter_renderables(
        &mut self,
        visible_leaves: &mut QueryResult,
        renderables: &RenderableSet,
        view: &CameraView,
        camera_mask: u32,
        scene: &Scene,
    ) {
        // The trees of sprites and post effects have no cells.
        if !renderables.selections.is_empty() {
            self.cells.traverse_portals(renderables.root, camera_mask, view, scene);
        }
        self.occluders.build_volumes(renderables.root, view, scene);
        renderables.bounds_tree.filter_result(visible_leaves, |index, bounds| {
            let id = RenderableId::from_index(index);
            let cell = renderables.selections.get(id).and_then(|selection| selection.cell);
            cell.is_none_or(|cell| self.cells.is_visible(cell, bounds))
                && !self.occluders.is_occluded(bounds, renderables.slab[id].node, scene)
        });
    }
}
