//! Links, binds and submits compute shaders.

use std::sync::Arc;

use super::bind::{BindContext, Bindings, ResourceBinding, UniformValues};
use super::camera_view::CameraView;
use super::context::RenderContext;
use super::device::{CompileStatus, Device, DispatchState};
use super::lights::{collect_light_keys, resolve_light_set};
use super::raster::FragmentSubset;
use super::shadow::PassShadows;
use crate::asset::{AssetId, Texture};
use crate::diagnostic::Result;
use crate::math::PreciseAffine;
use crate::program::Program;
use crate::scene::Scene;
use crate::state::State;

/// A compute shader that is compiled, and resolved against a state.
pub(super) struct PreparedDispatch {
    /// The net state, with its lights resolved.
    state: State,
    program: Arc<Program>,
    pub bindings: Bindings,
}

/// The inputs of a dispatch other than its state.
pub(super) struct DispatchInput<'a> {
    pub scene: &'a Scene,
    pub view: &'a CameraView,
    pub model_to_world: PreciseAffine,
    /// The numbers of work groups of each dispatch.
    pub dispatches: &'a [[u32; 3]],
}

impl PreparedDispatch {
    /// # Errors
    /// If `net_state` has no compute shader, the driver rejects it, or an input is missing or has the wrong type.
    pub fn new(
        net_state: &State,
        scene: &Scene,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) -> Result<Self> {
        let state = resolve_light_set(net_state, scene);
        let program = context.linker.link_compute_program(&state, &collect_light_keys(scene, &state))?;
        if let CompileStatus::Failed(error) = device.compile_program(&program, false) {
            return Err(error);
        }
        Ok(Self { bindings: Bindings::resolve(&program, &state, scene)?, state, program })
    }

    /// The textures and buffers that it reads or writes.
    pub fn iter_asset_ids(&self) -> impl Iterator<Item = AssetId> {
        let resource_ids = self.bindings.resources().iter().map(ResourceBinding::get_asset_id);
        self.bindings.iter_textures().map(Texture::id).chain(resource_ids)
    }

    /// Runs each dispatch of `input`, with `values` as a scratch buffer.
    pub fn submit_dispatches(
        &self,
        input: &DispatchInput<'_>,
        values: &mut UniformValues,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) -> Result<()> {
        let bind_context = BindContext {
            scene: input.scene,
            view: input.view,
            time: context.time,
            is_depth_reversed: false,
            model_to_world: input.model_to_world,
            get_attribute_rows: &|index| &self.state.attributes[index].uniform_data,
            shadows: &PassShadows::default(),
            subset: FragmentSubset::All,
            backdrop: None,
        };
        let result = self.bindings.evaluate_values(&bind_context, None, values).and_then(|()| {
            let state = DispatchState {
                program: &self.program,
                uniform_rows: &values.rows,
                textures: &values.textures,
                resources: self.bindings.resources(),
            };
            for &group_counts in input.dispatches {
                device.dispatch_compute(&state, group_counts)?;
                context.stats.dispatches += 1;
            }
            Ok(())
        });
        // A texture must not outlive its last user because of this scratch buffer.
        values.textures.clear();
        result
    }
}
