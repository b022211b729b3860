//! Turns egui's triangles into the nodes of a 2D layer.
//!
//! Each vertex carries its clip rectangle, so consecutive primitives with one texture are one mesh and one draw call.
//! A mesh is replaced only if it has changed, so a static GUI uploads nothing.

use std::sync::OnceLock;

use egui::epaint::{self, ClippedPrimitive};
use egui::{Rect, TextureId, TexturesDelta};

use super::images::TextureView;
use super::textures::ManagedTextures;
use crate::asset::{Format, Mesh, MeshData, Primitive, Sampler, TextureKind, Wrap, column_name};
use crate::diagnostic::Result;
use crate::effects::sort;
use crate::effects::sprite::Layer;
use crate::scene::{NodeId, Scene};
use crate::shader::Shader;
use crate::state::{BlendFactor, BlendMode, ColorBlend, SetState};

/// A mesh of egui's, and the rectangle that it is clipped to. Both are in points.
type ClippedMesh<'a> = (&'a epaint::Mesh, Rect);

struct MeshNode {
    node: NodeId,
    mesh: Mesh,
}

#[derive(Default)]
pub(super) struct Painter {
    /// `None` while the GUI is hidden.
    layer: Option<Layer>,
    /// The children of the layer's root, in drawing order.
    nodes: Vec<MeshNode>,
    textures: ManagedTextures,
}

impl Painter {
    /// Makes the layer draw `primitives` to a window of `size` pixels. `views` are the frame's user textures.
    pub fn paint(
        &mut self,
        scene: &mut Scene,
        size: [u32; 2],
        pixels_per_point: f32,
        primitives: &[ClippedPrimitive],
        mut textures_delta: TexturesDelta,
        views: &[TextureView],
    ) {
        for (id, deltas) in textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.textures.apply_delta(id, delta));
        }
        let layer = self.acquire_layer(scene);
        let meshes: Vec<ClippedMesh<'_>> = primitives.iter().filter_map(get_clipped_mesh).collect();
        let mut node_count = 0;
        for batch in meshes.chunk_by(|(mesh, _), (next_mesh, _)| mesh.texture_id == next_mesh.texture_id) {
            let Some(view) = self.find_view(batch[0].0.texture_id, views) else { continue };
            match self.set_mesh(scene, layer.root, node_count, build_mesh_data(batch, pixels_per_point)) {
                Ok(node) => {
                    set_texture_view(scene, node, &view);
                    node_count += 1;
                }
                Err(error) => log::warn!("cannot draw a GUI mesh: {error}"),
            }
        }
        for MeshNode { node, .. } in self.nodes.drain(node_count..) {
            scene.node(node).remove_node();
        }
        layer.update(scene, size);
        textures_delta.free.drain().for_each(|id| self.textures.remove(id));
    }

    /// Removes the nodes and the pass, and returns whether there were any.
    pub fn remove_layer(&mut self, scene: &mut Scene) -> bool {
        self.nodes.clear();
        self.layer.take().inspect(|layer| layer.remove(scene)).is_some()
    }

    fn acquire_layer(&mut self, scene: &mut Scene) -> Layer {
        let has_all_nodes = self.nodes.iter().all(|entry| scene.contains(entry.node));
        if let Some(layer) = self.layer.filter(|layer| has_all_nodes && layer.is_intact(scene)) {
            return layer;
        }
        self.remove_layer(scene);
        let layer = Layer::new(scene, None, sort::GUI);
        // Transparency would discard egui's additive colours, whose alpha is 0.
        let blend = ColorBlend::new(BlendMode::Add, BlendFactor::One, BlendFactor::OneMinusIncomingAlpha);
        scene.node(layer.root).set_name("gui").set_transparency(false).set_color_blend(blend);
        *self.layer.insert(layer)
    }

    fn find_view(&self, id: TextureId, views: &[TextureView]) -> Option<TextureView> {
        match id {
            TextureId::User(index) => views.get(index as usize).cloned(),
            TextureId::Managed(_) => {
                Some(TextureView { texture: self.textures.get(id)?.clone(), exponent: 1.0, is_managed: true })
            }
        }
    }

    /// Gives `data` to the node at `index`, which is created if `index` is the number of nodes.
    fn set_mesh(&mut self, scene: &mut Scene, root: NodeId, index: usize, data: MeshData) -> Result<NodeId> {
        if let Some(MeshNode { node, mesh }) = self.nodes.get(index) {
            let old_data = mesh.data();
            if old_data.indices != data.indices || old_data.columns != data.columns {
                mesh.replace(data)?;
            }
            return Ok(*node);
        }
        let mesh = Mesh::new(data)?;
        let node = scene.node(root).attach(&mesh).id();
        self.nodes.push(MeshNode { node, mesh });
        Ok(node)
    }
}

fn get_clipped_mesh(primitive: &ClippedPrimitive) -> Option<ClippedMesh<'_>> {
    match &primitive.primitive {
        epaint::Primitive::Mesh(mesh) => (!mesh.is_empty()).then_some((mesh, primitive.clip_rect)),
        _ => {
            static WARNING: std::sync::Once = std::sync::Once::new();
            WARNING.call_once(|| log::warn!("the GUI has a paint callback or a clear shape, which are not drawn"));
            None
        }
    }
}

/// Joins `meshes` into one, whose positions and clip rectangles are in pixels.
fn build_mesh_data(meshes: &[ClippedMesh<'_>], pixels_per_point: f32) -> MeshData {
    let vertex_count = meshes.iter().map(|(mesh, _)| mesh.vertices.len()).sum();
    let mut positions = Vec::with_capacity(vertex_count);
    let mut texcoords = Vec::with_capacity(vertex_count);
    let mut colors = Vec::with_capacity(vertex_count);
    let mut clip_rects = Vec::with_capacity(vertex_count);
    let mut indices = Vec::new();
    for (mesh, Rect { min, max }) in meshes {
        let base_vertex = positions.len() as u32;
        indices.extend(mesh.indices.iter().map(|index| base_vertex + index));
        for epaint::Vertex { pos, uv, color } in &mesh.vertices {
            positions.push([pos.x * pixels_per_point, pos.y * pixels_per_point, 0.0]);
            texcoords.push([uv.x, uv.y]);
            colors.push(color.to_normalized_gamma_f32());
        }
        let clip_rect = [min.x, min.y, max.x, max.y].map(|edge| (edge * pixels_per_point).round().clamp(-1e5, 1e5));
        clip_rects.resize(positions.len(), clip_rect);
    }
    MeshData::new(Primitive::Triangles)
        .with_column(column_name::VERTEX, positions)
        .with_column(column_name::TEXCOORD, texcoords)
        .with_column(column_name::COLOR, colors)
        .with_column("clip", clip_rects)
        .with_indices(indices)
}

fn set_texture_view(scene: &mut Scene, node: NodeId, view: &TextureView) {
    let data = view.texture.data();
    let is_target = data.levels.is_empty();
    let sampler =
        if view.is_managed { data.sampler } else { Sampler { compare: false, ..data.sampler.with_wrap(Wrap::Clamp) } };
    // Sampling decodes an sRGB format, and the window holds encoded values.
    let exponent = if data.format.is_srgb() { view.exponent / 2.2 } else { view.exponent };
    let mode = [view.is_managed.into(), is_target.into(), (data.format == Format::Depth).into(), exponent];
    let mut node = scene.node(node);
    node.set_shader(get_shader(data.kind)).set_shader_input("image", (&view.texture, sampler));
    node.set_shader_input("mode", mode);
}

/// Returns the shader that samples a texture of `kind`.
fn get_shader(kind: TextureKind) -> &'static Shader {
    static SHADERS: [OnceLock<Shader>; 4] = [const { OnceLock::new() }; 4];
    let (index, define) = match kind {
        TextureKind::Array => (1, "IMAGE_ARRAY"),
        TextureKind::D3 => (2, "IMAGE_3D"),
        TextureKind::Cube => (3, "IMAGE_CUBE"),
        _ => (0, "IMAGE_2D"),
    };
    SHADERS[index].get_or_init(|| {
        let source = format!("#define {define}\n{}", include_str!("../../shaders/gui.cg"));
        Shader::from_builtin_cg("gui.cg", &source).expect("the GUI shader compiles")
    })
}
