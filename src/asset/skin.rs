//! Skins, and conservative bounds for skinned and morphed meshes.

use wide::f32x4;

use super::{MeshData, column_name};
use crate::math::{Affine, AffineColumns, Bounds, Vec3};

/// The names of the joint index and joint weight columns. Each pair holds four influences per vertex.
pub(crate) const INFLUENCE_COLUMNS: [[&str; 2]; 2] = [
    [column_name::TRANSFORM_INDEX, column_name::TRANSFORM_WEIGHT],
    [column_name::TRANSFORM_INDEX_1, column_name::TRANSFORM_WEIGHT_1],
];

/// The joints that the joint indices of a mesh refer to.
#[derive(Debug)]
pub(crate) struct Skin {
    /// The index of each joint among the model's nodes.
    pub joints: Vec<usize>,
    /// The inverse bind matrices, from mesh space to each joint's space.
    pub inverse_binds: Vec<Affine>,
}

/// A vertex refers to a joint that its skin does not have.
#[derive(Debug, thiserror::Error)]
#[error("its mesh uses joint {joint_index}, but its skin has {joint_count} joints")]
pub(crate) struct JointIndexError {
    joint_index: usize,
    joint_count: usize,
}

/// Bounding boxes from which the bounds of a set of meshes can be computed in any pose, without reading vertices.
///
/// A skinned vertex is a convex combination of its positions under each joint, so it lies within the union of the
/// transformed joint boxes.
#[derive(Debug)]
pub(crate) struct PoseBounds {
    /// The bounds of the meshes that are not skinned.
    rigid_bounds: Bounds,
    /// For each joint up to the highest index in use, the bind-pose bounds of the vertices that it influences.
    joint_bounds: Vec<Bounds>,
    /// For each morph target, the bounds of its offsets and the origin.
    morph_bounds: Vec<Bounds>,
}

const ZERO_BOUNDS: Bounds = Bounds { min: Vec3::new(0.0, 0.0, 0.0), max: Vec3::new(0.0, 0.0, 0.0) };

impl PoseBounds {
    pub const EMPTY: Self = Self { rigid_bounds: Bounds::EMPTY, joint_bounds: Vec::new(), morph_bounds: Vec::new() };

    /// Extends the bounds to include `mesh`. `joint_count` is the size of its skin, or `None` if it has no skin.
    pub fn add_mesh(&mut self, mesh: &MeshData, joint_count: Option<usize>) -> Result<(), JointIndexError> {
        self.morph_bounds.resize(self.morph_bounds.len().max(mesh.morphs.len()), ZERO_BOUNDS);
        for (bounds, morph) in self.morph_bounds.iter_mut().zip(&mesh.morphs) {
            let offsets = morph.columns.iter().filter(|column| column.name == column_name::VERTEX);
            *bounds = bounds.union(Bounds::from_points(offsets.flat_map(|column| column.iter_vectors())));
        }
        let influence_sets =
            INFLUENCE_COLUMNS.map(|[joints, weights]| mesh.rows::<4>(joints).zip(mesh.rows::<4>(weights)));
        let positions = influence_sets[0].and_then(|_| mesh.column(column_name::VERTEX));
        let Some((joint_count, positions)) = joint_count.zip(positions) else {
            self.rigid_bounds = self.rigid_bounds.union(mesh.bounds());
            return Ok(());
        };
        for (joint_rows, weight_rows) in influence_sets.into_iter().flatten() {
            for ((point, joints), weights) in positions.iter_vectors().zip(joint_rows).zip(weight_rows) {
                for (&joint, _) in joints.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0) {
                    let joint_index = joint as usize;
                    if joint_index >= joint_count {
                        return Err(JointIndexError { joint_index, joint_count });
                    }
                    self.joint_bounds.resize(self.joint_bounds.len().max(joint_index + 1), Bounds::EMPTY);
                    let bounds = &mut self.joint_bounds[joint_index];
                    *bounds = bounds.union(Bounds { min: point, max: point });
                }
            }
        }
        Ok(())
    }

    pub fn is_skinned(&self) -> bool {
        !self.joint_bounds.is_empty()
    }

    /// Starts computing the bounds in a pose with `morph_weights`.
    #[inline]
    pub fn begin_pose(&self, morph_weights: &[f32]) -> PoseBoundsAccumulator<'_> {
        let offsets = self.morph_bounds.iter().zip(morph_weights).fold(ZERO_BOUNDS, |sum, (morph, &weight)| {
            let (min, max) = if weight < 0.0 { (morph.max, morph.min) } else { (morph.min, morph.max) };
            Bounds { min: sum.min + min * weight, max: sum.max + max * weight }
        });
        let rigid_bounds =
            Bounds { min: self.rigid_bounds.min + offsets.min, max: self.rigid_bounds.max + offsets.max };
        PoseBoundsAccumulator {
            joint_bounds: &self.joint_bounds,
            morph_offsets: offsets.to_lanes(),
            corners: rigid_bounds.to_lanes(),
        }
    }
}

/// The bounds of a pose, which grow as each joint's matrix is computed.
pub(crate) struct PoseBoundsAccumulator<'a> {
    joint_bounds: &'a [Bounds],
    /// The lowest and the highest offset of a vertex.
    morph_offsets: [f32x4; 2],
    corners: [f32x4; 2],
}

impl PoseBoundsAccumulator<'_> {
    #[inline(always)]
    pub fn add_joint(&mut self, joint_index: usize, matrix: &AffineColumns) {
        // A joint that influences no vertex is empty on every axis.
        let Some(bind_bounds) = self.joint_bounds.get(joint_index).filter(|bounds| bounds.min.x <= bounds.max.x) else {
            return;
        };
        let [min, max] = bind_bounds.to_lanes();
        let [min, max] = matrix.transform_box([min + self.morph_offsets[0], max + self.morph_offsets[1]]);
        let [lowest, highest] = self.corners;
        // A NaN fails the comparison, so it is ignored.
        self.corners = [min.simd_lt(lowest).select(min, lowest), max.simd_gt(highest).select(max, highest)];
    }

    #[inline]
    pub fn finish(self) -> Bounds {
        Bounds::from_lanes(self.corners)
    }
}
