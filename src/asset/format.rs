//! Texel formats.

/// The width and height of a compressed block, in texels.
pub(crate) const BLOCK_SIZE: u32 = 4;

/// The storage format of a texture. Channels that a format lacks are sampled as 0, and alpha as 1.
///
/// A block-compressed (`Bc`) format stores 4x4 texels together, with the blocks and their rows bottom first. It stays
/// compressed on the GPU if the driver has the format. An sRGB format is decoded to linear before it is filtered, in any
/// shader. An integer format is never filtered. None of these can be a render target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Four bytes, read as 0 to 1.
    Rgba8,
    /// Four `u16`, read as 0 to 1.
    Rgba16,
    /// Four half floats on the GPU. Texel data is supplied as `f32`.
    Rgba16F,
    /// Four floats.
    Rgba32F,
    /// The depth buffer of a render target, sampled in the red channel.
    Depth,
    /// [`Rgba8`](Self::Rgba8) with sRGB-encoded colour.
    Srgba8,
    /// One byte, read as 0 to 1.
    R8,
    /// Two bytes, read as 0 to 1.
    Rg8,
    /// One `u16`, read as 0 to 1.
    R16,
    /// Two `u16`, read as 0 to 1.
    Rg16,
    /// One float.
    R32F,
    /// Two floats.
    Rg32F,
    /// One `u8`, read as an integer by a `usampler`.
    R8U,
    /// Four `u8`, read as integers by a `usampler`.
    Rgba8U,
    /// One `u16`, read as an integer by a `usampler`.
    R16U,
    /// One `u32`, for a `usampler`.
    R32U,
    /// Two `u32`, for a `usampler`.
    Rg32U,
    /// Four `u32`, for a `usampler`.
    Rgba32U,
    /// One `i32`, for an `isampler`.
    R32I,
    /// Two `i32`, for an `isampler`.
    Rg32I,
    /// Four `i32`, for an `isampler`.
    Rgba32I,
    /// Colour with 1-bit alpha, in 8 bytes a block. Also called DXT1.
    Bc1,
    /// [`Bc1`](Self::Bc1) with sRGB-encoded colour.
    Bc1Srgb,
    /// Colour with 4-bit alpha, in 16 bytes a block. Also called DXT3.
    Bc2,
    /// [`Bc2`](Self::Bc2) with sRGB-encoded colour.
    Bc2Srgb,
    /// Colour with interpolated alpha, in 16 bytes a block. Also called DXT5.
    Bc3,
    /// [`Bc3`](Self::Bc3) with sRGB-encoded colour.
    Bc3Srgb,
    /// One channel from 0 to 1, in 8 bytes a block.
    Bc4,
    /// One channel from -1 to 1, in 8 bytes a block.
    Bc4Signed,
    /// Two channels from 0 to 1, in 16 bytes a block.
    Bc5,
    /// Two channels from -1 to 1, in 16 bytes a block.
    Bc5Signed,
    /// Three non-negative half floats, in 16 bytes a block.
    Bc6h,
    /// Three half floats, in 16 bytes a block.
    Bc6hSigned,
    /// Colour and alpha at high quality, in 16 bytes a block.
    Bc7,
    /// [`Bc7`](Self::Bc7) with sRGB-encoded colour.
    Bc7Srgb,
}

/// The scalar type that a shader reads from a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SampleType {
    Float,
    Int,
    Uint,
}

impl SampleType {
    /// The adjective for values of this type, for messages.
    pub const fn get_description(self) -> &'static str {
        match self {
            Self::Float => "floating-point",
            Self::Int => "signed integer",
            Self::Uint => "unsigned integer",
        }
    }
}

/// The type of one channel in uncompressed texel data. An integer format has the component of the same size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Component {
    U8 = 1,
    U16 = 2,
    F32 = 4,
}

impl Component {
    pub const fn byte_count(self) -> usize {
        self as usize
    }

    /// The bytes of the value that is sampled as 1.
    pub const fn encode_one(self) -> &'static [u8] {
        match self {
            Self::U8 => &[0xff],
            Self::U16 => &[0xff; 2],
            Self::F32 => const { &1.0_f32.to_ne_bytes() },
        }
    }
}

/// Each format that has an sRGB counterpart, with that counterpart.
const SRGB_PAIRS: [(Format, Format); 5] = [
    (Format::Rgba8, Format::Srgba8),
    (Format::Bc1, Format::Bc1Srgb),
    (Format::Bc2, Format::Bc2Srgb),
    (Format::Bc3, Format::Bc3Srgb),
    (Format::Bc7, Format::Bc7Srgb),
];

/// The formats that an image can have, each with its GLSL layout qualifier.
const IMAGE_FORMATS: [(Format, &str); 19] = [
    (Format::R8, "r8"),
    (Format::Rg8, "rg8"),
    (Format::Rgba8, "rgba8"),
    (Format::R16, "r16"),
    (Format::Rg16, "rg16"),
    (Format::Rgba16, "rgba16"),
    (Format::Rgba16F, "rgba16f"),
    (Format::R32F, "r32f"),
    (Format::Rg32F, "rg32f"),
    (Format::Rgba32F, "rgba32f"),
    (Format::R8U, "r8ui"),
    (Format::Rgba8U, "rgba8ui"),
    (Format::R16U, "r16ui"),
    (Format::R32U, "r32ui"),
    (Format::Rg32U, "rg32ui"),
    (Format::Rgba32U, "rgba32ui"),
    (Format::R32I, "r32i"),
    (Format::Rg32I, "rg32i"),
    (Format::Rgba32I, "rgba32i"),
];

impl Format {
    /// The size in bytes of one texel in [`TextureData::levels`](super::TextureData::levels), or 0 if the format is
    /// compressed.
    pub const fn bytes_per_texel(self) -> usize {
        if self.is_compressed() { 0 } else { self.channel_count() * self.component().byte_count() }
    }

    /// The size in bytes of a mip level whose width, height and page count are `size`. It saturates at `u64::MAX`.
    pub fn compute_byte_count(self, size: [u32; 3]) -> u64 {
        let [width, height, page_count] = size;
        let factors = match self.bytes_per_block() {
            Some(block_bytes) => [width.div_ceil(BLOCK_SIZE), height.div_ceil(BLOCK_SIZE), block_bytes as u32],
            None => [width, height, self.bytes_per_texel() as u32],
        };
        factors.into_iter().fold(page_count.into(), |product, factor| product.saturating_mul(factor.into()))
    }

    /// Whether the format is block-compressed.
    pub const fn is_compressed(self) -> bool {
        self.bytes_per_block().is_some()
    }

    /// Whether sampling decodes the colour from sRGB to linear.
    pub(crate) fn is_srgb(self) -> bool {
        self != self.without_srgb()
    }

    /// Returns the sRGB format with the same texel data, if there is one.
    pub fn to_srgb(self) -> Option<Self> {
        SRGB_PAIRS.into_iter().find(|&(plain, _)| plain == self.without_srgb()).map(|(_, srgb)| srgb)
    }

    /// Returns the format with the same texel data that is sampled without decoding.
    pub(crate) fn without_srgb(self) -> Self {
        SRGB_PAIRS.into_iter().find(|&(_, srgb)| srgb == self).map_or(self, |(plain, _)| plain)
    }

    /// Whether the colour values are not limited to 0 to 1. They are then linear.
    pub(crate) fn is_float(self) -> bool {
        self != Self::Depth && self.component() == Component::F32 && !self.is_integer()
    }

    /// Whether a shader reads integers from it.
    pub(crate) fn is_integer(self) -> bool {
        self.sample_type() != SampleType::Float
    }

    pub(crate) const fn sample_type(self) -> SampleType {
        match self {
            Self::R8U | Self::Rgba8U | Self::R16U | Self::R32U | Self::Rg32U | Self::Rgba32U => SampleType::Uint,
            Self::R32I | Self::Rg32I | Self::Rgba32I => SampleType::Int,
            _ => SampleType::Float,
        }
    }

    /// The formats that an image can have, each with its GLSL layout qualifier.
    pub(crate) fn iter_image_formats() -> impl Iterator<Item = (Self, &'static str)> {
        IMAGE_FORMATS.into_iter()
    }

    /// The GLSL layout qualifier of an image in this format, if an image can have it.
    pub(crate) fn get_image_qualifier(self) -> Option<&'static str> {
        Self::iter_image_formats().find(|&(format, _)| format == self).map(|(_, qualifier)| qualifier)
    }

    /// The size in bytes of one texel on the GPU, if an image can have this format.
    pub(crate) fn get_image_texel_size(self) -> Option<usize> {
        self.get_image_qualifier().map(|_| if self == Self::Rgba16F { 8 } else { self.bytes_per_texel() })
    }

    pub(crate) const fn bytes_per_block(self) -> Option<usize> {
        match self {
            Self::Bc1 | Self::Bc1Srgb | Self::Bc4 | Self::Bc4Signed => Some(8),
            Self::Bc2 | Self::Bc2Srgb | Self::Bc3 | Self::Bc3Srgb | Self::Bc5 | Self::Bc5Signed => Some(16),
            Self::Bc6h | Self::Bc6hSigned | Self::Bc7 | Self::Bc7Srgb => Some(16),
            _ => None,
        }
    }

    /// Returns the uncompressed format that is sampled with the same values.
    pub(crate) const fn to_uncompressed(self) -> Self {
        match self {
            Self::Bc1 | Self::Bc2 | Self::Bc3 | Self::Bc7 => Self::Rgba8,
            Self::Bc1Srgb | Self::Bc2Srgb | Self::Bc3Srgb | Self::Bc7Srgb => Self::Srgba8,
            Self::Bc4 => Self::R8,
            Self::Bc5 => Self::Rg8,
            Self::Bc4Signed => Self::R32F,
            Self::Bc5Signed => Self::Rg32F,
            Self::Bc6h | Self::Bc6hSigned => Self::Rgba16F,
            _ => self,
        }
    }

    /// The number of channels in uncompressed data: 1, 2 or 4.
    pub(crate) const fn channel_count(self) -> usize {
        match self.to_uncompressed() {
            Self::R8 | Self::R16 | Self::R32F | Self::Depth => 1,
            Self::R8U | Self::R16U | Self::R32U | Self::R32I => 1,
            Self::Rg8 | Self::Rg16 | Self::Rg32F | Self::Rg32U | Self::Rg32I => 2,
            _ => 4,
        }
    }

    pub(crate) const fn component(self) -> Component {
        match self.to_uncompressed() {
            Self::R8 | Self::Rg8 | Self::Rgba8 | Self::Srgba8 | Self::R8U | Self::Rgba8U => Component::U8,
            Self::R16 | Self::Rg16 | Self::Rgba16 | Self::R16U => Component::U16,
            _ => Component::F32,
        }
    }

    /// Returns the uncompressed format with `channel_count` channels, rounded up to 1, 2 or 4.
    pub(crate) const fn from_channels(channel_count: usize, component: Component) -> Self {
        let [one, two, four] = match component {
            Component::U8 => [Self::R8, Self::Rg8, Self::Rgba8],
            Component::U16 => [Self::R16, Self::Rg16, Self::Rgba16],
            Component::F32 => [Self::R32F, Self::Rg32F, Self::Rgba32F],
        };
        match channel_count {
            1 => one,
            2 => two,
            _ => four,
        }
    }
}
