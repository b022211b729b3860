//! Builds the entry and the renderables of one node.

use std::rc::Rc;

use super::{NodeEntry, RenderScene};
use crate::render::composed_state::{StateOwner, ValueSource};
use crate::render::context::RenderContext;
use crate::render::scene::renderables::SpatialOverrides;
use crate::scene::{NodeFlags, NodeId, Scene};
use crate::state::AttributeKey;

/// A node with fewer descendants is no style scope.
const MIN_SCOPE_DESCENDANTS: usize = 32;
/// A restyle examines every renderable, so a subtree with less than this fraction of them is visited instead.
const MIN_RESTYLED_FRACTION: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct NodeOptions {
    /// Whether the entries below the node are complete, and current apart from the dirty subtrees.
    pub may_restyle: bool,
    pub may_become_scope: bool,
    /// The mark of the new entry.
    pub mark: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NodeOutcome {
    /// Its whole subtree is hidden.
    Hidden,
    /// Its children must be recomposed too.
    Recomposed,
    /// The states of its descendants were updated in place.
    Restyled,
}

impl RenderScene {
    /// Builds a node's entry and renderables from its parent's entry.
    #[inline]
    pub(super) fn recompose_node(
        &mut self,
        id: NodeId,
        options: NodeOptions,
        scene: &Scene,
        context: &mut RenderContext,
    ) -> NodeOutcome {
        let node = &scene.nodes[id];
        let parent = node.links.parent.filter(|_| id != self.key.root);
        let parent_entry = parent.and_then(|parent| self.entries.get(parent));
        let mut inherited = parent_entry.map_or(&self.initial_values, |entry| &entry.inherited).clone();

        let properties = inherited.properties.apply_node(id, node);
        if !properties.is_visible() && !node.has_flag(NodeFlags::MAY_HAVE_VISIBLE_DESCENDANT) {
            return NodeOutcome::Hidden;
        }
        if properties != *inherited.properties {
            inherited.properties = Rc::new(properties);
        }
        context.stats.nodes_visited += 1;
        self.renderables.hidden_subtrees.remove(id);

        let old_entry = self.entries.get(id);
        let old_chain = old_entry.and_then(|entry| entry.first_renderable);
        let is_leaf = node.links.first_child.is_none();
        let old_scope_values =
            old_entry.filter(|entry| entry.is_style_scope && !is_leaf).map(|entry| entry.inherited.clone());
        let is_style_scope = old_scope_values.is_some()
            || (!is_leaf && options.may_become_scope && scene.iter_subtree(id).nth(MIN_SCOPE_DESCENDANTS).is_some());
        if is_style_scope {
            inherited.state = inherited.state.create_copy();
        }

        let mut multiplied_key_mask = 0;
        let mut on_multiplied = |source: &ValueSource, key: &AttributeKey| match *source {
            ValueSource::Leaf(_) => multiplied_key_mask |= key.to_mask_bit(),
            ValueSource::Node(owner, _) if owner == id => multiplied_key_mask |= key.to_mask_bit(),
            ValueSource::Node(owner, _) => {
                if let Some(owner_entry) = self.entries.get_mut(owner) {
                    owner_entry.multiplied_key_mask |= key.to_mask_bit();
                }
            }
            ValueSource::Geom(..) | ValueSource::Constant(_) => {}
        };
        let interner = &mut context.interner;
        let scopes = &mut self.light_scopes;
        let get_node_owner = |first_index| move || StateOwner::Node { id: (!is_leaf).then_some(id), first_index };
        inherited.state =
            interner.compose_state(&inherited.state, &node.state, get_node_owner(0), scene, id, &mut on_multiplied);
        let parent_scope = inherited.light_scope.as_ref();
        if let Some(scope) =
            scopes.compose_lights(parent_scope, &mut inherited.state, &node.state, Some(id), scene, interner)
        {
            inherited.light_scope = Some(scope);
        }
        scopes.release_geom_scopes(id);
        if let Some((tag_state, owner)) = self.tag_states.find_state(node) {
            inherited.state =
                interner.compose_state(&inherited.state, tag_state, || owner.clone(), scene, id, &mut on_multiplied);
            let node_scope = inherited.light_scope.clone();
            let tag_scope =
                scopes.compose_lights(node_scope.as_ref(), &mut inherited.state, tag_state, None, scene, interner);
            inherited.light_scope = tag_scope.or(node_scope);
        }
        if let Some(effects) = node.effects() {
            let get_owner = get_node_owner(node.state.attributes.len() as u32);
            inherited.state =
                interner.compose_state(&inherited.state, &effects.state, get_owner, scene, id, &mut on_multiplied);
        }

        let mut outcome = NodeOutcome::Recomposed;
        let min_use_count = self.renderables.slab.slot_count() / MIN_RESTYLED_FRACTION;
        if let Some(old_values) = old_scope_values
            && options.may_restyle
            && old_values.properties == inherited.properties
            && old_values.light_scope == inherited.light_scope
            && self.restyler.try_restyle(&old_values.state, &inherited.state, min_use_count, scopes, interner)
        {
            inherited.state = old_values.state;
            outcome = NodeOutcome::Restyled;
        } else if is_style_scope {
            inherited.state = inherited.state.create_copy();
        }

        let visible_geoms = if properties.is_visible() { node.geoms() } else { &[] };
        let geoms = visible_geoms.iter().map(|geom| {
            let get_owner = || StateOwner::Geom(geom.clone());
            let mut state =
                interner.compose_state(&inherited.state, &geom.state, get_owner, scene, id, &mut on_multiplied);
            let node_scope = inherited.light_scope.as_ref();
            if let Some(scope) = scopes.compose_lights(node_scope, &mut state, &geom.state, None, scene, interner) {
                scopes.retain_geom_scope(id, scope);
            }
            (geom, state)
        });
        let overrides = SpatialOverrides { billboard_node: properties.billboard, bounds_node: properties.bounds_node };
        let first_renderable = self.renderables.replace_chain(old_chain, scene, id, overrides, geoms);
        self.renderables.set_selectors(first_renderable, properties.selector_link, properties.cell);
        let entry = NodeEntry {
            inherited,
            first_renderable,
            has_several_geoms: node.geoms().len() > 1,
            has_transform_override: properties.billboard.is_some() || properties.has_compass,
            has_bounds_node: properties.bounds_node.is_some(),
            is_style_scope,
            multiplied_key_mask,
            mark: options.mark,
        };
        self.entries.insert(id, entry);
        outcome
    }
}
