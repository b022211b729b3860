//! Rays, lines and segments against one solid. The test runs in the solid's space, so it is exact for any transform.

use cgmath::{InnerSpace, Zero};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::{Ball, Capsule, Cuboid};

use super::Shape;
use super::convex::{from_parry, to_parry};
use super::triangles::Region;
use super::world_shape::WorldShape;
use crate::math::{Bounds, Vec3, intersect_triangle, try_normalize};

/// The points `origin + t * direction` for `t` from `min_distance` to `max_distance`.
#[derive(Clone, Copy, Debug)]
pub(super) struct LineSpan {
    pub origin: Vec3,
    pub direction: Vec3,
    pub min_distance: f32,
    pub max_distance: f32,
}

impl LineSpan {
    pub fn get_point(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Returns the distance at which the line is nearest to `point`.
    fn project_point(&self, point: Vec3) -> f32 {
        (point - self.origin).dot(self.direction) / self.direction.magnitude2()
    }

    /// Returns a distance in the span before which the line does not enter `bounds`. Starting there keeps a distant
    /// origin from costing precision.
    fn skip_to_bounds(&self, bounds: Bounds) -> f32 {
        (self.project_point(bounds.center()) - 2.0 * bounds.radius() / self.direction.magnitude())
            .max(self.min_distance)
    }

    /// Returns the distance and the normal at which the line enters `shape`, which is centred on `center` and no larger
    /// than `half_size`.
    fn enter_convex(&self, shape: &dyn RayCast, center: Vec3, half_size: Vec3) -> Option<(f32, Vec3)> {
        let start = self.skip_to_bounds(Bounds::new(center - half_size, center + half_size));
        let speed = self.direction.magnitude();
        let ray = Ray::new(to_parry(self.get_point(start) - center), to_parry(self.direction / speed));
        let hit = shape.cast_local_ray_and_get_normal(&ray, f32::MAX, true).filter(|hit| hit.time_of_impact > 0.0)?;
        Some((start + hit.time_of_impact / speed, from_parry(hit.normal)))
    }

    /// Returns the distance and the normal at which the line leaves a sphere.
    fn leave_sphere(&self, center: Vec3, radius: f32) -> Option<(f32, Vec3)> {
        let nearest_distance = self.project_point(center);
        let half_chord_squared = radius * radius - (self.get_point(nearest_distance) - center).magnitude2();
        let distance = nearest_distance + (half_chord_squared / self.direction.magnitude2()).sqrt();
        (half_chord_squared > 0.0).then(|| (distance, center - self.get_point(distance)))
    }
}

impl WorldShape<'_> {
    /// Returns the world-space span of a ray, a line or a segment, with a unit direction.
    pub fn to_line_span(self) -> Option<LineSpan> {
        let (origin, direction, min_distance, is_bounded) = match *self.shape {
            Shape::Ray { origin, direction } => (origin, direction, 0.0, false),
            Shape::Line { origin, direction } => (origin, direction, f32::NEG_INFINITY, false),
            Shape::Segment { start, end } => (start, end - start, 0.0, true),
            _ => return None,
        };
        let direction = self.transform.transform_vector(direction);
        Some(LineSpan {
            origin: self.transform.transform_point(origin),
            direction: try_normalize(direction)?,
            min_distance,
            max_distance: if is_bounded { direction.magnitude() } else { f32::INFINITY },
        })
    }

    /// Calls `report` with the distance and the world-space normal of each point at which `span` enters the solid or
    /// crosses one of its triangles.
    pub fn intersect_line(&self, span: &LineSpan, mut report: impl FnMut(f32, Vec3)) {
        // The direction is not renormalised, so distances stay in world units.
        let span = LineSpan {
            origin: self.inverse_transform.transform_point(span.origin),
            direction: self.inverse_transform.transform_vector(span.direction),
            ..*span
        };
        let mut report_local = |(distance, normal): (f32, Vec3)| {
            if distance.is_finite()
                && (span.min_distance..=span.max_distance).contains(&distance)
                && let Some(normal) = self.transform_normal(normal)
            {
                report(distance, normal);
            }
        };
        let hit = match *self.shape {
            Shape::Sphere { center, radius } => span.enter_convex(&Ball::new(radius), center, [radius; 3].into()),
            Shape::InvertedSphere { center, radius } => span.leave_sphere(center, radius),
            Shape::Capsule { start, end, radius } => {
                let half_axis = (end - start) * 0.5;
                let capsule = Capsule::new(to_parry(-half_axis), to_parry(half_axis), radius);
                span.enter_convex(&capsule, start + half_axis, half_axis.map(|length| length.abs() + radius))
            }
            Shape::Box { center, half_size } => span.enter_convex(&Cuboid::new(to_parry(half_size)), center, half_size),
            Shape::Plane { point, normal } => {
                let slope = span.direction.dot(normal);
                // A line has no direction, so it crosses a plane from either side.
                (slope < 0.0 || span.min_distance < 0.0).then(|| ((point - span.origin).dot(normal) / slope, normal))
            }
            Shape::Mesh(_) | Shape::Ray { .. } | Shape::Line { .. } | Shape::Segment { .. } => None,
        };
        hit.into_iter().for_each(&mut report_local);

        let Some(triangles) = self.triangles else { return };
        let start = if span.min_distance.is_finite() {
            span.min_distance
        } else {
            span.skip_to_bounds(triangles.data.bounds())
        };
        let origin = span.get_point(start);
        let region = Region {
            bounds: Bounds::new(origin, origin),
            direction: span.direction,
            length: span.max_distance - start,
        };
        triangles.for_each_triangle(&region, |corners @ [first, second, third]| {
            let Some(hit) = intersect_triangle(origin, span.direction, corners) else { return };
            let front_normal = try_normalize((second - first).cross(third - first)).unwrap_or(Vec3::zero());
            report_local((start + hit.distance, if hit.is_front_face { front_normal } else { -front_normal }));
        });
    }
}
