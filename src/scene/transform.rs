//! The setters and getters of a node's transform, in its parent's space or in that of a reference node.

use cgmath::{InnerSpace, Zero};

use super::{NodeId, NodeMut, NodeRef, Scene, unwrap_or_panic};
use crate::diagnostic::Result;
use crate::math::{Affine, Mat4, PreciseAffine, Quat, ToScale, ToVec3, Transform, Vec3, compute_look_rotation};

/// Defines the setter and the getter of each scalar component of a transform.
macro_rules! define_component_accessors {
    ($($setter:ident, $getter:ident: $set_vector:ident($get_vector:ident.$axis:ident), $description:literal;)*) => {
        impl NodeMut<'_> {$(
            #[doc = concat!("Sets the ", $description, ".")]
            #[inline]
            pub fn $setter(&mut self, value: f32) -> &mut Self {
                let mut vector = self.get().$get_vector();
                vector.$axis = value;
                self.$set_vector(vector)
            }
        )*}

        impl NodeRef<'_> {$(
            #[doc = concat!("The ", $description, ".")]
            pub fn $getter(&self) -> f32 {
                self.$get_vector().$axis
            }
        )*}
    };
}

define_component_accessors! {
    set_x, get_x: set_pos(get_pos.x), "position along X, to the right";
    set_y, get_y: set_pos(get_pos.y), "position along Y, forward";
    set_z, get_z: set_pos(get_pos.z), "position along Z, up";
    set_h, get_h: set_hpr(get_hpr.x), "heading: degrees anticlockwise about Z";
    set_p, get_p: set_hpr(get_hpr.y), "pitch: degrees about X, upwards";
    set_r, get_r: set_hpr(get_hpr.z), "roll: degrees about Y, to the right";
    set_sx, get_sx: set_scale(get_scale.x), "scale along X";
    set_sy, get_sy: set_scale(get_scale.y), "scale along Y";
    set_sz, get_sz: set_scale(get_scale.z), "scale along Z";
}

impl Scene {
    /// Returns the transform from the space of `source`, where `None` is world space, to the space in which the local
    /// transform of `id` applies: its parent's, as modified by its compass.
    pub(super) fn get_transform_to_parent_space(&self, source: Option<NodeId>, id: NodeId) -> PreciseAffine {
        let parent = self.get_parent(id);
        if !self.transforms.has_compass(id) {
            return self.get_relative_transform(source, parent);
        }
        let inherited_transform = self.transforms.apply_compass(id, self.get_relative_transform(parent, None));
        inherited_transform.inverse().unwrap_or(PreciseAffine::IDENTITY) * self.get_relative_transform(source, None)
    }
}

impl NodeMut<'_> {
    /// Makes this cursor take positions, rotations and scales in the space of `other` rather than of the parent.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let ship = scene.new_root("ship");
    /// scene.node(ship).set_h(90.0).relative_to(ship).set_y(5.0); // five units ahead
    /// assert!((scene.get(ship).get_x() + 5.0).abs() < 1e-5);
    /// ```
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn relative_to(&mut self, other: NodeId) -> &mut Self {
        unwrap_or_panic(self.try_relative_to(other))
    }

    /// Like [`relative_to`](Self::relative_to).
    ///
    /// # Errors
    /// If `other` was removed.
    pub fn try_relative_to(&mut self, other: NodeId) -> Result<&mut Self> {
        self.scene.validate_node(other)?;
        self.reference_node = Some(other);
        Ok(self)
    }

    #[inline(always)]
    fn edit_local_transform(&mut self, edit: impl FnOnce(&mut Transform)) -> &mut Self {
        self.scene.edit_local_transform(self.id, edit);
        self
    }

    #[inline]
    pub(super) fn set_local_transform(&mut self, new_transform: Transform) -> &mut Self {
        self.edit_local_transform(|local_transform| *local_transform = new_transform)
    }

    /// Returns the transform from the reference node's space to the parent's, or `None` if they are the same space.
    #[inline]
    fn get_reference_to_parent(&self) -> Option<Affine> {
        let reference_node = self.reference_node?;
        let parent = self.scene.get_parent(self.id);
        (parent != Some(reference_node) || self.scene.transforms.has_compass(self.id))
            .then(|| self.scene.get_transform_to_parent_space(Some(reference_node), self.id).rounded())
    }

    /// Applies `edit` to the transform in the reference node's space, and returns the result in the parent's space.
    #[inline]
    fn compute_edited_transform(&self, edit: impl FnOnce(Transform) -> Transform) -> Transform {
        match self.get_reference_to_parent() {
            Some(to_parent) => (to_parent * edit(self.get().get_transform()).to_affine()).into(),
            None => edit(*self.scene.transforms.get_local(self.id)),
        }
    }

    /// Sets the position.
    #[inline(always)]
    pub fn set_pos(&mut self, pos: impl ToVec3) -> &mut Self {
        let pos = pos.to_vec3();
        let pos = if self.reference_node.is_none() { pos } else { self.convert_point_to_parent(pos) };
        self.edit_local_transform(|local_transform| local_transform.pos = pos)
    }

    // Out of line, so that the setter is small enough to be inlined into the caller's loop.
    #[inline(never)]
    fn convert_point_to_parent(&self, point: Vec3) -> Vec3 {
        self.get_reference_to_parent().map_or(point, |to_parent| to_parent.transform_point(point))
    }

    /// Sets heading, pitch and roll.
    #[inline]
    pub fn set_hpr(&mut self, hpr: impl ToVec3) -> &mut Self {
        let hpr = hpr.to_vec3();
        let hpr = if self.reference_node.is_none() {
            hpr
        } else {
            self.compute_edited_transform(|transform| transform.with_hpr(hpr)).hpr()
        };
        self.edit_local_transform(|local_transform| local_transform.set_hpr(hpr))
    }

    /// Sets the rotation from a quaternion.
    #[inline(always)]
    pub fn set_quat(&mut self, quat: impl Into<Quat>) -> &mut Self {
        let quat = quat.into();
        let quat = if self.reference_node.is_none() { quat } else { self.convert_quat_to_parent(quat) };
        self.edit_local_transform(|local_transform| local_transform.set_quat(quat))
    }

    // Out of line, so that the setter is small enough to be inlined into the caller's loop.
    #[inline(never)]
    fn convert_quat_to_parent(&self, quat: Quat) -> Quat {
        self.compute_edited_transform(|transform| transform.with_quat(quat)).quat()
    }

    /// Sets the scale, from one uniform factor or one for each axis.
    pub fn set_scale(&mut self, scale: impl ToScale) -> &mut Self {
        let scale = self.compute_edited_transform(|transform| transform.with_scale(scale)).scale;
        self.edit_local_transform(|local_transform| local_transform.scale = scale)
    }

    /// Sets the position and the rotation.
    pub fn set_pos_hpr(&mut self, pos: impl ToVec3, hpr: impl ToVec3) -> &mut Self {
        let new_transform = self.compute_edited_transform(|transform| transform.with_pos(pos).with_hpr(hpr));
        self.edit_local_transform(|local_transform| {
            *local_transform = local_transform.with_pos(new_transform.pos).with_hpr(new_transform.hpr())
        })
    }

    /// Sets the whole transform from a position, a rotation and a scale.
    pub fn set_pos_hpr_scale(&mut self, pos: impl ToVec3, hpr: impl ToVec3, scale: impl ToScale) -> &mut Self {
        self.set_transform(Transform::IDENTITY.with_pos(pos).with_hpr(hpr).with_scale(scale))
    }

    /// Sets the whole transform.
    pub fn set_transform(&mut self, transform: Transform) -> &mut Self {
        self.set_local_transform(self.compute_edited_transform(|_| transform))
    }

    /// Sets the whole transform from a matrix, whose last row is ignored.
    pub fn set_mat(&mut self, matrix: impl Into<Mat4>) -> &mut Self {
        self.set_transform(Transform::from_matrix(matrix.into()))
    }

    /// Resets the local transform to the identity.
    pub fn clear_transform(&mut self) -> &mut Self {
        self.set_local_transform(Transform::IDENTITY)
    }

    /// Rotates the node so that +Y points at `point`, with +Z as close as possible to the parent's +Z.
    pub fn look_at(&mut self, point: impl ToVec3) -> &mut Self {
        self.look_at_with_up(point, Vec3::unit_z())
    }

    /// Rotates the node so that +Y points at `point`, with +Z as close as possible to `up` in the parent's space.
    pub fn look_at_with_up(&mut self, point: impl ToVec3, up: impl ToVec3) -> &mut Self {
        let point = self.convert_point_to_parent(point.to_vec3());
        let quat = compute_look_rotation(point - self.scene.transforms.get_local(self.id).pos, up.to_vec3()).into();
        self.edit_local_transform(|local_transform| local_transform.set_quat(quat))
    }

    /// Rotates the node so that +Y points at the origin of `other`.
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn look_at_node(&mut self, other: NodeId) -> &mut Self {
        self.scene.node(self.id).relative_to(other).look_at(Vec3::zero());
        self
    }
}

impl NodeRef<'_> {
    /// Returns a view whose positions, rotations, scales and bounds are in the space of `other`, not of the parent.
    ///
    /// # Panics
    /// If `other` was removed.
    #[must_use]
    #[track_caller]
    pub fn relative_to(self, other: NodeId) -> Self {
        unwrap_or_panic(self.try_relative_to(other))
    }

    /// Like [`relative_to`](Self::relative_to).
    ///
    /// # Errors
    /// If `other` was removed.
    pub fn try_relative_to(self, other: NodeId) -> Result<Self> {
        self.scene.validate_node(other)?;
        Ok(Self { reference_node: Some(other), ..self })
    }

    /// Returns the transform from the node's space to the reference node's.
    pub(super) fn get_node_to_reference(self) -> Affine {
        match self.reference_node {
            Some(reference_node) => self.scene.get_relative_transform(Some(self.id), Some(reference_node)).rounded(),
            None => self.scene.transforms.get_local(self.id).to_affine(),
        }
    }

    /// The whole transform.
    #[inline]
    pub fn get_transform(&self) -> Transform {
        if self.reference_node.is_none()
            || (self.reference_node == self.get_parent() && !self.scene.transforms.has_compass(self.id))
        {
            *self.scene.transforms.get_local(self.id)
        } else {
            self.get_node_to_reference().into()
        }
    }

    /// The whole transform as a matrix.
    pub fn get_mat(&self) -> Mat4 {
        self.get_node_to_reference().into()
    }

    /// The position.
    #[inline]
    pub fn get_pos(&self) -> Vec3 {
        if self.reference_node.is_none() {
            self.scene.transforms.get_local(self.id).pos
        } else {
            self.get_node_to_reference().origin()
        }
    }

    /// Heading, pitch and roll.
    #[inline]
    pub fn get_hpr(&self) -> Vec3 {
        if self.reference_node.is_none() {
            self.scene.transforms.get_local(self.id).hpr()
        } else {
            self.get_transform().hpr()
        }
    }

    /// The rotation as a quaternion.
    pub fn get_quat(&self) -> Quat {
        self.get_transform().quat()
    }

    /// The scale.
    pub fn get_scale(&self) -> Vec3 {
        self.get_transform().scale
    }

    /// The matrix from the node's space to world space.
    pub fn get_net_mat(&self) -> Mat4 {
        self.scene.get_net_transform(self.id).rounded().into()
    }

    /// The position in world space.
    #[inline]
    pub fn get_net_pos(&self) -> Vec3 {
        self.scene.get_net_transform(self.id).rounded().origin()
    }

    /// The distance from the origin of `other` to that of this node, in the space of `other`.
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn get_distance(&self, other: NodeId) -> f32 {
        self.relative_to(other).get_pos().magnitude()
    }

    /// Transforms `point` from the space of `other` to this node's space.
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn get_relative_point(&self, other: NodeId, point: impl ToVec3) -> Vec3 {
        self.scene.get(other).relative_to(self.id).get_node_to_reference().transform_point(point.to_vec3())
    }

    /// Transforms the direction `vector` from the space of `other` to this node's space.
    ///
    /// # Panics
    /// If `other` was removed.
    #[track_caller]
    pub fn get_relative_vector(&self, other: NodeId, vector: impl ToVec3) -> Vec3 {
        self.scene.get(other).relative_to(self.id).get_node_to_reference().transform_vector(vector.to_vec3())
    }
}
