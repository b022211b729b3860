//! The pieces that solids are split into, and the overlap and sweep tests between two pieces.

use cgmath::InnerSpace;

use super::convex::{Convex, Separation};
use crate::math::{Bounds, Vec3, try_normalize};

/// Newton's method converges in a few steps, and halves the remaining distance even in a grazing approach.
const MAX_SWEEP_ITERATIONS: usize = 32;

/// A whole solid, or one triangle of a mesh, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) enum Piece {
    Convex(Convex),
    /// `normal` has unit length.
    HalfSpace {
        point: Vec3,
        normal: Vec3,
    },
    InvertedSphere {
        center: Vec3,
        radius: f32,
    },
}

/// Returns the depth up to which a shape within `bounds` only touches an obstacle within `obstacle_bounds`. It covers
/// the rounding errors of both.
fn compute_tolerance(bounds: Bounds, obstacle_bounds: Bounds) -> f32 {
    let Bounds { min, max } = bounds.union(obstacle_bounds);
    let magnitudes = min.zip(max, |low, high| low.abs().max(high.abs()));
    2e-4 * bounds.radius() + 8.0 * f32::EPSILON * magnitudes.x.max(magnitudes.y).max(magnitudes.z)
}

impl Piece {
    pub fn compute_bounds(&self) -> Bounds {
        if let Self::Convex(convex) = self { convex.compute_bounds() } else { Bounds::EVERYWHERE }
    }

    /// Returns how `self` lies relative to `obstacle`, or `None` if neither is bounded.
    pub fn compute_separation(&self, obstacle: &Self) -> Option<Separation> {
        match (self, obstacle) {
            (Self::Convex(shape), _) => Some(obstacle.measure_shape(shape)),
            (_, Self::Convex(shape)) => Some(self.measure_shape(shape).swap_roles()),
            _ => None,
        }
    }

    /// Returns how `shape` lies relative to the obstacle `self`.
    fn measure_shape(&self, shape: &Convex) -> Separation {
        match *self {
            Self::Convex(ref obstacle) => shape.compute_separation(obstacle),
            Self::HalfSpace { point, normal } => {
                let deepest_point = shape.find_support(-normal);
                let distance = (deepest_point - point).dot(normal);
                Separation { point: deepest_point - normal * distance, normal, distance }
            }
            Self::InvertedSphere { center, radius } => {
                let offset = center - shape.find_farthest_core_point(center);
                let normal = try_normalize(offset).unwrap_or(Vec3::unit_z());
                Separation {
                    point: center - normal * radius,
                    normal,
                    distance: radius - shape.radius - offset.magnitude(),
                }
            }
        }
    }

    /// Whether no part of `self` is in front of the tangent plane of `separation`. A shape that is moved out of that
    /// plane then leaves `self` too.
    pub fn is_behind(&self, separation: &Separation) -> bool {
        let Self::Convex(convex) = self else { return true };
        let height = (convex.find_support(separation.normal) - separation.point).dot(separation.normal);
        height <= compute_tolerance(convex.compute_bounds(), Bounds::EMPTY)
    }

    /// Moves `shape` along the unit vector `direction`, and returns the distance at which it hits the obstacle `self`,
    /// if that is at most `length`, with the separation there.
    ///
    /// A hit is a penetration that grows by more than a tolerance. So a shape that touches or overlaps the obstacle
    /// can slide along it or leave it, and passes the inner edges of a flat mesh. parry3d's shape cast reports those as
    /// hits, which is why this is Newton's method on its distance instead.
    pub fn sweep_shape(&self, shape: &Convex, direction: Vec3, length: f32) -> Option<(f32, Separation)> {
        let obstacle_bounds = if let Self::Convex(convex) = self { convex.compute_bounds() } else { Bounds::EMPTY };
        let tolerance = compute_tolerance(shape.compute_bounds(), obstacle_bounds);
        let measure_at = |travel: f32| self.measure_shape(&shape.translate_by(direction * travel));
        let mut travel = 0.0;
        let mut separation = measure_at(travel);
        let target_distance = separation.distance.min(0.0) - tolerance;
        // The distance is a convex function of the travel, so no step passes the first root. Inside a sphere it is
        // concave, and the same holds when starting beyond the root.
        if let Self::InvertedSphere { radius, .. } = *self {
            travel = length.min(2.0 * (radius - target_distance));
            separation = measure_at(travel);
            if separation.distance > target_distance {
                return None;
            }
        }
        for iteration in 1..=MAX_SWEEP_ITERATIONS {
            let approach_rate = -separation.normal.dot(direction);
            if approach_rate <= 0.0 {
                return None;
            }
            let excess_distance = separation.distance - target_distance;
            if excess_distance.abs() <= 0.5 * tolerance || iteration == MAX_SWEEP_ITERATIONS {
                // Return from the penetration to the surface.
                let hit_travel = (travel + separation.distance / approach_rate).clamp(0.0, length);
                let hit_separation = measure_at(hit_travel);
                let is_approaching = hit_separation.normal.dot(direction) < 0.0 && shape.radius > 0.0;
                return Some((hit_travel, if is_approaching { hit_separation } else { separation }));
            }
            travel += excess_distance / approach_rate;
            if !(0.0..=length + tolerance / approach_rate.max(0.5)).contains(&travel) {
                return None;
            }
            let previous = std::mem::replace(&mut separation, measure_at(travel));
            // Two parallel triangles have no depth to penetrate, and have passed through each other instead.
            if separation.normal.dot(previous.normal) < -0.9 {
                return Some(((travel + target_distance / approach_rate).clamp(0.0, length), previous));
            }
        }
        None
    }
}
