//! Batching: which renderables share a program, and which of those share a draw command.

mod asset_changes;
mod group;
mod occlusion_role;
mod set;

pub(super) use asset_changes::MeshChange;
pub(super) use group::LinkedProgram;
pub(super) use occlusion_role::OcclusionRole;
pub(super) use set::{BatchRevision, BatchSet, GroupId, PendingRenderable};
