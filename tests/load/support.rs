//! Builders for small test files, and accessors for the loaded result.

use std::io::Cursor;
use std::sync::Arc;

pub use ailurus::asset::TextureKind;
pub use ailurus::prelude::*;
use ailurus::{NodeMut, NodeRef};
use base64::prelude::*;
use image::{DynamicImage, ImageFormat, RgbaImage};
pub use serde_json::{Value, json};

#[allow(unused_imports, reason = "each binary that includes this file uses a subset")]
pub use crate::common::{TempDirectory, assert_near, assert_rows_near};

/// A glTF file under construction.
pub struct GltfBuilder {
    pub json: Value,
    pub binary_chunk: Vec<u8>,
}

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

impl GltfBuilder {
    /// One node, `thing`, with a mesh of these positions.
    pub fn with_positions(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "name": "thing", "mesh": 0 }],
            "meshes": [{ "primitives": [{}] }],
        });
        let mut gltf = Self { json, binary_chunk: Vec::new() };
        gltf.set_attribute("POSITION", positions);
        gltf
    }

    pub fn with_triangle() -> Self {
        Self::with_positions(&TRIANGLE)
    }

    /// Appends `element` to the top-level array `array_name`, and returns its index.
    pub fn add_element(&mut self, array_name: &str, element: Value) -> usize {
        let mut elements: Vec<Value> = self.json[array_name].as_array_mut().map(std::mem::take).unwrap_or_default();
        elements.push(element);
        self.json[array_name] = elements.into();
        self.json[array_name].as_array().unwrap().len() - 1
    }

    pub fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = self.add_element(
            "bufferViews",
            json!({ "buffer": 0, "byteOffset": self.binary_chunk.len(), "byteLength": bytes.len() }),
        );
        self.binary_chunk.extend(bytes);
        self.binary_chunk.resize(self.binary_chunk.len().next_multiple_of(4), 0);
        view
    }

    pub fn add_accessor<T: bytemuck::Pod, const N: usize>(&mut self, rows: &[[T; N]]) -> usize {
        let component_types = ["i8", "u8", "i16", "u16", "i32", "u32", "f32"];
        let component_type =
            5120 + component_types.iter().position(|name| *name == std::any::type_name::<T>()).unwrap();
        let accessor_type = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"][N.min(5) - 1];
        let view = self.add_buffer_view(bytemuck::cast_slice(rows.as_flattened()));
        self.add_element(
            "accessors",
            json!({ "bufferView": view, "componentType": component_type, "type": accessor_type, "count": rows.len() }),
        )
    }

    pub fn primitive_mut(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn set_attribute<T: bytemuck::Pod, const N: usize>(&mut self, name: &str, rows: &[[T; N]]) -> usize {
        let accessor = self.add_accessor(rows);
        self.primitive_mut()["attributes"][name] = accessor.into();
        accessor
    }

    pub fn set_indices(&mut self, indices: &[u16]) {
        self.primitive_mut()["indices"] = self.add_accessor(indices.as_chunks::<1>().0).into();
    }

    pub fn set_material(&mut self, material: Value) {
        self.primitive_mut()["material"] = self.add_element("materials", material).into();
    }

    /// Adds a texture whose image is stored in a buffer view.
    pub fn add_embedded_texture(&mut self, image: &[u8]) -> usize {
        let view = self.add_buffer_view(image);
        let image = self.add_element("images", json!({ "bufferView": view }));
        self.add_element("textures", json!({ "source": image }))
    }

    /// Gives the mesh a base colour texture that refers to `uri`.
    pub fn set_base_color_uri(&mut self, uri: &str) {
        self.json["images"] = json!([{ "uri": uri }]);
        self.json["textures"] = json!([{ "source": 0 }]);
        self.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }));
    }

    /// Adds an animation of one channel, with a keyframe at each of `times`.
    pub fn add_animation<const N: usize>(
        &mut self,
        name: &str,
        target: Value,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let input = self.add_accessor(times.as_chunks::<1>().0);
        let output = self.add_accessor(values);
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        self.add_element(
            "animations",
            json!({ "name": name, "samplers": [sampler], "channels": [{ "sampler": 0, "target": target }] }),
        );
    }

    pub fn to_json_with_buffer_uri(&self, uri: Option<&str>) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.binary_chunk.len(), "uri": uri }]);
        serde_json::to_vec_pretty(&json).unwrap()
    }

    pub fn to_gltf(&self) -> Vec<u8> {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.binary_chunk));
        self.to_json_with_buffer_uri(Some(&uri))
    }

    pub fn to_glb(&self) -> Vec<u8> {
        let mut json = self.to_json_with_buffer_uri(None);
        json.resize(json.len().next_multiple_of(4), b' ');
        let [total_size, json_size, bin_size] =
            [28 + json.len() + self.binary_chunk.len(), json.len(), self.binary_chunk.len()]
                .map(|size| (size as u32).to_le_bytes());
        [b"glTF\x02\0\0\0", &total_size[..], &json_size, b"JSON", &json, &bin_size, b"BIN\0", &self.binary_chunk]
            .concat()
    }

    pub fn load_model(&self) -> Result<Model> {
        Loader::default().model_from_bytes("test.glb", &self.to_glb())
    }

    pub fn attach_model(&self) -> Result<AttachedModel> {
        Ok(AttachedModel::new(&self.load_model()?))
    }
}

/// A model that is attached to an otherwise empty scene.
pub struct AttachedModel {
    pub scene: Scene,
    pub scene_root: NodeId,
    pub model_root: NodeId,
}

impl AttachedModel {
    pub fn new(model: &Model) -> Self {
        let mut scene = Scene::new();
        let scene_root = scene.new_root("top");
        let model_root = scene.node(scene_root).attach(model).id();
        Self { scene, scene_root, model_root }
    }

    pub fn from_egg(text: &str) -> Result<Self> {
        Ok(Self::new(&Loader::default().model_from_bytes("test.egg", text.as_bytes())?))
    }

    pub fn model_root_mut(&mut self) -> NodeMut<'_> {
        self.scene.node(self.model_root)
    }

    pub fn find_node(&self, name: &str) -> NodeRef<'_> {
        let node_id = self.scene.get(self.model_root).find(&format!("**/{name}"));
        self.scene.get(node_id.unwrap_or_else(|| panic!("no `{name}` in\n{}", self.scene.get(self.model_root).ls())))
    }

    pub fn get_world_position(&self, id: NodeId) -> [f32; 3] {
        self.scene.get(id).relative_to(self.scene_root).get_pos().into()
    }

    pub fn collect_geoms(&self) -> Vec<Geom> {
        let mut pending_nodes = vec![self.model_root];
        let mut geoms = Vec::new();
        while let Some(node) = pending_nodes.pop() {
            geoms.extend(self.scene.get(node).get_geoms().cloned());
            pending_nodes.extend(self.scene.get(node).get_children());
        }
        geoms
    }

    pub fn get_first_state(&self) -> State {
        self.collect_geoms()[0].state.clone()
    }

    pub fn get_first_mesh(&self) -> Arc<MeshData> {
        self.collect_geoms()[0].mesh.data()
    }

    /// A column of the first mesh, with one row for each index.
    pub fn get_unindexed_column<const N: usize>(&self, column: &str) -> Vec<[f32; N]> {
        let mesh = self.get_first_mesh();
        let rows = mesh.rows::<N>(column).unwrap_or_else(|| panic!("no column `{column}` of {N}"));
        mesh.iter_indices().map(|vertex| rows[vertex as usize]).collect()
    }

    /// The sum of the first mesh's triangle normals, each scaled by its triangle's area.
    pub fn compute_vector_area(&self) -> [f32; 3] {
        let compute_area =
            |&[a, b, c]: &[[f32; 3]; 3]| (Vec3::from(b) - Vec3::from(a)).cross(Vec3::from(c) - Vec3::from(a)) / 2.0;
        self.get_unindexed_column("vertex").as_chunks().0.iter().map(compute_area).sum::<Vec3>().into()
    }

    pub fn get_bounds(&self) -> [[f32; 3]; 2] {
        let bounds = self.scene.get(self.model_root).get_bounds();
        [bounds.min.into(), bounds.max.into()]
    }
}

#[track_caller]
pub fn assert_error_contains<T>(result: Result<T>, expected: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error, but expected: {expected}")).to_string();
    assert!(message.contains(expected), "found: {message}\nexpected: {expected}");
}

pub fn encode_image(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A PNG of one pixel.
pub fn encode_pixel_png(color: [u8; 4]) -> Vec<u8> {
    encode_image(RgbaImage::from_pixel(1, 1, color.into()), ImageFormat::Png)
}

pub fn get_texels(texture: &Texture) -> Vec<u8> {
    texture.data().levels[0].clone()
}

/// `text` with different line endings, whitespace and encodings. `comment_prefix` starts a comment in its format.
pub fn encode_text_variants(text: &str, comment_prefix: Option<&str>) -> Vec<Vec<u8>> {
    let variants = [
        text.into(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.trim().into(),
        text.replace(' ', "\t"),
    ];
    let latin_1_variant = comment_prefix.map(|prefix| [prefix.as_bytes(), b" caf\xe9\n", text.as_bytes()].concat());
    variants.into_iter().map(String::into_bytes).chain(latin_1_variant).collect()
}
