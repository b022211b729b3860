//! Distinct meshes and textures share draw calls, through mesh pools and texture arrays that the engine manages.

use ailurus::asset::TextureData;
use ailurus::prelude::*;
use fastrand::Rng;

use crate::batching::{add_grid, count_verified_draw_calls};
use crate::common::assert_images_match;
use crate::{create_fragment_shader, create_orthographic_app};

/// A fan of `triangle_count` triangles that faces the camera.
fn create_fan(triangle_count: u32, radius: f32) -> MeshData {
    let get_rim_point = |index: u32| {
        let (sin, cos) = (index as f32 * 5.5 / triangle_count.max(3) as f32).sin_cos();
        [cos, sin]
    };
    let points: Vec<[f32; 2]> = std::iter::once([0.0; 2]).chain((0..=triangle_count).map(get_rim_point)).collect();
    MeshData::new(Primitive::Triangles)
        .with_column("vertex", Vec::from_iter(points.iter().map(|[x, z]| [radius * x, 0.0, radius * z])))
        .with_column("texcoord", points)
        .with_indices(Vec::from_iter((1..=triangle_count).flat_map(|index| [0, index, index + 1])))
}

fn create_random_mesh_data(rng: &mut Rng) -> MeshData {
    let triangle_count = match rng.u8(..100) {
        0 => 70_000,
        1..10 => 0,
        10..30 => rng.u32(1000..6000),
        _ => rng.u32(1..9),
    };
    let mut data = create_fan(triangle_count, 0.8 + rng.f32());
    if rng.u8(..4) == 0 {
        data.set_column("color", vec![[rng.f32(), 1.0, rng.f32()]; data.vertex_count()]);
    }
    data
}

fn create_random_texture_data(rng: &mut Rng) -> Result<TextureData> {
    let size = if rng.u8(..5) == 0 { 8 } else { 4 };
    let [red, green] = [rng.u8(..), rng.u8(..)];
    let texture = Texture::from_fn(size, size, |x, y| [red, green, (x * 20 + y * 12) as u8, 255])?;
    Ok(TextureData::clone(&texture.data()))
}

/// Applies the same edits to any application that it is given.
struct RandomLevel {
    rng: Rng,
    meshes: Vec<Mesh>,
    textures: Vec<Texture>,
    nodes: Vec<NodeId>,
    shaders: Vec<Shader>,
}

impl RandomLevel {
    fn new(seed: u64) -> Result<Self> {
        let vertex_index_source = "
            void vshader(float4 vtx_position : POSITION, int index : VERTEXID, uniform float4x4 mat_modelproj,
                         out float4 l_position : POSITION, out float l_shade : TEXCOORD0) {
                l_position = mul(mat_modelproj, vtx_position);
                l_shade = index == 0;
            }
            float4 fshader(float l_shade : TEXCOORD0) : COLOR { return float4(l_shade, 1, 0, 1); }";
        let shaders = vec![
            create_fragment_shader("uniform sampler2D tex_0,", "o_color = tex2D(tex_0, l_uv).gbra;")?,
            Shader::from_cg("index.cg", vertex_index_source)?,
        ];
        Ok(Self { rng: Rng::with_seed(seed), meshes: Vec::new(), textures: Vec::new(), nodes: Vec::new(), shaders })
    }

    fn add_node(&mut self, app: &mut App) -> Result<()> {
        let rng = &mut self.rng;
        if self.meshes.is_empty() || rng.bool() {
            self.meshes.push(Mesh::new(create_random_mesh_data(rng))?);
        }
        if self.textures.is_empty() || rng.u8(..4) > 0 {
            self.textures.push(Texture::new(create_random_texture_data(rng)?)?);
        }
        let position = [rng.f32() * 24.0 - 12.0, rng.f32() * 80.0 - 40.0, rng.f32() * 16.0 - 8.0];
        let node = app.scene.node(app.render).attach(&self.meshes[self.meshes.len() - 1]).set_pos(position).id();
        app.scene.node(node).set_texture(&self.textures[self.textures.len() - 1]);
        if let Some(shader) = self.shaders.get(rng.usize(..5)) {
            app.scene.node(node).set_shader(shader);
        }
        self.nodes.push(node);
        Ok(())
    }

    fn apply_random_edit(&mut self, app: &mut App) -> Result<()> {
        let rng = &mut self.rng;
        if self.nodes.is_empty() || self.meshes.is_empty() || self.textures.is_empty() {
            return (0..60).try_for_each(|_| self.add_node(app));
        }
        let mut node = app.scene.node(self.nodes[rng.usize(..self.nodes.len())]);
        let mesh = &self.meshes[rng.usize(..self.meshes.len())];
        let texture = &self.textures[rng.usize(..self.textures.len())];
        match rng.u8(..24) {
            0..4 => mesh.edit(|data| *data = create_random_mesh_data(rng))?,
            4..8 => {
                let new_data = create_random_texture_data(rng)?;
                texture.edit(|data| *data = new_data)?;
            }
            8..11 => _ = node.set_texture(texture),
            11..13 => _ = node.set_x(rng.f32() * 24.0 - 12.0),
            13 => _ = node.set_color_scale([rng.f32(), 1.0, 1.0, 0.7]).set_transparency(true),
            14..16 => _ = app.scene.node(app.camera).set_x(rng.f32() * 20.0 - 10.0),
            16 => {
                // Dropping most assets makes pools and arrays sparse.
                for node in self.nodes.extract_if(.., |_| rng.u8(..8) > 0) {
                    app.scene.node(node).remove_node();
                }
                self.meshes.clear();
                self.textures.clear();
            }
            17..20 => app.scene.node(self.nodes.swap_remove(rng.usize(..self.nodes.len()))).remove_node(),
            _ => self.add_node(app)?,
        }
        Ok(())
    }
}

#[test]
fn random_edits_render_the_same_as_without_batching() -> Result<()> {
    let mut apps = [(); 3].map(|()| create_orthographic_app());
    apps[0].settings.batching = false;
    apps[2].renderer()?.restrict_to_baseline();
    let mut levels = [RandomLevel::new(17)?, RandomLevel::new(17)?, RandomLevel::new(17)?];
    let mut draw_call_counts = [0; 3];
    for frame_index in 0..60 {
        let mut images = Vec::new();
        for ((app, level), draw_call_count) in apps.iter_mut().zip(&mut levels).zip(&mut draw_call_counts) {
            for _ in 0..=frame_index % 4 {
                level.apply_random_edit(app)?;
            }
            images.push(app.capture()?);
            *draw_call_count += app.stats().draw_calls;
        }
        assert_images_match(&images[0], &images[1]);
        assert_images_match(&images[0], &images[2]);
    }
    assert!(draw_call_counts[1..].iter().all(|&count| count < draw_call_counts[0]), "{draw_call_counts:?}");
    Ok(())
}

#[test]
fn editing_one_of_many_meshes_uploads_only_that_mesh() -> Result<()> {
    let mut app = create_orthographic_app();
    let meshes = (0..400).map(|_| Mesh::new(create_fan(100, 0.3))).collect::<Result<Vec<_>>>()?;
    add_grid(&mut app, |index| meshes[index].clone());
    app.render_frame()?;
    let total_bytes = app.stats().bytes_uploaded;
    for triangle_count in [100, 3, 150] {
        meshes[210].edit(|data| *data = create_fan(triangle_count, 2.0))?;
        app.render_frame()?;
        assert!((1..total_bytes / 100).contains(&app.stats().bytes_uploaded), "{:?}", app.stats());
    }
    app.render_frame()?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    count_verified_draw_calls(&mut app).map(drop)
}

#[test]
fn compacting_a_pool_keeps_its_meshes_without_uploading_them() -> Result<()> {
    let mut app = create_orthographic_app();
    let nodes = add_grid(&mut app, |index| Mesh::new(create_fan(200 + index as u32, 0.4)).unwrap());
    app.render_frame()?;
    for (_, &node) in nodes.iter().enumerate().filter(|(index, _)| index % 37 > 0) {
        app.scene.node(node).remove_node();
    }
    let expected = app.capture()?;
    assert_eq!(app.capture()?, expected);
    assert!(app.stats().bytes_uploaded < 4096, "{:?}", app.stats());
    Ok(())
}

#[test]
fn text_labels_share_a_draw_call() -> Result<()> {
    let mut app = create_orthographic_app();
    let mut labels: Vec<Text> = (0..50).map(|index| Text::new(format!("{index}"), 8.0)).collect();
    for (index, label) in labels.iter().enumerate() {
        let node = app.add_text(label);
        app.scene.node(node).set_x(index as f32);
    }
    app.render_frame()?;
    labels[7].set("edited");
    labels[8].set("");
    app.render_frame()?;
    assert_eq!(app.stats().draw_calls, if app.renderer()?.supports_multi_draw() { 1 } else { 49 });
    Ok(())
}
