//! Converts glTF materials and textures to render state.

use std::borrow::Cow;

use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::validation::Checked::{Invalid, Valid};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::accessors::GltfData;
use super::buffers::decode_data_uri;
use super::document::Document;
use super::material_extensions::{self, ANISOTROPY, DIFFUSE_TRANSMISSION, IRIDESCENCE, TRANSMISSION, VOLUME};
use super::validation::{get_element, read_in_element, read_member};
use crate::asset::{Filter, Material, Sampler, Shading, Texture, Wrap};
use crate::load::error::{GltfError, LoadResult, ModelError};
use crate::load::images::ChannelSelection;
use crate::load::textures::{self, ImageReference, TextureRequest};
use crate::math::{Mat4, Transform};
use crate::state::{Compare, SetState, StageMode, State, TextureStage, Transparency};

// JSON pointers to the objects within a material.
const CORE: &str = "";
const METALLIC_ROUGHNESS: &str = "/pbrMetallicRoughness";
const SPECULAR_GLOSSINESS: &str = "/extensions/KHR_materials_pbrSpecularGlossiness";
const SPECULAR: &str = "/extensions/KHR_materials_specular";
const CLEARCOAT: &str = "/extensions/KHR_materials_clearcoat";
const SHEEN: &str = "/extensions/KHR_materials_sheen";

/// The location of a texture in a material, and its texture stage. Stages are sorted in the order of the slots.
struct TextureSlot {
    object_pointer: &'static str,
    member_name: &'static str,
    stage_name: &'static str,
    stage_mode: StageMode,
}

impl TextureSlot {
    const fn new(
        object_pointer: &'static str,
        member_name: &'static str,
        stage_name: &'static str,
        stage_mode: StageMode,
    ) -> Self {
        Self { object_pointer, member_name, stage_name, stage_mode }
    }
}

const METALLIC_ROUGHNESS_SLOTS: &[TextureSlot] = &[
    TextureSlot::new(METALLIC_ROUGHNESS, "baseColorTexture", "default", StageMode::Modulate),
    TextureSlot::new(
        METALLIC_ROUGHNESS,
        "metallicRoughnessTexture",
        "metallic_roughness",
        StageMode::MetallicRoughness,
    ),
];
const SPECULAR_GLOSSINESS_SLOTS: &[TextureSlot] = &[
    TextureSlot::new(SPECULAR_GLOSSINESS, "diffuseTexture", "default", StageMode::Modulate),
    TextureSlot::new(
        SPECULAR_GLOSSINESS,
        "specularGlossinessTexture",
        "specular_glossiness",
        StageMode::SpecularGlossiness,
    ),
];
const COMMON_SLOTS: &[TextureSlot] = &[
    TextureSlot::new(CORE, "normalTexture", "normal", StageMode::Normal),
    TextureSlot::new(CORE, "emissiveTexture", "emission", StageMode::Emission),
    TextureSlot::new(CORE, "occlusionTexture", "occlusion", StageMode::Occlusion),
    TextureSlot::new(SPECULAR, "specularTexture", "reflectance", StageMode::Reflectance),
    TextureSlot::new(SPECULAR, "specularColorTexture", "reflectance_color", StageMode::ReflectanceColor),
    TextureSlot::new(CLEARCOAT, "clearcoatTexture", "clearcoat", StageMode::Clearcoat),
    TextureSlot::new(CLEARCOAT, "clearcoatRoughnessTexture", "clearcoat_roughness", StageMode::ClearcoatRoughness),
    TextureSlot::new(CLEARCOAT, "clearcoatNormalTexture", "clearcoat_normal", StageMode::ClearcoatNormal),
    TextureSlot::new(SHEEN, "sheenColorTexture", "sheen_color", StageMode::SheenColor),
    TextureSlot::new(SHEEN, "sheenRoughnessTexture", "sheen_roughness", StageMode::SheenRoughness),
    TextureSlot::new(TRANSMISSION, "transmissionTexture", "transmission", StageMode::Transmission),
    TextureSlot::new(VOLUME, "thicknessTexture", "thickness", StageMode::Thickness),
    TextureSlot::new(IRIDESCENCE, "iridescenceTexture", "iridescence", StageMode::Iridescence),
    TextureSlot::new(
        IRIDESCENCE,
        "iridescenceThicknessTexture",
        "iridescence_thickness",
        StageMode::IridescenceThickness,
    ),
    TextureSlot::new(ANISOTROPY, "anisotropyTexture", "anisotropy", StageMode::Anisotropy),
    TextureSlot::new(
        DIFFUSE_TRANSMISSION,
        "diffuseTransmissionTexture",
        "diffuse_transmission",
        StageMode::DiffuseTransmission,
    ),
    TextureSlot::new(
        DIFFUSE_TRANSMISSION,
        "diffuseTransmissionColorTexture",
        "diffuse_transmission_color",
        StageMode::DiffuseTransmissionColor,
    ),
];

/// Yields the pointer of each texture that a material can have, and the name of its stage.
pub fn iter_texture_slots() -> impl Iterator<Item = (String, &'static str)> {
    let slots = [METALLIC_ROUGHNESS_SLOTS, SPECULAR_GLOSSINESS_SLOTS, COMMON_SLOTS].into_iter().flatten();
    slots.map(|slot| (format!("{}/{}", slot.object_pointer, slot.member_name), slot.stage_name))
}

/// A material whose textures are not decoded yet.
pub struct MaterialDefinition {
    pub name: String,
    pub material: Material,
    untextured_state: State,
    texture_bindings: Vec<TextureBinding>,
}

struct TextureBinding {
    stage: TextureStage,
    sampled_image: SampledImage,
    /// Applies to the engine's coordinates, in which v increases upwards.
    uv_transform: Option<Mat4>,
}

#[derive(Clone, Copy)]
struct SampledImage {
    image_index: usize,
    sampler: Sampler,
}

impl MaterialDefinition {
    /// `textures` is the result of [`load_textures`].
    pub fn build_state(&self, textures: &FxHashMap<usize, Texture>) -> State {
        let mut state = self.untextured_state.clone();
        if !self.texture_bindings.is_empty() {
            // A shader's first texture is then the base colour, even if the material has no base colour texture.
            state.set_texture(&Texture::white());
        }
        for TextureBinding { stage, sampled_image, uv_transform } in &self.texture_bindings {
            let Some(texture) = textures.get(&sampled_image.image_index) else { continue };
            let sampler_override = Some(sampled_image.sampler).filter(|sampler| *sampler != texture.data().sampler);
            state.set_sampled_texture(stage, texture, sampler_override);
            if let Some(uv_transform) = uv_transform {
                state.set_tex_transform(stage, Transform::from_matrix(*uv_transform));
            }
        }
        state
    }
}

/// Returns the file's materials, followed by the default material.
pub fn read_materials(data: &GltfData) -> LoadResult<Vec<MaterialDefinition>> {
    let materials = data.document.materials.iter().chain([&Value::Null]).enumerate();
    materials.map(|(index, json)| read_in_element("materials", index, || read_material(data, index, json))).collect()
}

fn read_material(data: &GltfData, material_index: usize, json: &Value) -> LoadResult<MaterialDefinition> {
    let mut state = State::new();
    let alpha_mode: Option<String> = read_member(json, "/alphaMode")?;
    let is_blended = alpha_mode.as_deref() == Some("BLEND");
    let is_masked = alpha_mode.as_deref() == Some("MASK");
    if is_blended {
        state.set_transparency(Transparency::Dual);
    }
    if is_masked {
        state.set_alpha_test(Compare::GreaterEqual, read_member(json, "/alphaCutoff")?.unwrap_or(0.5));
    }
    if read_member(json, "/doubleSided")? == Some(true) {
        state.set_two_sided(true);
    }
    let mut material = read_factors(json, !is_blended && !is_masked)?;
    if material.shading() != Shading::Unlit {
        material = material_extensions::read_extensions(material, json, !data.document.animations.is_empty())?;
    }
    state.set_material(&material);

    let slot_groups = match material.shading() {
        Shading::Unlit => [&METALLIC_ROUGHNESS_SLOTS[..1], &[]],
        Shading::SpecularGlossiness => [SPECULAR_GLOSSINESS_SLOTS, COMMON_SLOTS],
        _ => [METALLIC_ROUGHNESS_SLOTS, COMMON_SLOTS],
    };
    let mut texture_bindings = Vec::new();
    for (slot, sort) in slot_groups.into_iter().flatten().zip(0..) {
        if let Some(texture_info) = json.pointer(slot.object_pointer).and_then(|object| object.get(slot.member_name)) {
            let stage = TextureStage::new(slot.stage_name).with_mode(slot.stage_mode).with_sort(sort);
            let binding = read_texture_binding(data, texture_info, stage)
                .map_err(|error| ModelError::InMember { member_name: slot.member_name, source: error.into() })?;
            texture_bindings.extend(binding);
        }
    }
    let name = read_member(json, "/name")?.unwrap_or_else(|| format!("material {material_index}"));
    Ok(MaterialDefinition { name, material, untextured_state: state, texture_bindings })
}

/// Reads the colours and scalar factors of a material. The base alpha of an opaque material is 1.
fn read_factors(json: &Value, is_opaque: bool) -> LoadResult<Material> {
    let read_scalar = |pointer, name, default| material_extensions::read_scalar(json, pointer, name, default);
    let read_color = |pointer, name, default| material_extensions::read_color(json, pointer, name, default);
    let read_base_color = |object_pointer, member_name| {
        let [r, g, b, a] = read_member(json, &format!("{object_pointer}/{member_name}"))?.unwrap_or([1.0_f32; 4]);
        LoadResult::Ok([r, g, b, if is_opaque { 1.0 } else { a }])
    };
    let has_object = |object_pointer| json.pointer(object_pointer).is_some();

    if has_object("/extensions/KHR_materials_unlit") {
        return Ok(Material::unlit(read_base_color(METALLIC_ROUGHNESS, "baseColorFactor")?));
    }
    let mut material = if has_object(SPECULAR_GLOSSINESS) {
        Material::specular_glossiness(
            read_base_color(SPECULAR_GLOSSINESS, "diffuseFactor")?,
            read_color(SPECULAR_GLOSSINESS, "specularFactor", 1.0)?,
            read_scalar(SPECULAR_GLOSSINESS, "glossinessFactor", 1.0)?,
        )
    } else {
        Material::metallic_roughness(
            read_base_color(METALLIC_ROUGHNESS, "baseColorFactor")?,
            read_scalar(METALLIC_ROUGHNESS, "metallicFactor", 1.0)?,
            read_scalar(METALLIC_ROUGHNESS, "roughnessFactor", 1.0)?,
        )
    };
    let emissive_strength = read_scalar("/extensions/KHR_materials_emissive_strength", "emissiveStrength", 1.0)?;
    material = material
        .with_emission(read_color(CORE, "emissiveFactor", 0.0)?.map(|channel| channel * emissive_strength))
        .with_normal_scale(read_scalar("/normalTexture", "scale", 1.0)?)
        .with_occlusion_strength(read_scalar("/occlusionTexture", "strength", 1.0)?)
        .with_ior(read_scalar("/extensions/KHR_materials_ior", "ior", 1.5)?)
        .with_reflectance(
            read_color(SPECULAR, "specularColorFactor", 1.0)?,
            read_scalar(SPECULAR, "specularFactor", 1.0)?,
        );
    if has_object(CLEARCOAT) {
        material = material.with_clearcoat(
            read_scalar(CLEARCOAT, "clearcoatFactor", 0.0)?,
            read_scalar(CLEARCOAT, "clearcoatRoughnessFactor", 0.0)?,
            read_scalar(CLEARCOAT, "clearcoatNormalTexture/scale", 1.0)?,
        );
    }
    if has_object(SHEEN) {
        material = material
            .with_sheen(read_color(SHEEN, "sheenColorFactor", 0.0)?, read_scalar(SHEEN, "sheenRoughnessFactor", 0.0)?);
    }
    Ok(material)
}

fn read_texture_binding(
    data: &GltfData,
    texture_info: &Value,
    stage: TextureStage,
) -> LoadResult<Option<TextureBinding>> {
    let texture_index =
        read_member(texture_info, "/index")?.ok_or(GltfError::MissingMember { member_name: "index" })?;
    let texture = get_element("textures", &data.document.textures, texture_index)?;
    let Some(sampled_image) = read_in_element("textures", texture_index, || read_texture(data.document, texture))?
    else {
        textures::warn_texture_ignored(
            data.context,
            format_args!("textures[{texture_index}] has no image in a supported format"),
        );
        return Ok(None);
    };
    let extension = texture_info.pointer("/extensions/KHR_texture_transform").unwrap_or(&Value::Null);
    let uv_set: usize = read_member(extension, "/texCoord")?.or(read_member(texture_info, "/texCoord")?).unwrap_or(0);
    let stage = if uv_set == 0 { stage } else { stage.with_texcoord(&uv_set.to_string()) };
    let uv_transform = extension.is_object().then_some(UvTransform::from_json(extension)?.to_matrix());
    Ok(Some(TextureBinding { stage, sampled_image, uv_transform }))
}

/// The members of `KHR_texture_transform`.
pub struct UvTransform {
    pub offset: [f32; 2],
    /// In radians.
    pub rotation: f32,
    pub scale: [f32; 2],
}

impl UvTransform {
    pub fn from_json(extension: &Value) -> LoadResult<Self> {
        Ok(Self {
            offset: read_member(extension, "/offset")?.unwrap_or([0.0; 2]),
            rotation: read_member(extension, "/rotation")?.unwrap_or(0.0),
            scale: read_member(extension, "/scale")?.unwrap_or([1.0; 2]),
        })
    }

    /// Returns the matrix, with v flipped before and after it.
    pub fn to_matrix(&self) -> Mat4 {
        let [offset_u, offset_v] = self.offset;
        let [scale_u, scale_v] = self.scale;
        let (sin, cos) = self.rotation.sin_cos();
        Mat4::from([
            [cos * scale_u, sin * scale_u, 0.0, 0.0],
            [-sin * scale_v, cos * scale_v, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0],
            [offset_u + sin * scale_v, 1.0 - offset_v - cos * scale_v, 0.0, 1.0],
        ])
    }
}

/// The members of a texture that can refer to its image, in order of preference, and whether this build reads each.
const IMAGE_SOURCES: [(&str, bool); 4] = [
    ("/extensions/KHR_texture_basisu/source", cfg!(feature = "ktx2")),
    ("/extensions/MSFT_texture_dds/source", cfg!(feature = "dds")),
    ("/extensions/EXT_texture_webp/source", cfg!(feature = "webp")),
    ("/source", true),
];

/// Returns `None` if the texture has no image in a supported format.
fn read_texture(document: &Document, texture: &Value) -> LoadResult<Option<SampledImage>> {
    let mut sources = IMAGE_SOURCES.iter().filter(|(_, is_enabled)| *is_enabled);
    let Some(image_index) = sources.find_map(|(pointer, _)| read_member(texture, pointer).transpose()).transpose()?
    else {
        return Ok(None);
    };
    get_element("images", &document.images, image_index)?;
    let sampler = match read_member(texture, "/sampler")? {
        Some(sampler_index) => convert_sampler(get_element("samplers", &document.samplers, sampler_index)?),
        None => Sampler::MIPMAPPED,
    };
    Ok(Some(SampledImage { image_index, sampler }))
}

/// An invalid filter or wrap mode gets the default.
fn convert_sampler(json: &gltf::json::texture::Sampler) -> Sampler {
    let mut sampler = Sampler::MIPMAPPED;
    if json.mag_filter == Some(Valid(MagFilter::Nearest)) {
        sampler.magnify = Filter::Nearest;
    }
    if let Some(Valid(min_filter)) = json.min_filter {
        (sampler.minify, sampler.mipmap) = match min_filter {
            MinFilter::Nearest => (Filter::Nearest, None),
            MinFilter::Linear => (Filter::Linear, None),
            MinFilter::NearestMipmapNearest => (Filter::Nearest, Some(Filter::Nearest)),
            MinFilter::LinearMipmapNearest => (Filter::Linear, Some(Filter::Nearest)),
            MinFilter::NearestMipmapLinear => (Filter::Nearest, Some(Filter::Linear)),
            MinFilter::LinearMipmapLinear => (Filter::Linear, Some(Filter::Linear)),
        };
    }
    for (wrap, wrapping_mode) in sampler.wrap.iter_mut().zip([json.wrap_s, json.wrap_t]) {
        *wrap = match wrapping_mode {
            Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            Valid(WrappingMode::Repeat) | Invalid => Wrap::Repeat,
        };
    }
    sampler
}

/// Decodes each image that `materials` use, with the sampler of its first use. The result is keyed by image index, and
/// omits images that cannot be decoded.
pub fn load_textures(data: &GltfData, materials: &[MaterialDefinition]) -> LoadResult<FxHashMap<usize, Texture>> {
    let bindings = materials.iter().flat_map(|material| &material.texture_bindings);
    let mut used_images: Vec<SampledImage> = bindings.map(|binding| binding.sampled_image).collect();
    used_images.sort_by_key(|image| image.image_index);
    used_images.dedup_by_key(|image| image.image_index);
    let mut image_indices = Vec::new();
    let mut requests = Vec::new();
    for SampledImage { image_index, sampler } in used_images {
        match read_in_element("images", image_index, || read_image_reference(data, image_index)) {
            Ok(image) => {
                image_indices.push(image_index);
                requests.push(TextureRequest { image, sampler });
            }
            Err(error) => textures::warn_texture_ignored(data.context, error),
        }
    }
    let loaded_textures = image_indices.into_iter().zip(textures::load_model_textures(data.context, &requests)?);
    Ok(loaded_textures.filter_map(|(image_index, loaded)| Some((image_index, loaded?.texture))).collect())
}

fn read_image_reference<'a>(data: &'a GltfData, image_index: usize) -> LoadResult<ImageReference<'a>> {
    let image = &data.document.images[image_index];
    let bytes = match (image.buffer_view, &image.uri) {
        (Some(view), _) => Cow::Borrowed(data.get_view_bytes(view.value())?),
        (None, Some(uri)) => match decode_data_uri(uri)? {
            Some(bytes) => Cow::Owned(bytes),
            None => {
                return Ok(ImageReference::External {
                    color_path: uri,
                    alpha_path: None,
                    channels: ChannelSelection::All,
                });
            }
        },
        (None, None) => return Err(GltfError::MissingAlternatives { member_names: ["uri", "bufferView"] }.into()),
    };
    let name = image.name.clone().unwrap_or_else(|| format!("images[{image_index}]"));
    Ok(ImageReference::Inline { name, bytes })
}
