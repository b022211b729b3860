//! Evaluates the selectors on the path to a node, each once per view.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::selector::ChildSelector;
use super::viewer::LodViewer;
use crate::scene::{NodeId, Scene, SelectorLink};

/// Caches the selections of one view or ray.
#[derive(Debug, Default)]
pub(crate) struct SelectionFilter {
    /// For each selector, the children that are drawn. There are none if an outer selector excludes it.
    selected_children: FxHashMap<NodeId, SmallVec<NodeId, 2>>,
}

impl SelectionFilter {
    /// Discards the selections of the previous view.
    pub fn clear(&mut self) {
        self.selected_children.clear();
    }

    /// Whether every selector from `link` up to `root` selects the path. Without a `viewer`, a LOD node selects the
    /// level for its shortest distance.
    #[inline]
    pub fn is_selected(&mut self, scene: &Scene, link: SelectorLink, root: NodeId, viewer: Option<&LodViewer>) -> bool {
        match self.selected_children.get(&link.selector) {
            Some(children) => children.contains(&link.child),
            None => self.evaluate_path(scene, link, root, viewer),
        }
    }

    fn evaluate_path(&mut self, scene: &Scene, link: SelectorLink, root: NodeId, viewer: Option<&LodViewer>) -> bool {
        // Selectors and their children, from the innermost outwards.
        let mut path = SmallVec::<(NodeId, NodeId), 4>::new();
        path.push((link.selector, link.child));
        if link.is_nested {
            let children = scene.iter_ancestors(link.selector).take_while(|&id| id != root);
            for (parent, child) in children.filter_map(|child| Some((scene.get_parent(child)?, child))) {
                if scene.nodes[parent].selector().is_some() {
                    path.push((parent, child));
                    if self.selected_children.contains_key(&parent) {
                        break;
                    }
                }
            }
        }
        path.into_iter().rfold(true, |is_reached, (selector, child)| {
            let select = || if is_reached { select_children(scene, selector, viewer) } else { SmallVec::new() };
            self.selected_children.entry(selector).or_insert_with(select).contains(&child)
        })
    }
}

fn select_children(scene: &Scene, id: NodeId, viewer: Option<&LodViewer>) -> SmallVec<NodeId, 2> {
    let mut children = scene.iter_children(id);
    if let Some(ChildSelector::Lod(switches)) = scene.nodes[id].selector() {
        let distance = viewer.map_or_else(
            || switches.get_min_distance(),
            |viewer| {
                let center = scene.get_net_transform(id).transform_point(switches.center.map(f64::from));
                viewer.compute_lod_distance(center, switches.lod_scale)
            },
        );
        let selection = switches.iter_selection(distance).zip(children);
        return selection.filter_map(|(is_selected, child)| is_selected.then_some(child)).collect();
    }
    scene.get(id).get_visible_child().and_then(|index| children.nth(index)).into_iter().collect()
}
