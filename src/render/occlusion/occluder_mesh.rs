//! The largest triangles of a mesh, with their adjacency.

use cgmath::InnerSpace;
use rustc_hash::FxHashMap;

use crate::asset::{MeshData, column_name};
use crate::math::Vec3;

/// Any subset of an opaque mesh is a valid occluder, so only this many triangles are kept.
const MAX_TRIANGLES: usize = 2048;
/// In `OccluderTriangle::neighbors`, marks a boundary edge.
pub(super) const NO_NEIGHBOR: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct OccluderTriangle {
    pub vertices: [u32; 3],
    /// The triangle across the edge that is opposite each vertex. It traverses that edge in the other direction.
    pub neighbors: [u32; 3],
    /// In model space.
    pub area: f32,
}

/// Triangles in descending order of area, so that every prefix is a coarser occluder.
#[derive(Debug, Default)]
pub(super) struct OccluderMesh {
    /// Welded by exact position, in order of first use.
    pub positions: Vec<Vec3>,
    pub triangles: Vec<OccluderTriangle>,
}

impl OccluderMesh {
    /// `mesh` must consist of triangles. The result is empty unless its positions have three components.
    pub fn from_mesh(mesh: &MeshData) -> Self {
        let Some(positions) = mesh.rows::<3>(column_name::VERTEX) else { return Self::default() };
        let indices: Vec<u32> = mesh.iter_indices().collect();
        let mut candidates: Vec<OccluderTriangle> = Vec::with_capacity(indices.len() / 3);
        for &vertices in indices.as_chunks::<3>().0 {
            let [a, b, c] = vertices.map(|index| Vec3::from(positions[index as usize]));
            let area = 0.5 * (b - a).cross(c - a).magnitude();
            if area.is_normal() {
                candidates.push(OccluderTriangle { vertices, neighbors: [NO_NEIGHBOR; 3], area });
            }
        }
        let compare_areas = |left: &OccluderTriangle, right: &OccluderTriangle| right.area.total_cmp(&left.area);
        if candidates.len() > MAX_TRIANGLES {
            candidates.select_nth_unstable_by(MAX_TRIANGLES, compare_areas);
            candidates.truncate(MAX_TRIANGLES);
            candidates.shrink_to_fit();
        }
        candidates.sort_by(compare_areas);

        let mut occluder = Self { positions: Vec::new(), triangles: candidates };
        occluder.weld_vertices(positions);
        occluder.connect_neighbors();
        occluder
    }

    /// Replaces indices into `source_positions` with indices into `self.positions`.
    fn weld_vertices(&mut self, source_positions: &[[f32; 3]]) {
        let mut welded_indices = FxHashMap::default();
        for index in self.triangles.iter_mut().flat_map(|triangle| &mut triangle.vertices) {
            let position = source_positions[*index as usize];
            // Adding zero turns -0 into +0.
            let key = position.map(|coordinate| (coordinate + 0.0).to_bits());
            *index = *welded_indices.entry(key).or_insert_with(|| {
                self.positions.push(position.into());
                self.positions.len() as u32 - 1
            });
        }
    }

    /// Pairs each directed edge with at most one opposite edge.
    fn connect_neighbors(&mut self) {
        let mut unpaired_edges: FxHashMap<[u32; 2], (usize, usize)> = FxHashMap::default();
        for triangle_index in 0..self.triangles.len() {
            for edge_index in 0..3 {
                let [start, end] = [1, 2].map(|step| self.triangles[triangle_index].vertices[(edge_index + step) % 3]);
                match unpaired_edges.remove(&[end, start]) {
                    Some((neighbor_index, neighbor_edge_index)) => {
                        self.triangles[triangle_index].neighbors[edge_index] = neighbor_index as u32;
                        self.triangles[neighbor_index].neighbors[neighbor_edge_index] = triangle_index as u32;
                    }
                    None => _ = unpaired_edges.insert([start, end], (triangle_index, edge_index)),
                }
            }
        }
    }
}
