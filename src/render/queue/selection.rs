//! Applies LOD, switch, sequence and recently hidden nodes and generated levels of detail to the result of culling.

use crate::math::QueryResult;
use crate::render::renderable::RenderableId;
use crate::render::scene::RenderableSet;
use crate::scene::{LodViewer, Scene, SelectionFilter};

/// What one view selected.
#[derive(Debug, Default)]
pub(super) struct ViewSelection {
    /// Each visible renderable that has generated levels or is below a selector, with its level.
    selected: Vec<(RenderableId, u8)>,
    /// The revision of the hidden subtrees.
    hidden_revision: u64,
    // Scratch buffers.
    previous_selected: Vec<(RenderableId, u8)>,
    filter: SelectionFilter,
}

impl ViewSelection {
    /// Removes the renderables that are hidden or that a selector excludes from `visible_leaves`, and sets the `level` of the others.
    /// Returns whether the selection differs from the previous call's.
    pub fn select_renderables(
        &mut self,
        visible_leaves: &mut QueryResult,
        renderables: &mut RenderableSet,
        viewer: &LodViewer,
        scene: &Scene,
    ) -> bool {
        std::mem::swap(&mut self.selected, &mut self.previous_selected);
        self.selected.clear();
        if renderables.has_selective_renderables() {
            self.filter.clear();
            renderables.bounds_tree.filter_result(visible_leaves, |index, bounds| {
                let id = RenderableId::from_index(index);
                if renderables.is_hidden(id, scene) {
                    return false;
                }
                let Some(selection) = renderables.selections.get(id) else { return true };
                let root = renderables.root;
                if selection.link.is_some_and(|link| !self.filter.is_selected(scene, link, root, Some(viewer))) {
                    return false;
                }
                let level = selection.levels.as_ref().map_or(0, |levels| {
                    viewer.select_mesh_level(levels, &renderables.compute_world_transform(id, scene).rounded(), bounds)
                });
                self.selected.push((id, level));
                true
            });
            for &(id, level) in &self.selected {
                renderables.slab[id].level = level;
            }
        }
        let hidden_revision = renderables.hidden_subtrees.revision;
        std::mem::replace(&mut self.hidden_revision, hidden_revision) != hidden_revision
            || self.selected != self.previous_selected
    }

    /// Whether any visible renderable draws a generated level.
    pub fn has_simplified_meshes(&self) -> bool {
        self.selected.iter().any(|&(_, level)| level > 0)
    }
}
