//! Compiles programs or loads their cached binaries, and translates the driver's errors.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use glium::backend::Context;
use glium::program::{Binary, ProgramCreationError, ProgramCreationInput, ShaderType};
use glium::{CapabilitiesSource, GlObject, Handle};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::error::check_limit;
use super::program_store::{ProgramStore, StoreKey};
use super::quirks;
use super::raw::{BackgroundCompilation, ObjectType, RawGl};
use super::texture_slots::{ENGINE_SAMPLERS, TextureSlots, iter_samplers};
use super::uniforms::{EngineUniforms, UniformCache};
use crate::diagnostic::{DrawError, Error, InternalError, Result};
use crate::glsl::translate_driver_log;
use crate::interface::{PerStage, Stage};
use crate::program::Program;
use crate::render::CompileStatus;
use crate::shader::GlslOrigin;

/// What OpenGL 3.3 guarantees for one stage.
const BASELINE_SAMPLER_COUNT: u32 = 16;
const BASELINE_UNIFORM_VECTOR_COUNT: u32 = 256;

pub(super) struct CompiledProgram {
    /// Boxed, because a direct draw reads only the other fields.
    pub program: Box<glium::Program>,
    pub handle: Handle,
    /// A hash of the names and locations of its vertex attributes. Programs with the same one can share a vertex array.
    pub attribute_layout: u128,
    pub texture_slots: TextureSlots,
    pub uniforms: UniformCache,
    pub engine_uniforms: EngineUniforms,
}

impl CompiledProgram {
    fn new(program: glium::Program, source: &Program) -> Rc<Self> {
        let attribute_hashes = program
            .attributes()
            .map(|(name, attribute)| xxh3_128_with_seed(name.as_bytes(), attribute.location as u64));
        Rc::new(Self {
            handle: program.get_id(),
            attribute_layout: attribute_hashes.fold(0, u128::wrapping_add),
            texture_slots: TextureSlots::new(&program, source),
            uniforms: UniformCache::new(&program, &source.uniforms),
            engine_uniforms: EngineUniforms::new(&program),
            program: Box::new(program),
        })
    }
}

enum CompileState {
    Pending(BackgroundCompilation),
    /// An error is cached too, so that it costs one attempt.
    Finished(Result<Rc<CompiledProgram>>),
}

struct CacheEntry {
    source: Weak<Program>,
    state: CompileState,
}

pub(super) struct ProgramCache {
    /// By program id.
    entries: FxHashMap<u64, CacheEntry>,
    store: Option<ProgramStore>,
    pub compiled_count: usize,
}

impl ProgramCache {
    pub fn new(context: &Context) -> Self {
        let identity = [
            context.get_opengl_vendor_string(),
            context.get_opengl_renderer_string(),
            context.get_opengl_version_string(),
        ];
        let store =
            glium::program::is_binary_supported(context).then(|| ProgramStore::open(&identity.join("\n"))).flatten();
        Self { entries: FxHashMap::default(), store, compiled_count: 0 }
    }

    pub fn has_store(&self) -> bool {
        self.store.is_some()
    }

    /// Stops reading and writing the disk cache.
    pub fn close_store(&mut self) {
        self.store = None;
    }

    pub fn count_objects(&self) -> usize {
        self.entries.len()
    }

    pub fn evict_dropped(&mut self) {
        self.entries.retain(|_, entry| entry.source.strong_count() > 0);
    }

    pub fn get_compiled(&self, program: &Program) -> Option<&Rc<CompiledProgram>> {
        match &self.entries.get(&program.id)?.state {
            CompileState::Finished(result) => result.as_ref().ok(),
            CompileState::Pending(_) => None,
        }
    }

    /// Compiles `program`, unless that was attempted before. If `may_defer`, the driver does so in the background where
    /// it can.
    pub fn compile_program(
        &mut self,
        context: &Rc<Context>,
        raw_gl: &Rc<RawGl>,
        program: &Arc<Program>,
        may_defer: bool,
    ) -> CompileStatus {
        let state = match self.entries.remove(&program.id).map(|entry| entry.state) {
            None => self.start_compilation(context, raw_gl, program, may_defer),
            Some(CompileState::Pending(compilation)) if !may_defer || compilation.is_complete() => {
                let has_stage = |stage| program.sources[stage].is_some();
                let binary = compilation.into_binary().map(|binary| quirks::add_glium_binary_header(binary, has_stage));
                // After a failure, compiling again gives glium's error.
                let result = binary
                    .and_then(|binary| load_binary(context, program, binary))
                    .map_or_else(|| compile_sources(context, program), Ok);
                self.finish_compilation(context, raw_gl, program, result)
            }
            Some(state) => state,
        };
        let status = match &state {
            CompileState::Pending(_) => CompileStatus::Pending,
            CompileState::Finished(Ok(_)) => CompileStatus::Ready,
            CompileState::Finished(Err(error)) => CompileStatus::Failed(error.clone()),
        };
        self.entries.insert(program.id, CacheEntry { source: Arc::downgrade(program), state });
        status
    }

    fn start_compilation(
        &mut self,
        context: &Rc<Context>,
        raw_gl: &Rc<RawGl>,
        source: &Program,
        may_defer: bool,
    ) -> CompileState {
        profiling::scope!("compile", &source.name);
        if let Err(error) = check_texture_units(context, source) {
            return CompileState::Finished(Err(error));
        }
        self.compiled_count += 1;
        let stored_binary = self.store.as_ref().and_then(|store| store.load_binary(compute_store_key(store, source)));
        if let Some(binary) = stored_binary
            && raw_gl.query_binary_formats(context).contains(&binary.format.cast_signed())
            && let Some(compiled) = load_binary(context, source, binary)
        {
            label_program(context, raw_gl, &compiled, source);
            return CompileState::Finished(Ok(compiled));
        }
        let is_deferred = may_defer && raw_gl.supports_background_compilation();
        match is_deferred.then(|| BackgroundCompilation::start(context, raw_gl, &source.sources)).flatten() {
            Some(compilation) => CompileState::Pending(compilation),
            None => self.finish_compilation(context, raw_gl, source, compile_sources(context, source)),
        }
    }

    /// Adds a program that was compiled from source to the store.
    fn finish_compilation(
        &mut self,
        context: &Context,
        raw_gl: &Rc<RawGl>,
        source: &Program,
        result: Result<Rc<CompiledProgram>>,
    ) -> CompileState {
        if let Ok(compiled) = &result {
            label_program(context, raw_gl, compiled, source);
            if let Some(store) = &mut self.store
                && let Ok(binary) = compiled.program.get_binary()
            {
                store.save_binary(compute_store_key(store, source), &binary);
            }
        }
        CompileState::Finished(result)
    }
}

fn compute_store_key(store: &ProgramStore, source: &Program) -> StoreKey {
    store.compute_key(source.sources.iter().map(|(_, text)| text.as_deref().unwrap_or_default()))
}

fn label_program(context: &Context, raw_gl: &Rc<RawGl>, compiled: &CompiledProgram, source: &Program) {
    if let Handle::Id(id) = compiled.handle {
        raw_gl.set_object_label(context, ObjectType::Program, id, &source.name);
    }
}

/// Returns `None` if the driver rejects the binary, as it may after any change to the system.
fn load_binary(context: &Rc<Context>, source: &Program, data: Binary) -> Option<Rc<CompiledProgram>> {
    let input = ProgramCreationInput::Binary { data, outputs_srgb: true, uses_point_size: source.writes_point_size };
    let program = glium::Program::new(context, input).ok()?;
    Some(CompiledProgram::new(program, source))
}

fn compile_sources(context: &Rc<Context>, source: &Program) -> Result<Rc<CompiledProgram>> {
    let input = ProgramCreationInput::SourceCode {
        vertex_shader: source.sources[Stage::Vertex].as_deref().unwrap_or_default(),
        geometry_shader: source.sources[Stage::Geometry].as_deref(),
        fragment_shader: source.sources[Stage::Fragment].as_deref().unwrap_or_default(),
        tessellation_control_shader: source.sources[Stage::TessControl].as_deref(),
        tessellation_evaluation_shader: source.sources[Stage::TessEvaluation].as_deref(),
        transform_feedback_varyings: None,
        // To glium this means that colours are written without conversion.
        outputs_srgb: true,
        uses_point_size: source.writes_point_size,
    };
    match (glium::Program::new(context, input), &source.glsl_origins) {
        (Ok(program), _) => Ok(CompiledProgram::new(program, source)),
        (Err(cause), Some(origins)) => Err(create_user_glsl_error(&cause, source, origins)),
        (Err(cause), None) => {
            log::debug!("the driver's log for `{}`: {cause}", source.name);
            check_baseline_limits(source)?;
            Err(InternalError::InvalidGeneratedGlsl { program: source.name.clone() }.into())
        }
    }
}

/// NVIDIA's driver may link a program that has more samplers than there are units. One unit is glium's.
pub(super) fn check_texture_units(context: &Context, source: &Program) -> Result<()> {
    let unit_count = context.get_capabilities().max_combined_texture_image_units.unsigned_abs();
    let free_unit_count = unit_count.saturating_sub(ENGINE_SAMPLERS.len() as u32 + 1);
    check_limit(iter_samplers(source).count() - ENGINE_SAMPLERS.len(), free_unit_count, "samplers", || {
        format!("the resource usage of `{}`", source.name)
    })
}

/// Generated GLSL is valid, so a driver may reject it only for exceeding a limit.
fn check_baseline_limits(source: &Program) -> Result<()> {
    let describe_interface = || format!("the resource usage of `{}`", source.name);
    let vector_count = source.uniforms.last().map_or(0, |last| last.first_row + last.length.unwrap_or(1) as usize);
    for (stage, text) in source.sources.iter_present() {
        let texture_count = source.samplers.iter().filter(|sampler| sampler.parameter.stage == stage).count();
        check_sampler_count(&source.name, stage, text, texture_count)?;
    }
    check_limit(vector_count, BASELINE_UNIFORM_VECTOR_COUNT, "uniform vectors", describe_interface)
}

/// `text` is the source of `stage`, which samples `texture_count` textures and any of the engine's own buffers.
fn check_sampler_count(program_name: &str, stage: Stage, text: &str, texture_count: usize) -> Result<()> {
    let buffer_count = ENGINE_SAMPLERS.into_iter().filter(|(name, _)| text.contains(&format!(" {name};"))).count();
    check_limit(texture_count + buffer_count, BASELINE_SAMPLER_COUNT, "samplers", || {
        format!(
            "the resource usage of the {stage} stage of `{program_name}`, with {buffer_count} of the engine's buffers,"
        )
    })
}

/// Only the driver checks the types in a user's GLSL, so its log is mapped to the user's source lines.
pub(super) fn create_user_glsl_error(
    cause: &ProgramCreationError,
    source: &Program,
    origins: &PerStage<Option<GlslOrigin>>,
) -> Error {
    let report = match cause {
        ProgramCreationError::CompilationError(log, shader_type) => {
            let stage = match shader_type {
                ShaderType::Vertex => Stage::Vertex,
                ShaderType::Geometry => Stage::Geometry,
                ShaderType::TesselationControl => Stage::TessControl,
                ShaderType::TesselationEvaluation => Stage::TessEvaluation,
                ShaderType::Compute => Stage::Compute,
                ShaderType::Fragment => Stage::Fragment,
            };
            let line_map = origins[stage].as_ref().and_then(|origin| origin.line_map.as_ref());
            translate_driver_log(log, source.sources[stage].as_deref().zip(line_map))
        }
        ProgramCreationError::LinkingError(log) => translate_driver_log(log, None),
        _ => translate_driver_log(&cause.to_string(), None),
    };
    DrawError::Compilation { program: source.name.clone(), report }.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shader::{Library, LibrarySet};

    #[test]
    fn the_sampler_limit_includes_the_buffers_of_the_engine() {
        let mut libraries = LibrarySet::default();
        libraries.insert(Library::InstanceData);
        libraries.insert(Library::LightBuffer);
        let check_count = |count| check_sampler_count("maps", Stage::Fragment, &libraries.to_string(), count);
        assert!(check_count(14).is_ok());
        let message = check_count(15).unwrap_err().to_string();
        assert!(message.ends_with("with 2 of the engine's buffers, is 17 samplers; the limit is 16"), "{message}");
    }
}
