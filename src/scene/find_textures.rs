//! Searches a subtree for textures and texture stages.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::NodeRef;
use super::find::Glob;
use crate::asset::Texture;
use crate::state::{State, TextureStage};

impl NodeRef<'_> {
    /// Returns each stage with its texture: first those of the net state, then those that the subtree and its geoms set.
    fn collect_stage_textures(&self) -> Vec<(TextureStage, Texture)> {
        let net_state = self.get_net_state();
        let subtree_states = self.scene.iter_subtree(self.id).flat_map(|(id, depth)| {
            let node = &self.scene.nodes[id];
            (depth > 0).then_some(&node.state).into_iter().chain(node.geoms().iter().map(|geom| &geom.state))
        });
        let mut visited = FxHashSet::default();
        (std::iter::once(&net_state).chain(subtree_states))
            .flat_map(State::iter_stage_textures)
            .filter(|(stage, texture)| visited.insert((stage.name.clone(), texture.id())))
            .map(|(stage, texture)| (stage, texture.clone()))
            .collect()
    }

    /// Returns the first texture of [`find_all_textures`](Self::find_all_textures).
    pub fn find_texture(&self, pattern: &str) -> Option<Texture> {
        self.find_all_textures(pattern).into_iter().next()
    }

    /// Returns the textures that the node inherits or that its subtree uses, whose name matches `pattern`. The pattern
    /// may have the wildcards `*`, `?` and `[a-z]`. As in Panda3D, a file matches without its directory and extension.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Textures");
    /// app.scene.node(app.render).attach(&app.loader.load_model("red-panda")?);
    /// for texture in app.scene.get(app.render).find_all_textures("*") {
    ///     texture.set_sampler(Sampler::LINEAR);
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn find_all_textures(&self, pattern: &str) -> Vec<Texture> {
        let glob = Glob::new(pattern, true);
        let has_matching_name = |texture: &Texture| {
            let data = texture.data();
            let stem = Path::new(data.name.as_str()).file_stem().and_then(|stem| stem.to_str());
            glob.matches(&data.name) || stem.is_some_and(|stem| glob.matches(stem))
        };
        let mut visited = FxHashSet::default();
        let textures = self.collect_stage_textures().into_iter().map(|(_, texture)| texture);
        textures.filter(|texture| has_matching_name(texture) && visited.insert(texture.id())).collect()
    }

    /// Returns the first stage of [`find_all_texture_stages`](Self::find_all_texture_stages).
    pub fn find_texture_stage(&self, pattern: &str) -> Option<TextureStage> {
        self.find_all_texture_stages(pattern).into_iter().next()
    }

    /// Returns the stages that have a texture in the node's net state or in its subtree, whose name matches `pattern`.
    pub fn find_all_texture_stages(&self, pattern: &str) -> Vec<TextureStage> {
        let glob = Glob::new(pattern, true);
        let mut visited = FxHashSet::default();
        let stages = self.collect_stage_textures().into_iter().map(|(stage, _)| stage);
        stages.filter(|stage| glob.matches(&stage.name) && visited.insert(stage.name.clone())).collect()
    }
}
