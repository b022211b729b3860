//! Sorts a subset of a tree's nodes in depth-first order. The cost depends on the subset, not on the size of the tree.

use rustc_hash::FxHashSet;

use super::{NodeId, Scene};
use crate::math::parallel;

/// Set in the low word of an edge if that word holds the slot of an ancestor, not the index of an input node.
const ANCESTOR_BIT: u32 = 1 << 31;

/// An ancestor whose edges are being visited.
#[derive(Debug)]
struct StackFrame {
    parent_slot: u32,
    next_edge_index: usize,
}

/// Sorts nodes in depth-first order, and reuses its buffers between sorts.
#[derive(Debug, Default)]
pub(crate) struct DepthFirstSorter {
    /// From the high bits to the low: the parent's slot or 0 (32 bits), the child's sibling order (64), and the child
    /// (32). Sorting them as integers makes siblings adjacent and ordered, and puts a node before its descendants.
    edges: Vec<u128>,
    ancestors: FxHashSet<NodeId>,
    stack: Vec<StackFrame>,
}

impl DepthFirstSorter {
    /// Sets the input nodes.
    pub fn set_nodes(&mut self, scene: &Scene, nodes: impl Iterator<Item = NodeId>) {
        let Self { edges, ancestors, .. } = self;
        let encode_edge = |id: NodeId, child: u32| {
            let links = &scene.nodes[id].links;
            u128::from(links.parent.map_or(0, NodeId::slot)) << 96
                | u128::from(links.sibling_order) << 32
                | u128::from(child)
        };
        edges.clear();
        ancestors.clear();
        let mut previous_parent = None;
        for (id, index) in nodes.zip(0..) {
            edges.push(encode_edge(id, index));
            let parent = scene.get_parent(id);
            if parent == previous_parent {
                continue;
            }
            previous_parent = parent;
            for ancestor in scene.iter_ancestors(id).skip(1) {
                let is_new = ancestors.insert(ancestor);
                if !is_new {
                    break;
                }
                edges.push(encode_edge(ancestor, ANCESTOR_BIT | ancestor.slot()));
            }
        }
        parallel::sort(edges);
    }

    /// Yields the input index and the sorted position of each input node, in depth-first order. Positions start at 1,
    /// and duplicates of a node have the same position.
    pub fn iter_sorted(&mut self) -> impl Iterator<Item = (usize, u32)> {
        let Self { edges, stack, .. } = self;
        let get_parent_slot = |edge: u128| (edge >> 96) as u32;
        let mut position = 0;
        let mut previous_key = None;
        stack.clear();
        stack.push(StackFrame { parent_slot: 0, next_edge_index: 0 });
        std::iter::from_fn(move || {
            loop {
                let frame = stack.last_mut()?;
                let next_edge = edges.get(frame.next_edge_index);
                let Some(&edge) = next_edge.filter(|&&edge| get_parent_slot(edge) == frame.parent_slot) else {
                    stack.pop();
                    continue;
                };
                frame.next_edge_index += 1;
                let child = edge as u32;
                if child & ANCESTOR_BIT == 0 {
                    let key = Some(edge >> 32);
                    position += u32::from(key != previous_key);
                    previous_key = key;
                    return Some((child as usize, position));
                }
                let parent_slot = child & !ANCESTOR_BIT;
                let next_edge_index = edges.partition_point(|&edge| get_parent_slot(edge) < parent_slot);
                stack.push(StackFrame { parent_slot, next_edge_index });
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorted_subset_matches_depth_first_traversal() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut scene = Scene::new();
        let mut sorter = DepthFirstSorter::default();
        let mut all_nodes = vec![scene.new_root("root")];
        for _ in 0..300 {
            let [parent, moved_node] = [(); 2].map(|()| all_nodes[random.usize(..all_nodes.len())]);
            all_nodes.push(scene.node(parent).attach_new_node("node").id());
            _ = scene.node(moved_node).try_reparent_to(parent);

            let subset: Vec<NodeId> =
                (0..random.usize(..20)).map(|_| all_nodes[random.usize(..all_nodes.len())]).collect();
            sorter.set_nodes(&scene, subset.iter().copied());
            let sorted: Vec<_> = sorter.iter_sorted().map(|(index, position)| (subset[index], position)).collect();
            let traversal =
                scene.iter_subtree(all_nodes[0]).map(|(id, _)| id).filter(|id| subset.contains(id)).zip(1..);
            let repeat_duplicates = |(id, position)| {
                std::iter::repeat_n((id, position), subset.iter().filter(|&&other| other == id).count())
            };
            assert_eq!(sorted, traversal.flat_map(repeat_duplicates).collect::<Vec<_>>());
        }
    }
}
