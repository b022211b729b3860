//! One layer: a root, a camera in a separate tree, and the pass that draws the root.
//!
//! The camera is rotated so that OpenGL's eye space is the layer's space, as GLSL written for 2D expects.

use crate::interface::names::PIXEL_SPACE_INPUT;
use crate::math::{Bounds, Lens, Mat4, Projection, ToColor, VIEW_TO_API_VIEW, Vec3};
use crate::scene::{Camera, NodeId, Pass, PassId, Scene, Target};
use crate::state::{Bin, SetState, State};

/// The distance of the near and far planes from z = 0, in pixels. It leaves room for nodes that rotate out of the plane.
const DEPTH_RANGE: f32 = 32_768.0;

/// A tree that is drawn in pixel coordinates. [`Sprites`](super::Sprites) creates layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The node to attach to. Moving it scrolls the layer, and removing it removes the layer.
    pub root: NodeId,
    /// The pass that draws the layer. It is inactive while there is nothing to draw or clear.
    pub pass: PassId,
    camera: NodeId,
}

impl Layer {
    pub(crate) fn new(scene: &mut Scene, target: Option<&Target>, sort: i32) -> Self {
        let mut initial_state = State::new();
        initial_state.set_depth_test(false).set_two_sided(true).set_transparency(true).set_bin(Bin::Fixed, 0);
        initial_state.set_shader_input(PIXEL_SPACE_INPUT, true);
        let root = scene.new_root("sprites");
        let camera = scene.new_root("sprite camera");
        scene.node(camera).set_mat(VIEW_TO_API_VIEW).edit_camera(|camera| {
            *camera = Camera { initial_state, ..Camera::default() };
        });
        // Nothing is culled, so moving sprites never cause a new sort, and a shader may move them anywhere.
        scene.node(root).set_bounds(Bounds::EVERYWHERE);
        let pass = Pass::new(camera).with_root(root).without_clear_color().with_sort(sort);
        let pass = scene.add_pass(Pass { target: target.cloned(), clear_depth: false, active: false, ..pass });
        Self { root, pass, camera }
    }

    /// Clears the target to `color` each time before the layer is drawn.
    pub fn set_clear_color(&self, scene: &mut Scene, color: impl ToColor) {
        if let Some(pass) = scene.pass_mut(self.pass) {
            pass.clear_color = Some(color.to_color());
        }
    }

    /// Whether the root, the camera and the pass all still exist.
    pub(crate) fn is_intact(&self, scene: &Scene) -> bool {
        scene.contains(self.root) && scene.contains(self.camera) && scene.pass(self.pass).is_some()
    }

    /// Activates the pass if it has anything to draw or clear, and fits the lens to its viewport.
    pub(crate) fn update(&self, scene: &mut Scene, window_size: [u32; 2]) {
        let has_contents =
            (scene.nodes.get(self.root)).is_some_and(|root| root.links.first_child.is_some() || root.geoms.is_some());
        let Some(pass) = scene.pass_mut(self.pass) else { return };
        pass.active = has_contents || pass.clear_color.is_some();
        if !pass.active {
            return;
        }
        let target_size = pass.target.as_ref().map_or(window_size, |target| target.resize_for_window(window_size));
        let [_, _, width, height] = pass.viewport.to_pixels(target_size);
        let lens = create_pixel_lens([width, height].map(|extent| extent.max(1) as f32));
        if scene.get(self.camera).get_lens() != Some(lens) {
            scene.node(self.camera).set_lens(lens);
        }
    }

    pub(crate) fn remove(&self, scene: &mut Scene) {
        scene.remove_pass(self.pass);
        for id in [self.root, self.camera] {
            if let Ok(node) = scene.try_node(id) {
                node.remove_node();
            }
        }
    }
}

fn create_pixel_lens([width, height]: [f32; 2]) -> Lens {
    let pixels_to_clip = Mat4::from_translation(Vec3::new(-1.0, 1.0, 0.0))
        * Mat4::from_nonuniform_scale(2.0 / width, -2.0 / height, -1.0 / DEPTH_RANGE);
    Lens::new(Projection::Matrix(pixels_to_clip * VIEW_TO_API_VIEW))
}
