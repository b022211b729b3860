//! The renderer's retained copy of the scene graph.

mod cache;
mod change_stamps;
mod hidden_subtrees;
mod moves;
mod node_table;
mod render_scene;
mod renderables;
mod restyle;
mod selections;
mod tag_states;
mod transforms;

pub(super) use cache::{RenderSceneCache, RenderSceneId};
pub(super) use render_scene::RenderSceneKey;
pub(super) use renderables::RenderableSet;
