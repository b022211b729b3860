//! Batch groups: renderables that one program draws with one set of textures.
//!
//! Uniform data that all renderables of a group read from one source is a uniform, evaluated at each submission. Once
//! two renderables have different sources for it, it moves into their instance data until the group has been empty.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::occlusion_role::OcclusionRole;
use crate::asset::{MeshData, MeshLayout};
use crate::diagnostic::{DrawError, Error, GraphicsError, InternalError, Result};
use crate::generator::has_lit_flat_normals;
use crate::interface::names::FIRST_FIELD_ROW;
use crate::program::{InstancingMode, PassType, Program, ProgramDescriptor};
use crate::render::bind::{Bindings, is_sampled_flipped};
use crate::render::composed_state::{ComposedState, ValueSource};
use crate::render::context::RenderContext;
use crate::render::device::{ArrayBinding, CompileStatus, Device};
use crate::render::interned_state::InternedState;
use crate::render::lights::{ActiveLight, collect_active_lights, collect_light_keys};
use crate::render::raster::RasterState;
use crate::render::renderable::BatchId;
use crate::render::shadow::ShadowRequest;
use crate::render::texture_arrays::TextureArray;
use crate::scene::{NodeId, Scene};
use crate::shader::Binding;
use crate::state::{AttributeKey, GetState};

/// The rows of one attribute that are part of the instance data.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::render) struct ResolvedField {
    pub slot: usize,
    pub rows: Range<usize>,
    /// The mask bit of the attribute's key.
    pub key_bit: u32,
}

/// A group's program, with its bindings and its instance layout.
pub(in crate::render) struct LinkedProgram {
    pub program: Arc<Program>,
    /// `None` if nothing can be drawn: the program is still compiling, or even the error program failed.
    pub bindings: Option<Bindings>,
    pub instance_fields: Vec<ResolvedField>,
    /// The union of the fields' key bits.
    pub instance_key_mask: u32,
    /// The number of rows of one instance: its matrix, its fields and its layers.
    pub instance_row_count: usize,
    pub arrays: Vec<ArrayBinding>,
    /// Why `program` is the error program or an earlier version of the shader.
    pub error: Option<Error>,
    is_compiling: bool,
}

impl LinkedProgram {
    /// Whether instance data that was written for `other` serves this program too.
    pub fn has_instance_layout_of(&self, other: &Self) -> bool {
        let get_position = |binding: &ArrayBinding| binding.layer_position;
        self.instance_fields == other.instance_fields
            && self.arrays.iter().map(get_position).eq(other.arrays.iter().map(get_position))
    }

    /// A program that draws nothing.
    fn new_disabled(program: Arc<Program>) -> Self {
        Self {
            program,
            bindings: None,
            instance_fields: Vec::new(),
            instance_key_mask: 0,
            instance_row_count: FIRST_FIELD_ROW,
            arrays: Vec::new(),
            error: None,
            is_compiling: false,
        }
    }
}

/// The properties of a mesh that a program depends on.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct MeshLayoutKey {
    layout: MeshLayout,
    has_flat_normals: bool,
}

impl MeshLayoutKey {
    pub fn new(mesh: &MeshData, interned: &InternedState) -> Self {
        Self { layout: mesh.compute_layout(), has_flat_normals: has_lit_flat_normals(mesh, &interned.state) }
    }
}

/// What the renderables of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GroupKey {
    pub state_id: u64,
    pub mesh_layout: Rc<MeshLayoutKey>,
    pub is_mirrored: bool,
}

pub(in crate::render) struct BatchGroup {
    pub(super) key: GroupKey,
    pub interned: Rc<InternedState>,
    /// The arrays whose proxies `interned` has, in the order of each renderable's layers.
    pub(super) arrays: Vec<Rc<TextureArray>>,
    /// The attribute of each of those layers.
    layered_keys: Vec<AttributeKey>,
    /// The revision of the shader when the members' layers were last checked.
    pub(super) layered_shader_revision: u64,
    pub(super) batches: Vec<BatchId>,
    /// Increases from each group to the next one created.
    pub creation_order: u64,
    /// A scratch flag of [`BatchSet::select_group_representatives`](super::BatchSet::select_group_representatives).
    pub(super) is_selected: bool,
    pub raster: RasterState,
    pub occlusion_role: OcclusionRole,
    /// Whether a member has been drawn before, so that it would vanish while the program compiles in the background.
    has_drawn_member: bool,
    pub(super) renderable_count: usize,
    /// For each slot, the source that all renderables share, if they do.
    shared_sources: Vec<Option<ValueSource>>,
    linked: Option<LinkedProgram>,
    /// Whether `linked` is missing or out of date. Instance data keeps its layout until `linked` is replaced.
    pub(super) needs_link: bool,
    asset_revision_sum: u64,
    /// The unrolled lights as of the last link.
    linked_lights: Vec<ActiveLight>,
    /// An error that occurred at submission. The next link selects the error program.
    submit_error: Option<Error>,
}

impl BatchGroup {
    /// `member_state` is the state of any member.
    pub(super) fn new(key: GroupKey, member_state: &Rc<InternedState>, creation_order: u64) -> Self {
        let layered = member_state.get_layered();
        let interned = layered.as_ref().map_or(member_state, |layered| &layered.shared).clone();
        let raster = RasterState::from_state(&interned.state).with_mirroring(key.is_mirrored);
        Self {
            arrays: layered.iter().flat_map(|layered| &layered.layers).map(|layer| layer.array.clone()).collect(),
            layered_keys: layered.as_ref().map(|layered| layered.keys.clone()).unwrap_or_default(),
            layered_shader_revision: interned.get_shader_revision(),
            raster,
            occlusion_role: OcclusionRole::new(&interned, &raster, &key.mesh_layout.layout),
            creation_order,
            has_drawn_member: false,
            asset_revision_sum: interned.state.sum_asset_revisions(),
            shared_sources: vec![None; interned.slot_attributes.len()],
            key,
            interned,
            batches: Vec::new(),
            is_selected: false,
            renderable_count: 0,
            linked: None,
            linked_lights: Vec::new(),
            needs_link: true,
            submit_error: None,
        }
    }

    /// Counts `count` more renderables with `state`, and updates which sources are shared. `was_visible` tells whether
    /// any of them has been drawn.
    #[inline]
    pub(super) fn add_renderables(&mut self, state: &ComposedState, count: usize, was_visible: bool) {
        self.has_drawn_member |= was_visible;
        for (shared_source, source) in self.shared_sources.iter_mut().zip(&*state.get_value_sources()) {
            if self.renderable_count == 0 {
                self.needs_link |= shared_source.is_none();
                *shared_source = Some(source.clone());
            }
            let is_alone = self.renderable_count + count == 1;
            if !is_alone && shared_source.as_ref().is_some_and(|shared_source| !shared_source.is_same_storage(source)) {
                *shared_source = None;
                self.needs_link = true;
            }
        }
        self.renderable_count += count;
    }

    /// Schedules a link before the group is next drawn.
    pub(super) fn invalidate_program(&mut self) {
        self.needs_link = true;
        self.submit_error = None;
    }

    /// Invalidates the program if the shader or a texture was edited.
    pub(super) fn check_asset_revisions(&mut self) {
        let revision_sum = self.interned.state.sum_asset_revisions();
        if self.asset_revision_sum != revision_sum {
            self.asset_revision_sum = revision_sum;
            self.occlusion_role = OcclusionRole::new(&self.interned, &self.raster, &self.key.mesh_layout.layout);
            self.invalidate_program();
        }
    }

    /// Switches to the error program from the next frame on.
    pub(super) fn mark_failed(&mut self, error: Error) {
        self.needs_link |= self.submit_error.is_none();
        self.submit_error = Some(error);
    }

    pub fn has_submit_error(&self) -> bool {
        self.submit_error.is_some()
    }

    /// Whether a change to the scene's lights or planes may have outdated its program or its bindings.
    pub fn is_affected_by_lights(&self, scene: &Scene) -> bool {
        let state = &self.interned.state;
        let has_error = self.linked.as_ref().is_some_and(|linked| linked.error.is_some());
        has_error || state.get_shader().is_some() || collect_active_lights(scene, state) != self.linked_lights
    }

    /// The group must have been visible.
    #[inline]
    pub fn get_linked(&self) -> &LinkedProgram {
        self.linked.as_ref().expect("a group is linked before its renderables get instance data")
    }

    /// The shadow maps that its program samples. The group must have been visible.
    pub fn get_shadow_requests(&self) -> &[ShadowRequest] {
        self.get_linked().bindings.as_ref().map_or(&[], Bindings::shadow_requests)
    }

    /// Links the program, and returns the one that it replaces. An error names `example_node`.
    pub(super) fn link_program(
        &mut self,
        scene: &Scene,
        example_node: NodeId,
        pass_type: PassType,
        device: &mut impl Device,
        context: &mut RenderContext,
    ) -> Option<LinkedProgram> {
        let state = &self.interned.state;
        self.linked_lights = collect_active_lights(scene, state);
        let mut per_instance_keys: Vec<AttributeKey> = Vec::new();
        let mut instancing_mode = InstancingMode::Single;
        if context.is_batching_enabled {
            let unshared_slots = (0..self.shared_sources.len()).filter(|&slot| self.shared_sources[slot].is_none());
            per_instance_keys.extend(unshared_slots.map(|slot| self.interned.get_slot_key(slot).clone()));
            instancing_mode = InstancingMode::Instanced;
        }
        let descriptor = ProgramDescriptor {
            state,
            layout: &self.key.mesh_layout.layout,
            has_flat_normals: self.key.mesh_layout.has_flat_normals,
            per_instance_keys: &per_instance_keys,
            layered_keys: &self.layered_keys,
            instancing_mode,
            pass_type,
            lights: &collect_light_keys(scene, state),
        };

        let page_length = context.capabilities.buffer_page_length;
        let may_defer = context.may_defer_renderables && !self.has_drawn_member;
        let linker = &mut context.linker;
        let mut prepare_program = |program| self.prepare_program(program, scene, page_length, may_defer, device);
        let requested_program = self.submit_error.clone().map_or_else(|| linker.link_program(&descriptor), Err);
        let linked = match requested_program.and_then(&mut prepare_program) {
            Ok(linked) => {
                if let Some(shader) = state.get_shader().filter(|_| !linked.is_compiling) {
                    linker.mark_shader_valid(shader);
                }
                linked
            }
            Err(cause) => {
                // Only the driver finds type errors in GLSL, so an invalid version can get past hot reload.
                let last_valid = linker.link_last_valid_program(&descriptor).map(&mut prepare_program);
                let fallback = last_valid.and_then(Result::ok).unwrap_or_else(|| {
                    let program = linker.link_error_program(&descriptor);
                    prepare_program(program.clone()).unwrap_or_else(|_| LinkedProgram::new_disabled(program))
                });
                let error = DrawError::Node { path: scene.get(example_node).get_path(), cause: cause.into() };
                LinkedProgram { error: Some(error.into()), ..fallback }
            }
        };
        self.needs_link = linked.is_compiling;
        self.has_drawn_member |= !linked.is_compiling;
        self.linked.replace(linked)
    }

    fn bind_arrays(&self, program: &Program) -> Vec<ArrayBinding> {
        let bindings = program.samplers.iter().enumerate().filter_map(|(sampler_index, sampler)| {
            let layer_position = sampler.layer_position?;
            Some(ArrayBinding {
                sampler_index,
                array: self.arrays[layer_position].clone(),
                layer_position,
                is_linear: matches!(sampler.parameter.binding, Binding::LinearStageTexture(_)),
                is_flipped: is_sampled_flipped(&sampler.parameter, &self.interned.state),
            })
        });
        bindings.collect()
    }

    /// Resolves the bindings and the instance layout of `program`, and compiles it.
    fn prepare_program(
        &self,
        program: Arc<Program>,
        scene: &Scene,
        page_length: usize,
        may_defer: bool,
        device: &mut impl Device,
    ) -> Result<LinkedProgram> {
        let bindings = Bindings::resolve(&program, &self.interned.state, scene)?;
        let mut instance_fields = Vec::new();
        for field in &program.instance_fields {
            let Some(slot) = self.interned.find_slot(&field.key) else {
                return Err(InternalError::InvalidInstanceLayout { program: program.name.clone() }.into());
            };
            instance_fields.push(ResolvedField { slot, rows: field.rows.clone(), key_bit: field.key.to_mask_bit() });
        }
        let field_row_count: usize = instance_fields.iter().map(|field| field.rows.len()).sum();
        let instance_row_count = FIRST_FIELD_ROW + field_row_count + program.layer_row_count;
        if instance_row_count > page_length {
            return Err(Error::Graphics(GraphicsError::LimitExceeded {
                resource: format!("the instance data of `{}`", program.name),
                requested: instance_row_count as u64,
                unit: "texels",
                limit: page_length as u64,
            }));
        }
        let is_compiling = match device.compile_program(&program, may_defer) {
            CompileStatus::Ready => false,
            CompileStatus::Pending => true,
            CompileStatus::Failed(error) => return Err(error),
        };
        Ok(LinkedProgram {
            arrays: self.bind_arrays(&program),
            program,
            bindings: (!is_compiling).then_some(bindings),
            instance_key_mask: instance_fields.iter().fold(0, |mask, field| mask | field.key_bit),
            instance_fields,
            instance_row_count,
            error: None,
            is_compiling,
        })
    }
}
