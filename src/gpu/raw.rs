//! Direct OpenGL calls, for what glium lacks or does slowly. Each restores the state that glium caches.

#![expect(unsafe_code, reason = "OpenGL functions are unsafe")]

mod compile;
mod compressed;
mod draws;
mod images;
mod profiler;
mod samplers;
mod system_loader;
mod texels;
mod texture_units;
mod uniforms;

use std::cell::RefCell;
use std::ffi::{CStr, c_void};

use glium::CapabilitiesSource;
use glium::backend::Context;
use glow::HasContext;

pub(super) use self::compile::BackgroundCompilation;
pub(super) use self::draws::IndexFormat;
pub(super) use self::images::{BufferTexture, ImageUnit};
pub(super) use self::profiler::{GpuProfiler, ObjectType};
use self::system_loader::SystemLoader;
pub(super) use self::texture_units::{SampledTexture, TextureUnits, UnitMapping};
use super::error::create_operation_error;
use crate::asset::TextureKind;
use crate::diagnostic::Result;

type MultiDrawElementsIndirect =
    unsafe extern "system" fn(mode: u32, index_type: u32, byte_offset: usize, draw_count: i32, stride: i32);

/// The function pointers of one context.
pub(super) struct RawGl {
    functions: glow::Context,
    /// glow lacks it.
    multi_draw_elements_indirect: Option<MultiDrawElementsIndirect>,
    /// A scratch buffer.
    matrix_components: RefCell<Vec<f32>>,
}

/// Returns the bind target of `kind`, and the name that queries its current binding.
fn get_texture_target(kind: TextureKind) -> (u32, u32) {
    match kind {
        TextureKind::D2 => (glow::TEXTURE_2D, glow::TEXTURE_BINDING_2D),
        TextureKind::Array => (glow::TEXTURE_2D_ARRAY, glow::TEXTURE_BINDING_2D_ARRAY),
        TextureKind::D3 => (glow::TEXTURE_3D, glow::TEXTURE_BINDING_3D),
        TextureKind::Cube => (glow::TEXTURE_CUBE_MAP, glow::TEXTURE_BINDING_CUBE_MAP),
    }
}

impl RawGl {
    /// Fails if `get_proc_address` finds no functions.
    ///
    /// # Safety
    /// `get_proc_address` must return null or the OpenGL function of that name for `context`.
    pub unsafe fn load(context: &Context, get_proc_address: impl Fn(&CStr) -> *const c_void) -> Result<Self> {
        if get_proc_address(c"glGetString").is_null() {
            let cause = "the context is not one of EGL, GLX, WGL or CGL";
            return Err(create_operation_error("load the OpenGL functions", cause));
        }
        // SAFETY: the caller vouches for the pointers. Loading only queries the context, which is made current for it.
        let functions =
            unsafe { context.exec_in_context(|| glow::Context::from_loader_function_cstr(&get_proc_address)) };
        // glium enables this only if the driver lists it as an extension, which Apple's does not.
        // SAFETY: it is part of OpenGL 3.2, and glium does not cache it.
        unsafe { context.exec_in_context(|| functions.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS)) };
        // SAFETY: this is the function's signature, and null becomes `None`. WGL needs the context to be current.
        let multi_draw_elements_indirect = unsafe {
            context.exec_in_context(|| {
                let address = get_proc_address(c"glMultiDrawElementsIndirect");
                std::mem::transmute::<*const c_void, Option<MultiDrawElementsIndirect>>(address)
            })
        };
        Ok(Self { functions, multi_draw_elements_indirect, matrix_components: RefCell::default() })
    }

    /// Loads the functions from the system's library. Fails unless `context` is one of EGL, GLX, WGL or CGL.
    pub fn load_from_system(context: &Context) -> Result<Self> {
        // SAFETY: the loader is that of the current context, which glium makes `context` for both steps.
        unsafe {
            let loader = context.exec_in_context(SystemLoader::find_current);
            Self::load(context, |name| loader.map_or(std::ptr::null(), |loader| loader.load_function(name)))
        }
    }

    /// The largest line width and point size that the driver rasterises, with and without multisampling.
    pub fn query_max_thicknesses(&self, context: &Context) -> [u32; 2] {
        let query_maximum = |name| {
            let mut range = [1.0; 2];
            // SAFETY: each of these names has two values.
            unsafe { context.exec_in_context(|| self.functions.get_parameter_f32_slice(name, &mut range)) };
            (range[1] as u32).max(1)
        };
        let max_line_width = match context.get_capabilities().forward_compatible {
            true => 1,
            false => query_maximum(glow::ALIASED_LINE_WIDTH_RANGE).min(query_maximum(glow::SMOOTH_LINE_WIDTH_RANGE)),
        };
        [max_line_width, query_maximum(glow::POINT_SIZE_RANGE)]
    }

    /// The formats of program binaries that the driver loads. To try another is an OpenGL error. The driver must
    /// support program binaries.
    pub fn query_binary_formats(&self, context: &Context) -> Vec<i32> {
        let gl = &self.functions;
        // SAFETY: the slice has space for every format.
        unsafe {
            context.exec_in_context(|| {
                let mut formats = vec![0; gl.get_parameter_i32(glow::NUM_PROGRAM_BINARY_FORMATS) as usize];
                if !formats.is_empty() {
                    gl.get_parameter_i32_slice(glow::PROGRAM_BINARY_FORMATS, &mut formats);
                }
                formats
            })
        }
    }

    pub fn supports_mirror_once(&self) -> bool {
        self.functions.supported_extensions().contains("GL_EXT_texture_mirror_clamp")
    }
}
