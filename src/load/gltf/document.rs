//! Parses the GLB container and the JSON of a glTF file.

use std::collections::{BTreeMap, BTreeSet};

use gltf::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::validation::{read_in_element, read_member};
use crate::diagnostic::decode_text;
use crate::load::error::{DisabledFeature, GltfError, LoadResult};
use crate::load::limits;

/// The JSON of a file and, in a GLB, its binary chunk.
pub struct Chunks<'a> {
    pub json: &'a [u8],
    pub binary: Option<&'a [u8]>,
}

/// Chunks of other types are skipped, as the specification requires.
pub fn split_chunks(bytes: &[u8]) -> Result<Chunks<'_>, GltfError> {
    const FILE_HEADER_SIZE: usize = 12;
    const CHUNK_HEADER_SIZE: usize = 8;
    if !bytes.starts_with(b"glTF") {
        return Ok(Chunks { json: bytes, binary: None });
    }
    let read_bytes = |offset: usize, length: usize| {
        let range = bytes.get(offset..).and_then(|tail| tail.get(..length));
        range.ok_or(GltfError::Truncated { byte_count: bytes.len() })
    };
    let read_u32 = |offset| read_bytes(offset, 4).map(|word| u32::from_le_bytes(word.as_chunks().0[0]) as usize);
    let version = read_u32(4)?;
    let file_length = read_u32(8)?;
    if version != 2 {
        return Err(GltfError::UnsupportedGlbVersion { version });
    }
    let mut json = None;
    let mut binary = None;
    let mut offset = FILE_HEADER_SIZE;
    while offset + CHUNK_HEADER_SIZE <= file_length {
        let chunk = read_bytes(offset + CHUNK_HEADER_SIZE, read_u32(offset)?)?;
        match read_bytes(offset + 4, 4)? {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        offset += CHUNK_HEADER_SIZE + chunk.len();
    }
    let padded_json = json.ok_or(GltfError::MissingJsonChunk)?;
    // Some exporters pad with zeros instead of spaces.
    let json_length = padded_json.iter().rposition(|&byte| byte != 0).map_or(0, |last_index| last_index + 1);
    Ok(Chunks { json: &padded_json[..json_length], binary })
}

/// The arrays of a file. Those that consist largely of extensions remain JSON values, for [`read_member`].
pub struct Document {
    pub accessors: Vec<json::Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<json::Buffer>,
    pub buffer_views: Vec<json::buffer::View>,
    pub cameras: Vec<json::Camera>,
    pub images: Vec<json::Image>,
    pub lights: Vec<Value>,
    pub materials: Vec<Value>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<Node>,
    pub samplers: Vec<json::texture::Sampler>,
    pub default_scene_index: Option<usize>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<json::Skin>,
    pub textures: Vec<Value>,
    pub variants: Vec<Value>,
    /// The extensions that the file uses without requiring them, and that are not read.
    pub unsupported_extensions: BTreeSet<String>,
}

// The `gltf` crate's versions of the following types require members that are optional, or discard data.

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub name: Option<String>,
    pub nodes: Vec<usize>,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: String,
    pub children: Vec<usize>,
    pub matrix: Option<[f32; 16]>,
    pub translation: Option<[f32; 3]>,
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub camera: Option<usize>,
    pub weights: Option<Vec<f32>>,
    pub extensions: Value,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: String,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f32>,
    pub extras: Value,
}

/// Accessor indices by attribute name.
pub type Attributes = BTreeMap<String, usize>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<json::validation::Checked<json::mesh::Mode>>,
    pub targets: Vec<Attributes>,
    pub extensions: Value,
}

#[derive(Deserialize)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub sampler: usize,
    pub target: Target,
}

#[derive(Deserialize)]
pub struct Target {
    pub node: Option<usize>,
    pub path: String,
    #[serde(default)]
    pub extensions: Value,
}

impl Document {
    pub fn parse(json: &[u8]) -> LoadResult<Self> {
        let text = decode_text(json);
        let mut root: Value = serde_json::from_str(&text).map_err(GltfError::JsonSyntax)?;
        check_version(&root)?;
        for extension_name in read_member::<Vec<String>>(&root, "/extensionsRequired")?.unwrap_or_default() {
            check_extension(&extension_name)?;
        }
        limits::check_node_count(root["nodes"].as_array().map_or(0, Vec::len))?;
        normalize_json(&mut root);
        let mut unsupported_extensions: BTreeSet<String> = read_member(&root, "/extensionsUsed")?.unwrap_or_default();
        collect_extension_names(&root, &mut unsupported_extensions);
        unsupported_extensions.retain(|name| check_extension(name).is_err());
        let root = &mut root;
        Ok(Self {
            accessors: take_array(root, "/accessors")?,
            animations: take_array(root, "/animations")?,
            buffers: take_array(root, "/buffers")?,
            buffer_views: take_array(root, "/bufferViews")?,
            cameras: take_array(root, "/cameras")?,
            images: take_array(root, "/images")?,
            lights: take_array(root, "/extensions/KHR_lights_punctual/lights")?,
            materials: take_array(root, "/materials")?,
            meshes: take_array(root, "/meshes")?,
            nodes: take_array(root, "/nodes")?,
            samplers: take_array(root, "/samplers")?,
            default_scene_index: read_member(root, "/scene")?,
            scenes: take_array(root, "/scenes")?,
            skins: take_array(root, "/skins")?,
            textures: take_array(root, "/textures")?,
            variants: take_array(root, "/extensions/KHR_materials_variants/variants")?,
            unsupported_extensions,
        })
    }
}

fn check_version(root: &Value) -> LoadResult<()> {
    let version: String = read_member(root, "/asset/version")?.ok_or(GltfError::MissingVersion)?;
    if version.split('.').next() != Some("2") {
        return Err(GltfError::UnsupportedVersion { version }.into());
    }
    match read_member::<String>(root, "/asset/minVersion")? {
        Some(min_version) if min_version != "2.0" => Err(GltfError::UnsupportedMinVersion { min_version }.into()),
        _ => Ok(()),
    }
}

/// Rejects an extension that is not implemented, or whose Cargo feature is disabled.
fn check_extension(name: &str) -> LoadResult<()> {
    let check_feature = |feature, is_enabled| if is_enabled { Ok(()) } else { Err(DisabledFeature { feature }.into()) };
    match name {
        "EXT_mesh_gpu_instancing"
        | "KHR_animation_pointer"
        | "KHR_lights_punctual"
        | "KHR_materials_clearcoat"
        | "KHR_materials_emissive_strength"
        | "KHR_materials_ior"
        | "KHR_materials_pbrSpecularGlossiness"
        | "KHR_materials_sheen"
        | "KHR_materials_transmission"
        | "KHR_materials_volume"
        | "KHR_materials_dispersion"
        | "KHR_materials_iridescence"
        | "KHR_materials_anisotropy"
        | "KHR_materials_diffuse_transmission"
        | "KHR_materials_specular"
        | "KHR_materials_unlit"
        | "KHR_materials_variants"
        | "KHR_mesh_quantization"
        | "KHR_node_visibility"
        | "KHR_texture_transform" => Ok(()),
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => check_feature("meshopt", cfg!(feature = "meshopt")),
        "EXT_texture_webp" => check_feature("webp", cfg!(feature = "webp")),
        "KHR_texture_basisu" => check_feature("ktx2", cfg!(feature = "ktx2")),
        "MSFT_texture_dds" => check_feature("dds", cfg!(feature = "dds")),
        "KHR_draco_mesh_compression" => check_feature("draco", cfg!(feature = "draco")),
        _ => Err(GltfError::UnsupportedExtension { name: name.into() }.into()),
    }
}

/// Adds the name of every extension object in `value` to `names`, because not every file lists them all.
fn collect_extension_names(value: &Value, names: &mut BTreeSet<String>) {
    for element in value.as_array().into_iter().flatten() {
        collect_extension_names(element, names);
    }
    for (key, member) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        if key == "extensions" {
            names.extend(member.as_object().into_iter().flat_map(|extensions| extensions.keys()).cloned());
        }
        collect_extension_names(member, names);
    }
}

/// Converts floats such as `3.0` to integers, and removes `null` members. The parser's nesting limit bounds the recursion.
fn normalize_json(value: &mut Value) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(normalize_json),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(normalize_json);
        }
        Value::Number(number) if number.is_f64() => {
            if let Some(integral_value) = number.as_f64().filter(|&float| f64::from(float as u32) == float) {
                *value = (integral_value as u32).into();
            }
        }
        _ => {}
    }
}

/// Moves the array at a JSON pointer out of `root` and deserializes its elements. An absent array is empty.
fn take_array<T: DeserializeOwned>(root: &mut Value, pointer: &'static str) -> LoadResult<Vec<T>> {
    let array_name = &pointer[1..];
    let deserialize_element = |(index, element)| {
        read_in_element(array_name, index, || Ok(serde_json::from_value(element).map_err(GltfError::Schema)?))
    };
    match root.pointer_mut(pointer).map(Value::take) {
        None => Ok(Vec::new()),
        Some(Value::Array(elements)) => elements.into_iter().enumerate().map(deserialize_element).collect(),
        Some(_) => Err(GltfError::ExpectedArray { array_name }.into()),
    }
}
