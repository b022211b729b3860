//! Keeps the renderables of one tree in sync with the scene, by applying its change log.
//!
//! A node has an entry exactly when it is at or below the root and not hidden, may have a visible descendant, or is in a hidden subtree that awaits
//! eviction. So a node without an entry has no descendant with one, and traversals can stop there.

mod dirty_subtrees;
mod recomposition;
mod subtree_edits;

use std::rc::Rc;

use super::node_table::NodeTable;
use super::renderables::RenderableSet;
use super::restyle::Restyler;
use super::tag_states::TagStateTable;
use crate::program::PassType;
use crate::render::composed_state::{ComposedState, StateOwner};
use crate::render::context::RenderContext;
use crate::render::lights::{LightScopes, ScopeHandle};
use crate::render::renderable::RenderableId;
use crate::scene::{InheritedProperties, NodeId, Scene, SceneChanges, TagStates, Traversal};
use crate::state::{AttributeKey, State};

/// Together with the initial state, this determines the contents of a render scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::render) struct RenderSceneKey {
    pub root: NodeId,
    pub camera_mask: u32,
    pub pass_type: PassType,
}

/// What a node's children inherit.
#[derive(Clone, Debug)]
struct InheritedValues {
    state: Rc<ComposedState>,
    /// Few nodes change it, so it is shared.
    properties: Rc<InheritedProperties>,
    /// `None` if no state up to here has a light set.
    light_scope: Option<ScopeHandle>,
}

#[derive(Debug)]
struct NodeEntry {
    inherited: InheritedValues,
    first_renderable: Option<RenderableId>,
    /// If not, a move need not read the renderable to find the next.
    has_several_geoms: bool,
    /// Whether a billboard or a compass applies, so that its moves are not queued.
    has_transform_override: bool,
    /// If not, a move need not read the inherited properties.
    has_bounds_node: bool,
    /// Whether its state is the output of a [style scope](super::restyle).
    is_style_scope: bool,
    /// The mask of the node's keys whose uniform data was copied into a product.
    multiplied_key_mask: u32,
    /// `RenderScene::mark_base` plus a `Mark`. A lower value is left from an earlier round, and means unmarked.
    mark: u32,
}

/// One tree under one initial state and camera mask.
pub(super) struct RenderScene {
    pub key: RenderSceneKey,
    pub renderables: RenderableSet,
    pub light_scopes: LightScopes,
    initial_state: State,
    tag_states: TagStateTable,
    /// What the root inherits.
    initial_values: InheritedValues,
    entries: NodeTable<NodeEntry>,
    mark_base: u32,
    /// The roots of the subtrees to recompose.
    dirty_roots: Vec<NodeId>,
    restyler: Restyler,
}

impl RenderScene {
    /// An empty render scene. [`Self::set_camera_states`] fills it.
    pub fn new(key: RenderSceneKey, page_length: usize) -> Self {
        let properties = Rc::new(InheritedProperties::new(key.camera_mask));
        Self {
            key,
            renderables: RenderableSet::new(key.root, key.pass_type, page_length),
            light_scopes: LightScopes::default(),
            initial_state: State::new(),
            tag_states: TagStateTable::default(),
            initial_values: InheritedValues { state: Rc::default(), properties, light_scope: None },
            entries: NodeTable::default(),
            mark_base: 0,
            dirty_roots: Vec::new(),
            restyler: Restyler::default(),
        }
    }

    pub fn has_camera_states(&self, initial_state: &State, tag_states: &TagStates) -> bool {
        self.initial_state == *initial_state && self.tag_states.tag_states() == tag_states
    }

    /// Recomposes the whole tree under `initial_state` and `tag_states`.
    pub fn set_camera_states(
        &mut self,
        initial_state: &State,
        tag_states: &TagStates,
        scene: &Scene,
        context: &mut RenderContext,
    ) {
        let root = self.key.root;
        self.initial_state.clone_from(initial_state);
        self.tag_states = TagStateTable::new(tag_states);
        self.renderables.reserve(scene.iter_subtree(root).map(|(id, _)| scene.nodes[id].geoms().len()).sum());
        self.recompose_tree(scene, context);
        self.renderables.flush_pending(scene, context);
        self.light_scopes.evict_unused();
        self.refresh_light_scopes(scene, context);
    }

    /// Recomposes the tree if the lights that its programs unroll have changed, and returns whether they have.
    fn refresh_light_scopes(&mut self, scene: &Scene, context: &mut RenderContext) -> bool {
        let is_changed = self.light_scopes.refresh_scopes(scene);
        if is_changed {
            self.recompose_tree(scene, context);
            self.renderables.hidden_subtrees.invalidate_membership(scene);
            self.renderables.flush_pending(scene, context);
        }
        is_changed
    }

    /// Recomposes the initial state and every node.
    fn recompose_tree(&mut self, scene: &Scene, context: &mut RenderContext) {
        let Self { key, initial_state, initial_values, light_scopes, .. } = self;
        let interner = &mut context.interner;
        let get_owner = || StateOwner::from_camera_state(initial_state);
        initial_values.state =
            interner.compose_state(&Rc::default(), initial_state, get_owner, scene, key.root, |_, _| ());
        initial_values.light_scope =
            light_scopes.compose_lights(None, &mut initial_values.state, initial_state, None, scene, interner);
        self.dirty_roots.push(key.root);
        self.recompose_dirty_subtrees(false, scene, context);
    }

    /// Updates the scopes of edited light sets in place where it can, and otherwise marks their nodes dirty.
    fn apply_light_changes(&mut self, changes: &SceneChanges, scene: &Scene) {
        if changes.lights_changed {
            self.light_scopes.invalidate_lights();
        }
        for &id in changes.light_sets_changed.iter().filter(|&&id| scene.contains(id)) {
            let Some(entry) = self.entries.get_mut(id) else { continue };
            let scope = entry.inherited.light_scope.as_ref();
            if !scope.is_some_and(|scope| self.light_scopes.update_local_set(scope, id, scene)) {
                self.dirty_roots.push(id);
            }
        }
    }

    /// Applies one frame's changes. Returns whether an interned state may have become unused.
    pub fn apply_changes(&mut self, changes: &SceneChanges, scene: &Scene, context: &mut RenderContext) -> bool {
        let is_evicting = self.renderables.hidden_subtrees.iter().any(|(_, subtree)| subtree.eviction_cursor.is_some());
        // Removals come first, because a new node may have reused the slot of a removed one.
        for &id in &changes.removed {
            self.remove_node(id);
        }
        let root = self.key.root;
        for &(id, old_parent) in changes.unlinked.iter().filter(|&&(id, _)| id != root) {
            // The slot of a removed parent has no entry at this point, even if it was reused.
            self.apply_reparent(id, old_parent, !is_evicting, scene, context);
        }
        for &id in &changes.visibility_changed {
            self.apply_visibility(id, scene, context);
        }
        self.dirty_roots.extend(&changes.structure_changed);
        self.apply_light_changes(changes, scene);
        if changes.lights_changed || changes.camera_added {
            self.renderables.batches.invalidate_programs(|group| {
                group.has_submit_error() || (changes.lights_changed && group.is_affected_by_lights(scene))
            });
        }
        for &(id, key_mask) in &changes.uniforms_changed {
            if self.entries.get_mut(id).is_some_and(|entry| entry.multiplied_key_mask & key_mask != 0) {
                self.dirty_roots.push(id);
            }
        }
        let is_structure_unchanged = self.dirty_roots.is_empty()
            && changes.removed.is_empty()
            && changes.unlinked.is_empty()
            && changes.visibility_changed.is_empty();
        self.recompose_dirty_subtrees(!is_evicting, scene, context);
        self.restyler.finish_restyles(&mut self.renderables);
        if !is_structure_unchanged {
            self.renderables.hidden_subtrees.invalidate_membership(scene);
        }
        self.renderables.apply_asset_changes(scene, context);

        for &(id, key_mask) in &changes.uniforms_changed {
            self.update_uniform_data(id, key_mask, scene, context);
        }
        // Moves need a batch, and one that mirrors its node asks for another.
        self.renderables.flush_pending(scene, context);
        let moved_ids =
            if changes.is_moved_sorted { self.entries.narrow_sorted_ids(&changes.moved) } else { &changes.moved };
        self.apply_moves(moved_ids, scene, context);
        self.renderables.flush_pending(scene, context);
        // A pending renderable must not be removed, so this follows the last flush.
        let has_evicted_nodes = self.evict_hidden_nodes(scene, context);
        self.renderables.batches.remove_empty_batches();
        let may_have_unused_states = !is_structure_unchanged || has_evicted_nodes;
        if may_have_unused_states {
            self.light_scopes.evict_unused();
        }
        self.refresh_light_scopes(scene, context) || may_have_unused_states
    }

    fn apply_moves(&mut self, moved_ids: &[NodeId], scene: &Scene, context: &mut RenderContext) {
        // The log keeps the ids of removed nodes, whose slots may have been reused.
        for &id in moved_ids.iter().filter(|&&id| scene.contains(id)) {
            let Some(entry) = self.entries.get_mut(id) else { continue };
            context.stats.nodes_visited += 1;
            if entry.has_transform_override {
                self.renderables.update_transforms(entry.first_renderable, scene);
                continue;
            }
            let bounds_node = if entry.has_bounds_node { entry.inherited.properties.bounds_node } else { None };
            let mut chain = entry.first_renderable;
            while let Some(renderable_id) = chain {
                self.renderables.queue_move(renderable_id, id, bounds_node, scene);
                chain = if entry.has_several_geoms { self.renderables.slab[renderable_id].next_geom } else { None };
            }
        }
        self.renderables.apply_queued_moves(scene);
    }

    /// Returns whether the node had an entry.
    fn remove_node(&mut self, id: NodeId) -> bool {
        let Some(entry) = self.entries.remove(id) else { return false };
        self.renderables.hidden_subtrees.remove(id);
        self.renderables.remove_chain(entry.first_renderable);
        self.light_scopes.release_geom_scopes(id);
        true
    }

    fn remove_subtree(&mut self, subtree_root: NodeId, scene: &Scene, context: &mut RenderContext) {
        let mut traversal = Traversal::new(subtree_root);
        while let Some(id) = traversal.current {
            let had_entry = self.remove_node(id);
            context.stats.nodes_visited += usize::from(had_entry);
            traversal.advance(scene, had_entry);
        }
    }

    /// Rewrites the instance data that holds uniform data of `owner`. Data that only reaches uniforms costs nothing here.
    fn update_uniform_data(&mut self, owner: NodeId, key_mask: u32, scene: &Scene, context: &mut RenderContext) {
        if key_mask & AttributeKey::Bin.to_mask_bit() != 0 {
            self.renderables.order_revision += 1;
        }
        let affects_descendants = scene.nodes[owner].links.first_child.is_some()
            && self.renderables.is_inherited_per_instance(owner, key_mask);
        let mut traversal = Traversal::new(owner);
        while let Some(id) = traversal.current {
            let entry = self.entries.get_mut(id);
            traversal.advance(scene, affects_descendants && entry.is_some());
            if let Some(entry) = entry {
                context.stats.nodes_visited += 1;
                self.renderables.update_instance_fields(entry.first_renderable, key_mask, scene);
            }
        }
    }
}
