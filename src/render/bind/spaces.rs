//! The matrices between coordinate spaces.
//!
//! They are composed in double precision: the inverse of a projection is ill-conditioned, and a camera may be far from
//! the origin.

use cgmath::{Matrix4, SquareMatrix};

use super::context::{BindContext, BindResult, create_bind_error};
use crate::math::{Mat3, Mat4, PreciseAffine, VIEW_TO_API_VIEW, widen_matrix};
use crate::scene::NodeId;
use crate::shader::{Space, SpaceKind};

pub(super) const fn get_node_space(id: NodeId) -> Space<NodeId> {
    Space::Node(id, SpaceKind::Local)
}

/// A coordinate space, as a node's local space and a further transform.
struct ResolvedSpace {
    local_to_world: PreciseAffine,
    /// `None` if the space is the local one.
    local_to_space: Option<Mat4>,
}

impl BindContext<'_> {
    /// The matrix from `source` to `destination`. A singular matrix has the identity as its inverse.
    pub(super) fn compute_transform(&self, source: Space<NodeId>, destination: Space<NodeId>) -> BindResult<Mat4> {
        let source = self.resolve_space(source)?;
        let destination = self.resolve_space(destination)?;
        let invert = |matrix: Matrix4<f64>| matrix.invert().unwrap_or_else(Matrix4::identity);

        let mut matrix = source.local_to_world.to_matrix();
        if source.local_to_world == destination.local_to_world {
            matrix = Matrix4::identity();
        } else if destination.local_to_world != PreciseAffine::IDENTITY {
            matrix = invert(destination.local_to_world.to_matrix()) * matrix;
        }
        if let Some(local_to_source) = source.local_to_space {
            matrix = matrix * invert(widen_matrix(local_to_source));
        }
        if let Some(local_to_destination) = destination.local_to_space {
            matrix = widen_matrix(local_to_destination) * matrix;
        }
        Ok(Into::<[[f64; 4]; 4]>::into(matrix).map(|column| column.map(|entry| entry as f32)).into())
    }

    fn resolve_space(&self, space: Space<NodeId>) -> BindResult<ResolvedSpace> {
        let (local_to_world, kind) = match space {
            Space::Model => (self.model_to_world, SpaceKind::Local),
            Space::World => (PreciseAffine::IDENTITY, SpaceKind::Local),
            Space::CameraRelative => {
                (PreciseAffine::new(Mat3::identity(), self.view.get_relative_origin().map(f64::from)), SpaceKind::Local)
            }
            Space::Camera(kind) => (self.view.view_to_world, kind),
            Space::Node(id, kind) => (self.scene.get_view_transform(self.get_node(id)?.id()), kind),
        };
        let local_to_space = match (kind, space) {
            (SpaceKind::Local, _) => None,
            (SpaceKind::Api, _) => Some(VIEW_TO_API_VIEW),
            (SpaceKind::Clip, Space::Node(id, _)) => {
                let node = self.scene.get(id);
                let Some(lens) = node.get_lens() else {
                    let path = node.get_path();
                    return Err(create_bind_error(format!(
                        "`{path}` has no clip space: it is neither a camera nor a light"
                    )));
                };
                Some(lens.matrix(self.scene.get_aspect_ratio(id)))
            }
            (SpaceKind::Clip, _) => Some(self.view.compute_clipping_projection()),
        };
        Ok(ResolvedSpace { local_to_world, local_to_space })
    }
}
