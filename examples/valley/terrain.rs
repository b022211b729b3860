//! The shape and colour of the land, in metres. The river runs along +Y, and its surface is at z = 0.

use ailurus::prelude::*;

/// The terrain has this many tiles along each side, which are culled separately.
const TILE_COUNT: u16 = 10;
const TILE_QUAD_COUNT: u16 = 22;
const HALF_EXTENT: f32 = 3400.0;
/// The distance from the waterline to the footpath.
const PATH_OFFSET: f32 = 5.0;

/// The parents of everything on each side of the river.
pub struct Banks {
    pub left: NodeId,
    pub right: NodeId,
}

impl Banks {
    pub fn new(app: &mut App) -> Self {
        let mut render = app.scene.node(app.render);
        let material = Material::metallic_roughness([1.0; 3], 0.0, 1.0).with_reflectance([1.0; 3], 0.1);
        let [left, right] =
            ["left bank", "right bank"].map(|name| render.attach_new_node(name).set_material(&material).id());
        Self { left, right }
    }

    pub fn select_parent(&self, position: Vec3) -> NodeId {
        if position.x < compute_river_center(position.y) { self.left } else { self.right }
    }
}

pub fn smoothstep(start: f32, end: f32, value: f32) -> f32 {
    let fraction = ((value - start) / (end - start)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// Value noise from 0 to 1, which repeats every `period` units.
fn compute_periodic_noise(x: f32, y: f32, period: i32) -> f32 {
    let hash_corner = |column: i32, row: i32| {
        let [column, row] = [column, row].map(|index| index.rem_euclid(period).cast_unsigned());
        let bits = column.wrapping_mul(0x9e37_79b1) ^ row.wrapping_mul(0x85eb_ca77);
        ((bits ^ (bits >> 15)).wrapping_mul(0x2c1b_3c6d) >> 16) as f32 / 65535.0
    };
    let [column, row] = [x.floor() as i32, y.floor() as i32];
    let x_weight = smoothstep(0.0, 1.0, x - x.floor());
    let sample_row = |row| hash_corner(column, row) * (1.0 - x_weight) + hash_corner(column + 1, row) * x_weight;
    let y_weight = smoothstep(0.0, 1.0, y - y.floor());
    sample_row(row) * (1.0 - y_weight) + sample_row(row + 1) * y_weight
}

/// Noise from 0 to 1 whose features are about `size` wide.
pub fn compute_noise(x: f32, y: f32, size: f32) -> f32 {
    // Rotating by an angle that depends on the size keeps the grids of different octaves from aligning.
    let (sin, cos) = size.sin_cos();
    compute_periodic_noise((x * cos - y * sin) / size, (x * sin + y * cos) / size, 1 << 16)
}

/// Noise from 0 to 1 with sharp crests, and more detail near them.
fn compute_ridges(x: f32, y: f32) -> f32 {
    let mut sum = 0.0;
    let mut weight = 0.6;
    for size in [1100.0, 520.0, 240.0, 110.0, 50.0] {
        let crest = 1.0 - (2.0 * compute_noise(x, y, size) - 1.0).abs();
        sum += weight * crest * crest;
        weight *= 0.25 + 0.3 * crest;
    }
    sum
}

pub fn compute_river_center(y: f32) -> f32 {
    -22.0 + 26.0 * (y / 130.0).sin() - 70.0 * smoothstep(120.0, 600.0, y) - 0.08 * (y - 600.0).max(0.0)
}

/// The river widens into a lake.
pub fn compute_river_half_width(y: f32) -> f32 {
    13.0 + 3.0 * (y / 37.0).sin() + 50.0 * smoothstep(70.0, 380.0, y)
}

/// The distance from the waterline, which is negative in the river.
pub fn compute_shore_distance(x: f32, y: f32) -> f32 {
    (x - compute_river_center(y)).abs() - compute_river_half_width(y)
}

pub fn compute_height(x: f32, y: f32) -> f32 {
    let shore_distance = compute_shore_distance(x, y);
    let bank = 1.6 * smoothstep(-3.0, 4.0, shore_distance + 1.6 * compute_noise(x, y, 4.0) - 0.5) - 0.6;
    let hills = smoothstep(8.0, 220.0, shore_distance) * (22.0 + 36.0 * compute_noise(x, y, 130.0));
    // Lower mountains close the far end of the valley.
    let mountain_weight = smoothstep(120.0, 1500.0, shore_distance).max(0.33 * smoothstep(2000.0, 3200.0, y));
    bank + hills + if mountain_weight > 0.0 { mountain_weight * (120.0 + 760.0 * compute_ridges(x, y)) } else { 0.0 }
}

/// The point on the ground that is `shore_distance` from the waterline, on the left bank if `side` is -1, else 1.
pub fn compute_bank_point(side: f32, y: f32, shore_distance: f32) -> Vec3 {
    let x = compute_river_center(y) + side * (compute_river_half_width(y) + shore_distance);
    Vec3::new(x, y, compute_height(x, y))
}

pub fn compute_path_point(side: f32, y: f32) -> Vec3 {
    compute_bank_point(side, y, PATH_OFFSET)
}

/// From 0 in meadows to 1 in dense forest.
pub fn compute_forest_density(Vec3 { x, y, z }: Vec3) -> f32 {
    let noise = 0.65 * compute_noise(x, y, 170.0) + 0.35 * compute_noise(x, y, 47.0);
    smoothstep(0.36, 0.52, noise) * smoothstep(12.0, 40.0, compute_shore_distance(x, y)) * smoothstep(330.0, 200.0, z)
}

/// From 0 on the footpath and in the river to 1 where grass grows.
pub fn compute_grass_cover(Vec3 { x, y, z }: Vec3) -> f32 {
    smoothstep(0.7, 1.5, (compute_shore_distance(x, y) - PATH_OFFSET).abs()) * smoothstep(0.0, 0.25, z)
}

pub fn compute_grass_color(Vec3 { x, y, .. }: Vec3) -> Vec3 {
    let dryness = 0.6 * compute_noise(x, y, 61.0) + 0.4 * compute_noise(x, y, 9.0);
    Vec3::new(0.09, 0.2, 0.025).lerp(Vec3::new(0.3, 0.3, 0.05), smoothstep(0.3, 0.8, dryness))
}

/// The linear colour of the ground.
fn compute_ground_color(position: Vec3, normal: Vec3) -> Vec3 {
    let noise = compute_noise(position.x, position.y, 73.0);
    let rock = Vec3::new(0.17, 0.155, 0.15) * (0.6 + 0.8 * noise);
    let rock_cover = smoothstep(0.78, 0.66, normal.z).max(smoothstep(240.0, 420.0, position.z + 100.0 * noise));
    let snow_cover = smoothstep(380.0, 460.0, position.z - 140.0 * noise) * smoothstep(0.5, 0.7, normal.z);
    Vec3::new(0.34, 0.25, 0.15)
        .lerp(compute_grass_color(position), compute_grass_cover(position))
        .lerp(Vec3::new(0.025, 0.06, 0.02), 0.85 * compute_forest_density(position))
        .lerp(rock, rock_cover)
        .lerp(Vec3::new(0.9, 0.92, 0.96), snow_cover)
}

/// The vertex in `column` and `row` of the whole grid. Columns follow the river, and the grid is densest at the camera.
fn compute_grid_point(column: f32, row: f32) -> Vec3 {
    let spread = |index: f32, center: f32| {
        let fraction = (index / f32::from(TILE_COUNT * TILE_QUAD_COUNT) - center) / (1.0 - center);
        HALF_EXTENT * (0.03 * fraction + 0.97 * fraction.powi(3))
    };
    let y = spread(row, 0.4) + 10.0;
    let offset = spread(column, 0.5);
    // Scaling by the river's width keeps the columns parallel to its banks.
    let x = compute_river_center(y) + offset + (compute_river_half_width(y) - 6.0) * (offset / 3.0).clamp(-1.0, 1.0);
    Vec3::new(x, y, compute_height(x, y))
}

fn create_tile(first_column: u16, first_row: u16) -> Result<Mesh> {
    // The points have a border of one, for the normals.
    const STRIDE: u16 = TILE_QUAD_COUNT + 3;
    let points: Vec<Vec3> = (0..STRIDE * STRIDE)
        .map(|index| [first_column + index % STRIDE, first_row + index / STRIDE].map(|cell| f32::from(cell) - 1.0))
        .map(|[column, row]| compute_grid_point(column, row))
        .collect();
    let get_point = |column: u16, row: u16| points[usize::from(row * STRIDE + column)];
    let mut builder = MeshBuilder::default();
    for row in 1..STRIDE - 1 {
        for column in 1..STRIDE - 1 {
            let position = get_point(column, row);
            let across = get_point(column + 1, row) - get_point(column - 1, row);
            let normal = across.cross(get_point(column, row + 1) - get_point(column, row - 1)).normalize();
            let index = builder.add_vertex(position, normal, compute_ground_color(position, normal));
            if row > 1 && column > 1 {
                let below = index - u32::from(TILE_QUAD_COUNT + 1);
                builder.indices.extend([below - 1, below, index, below - 1, index, index - 1]);
            }
        }
    }
    let texcoords: Vec<[f32; 2]> = builder.positions.iter().map(|&[x, y, _]| [x / 23.0, y / 23.0]).collect();
    Mesh::new(builder.into_mesh_data().with_column("texcoord", texcoords))
}

pub fn add_terrain(scene: &mut Scene, banks: &Banks) -> Result<()> {
    let detail_texture = Texture::from_fn(256, 256, |x, y| {
        let octaves = [8, 32, 128].map(|period| {
            compute_periodic_noise(x as f32 * period as f32 / 256.0, y as f32 * period as f32 / 256.0, period)
        });
        let value = (195.0 + 20.0 * octaves.iter().sum::<f32>()) as u8;
        [value, value, value, 255]
    })?;
    for tile_index in 0..TILE_COUNT * TILE_COUNT {
        let [column, row] = [tile_index % TILE_COUNT, tile_index / TILE_COUNT];
        let bank = if column < TILE_COUNT / 2 { banks.left } else { banks.right };
        let tile = create_tile(column * TILE_QUAD_COUNT, row * TILE_QUAD_COUNT)?;
        scene.node(bank).attach(&tile).set_texture(&detail_texture);
    }
    Ok(())
}

/// Collects triangles with normals and linear vertex colours.
#[derive(Default)]
pub struct MeshBuilder {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    colors: Vec<[f32; 3]>,
    pub indices: Vec<u32>,
}

impl MeshBuilder {
    /// Returns the vertex's index.
    pub fn add_vertex(&mut self, position: Vec3, normal: Vec3, color: Vec3) -> u32 {
        self.positions.push(position.into());
        self.normals.push(normal.normalize().into());
        self.colors.push(color.into());
        self.positions.len() as u32 - 1
    }

    pub fn into_mesh_data(self) -> MeshData {
        MeshData::new(Primitive::Triangles)
            .with_column("vertex", self.positions)
            .with_column("normal", self.normals)
            .with_column("color", self.colors)
            .with_indices(self.indices)
    }
}
