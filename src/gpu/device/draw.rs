//! Turns draw commands into draw calls.
//!
//! A draw goes through glium when it changes the framebuffer, the vertex buffers or the raster state. One that changes
//! only the program, its uniforms and its textures is *direct*.

use std::borrow::Cow;
use std::ops::Range;

use glium::Surface;
use glium::framebuffer::MultiOutputFrameBuffer;
use glium::index::{IndicesSource, PrimitiveType};
use glium::vertex::{AttributeType, VerticesSource};
use smallvec::SmallVec;

use super::GlDevice;
use super::pass::{ClearValues, GliumState, InstanceBufferIds};
use crate::asset::{AssetId, Sampler};
use crate::diagnostic::Result;
use crate::gpu::commands::RunBuffers;
use crate::gpu::error::create_operation_error;
use crate::gpu::framebuffers::create_target_error;
use crate::gpu::raster::create_draw_parameters;
use crate::gpu::raw::{IndexFormat, SampledTexture, UnitMapping};
use crate::gpu::resources::GpuResources;
use crate::gpu::shader_resources::{get_buffer_texture, iter_buffer_blocks};
use crate::gpu::texture_slots::{SlotSource, TextureSlots};
use crate::gpu::textures::PreparedTexture;
use crate::gpu::uniforms::UniformHook;
use crate::interface::ShaderFeatures;
use crate::interface::names::{COLOR_OUTPUTS, INSTANCE_OFFSET_ATTRIBUTE};
use crate::program::Program;
use crate::render::{CommandError, DrawState, Stats};

const INSTANCE_OFFSET_FORMAT: glium::VertexFormat =
    &[(Cow::Borrowed(INSTANCE_OFFSET_ATTRIBUTE), 0, -1, AttributeType::I32, false)];

/// Commands of the bound list that share their buffers. The first is not empty.
struct DrawRun {
    list_id: AssetId,
    instance_buffers: InstanceBufferIds,
    buffers: RunBuffers,
    commands: Range<usize>,
}

impl<S: Surface> GlDevice<'_, S> {
    pub(super) fn draw_commands(
        &mut self,
        state: &DrawState<'_>,
        mut commands: Range<usize>,
        stats: &mut Stats,
    ) -> Result<(), CommandError> {
        let Some((list_id, instance_buffers)) = self.pass.command_list.zip(self.pass.instance_buffers) else {
            return Ok(());
        };
        let mut textures = SmallVec::<_, 16>::new();
        (self.prepare_inputs(state, &mut textures))
            .map_err(|error| CommandError { command_index: commands.start, error })?;
        while let list = self.resources.commands.get_resident(list_id)
            && let Some(run) = list.find_run(commands.start)
            && let command_index = run.commands.start.max(commands.start)
            && command_index < commands.end
        {
            let mut buffers = run.buffers.clone().map_err(|error| CommandError { command_index, error })?;
            buffers.primitive = select_primitive(buffers.primitive, state.program);
            if list.draws()[command_index].index_count == 0 {
                commands.start = command_index + 1;
                continue;
            }
            let run_commands = command_index..run.commands.end.min(commands.end);
            let run = DrawRun { list_id, instance_buffers, buffers, commands: run_commands };
            commands.start =
                self.draw_run(state, &textures, &run, stats).map_err(|error| CommandError { command_index, error })?;
            self.resources.finish_writes(state.program, state.resources);
        }
        Ok(())
    }

    /// Uploads what `state` reads, fills `prepared_textures` for its samplers, and applies its stencil clear.
    fn prepare_inputs(
        &mut self,
        state: &DrawState<'_>,
        prepared_textures: &mut SmallVec<PreparedTexture, 16>,
    ) -> Result<()> {
        if let Some(clear_value) = state.raster.stencil.and_then(|stencil| stencil.clear_value) {
            self.end_direct_draws();
            self.clear_primary_attachments(ClearValues { stencil: Some(clear_value), ..ClearValues::default() })?;
        }
        if state.program.samples_scene_depth && self.pass.scene_depth.is_none() {
            self.end_direct_draws();
            let GpuResources { context, framebuffers, scene_depths, .. } = &mut *self.resources;
            let canvas_depth = self.canvas.as_ref().and_then(|canvas| canvas.buffers.depth.as_ref());
            let source = self.pass.depth_attachment.as_ref().or(canvas_depth);
            self.pass.scene_depth =
                Some(scene_depths.copy_depth(context, framebuffers, source, self.pass.is_depth_reversed)?);
        }
        let GpuResources { context, textures, .. } = &mut *self.resources;
        for binding in state.arrays {
            let (proxy, sampler) = &state.textures[binding.sampler_index];
            textures.update_array(context, binding, proxy, sampler)?;
        }
        for (texture, sampler) in state.textures {
            let is_attachment = self.pass.textures.contains(texture);
            prepared_textures.push(textures.prepare_sampling(context, texture, sampler, is_attachment)?);
        }
        self.resources.prepare_resources(state.program, state.resources)
    }

    /// Binds the program that glium has cached again. It must precede any use of glium that draws.
    pub(super) fn end_direct_draws(&mut self) {
        if let Some((_, glium_program)) = self.pass.glium_state.take()
            && self.pass.bound_program != Some(glium_program)
        {
            self.resources.raw_gl.use_program(glium_program);
        }
    }

    /// Binds what each of `slots` reads for the first command of `run`.
    fn bind_slots(
        &mut self,
        slots: &TextureSlots,
        state: &DrawState<'_>,
        textures: &[PreparedTexture],
        run: &DrawRun,
    ) -> UnitMapping {
        let resources = &mut *self.resources;
        let find_texture = |&slot_source| match slot_source {
            SlotSource::Sampler(index) => Some(textures[usize::from(index)].as_sampled()),
            SlotSource::Resource(index) => get_buffer_texture(&resources.shader_buffers, state.resources, index),
            SlotSource::InstanceBuffer => Some(
                resources.float_buffers.get_page(run.instance_buffers.data, run.buffers.instance_page)?.as_sampled(),
            ),
            SlotSource::InstanceOffsets => Some(
                resources.integer_buffers.get_page(run.instance_buffers.offsets, run.buffers.offset_page)?.as_sampled(),
            ),
            SlotSource::LightBuffer => Some(resources.float_buffers.get_page(self.pass.light_buffer?, 0)?.as_sampled()),
            SlotSource::MorphBuffer => Some(SampledTexture::Image(
                resources
                    .meshes
                    .get_morph_offsets(resources.commands.get_resident(run.list_id).mesh_ids[run.commands.start])?,
                &Sampler::NEAREST,
            )),
            SlotSource::SceneDepth => {
                Some(SampledTexture::Image(&self.pass.scene_depth.as_ref()?.copy.storage, &Sampler::NEAREST))
            }
        };
        resources.texture_units.bind_textures(slots.sources.iter().map(find_texture))
    }

    /// Draws at least the first command of `run`, and returns the index of the first that is not drawn.
    fn draw_run(
        &mut self,
        state: &DrawState<'_>,
        textures: &[PreparedTexture],
        run: &DrawRun,
        stats: &mut Stats,
    ) -> Result<usize> {
        let source = state.program;
        let Some(compiled) = self.resources.programs.get_compiled(source).cloned() else { return Ok(run.commands.end) };
        let unit_mapping = self.bind_slots(&compiled.texture_slots, state, textures, run);
        let resources = &*self.resources;
        // Each mesh has its own morph buffer.
        let is_single_command = !source.supports_multi_draw
            && (!self.allows_direct_draws || compiled.texture_slots.sources.contains(&SlotSource::MorphBuffer));
        let commands = run.commands.start..if is_single_command { run.commands.start + 1 } else { run.commands.end };
        let first_draw = resources.commands.get_resident(run.list_id).draws()[commands.start];

        let scene_depth_sign = self.pass.scene_depth.as_ref().map_or(0.0, |scene_depth| scene_depth.sign);
        let gl = resources.raw_gl.clone();
        let set_uniforms = || {
            compiled.texture_slots.assign_units(&gl, unit_mapping);
            compiled.uniforms.set_changed_values(&gl, state.uniform_rows);
            compiled.engine_uniforms.set_scene_depth_sign(&gl, scene_depth_sign);
            compiled.engine_uniforms.set_mesh_values(&gl, &first_draw);
        };
        let index_format = IndexFormat {
            primitive: run.buffers.primitive,
            index_type: resources.meshes.get_pool(run.buffers.pool).index_type,
        };
        let required_state = GliumState {
            raster: state.raster,
            buffers: run.buffers,
            attribute_layout: compiled.attribute_layout,
            is_indirect: source.supports_multi_draw,
            clip_distance_mask: source.clip_distance_mask,
            writes_point_size: source.writes_point_size,
            framebuffer_program: (self.pass.color_attachments.len() > 1).then_some(source.id),
            texture_upload_count: resources.textures.upload_count,
        };
        // Only glium binds `buffer` blocks.
        let is_direct = self.allows_direct_draws
            && state.resources.is_empty()
            && self.pass.glium_state.as_ref().is_some_and(|(glium_state, _)| *glium_state == required_state);
        if is_direct {
            if self.pass.bound_program != Some(compiled.handle) {
                gl.use_program(compiled.handle);
            }
            set_uniforms();
            if source.supports_multi_draw {
                gl.draw_indirect(index_format, commands.clone());
            } else {
                gl.draw_elements(index_format, &first_draw);
            }
        } else {
            self.end_direct_draws();
            self.draw_through_glium(state, &compiled.program, run, &set_uniforms)?;
            self.pass.glium_state = Some((required_state, compiled.handle));
        }
        self.pass.bound_program = Some(compiled.handle);
        stats.draw_calls += 1;

        if !source.supports_multi_draw {
            let draws = &self.resources.commands.get_resident(run.list_id).draws()[commands.start + 1..commands.end];
            for draw in draws.iter().filter(|draw| draw.index_count > 0) {
                compiled.engine_uniforms.set_mesh_values(&gl, draw);
                gl.draw_elements(index_format, draw);
                stats.draw_calls += 1;
            }
        }
        Ok(commands.end)
    }

    /// Draws all of `run` if the program supports multi-draw, and otherwise its first command. `set_uniforms` is called
    /// once `program` is bound.
    fn draw_through_glium(
        &mut self,
        state: &DrawState<'_>,
        program: &glium::Program,
        run: &DrawRun,
        set_uniforms: &dyn Fn(),
    ) -> Result<()> {
        let create_error =
            |cause: &dyn std::fmt::Display| create_operation_error(&format!("use `{}`", state.program.name), cause);
        let GpuResources { context, commands, meshes, integer_buffers, shader_buffers, framebuffers, .. } =
            &mut *self.resources;
        let list = commands.get_resident(run.list_id);
        let draw = list.draws()[run.commands.start];
        let pool = meshes.get_pool(run.buffers.pool);
        let get_sources = || {
            let index_slice = pool.get_index_slice(draw.first_index as usize, draw.index_count as usize)?;
            let data_type = pool.index_type;
            let primitives = run.buffers.primitive;
            Some(if state.program.supports_multi_draw {
                let offset_page = integer_buffers.get_page(run.instance_buffers.offsets, run.buffers.offset_page)?;
                let offsets =
                    VerticesSource::VertexBuffer(offset_page.buffer.as_slice_any(), INSTANCE_OFFSET_FORMAT, true);
                let commands = list.get_indirect_slice(run.commands.clone())?;
                let indices = IndicesSource::MultidrawElement { commands, indices: index_slice, data_type, primitives };
                ((pool.get_vertex_source(0)?, offsets), indices)
            } else {
                let instances = VerticesSource::Marker { len: draw.instance_count as usize, per_instance: true };
                let indices = IndicesSource::IndexBuffer { buffer: index_slice, data_type, primitives };
                ((pool.get_vertex_source(draw.base_vertex as usize)?, instances), indices)
            })
        };
        let (vertices, indices) = get_sources().ok_or_else(|| create_error(&"a buffer of the draw is missing"))?;
        let blocks: SmallVec<_, 2> = iter_buffer_blocks(shader_buffers, state.program, state.resources).collect();
        let uniforms = UniformHook { set_uniforms, named_values: &blocks };
        let parameters = &create_draw_parameters(
            &state.raster,
            self.pass.viewport,
            state.program.clip_distance_mask,
            self.pass.is_depth_reversed,
        );
        let result = match (&self.pass.color_attachments[..], &self.pass.depth_attachment) {
            ([], None) => self.window.draw(vertices, indices, program, &uniforms, parameters),
            (colors @ [_, _, ..], Some(depth)) => {
                // glium panics on an attachment that the program has no output for.
                let mut outputs = SmallVec::<_, 4>::new();
                for (name, attachment) in COLOR_OUTPUTS.into_iter().zip(colors) {
                    if program.get_frag_data_location(name).is_some() {
                        outputs.push((name, attachment.as_color()?));
                    }
                }
                let framebuffer = match depth.as_stencil() {
                    Some(stencil) => MultiOutputFrameBuffer::with_depth_and_stencil_buffer(
                        context,
                        outputs,
                        depth.as_depth()?,
                        stencil,
                    ),
                    None => MultiOutputFrameBuffer::with_depth_buffer(context, outputs, depth.as_depth()?),
                };
                framebuffer.map_err(create_target_error)?.draw(vertices, indices, program, &uniforms, parameters)
            }
            _ => framebuffers
                .get_or_create(context, &self.pass.get_primary_attachments())?
                .with_surface_mut(|surface| surface.draw(vertices, indices, program, &uniforms, parameters)),
        };
        result.map_err(|cause| create_error(&cause))
    }
}

/// Tessellation takes every primitive as a patch. Without it only the error program draws patches, as points.
fn select_primitive(mesh_primitive: PrimitiveType, program: &Program) -> PrimitiveType {
    match (mesh_primitive, program.features.contains(ShaderFeatures::TESSELLATION)) {
        (PrimitiveType::Patches { .. }, false) => PrimitiveType::Points,
        (PrimitiveType::Points, true) => PrimitiveType::Patches { vertices_per_patch: 1 },
        (PrimitiveType::LinesList, true) => PrimitiveType::Patches { vertices_per_patch: 2 },
        (PrimitiveType::TrianglesList, true) => PrimitiveType::Patches { vertices_per_patch: 3 },
        _ => mesh_primitive,
    }
}
