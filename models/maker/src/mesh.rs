//! Triangle meshes, and the parametric surfaces they are made from.
//!
//! A surface maps `(u, v)`, each from 0 to 1, to a point. Its front is the side from which `u` runs right and `v` up.

use crate::math::*;

/// A function from `(u, v)` to a point.
pub trait Surface: Fn(f32, f32) -> Vec3 {}
impl<F: Fn(f32, f32) -> Vec3> Surface for F {}

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

impl Vertex {
    /// The point of `surface` at `(u, v)`, which become its texture coordinates.
    pub fn from_surface(surface: &impl Surface, u: f32, v: f32) -> Self {
        const STEP: f32 = 0.004;
        // The tangent is undefined at a pole, so the normal is evaluated one step away from it.
        let w = v.clamp(STEP, 1.0 - STEP);
        let right = surface(u + STEP, w) - surface(u - STEP, w);
        let up = surface(u, w + STEP) - surface(u, w - STEP);
        Self { position: surface(u, v), normal: right.cross(up).normalize(), uv: vec2(u, v) }
    }
}

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    /// Anticlockwise from the front.
    pub triangles: Vec<[usize; 3]>,
}

impl Mesh {
    /// A grid of `column_count` by `row_count` quads, without the triangles that are degenerate at a pole.
    pub fn from_grid([column_count, row_count]: [usize; 2], vertex: impl Fn(f32, f32) -> Vertex) -> Self {
        let mut mesh = Self::default();
        for row in 0..=row_count {
            mesh.vertices.extend(
                (0..=column_count).map(|i| vertex(i as f32 / column_count as f32, row as f32 / row_count as f32)),
            );
        }
        for bottom_left in
            (0..row_count).flat_map(|row| (0..column_count).map(move |column| row * (column_count + 1) + column))
        {
            let top_left = bottom_left + column_count + 1;
            for triangle in [[bottom_left, bottom_left + 1, top_left + 1], [bottom_left, top_left + 1, top_left]] {
                if mesh.compute_area(triangle) > 1e-5 {
                    mesh.triangles.push(triangle);
                }
            }
        }
        mesh
    }

    pub fn from_surface(quad_counts: [usize; 2], surface: impl Surface) -> Self {
        Self::from_grid(quad_counts, |u, v| Vertex::from_surface(&surface, u, v))
    }

    pub fn compute_area(&self, triangle: [usize; 3]) -> f32 {
        let [a, b, c] = triangle.map(|i| self.vertices[i].position);
        (b - a).cross(c - a).magnitude() * 0.5
    }

    pub fn append(&mut self, other: Mesh) {
        let base_vertex = self.vertices.len();
        self.vertices.extend(other.vertices);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|i| base_vertex + i)));
    }

    pub fn map_uv(mut self, map: impl Fn(Vec2) -> Vec2) -> Self {
        for vertex in &mut self.vertices {
            vertex.uv = map(vertex.uv);
        }
        self
    }

    /// Reverses the winding of every triangle. Normals are unchanged.
    pub fn reverse_winding(mut self) -> Self {
        for triangle in &mut self.triangles {
            triangle.reverse();
        }
        self
    }

    /// Adds a back face to every triangle. Unlike a double-sided material, this lights both sides with one normal.
    pub fn with_back_faces(mut self) -> Self {
        let back_faces: Vec<_> = self.triangles.iter().map(|&[a, b, c]| [c, b, a]).collect();
        self.triangles.extend(back_faces);
        self
    }
}

/// A tube along `path`, with its seam towards `seam`, which the path must never run parallel to.
pub fn create_tube(path: impl Fn(f32) -> Vec3, seam: Vec3, radius: impl Fn(f32) -> f32) -> impl Surface {
    move |u, v| {
        let forward = (path(v + 0.01) - path(v - 0.01)).normalize();
        let side = forward.cross(seam).normalize();
        let offset = from_polar(u * TAU, radius(v));
        path(v) + side.cross(forward) * offset.x + side * offset.y
    }
}

/// A factor for a tube's radius that rounds off both ends, each over the fraction `cap` of its length.
pub fn compute_cap_scale(v: f32, cap: f32) -> f32 {
    let cap_fraction = (1.0 - v.min(1.0 - v) / cap).clamp(0.0, 1.0);
    (1.0 - cap_fraction * cap_fraction).sqrt()
}
