//! Texture objects of every kind behind one type.

use std::any::Any;
use std::rc::Rc;

use glium::backend::Context;
use glium::texture::{
    CubeLayer, Cubemap, DepthCubemap, DepthFormat, DepthTexture2d, DepthTexture2dArray, DepthTexture2dMultisample,
    Dimensions, IntegralCubemap, IntegralTexture2d, IntegralTexture2dArray, IntegralTexture3d, MipmapsOption,
    SrgbCubemap, SrgbFormat, SrgbTexture2d, SrgbTexture2dArray, SrgbTexture3d, Texture2d, Texture2dArray,
    Texture2dMultisample, Texture3d, TextureAny, TextureAnyImage, UncompressedFloatFormat, UncompressedIntFormat,
    UncompressedUintFormat, UnsignedCubemap, UnsignedTexture2d, UnsignedTexture2dArray, UnsignedTexture3d,
};

use super::error::create_operation_error;
use crate::asset::{Format, SampleType, TextureKind};
use crate::diagnostic::Result;

pub(super) const DEPTH_FORMAT: DepthFormat = DepthFormat::I24;
const SRGB_FORMAT: SrgbFormat = SrgbFormat::U8U8U8U8;

/// glium has a separate type for each kind of texture.
macro_rules! define_texture_storage {
    ($($kind:ident),*) => {
        pub(super) enum TextureStorage {
            $($kind($kind),)*
            /// A depth buffer with stencil bits, seen as a depth texture.
            DepthStencil {
                depth_view: Box<Self>,
                #[expect(dead_code, reason = "it deletes the texture when it is dropped")]
                owner: Box<dyn Any>,
            },
        }

        impl TextureStorage {
            pub fn as_any(&self) -> &TextureAny {
                match self {
                    $(Self::$kind(texture) => texture,)*
                    Self::DepthStencil { depth_view, .. } => depth_view.as_any(),
                }
            }
        }
    };
}
define_texture_storage!(
    Texture2d,
    Texture2dArray,
    Texture3d,
    Cubemap,
    SrgbTexture2d,
    SrgbTexture2dArray,
    SrgbTexture3d,
    SrgbCubemap,
    IntegralTexture2d,
    IntegralTexture2dArray,
    IntegralTexture3d,
    IntegralCubemap,
    UnsignedTexture2d,
    UnsignedTexture2dArray,
    UnsignedTexture3d,
    UnsignedCubemap,
    DepthTexture2d,
    DepthTexture2dArray,
    DepthCubemap,
    Texture2dMultisample,
    DepthTexture2dMultisample
);

/// `format` must be uncompressed.
pub(super) fn convert_color_format(format: Format) -> UncompressedFloatFormat {
    match format {
        Format::R8 => UncompressedFloatFormat::U8,
        Format::Rg8 => UncompressedFloatFormat::U8U8,
        Format::Rgba8 | Format::Srgba8 => UncompressedFloatFormat::U8U8U8U8,
        Format::R16 => UncompressedFloatFormat::U16,
        Format::Rg16 => UncompressedFloatFormat::U16U16,
        Format::Rgba16 => UncompressedFloatFormat::U16U16U16U16,
        Format::R32F => UncompressedFloatFormat::F32,
        Format::Rg32F => UncompressedFloatFormat::F32F32,
        Format::Rgba16F => UncompressedFloatFormat::F16F16F16F16,
        _ => UncompressedFloatFormat::F32F32F32F32,
    }
}

/// `format` must have signed integers.
fn convert_int_format(format: Format) -> UncompressedIntFormat {
    match format {
        Format::R32I => UncompressedIntFormat::I32,
        Format::Rg32I => UncompressedIntFormat::I32I32,
        _ => UncompressedIntFormat::I32I32I32I32,
    }
}

/// `format` must have unsigned integers.
fn convert_uint_format(format: Format) -> UncompressedUintFormat {
    match format {
        Format::R8U => UncompressedUintFormat::U8,
        Format::Rgba8U => UncompressedUintFormat::U8U8U8U8,
        Format::R16U => UncompressedUintFormat::U16,
        Format::R32U => UncompressedUintFormat::U32,
        Format::Rg32U => UncompressedUintFormat::U32U32,
        _ => UncompressedUintFormat::U32U32U32U32,
    }
}

fn convert_level_count(level_count: u32) -> MipmapsOption {
    if level_count > 1 { MipmapsOption::EmptyMipmapsMax(level_count - 1) } else { MipmapsOption::NoMipmap }
}

impl TextureStorage {
    /// Allocates an uninitialised texture in an uncompressed `format`.
    pub fn new(
        context: &Rc<Context>,
        kind: TextureKind,
        [width, height, layer_count]: [u32; 3],
        format: Format,
        level_count: u32,
    ) -> Result<Rc<Self>> {
        let mipmaps = convert_level_count(level_count);
        let color_format = convert_color_format(format);
        macro_rules! create_integer_texture {
            ($format:expr, $d2:ident, $array:ident, $d3:ident, $cube:ident) => {
                match kind {
                    TextureKind::D2 => $d2::empty_with_format(context, $format, mipmaps, width, height).map(Self::$d2),
                    TextureKind::Array => {
                        $array::empty_with_format(context, $format, mipmaps, width, height, layer_count)
                            .map(Self::$array)
                    }
                    TextureKind::D3 => {
                        $d3::empty_with_format(context, $format, mipmaps, width, height, layer_count).map(Self::$d3)
                    }
                    TextureKind::Cube => $cube::empty_with_format(context, $format, mipmaps, width).map(Self::$cube),
                }
            };
        }
        let result = match (kind, format) {
            _ if format.sample_type() == SampleType::Int => {
                let format = convert_int_format(format);
                create_integer_texture!(
                    format,
                    IntegralTexture2d,
                    IntegralTexture2dArray,
                    IntegralTexture3d,
                    IntegralCubemap
                )
            }
            _ if format.sample_type() == SampleType::Uint => {
                let format = convert_uint_format(format);
                create_integer_texture!(
                    format,
                    UnsignedTexture2d,
                    UnsignedTexture2dArray,
                    UnsignedTexture3d,
                    UnsignedCubemap
                )
            }
            (TextureKind::D2, Format::Depth) => {
                DepthTexture2d::empty_with_format(context, DEPTH_FORMAT, mipmaps, width, height)
                    .map(Self::DepthTexture2d)
            }
            (TextureKind::Array, Format::Depth) => {
                DepthTexture2dArray::empty_with_format(context, DEPTH_FORMAT, mipmaps, width, height, layer_count)
                    .map(Self::DepthTexture2dArray)
            }
            (TextureKind::Cube, Format::Depth) => {
                DepthCubemap::empty_with_format(context, DEPTH_FORMAT, mipmaps, width).map(Self::DepthCubemap)
            }
            (TextureKind::D2, Format::Srgba8) => {
                SrgbTexture2d::empty_with_format(context, SRGB_FORMAT, mipmaps, width, height).map(Self::SrgbTexture2d)
            }
            (TextureKind::Array, Format::Srgba8) => {
                SrgbTexture2dArray::empty_with_format(context, SRGB_FORMAT, mipmaps, width, height, layer_count)
                    .map(Self::SrgbTexture2dArray)
            }
            (TextureKind::D3, Format::Srgba8) => {
                SrgbTexture3d::empty_with_format(context, SRGB_FORMAT, mipmaps, width, height, layer_count)
                    .map(Self::SrgbTexture3d)
            }
            (TextureKind::Cube, Format::Srgba8) => {
                SrgbCubemap::empty_with_format(context, SRGB_FORMAT, mipmaps, width).map(Self::SrgbCubemap)
            }
            (TextureKind::D2, _) => {
                Texture2d::empty_with_format(context, color_format, mipmaps, width, height).map(Self::Texture2d)
            }
            (TextureKind::Array, _) => {
                Texture2dArray::empty_with_format(context, color_format, mipmaps, width, height, layer_count)
                    .map(Self::Texture2dArray)
            }
            (TextureKind::D3, _) => {
                Texture3d::empty_with_format(context, color_format, mipmaps, width, height, layer_count)
                    .map(Self::Texture3d)
            }
            (TextureKind::Cube, _) => {
                Cubemap::empty_with_format(context, color_format, mipmaps, width).map(Self::Cubemap)
            }
        };
        result.map(Rc::new).map_err(|cause| create_operation_error("create a texture", cause))
    }

    /// Takes ownership of a colour texture that glium did not create. It can only be sampled.
    ///
    /// # Safety
    /// `id` must name an unowned texture of `context` with this kind, size and level count.
    #[expect(unsafe_code, reason = "glium cannot check a foreign texture")]
    pub unsafe fn from_id(
        context: &Rc<Context>,
        id: u32,
        kind: TextureKind,
        [width, height, layer_count]: [u32; 3],
        level_count: u32,
    ) -> Rc<Self> {
        let mipmaps = convert_level_count(level_count);
        // glium uses the format only for transfers.
        let format = UncompressedFloatFormat::U8U8U8U8;
        // SAFETY: the contract is the same.
        Rc::new(unsafe {
            match kind {
                TextureKind::D2 => {
                    let dimensions = Dimensions::Texture2d { width, height };
                    Self::Texture2d(Texture2d::from_id(context, format, id, true, mipmaps, dimensions))
                }
                TextureKind::Array => {
                    let dimensions = Dimensions::Texture2dArray { width, height, array_size: layer_count };
                    Self::Texture2dArray(Texture2dArray::from_id(context, format, id, true, mipmaps, dimensions))
                }
                TextureKind::D3 => {
                    let dimensions = Dimensions::Texture3d { width, height, depth: layer_count };
                    Self::Texture3d(Texture3d::from_id(context, format, id, true, mipmaps, dimensions))
                }
                TextureKind::Cube => {
                    let dimensions = Dimensions::Cubemap { dimension: width };
                    Self::Cubemap(Cubemap::from_id(context, format, id, true, mipmaps, dimensions))
                }
            }
        })
    }

    /// Allocates an uninitialised multisampled texture.
    pub fn new_multisampled(
        context: &Rc<Context>,
        [width, height]: [u32; 2],
        format: Format,
        sample_count: u32,
    ) -> Result<Rc<Self>> {
        let mipmaps = MipmapsOption::NoMipmap;
        let result = if format == Format::Depth {
            DepthTexture2dMultisample::empty_with_format(context, DEPTH_FORMAT, mipmaps, width, height, sample_count)
                .map(Self::DepthTexture2dMultisample)
        } else {
            let color_format = convert_color_format(format);
            Texture2dMultisample::empty_with_format(context, color_format, mipmaps, width, height, sample_count)
                .map(Self::Texture2dMultisample)
        };
        result.map(Rc::new).map_err(|cause| create_operation_error("create a multisampled target", cause))
    }

    pub fn is_depth(&self) -> bool {
        self.as_any().kind() == glium::texture::TextureKind::Depth
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.as_any().kind(), glium::texture::TextureKind::Integral | glium::texture::TextureKind::Unsigned)
    }

    pub fn has_stencil(&self) -> bool {
        matches!(self, Self::DepthStencil { .. })
    }

    /// It must not be multisampled.
    pub fn get_kind(&self) -> TextureKind {
        match self.as_any().dimensions() {
            Dimensions::Texture2dArray { .. } => TextureKind::Array,
            Dimensions::Texture3d { .. } => TextureKind::D3,
            Dimensions::Cubemap { .. } => TextureKind::Cube,
            _ => TextureKind::D2,
        }
    }

    pub fn is_cube_map(&self) -> bool {
        matches!(self.as_any().dimensions(), Dimensions::Cubemap { .. })
    }

    /// The number of array layers or cube faces that can be attached to a framebuffer.
    pub fn get_layer_count(&self) -> u32 {
        match self {
            _ if self.is_cube_map() => 6,
            _ if self.as_any().get_depth().is_some() => 0,
            _ => self.as_any().get_array_size().unwrap_or(1),
        }
    }

    pub fn get_image(&self, layer: u32, level: u32) -> Result<TextureAnyImage<'_>> {
        use CubeLayer::{NegativeX, NegativeY, NegativeZ, PositiveX, PositiveY, PositiveZ};
        let mipmap = self.as_any().mipmap(level).filter(|_| layer < self.get_layer_count());
        let image = mipmap.and_then(|mipmap| {
            if self.is_cube_map() {
                let face = [PositiveX, NegativeX, PositiveY, NegativeY, PositiveZ, NegativeZ][layer as usize];
                mipmap.first_layer().into_image(Some(face))
            } else {
                mipmap.layer(layer)?.into_image(None)
            }
        });
        image.ok_or_else(|| create_operation_error("use a page of a texture", format_args!("it has no page {layer}")))
    }
}
