//! Loads images as Panda3D's files refer to them: with a load format, an alpha file, or numbered files for the pages
//! and mip levels.

use image::{DynamicImage, Rgba};
use rayon::prelude::*;

use super::context::LoadContext;
use super::error::LoadResult;
use super::images::{self, DecodedImage, ImageHeader};
use super::limits;
use super::search::insert_page_number;
use super::source::FileSource;
use crate::asset::{Format, Sampler, Texture, TextureData, TextureKind, Wrap};
use crate::diagnostic::Result;

const CUBE_FACE_COUNT: usize = 6;

/// The channels that a texture takes from its image. Those with one colour channel take the luminance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PandaFormat {
    Rgba,
    Rgb,
    SrgbAlpha,
    Srgb,
    LuminanceAlpha,
    Luminance,
    Alpha,
    Red,
    Green,
    Blue,
}

impl PandaFormat {
    /// Whether the texture has the alpha channel of its image, or of its alpha file.
    pub fn keeps_alpha(self) -> bool {
        matches!(self, Self::Rgba | Self::SrgbAlpha | Self::LuminanceAlpha)
    }

    fn convert_image(self, image: DecodedImage) -> DecodedImage {
        let convert_texel: fn(u8, u8) -> [u8; 4] = match self {
            Self::Rgba | Self::SrgbAlpha => return image,
            Self::Rgb | Self::Srgb => return images::ChannelSelection::ColorOnly.select_channels(image),
            // Panda3D adds no channel, so an RGB image keeps its colours.
            Self::LuminanceAlpha if !image.has_alpha() => return image,
            // A 16-bit height map keeps its precision.
            Self::Luminance if matches!(image, DecodedImage::Plain(DynamicImage::ImageLuma16(_))) => return image,
            Self::LuminanceAlpha => |luminance, alpha| [luminance, luminance, luminance, alpha],
            Self::Luminance => |luminance, _| [luminance, luminance, luminance, 255],
            Self::Alpha => |luminance, _| [255, 255, 255, luminance],
            Self::Red => |luminance, _| [luminance, 0, 0, 255],
            Self::Green => |luminance, _| [0, luminance, 0, 255],
            Self::Blue => |luminance, _| [0, 0, luminance, 255],
        };
        let mut texels = image.into_image().into_rgba8();
        for texel in texels.pixels_mut() {
            texel.0 = convert_texel(compute_luminance(*texel), texel[3]);
        }
        DecodedImage::Plain(texels.into())
    }
}

/// Uses the weights of ITU-R BT.601, as Panda3D does.
fn compute_luminance(Rgba([red, green, blue, _]): Rgba<u8>) -> u8 {
    ((299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) + 500) / 1000) as u8
}

/// A texture's files, as a model writes them.
pub(super) struct PandaImage<'a> {
    /// If the texture has pages or views, the last run of `#` stands for their number. If it has mipmap files, the
    /// first stands for the level. Both start at 0.
    pub path: &'a str,
    /// A path, and the one-based channel that holds the alpha. Channel 0 is the grey value.
    pub alpha_file: Option<(&'a str, u8)>,
    pub format: PandaFormat,
    pub kind: TextureKind,
    pub has_mipmap_files: bool,
    /// Above 1 for a multiview texture, of which the first view is loaded.
    pub view_count: usize,
}

impl PandaImage<'_> {
    /// Finds the files of the pages of mip level `level`. Only a missing first page is an error.
    fn resolve_level(&self, context: &LoadContext, level: usize) -> LoadResult<Vec<FileSource>> {
        let has_page_numbers = self.path.contains('#') && (self.kind != TextureKind::D2 || self.view_count > 1);
        let resolve_page = |page_number| {
            let mut path = self.path.to_owned();
            for number in [has_page_numbers.then_some(page_number), self.has_mipmap_files.then_some(level)] {
                path = number.and_then(|number| insert_page_number(&path, number)).unwrap_or(path);
            }
            context.resolve_reference(&path)
        };
        let max_page_count = match self.kind {
            TextureKind::Cube if has_page_numbers => CUBE_FACE_COUNT,
            TextureKind::D3 | TextureKind::Array if has_page_numbers => limits::MAX_TEXTURE_PAGES + 1,
            _ => 1,
        };
        let mut pages = vec![resolve_page(0)?];
        pages.extend((1..max_page_count).map_while(|page_number| resolve_page(page_number).ok()));
        limits::check_page_count(pages.len())?;
        if self.kind != TextureKind::Cube {
            pages.truncate(pages.len().div_ceil(self.view_count.max(1)));
        }
        Ok(pages)
    }

    /// # Errors
    /// If the first file is missing. A missing alpha file only adds a warning.
    pub fn resolve_files(&self, context: &LoadContext, sampler: Sampler) -> LoadResult<PandaImageDescriptor> {
        let max_level_count = if self.has_mipmap_files && self.path.contains('#') { u32::BITS as usize } else { 1 };
        let mut levels = vec![self.resolve_level(context, 0)?];
        levels.extend((1..max_level_count).map_while(|level| self.resolve_level(context, level).ok()));
        if self.view_count > 1 && self.path.contains('#') {
            warn_extra_views(context, self.path);
        }
        let uses_alpha_file = self.format.keeps_alpha() && self.kind == TextureKind::D2;
        let alpha_file = self
            .alpha_file
            .filter(|_| uses_alpha_file)
            .and_then(|(path, channel)| Some((resolve_alpha_file(context, path)?, channel)));
        Ok(PandaImageDescriptor { kind: self.kind, levels, alpha_file, format: self.format, sampler })
    }
}

pub(super) fn warn_extra_views(context: &LoadContext, texture_name: &str) {
    context.add_warning(format_args!("only the first view of the multiview texture `{texture_name:.60}` is loaded"));
}

/// Adds a warning and returns `None` if the file is missing.
pub(super) fn resolve_alpha_file(context: &LoadContext, path: &str) -> Option<FileSource> {
    let warn = |error: &_| context.add_warning(format_args!("{error}; the alpha file is ignored"));
    context.resolve_reference(path).inspect_err(warn).ok()
}

/// A [`PandaImage`] whose files have been found.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PandaImageDescriptor {
    kind: TextureKind,
    /// The files of the pages of each mip level. No list is empty.
    levels: Vec<Vec<FileSource>>,
    alpha_file: Option<(FileSource, u8)>,
    format: PandaFormat,
    sampler: Sampler,
}

impl PandaImageDescriptor {
    /// The files of the pages, and then the alpha file.
    pub fn iter_sources(&self) -> impl Iterator<Item = &FileSource> {
        self.levels.iter().flatten().chain(self.alpha_file.iter().map(|(source, _)| source))
    }

    /// The image, with all its channels, in the files that `find_file` returns. The alpha file may be missing.
    pub fn find_related(&self, find_file: impl Fn(&FileSource) -> Result<FileSource>) -> Result<Self> {
        let find_pages = |pages: &Vec<FileSource>| pages.iter().map(&find_file).collect::<Result<Vec<_>>>();
        Ok(Self {
            levels: self.levels.iter().map(find_pages).collect::<Result<_>>()?,
            alpha_file: self
                .alpha_file
                .as_ref()
                .and_then(|(source, channel)| Some((find_file(source).ok()?, *channel))),
            format: PandaFormat::Rgba,
            ..*self
        })
    }

    /// Describes the whole texture, after its conversion.
    pub fn read_header(&self) -> Result<ImageHeader> {
        let mut total = ImageHeader { decoded_bytes: 0, has_alpha: self.alpha_file.is_some(), has_orientation: false };
        for source in self.levels.iter().flatten() {
            let header = images::read_header(source.path(), &source.read_bytes()?)?;
            total.decoded_bytes += header.decoded_bytes;
            total.has_alpha |= header.has_alpha;
        }
        total.has_alpha = self.format == PandaFormat::Alpha || (total.has_alpha && self.format.keeps_alpha());
        Ok(total)
    }

    fn decode_page(&self, context: &LoadContext, source: &FileSource) -> Result<TextureData> {
        let decode_file = |source: &FileSource| images::decode_image(source.path(), &context.read_file(source)?, false);
        let mut image = decode_file(source)?;
        if let Some((alpha_source, channel)) = &self.alpha_file {
            image = replace_alpha(image, decode_file(alpha_source)?.into_image(), *channel);
        }
        Ok(self.format.convert_image(image).into_texture_data(source.path()))
    }

    fn decode_level(&self, context: &LoadContext, sources: &[FileSource]) -> Result<TextureData> {
        let mut pages =
            sources.par_iter().map(|source| self.decode_page(context, source)).collect::<Result<Vec<_>>>()?;
        // A container file may hold all the pages.
        if pages.len() == 1 && (self.kind == TextureKind::D2 || pages[0].kind != TextureKind::D2) {
            return Ok(pages.remove(0));
        }
        TextureData::from_pages(self.kind, pages)
    }

    pub fn canonicalize(&self) -> Self {
        Self {
            levels: self.levels.iter().map(|pages| pages.iter().map(FileSource::canonicalize).collect()).collect(),
            alpha_file: self.alpha_file.as_ref().map(|(source, channel)| (source.canonicalize(), *channel)),
            ..*self
        }
    }

    pub fn load_texture(&self, context: &LoadContext) -> Result<Texture> {
        let mut data = self.decode_level(context, &self.levels[0])?;
        for sources in self.levels.iter().take(data.level_count() as usize).skip(1) {
            let level = self.decode_level(context, sources)?;
            std::sync::Arc::make_mut(&mut data.levels).extend(level.levels.first().cloned());
        }
        if matches!(self.format, PandaFormat::Srgb | PandaFormat::SrgbAlpha) && data.format == Format::Rgba8 {
            data.format = Format::Srgba8;
        }
        data.sampler = if data.kind == TextureKind::Cube { self.sampler.with_wrap(Wrap::Clamp) } else { self.sampler };
        Texture::new(data)
    }
}

/// Replaces the alpha of `color_image` by the one-based `channel` of `alpha_image`.
fn replace_alpha(color_image: DecodedImage, alpha_image: DynamicImage, channel: u8) -> DecodedImage {
    let color_type = alpha_image.color();
    let channel_index = match channel {
        1..=3 if color_type.has_color() => channel - 1,
        2 | 4 if color_type.has_alpha() => 3,
        // Panda3D keeps an image's grey value in its blue channel.
        _ => 2,
    };
    let alpha_texels = alpha_image.into_rgba8();
    let alpha_values = alpha_texels.pixels().map(|texel| texel[channel_index.into()]).collect();
    let alpha_image = image::GrayImage::from_vec(alpha_texels.width(), alpha_texels.height(), alpha_values);
    images::replace_alpha(color_image, DecodedImage::Plain(alpha_image.unwrap_or_default().into()))
}
