//! Describes the draw that a program is linked for.

use crate::asset::MeshLayout;
use crate::generator::{GeneratorInput, LightKey, PassType};
use crate::state::{AttributeKey, State};

/// Whether a draw may have several nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum InstancingMode {
    /// The draw has one node, and its transforms are uniforms.
    Single,
    /// Each instance of the draw is one node.
    Instanced,
}

/// One kind of draw.
#[derive(Clone, Copy)]
pub(crate) struct ProgramDescriptor<'a> {
    /// The composed state. Its uniform data is never read.
    pub state: &'a State,
    pub layout: &'a MeshLayout,
    /// The result of [`has_lit_flat_normals`](crate::generator::has_lit_flat_normals) for the meshes of the draw.
    pub has_flat_normals: bool,
    /// The attributes whose uniform data differs between the nodes of the draw.
    pub per_instance_keys: &'a [AttributeKey],
    /// The attributes whose textures are layers of arrays, in the order of those layers in the instance data. For each,
    /// [`Linker::can_sample_layer`](super::Linker::can_sample_layer) must hold.
    pub layered_keys: &'a [AttributeKey],
    pub instancing_mode: InstancingMode,
    pub pass_type: PassType,
    /// The unrolled lights, sorted by kind.
    pub lights: &'a [LightKey],
}

impl<'a> ProgramDescriptor<'a> {
    /// The part that the generator reads, which does not depend on batching.
    pub(super) fn to_generator_input(self) -> GeneratorInput<'a> {
        let Self { state, layout, has_flat_normals, pass_type, lights, .. } = self;
        GeneratorInput { state, layout, has_flat_normals, pass_type, lights }
    }
}
