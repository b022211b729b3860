//! The programmable stages, and a container with one value for each.

use std::fmt;
use std::ops::{Index, IndexMut};

/// A programmable stage of the pipeline. Stages compare in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each vertex of a patch, and chooses how finely the patch is divided. GLSL only.
    TessControl,
    /// Runs for each vertex that dividing a patch creates. GLSL only.
    TessEvaluation,
    /// Runs for each primitive.
    Geometry,
    /// Runs for each fragment.
    Fragment,
    /// Runs for each invocation of a dispatch, and is a shader's only stage. GLSL only.
    Compute,
}

impl Stage {
    /// Every stage, in the order of declaration. A new variant must be listed here, which resizes [`PerStage`].
    pub(crate) const ALL: [Self; 6] =
        [Self::Vertex, Self::TessControl, Self::TessEvaluation, Self::Geometry, Self::Fragment, Self::Compute];

    /// The conventional name of this stage's Cg entry point: `vshader`, `gshader` or `fshader`. For a stage
    /// that only GLSL has, it is `main`.
    pub fn default_entry(self) -> &'static str {
        match self {
            Self::Vertex => "vshader",
            Self::Geometry => "gshader",
            Self::Fragment => "fshader",
            Self::TessControl | Self::TessEvaluation | Self::Compute => "main",
        }
    }

    /// Whether it lies between the vertex and the fragment stage, so that each of its inputs is an array of vertices.
    pub(crate) fn has_array_inputs(self) -> bool {
        Self::Vertex < self && self < Self::Fragment
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            Self::Compute => "compute",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
        })
    }
}

/// One `T` for each [`Stage`], indexed by stage. `PerStage<Option<T>>` describes the stages that a program has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PerStage<T>([T; Stage::ALL.len()]);

impl<T> PerStage<T> {
    /// Calls `create_value` for each stage, in pipeline order.
    pub fn from_fn(create_value: impl FnMut(Stage) -> T) -> Self {
        Self(Stage::ALL.map(create_value))
    }

    /// Each stage with its value, in pipeline order.
    pub fn iter(&self) -> impl Iterator<Item = (Stage, &T)> {
        Stage::ALL.into_iter().zip(&self.0)
    }
}

impl<T> PerStage<Option<T>> {
    /// The stages that have a value, in pipeline order.
    pub fn iter_present(&self) -> impl Iterator<Item = (Stage, &T)> {
        self.iter().filter_map(|(stage, value)| Some((stage, value.as_ref()?)))
    }

    /// The values that are present, in pipeline order.
    pub fn iter_present_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }
}

impl<T, const N: usize> From<[(Stage, T); N]> for PerStage<Option<T>> {
    fn from(entries: [(Stage, T); N]) -> Self {
        let mut values = Self::default();
        for (stage, value) in entries {
            values[stage] = Some(value);
        }
        values
    }
}

impl<T> Index<Stage> for PerStage<T> {
    type Output = T;

    fn index(&self, stage: Stage) -> &T {
        &self.0[stage as usize]
    }
}

impl<T> IndexMut<Stage> for PerStage<T> {
    fn index_mut(&mut self, stage: Stage) -> &mut T {
        &mut self.0[stage as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexing_and_iteration_agree_on_every_stage() {
        let stages = PerStage::from_fn(|stage| stage);
        assert!(Stage::ALL.is_sorted());
        assert!(stages.iter().all(|(stage, &value)| value == stage && stages[stage] == stage));
    }

    #[test]
    fn present_stages_are_iterated_in_pipeline_order() {
        let sources = PerStage::from([(Stage::Fragment, "fragment"), (Stage::Vertex, "vertex")]);
        assert!(sources.iter_present().eq([(Stage::Vertex, &"vertex"), (Stage::Fragment, &"fragment")]));
    }
}
