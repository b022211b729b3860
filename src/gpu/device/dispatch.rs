//! Dispatches compute programs.

use glium::CapabilitiesSource;
use smallvec::SmallVec;

use crate::diagnostic::Result;
use crate::gpu::error::check_limit;
use crate::gpu::resources::GpuResources;
use crate::gpu::shader_resources::{get_buffer_texture, iter_buffer_blocks};
use crate::gpu::texture_slots::SlotSource;
use crate::gpu::uniforms::UniformHook;
use crate::render::DispatchState;

pub(super) fn dispatch_compute(
    resources: &mut GpuResources,
    state: &DispatchState<'_>,
    group_counts: [u32; 3],
) -> Result<()> {
    let max_counts: [i32; 3] = resources.context.get_capabilities().max_compute_work_group_count.into();
    for ((count, max_count), axis) in group_counts.into_iter().zip(max_counts).zip(['x', 'y', 'z']) {
        // glium rejects the driver's maximum itself.
        let limit = max_count.unsigned_abs().saturating_sub(1);
        check_limit(count as usize, limit, "work groups", || {
            format!("the dispatch of `{}` along {axis}", state.program.name)
        })?;
    }
    if group_counts.contains(&0) {
        return Ok(());
    }
    let mut textures = SmallVec::<_, 16>::new();
    for (texture, sampler) in state.textures {
        textures.push(resources.textures.prepare_sampling(&resources.context, texture, sampler, false)?);
    }
    resources.prepare_resources(state.program, state.resources)?;

    let GpuResources { raw_gl, compute_programs, shader_buffers, texture_units, .. } = resources;
    if let Some(compiled) = compute_programs.get_compiled(state.program) {
        let find_texture = |&slot_source| match slot_source {
            SlotSource::Sampler(index) => Some(textures[usize::from(index)].as_sampled()),
            SlotSource::Resource(index) => get_buffer_texture(shader_buffers, state.resources, index),
            _ => None,
        };
        let unit_mapping = texture_units.bind_textures(compiled.texture_slots.sources.iter().map(find_texture));
        let set_uniforms = &|| {
            compiled.texture_slots.assign_units(raw_gl, unit_mapping);
            compiled.uniforms.set_changed_values(raw_gl, state.uniform_rows);
        };
        let blocks: SmallVec<_, 2> = iter_buffer_blocks(shader_buffers, state.program, state.resources).collect();
        let [x, y, z] = group_counts;
        compiled.program.execute(UniformHook { set_uniforms, named_values: &blocks }, x, y, z);
    }
    resources.finish_writes(state.program, state.resources);
    Ok(())
}
