//! Textures and sampler state.
//!
//! Texels are stored bottom row first, so that v = 0 is the bottom of the image. They hold the file's values
//! unchanged: only an sRGB format is decoded, when it is sampled.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use image::{ColorType, DynamicImage};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Asset, AssetData, Format};
use crate::diagnostic::{Error, Result};

/// A shared, editable texture. [`Loader`](crate::Loader) loads textures from files.
///
/// ```
/// use ailurus::prelude::*;
///
/// let checker = Texture::from_fn(8, 8, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] })?;
/// checker.set_sampler(Sampler::NEAREST);
/// # Ok::<(), Error>(())
/// ```
pub type Texture = Asset<TextureData>;

/// The dimensionality of a texture, which determines the meaning of its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureKind {
    /// A single 2D image.
    D2,
    /// An array of 2D layers, with no filtering between them.
    Array,
    /// A 3D texture. Its pages are slices, starting at w = 0.
    D3,
    /// Six square faces: +X, -X, +Y, -Y, +Z, -Z.
    Cube,
}

impl TextureKind {
    /// The noun phrase for a texture of this kind, for messages.
    pub(crate) fn get_description(self) -> &'static str {
        match self {
            Self::D2 => "a 2D texture",
            Self::Array => "an array texture",
            Self::D3 => "a 3D texture",
            Self::Cube => "a cube map",
        }
    }
}

/// The filter between neighbouring texels or mipmap levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Selects the nearest sample.
    Nearest,
    /// Interpolates linearly.
    Linear,
}

/// The addressing mode for texture coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// Repeats the texture.
    Repeat,
    /// Clamps to the edge texel.
    Clamp,
    /// Repeats the texture, mirroring every other tile.
    Mirror,
    /// Mirrors the texture about 0, and returns the border colour beyond -1 and 1. On a driver without
    /// `GL_EXT_texture_mirror_clamp` it is [`Mirror`](Self::Mirror).
    MirrorOnce,
    /// Returns the sampler's border colour.
    BorderColor,
}

/// The filtering and addressing state for sampling a texture.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// The magnification filter.
    pub magnify: Filter,
    /// The minification filter.
    pub minify: Filter,
    /// The filter between mipmap levels, or `None` for no mipmaps.
    pub mipmap: Option<Filter>,
    /// The wrap modes of u, v and w.
    pub wrap: [Wrap; 3],
    /// The colour for [`Wrap::BorderColor`] and [`Wrap::MirrorOnce`].
    pub border_color: [f32; 4],
    /// The maximum degree of anisotropic filtering. 1 disables it.
    pub anisotropy: u8,
    /// Added to the mipmap level that is sampled. Positive values blur.
    pub lod_bias: f32,
    /// The lowest mipmap level that is sampled.
    pub min_lod: f32,
    /// The highest mipmap level that is sampled.
    pub max_lod: f32,
    /// Whether sampling a depth texture returns the result of a depth comparison, as for a shadow map.
    pub compare: bool,
}

impl Sampler {
    /// Linear and repeating, without mipmaps: Panda3D's default.
    pub const LINEAR: Self = Self {
        magnify: Filter::Linear,
        minify: Filter::Linear,
        mipmap: None,
        wrap: [Wrap::Repeat; 3],
        border_color: [0.0, 0.0, 0.0, 1.0],
        anisotropy: 1,
        lod_bias: 0.0,
        min_lod: -1000.0,
        max_lod: 1000.0,
        compare: false,
    };
    /// Unfiltered and repeating.
    pub const NEAREST: Self = Self { magnify: Filter::Nearest, minify: Filter::Nearest, ..Self::LINEAR };
    /// Trilinear and repeating: the default for images.
    pub const MIPMAPPED: Self = Self { mipmap: Some(Filter::Linear), ..Self::LINEAR };

    /// Returns the sampler with `wrap` on all axes.
    #[must_use]
    pub const fn with_wrap(self, wrap: Wrap) -> Self {
        Self { wrap: [wrap; 3], ..self }
    }

    fn to_hash_key(self) -> impl Eq + Hash {
        let Self { magnify, minify, mipmap, wrap, border_color, anisotropy, lod_bias, min_lod, max_lod, compare } =
            self;
        let lod_bits = [lod_bias, min_lod, max_lod].map(f32::to_bits);
        (magnify, minify, mipmap, wrap, border_color.map(f32::to_bits), anisotropy, lod_bits, compare)
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Self) -> bool {
        self.to_hash_key() == other.to_hash_key()
    }
}

impl Eq for Sampler {}

impl Hash for Sampler {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.to_hash_key().hash(hasher);
    }
}

/// The contents of a [`Texture`].
#[derive(Clone, Debug)]
pub struct TextureData {
    /// The name used in messages.
    pub name: SmolStr,
    /// The dimensionality.
    pub kind: TextureKind,
    /// Width, height, and the number of pages.
    pub size: [u32; 3],
    /// The texel format.
    pub format: Format,
    /// The texels of each mipmap level: page after page, bottom row first. With one level, the others are generated
    /// when a sampler needs them, unless the GPU keeps it compressed. With no levels, the texture is blank until a pass
    /// renders to it.
    pub levels: Arc<Vec<Vec<u8>>>,
    /// The default sampler, which a node can override.
    pub sampler: Sampler,
}

impl TextureData {
    /// Creates a mipmapped 2D texture from `image`, preserving 16-bit and floating-point precision.
    pub fn from_image(image: impl Into<DynamicImage>) -> Self {
        let mut image = image.into();
        image.apply_orientation(image::metadata::Orientation::FlipVertical);
        let size = [image.width(), image.height(), 1];
        let (format, texels) = match image.color() {
            ColorType::Rgb32F | ColorType::Rgba32F => (Format::Rgba32F, DynamicImage::from(image.into_rgba32f())),
            color if color.bytes_per_pixel() > color.channel_count() => (Format::Rgba16, image.into_rgba16().into()),
            _ => (Format::Rgba8, image.into_rgba8().into()),
        };
        let levels = Arc::new(vec![texels.into_bytes()]);
        Self { levels, sampler: Sampler::MIPMAPPED, ..Self::blank(TextureKind::D2, size, format) }
    }

    /// Creates a texture without texel data, for use as a render target. Its sampler filters linearly and clamps.
    pub fn blank(kind: TextureKind, size: [u32; 3], format: Format) -> Self {
        let sampler = Sampler::LINEAR.with_wrap(Wrap::Clamp);
        Self { name: SmolStr::default(), kind, size, format, levels: Arc::default(), sampler }
    }

    /// Like [`blank`](Self::blank), but filled with the bytes of `values`: page after page, bottom row first.
    pub fn from_values<T: bytemuck::NoUninit>(kind: TextureKind, size: [u32; 3], format: Format, values: &[T]) -> Self {
        Self { levels: Arc::new(vec![bytemuck::cast_slice(values).to_vec()]), ..Self::blank(kind, size, format) }
    }

    /// Like [`blank`](Self::blank), but filled with 8-bit texels.
    pub(crate) fn from_texels(kind: TextureKind, size: [u32; 3], texels: Vec<[u8; 4]>) -> Self {
        Self { levels: Arc::new(vec![texels.into_flattened()]), ..Self::blank(kind, size, Format::Rgba8) }
    }

    /// Combines 2D `pages` into a texture array, a 3D texture or a cube map.
    ///
    /// # Errors
    /// If `pages` is empty, or the pages differ in size or format.
    pub fn from_pages(kind: TextureKind, pages: impl IntoIterator<Item = Self>) -> Result<Self> {
        let pages: Vec<Self> = pages.into_iter().collect();
        let first_page = pages.first().ok_or_else(|| Error::Invalid("a texture needs at least one page".into()))?;
        if let Some(index) =
            pages.iter().position(|page| (page.size, page.format) != (first_page.size, first_page.format))
        {
            let name = &pages[index].name;
            return Err(Error::Invalid(format!("page {index} (`{name}`) differs from page 0 in size or format")));
        }
        // The slices of a 3D texture are also halved along w, so the pages' own mip levels do not apply to it.
        let max_level_count = if kind == TextureKind::D3 { 1 } else { usize::MAX };
        let level_count = pages.iter().map(|page| page.levels.len()).fold(max_level_count, usize::min);
        let join_level = |level: usize| pages.iter().map(|page| &page.levels[level][..]).collect::<Vec<_>>().concat();
        let levels = Arc::new((0..level_count).map(join_level).collect());
        let sampler =
            if kind == TextureKind::Cube { first_page.sampler.with_wrap(Wrap::Clamp) } else { first_page.sampler };
        let size = [first_page.size[0], first_page.size[1], pages.len() as u32];
        Ok(Self { kind, size, levels, sampler, ..first_page.clone() })
    }

    /// Returns the texels of mipmap level 0 mutably, and discards the other levels.
    pub fn pixels_mut(&mut self) -> &mut [u8] {
        let levels = Arc::make_mut(&mut self.levels);
        levels.truncate(1);
        levels.first_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    /// Returns the width, height and page count of mipmap `level`.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|extent| extent.checked_shr(level).unwrap_or(0).max(1));
        [width, height, if self.kind == TextureKind::D3 { depth } else { self.size[2] }]
    }

    /// The number of levels in a complete mipmap chain.
    pub(crate) fn level_count(&self) -> u32 {
        let depth = if self.kind == TextureKind::D3 { self.size[2] } else { 1 };
        self.size[0].max(self.size[1]).max(depth).max(1).ilog2() + 1
    }

    fn validate(&self) -> Result<(), TextureError> {
        let [width, height, page_count] = self.size;
        if self.size.contains(&0) {
            return Err(TextureError::ZeroSize);
        }
        if self.kind == TextureKind::Cube && (width != height || page_count != 6) {
            return Err(TextureError::CubeMapSize);
        }
        if self.kind == TextureKind::D2 && page_count != 1 {
            return Err(TextureError::PageCount { page_count });
        }
        if self.format == Format::Depth && !self.levels.is_empty() {
            return Err(TextureError::DepthData);
        }
        if self.levels.len() > self.level_count() as usize {
            return Err(TextureError::LevelCount { actual: self.levels.len(), max: self.level_count() });
        }
        for (texels, level) in self.levels.iter().zip(0..) {
            let expected = self.format.compute_byte_count(self.level_size(level));
            if texels.len() as u64 != expected {
                return Err(TextureError::LevelSize { level, actual: texels.len(), expected });
            }
        }
        Ok(())
    }
}

/// Why a [`TextureData`] is invalid.
#[derive(Debug, thiserror::Error)]
enum TextureError {
    #[error("every dimension must be at least 1")]
    ZeroSize,
    #[error("a cube map needs six square pages")]
    CubeMapSize,
    #[error("the 2D texture has {page_count} pages, expected 1")]
    PageCount { page_count: u32 },
    #[error("a depth texture cannot have texel data")]
    DepthData,
    #[error("it has {actual} mip levels; the limit for this size is {max}")]
    LevelCount { actual: usize, max: u32 },
    #[error("mip level {level} has {actual} bytes, expected {expected}")]
    LevelSize { level: u32, actual: usize, expected: u64 },
}

impl AssetData for TextureData {
    fn prepare(&mut self) -> Result<()> {
        self.validate().map_err(|cause| {
            let [width, height, page_count] = self.size;
            Error::Invalid(format!("invalid texture `{}` of size {width}x{height}x{page_count}: {cause}", self.name))
        })
    }
}

fn check_texel_count(width: u32, height: u32) -> Result<()> {
    const MAX_TEXELS: u64 = 1 << 28;
    if (1..=MAX_TEXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Ok(());
    }
    Err(Error::Invalid(format!("invalid texture size {width}x{height}: expected 1 to {MAX_TEXELS} texels")))
}

impl Texture {
    /// Creates a texture from an image of the `image` crate.
    ///
    /// # Errors
    /// If the image has no pixels.
    pub fn from_image(image: impl Into<DynamicImage>) -> Result<Self> {
        Self::new(TextureData::from_image(image))
    }

    /// Creates a texture whose RGBA texel at `(x, y)`, counted from the bottom left, is `texel(x, y)`.
    ///
    /// # Errors
    /// If `width` or `height` is 0, or their product exceeds 16,384².
    pub fn from_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) -> Result<Self> {
        check_texel_count(width, height)?;
        Self::from_image(image::RgbaImage::from_fn(width, height, |x, y| texel(x, height - 1 - y).into()))
    }

    /// Like [`from_fn`](Self::from_fn), in [`Format::Rgba32F`]: for data, or for linear colours that may exceed 1.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let heights = Texture::from_float_fn(64, 64, |x, y| [x as f32 - y as f32, 0.0, 0.0, 1.0])?;
    /// assert_eq!(heights.data().format, Format::Rgba32F);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If `width` or `height` is 0, or their product exceeds 16,384².
    pub fn from_float_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [f32; 4]) -> Result<Self> {
        check_texel_count(width, height)?;
        Self::from_image(image::Rgba32FImage::from_fn(width, height, |x, y| texel(x, height - 1 - y).into()))
    }

    /// Returns a cached 1x1 texture with `texel` on each page. Equal arguments return the same asset.
    pub(crate) fn solid(kind: TextureKind, texel: [u8; 4]) -> Self {
        type SolidTextureCache = FxHashMap<(TextureKind, [u8; 4]), Texture>;
        static SOLID_TEXTURES: LazyLock<Mutex<SolidTextureCache>> = LazyLock::new(Mutex::default);
        let create_texture = || {
            let page_count = if kind == TextureKind::Cube { 6 } else { 1 };
            Self::from_prepared(TextureData::from_texels(kind, [1, 1, page_count], vec![texel; page_count as usize]))
        };
        SOLID_TEXTURES.lock().entry((kind, texel)).or_insert_with(create_texture).clone()
    }

    /// Returns the shared 1x1 white texture.
    pub(crate) fn white() -> Self {
        Self::solid(TextureKind::D2, [255; 4])
    }

    /// Sets the default sampler, which applies wherever a node does not override it.
    pub fn set_sampler(&self, sampler: Sampler) {
        self.store_prepared(Arc::new(TextureData { sampler, ..TextureData::clone(&self.data()) }));
    }
}
