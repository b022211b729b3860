//! The public renderer: the frame renderer, and the OpenGL objects that it draws with.

use std::ffi::{CStr, c_void};
use std::rc::Rc;

use glium::Surface;
use glium::backend::{Context, Facade};
use glium::framebuffer::SimpleFrameBuffer;

use super::capabilities::{apply_environment, query_capabilities};
use super::device::{CanvasAttachments, GlDevice};
use super::error::create_operation_error;
use super::raw::RawGl;
use super::resources::GpuResources;
use super::{quirks, readback};
use crate::asset::Texture;
use crate::diagnostic::Result;
use crate::render::{Capabilities, CompileStatus, FastPath, FrameOptions, FrameRenderer, Stats};
use crate::scene::{FrameTime, NodeId, Scene};
use crate::shader::Shader;

/// Draws a [`Scene`] with a glium context. [`App`](crate::App) has one; create your own to draw inside your own event
/// loop, before or after your own glium calls.
pub struct Renderer {
    /// Whether nodes share draw calls. If false, each is drawn separately, which is slow and serves as a reference.
    pub batching: bool,
    /// As [`Settings::occlusion_culling`](crate::Settings::occlusion_culling).
    pub occlusion_culling: bool,
    /// As [`Settings::profiling`](crate::Settings::profiling).
    pub profiling: bool,
    /// Whether new nodes may be left out of a frame while their program compiles or their assets wait for upload. It is
    /// off by default.
    pub deferred_loading: bool,
    frame_renderer: FrameRenderer,
    pub(super) resources: GpuResources,
    stats: Stats,
}

impl Renderer {
    /// Creates a renderer for this context.
    ///
    /// # Errors
    /// If the context is not one of EGL, GLX, WGL or CGL, is older than OpenGL 3.3 or lacks `GL_ARB_texture_storage`, or
    /// if `AILURUS_DISABLE` has a name that is not a [`FastPath`].
    pub fn new(facade: &impl Facade) -> Result<Self> {
        let context = facade.get_context();
        let renderer = Self::from_functions(context.clone(), RawGl::load_from_system(context)?)?;
        renderer.resources.texture_units.is_context_shared.set(true);
        Ok(renderer)
    }

    pub(super) fn from_functions(context: Rc<Context>, raw_gl: RawGl) -> Result<Self> {
        let mut capabilities = apply_environment(query_capabilities(&context)?)?;
        if capabilities.allows_fast_path(FastPath::WideLines) {
            let target = &mut capabilities.shader_target;
            [target.max_line_width, target.max_point_size] = raw_gl.query_max_thicknesses(&context);
        }
        Ok(Self {
            batching: true,
            occlusion_culling: true,
            profiling: false,
            deferred_loading: false,
            frame_renderer: FrameRenderer::new(capabilities),
            resources: GpuResources::new(context, raw_gl.into(), capabilities),
            stats: Stats::default(),
        })
    }

    /// Makes the renderer's direct OpenGL calls, such as those for border colours, through the functions of `lookup`
    /// instead of those of the system's library. A `lookup` that finds none is ignored.
    ///
    /// # Safety
    /// `lookup` must return null or the OpenGL function of that name for this renderer's context, as glutin's
    /// `get_proc_address` does.
    #[expect(unsafe_code, reason = "the caller vouches for function pointers")]
    pub unsafe fn enable_border_colors(&mut self, lookup: impl Fn(&CStr) -> *const c_void) {
        // SAFETY: the contract is the same.
        if let Ok(raw_gl) = unsafe { RawGl::load(&self.resources.context, lookup) } {
            self.resources.set_raw_gl(raw_gl.into());
        }
    }

    /// Uses only what OpenGL 3.3 guarantees from the next frame on. It is for tests.
    #[doc(hidden)]
    pub fn restrict_to_baseline(&mut self) {
        self.set_capabilities(self.resources.capabilities.restrict_to_baseline());
    }

    /// Behaves like a driver whose buffer textures hold only `max_length` texels. It is for tests.
    #[doc(hidden)]
    pub fn limit_instance_page_length(&mut self, max_length: u16) {
        let buffer_page_length = quirks::compute_buffer_page_length(max_length.into());
        self.set_capabilities(Capabilities { buffer_page_length, ..self.resources.capabilities });
    }

    pub(super) fn set_capabilities(&mut self, capabilities: Capabilities) {
        self.resources.set_capabilities(capabilities);
        self.frame_renderer = FrameRenderer::new(capabilities);
    }

    fn allows_fast_path(&self, path: FastPath) -> bool {
        self.resources.capabilities.allows_fast_path(path)
    }

    /// Discards everything cached about the scene, so that the next frame starts from scratch. It is for tests.
    #[doc(hidden)]
    pub fn invalidate_scene(&mut self) {
        self.frame_renderer.invalidate_scene();
    }

    /// Runs the scene's passes. Those without a target draw to `surface`, which needs a depth buffer, and a
    /// stencil buffer if a node has [`set_stencil`](crate::state::SetState::set_stencil).
    ///
    /// # Errors
    /// The frame's first error, such as a missing shader input. Each error is also logged once. The affected nodes are
    /// drawn in magenta, and all others as usual.
    pub fn draw(&mut self, scene: &mut Scene, surface: &mut impl Surface, time: FrameTime) -> Result<()> {
        self.draw_to_surface(scene, surface, time, None)
    }

    /// Like [`draw`](Self::draw). `canvas` has the attachments of `surface`, if that is a canvas.
    pub(super) fn draw_to_surface(
        &mut self,
        scene: &mut Scene,
        surface: &mut impl Surface,
        time: FrameTime,
        canvas: Option<CanvasAttachments<'_>>,
    ) -> Result<()> {
        let options = FrameOptions {
            is_batching_enabled: self.batching && self.allows_fast_path(FastPath::Batching),
            is_occlusion_culling_enabled: self.occlusion_culling && self.allows_fast_path(FastPath::OcclusionCulling),
            allows_incomplete_frame: self.deferred_loading,
        };
        self.resources.set_profiling(self.profiling);
        let allows_direct_draws = options.is_batching_enabled && self.allows_fast_path(FastPath::DirectDraws);
        let mut device = GlDevice::new(&mut self.resources, surface, canvas);
        device.allows_direct_draws = allows_direct_draws;
        let result = self.frame_renderer.render_frame(scene, &mut device, time, options);
        self.stats = self.frame_renderer.stats();
        self.resources.end_frame(&mut self.stats);
        result
    }

    /// Compiles the programs and uploads the meshes and textures of the subtree at `node`, as
    /// [`App::prepare_scene`](crate::App::prepare_scene) does.
    ///
    /// # Errors
    /// If `node` was removed, or with the first error that drawing the subtree would give.
    pub fn prepare_scene(&mut self, scene: &mut Scene, node: NodeId) -> Result<()> {
        let is_batching_enabled = self.batching && self.allows_fast_path(FastPath::Batching);
        self.run_outside_frame(|frame_renderer, device| {
            frame_renderer.prepare_subtree(scene, node, device, is_batching_enabled)
        })
    }

    /// Calls `action` with a device that has no usable window.
    pub(super) fn run_outside_frame(
        &mut self,
        action: impl FnOnce(&mut FrameRenderer, &mut GlDevice<'_, SimpleFrameBuffer<'_>>) -> Result<()>,
    ) -> Result<()> {
        let unused_window = glium::Texture2d::empty(&self.resources.context, 1, 1)
            .map_err(|cause| create_operation_error("create a texture", cause))?;
        let mut surface = unused_window.as_surface();
        let result = action(&mut self.frame_renderer, &mut GlDevice::new(&mut self.resources, &mut surface, None));
        // The next frame's counters start at zero.
        self.resources.end_frame(&mut Stats::default());
        result
    }

    /// Compiles a screen effect's shader now, so that an invalid one never replaces a valid one.
    pub(crate) fn compile_effect_shader(&mut self, shader: &Shader, is_batching_enabled: bool) -> Result<()> {
        let is_batching_enabled = is_batching_enabled && self.allows_fast_path(FastPath::Batching);
        let program = self.frame_renderer.link_card_program(shader, is_batching_enabled)?;
        match self.resources.compile_program(&program, false) {
            CompileStatus::Failed(error) => Err(error),
            CompileStatus::Ready | CompileStatus::Pending => Ok(()),
        }
    }

    #[cfg(feature = "gui")]
    pub(crate) fn collect_shadow_tiles(&self) -> Vec<crate::render::ShadowTile> {
        self.frame_renderer.collect_shadow_tiles()
    }

    /// Compiles `shader` with the driver, without drawing it. This finds the type errors of GLSL.
    ///
    /// # Errors
    /// If the driver rejects the shader.
    pub fn check_shader(&mut self, shader: &Shader) -> Result<()> {
        self.compile_effect_shader(shader, self.batching)
    }

    /// The cost of the last frame.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// The driver's name for the device.
    pub fn device_name(&self) -> &str {
        self.resources.context.get_opengl_renderer_string()
    }

    /// Whether shaders can have a geometry stage. OpenGL 3.3 has them, so this is true on every supported driver.
    pub fn supports_geometry_stages(&self) -> bool {
        glium::program::is_geometry_shader_supported(&*self.resources.context)
    }

    /// Whether distinct meshes share a draw call, which needs OpenGL 4.3 or `GL_ARB_multi_draw_indirect`.
    pub fn supports_multi_draw(&self) -> bool {
        self.resources.capabilities.shader_target.supports_multi_draw
    }

    /// Whether targets and an [`App`](crate::App)'s window use reversed depth, with which distant surfaces do not z-fight.
    pub fn supports_reversed_depth(&self) -> bool {
        self.resources.capabilities.shader_target.supports_reversed_depth
    }

    /// Reads one page of a texture back, top row first: 8-bit if the texture is, and otherwise as floats. Depth is grey.
    ///
    /// # Errors
    /// If the texture has no such page, or exceeds the driver's limits.
    pub fn read_texture(&mut self, texture: &Texture, page: u32) -> Result<image::DynamicImage> {
        readback::read_texture(&mut self.resources, texture, page)
    }
}

/// Lets you create your own glium objects in the renderer's context.
impl Facade for Renderer {
    fn get_context(&self) -> &Rc<Context> {
        self.resources.texture_units.is_context_shared.set(true);
        &self.resources.context
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("device", &self.device_name()).finish_non_exhaustive()
    }
}
