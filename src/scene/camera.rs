//! Cameras. A camera belongs to a node and looks along that node's +Y, with +Z up.

use std::collections::BTreeMap;

use cgmath::SquareMatrix;
use smol_str::SmolStr;

use super::{NodeId, Scene};
use crate::math::{Lens, Mat3, PreciseAffine, Vec4, try_normalize};
use crate::state::State;

/// A camera, for [`NodeMut::attach`](super::NodeMut::attach). A [`Pass`](super::Pass) renders its view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The projection, and the near and far planes.
    pub lens: Lens,
    /// The camera renders a node if at least one of these bits is not hidden by the node or its ancestors.
    pub mask: u32,
    /// The state that the root inherits, for this camera only.
    pub initial_state: State,
    /// Whether the view takes only the position and orientation of the node, without its net scale and shear. It is set
    /// for a camera from a glTF file.
    pub ignores_scale: bool,
    /// Multiplies the squared distances of LOD nodes, as in Panda3D. The default is 1.
    pub lod_scale: f32,
    /// The node from which distances are measured for levels of detail. With `None`, it is the camera's.
    pub lod_center: Option<NodeId>,
    /// The largest error of a generated level of detail, in pixels. The default is 1, and 0 draws full detail.
    pub lod_error: f32,
    /// A plane in view space that replaces the near plane, so that it clips under any shader. The side where
    /// `a x + b y + c z + d` is positive is kept. It is ignored unless the camera is on the other side.
    pub near_plane: Option<Vec4>,
    pub(crate) tag_states: TagStates,
}

/// The states that a camera applies to nodes by the value of one of their tags.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TagStates {
    pub key: SmolStr,
    pub states: BTreeMap<String, State>,
}

impl TagStates {
    pub const fn new() -> Self {
        Self { key: SmolStr::new_static(""), states: BTreeMap::new() }
    }
}

impl Camera {
    /// Creates a camera with `lens`, all mask bits set, and an empty initial state.
    pub const fn new(lens: Lens) -> Self {
        Self {
            lens,
            mask: u32::MAX,
            initial_state: State::new(),
            ignores_scale: false,
            lod_scale: 1.0,
            lod_center: None,
            lod_error: 1.0,
            near_plane: None,
            tag_states: TagStates::new(),
        }
    }

    /// Returns the camera with `mask` as its mask.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Returns the camera with a copy of `initial_state`.
    #[must_use]
    pub fn with_initial_state(self, initial_state: &State) -> Self {
        Self { initial_state: initial_state.clone(), ..self }
    }

    /// Sets the key of the tag by whose value [`set_tag_state`](Self::set_tag_state) selects a state.
    pub fn set_tag_state_key(&mut self, key: &str) -> &mut Self {
        self.tag_states.key = key.into();
        self
    }

    /// The key of the tag that selects a state. It is empty by default.
    pub fn get_tag_state_key(&self) -> &str {
        &self.tag_states.key
    }

    /// For this camera only, composes a copy of `state` after the own state of each node whose tag has `value`.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Thermal camera");
    /// app.scene.node(app.render).attach(&Mesh::cube(9.0)).set_y(9.0).set_tag("temperature", "hot");
    /// let mut red = State::new();
    /// red.set_color([1.0, 0.0, 0.0]);
    /// app.scene.node(app.camera).edit_camera(|camera| _ = camera.set_tag_state_key("temperature").set_tag_state("hot", &red));
    /// assert_eq!(app.capture()?.get_pixel(480, 270).0, [255, 0, 0, 255]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_tag_state(&mut self, value: &str, state: &State) -> &mut Self {
        self.tag_states.states.insert(value.into(), state.clone());
        self
    }

    /// The state for nodes whose tag has `value`.
    pub fn get_tag_state(&self, value: &str) -> Option<&State> {
        self.tag_states.states.get(value)
    }

    /// Removes the state for nodes whose tag has `value`.
    pub fn clear_tag_state(&mut self, value: &str) -> &mut Self {
        self.tag_states.states.remove(value);
        self
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(Lens::default())
    }
}

impl Scene {
    /// Returns the transform from the view space of the node `id` to world space.
    pub(crate) fn get_view_transform(&self, id: NodeId) -> PreciseAffine {
        let net_transform = self.get_net_transform(id);
        if !self.get(id).get_camera().is_some_and(|camera| camera.ignores_scale) {
            return net_transform;
        }
        let axes = net_transform.linear();
        let rotation = match (try_normalize(axes.y.cross(axes.z)), try_normalize(axes.y)) {
            (Some(right), Some(forward)) => Mat3::from_cols(right, forward, right.cross(forward)),
            // A zero scale leaves no axes, but each node on the path still has its rotation.
            _ => {
                let rotations = self.iter_ancestors(id).map(|id| Mat3::from(self.get(id).get_quat()));
                rotations.fold(Mat3::identity(), |child, parent| parent * child)
            }
        };
        PreciseAffine::new(rotation, net_transform.origin())
    }

    /// Returns the aspect ratio of the viewport that `camera` last rendered, or 1.
    pub(crate) fn get_aspect_ratio(&self, camera: NodeId) -> f32 {
        self.nodes.get(camera).and_then(|node| node.extras()?.aspect_ratio.get()).unwrap_or(1.0)
    }

    pub(crate) fn set_aspect_ratio(&self, camera: NodeId, aspect_ratio: f32) {
        if let Some(extras) = self.nodes.get(camera).and_then(|node| node.extras()) {
            extras.aspect_ratio.set(Some(aspect_ratio));
        }
    }
}
