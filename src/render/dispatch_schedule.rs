//! Schedules the compute nodes of a frame.
//!
//! A compute node is in no render scene. It runs once, with the camera of the first pass that can see it, and as early
//! as its inputs allow: after each pass and each earlier compute node that uses one of its textures or buffers.

use rustc_hash::FxHashMap;

use super::camera_view::CameraView;
use super::context::RenderContext;
use super::device::Device;
use super::dispatch::PreparedDispatch;
use super::schedule::{Job, JobInput};
use crate::asset::AssetId;
use crate::diagnostic::Result;
use crate::scene::{Camera, DepthFirstSorter, InheritedProperties, NodeId, PassId, Scene, SelectionFilter, Target};
use crate::state::{Bin, GetState, State};

/// A compute node's program, and what it was prepared from.
struct CacheEntry {
    /// The camera's initial state, then the state of each node on the path.
    path_states: Vec<State>,
    net_state: State,
    asset_revision_sum: u64,
    prepared: Result<PreparedDispatch>,
}

#[derive(Clone, Copy)]
struct ScheduledDispatch {
    node: NodeId,
    pass: PassId,
    view: CameraView,
    /// Its bin, its sort value and its position in the graph.
    order: (Bin, i32, u32),
    /// The index of the colour job that it precedes.
    position: usize,
}

/// The compute nodes of the current frame.
#[derive(Default)]
pub(super) struct DispatchSchedule {
    entries: FxHashMap<NodeId, CacheEntry>,
    /// Those that are not yet jobs, the next one last.
    pending: Vec<ScheduledDispatch>,
    // Scratch buffers.
    path: Vec<NodeId>,
    selection_filter: SelectionFilter,
    graph_sorter: DepthFirstSorter,
    /// The earliest position at which each asset is ready.
    ready_positions: FxHashMap<AssetId, usize>,
}

impl DispatchSchedule {
    /// Drops the programs of nodes that no longer dispatch, or all of them if the scene `has_light_changes`.
    pub fn evict_outdated(&mut self, scene: &Scene, has_light_changes: bool) {
        self.entries.retain(|id, _| !has_light_changes && scene.compute_nodes.contains(id));
    }

    /// Removes and returns the next job, if it precedes the colour job at `position`.
    pub fn pop_job(&mut self, position: usize) -> Option<Job> {
        let ScheduledDispatch { node, pass, view, .. } = self.pending.pop_if(|next| next.position <= position)?;
        Some(Job::Dispatch { pass, node, view })
    }

    /// `node` must have been scheduled in this frame.
    pub fn get_prepared(&self, node: NodeId) -> Result<&PreparedDispatch> {
        self.entries[&node].prepared.as_ref().map_err(Clone::clone)
    }

    /// Prepares and orders the compute nodes that one of `color_jobs` can see.
    pub fn schedule_nodes(
        &mut self,
        color_jobs: &[Job],
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) {
        if scene.compute_nodes.is_empty() {
            return;
        }
        for &node in &scene.compute_nodes {
            let Some((pass, input, camera)) = color_jobs.iter().find_map(|job| self.find_viewer(node, job, scene))
            else {
                continue;
            };
            let entry = self.update_entry(node, &camera.initial_state, scene, device, context);
            let (bin, sort) = entry.net_state.get_bin().unwrap_or((Bin::Opaque, 0));
            self.pending.push(ScheduledDispatch { node, pass, view: input.view, order: (bin, sort, 0), position: 0 });
        }
        self.graph_sorter.set_nodes(scene, self.pending.iter().map(|dispatch| dispatch.node));
        for (index, graph_order) in self.graph_sorter.iter_sorted() {
            self.pending[index].order.2 = graph_order;
        }
        self.pending.sort_unstable_by_key(|dispatch| dispatch.order);
        self.assign_positions(color_jobs, scene);
        self.pending.sort_unstable_by_key(|dispatch| std::cmp::Reverse((dispatch.position, dispatch.order)));
    }

    /// Returns the pass of `job` with its input and its camera, if it can see `node`. `path` then runs from the root of
    /// that pass to `node`.
    fn find_viewer<'a>(
        &mut self,
        node: NodeId,
        job: &'a Job,
        scene: &'a Scene,
    ) -> Option<(PassId, &'a JobInput, &'a Camera)> {
        let Job::Color { pass: id, input: Some(input), .. } = job else { return None };
        let pass = scene.pass(*id)?;
        let camera_node = scene.get(pass.camera);
        let camera = camera_node.get_camera()?;
        let root = pass.root.unwrap_or_else(|| camera_node.get_top());
        self.path.clear();
        self.path.extend(scene.iter_ancestors(node));
        self.path.truncate(self.path.iter().position(|&id| id == root)? + 1);
        self.path.reverse();
        let apply_node = |properties: InheritedProperties, &id: &NodeId| properties.apply_node(id, &scene.nodes[id]);
        let properties = self.path.iter().fold(InheritedProperties::new(camera.mask), apply_node);
        self.selection_filter.clear();
        let is_selected = |link| self.selection_filter.is_selected(scene, link, root, Some(&input.viewer));
        (properties.is_visible() && properties.selector_link.is_none_or(is_selected)).then_some((*id, input, camera))
    }

    /// Prepares `node`, whose path is `self.path`, unless no state on that path and none of their assets has changed.
    fn update_entry(
        &mut self,
        node: NodeId,
        initial_state: &State,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) -> &CacheEntry {
        let path_states = std::iter::once(initial_state).chain(self.path.iter().map(|&id| &scene.nodes[id].state));
        let is_current = self.entries.get(&node).is_some_and(|entry| {
            path_states.clone().eq(&entry.path_states)
                && entry.asset_revision_sum == entry.net_state.sum_asset_revisions()
        });
        if !is_current {
            let net_state = path_states.clone().fold(State::new(), |parent, child| parent.compose(child));
            let entry = CacheEntry {
                path_states: path_states.cloned().collect(),
                asset_revision_sum: net_state.sum_asset_revisions(),
                prepared: PreparedDispatch::new(&net_state, scene, device, context),
                net_state,
            };
            self.entries.insert(node, entry);
        }
        &self.entries[&node]
    }

    /// Sets the `position` of each pending dispatch. They must be sorted by `order`.
    fn assign_positions(&mut self, color_jobs: &[Job], scene: &Scene) {
        self.ready_positions.clear();
        for (index, job) in color_jobs.iter().enumerate() {
            let target = scene.pass(job.get_pass()).and_then(|pass| pass.target.as_ref());
            let textures = target.into_iter().flat_map(Target::iter_textures);
            self.ready_positions.extend(textures.map(|texture| (texture.id(), index + 1)));
        }
        for dispatch in &mut self.pending {
            let Ok(prepared) = &self.entries[&dispatch.node].prepared else { continue };
            let positions = prepared.iter_asset_ids().filter_map(|id| self.ready_positions.get(&id).copied());
            dispatch.position = positions.max().unwrap_or(0);
            self.ready_positions.extend(prepared.iter_asset_ids().map(|id| (id, dispatch.position)));
        }
    }
}
