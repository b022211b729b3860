//! The renderables for which each view decides whether to draw them, or at which level of detail.

use std::sync::Arc;

use crate::asset::MeshLevels;
use crate::render::renderable::RenderableId;
use crate::scene::{NodeId, SelectorLink};

/// What the selection of one renderable depends on.
#[derive(Clone, Debug, Default)]
pub(in crate::render) struct Selection {
    /// The nearest LOD, switch or sequence node above it.
    pub link: Option<SelectorLink>,
    /// The nearest node at or above it that a portal leads to.
    pub cell: Option<NodeId>,
    /// The generated levels of its mesh.
    pub levels: Option<Arc<MeshLevels>>,
}

impl Selection {
    fn is_selective(&self) -> bool {
        self.link.is_some() || self.cell.is_some() || self.levels.is_some()
    }
}

/// Selections by renderable. A scene without any allocates nothing.
#[derive(Debug, Default)]
pub(in crate::render) struct SelectionTable {
    selections: Vec<Selection>,
    selective_count: usize,
}

impl SelectionTable {
    pub fn is_empty(&self) -> bool {
        self.selective_count == 0
    }

    #[inline]
    pub fn get(&self, id: RenderableId) -> Option<&Selection> {
        self.selections.get(id.to_index() as usize).filter(|selection| selection.is_selective())
    }

    pub(super) fn set(&mut self, id: RenderableId, selection: Selection) {
        let index = id.to_index() as usize;
        if selection.is_selective() && index >= self.selections.len() {
            self.selections.resize_with(index + 1, Selection::default);
        }
        if let Some(entry) = self.selections.get_mut(index) {
            self.selective_count += usize::from(selection.is_selective());
            self.selective_count -= usize::from(entry.is_selective());
            *entry = selection;
        }
    }
}
