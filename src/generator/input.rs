//! What the generator reads of a draw.

use crate::asset::MeshLayout;
use crate::shader::LightKind;
use crate::state::{AttributeKey, Compare, State, StaticValue};

/// What a render pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PassType {
    /// Colour. If the target is `linear`, physically based materials skip tone mapping and sRGB encoding, and all
    /// other materials are converted to linear.
    Color { linear: bool },
    /// A shadow map.
    Depth,
}

/// The properties of a light that change a program's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LightKey {
    pub kind: LightKind,
    pub shadow: ShadowFilter,
    /// Whether a spotlight fades between an inner and an outer angle rather than by an exponent.
    pub has_inner_cone: bool,
}

/// How a light's shadow map is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ShadowFilter {
    /// The light has no shadow map.
    None,
    /// One depth comparison without bias, as in Panda3D.
    Unfiltered,
    /// Percentage-closer filtering with a normal offset.
    Filtered,
}

/// The draw for which a shader is generated.
#[derive(Clone, Copy)]
pub(crate) struct GeneratorInput<'a> {
    /// The composed state. Its uniform data is never read.
    pub state: &'a State,
    pub layout: &'a MeshLayout,
    /// The result of [`has_lit_flat_normals`](super::has_lit_flat_normals) for the meshes of the draw.
    pub has_flat_normals: bool,
    pub pass_type: PassType,
    /// The unrolled lights, sorted by kind.
    pub lights: &'a [LightKey],
}

impl GeneratorInput<'_> {
    /// Whether further direct lights come from the view's clusters.
    pub fn is_clustered(&self) -> bool {
        self.state.get_light_selection().is_some_and(|selection| selection.is_clustered)
    }
}

/// The comparison of the alpha test of `state`, or `None` if it passes every fragment.
pub(crate) fn get_active_alpha_test(state: &State) -> Option<Compare> {
    match state.get_static_value(&AttributeKey::AlphaTest)? {
        StaticValue::Compare(Compare::None | Compare::Always) => None,
        StaticValue::Compare(comparison) => Some(*comparison),
        _ => None,
    }
}
