//! Runs the phases of a frame.
//!
//! 1. **Update** applies the scene's change log to every render scene, and orders the passes.
//! 2. **Cull**, **prepare** and **queue** build a draw list for each pass, and for each shadow view that it samples.
//!    They produce the schedule: a flat list of jobs.
//! 3. **Submit** executes the jobs on the device. It compiles and culls nothing.

mod dispatch_jobs;
mod light_buffers;
mod prepare;
mod shadow_jobs;

use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::bind::UniformValues;
use super::camera_view::CameraView;
use super::capabilities::Capabilities;
use super::context::{FrameOptions, RenderContext};
use super::device::{Device, RenderPassDescriptor};
use super::dispatch_schedule::DispatchSchedule;
use super::lights::ViewLights;
use super::occlusion::OcclusionCuller;
use super::queue::DrawList;
use super::scene::{RenderSceneCache, RenderSceneId, RenderSceneKey};
use super::schedule::{DrawListKey, Job, JobInput, PassNode, PassOrder};
use super::shadow::{PassShadows, ShadowMaps, ShadowReceiver, ShadowRequest};
use super::standalone::link_card_program;
use super::stats::Stats;
use super::submit::Submission;
use crate::asset::{self, Texture, TextureKind};
use crate::diagnostic::Result;
use crate::program::{PassType, Program};
use crate::scene::{FrameTime, LodViewer, Pass, PassEntry, PassId, ReaderToken, Scene, SceneChanges, Target};
use crate::shader::Shader;

/// Everything that the renderer retains between frames, apart from the device's objects.
pub(crate) struct FrameRenderer {
    context: RenderContext,
    render_scenes: RenderSceneCache,
    draw_lists: FxHashMap<DrawListKey, DrawList>,
    view_lights: FxHashMap<PassId, ViewLights>,
    /// What the lights include reads in a shadow view.
    empty_lights: ViewLights,
    shadow_maps: ShadowMaps,
    shadow_receivers: FxHashMap<PassId, ShadowReceiver>,
    occlusion_culler: OcclusionCuller,
    pass_order: PassOrder,
    dispatch_schedule: DispatchSchedule,
    reader_token: Option<ReaderToken>,
    asset_epoch: u64,
    // Scratch buffers.
    changes: SceneChanges,
    color_jobs: Vec<Job>,
    jobs: Vec<Job>,
    shadow_requests: Vec<ShadowRequest>,
    uniform_values: UniformValues,
}

impl FrameRenderer {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            context: RenderContext::new(capabilities),
            render_scenes: RenderSceneCache::default(),
            draw_lists: FxHashMap::default(),
            view_lights: FxHashMap::default(),
            empty_lights: ViewLights::default(),
            shadow_maps: ShadowMaps::new(capabilities.max_texture_size),
            shadow_receivers: FxHashMap::default(),
            occlusion_culler: OcclusionCuller::default(),
            pass_order: PassOrder::default(),
            dispatch_schedule: DispatchSchedule::default(),
            reader_token: None,
            asset_epoch: 0,
            changes: SceneChanges::default(),
            jobs: Vec::new(),
            color_jobs: Vec::new(),
            shadow_requests: Vec::new(),
            uniform_values: UniformValues::default(),
        }
    }

    #[cfg(feature = "gui")]
    pub fn collect_shadow_tiles(&self) -> Vec<super::ShadowTile> {
        self.shadow_maps.collect_tiles()
    }

    /// Runs every active pass, and returns the first error. Everything that did not fail is drawn.
    pub fn render_frame(
        &mut self,
        scene: &mut Scene,
        device: &mut impl Device,
        time: FrameTime,
        options: FrameOptions,
    ) -> Result<()> {
        profiling::scope!("ailurus frame");
        let frame_start = Instant::now();
        self.context.frame_index += 1;
        self.context.time = time;
        self.context.stats = Stats::default();
        self.context.upload_budget.begin_frame(options.allows_incomplete_frame);

        for target in scene.passes.values().filter_map(|entry| entry.pass.target.as_ref()) {
            target.resize_for_window(device.get_window_size());
            for texture in target.iter_textures() {
                self.context.texture_arrays.exclude_attachment(texture);
            }
        }
        scene.prepare_frame();
        scene.update_node_effects(device.get_window_size());
        self.context.texture_arrays.apply_asset_changes();
        self.apply_scene_changes(scene, options.is_batching_enabled);
        self.order_passes(scene);
        let mut lap_start = Instant::now();
        self.context.stats.times.update_time = lap_start - frame_start;
        let mut measure_lap = || {
            let now = Instant::now();
            now - std::mem::replace(&mut lap_start, now)
        };

        let pass_order = std::mem::take(&mut self.pass_order);
        for node in pass_order.iter_passes() {
            self.schedule_pass(node.pass, node.reads.map(|(render_scene, _)| render_scene), options, scene, device);
            self.context.stats.times.add_pass_time(node.pass, measure_lap());
        }
        self.pass_order = pass_order;
        self.shadow_maps.update_maps(scene, &mut self.render_scenes, &self.context);
        let mut color_jobs = std::mem::take(&mut self.color_jobs);
        self.dispatch_schedule.schedule_nodes(&color_jobs, scene, device, &mut self.context);
        for (position, job) in color_jobs.drain(..).enumerate() {
            self.queue_dispatches(position);
            if let Job::Color { pass, input: Some(input), .. } = &job {
                self.schedule_shadows(*pass, input, scene, device);
                self.write_light_buffer(*pass, input);
                self.context.stats.times.add_pass_time(*pass, measure_lap());
            }
            self.jobs.push(job);
        }
        self.queue_dispatches(usize::MAX);
        self.color_jobs = color_jobs;

        let mut jobs = std::mem::take(&mut self.jobs);
        for job in jobs.drain(..) {
            profiling::scope!("submit");
            device.begin_job(job.get_pass(), || job.format_label(scene));
            if let Err(error) = self.submit_job(&job, scene, device) {
                self.context.errors.report_error(&error);
            }
            device.end_job();
            self.context.stats.times.add_pass_time(job.get_pass(), measure_lap());
        }
        self.jobs = jobs;

        self.evict_draw_lists(scene);
        self.context.stats.times.cpu_time = frame_start.elapsed();
        self.context.errors.take_result()
    }

    /// The counters of the last frame that do not depend on the device.
    pub fn stats(&self) -> Stats {
        self.context.stats
    }

    /// Makes the next frame rebuild every render scene from scratch.
    pub fn invalidate_scene(&mut self) {
        self.reader_token = None;
    }

    /// Returns the program that draws a single card with `shader`. It stays cached while the shader is alive.
    pub fn link_card_program(&mut self, shader: &Shader, is_batching_enabled: bool) -> Result<Arc<Program>> {
        link_card_program(&mut self.context.linker, shader, is_batching_enabled)
    }

    /// Brings every render scene up to date, and evicts what is no longer used.
    fn apply_scene_changes(&mut self, scene: &mut Scene, is_batching_enabled: bool) {
        profiling::scope!("update");
        let is_log_complete = scene.take_changes(&mut self.changes, &mut self.reader_token);
        let needs_rebuild = !is_log_complete || self.context.is_batching_enabled != is_batching_enabled;
        if needs_rebuild {
            self.render_scenes.clear();
            self.draw_lists.clear();
            self.context.is_batching_enabled = is_batching_enabled;
        }
        scene.prune_compute_nodes();
        self.dispatch_schedule.evict_outdated(scene, needs_rebuild || self.changes.lights_changed);
        let asset_epoch = asset::get_epoch();
        let may_have_unused_states = self.render_scenes.apply_changes(&mut self.changes, scene, &mut self.context);
        if needs_rebuild || may_have_unused_states {
            self.context.interner.evict_unused();
        }
        if self.asset_epoch != asset_epoch {
            self.asset_epoch = asset_epoch;
            self.context.linker.evict_unused_programs();
            self.occlusion_culler.evict_dropped();
        }
        self.shadow_maps.begin_frame(scene, &self.render_scenes, &self.context);
        self.view_lights.retain(|&pass, _| scene.pass(pass).is_some());
        self.shadow_receivers.retain(|&pass, receiver| {
            receiver.begin_frame();
            scene.pass(pass).is_some()
        });
    }

    /// Finds the render scene of each active pass, and sorts the passes by what they read and write.
    fn order_passes(&mut self, scene: &Scene) {
        for (id, PassEntry { pass, serial }) in scene.passes.iter().filter(|(_, entry)| entry.pass.active) {
            let render_scene = self.get_render_scene(pass, scene);
            self.pass_order.add_pass(PassNode {
                pass: id,
                sort: pass.sort,
                creation_order: *serial,
                writes: pass.target.iter().flat_map(Target::iter_textures).map(Texture::id).collect(),
                reads: render_scene.map(|id| (id, self.render_scenes[id].batches.group_revision)),
            });
        }
        self.pass_order.sort_passes(&self.render_scenes);
    }

    /// Returns the render scene that `pass` draws, unless its camera or its root was removed.
    fn get_render_scene(&mut self, pass: &Pass, scene: &Scene) -> Option<RenderSceneId> {
        let camera_node = scene.try_get(pass.camera).ok()?;
        let camera = camera_node.get_camera()?;
        let root = pass.root.unwrap_or_else(|| camera_node.get_top());
        if !scene.contains(root) {
            return None;
        }
        let key = RenderSceneKey { root, camera_mask: camera.mask, pass_type: PassType::Color { linear: pass.linear } };
        Some(self.render_scenes.get_or_create(
            key,
            &camera.initial_state,
            &camera.tag_states,
            pass.camera,
            scene,
            &mut self.context,
        ))
    }

    /// Builds the draw list of a pass, requests its shadow maps, and appends its job to `color_jobs`.
    fn schedule_pass(
        &mut self,
        id: PassId,
        render_scene: Option<RenderSceneId>,
        options: FrameOptions,
        scene: &Scene,
        device: &mut impl Device,
    ) {
        let Some(pass) = scene.pass(id) else { return };
        let viewport @ [_, _, width, height] = pass.compute_viewport_pixels(device.get_window_size());
        if width == 0 || height == 0 {
            return;
        }
        let input = render_scene.and_then(|render_scene| {
            let camera = scene.get(pass.camera).get_camera()?;
            let aspect_ratio = width as f32 / height as f32;
            scene.set_aspect_ratio(pass.camera, aspect_ratio);
            let view = CameraView::new(
                scene.get_view_transform(pass.camera),
                camera.lens.matrix(aspect_ratio),
                [width, height],
            )
            .with_near_plane(camera.near_plane);
            let viewer = LodViewer::from_camera(scene, pass.camera, [width, height])?;
            let portal_mask = scene.has_portals_or_occluders().then_some(camera.mask);
            Some(JobInput { render_scene, view, viewer, portal_mask })
        });
        if let Some(input) = &input {
            let draw_list = self.draw_lists.entry(DrawListKey::Color(id)).or_default();
            // A pass that runs once, or that accumulates, would keep an incomplete image.
            let is_redrawn = pass.clear_color.is_some() && draw_list.was_used_in_previous_frame(&self.context);
            self.context.may_defer_renderables = options.allows_incomplete_frame && is_redrawn;
            // The depth pyramid would include the occluders that an oblique near plane clips.
            let is_occlusion_culled =
                options.is_occlusion_culling_enabled && options.is_batching_enabled && input.view.near_plane.is_none();
            let culler = is_occlusion_culled.then_some(&mut self.occlusion_culler);
            let renderables = &mut self.render_scenes[input.render_scene];
            draw_list.update(renderables, input, culler, scene, device, &mut self.context);
            self.context.may_defer_renderables = false;
            if draw_list.plan.uses_stencil
                && let Err(error) = device.reserve_stencil(&RenderPassDescriptor::from_pass(pass, viewport))
            {
                self.context.errors.report_error(&error);
            }
            self.cull_lights(id, input, scene);
            self.request_shadows(id, pass, input, scene);
        }
        self.color_jobs.push(Job::Color { pass: id, input, viewport });
    }

    fn submit_job(&mut self, job: &Job, scene: &Scene, device: &mut impl Device) -> Result<()> {
        match *job {
            Job::Shadow { map, view_index, ref input, ref texture, viewport, .. } => {
                let layer = if texture.data().kind == TextureKind::Cube { view_index as u32 } else { 0 };
                let descriptor = RenderPassDescriptor::from_depth_texture(texture, layer, viewport);
                self.submit_draw_list(DrawListKey::Shadow { map, view_index }, input, descriptor, scene, device)
                    .inspect_err(|_| self.shadow_maps.invalidate_view(&map, view_index))
            }
            Job::Dispatch { node, ref view, .. } => self.submit_dispatch(node, view, scene, device),
            Job::Color { pass: id, ref input, viewport } => {
                let Some(pass) = scene.pass(id) else { return Ok(()) };
                let descriptor = RenderPassDescriptor::from_pass(pass, viewport);
                let Some(input) = input else {
                    device.begin_pass(&descriptor)?;
                    return device.end_pass();
                };
                // Passes of different shapes may share the camera, and its shaders may read its clip space by name.
                let [width, height] = input.view.viewport_size;
                scene.set_aspect_ratio(pass.camera, width as f32 / height as f32);
                self.submit_draw_list(DrawListKey::Color(id), input, descriptor, scene, device)
            }
        }
    }

    fn submit_draw_list(
        &mut self,
        key: DrawListKey,
        input: &JobInput,
        descriptor: RenderPassDescriptor<'_>,
        scene: &Scene,
        device: &mut impl Device,
    ) -> Result<()> {
        let list = self.draw_lists.entry(key).or_default();
        let (receiver, view_lights) = match key {
            DrawListKey::Color(pass) => (self.shadow_receivers.get(&pass), self.view_lights.get_mut(&pass)),
            DrawListKey::Shadow { .. } => {
                let reads_lights = list.reads_light_clusters(&self.render_scenes[input.render_scene]);
                (None, reads_lights.then_some(&mut self.empty_lights))
            }
        };
        let no_shadows = PassShadows::default();
        let submission = Submission {
            scene,
            view: &input.view,
            shadows: receiver.map_or(&no_shadows, |receiver| &receiver.shadows),
            light_buffer: view_lights.map(|view_lights| &mut view_lights.buffer),
            renderables: &mut self.render_scenes[input.render_scene],
            uniform_values: &mut self.uniform_values,
            context: &mut self.context,
        };
        submission.submit_list(list, descriptor, device)
    }

    fn evict_draw_lists(&mut self, scene: &Scene) {
        self.draw_lists.retain(|key, list| {
            if list.last_used_frame != self.context.frame_index {
                list.invalidate_commands();
            }
            let has_owner = match *key {
                DrawListKey::Color(pass) => scene.pass(pass).is_some(),
                DrawListKey::Shadow { map, .. } => self.shadow_maps.contains(&map),
            };
            has_owner && !self.context.is_expired(list.last_used_frame)
        });
    }
}
