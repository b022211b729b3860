//! The options that control how a text is laid out and coloured.

use super::font::Font;
use crate::math::{Vec2, Vec4};

/// One of nine points of a rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are self-explanatory")]
pub enum Anchor {
    #[default]
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

impl Anchor {
    /// The point as fractions of the width and the height, from the top left.
    pub(crate) fn to_fractions(self) -> Vec2 {
        Vec2::new(f32::from(self as u8 % 3), f32::from(self as u8 / 3)) * 0.5
    }
}

/// The horizontal alignment of lines of different widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are self-explanatory")]
#[non_exhaustive]
pub enum Align {
    Left,
    Center,
    Right,
}

/// All properties of a text except its string.
#[derive(Clone, Debug)]
pub(super) struct TextStyle {
    pub font: Font,
    /// The em size, in the node's units.
    pub size: f32,
    pub color: Vec4,
    pub anchor: Anchor,
    pub align: Option<Align>,
    pub wrap_width: f32,
    pub outline: Option<Vec4>,
    pub background: Option<Vec4>,
}
