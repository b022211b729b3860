//! Decodes image files to texture data. The decoder is selected by the file's signature, not by its name.

mod animation;
#[cfg(feature = "obj")]
mod bump;
#[cfg(any(feature = "dds", feature = "ktx2"))]
mod container;
#[cfg(feature = "dds")]
mod dds_file;
#[cfg(any(feature = "dds", feature = "ktx2"))]
mod flip;
#[cfg(feature = "ktx2")]
mod ktx2_file;
#[cfg(feature = "tiff")]
mod palette_tiff;
mod txo_file;

use std::io::Cursor;
use std::path::Path;

use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

pub(super) use self::txo_file::{ComponentLayout, TextureObject};
use super::compression::decompress_file;
use super::error::{DisabledFeature, ImageError};
use super::source::get_lowercase_extension;
use super::{datagram, limits};
use crate::asset::TextureData;
use crate::diagnostic::Result;

const DDS_SIGNATURE: &[u8] = b"DDS ";
const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb";
const SGI_SIGNATURE: &[u8] = b"\x01\xda";

/// Rejects a format whose Cargo feature is disabled.
pub(crate) fn check_image_format(format: ImageFormat) -> Result<(), DisabledFeature> {
    let feature = match format {
        _ if format.reading_enabled() => return Ok(()),
        ImageFormat::Bmp => "bmp",
        ImageFormat::Gif => "gif",
        ImageFormat::Hdr => "hdr",
        ImageFormat::Jpeg => "jpeg",
        ImageFormat::OpenExr => "exr",
        ImageFormat::Tga => "tga",
        ImageFormat::Tiff => "tiff",
        ImageFormat::WebP => "webp",
        _ => return Ok(()),
    };
    Err(DisabledFeature { feature })
}

fn create_decoder<'a>(path: &Path, bytes: &'a [u8]) -> Result<Box<dyn ImageDecoder + 'a>, ImageError> {
    if bytes.starts_with(SGI_SIGNATURE) {
        #[cfg(not(feature = "sgi"))]
        return Err(DisabledFeature { feature: "sgi" }.into());
        #[cfg(feature = "sgi")]
        return Ok(Box::new(image_extras::sgi::SgiDecoder::new(bytes)?));
    }
    let format = match image::guess_format(bytes) {
        Ok(format) => format,
        // TGA is the only format without a signature.
        Err(_) if get_lowercase_extension(path) == "tga" => ImageFormat::Tga,
        Err(_) => return Err(ImageError::UnknownFormat),
    };
    check_image_format(format)?;
    #[cfg(feature = "tiff")]
    if format == ImageFormat::Tiff
        && let Some(decoder) = palette_tiff::PaletteTiffDecoder::open(bytes)?
    {
        return Ok(Box::new(decoder));
    }
    Ok(Box::new(ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?))
}

fn has_extra_tiff_pages(file: &[u8]) -> bool {
    cfg_select! {
        feature = "tiff" => tiff::decoder::Decoder::new(Cursor::new(file)).is_ok_and(|decoder| decoder.more_images()),
        _ => { _ = file; false }
    }
}

/// An image file whose header has been read, and is within the limits.
enum ImageFile<'a> {
    /// A single image, in a format of the `image` crate.
    Plain(Box<dyn ImageDecoder + 'a>),
    #[cfg(feature = "dds")]
    Dds(dds_file::DdsFile<'a>),
    #[cfg(feature = "ktx2")]
    Ktx2(Box<ktx2_file::Ktx2File<'a>>),
    Txo {
        texture: Box<TextureObject>,
        file_bytes: &'a [u8],
    },
}

/// The properties of an image that are known without decoding it.
pub(super) struct ImageHeader {
    /// The size of the image as an uncompressed texture.
    pub decoded_bytes: u64,
    pub has_alpha: bool,
    /// Whether Exif data asks for the image to be rotated or mirrored.
    pub has_orientation: bool,
}

/// Damaged Exif data does not affect the pixels, so it is ignored.
fn read_orientation(decoder: &mut impl ImageDecoder) -> Orientation {
    decoder.orientation().unwrap_or(Orientation::NoTransforms)
}

impl<'a> ImageFile<'a> {
    /// Rejects an oversized image before its pixels are allocated.
    fn open(path: &Path, bytes: &'a [u8]) -> Result<Self, ImageError> {
        if bytes.starts_with(DDS_SIGNATURE) {
            #[cfg(not(feature = "dds"))]
            return Err(DisabledFeature { feature: "dds" }.into());
            #[cfg(feature = "dds")]
            return dds_file::DdsFile::parse(bytes).map(Self::Dds);
        }
        if bytes.starts_with(KTX2_SIGNATURE) {
            #[cfg(not(feature = "ktx2"))]
            return Err(DisabledFeature { feature: "ktx2" }.into());
            #[cfg(feature = "ktx2")]
            return Ok(Self::Ktx2(ktx2_file::Ktx2File::parse(bytes)?.into()));
        }
        if bytes.starts_with(datagram::SIGNATURE) {
            return Ok(Self::Txo { texture: TextureObject::from_txo(bytes)?.into(), file_bytes: bytes });
        }
        let decoder = create_decoder(path, bytes)?;
        let (width, height) = decoder.dimensions();
        limits::check_image_size(width, height)?;
        if width == 0 || height == 0 {
            return Err(ImageError::ZeroSize { width, height });
        }
        Ok(Self::Plain(decoder))
    }

    fn into_header(self) -> ImageHeader {
        match self {
            Self::Plain(mut decoder) => ImageHeader {
                decoded_bytes: decoder.total_bytes() / u64::from(decoder.color_type().channel_count()) * 4,
                has_alpha: decoder.color_type().has_alpha(),
                has_orientation: read_orientation(&mut decoder) != Orientation::NoTransforms,
            },
            #[cfg(feature = "dds")]
            Self::Dds(file) => ImageHeader {
                decoded_bytes: file.container.compute_decoded_bytes(),
                has_alpha: file.has_alpha(),
                has_orientation: false,
            },
            #[cfg(feature = "ktx2")]
            Self::Ktx2(file) => ImageHeader {
                decoded_bytes: file.container.compute_decoded_bytes(),
                has_alpha: file.has_alpha(),
                has_orientation: false,
            },
            Self::Txo { texture, .. } => ImageHeader {
                decoded_bytes: texture.compute_decoded_bytes(),
                has_alpha: texture.layout.has_alpha(),
                has_orientation: false,
            },
        }
    }

    fn decode(self, applies_orientation: bool) -> Result<DecodedImage, ImageError> {
        match self {
            Self::Plain(mut decoder) => {
                let orientation = applies_orientation.then(|| read_orientation(&mut decoder));
                let mut image = DynamicImage::from_decoder(decoder)?;
                image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
                Ok(DecodedImage::Plain(image))
            }
            #[cfg(feature = "dds")]
            Self::Dds(file) => Ok(DecodedImage::Container { data: file.decode()?, has_alpha: file.has_alpha() }),
            #[cfg(feature = "ktx2")]
            Self::Ktx2(file) => Ok(DecodedImage::Container { data: file.decode()?, has_alpha: file.has_alpha() }),
            Self::Txo { texture, file_bytes } => {
                Ok(DecodedImage::Container { data: texture.decode(file_bytes)?, has_alpha: texture.layout.has_alpha() })
            }
        }
    }
}

/// Opens an image file, which may be compressed, and passes it and its decompressed bytes to `read_file`.
fn with_image_file<T>(
    path: &Path,
    bytes: &[u8],
    read_file: impl FnOnce(ImageFile, &[u8]) -> Result<T, ImageError>,
) -> Result<T> {
    let contents = decompress_file(path, bytes).map_err(ImageError::Decompression);
    let result = contents.and_then(|(file_name, bytes)| read_file(ImageFile::open(file_name, &bytes)?, &bytes));
    result.map_err(|error| error.into_error(path))
}

pub(super) fn read_header(path: &Path, bytes: &[u8]) -> Result<ImageHeader> {
    with_image_file(path, bytes, |file, _| Ok(file.into_header()))
}

/// `applies_orientation` is whether the image is rotated and mirrored as its Exif data asks.
pub(super) fn decode_image(path: &Path, bytes: &[u8], applies_orientation: bool) -> Result<DecodedImage> {
    with_image_file(path, bytes, |file, file_bytes| {
        if animation::is_animated(file_bytes) {
            log::warn!("{}: only the first frame of the animation is loaded", path.display());
        } else if has_extra_tiff_pages(file_bytes) {
            log::warn!("{}: only the first page of the TIFF file is loaded", path.display());
        } else if matches!(&file, ImageFile::Txo { texture, .. } if texture.has_extra_views()) {
            log::warn!("{}: only the first view of the multiview texture is loaded", path.display());
        }
        file.decode(applies_orientation)
    })
}

/// The contents of an image file.
pub(super) enum DecodedImage {
    Plain(DynamicImage),
    /// A texture that may be compressed, and have pages and mip levels.
    Container {
        data: TextureData,
        has_alpha: bool,
    },
}

impl DecodedImage {
    /// Converts the image to texture data that is named after the file.
    pub fn into_texture_data(self, path: &Path) -> TextureData {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        match self {
            Self::Plain(image) => TextureData { name, ..TextureData::from_image(image) },
            Self::Container { data, .. } => TextureData { name, ..data },
        }
    }

    pub fn has_alpha(&self) -> bool {
        match self {
            Self::Plain(image) => image.color().has_alpha(),
            Self::Container { has_alpha, .. } => *has_alpha,
        }
    }

    fn get_size(&self) -> [u32; 2] {
        match self {
            Self::Plain(image) => [image.width(), image.height()],
            Self::Container { data, .. } => [data.size[0], data.size[1]],
        }
    }

    pub fn into_image(self) -> DynamicImage {
        match self {
            Self::Plain(image) => image,
            Self::Container { data, .. } => data.to_image(),
        }
    }
}

/// Replaces the alpha of `color_image` with that of `alpha_image`, or with its luminance if it has no alpha channel.
pub(super) fn replace_alpha(color_image: DecodedImage, alpha_image: DecodedImage) -> DecodedImage {
    let mut rgba_image = color_image.into_image().into_rgba8();
    let channel_index = usize::from(alpha_image.has_alpha());
    let mut alpha_image = alpha_image.into_image();
    if (alpha_image.width(), alpha_image.height()) != rgba_image.dimensions() {
        alpha_image = alpha_image.resize_exact(rgba_image.width(), rgba_image.height(), FilterType::Triangle);
    }
    for (pixel, alpha_pixel) in rgba_image.pixels_mut().zip(alpha_image.into_luma_alpha8().pixels()) {
        pixel[3] = alpha_pixel[channel_index];
    }
    DecodedImage::Plain(rgba_image.into())
}

/// Keeps the precision of the colour channels.
fn remove_alpha(image: DynamicImage) -> DynamicImage {
    match image.color() {
        ColorType::La16 | ColorType::Rgba16 => image.into_rgb16().into(),
        ColorType::Rgba32F => image.into_rgb32f().into(),
        _ => image.into_rgb8().into(),
    }
}

/// The channels of an image that a model uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ChannelSelection {
    All,
    /// The colour channels, without alpha.
    ColorOnly,
    /// White, with the image as the alpha channel.
    AlphaOnly,
    /// A normal map, which is computed from the luminance unless the image is one already.
    #[cfg(feature = "obj")]
    Bump,
}

impl ChannelSelection {
    /// Whether the result of [`select_channels`](Self::select_channels) has an alpha channel.
    pub fn has_alpha(self, image_has_alpha: bool) -> bool {
        self == Self::AlphaOnly || (self == Self::All && image_has_alpha)
    }

    pub fn select_channels(self, image: DecodedImage) -> DecodedImage {
        match self {
            Self::ColorOnly if image.has_alpha() => DecodedImage::Plain(remove_alpha(image.into_image())),
            Self::AlphaOnly => {
                let [width, height] = image.get_size();
                let white_image = RgbaImage::from_pixel(width, height, [255; 4].into());
                replace_alpha(DecodedImage::Plain(white_image.into()), image)
            }
            #[cfg(feature = "obj")]
            Self::Bump => DecodedImage::Plain(bump::convert_to_normal_map(image.into_image())),
            Self::All | Self::ColorOnly => image,
        }
    }
}
