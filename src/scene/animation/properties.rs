//! Writes a model instance's material variant and animated values to its nodes.
//!
//! A property is written only when one of its inputs changes, so the application's own edits last until then.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::math::Row;
use crate::scene::Scene;
use crate::scene::model::ModelInstance;

/// The variant and the values that the nodes of one instance have.
#[derive(Clone, Debug, Default)]
pub struct PropertyState {
    /// The selected variant. It is a name so that it survives a reload.
    pub variant_name: Option<SmolStr>,
    applied_variant_index: Option<usize>,
    /// The values of the latest pose.
    values: Vec<Row>,
    /// Empty until the first update, which stands for the rest values.
    applied_values: Vec<Row>,
    /// Whether every property must be written, because the nodes were updated from a reloaded model.
    is_stale: bool,
}

impl PropertyState {
    /// Returns the state for the reloaded model.
    pub fn into_reloaded(self) -> Self {
        Self { variant_name: self.variant_name, is_stale: true, ..Self::default() }
    }

    pub fn set_values(&mut self, values: &[Row]) {
        values.clone_into(&mut self.values);
    }

    /// Updates the nodes of `instance` to the selected variant and to the latest values.
    pub fn write_properties(&mut self, scene: &mut Scene, instance: &ModelInstance) {
        let data = &instance.data;
        let properties = &data.properties;
        if properties.node_properties.is_empty() && properties.geom_nodes.is_empty() {
            return;
        }
        let rest_values = &data.rig.rest_slots[data.rig.first_value_slot..];
        let values = &self.values[..];
        let old_values = if self.applied_values.is_empty() { rest_values } else { &self.applied_values };
        let variant_index = self.variant_name.as_ref().and_then(|name| properties.find_variant(name));

        for property in &properties.node_properties {
            if (self.is_stale || property.parameters.is_changed(old_values, values))
                && let Some(id) = instance.get_node(scene, property.node)
            {
                (property.write_inputs)(&property.parameters.evaluate_inputs(values), &mut scene.node(id));
            }
        }
        for &node in &properties.geom_nodes {
            let Some(id) = instance.get_node(scene, node) else { continue };
            let old_geoms = scene.nodes[id].geoms();
            let mut new_geoms = None;
            for variants in data.nodes[node].geom_variants.iter() {
                let template = variants.get_template(variant_index);
                let is_changed = self.is_stale
                    || !std::ptr::eq(template, variants.get_template(self.applied_variant_index))
                    || template.properties.iter().any(|property| property.parameters.is_changed(old_values, values));
                // The application may have replaced the node's geoms.
                if is_changed && old_geoms.get(variants.geom_index).is_some_and(|geom| geom.mesh == template.geom.mesh)
                {
                    let geoms = new_geoms.get_or_insert_with(|| Arc::<[_]>::from(old_geoms));
                    Arc::make_mut(geoms)[variants.geom_index] = template.build_geom(values, rest_values);
                }
            }
            if new_geoms.is_some() {
                scene.node(id).set_geoms(new_geoms);
            }
        }
        values.clone_into(&mut self.applied_values);
        self.applied_variant_index = variant_index;
        self.is_stale = false;
    }
}
