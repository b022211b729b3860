//! The `sort` values of the engine's passes, in drawing order. The scene's pass has 0.

/// Toys that draw to textures.
pub const TOY_TEXTURES: i32 = -2000;
/// Effects that are drawn behind the scene.
pub const BACKGROUND: i32 = -1000;
/// The first post-processing pass.
pub const POST: i32 = 1000;
/// The 2D layer.
pub const SPRITES: i32 = 2000;
/// Effects that are drawn over the 2D layer.
pub const OVERLAY: i32 = 3000;
/// The GUI.
pub const GUI: i32 = 3500;
/// The frame rate meter and the error panel.
pub const MESSAGES: i32 = 4000;
