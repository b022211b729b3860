//! Creates the depth textures of shadow maps.

use std::sync::LazyLock;

use crate::asset::{Format, Sampler, Texture, TextureData, TextureKind, Wrap};

/// The texture that a shadow sampler of `kind` reads for a light without a map. Every lookup in it is lit.
pub(in crate::render) fn get_fallback_shadow_map(kind: TextureKind) -> &'static Texture {
    static PLANAR: LazyLock<Texture> = LazyLock::new(|| {
        create_depth_texture(TextureKind::D2, [1; 3], create_shadow_sampler(TextureKind::D2, Sampler::LINEAR))
    });
    static CUBE: LazyLock<Texture> = LazyLock::new(|| {
        create_depth_texture(TextureKind::Cube, [1, 1, 6], create_shadow_sampler(TextureKind::Cube, Sampler::LINEAR))
    });
    if kind == TextureKind::Cube { &CUBE } else { &PLANAR }
}

/// A comparison sampler under which everything outside a 2D map is lit.
pub(super) fn create_shadow_sampler(kind: TextureKind, filter: Sampler) -> Sampler {
    let wrap = if kind == TextureKind::Cube { Wrap::Clamp } else { Wrap::BorderColor };
    Sampler { border_color: [1.0; 4], compare: true, ..filter.with_wrap(wrap) }
}

pub(super) fn create_depth_texture(kind: TextureKind, size: [u32; 3], sampler: Sampler) -> Texture {
    let data = TextureData { name: "shadow map".into(), sampler, ..TextureData::blank(kind, size, Format::Depth) };
    Texture::from_prepared(data)
}
