//! Lines that last for one frame, and outlines that follow nodes.
//!
//! All those of one tree are one mesh, on a child of the root. So they inherit nothing from the nodes that they show, and
//! they appear even if those are hidden.

use std::collections::{BTreeMap, BTreeSet};

use super::Lines;
use crate::asset::Mesh;
use crate::math::Bounds;
use crate::scene::{NodeId, NodeMut, Scene, SceneExtension, Shadows};
use crate::state::SetState;

const BOUNDS_COLOR: [f32; 3] = [0.3, 1.0, 0.5];
const FRUSTUM_COLOR: [f32; 3] = [1.0, 1.0, 0.3];
const SOLID_COLOR: [f32; 3] = [0.3, 0.8, 1.0];
const TRIGGER_COLOR: [f32; 3] = [1.0, 0.4, 0.6];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outline {
    Bounds,
    Frustum,
    Colliders,
}

/// The lines of one tree, in the space of its root.
#[derive(Debug, Default)]
struct TreeOverlay {
    next_lines: Lines,
    /// What the mesh holds.
    drawn_lines: Lines,
    /// Exists while there are lines.
    node: Option<(NodeId, Mesh)>,
}

impl TreeOverlay {
    /// Makes `next_lines` the drawn ones. Returns whether there are any.
    fn update_node(&mut self, scene: &mut Scene, root: NodeId) -> bool {
        let is_needed = !self.next_lines.is_empty() && scene.contains(root);
        if let Some((id, _)) = self.node.take_if(|(id, _)| !is_needed || !scene.contains(*id))
            && let Ok(node) = scene.try_node(id)
        {
            node.remove_node();
        }
        match &self.node {
            Some((_, mesh)) if self.next_lines != self.drawn_lines => {
                mesh.store_prepared(self.next_lines.create_mesh().data())
            }
            None if is_needed => {
                let mesh = self.next_lines.create_mesh();
                let mut root = scene.node(root);
                let mut node = root.attach(&mesh);
                node.set_name("debug lines").hide_from(Shadows::MASK).with_priority(i32::MAX);
                node.set_shader_off().set_light_off().set_texture_off().set_material_off().set_fog_off();
                node.set_color_off().set_color_scale_off();
                self.node = Some((node.id(), mesh));
            }
            _ => {}
        }
        std::mem::swap(&mut self.drawn_lines, &mut self.next_lines);
        self.next_lines.clear();
        is_needed
    }
}

#[derive(Debug, Default)]
struct DebugOverlays {
    outlines: BTreeSet<(NodeId, Outline)>,
    /// By root.
    overlays: BTreeMap<NodeId, TreeOverlay>,
}

/// Adds lines in the space of the node `id` to the next frame.
fn add_node_lines(
    overlays: &mut BTreeMap<NodeId, TreeOverlay>,
    scene: &Scene,
    id: NodeId,
    add_lines: impl FnOnce(&mut Lines),
) {
    let root = scene.get(id).get_top();
    let transform = scene.get_relative_transform(Some(id), Some(root)).rounded();
    overlays.entry(root).or_default().next_lines.add_transformed(&transform, add_lines);
}

/// Returns the bounds of the subtree of `id` in its own space, without the child `overlay_node`.
fn compute_subtree_bounds(scene: &Scene, id: NodeId, overlay_node: Option<NodeId>) -> Bounds {
    let children = scene.iter_children(id).filter(|&child| Some(child) != overlay_node);
    let own_bounds = scene.nodes[id].compute_own_bounds();
    children.map(|child| scene.get(child).get_bounds()).fold(own_bounds, Bounds::union)
}

impl SceneExtension for DebugOverlays {
    fn prepare_frame(&mut self, scene: &mut Scene) {
        self.outlines.retain(|&(id, _)| scene.contains(id));
        let overlays = &mut self.overlays;
        for &(id, outline) in &self.outlines {
            match outline {
                Outline::Bounds => {
                    let overlay_node = overlays.get(&id).and_then(|overlay| Some(overlay.node.as_ref()?.0));
                    let bounds = compute_subtree_bounds(scene, id, overlay_node);
                    add_node_lines(overlays, scene, id, |lines| _ = lines.set_color(BOUNDS_COLOR).add_bounds(bounds));
                }
                Outline::Frustum => {
                    let Some(lens) = scene.get(id).get_lens() else { continue };
                    let aspect_ratio = scene.get_aspect_ratio(id);
                    add_node_lines(overlays, scene, id, |lines| {
                        _ = lines.set_color(FRUSTUM_COLOR).add_frustum(lens, aspect_ratio)
                    });
                }
                Outline::Colliders => {
                    for (descendant, _) in scene.iter_subtree(id) {
                        let Some(collider) = scene.nodes[descendant].collider() else { continue };
                        add_node_lines(overlays, scene, descendant, |lines| {
                            for solid in &collider.solids {
                                lines
                                    .set_color(if solid.is_tangible { SOLID_COLOR } else { TRIGGER_COLOR })
                                    .add_shape(&solid.shape);
                            }
                        });
                    }
                }
            }
        }
        overlays.retain(|&root, overlay| overlay.update_node(scene, root));
    }
}

/// Debug drawing. The lines are drawn by a child of the tree's root, which exists only while there are any.
impl NodeMut<'_> {
    /// Draws the lines that `add_lines` adds, in this node's space, in the next frame only.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Velocity");
    /// app.scene.node(app.render).draw_lines(|lines| lines.set_color([1.0, 0.0, 0.0]).add_line([0.0, 5.0, 0.0], [1.0, 5.0, 1.0]));
    /// ```
    pub fn draw_lines(&mut self, add_lines: impl FnOnce(&mut Lines) -> &mut Lines) -> &mut Self {
        let id = self.id;
        self.scene.edit_extension(|debug: &mut DebugOverlays, scene| {
            add_node_lines(&mut debug.overlays, scene, id, |lines| _ = add_lines(lines));
        });
        self
    }

    /// Shows or hides the bounding box of the subtree.
    pub fn show_bounds(&mut self, is_shown: bool) -> &mut Self {
        self.show_outline(Outline::Bounds, is_shown)
    }

    /// Shows or hides the volume that the lens of the node's camera or light covers.
    pub fn show_frustum(&mut self, is_shown: bool) -> &mut Self {
        self.show_outline(Outline::Frustum, is_shown)
    }

    /// Shows or hides the collision solids of the subtree: tangible ones in blue, and triggers in pink.
    pub fn show_colliders(&mut self, is_shown: bool) -> &mut Self {
        self.show_outline(Outline::Colliders, is_shown)
    }

    fn show_outline(&mut self, outline: Outline, is_shown: bool) -> &mut Self {
        let key = (self.id, outline);
        self.scene.edit_extension(
            |debug: &mut DebugOverlays, _| {
                if is_shown { debug.outlines.insert(key) } else { debug.outlines.remove(&key) }
            },
        );
        self
    }
}
