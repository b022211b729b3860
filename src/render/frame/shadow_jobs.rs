//! Schedules the shadow views of a frame.
//!
//! Every pass requests its maps before any map is fitted, so that passes share maps and the atlas is divided once.
//! A view's job precedes the first pass that samples it, and is left out if its texels are still valid.

use std::sync::Once;

use super::FrameRenderer;
use crate::program::PassType;
use crate::render::camera_view::CameraView;
use crate::render::device::Device;
use crate::render::fast_path::FastPath;
use crate::render::scene::RenderSceneKey;
use crate::render::schedule::{DrawListKey, Job, JobInput};
use crate::render::shadow::{MapKey, MapRequest, PassShadows, ShadowLight, ShadowRequest, ViewContents};
use crate::render::submit::Submission;
use crate::scene::{Pass, PassId, Scene, TagStates};

/// A pass samples at most this many shadow maps. The least important lights beyond it cast no shadow.
const MAX_MAPS_PER_PASS: usize = 256;

impl FrameRenderer {
    /// Requests the maps that the draw list of `pass`, which must be the last one updated, samples.
    pub(super) fn request_shadows(&mut self, id: PassId, pass: &Pass, input: &JobInput, scene: &Scene) {
        let draw_list = &self.draw_lists[&DrawListKey::Color(id)];
        let renderables = &self.render_scenes[input.render_scene];
        draw_list.collect_shadow_requests(renderables, &mut self.shadow_requests);
        if let Some(view_lights) = self.view_lights.get(&id) {
            self.shadow_requests.extend(view_lights.iter_shadow_requests());
            self.shadow_requests.sort_unstable();
            self.shadow_requests.dedup();
        }
        if self.shadow_requests.is_empty() {
            return;
        }
        let receivers = draw_list.compute_receiver_extent(renderables);
        if self.shadow_requests.len() > MAX_MAPS_PER_PASS {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                let map_count = self.shadow_requests.len();
                log::warn!(
                    "a pass needs {map_count} shadow maps; those beyond the limit of {MAX_MAPS_PER_PASS} are omitted"
                );
            });
            let get_importance = |request: &ShadowRequest| {
                ShadowLight::from_node(scene, request.light).map_or(0.0, |light| light.compute_importance(&input.view))
            };
            self.shadow_requests.select_nth_unstable_by(MAX_MAPS_PER_PASS, |left, right| {
                get_importance(right).total_cmp(&get_importance(left)).then(left.cmp(right))
            });
            self.shadow_requests.truncate(MAX_MAPS_PER_PASS);
        }

        let camera_node = scene.get(pass.camera);
        let root = scene.get(pass.root.unwrap_or(pass.camera)).get_top();
        let viewer_pass = self.find_pass_with_view(&input.view).unwrap_or(id);
        let receiver = self.shadow_receivers.entry(id).or_default();
        if let Some(camera) = camera_node.get_camera() {
            receiver.caster_states.update_inputs(&camera.initial_state);
        }
        for &ShadowRequest { light, storage } in &self.shadow_requests {
            let Some(shadow_light) = ShadowLight::from_node(scene, light) else { continue };
            let shadows = shadow_light.shadows;
            let scene_key = RenderSceneKey { root, camera_mask: shadows.mask, pass_type: PassType::Depth };
            let caster_state = receiver.caster_states.get_state(shadows.automatic);
            let casters = self.render_scenes.get_or_create(
                scene_key,
                caster_state,
                &TagStates::new(),
                pass.camera,
                scene,
                &mut self.context,
            );
            let depends_on_viewer =
                shadow_light.has_cascades() || shadows.automatic && self.render_scenes[casters].depends_on_viewer();
            let key = MapKey { light, casters, storage, viewer: depends_on_viewer.then_some(viewer_pass) };
            let request = MapRequest {
                viewer: input.view,
                receivers,
                importance: shadow_light.compute_importance(&input.view),
                max_size: shadow_light.compute_max_size(&input.view),
            };
            self.shadow_maps.request_map(key, request, self.context.frame_index);
            receiver.map_keys.push(key);
        }
    }

    /// The first pass of this frame that is drawn with `view`.
    fn find_pass_with_view(&self, view: &CameraView) -> Option<PassId> {
        self.color_jobs.iter().find_map(|job| match job {
            Job::Color { pass, input: Some(input), .. } if input.view == *view => Some(*pass),
            _ => None,
        })
    }

    /// Appends the jobs of the maps that `pass` samples, and computes the values with which it samples them.
    pub(super) fn schedule_shadows(&mut self, pass: PassId, input: &JobInput, scene: &Scene, device: &mut impl Device) {
        let Some(receiver) = self.shadow_receivers.get_mut(&pass) else { return };
        for key in &receiver.map_keys {
            self.shadow_maps.add_to_pass(key, &input.view, &mut receiver.shadows);
        }
        for index in 0..receiver.map_keys.len() {
            self.schedule_map(pass, self.shadow_receivers[&pass].map_keys[index], input, scene, device);
        }
    }

    /// Culls each view of a map, once in a frame, and appends a job for each whose contents changed.
    fn schedule_map(
        &mut self,
        pass: PassId,
        key: MapKey,
        receiver: &JobInput,
        scene: &Scene,
        device: &mut impl Device,
    ) {
        let Some((map, texture)) = self.shadow_maps.get_map_mut(&key) else { return };
        if std::mem::replace(&mut map.is_scheduled, true) {
            return;
        }
        let renderables = &mut self.render_scenes[key.casters];
        for (view_index, view) in map.views.iter_mut().enumerate() {
            let input = JobInput { render_scene: key.casters, view: view.camera, portal_mask: None, ..*receiver };
            let list = self.draw_lists.entry(DrawListKey::Shadow { map: key, view_index }).or_default();
            list.update(renderables, &input, None, scene, device, &mut self.context);
            let has_changed_caster = list.advance_checkpoint(renderables, &mut view.checkpoint);
            let mut submission = Submission {
                scene,
                view: &input.view,
                shadows: &PassShadows::default(),
                light_buffer: None,
                renderables,
                uniform_values: &mut self.uniform_values,
                context: &mut self.context,
            };
            let input_hash = submission.hash_inputs(list, |texture| self.pass_order.is_written(texture));
            let contents = input_hash.map(|input_hash| ViewContents {
                visible_count: list.visible_count,
                selection_revision: list.selection_revision,
                input_hash,
            });
            let is_cacheable = contents.is_some() && self.context.capabilities.allows_fast_path(FastPath::ShadowCache);
            if has_changed_caster || !is_cacheable || contents != view.contents {
                view.contents = contents;
                let viewport = view.get_viewport();
                self.jobs.push(Job::Shadow { pass, map: key, view_index, input, texture: texture.clone(), viewport });
            }
        }
    }
}
