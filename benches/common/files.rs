//! Generates input files of any size.

use std::fmt::Write;
use std::io::Cursor;
use std::path::PathBuf;

use ailurus::image::{ImageFormat, Rgb, RgbImage};
use ailurus::{Error, Result};
use serde_json::json;

pub use super::support::GltfBuilder;

pub fn write_file(path: PathBuf, bytes: &[u8]) -> Result<PathBuf> {
    std::fs::write(&path, bytes).map_err(|cause| Error::io(&path, cause)).map(|()| path)
}

/// A square height field of quads.
pub struct Grid {
    positions: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    pub triangles: Vec<[u32; 3]>,
}

const NORMAL: [f32; 3] = [0.0, 1.0, 0.0];

impl Grid {
    pub fn new(quads_per_side: u32) -> Self {
        let iter_points = || (0..=quads_per_side).flat_map(|z| (0..=quads_per_side).map(move |x| [x as f32, z as f32]));
        let corners = (0..quads_per_side).flat_map(|z| (0..quads_per_side).map(move |x| z * (quads_per_side + 1) + x));
        Self {
            positions: iter_points().map(|[x, z]| [x, (0.1 * x).sin() * (0.1 * z).cos(), z]).collect(),
            uvs: iter_points().map(|point| point.map(|x| x / quads_per_side as f32)).collect(),
            triangles: corners
                .flat_map(|i| {
                    [[i, i + quads_per_side + 1, i + 1], [i + 1, i + quads_per_side + 1, i + quads_per_side + 2]]
                })
                .collect(),
        }
    }

    pub fn to_egg(&self) -> Vec<u8> {
        let mut text = String::from("<VertexPool> p {\n");
        for (i, ([x, y, z], [u, v])) in self.positions.iter().zip(&self.uvs).enumerate() {
            _ = writeln!(text, "  <Vertex> {i} {{ {x} {y} {z} <Normal> {{ 0 1 0 }} <UV> {{ {u} {v} }} }}");
        }
        text += "}\n<Group> ground {\n";
        for [a, b, c] in &self.triangles {
            _ = writeln!(text, "  <Polygon> {{ <VertexRef> {{ {a} {b} {c} <Ref> {{ p }} }} }}");
        }
        (text + "}\n").into_bytes()
    }

    pub fn to_obj(&self) -> Vec<u8> {
        let mut text = String::from("vn 0 1 0\n");
        for ([x, y, z], [u, v]) in self.positions.iter().zip(&self.uvs) {
            _ = writeln!(text, "v {x} {y} {z}\nvt {u} {v}");
        }
        for [a, b, c] in self.triangles.iter().map(|corners| corners.map(|corner| corner + 1)) {
            _ = writeln!(text, "f {a}/{a}/1 {b}/{b}/1 {c}/{c}/1");
        }
        text.into_bytes()
    }

    pub fn to_glb(&self) -> Vec<u8> {
        self.to_gltf().to_glb()
    }

    fn to_gltf(&self) -> GltfBuilder {
        let mut file = GltfBuilder::with_positions(&self.positions);
        file.set_attribute("NORMAL", &vec![NORMAL; self.positions.len()]);
        file.set_attribute("TEXCOORD_0", &self.uvs);
        file.primitive_mut()["indices"] = file.add_accessor(self.triangles.as_flattened().as_chunks::<1>().0).into();
        file
    }
}

/// Generates a PNG of `size` by `size` pixels, whose contents depend on `seed`.
pub fn generate_png(size: u32, seed: u32) -> Vec<u8> {
    let image = RgbImage::from_fn(size, size, |x, y| Rgb([(x + seed) as u8, (x ^ y) as u8, 255]));
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).expect("encoding a PNG in memory cannot fail");
    bytes.into_inner()
}

/// Generates a GLB of `material_count` patches in a square of side 100, each with its own material and images. There
/// are 16 variants of material: with or without a normal map, a roughness map, an alpha test and double-sidedness.
pub fn generate_many_materials_glb(material_count: u32) -> Vec<u8> {
    let mut file = Grid::new(16).to_gltf();
    let column_count = material_count.isqrt() + 1;
    let patch = file.primitive_mut().clone();
    let spacing = 100.0 / column_count as f32;
    let nodes = (0..material_count).map(|i| {
        let mut add_texture = |seed| json!({ "index": file.add_embedded_texture(&generate_png(128, 3 * i + seed)) });
        let mut material = json!({
            "pbrMetallicRoughness": { "baseColorTexture": add_texture(0), "metallicFactor": 0.0 },
            "alphaMode": if i & 1 == 0 { "OPAQUE" } else { "MASK" },
            "doubleSided": i & 2 != 0,
        });
        if i & 4 != 0 {
            material["normalTexture"] = add_texture(1);
        }
        if i & 8 != 0 {
            material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = add_texture(2);
        }
        let mut primitive = patch.clone();
        primitive["material"] = file.add_element("materials", material).into();
        let mesh = file.add_element("meshes", json!({ "primitives": [primitive] }));
        let translation = [i % column_count, 0, i / column_count].map(|cell| cell as f32 * spacing);
        let scale = [spacing / 17.0; 3];
        file.add_element("nodes", json!({ "mesh": mesh, "translation": translation, "scale": scale }))
    });
    file.json["scenes"][0]["nodes"] = nodes.collect::<Vec<_>>().into();
    file.to_glb()
}

/// Generates a GLB of one patch, textured with an image of `size` by `size` pixels.
pub fn generate_large_image_glb(size: u32) -> Vec<u8> {
    let mut file = Grid::new(16).to_gltf();
    let texture_index = file.add_embedded_texture(&generate_png(size, 0));
    file.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture_index } } }));
    file.to_glb()
}

/// Generates a Cg shader of about `line_count` lines, all of which are reachable from `fshader`.
pub fn generate_long_shader(line_count: usize) -> String {
    let function_count = line_count / 10;
    let format_function = |n: usize| {
        format!(
            "#define GAIN{n} (0.5 + {n} / 1000.0)\n\
             float4 step{}(float4 c, float2 uv, sampler2D map)\n{{\n\
             float4 texel = tex2D(map, uv + c.xy * GAIN{n});\n\
             float2x2 twist = float2x2(c.x, -c.y, c.y, c.x);\n\
             for (int i = 0; i < 2; i++)\n\
             texel.rg = lerp(texel.rg, mul(twist, uv), saturate(c.a));\n\
             if (texel.a > 0.5) texel.rgb = pow(texel.rgb, 2.2);\n\
             return step{n}(texel, uv, map);\n}}\n",
            n + 1
        )
    };
    format!(
        "float4 step0(float4 c, float2 uv, sampler2D map) {{ return c; }}\n{}\
         void vshader(float4 vtx_position : POSITION, out float4 l_position : POSITION, out float2 l_uv : TEXCOORD0)\n\
         {{ l_position = vtx_position; l_uv = vtx_position.xy; }}\n\
         float4 fshader(float2 l_uv : TEXCOORD0, uniform sampler2D tex_0) : COLOR\n\
         {{ return step{function_count}(0, l_uv, tex_0); }}",
        (0..function_count).map(format_function).collect::<String>()
    )
}
