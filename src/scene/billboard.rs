//! Computes the net transforms of billboards, which depend on the camera that renders them.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{Billboard, NodeId, Scene};
use crate::math::{Affine, DVec3, Mat3, PreciseAffine, Vec3, compute_look_rotation, round_vector};

/// A camera's position and rotation in the space of a billboard's parent.
#[derive(Clone, Copy, Debug)]
struct CameraPose {
    position: DVec3,
    rotation: Mat3,
}

/// The coordinate frame of a billboard's parent.
#[derive(Clone, Copy, Debug)]
struct ParentFrame {
    net_transform: PreciseAffine,
    /// `None` if `net_transform` is singular.
    camera_pose: Option<CameraPose>,
}

impl ParentFrame {
    fn new(net_transform: PreciseAffine, camera_transform: &PreciseAffine) -> Self {
        let camera_pose = net_transform.inverse().map(|world_to_parent| {
            let camera_to_parent = world_to_parent * *camera_transform;
            let axes = camera_to_parent.linear();
            CameraPose { position: camera_to_parent.origin(), rotation: compute_look_rotation(axes.y, axes.z) }
        });
        Self { net_transform, camera_pose }
    }

    /// Returns the net transform of a billboard child of this frame.
    #[inline]
    fn compute_child_transform(&self, local_transform: Affine, billboard: Billboard) -> PreciseAffine {
        let Some(camera_pose) = self.camera_pose else { return self.net_transform * local_transform };
        let view_direction = round_vector(local_transform.origin().map(f64::from) - camera_pose.position);
        let rotation = match billboard {
            Billboard::Axis => {
                compute_look_rotation(Vec3::new(view_direction.x, view_direction.y, 0.0), Vec3::unit_z())
            }
            Billboard::PointEye => camera_pose.rotation,
            Billboard::PointWorld => compute_look_rotation(view_direction, Vec3::unit_z()),
        };
        self.net_transform * Affine::new(rotation * local_transform.linear(), local_transform.origin())
    }
}

/// The camera that billboards face.
#[derive(Debug)]
pub(crate) struct BillboardCamera {
    transform: PreciseAffine,
    /// The parent frame of the previous billboard, which its siblings reuse.
    cached_frame: Cell<ParentFrame>,
}

impl BillboardCamera {
    /// `transform` is the camera's net transform.
    pub fn new(transform: PreciseAffine) -> Self {
        Self { transform, cached_frame: ParentFrame::new(PreciseAffine::IDENTITY, &transform).into() }
    }

    pub fn transform(&self) -> &PreciseAffine {
        &self.transform
    }

    /// Returns the net transform of `id` for this camera. `topmost_billboard` is `id` or one of its ancestors.
    #[inline]
    pub fn compute_net_transform(&self, scene: &Scene, id: NodeId, topmost_billboard: NodeId) -> PreciseAffine {
        let billboard_transform = self.compose_node_transform(
            scene.get_relative_transform(scene.get_parent(topmost_billboard), None),
            scene,
            topmost_billboard,
        );
        if id == topmost_billboard {
            return billboard_transform;
        }
        let path: SmallVec<NodeId, 8> = scene.iter_ancestors(id).take_while(|&id| id != topmost_billboard).collect();
        path.into_iter()
            .rfold(billboard_transform, |parent_transform, id| self.compose_node_transform(parent_transform, scene, id))
    }

    #[inline]
    fn compose_node_transform(&self, parent_transform: PreciseAffine, scene: &Scene, id: NodeId) -> PreciseAffine {
        let transforms = &scene.transforms;
        let parent_transform =
            if transforms.has_compass(id) { transforms.apply_compass(id, parent_transform) } else { parent_transform };
        let local_transform = transforms.get_local(id).to_affine();
        let Some(billboard) = scene.nodes[id].billboard else { return parent_transform * local_transform };
        if self.cached_frame.get().net_transform != parent_transform {
            self.cached_frame.set(ParentFrame::new(parent_transform, &self.transform));
        }
        self.cached_frame.get().compute_child_transform(local_transform, billboard)
    }
}
