//! The properties of lights that programs are specialised for.

use crate::program::{LightKey, ShadowFilter};
use crate::scene::{Light, NodeId, Scene};
use crate::shader::LightKind;
use crate::state::State;

/// A light node, with the properties that programs are specialised for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::render) struct ActiveLight {
    pub node: NodeId,
    pub key: LightKey,
}

impl ActiveLight {
    /// `None` if the node was removed or has no light.
    pub fn from_node(scene: &Scene, node: NodeId) -> Option<Self> {
        Some(Self { node, key: compute_light_key(scene.try_get(node).ok()?.get_light()?) })
    }

    /// Whether a clustered program reads it from the light buffer. A light with a texture of its own is unrolled.
    pub(super) fn is_clusterable(&self) -> bool {
        self.key.kind.is_direct() && self.key.shadow != ShadowFilter::Unfiltered
    }
}

/// The unrolled lights of a composed `state`, in the order in which shaders index them.
pub(in crate::render) fn collect_active_lights(scene: &Scene, state: &State) -> Vec<ActiveLight> {
    let nodes = state.get_light_selection().into_iter().flat_map(|selection| &selection.unrolled_lights);
    let mut lights: Vec<_> = nodes.filter_map(|&node| ActiveLight::from_node(scene, node)).collect();
    lights.sort_by_key(|light| light.key.kind);
    lights
}

/// The keys of [`collect_active_lights`].
pub(in crate::render) fn collect_light_keys(scene: &Scene, state: &State) -> Vec<LightKey> {
    collect_active_lights(scene, state).into_iter().map(|light| light.key).collect()
}

fn compute_light_key(light: &Light) -> LightKey {
    let lacks_map = light.kind == LightKind::Environment && light.map.is_none();
    let kind = if lacks_map { LightKind::Ambient } else { light.kind };
    let shadow = match light.shadows.filter(|_| kind.is_direct()) {
        None => ShadowFilter::None,
        Some(shadows) if shadows.automatic => ShadowFilter::Filtered,
        Some(_) => ShadowFilter::Unfiltered,
    };
    LightKey { kind, shadow, has_inner_cone: kind == LightKind::Spot && light.inner_angle.is_some() }
}
