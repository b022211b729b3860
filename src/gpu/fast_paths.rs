//! Describes a renderer's driver, and reports and switches off its fast paths.

use glium::CapabilitiesSource;

use super::renderer::Renderer;
use super::targets::query_max_sample_count;
use crate::asset::Format;
use crate::render::{CompressionSupport, FastPath, FastPathStatus};

impl Renderer {
    /// Switches `path` off from the next frame on. Textures that are already resident keep their format.
    pub fn disable_fast_path(&mut self, path: FastPath) {
        self.set_capabilities(self.resources.capabilities.without_fast_path(path));
    }

    /// Whether this renderer may use `path`.
    pub fn get_fast_path_status(&self, path: FastPath) -> FastPathStatus {
        let capabilities = &self.resources.capabilities;
        let target = &capabilities.shader_target;
        let raw_gl = &self.resources.raw_gl;
        let is_available = match path {
            _ if !capabilities.allows_fast_path(path) => return FastPathStatus::Disabled,
            FastPath::Batching
            | FastPath::DirectDraws
            | FastPath::CompressedTextures
            | FastPath::TextureArrays
            | FastPath::OcclusionCulling
            | FastPath::ClusteredLights
            | FastPath::ShadowCache => true,
            FastPath::MultiDraw => target.supports_multi_draw,
            FastPath::ReversedDepth => target.supports_reversed_depth,
            FastPath::WideLines => target.max_line_width.max(target.max_point_size) > 1,
            FastPath::FlatVaryings => target.prefers_flat_varyings,
            FastPath::ProgramCache => {
                self.resources.programs.has_store() && !raw_gl.query_binary_formats(&self.resources.context).is_empty()
            }
            FastPath::BackgroundCompilation => raw_gl.supports_background_compilation(),
        };
        if is_available { FastPathStatus::Enabled } else { FastPathStatus::Unavailable }
    }

    /// The driver's identity and limits as pairs of a label and a value, for people to read.
    pub fn describe_driver(&self) -> Vec<(&'static str, String)> {
        let context = &self.resources.context;
        let limits = context.get_capabilities();
        let capabilities = &self.resources.capabilities;
        let target = &capabilities.shader_target;
        let join_present = |entries: &[(bool, &str)]| {
            let names: Vec<_> = entries.iter().filter(|(is_present, _)| *is_present).map(|(_, name)| *name).collect();
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        };
        let context_flags = [
            (limits.forward_compatible, "forward-compatible"),
            (limits.debug, "debug"),
            (limits.can_lose_context, "reset notification"),
        ];
        let CompressionSupport { has_s3tc, has_srgb_s3tc, has_rgtc, has_bptc } = capabilities.compression;
        let compressed_formats =
            [(has_s3tc, "BC1-BC3"), (has_srgb_s3tc, "sRGB BC1-BC3"), (has_rgtc, "BC4-BC5"), (has_bptc, "BC6H-BC7")];
        vec![
            ("device", limits.renderer.clone()),
            ("vendor", limits.vendor.clone()),
            ("OpenGL version", limits.version.clone()),
            ("context flags", join_present(&context_flags)),
            ("texture size", limits.max_texture_size.to_string()),
            ("texture units", limits.max_combined_texture_image_units.to_string()),
            ("buffer texture size", limits.max_texture_buffer_size.unwrap_or_default().to_string()),
            ("anisotropy", limits.max_texture_max_anisotropy.unwrap_or(1.0).to_string()),
            ("samples", query_max_sample_count(context, &[Format::Rgba8]).to_string()),
            ("colour attachments", capabilities.max_color_attachments.to_string()),
            ("line width", target.max_line_width.to_string()),
            ("point size", target.max_point_size.to_string()),
            ("compressed formats", join_present(&compressed_formats)),
        ]
    }
}
