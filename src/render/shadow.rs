//! Shadow maps: which ones a frame needs, where they are stored, and when they must be redrawn.
//!
//! A *map* is what one light needs, and has up to six *views*: cascades or cube faces. The generated shader samples
//! automatic maps from one atlas, in which each view has a tile. A shader that reads `shadow_N`, and a light with
//! Panda3D's shadows, get a texture of their own.
//!
//! A view's camera and size depend on the scene and the passes alone, never on earlier frames, so that a frame is
//! repeatable. Only its position in the atlas, and whether it is redrawn, depend on history.

mod atlas;
mod cascades;
mod caster_state;
mod extent;
mod light;
mod map;
mod maps;
mod pass;
mod receiver;
mod textures;
#[cfg(feature = "gui")]
mod tiles;

pub(super) use extent::Extent;
pub(super) use light::ShadowLight;
pub(super) use map::{MapRequest, ViewContents};
pub(super) use maps::{MapKey, ShadowMaps};
pub(super) use pass::{PassShadows, SHADOW_FIRST_ROW, ShadowRequest, ShadowStorage};
pub(super) use receiver::ShadowReceiver;
pub(super) use textures::get_fallback_shadow_map;
#[cfg(feature = "gui")]
pub(crate) use tiles::ShadowTile;
