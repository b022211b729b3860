//! The full-screen card that every screen effect draws.

use crate::math::Lens;
use crate::scene::{Camera, NodeId, Pass, PassId, Scene, Target, TextureCard};
use crate::shader::Shader;
use crate::state::{EditState, RenderAttribute, SetState, State};

/// A separate tree and the pass that draws it. As in Panda3D's filters, the card spans -1 to 1 in x and z, and the
/// lens maps that range to the whole viewport.
#[derive(Debug)]
pub(super) struct Card {
    pub root: NodeId,
    /// The child that holds the mesh. Its state overrides the root's.
    pub mesh_node: NodeId,
    pub pass: PassId,
    /// For a cube map, the passes of the faces after the first.
    other_face_passes: Vec<PassId>,
}

/// A part of a scene that a [`Card`] owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum CardResource {
    Root(NodeId),
    Pass(PassId),
}

impl CardResource {
    /// Removes it from `scene`, unless it was already removed.
    pub fn remove(self, scene: &mut Scene) {
        match self {
            Self::Root(id) => {
                if let Ok(root_node) = scene.try_node(id) {
                    root_node.remove_node();
                }
            }
            Self::Pass(id) => _ = scene.remove_pass(id),
        }
    }
}

impl Card {
    /// Initially the pass draws to the window and clears nothing.
    pub fn new(scene: &mut Scene, name: &str, shader: &Shader) -> Self {
        let TextureCard { root, node: mesh_node, pass } = scene.add_screen_card(name);
        scene.node(root).set_shader(shader);
        Self { root, mesh_node, pass, other_face_passes: Vec::new() }
    }

    /// A card with a pass for each face of `target`, whose camera is at the origin and looks at that face.
    pub fn for_cube_map(scene: &mut Scene, name: &str, shader: &Shader, target: &Target) -> Self {
        let card = Self::new(scene, name, shader);
        scene.remove_pass(card.pass);
        let camera = Camera::new(Lens::default().with_near_far(0.5, 2.0));
        let [pass, other_face_passes @ ..] = scene.add_cube_map_passes(card.root, &camera, target);
        let card = Self { pass, other_face_passes: other_face_passes.into(), ..card };
        card.edit_pass(scene, |pass| {
            pass.clear_color = None;
            pass.clear_depth = false;
        });
        card
    }

    fn iter_passes(&self) -> impl Iterator<Item = PassId> {
        std::iter::once(self.pass).chain(self.other_face_passes.iter().copied())
    }

    /// Calls `edit` on each of the card's passes that the application has not removed.
    pub fn edit_pass(&self, scene: &mut Scene, mut edit: impl FnMut(&mut Pass)) {
        for id in self.iter_passes() {
            if let Some(pass) = scene.pass_mut(id) {
                edit(pass);
            }
        }
    }

    /// Copies `inputs` to the mesh node. Unlike `set_state`, this does not intern a new state if only uniform data
    /// has changed.
    pub fn set_inputs(&self, scene: &mut Scene, inputs: &State) {
        for RenderAttribute { key, static_value, uniform_data, .. } in inputs.attributes.iter().cloned() {
            scene.node(self.mesh_node).set_attribute(key, static_value, uniform_data);
        }
    }

    pub fn iter_resources(&self) -> impl Iterator<Item = CardResource> {
        self.iter_passes().map(CardResource::Pass).chain([CardResource::Root(self.root)])
    }

    pub fn remove(self, scene: &mut Scene) {
        for resource in self.iter_resources() {
            resource.remove(scene);
        }
    }
}
