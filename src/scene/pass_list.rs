//! Adds passes to a scene, and finds and removes them.

use std::sync::LazyLock;

use super::pass::{Pass, PassEntry, PassId, Target};
use super::{Camera, NodeId, Scene};
use crate::asset::{Mesh, Texture};
use crate::math::{Bounds, CUBE_FACES, CubeFace, Lens};
use crate::state::{Compare, SetState};

/// The parts that [`Scene::add_texture_card`] creates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextureCard {
    /// The root of a separate tree, in which the viewport spans -1 to 1 in x and z, like Panda3D's `render2d`.
    pub root: NodeId,
    /// The card. Give it a colour, a blend mode, a shader or a transform like any other node.
    pub node: NodeId,
    /// The pass that draws the tree. It clears nothing, and draws over the older passes of the window.
    pub pass: PassId,
}

impl Scene {
    /// Adds `pass`, and returns its id.
    pub fn add_pass(&mut self, pass: Pass) -> PassId {
        let serial = self.allocate_serial();
        self.passes.insert(PassEntry { pass, serial })
    }

    /// Adds six cameras under `rig` and a pass for each, which render the faces of `target`, a [`Target::cube_map`].
    /// The map is sampled by directions in the space of `rig`. Each camera is a copy of `camera` with a 90 degree lens.
    ///
    /// # Panics
    /// If `rig` was removed.
    #[track_caller]
    pub fn add_cube_map_passes(&mut self, rig: NodeId, camera: &Camera, target: &Target) -> [PassId; 6] {
        let camera = Camera { lens: camera.lens.to_cube_face(), ..camera.clone() };
        std::array::from_fn(|page| {
            let CubeFace { forward, up } = CUBE_FACES[page];
            let face_camera = self.node(rig).attach(camera.clone()).look_at_with_up(forward, up).id();
            self.add_pass(Pass { page: page as u32, ..Pass::new(face_camera).with_target(target) })
        })
    }

    /// Adds a card that fills the window with `texture`, usually that of a [`Target`], and a pass that draws it.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Card");
    /// let target = Target::new([160, 90]);
    /// app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color([0.0, 1.0, 0.0]));
    /// app.scene.add_texture_card(target.texture());
    /// assert_eq!(app.capture()?.get_pixel(0, 0).0, [0, 255, 0, 255]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "get_texture_card")]
    pub fn add_texture_card(&mut self, texture: &Texture) -> TextureCard {
        let card = self.add_screen_card("texture card");
        self.node(card.node).set_texture(texture);
        card
    }

    /// Like [`add_texture_card`](Self::add_texture_card), without a texture. `name` is that of the root.
    pub(crate) fn add_screen_card(&mut self, name: &str) -> TextureCard {
        static MESH: LazyLock<Mesh> = LazyLock::new(|| Mesh::card(2.0, 2.0));
        let root = self.new_root(name);
        let mut root_node = self.node(root);
        root_node.set_depth_test(Compare::None).set_two_sided(true);
        let camera = root_node.attach(Camera::new(Lens::orthographic(2.0, 2.0).with_near_far(-1000.0, 1000.0))).id();
        let node = root_node.attach(&*MESH).set_name("card").set_bounds(Bounds::EVERYWHERE).id();
        let pass = self.add_pass(Pass { clear_color: None, clear_depth: false, ..Pass::new(camera) });
        TextureCard { root, node, pass }
    }

    /// Returns the pass `id`, unless it was removed.
    pub fn pass(&self, id: PassId) -> Option<&Pass> {
        self.passes.get(id).map(|entry| &entry.pass)
    }

    /// Returns the root of the subtree that `pass` draws, unless that node was removed.
    pub(crate) fn get_pass_root(&self, pass: &Pass) -> Option<NodeId> {
        let root = pass.root.or_else(|| Some(self.try_get(pass.camera).ok()?.get_top()));
        root.filter(|&root| self.contains(root))
    }

    /// Returns the pass `id` for editing, unless it was removed.
    pub fn pass_mut(&mut self, id: PassId) -> Option<&mut Pass> {
        self.passes.get_mut(id).map(|entry| &mut entry.pass)
    }

    /// Removes the pass `id`, and returns it.
    pub fn remove_pass(&mut self, id: PassId) -> Option<Pass> {
        self.passes.remove(id).map(|entry| entry.pass)
    }
}
