//! Trees and grass. Each is an ordinary node, and those that share a mesh share a draw call.

use std::f32::consts::TAU;

use ailurus::prelude::*;
use fastrand::Rng;

use crate::terrain::{
    Banks, MeshBuilder, compute_bank_point, compute_forest_density, compute_grass_color, compute_grass_cover,
};

const FIR_COUNT: usize = 6000;
const MAPLE_COUNT: usize = 170;
const TUFT_COUNT: usize = 3000;
/// The distance beyond which a tree is drawn with its coarse mesh.
const DETAIL_DISTANCE: f32 = 110.0;
const BARK_COLOR: Vec3 = Vec3::new(0.07, 0.045, 0.03);
const UP: Vec3 = Vec3::new(0.0, 0.0, 1.0);

fn compute_heading_vector(angle: f32) -> Vec3 {
    Vec3::new(angle.cos(), angle.sin(), 0.0)
}

fn choose_unit_vector(rng: &mut Rng) -> Vec3 {
    let z = 2.0 * rng.f32() - 1.0;
    compute_heading_vector(TAU * rng.f32()) * (1.0 - z * z).sqrt() + UP * z
}

impl MeshBuilder {
    /// Adds a triangle of positions and colours that has the same `normal` on both sides, as foliage that scatters does.
    fn add_leaf(&mut self, corners: [(Vec3, Vec3); 3], normal: Vec3) {
        let [first, second, third] = corners.map(|(position, color)| self.add_vertex(position, normal, color));
        self.indices.extend([first, second, third, first, third, second]);
    }

    /// Adds an open cone, which is darker towards its `base`.
    fn add_cone(&mut self, base: Vec3, tip: Vec3, radius: f32, color: Vec3) {
        const SIDE_COUNT: u32 = 6;
        let tip_index = self.add_vertex(tip, UP, color * 1.3);
        for side in 0..SIDE_COUNT {
            let outward = compute_heading_vector(TAU * side as f32 / SIDE_COUNT as f32);
            let index = self.add_vertex(base + outward * radius, outward + UP * 0.4, color * 0.7);
            self.indices.extend([tip_index, index, tip_index + 1 + (side + 1) % SIDE_COUNT]);
        }
    }
}

/// A fir that is 12 metres tall: a core of cones, with `bough_count` drooping boughs around it.
fn create_fir(color: Vec3, bough_count: u16, rng: &mut Rng) -> Result<Mesh> {
    let mut builder = MeshBuilder::default();
    let core_scale = if bough_count > 0 { 0.6 } else { 1.0 };
    for (base, tip, radius) in [(1.0, 7.5, 2.7), (4.2, 10.0, 2.0), (7.4, 12.0, 1.2)] {
        builder.add_cone(UP * base, UP * tip, radius * core_scale, color * core_scale);
    }
    if bough_count > 0 {
        builder.add_cone(-UP, UP * 9.0, 0.3, BARK_COLOR);
    }
    for index in 0..bough_count {
        let fraction = (f32::from(index) / f32::from(bough_count)).powf(1.3);
        let outward = compute_heading_vector(2.4 * f32::from(index));
        let length = (3.0 - 2.7 * fraction) * (0.75 + 0.45 * rng.f32());
        let root = UP * (2.4 + 9.5 * fraction);
        let tip = root + (outward - UP * 0.42) * length;
        let tip_color = color * (1.1 + 0.9 * rng.f32());
        for side in [-1.0, 1.0] {
            let edge = root + (outward * 0.6 + outward.cross(UP) * (0.24 * side) - UP * 0.45) * length;
            builder.add_leaf([(root, color * 0.4), (edge, color), (tip, tip_color)], outward + UP * 0.7);
        }
    }
    Mesh::new(builder.into_mesh_data())
}

/// A maple that is 8 metres tall, with `leaf_count` leaves in clusters. Fewer leaves are larger.
fn create_maple(color: Vec3, leaf_count: u16, seed: u64) -> Result<Mesh> {
    let mut rng = Rng::with_seed(seed);
    let mut builder = MeshBuilder::default();
    let crown_center = UP * 5.2;
    let clusters =
        [(); 11].map(|()| crown_center + choose_unit_vector(&mut rng).mul_element_wise(Vec3::new(2.7, 2.7, 1.9)));
    builder.add_cone(-UP, UP * 6.5, 0.36, BARK_COLOR);
    for cluster in &clusters[..usize::from(leaf_count / 100).min(clusters.len())] {
        builder.add_cone(UP * (0.45 * cluster.z), *cluster, 0.14, BARK_COLOR);
    }
    let leaf_radius = 13.0 / f32::from(leaf_count).sqrt();
    for cluster in clusters.into_iter().cycle().take(leaf_count.into()) {
        let offset = choose_unit_vector(&mut rng).mul_element_wise(Vec3::new(1.5, 1.5, 0.9)) * rng.f32().sqrt();
        let center = cluster + offset;
        let leaf_color = color * (0.75 + 0.35 * offset.z + 0.4 * rng.f32());
        let corners = [(); 3].map(|()| (center + choose_unit_vector(&mut rng) * leaf_radius, leaf_color));
        builder.add_leaf(corners, offset + (center - crown_center) * 0.3 + UP * 0.8);
    }
    Mesh::new(builder.into_mesh_data())
}

/// A tuft of grass, with blossoms if they have a colour.
fn create_tuft(color: Vec3, blossom_color: Option<Vec3>, rng: &mut Rng) -> Result<Mesh> {
    let mut builder = MeshBuilder::default();
    for index in 0..14 {
        let outward = compute_heading_vector(TAU * rng.f32());
        let root = outward * (0.45 * rng.f32());
        let width = compute_heading_vector(TAU * rng.f32()) * 0.025;
        let tip = root + (UP + outward * 0.4) * (0.2 + 0.3 * rng.f32());
        builder.add_leaf([(root - width, color * 0.6), (root + width, color * 0.6), (tip, color * 1.7)], UP);
        if let Some(blossom_color) = blossom_color.filter(|_| index < 5) {
            let corners = [0.0, 2.1, 4.2].map(|angle| compute_heading_vector(angle) * 0.06);
            builder.add_leaf(corners.map(|corner| (tip + corner + UP * (0.6 * corner.y), blossom_color)), UP);
        }
    }
    Mesh::new(builder.into_mesh_data())
}

/// Attaches a node at `position` with a random heading and size.
fn add_plant(scene: &mut Scene, banks: &Banks, position: Vec3, scale: f32, rng: &mut Rng) -> NodeId {
    let mut bank = scene.node(banks.select_parent(position));
    let scale = scale * (0.7 + 0.6 * rng.f32());
    bank.attach_new_node("plant").set_pos(position).set_h(360.0 * rng.f32()).set_scale(scale).id()
}

fn add_tree_levels(tree: &mut NodeMut<'_>, [fine_mesh, coarse_mesh]: &[Mesh; 2]) {
    tree.add_switch(DETAIL_DISTANCE, 0.0).attach(fine_mesh);
    tree.add_switch(f32::MAX, DETAIL_DISTANCE).attach(coarse_mesh);
}

fn choose_side(rng: &mut Rng) -> f32 {
    if rng.bool() { 1.0 } else { -1.0 }
}

pub fn add_plants(scene: &mut Scene, banks: &Banks, rng: &mut Rng) -> Result<()> {
    let mut firs = Vec::new();
    for color in [[0.03, 0.085, 0.03], [0.05, 0.11, 0.03], [0.025, 0.07, 0.04], [0.04, 0.1, 0.035], [0.2, 0.17, 0.025]]
    {
        firs.push([create_fir(color.into(), 90, rng)?, create_fir(color.into(), 0, rng)?]);
    }
    let mut fir_count = 0;
    while fir_count < FIR_COUNT {
        let y = 2200.0 * rng.f32().powi(2) - 150.0;
        let position = compute_bank_point(choose_side(rng), y, (300.0 + 0.5 * y.min(900.0)) * rng.f32() * 1.6);
        if rng.f32() < compute_forest_density(position) {
            // Distant trees are sparser and larger.
            let tree = add_plant(scene, banks, position, 1.1 + y.max(0.0) / 1800.0, rng);
            add_tree_levels(&mut scene.node(tree), &firs[(4.4 * rng.f32()) as usize]);
            fir_count += 1;
        }
    }

    let mut maples = Vec::new();
    for (color, seed) in
        [[0.6, 0.07, 0.02], [0.7, 0.24, 0.02], [0.62, 0.42, 0.04], [0.2, 0.3, 0.04]].into_iter().zip(1..)
    {
        maples.push([create_maple(color.into(), 1300, seed)?, create_maple(color.into(), 110, seed)?]);
    }
    for index in 0..MAPLE_COUNT {
        let position =
            compute_bank_point(choose_side(rng), 800.0 * rng.f32().powf(1.5) - 20.0, 10.0 + 60.0 * rng.f32().powi(2));
        let tree = add_plant(scene, banks, position, 1.0, rng);
        add_tree_levels(&mut scene.node(tree), &maples[index % maples.len()]);
    }

    let grass_color = compute_grass_color(Vec3::new(0.0, 0.0, 0.0));
    let mut tufts = Vec::new();
    for blossom_color in [None, None, Some([0.9, 0.85, 0.75]), Some([0.45, 0.25, 0.8])] {
        tufts.push(create_tuft(grass_color, blossom_color.map(Vec3::from), rng)?);
    }
    for _ in 0..TUFT_COUNT {
        let side = if rng.f32() < 0.8 { 1.0 } else { -1.0 };
        let position = compute_bank_point(side, 60.0 * rng.f32().powf(1.7), 13.0 * rng.f32().powf(1.3));
        if compute_grass_cover(position) > 0.7 {
            let tuft = add_plant(scene, banks, position, 1.0, rng);
            let mesh = &tufts[(4.0 * rng.f32().powi(4)) as usize];
            scene.node(tuft).add_geom(mesh).hide_from(Shadows::MASK);
        }
    }
    Ok(())
}
