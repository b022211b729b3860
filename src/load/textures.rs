//! Loads textures, for a user or for a model.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::AssetDescriptor;
use super::compression::get_format_extension;
use super::context::LoadContext;
use super::error::{ImageError, LoadResult};
use super::images::{self, ChannelSelection, ImageHeader};
use super::limits;
use super::loader::Loader;
use super::panda_images::{PandaImage, PandaImageDescriptor, resolve_alpha_file};
use super::progress::Progress;
use super::source::FileSource;
use crate::asset::{Sampler, Texture, TextureData, TextureKind, Wrap};
use crate::diagnostic::{Error, Result};
use crate::files::ReferenceResolver;

impl Loader {
    /// Loads a PNG, JPEG, WebP, BMP, TGA, TIFF, GIF, SGI, HDR, OpenEXR, DDS or KTX2 image as a texture with mipmaps,
    /// or a txo file with its own sampler. Exif orientation is applied. A DDS, KTX2 or txo file may also hold a cube map,
    /// an array or a 3D texture.
    ///
    /// # Errors
    /// If the file is missing, invalid or too large.
    pub fn load_texture(&self, name: impl AsRef<Path>) -> Result<Texture> {
        let color_source = self.find_file(name.as_ref(), &[])?;
        self.load_cached(TextureDescriptor::Image(ImageDescriptor {
            sampler: (get_format_extension(color_source.path()) != "txo").then_some(Sampler::MIPMAPPED),
            color_source,
            alpha_source: None,
            channels: ChannelSelection::All,
            applies_orientation: true,
        }))
    }

    /// Loads six square images as the faces +X, -X, +Y, -Y, +Z and -Z. The last run of `#` in `pattern` is replaced by
    /// the page numbers, which start at 0 or 1 and are zero-padded to its length: `sky_#.png`. It may instead name one
    /// DDS, KTX2 or txo file.
    ///
    /// # Errors
    /// If there are not six images, one is invalid, or they differ in size.
    pub fn load_cube_map(&self, pattern: impl AsRef<Path>) -> Result<Texture> {
        self.load_pages(TextureKind::Cube, pattern.as_ref())
    }

    /// Loads numbered images as the slices of a 3D texture. `pattern` is as in [`load_cube_map`](Self::load_cube_map).
    ///
    /// # Errors
    /// If there are no images, one is invalid, or they differ in size.
    pub fn load_3d_texture(&self, pattern: impl AsRef<Path>) -> Result<Texture> {
        self.load_pages(TextureKind::D3, pattern.as_ref())
    }

    /// Loads numbered images as the layers of an array. `pattern` is as in [`load_cube_map`](Self::load_cube_map).
    ///
    /// # Errors
    /// If there are no images, one is invalid, or they differ in size.
    pub fn load_texture_array(&self, pattern: impl AsRef<Path>) -> Result<Texture> {
        self.load_pages(TextureKind::Array, pattern.as_ref())
    }

    fn load_pages(&self, kind: TextureKind, pattern: &Path) -> Result<Texture> {
        let is_container = matches!(&*get_format_extension(pattern), "dds" | "ktx2" | "txo");
        if is_container && !pattern.to_string_lossy().contains('#') {
            let texture = self.load_texture(pattern)?;
            return check_kind(pattern, texture.data().kind, kind).map(|()| texture);
        }
        let sources = self.snapshot_search_path().find_pages(pattern)?;
        self.load_cached(TextureDescriptor::Pages(kind, sources))
    }

    /// Loads a texture from one image file for each page, bypassing the search path.
    pub(crate) fn load_page_files(&self, kind: TextureKind, paths: Vec<PathBuf>) -> Result<Texture> {
        self.load_cached(TextureDescriptor::Pages(kind, paths.into_iter().map(FileSource::File).collect()))
    }

    /// Reads an image from memory. `name` appears in messages.
    ///
    /// # Errors
    /// If the image is invalid or too large.
    pub fn texture_from_bytes(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<Texture> {
        Texture::new(EncodedImage { path: name.as_ref(), bytes }.decode_texture_data(true)?)
    }

    /// Reads a cube map, a 3D texture or an array from one image in memory for each page. `name` appears in messages.
    ///
    /// # Errors
    /// If an image is invalid, or the sizes or the number of the images are wrong for `kind`.
    pub fn pages_from_bytes(
        &self,
        name: impl AsRef<Path>,
        kind: TextureKind,
        pages: &[impl AsRef<[u8]>],
    ) -> Result<Texture> {
        let pages: Vec<_> =
            pages.iter().map(|page| EncodedImage { path: name.as_ref(), bytes: page.as_ref() }).collect();
        decode_pages(kind, &pages)
    }
}

/// A 2D texture, whose alpha may come from a second file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ImageDescriptor {
    color_source: FileSource,
    alpha_source: Option<FileSource>,
    channels: ChannelSelection,
    /// `None` for the sampler that the file specifies.
    sampler: Option<Sampler>,
    applies_orientation: bool,
}

impl ImageDescriptor {
    fn iter_sources(&self) -> impl Iterator<Item = &FileSource> {
        std::iter::once(&self.color_source).chain(&self.alpha_source)
    }

    /// The image, with all its channels, in the files that `find_file` returns. The alpha file may be missing.
    fn find_related(&self, find_file: impl Fn(&FileSource) -> Result<FileSource>) -> Result<Self> {
        Ok(Self {
            color_source: find_file(&self.color_source)?,
            alpha_source: self.alpha_source.as_ref().and_then(|source| find_file(source).ok()),
            channels: ChannelSelection::All,
            ..*self
        })
    }

    fn load_texture(&self, context: &LoadContext) -> Result<Texture> {
        let decode_file = |source: &FileSource| {
            images::decode_image(source.path(), &context.read_file(source)?, self.applies_orientation)
        };
        let mut image = self.channels.select_channels(decode_file(&self.color_source)?);
        if let Some(alpha_source) = &self.alpha_source {
            image = images::replace_alpha(image, decode_file(alpha_source)?);
        }
        let data = image.into_texture_data(self.color_source.path());
        let sampler = self.sampler.unwrap_or(data.sampler);
        let sampler = if data.kind == TextureKind::Cube { sampler.with_wrap(Wrap::Clamp) } else { sampler };
        Texture::new(TextureData { sampler, ..data })
    }
}

/// The file whose name is that of `source` with `-suffix` before its extension. It is found as a reference in a model is.
fn find_related_file(loader: &Loader, source: &FileSource, suffix: &str) -> Result<FileSource> {
    let search_path = loader.snapshot_search_path();
    let path = source.path();
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{suffix}"));
    let name = PathBuf::from(name).with_added_extension(path.extension().unwrap_or_default());
    let file = ReferenceResolver::new(path.parent(), search_path.directories())
        .with_listings(&search_path.listings)
        .resolve_path(&name);
    file.map(FileSource::File).ok_or_else(|| Error::io(path.with_file_name(name), "no such file"))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum TextureDescriptor {
    Image(ImageDescriptor),
    Panda(PandaImageDescriptor),
    /// One file for each page.
    Pages(TextureKind, Vec<FileSource>),
}

impl AssetDescriptor for TextureDescriptor {
    type Contents = TextureData;

    fn canonicalize(&self) -> Self {
        match self {
            Self::Image(descriptor) => Self::Image(ImageDescriptor {
                color_source: descriptor.color_source.canonicalize(),
                alpha_source: descriptor.alpha_source.as_ref().map(FileSource::canonicalize),
                ..*descriptor
            }),
            Self::Panda(descriptor) => Self::Panda(descriptor.canonicalize()),
            Self::Pages(kind, sources) => Self::Pages(*kind, sources.iter().map(FileSource::canonicalize).collect()),
        }
    }

    fn load_asset(&self, context: &mut LoadContext) -> Result<Texture> {
        match self {
            Self::Image(descriptor) => {
                let texture = descriptor.load_texture(context)?;
                let (loader, descriptor) = (context.loader.clone(), descriptor.clone());
                texture.set_related_loader(move |suffix| {
                    let related = descriptor.find_related(|source| find_related_file(&loader, source, suffix))?;
                    loader.load_cached(Self::Image(related))
                });
                Ok(texture)
            }
            Self::Panda(descriptor) => {
                let texture = descriptor.load_texture(context)?;
                let (loader, descriptor) = (context.loader.clone(), descriptor.clone());
                texture.set_related_loader(move |suffix| {
                    let related = descriptor.find_related(|source| find_related_file(&loader, source, suffix))?;
                    loader.load_cached(Self::Panda(related))
                });
                Ok(texture)
            }
            Self::Pages(kind, sources) => {
                let file_contents =
                    sources.iter().map(|source| context.read_file(source)).collect::<Result<Vec<_>>>()?;
                let pages = sources
                    .iter()
                    .zip(&file_contents)
                    .map(|(source, bytes)| EncodedImage { path: source.path(), bytes });
                decode_pages(*kind, &pages.collect::<Vec<_>>())
            }
        }
    }

    /// Keeps the sampler, which the user may have set.
    fn replace_contents(texture: &Texture, reloaded_texture: &Texture) {
        let sampler = texture.data().sampler;
        texture.store_prepared(TextureData { sampler, ..TextureData::clone(&reloaded_texture.data()) }.into());
    }
}

/// The contents of an image file.
#[derive(PartialEq, Eq)]
struct EncodedImage<'a> {
    path: &'a Path,
    bytes: &'a [u8],
}

/// The bytes are too many to hash. The path and the length distinguish images well enough.
impl Hash for EncodedImage<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.path.hash(hasher);
        self.bytes.len().hash(hasher);
    }
}

impl EncodedImage<'_> {
    fn decode_texture_data(&self, applies_orientation: bool) -> Result<TextureData> {
        Ok(images::decode_image(self.path, self.bytes, applies_orientation)?.into_texture_data(self.path))
    }

    fn decode_page(&self) -> Result<TextureData> {
        let data = self.decode_texture_data(true)?;
        check_kind(self.path, data.kind, TextureKind::D2).map(|()| data)
    }
}

fn check_kind(path: &Path, actual: TextureKind, expected: TextureKind) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(ImageError::Kind { actual: actual.get_description(), expected: expected.get_description() }.into_error(path))
}

fn decode_pages(kind: TextureKind, pages: &[EncodedImage]) -> Result<Texture> {
    let page_sizes = pages.iter().map(|page| Ok(images::read_header(page.path, page.bytes)?.decoded_bytes));
    let total_bytes = page_sizes.sum::<Result<u64>>()?;
    limits::check_texture_size(total_bytes).map_err(|error| ImageError::from(error).into_error(pages[0].path))?;
    let decoded_pages = pages.par_iter().map(EncodedImage::decode_page).collect::<Result<Vec<_>>>()?;
    Texture::new(TextureData::from_pages(kind, decoded_pages)?)
}

/// A texture as a model file specifies it.
pub(super) struct TextureRequest<'a> {
    pub image: ImageReference<'a>,
    pub sampler: Sampler,
}

pub(super) enum ImageReference<'a> {
    /// Paths as they are written in the model.
    External { color_path: &'a str, alpha_path: Option<&'a str>, channels: ChannelSelection },
    /// Files that are combined or converted as in Panda3D.
    Panda(PandaImage<'a>),
    /// An image file that is stored inside the model file.
    Inline { name: String, bytes: Cow<'a, [u8]> },
}

/// A texture of a model.
#[derive(Clone)]
pub(super) struct LoadedTexture {
    pub texture: Texture,
    /// Whether the image has an alpha channel, or a second file supplies one.
    pub has_alpha: bool,
}

/// A [`TextureRequest`] whose paths are resolved. Equal requests are decoded once.
#[derive(PartialEq, Eq, Hash)]
enum ResolvedRequest<'a> {
    External(ImageDescriptor),
    Panda(PandaImageDescriptor),
    Inline { image: EncodedImage<'a>, sampler: Sampler },
}

impl<'a> ResolvedRequest<'a> {
    /// Adds a warning for each missing file, and returns `None` if the colour image is missing.
    fn from_request(context: &LoadContext, request: &'a TextureRequest) -> Option<Self> {
        let resolve_path =
            |path: &str| context.resolve_reference(path).inspect_err(|error| warn_texture_ignored(context, error)).ok();
        Some(match &request.image {
            &ImageReference::External { color_path, alpha_path, channels } => Self::External(ImageDescriptor {
                color_source: resolve_path(color_path)?,
                alpha_source: alpha_path.and_then(|path| resolve_alpha_file(context, path)),
                channels,
                sampler: Some(request.sampler),
                applies_orientation: false,
            }),
            ImageReference::Panda(image) => {
                let descriptor = image.resolve_files(context, request.sampler);
                Self::Panda(descriptor.inspect_err(|error| warn_texture_ignored(context, error)).ok()?)
            }
            ImageReference::Inline { name, bytes } => {
                Self::Inline { image: EncodedImage { path: Path::new(name), bytes }, sampler: request.sampler }
            }
        })
    }

    fn read_header(&self) -> Result<ImageHeader> {
        match self {
            Self::External(ImageDescriptor { color_source, .. }) => {
                images::read_header(color_source.path(), &color_source.read_bytes()?)
            }
            Self::Panda(descriptor) => descriptor.read_header(),
            Self::Inline { image, .. } => images::read_header(image.path, image.bytes),
        }
    }

    fn load_texture(&self, loader: &Loader, header: &ImageHeader) -> Result<LoadedTexture> {
        match self {
            Self::External(descriptor) => Ok(LoadedTexture {
                // A model's coordinates refer to the pixels as they are stored. Where that makes no difference, it shares
                // the cache entry of `load_texture`.
                texture: loader.load_cached(TextureDescriptor::Image(ImageDescriptor {
                    applies_orientation: !header.has_orientation && descriptor.alpha_source.is_none(),
                    ..descriptor.clone()
                }))?,
                has_alpha: descriptor.alpha_source.is_some() || descriptor.channels.has_alpha(header.has_alpha),
            }),
            Self::Panda(descriptor) => Ok(LoadedTexture {
                texture: loader.load_cached(TextureDescriptor::Panda(descriptor.clone()))?,
                has_alpha: header.has_alpha,
            }),
            Self::Inline { image, sampler } => {
                let name = image.path.to_string_lossy().into();
                let texture_data = TextureData { name, sampler: *sampler, ..image.decode_texture_data(false)? };
                Ok(LoadedTexture { texture: Texture::new(texture_data)?, has_alpha: header.has_alpha })
            }
        }
    }
}

pub(super) fn warn_texture_ignored(context: &LoadContext, cause: impl Display) {
    context.add_warning(format_args!("{cause}; the texture is ignored"));
}

/// Decodes a model's textures in parallel. A missing or invalid texture adds a warning and is `None`.
///
/// External images go through the cache, so models share them and they are reloaded independently.
pub(super) fn load_model_textures(
    context: &LoadContext,
    requests: &[TextureRequest],
) -> LoadResult<Vec<Option<LoadedTexture>>> {
    let resolved_requests: Vec<_> =
        requests.iter().map(|request| ResolvedRequest::from_request(context, request)).collect();
    let unique_requests: FxHashSet<&ResolvedRequest> = resolved_requests.iter().flatten().collect();

    let headers: Vec<_> = unique_requests.par_iter().map(|&request| (request, request.read_header())).collect();
    limits::check_texture_size(headers.iter().flat_map(|(_, header)| header).map(|header| header.decoded_bytes).sum())?;

    let load_or_warn = |(request, header): (_, Result<ImageHeader>)| {
        let result = header.and_then(|header| ResolvedRequest::load_texture(request, context.loader, &header));
        if let Err(error) = &result {
            warn_texture_ignored(context, error);
            // No cache entry watches the files, so the model does.
            let watch_source = |source: &FileSource| context.watch_file(source.path());
            match request {
                ResolvedRequest::External(descriptor) => descriptor.iter_sources().for_each(watch_source),
                ResolvedRequest::Panda(descriptor) => descriptor.iter_sources().for_each(watch_source),
                ResolvedRequest::Inline { .. } => {}
            }
        }
        context.progress.add_fraction(Progress::TEXTURE_FRACTION / unique_requests.len() as f32);
        Some((request, result.ok()?))
    };
    let textures: FxHashMap<&ResolvedRequest, LoadedTexture> =
        headers.into_par_iter().filter_map(load_or_warn).collect();
    Ok(resolved_requests.iter().map(|request| textures.get(request.as_ref()?).cloned()).collect())
}

#[cfg(test)]
mod tests {
    use image::RgbaImage;

    use super::*;

    #[test]
    fn a_converted_texture_has_related_textures() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        for (name, color) in [("wall.png", [9; 4]), ("wall-glow.png", [1, 2, 3, 4])] {
            RgbaImage::from_pixel(1, 1, color.into()).save(directory.path().join(name)).unwrap();
        }
        let egg = "<Texture> wall { wall.png <Scalar> format { luminance } } <VertexPool> { <Vertex> { 0 } }
            <PointLight> { <TRef> { wall } <VertexRef> { 1 <Ref> { } } }";
        let loader = Loader::default();
        loader.add_search_path(directory.path());
        let model = loader.model_from_bytes("wall.egg", egg.as_bytes())?;
        let related_texture = model.summary().textures[0].get_related("glow").unwrap();
        assert_eq!(related_texture.data().levels[0], [1, 2, 3, 4]);
        Ok(())
    }
}
