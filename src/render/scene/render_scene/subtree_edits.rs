//! Applies reparenting, hiding and showing without a visit to the descendants, where their entries stay valid.
//!
//! These run before any recomposition, so all entries are still those of the previous frame. If an ancestor changed
//! too, its recomposition then covers the subtree at its new position.

use std::rc::Rc;

use super::RenderScene;
use crate::render::context::RenderContext;
use crate::render::scene::hidden_subtrees::HiddenSubtree;
use crate::render::scene::restyle::try_move_style_scope;
use crate::scene::{NodeFlags, NodeId, Scene};

/// A hidden subtree with fewer nodes is removed at once, which costs less than filtering views.
const MIN_RETAINED_NODES: usize = 1024;
/// So is one with less than this fraction of the renderables.
const MIN_RETAINED_FRACTION: usize = 64;
/// The number of nodes of hidden subtrees that one frame evicts.
const EVICTION_BUDGET: usize = 2048;

impl RenderScene {
    /// Applies the move of `id` from under `old_parent` to its current parent, if it has one. `are_entries_complete`
    /// is false if an eviction may have removed a part of its subtree.
    pub(super) fn apply_reparent(
        &mut self,
        id: NodeId,
        old_parent: NodeId,
        are_entries_complete: bool,
        scene: &Scene,
        context: &mut RenderContext,
    ) {
        let Some(parent_entry) = scene.get_parent(id).and_then(|parent| self.entries.get(parent)) else {
            return self.remove_subtree(id, scene, context);
        };
        let Some((entry, old_parent_entry)) = self.entries.get(id).zip(self.entries.get(old_parent)) else {
            return self.dirty_roots.push(id);
        };
        let [old_values, new_values] = [&old_parent_entry.inherited, &parent_entry.inherited];
        // Unless it is a style scope, the subtree's states cannot be told from others that descend from the old parent's.
        let is_state_shared = Rc::ptr_eq(&old_values.state, &new_values.state);
        let is_current = are_entries_complete
            && old_values.properties == new_values.properties
            && old_values.light_scope == new_values.light_scope
            && (is_state_shared
                || (entry.is_style_scope
                    && old_values.state.is_equivalent(&new_values.state)
                    && try_move_style_scope(&entry.inherited.state, &new_values.state)));
        if is_current {
            context.stats.nodes_visited += 1;
            self.renderables.order_revision += 1;
        } else {
            self.dirty_roots.push(id);
        }
    }

    /// Applies a change of the hidden mask of `id`.
    pub(super) fn apply_visibility(&mut self, id: NodeId, scene: &Scene, context: &mut RenderContext) {
        let parent_entry = scene.get_parent(id).and_then(|parent| self.entries.get(parent));
        let (Some(entry), Some(parent_entry)) = (self.entries.get(id), parent_entry.filter(|_| id != self.key.root))
        else {
            return self.dirty_roots.push(id);
        };
        let properties = parent_entry.inherited.properties.apply_node(id, &scene.nodes[id]);
        let is_subtree_hidden =
            !properties.is_visible() && !scene.nodes[id].has_flag(NodeFlags::MAY_HAVE_VISIBLE_DESCENDANT);
        let min_node_count = MIN_RETAINED_NODES.max(self.renderables.slab.slot_count() / MIN_RETAINED_FRACTION);
        let hidden_subtrees = &mut self.renderables.hidden_subtrees;
        match hidden_subtrees.get(id) {
            Some(_) if !properties.is_visible() => {}
            None if is_subtree_hidden && scene.iter_subtree(id).nth(min_node_count).is_some() => {
                hidden_subtrees.insert(id, HiddenSubtree { frame_index: context.frame_index, eviction_cursor: None });
            }
            None | Some(HiddenSubtree { eviction_cursor: None, .. }) if properties == *entry.inherited.properties => {
                hidden_subtrees.remove(id);
            }
            _ => return self.dirty_roots.push(id),
        }
        context.stats.nodes_visited += 1;
    }

    /// Evicts a part of a subtree that has been hidden for long. Returns whether there was one.
    pub(super) fn evict_hidden_nodes(&mut self, scene: &Scene, context: &mut RenderContext) -> bool {
        let is_expired = |(_, subtree): &(NodeId, HiddenSubtree)| context.is_expired(subtree.frame_index);
        let Some((root, subtree)) = self.renderables.hidden_subtrees.iter().find(is_expired) else { return false };
        // The cursor's node may have been removed or reparented since.
        let is_in_subtree = |&cursor: &NodeId| {
            scene.get(root).is_ancestor_of(cursor)
                && scene.get_parent(cursor).is_some_and(|parent| self.entries.get(parent).is_some())
        };
        let mut cursor = subtree.eviction_cursor.filter(is_in_subtree).unwrap_or(root);
        // In post-order, so that a node without an entry never has a descendant with one.
        for _ in 0..EVICTION_BUDGET {
            if let Some(child) = scene.nodes[cursor].links.first_child.filter(|_| self.entries.get(cursor).is_some()) {
                cursor = child;
                continue;
            }
            for id in scene.iter_ancestors(cursor) {
                context.stats.nodes_visited += usize::from(self.remove_node(id));
                if id == root {
                    return true;
                }
                if let Some(sibling) = scene.nodes[id].links.next_sibling {
                    cursor = sibling;
                    break;
                }
            }
        }
        self.renderables.hidden_subtrees.insert(root, HiddenSubtree { eviction_cursor: Some(cursor), ..subtree });
        true
    }
}
