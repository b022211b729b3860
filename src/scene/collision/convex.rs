//! Convex shapes in world space, and the signed distance between two of them.
//!
//! A shape is a *core* inflated by a radius: a sphere's core is a point, and a capsule's a segment. GJK runs on the
//! cores, where it terminates exactly. Only a contact that is deeper than the radius needs a search for its normal.

use cgmath::{InnerSpace, Matrix, SquareMatrix, Zero};
use parry3d::math::{Pose, Vector};
use parry3d::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d::shape::SupportMap;

use crate::math::{Bounds, Mat3, Vec3, compute_look_rotation, try_normalize};

/// GJK has absolute tolerances and multiplies up to six coordinates, so each pair of shapes is scaled to this extent.
const GJK_EXTENT: f32 = 16.0;
/// The smallest gap that GJK measures, as a fraction of that extent.
const MIN_RELATIVE_GAP: f32 = 2e-5;

pub(super) fn to_parry(vector: Vec3) -> Vector {
    Vector::new(vector.x, vector.y, vector.z)
}

pub(super) fn from_parry(vector: Vector) -> Vec3 {
    Vec3::new(vector.x, vector.y, vector.z)
}

/// Whether `vector` lies within [`Bounds::EVERYWHERE`], so that its square is finite. This also excludes NaN.
pub(super) fn is_in_range(vector: Vec3) -> bool {
    vector.magnitude() < Bounds::EVERYWHERE.max.x
}

/// How a moving shape lies relative to an obstacle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Separation {
    /// The point of the obstacle's surface that is nearest to the shape.
    pub point: Vec3,
    /// The unit direction from the obstacle to the shape.
    pub normal: Vec3,
    /// The width of the gap, or the negated depth of the overlap.
    pub distance: f32,
}

impl Separation {
    /// Returns the separation with the roles of the shape and the obstacle exchanged.
    pub fn swap_roles(self) -> Self {
        Self { point: self.point + self.normal * self.distance, normal: -self.normal, ..self }
    }
}

/// The Minkowski sum of the convex hull of some vertices, an optional ellipsoid, and a ball.
#[derive(Clone, Copy, Debug)]
pub(super) struct Convex {
    vertices: [Vec3; 8],
    vertex_count: usize,
    /// Maps the unit ball to the ellipsoid. It replaces the radius of a shape that is scaled non-uniformly.
    ellipsoid: Option<Mat3>,
    pub radius: f32,
}

impl Convex {
    /// Creates a point, a segment, a triangle, or a parallelepiped whose corners are ordered as by [`Bounds::corners`].
    pub fn from_vertices(vertices: &[Vec3]) -> Self {
        let mut padded_vertices = [Vec3::zero(); 8];
        padded_vertices[..vertices.len()].copy_from_slice(vertices);
        Self { vertices: padded_vertices, vertex_count: vertices.len(), ellipsoid: None, radius: 0.0 }
    }

    /// Returns the shape inflated by the image of the unit ball under `matrix`.
    pub fn with_rounding(self, matrix: Mat3) -> Self {
        let radius_squared = matrix.x.magnitude2();
        let error = matrix.transpose() * matrix - Mat3::from_value(radius_squared);
        let is_ball = [error.x, error.y, error.z].iter().all(|column| column.magnitude() <= 1e-4 * radius_squared);
        if is_ball { Self { radius: radius_squared.sqrt(), ..self } } else { Self { ellipsoid: Some(matrix), ..self } }
    }

    pub fn translate_by(mut self, offset: Vec3) -> Self {
        for vertex in &mut self.vertices[..self.vertex_count] {
            *vertex += offset;
        }
        self
    }

    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices[..self.vertex_count]
    }

    fn compute_centroid(&self) -> Vec3 {
        self.vertices().iter().sum::<Vec3>() / self.vertex_count as f32
    }

    /// Returns the point of the ellipsoid that is farthest along `direction`, relative to its centre.
    fn find_ellipsoid_support(&self, direction: Vec3) -> Vec3 {
        let support = self.ellipsoid.and_then(|matrix| Some(matrix * try_normalize(matrix.transpose() * direction)?));
        support.unwrap_or(Vec3::zero())
    }

    /// Returns the point of the core that is farthest along `direction`.
    fn find_core_support(&self, direction: Vec3) -> Vec3 {
        let select_farther =
            |best: Vec3, &vertex: &Vec3| if (vertex - best).dot(direction) > 0.0 { vertex } else { best };
        self.vertices()[1..].iter().fold(self.vertices[0], select_farther) + self.find_ellipsoid_support(direction)
    }

    /// Returns the point of the shape that is farthest along the unit vector `direction`.
    pub fn find_support(&self, direction: Vec3) -> Vec3 {
        self.find_core_support(direction) + direction * self.radius
    }

    /// Returns the point of the core that is farthest from `point`.
    pub fn find_farthest_core_point(&self, point: Vec3) -> Vec3 {
        let extend_vertex = |&vertex: &Vec3| {
            // Fixed-point iteration: the farthest point is the support in its own direction.
            let iteration_count = if self.ellipsoid.is_some() { 8 } else { 0 };
            (0..iteration_count).fold(vertex, |farthest, _| vertex + self.find_ellipsoid_support(farthest - point))
        };
        let candidates = self.vertices().iter().map(extend_vertex);
        let compare_distances =
            |left: &Vec3, right: &Vec3| (left - point).magnitude2().total_cmp(&(right - point).magnitude2());
        candidates.max_by(compare_distances).unwrap_or(point)
    }

    pub fn compute_bounds(&self) -> Bounds {
        let Bounds { min, max } = Bounds::from_points(self.vertices().iter().copied());
        let rows = self.ellipsoid.map_or(Mat3::zero(), |matrix| matrix.transpose());
        let margin =
            Vec3::new(rows.x.magnitude(), rows.y.magnitude(), rows.z.magnitude()).map(|size| size + self.radius);
        Bounds { min: min - margin, max: max + margin }
    }

    pub fn is_in_range(&self) -> bool {
        let axes = self.ellipsoid.map_or([Vec3::zero(); 3], |matrix| [matrix.x, matrix.y, matrix.z]);
        is_in_range(Vec3::unit_x() * self.radius) && self.vertices().iter().chain(&axes).copied().all(is_in_range)
    }

    /// Returns how `self` lies relative to `obstacle`.
    pub fn compute_separation(&self, obstacle: &Self) -> Separation {
        let core = self.compute_core_gap(obstacle).unwrap_or_else(|| self.compute_core_penetration(obstacle));
        Separation {
            point: core.point + core.normal * obstacle.radius,
            normal: core.normal,
            distance: core.distance - self.radius - obstacle.radius,
        }
    }

    /// Returns the length of the longest side of the box around both shapes.
    fn measure_extent(&self, obstacle: &Self) -> f32 {
        let size = self.compute_bounds().union(obstacle.compute_bounds()).size();
        size.x.max(size.y).max(size.z)
    }

    /// Returns `None` if the cores intersect, or are too close for GJK to find a reliable normal.
    fn compute_core_gap(&self, obstacle: &Self) -> Option<Separation> {
        let origin = self.vertices[0];
        let extent = self.measure_extent(obstacle);
        let scale = GJK_EXTENT / extent.max(1e-20);
        let [shape_core, obstacle_core] =
            [self, obstacle].map(|convex| ScaledCore { convex: convex.translate_by(-origin), scale });

        let pose = &Pose::IDENTITY;
        let simplex = &mut VoronoiSimplex::new();
        let direction = to_parry(self.compute_direction_from(obstacle));
        simplex.reset(CsoPoint::from_shapes(pose, &obstacle_core, &shape_core, direction));
        let result = gjk::closest_points(pose, &obstacle_core, &shape_core, f32::MAX, true, simplex);
        let GJKResult::ClosestPoints(obstacle_point, shape_point, normal) = result else { return None };
        let normal = try_normalize(from_parry(normal))?;
        let distance = from_parry(shape_point - obstacle_point).dot(normal) / scale;
        let point = origin + from_parry(obstacle_point) / scale;
        (distance > MIN_RELATIVE_GAP * extent).then_some(Separation { point, normal, distance })
    }

    fn compute_direction_from(&self, obstacle: &Self) -> Vec3 {
        try_normalize(self.compute_centroid() - obstacle.compute_centroid()).unwrap_or(Vec3::unit_z())
    }

    /// Returns the directions of the core's edges. Those that it lacks are zero.
    fn compute_edges(&self) -> [Vec3; 3] {
        match *self.vertices() {
            [start, end] => [end - start, Vec3::zero(), Vec3::zero()],
            [first, second, third] => [second - first, third - second, first - third],
            [corner, x, y, _, z, ..] => [x - corner, y - corner, z - corner],
            _ => [Vec3::zero(); 3],
        }
    }

    /// Returns the shortest way to separate cores that intersect. By the separating axis theorem, it is perpendicular
    /// to two edges, unless one core is an ellipsoid.
    fn compute_core_penetration(&self, obstacle: &Self) -> Separation {
        let measure_along = |normal: Vec3| {
            let deepest_point = self.find_core_support(-normal);
            let distance = (deepest_point - obstacle.find_core_support(normal)).dot(normal);
            Separation { point: deepest_point - normal * distance, normal, distance }
        };
        let edges = [obstacle.compute_edges(), self.compute_edges()];
        let edges = edges.as_flattened();
        // If all edges are parallel, any perpendicular of theirs separates the cores.
        let first_edge = edges.iter().copied().find(|edge| !edge.is_zero()).unwrap_or(Vec3::unit_y());
        let perpendicular = compute_look_rotation(first_edge, self.compute_direction_from(obstacle)).z;
        let edge_pairs =
            edges.iter().enumerate().flat_map(|(index, edge)| edges[..index].iter().map(move |other| (edge, other)));
        let ellipsoid_axes = [self, obstacle]
            .into_iter()
            .filter_map(|convex| convex.ellipsoid)
            .flat_map(|matrix| [matrix.x, matrix.y, matrix.z]);
        let axes = edge_pairs.map(|(edge, other)| edge.cross(*other)).chain(ellipsoid_axes);
        let normals = axes
            .chain([self.compute_direction_from(obstacle)])
            .filter_map(try_normalize)
            .flat_map(|axis| [axis, -axis]);
        let select_shallower =
            |best: Separation, next: Separation| if next.distance > best.distance { next } else { best };
        let mut best = normals.map(measure_along).fold(measure_along(perpendicular), select_shallower);

        // GJK on the separated cores finds the point of contact, and for an ellipsoid a better normal.
        let margin = 16.0 * MIN_RELATIVE_GAP * self.measure_extent(obstacle);
        for _ in 0..if self.ellipsoid.or(obstacle.ellipsoid).is_some() { 16 } else { 1 } {
            let separated_shape = self.translate_by(best.normal * (margin - best.distance));
            let Some(gap) = separated_shape.compute_core_gap(obstacle) else { break };
            best = Separation { point: gap.point, ..select_shallower(best, measure_along(gap.normal)) };
        }
        best
    }
}

/// The core of a shape, as parry3d sees it.
struct ScaledCore {
    convex: Convex,
    scale: f32,
}

impl SupportMap for ScaledCore {
    fn local_support_point(&self, direction: Vector) -> Vector {
        to_parry(self.convex.find_core_support(from_parry(direction)) * self.scale)
    }
}
