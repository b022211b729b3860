//! The members of a material that `KHR_animation_pointer` can animate, and how each changes the material's state.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::accessors::GltfData;
use super::materials::{self, MaterialDefinition};
use super::pointers::{AnimatedValues, split_pointer};
use super::validation::{read_in_element, read_member};
use crate::asset::{Material, MaterialFeatures, Shading};
use crate::load::error::LoadResult;
use crate::math::{Row, Transform};
use crate::scene::{MaterialProperty, Parameter, Parameters};
use crate::state::{Compare, GetState, SetState, State, TextureStage};

/// A member that a [`Material`] stores unconverted: its name, row index, first component and component count.
type Factor = (&'static str, usize, usize, usize);

/// The factors of each object in a material, by the object's pointer.
const FACTORS: &[(&str, &[Factor])] = &[
    (
        "/pbrMetallicRoughness/",
        &[("metallicFactor", Material::SURFACE_ROW, 0, 1), ("roughnessFactor", Material::SURFACE_ROW, 1, 1)],
    ),
    ("/normalTexture/", &[("scale", Material::SURFACE_ROW, 2, 1)]),
    ("/occlusionTexture/", &[("strength", Material::SURFACE_ROW, 3, 1)]),
    (
        "/extensions/KHR_materials_pbrSpecularGlossiness/",
        &[("specularFactor", Material::SPECULAR_ROW, 0, 3), ("glossinessFactor", Material::SPECULAR_ROW, 3, 1)],
    ),
    ("/extensions/KHR_materials_ior/", &[("ior", Material::CLEARCOAT_ROW, 3, 1)]),
    (
        "/extensions/KHR_materials_specular/",
        &[
            ("specularColorFactor", Material::REFLECTANCE_ROW, 0, 3),
            ("specularFactor", Material::REFLECTANCE_ROW, 3, 1),
        ],
    ),
    (
        "/extensions/KHR_materials_clearcoat/",
        &[
            ("clearcoatFactor", Material::CLEARCOAT_ROW, 0, 1),
            ("clearcoatRoughnessFactor", Material::CLEARCOAT_ROW, 1, 1),
            ("clearcoatNormalTexture/scale", Material::CLEARCOAT_ROW, 2, 1),
        ],
    ),
    (
        "/extensions/KHR_materials_sheen/",
        &[("sheenColorFactor", Material::SHEEN_ROW, 0, 3), ("sheenRoughnessFactor", Material::SHEEN_ROW, 3, 1)],
    ),
    ("/extensions/KHR_materials_transmission/", &[("transmissionFactor", Material::TRANSMISSION_ROW, 0, 1)]),
    (
        "/extensions/KHR_materials_volume/",
        &[
            ("thicknessFactor", Material::TRANSMISSION_ROW, 1, 1),
            ("attenuationColor", Material::ATTENUATION_ROW, 0, 3),
            ("attenuationDistance", Material::ATTENUATION_ROW, 3, 1),
        ],
    ),
    ("/extensions/KHR_materials_dispersion/", &[("dispersion", Material::TRANSMISSION_ROW, 2, 1)]),
    (
        "/extensions/KHR_materials_iridescence/",
        &[
            ("iridescenceFactor", Material::IRIDESCENCE_ROW, 0, 1),
            ("iridescenceIor", Material::IRIDESCENCE_ROW, 1, 1),
            ("iridescenceThicknessMinimum", Material::IRIDESCENCE_ROW, 2, 1),
            ("iridescenceThicknessMaximum", Material::IRIDESCENCE_ROW, 3, 1),
        ],
    ),
    (
        "/extensions/KHR_materials_anisotropy/",
        &[
            ("anisotropyStrength", Material::ANISOTROPY_ROW, 0, 1),
            ("anisotropyRotation", Material::ANISOTROPY_ROW, 1, 1),
        ],
    ),
    (
        "/extensions/KHR_materials_diffuse_transmission/",
        &[
            ("diffuseTransmissionColorFactor", Material::DIFFUSE_TRANSMISSION_ROW, 0, 3),
            ("diffuseTransmissionFactor", Material::DIFFUSE_TRANSMISSION_ROW, 3, 1),
        ],
    ),
];

/// What the animations of a file change in one material.
#[derive(Default)]
pub struct MaterialAnimation {
    pub properties: Arc<[MaterialProperty]>,
    pub has_uv_transforms: bool,
}

/// Returns the animation of each of `definitions`.
pub fn read_material_animations(
    data: &GltfData,
    definitions: &[MaterialDefinition],
    values: &AnimatedValues,
) -> LoadResult<Vec<MaterialAnimation>> {
    let elements = values.indices.keys().filter_map(|pointer| split_pointer(pointer));
    let animated_indices: FxHashSet<usize> =
        elements.filter(|&(array_name, ..)| array_name == "materials").map(|(_, index, _)| index).collect();
    let read_animation = |(index, definition): (usize, &MaterialDefinition)| {
        let Some(json) = data.document.materials.get(index).filter(|_| animated_indices.contains(&index)) else {
            return Ok(MaterialAnimation::default());
        };
        let mut reader =
            PropertyReader { values, json, pointer: format!("/materials/{index}"), properties: Vec::new() };
        read_in_element("materials", index, || {
            reader.add_uv_transforms()?;
            let has_uv_transforms = !reader.properties.is_empty();
            reader.add_factors(&definition.material)?;
            reader.add_base_color(&definition.material)?;
            reader.add_emission()?;
            Ok(MaterialAnimation { properties: reader.properties.into(), has_uv_transforms })
        })
    };
    definitions.iter().enumerate().map(read_animation).collect()
}

/// Replaces the material of `state` by the result of `edit`.
fn edit_material(state: &mut State, edit: impl FnOnce(Material) -> Material) {
    if let Some(material) = state.get_material() {
        state.set_material(&edit(material));
    }
}

/// Collects the animated properties of one material.
struct PropertyReader<'a, 'b> {
    values: &'a AnimatedValues<'b>,
    json: &'a Value,
    /// The material's pointer in the file.
    pointer: String,
    properties: Vec<MaterialProperty>,
}

impl PropertyReader<'_, '_> {
    fn bind_member(&self, member_pointer: &str, rest_components: &[f32]) -> LoadResult<Parameter> {
        self.values.bind_member(&self.pointer, member_pointer, rest_components)
    }

    /// Adds a property if any of `parameters` is animated.
    fn add_property(
        &mut self,
        parameters: &[Parameter],
        write_inputs: impl Fn(&[Row], &mut State) + Send + Sync + 'static,
    ) {
        let parameters = Parameters(parameters.into());
        if parameters.is_animated() {
            self.properties.push(MaterialProperty { parameters, write_inputs: Box::new(write_inputs) });
        }
    }

    fn add_factors(&mut self, material: &Material) -> LoadResult<()> {
        for &(object_pointer, factors) in FACTORS {
            for &(member_name, row_index, offset, count) in factors {
                let rest_components = &material.rows[row_index][offset..][..count];
                let factor = self.bind_member(&[object_pointer, member_name].concat(), rest_components)?;
                self.add_property(&[factor], move |inputs, state| {
                    edit_material(state, |material| {
                        material.with_components(MaterialFeatures::empty(), row_index, offset, &inputs[0][..count])
                    });
                });
            }
        }
        Ok(())
    }

    /// Adds the base colour, whose alpha stays 1 in an opaque material, and the alpha cutoff.
    fn add_base_color(&mut self, material: &Material) -> LoadResult<()> {
        let member_pointer = match material.shading() {
            Shading::SpecularGlossiness => "/extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor",
            _ => "/pbrMetallicRoughness/baseColorFactor",
        };
        let is_masked = self.json["alphaMode"] == "MASK";
        let is_opaque = !is_masked && self.json["alphaMode"] != "BLEND";
        let color = self.bind_member(member_pointer, &material.rows[Material::DIFFUSE_ROW])?;
        self.add_property(&[color], move |inputs, state| {
            let [red, green, blue, alpha] = inputs[0];
            let color = [red, green, blue, if is_opaque { 1.0 } else { alpha }];
            edit_material(state, |material| material.with_ambient(color).with_diffuse(color));
        });
        if is_masked {
            let cutoff = self.bind_member("/alphaCutoff", &[read_member(self.json, "/alphaCutoff")?.unwrap_or(0.5)])?;
            self.add_property(&[cutoff], |inputs, state| _ = state.set_alpha_test(Compare::GreaterEqual, inputs[0][0]));
        }
        Ok(())
    }

    fn add_emission(&mut self) -> LoadResult<()> {
        const COLOR: &str = "/emissiveFactor";
        const STRENGTH: &str = "/extensions/KHR_materials_emissive_strength/emissiveStrength";
        let color = self.bind_member(COLOR, &read_member(self.json, COLOR)?.unwrap_or([0.0; 3]))?;
        let strength = self.bind_member(STRENGTH, &[read_member(self.json, STRENGTH)?.unwrap_or(1.0)])?;
        self.add_property(&[color, strength], |inputs, state| {
            let emission = [0, 1, 2].map(|channel| inputs[0][channel] * inputs[1][0]);
            edit_material(state, |material| material.with_emission(emission));
        });
        Ok(())
    }

    fn add_uv_transforms(&mut self) -> LoadResult<()> {
        for (texture_pointer, stage_name) in materials::iter_texture_slots() {
            let Some(texture_info) = self.json.pointer(&texture_pointer) else { continue };
            let transform = materials::UvTransform::from_json(&texture_info["extensions"]["KHR_texture_transform"])?;
            let bind_member = |member_name, rest_components: &[f32]| {
                self.bind_member(
                    &format!("{texture_pointer}/extensions/KHR_texture_transform/{member_name}"),
                    rest_components,
                )
            };
            let parameters = [
                bind_member("offset", &transform.offset)?,
                bind_member("rotation", &[transform.rotation])?,
                bind_member("scale", &transform.scale)?,
            ];
            let stage = TextureStage::new(stage_name);
            self.add_property(&parameters, move |inputs, state| {
                let [offset, scale] = [inputs[0], inputs[2]].map(|[u, v, ..]| [u, v]);
                let transform = materials::UvTransform { offset, rotation: inputs[1][0], scale };
                state.set_tex_transform(&stage, Transform::from_matrix(transform.to_matrix()));
            });
        }
        Ok(())
    }
}
