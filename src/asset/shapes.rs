//! Primitive shapes. Each is centred on the origin and has normals, texture coordinates and tangents.

use std::f32::consts::{PI, TAU};

use cgmath::InnerSpace;

use super::{Mesh, MeshData, Primitive, column_name};
use crate::math::{ToScale, Vec3, try_normalize};

/// The number of segments around the axis of a surface of revolution.
const RADIAL_SEGMENTS: u32 = 32;

/// A point on a parametric surface. `tangent` is the direction of increasing u.
struct SurfacePoint {
    position: Vec3,
    normal: Vec3,
    tangent: Vec3,
}

#[derive(Default)]
struct ShapeBuilder {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    texcoords: Vec<[f32; 2]>,
    tangents: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl ShapeBuilder {
    /// Adds a grid of quads over u and v from 0 to 1. Seen from the front, u increases to the right and v upwards.
    fn add_grid(mut self, column_count: u32, row_count: u32, evaluate: impl Fn(f32, f32) -> SurfacePoint) -> Self {
        for (row, column) in (0..=row_count).flat_map(|row| (0..=column_count).map(move |column| (row, column))) {
            let u = column as f32 / column_count as f32;
            let v = row as f32 / row_count as f32;
            let SurfacePoint { position, normal, tangent } = evaluate(u, v);
            let bottom_left = self.positions.len() as u32;
            let top_left = bottom_left + column_count + 1;
            if row < row_count && column < column_count {
                self.indices.extend([bottom_left, bottom_left + 1, top_left + 1, bottom_left, top_left + 1, top_left]);
            }
            self.positions.push(position.into());
            self.normals.push(normal.into());
            self.texcoords.push([u, v]);
            self.tangents.push(tangent.extend(1.0).into());
        }
        self
    }

    /// Adds a unit square spanned by `right` and `up`, then scaled by `size` along the world axes.
    fn add_rectangle(self, center: Vec3, right: Vec3, up: Vec3, size: Vec3, steps: u32) -> Self {
        self.add_grid(steps, steps, |u, v| SurfacePoint {
            position: (center + right * (u - 0.5) + up * (v - 0.5)).zip(size, |a, b| a * b),
            normal: right.cross(up),
            tangent: right,
        })
    }

    /// Adds a surface of revolution about Z. `profile` maps v to `[radius, height, normal_radial, normal_z]`.
    fn add_revolved_surface(self, row_count: u32, profile: impl Fn(f32) -> [f32; 4]) -> Self {
        self.add_grid(RADIAL_SEGMENTS, row_count, |u, v| {
            let [radius, height, normal_radial, normal_z] = profile(v);
            let (sin, cos) = (u.fract() * TAU).sin_cos();
            let radial = Vec3::new(-sin, cos, 0.0);
            let normal = radial * normal_radial + Vec3::unit_z() * normal_z;
            // The side of a cylinder of height 0 has no slope, and the square of an extreme size is out of range.
            let normal = if normal.magnitude2().is_normal() {
                normal.normalize()
            } else {
                try_normalize(normal).unwrap_or(radial)
            };
            SurfacePoint {
                position: radial * radius + Vec3::unit_z() * height,
                normal,
                tangent: Vec3::new(-cos, -sin, 0.0),
            }
        })
    }

    fn build(self) -> Mesh {
        let data = MeshData::new(Primitive::Triangles)
            .with_column(column_name::VERTEX, self.positions)
            .with_column(column_name::NORMAL, self.normals)
            .with_column(column_name::TEXCOORD, self.texcoords)
            .with_column(column_name::TANGENT, self.tangents)
            .with_indices(self.indices);
        Mesh::new(data).expect("`add_grid` adds complete vertices and triangles")
    }
}

impl Mesh {
    /// Creates a vertical rectangle that faces -Y, like Panda3D's `CardMaker`.
    pub fn card(width: f32, height: f32) -> Self {
        let size = Vec3::new(width, 0.0, height);
        ShapeBuilder::default().add_rectangle([0.0; 3].into(), Vec3::unit_x(), Vec3::unit_z(), size, 1).build()
    }

    /// Creates a horizontal rectangle that faces +Z, subdivided into `steps` quads per axis (clamped to 1 to 2048).
    pub fn plane(width: f32, length: f32, steps: u32) -> Self {
        let size = Vec3::new(width, length, 0.0);
        let steps = steps.clamp(1, 2048);
        ShapeBuilder::default().add_rectangle([0.0; 3].into(), Vec3::unit_x(), Vec3::unit_y(), size, steps).build()
    }

    /// Creates a box. `size` is one edge length, or one per axis. Each face maps the whole texture.
    pub fn cube(size: impl ToScale) -> Self {
        let size = size.to_scale();
        let [x, y, z] = [Vec3::unit_x(), Vec3::unit_y(), Vec3::unit_z()];
        let add_face = |builder: ShapeBuilder, (right, up): (Vec3, Vec3)| {
            builder.add_rectangle(right.cross(up) * 0.5, right, up, size, 1)
        };
        [(x, z), (y, z), (-x, z), (-y, z), (x, y), (x, -y)].into_iter().fold(ShapeBuilder::default(), add_face).build()
    }

    /// Creates a sphere with its poles on Z.
    pub fn sphere(radius: f32) -> Self {
        let meridian = |v: f32| {
            let (sin, cos) = ((v - 0.5) * PI).sin_cos();
            [radius * cos, radius * sin, cos, sin]
        };
        ShapeBuilder::default().add_revolved_surface(RADIAL_SEGMENTS / 2, meridian).build()
    }

    /// Creates a capped cylinder along Z.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self::create_truncated_cone(radius, radius, height)
    }

    /// Creates a capped cone that points along +Z.
    pub fn cone(radius: f32, height: f32) -> Self {
        Self::create_truncated_cone(radius, 0.0, height)
    }

    /// Creates a torus about Z. `radius` is the distance from the origin to the centre of the tube.
    pub fn torus(radius: f32, tube_radius: f32) -> Self {
        let tube_profile = |v: f32| {
            let (sin, cos) = (v.fract() * TAU).sin_cos();
            [radius + tube_radius * cos, tube_radius * sin, cos, sin]
        };
        ShapeBuilder::default().add_revolved_surface(RADIAL_SEGMENTS / 2, tube_profile).build()
    }

    fn create_truncated_cone(bottom_radius: f32, top_radius: f32, height: f32) -> Self {
        let side_profile = |v: f32| {
            [bottom_radius + (top_radius - bottom_radius) * v, (v - 0.5) * height, height, bottom_radius - top_radius]
        };
        let mut builder = ShapeBuilder::default()
            .add_revolved_surface(1, side_profile)
            .add_revolved_surface(1, |v| [bottom_radius * v, -0.5 * height, 0.0, -1.0]);
        if top_radius != 0.0 {
            builder = builder.add_revolved_surface(1, |v| [top_radius * (1.0 - v), 0.5 * height, 0.0, 1.0]);
        }
        builder.build()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn degenerate_cylinders_and_cones_have_radial_normals() {
        for mesh in [Mesh::cylinder(1.0, 0.0), Mesh::cylinder(1.0, 1e-30), Mesh::cone(0.0, 0.0)] {
            let data = mesh.data();
            let normals = data.rows::<3>("normal").unwrap();
            assert!((Vec3::from(normals[0]) - Vec3::unit_y()).magnitude() < 1e-6);
            assert!(normals.iter().all(|&normal| (Vec3::from(normal).magnitude() - 1.0).abs() < 1e-6));
        }
    }

    #[test]
    fn triangle_winding_matches_vertex_normals() {
        let curved_meshes = [Mesh::sphere(2.0), Mesh::cylinder(1.0, 2.0), Mesh::cone(1.0, 2.0), Mesh::torus(2.0, 0.5)];
        for mesh in curved_meshes.into_iter().chain([Mesh::card(1.0, 2.0), Mesh::plane(1.0, 2.0, 3), Mesh::cube(2.0)]) {
            let data = mesh.data();
            let get_vector = |column, index: u32| Vec3::from(data.rows::<3>(column).unwrap()[index as usize]);
            for &[a, b, c] in data.indices.as_ref().unwrap().as_chunks().0 {
                let area = (get_vector("vertex", b) - get_vector("vertex", a))
                    .cross(get_vector("vertex", c) - get_vector("vertex", a));
                assert!(area.magnitude() < 1e-5 || area.normalize().dot(get_vector("normal", a)) > 0.9);
            }
        }
    }
}
