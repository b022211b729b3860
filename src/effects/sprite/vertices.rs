//! Lists of 2D vertices in pixel coordinates, which become ordinary meshes.

use super::blend::Blend;
use crate::asset::{Mesh, MeshData, Primitive, Texture, column_name};
use crate::diagnostic::Result;
use crate::interface::names::SMALL_DRAW_INPUT;
use crate::math::ToColor;
use crate::scene::{Attach, Geom, NodeId, NodeMut};
use crate::state::{SetState, State};

/// A vertex of a 2D shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    /// In pixels.
    pub position: [f32; 2],
    /// In texels from the top left of the texture.
    pub texel: [f32; 2],
    /// RGBA from 0 to 1. It multiplies the texture.
    pub color: [f32; 4],
}

impl Vertex {
    /// Creates a white vertex.
    pub fn new(position: impl Into<[f32; 2]>) -> Self {
        Self { position: position.into(), texel: [0.0; 2], color: [1.0; 4] }
    }

    /// Sets the texture coordinates, in texels.
    #[must_use]
    pub fn with_texel(self, texel: impl Into<[f32; 2]>) -> Self {
        Self { texel: texel.into(), ..self }
    }

    /// Sets the colour.
    #[must_use]
    pub fn with_color(self, color: impl ToColor) -> Self {
        Self { color: color.to_color().into(), ..self }
    }
}

/// How vertices are assembled into primitives. Vertices of an incomplete primitive are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Each vertex is a point.
    Points,
    /// Each pair of vertices is a line.
    Lines,
    /// Each vertex forms a line with the previous one.
    LineStrip,
    /// Each triple of vertices is a triangle.
    Triangles,
    /// Each vertex forms a triangle with the previous two.
    TriangleStrip,
    /// Each vertex forms a triangle with the first and the previous one.
    TriangleFan,
}

impl Topology {
    fn generate_indices(self, vertex_count: u32) -> (Primitive, Vec<u32>) {
        match self {
            Self::Points => (Primitive::Points, (0..vertex_count).collect()),
            Self::Lines => (Primitive::Lines, (0..vertex_count - vertex_count % 2).collect()),
            Self::LineStrip => (Primitive::Lines, (1..vertex_count).flat_map(|i| [i - 1, i]).collect()),
            Self::Triangles => (Primitive::Triangles, (0..vertex_count - vertex_count % 3).collect()),
            Self::TriangleStrip => {
                (Primitive::Triangles, (2..vertex_count).flat_map(|i| [i - 2 + i % 2, i - 1 - i % 2, i]).collect())
            }
            Self::TriangleFan => (Primitive::Triangles, (2..vertex_count).flat_map(|i| [0, i - 1, i]).collect()),
        }
    }
}

/// A shape made of [`Vertex`]es, for [`NodeMut::attach`] in a 2D layer. It can be attached many times.
#[derive(Clone, Debug)]
pub struct Vertices {
    mesh: Mesh,
    texture: Option<Texture>,
    blend: Blend,
}

impl Vertices {
    /// Assembles `vertices` into a shape, with or without a texture.
    ///
    /// # Errors
    /// If `vertices` do not form a valid mesh.
    pub fn new(topology: Topology, vertices: &[Vertex], texture: Option<&Texture>) -> Result<Self> {
        let mesh = Mesh::new(build_mesh_data(topology, vertices, texture))?;
        Ok(Self { mesh, texture: texture.cloned(), blend: Blend::Alpha })
    }

    /// Sets the blend mode.
    #[must_use]
    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Replaces the vertices, wherever the shape is attached.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn replace(&self, topology: Topology, vertices: &[Vertex]) -> Result<()> {
        self.mesh.replace(build_mesh_data(topology, vertices, self.texture.as_ref()))
    }
}

fn build_mesh_data(topology: Topology, vertices: &[Vertex], texture: Option<&Texture>) -> MeshData {
    let [width, height, _] = texture.map_or([1; 3], |texture| texture.data().size).map(|extent| extent as f32);
    let (primitive, indices) = topology.generate_indices(vertices.len() as u32);
    MeshData::new(primitive)
        .with_column(
            column_name::VERTEX,
            vertices.iter().map(|&Vertex { position: [x, y], .. }| [x, y, 0.0]).collect::<Vec<_>>(),
        )
        .with_column(
            column_name::TEXCOORD,
            vertices.iter().map(|&Vertex { texel: [x, y], .. }| [x / width, 1.0 - y / height]).collect::<Vec<_>>(),
        )
        .with_column(column_name::COLOR, vertices.iter().map(|vertex| vertex.color).collect::<Vec<_>>())
        .with_indices(indices)
}

impl Attach for &Vertices {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let mut state = State::new();
        if self.mesh.data().vertex_count() <= 4 {
            state.set_shader_input(SMALL_DRAW_INPUT, true);
        }
        let mut node = parent.attach_new_node("vertices");
        // Under a sprite, it would otherwise inherit that sprite's tint and texture.
        node.add_geom(Geom { mesh: self.mesh.clone(), state }).set_color_off();
        match &self.texture {
            Some(texture) => node.set_texture(texture),
            None => node.set_texture_off(),
        };
        self.blend.apply_to(&mut node);
        node.id()
    }
}
