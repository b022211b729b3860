//! Panda3D's render effects and special nodes: compasses, UV scrolling, texture projectors, occluders, portals,
//! `show_through`, shared lenses and reflection cameras.
//!
//! Unlike an attribute, an effect belongs to one node and does not compose. The scene indexes the nodes that have each
//! kind, so a scene without effects does no work for them.

mod data;
mod lenses;
mod lifecycle;
mod registry;
mod template;
mod textures;
mod visibility;

pub(crate) use self::data::NodeEffects;
pub use self::data::{Occluder, Portal, UvScroll};
pub use self::lenses::Reflection;
pub(super) use self::registry::EffectRegistry;
pub(crate) use self::template::ModelEffects;
pub(crate) use self::visibility::CellLink;
