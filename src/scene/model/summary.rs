//! Statistics and a text listing of a model's contents.

use std::fmt;

use rustc_hash::FxHashSet;

use super::Model;
use crate::asset::{Clip, Material, Primitive, Shading, Texture};
use crate::math::Bounds;
use crate::scene::Scene;

/// The contents of a [`Model`]. `Display` prints every field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelSummary {
    /// The nodes that attaching the model creates, as [`ls`](crate::scene::NodeRef::ls) lists them.
    pub tree: String,
    /// The number of those nodes.
    pub node_count: usize,
    /// The number of distinct meshes.
    pub mesh_count: usize,
    /// The total number of vertices in the distinct meshes.
    pub vertex_count: usize,
    /// The number of triangles drawn. A mesh counts once for each use.
    pub triangle_count: usize,
    /// The bounding box in the rest pose.
    pub bounds: Bounds,
    /// The file's materials, with their names.
    pub materials: Vec<(String, Material)>,
    /// The names of the material variants.
    pub variants: Vec<String>,
    /// The distinct textures in use.
    pub textures: Vec<Texture>,
    /// The joint names.
    pub joints: Vec<String>,
    /// The morph target names.
    pub morphs: Vec<String>,
    /// The animation clips.
    pub clips: Vec<Clip>,
}

fn collect_distinct<T: Clone + Eq + std::hash::Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut unique_values = FxHashSet::default();
    values.filter(|value| unique_values.insert(value.clone())).collect()
}

impl Model {
    /// Returns statistics and a listing of the model's contents.
    pub fn summary(&self) -> ModelSummary {
        ModelSummary::from_model(self)
    }
}

impl ModelSummary {
    fn from_model(model: &Model) -> Self {
        let data = model.data();
        let mut scene = Scene::new();
        let scene_root = scene.new_root("");
        let root = scene.node(scene_root).attach(model).id();
        let iter_geoms = || data.nodes.iter().flat_map(|node| node.geoms.iter());
        let meshes = collect_distinct(iter_geoms().map(|geom| &geom.mesh));
        let triangle_meshes =
            iter_geoms().map(|geom| geom.mesh.data()).filter(|mesh| mesh.primitive == Primitive::Triangles);
        let textures =
            iter_geoms().flat_map(|geom| geom.state.collect_stages()).map(|(_, stage)| stage.texture.clone());
        Self {
            tree: scene.get(root).ls(),
            node_count: scene.node_count() - 1,
            mesh_count: meshes.len(),
            vertex_count: meshes.iter().map(|mesh| mesh.data().vertex_count()).sum(),
            triangle_count: triangle_meshes.map(|mesh| mesh.index_count() / 3).sum(),
            bounds: scene.get(root).get_bounds(),
            materials: data.materials.clone(),
            variants: model.variants(),
            textures: collect_distinct(textures.filter(|texture| *texture != Texture::white())),
            joints: data.nodes.iter().filter(|node| node.is_joint).map(|node| node.name.to_string()).collect(),
            morphs: collect_distinct(data.rig.iter_morph_slots().map(|(name, _)| name.to_string())),
            clips: data.clips.clone(),
        }
    }
}

impl fmt::Display for ModelSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tree, node_count, mesh_count, vertex_count, triangle_count, bounds: Bounds { min, max }, .. } = self;
        write!(f, "{tree}\nnodes: {node_count}\nmeshes: {mesh_count}")?;
        write!(f, "\nvertices: {vertex_count}\ntriangles: {triangle_count}")?;
        if !self.bounds.is_empty() {
            let [min, max] = [min, max].map(|corner| format!("({:.3}, {:.3}, {:.3})", corner.x, corner.y, corner.z));
            write!(f, "\nbounds: {min} to {max}")?;
        }
        let format_material = |(name, material): &(String, Material)| match material.shading() {
            Shading::Classic => format!("{name}: classic"),
            Shading::Unlit => format!("{name}: unlit"),
            Shading::SpecularGlossiness => format!("{name}: glossiness {:.2}", material.shininess()),
            Shading::MetallicRoughness => {
                format!("{name}: metallic {:.2}, roughness {:.2}", material.metallic(), material.roughness())
            }
        };
        let textures = self.textures.iter().map(Texture::data);
        let clips = self.clips.iter().map(Clip::data);
        let sections: [(_, Vec<String>); _] = [
            ("materials", self.materials.iter().map(format_material).collect()),
            ("variants", self.variants.clone()),
            ("textures", textures.map(|data| format!("{}: {}x{}", data.name, data.size[0], data.size[1])).collect()),
            ("joints", self.joints.clone()),
            ("morph targets", self.morphs.clone()),
            ("clips", clips.map(|clip| format!("{}: {:.2} s", clip.name, clip.duration)).collect()),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            write!(f, "\n{title}: {}", lines.len())?;
            lines.iter().try_for_each(|line| write!(f, "\n  {}", line.escape_debug()))?;
        }
        Ok(())
    }
}
