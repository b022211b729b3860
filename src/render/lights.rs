//! Decides which lights each draw has, and supplies them to its program.
//!
//! With few lights, a program is *unrolled*: it has code and uniforms for each light. With more, it is *clustered*: it
//! loops over the lights that the view's light buffer lists for the cell of a view-space grid that contains the
//! fragment. A *light scope* is a subtree with one net light set. Its index is uniform data, so clustered nodes in
//! different scopes share a batch.

mod active;
mod grid;
mod index_set;
mod registry;
mod scopes;
mod view_lights;

pub(super) use active::{ActiveLight, collect_active_lights, collect_light_keys};
pub(super) use scopes::{LightScopes, ScopeHandle, resolve_light_set};
pub(super) use view_lights::ViewLights;
