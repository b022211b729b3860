//! Models: templates of subtrees.
//!
//! Everything that copies have in common is computed when a model is loaded, so attaching one only copies nodes. The
//! copies share their geoms, which allows them to be batched.

mod instance;
mod links;
mod node;
pub(super) mod pose;
pub(super) mod properties;
pub(super) mod rig;
mod summary;

pub(super) use self::instance::ModelInstance;
pub(crate) use self::links::{LinkKind, NodeLink};
pub(crate) use self::node::ModelNode;
use self::properties::ModelProperties;
use self::rig::Rig;
pub use self::summary::ModelSummary;
use crate::asset::{Asset, AssetData, Clip, Material};
use crate::diagnostic::{Error, Result};

/// A loaded model: a shared handle to a template that [`attach`](super::NodeMut::attach) copies.
///
/// ```
/// use ailurus::prelude::*;
///
/// let model = Loader::default().load_model("red-panda")?;
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// scene.node(render).attach(&model).set_scale(0.5).loop_clip("walk")?;
/// println!("{}", model.summary());
/// # Ok::<(), Error>(())
/// ```
pub type Model = Asset<ModelData>;

/// The contents of a [`Model`].
#[derive(Debug)]
pub struct ModelData {
    /// The root is first, and every node comes after its parent.
    pub(crate) nodes: Vec<ModelNode>,
    pub(crate) clips: Vec<Clip>,
    pub(crate) materials: Vec<(String, Material)>,
    pub(crate) other_scenes: Vec<Model>,
    pub(crate) warnings: Vec<String>,
    pub(crate) properties: ModelProperties,
    pub(super) rig: Rig,
}

impl ModelData {
    /// Creates a model that has only a root node called `name`.
    pub(crate) fn new(name: &str) -> Self {
        Self {
            nodes: vec![ModelNode { name: name.into(), ..ModelNode::default() }],
            clips: Vec::new(),
            materials: Vec::new(),
            other_scenes: Vec::new(),
            warnings: Vec::new(),
            properties: ModelProperties::default(),
            rig: Rig::default(),
        }
    }

    /// Yields the mesh of every geom.
    #[cfg(feature = "meshopt")]
    pub(crate) fn iter_meshes(&self) -> impl Iterator<Item = &crate::asset::Mesh> {
        self.nodes.iter().flat_map(|node| node.geoms.iter()).map(|geom| &geom.mesh)
    }

    /// Appends `node`, whose parent must already exist, and returns its index.
    pub(crate) fn add_node(&mut self, node: ModelNode) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

impl AssetData for ModelData {
    fn prepare(&mut self) -> Result<()> {
        self.rig = Rig::build(&mut self.nodes, &self.clips, &self.properties)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        pose::compute_rest_poses(&self.rig, &mut self.nodes);
        self.properties.geom_nodes =
            (0..self.nodes.len()).filter(|&index| !self.nodes[index].geom_variants.is_empty()).collect();
        // A joint with no content in its subtree gets no scene node, so a character costs only a few nodes.
        for index in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[index];
            node.is_instantiated |= !node.is_joint
                || !node.geoms.is_empty()
                || node.light.is_some()
                || node.lens.is_some()
                || node.collider.is_some();
            if node.is_instantiated {
                let parent_index = node.parent;
                self.nodes[parent_index].is_instantiated = true;
            }
        }
        Ok(())
    }
}

impl Model {
    /// Returns the animation clips in the model's file.
    pub fn clips(&self) -> Vec<Clip> {
        self.data().clips.clone()
    }

    /// Returns the animation clip called `name` in the model's file.
    pub fn clip(&self, name: &str) -> Option<Clip> {
        self.data().clips.iter().find(|clip| clip.data().name == name).cloned()
    }

    /// Returns the names of the material variants of a glTF file, for
    /// [`set_variant`](super::NodeMut::set_variant).
    pub fn variants(&self) -> Vec<String> {
        self.data().properties.variant_names.iter().map(ToString::to_string).collect()
    }

    /// Returns the scenes of a glTF file other than the default scene, which is this model.
    pub fn other_scenes(&self) -> Vec<Model> {
        self.data().other_scenes.clone()
    }

    /// Calls [`Mesh::generate_lods`](crate::asset::Mesh::generate_lods) for every mesh of the model, on all cores. It
    /// affects the copies that are already attached too, and a hot reload repeats it.
    ///
    /// ```
    /// # use ailurus::prelude::*;
    /// Loader::default().load_model("red-panda")?.generate_lods();
    /// # Ok::<(), Error>(())
    /// ```
    #[cfg(feature = "meshopt")]
    pub fn generate_lods(&self) {
        use rayon::prelude::*;

        let data = self.data();
        let meshes: rustc_hash::FxHashSet<_> = data.iter_meshes().collect();
        meshes.into_par_iter().for_each(|mesh| mesh.generate_lods());
    }

    /// Returns the non-fatal errors from loading the file, such as a missing texture.
    pub fn warnings(&self) -> Vec<String> {
        self.data().warnings.clone()
    }
}
