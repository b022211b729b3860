//! A list of coloured line segments, and the wireframes of common shapes.

use std::f32::consts::TAU;

use cgmath::{Array, SquareMatrix, Zero};

use crate::asset::{Mesh, MeshData, Primitive, column_name};
use crate::math::{Affine, Bounds, Lens, ToColor, ToVec3, Vec3, compute_look_rotation, try_normalize};
use crate::scene::collision::Shape;
use crate::scene::{Attach, NodeId, NodeMut, Shadows};
use crate::state::SetState;

const CIRCLE_SEGMENT_COUNT: u16 = 32;
/// Half the side of the grid that stands for a plane.
const PLANE_HALF_SIZE: i8 = 5;
/// The length that stands for an infinite one.
const RAY_LENGTH: f32 = 1000.0;

/// Coloured line segments, like Panda3D's `LineSegs`. [`attach`](NodeMut::attach) them as an unlit node, or draw them for
/// one frame with [`draw_lines`](NodeMut::draw_lines).
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Lines");
/// let mut lines = Lines::new();
/// lines.add_axes(1.0).set_color([1.0, 1.0, 0.0]).add_path([[0.0, 0.0, 0.0], [1.0, 0.0, 1.0], [2.0, 0.0, 0.0]]);
/// app.scene.node(app.render).attach(&lines).set_y(10.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    /// Two for each segment.
    positions: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    current_color: [f32; 4],
}

impl Default for Lines {
    fn default() -> Self {
        Self { positions: Vec::new(), colors: Vec::new(), current_color: [1.0; 4] }
    }
}

impl Lines {
    /// Creates an empty list whose colour is white.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the colour of the segments that are added from now on.
    pub fn set_color(&mut self, color: impl ToColor) -> &mut Self {
        self.current_color = color.to_color().into();
        self
    }

    /// Adds the segment from `start` to `end`, unless a coordinate is not finite.
    pub fn add_line(&mut self, start: impl ToVec3, end: impl ToVec3) -> &mut Self {
        let points = [start.to_vec3(), end.to_vec3()];
        if points.iter().all(|point| point.is_finite()) {
            self.positions.extend(points.map(Into::<[f32; 3]>::into));
            self.colors.extend([self.current_color; 2]);
        }
        self
    }

    /// Adds a segment between each two consecutive `points`.
    pub fn add_path(&mut self, points: impl IntoIterator<Item: ToVec3>) -> &mut Self {
        points.into_iter().map(ToVec3::to_vec3).reduce(|start, end| {
            self.add_line(start, end);
            end
        });
        self
    }

    /// Adds the X, Y and Z axes in red, green and blue.
    pub fn add_axes(&mut self, length: f32) -> &mut Self {
        let color = self.current_color;
        for axis in [Vec3::unit_x(), Vec3::unit_y(), Vec3::unit_z()] {
            self.set_color(axis).add_line(Vec3::zero(), axis * length);
        }
        self.set_color(color)
    }

    /// Adds the edges of `bounds`, unless it is empty.
    pub fn add_bounds(&mut self, bounds: Bounds) -> &mut Self {
        if bounds.is_empty() { self } else { self.add_hexahedron(bounds.corners()) }
    }

    /// Adds the edges of the volume that `lens` shows in a viewport of `aspect_ratio`. An infinite far plane is drawn at
    /// 1,000 times the near distance.
    pub fn add_frustum(&mut self, lens: Lens, aspect_ratio: f32) -> &mut Self {
        let Some(clip_to_view) = lens.matrix(aspect_ratio).cast::<f64>().and_then(|matrix| matrix.invert()) else {
            return self;
        };
        let far_depth = if lens.far.is_finite() { 1.0 } else { 1.0 - 2.0 / RAY_LENGTH };
        self.add_hexahedron(Bounds::new([-1.0; 3], [1.0, 1.0, far_depth]).corners().map(|corner| {
            let point = clip_to_view * corner.extend(1.0).map(f64::from);
            point.truncate().map(|coordinate| (coordinate / point.w) as f32)
        }))
    }

    /// Adds the wireframe of a collision shape.
    pub fn add_shape(&mut self, shape: &Shape) -> &mut Self {
        let extend_ray = |direction| try_normalize(direction).unwrap_or(Vec3::zero()) * RAY_LENGTH;
        match *shape {
            Shape::Sphere { center, radius } | Shape::InvertedSphere { center, radius } => {
                self.add_capsule(center, center, radius)
            }
            Shape::Capsule { start, end, radius } => self.add_capsule(start, end, radius),
            Shape::Box { center, half_size } => self.add_bounds(Bounds::new(center - half_size, center + half_size)),
            Shape::Plane { point, normal } => self.add_plane(point, normal),
            Shape::Mesh(ref mesh) => self.add_triangles(&mesh.data()),
            Shape::Ray { origin, direction } => self.add_line(origin, origin + extend_ray(direction)),
            Shape::Line { origin, direction } => {
                self.add_line(origin - extend_ray(direction), origin + extend_ray(direction))
            }
            Shape::Segment { start, end } => self.add_line(start, end),
        }
    }

    /// `corners` are in the order of [`Bounds::corners`].
    fn add_hexahedron(&mut self, corners: [Vec3; 8]) -> &mut Self {
        for axis_bit in [1, 2, 4] {
            for index in (0..8).filter(|index| index & axis_bit == 0) {
                self.add_line(corners[index], corners[index | axis_bit]);
            }
        }
        self
    }

    /// Adds two outlines through the axis, and a circle around each end.
    fn add_capsule(&mut self, start: Vec3, end: Vec3, radius: f32) -> &mut Self {
        let axes = compute_look_rotation(end - start, Vec3::unit_z()) * radius;
        let create_arc = |center: Vec3, first_axis: Vec3, second_axis: Vec3, segment_count: u16| {
            (0..=segment_count).map(move |segment| {
                let (sin, cos) = (TAU * f32::from(segment) / f32::from(CIRCLE_SEGMENT_COUNT)).sin_cos();
                center + first_axis * cos + second_axis * sin
            })
        };
        for side in [axes.x, axes.z] {
            let end_cap = create_arc(end, side, axes.y, CIRCLE_SEGMENT_COUNT / 2);
            self.add_path(
                end_cap.chain(create_arc(start, -side, -axes.y, CIRCLE_SEGMENT_COUNT / 2)).chain([end + side]),
            );
        }
        for center in [start, end] {
            self.add_path(create_arc(center, axes.x, axes.z, CIRCLE_SEGMENT_COUNT));
        }
        self
    }

    fn add_plane(&mut self, point: Vec3, normal: Vec3) -> &mut Self {
        let axes = compute_look_rotation(normal, Vec3::unit_z());
        for (along, across) in [(axes.x, axes.z), (axes.z, axes.x)] {
            for offset in -PLANE_HALF_SIZE..=PLANE_HALF_SIZE {
                let center = point + across * f32::from(offset);
                self.add_line(center - along * f32::from(PLANE_HALF_SIZE), center + along * f32::from(PLANE_HALF_SIZE));
            }
        }
        self.add_line(point, point + axes.y)
    }

    fn add_triangles(&mut self, mesh: &MeshData) -> &mut Self {
        let Some(positions) = mesh.column(column_name::VERTEX).filter(|_| mesh.primitive == Primitive::Triangles)
        else {
            return self;
        };
        let mut corners = mesh.iter_indices().map(|index| positions.get_vector(index as usize));
        while let [Some(first), Some(second), Some(third)] = [(); 3].map(|()| corners.next()) {
            self.add_path([first, second, third, first]);
        }
        self
    }

    /// Calls `add_lines`, and applies `transform` to the segments that it adds. They start white.
    pub(super) fn add_transformed(&mut self, transform: &Affine, add_lines: impl FnOnce(&mut Self)) {
        let first_index = self.positions.len();
        add_lines(self.set_color([1.0; 4]));
        for position in &mut self.positions[first_index..] {
            *position = transform.transform_point((*position).into()).into();
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Removes the segments, and keeps their memory.
    pub(super) fn clear(&mut self) {
        self.positions.clear();
        self.colors.clear();
    }

    /// Returns the segments as a mesh with the columns `vertex` and `color`.
    pub fn to_mesh_data(&self) -> MeshData {
        MeshData::new(Primitive::Lines)
            .with_column(column_name::VERTEX, self.positions.clone())
            .with_column(column_name::COLOR, self.colors.clone())
    }

    pub(super) fn create_mesh(&self) -> Mesh {
        Mesh::new(self.to_mesh_data()).expect("each segment has two positions and two colours")
    }
}

impl Attach for &Lines {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent
            .attach(&self.create_mesh())
            .set_name("lines")
            .set_light_off()
            .set_texture_off()
            .hide_from(Shadows::MASK)
            .id()
    }
}
