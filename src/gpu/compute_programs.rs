//! Compiles compute programs, for which glium has a separate type.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use glium::backend::Context;
use glium::program::ComputeShader;
use rustc_hash::FxHashMap;

use super::programs::{check_texture_units, create_user_glsl_error};
use super::texture_slots::TextureSlots;
use super::uniforms::UniformCache;
use crate::diagnostic::Result;
use crate::interface::Stage;
use crate::program::Program;
use crate::render::CompileStatus;

pub(super) struct CompiledComputeProgram {
    pub program: ComputeShader,
    pub texture_slots: TextureSlots,
    pub uniforms: UniformCache,
}

struct CacheEntry {
    source: Weak<Program>,
    /// An error is cached too, so that it costs one attempt.
    result: Result<CompiledComputeProgram>,
}

#[derive(Default)]
pub(super) struct ComputeProgramCache {
    /// By program id.
    entries: FxHashMap<u64, CacheEntry>,
    pub compiled_count: usize,
}

impl ComputeProgramCache {
    pub fn count_objects(&self) -> usize {
        self.entries.len()
    }

    pub fn evict_dropped(&mut self) {
        self.entries.retain(|_, entry| entry.source.strong_count() > 0);
    }

    pub fn get_compiled(&self, program: &Program) -> Option<&CompiledComputeProgram> {
        self.entries.get(&program.id)?.result.as_ref().ok()
    }

    /// Compiles `source`, unless that was attempted before.
    pub fn compile_program(&mut self, context: &Rc<Context>, source: &Arc<Program>) -> CompileStatus {
        let entry = self.entries.entry(source.id).or_insert_with(|| {
            self.compiled_count += 1;
            CacheEntry { source: Arc::downgrade(source), result: compile_source(context, source) }
        });
        entry.result.as_ref().map_or_else(|error| CompileStatus::Failed(error.clone()), |_| CompileStatus::Ready)
    }
}

fn compile_source(context: &Rc<Context>, source: &Program) -> Result<CompiledComputeProgram> {
    check_texture_units(context, source)?;
    let program = ComputeShader::from_source(context, source.sources[Stage::Compute].as_deref().unwrap_or_default())
        .map_err(|cause| create_user_glsl_error(&cause, source, &source.glsl_origins.clone().unwrap_or_default()))?;
    Ok(CompiledComputeProgram {
        texture_slots: TextureSlots::new(&program, source),
        uniforms: UniformCache::new(&program, &source.uniforms),
        program,
    })
}
