//! Writes glTF 2.0 binaries.
//!
//! Takes Z-up coordinates and writes glTF's Y-up ones. Objects are identified by their index, as in the file.

use std::collections::BTreeMap;

use cgmath::{Deg, Matrix4};
use image::DynamicImage;
use serde_json::{Value, json};

use crate::canvas::Canvas;
use crate::encode::{encode_palette_png, encode_png};
use crate::math::*;
use crate::mesh::Mesh;

const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
const CLAMP_TO_EDGE: u32 = 33071;
const VERTEX_BUFFER: Option<u32> = Some(34962);
const INDEX_BUFFER: Option<u32> = Some(34963);

/// Well below 0.5, so that thin leaves do not vanish as mipmaps average their alpha.
const ALPHA_CUTOFF: f64 = 0.35;

/// How a material is drawn and its texture stored.
#[derive(Clone, Copy, PartialEq)]
pub enum MaterialKind {
    /// Lit and opaque.
    Solid,
    /// Like `Solid`, but stored with a 256-color palette, because the texture is large and noisy.
    Terrain,
    /// Lit, alpha-tested and double-sided.
    Leaves,
    /// Lit and alpha-tested, for a mesh that includes its back faces.
    Blades,
    /// Unlit, with a texture that repeats horizontally.
    Backdrop,
}

/// The joints that move a vertex, and their weights, which sum to one.
pub type Influences = [(u8, f32); 4];

/// One joint's values at each of a clip's keys.
pub enum Track {
    Translation(Vec<Vec3>),
    Rotation(Vec<Quat>),
    Scale(Vec<Vec3>),
}

#[derive(Default)]
pub struct Glb {
    arrays: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
}

pub fn to_y_up(v: Vec3) -> [f32; 3] {
    [v.x, v.z, -v.y]
}

pub fn to_y_up_rotation(q: Quat) -> [f32; 4] {
    Vec3::from(to_y_up(q.v)).extend(q.s).into()
}

/// Rounds the components of a node's transform to six decimals, which keeps the JSON short.
pub fn round_components<const N: usize>(components: [f32; N]) -> Value {
    components.iter().map(|&x| (f64::from(x) * 1e6).round() / 1e6).collect()
}

impl Glb {
    /// Adds a rough, non-metallic material whose base color texture is `canvas`.
    pub fn add_material(&mut self, name: &str, canvas: Canvas, kind: MaterialKind) -> usize {
        let is_alpha_tested = matches!(kind, MaterialKind::Leaves | MaterialKind::Blades);
        let image = DynamicImage::from(canvas.0);
        let image: DynamicImage = if is_alpha_tested { image.to_rgba8().into() } else { image.to_rgb8().into() };
        let bytes = if kind == MaterialKind::Terrain { encode_palette_png(&image) } else { encode_png(&image) };
        let view = self.add_buffer_view(&bytes, None);
        let source = self.push("images", json!({ "name": name, "mimeType": "image/png", "bufferView": view }));
        let wrap = if kind == MaterialKind::Backdrop { REPEAT } else { CLAMP_TO_EDGE };
        let sampler = self.push(
            "samplers",
            json!({ "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": wrap, "wrapT": CLAMP_TO_EDGE }),
        );
        let texture = self.push("textures", json!({ "source": source, "sampler": sampler }));
        let mut material = json!({
            "name": name,
            "doubleSided": kind == MaterialKind::Leaves,
            "pbrMetallicRoughness": { "baseColorTexture": { "index": texture }, "metallicFactor": 0 },
        });
        if is_alpha_tested {
            material["alphaMode"] = json!("MASK");
            material["alphaCutoff"] = json!(ALPHA_CUTOFF);
        }
        if kind == MaterialKind::Backdrop {
            material["extensions"] = json!({ "KHR_materials_unlit": {} });
            self.arrays.insert("extensionsUsed", vec![json!("KHR_materials_unlit")]);
        }
        self.push("materials", material)
    }

    /// Adds a mesh with one primitive for each pair of geometry and material.
    pub fn add_mesh(&mut self, name: &str, parts: &[(Mesh, usize)]) -> usize {
        let primitives: Vec<_> = parts.iter().map(|(mesh, material)| self.add_primitive(mesh, *material)).collect();
        self.push("meshes", json!({ "name": name, "primitives": primitives }))
    }

    pub fn add_skinned_mesh(&mut self, name: &str, mesh: &Mesh, material: usize, influences: &[Influences]) -> usize {
        let mut primitive = self.add_primitive(mesh, material);
        let joints: Vec<u8> =
            influences.iter().flat_map(|vertex_influences| vertex_influences.map(|(joint, _)| joint)).collect();
        let view = self.add_buffer_view(&joints, VERTEX_BUFFER);
        primitive["attributes"]["JOINTS_0"] = self.add_accessor(view, UNSIGNED_BYTE, "VEC4", influences.len()).into();
        let weights = influences.iter().map(|vertex_influences| vertex_influences.map(|(_, weight)| weight));
        primitive["attributes"]["WEIGHTS_0"] = self.add_float_accessor(weights, VERTEX_BUFFER).into();
        self.push("meshes", json!({ "name": name, "primitives": [primitive] }))
    }

    /// Adds a skin from each joint's node and its position in the bind pose, in which no joint is rotated.
    pub fn add_skin(&mut self, joints: &[(usize, Vec3)]) -> usize {
        let invert_bind_matrix =
            |position: Vec3| -> [f32; 16] { *Matrix4::from_translation(to_y_up(-position).into()).as_ref() };
        let matrices = self.add_float_accessor(joints.iter().map(|&(_, position)| invert_bind_matrix(position)), None);
        let nodes: Vec<_> = joints.iter().map(|(node, _)| node).collect();
        self.push("skins", json!({ "joints": nodes, "inverseBindMatrices": matrices }))
    }

    /// Adds a clip with keys at `times`, in seconds, from pairs of a node and its track.
    pub fn add_animation(&mut self, name: &str, times: &[f32], tracks: &[(usize, Track)]) {
        let input = self.add_float_accessor(times.iter().map(|&time| [time]), None);
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        for (node, track) in tracks {
            let (path, output) = match track {
                Track::Translation(keys) => {
                    ("translation", self.add_float_accessor(keys.iter().map(|&v| to_y_up(v)), None))
                }
                Track::Scale(keys) => ("scale", self.add_float_accessor(keys.iter().map(|v| [v.x, v.z, v.y]), None)),
                Track::Rotation(keys) => {
                    ("rotation", self.add_float_accessor(keys.iter().map(|&q| to_y_up_rotation(q)), None))
                }
            };
            channels.push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
            samplers.push(json!({ "input": input, "output": output }));
        }
        self.push("animations", json!({ "name": name, "samplers": samplers, "channels": channels }));
    }

    /// Adds a node with a camera at `eye` that looks at `target`. `fov` is vertical.
    pub fn add_camera(&mut self, eye: Vec3, target: Vec3, fov: Deg<f32>, [near, far]: [f32; 2]) -> usize {
        let lens = json!({ "yfov": Rad::from(fov).0, "znear": near, "zfar": far });
        let camera = self.push("cameras", json!({ "type": "perspective", "perspective": lens }));
        let view_direction = (target - eye).normalize();
        let orientation = Quat::from_angle_z(Rad((-view_direction.x).atan2(view_direction.y)))
            * Quat::from_angle_x(Rad(view_direction.z.asin()));
        let translation = round_components(to_y_up(eye));
        let rotation = round_components(to_y_up_rotation(orientation));
        self.add_node(json!({ "name": "view", "camera": camera, "translation": translation, "rotation": rotation }))
    }

    pub fn add_node(&mut self, node: Value) -> usize {
        self.push("nodes", node)
    }

    /// Returns the bytes of the file, whose only scene has the nodes `roots`.
    pub fn finish(mut self, name: &str, roots: &[usize]) -> Vec<u8> {
        self.push("scenes", json!({ "name": name, "nodes": roots }));
        self.push("buffers", json!({ "byteLength": self.binary.len() }));
        let mut document = json!(self.arrays);
        document["asset"] = json!({ "version": "2.0", "generator": "ailurus model maker" });
        document["scene"] = json!(0);
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let encode_u32 = |n: usize| u32::try_from(n).expect("a model is under 4 GB").to_le_bytes();
        let encode_chunk = |kind: &[u8], data: &[u8]| [&encode_u32(data.len()), kind, data].concat();
        let chunks = [encode_chunk(b"JSON", &text), encode_chunk(b"BIN\0", &self.binary)].concat();
        [b"glTF".as_slice(), &encode_u32(2), &encode_u32(12 + chunks.len()), &chunks].concat()
    }

    fn add_primitive(&mut self, mesh: &Mesh, material: usize) -> Value {
        let vertices = || mesh.vertices.iter();
        let attributes = json!({
            "POSITION": self.add_float_accessor(vertices().map(|vertex| to_y_up(vertex.position)), VERTEX_BUFFER),
            "NORMAL": self.add_float_accessor(vertices().map(|vertex| to_y_up(vertex.normal)), VERTEX_BUFFER),
            "TEXCOORD_0": self.add_float_accessor::<2>(vertices().map(|vertex| vertex.uv.into()), VERTEX_BUFFER),
        });
        assert!(mesh.vertices.len() < usize::from(u16::MAX), "too many vertices for 16-bit indices");
        let bytes: Vec<u8> = mesh.triangles.iter().flatten().flat_map(|&i| (i as u16).to_le_bytes()).collect();
        let view = self.add_buffer_view(&bytes, INDEX_BUFFER);
        let indices = self.add_accessor(view, UNSIGNED_SHORT, "SCALAR", mesh.triangles.len() * 3);
        json!({ "attributes": attributes, "indices": indices, "material": material })
    }

    fn add_float_accessor<const N: usize>(
        &mut self,
        items: impl Iterator<Item = [f32; N]>,
        target: Option<u32>,
    ) -> usize {
        let items: Vec<_> = items.collect();
        assert!(items.iter().flatten().all(|x| x.is_finite()), "glTF allows only finite numbers");
        let bytes: Vec<u8> = items.iter().flatten().flat_map(|x| x.to_le_bytes()).collect();
        let view = self.add_buffer_view(&bytes, target);
        let kind = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        let compute_bounds = |select: fn(f32, f32) -> f32| -> Vec<_> {
            (0..N).map(|i| items.iter().map(|item| item[i]).reduce(select)).collect()
        };
        let mut accessor = json!({ "bufferView": view, "componentType": FLOAT, "type": kind, "count": items.len() });
        // Key times and positions must state their bounds.
        if matches!(N, 1 | 3) {
            accessor["min"] = json!(compute_bounds(f32::min));
            accessor["max"] = json!(compute_bounds(f32::max));
        }
        self.push("accessors", accessor)
    }

    fn add_accessor(&mut self, view: usize, component: u32, kind: &str, count: usize) -> usize {
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": kind, "count": count }))
    }

    fn add_buffer_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = json!(target);
        }
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn push(&mut self, array: &'static str, item: Value) -> usize {
        let array = self.arrays.entry(array).or_default();
        array.push(item);
        array.len() - 1
    }
}
