//! The index of the nodes that have effects.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::data::NodeEffects;
use crate::scene::compass::Compass;
use crate::state::NodeId;

/// The part of a node's effects that determines its entries in the registry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Registration {
    pub compass: Option<Compass>,
    pub cell_out: Option<NodeId>,
    lens_group: Option<u64>,
    has_texture_matrices: bool,
    enables_occluders: bool,
    shows_through: bool,
    is_reflection_camera: bool,
}

impl Registration {
    pub fn from_effects(effects: &NodeEffects) -> Self {
        Self {
            compass: effects.compass,
            cell_out: effects.portal.as_ref().and_then(|portal| portal.cell_out),
            lens_group: effects.lens_group,
            has_texture_matrices: effects.uv_scroll.is_some() || !effects.tex_projectors.is_empty(),
            enables_occluders: !effects.enabled_occluders.is_empty(),
            shows_through: effects.shows_through || effects.show_through_mask != 0,
            is_reflection_camera: effects.reflected_pass.is_some(),
        }
    }

    pub fn get_compass_reference(&self) -> Option<NodeId> {
        self.compass?.reference
    }
}

/// Sets of nodes by key. No set is empty.
type NodeGroups<Key> = BTreeMap<Key, BTreeSet<NodeId>>;

#[derive(Debug, Default)]
pub(in crate::scene) struct EffectRegistry {
    pub(super) compass_nodes_by_reference: NodeGroups<NodeId>,
    pub(super) portals_by_cell: NodeGroups<NodeId>,
    pub(super) lens_groups: NodeGroups<u64>,
    pub(super) texture_matrix_nodes: BTreeSet<NodeId>,
    pub(super) occluded_roots: BTreeSet<NodeId>,
    pub(super) show_through_nodes: BTreeSet<NodeId>,
    pub(super) reflection_cameras: BTreeSet<NodeId>,
    /// The nodes with the flag `MAY_HAVE_VISIBLE_DESCENDANT`, each with whether it or an ancestor has a hidden mask.
    pub(super) retained_ancestors: FxHashMap<NodeId, bool>,
    /// The scene's last serial when `retained_ancestors` was computed. `None` if a registration changed since.
    pub(super) retained_serial: Option<u64>,
    /// The compass nodes whose reference moved, while net transforms are being invalidated.
    pub stale_compass_nodes: Vec<NodeId>,
    /// Every tag state key that a camera has had. Editing such a tag changes the node's state.
    pub tag_state_keys: FxHashSet<SmolStr>,
}

impl EffectRegistry {
    /// Adds the entries of `registration` for the node `id`, or removes them.
    pub(super) fn set_registered(&mut self, id: NodeId, registration: &Registration, is_registered: bool) {
        set_group_member(&mut self.compass_nodes_by_reference, registration.get_compass_reference(), id, is_registered);
        set_group_member(&mut self.portals_by_cell, registration.cell_out, id, is_registered);
        set_group_member(&mut self.lens_groups, registration.lens_group, id, is_registered);
        for (nodes, is_member) in [
            (&mut self.texture_matrix_nodes, registration.has_texture_matrices),
            (&mut self.occluded_roots, registration.enables_occluders),
            (&mut self.show_through_nodes, registration.shows_through),
            (&mut self.reflection_cameras, registration.is_reflection_camera),
        ] {
            set_member(nodes, id, is_member && is_registered);
        }
        self.retained_serial = None;
    }

    /// Appends the compass nodes that refer to `reference` to `stale_compass_nodes`.
    #[cold]
    pub fn queue_compass_nodes(&mut self, reference: NodeId) {
        self.stale_compass_nodes.extend(self.compass_nodes_by_reference.get(&reference).into_iter().flatten());
    }
}

fn set_member(nodes: &mut BTreeSet<NodeId>, id: NodeId, is_member: bool) {
    if is_member {
        nodes.insert(id);
    } else {
        nodes.remove(&id);
    }
}

fn set_group_member<Key: Ord + Copy>(groups: &mut NodeGroups<Key>, key: Option<Key>, id: NodeId, is_member: bool) {
    let Some(key) = key else { return };
    let nodes = groups.entry(key).or_default();
    set_member(nodes, id, is_member);
    if nodes.is_empty() {
        groups.remove(&key);
    }
}
