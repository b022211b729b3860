//! Links programs outside a frame: to show a node's GLSL, and to validate an effect's shader before it is used.

use std::sync::Arc;

use super::lights::{collect_light_keys, resolve_light_set};
use crate::asset::{Mesh, Primitive};
use crate::diagnostic::Result;
use crate::generator::has_lit_flat_normals;
use crate::interface::{Primitive as InputPrimitive, ShaderTarget};
use crate::program::{InstancingMode, Linker, PassType, Program, ProgramDescriptor};
use crate::scene::{NodeId, Scene};
use crate::shader::Shader;
use crate::state::{GetState, SetState, State};

/// Links the program that draws a single card with `shader` and no other state, as the primitives that it takes.
pub(super) fn link_card_program(linker: &mut Linker, shader: &Shader, is_batched: bool) -> Result<Arc<Program>> {
    if shader.data().is_compute() {
        return linker.link_compute_program(State::new().set_shader(shader), &[]);
    }
    let mut layout = Mesh::card(1.0, 1.0).data().compute_layout();
    layout.primitive = match shader.data().template.input_primitive {
        Some(InputPrimitive::Point) => Primitive::Points,
        Some(InputPrimitive::Line) => Primitive::Lines,
        _ => layout.primitive,
    };
    linker.link_program(&ProgramDescriptor {
        state: State::new().set_shader(shader),
        layout: &layout,
        has_flat_normals: false,
        per_instance_keys: &[],
        layered_keys: &[],
        instancing_mode: if is_batched { InstancingMode::Instanced } else { InstancingMode::Single },
        pass_type: PassType::Color { linear: false },
        lights: &[],
    })
}

/// Links the unbatched program of the first geom of a node, or of a card if the node has no geom.
pub(crate) fn link_node_program(scene: &Scene, id: NodeId) -> Result<Arc<Program>> {
    let node = scene.try_get(id)?;
    let geom = node.get_geoms().next().cloned().unwrap_or_else(|| (&Mesh::card(1.0, 1.0)).into());
    let state = resolve_light_set(&node.get_net_state().compose(&geom.state), scene);
    let mut linker = Linker::new(ShaderTarget::default());
    if state.get_shader().is_some_and(|shader| shader.data().is_compute()) {
        return linker.link_compute_program(&state, &collect_light_keys(scene, &state));
    }
    let mesh = geom.mesh.data();
    linker.link_program(&ProgramDescriptor {
        state: &state,
        layout: &mesh.compute_layout(),
        has_flat_normals: has_lit_flat_normals(&mesh, &state),
        per_instance_keys: &[],
        layered_keys: &[],
        instancing_mode: InstancingMode::Single,
        pass_type: PassType::Color { linear: false },
        lights: &collect_light_keys(scene, &state),
    })
}
