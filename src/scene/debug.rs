//! Debug drawing: lines, and the outlines of bounds, lenses and collision solids.

mod lines;
mod overlay;

pub use self::lines::Lines;
