//! Collision solids on nodes and, with the feature `collision`, the queries that test them.
//!
//! The first query builds an index of the scene's solids, which is updated incrementally from then on. A query takes
//! candidates from that index, splits each into convex pieces, and tests those with parry3d.

mod accessors;
#[cfg(feature = "collision")]
mod character;
mod collider;
#[cfg(feature = "collision")]
mod contact;
#[cfg(feature = "collision")]
mod convex;
#[cfg(feature = "collision")]
mod index;
#[cfg(feature = "collision")]
mod piece;
#[cfg(feature = "collision")]
mod queries;
#[cfg(feature = "collision")]
mod rays;
#[cfg(feature = "collision")]
mod tracker;
#[cfg(feature = "collision")]
mod triangles;
#[cfg(feature = "collision")]
mod world_shape;

pub use self::collider::{Collider, Shape, Solid};
#[cfg(feature = "collision")]
pub(super) use self::index::CollisionIndex;
#[cfg(feature = "collision")]
pub use self::{
    character::Character,
    contact::{CollisionFilter, Contact},
    tracker::{OverlapEvent, OverlapTracker},
};
