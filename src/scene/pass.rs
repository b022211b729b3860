//! Passes. The window's image, a mirror and a post-processing effect are each a camera's view of a tree, rendered to
//! the window or to a target.

mod target;

pub use self::target::{Target, TargetSize};
use crate::asset::color::invert_tone_map;
use crate::math::{Row, ToColor, Vec4};
use crate::state::NodeId;

slotmap::new_key_type! {
    /// Identifies a [`Pass`] of a [`Scene`](crate::Scene).
    pub struct PassId;
}

/// One camera's view of one tree, rendered every frame to the window or to a [`Target`].
///
/// Passes run in ascending order of `sort`. Among those with equal `sort`, a pass that writes a texture runs before
/// those that read it, and otherwise targets come before the window and older passes before newer ones. A pass that
/// reads its own target gets the contents from before it began.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Monitor");
/// let camera = app.scene.node(app.render).attach(Camera::default()).set_y(-10.0).id();
/// let target = Target::new([256, 256]);
/// app.scene.add_pass(Pass::new(camera).with_target(&target));
/// app.scene.node(app.render).attach(&Mesh::card(2.0, 2.0)).set_texture(target.texture());
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pass {
    /// The node that has the [`Camera`](crate::scene::Camera). After that node is removed, the pass only clears.
    pub camera: NodeId,
    /// The root of the subtree to render, or `None` for the whole tree that contains the camera.
    pub root: Option<NodeId>,
    /// The render target, or `None` for the window.
    pub target: Option<Target>,
    /// The face index, if the target is a cube map.
    pub page: u32,
    /// The region of the target that is cleared and rendered.
    pub viewport: Viewport,
    /// The clear value of the first colour attachment; the others are cleared to zero. `None` clears none of them.
    pub clear_color: Option<Vec4>,
    /// Whether the depth buffer is cleared.
    pub clear_depth: bool,
    /// Whether the output is linear, for a later pass to tone-map, rather than sRGB-encoded. The output of a custom
    /// shader is assumed to be linear already.
    pub linear: bool,
    /// The sort key. Passes run in ascending order.
    pub sort: i32,
    /// Whether the pass runs. A target keeps its contents while its passes are inactive.
    pub active: bool,
}

impl Pass {
    /// Creates a pass that clears the window to Panda3D's grey and renders the view of `camera`.
    pub const fn new(camera: NodeId) -> Self {
        Self {
            camera,
            root: None,
            target: None,
            page: 0,
            viewport: Viewport::FULL,
            clear_color: Some(Vec4::new(0.41, 0.41, 0.41, 0.0)),
            clear_depth: true,
            linear: false,
            sort: 0,
            active: true,
        }
    }

    /// Returns the pass rendering to `target`.
    #[must_use]
    pub fn with_target(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    /// Returns the pass rendering only the subtree of `root`. The state of its ancestors is not inherited.
    #[must_use]
    pub fn with_root(self, root: NodeId) -> Self {
        Self { root: Some(root), ..self }
    }

    /// Returns the pass restricted to `viewport`.
    #[must_use]
    pub fn with_viewport(self, viewport: Viewport) -> Self {
        Self { viewport, ..self }
    }

    /// Returns the pass with `color` as its clear colour.
    #[must_use]
    pub fn with_clear_color(self, color: impl ToColor) -> Self {
        Self { clear_color: Some(color.to_color()), ..self }
    }

    /// Returns the pass rendering over the existing colour contents.
    #[must_use]
    pub fn without_clear_color(self) -> Self {
        Self { clear_color: None, ..self }
    }

    /// Returns the pass testing against the existing depth contents.
    #[must_use]
    pub fn without_clear_depth(self) -> Self {
        Self { clear_depth: false, ..self }
    }

    /// Returns the pass with `sort` as its sort key.
    #[must_use]
    pub fn with_sort(self, sort: i32) -> Self {
        Self { sort, ..self }
    }

    /// Returns the left edge, bottom edge, width and height of the viewport in pixels.
    pub(crate) fn compute_viewport_pixels(&self, window_size: [u32; 2]) -> [u32; 4] {
        let target_size = self.target.as_ref().map(|target| target.texture().data().size);
        self.viewport.to_pixels(target_size.map_or(window_size, |[width, height, _]| [width, height]))
    }

    /// Returns the viewport's width over its height, or `None` if it is empty.
    pub(crate) fn compute_aspect_ratio(&self, window_size: [u32; 2]) -> Option<f32> {
        let [_, _, width, height] = self.compute_viewport_pixels(window_size);
        (width > 0 && height > 0).then(|| width as f32 / height as f32)
    }

    /// Returns the clear value of the first colour attachment, in the pass's colour space.
    pub(crate) fn get_clear_value(&self) -> Option<Row> {
        let to_linear = |color: Vec4| invert_tone_map(color.truncate()).extend(color.w);
        self.clear_color.map(|color| if self.linear { to_linear(color) } else { color }.into())
    }
}

/// The timing of a frame, as shaders read it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameTime {
    /// Seconds since the start.
    pub time: f32,
    /// Seconds since the previous frame.
    pub delta: f32,
    /// The number of frames before this one.
    pub frame: u64,
}

/// A rectangle in fractions of the target's size, from its bottom left, like Panda3D's display region.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The left and right edges.
    pub x: [f32; 2],
    /// The bottom and top edges.
    pub y: [f32; 2],
}

impl Viewport {
    /// The whole target.
    pub const FULL: Self = Self::new(0.0, 1.0, 0.0, 1.0);

    /// The rectangle between these edges.
    pub const fn new(left: f32, right: f32, bottom: f32, top: f32) -> Self {
        Self { x: [left, right], y: [bottom, top] }
    }

    /// Returns the left edge, bottom edge, width and height in a target of `size` pixels.
    pub(crate) fn to_pixels(self, size: [u32; 2]) -> [u32; 4] {
        let scale_edges =
            |edges: [f32; 2], extent: u32| edges.map(|edge| (edge.clamp(0.0, 1.0) * extent as f32).round() as u32);
        let [left, right] = scale_edges(self.x, size[0]);
        let [bottom, top] = scale_edges(self.y, size[1]);
        [left, bottom, right.saturating_sub(left), top.saturating_sub(bottom)]
    }
}

/// A pass as a scene stores it.
#[derive(Debug)]
pub(crate) struct PassEntry {
    pub pass: Pass,
    /// Increases from each pass to the next one added.
    pub serial: u64,
}
