//! Converts MTL materials to render states.

use super::document::MaterialUse;
use super::library::{Library, MaterialDefinition, TextureMap};
use super::warnings::Warnings;
use crate::asset::{Material, MeshData, Sampler, Texture, Wrap, column_name};
use crate::load::context::LoadContext;
use crate::load::error::{LoadResult, StatementError};
use crate::load::images::ChannelSelection;
use crate::load::textures::{self, ImageReference, TextureRequest};
use crate::math::Transform;
use crate::state::{SetState, StageMode, State, TextureStage};

/// What a material contributes to the state of a geom.
pub struct Surface {
    /// The diffuse colour and the opacity.
    pub color: [f32; 4],
    /// The material without its diffuse and ambient colours.
    material: Option<Material>,
    /// The textures and the transparency.
    state: State,
}

impl Surface {
    fn from_definition(definition: Option<&MaterialDefinition>) -> Self {
        let color = definition.map_or([1.0; 4], get_color);
        let mut state = State::new();
        if color[3] < 1.0 || definition.is_some_and(|definition| definition.opacity_map.is_some()) {
            state.set_transparency(true);
        }
        Self { color, material: definition.map(convert_uncolored_material), state }
    }

    fn add_texture(&mut self, stage: &TextureStage, map: &TextureMap, texture: &Texture) {
        // A shader's first texture is always the colour map or white.
        if self.state.collect_stages().is_empty() {
            self.state.set_texture(&Texture::white());
        }
        self.state.set_stage_texture(stage, texture);
        if (map.offset, map.scale) != ([0.0; 2], [1.0; 2]) {
            let ([u_offset, v_offset], [u_scale, v_scale]) = (map.offset, map.scale);
            let transform = Transform::IDENTITY.with_pos([u_offset, v_offset, 0.0]).with_scale([u_scale, v_scale, 1.0]);
            self.state.set_tex_transform(stage, transform);
        }
    }

    /// The state for `mesh`. Vertex colours replace the material's colour, and a mesh without normals is unlit.
    pub fn build_state(&self, mesh: &MeshData) -> State {
        let mut state = self.state.clone();
        let vertex_colors = mesh.rows::<4>(column_name::COLOR);
        let is_lit = mesh.column(column_name::NORMAL).is_some();
        if !is_lit {
            state.set_light_off();
        }
        if vertex_colors.is_some_and(|colors| colors.iter().any(|color| color[3] < 1.0)) {
            state.set_transparency(true);
        }
        match self.material.clone() {
            Some(material) if vertex_colors.is_some() => _ = state.set_material(&material),
            Some(material) if is_lit => _ = state.set_material(&apply_color(material, self.color)),
            Some(_) => _ = state.set_color(self.color),
            None => {}
        }
        state
    }
}

/// The surface of each material that the model uses.
pub struct SurfaceStates {
    surfaces: Vec<Surface>,
    default_surface: Surface,
}

impl SurfaceStates {
    /// Resolves `material_uses` in `library`, and loads their textures.
    pub fn load(
        context: &LoadContext,
        library: &Library,
        material_uses: &[MaterialUse],
        warnings: &mut Warnings,
    ) -> LoadResult<Self> {
        let mut surfaces = Vec::new();
        let (mut requests, mut request_targets) = (Vec::new(), Vec::new());
        context.reserve_memory(material_uses.len(), size_of::<Surface>())?;
        surfaces.reserve_exact(material_uses.len());
        for MaterialUse { name, line } in material_uses {
            let definition = library.indices.get(name).map(|&index| &library.definitions[index]);
            // Blender writes these names for faces without a material.
            let is_placeholder = matches!(&**name, b"" | b"(null)" | b"None");
            if definition.is_none() && !library.is_incomplete && !is_placeholder {
                let error = StatementError::UndefinedMaterial((&**name).into());
                warnings.report_error(*line, error, "the default material is used instead");
            }
            if let Some(definition) = definition {
                for (stage, map, request) in iter_texture_requests(definition) {
                    requests.push(request);
                    request_targets.push((surfaces.len(), definition, stage, map));
                }
            }
            surfaces.push(Surface::from_definition(definition));
        }

        let loaded_textures = textures::load_model_textures(context, &requests)?;
        for ((index, definition, stage, map), loaded_texture) in request_targets.into_iter().zip(loaded_textures) {
            let Some(loaded_texture) = loaded_texture else { continue };
            let surface = &mut surfaces[index];
            surface.add_texture(&stage, map, &loaded_texture.texture);
            surface.material = surface.material.take().map(|material| match stage.mode {
                // A black `Ke` beside a map is an exporter's default.
                StageMode::Emission => {
                    material.with_emission(definition.emission.filter(|color| *color != [0.0; 3]).unwrap_or([1.0; 3]))
                }
                StageMode::Normal => material.with_normal_scale(map.bump_multiplier),
                _ => material,
            });
        }
        Ok(Self { surfaces, default_surface: Surface::from_definition(None) })
    }

    pub fn get_surface(&self, material_index: Option<usize>) -> &Surface {
        material_index.map_or(&self.default_surface, |index| &self.surfaces[index])
    }
}

fn iter_texture_requests(
    definition: &MaterialDefinition,
) -> impl Iterator<Item = (TextureStage, &TextureMap, TextureRequest<'_>)> {
    use ChannelSelection::{All, AlphaOnly, Bump, ColorOnly};
    let MaterialDefinition { diffuse_map, opacity_map, normal_map, bump_map, emission_map, specular_map, .. } =
        definition;
    let create_stage = |name: &str, mode, sort| TextureStage::new(name).with_mode(mode).with_sort(sort);
    let (color_slot, separate_opacity_map) = match (diffuse_map, opacity_map) {
        (Some(diffuse), Some(opacity)) if !diffuse.is_aligned_with(opacity) => {
            ((diffuse_map, None, ColorOnly), opacity_map)
        }
        (Some(_), _) => ((diffuse_map, opacity_map.as_ref(), All), &None),
        (None, _) => ((opacity_map, None, AlphaOnly), &None),
    };
    let normal_slot = if normal_map.is_some() { (normal_map, None, All) } else { (bump_map, None, Bump) };
    let slots = [
        (TextureStage::DEFAULT, color_slot),
        (create_stage("normal", StageMode::Normal, 1), normal_slot),
        (create_stage("emission", StageMode::Emission, 2), (emission_map, None, All)),
        (
            create_stage("gloss", StageMode::Gloss, 3),
            (if has_highlights(definition) { specular_map } else { &None }, None, AlphaOnly),
        ),
        (create_stage("opacity", StageMode::Modulate, 4), (separate_opacity_map, None, AlphaOnly)),
    ];
    slots.into_iter().filter_map(|(stage, (map, alpha_map, channels))| {
        let map = map.as_ref()?;
        let alpha_path = alpha_map.map(|alpha_map| alpha_map.path.as_str());
        let image = ImageReference::External { color_path: &map.path, alpha_path, channels };
        let sampler = if map.is_clamped { Sampler::MIPMAPPED.with_wrap(Wrap::Clamp) } else { Sampler::MIPMAPPED };
        Some((stage, map, TextureRequest { image, sampler }))
    })
}

fn get_color(definition: &MaterialDefinition) -> [f32; 4] {
    // Exporters write a grey or black `Kd` with a `map_Kd` that is meant to replace it.
    let [r, g, b] = definition.diffuse.filter(|_| definition.diffuse_map.is_none()).unwrap_or([1.0; 3]);
    // Photogrammetry tools write `Tr 1` for an opaque material.
    let transparency = definition.transparency.filter(|&transparency| transparency < 1.0).unwrap_or(0.0);
    [r, g, b, definition.dissolve.unwrap_or(1.0 - transparency)]
}

fn has_highlights(definition: &MaterialDefinition) -> bool {
    (definition.specular.is_some() || definition.specular_map.is_some())
        && definition.shininess.is_some_and(|shininess| shininess >= 1.0)
        && definition.illumination_model.is_none_or(|model| model >= 2.0)
}

fn convert_uncolored_material(definition: &MaterialDefinition) -> Material {
    let mut material = Material::new();
    // With a map, emission is set only once the map has loaded. Otherwise the whole surface would glow.
    if let Some(emission) = definition.emission.filter(|_| definition.emission_map.is_none()) {
        material = material.with_emission(emission);
    }
    if let Some(shininess) = definition.shininess.filter(|_| has_highlights(definition)) {
        material = material.with_specular(definition.specular.unwrap_or([1.0; 3])).with_shininess(shininess);
    }
    material
}

fn apply_color(material: Material, color: [f32; 4]) -> Material {
    material.with_diffuse(color).with_ambient(color)
}

pub fn convert_named_material(definition: &MaterialDefinition) -> (String, Material) {
    (definition.name.clone(), apply_color(convert_uncolored_material(definition), get_color(definition)))
}
