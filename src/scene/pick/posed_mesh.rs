//! Evaluates the morphing and skinning of a mesh on the CPU, as the vertex prologue does on the GPU.

use cgmath::{InnerSpace, Matrix, Zero};
use smallvec::SmallVec;

use crate::asset::{Column, INFLUENCE_COLUMNS, MeshData, Primitive, column_name};
use crate::math::{Affine, Bounds, Mat3, Row, Vec3, try_normalize};
use crate::state::{AttributeKey, State};

/// A group of spatially close triangles, with the joints and morph offsets that can move them.
pub(super) struct Patch {
    /// Sorted indices of mesh vertices.
    pub vertices: Vec<usize>,
    pub triangles: Vec<PatchTriangle>,
    rest_bounds: Bounds,
    /// `None` represents the vertices that no joint influences.
    joints: SmallVec<Option<u32>, 4>,
    /// For each morph target, the length of its longest offset.
    max_morph_offsets: Vec<f32>,
}

impl Patch {
    /// The maximum number of triangles in a patch. The indices of their vertices fit in a byte.
    pub const MAX_TRIANGLES: usize = 32;
}

pub(super) struct PatchTriangle {
    /// The index of the triangle in the mesh.
    pub index: u32,
    /// Indices into the patch's `vertices`, so that each vertex is skinned once.
    pub corners: [u8; 3],
}

/// The columns that hold four joint indices and four weights for each vertex.
struct InfluenceColumns<'a> {
    joints: &'a [Row],
    weights: &'a [Row],
}

/// A triangle mesh with the joint matrices and morph weights of one pose.
pub(super) struct PosedMesh<'a> {
    data: &'a MeshData,
    positions: &'a Column,
    influences: SmallVec<InfluenceColumns<'a>, 2>,
    joint_matrices: &'a [[Row; 3]],
    morph_weights: &'a [f32],
}

impl<'a> PosedMesh<'a> {
    /// Reads the pose from `state`. Returns `None` unless `data` is a triangle mesh.
    pub fn new(data: &'a MeshData, state: &'a State) -> Option<Self> {
        let get_rows = |key| state.get_attribute(&key).map_or(&[][..], |attribute| &attribute.uniform_data);
        let find_influence_columns = |[joint_column, weight_column]: [&str; 2]| {
            Some(InfluenceColumns { joints: data.rows::<4>(joint_column)?, weights: data.rows::<4>(weight_column)? })
        };
        Some(Self {
            data,
            positions: data.column(column_name::VERTEX).filter(|_| data.primitive == Primitive::Triangles)?,
            influences: INFLUENCE_COLUMNS.into_iter().filter_map(find_influence_columns).collect(),
            joint_matrices: get_rows(AttributeKey::Joints).as_chunks().0,
            morph_weights: get_rows(AttributeKey::MorphWeights).as_flattened(),
        })
    }

    /// Whether the pose has neither joints nor morph weights.
    pub fn is_rigid(&self) -> bool {
        self.joint_matrices.is_empty() && self.morph_weights.is_empty()
    }

    pub fn get_vertex_indices(&self, triangle: u32) -> [usize; 3] {
        let offsets = [0, 1, 2].map(|corner| 3 * triangle as usize + corner);
        self.data.indices.as_ref().map_or(offsets, |indices| offsets.map(|offset| indices[offset] as usize))
    }

    pub fn get_rest_positions(&self, triangle: u32) -> [Vec3; 3] {
        self.get_vertex_indices(triangle).map(|vertex| self.positions.get_vector(vertex))
    }

    /// Yields each joint that influences `vertex`, with its weight.
    fn iter_influences(&self, vertex: usize) -> impl Iterator<Item = (u32, f32)> {
        self.influences
            .iter()
            .flat_map(move |columns| columns.joints[vertex].iter().zip(columns.weights[vertex]))
            .filter(|&(_, weight)| weight > 0.0)
            .map(|(&joint, weight)| (joint as u32, weight))
    }

    fn get_joint_matrix(&self, joint: u32) -> Affine {
        let rows = self.joint_matrices.get(joint as usize).or(self.joint_matrices.last());
        rows.map_or(Affine::IDENTITY, |&rows| Affine(rows))
    }

    fn compute_skin_matrix(&self, vertex: usize) -> Affine {
        let mut weighted_sum = [[0.0; 4]; 3];
        let mut total_weight = 0.0;
        for (joint, weight) in self.iter_influences(vertex) {
            let rows = self.get_joint_matrix(joint).0;
            for (sum, entry) in weighted_sum.as_flattened_mut().iter_mut().zip(rows.as_flattened()) {
                *sum += weight * entry;
            }
            total_weight += weight;
        }
        if total_weight > 0.0 {
            Affine(weighted_sum.map(|row| row.map(|entry| entry / total_weight)))
        } else {
            Affine::IDENTITY
        }
    }

    /// Yields the offset of `vertex` in `column` for each morph target.
    fn iter_morph_offsets(&self, column: &Column, vertex: usize) -> impl Iterator<Item = Vec3> {
        self.data.morphs.iter().map(move |morph| {
            let offsets = morph.columns.iter().find(|offsets| offsets.name == column.name);
            offsets.map_or(Vec3::zero(), |offsets| offsets.get_vector(vertex))
        })
    }

    fn compute_morphed_value(&self, column: &Column, vertex: usize) -> Vec3 {
        let offsets = self.iter_morph_offsets(column, vertex).zip(self.morph_weights);
        offsets.fold(column.get_vector(vertex), |sum, (offset, &weight)| sum + offset * weight)
    }

    /// Returns the posed position of `vertex`, in the node's space.
    pub fn compute_position(&self, vertex: usize) -> Vec3 {
        self.compute_skin_matrix(vertex).transform_point(self.compute_morphed_value(self.positions, vertex))
    }

    /// Returns the posed normal at a point of `triangle`, in the node's space and not normalised.
    pub fn interpolate_normal(&self, triangle: u32, barycentrics: [f32; 3]) -> Option<Vec3> {
        let normals = self.data.column(column_name::NORMAL)?;
        Some(self.interpolate_attribute(triangle, barycentrics, |vertex| {
            transform_normal(&self.compute_skin_matrix(vertex), self.compute_morphed_value(normals, vertex))
                .unwrap_or(Vec3::zero())
        }))
    }

    /// Returns the texture coordinates at a point of `triangle`, from the default set or else the first.
    pub fn interpolate_texcoord(&self, triangle: u32, barycentrics: [f32; 3]) -> Option<Vec3> {
        let texcoord_columns = self.data.columns.iter().filter(|column| column.name.starts_with(column_name::TEXCOORD));
        let texcoords = texcoord_columns.min_by_key(|column| column.name != column_name::TEXCOORD)?;
        Some(self.interpolate_attribute(triangle, barycentrics, |vertex| self.compute_morphed_value(texcoords, vertex)))
    }

    fn interpolate_attribute(&self, triangle: u32, barycentrics: [f32; 3], get_value: impl Fn(usize) -> Vec3) -> Vec3 {
        let vertices = self.get_vertex_indices(triangle);
        vertices.into_iter().zip(barycentrics).map(|(vertex, weight)| get_value(vertex) * weight).sum()
    }

    /// Builds the patch of `triangles`. The result does not depend on the pose.
    pub fn build_patch(&self, triangles: &[u32]) -> Patch {
        let mut vertices: Vec<usize> =
            triangles.iter().flat_map(|&triangle| self.get_vertex_indices(triangle)).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let mut joints = SmallVec::new();
        let mut max_morph_offsets = vec![0.0_f32; self.data.morphs.len()];
        for &vertex in &vertices {
            let is_unskinned = self.iter_influences(vertex).next().is_none();
            let vertex_joints = self.iter_influences(vertex).map(|(joint, _)| Some(joint));
            for joint in vertex_joints.chain(is_unskinned.then_some(None)) {
                if !joints.contains(&joint) {
                    joints.push(joint);
                }
            }
            let offsets = self.iter_morph_offsets(self.positions, vertex);
            for (max_offset, offset) in max_morph_offsets.iter_mut().zip(offsets) {
                *max_offset = max_offset.max(offset.magnitude());
            }
        }
        let rest_bounds = Bounds::from_points(vertices.iter().map(|&vertex| self.positions.get_vector(vertex)));
        let find_local_index = |vertex| vertices.partition_point(|&other| other < vertex) as u8;
        let triangles = triangles
            .iter()
            .map(|&index| PatchTriangle { index, corners: self.get_vertex_indices(index).map(find_local_index) })
            .collect();
        Patch { vertices, triangles, rest_bounds, joints, max_morph_offsets }
    }

    /// Returns the bounds of `patch` in this pose. A skinned vertex is a convex combination of its positions under each
    /// joint, so it lies within the union of the patch's boxes under those joints.
    pub fn compute_patch_bounds(&self, patch: &Patch) -> Bounds {
        let weighted_offsets = patch.max_morph_offsets.iter().zip(self.morph_weights);
        let margin: f32 = weighted_offsets.map(|(max_offset, weight)| max_offset * weight.abs()).sum();
        let padding = Vec3::new(margin, margin, margin);
        let morphed_bounds = Bounds { min: patch.rest_bounds.min - padding, max: patch.rest_bounds.max + padding };
        let compute_joint_bounds = |joint: &Option<u32>| {
            joint.map_or(morphed_bounds, |joint| morphed_bounds.transform_by(&self.get_joint_matrix(joint)))
        };
        patch.joints.iter().map(compute_joint_bounds).fold(Bounds::EMPTY, Bounds::union)
    }
}

/// Returns the unit normal after `transform`. The cofactor matrix replaces the inverse transpose, because it is also
/// defined for a singular transform.
pub(super) fn transform_normal(transform: &Affine, normal: Vec3) -> Option<Vec3> {
    let Mat3 { x, y, z } = transform.linear().transpose();
    let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose();
    let transformed_normal = cofactors * try_normalize(normal)?;
    try_normalize(if transform.is_mirroring() { -transformed_normal } else { transformed_normal })
}
