//! Motion trails: the surface that a polyline sweeps as its node moves.

use std::collections::VecDeque;

use crate::asset::{Mesh, MeshData, Primitive, column_name};
use crate::diagnostic::Result;
use crate::math::{Mat4, ToColor, ToVec3, Vec3, Vec4};
use crate::scene::{NodeId, Scene, Shadows};
use crate::state::{ColorBlend, SetState};

/// The transform of the source node, in the space of the trail's node, at one update.
#[derive(Clone, Copy, Debug)]
struct TrailSample {
    /// In seconds.
    age: f32,
    transform: Mat4,
}

/// A glowing ribbon behind a moving node, like Panda3D's `MotionTrail`. It fades to black with the square of its age.
///
/// ```
/// use ailurus::effects::MotionTrail;
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Sword");
/// let sword = app.scene.node(app.render).attach_new_node("sword").set_y(10.0).id();
/// let mut trail = MotionTrail::new(&mut app.scene, sword, app.render);
/// trail.add_vertex([0.0, 0.0, 0.5], [0.0, 0.0, 0.4]).add_vertex([0.0, 0.0, 2.0], [0.5, 0.8, 1.0]);
///
/// for roll in [0.0, 10.0, 20.0] {
///     app.scene.node(sword).set_r(roll);
///     trail.update(&mut app.scene, 1.0 / 60.0)?;
/// }
/// assert!(app.scene.get(trail.node).get_bounds().max.x > 0.6);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct MotionTrail {
    /// The node that the trail follows.
    pub source: NodeId,
    /// The node that draws the trail: unlit, two-sided and additive until its state is changed. Texture coordinate u
    /// runs from the oldest end to the newest, and v from the first vertex to the last. Remove it to end the trail.
    pub node: NodeId,
    /// The length of the trail in seconds. The default is 1.
    pub time_window: f32,
    /// The positions in the space of `source`, and the colours.
    vertices: Vec<(Vec3, Vec4)>,
    /// The newest is first.
    samples: VecDeque<TrailSample>,
    mesh: Mesh,
}

impl MotionTrail {
    /// Creates a trail without vertices that follows `source`. It stays where it was drawn in the space of `parent`.
    ///
    /// # Panics
    /// If `parent` was removed.
    #[track_caller]
    pub fn new(scene: &mut Scene, source: NodeId, parent: NodeId) -> Self {
        let mesh = Mesh::new(MeshData::new(Primitive::Triangles)).expect("an empty mesh is valid");
        let node = (scene.node(parent).attach(&mesh).set_name("motion trail"))
            .set_two_sided(true)
            .set_transparency(true)
            .set_depth_write(false)
            .set_color_blend(ColorBlend::ADD)
            .set_color_write([true, true, true, false])
            .set_color_off()
            .set_light_off()
            .hide_from(Shadows::MASK)
            .id();
        Self { source, node, time_window: 1.0, vertices: Vec::new(), samples: VecDeque::new(), mesh }
    }

    /// Appends a vertex to the polyline, at `position` in the space of the source. A trail needs at least two.
    pub fn add_vertex(&mut self, position: impl ToVec3, color: impl ToColor) -> &mut Self {
        self.vertices.push((position.to_vec3(), color.to_color()));
        self
    }

    /// Discards the past positions, so that the next update draws no segment across a teleport.
    pub fn reset(&mut self) {
        self.samples.clear();
    }

    /// Ages the trail by `seconds`, and extends it to the source's position. Call it once per frame, after moving the
    /// source. The trail of a source that stopped or was removed fades out.
    ///
    /// # Errors
    /// If the trail has more vertices than a mesh can hold.
    pub fn update(&mut self, scene: &mut Scene, seconds: f32) -> Result<()> {
        let seconds = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        for sample in &mut self.samples {
            sample.age += seconds;
        }
        // While time stands still, the new sample replaces the newest, so that their number stays bounded.
        self.samples.retain(|sample| sample.age > 0.0 && sample.age <= self.time_window);
        if let Ok(source) = scene.try_get(self.source).and_then(|source| source.try_relative_to(self.node)) {
            self.samples.push_front(TrailSample { age: 0.0, transform: source.get_mat() });
        }

        let has_moved = self.samples.iter().any(|sample| sample.transform != self.samples[0].transform);
        if has_moved && self.vertices.len() >= 2 {
            self.mesh.replace(self.build_mesh())
        } else if self.mesh.data().vertex_count() > 0 {
            self.mesh.replace(MeshData::new(Primitive::Triangles))
        } else {
            Ok(())
        }
    }

    /// Returns a grid with one row for each sample. There must be at least two samples and two vertices.
    fn build_mesh(&self) -> MeshData {
        let max_age = self.samples[self.samples.len() - 1].age;
        let row_length = self.vertices.len();
        let mut positions = Vec::<[f32; 3]>::new();
        let mut colors = Vec::<[f32; 4]>::new();
        let mut texcoords = Vec::new();
        for sample in &self.samples {
            let u = 1.0 - sample.age / max_age;
            for (index, &(position, color)) in self.vertices.iter().enumerate() {
                positions.push((sample.transform * position.extend(1.0)).truncate().into());
                colors.push(color.map(|channel| (channel * u * u).min(1.0)).into());
                texcoords.push([u, index as f32 / (row_length - 1) as f32]);
            }
        }
        let quad_corners = (0..positions.len() - row_length).filter(|index| (index + 1) % row_length != 0);
        let indices = quad_corners.flat_map(|corner| {
            [0, 1, row_length, 1, row_length + 1, row_length].map(|offset| (corner + offset) as u32)
        });
        MeshData::new(Primitive::Triangles)
            .with_indices(indices.collect::<Vec<_>>())
            .with_column(column_name::VERTEX, positions)
            .with_column(column_name::COLOR, colors)
            .with_column(column_name::TEXCOORD, texcoords)
    }
}
