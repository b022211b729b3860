//! The effects that change what a camera sees: `show_through`, occluders and portals.
//!
//! A render scene skips a hidden subtree. The ancestors of a node that can be visible within one, because it shows
//! through or is a portal's cell, therefore have a flag that makes the traversal continue.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::data::{Occluder, Portal};
use crate::scene::{Attach, InheritedProperties, NodeFlags, NodeId, NodeMut, NodeRef, Scene};

/// An edge of the graph by which a view reaches cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellLink {
    /// The cell that must be visible first, if there is one.
    pub source: Option<NodeId>,
    pub destination: NodeId,
    /// The portal node. With `None`, `destination` is not hidden, and so is visible wherever `source` is.
    pub portal: Option<NodeId>,
}

impl Scene {
    /// Updates the flag [`NodeFlags::MAY_HAVE_VISIBLE_DESCENDANT`], if a link or a registration has changed.
    pub(super) fn update_retained_ancestors(&mut self) {
        let registry = &mut self.effect_registry;
        let is_unused = registry.show_through_nodes.is_empty()
            && registry.portals_by_cell.is_empty()
            && registry.retained_ancestors.is_empty();
        if is_unused || registry.retained_serial == Some(self.last_serial) {
            return;
        }
        registry.retained_serial = Some(self.last_serial);

        let registry = &self.effect_registry;
        let mut ancestors = FxHashMap::<NodeId, bool>::default();
        let mut restored_nodes = Vec::new();
        for &id in registry.show_through_nodes.iter().chain(registry.portals_by_cell.keys()) {
            if !self.contains(id) {
                continue;
            }
            let new_ancestors: SmallVec<NodeId, 8> =
                self.iter_ancestors(id).skip(1).take_while(|ancestor| !ancestors.contains_key(ancestor)).collect();
            for &ancestor in new_ancestors.iter().rev() {
                let node = &self.nodes[ancestor];
                let may_be_hidden =
                    node.hidden_mask() != 0 || node.links.parent.is_some_and(|parent| ancestors[&parent]);
                ancestors.insert(ancestor, may_be_hidden);
                let is_new = node.set_flag(NodeFlags::MAY_HAVE_VISIBLE_DESCENDANT);
                if is_new && may_be_hidden {
                    restored_nodes.push(ancestor);
                }
            }
        }
        for &id in registry.retained_ancestors.keys().filter(|id| !ancestors.contains_key(id)) {
            self.assign_flag(id, NodeFlags::MAY_HAVE_VISIBLE_DESCENDANT, false);
        }
        self.effect_registry.retained_ancestors = ancestors;
        for id in restored_nodes {
            self.log_structure_change(id);
        }
    }

    /// Whether any portal leads to a cell, or any node enables an occluder.
    pub(crate) fn has_portals_or_occluders(&self) -> bool {
        !self.effect_registry.portals_by_cell.is_empty() || !self.effect_registry.occluded_roots.is_empty()
    }

    /// Yields each occluder node that is enabled in the subtree of `root`, with the root of the subtree that it culls.
    pub(crate) fn iter_enabled_occluders(&self, root: NodeId) -> impl Iterator<Item = (NodeId, NodeId)> {
        let occluded_roots = self.effect_registry.occluded_roots.iter().copied();
        occluded_roots.filter(move |&id| self.get(root).is_ancestor_of(id)).flat_map(|occluded_root| {
            self.get(occluded_root).get_occluders().map(move |occluder| (occluder, occluded_root))
        })
    }

    /// Replaces the contents of `links` with those in the subtree of `root` that a camera with `camera_mask` follows.
    pub(crate) fn collect_cell_links(&self, root: NodeId, camera_mask: u32, links: &mut Vec<CellLink>) {
        // What `id` inherits, or `None` if it is outside the subtree.
        let compute_inherited = |id: NodeId| {
            let path: SmallVec<NodeId, 16> = self.iter_ancestors(id).collect();
            let ancestors = &path[1..=path.iter().position(|&ancestor| ancestor == root)?];
            let apply_node = |properties: InheritedProperties, &id| properties.apply_node(id, &self.nodes[id]);
            Some(ancestors.iter().rfold(InheritedProperties::new(camera_mask), apply_node))
        };
        links.clear();
        for (&cell, portals) in self.effect_registry.portals_by_cell.iter().filter(|&(&cell, _)| self.contains(cell)) {
            let Some(inherited) = compute_inherited(cell) else { continue };
            let mut add_link = |properties: InheritedProperties, portal| {
                if properties.is_visible() {
                    links.push(CellLink { source: properties.cell, destination: cell, portal });
                }
            };
            add_link(inherited.apply_visibility(&self.nodes[cell]), None);
            for &portal in portals {
                if let Some(inherited) = compute_inherited(portal) {
                    add_link(inherited.apply_node(portal, &self.nodes[portal]), Some(portal));
                }
            }
        }
    }
}

impl Attach for Occluder {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("occluder").edit_occluder(|occluder| *occluder = self).id()
    }
}

impl Attach for Portal {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("portal").edit_portal(|portal| *portal = self).id()
    }
}

impl NodeMut<'_> {
    /// Shows the subtree even if [`hide`](Self::hide) was called on an ancestor. `hide` or `show` reverts it.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let player = scene.new_root("player");
    /// let weapon = scene.node(player).hide().attach_new_node("weapon").show_through().id();
    /// assert!(!scene.get(weapon).is_hidden());
    /// ```
    pub fn show_through(&mut self) -> &mut Self {
        let node = &self.scene.nodes[self.id];
        let hidden_mask = if node.hidden_mask() == u32::MAX { 0 } else { node.hidden_mask() };
        self.set_hidden_mask(hidden_mask).set_show_through(|_, mask| (true, mask))
    }

    /// Shows the subtree to the camera mask bits in `mask` even if [`hide_from`](Self::hide_from) on an ancestor hides
    /// it from them. `hide_from` or `show_to` reverts it. As in Panda3D, `hide` on an ancestor still hides it.
    pub fn show_through_to(&mut self, mask: u32) -> &mut Self {
        let hidden_mask = self.scene.nodes[self.id].hidden_mask();
        self.set_hidden_mask(if hidden_mask == u32::MAX { hidden_mask } else { hidden_mask & !mask })
            .set_show_through(|shows_through, old_mask| (shows_through, old_mask | mask))
    }

    /// Reverts `show_through` if `mask` has all bits set, and otherwise `show_through_to` for its bits.
    #[inline]
    pub(in crate::scene) fn clear_show_through(&mut self, mask: u32) -> &mut Self {
        match self.scene.nodes[self.id].effects() {
            None => self,
            Some(_) if mask == u32::MAX => self.set_show_through(|_, old_mask| (false, old_mask)),
            Some(_) => self.set_show_through(|shows_through, old_mask| (shows_through, old_mask & !mask)),
        }
    }

    /// `edit` maps the old `shows_through` and `show_through_mask` to the new.
    pub(super) fn set_show_through(&mut self, edit: impl FnOnce(bool, u32) -> (bool, u32)) -> &mut Self {
        let effects = self.get().get_effects();
        let old_values = effects.map_or((false, 0), |effects| (effects.shows_through, effects.show_through_mask));
        let (shows_through, mask) = edit(old_values.0, old_values.1);
        if (shows_through, mask) == old_values {
            return self;
        }
        self.scene.for_each_instance(self.id, Scene::log_visibility_change);
        self.edit_effects(|effects| {
            effects.shows_through = shows_through;
            effects.show_through_mask = mask;
        })
    }

    /// Calls `edit` on the node's occluder polygon. A node without one gets an empty one first.
    pub fn edit_occluder(&mut self, edit: impl FnOnce(&mut Occluder)) -> &mut Self {
        let mut occluder = self.get().get_occluder().cloned().unwrap_or_default();
        edit(&mut occluder);
        self.edit_effects(|effects| effects.occluder = Some(occluder.clone()))
    }

    /// Culls whatever in this subtree is entirely behind the [`Occluder`] of the node `occluder`, which may be anywhere
    /// in the scene. It still casts shadows.
    pub fn set_occluder(&mut self, occluder: NodeId) -> &mut Self {
        let mut occluders: Vec<NodeId> = self.get().get_occluders().filter(|&id| id != occluder).collect();
        occluders.push(occluder);
        self.edit_effects(|effects| effects.enabled_occluders.clone_from(&occluders))
    }

    /// Reverts [`set_occluder`](Self::set_occluder) for `occluder`.
    pub fn clear_one_occluder(&mut self, occluder: NodeId) -> &mut Self {
        self.edit_effects(|effects| effects.enabled_occluders.retain(|&id| id != occluder))
    }

    /// Reverts [`set_occluder`](Self::set_occluder) for all occluders.
    pub fn clear_occluder(&mut self) -> &mut Self {
        self.edit_effects(|effects| effects.enabled_occluders.clear())
    }

    /// Calls `edit` on the node's portal. A node without one gets an empty one first.
    pub fn edit_portal(&mut self, edit: impl FnOnce(&mut Portal)) -> &mut Self {
        let mut portal = self.get().get_portal().cloned().unwrap_or_default();
        edit(&mut portal);
        self.edit_effects(|effects| effects.portal = Some(portal.clone()))
    }
}

impl<'a> NodeRef<'a> {
    /// The node's occluder polygon.
    pub fn get_occluder(&self) -> Option<&'a Occluder> {
        self.get_effects()?.occluder.as_ref()
    }

    /// The occluder nodes that this node enables, without those that were removed.
    pub fn get_occluders(&self) -> impl Iterator<Item = NodeId> + use<'a> {
        let scene = self.scene;
        let occluders = self.get_effects().into_iter().flat_map(|effects| &effects.enabled_occluders);
        occluders.copied().filter(move |&id| scene.contains(id))
    }

    /// The node's portal.
    pub fn get_portal(&self) -> Option<&'a Portal> {
        self.get_effects()?.portal.as_ref()
    }
}
