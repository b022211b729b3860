//! Computes normals from positions, for applications and for the readers of files that lack them.

use cgmath::{InnerSpace, Zero};
use rustc_hash::FxHashMap;

use super::{Column, MeshData, Primitive};
use crate::asset::column_name;
use crate::math::{DVec3, Vec3};

/// Returns the normal of the polygon with `corners`, which may be concave, scaled by twice its area. Double precision
/// keeps the area of a tiny polygon from underflowing.
#[inline]
pub(crate) fn compute_vector_area(corners: impl IntoIterator<Item = DVec3>) -> DVec3 {
    let mut corners = corners.into_iter();
    let Some(origin) = corners.next() else { return DVec3::zero() };
    let add_triangle = |(sum, previous): (DVec3, DVec3), offset: DVec3| (sum + previous.cross(offset), offset);
    corners.map(|corner| corner - origin).fold((DVec3::zero(), DVec3::zero()), add_triangle).0
}

/// Returns the direction of `vector_area`, or +Z if it has none.
#[inline]
pub(crate) fn convert_to_normal(vector_area: DVec3) -> [f32; 3] {
    if vector_area.magnitude2().is_normal() {
        vector_area.normalize().map(|value| value as f32).into()
    } else {
        [0.0, 0.0, 1.0]
    }
}

/// These methods replace the column `normal` of a triangle mesh, and the normal offsets of its morph targets. They have
/// no effect on points, on lines, or on data that [`Mesh::new`](super::Mesh::new) would reject.
///
/// ```
/// use ailurus::prelude::*;
///
/// let dunes = Mesh::plane(10.0, 10.0, 40);
/// dunes.edit(|data| {
///     data.rows_mut::<3>("vertex").unwrap().iter_mut().for_each(|[x, _, z]| *z = x.sin());
///     data.compute_smooth_normals();
/// })?;
/// # Ok::<(), Error>(())
/// ```
impl MeshData {
    /// Gives each triangle its own three vertices, with its normal.
    pub fn compute_flat_normals(&mut self) {
        if self.has_valid_triangles() {
            if let Some(indices) = self.indices.take() {
                self.gather_rows(&indices);
            }
            self.replace_normals(|vertex| vertex / 3);
        }
    }

    /// Gives each vertex the area-weighted mean of the normals of the triangles that use it. So vertices that an indexed
    /// mesh keeps apart form a hard edge. Without indices, vertices at equal positions count as one.
    pub fn compute_smooth_normals(&mut self) {
        let Some(positions) = self.column(column_name::VERTEX).filter(|_| self.has_valid_triangles()) else { return };
        if self.indices.is_some() {
            return self.replace_normals(|vertex| vertex);
        }
        let mut first_vertices = FxHashMap::<[u32; 3], usize>::default();
        // Adding 0 turns -0 into 0.
        let find_first_vertex = |(vertex, position): (usize, Vec3)| {
            *first_vertices.entry(position.map(|coordinate| (coordinate + 0.0).to_bits()).into()).or_insert(vertex)
        };
        let groups: Vec<usize> = positions.iter_vectors().enumerate().map(find_first_vertex).collect();
        self.replace_normals(|vertex| groups[vertex]);
    }

    fn has_valid_triangles(&self) -> bool {
        self.primitive == Primitive::Triangles && self.validate().is_ok()
    }

    /// Gives all vertices with an equal `get_group(vertex)` the same normal.
    fn replace_normals(&mut self, get_group: impl Fn(usize) -> usize) {
        let mut morphs = std::mem::take(&mut self.morphs);
        if let Some(positions) = self.column(column_name::VERTEX) {
            let normals = self.average_normals(|vertex| positions.get_vector(vertex), &get_group);
            for morph in &mut morphs {
                morph.columns.retain(|column| column.name != column_name::NORMAL);
                let Some(offsets) = morph.columns.iter().find(|column| column.name == column_name::VERTEX) else {
                    continue;
                };
                let mut normal_offsets = self
                    .average_normals(|vertex| positions.get_vector(vertex) + offsets.get_vector(vertex), &get_group);
                for (offset, &normal) in normal_offsets.iter_mut().zip(&normals) {
                    *offset = (Vec3::from(*offset) - Vec3::from(normal)).into();
                }
                morph.columns.push(Column::new(column_name::NORMAL, normal_offsets));
            }
            self.set_column(column_name::NORMAL, normals);
        }
        self.morphs = morphs;
    }

    fn average_normals(
        &self,
        get_position: impl Fn(usize) -> Vec3,
        get_group: impl Fn(usize) -> usize,
    ) -> Vec<[f32; 3]> {
        let vertices = 0..self.vertex_count();
        let mut sums = vec![DVec3::zero(); vertices.clone().map(&get_group).max().map_or(0, |group| group + 1)];
        let mut indices = self.iter_indices().map(|index| index as usize);
        while let [Some(first), Some(second), Some(third)] = [(); 3].map(|()| indices.next()) {
            let vector_area =
                compute_vector_area([first, second, third].map(|vertex| get_position(vertex).map(f64::from)));
            for vertex in [first, second, third] {
                sums[get_group(vertex)] += vector_area;
            }
        }
        vertices.map(|vertex| convert_to_normal(sums[get_group(vertex)])).collect()
    }
}
