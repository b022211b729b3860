//! Prepares a subtree ahead of its first visible frame.
//!
//! The subtree is drawn, without culling, to a target of one pixel. That takes the same path as a frame, so it compiles
//! and uploads what a frame would, including whatever a driver defers until the first draw.

use rustc_hash::FxHashSet;

use super::FrameRenderer;
use crate::diagnostic::Result;
use crate::math::Mat4;
use crate::render::camera_view::CameraView;
use crate::render::device::{Device, RenderPassDescriptor};
use crate::render::queue::DrawList;
use crate::render::shadow::PassShadows;
use crate::render::submit::Submission;
use crate::scene::{NodeId, Scene, Target};

impl FrameRenderer {
    /// Prepares the subtree at `root` for each active pass that draws it, and returns the first error.
    pub fn prepare_subtree(
        &mut self,
        scene: &mut Scene,
        root: NodeId,
        device: &mut impl Device,
        is_batching_enabled: bool,
    ) -> Result<()> {
        scene.try_get(root)?;
        scene.update_node_effects(device.get_window_size());
        self.apply_scene_changes(scene, is_batching_enabled);
        let nodes: FxHashSet<NodeId> = scene.iter_subtree(root).map(|(id, _)| id).collect();
        let target = Target::new([1, 1]);
        let descriptor = RenderPassDescriptor {
            color_textures: target.colors(),
            depth_texture: None,
            layer: 0,
            sample_count: 0,
            viewport: [0, 0, 1, 1],
            clear_color: Some([0.0; 4]),
            clears_depth: true,
            has_feedback_loop: false,
        };

        let mut prepared_scenes = FxHashSet::default();
        for pass in scene.passes.values().map(|entry| &entry.pass).filter(|pass| pass.active) {
            let Some(render_scene) = self.get_render_scene(pass, scene) else { continue };
            if !prepared_scenes.insert(render_scene) {
                continue;
            }
            let projection = scene.get(pass.camera).get_lens().map_or(Mat4::from_scale(1.0), |lens| lens.matrix(1.0));
            let view = CameraView::new(scene.get_net_transform(pass.camera), projection, [1, 1]);
            let renderables = &mut self.render_scenes[render_scene];
            let mut list = DrawList::from_nodes(&nodes, renderables, &view, scene, device, &mut self.context);
            if list.visible_count == 0 {
                continue;
            }
            let submission = Submission {
                scene,
                view: &view,
                shadows: &PassShadows::default(),
                light_buffer: list.reads_light_clusters(renderables).then_some(&mut self.empty_lights.buffer),
                renderables,
                uniform_values: &mut self.uniform_values,
                context: &mut self.context,
            };
            if let Err(error) = submission.submit_list(&mut list, descriptor, device) {
                self.context.errors.report_error(&error);
            }
        }
        self.context.errors.take_result()
    }
}
