//! Queries the driver's limits and features.

use glium::backend::Context;
use glium::{Api, CapabilitiesSource, Version};

use super::quirks;
use crate::diagnostic::{Error, GraphicsError, Result};
use crate::interface::names::COLOR_OUTPUTS;
use crate::interface::{ShaderFeatures, ShaderTarget};
use crate::render::{Capabilities, CompressionSupport};

/// OpenGL 3.3 guarantees 256 layers, but no driver of that version supports fewer than this.
const MAX_TEXTURE_LAYERS: u32 = 2048;

/// If this variable is set, every renderer uses only what OpenGL 3.3 guarantees.
const BASELINE_VARIABLE: &str = "AILURUS_BASELINE";
/// The names of the fast paths that every renderer switches off, separated by commas.
const DISABLE_VARIABLE: &str = "AILURUS_DISABLE";

/// Removes what the environment variables switch off.
pub(super) fn apply_environment(mut capabilities: Capabilities) -> Result<Capabilities> {
    if std::env::var_os(BASELINE_VARIABLE).is_some() {
        capabilities = capabilities.restrict_to_baseline();
    }
    let names = std::env::var_os(DISABLE_VARIABLE).unwrap_or_default();
    for name in names.to_string_lossy().split([',', ' ']).filter(|name| !name.is_empty()) {
        let path = name.parse().map_err(|cause| Error::Invalid(format!("{DISABLE_VARIABLE}: {cause}")))?;
        capabilities = capabilities.without_fast_path(path);
    }
    Ok(capabilities)
}

/// # Errors
/// If the context is older than OpenGL 3.3, or lacks `GL_ARB_texture_storage`.
pub(super) fn query_capabilities(context: &Context) -> Result<Capabilities> {
    let version = *context.get_opengl_version();
    if !matches!(version, Version(Api::Gl, major, minor) if (major, minor) >= (3, 3)) {
        return Err(GraphicsError::UnsupportedVersion { actual: context.get_opengl_version_string().into() }.into());
    }
    // Without it, glium allocates neither the mip levels of a texture nor the faces of a cube map.
    if !context.get_extensions().gl_arb_texture_storage && version < Version(Api::Gl, 4, 2) {
        return Err(GraphicsError::MissingExtension { name: "GL_ARB_texture_storage" }.into());
    }
    let limits = context.get_capabilities();
    let max_buffer_length = limits
        .max_texture_buffer_size
        .map_or(Capabilities::BASELINE_BUFFER_LENGTH, |size| size.unsigned_abs() as usize);
    // Every driver with this extension also has `GL_ARB_base_instance`, which glium does not report.
    let supports_multi_draw = context.get_extensions().gl_arb_multi_draw_indirect || version >= Version(Api::Gl, 4, 3);
    let supports_reversed_depth = context.get_extensions().gl_arb_clip_control || version >= Version(Api::Gl, 4, 5);
    let shader_target = ShaderTarget {
        supports_multi_draw,
        supports_reversed_depth,
        ..quirks::select_shader_target(context.get_opengl_renderer_string())
    };
    Ok(Capabilities {
        shader_target,
        shader_features: query_shader_features(context),
        buffer_page_length: quirks::compute_buffer_page_length(max_buffer_length),
        max_texture_size: limits.max_texture_size.unsigned_abs(),
        max_texture_layers: MAX_TEXTURE_LAYERS,
        compression: query_compression_support(context),
        allows_mirror_once: true,
        max_color_attachments: limits.max_draw_buffers.unsigned_abs().min(COLOR_OUTPUTS.len() as u32),
        disabled_path_mask: 0,
    })
}

/// A driver may report the version that was requested, 3.3, and its later features only as extensions.
fn query_shader_features(context: &Context) -> ShaderFeatures {
    let extensions = context.get_extensions();
    let features = [
        (ShaderFeatures::TESSELLATION, 0, extensions.gl_arb_tessellation_shader),
        (ShaderFeatures::IMAGES, 2, extensions.gl_arb_shader_image_load_store),
        (ShaderFeatures::BUFFER_BLOCKS, 3, extensions.gl_arb_shader_storage_buffer_object),
        (ShaderFeatures::COMPUTE, 3, extensions.gl_arb_compute_shader),
    ];
    let supported = features.into_iter().filter(|&(_, minor_version, has_extension)| {
        (has_extension && quirks::accepts_later_glsl_versions(context))
            || *context.get_opengl_version() >= Version(Api::Gl, 4, minor_version)
    });
    supported.map(|(feature, ..)| feature).collect()
}

fn query_compression_support(context: &Context) -> CompressionSupport {
    let extensions = context.get_extensions();
    CompressionSupport {
        has_s3tc: extensions.gl_ext_texture_compression_s3tc,
        has_srgb_s3tc: extensions.gl_ext_texture_compression_s3tc && extensions.gl_ext_texture_srgb,
        has_rgtc: true,
        has_bptc: extensions.gl_arb_texture_compression_bptc || *context.get_opengl_version() >= Version(Api::Gl, 4, 2),
    }
}
