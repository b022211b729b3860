//! Resolves the textures and materials of egg primitives, and converts them to render state.

use std::collections::hash_map;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::render_modes::{AlphaMode, RenderModes};
use super::syntax::{Entry, SyntaxTree, Tag};
use super::textures::{add_texture, affects_alpha, has_binary_alpha, read_scalar_color, read_texture_request};
use crate::asset::{Material, Shading};
use crate::load::context::LoadContext;
use crate::load::error::{EggError, LoadResult};
use crate::load::limits::{self, LimitError};
use crate::load::textures::{self, LoadedTexture};
use crate::state::{SetState, State};

/// Keeps the shininess that stands for a roughness finite.
const MIN_ROUGHNESS: f32 = 0.04;

/// Determines the render state of a primitive. The ids are those of entries.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct StateKey {
    texture_ids: SmallVec<u32, 4>,
    material_id: Option<u32>,
    pub render_modes: RenderModes,
    has_translucent_color: bool,
}

/// The ids of the entries that define each name, in file order.
type DefinitionIds<'a> = FxHashMap<&'a str, Vec<u32>>;

/// The `<Texture>` and `<Material>` entries of a file.
pub struct Definitions<'a> {
    syntax: &'a SyntaxTree<'a>,
    texture_ids: DefinitionIds<'a>,
    material_ids: DefinitionIds<'a>,
    /// For each image path, the first `<Texture>` that is defined inside a primitive.
    inline_texture_ids: FxHashMap<&'a str, u32>,
    /// The render modes of each texture that has been used.
    texture_modes: FxHashMap<u32, RenderModes>,
}

impl<'a> Definitions<'a> {
    pub fn new(syntax: &'a SyntaxTree) -> Self {
        let index_by_name = |tag| {
            let mut entry_ids = DefinitionIds::default();
            for entry in syntax.iter_entries(tag) {
                entry_ids.entry(entry.name()).or_default().push(entry.id);
            }
            entry_ids
        };
        Self {
            syntax,
            texture_ids: index_by_name(Tag::Texture),
            material_ids: index_by_name(Tag::Material),
            inline_texture_ids: FxHashMap::default(),
            texture_modes: FxHashMap::default(),
        }
    }

    pub fn read_state_key(
        &mut self,
        context: &LoadContext,
        primitive: Entry<'a>,
        inherited_modes: RenderModes,
        has_translucent_color: bool,
    ) -> LoadResult<StateKey> {
        let render_modes = inherited_modes.read_overrides(context, primitive)?;
        let mut key = StateKey { texture_ids: SmallVec::new(), material_id: None, render_modes, has_translucent_color };
        for child in primitive.iter_children() {
            match child.tag() {
                Tag::TRef => key.texture_ids.push(find_definition(&self.texture_ids, "texture", child)?),
                Tag::Texture => key.texture_ids.push(*self.inline_texture_ids.entry(child.value()).or_insert(child.id)),
                Tag::MRef => key.material_id = Some(find_definition(&self.material_ids, "material", child)?),
                _ => {}
            }
        }
        if key.texture_ids.len() > limits::MAX_POLYGON_TEXTURES {
            return Err(primitive.locate_error(LimitError::PolygonTextures));
        }
        for &texture_id in &key.texture_ids {
            key.render_modes.fill_from(match self.texture_modes.entry(texture_id) {
                hash_map::Entry::Occupied(entry) => entry.into_mut(),
                hash_map::Entry::Vacant(entry) => {
                    entry.insert(read_texture_modes(context, self.syntax.get_entry(texture_id))?)
                }
            });
        }
        Ok(key)
    }

    pub fn read_materials(&self) -> LoadResult<Vec<(String, Material)>> {
        self.syntax.iter_entries(Tag::Material).map(|entry| Ok((entry.name().into(), read_material(entry)?))).collect()
    }

    /// Loads the textures that `keys` use, and returns the state of each key.
    pub fn build_states<'b>(
        &self,
        context: &LoadContext,
        keys: impl Iterator<Item = &'b StateKey> + Clone,
    ) -> LoadResult<Vec<State>> {
        let mut texture_ids: Vec<u32> = keys.clone().flat_map(|key| key.texture_ids.iter().copied()).collect();
        texture_ids.sort_unstable();
        texture_ids.dedup();
        let requests = texture_ids
            .iter()
            .map(|&id| read_texture_request(self.syntax.get_entry(id)))
            .collect::<LoadResult<Vec<_>>>()?;
        let textures_by_id = texture_ids.into_iter().zip(textures::load_model_textures(context, &requests)?).collect();
        let mut state_cache = FxHashMap::<&StateKey, State>::default();
        keys.map(|key| match state_cache.entry(key) {
            hash_map::Entry::Occupied(entry) => Ok(entry.get().clone()),
            hash_map::Entry::Vacant(entry) => Ok(entry.insert(self.build_state(key, &textures_by_id)?).clone()),
        })
        .collect()
    }

    fn build_state(&self, key: &StateKey, textures_by_id: &FxHashMap<u32, Option<LoadedTexture>>) -> LoadResult<State> {
        let mut state = State::new();
        let mut has_binary_texture = false;
        let mut has_gradual_alpha = false;
        for (stage_index, texture_id) in key.texture_ids.iter().enumerate() {
            let is_repeated = key.texture_ids[..stage_index].contains(texture_id);
            let Some(loaded_texture) = textures_by_id[texture_id].as_ref().filter(|_| !is_repeated) else { continue };
            let entry = self.syntax.get_entry(*texture_id);
            add_texture(&mut state, entry, stage_index, &loaded_texture.texture)?;
            if loaded_texture.has_alpha && affects_alpha(entry) {
                *(if has_binary_alpha(entry) { &mut has_binary_texture } else { &mut has_gradual_alpha }) = true;
            }
        }
        if let Some(material_id) = key.material_id {
            let entry = self.syntax.get_entry(material_id);
            state.set_material(&read_material(entry)?);
            has_gradual_alpha |= entry.parse_scalar("diffa")?.is_some_and(|alpha| alpha != 1.0);
        }
        // As in Panda3D, the colours of vertices count only where no alpha mode is given.
        let mut render_modes = key.render_modes;
        if render_modes.alpha.is_none() {
            has_gradual_alpha |= key.has_translucent_color;
            render_modes.alpha = (has_gradual_alpha || has_binary_texture).then_some(AlphaMode::On);
        }
        render_modes.apply_to_state(&mut state, has_gradual_alpha);
        Ok(state)
    }
}

/// A name may be redefined. A reference resolves to the last definition before it, or else to the first definition.
fn find_definition(definition_ids: &DefinitionIds, kind: &'static str, reference: Entry) -> LoadResult<u32> {
    let name = reference.value();
    let entry_ids = definition_ids
        .get(name)
        .ok_or_else(|| reference.locate_error(EggError::UndefinedName { kind, name: name.into() }))?;
    Ok(entry_ids[entry_ids.partition_point(|&id| id < reference.id).saturating_sub(1)])
}

fn check_entry_count(definition: Entry) -> LoadResult<()> {
    match definition.iter_descendants().nth(limits::MAX_DEFINITION_ENTRIES) {
        Some(_) => Err(definition.locate_error(LimitError::DefinitionEntries)),
        None => Ok(()),
    }
}

fn read_texture_modes(context: &LoadContext, entry: Entry) -> LoadResult<RenderModes> {
    check_entry_count(entry)?;
    let mut modes = RenderModes::default().read_overrides(context, entry)?;
    modes.alpha = modes.alpha.filter(|_| affects_alpha(entry));
    Ok(modes)
}

fn read_material(entry: Entry) -> LoadResult<Material> {
    check_entry_count(entry)?;
    let read_material_color = |prefix| match prefix {
        "emit" | "spec" => read_scalar_color(entry, prefix, [0.0, 0.0, 0.0, 1.0]),
        _ => read_scalar_color(entry, prefix, [1.0; 4]),
    };
    let mut material = Material::new();
    if let Some(base_color) = read_material_color("base")? {
        let metallic = entry.parse_scalar("metallic")?.unwrap_or(0.0);
        let roughness = entry.parse_scalar("roughness")?.unwrap_or(1.0);
        material = Material::metallic_roughness(base_color, metallic, roughness);
        if let Some(ior) = entry.parse_scalar("ior")? {
            material = material.with_ior(ior);
        }
    } else if let Some(diffuse) = read_material_color("diff")? {
        material = material.with_diffuse(diffuse).with_ambient(diffuse);
    }
    if let Some(ambient) = read_material_color("amb")? {
        material = material.with_ambient(ambient);
    }
    if let Some(emission) = read_material_color("emit")? {
        material = material.with_emission(emission);
    }
    if let Some(specular) = read_material_color("spec")? {
        material = material.with_specular(specular);
    }
    let roughness = entry.parse_scalar("roughness")?.filter(|_| material.shading() == Shading::Classic);
    let derived_shininess = roughness.map(|roughness| 2.0 / roughness.max(MIN_ROUGHNESS).powi(4) - 2.0);
    if let Some(shininess) = derived_shininess.or(entry.parse_scalar("shininess")?) {
        material = material.with_shininess(shininess);
    }
    Ok(material.with_local(entry.find_scalar("local").is_some_and(Entry::is_enabled)))
}
