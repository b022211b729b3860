//! A shape with its transform to world space: its bounds, its pieces, and its contacts with another shape.

use std::sync::Once;

use cgmath::{Array, InnerSpace, Matrix};
use smallvec::SmallVec;

use super::Shape;
use super::convex::{Convex, Separation, is_in_range};
use super::piece::Piece;
use super::triangles::{Region, TriangleSet};
use crate::math::{Affine, Bounds, Vec3, try_normalize};

/// A valid shape under an invertible transform.
#[derive(Clone, Copy)]
pub(super) struct WorldShape<'a> {
    pub shape: &'a Shape,
    pub transform: Affine,
    pub inverse_transform: Affine,
    /// Set if `shape` is a mesh.
    pub triangles: Option<&'a TriangleSet>,
}

impl Shape {
    /// Whether all values are finite, no size is negative, and no direction is zero.
    fn is_valid(&self) -> bool {
        let is_size = |size: f32| (0.0..f32::INFINITY).contains(&size);
        match *self {
            Self::Sphere { center, radius } | Self::InvertedSphere { center, radius } => {
                center.is_finite() && is_size(radius)
            }
            Self::Capsule { start, end, radius } => start.is_finite() && end.is_finite() && is_size(radius),
            Self::Box { center, half_size } => center.is_finite() && (0..3).all(|axis| is_size(half_size[axis])),
            Self::Plane { point: origin, normal: direction }
            | Self::Ray { origin, direction }
            | Self::Line { origin, direction } => origin.is_finite() && try_normalize(direction).is_some(),
            Self::Segment { start, end } => try_normalize(end - start).is_some(),
            Self::Mesh(_) => true,
        }
    }
}

impl<'a> WorldShape<'a> {
    /// Returns `None` if `shape` is invalid or `transform` is singular.
    pub fn new(shape: &'a Shape, transform: Affine, triangles: Option<&'a TriangleSet>) -> Option<Self> {
        if !shape.is_valid() {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                log::warn!(
                    "the collision shape {shape:?} is ignored: it has a negative size, a zero direction \
                     or a value that is not finite"
                );
            });
            return None;
        }
        let inverse_transform = transform.inverse()?;
        Some(Self { shape, transform, inverse_transform, triangles })
    }

    /// Transforms a surface normal from the shape's space to a unit vector in world space.
    pub fn transform_normal(&self, normal: Vec3) -> Option<Vec3> {
        try_normalize(self.inverse_transform.linear().transpose() * normal)
    }

    /// Returns the shape as one piece, unless it is a mesh or has no volume.
    fn to_piece(self) -> Option<Piece> {
        let to_world = |point| self.transform.transform_point(point);
        let linear = self.transform.linear();
        let convex = match *self.shape {
            Shape::Sphere { center, radius } => {
                Convex::from_vertices(&[to_world(center)]).with_rounding(linear * radius)
            }
            Shape::Capsule { start, end, radius } => {
                Convex::from_vertices(&[start, end].map(to_world)).with_rounding(linear * radius)
            }
            Shape::Box { center, half_size } => {
                Convex::from_vertices(&Bounds::new(center - half_size, center + half_size).corners().map(to_world))
            }
            Shape::Plane { point, normal } => {
                let point = Some(to_world(point)).filter(|&point| is_in_range(point))?;
                return Some(Piece::HalfSpace { point, normal: self.transform_normal(normal)? });
            }
            Shape::InvertedSphere { center, radius } => {
                let radius = radius * linear.x.magnitude().min(linear.y.magnitude()).min(linear.z.magnitude());
                let center = Some(to_world(center)).filter(|&center| is_in_range(center) && radius.is_finite())?;
                return Some(Piece::InvertedSphere { center, radius });
            }
            Shape::Mesh(_) | Shape::Ray { .. } | Shape::Line { .. } | Shape::Segment { .. } => return None,
        };
        convex.is_in_range().then_some(Piece::Convex(convex))
    }

    /// Returns the world-space bounds. They are empty for a shape that nothing can hit.
    pub fn compute_bounds(&self) -> Bounds {
        match self.triangles {
            Some(triangles) => triangles.data.bounds().transform_by(&self.transform),
            None => self.to_piece().map_or(Bounds::EMPTY, |piece| piece.compute_bounds()),
        }
    }

    /// Calls `visit` for at least those pieces that intersect the world-space `region`.
    pub fn for_each_piece(&self, region: &Region, visit: &mut dyn FnMut(Piece)) {
        let Some(triangles) = self.triangles else { return self.to_piece().into_iter().for_each(visit) };
        triangles.for_each_triangle(&region.transform_by(&self.inverse_transform), |corners| {
            let triangle = Convex::from_vertices(&corners.map(|corner| self.transform.transform_point(corner)));
            if triangle.is_in_range() {
                visit(Piece::Convex(triangle));
            }
        });
    }

    /// Returns the overlaps of `self` with `obstacle`, deepest first. A mesh gives one for each surface that is touched:
    /// a triangle is left out if resolving a deeper overlap also resolves its own.
    pub fn find_overlaps(&self, obstacle: &WorldShape<'_>) -> SmallVec<Separation, 2> {
        let mut overlaps = SmallVec::<(Separation, Piece), 4>::new();
        self.for_each_piece(&Region::from_bounds(obstacle.compute_bounds()), &mut |piece| {
            obstacle.for_each_piece(&Region::from_bounds(piece.compute_bounds()), &mut |obstacle_piece| {
                let overlap = piece.compute_separation(&obstacle_piece).filter(|separation| separation.distance <= 0.0);
                overlaps.extend(overlap.map(|separation| (separation, obstacle_piece)));
            });
        });
        overlaps.sort_by(|(left, _), (right, _)| left.distance.total_cmp(&right.distance));
        let mut distinct_overlaps = SmallVec::<Separation, 2>::new();
        for (separation, piece) in &overlaps {
            let is_redundant =
                |deeper: &Separation| deeper.normal.dot(separation.normal) > 0.9999 || piece.is_behind(deeper);
            if !distinct_overlaps.iter().any(is_redundant) {
                distinct_overlaps.push(*separation);
            }
        }
        distinct_overlaps
    }

    /// Moves `self` along the unit vector `direction` by at most `length`, and returns its first hit of `obstacle`.
    pub fn sweep_against(&self, obstacle: &WorldShape<'_>, direction: Vec3, length: f32) -> Option<(f32, Separation)> {
        let mut nearest_hit: Option<(f32, Separation)> = None;
        let reverse_region = Region { bounds: obstacle.compute_bounds(), direction: -direction, length };
        self.for_each_piece(&reverse_region, &mut |piece| {
            let Piece::Convex(shape) = piece else { return };
            obstacle.for_each_piece(
                &Region { bounds: shape.compute_bounds(), direction, length },
                &mut |obstacle_piece| {
                    if let Some(hit) = obstacle_piece.sweep_shape(&shape, direction, length)
                        && nearest_hit.is_none_or(|(travel, _)| hit.0 < travel)
                    {
                        nearest_hit = Some(hit);
                    }
                },
            );
        });
        nearest_hit
    }
}
