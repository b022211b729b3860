//! Geoms: the meshes of a node, each with its own state.

use crate::asset::Mesh;
use crate::state::State;

/// A mesh with its own state, which composes below its node's. A loaded model's materials are stored here, so an
/// attribute on the node overrides them only with a higher priority, as in Panda3D.
#[derive(Clone, Debug, PartialEq)]
pub struct Geom {
    /// The mesh.
    pub mesh: Mesh,
    /// The render state of this mesh alone.
    pub state: State,
}

impl From<&Mesh> for Geom {
    fn from(mesh: &Mesh) -> Self {
        Self { mesh: mesh.clone(), state: State::new() }
    }
}
