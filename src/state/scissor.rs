//! The values of the scissor attributes.

use std::sync::Arc;

use crate::math::Vec3;

/// The left, right, bottom and top edges of a rectangle within the viewport, in fractions of its size. They are stored
/// as `f32` bit patterns, so that they can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScissorRect([u32; 4]);

impl ScissorRect {
    /// Clamps the edges to the viewport. A rectangle whose edges are in the wrong order is empty.
    pub fn new(edges: [f32; 4]) -> Self {
        let [left, right, bottom, top] = edges.map(|edge| if edge > 0.0 { edge.min(1.0) } else { 0.0 });
        Self([left, right.max(left), bottom, top.max(bottom)].map(f32::to_bits))
    }

    pub fn edges(self) -> [f32; 4] {
        self.0.map(f32::from_bits)
    }

    pub fn intersect(self, other: Self) -> Self {
        let [first, second] = [self.edges(), other.edges()];
        Self::new([first[0].max(second[0]), first[1].min(second[1]), first[2].max(second[2]), first[3].min(second[3])])
    }

    /// Returns the left edge, bottom edge, width and height in pixels, for a `viewport` of the same form.
    pub fn to_pixels(self, viewport: [u32; 4]) -> [u32; 4] {
        let [left, right, bottom, top] = self.edges();
        let scale_x = |fraction: f32| (fraction * viewport[2] as f32).round() as u32;
        let scale_y = |fraction: f32| (fraction * viewport[3] as f32).round() as u32;
        [viewport[0] + scale_x(left), viewport[1] + scale_y(bottom), scale_x(right - left), scale_y(top - bottom)]
    }
}

/// Points whose projections a scissor rectangle encloses, as `f32` bit patterns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScissorPoints(Arc<Vec<[u32; 3]>>);

impl ScissorPoints {
    pub fn new(points: impl Iterator<Item = Vec3>) -> Self {
        Self(Arc::new(points.map(|point| point.map(f32::to_bits).into()).collect()))
    }

    pub fn iter(&self) -> impl Iterator<Item = Vec3> {
        self.0.iter().map(|point| point.map(f32::from_bits).into())
    }
}
