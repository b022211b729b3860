//! Lenses that follow another: shared lenses, and the cameras of planar reflections.

use cgmath::{InnerSpace, Matrix, SquareMatrix};
use smallvec::SmallVec;

use crate::math::{Lens, Mat3, Mat4, PreciseAffine, Projection, Transform, Vec4, round_vector, try_normalize};
use crate::scene::{Camera, Compass, CompassProperties, NodeId, NodeMut, Pass, PassId, Scene, Target, unwrap_or_panic};

/// The near plane of a reflection is this fraction of the camera's distance beyond the mirror, which is thereby clipped.
const NEAR_PLANE_BIAS: f32 = 1e-4;

/// The parts that [`Scene::add_reflection`] creates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// A child of the mirror. Its transform, lens and near plane are overwritten in each frame; its mask and states are
    /// not. Project the target's texture from it.
    pub camera: NodeId,
    /// The pass that draws the reflection.
    pub pass: PassId,
}

impl Scene {
    /// Adds a pass that draws the view of `viewer_pass`, reflected in the plane of `mirror`, to `target`. The plane is
    /// that of [`set_plane`](NodeMut::set_plane), or else the node's z = 0, facing +Z like [`Mesh::plane`].
    ///
    /// Whatever is behind the plane is clipped, under any shader. On the plane, a point has the same position in the
    /// target as in the viewer's viewport.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Mirror");
    /// let floor = app.scene.node(app.render).attach(&Mesh::plane(10.0, 10.0, 1)).set_z(-1.0).id();
    /// let target = Target::new(TargetSize::Window(1.0));
    /// let reflection = app.scene.add_reflection(app.pass, floor, &target);
    /// app.scene.node(floor).project_texture(&TextureStage::DEFAULT, target.texture(), reflection.camera);
    /// app.render_frame()?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If `mirror` was removed.
    ///
    /// [`Mesh::plane`]: crate::asset::Mesh::plane
    #[track_caller]
    pub fn add_reflection(&mut self, viewer_pass: PassId, mirror: NodeId, target: &Target) -> Reflection {
        let viewer = self.pass(viewer_pass);
        let root = viewer.and_then(|pass| pass.root);
        let sort = viewer.map_or(0, |pass| pass.sort);
        let viewer_camera = viewer.and_then(|pass| self.try_get(pass.camera).ok()?.get_camera().cloned());
        let camera = Camera { ignores_scale: false, ..viewer_camera.unwrap_or_default() };
        let camera = (self.node(mirror).attach(camera))
            .set_name("reflection camera")
            .set_compass(Compass::new(None, CompassProperties::ALL))
            .id();
        self.edit_node_effects(camera, |effects| effects.reflected_pass = Some(viewer_pass));
        let pass = self.add_pass(Pass { root, sort, ..Pass::new(camera).with_target(target) });
        Reflection { camera, pass }
    }

    /// Moves the reflection camera `id` to the mirror image of its viewer. Returns `None` if either is unusable.
    pub(super) fn update_reflection_camera(&mut self, id: NodeId, window_size: [u32; 2]) -> Option<()> {
        let viewer_pass = self.pass(self.nodes[id].effects()?.reflected_pass?)?;
        let viewer = self.try_get(viewer_pass.camera).ok()?;
        let viewer_lens = viewer.get_camera()?.lens;
        let projection = viewer_lens.matrix(viewer_pass.compute_aspect_ratio(window_size)?);
        let viewer_to_world = self.get_view_transform(viewer.id());
        let clear_color = viewer_pass.clear_color;

        let mirror = self.get_parent(id)?;
        let local_plane = self.get(mirror).get_plane().unwrap_or(Vec4::unit_z());
        let mirror_to_world = self.get_net_transform(mirror);
        let local_point = local_plane.truncate() * (-local_plane.w / local_plane.truncate().magnitude2());
        let normal = try_normalize(mirror_to_world.linear().invert()?.transpose() * local_plane.truncate())?;
        let offset = viewer_to_world.origin() - mirror_to_world.transform_point(local_point.map(f64::from));
        let distance = round_vector(offset).dot(normal);

        let reflection =
            Mat3::identity() - Mat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z) * 2.0;
        let origin = viewer_to_world.origin() - (normal * (2.0 * distance)).map(f64::from);
        let view_to_world = PreciseAffine::new(reflection * viewer_to_world.linear(), origin).rounded();
        let transform = Transform::from_matrix(Mat4::from(view_to_world));
        let near_plane = (view_to_world.linear().transpose() * normal).extend(-distance * (1.0 + NEAR_PLANE_BIAS));

        if *self.transforms.get_local(id) != transform {
            self.edit_local_transform(id, |local_transform| *local_transform = transform);
        }
        let camera = self.nodes[id].extras_mut().camera.as_mut()?;
        camera.lens = Lens { projection: Projection::Matrix(projection), ..viewer_lens };
        camera.near_plane = Some(near_plane);
        for pass in self.passes.values_mut().map(|entry| &mut entry.pass).filter(|pass| pass.camera == id) {
            pass.clear_color = clear_color.or(pass.clear_color);
        }
        Some(())
    }
}

impl NodeMut<'_> {
    /// Gives this camera or light the lens of `other`, and keeps the two equal: from now on, an edit of the lens through
    /// any node that shares it applies to all. A copy of such a node shares it too.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Split screen");
    /// let second = app.scene.node(app.render).attach(Camera::default()).share_lens(app.camera).id();
    /// app.scene.node(app.camera).set_lens(Lens::perspective(70.0));
    /// assert_eq!(app.scene.get(second).get_lens(), Some(Lens::perspective(70.0)));
    /// ```
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn share_lens(&mut self, other: NodeId) -> &mut Self {
        let other_node = unwrap_or_panic(self.scene.try_get(other));
        let lens = other_node.get_lens().unwrap_or_default();
        let group = other_node.get_effects().and_then(|effects| effects.lens_group);
        let group = Some(group.unwrap_or_else(|| self.scene.allocate_serial()));
        self.scene.node(other).edit_effects(|effects| effects.lens_group = group);
        self.edit_effects(|effects| effects.lens_group = group).set_lens(lens)
    }

    /// Reverts [`share_lens`](Self::share_lens) for this node, which keeps a copy of the lens.
    pub fn unshare_lens(&mut self) -> &mut Self {
        self.edit_effects(|effects| effects.lens_group = None)
    }

    /// Copies the node's lens to the nodes that share it.
    pub(in crate::scene) fn propagate_lens(&mut self) -> &mut Self {
        let group = self.get().get_effects().and_then(|effects| effects.lens_group);
        let Some((group, lens)) = group.zip(self.get().get_lens()) else { return self };
        let members: SmallVec<NodeId, 8> = self.scene.effect_registry.lens_groups[&group].iter().copied().collect();
        for id in members {
            let extras = self.scene.nodes[id].extras_mut();
            match (&mut extras.light, &mut extras.camera) {
                (Some(light), _) => light.lens = lens,
                (None, Some(camera)) => camera.lens = lens,
                (None, None) => {}
            }
        }
        self
    }
}
