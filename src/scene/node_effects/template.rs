//! The effects of a model's node.

use super::data::{Occluder, Portal, UvScroll};
use crate::scene::{Compass, CompassProperties, NodeId, NodeMut};

/// Each `usize` is an index among the model's nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ModelEffects {
    pub uv_scroll: Option<UvScroll>,
    pub compass: Option<CompassProperties>,
    pub compass_reference: Option<usize>,
    pub occluder: Option<Occluder>,
    pub enabled_occluders: Vec<usize>,
    /// Its `cell_out` is ignored.
    pub portal: Option<Portal>,
    /// The argument of `show_through_to`, or `u32::MAX` for `show_through`.
    pub show_through_mask: u32,
}

impl ModelEffects {
    /// Applies the differences between `old_template` and `self` to `node`. `model_nodes` has the scene node of each
    /// index.
    pub(in crate::scene) fn update_node(
        &self,
        old_template: &Self,
        node: &mut NodeMut,
        model_nodes: &[Option<NodeId>],
    ) {
        let get_node = |index: usize| model_nodes.get(index).copied().flatten();
        if self.uv_scroll != old_template.uv_scroll {
            node.set_uv_scroll(self.uv_scroll);
        }
        if (self.compass, self.compass_reference) != (old_template.compass, old_template.compass_reference) {
            let reference = self.compass_reference.and_then(get_node);
            node.set_compass(self.compass.map(|properties| Compass { reference, properties }));
        }
        if self.occluder != old_template.occluder {
            node.edit_effects(|effects| effects.occluder.clone_from(&self.occluder));
        }
        if self.enabled_occluders != old_template.enabled_occluders {
            let occluders: Vec<NodeId> = self.enabled_occluders.iter().copied().filter_map(get_node).collect();
            node.edit_effects(|effects| effects.enabled_occluders.clone_from(&occluders));
        }
        if self.portal != old_template.portal {
            let cell_out = node.get().get_portal().and_then(|portal| portal.cell_out);
            node.edit_effects(|effects| {
                effects.portal = self.portal.clone().map(|portal| Portal { cell_out, ..portal })
            });
        }
        match self.show_through_mask {
            mask if mask == old_template.show_through_mask => {}
            u32::MAX => _ = node.set_show_through(|_, _| (true, 0)),
            mask => _ = node.set_show_through(|_, _| (false, mask)),
        }
    }
}
