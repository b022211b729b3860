//! The order of a frame's jobs.
//!
//! Passes are sorted by what they read and write, by the rule that [`Pass`](crate::scene::Pass) documents. The order is
//! kept until a pass, or the set of textures that its tree references, changes. The jobs that a pass depends on, such
//! as its shadow views, are then inserted before it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::batch::BatchRevision;
use super::camera_view::CameraView;
use super::scene::{RenderSceneCache, RenderSceneId};
use super::shadow::MapKey;
use crate::asset::{AssetId, Texture};
use crate::scene::{LodViewer, NodeId, PassId, Scene};

/// Identifies the draw list of a job across frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum DrawListKey {
    Color(PassId),
    /// One view of a shadow map.
    Shadow {
        map: MapKey,
        view_index: usize,
    },
}

/// A render scene, and the camera that it is drawn with.
#[derive(Clone, Copy, Debug)]
pub(super) struct JobInput {
    pub render_scene: RenderSceneId,
    pub view: CameraView,
    /// Selects levels of detail. For a shadow view, it is the camera of the pass that samples the map.
    pub viewer: LodViewer,
    /// The camera's mask, if portals or occluder nodes cull the view.
    pub portal_mask: Option<u32>,
}

/// One unit of GPU work.
#[derive(Clone, Debug)]
pub(super) enum Job {
    /// Writes one view of a shadow map. `pass` is the first that samples it.
    Shadow { pass: PassId, map: MapKey, view_index: usize, input: JobInput, texture: Texture, viewport: [u32; 4] },
    /// Runs the dispatches of a compute node. `pass` is the first that can see it, and has this `view`.
    Dispatch { pass: PassId, node: NodeId, view: CameraView },
    /// Writes the target of a pass. Without an input, because its camera or root was removed, it only clears.
    Color { pass: PassId, input: Option<JobInput>, viewport: [u32; 4] },
}

impl Job {
    /// The pass that the job draws, or is run for.
    pub fn get_pass(&self) -> PassId {
        match *self {
            Self::Shadow { pass, .. } | Self::Dispatch { pass, .. } | Self::Color { pass, .. } => pass,
        }
    }

    /// The job's name in a profiler.
    pub fn format_label(&self, scene: &Scene) -> String {
        if let Self::Dispatch { node, .. } = *self {
            return format!("dispatch of {}", scene.get(node).get_path());
        }
        let camera = scene.pass(self.get_pass()).and_then(|pass| scene.try_get(pass.camera).ok());
        let kind = if matches!(self, Self::Shadow { .. }) { "shadow map for" } else { "pass of" };
        format!("{kind} {}", camera.map_or_else(|| "a removed camera".into(), |camera| camera.get_path()))
    }
}

/// Everything about one active pass that its position in the order depends on.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PassNode {
    pub pass: PassId,
    pub sort: i32,
    pub creation_order: u64,
    /// The textures that it writes. The first identifies its target, and the window has none.
    pub writes: SmallVec<AssetId, 4>,
    /// The render scene whose textures it reads, with the revision of that set of textures.
    pub reads: Option<(RenderSceneId, BatchRevision)>,
}

/// The active passes in execution order.
#[derive(Default)]
pub(super) struct PassOrder {
    /// The input of the last sort, in the order given.
    nodes: Vec<PassNode>,
    /// Indices into `nodes`.
    sorted_indices: Vec<usize>,
    // Scratch buffers.
    new_nodes: Vec<PassNode>,
    graph: DependencyGraph,
    writers: FxHashMap<AssetId, SmallVec<usize, 1>>,
    last_pass_by_target: FxHashMap<Option<AssetId>, usize>,
}

impl PassOrder {
    pub fn add_pass(&mut self, node: PassNode) {
        self.new_nodes.push(node);
    }

    /// Sorts the passes added since the last call, unless they equal those of that call.
    pub fn sort_passes(&mut self, render_scenes: &RenderSceneCache) {
        if self.new_nodes != self.nodes {
            std::mem::swap(&mut self.nodes, &mut self.new_nodes);
            self.sorted_indices.clear();
            self.sorted_indices.extend(0..self.nodes.len());
            self.sorted_indices.sort_unstable_by_key(|&index| {
                let node = &self.nodes[index];
                (node.sort, node.writes.is_empty(), node.creation_order)
            });
            let mut start = 0;
            while let Some(&first_index) = self.sorted_indices.get(start) {
                let sort = self.nodes[first_index].sort;
                let length = self.sorted_indices[start..].partition_point(|&index| self.nodes[index].sort == sort);
                if length > 1 {
                    self.sort_by_dependencies(start..start + length, render_scenes);
                }
                start += length;
            }
        }
        self.new_nodes.clear();
    }

    /// Reorders a range of `sorted_indices` with equal sort values, so that writers precede their readers.
    fn sort_by_dependencies(&mut self, range: Range<usize>, render_scenes: &RenderSceneCache) {
        let indices = &mut self.sorted_indices[range];
        let get_target = |vertex: usize| self.nodes[indices[vertex]].writes.first().copied();
        self.graph.reset(indices.len());
        self.writers.clear();
        self.last_pass_by_target.clear();
        for (vertex, &index) in indices.iter().enumerate() {
            // Passes that share a target keep their order, whatever they read. So a reader waits only for the last.
            let previous_vertex = self.last_pass_by_target.insert(get_target(vertex), vertex);
            if let Some(previous_vertex) = previous_vertex {
                self.graph.add_edge(previous_vertex, vertex);
            }
            for &texture_id in &self.nodes[index].writes {
                let writers = self.writers.entry(texture_id).or_default();
                writers.retain(|&writer| get_target(writer) != get_target(vertex));
                writers.push(vertex);
            }
        }
        for (reader, &index) in indices.iter().enumerate() {
            let Some((render_scene, _)) = self.nodes[index].reads else { continue };
            render_scenes[render_scene].batches.visit_referenced(&self.writers, |writers| {
                for &writer in writers.iter().filter(|&&writer| get_target(writer) != get_target(reader)) {
                    self.graph.add_edge(writer, reader);
                }
            });
        }
        self.graph.sort_topologically(indices);
    }

    /// Whether an active pass draws to `texture`.
    pub fn is_written(&self, texture: &Texture) -> bool {
        self.nodes.iter().any(|node| node.writes.contains(&texture.id()))
    }

    /// The passes in execution order.
    pub fn iter_passes(&self) -> impl Iterator<Item = &PassNode> {
        self.sorted_indices.iter().map(|&index| &self.nodes[index])
    }
}

/// A directed graph on the vertices `0..n`, whose buffers are reused.
#[derive(Default)]
struct DependencyGraph {
    /// Pairs of source and destination.
    edges: Vec<(usize, usize)>,
    /// For each vertex, the number of edges from vertices that are not yet emitted. `None` once it is emitted itself.
    in_degrees: Vec<Option<usize>>,
    ready_vertices: BinaryHeap<Reverse<usize>>,
    original_values: Vec<usize>,
}

impl DependencyGraph {
    fn reset(&mut self, vertex_count: usize) {
        self.edges.clear();
        self.in_degrees.clear();
        self.in_degrees.resize(vertex_count, Some(0));
    }

    fn add_edge(&mut self, source: usize, destination: usize) {
        self.edges.push((source, destination));
        self.in_degrees[destination] = self.in_degrees[destination].map(|degree| degree + 1);
    }

    /// Permutes `values`, which has one entry for each vertex, with Kahn's algorithm. Each step emits the lowest vertex
    /// that is ready, or in a cycle the lowest that remains.
    fn sort_topologically(&mut self, values: &mut [usize]) {
        values.clone_into(&mut self.original_values);
        self.edges.sort_unstable();
        self.ready_vertices.clear();
        self.ready_vertices.extend((0..values.len()).filter(|&vertex| self.in_degrees[vertex] == Some(0)).map(Reverse));
        let mut lowest_remaining = 0;
        for value in values {
            while self.in_degrees[lowest_remaining].is_none() {
                lowest_remaining += 1;
            }
            let vertex = self.ready_vertices.pop().map_or(lowest_remaining, |Reverse(vertex)| vertex);
            *value = self.original_values[vertex];
            self.in_degrees[vertex] = None;
            let first_edge = self.edges.partition_point(|&(source, _)| source < vertex);
            for &(_, destination) in self.edges[first_edge..].iter().take_while(|&&(source, _)| source == vertex) {
                if let Some(degree) = &mut self.in_degrees[destination] {
                    *degree -= 1;
                    if *degree == 0 {
                        self.ready_vertices.push(Reverse(destination));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topological_sort_matches_repeated_selection() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut graph = DependencyGraph::default();
        for _ in 0..500 {
            let vertex_count = rng.usize(1..12);
            let edges = (0..rng.usize(..20)).map(|_| (rng.usize(..vertex_count), rng.usize(..vertex_count)));
            let edges: Vec<_> = edges.filter(|(source, destination)| source != destination).collect();

            let mut remaining: Vec<usize> = (0..vertex_count).collect();
            let mut expected = Vec::new();
            while !remaining.is_empty() {
                let is_ready = |&vertex: &usize| !remaining.iter().any(|&source| edges.contains(&(source, vertex)));
                expected.push(remaining.remove(remaining.iter().position(is_ready).unwrap_or(0)));
            }

            graph.reset(vertex_count);
            for &(source, destination) in &edges {
                graph.add_edge(source, destination);
            }
            let mut actual: Vec<usize> = (0..vertex_count).collect();
            graph.sort_topologically(&mut actual);
            assert_eq!(actual, expected, "with edges {edges:?}");
        }
    }
}
