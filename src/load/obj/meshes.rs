//! Builds nodes and indexed meshes from a validated [`Document`].

use std::sync::Arc;

use super::document::{self, Corner, Document, NO_INDEX, Object, Submesh};
use super::materials::SurfaceStates;
use super::position_map::PositionMap;
use crate::asset::{MeshData, Primitive, column_name};
use crate::load::context::LoadContext;
use crate::load::error::{LoadResult, ModelError};
use crate::load::geometry::Triangulator;
use crate::load::surface;
use crate::math::{DVec3, Transform, Vec3};
use crate::scene::{Geom, ModelNode};

/// The coordinate above which an `f32` no longer resolves a thousandth of a unit.
const MAX_PRECISE_COORDINATE: f64 = 16_384.0;

pub struct MeshBuilder<'a> {
    context: &'a LoadContext<'a>,
    document: &'a Document,
    surfaces: &'a SurfaceStates,
    /// The vertex index of each distinct corner of the current submesh.
    vertex_indices: PositionMap<'a>,
    triangulator: Triangulator,
}

impl<'a> MeshBuilder<'a> {
    pub fn new(context: &'a LoadContext<'a>, document: &'a Document, surfaces: &'a SurfaceStates) -> LoadResult<Self> {
        let vertex_indices = PositionMap::new(context, document.positions.len())?;
        Ok(Self { context, document, surfaces, vertex_indices, triangulator: Triangulator::default() })
    }

    pub fn build_node(&mut self, object: &Object) -> LoadResult<ModelNode> {
        let origin = self.select_origin(object);
        let geoms = object.submeshes.iter().map(|submesh| self.build_geom(submesh, origin.map(f64::from)));
        let geoms = geoms
            .collect::<LoadResult<_>>()
            .map_err(|error| ModelError::InObject { object_name: object.name.as_str().into(), source: error.into() })?;
        let transform = Transform::IDENTITY.with_pos(origin);
        Ok(ModelNode { name: object.name.clone(), transform, geoms, ..ModelNode::default() })
    }

    /// The position of the object's node. It is zero unless the object is far from the origin compared with its size, as
    /// a survey in map coordinates is; its vertices would then collapse as `f32`.
    fn select_origin(&self, object: &Object) -> Vec3 {
        let (mut min, mut max) = (DVec3::from([f64::MAX; 3]), DVec3::from([f64::MIN; 3]));
        for corner in object.submeshes.iter().flat_map(|submesh| &submesh.corners) {
            let position = self.document.positions[corner.position as usize];
            (min, max) = (min.zip(position, f64::min), max.zip(position, f64::max));
        }
        let compute_max_norm = |vector: DVec3| vector.x.abs().max(vector.y.abs()).max(vector.z.abs());
        let center = (min + max) / 2.0;
        let is_distant = compute_max_norm(center) > compute_max_norm(max - min).max(MAX_PRECISE_COORDINATE);
        center.map(|value| if is_distant { value as f32 } else { 0.0 })
    }

    fn build_geom(&mut self, submesh: &Submesh, origin: DVec3) -> LoadResult<Arc<Geom>> {
        let document = self.document;
        let (vertices, indices) = self.index_vertices(submesh)?;
        let has_texcoords = vertices.iter().any(|vertex| vertex.texcoord != NO_INDEX);
        let has_normals = vertices.iter().all(|vertex| vertex.normal != NO_INDEX);
        let has_colors = vertices.iter().any(|vertex| document.get_color(vertex.position).is_some());
        let vertex_bytes = vertices.len().saturating_mul(document::compute_vertex_bytes(has_texcoords, has_colors));
        self.context.reserve_memory(1, vertex_bytes.saturating_sub(submesh.reserved_vertex_bytes))?;

        let surface = self.surfaces.get_surface(submesh.material_index);
        let mut mesh = MeshData::new(submesh.primitive).with_indices(indices);
        set_column(&mut mesh, column_name::VERTEX, &vertices, |vertex| get_relative_position(document, vertex, origin));
        if has_normals {
            set_column(&mut mesh, column_name::NORMAL, &vertices, |vertex| document.normals[vertex.normal as usize]);
        }
        if has_texcoords {
            set_column(&mut mesh, column_name::TEXCOORD, &vertices, |vertex| {
                document.texcoords.get(vertex.texcoord as usize).copied().unwrap_or_default()
            });
        }
        if has_colors {
            set_column(&mut mesh, column_name::COLOR, &vertices, |vertex| {
                document
                    .get_color(vertex.position)
                    .map_or(surface.color, |[r, g, b, a]| [r, g, b, a * surface.color[3]])
            });
        }
        let state = surface.build_state(&mesh);
        surface::make_geom(self.context, mesh, state)
    }

    /// Returns the distinct corners of `submesh`, and its primitives as indices into them.
    fn index_vertices(&mut self, submesh: &Submesh) -> LoadResult<(Vec<Corner>, Vec<u32>)> {
        let document = self.document;
        let index_counts = (submesh.elements.iter())
            .map(|element| document::compute_index_count(submesh.primitive, element.corner_count as usize));
        // The parser has reserved this memory.
        let mut indices = Vec::with_capacity(index_counts.sum());
        let mut vertices = Vec::new();
        let mut element_indices = Vec::new();
        self.vertex_indices.clear();
        for (element, corners) in submesh.iter_elements() {
            element_indices.clear();
            for &corner in corners {
                let new_index = vertices.len() as u32;
                // No other polygon shares the generated normal of a flat one, so there is nothing to look up.
                let is_flat = element.smoothing_group == 0
                    && (document.stored_normal_count..document.normals.len()).contains(&(corner.normal as usize));
                let index = if is_flat {
                    new_index
                } else {
                    self.vertex_indices.get_or_insert(corner.position, [corner.texcoord, corner.normal], new_index)?
                };
                if index == new_index {
                    self.context.push_counted(&mut vertices, corner)?;
                }
                element_indices.push(index);
            }
            match submesh.primitive {
                Primitive::Lines => indices.extend(element_indices.array_windows::<2>().flatten()),
                Primitive::Triangles if corners.len() > 3 => {
                    let origin = document.positions[corners[0].position as usize];
                    let points = corners.iter().map(|corner| get_relative_position(document, corner, origin));
                    let triangles = self.triangulator.triangulate_polygon(points)?;
                    indices.extend(triangles.as_flattened().iter().map(|&index| element_indices[index as usize]));
                }
                _ => indices.extend_from_slice(&element_indices),
            }
        }
        Ok((vertices, indices))
    }
}

fn get_relative_position(document: &Document, corner: &Corner, origin: DVec3) -> [f32; 3] {
    (document.positions[corner.position as usize] - origin).map(|value| value as f32).into()
}

fn set_column<const N: usize>(
    mesh: &mut MeshData,
    name: &str,
    vertices: &[Corner],
    get_row: impl Fn(&Corner) -> [f32; N],
) {
    mesh.set_column(name, vertices.iter().map(get_row).collect::<Vec<_>>());
}
