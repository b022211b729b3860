//! Events for the start and the end of overlaps.

use std::collections::{BTreeMap, BTreeSet};

use super::Contact;
use crate::scene::{NodeId, Scene};

/// A change in what a tracked node touches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OverlapEvent {
    /// The tracked `node` has started to touch `contact.node`.
    Enter {
        /// The tracked node.
        node: NodeId,
        /// The first of its contacts with the other node, in the order of [`Scene::find_contacts`].
        contact: Contact,
    },
    /// The tracked `node` no longer touches `other`. Either may have been removed.
    Exit {
        /// The tracked node.
        node: NodeId,
        /// The node that it touched.
        other: NodeId,
    },
}

/// Reports when nodes start and stop touching other colliders, like Panda3D's `CollisionHandlerEvent`.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let coin = scene.node(render).attach(Collider::new(Shape::sphere([0.0; 3], 0.5)).intangible()).set_y(5.0).id();
/// let player = scene.node(render).attach(Collider::new(Shape::sphere([0.0; 3], 1.0))).id();
/// let mut tracker = OverlapTracker::from_iter([player]);
///
/// scene.node(player).set_y(4.0);
/// for event in tracker.update(&mut scene) {
///     if let OverlapEvent::Enter { contact, .. } = event {
///         scene.node(contact.node).remove_node();
///     }
/// }
/// assert_eq!(tracker.update(&mut scene), [OverlapEvent::Exit { node: player, other: coin }]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct OverlapTracker {
    /// For each tracked node, the nodes that it touched at the last update.
    touched_nodes: BTreeMap<NodeId, BTreeSet<NodeId>>,
}

impl OverlapTracker {
    /// Creates a tracker without nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts to track the collider of `node`.
    pub fn add(&mut self, node: NodeId) {
        self.touched_nodes.entry(node).or_default();
    }

    /// Stops tracking `node`, without events.
    pub fn remove(&mut self, node: NodeId) {
        self.touched_nodes.remove(&node);
    }

    /// Iterates over the nodes that the tracked `node` touched at the last update.
    pub fn iter_touched(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.touched_nodes.get(&node).into_iter().flatten().copied()
    }

    /// Tests every tracked node, and returns the changes since the last call: for each node its exits, then its entries.
    /// A tracked node that was removed exits everything, and is no longer tracked.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<OverlapEvent> {
        let mut events = Vec::new();
        self.touched_nodes.retain(|&node, touched_nodes| {
            let mut contacts = if scene.contains(node) { scene.find_contacts(node) } else { Vec::new() };
            let previous_nodes = std::mem::take(touched_nodes);
            contacts.retain(|contact| touched_nodes.insert(contact.node) && !previous_nodes.contains(&contact.node));
            events.extend(previous_nodes.difference(touched_nodes).map(|&other| OverlapEvent::Exit { node, other }));
            events.extend(contacts.into_iter().map(|contact| OverlapEvent::Enter { node, contact }));
            scene.contains(node)
        });
        events
    }
}

impl FromIterator<NodeId> for OverlapTracker {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        Self { touched_nodes: nodes.into_iter().map(|node| (node, BTreeSet::new())).collect() }
    }
}
