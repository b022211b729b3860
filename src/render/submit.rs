//! The submit phase: evaluates uniforms, and passes the commands of a draw list to the device.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHasher;

use super::batch::BatchSet;
use super::bind::{BindContext, UniformValues};
use super::camera_view::CameraView;
use super::context::RenderContext;
use super::device::{CommandError, Device, DrawState, RenderPassDescriptor};
use super::mirrored_buffer::MirroredBuffer;
use super::queue::{CommandSource, DrawList, DrawStep};
use super::raster::FragmentSubset;
use super::renderable::BatchId;
use super::scene::RenderableSet;
use super::shadow::PassShadows;
use crate::asset::Texture;
use crate::diagnostic::{DrawError, Result};
use crate::math::{PreciseAffine, Row};
use crate::program::{InstancingMode, PassType};
use crate::scene::Scene;

/// The inputs of one render pass.
pub(super) struct Submission<'a> {
    pub scene: &'a Scene,
    pub view: &'a CameraView,
    pub shadows: &'a PassShadows,
    pub light_buffer: Option<&'a mut MirroredBuffer<Row>>,
    pub renderables: &'a mut RenderableSet,
    pub uniform_values: &'a mut UniformValues,
    pub context: &'a mut RenderContext,
}

/// What one step of a draw list leaves to the next.
struct StepState {
    subset: FragmentSubset,
    /// The batch whose values `uniform_values` holds, for `subset`.
    evaluated_batch: Option<BatchId>,
}

impl Submission<'_> {
    /// Fails only if the pass as a whole does. The error of one command is reported, and the others are drawn.
    pub fn submit_list(
        mut self,
        list: &mut DrawList,
        mut descriptor: RenderPassDescriptor<'_>,
        device: &mut impl Device,
    ) -> Result<()> {
        // Another camera of the same render scene may have been culled since.
        if !self.renderables.is_facing(&self.view.viewer_to_world) {
            self.renderables.orient_billboards(&self.view.viewer_to_world, self.scene);
        }
        let has_attachments = descriptor.iter_attachments().next().is_some();
        for &batch_id in list.visible_groups() {
            let linked = self.renderables.batches.get_group(batch_id).get_linked();
            if let Some(error) = &linked.error {
                self.context.errors.report_error(error);
            }
            if has_attachments && let Some(bindings) = &linked.bindings {
                let is_attachment = |texture| descriptor.iter_attachments().any(|attachment| attachment == texture);
                descriptor.has_feedback_loop |= bindings.iter_textures().any(is_attachment);
            }
        }
        device.begin_pass(&descriptor)?;
        let buffer = &mut list.commands;
        let bind_result = device
            .bind_instance_buffers(&mut self.renderables.instances.rows, &mut buffer.instance_offsets)
            .and_then(|()| device.bind_commands(buffer.as_list()))
            .and_then(|()| self.light_buffer.take().map_or(Ok(()), |rows| device.bind_light_buffer(rows)));
        if bind_result.is_ok() {
            self.submit_steps(list, device);
        }
        // A texture must not outlive its last user because of this scratch buffer.
        self.uniform_values.textures.clear();
        self.context.stats.meshes_drawn += list.visible_count;
        bind_result.and(device.end_pass())
    }

    /// Hashes what the commands of `list` read apart from their meshes, instance data and camera. A texture that
    /// `is_written` by a pass differs in every frame. Returns `None` if a command fails, since its error must be reported.
    pub fn hash_inputs(&mut self, list: &DrawList, is_written: impl Fn(&Texture) -> bool) -> Option<u64> {
        let frame_index = self.context.frame_index;
        let get_version = |texture: &Texture| (texture.get_gpu_revision(), is_written(texture).then_some(frame_index));
        // A sum, because the order of commands does not affect a depth map.
        let mut hash_sum = 0_u64;
        for range in &list.commands.state_ranges {
            let source = list.commands.sources[range.start];
            let hash =
                self.with_bind_context(list, source, FragmentSubset::All, false, |context, batches, values| {
                    let group = batches.get_group(source.batch);
                    let linked = group.get_linked();
                    let bindings = linked.bindings.as_ref().filter(|_| linked.error.is_none())?;
                    let mut hasher = FxHasher::default();
                    let is_single = linked.program.instancing_mode == InstancingMode::Single;
                    (linked.program.id, group.interned.id, is_single.then_some(source.renderable)).hash(&mut hasher);
                    if linked.program.has_instance_count {
                        for command in &list.commands.commands[range.clone()] {
                            let count_per_node =
                                list.commands.instance_offsets.entries()[command.first_instance as usize];
                            (command.instance_count, count_per_node).hash(&mut hasher);
                        }
                    }
                    bindings.hash_inputs(context, values, get_version, &mut hasher)?;
                    Some(hasher.finish())
                })?;
            hash_sum = hash_sum.wrapping_add(hash);
        }
        Some(hash_sum)
    }

    /// Calls `action` with the context in which the uniforms of a command are evaluated.
    fn with_bind_context<T>(
        &mut self,
        list: &DrawList,
        source: CommandSource,
        subset: FragmentSubset,
        is_depth_reversed: bool,
        action: impl FnOnce(&BindContext, &BatchSet, &mut UniformValues) -> T,
    ) -> T {
        let scene = self.scene;
        let renderable = &self.renderables.slab[source.renderable];
        let group = self.renderables.batches.get_group(source.batch);
        let value_sources = renderable.state.get_value_sources();
        let get_attribute_rows = |attribute_index| match group.interned.slot_attributes.binary_search(&attribute_index)
        {
            Ok(slot) => value_sources[slot].get_rows(scene, renderable.node),
            Err(_) => &[],
        };
        let model_to_world = match group.get_linked().program.instancing_mode {
            InstancingMode::Single => self.renderables.compute_world_transform(source.renderable, scene),
            InstancingMode::Instanced => PreciseAffine::IDENTITY,
        };
        let bind_context = BindContext {
            scene,
            view: self.view,
            time: self.context.time,
            is_depth_reversed,
            model_to_world,
            get_attribute_rows: &get_attribute_rows,
            shadows: self.shadows,
            subset,
            backdrop: list.plan.backdrop.as_ref(),
        };
        action(&bind_context, &self.renderables.batches, self.uniform_values)
    }

    fn submit_steps(&mut self, list: &DrawList, device: &mut impl Device) {
        let mut state = StepState { subset: FragmentSubset::All, evaluated_batch: None };
        for step in &list.plan.steps {
            match (step, &list.plan.backdrop) {
                (DrawStep::Draw { commands, subset }, _) => {
                    if state.subset != *subset {
                        state = StepState { subset: *subset, evaluated_batch: None };
                    }
                    self.submit_commands(list, commands.clone(), &mut state, device);
                }
                (DrawStep::CopyBackdrop, Some(backdrop)) => {
                    let is_linear = self.renderables.batches.pass_type == PassType::Color { linear: true };
                    if let Err(error) = device.copy_backdrop(backdrop, is_linear) {
                        self.context.errors.report_error(&error);
                    }
                }
                (DrawStep::CopyBackdrop, None) => {}
            }
        }
    }

    /// Submits a range of commands that share their state, and continues after any that fails.
    fn submit_commands(
        &mut self,
        list: &DrawList,
        mut range: Range<usize>,
        step_state: &mut StepState,
        device: &mut impl Device,
    ) {
        while !range.is_empty() {
            let result = self.submit_range(list, range.clone(), step_state, device);
            let Err(CommandError { command_index, error }) = result else { break };
            let source = list.commands.sources[command_index];
            let path = self.scene.get(self.renderables.slab[source.renderable].node).get_path();
            self.context.errors.report_error(&DrawError::Node { path, cause: error.clone().into() }.into());
            self.renderables.batches.mark_failed(source.batch, error);
            step_state.evaluated_batch = None;
            range.start = command_index + 1;
        }
    }

    /// Submits a non-empty range of commands that share their state.
    fn submit_range(
        &mut self,
        list: &DrawList,
        range: Range<usize>,
        StepState { subset, evaluated_batch }: &mut StepState,
        device: &mut impl Device,
    ) -> Result<(), CommandError> {
        let buffer = &list.commands;
        let source = buffer.sources[range.start];
        let is_depth_reversed = device.is_depth_reversed();
        let evaluation =
            self.with_bind_context(list, source, *subset, is_depth_reversed, |context, batches, values| {
                let get_bindings = |batch_id| batches.get_group(batch_id).get_linked().bindings.as_ref();
                let bindings = get_bindings(source.batch)?;
                let previous_bindings = evaluated_batch.replace(source.batch).and_then(get_bindings);
                Some(bindings.evaluate_values(context, previous_bindings, values))
            });
        let Some(evaluation) = evaluation else { return Ok(()) };
        evaluation.map_err(|error| CommandError { command_index: range.start, error })?;

        let group = self.renderables.batches.get_group(source.batch);
        let linked = group.get_linked();
        let mut raster = group.raster;
        if self.renderables.batches.pass_type == PassType::Depth {
            raster = raster.without_screen_masks();
        } else if raster.has_scissor_points {
            raster = raster.with_scissor_points(&group.interned.state, self.scene, self.view);
        }
        raster = raster
            .with_subset(*subset)
            .with_thickness_limits(&self.context.capabilities.shader_target, linked.program.expanded_primitive)
            .with_mirroring(self.view.view_to_world.is_mirroring())
            .with_depth_clamp(self.view.clamps_depth);
        if is_depth_reversed {
            raster = raster.with_reversed_depth(self.view.compute_depth_terms().is_some());
        }
        let Some(bindings) = &linked.bindings else { return Ok(()) };
        bindings.record_writes(&mut self.context.texture_arrays);
        let state = DrawState {
            program: &linked.program,
            raster,
            uniform_rows: &self.uniform_values.rows,
            textures: &self.uniform_values.textures,
            arrays: &linked.arrays,
            resources: bindings.resources(),
        };
        device.submit_commands(&state, range, &mut self.context.stats)
    }
}
