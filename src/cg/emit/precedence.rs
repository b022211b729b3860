//! GLSL's operator precedence levels. Those of the binary operators lie between [`CONDITIONAL`] and [`UNARY`].

pub(super) const COMMA: u8 = 0;
pub(super) const ASSIGNMENT: u8 = 1;
pub(super) const CONDITIONAL: u8 = 2;
pub(super) const UNARY: u8 = 13;
pub(super) const POSTFIX: u8 = 14;
