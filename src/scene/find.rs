//! Searches a subtree with Panda3D's path patterns.
//!
//! The search is breadth-first, so the shortest path is found first. The pattern is a nondeterministic automaton: each
//! node carries the set of components that can match next, so no node is visited twice, whatever the number of `**`.
//!
//! Visiting a node is a cache miss. A long search for a literal name therefore switches to a linear scan of the name
//! hashes, which are contiguous in memory, and matches only the paths to the few nodes that have that hash.

use std::collections::VecDeque;

use glob::{MatchOptions, Pattern};
use smallvec::SmallVec;

use super::node::hash_name;
use super::{NodeId, NodeRef, Scene};
use crate::shader::LightKind;

/// A literal, or a pattern with the wildcards `*`, `?` and `[a-z]`.
pub(super) enum Glob<'p> {
    Exact(&'p str),
    Wildcard(Pattern, MatchOptions),
}

impl<'p> Glob<'p> {
    pub fn new(text: &'p str, case_sensitive: bool) -> Self {
        if case_sensitive && !text.contains(['*', '?', '[']) {
            return Self::Exact(text);
        }
        let options = MatchOptions { case_sensitive, ..MatchOptions::new() };
        // An invalid pattern, such as an unmatched bracket, is matched literally.
        Pattern::new(text).map_or(Self::Exact(text), |pattern| Self::Wildcard(pattern, options))
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(literal) => *literal == text,
            Self::Wildcard(pattern, options) => pattern.matches_with(text, *options),
        }
    }
}

/// The part of a pattern between two slashes.
enum PathComponent<'p> {
    AnyDepth,
    Name(Glob<'p>),
    Tag { key: &'p str, value: Glob<'p> },
    Class { name: &'p str, includes_subclasses: bool },
}

impl<'p> PathComponent<'p> {
    fn new(text: &'p str, case_sensitive: bool) -> Self {
        match text.split_at_checked(1) {
            _ if text == "**" => Self::AnyDepth,
            Some(("=", tag)) => {
                let (key, value) = tag.split_once('=').unwrap_or((tag, "*"));
                Self::Tag { key, value: Glob::new(value, true) }
            }
            Some((sign @ ("+" | "-"), name)) => Self::Class { name, includes_subclasses: sign == "+" },
            _ => Self::Name(Glob::new(text, case_sensitive)),
        }
    }

    #[inline]
    fn matches(&self, node: NodeRef<'_>) -> bool {
        match self {
            Self::AnyDepth => true,
            Self::Name(glob) => glob.matches(node.get_name()),
            Self::Tag { key, value } => node.get_tag(key).is_some_and(|tag| value.matches(tag)),
            Self::Class { name, includes_subclasses: true } => {
                *name == "PandaNode" || get_class_hierarchy(node).contains(name)
            }
            Self::Class { name, includes_subclasses: false } => get_class_hierarchy(node)[0] == *name,
        }
    }
}

/// Returns the node's class in Panda3D, followed by its base classes.
fn get_class_hierarchy(node: NodeRef<'_>) -> &'static [&'static str] {
    match node.get_light().map(|light| light.kind) {
        Some(LightKind::Ambient | LightKind::Environment) => &["AmbientLight", "Light"],
        Some(LightKind::Directional) => &["DirectionalLight", "Light", "LensNode"],
        Some(LightKind::Point) => &["PointLight", "Light", "LensNode"],
        Some(LightKind::Spot) => &["Spotlight", "Light", "LensNode"],
        None if node.get_camera().is_some() => &["Camera", "LensNode"],
        None if node.get_plane().is_some() => &["PlaneNode"],
        None if node.get_occluder().is_some() => &["OccluderNode"],
        None if node.get_portal().is_some() => &["PortalNode"],
        None if node.get_center().is_some() => &["LODNode"],
        None if node.get_frame_rate() == Some(0.0) => &["SwitchNode", "SelectiveChildNode"],
        None if node.get_frame_rate().is_some() => &["SequenceNode", "SelectiveChildNode"],
        None if node.get_uv_scroll().is_some() && node.get_geoms().next().is_some() => &["UvScrollNode", "GeomNode"],
        None if node.get_geoms().next().is_some() => &["GeomNode"],
        None if node.get_uv_scroll().is_some() => &["UvScrollNode"],
        None => &["PandaNode"],
    }
}

/// Component indices in ascending order. The index past the last component is the accepting state.
type MatchStates = SmallVec<usize, 4>;

/// With more hash matches than this, matching the path to each can cost more than the breadth-first search.
const MAX_NAME_MATCHES: usize = 32;

struct Search<'a> {
    scene: &'a Scene,
    root: NodeId,
    components: Vec<PathComponent<'a>>,
    skip_hidden: bool,
}

impl<'a> Search<'a> {
    fn new(root: NodeRef<'a>, pattern: &'a str) -> Self {
        let (path, flags) = pattern.split_once(';').unwrap_or((pattern, ""));
        let components =
            path.split('/').map(|component| PathComponent::new(component, !flags.contains("+i"))).collect();
        Self { scene: root.scene, root: root.id, components, skip_hidden: flags.contains("-h") }
    }

    /// Adds the state `index` and, because `**` can match zero nodes, the states after any `**` at that index.
    fn add_state(&self, mut states: MatchStates, index: usize) -> MatchStates {
        let any_depth_count = self.components[index..]
            .iter()
            .take_while(|component| matches!(component, PathComponent::AnyDepth))
            .count();
        let first_new_state = states.last().map_or(index, |&last_state| index.max(last_state + 1));
        states.extend(first_new_state..=index + any_depth_count);
        states
    }

    /// Returns the states after matching the node `id`, given the states after matching its parent.
    fn advance_states(&self, parent_states: &MatchStates, id: NodeId) -> MatchStates {
        let mut child_states = MatchStates::new();
        if self.skip_hidden && self.scene.nodes[id].hidden_mask() == u32::MAX {
            return child_states;
        }
        for &index in parent_states {
            if let Some(component) = self.components.get(index)
                && component.matches(NodeRef::new(self.scene, id))
            {
                let next_index = if matches!(component, PathComponent::AnyDepth) { index } else { index + 1 };
                child_states = self.add_state(child_states, next_index);
            }
        }
        child_states
    }

    fn is_accepting(&self, states: &MatchStates) -> bool {
        states.last() == Some(&self.components.len())
    }

    /// Returns the first `max_count` matches.
    fn find_matches(&self, max_count: usize) -> Vec<NodeId> {
        let mut queue = VecDeque::from([(self.root, self.add_state(MatchStates::new(), 0))]);
        let mut matches = Vec::new();
        // Visiting this many nodes costs about as much as scanning all name hashes.
        let mut visit_budget = self.scene.nodes.len() / 32 + 4;
        while let Some((parent, parent_states)) = queue.pop_front() {
            for id in self.scene.iter_children(parent) {
                visit_budget = visit_budget.wrapping_sub(1);
                if visit_budget == 0
                    && let Some(mut all_matches) = self.find_by_name_hash()
                {
                    all_matches.truncate(max_count);
                    return all_matches;
                }
                let child_states = self.advance_states(&parent_states, id);
                if self.is_accepting(&child_states) {
                    matches.push(id);
                }
                if matches.len() == max_count {
                    return matches;
                }
                if self.scene.nodes[id].links.first_child.is_some()
                    && child_states.first().is_some_and(|&state| state < self.components.len())
                {
                    queue.push_back((id, child_states));
                }
            }
        }
        matches
    }

    /// Returns all matches in breadth-first order, or `None` unless the pattern ends in a literal name that at most
    /// [`MAX_NAME_MATCHES`] nodes have.
    fn find_by_name_hash(&self) -> Option<Vec<NodeId>> {
        let Some(PathComponent::Name(Glob::Exact(name))) = self.components.last() else { return None };
        let scene = self.scene;
        let name_hash = hash_name(name);
        let name_matches = scene.name_hashes.iter().filter(|&(id, &hash)| hash == name_hash && scene.contains(id));
        let mut matches: Vec<NodeId> = name_matches.map(|(id, _)| id).take(MAX_NAME_MATCHES + 1).collect();
        if matches.len() > MAX_NAME_MATCHES {
            return None;
        }
        matches.retain(|&id| self.matches_path(&self.collect_path(id)));
        matches.sort_by_cached_key(|&id| {
            let path = self.collect_path(id);
            let sibling_orders: Vec<u64> = path.iter().map(|&id| scene.nodes[id].links.sibling_order).collect();
            (path.len(), sibling_orders)
        });
        Some(matches)
    }

    /// Returns the nodes from below the search root down to `id`, or from the root of its tree if `id` is elsewhere.
    fn collect_path(&self, id: NodeId) -> Vec<NodeId> {
        let mut path: Vec<_> = self.scene.iter_ancestors(id).take_while(|&ancestor| ancestor != self.root).collect();
        path.reverse();
        path
    }

    /// Whether `path` starts at a child of the search root and matches the whole pattern.
    fn matches_path(&self, path: &[NodeId]) -> bool {
        let initial_states = self.add_state(MatchStates::new(), 0);
        path.first().is_some_and(|&id| self.scene.get_parent(id) == Some(self.root))
            && self.is_accepting(&path.iter().fold(initial_states, |states, &id| self.advance_states(&states, id)))
    }
}

impl NodeRef<'_> {
    /// Returns the first descendant that matches `pattern`. Shorter paths come first.
    ///
    /// A pattern is a list of components joined by `/`, each of which matches one node:
    ///
    /// | Component | Matches |
    /// |---|---|
    /// | `leg*` | a name, with the wildcards `*`, `?` and `[a-z]` |
    /// | `**` | any number of nodes, even none |
    /// | `=key`, `=key=value` | a tag, with wildcards in the value |
    /// | `+GeomNode`, `-Camera` | Panda3D's class for what the node holds, with or without subclasses |
    ///
    /// After a `;`, `+i` ignores the case of names and `-h` skips hidden nodes.
    pub fn find(&self, pattern: &str) -> Option<NodeId> {
        Search::new(*self, pattern).find_matches(1).pop()
    }

    /// Returns all descendants that match `pattern`, in the syntax and order of [`find`](Self::find).
    #[doc(alias = "find_all_matches")]
    pub fn find_all(&self, pattern: &str) -> Vec<NodeId> {
        Search::new(*self, pattern).find_matches(usize::MAX)
    }
}
