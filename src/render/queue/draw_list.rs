//! The cull, prepare and queue phases of one camera.
//!
//! A draw list is reused while the same renderables stay visible, so a camera that moves over a static scene costs one
//! query of the bounds tree.

use rustc_hash::FxHashSet;

use super::commands::{CommandBuffer, CommandEncoder};
use super::front_to_back::FrontToBackSorter;
use super::selection::ViewSelection;
use super::sort::SortedBins;
use super::steps::DrawPlan;
use crate::math::{Bounds, Overlap, PreciseAffine, QueryResult};
use crate::render::batch::BatchRevision;
use crate::render::camera_view::CameraView;
use crate::render::context::RenderContext;
use crate::render::device::Device;
use crate::render::occlusion::{OcclusionBackoff, OcclusionCuller};
use crate::render::renderable::{BatchId, RenderableId};
use crate::render::scene::RenderableSet;
use crate::render::schedule::JobInput;
use crate::render::shadow::{Extent, ShadowRequest};
use crate::render::visibility::VisibilityFilter;
use crate::scene::{NodeId, Scene};
use crate::state::Bin;

/// The approximate time to test one box against the frustum.
const FRUSTUM_TEST_NANOSECONDS: usize = 7;

/// Everything that the commands depend on, apart from the set of visible renderables.
#[derive(Clone, Copy, Debug, PartialEq)]
struct DrawListCacheKey {
    batch_revision: BatchRevision,
    order_revision: u64,
    /// The camera's transform and the bounds revision, if anything is sorted by depth.
    depth_sort_inputs: Option<(PreciseAffine, u64)>,
}

/// Everything that the set of visible renderables depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
struct CullInputs {
    view: CameraView,
    bounds_revision: u64,
    batch_revision: BatchRevision,
    hidden_revision: u64,
    has_occlusion_culling: bool,
    portal_mask: Option<u32>,
}

#[derive(Debug, Default)]
pub(in crate::render) struct DrawList {
    pub last_used_frame: u64,
    pub commands: CommandBuffer,
    pub plan: DrawPlan,
    pub visible_count: usize,
    /// Increases when a selector or a level of detail changes what is drawn.
    pub selection_revision: u64,
    selection: ViewSelection,
    visibility_filter: VisibilityFilter,
    /// The leaves of the bounds tree that intersect the frustum.
    visible_leaves: QueryResult,
    /// The batches with a visible member.
    visible_batches: Vec<BatchId>,
    /// One of those batches for each of their groups.
    visible_groups: Vec<BatchId>,
    /// Whether the `visible_members` of those batches are filled. That holds only from culling to queueing.
    is_binned: bool,
    /// `None` if `commands` is out of date.
    cache_key: Option<DrawListCacheKey>,
    cull_inputs: Option<CullInputs>,
    /// Whether the upload budget removed renderables from `visible_leaves`.
    has_deferred_renderables: bool,
    occlusion_backoff: OcclusionBackoff,
    front_to_back: FrontToBackSorter,
    sorted_bins: SortedBins,
    /// A scratch buffer.
    query_result: QueryResult,
}

impl DrawList {
    /// Builds the commands for every renderable of `nodes`, whether `view` sees it or not.
    pub fn from_nodes(
        nodes: &FxHashSet<NodeId>,
        renderables: &mut RenderableSet,
        view: &CameraView,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) -> Self {
        let mut list = Self::default();
        let RenderableSet { bounds_tree, slab, .. } = renderables;
        bounds_tree.query(|_| Overlap::Inside, &mut list.visible_leaves);
        let is_included = |index, _: &Bounds| nodes.contains(&slab[RenderableId::from_index(index)].node);
        bounds_tree.filter_result(&mut list.visible_leaves, is_included);
        list.bin_visible_renderables(renderables);
        list.prepare_programs(renderables, scene, device, context);
        list.queue_commands(renderables, view, scene);
        list.plan.update_backdrop(view.viewport_size, context);
        list
    }

    /// Runs the three phases. The commands are rebuilt only if they would differ.
    pub fn update(
        &mut self,
        renderables: &mut RenderableSet,
        input: &JobInput,
        occlusion_culler: Option<&mut OcclusionCuller>,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) {
        let view = &input.view;
        self.last_used_frame = context.frame_index;
        {
            profiling::scope!("cull");
            self.cull_view(renderables, input, occlusion_culler, scene, device, context);
        }
        {
            profiling::scope!("prepare");
            self.prepare_programs(renderables, scene, device, context);
        }
        if self.cache_key != Some(self.compute_cache_key(renderables, view)) {
            profiling::scope!("queue");
            self.queue_commands(renderables, view, scene);
        }
        self.plan.update_backdrop(view.viewport_size, context);
    }

    fn cull_view(
        &mut self,
        renderables: &mut RenderableSet,
        input: &JobInput,
        occlusion_culler: Option<&mut OcclusionCuller>,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) {
        let JobInput { view, viewer, .. } = input;
        renderables.orient_billboards(&view.viewer_to_world, scene);
        let inputs = CullInputs {
            view: *view,
            bounds_revision: renderables.bounds_revision,
            batch_revision: renderables.batches.revision,
            hidden_revision: renderables.hidden_subtrees.revision,
            has_occlusion_culling: occlusion_culler.is_some(),
            portal_mask: input.portal_mask,
        };
        if self.cull_inputs == Some(inputs)
            && self.cache_key.is_some()
            && !self.has_deferred_renderables
            && !self.occlusion_backoff.has_skipped()
            && !renderables.has_selective_renderables()
            && input.portal_mask.is_none()
            && renderables.bounds_tree.is_current(&self.visible_leaves)
        {
            return;
        }
        self.cull_inputs = Some(inputs);
        self.has_deferred_renderables = false;
        if let Some(frustum) = view.compute_frustum() {
            let classify_bounds = |bounds: &Bounds| frustum.classify_bounds(bounds);
            renderables.bounds_tree.query_parallel(classify_bounds, FRUSTUM_TEST_NANOSECONDS, &mut self.query_result);
            if let Some(culler) = occlusion_culler {
                let prepare_occluder = |renderables: &mut RenderableSet, id: RenderableId| {
                    let RenderableSet { batches, slab, .. } = renderables;
                    let may_be_deferred = context.may_defer_renderables && !slab[id].was_visible;
                    slab[id].batch.filter(|_| !may_be_deferred).is_some_and(|batch_id| {
                        batches.prepare_program(batch_id, slab, scene, device, context);
                        let linked = batches.get_group(batch_id).get_linked();
                        linked.bindings.is_some() && linked.error.is_none()
                    })
                };
                self.occlusion_backoff.run_if_due(|| {
                    culler.cull_occluded(&mut self.query_result, renderables, view, &frustum, scene, prepare_occluder)
                });
            } else {
                self.occlusion_backoff = OcclusionBackoff::default();
            }
        } else {
            self.query_result = QueryResult::default();
        }
        if let Some(camera_mask) = input.portal_mask {
            self.visibility_filter.filter_renderables(&mut self.query_result, renderables, view, camera_mask, scene);
        }
        if self.selection.select_renderables(&mut self.query_result, renderables, viewer, scene) {
            self.selection_revision += 1;
            self.cache_key = None;
        }
        if context.upload_budget.is_active && self.query_result != self.visible_leaves {
            renderables.bounds_tree.filter_result(&mut self.query_result, |index, _| {
                let renderable = &renderables.slab[RenderableId::from_index(index)];
                let is_admitted = context.upload_budget.admit_renderable(renderable, context.may_defer_renderables);
                self.has_deferred_renderables |= !is_admitted;
                is_admitted
            });
        }
        if self.query_result != self.visible_leaves {
            std::mem::swap(&mut self.visible_leaves, &mut self.query_result);
            self.cache_key = None;
        }
        let is_binning_current = self.cache_key.is_some_and(|key| key.batch_revision == renderables.batches.revision);
        if !is_binning_current {
            self.bin_visible_renderables(renderables);
        }
    }

    fn prepare_programs(
        &self,
        renderables: &mut RenderableSet,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) {
        let RenderableSet { batches, slab, .. } = renderables;
        for &batch_id in &self.visible_groups {
            batches.prepare_program(batch_id, slab, scene, device, context);
        }
    }

    fn compute_cache_key(&self, renderables: &RenderableSet, view: &CameraView) -> DrawListCacheKey {
        let is_depth_sorted = self.sorted_bins.is_depth_sorted();
        DrawListCacheKey {
            batch_revision: renderables.batches.revision,
            order_revision: renderables.order_revision,
            depth_sort_inputs: is_depth_sorted.then_some((view.view_to_world, renderables.bounds_revision)),
        }
    }

    /// Fills `visible_batches`, and the `visible_members` of each.
    fn bin_visible_renderables(&mut self, renderables: &mut RenderableSet) {
        self.visible_batches.clear();
        let RenderableSet { bounds_tree, slab, batches, .. } = renderables;
        // Consecutive renderables mostly share a batch.
        for mut remaining_indices in bounds_tree.iter_result_slices(&self.visible_leaves) {
            while let Some(&first_index) = remaining_indices.first() {
                let batch = slab.get_batch(first_index);
                let run_length = remaining_indices.iter().take_while(|&&index| slab.get_batch(index) == batch).count();
                let (run_indices, later_indices) = remaining_indices.split_at(run_length);
                remaining_indices = later_indices;
                let Some(batch_id) = batch else { continue };
                let members = &mut batches[batch_id].visible_members;
                if members.is_empty() {
                    self.visible_batches.push(batch_id);
                }
                members.extend(run_indices.iter().copied().map(RenderableId::from_index));
            }
        }
        if self.selection.has_simplified_meshes() {
            for &batch_id in &self.visible_batches {
                batches[batch_id].visible_members.sort_unstable_by_key(|&id| slab[id].level);
            }
        }
        self.visible_count = self.visible_batches.iter().map(|&batch_id| batches[batch_id].visible_members.len()).sum();
        batches.select_group_representatives(&self.visible_batches, &mut self.visible_groups);
        self.is_binned = true;
    }

    /// Sorts the visible renderables, and encodes their commands.
    fn queue_commands(&mut self, renderables: &mut RenderableSet, view: &CameraView, scene: &Scene) {
        if !self.is_binned {
            self.bin_visible_renderables(renderables);
        }
        self.is_binned = false;
        renderables.preallocate_instances(&self.visible_batches, scene);
        let camera_position = view.view_to_world.rounded().origin();
        self.front_to_back.sort_batches(&mut self.visible_batches, self.visible_count, renderables, camera_position);
        self.sorted_bins.sort_renderables(&self.visible_batches, renderables, view, scene);

        let mut encoder = CommandEncoder::new(&mut self.commands, renderables, scene);
        encoder.encode_sequence(self.sorted_bins.iter_bins(..Bin::Opaque));
        for &batch_id in &self.visible_batches {
            let mut members = std::mem::take(&mut encoder.renderables.batches[batch_id].visible_members);
            if encoder.renderables.batches[batch_id].bin == Bin::Opaque {
                encoder.renderables.sort_by_instance_page(&mut members);
                encoder.encode_batch(batch_id, &members);
            }
            members.clear();
            encoder.renderables.batches[batch_id].visible_members = members;
        }
        encoder.encode_sequence(self.sorted_bins.iter_bins(Bin::Opaque..Bin::Transparent));
        encoder.encode_sequence(self.sorted_bins.iter_transparent());
        encoder.encode_sequence(self.sorted_bins.iter_bins(Bin::Transparent..));
        encoder.finish();
        self.plan.plan_steps(&self.commands, &renderables.batches);
        self.cache_key = Some(self.compute_cache_key(renderables, view));
    }

    /// Drops the commands, so that a list that is not in use keeps no mesh alive.
    pub fn invalidate_commands(&mut self) {
        self.cache_key = None;
        self.commands.clear();
    }

    /// One batch of each group that has a visible member.
    pub fn visible_groups(&self) -> &[BatchId] {
        &self.visible_groups
    }

    pub fn was_used_in_previous_frame(&self, context: &RenderContext) -> bool {
        self.cull_inputs.is_some() && self.last_used_frame + 1 == context.frame_index
    }

    /// Moves a checkpoint of the change stamps to the present, and returns whether a visible renderable changed in
    /// between. No other list of `renderables` may have been updated since this one.
    pub fn advance_checkpoint(&self, renderables: &mut RenderableSet, checkpoint: &mut u32) -> bool {
        let visible_ids = renderables.bounds_tree.iter_result_ids(&self.visible_leaves).map(RenderableId::from_index);
        renderables.change_stamps.advance_checkpoint(checkpoint, visible_ids)
    }

    /// Whether a visible program iterates over the lights of the light buffer.
    pub fn reads_light_clusters(&self, renderables: &RenderableSet) -> bool {
        let mut groups = self.visible_groups.iter().map(|&batch_id| renderables.batches.get_group(batch_id));
        groups.any(|group| group.get_linked().program.reads_light_clusters)
    }

    /// Replaces the contents of `requests` with the shadow maps that the list samples.
    pub fn collect_shadow_requests(&self, renderables: &RenderableSet, requests: &mut Vec<ShadowRequest>) {
        requests.clear();
        for &batch_id in &self.visible_groups {
            for request in renderables.batches.get_group(batch_id).get_shadow_requests() {
                if !requests.contains(request) {
                    requests.push(*request);
                }
            }
        }
    }

    /// The extent of the visible renderables that sample a shadow map.
    pub fn compute_receiver_extent(&self, renderables: &RenderableSet) -> Extent {
        let RenderableSet { bounds_tree, slab, batches, .. } = renderables;
        let is_receiver = |batch_id| {
            let group = batches.get_group(batch_id);
            group.get_linked().program.reads_light_clusters || !group.get_shadow_requests().is_empty()
        };
        if self.visible_groups.iter().copied().all(is_receiver) {
            let extent = Extent::from_bounds(bounds_tree.compute_result_bounds(&self.visible_leaves));
            if !extent.is_unbounded {
                return extent;
            }
        }
        bounds_tree
            .iter_result_ids(&self.visible_leaves)
            .filter(|&index| slab[RenderableId::from_index(index)].batch.is_some_and(is_receiver))
            .map(|index| Extent::from_bounds(bounds_tree.get(index)))
            .fold(Extent::EMPTY, Extent::union)
    }
}
