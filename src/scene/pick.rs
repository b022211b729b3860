//! Picking: the nearest intersection of a ray with the scene.
//!
//! A ray hits the triangles that a camera would render: posed, billboarded, and without hidden nodes or culled faces.
//! The first ray builds an index of the scene's nodes, which is updated incrementally from then on. The first ray to
//! reach a mesh builds a bounding volume hierarchy of its triangles. A scene that is never picked builds neither.

mod index;
mod mesh_bvh;
mod posed_mesh;
mod ray;

use cgmath::{InnerSpace, SquareMatrix};

pub(super) use self::index::PickIndex;
pub use self::ray::{Hit, Ray};
use super::{LodViewer, NodeId, PassId, Scene};
use crate::math::{Mat4, ToVec3, Vec2, Vec3, try_normalize};

impl Scene {
    /// Returns the nearest hit of `ray` in the subtree of `root`. Shaders, textures and clip planes are ignored.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let render = scene.new_root("render");
    /// let crate_ = scene.node(render).attach(&Mesh::cube(2.0)).set_y(10.0).id();
    ///
    /// let hit = scene.pick(render, Ray::new([0.0, 0.0, 0.0], [0.0, 1.0, 0.0])).unwrap();
    /// assert_eq!((hit.node, hit.distance, hit.normal), (crate_, 9.0, -Vec3::unit_y()));
    /// ```
    ///
    /// # Panics
    /// If `root` was removed.
    #[track_caller]
    pub fn pick(&mut self, root: NodeId, ray: Ray) -> Option<Hit> {
        let mut nearest_hit = None;
        self.visit_hits(root, ray, &mut |hit| nearest_hit.insert(hit).distance);
        nearest_hit
    }

    /// Like [`pick`](Self::pick), but returns the nearest hit on every mesh that `ray` crosses, from the nearest.
    ///
    /// # Panics
    /// If `root` was removed.
    #[track_caller]
    pub fn pick_all(&mut self, root: NodeId, ray: Ray) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.visit_hits(root, ray, &mut |hit| {
            hits.push(hit);
            ray.length
        });
        hits.sort_by(|left, right| left.distance.total_cmp(&right.distance));
        hits
    }

    /// Calls `visit` with hits in any order. It returns the distance beyond which it needs no more.
    #[track_caller]
    fn visit_hits(&mut self, root: NodeId, ray: Ray, visit: &mut dyn FnMut(Hit) -> f32) {
        super::unwrap_or_panic(self.validate_node(root));
        let Some(direction) = ray.compute_unit_direction() else {
            return;
        };
        let mut index = self.change_log.pick_index.take().unwrap_or_else(|| Box::new(PickIndex::from_scene(self)));
        index.cast_ray(self, root, &Ray { direction, ..ray }, visit);
        self.change_log.pick_index = Some(index);
    }

    /// Returns the view ray of `pass` through `pixel`, from the near plane to the far plane and with the camera's mask.
    /// `pixel` is measured from the top left of an image of `size` pixels.
    ///
    /// Returns `None` outside the pass's viewport, or if the pass or its camera was removed.
    pub fn ray_through(&self, pass: PassId, pixel: impl Into<Vec2>, size: [u32; 2]) -> Option<Ray> {
        let pass = self.pass(pass)?;
        let pixel = pixel.into();
        let camera = self.try_get(pass.camera).ok()?.get_camera()?;
        let [left, bottom, width, height] = pass.viewport.to_pixels(size).map(f64::from);
        let x = 2.0 * (f64::from(pixel.x) - left) / width - 1.0;
        let y = 2.0 * (f64::from(size[1]) - f64::from(pixel.y) - bottom) / height - 1.0;
        if !(x.abs() <= 1.0 && y.abs() <= 1.0) {
            return None;
        }
        let clip_to_view = camera.lens.matrix((width / height) as f32).cast::<f64>()?.invert()?;
        // The far plane may be at infinity, so the direction comes from the midpoint in clip space.
        let [near, midpoint, far] = [-1.0, 0.0, 1.0].map(|z| clip_to_view * cgmath::vec4(x, y, z, 1.0));
        let camera_transform = self.get_view_transform(pass.camera).rounded();
        let near_point = near.truncate() / near.w;
        let get_offset_to = |view_point: cgmath::Vector4<f64>| {
            Some(camera_transform.transform_vector((view_point.truncate() / view_point.w - near_point).cast()?))
        };
        let length =
            get_offset_to(far).map(Vec3::magnitude).filter(|length| far.w * near.w > 0.0 && length.is_finite());
        let ray =
            Ray::new(camera_transform.transform_point(near_point.cast()?), try_normalize(get_offset_to(midpoint)?)?);
        Some(Ray {
            length: length.unwrap_or(f32::INFINITY),
            mask: camera.mask,
            camera_transform: Some(camera_transform),
            viewer: LodViewer::from_camera(self, pass.camera, [width as u32, height as u32]),
            ..ray
        })
    }

    /// Returns the matrix from world space to the clip space of `pass`, for an image of `size` pixels. Use it to align
    /// custom rendering with the scene. Returns `None` if the pass or its camera was removed.
    pub fn world_to_clip(&self, pass: PassId, size: [u32; 2]) -> Option<Mat4> {
        let pass = self.pass(pass)?;
        let lens = self.try_get(pass.camera).ok()?.get_camera()?.lens;
        let [_, _, width, height] = pass.viewport.to_pixels(size).map(|pixels| pixels.max(1) as f32);
        Some(lens.matrix(width / height) * Mat4::from(self.get_view_transform(pass.camera).inverse()?.rounded()))
    }

    /// Returns the pixel to which `pass` projects the world-space `point`, which may be outside the image. This is the
    /// inverse of [`ray_through`](Self::ray_through). Returns `None` for a point behind a perspective camera.
    pub fn project(&self, pass: PassId, point: impl ToVec3, size: [u32; 2]) -> Option<Vec2> {
        let clip_position = self.world_to_clip(pass, size)? * point.to_vec3().extend(1.0);
        let [left, bottom, width, height] = self.pass(pass)?.viewport.to_pixels(size).map(|pixels| pixels as f32);
        let [x, y] = [clip_position.x, clip_position.y].map(|coordinate| 0.5 * coordinate / clip_position.w + 0.5);
        (clip_position.w > 0.0).then(|| Vec2::new(left + x * width, size[1] as f32 - bottom - y * height))
    }
}
