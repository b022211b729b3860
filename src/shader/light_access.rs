//! How a shader reads the enabled lights.

use super::binding::{Binding, LightRef};
use super::library::{Library, LibrarySet};
use super::template::{Parameter, Template};
use crate::interface::Stage;

/// What a shader needs of a light set. Nodes whose sets agree in that can share a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LightAccess {
    /// The generated shader reads every light.
    Generated,
    Custom {
        /// How many direct lights it reads by index, as through `p3d_LightSource`.
        indexed_count: u32,
        /// Whether it iterates over lights through the include.
        reads_clusters: bool,
    },
}

impl LightAccess {
    pub fn from_template(template: &Template) -> Self {
        let indices = template.parameters.iter().filter_map(|parameter| match parameter.binding {
            Binding::Light(LightRef::Direct(index), ..) | Binding::ShadowMap(index) => Some(index),
            _ => None,
        });
        let indexed_count = indices.max().map_or(0, |index| index.saturating_add(1));
        Self::Custom { indexed_count, reads_clusters: template.reads_light_clusters }
    }
}

impl Template {
    /// Adds the functions that the lights include calls to the source of `stage`.
    pub(super) fn add_light_library(&mut self, stage: Stage) {
        let mut libraries = LibrarySet::default();
        libraries.insert(Library::LightClusters);
        if let Some(source) = &mut self.sources[stage] {
            source.insert_str(0, &libraries.to_string());
        }
        self.parameters.push(Parameter::from_shadow_atlas(stage));
        self.reads_light_clusters = true;
    }
}
