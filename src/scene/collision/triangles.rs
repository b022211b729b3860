//! The triangles of a mesh solid, and the regions by which a query selects them.

use std::sync::{Arc, OnceLock};

use cgmath::Zero;

use crate::asset::{MeshData, Primitive, column_name};
use crate::math::{Affine, Bounds, BoundsTree, Overlap, QueryResult, Vec3};

/// The volume that a box covers while it moves along a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    pub bounds: Bounds,
    pub direction: Vec3,
    /// In units of `direction`.
    pub length: f32,
}

impl Region {
    pub fn from_bounds(bounds: Bounds) -> Self {
        Self { bounds, direction: Vec3::zero(), length: 0.0 }
    }

    pub fn transform_by(&self, transform: &Affine) -> Self {
        if self.bounds == Bounds::EVERYWHERE {
            return *self;
        }
        Self {
            bounds: self.bounds.transform_by(transform),
            direction: transform.transform_vector(self.direction),
            ..*self
        }
    }

    #[inline]
    pub fn classify_bounds(&self, bounds: &Bounds) -> Overlap {
        if self.intersects(bounds) { Overlap::Partial } else { Overlap::Outside }
    }

    #[inline]
    fn intersects(&self, bounds: &Bounds) -> bool {
        // The offsets by which the moving box overlaps `bounds`.
        let offsets = Bounds { min: bounds.min - self.bounds.max, max: bounds.max - self.bounds.min };
        if self.length == 0.0 {
            return (0..3).all(|axis| offsets.min[axis] <= 0.0 && offsets.max[axis] >= 0.0);
        }
        offsets.intersect_ray(Vec3::zero(), self.direction.map(f32::recip), self.length).is_some()
    }
}

/// One version of a mesh, with a bounding volume hierarchy that is built when a query first reaches it.
pub(super) struct TriangleSet {
    pub data: Arc<MeshData>,
    tree: OnceLock<BoundsTree>,
}

impl TriangleSet {
    pub fn new(data: Arc<MeshData>) -> Self {
        Self { data, tree: OnceLock::new() }
    }

    /// Calls `visit` with the corners of each triangle whose bounds intersect `region`. Both are in the mesh's space.
    pub fn for_each_triangle(&self, region: &Region, visit: impl FnMut([Vec3; 3])) {
        let data = &*self.data;
        let positions = data.column(column_name::VERTEX).filter(|_| data.primitive == Primitive::Triangles);
        let Some(positions) = positions else { return };
        let get_corners = |triangle: u32| {
            [0, 1, 2].map(|corner| {
                let index = 3 * triangle as usize + corner;
                positions.get_vector(data.indices.as_ref().map_or(index, |indices| indices[index] as usize))
            })
        };
        let tree = self.tree.get_or_init(|| {
            BoundsTree::from_boxes((0..data.index_count() as u32 / 3).map(get_corners).map(Bounds::from_points))
        });
        let mut result = QueryResult::default();
        tree.query_in_place(|bounds| region.classify_bounds(bounds), &mut result);
        tree.iter_result_ids(&result).map(get_corners).for_each(visit);
    }
}
