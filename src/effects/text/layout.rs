//! Breaks text into lines, and builds a quad for each glyph. Lengths are in ems until the quads are built.
//!
//! Characters are laid out left to right, one glyph each, with the font's kerning.

use std::ops::Range;

use super::distance_field::{SPREAD, TEXELS_PER_EM};
use super::font::{AtlasRegion, Glyph};
use super::style::TextStyle;
use crate::asset::{MeshData, Primitive, column_name};
use crate::math::{Vec2, Vec4};

/// The same in every font, so that a size that is a multiple of 4 puts each baseline on a whole pixel.
const LINE_HEIGHT: f32 = 1.25;
const BASELINE: f32 = 1.0;
const PANEL_PADDING: f32 = 0.5;
const OUTLINE_WIDTH: f32 = 0.08;
const SPACES_PER_TAB: f32 = 4.0;

struct Line {
    glyphs: Range<usize>,
    /// Excluding trailing spaces.
    width: f32,
}

pub(super) struct TextLayout<'a> {
    style: &'a TextStyle,
    characters: Vec<char>,
    /// The glyph of each character.
    glyphs: Vec<Glyph>,
    /// The pen position of each glyph, relative to the start of its line.
    pen_positions: Vec<f32>,
    lines: Vec<Line>,
}

/// Whether a character has no visible form: a control character, a joiner, a direction mark, a
/// variation selector or a byte-order mark.
fn is_invisible(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => true,
        other => other.is_control(),
    }
}

impl<'a> TextLayout<'a> {
    pub fn new(text: &str, style: &'a TextStyle) -> Self {
        let characters: Vec<char> = text.chars().filter(|&character| !is_invisible(character)).collect();
        // Tabs and line feeds use the glyph of a space.
        let glyphs = style
            .font
            .get_glyphs(characters.iter().map(|&character| if character.is_control() { ' ' } else { character }));
        let mut layout = Self { style, pen_positions: vec![0.0; glyphs.len()], characters, glyphs, lines: Vec::new() };
        let mut start_index = 0;
        while start_index < layout.glyphs.len() {
            let line = layout.fill_line(start_index);
            start_index = line.glyphs.end;
            layout.lines.push(line);
        }
        layout
    }

    /// Positions as many glyphs as fit on one line, and at least one.
    fn fill_line(&mut self, start_index: usize) -> Line {
        let mut pen_position = 0.0;
        let mut width = 0.0;
        let mut last_break = None;
        let wrap_width = self.style.wrap_width / self.style.size;
        for (index, (character, glyph)) in self.characters.iter().zip(&self.glyphs).enumerate().skip(start_index) {
            if index > start_index {
                pen_position += self.style.font.get_kerning(&self.glyphs[index - 1], glyph);
            }
            self.pen_positions[index] = pen_position;
            pen_position = match character {
                '\n' => return Line { glyphs: start_index..index + 1, width },
                '\t' if glyph.advance > 0.0 => {
                    ((pen_position / (SPACES_PER_TAB * glyph.advance) + 1e-3).floor() + 1.0)
                        * SPACES_PER_TAB
                        * glyph.advance
                }
                _ => pen_position + glyph.advance,
            };
            if character.is_whitespace() && !matches!(character, '\u{a0}' | '\u{202f}') {
                last_break = (width > 0.0).then_some(Line { glyphs: start_index..index + 1, width });
            } else if pen_position > wrap_width && index > start_index && glyph.advance > 0.0 {
                return last_break.unwrap_or(Line { glyphs: start_index..index, width });
            } else {
                width = pen_position;
            }
        }
        Line { glyphs: start_index..self.glyphs.len(), width }
    }

    fn get_padding(&self) -> f32 {
        if self.style.background.is_some() && !self.lines.is_empty() { PANEL_PADDING } else { 0.0 }
    }

    fn get_size_in_ems(&self) -> Vec2 {
        let max_width = self.lines.iter().map(|line| line.width).fold(0.0, f32::max);
        Vec2::new(max_width, self.lines.len() as f32 * LINE_HEIGHT).map(|extent| extent + 2.0 * self.get_padding())
    }

    pub fn get_extent(&self) -> Vec2 {
        self.get_size_in_ems() * self.style.size
    }

    /// The panel, then all outlines, then all glyphs, so that no outline covers an adjacent glyph.
    pub fn build_mesh(&self) -> MeshData {
        let style = self.style;
        let size_in_ems = self.get_size_in_ems();
        let padding = self.get_padding();
        let anchor = style.anchor.to_fractions();
        let align = style.align.map_or(anchor.x, |align| 0.5 * f32::from(align as u8));
        let top_left = Vec2::new(-anchor.x * size_in_ems.x, anchor.y * size_in_ems.y);
        let mut quads = QuadBuilder::new(
            style.size / TEXELS_PER_EM,
            1 + self.glyphs.len() * (1 + usize::from(style.outline.is_some())),
        );
        if let Some(color) = style.background.filter(|_| padding > 0.0) {
            let panel_region = AtlasRegion {
                origin: Vec2::new(0.0, -size_in_ems.y * TEXELS_PER_EM),
                atlas_position: Vec2::new(0.0, 0.0),
                size: size_in_ems * TEXELS_PER_EM,
            };
            // With a dilation beyond the field's range, every texel of the atlas is inside.
            quads.add_quad(top_left, &panel_region, 2.0 * SPREAD, color);
        }
        let mut add_glyph_quads = |dilation: f32, color: Vec4| {
            for (line_index, line) in self.lines.iter().enumerate() {
                let indent = padding + align * (size_in_ems.x - 2.0 * padding - line.width);
                let line_origin = top_left + Vec2::new(indent, -(padding + BASELINE + line_index as f32 * LINE_HEIGHT));
                for index in line.glyphs.clone() {
                    if let Some(region) = &self.glyphs[index].region {
                        quads.add_quad(
                            line_origin + Vec2::new(self.pen_positions[index], 0.0),
                            region,
                            dilation,
                            color,
                        );
                    }
                }
            }
        };
        if let Some(outline_color) = style.outline {
            add_glyph_quads(OUTLINE_WIDTH * TEXELS_PER_EM, outline_color);
        }
        add_glyph_quads(0.0, style.color);
        quads.finish()
    }
}

/// The columns that `shaders/text.cg` reads.
struct QuadBuilder {
    /// The node's units per texel.
    scale: f32,
    positions: Vec<[f32; 3]>,
    /// The atlas position and the dilation, in texels.
    glyph_coordinates: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl QuadBuilder {
    fn new(scale: f32, max_quad_count: usize) -> Self {
        Self {
            scale,
            positions: Vec::with_capacity(4 * max_quad_count),
            glyph_coordinates: Vec::with_capacity(4 * max_quad_count),
            colors: Vec::with_capacity(4 * max_quad_count),
            indices: Vec::with_capacity(6 * max_quad_count),
        }
    }

    fn add_quad(&mut self, pen_position: Vec2, region: &AtlasRegion, dilation: f32, color: Vec4) {
        self.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| self.positions.len() as u32 + corner));
        for (u, v) in [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)] {
            let offset = Vec2::new(region.size.x * u, region.size.y * v);
            let position = (pen_position * TEXELS_PER_EM + region.origin + offset) * self.scale;
            self.positions.push([position.x, 0.0, position.y]);
            self.glyph_coordinates.push((region.atlas_position + offset).extend(dilation).into());
            self.colors.push(color.into());
        }
    }

    fn finish(self) -> MeshData {
        MeshData::new(Primitive::Triangles)
            .with_column(column_name::VERTEX, self.positions)
            .with_column("glyph", self.glyph_coordinates)
            .with_column(column_name::COLOR, self.colors.clone())
            .with_column("ink", self.colors)
            .with_indices(self.indices)
    }
}
