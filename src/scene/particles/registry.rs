//! The emitters of a scene, and the methods of their nodes.

use rustc_hash::FxHashMap;

use super::Emitter;
use super::drawing::ParticleRenderer;
use super::simulation::{Particle, Simulation};
use crate::math::Affine;
use crate::scene::{Attach, NodeId, NodeMut, NodeRef, Scene, SceneExtension};

#[derive(Debug)]
struct ParticleSystem {
    emitter: Emitter,
    simulation: Simulation,
    renderer: ParticleRenderer,
}

impl ParticleSystem {
    /// Returns the transform from the space of the emitter's node `id` to that of the simulation.
    fn get_emitter_transform(&self, scene: &Scene, id: NodeId) -> Affine {
        if self.emitter.is_local { Affine::IDENTITY } else { scene.get_net_transform(id).rounded() }
    }

    fn advance_time(&mut self, scene: &Scene, id: NodeId, seconds: f32) {
        if seconds > 0.0 && seconds.is_finite() {
            self.simulation.advance_time(&self.emitter, self.get_emitter_transform(scene, id), seconds);
            self.renderer.invalidate_texture();
        }
    }
}

#[derive(Debug, Default)]
struct ParticleRegistry {
    systems: FxHashMap<NodeId, ParticleSystem>,
}

impl SceneExtension for ParticleRegistry {
    fn advance_time(&mut self, scene: &mut Scene, seconds: f32) {
        self.systems.retain(|&id, system| {
            if scene.contains(id) {
                system.advance_time(scene, id, seconds);
                if system.emitter.removes_node && system.simulation.is_finished(&system.emitter) {
                    for instance in scene.iter_instances(id).collect::<Vec<_>>() {
                        if let Ok(node) = scene.try_node(instance) {
                            node.remove_node();
                        }
                    }
                }
            }
            scene.contains(id)
        });
    }

    fn prepare_frame(&mut self, scene: &mut Scene) {
        self.systems.retain(|&id, _| scene.contains(id));
        for (&id, ParticleSystem { emitter, simulation, renderer }) in &mut self.systems {
            renderer.update_nodes(scene, id, emitter, simulation);
        }
    }

    fn copy_nodes(&mut self, scene: &mut Scene, copies: &FxHashMap<NodeId, NodeId>) {
        for (&original, &copy) in copies {
            let Some(key) = scene.find_extension_key(&self.systems, original) else { continue };
            let ParticleSystem { emitter, renderer, .. } = &self.systems[&key];
            let sort_camera = emitter.sort_camera.map(|camera| *copies.get(&camera).unwrap_or(&camera));
            let system = ParticleSystem {
                emitter: Emitter { sort_camera, ..emitter.clone() },
                simulation: Simulation::default(),
                renderer: renderer.create_copy(scene, original, copies),
            };
            self.systems.insert(copy, system);
        }
    }

    fn replace_node(&mut self, removed_node: NodeId, instance: NodeId) {
        match self.systems.remove(&removed_node) {
            Some(system) => _ = self.systems.insert(instance, system),
            None => self.systems.values_mut().for_each(|system| system.renderer.replace_node(removed_node, instance)),
        }
    }
}

impl Attach for Emitter {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let mut node = parent.attach_new_node("emitter");
        let id = node.mark_extended().id();
        let renderer = ParticleRenderer::new(&mut node, &self);
        let system = ParticleSystem { emitter: self, simulation: Simulation::default(), renderer };
        parent.scene.edit_extension(|registry: &mut ParticleRegistry, _| registry.systems.insert(id, system));
        id
    }
}

/// These methods have no effect on a node that was not created from an [`Emitter`].
impl NodeMut<'_> {
    /// Changes the node's emitter. Live particles stay, and follow the new forces, curves and lifetime.
    pub fn edit_emitter(&mut self, edit: impl FnOnce(&mut Emitter)) -> &mut Self {
        let Some(mut emitter) = self.get().get_emitter().cloned() else { return self };
        edit(&mut emitter);
        self.edit_particle_system(|system, scene, id| {
            let old_emitter = std::mem::replace(&mut system.emitter, emitter);
            let ParticleSystem { emitter, simulation, renderer } = system;
            if emitter.is_local != old_emitter.is_local {
                let [old_space, new_space] = [&old_emitter, emitter].map(|emitter| emitter.is_local.then_some(id));
                simulation.transform_by(&scene.get_relative_transform(old_space, new_space).rounded());
            }
            if emitter.get_history_length() != old_emitter.get_history_length() {
                simulation.reset_trails(emitter);
            }
            renderer.apply_settings(&mut scene.node(id), emitter, Some(&old_emitter));
        })
    }

    /// Launches `count` particles now, from where the node is.
    pub fn emit_particles(&mut self, count: usize) -> &mut Self {
        self.edit_particle_system(|system, scene, id| {
            system.simulation.emit_particles(&system.emitter, system.get_emitter_transform(scene, id), count);
        })
    }

    /// Advances this emitter alone by `seconds`, for example so that a fire is already burning in the first frame.
    pub fn advance_particles(&mut self, seconds: f32) -> &mut Self {
        self.edit_particle_system(|system, scene, id| system.advance_time(scene, id, seconds))
    }

    /// Removes the particles, and starts the emitter's time and random numbers again.
    pub fn restart_emitter(&mut self) -> &mut Self {
        self.edit_particle_system(|system, _, _| system.simulation = Simulation::default())
    }

    fn edit_particle_system(&mut self, edit: impl FnOnce(&mut ParticleSystem, &mut Scene, NodeId)) -> &mut Self {
        let id = self.id;
        self.scene.edit_extension(|registry: &mut ParticleRegistry, scene| {
            if let Some(key) = scene.find_extension_key(&registry.systems, id)
                && let Some(system) = registry.systems.get_mut(&key)
            {
                edit(system, scene, key);
                system.renderer.invalidate_texture();
            }
        });
        self
    }
}

impl<'a> NodeRef<'a> {
    fn get_particle_system(&self) -> Option<&'a ParticleSystem> {
        let systems = &self.scene.get_extension::<ParticleRegistry>()?.systems;
        systems.get(&self.scene.find_extension_key(systems, self.id)?)
    }

    /// Returns the settings of a node that was created from an [`Emitter`].
    pub fn get_emitter(&self) -> Option<&'a Emitter> {
        self.get_particle_system().map(|system| &system.emitter)
    }

    /// Returns the live particles of the node's emitter, roughly from the oldest.
    pub fn get_particles(&self) -> &'a [Particle] {
        self.get_particle_system().map_or(&[], |system| &system.simulation.particles)
    }
}
