//! Places props on the terrain, and accumulates the shadows that they cast on it.

use serde_json::json;

use super::SUN_DIRECTION;
use super::field::ScalarField;
use super::terrain::Terrain;
use crate::glb::{Glb, round_components, to_y_up, to_y_up_rotation};
use crate::math::*;
use crate::mesh::Mesh;

/// A glTF mesh that any number of nodes can instance.
pub struct Prop {
    name: &'static str,
    mesh: usize,
    /// The center of each triangle, and its area multiplied by the prop's opacity.
    casters: Vec<(Vec3, f32)>,
}

pub struct SceneBuilder {
    pub glb: Glb,
    pub terrain: Terrain,
    /// The optical depth of the occluders between the ground and the sun or the sky.
    optical_depth: ScalarField,
    roots: Vec<usize>,
    /// The nodes placed since the last group was closed.
    ungrouped_nodes: Vec<usize>,
}

impl SceneBuilder {
    pub fn new() -> Self {
        Self {
            glb: Glb::default(),
            terrain: Terrain::new(),
            optical_depth: ScalarField::from_value(0.0),
            roots: Vec::new(),
            ungrouped_nodes: Vec::new(),
        }
    }

    /// Creates a prop from pairs of mesh and material index. It blocks the fraction `opacity` of incident light.
    pub fn create_prop(&mut self, name: &'static str, parts: &[(Mesh, usize)], opacity: f32) -> Prop {
        let mut casters = Vec::new();
        for (mesh, _) in parts {
            casters.extend(mesh.triangles.iter().map(|&triangle| {
                let center = triangle.iter().map(|&i| mesh.vertices[i].position).sum::<Vec3>() / 3.0;
                (center, mesh.compute_area(triangle) * opacity)
            }));
        }
        Prop { name, mesh: self.glb.add_mesh(name, parts), casters }
    }

    /// Places `prop` on the terrain's surface, rotated by `heading` radians.
    pub fn place_on_ground(&mut self, prop: &Prop, position: Vec2, heading: f32, scale: f32) {
        self.place_prop(prop, self.terrain.get_surface_point(position), Quat::from_angle_z(Rad(heading)), scale);
    }

    pub fn place_prop(&mut self, prop: &Prop, position: Vec3, rotation: Quat, scale: f32) {
        for &(center, area) in &prop.casters {
            let offset = rotation * center * scale;
            let area = area * scale * scale;
            if offset.z > 0.0 && area > 0.0 {
                let ground_point = (position + offset).truncate();
                let blur_radius = 1.5 + area.sqrt();
                self.optical_depth.splat(
                    ground_point - SUN_DIRECTION.truncate() * (offset.z / SUN_DIRECTION.z),
                    blur_radius + 0.03 * offset.z,
                    0.5 * area,
                );
                self.optical_depth.splat(ground_point, blur_radius + 1.0 + 0.25 * offset.z, 0.25 * area);
            }
        }
        self.ungrouped_nodes.push(self.glb.add_node(json!({
            "name": prop.name,
            "mesh": prop.mesh,
            "translation": round_components(to_y_up(position)),
            "rotation": round_components(to_y_up_rotation(rotation)),
            "scale": round_components([scale; 3]),
        })));
    }

    /// Puts the nodes placed since the last call under one parent.
    pub fn close_group(&mut self, name: &str) {
        let children = std::mem::take(&mut self.ungrouped_nodes);
        self.roots.push(self.glb.add_node(json!({ "name": name, "children": children })));
    }

    /// Adds geometry that is in world space and casts no shadow.
    pub fn add_scenery(&mut self, name: &str, parts: &[(Mesh, usize)]) {
        let mesh = self.glb.add_mesh(name, parts);
        self.roots.push(self.glb.add_node(json!({ "name": name, "mesh": mesh })));
    }

    /// Adds geometry that surrounds the scene, with the tag `backdrop`.
    pub fn add_backdrop(&mut self, name: &str, parts: &[(Mesh, usize)]) {
        let mesh = self.glb.add_mesh(name, parts);
        self.roots.push(self.glb.add_node(json!({ "name": name, "mesh": mesh, "extras": { "backdrop": true } })));
    }

    /// The shadow intensity on the ground at `p`, from 0 to 1.
    pub fn sample_shadow(&self, p: Vec2) -> f32 {
        1.0 - (-self.optical_depth.sample(p)).exp()
    }

    pub fn finish(mut self) -> Vec<u8> {
        let eye = vec3(16.0, -240.0, 22.0);
        let target = vec3(8.0, 0.0, 20.0);
        self.roots.push(self.glb.add_camera(eye, target, cgmath::Deg(30.0), [1.0, 2000.0]));
        self.glb.finish("environment", &self.roots)
    }
}
