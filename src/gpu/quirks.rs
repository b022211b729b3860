//! Workarounds for glium and for particular drivers. Nothing else inspects the driver's name.

use glium::backend::Context;
use glium::buffer::Buffer;
use glium::program::Binary;
use glium::{Api, CapabilitiesSource, Version};

use crate::diagnostic::{GraphicsError, Result};
use crate::interface::{ShaderTarget, Stage};

/// Returns the shader target for the driver with this `GL_RENDERER` string.
pub(super) fn select_shader_target(renderer_name: &str) -> ShaderTarget {
    if renderer_name.starts_with("llvmpipe") {
        ShaderTarget { prefers_flat_varyings: true, max_varying_vectors: 30, ..ShaderTarget::BASELINE }
    } else {
        ShaderTarget::BASELINE
    }
}

/// Whether the driver compiles the GLSL version of each feature that it lists as an extension. Mesa reports its highest
/// OpenGL version whichever was requested, and compiles nothing above that.
pub(super) fn accepts_later_glsl_versions(context: &Context) -> bool {
    !context.get_opengl_version_string().contains("Mesa")
}

/// Returns the power-of-two page length for a driver whose buffer textures hold `max_length` texels. It is at most
/// half of that, because softpipe misreads the upper half of the range that it reports.
pub(super) fn compute_buffer_page_length(max_length: usize) -> usize {
    1 << (max_length / 2).clamp(1 << 6, 1 << 26).ilog2()
}

/// Returns the name of the function to load when glium requests `name`.
///
/// glium creates multisampled textures with a function of OpenGL 4.3, even on macOS, which stops at 4.1. The substitute
/// is from 3.2 and has the same signature. Renderbuffers need neither, but glium cannot draw to several at once.
pub(super) fn substitute_function_name(name: &str) -> &str {
    if name == "glTexStorage2DMultisample" { "glTexImage2DMultisample" } else { name }
}

/// Whether glium can create multisampled textures. Only contexts that this crate created load their functions through
/// [`substitute_function_name`]; every driver but Apple's exposes the original.
pub(super) fn supports_multisampled_textures(is_own_context: bool) -> bool {
    is_own_context || !cfg!(target_vendor = "apple")
}

/// Fails if glium's framebuffers without a colour attachment are incomplete. Contexts that this crate created correct them.
pub(super) fn check_depth_only_support(context: &Context, is_own_context: bool) -> Result<()> {
    let is_supported = is_own_context
        || context.get_extensions().gl_arb_es2_compatibility
        || *context.get_opengl_version() >= Version(Api::Gl, 4, 1);
    if is_supported { Ok(()) } else { Err(GraphicsError::MissingExtension { name: "GL_ARB_ES2_compatibility" }.into()) }
}

/// Converts a binary from the driver to one that glium loads, which starts with a byte of flags for the optional stages.
pub(super) fn add_glium_binary_header(binary: glow::ProgramBinary, has_stage: impl Fn(Stage) -> bool) -> Binary {
    let stage_flags = [(Stage::TessEvaluation, 0b001), (Stage::TessControl, 0b010), (Stage::Geometry, 0b100)];
    let flags: u8 = stage_flags.into_iter().filter(|&(stage, _)| has_stage(stage)).map(|(_, flag)| flag).sum();
    Binary { format: binary.format, content: [&[flags][..], &binary.buffer].concat() }
}

/// Must precede a copy between these buffers. Without direct state access, glium may find `source` bound to
/// `GL_COPY_WRITE_BUFFER`, bind `destination` there, and copy that onto itself. An empty copy does this harmlessly, and
/// leaves bindings with which the next copy is right.
pub(super) fn prepare_buffer_copy<T: Copy>(source: &Buffer<[T]>, destination: &Buffer<[T]>) {
    let context = source.get_context();
    let has_direct_state_access =
        context.get_extensions().gl_arb_direct_state_access || *context.get_opengl_version() >= Version(Api::Gl, 4, 5);
    if !has_direct_state_access && let Some((source, destination)) = source.slice(0..0).zip(destination.slice(0..0)) {
        _ = source.copy_to(destination);
    }
}

/// Must come between generating mipmaps and blitting from them. Mesa 22's llvmpipe sometimes copies a level before its
/// rasteriser threads have written it.
pub(super) fn wait_for_generated_mipmaps(context: &Context) {
    if context.get_opengl_renderer_string().starts_with("llvmpipe") {
        context.finish();
    }
}
