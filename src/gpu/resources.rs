//! Everything that one renderer keeps in its OpenGL context.

use std::rc::Rc;
use std::sync::Arc;

use glium::backend::Context;

use super::backdrop::BackdropCopier;
use super::buffer_textures::BufferTextureCache;
use super::commands::CommandCache;
use super::compute_programs::ComputeProgramCache;
use super::framebuffers::FramebufferCache;
use super::meshes::MeshCache;
use super::programs::ProgramCache;
use super::raw::{GpuProfiler, RawGl, TextureUnits};
use super::reversed_depth::ReversedDepthCache;
use super::scene_depth::SceneDepthCache;
use super::shader_buffers::ShaderBufferCache;
use super::stencil::StencilMaskReset;
use super::targets::TargetCache;
use super::textures::TextureCache;
use crate::asset::{self, Format};
use crate::diagnostic::GraphicsError;
use crate::math::Row;
use crate::program::Program;
use crate::render::{Capabilities, CompileStatus, FastPath, Stats};

pub(super) struct GpuResources {
    pub context: Rc<Context>,
    pub raw_gl: Rc<RawGl>,
    pub texture_units: TextureUnits,
    pub capabilities: Capabilities,
    /// Present while profiling is on.
    pub profiler: Option<GpuProfiler>,
    pub programs: ProgramCache,
    pub compute_programs: ComputeProgramCache,
    pub shader_buffers: ShaderBufferCache,
    pub meshes: MeshCache,
    pub commands: CommandCache,
    pub textures: TextureCache,
    pub float_buffers: BufferTextureCache<Row>,
    pub integer_buffers: BufferTextureCache<i32>,
    pub targets: TargetCache,
    pub reversed_depths: ReversedDepthCache,
    pub framebuffers: FramebufferCache,
    pub backdrop_copier: BackdropCopier,
    pub scene_depths: SceneDepthCache,
    pub stencil_mask_reset: StencilMaskReset,
    asset_epoch: u64,
}

impl GpuResources {
    pub fn new(context: Rc<Context>, raw_gl: Rc<RawGl>, capabilities: Capabilities) -> Self {
        let mut resources = Self {
            programs: ProgramCache::new(&context),
            texture_units: TextureUnits::new(&context, &raw_gl),
            textures: TextureCache::new(raw_gl.clone(), &capabilities),
            context,
            raw_gl,
            capabilities,
            profiler: None,
            compute_programs: ComputeProgramCache::default(),
            shader_buffers: ShaderBufferCache::default(),
            meshes: MeshCache::default(),
            commands: CommandCache::default(),
            float_buffers: BufferTextureCache::new(Format::Rgba32F),
            integer_buffers: BufferTextureCache::new(Format::R32I),
            targets: TargetCache::default(),
            reversed_depths: ReversedDepthCache::default(),
            framebuffers: FramebufferCache::default(),
            backdrop_copier: BackdropCopier::default(),
            scene_depths: SceneDepthCache::default(),
            stencil_mask_reset: StencilMaskReset::default(),
            asset_epoch: 0,
        };
        resources.set_capabilities(capabilities);
        resources
    }

    pub fn set_capabilities(&mut self, capabilities: Capabilities) {
        self.capabilities = capabilities;
        self.textures.capabilities = capabilities;
        if !capabilities.allows_fast_path(FastPath::ProgramCache) {
            self.programs.close_store();
        }
    }

    pub fn set_raw_gl(&mut self, raw_gl: Rc<RawGl>) {
        let is_context_shared = self.texture_units.is_context_shared.get();
        self.texture_units = TextureUnits::new(&self.context, &raw_gl);
        self.texture_units.is_context_shared.set(is_context_shared);
        self.textures.raw_gl = raw_gl.clone();
        self.raw_gl = raw_gl;
    }

    pub fn set_profiling(&mut self, is_enabled: bool) {
        if is_enabled != self.profiler.is_some() {
            self.profiler = is_enabled.then(|| GpuProfiler::new(self.context.clone(), self.raw_gl.clone()));
        }
    }

    pub fn compile_program(&mut self, program: &Arc<Program>, may_defer: bool) -> CompileStatus {
        let may_defer = may_defer && self.capabilities.allows_fast_path(FastPath::BackgroundCompilation);
        if let Some(missing) = (program.features - self.capabilities.shader_features).find_latest() {
            let program = program.name.clone();
            let error = GraphicsError::MissingFeature {
                program,
                feature: missing.description,
                version: missing.opengl_version,
            };
            return CompileStatus::Failed(error.into());
        }
        if program.is_compute() {
            return self.compute_programs.compile_program(&self.context, program);
        }
        self.programs.compile_program(&self.context, &self.raw_gl, program, may_defer)
    }

    /// Frees the copies of dropped assets, and moves the frame's counters into `stats`.
    pub fn end_frame(&mut self, stats: &mut Stats) {
        self.texture_units.release();
        self.framebuffers.evict_idle();
        self.backdrop_copier.evict_idle();
        self.scene_depths.evict_idle();
        let asset_epoch = asset::get_epoch();
        if self.asset_epoch != asset_epoch {
            self.asset_epoch = asset_epoch;
            self.programs.evict_dropped();
            self.compute_programs.evict_dropped();
            self.shader_buffers.evict_dropped();
            self.meshes.evict_dropped();
            self.commands.evict_dropped();
            self.textures.evict_dropped();
            self.float_buffers.evict_dropped();
            self.integer_buffers.evict_dropped();
            self.targets.evict_dropped();
            self.reversed_depths.evict_dropped();
        }
        self.meshes.release_memory(&self.context);
        let upload_counters = [
            &mut self.commands.uploaded_bytes,
            &mut self.shader_buffers.uploaded_bytes,
            &mut self.meshes.uploaded_bytes,
            &mut self.textures.uploaded_bytes,
            &mut self.float_buffers.uploaded_bytes,
            &mut self.integer_buffers.uploaded_bytes,
        ];
        stats.bytes_uploaded = upload_counters.into_iter().map(std::mem::take).sum();
        if let Some(profiler) = &mut self.profiler {
            profiler.end_frame();
            for pass_time in stats.times.passes_mut() {
                pass_time.gpu_time = profiler.get_pass_time(pass_time.pass);
            }
        }
        stats.programs_compiled = std::mem::take(&mut self.programs.compiled_count)
            + std::mem::take(&mut self.compute_programs.compiled_count);
        stats.gpu_objects = self.programs.count_objects()
            + self.compute_programs.count_objects()
            + self.shader_buffers.count_objects()
            + self.meshes.count_objects()
            + self.textures.count_objects()
            + self.float_buffers.count_objects()
            + self.integer_buffers.count_objects()
            + self.backdrop_copier.count_objects()
            + self.scene_depths.count_objects()
            + self.reversed_depths.count_objects()
            + self.targets.count_objects();
    }
}
