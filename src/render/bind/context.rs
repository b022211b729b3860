//! The inputs and the error type of evaluating a binding.

use crate::asset::Texture;
use crate::diagnostic::Diagnostic;
use crate::math::{PreciseAffine, Row};
use crate::render::camera_view::CameraView;
use crate::render::raster::FragmentSubset;
use crate::render::shadow::PassShadows;
use crate::scene::{FrameTime, NodeId, NodeRef, Scene};

/// Everything that is known at one submission.
pub(in crate::render) struct BindContext<'a> {
    pub scene: &'a Scene,
    pub view: &'a CameraView,
    pub time: FrameTime,
    pub is_depth_reversed: bool,
    /// Only programs that draw one node at a time read it.
    pub model_to_world: PreciseAffine,
    /// Returns the current uniform data of the state's attribute with this index.
    pub get_attribute_rows: &'a dyn Fn(usize) -> &'a [Row],
    pub shadows: &'a PassShadows,
    pub subset: FragmentSubset,
    pub backdrop: Option<&'a Texture>,
}

impl<'a> BindContext<'a> {
    pub(super) fn get_node(&self, id: NodeId) -> BindResult<NodeRef<'a>> {
        self.scene.try_get(id).map_err(|_| create_bind_error("this parameter refers to a removed node"))
    }
}

/// The error is a diagnostic without a span. The caller attaches it to the parameter's declaration.
pub(super) type BindResult<T> = Result<T, Box<Diagnostic>>;

pub(super) fn create_bind_error(message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(message))
}
