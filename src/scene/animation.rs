//! Skeletal and morph target animation, and hot reloading of attached models.
//!
//! Animation reaches the renderer as ordinary state: a pose becomes the transforms of a model instance's nodes, and the
//! joint matrices, morph weights and bounds of its deformed nodes. An instance that was never animated has no actor,
//! and so no cost per frame.

mod actor;
mod controls;
mod error;
mod properties;
mod ranges;
pub(super) mod registry;

use std::sync::Arc;

use self::registry::ModelRegistry;
use super::Scene;
use super::model::pose::Pose;
use crate::math::parallel;

/// The number of actors from which their poses are evaluated on the thread pool. A pose costs about a microsecond.
const MIN_PARALLEL_ACTORS: usize = 256;
/// The smallest number of poses that is worth a task, and a scratch buffer of its own.
const MIN_TASK_LENGTH: usize = 32;

impl ModelRegistry {
    fn advance_actors(&mut self, scene: &mut Scene, seconds: f32) {
        let is_parallel = self.actors.len() >= MIN_PARALLEL_ACTORS;
        let mut dirty_actors = Vec::new();
        for (root, actor) in &mut self.actors {
            actor.advance_time(scene, seconds);
            if actor.is_dirty && is_parallel {
                dirty_actors.push((actor, &self.instances[root]));
            } else if actor.is_dirty {
                actor.apply_pose(scene, &self.instances[root], &mut self.scratch_pose);
            }
        }
        if dirty_actors.is_empty() {
            return;
        }
        let chunk_length = parallel::compute_chunk_length(dirty_actors.len()).max(MIN_TASK_LENGTH);
        parallel::run_tasks(dirty_actors.chunks_mut(chunk_length), |chunk| {
            let mut pose = Pose::default();
            for (actor, instance) in chunk {
                actor.evaluate_pose(instance, &mut pose);
            }
        });
        for (actor, instance) in dirty_actors {
            actor.write_pose(scene, instance);
        }
    }

    fn apply_reloads(&mut self, scene: &mut Scene) {
        for (root, instance) in &mut self.instances {
            if Arc::ptr_eq(&instance.data, &instance.model.data()) {
                continue;
            }
            let old_data = instance.data.clone();
            let old_indices = instance.apply_reload(scene, *root);
            if let Some(actor) = self.actors.get_mut(root) {
                actor.rebind_model(instance, &old_data.rig, &old_indices);
            }
        }
    }
}

impl Scene {
    /// Advances every playing animation and particle system by `seconds`, and updates the copies of reloaded models.
    /// An `App` calls this once per frame.
    pub fn animate(&mut self, seconds: f32) {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.animation_time += f64::from(seconds);
        self.with_model_registry(|scene, registry| {
            let has_reloads = registry.poll_reloads();
            if has_reloads {
                registry.apply_reloads(scene);
            }
            registry.advance_actors(scene, seconds);
        });
        self.for_each_extension(|extension, scene| extension.advance_time(scene, seconds));
    }

    /// Calls `edit` with the registry moved out of the scene. `edit` must not copy or remove the root of a model,
    /// because the registry would not be notified.
    fn with_model_registry<T>(&mut self, edit: impl FnOnce(&mut Self, &mut ModelRegistry) -> T) -> T {
        let mut registry = std::mem::take(&mut self.model_registry);
        let result = edit(self, &mut registry);
        self.model_registry = registry;
        result
    }
}
