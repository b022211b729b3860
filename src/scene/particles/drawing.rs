//! The nodes, meshes and data texture that draw one emitter. `shaders/prologue/particles.glsl` reads that texture.

use std::sync::{Arc, LazyLock};

use cgmath::{InnerSpace, VectorSpace};
use rustc_hash::FxHashMap;
use wide::f32x4;

use super::Emitter;
use super::simulation::{Lifetimes, Particle, Simulation};
use crate::asset::{Format, Mesh, MeshData, Primitive, Sampler, Texture, TextureData, TextureKind, Wrap, column_name};
use crate::interface::names::particles::{DATA_INPUT, MESH_COLUMN, SOFTNESS_INPUT, SPRITE_COLUMN, TRAIL_COLUMN};
use crate::math::{Affine, Bounds, Row, Vec3, Vec4};
use crate::scene::{NodeId, NodeMut, Scene, Shadows};
use crate::state::{BlendFactor, BlendMode, ColorBlend, SetState};

// The layout of the data texture, which the shader repeats: the curves, the settings, and then the particles.
const TEXTURE_WIDTH: usize = 1024;
const CURVE_LENGTH: usize = 65;
const HEADER_LENGTH: usize = 2 * CURVE_LENGTH + 6;
/// The fraction of its life is added to a particle's variant, and must not round up to the next.
const MAX_LIFE_FRACTION: f32 = 0.9998;

type Texel = [u8; size_of::<Row>()];

/// A white disc whose alpha falls smoothly to 0 at its edge.
static DISC_TEXTURE: LazyLock<Texture> = LazyLock::new(|| {
    const SIZE: u32 = 32;
    let compute_texel = |index: u32| {
        let [x, y] = [index % SIZE, index / SIZE].map(|texel| 2.0 * texel as f32 / (SIZE - 1) as f32 - 1.0);
        [255, 255, 255, (255.0 * (1.0 - x * x - y * y).max(0.0).powi(2)).round() as u8]
    };
    Texture::from_prepared(TextureData {
        name: "particle".into(),
        sampler: Sampler::MIPMAPPED.with_wrap(Wrap::Clamp),
        ..TextureData::from_texels(TextureKind::D2, [SIZE, SIZE, 1], (0..SIZE * SIZE).map(compute_texel).collect())
    })
});
static SPRITE_MESH: LazyLock<Mesh> =
    LazyLock::new(|| create_marked_mesh((*Mesh::card(1.0, 1.0).data()).clone(), SPRITE_COLUMN));

/// Adds the column that tells the linker how to position the mesh, and a colour column for the particle's to multiply.
fn create_marked_mesh(mut data: MeshData, marker_column: &str) -> Mesh {
    let vertex_count = data.vertex_count();
    if data.column(column_name::COLOR).is_none() {
        data.set_column(column_name::COLOR, vec![[1.0; 4]; vertex_count]);
    }
    Mesh::new(data.with_column(marker_column, vec![[0.0]; vertex_count]))
        .expect("the new columns have a row for each vertex")
}

/// Creates a strip in which a vertex's x is its side, and its y the index of its point along the trail.
fn create_trail_mesh(point_count: usize) -> Mesh {
    let vertices: Vec<_> =
        (0..point_count).flat_map(|point| [-0.5, 0.5].map(|side| [side, point as f32, 0.0])).collect();
    // The head is at the centre of the texture, where the particle covers it.
    let compute_texcoord = |&[side, point, _]: &[f32; 3]| [0.5 + side, 0.5 - 0.5 * point / (point_count - 1) as f32];
    let indices = (0..point_count as u32 - 1).flat_map(|point| [0, 2, 1, 1, 2, 3].map(|corner| 2 * point + corner));
    let data = MeshData::new(Primitive::Triangles)
        .with_column(column_name::VERTEX, vertices.clone())
        .with_column(column_name::NORMAL, vec![[0.0, -1.0, 0.0]; vertices.len()])
        .with_column(column_name::TEXCOORD, vertices.iter().map(compute_texcoord).collect::<Vec<_>>())
        .with_indices(indices.collect::<Vec<_>>());
    create_marked_mesh(data, TRAIL_COLUMN)
}

/// Sets or clears the state that sprites and trails have by default.
fn set_sprite_state(node: &mut NodeMut<'_>, is_enabled: bool) {
    if is_enabled {
        node.set_texture(&DISC_TEXTURE).set_transparency(true).set_depth_write(false).set_two_sided(true);
        node.set_light_off().hide_from(Shadows::MASK);
    } else {
        node.clear_texture().clear_transparency().clear_depth_write().clear_two_sided();
        node.clear_light().show_to(Shadows::MASK);
    }
}

/// Interpolates `keys`, which are at equal intervals, at each texel of a curve.
fn sample_curve(keys: impl Fn(usize) -> Vec4, key_count: usize) -> impl Iterator<Item = Vec4> {
    (0..CURVE_LENGTH).map(move |index| {
        let Some(last_key) = key_count.checked_sub(1) else { return [1.0; 4].into() };
        let position = (index * last_key) as f32 / (CURVE_LENGTH - 1) as f32;
        let key = (position as usize).min(last_key);
        keys(key).lerp(keys((key + 1).min(last_key)), position.fract())
    })
}

/// What the data texture was written from, apart from the particles.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ViewInputs {
    simulation_to_node: Affine,
    /// In the space of the simulation.
    sort_origin: Option<Vec3>,
}

/// The children of an emitter's node, and their data.
#[derive(Debug)]
pub(super) struct ParticleRenderer {
    /// The nodes that draw the trails and the particles, in that order.
    nodes: [NodeId; 2],
    texture: Texture,
    /// The colour curve, and then the size curve.
    curves: Vec<Row>,
    /// The largest distance of a vertex from its particle.
    margin: f32,
    /// The revision of the emitter's mesh that was copied.
    mesh_revision: Option<u64>,
    /// `None` if the particles have changed since.
    written_inputs: Option<ViewInputs>,
    /// A scratch buffer: the distance and the index of each particle.
    draw_order: Vec<(f32, u32)>,
}

impl ParticleRenderer {
    pub fn new(node: &mut NodeMut<'_>, emitter: &Emitter) -> Self {
        let nodes = ["trails", "particles"].map(|name| node.attach_new_node(name).id());
        let mut renderer = Self::from_nodes(node.scene, nodes);
        renderer.apply_settings(node, emitter, None);
        renderer
    }

    /// Creates a data texture, and sets it on those of `nodes` that exist.
    fn from_nodes(scene: &mut Scene, nodes: [NodeId; 2]) -> Self {
        let texture = Texture::from_prepared(create_texture_data(1));
        for id in nodes {
            let Ok(mut node) = scene.try_node(id) else { continue };
            node.mark_extended().set_shader_input(DATA_INPUT, &texture).set_instance_count(1).set_bounds(Bounds::EMPTY);
        }
        Self {
            nodes,
            texture,
            curves: Vec::new(),
            margin: 0.0,
            mesh_revision: None,
            written_inputs: None,
            draw_order: Vec::new(),
        }
    }

    /// Returns the renderer for the copy of the emitter's node `original`. `copies` maps each copied node to its copy.
    pub fn create_copy(&self, scene: &mut Scene, original: NodeId, copies: &FxHashMap<NodeId, NodeId>) -> Self {
        let nodes = self.nodes.map(|id| {
            let child = if scene.contains(id) { scene.find_instance_under(id, original) } else { None };
            child.map_or(NodeId::default(), |child| copies[&child])
        });
        Self {
            curves: self.curves.clone(),
            margin: self.margin,
            mesh_revision: self.mesh_revision,
            ..Self::from_nodes(scene, nodes)
        }
    }

    /// Edits `instance` from now on, if `removed_node` is one of the nodes that draw.
    pub fn replace_node(&mut self, removed_node: NodeId, instance: NodeId) {
        self.nodes = self.nodes.map(|id| if id == removed_node { instance } else { id });
    }

    /// Updates what differs between `emitter` and `old_emitter`, so that other render state on `node` is preserved.
    pub fn apply_settings(&mut self, node: &mut NodeMut<'_>, emitter: &Emitter, old_emitter: Option<&Emitter>) {
        let is_sprite = emitter.mesh.is_none();
        if is_sprite != old_emitter.is_some_and(|old| old.mesh.is_none()) {
            set_sprite_state(node, is_sprite);
        }
        match (emitter.is_additive, old_emitter.is_some_and(|old| old.is_additive)) {
            (true, false) => {
                let blend = ColorBlend::new(BlendMode::Add, BlendFactor::IncomingAlpha, BlendFactor::One);
                node.set_color_blend(blend.with_alpha(BlendMode::Add, BlendFactor::Zero, BlendFactor::One));
            }
            (false, true) => _ = node.clear_color_blend(),
            _ => {}
        }

        let [trail_node, particle_node] = self.nodes;
        let mesh_revision = emitter.mesh.as_ref().map(Mesh::revision);
        if (old_emitter.is_none_or(|old| old.mesh != emitter.mesh) || self.mesh_revision != mesh_revision)
            && let Ok(mut child) = node.scene.try_node(particle_node)
        {
            let copy_mesh = |mesh: &Mesh| create_marked_mesh((*mesh.data()).clone(), MESH_COLUMN);
            child.remove_all_geoms().add_geom(&emitter.mesh.as_ref().map_or_else(|| SPRITE_MESH.clone(), copy_mesh));
        }
        self.mesh_revision = mesh_revision;
        let history_length = emitter.get_history_length();
        if old_emitter.is_none_or(|old| (old.get_history_length(), old.mesh.is_none()) != (history_length, is_sprite))
            && let Ok(mut child) = node.scene.try_node(trail_node)
        {
            set_sprite_state(child.remove_all_geoms(), !is_sprite);
            if history_length > 0 {
                child.add_geom(&create_trail_mesh(history_length + 1));
            }
        }
        for id in self.nodes {
            match node.scene.try_node(id) {
                Ok(mut child) if emitter.softness > 0.0 => _ = child.set_shader_input(SOFTNESS_INPUT, emitter.softness),
                Ok(mut child) => _ = child.clear_shader_input(SOFTNESS_INPUT),
                Err(_) => {}
            }
        }
        self.compute_curves(emitter);
        self.invalidate_texture();
    }

    fn compute_curves(&mut self, emitter: &Emitter) {
        let Emitter { colors, sizes, aspect_ratios, .. } = emitter;
        let sample_scalars =
            |keys: &'_ [f32]| sample_curve(|key| [keys[key]; 4].into(), keys.len()).collect::<Vec<_>>();
        let combine_size = |(size, ratio): (Vec4, Vec4)| [size.x * ratio.x, size.x, 0.0, 0.0];
        self.curves.clear();
        self.curves.extend(sample_curve(|key| colors[key].into(), colors.len()).map(Into::<Row>::into));
        self.curves.extend(sample_scalars(sizes).into_iter().zip(sample_scalars(aspect_ratios)).map(combine_size));

        let max_size = self.curves[CURVE_LENGTH..].as_flattened().iter().fold(0_f32, |max, size| max.max(size.abs()));
        let max_factor = emitter.size_factor.start().abs().max(emitter.size_factor.end().abs());
        let bounds = emitter.mesh.as_ref().unwrap_or(&SPRITE_MESH).data().bounds();
        let radius = if bounds.is_empty() { 0.0 } else { bounds.center().magnitude() + bounds.radius() };
        self.margin = max_size * max_factor * radius.max(emitter.trail.map_or(0.0, |trail| 0.5 * trail.width.abs()));
    }

    /// Records that the particles have changed.
    pub fn invalidate_texture(&mut self) {
        self.written_inputs = None;
    }

    /// Updates the texture, the instance count and the bounds of the emitter `id`, unless nothing has changed.
    pub fn update_nodes(&mut self, scene: &mut Scene, id: NodeId, emitter: &Emitter, simulation: &Simulation) {
        if self.mesh_revision != emitter.mesh.as_ref().map(Mesh::revision) {
            self.apply_settings(&mut scene.node(id), emitter, Some(emitter));
        }
        let space = emitter.is_local.then_some(id);
        let camera = emitter.sort_camera.filter(|&camera| scene.contains(camera));
        let inputs = ViewInputs {
            simulation_to_node: scene.get_relative_transform(space, Some(id)).rounded(),
            sort_origin: camera.map(|camera| scene.get_relative_transform(Some(camera), space).rounded().origin()),
        };
        if self.written_inputs.replace(inputs) == Some(inputs) {
            return;
        }
        let count = simulation.particles.len();
        let bounds = (count > 0).then(|| self.write_texture(emitter, simulation, &inputs));
        // The trails of mesh particles cast no shadow. Those of sprites inherit that from the emitter's node.
        let trail_hidden_mask = if emitter.mesh.is_some() { Shadows::MASK } else { 0 };
        for (child, hidden_mask) in self.nodes.into_iter().zip([trail_hidden_mask, 0]) {
            let Ok(mut child) = scene.try_node(child) else { continue };
            match bounds {
                Some(bounds) => child.set_hidden_mask(hidden_mask).set_instance_count(count as u32).set_bounds(bounds),
                None => child.hide(),
            };
        }
    }

    /// Returns the bounds of everything that is drawn, in the node's space.
    fn write_texture(&mut self, emitter: &Emitter, simulation: &Simulation, inputs: &ViewInputs) -> Bounds {
        let particles = &simulation.particles;
        let history_length = emitter.get_history_length();
        let row_count = (HEADER_LENGTH + particles.len() * (1 + history_length)).div_ceil(TEXTURE_WIDTH);
        // The whole texture is uploaded, so it has few spare rows.
        if !(row_count..=row_count + row_count / 2 + 1).contains(&(self.texture.data().size[1] as usize)) {
            self.texture.store_prepared(Arc::new(create_texture_data((row_count + row_count / 8).min(TEXTURE_WIDTH))));
        }
        self.draw_order.clear();
        if let Some(origin) = inputs.sort_origin {
            self.draw_order.extend(particles.iter().map(|particle| (particle.position - origin).magnitude2()).zip(0..));
            self.draw_order.sort_unstable_by(|(left, _), (right, _)| right.total_cmp(left));
        }

        let mut bounds = Bounds::EMPTY;
        self.texture.edit_in_place(|data| {
            let (header, records) = data.pixels_mut().as_chunks_mut().0.split_at_mut(HEADER_LENGTH);
            for (texel, row) in header.iter_mut().zip(self.curves.iter().chain(&pack_settings(emitter, inputs))) {
                *texel = bytemuck::cast(*row);
            }
            bounds = match inputs.sort_origin {
                Some(_) => write_records(
                    records,
                    self.draw_order.iter().map(|&(_, index)| index as usize),
                    emitter,
                    simulation,
                ),
                None => write_records(records, 0..particles.len(), emitter, simulation),
            };
        });
        let Bounds { min, max } = bounds.transform_by(&inputs.simulation_to_node);
        let margin = Vec3::from([self.margin; 3]);
        Bounds { min: min - margin, max: max + margin }
    }
}

fn create_texture_data(row_count: usize) -> TextureData {
    TextureData {
        name: "particle data".into(),
        levels: Arc::new(vec![vec![0; row_count * TEXTURE_WIDTH * size_of::<Texel>()]]),
        sampler: Sampler::NEAREST,
        ..TextureData::blank(TextureKind::D2, [TEXTURE_WIDTH as u32, row_count as u32, 1], Format::Rgba32F)
    }
}

fn pack_settings(emitter: &Emitter, inputs: &ViewInputs) -> [Row; HEADER_LENGTH - 2 * CURVE_LENGTH] {
    let Emitter { size_factor, rotation, spin, frames, .. } = emitter;
    let [min_lifetime, max_lifetime] = emitter.get_lifetime_limits();
    let [column_count, row_count] = frames.map(|count| count.max(1) as f32);
    let Affine([x_row, y_row, z_row]) = inputs.simulation_to_node;
    [
        x_row,
        y_row,
        z_row,
        [*size_factor.start(), rotation.start().to_radians(), spin.start().to_radians(), min_lifetime],
        [*size_factor.end(), rotation.end().to_radians(), spin.end().to_radians(), max_lifetime],
        [column_count, row_count, emitter.get_history_length() as f32, emitter.trail.map_or(0.0, |trail| trail.width)],
    ]
}

/// Writes the particles at `indices`, each followed by the points of its trail. Returns the bounds of all positions.
fn write_records(
    texels: &mut [Texel],
    indices: impl Iterator<Item = usize>,
    emitter: &Emitter,
    simulation: &Simulation,
) -> Bounds {
    let lifetimes = Lifetimes::new(emitter);
    let history_length = emitter.get_history_length();
    let [mut min, mut max]: [f32x4; 2] = Bounds::EMPTY.to_lanes();
    let mut write_point = |texel: &mut Texel, Vec3 { x, y, z }: Vec3, w: f32| {
        let lanes = f32x4::from_array([x, y, z, w]);
        (min, max) = (lanes.fast_min(min), lanes.fast_max(max));
        *texel = bytemuck::cast(lanes);
    };
    for (record, index) in texels.chunks_exact_mut(1 + history_length).zip(indices) {
        let particle: &Particle = &simulation.particles[index];
        let life_fraction = (particle.age / lifetimes.get_lifetime(particle)).min(MAX_LIFE_FRACTION);
        write_point(&mut record[0], particle.position, particle.variant + life_fraction);
        if history_length > 0 {
            let history = &simulation.histories[index * history_length..][..history_length];
            for (texel, &position) in record[1..].iter_mut().zip(history) {
                write_point(texel, position, 0.0);
            }
            // The end slides along the last segment, so that the trail's length is constant between ticks.
            let end = history[history_length - 1].lerp(history[history_length - 2], simulation.trail_phase);
            write_point(&mut record[history_length], end, 0.0);
        }
    }
    Bounds::from_lanes([min, max])
}
