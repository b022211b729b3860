//! The 2D layer: trees of ordinary nodes under a camera whose unit is the pixel.
//!
//! In a layer, x runs right and y down from the top left corner, and a positive heading rotates clockwise. Nodes are
//! drawn in graph order with alpha blending. Consecutive nodes that differ only in uniform data share a draw call.

mod blend;
mod hit_test;
mod layer;
mod quad;
mod vertices;

pub use blend::Blend;
pub use layer::Layer;
pub use quad::Sprite;
pub use vertices::{Topology, Vertex, Vertices};

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::context::EffectContext;
use super::sort;
use crate::scene::{NodeId, Scene, Target};

/// The default 2D layer, and the owner of additional layers.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sprites {
    /// The root of the layer that is drawn over the scene and its post-processing.
    pub root: NodeId,
    layers: Vec<Layer>,
    /// Single-frame layers that the next frame draws.
    pending_layers: Vec<Layer>,
    /// Single-frame layers that the previous frame drew. The next update removes them.
    drawn_layers: Vec<Layer>,
    /// The hash of the sizes of all targets when their sprites were last fitted to them.
    target_size_hash: u64,
}

impl Sprites {
    pub(crate) fn new(scene: &mut Scene) -> Self {
        let layer = Layer::new(scene, None, sort::SPRITES);
        Self {
            root: layer.root,
            layers: vec![layer],
            pending_layers: Vec::new(),
            drawn_layers: Vec::new(),
            target_size_hash: 0,
        }
    }

    /// Creates a layer whose pass has the given `sort` and draws to `target`, or to the window if that is `None`. It
    /// is drawn over the existing contents in every frame, until its root is removed.
    pub fn add_layer(&mut self, scene: &mut Scene, target: Option<&Target>, sort: i32) -> Layer {
        let layer = Layer::new(scene, target, sort);
        self.layers.push(layer);
        layer
    }

    /// Creates a layer that is drawn to `target` in the next frame only, and then removed with its nodes. The target
    /// keeps its contents. Such layers are drawn in creation order, before all other passes.
    pub fn paint(&mut self, scene: &mut Scene, target: &Target) -> Layer {
        let layer = Layer::new(scene, Some(target), i32::MIN.saturating_add_unsigned(self.pending_layers.len() as u32));
        self.pending_layers.push(layer);
        layer
    }

    pub(crate) fn update(&mut self, context: &mut EffectContext<'_>) {
        for layer in self.drawn_layers.drain(..) {
            layer.remove(context.scene);
        }
        std::mem::swap(&mut self.pending_layers, &mut self.drawn_layers);
        for layers in [&mut self.drawn_layers, &mut self.layers] {
            layers.retain(|layer| {
                let is_intact = layer.is_intact(context.scene);
                if is_intact {
                    layer.update(context.scene, context.window_size);
                } else {
                    layer.remove(context.scene);
                }
                is_intact
            });
        }
        self.fit_sprites_to_targets(context.scene, context.window_size);
    }

    /// Resizes the targets that this frame draws to. If any size has changed, updates the sprites of whole targets.
    fn fit_sprites_to_targets(&mut self, scene: &mut Scene, window_size: [u32; 2]) {
        let mut hasher = FxHasher::default();
        let active_passes = scene.passes.values().map(|entry| &entry.pass).filter(|pass| pass.active);
        for target in active_passes.filter_map(|pass| pass.target.as_ref()) {
            (target.texture(), target.resize_for_window(window_size)).hash(&mut hasher);
        }
        if std::mem::replace(&mut self.target_size_hash, hasher.finish()) != self.target_size_hash {
            for layer in self.layers.iter().chain(&self.drawn_layers) {
                quad::fit_target_sprites(scene, layer.root);
            }
        }
    }
}
