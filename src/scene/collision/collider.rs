//! Collision solids as plain data. Model readers create them whether or not the feature `collision` is enabled.

use crate::asset::Mesh;
use crate::math::{ToScale, ToVec3, Vec3};

/// The geometry of a [`Solid`], in the space of its node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// The points within `radius` of `center`.
    Sphere {
        /// The centre.
        center: Vec3,
        /// The radius.
        radius: f32,
    },
    /// The points farther than `radius` from `center`. It keeps other solids inside.
    InvertedSphere {
        /// The centre of the cavity.
        center: Vec3,
        /// The radius of the cavity.
        radius: f32,
    },
    /// The points within `radius` of a segment.
    Capsule {
        /// The centre of one cap.
        start: Vec3,
        /// The centre of the other cap.
        end: Vec3,
        /// The radius.
        radius: f32,
    },
    /// A box that is aligned with the node's axes.
    Box {
        /// The centre.
        center: Vec3,
        /// Half the length of each side.
        half_size: Vec3,
    },
    /// The half-space behind a plane.
    Plane {
        /// A point on the plane.
        point: Vec3,
        /// The direction out of the solid. It need not be normalised.
        normal: Vec3,
    },
    /// The triangles of a mesh, without skinning or morphs. It is a surface, and has no interior.
    Mesh(Mesh),
    /// A half-line. It hits other solids, but nothing hits it.
    Ray {
        /// The start point.
        origin: Vec3,
        /// The direction, which need not be normalised.
        direction: Vec3,
    },
    /// A line that is infinite in both directions. It hits other solids, but nothing hits it.
    Line {
        /// A point on the line.
        origin: Vec3,
        /// The direction, which need not be normalised.
        direction: Vec3,
    },
    /// A line segment. It hits other solids, but nothing hits it.
    Segment {
        /// The start point.
        start: Vec3,
        /// The end point.
        end: Vec3,
    },
}

impl Shape {
    /// Creates a [`Sphere`](Self::Sphere).
    pub fn sphere(center: impl ToVec3, radius: f32) -> Self {
        Self::Sphere { center: center.to_vec3(), radius }
    }

    /// Creates an [`InvertedSphere`](Self::InvertedSphere).
    pub fn inverted_sphere(center: impl ToVec3, radius: f32) -> Self {
        Self::InvertedSphere { center: center.to_vec3(), radius }
    }

    /// Creates a [`Capsule`](Self::Capsule).
    pub fn capsule(start: impl ToVec3, end: impl ToVec3, radius: f32) -> Self {
        Self::Capsule { start: start.to_vec3(), end: end.to_vec3(), radius }
    }

    /// Creates a [`Box`](Self::Box) whose sides have the lengths `size`.
    pub fn cuboid(center: impl ToVec3, size: impl ToScale) -> Self {
        Self::Box { center: center.to_vec3(), half_size: size.to_scale() * 0.5 }
    }

    /// Creates a [`Plane`](Self::Plane).
    pub fn plane(point: impl ToVec3, normal: impl ToVec3) -> Self {
        Self::Plane { point: point.to_vec3(), normal: normal.to_vec3() }
    }

    /// Creates a [`Ray`](Self::Ray).
    pub fn ray(origin: impl ToVec3, direction: impl ToVec3) -> Self {
        Self::Ray { origin: origin.to_vec3(), direction: direction.to_vec3() }
    }

    /// Creates a [`Line`](Self::Line).
    pub fn line(origin: impl ToVec3, direction: impl ToVec3) -> Self {
        Self::Line { origin: origin.to_vec3(), direction: direction.to_vec3() }
    }

    /// Creates a [`Segment`](Self::Segment).
    pub fn segment(start: impl ToVec3, end: impl ToVec3) -> Self {
        Self::Segment { start: start.to_vec3(), end: end.to_vec3() }
    }
}

/// One shape of a [`Collider`].
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    /// The geometry.
    pub shape: Shape,
    /// Whether the solid blocks movement. An intangible one is a trigger: it is only reported.
    pub is_tangible: bool,
    /// Replaces the surface normal in reported contacts, for example so that a ramp counts as level.
    pub effective_normal: Option<Vec3>,
}

impl From<Shape> for Solid {
    fn from(shape: Shape) -> Self {
        Self { shape, is_tangible: true, effective_normal: None }
    }
}

/// The collision solids of a node, like Panda3D's `CollisionNode`. They are not drawn, and hiding the node does not
/// disable them.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let goal = Collider::new(Shape::sphere([0.0, 0.0, 1.0], 2.0)).with_into_mask(0b10).intangible();
/// let goal = scene.node(render).attach(goal).set_name("goal").id();
/// assert_eq!(scene.get(goal).get_collider().unwrap().into_mask, 0b10);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    /// The solids.
    pub solids: Vec<Solid>,
    /// The collider hits those whose `into_mask` shares a bit with this mask.
    pub from_mask: u32,
    /// The collider is hit by colliders and queries whose mask shares a bit with this one.
    pub into_mask: u32,
}

impl Default for Collider {
    fn default() -> Self {
        Self { solids: Vec::new(), from_mask: u32::MAX, into_mask: u32::MAX }
    }
}

impl Collider {
    /// Creates a collider with one solid, and all mask bits set.
    pub fn new(solid: impl Into<Solid>) -> Self {
        Self::default().with_solid(solid)
    }

    /// Returns the collider with `solid` appended.
    #[must_use]
    pub fn with_solid(mut self, solid: impl Into<Solid>) -> Self {
        self.solids.push(solid.into());
        self
    }

    /// Returns the collider with `from_mask` replaced.
    #[must_use]
    pub fn with_from_mask(self, from_mask: u32) -> Self {
        Self { from_mask, ..self }
    }

    /// Returns the collider with `into_mask` replaced.
    #[must_use]
    pub fn with_into_mask(self, into_mask: u32) -> Self {
        Self { into_mask, ..self }
    }

    /// Returns the collider with all its solids made intangible.
    #[must_use]
    pub fn intangible(mut self) -> Self {
        for solid in &mut self.solids {
            solid.is_tangible = false;
        }
        self
    }
}

impl From<Shape> for Collider {
    fn from(shape: Shape) -> Self {
        Self::new(shape)
    }
}
