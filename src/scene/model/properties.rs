//! The properties of a model, other than its pose, that differ between copies: the material variant, and the animated
//! values of materials, lights, cameras and visibility.
//!
//! Clips write *values*, which are blended like any other slot of a pose. A *property* is a function of a few values
//! and constants. The file's reader supplies that function, so this module knows no file format.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::math::Row;
use crate::scene::{Geom, NodeMut};
use crate::state::State;

/// One input of a property.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    /// The value when no clip animates it.
    pub rest_value: Row,
    /// The index among the model's animated values, or `None` for a constant.
    pub value_index: Option<usize>,
}

/// The inputs of a property, in the order in which its function reads them.
#[derive(Clone, Debug)]
pub(crate) struct Parameters(pub Vec<Parameter>);

impl Parameters {
    pub fn is_animated(&self) -> bool {
        self.0.iter().any(|parameter| parameter.value_index.is_some())
    }

    /// Whether any input differs between two lists of animated values.
    pub fn is_changed(&self, old_values: &[Row], new_values: &[Row]) -> bool {
        self.0.iter().filter_map(|parameter| parameter.value_index).any(|index| old_values[index] != new_values[index])
    }

    /// Returns each input, given the model's animated `values`.
    pub fn evaluate_inputs(&self, values: &[Row]) -> SmallVec<Row, 8> {
        self.0
            .iter()
            .map(|parameter| parameter.value_index.map_or(parameter.rest_value, |index| values[index]))
            .collect()
    }

    pub fn collect_rest_inputs(&self) -> SmallVec<Row, 8> {
        self.0.iter().map(|parameter| parameter.rest_value).collect()
    }
}

/// An animated property of a node.
#[derive(Clone, Debug)]
pub(crate) struct NodeProperty {
    /// The index of the model node.
    pub node: usize,
    pub parameters: Parameters,
    pub write_inputs: fn(&[Row], &mut NodeMut<'_>),
}

pub(crate) type StateWriter = dyn Fn(&[Row], &mut State) + Send + Sync;

/// An animated property of a material.
pub(crate) struct MaterialProperty {
    pub parameters: Parameters,
    pub write_inputs: Box<StateWriter>,
}

impl fmt::Debug for MaterialProperty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaterialProperty").field("parameters", &self.parameters).finish_non_exhaustive()
    }
}

/// A geom at rest, with the animated properties of its material.
#[derive(Clone, Debug)]
pub(crate) struct GeomTemplate {
    pub geom: Arc<Geom>,
    pub properties: Arc<[MaterialProperty]>,
}

impl GeomTemplate {
    /// Returns the geom with the model's animated `values`. At rest it is the shared one, so that copies are batched.
    pub fn build_geom(&self, values: &[Row], rest_values: &[Row]) -> Arc<Geom> {
        let mut geom = self.geom.clone();
        for property in self.properties.iter().filter(|property| property.parameters.is_changed(rest_values, values)) {
            (property.write_inputs)(&property.parameters.evaluate_inputs(values), &mut Arc::make_mut(&mut geom).state);
        }
        geom
    }
}

/// The materials that one geom of a node can have. All share one mesh.
#[derive(Debug)]
pub(crate) struct GeomVariants {
    /// The index among the node's geoms.
    pub geom_index: usize,
    /// The default material is first.
    pub templates: Vec<GeomTemplate>,
    /// Indices into `templates` by variant index. An absent variant has the default material.
    pub template_indices: FxHashMap<usize, usize>,
}

impl GeomVariants {
    pub fn get_template(&self, variant_index: Option<usize>) -> &GeomTemplate {
        let template_index = variant_index.and_then(|index| self.template_indices.get(&index));
        &self.templates[template_index.copied().unwrap_or(0)]
    }
}

/// What a model needs to evaluate its properties, apart from the [`GeomVariants`] of its nodes.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelProperties {
    /// The names of the material variants, which are distinct.
    pub variant_names: Arc<[SmolStr]>,
    /// The index of each animated value, by the name of the tracks that write it.
    pub value_indices: Arc<FxHashMap<SmolStr, usize>>,
    pub node_properties: Vec<NodeProperty>,
    /// The indices of the nodes that have [`GeomVariants`]. Computed when the model is prepared.
    pub geom_nodes: Vec<usize>,
}

impl ModelProperties {
    pub fn find_variant(&self, name: &str) -> Option<usize> {
        self.variant_names.iter().position(|variant_name| variant_name == name)
    }

    /// Returns each animated value at rest. `geom_variants` are those of all nodes.
    pub fn collect_rest_values<'a>(&self, geom_variants: impl Iterator<Item = &'a GeomVariants>) -> Vec<Row> {
        let mut rest_values = vec![[0.0; 4]; self.value_indices.len()];
        let mut add_parameters = |parameters: &Parameters| {
            for parameter in &parameters.0 {
                if let Some(index) = parameter.value_index {
                    rest_values[index] = parameter.rest_value;
                }
            }
        };
        for property in &self.node_properties {
            add_parameters(&property.parameters);
        }
        for property in
            geom_variants.flat_map(|variants| &variants.templates).flat_map(|template| &*template.properties)
        {
            add_parameters(&property.parameters);
        }
        rest_values
    }
}
