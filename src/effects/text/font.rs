//! Fonts, and the atlas in which each font stores the glyphs that have been used.
//!
//! A glyph never moves in its atlas, and meshes address it in texels, so an atlas can grow without invalidating existing meshes.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use ab_glyph::{Font as _, FontArc, GlyphId};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::distance_field::{DistanceField, TEXELS_PER_EM};
use crate::asset::{Texture, TextureData, TextureKind};
use crate::diagnostic::{Error, Result};
use crate::load::Loader;
use crate::math::Vec2;

// Each use of a constant would link the font again.
static UBUNTU_LIGHT: &[u8] = epaint_default_fonts::UBUNTU_LIGHT;
static HACK_REGULAR: &[u8] = epaint_default_fonts::HACK_REGULAR;
static NOTO_EMOJI_REGULAR: &[u8] = epaint_default_fonts::NOTO_EMOJI_REGULAR;

/// In texels.
const ATLAS_WIDTH: usize = 2048;
const MAX_ATLAS_HEIGHT: usize = 8192;

/// A TrueType or OpenType font. Clones are the same font. [`Loader::load_font`](crate::Loader::load_font) reads one.
///
/// A character that it lacks is taken from the built-in fonts, and is a box if they lack it too.
#[derive(Clone)]
pub struct Font(Arc<FontData>);

struct FontData {
    /// In lookup order: the font's own face, then the fallbacks.
    faces: Vec<FontArc>,
    atlas: Mutex<GlyphAtlas>,
    texture: Texture,
}

/// One character as a font draws it.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    face_index: usize,
    id: GlyphId,
    /// The horizontal advance, in ems.
    pub advance: f32,
    /// `None` for a blank glyph.
    pub region: Option<AtlasRegion>,
}

/// A glyph's rectangle, in texels.
#[derive(Clone, Copy)]
pub(super) struct AtlasRegion {
    /// The bottom left corner, relative to the pen position.
    pub origin: Vec2,
    /// The bottom left corner in the atlas.
    pub atlas_position: Vec2,
    pub size: Vec2,
}

/// Packs regions into shelves, each as high as its highest region.
#[derive(Default)]
struct GlyphAtlas {
    glyphs: FxHashMap<char, Glyph>,
    /// Many characters can share a glyph, as all missing ones do.
    regions: FxHashMap<(usize, GlyphId), Option<AtlasRegion>>,
    next_position: [usize; 2],
    height: usize,
    has_overflowed: bool,
}

impl GlyphAtlas {
    fn add_glyph(
        &mut self,
        DistanceField { origin, size: [width, height], texels }: DistanceField,
        texture: &Texture,
    ) -> Option<AtlasRegion> {
        let [x, y] = if self.next_position[0] + width <= ATLAS_WIDTH { self.next_position } else { [0, self.height] };
        if y + height > MAX_ATLAS_HEIGHT {
            if !self.has_overflowed {
                self.has_overflowed = true;
                log::warn!("a font's atlas is full at {} glyphs; additional glyphs are blank", self.regions.len());
            }
            return None;
        }
        self.next_position = [x + width, y];
        self.height = self.height.max(y + height);
        texture.edit_in_place(|data| {
            data.size[1] = self.height as u32;
            let pixels = &mut Arc::make_mut(&mut data.levels)[0];
            pixels.resize(4 * ATLAS_WIDTH * self.height, 0);
            for (atlas_row, field_row) in
                pixels.as_chunks_mut().0.chunks_mut(ATLAS_WIDTH).skip(y).zip(texels.chunks(width))
            {
                for (texel, &distance) in atlas_row[x..].iter_mut().zip(field_row) {
                    *texel = [distance; 4];
                }
            }
        });
        Some(AtlasRegion {
            origin,
            atlas_position: Vec2::new(x as f32, y as f32),
            size: Vec2::new(width as f32, height as f32),
        })
    }
}

fn get_ems_per_unit(face: &FontArc) -> f32 {
    face.units_per_em().map_or(0.0, f32::recip)
}

fn parse_built_in_face(bytes: &'static [u8]) -> FontArc {
    FontArc::try_from_slice(bytes).expect("the built-in fonts are valid")
}

impl Font {
    fn new(primary_face: FontArc) -> Self {
        let faces = [primary_face]
            .into_iter()
            .chain([UBUNTU_LIGHT, HACK_REGULAR, NOTO_EMOJI_REGULAR].map(parse_built_in_face))
            .collect();
        let empty_row =
            TextureData::from_texels(TextureKind::D2, [ATLAS_WIDTH as u32, 1, 1], vec![[0; 4]; ATLAS_WIDTH]);
        let texture = Texture::from_prepared(TextureData { name: "glyphs".into(), ..empty_row });
        Self(Arc::new(FontData { faces, texture, atlas: Mutex::default() }))
    }

    /// Reads a font from memory. `name` identifies it in error messages.
    ///
    /// # Errors
    /// If `bytes` is not a valid TrueType or OpenType font.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let face = FontArc::try_from_vec(bytes.into())
            .map_err(|_| Error::io(name.as_ref(), "not a valid TrueType or OpenType font"))?;
        Ok(Self::new(face))
    }

    /// The built-in font with a fixed advance: Hack.
    pub fn monospace() -> Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::new(parse_built_in_face(HACK_REGULAR)));
        FONT.clone()
    }

    pub(super) fn texture(&self) -> &Texture {
        &self.0.texture
    }

    /// The glyph of each character. When this returns, the texture holds them all.
    pub(super) fn get_glyphs(&self, characters: impl Iterator<Item = char>) -> Vec<Glyph> {
        let mut atlas = self.0.atlas.lock();
        let get_glyph = |character| match atlas.glyphs.get(&character) {
            Some(&glyph) => glyph,
            None => self.rasterize_glyph(character, &mut atlas),
        };
        characters.map(get_glyph).collect()
    }

    fn rasterize_glyph(&self, character: char, atlas: &mut GlyphAtlas) -> Glyph {
        let mut glyph_ids = self.0.faces.iter().map(|face| face.glyph_id(character)).enumerate();
        // Glyph 0 is `.notdef`, a font's placeholder for missing characters.
        let (face_index, id) = glyph_ids.find(|(_, id)| id.0 != 0).unwrap_or((0, GlyphId(0)));
        let face = &self.0.faces[face_index];
        // A missing whitespace character is blank, although it shares `.notdef` with the characters that are boxes.
        let region = if character.is_whitespace() { None } else { self.acquire_region(face_index, id, atlas) };
        let glyph = Glyph { face_index, id, advance: face.h_advance_unscaled(id) * get_ems_per_unit(face), region };
        atlas.glyphs.insert(character, glyph);
        glyph
    }

    /// Returns the region of a glyph, which is added to `atlas` on first use.
    fn acquire_region(&self, face_index: usize, id: GlyphId, atlas: &mut GlyphAtlas) -> Option<AtlasRegion> {
        if let Some(&region) = atlas.regions.get(&(face_index, id)) {
            return region;
        }
        let face = &self.0.faces[face_index];
        let scale = TEXELS_PER_EM * get_ems_per_unit(face);
        let field = face.outline(id).and_then(|outline| DistanceField::from_outline(&outline, scale));
        let region = field.and_then(|field| atlas.add_glyph(field, &self.0.texture));
        atlas.regions.insert((face_index, id), region);
        region
    }

    /// The adjustment of the advance between two glyphs, in ems.
    pub(super) fn get_kerning(&self, left: &Glyph, right: &Glyph) -> f32 {
        let face = &self.0.faces[left.face_index];
        if left.face_index == right.face_index {
            face.kern_unscaled(left.id, right.id) * get_ems_per_unit(face)
        } else {
            0.0
        }
    }
}

impl Default for Font {
    /// Ubuntu Light.
    fn default() -> Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::new(parse_built_in_face(UBUNTU_LIGHT)));
        FONT.clone()
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Font").finish_non_exhaustive()
    }
}

impl Loader {
    /// Loads a TrueType or OpenType font. The extension may be omitted. Fonts are neither cached nor reloaded.
    ///
    /// # Errors
    /// If the file is missing or corrupt.
    pub fn load_font(&self, name: impl AsRef<Path>) -> Result<Font> {
        let source = self.find_file(name.as_ref(), &[".ttf", ".otf"])?;
        Font::from_bytes(source.path(), source.read_bytes()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_atlas_rejects_new_glyphs_and_preserves_existing_ones() {
        let font = Font::new(parse_built_in_face(HACK_REGULAR));
        let size = [ATLAS_WIDTH / 2 + 1, MAX_ATLAS_HEIGHT / 2];
        let create_field =
            |texel| DistanceField { origin: Vec2::new(0.0, 0.0), size, texels: vec![texel; size[0] * size[1]] };
        let regions = [1, 2, 3].map(|texel| font.0.atlas.lock().add_glyph(create_field(texel), font.texture()));
        assert_eq!(regions.map(|region| Some(region?.atlas_position.y as usize)), [Some(0), Some(size[1]), None]);
        let data = font.texture().data();
        assert_eq!(data.size[1] as usize, MAX_ATLAS_HEIGHT);
        assert_eq!([0, size[1]].map(|row| data.levels[0][4 * ATLAS_WIDTH * row]), [1, 2]);
    }
}
