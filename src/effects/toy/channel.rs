//! The textures and samplers of `iChannel0` to `iChannel3`.

use std::sync::LazyLock;

use super::options::{Profile, Tab};
use crate::asset::{Sampler, Texture, TextureData, TextureKind, Wrap};

/// The texture source of a channel.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Feed {
    /// Unbound: opaque black in Shadertoy's profile, and a black and magenta checkerboard in FancyMenu's.
    #[default]
    None,
    /// Opaque black, for a channel that the source samples as this kind of texture.
    Missing(TextureKind),
    /// A 2D texture, a cube map or a volume. The channel is declared with the matching sampler type.
    Texture(Texture),
    /// The output of a buffer pass: from this frame if that pass runs earlier, and otherwise from the previous frame.
    /// [`Tab::CubeA`] is a cube map, and [`Tab::Image`] has no buffer.
    Buffer(Tab),
    /// Shadertoy's keyboard texture: a column for each of 256 browser key codes, and rows for held, pressed in this
    /// frame, and toggled.
    Keyboard,
    /// The rendered frame, after the post effects that were added before the toy.
    Scene,
}

/// The texture filter of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelFilter {
    /// No interpolation.
    Nearest,
    /// Bilinear interpolation.
    Linear,
    /// Trilinear interpolation, with mipmaps.
    Mipmap,
}

impl ChannelFilter {
    /// Parses Shadertoy's filter names: `nearest`, `linear` and `mipmap`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "nearest" => Some(Self::Nearest),
            "linear" => Some(Self::Linear),
            "mipmap" => Some(Self::Mipmap),
            _ => None,
        }
    }
}

/// A [`Feed`] and its sampler options. An option that is `None` has a default that depends on the profile and the feed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    /// The texture source.
    pub feed: Feed,
    /// The texture filter.
    pub filter: Option<ChannelFilter>,
    /// The wrap mode.
    pub wrap: Option<Wrap>,
    /// Whether an image's bottom row is at v = 0, so that it appears upright. That always holds for a render target.
    pub vflip: Option<bool>,
    /// Whether an image's colours are decoded from sRGB to linear values. Floats and render targets never are.
    pub srgb: bool,
}

impl From<Feed> for Channel {
    fn from(feed: Feed) -> Self {
        Self { feed, ..Self::default() }
    }
}

impl From<Tab> for Channel {
    fn from(buffer: Tab) -> Self {
        Feed::Buffer(buffer).into()
    }
}

impl From<&Texture> for Channel {
    fn from(texture: &Texture) -> Self {
        Feed::Texture(texture.clone()).into()
    }
}

struct ChannelDefaults {
    filter: ChannelFilter,
    wrap: Wrap,
    vflip: bool,
}

impl Channel {
    pub(super) fn get_texture_kind(&self) -> TextureKind {
        match &self.feed {
            Feed::Texture(texture) => texture.data().kind,
            Feed::Missing(kind) => *kind,
            Feed::Buffer(Tab::CubeA) => TextureKind::Cube,
            _ => TextureKind::D2,
        }
    }

    fn get_defaults(&self, profile: Profile) -> ChannelDefaults {
        use ChannelFilter::{Linear, Mipmap, Nearest};
        match (&self.feed, self.get_texture_kind(), profile) {
            (Feed::Texture(_), TextureKind::Cube, _) => {
                ChannelDefaults { filter: Linear, wrap: Wrap::Clamp, vflip: false }
            }
            (Feed::Texture(_), _, Profile::Shadertoy) => {
                ChannelDefaults { filter: Mipmap, wrap: Wrap::Repeat, vflip: true }
            }
            (Feed::Texture(_), _, Profile::FancyMenu) => {
                ChannelDefaults { filter: Nearest, wrap: Wrap::Repeat, vflip: false }
            }
            _ => ChannelDefaults { filter: Linear, wrap: Wrap::Clamp, vflip: true },
        }
    }

    pub(super) fn to_sampler(&self, profile: Profile) -> Sampler {
        if self.feed == Feed::Keyboard {
            return Sampler::NEAREST.with_wrap(Wrap::Clamp);
        }
        let defaults = self.get_defaults(profile);
        let sampler = match self.filter.unwrap_or(defaults.filter) {
            ChannelFilter::Nearest => Sampler::NEAREST,
            ChannelFilter::Linear => Sampler::LINEAR,
            ChannelFilter::Mipmap => Sampler::MIPMAPPED,
        };
        sampler.with_wrap(self.wrap.unwrap_or(defaults.wrap))
    }

    /// The channel's image, or the copy of it that its options select. A copy is updated if the image has been edited.
    pub(super) fn get_image_view(&self, profile: Profile) -> Option<Texture> {
        let Feed::Texture(texture) = &self.feed else { return None };
        let data = texture.data();
        let view = if self.srgb && data.has_linear_view() { texture.get_linear_view() } else { texture.clone() };
        // Textures are stored bottom row first, which is what `vflip` selects.
        let is_upright = self.vflip.unwrap_or(self.get_defaults(profile).vflip);
        Some(if is_upright || data.levels.is_empty() || data.kind == TextureKind::D3 {
            view
        } else {
            view.get_flipped()
        })
    }

    /// The texture that the channel reads while it is unbound.
    pub(super) fn get_fallback_texture(&self, profile: Profile) -> Texture {
        const BLACK: [u8; 4] = [0, 0, 0, 255];
        const MAGENTA: [u8; 4] = [248, 0, 248, 255];
        static CHECKERBOARD: LazyLock<Texture> = LazyLock::new(|| {
            let texels = (0..256).map(|index| if (index % 16 < 8) == (index / 16 < 8) { BLACK } else { MAGENTA });
            Texture::from_prepared(TextureData::from_texels(TextureKind::D2, [16, 16, 1], texels.collect()))
        });
        match (profile, self.get_texture_kind()) {
            (Profile::FancyMenu, TextureKind::D2) => CHECKERBOARD.clone(),
            (_, kind) => Texture::solid(kind, BLACK),
        }
    }
}
