//! The node of a [`Sky`]: a background and an environment light, recomputed in each frame in which its sun turned.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::Light;
use super::background::{attach_background, create_background_shader};
use super::sky::Sky;
use crate::asset::Texture;
use crate::ibl::sky_table::SkyTable;
use crate::interface::{ElementType, SamplerType};
use crate::math::{Vec2, Vec3, try_normalize};
use crate::scene::{Attach, NodeId, NodeMut, NodeRef, Scene, SceneExtension};
use crate::shader::{LibrarySet, LightKind, Parameter, Shader};
use crate::state::{SetState, State};

/// The parameters of a sky node, and the textures that it shows.
#[derive(Debug)]
struct SkyInstance {
    sky: Sky,
    table: Texture,
    environment_map: Texture,
    /// The sky and the direction to the sun that the textures were last computed for.
    computed_inputs: Option<(Sky, Vec3)>,
}

impl SkyInstance {
    /// Creates the textures of `sky`, and sets them on the background and the light of the node `id`.
    fn new(scene: &mut Scene, id: NodeId, sky: Sky) -> Self {
        let [table, environment_map] = [(); 2].map(|()| Texture::from_prepared((*Texture::white().data()).clone()));
        (scene.node(id).mark_extended())
            .set_shader_input("sky_table", &table)
            .edit_light(|light| light.map = Some(environment_map.clone()));
        let mut instance = Self { sky, table, environment_map, computed_inputs: None };
        instance.update_textures(scene, id);
        instance
    }

    fn update_textures(&mut self, scene: &mut Scene, id: NodeId) {
        let sun_transform =
            scene.contains(self.sky.sun).then(|| scene.get_relative_transform(Some(self.sky.sun), Some(id)));
        let sun_direction = sun_transform
            .and_then(|transform| try_normalize(-transform.linear().y))
            .or(self.computed_inputs.map(|(_, direction)| direction))
            .unwrap_or(Vec3::unit_z());
        if self.computed_inputs == Some((self.sky, sun_direction)) {
            return;
        }
        self.computed_inputs = Some((self.sky, sun_direction));

        let atmosphere = self.sky.to_atmosphere(sun_direction.z);
        let sun_heading = try_normalize(sun_direction.truncate().extend(0.0)).map_or(Vec2::unit_y(), Vec3::truncate);
        let table = SkyTable::new(atmosphere);
        self.table.store_prepared(Arc::new(table.to_texture_data()));
        self.environment_map
            .store_prepared(Arc::new(table.compute_environment_map(sun_heading, self.sky.ground_color)));
        let mut node = scene.node(id);
        node.set_shader_input("sky_sun_direction", sun_direction);
        node.set_shader_input("sky_sunlight", atmosphere.compute_sunlight());
    }
}

impl Attach for Sky {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        static SHADER: LazyLock<Shader> = LazyLock::new(|| {
            let inputs = [
                ("sky_table", ElementType::Sampler(SamplerType::D2)),
                ("sky_sun_direction", Parameter::vector_type(3)),
                ("sky_sunlight", Parameter::vector_type(3)),
            ];
            create_background_shader(
                "the sky",
                LibrarySet::default(),
                include_str!("../../../shaders/sky.glsl"),
                &inputs,
                false,
            )
        });
        let id = attach_background(parent, &SHADER, State::new());
        parent.scene.node(id).set_name("sky").edit_light(|light| *light = Light::new(LightKind::Environment));
        let instance = SkyInstance::new(parent.scene, id, self);
        parent.scene.edit_extension(|registry: &mut SkyRegistry, _| registry.skies.insert(id, instance));
        id
    }
}

#[derive(Debug, Default)]
struct SkyRegistry {
    skies: FxHashMap<NodeId, SkyInstance>,
}

impl SceneExtension for SkyRegistry {
    fn prepare_frame(&mut self, scene: &mut Scene) {
        self.skies.retain(|&id, _| scene.contains(id));
        for (&id, instance) in &mut self.skies {
            instance.update_textures(scene, id);
        }
    }

    fn copy_nodes(&mut self, scene: &mut Scene, copies: &FxHashMap<NodeId, NodeId>) {
        for (&original, &copy) in copies {
            let Some(key) = scene.find_extension_key(&self.skies, original) else { continue };
            let sky = self.skies[&key].sky;
            let sun = *copies.get(&sky.sun).unwrap_or(&sky.sun);
            self.skies.insert(copy, SkyInstance::new(scene, copy, Sky { sun, ..sky }));
        }
    }

    fn replace_node(&mut self, removed_node: NodeId, instance: NodeId) {
        if let Some(sky) = self.skies.remove(&removed_node) {
            self.skies.insert(instance, sky);
        }
    }
}

impl NodeMut<'_> {
    /// Changes the parameters of a node that was created from a [`Sky`]. It has no effect on any other node.
    pub fn edit_sky(&mut self, edit: impl FnOnce(&mut Sky)) -> &mut Self {
        let id = self.id;
        self.scene.edit_extension(|registry: &mut SkyRegistry, scene| {
            let key = scene.find_extension_key(&registry.skies, id);
            if let Some(instance) = key.and_then(|key| registry.skies.get_mut(&key)) {
                edit(&mut instance.sky);
            }
        });
        self
    }
}

impl NodeRef<'_> {
    /// The parameters of a node that was created from a [`Sky`].
    pub fn get_sky(&self) -> Option<Sky> {
        let skies = &self.scene.get_extension::<SkyRegistry>()?.skies;
        Some(skies[&self.scene.find_extension_key(skies, self.id)?].sky)
    }
}
