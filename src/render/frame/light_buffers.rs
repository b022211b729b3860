//! Builds the light buffer of each pass. Its lights are culled before shadows are requested, since only visible lights
//! need a map. It is written after the maps are fitted, since it holds their rows.

use super::FrameRenderer;
use crate::render::fast_path::FastPath;
use crate::render::schedule::{DrawListKey, JobInput};
use crate::render::shadow::PassShadows;
use crate::scene::{PassId, Scene};

impl FrameRenderer {
    /// Culls the lights of `pass`, if its draw list reads the clusters.
    pub(super) fn cull_lights(&mut self, pass: PassId, input: &JobInput, scene: &Scene) {
        let draw_list = &self.draw_lists[&DrawListKey::Color(pass)];
        if draw_list.reads_light_clusters(&self.render_scenes[input.render_scene]) {
            let scopes = self.render_scenes.get_light_scopes(input.render_scene);
            let view_lights = self.view_lights.entry(pass).or_default();
            let is_clustered = self.context.is_batching_enabled
                && self.context.capabilities.allows_fast_path(FastPath::ClusteredLights);
            view_lights.cull_lights(scopes, &input.view, scene, is_clustered);
        } else if let Some(view_lights) = self.view_lights.get_mut(&pass) {
            view_lights.clear_lights();
        }
    }

    /// Writes the light buffer of `pass`, if it has ever read clusters or shadows.
    pub(super) fn write_light_buffer(&mut self, pass: PassId, input: &JobInput) {
        let shadows = match self.shadow_receivers.get(&pass) {
            Some(receiver) => &receiver.shadows,
            None if self.view_lights.contains_key(&pass) => &PassShadows::default(),
            None => return,
        };
        let scopes = self.render_scenes.get_light_scopes(input.render_scene);
        let max_row_count = self.context.capabilities.buffer_page_length;
        if let Err(error) = self.view_lights.entry(pass).or_default().write_buffer(scopes, shadows, max_row_count) {
            self.context.errors.report_error(&error);
        }
    }
}
