//! Queues and submits the dispatches of compute nodes, and those that are requested outside a frame.

use super::FrameRenderer;
use crate::diagnostic::{DrawError, Result};
use crate::math::{Mat4, PreciseAffine};
use crate::render::camera_view::CameraView;
use crate::render::device::Device;
use crate::render::dispatch::{DispatchInput, PreparedDispatch};
use crate::render::schedule::Job;
use crate::scene::{NodeId, Scene};
use crate::state::State;

impl FrameRenderer {
    /// Appends the jobs of the compute nodes that precede the colour job at `position`.
    pub(super) fn queue_dispatches(&mut self, position: usize) {
        while let Some(job @ Job::Dispatch { node, .. }) = self.dispatch_schedule.pop_job(position) {
            // The shadow views that are scheduled after this job must see its writes as changes.
            if let Ok(prepared) = self.dispatch_schedule.get_prepared(node) {
                prepared.bindings.record_writes(&mut self.context.texture_arrays);
            }
            self.jobs.push(job);
        }
    }

    pub(super) fn submit_dispatch(
        &mut self,
        node: NodeId,
        view: &CameraView,
        scene: &Scene,
        device: &mut impl Device,
    ) -> Result<()> {
        let dispatches = scene.nodes[node].dispatches();
        let input = DispatchInput { scene, view, model_to_world: scene.get_net_transform(node), dispatches };
        let prepared = self.dispatch_schedule.get_prepared(node);
        let result = prepared.and_then(|prepared| {
            prepared.submit_dispatches(&input, &mut self.uniform_values, device, &mut self.context)
        });
        result.map_err(|cause| DrawError::Node { path: scene.get(node).get_path(), cause: cause.into() }.into())
    }

    /// Runs the compute shader of `state` once, outside any frame. Its node and its camera are at the origin.
    pub fn dispatch_compute(
        &mut self,
        group_counts: [u32; 3],
        state: &State,
        scene: &Scene,
        device: &mut impl Device,
    ) -> Result<()> {
        self.context.linker.evict_unused_programs();
        let prepared = PreparedDispatch::new(state, scene, device, &mut self.context)?;
        prepared.bindings.record_writes(&mut self.context.texture_arrays);
        let view = &CameraView::new(PreciseAffine::IDENTITY, Mat4::from_scale(1.0), [1, 1]);
        let input = DispatchInput { scene, view, model_to_world: PreciseAffine::IDENTITY, dispatches: &[group_counts] };
        prepared.submit_dispatches(&input, &mut self.uniform_values, device, &mut self.context)
    }
}
