//! The lights that a state enables and disables.
//!
//! They compose like render attributes with one key for each light. They are stored apart from the attributes because
//! a node may enable thousands, which every state below it would otherwise copy, hash and scan.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::NodeId;

/// Enables or disables one light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LightEntry {
    pub is_enabled: bool,
    pub priority: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct LightSetData {
    /// The priority at which all inherited lights are disabled, if they are.
    off_priority: Option<i32>,
    entries: BTreeMap<NodeId, LightEntry>,
}

/// The light attributes of one state. A clone shares the storage until either is edited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LightSet(Option<Arc<LightSetData>>);

impl LightSet {
    pub const EMPTY: Self = Self(None);

    fn from_data(data: LightSetData) -> Self {
        Self((data != LightSetData::default()).then(|| Arc::new(data)))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn count_entries(&self) -> usize {
        self.0.as_ref().map_or(0, |data| data.entries.len())
    }

    /// The priority at which all inherited lights are disabled, if they are.
    pub fn get_off_priority(&self) -> Option<i32> {
        self.0.as_ref()?.off_priority
    }

    /// The entries in the order of their nodes.
    pub fn iter_entries(&self) -> impl Iterator<Item = (NodeId, LightEntry)> {
        self.0.iter().flat_map(|data| &data.entries).map(|(&light, &entry)| (light, entry))
    }

    pub fn iter_enabled(&self) -> impl Iterator<Item = NodeId> {
        self.iter_entries().filter(|(_, entry)| entry.is_enabled).map(|(light, _)| light)
    }

    pub fn iter_priorities(&self) -> impl Iterator<Item = i32> {
        self.iter_entries().map(|(_, entry)| entry.priority).chain(self.get_off_priority())
    }

    fn get_entry(&self, light: NodeId) -> Option<LightEntry> {
        self.0.as_ref()?.entries.get(&light).copied()
    }

    /// Sets the entry of `light`. Like the other edits, it returns whether the set changed.
    pub fn insert_entry(&mut self, light: NodeId, entry: LightEntry) -> bool {
        let is_changed = self.get_entry(light) != Some(entry);
        if is_changed {
            Arc::make_mut(self.0.get_or_insert_default()).entries.insert(light, entry);
        }
        is_changed
    }

    pub fn remove_entry(&mut self, light: NodeId) -> bool {
        let Some(data) = self.0.as_mut().filter(|data| data.entries.contains_key(&light)) else { return false };
        Arc::make_mut(data).entries.remove(&light);
        if **data == LightSetData::default() {
            self.0 = None;
        }
        true
    }

    /// Moves the entry of each key of `replacements` to its value.
    pub fn replace_nodes(&mut self, replacements: &FxHashMap<NodeId, NodeId>) {
        if self.iter_entries().any(|(light, _)| replacements.contains_key(&light)) {
            let entries =
                self.iter_entries().map(|(light, entry)| (*replacements.get(&light).unwrap_or(&light), entry));
            *self = Self::from_data(LightSetData { off_priority: self.get_off_priority(), entries: entries.collect() });
        }
    }

    /// Removes all entries, and sets the priority at which inherited lights are disabled.
    pub fn reset_entries(&mut self, off_priority: Option<i32>) -> bool {
        let is_changed = self.count_entries() > 0 || self.get_off_priority() != off_priority;
        *self = Self::from_data(LightSetData { off_priority, entries: BTreeMap::new() });
        is_changed
    }

    /// Returns the net set of a node that inherits `self` and sets `child`.
    pub fn compose(&self, child: &Self) -> Self {
        if self.is_empty() || child.is_empty() {
            return if self.is_empty() { child } else { self }.clone();
        }
        let is_inherited = |(_, entry): &(NodeId, LightEntry)| child.get_off_priority() < Some(entry.priority);
        let mut entries: BTreeMap<_, _> = self.iter_entries().filter(is_inherited).collect();
        for (light, entry) in child.iter_entries() {
            let inherited_priority = entries.get(&light).map(|inherited| inherited.priority);
            if Some(entry.priority) >= inherited_priority.max(self.get_off_priority()) {
                entries.insert(light, entry);
            }
        }
        Self::from_data(LightSetData { off_priority: self.get_off_priority().max(child.get_off_priority()), entries })
    }
}

/// What a program needs to know of a net light set. The renderer derives it, so a user's state never has one.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct LightSelection {
    /// The lights that have uniforms of their own, in the order of their nodes.
    pub unrolled_lights: Vec<NodeId>,
    /// Whether the program reads direct lights from the view's clusters.
    pub is_clustered: bool,
}
