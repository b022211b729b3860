//! Splits egg primitives into points, segments and triangles. Polygons get the diagonals that Panda3D gives them, which
//! decide the shape of one that is not planar, and how colours and texture coordinates are interpolated.

use super::syntax::Tag;
use super::vertices::Vertex;
use crate::asset::Primitive;
use crate::load::geometry::{Triangulator, triangulate_fan, triangulate_strip};
use crate::load::limits::{self, LimitError};
use crate::math::DVec3;

/// Clipping ears in order can take cubic time, so a concave polygon with more vertices uses the general algorithm.
const MAX_ORDERED_CLIPPING_VERTICES: usize = 64;

type Point = cgmath::Vector2<f64>;

/// The kind of primitive that an entry with `tag` is split into. Triangles also serve as patches of three vertices.
pub fn get_primitive_type(tag: Tag, vertex_count: usize) -> Primitive {
    match tag {
        Tag::Patch if vertex_count != 3 => Primitive::Patches(vertex_count as u8),
        Tag::Points => Primitive::Points,
        Tag::Line => Primitive::Lines,
        _ => Primitive::Triangles,
    }
}

/// Its fields are scratch buffers that are reused between primitives.
#[derive(Default)]
pub struct PrimitiveSplitter {
    indices: Vec<u32>,
    /// The indices of the vertices of the part of the polygon that has not been split yet.
    outline: Vec<u32>,
    /// The polygon's vertices in a plane in which it is counterclockwise.
    points: Vec<Point>,
    triangulator: Triangulator,
}

impl PrimitiveSplitter {
    /// Returns the indices into `vertices` of each point, segment or triangle. With `is_back_face`, the triangles have
    /// the opposite winding.
    pub fn split_primitive(&mut self, tag: Tag, vertices: &[Vertex], is_back_face: bool) -> Result<&[u32], LimitError> {
        self.indices.clear();
        self.outline.clear();
        self.outline.extend(0..vertices.len() as u32);
        let orient_triangle = |[a, b, c]: [u32; 3]| if is_back_face { [c, b, a] } else { [a, b, c] };
        match tag {
            Tag::Points => self.indices.extend(&self.outline),
            Tag::Line => self.indices.extend(self.outline.windows(2).flatten()),
            Tag::TriangleStrip => self.indices.extend(triangulate_strip(&self.outline).flat_map(orient_triangle)),
            Tag::TriangleFan => self.indices.extend(triangulate_fan(&self.outline).flat_map(orient_triangle)),
            _ if vertices.len() == 3 => self.indices.extend(orient_triangle([0, 1, 2])),
            Tag::Patch => self.indices.extend(&self.outline),
            _ if vertices.len() > limits::MAX_POLYGON_VERTICES => {
                return Err(LimitError::PolygonVertices { vertex_count: vertices.len() });
            }
            _ => {
                if is_back_face {
                    self.outline.reverse();
                }
                self.split_polygon(vertices)?;
            }
        }
        Ok(&self.indices)
    }

    fn split_polygon(&mut self, vertices: &[Vertex]) -> Result<(), LimitError> {
        let get_position = |index: u32| vertices[index as usize].position;
        self.outline.dedup_by_key(|index| get_position(*index));
        if let [first, .., last] = self.outline[..]
            && get_position(first) == get_position(last)
        {
            self.outline.pop();
        }
        if self.outline.len() < 3 {
            return Ok(());
        }
        self.project_vertices(vertices);
        if !(0..self.outline.len()).any(|start| self.is_reflex(start)) {
            self.split_convex_polygon();
        } else if self.outline.len() > MAX_ORDERED_CLIPPING_VERTICES || !self.clip_ears() {
            let positions = self.outline.iter().map(|&index| get_position(index));
            let triangles = self.triangulator.triangulate_polygon(positions)?;
            self.indices.extend(triangles.as_flattened().iter().map(|&corner| self.outline[corner as usize]));
        }
        Ok(())
    }

    /// Projects onto the coordinate plane in which the polygon has the largest area.
    fn project_vertices(&mut self, vertices: &[Vertex]) {
        let get_position = |index: u32| DVec3::from(vertices[index as usize].position.map(f64::from));
        let origin = get_position(self.outline[0]);
        let normal: DVec3 = triangulate_fan(&self.outline)
            .map(|[_, b, c]| (get_position(b) - origin).cross(get_position(c) - origin))
            .sum();
        let axis = (0..3).max_by(|&a, &b| normal[a].abs().total_cmp(&normal[b].abs())).unwrap_or_default();
        let project = |point: DVec3| Point::new(point[(axis + 1) % 3] * normal[axis].signum(), point[(axis + 2) % 3]);
        self.points.clear();
        self.points.extend((0..vertices.len() as u32).map(|index| project(get_position(index))));
    }

    /// The indices of three consecutive vertices of the outline.
    fn get_corner(&self, start: usize) -> [u32; 3] {
        [0, 1, 2].map(|offset| self.outline[(start + offset) % self.outline.len()])
    }

    /// Twice the signed area of a triangle.
    fn compute_area(&self, triangle: [u32; 3]) -> f64 {
        let [a, b, c] = triangle.map(|index| self.points[index as usize]);
        (b - a).perp_dot(c - a)
    }

    fn is_reflex(&self, start: usize) -> bool {
        self.compute_area(self.get_corner(start)) < 0.0
    }

    /// Makes a strip that starts at vertex 0 and advances from both ends in turn. A quad's diagonal is from 1 to 3.
    fn split_convex_polygon(&mut self) {
        let outline = &self.outline;
        let (mut low, mut high) = (1, outline.len() - 1);
        self.indices.extend([outline[0], outline[low], outline[high]]);
        for step in 0..outline.len() - 3 {
            let next = if step % 2 == 0 { low + 1 } else { high - 1 };
            self.indices.extend([outline[high], outline[low], outline[next]]);
            *(if step % 2 == 0 { &mut low } else { &mut high }) = next;
        }
    }

    /// Clips the first ear repeatedly. Returns `false` if the rest of the outline has none, as when it crosses itself.
    fn clip_ears(&mut self) -> bool {
        let mut start = 0;
        while self.outline.len() > 3 {
            let vertex_count = self.outline.len();
            let Some(ear_start) = (start..start + vertex_count).find(|&start| self.is_ear(start)) else { return false };
            self.indices.extend(self.get_corner(ear_start));
            let apex = (ear_start + 1) % vertex_count;
            self.outline.remove(apex);
            start = apex + self.outline.len() - 1;
        }
        self.indices.extend(self.get_corner(start));
        true
    }

    fn is_ear(&self, start: usize) -> bool {
        let corner @ [a, b, c] = self.get_corner(start);
        let is_inside = |index| [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| self.compute_area([p, q, index]) >= 0.0);
        !self.is_reflex(start) && !self.outline.iter().any(|&index| !corner.contains(&index) && is_inside(index))
    }
}
