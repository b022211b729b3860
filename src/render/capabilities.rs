//! What a device can do, as plain data. Only `gpu` queries the driver; everything above it reads these values.

use super::fast_path::FastPath;
use crate::asset::Format;
use crate::interface::{ShaderFeatures, ShaderTarget};

/// The limits and optional features of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Capabilities {
    /// What generated GLSL may assume. It is part of every program key.
    pub shader_target: ShaderTarget,
    pub shader_features: ShaderFeatures,
    /// The number of buffer texture texels that one draw can address: a power of two.
    pub buffer_page_length: usize,
    /// The largest width and height of a texture, in texels.
    pub max_texture_size: u32,
    /// The largest layer count of an array texture, and the largest extent of a 3D texture.
    pub max_texture_layers: u32,
    pub compression: CompressionSupport,
    /// Whether `Wrap::MirrorOnce` uses its extension where the driver has it.
    pub allows_mirror_once: bool,
    /// The largest number of colour attachments of one pass.
    pub max_color_attachments: u32,
    /// A bit for each [`FastPath`] that was switched off.
    pub disabled_path_mask: u32,
}

impl Capabilities {
    /// The buffer texture size that OpenGL 3.3 guarantees, in texels.
    pub const BASELINE_BUFFER_LENGTH: usize = 1 << 16;

    /// Removes every feature that OpenGL 3.3 core does not guarantee. Texture size limits stay, because
    /// they do not select a code path.
    pub fn restrict_to_baseline(self) -> Self {
        Self {
            shader_target: ShaderTarget::BASELINE,
            shader_features: ShaderFeatures::empty(),
            buffer_page_length: self.buffer_page_length.min(Self::BASELINE_BUFFER_LENGTH),
            compression: CompressionSupport { has_rgtc: self.compression.has_rgtc, ..CompressionSupport::default() },
            allows_mirror_once: false,
            ..self.without_fast_path(FastPath::WideLines)
        }
    }

    /// Switches `path` off, and removes the feature that it stands for.
    pub fn without_fast_path(mut self, path: FastPath) -> Self {
        self.disabled_path_mask |= path.to_mask_bit();
        let target = &mut self.shader_target;
        match path {
            FastPath::MultiDraw => target.supports_multi_draw = false,
            FastPath::ReversedDepth => target.supports_reversed_depth = false,
            FastPath::FlatVaryings => target.prefers_flat_varyings = false,
            FastPath::WideLines => (target.max_line_width, target.max_point_size) = (1, 1),
            FastPath::CompressedTextures => self.compression = CompressionSupport::default(),
            _ => {}
        }
        self
    }

    /// Whether `path` was not switched off.
    #[inline]
    pub fn allows_fast_path(&self, path: FastPath) -> bool {
        self.disabled_path_mask & path.to_mask_bit() == 0
    }
}

/// The block-compressed formats of a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CompressionSupport {
    /// BC1, BC2 and BC3.
    pub has_s3tc: bool,
    pub has_srgb_s3tc: bool,
    /// BC4 and BC5, which are part of OpenGL 3.3.
    pub has_rgtc: bool,
    /// BC6H and BC7.
    pub has_bptc: bool,
}

impl CompressionSupport {
    /// Whether `format` is a compressed format that the device can sample.
    pub fn supports_format(self, format: Format) -> bool {
        match format {
            Format::Bc1 | Format::Bc2 | Format::Bc3 => self.has_s3tc,
            Format::Bc1Srgb | Format::Bc2Srgb | Format::Bc3Srgb => self.has_srgb_s3tc,
            Format::Bc4 | Format::Bc4Signed | Format::Bc5 | Format::Bc5Signed => self.has_rgtc,
            Format::Bc6h | Format::Bc6hSigned | Format::Bc7 | Format::Bc7Srgb => self.has_bptc,
            _ => false,
        }
    }
}
