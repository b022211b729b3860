//! Finds the topmost dirty nodes, and recomposes their subtrees.

use super::RenderScene;
use super::recomposition::{NodeOptions, NodeOutcome};
use crate::render::context::RenderContext;
use crate::scene::{NodeId, Scene, Traversal};

/// A traversal creates style scopes only in this many levels, so that a long chain of nodes has few.
const MAX_SCOPE_DEPTH: usize = 4;

/// The status of a node within one round of recomposition.
#[derive(Clone, Copy)]
enum Mark {
    /// It is the root of a subtree to recompose.
    Dirty = 1,
    /// Neither it nor any ancestor is dirty.
    Clean,
    /// An ancestor has been recomposed.
    Covered,
    /// It has been recomposed.
    Visited,
}

impl RenderScene {
    /// Recomposes each dirty subtree. If `may_restyle`, a style scope's descendants are visited only where they are
    /// dirty themselves, in a later round.
    pub(super) fn recompose_dirty_subtrees(&mut self, may_restyle: bool, scene: &Scene, context: &mut RenderContext) {
        let mut dirty_roots = std::mem::take(&mut self.dirty_roots);
        while !dirty_roots.is_empty() {
            self.mark_base = self.mark_base.wrapping_add(Mark::Visited as u32);
            let restyled_count = self.restyler.restyled_count();
            for &id in &dirty_roots {
                self.set_mark(id, Mark::Dirty);
            }
            for &id in &dirty_roots {
                if let Some(subtree_root) = self.find_topmost_dirty(id, scene) {
                    self.recompose_subtree(subtree_root, may_restyle, scene, context);
                }
            }
            let has_restyled = self.restyler.restyled_count() > restyled_count;
            dirty_roots.retain(|&id| has_restyled && !self.has_mark(id, Mark::Visited));
        }
        self.dirty_roots = dirty_roots;
    }

    #[inline]
    fn has_mark(&self, id: NodeId, mark: Mark) -> bool {
        self.entries.get(id).is_some_and(|entry| entry.mark == self.mark_base.wrapping_add(mark as u32))
    }

    #[inline]
    fn set_mark(&mut self, id: NodeId, mark: Mark) {
        if let Some(entry) = self.entries.get_mut(id) {
            entry.mark = self.mark_base.wrapping_add(mark as u32);
        }
    }

    /// Returns the topmost dirty node among `id` and its ancestors. Returns `None` if `id` is not visible, or if it or an
    /// ancestor was visited.
    fn find_topmost_dirty(&mut self, id: NodeId, scene: &Scene) -> Option<NodeId> {
        if self.has_mark(id, Mark::Visited) {
            return None;
        }
        let mut topmost = id;
        let mut is_covered = false;
        let mut ancestor = id;
        while ancestor != self.key.root && !is_covered {
            ancestor = scene.get_parent(ancestor)?;
            let entry = self.entries.get(ancestor)?;
            // A subtree that is being evicted must not gain entries, so an edit in it completes the eviction.
            let is_evicting =
                self.renderables.hidden_subtrees.get(ancestor).is_some_and(|subtree| subtree.eviction_cursor.is_some());
            is_covered = self.has_mark(ancestor, Mark::Visited) || self.has_mark(ancestor, Mark::Covered);
            if is_covered || self.has_mark(ancestor, Mark::Dirty) || entry.inherited.state.is_leaf_only() || is_evicting
            {
                topmost = ancestor;
            } else if self.has_mark(ancestor, Mark::Clean) {
                break;
            }
            if !is_covered {
                self.set_mark(ancestor, Mark::Clean);
            }
        }
        for descendant in scene.iter_ancestors(id).take_while(|&descendant| descendant != topmost) {
            self.set_mark(descendant, Mark::Covered);
        }
        (!is_covered).then_some(topmost)
    }

    fn recompose_subtree(
        &mut self,
        subtree_root: NodeId,
        may_restyle: bool,
        scene: &Scene,
        context: &mut RenderContext,
    ) {
        self.renderables.order_revision += 1;
        let mut traversal = Traversal::new(subtree_root);
        while let Some(id) = traversal.current {
            let options = NodeOptions {
                may_restyle,
                may_become_scope: traversal.depth < MAX_SCOPE_DEPTH,
                mark: self.mark_base.wrapping_add(Mark::Visited as u32),
            };
            let outcome = self.recompose_node(id, options, scene, context);
            if outcome == NodeOutcome::Hidden {
                self.remove_subtree(id, scene, context);
            }
            traversal.advance(scene, outcome == NodeOutcome::Recomposed);
        }
    }
}
