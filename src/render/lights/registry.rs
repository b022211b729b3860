//! Numbers the lights that the states of one render scene enable, and selects those that a program unrolls.

use rustc_hash::FxHashMap;

use super::active::ActiveLight;
use super::index_set::IndexSet;
use crate::scene::{NodeId, Scene};
use crate::shader::LightAccess;
use crate::state::{LightSelection, LightSet};

/// A render scene with more direct lights than this is clustered. Up to here, uniforms are faster than buffer fetches.
const MAX_UNROLLED_LIGHTS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct LightRegistry {
    /// In the order of first use.
    lights: Vec<ActiveLight>,
    indices: FxHashMap<NodeId, u32>,
    /// The lights that even a clustered program unrolls.
    unclusterable_indices: Vec<u32>,
    direct_light_count: usize,
}

impl LightRegistry {
    pub fn lights(&self) -> &[ActiveLight] {
        &self.lights
    }

    /// Whether generated shaders are clustered.
    pub fn is_clustered(&self) -> bool {
        self.direct_light_count > MAX_UNROLLED_LIGHTS
    }

    pub fn clear(&mut self) {
        self.lights.clear();
        self.indices.clear();
        self.unclusterable_indices.clear();
        self.direct_light_count = 0;
    }

    /// Returns the index of the light at `node`, or `None` if the node was removed or has no light.
    fn register_light(&mut self, node: NodeId, scene: &Scene) -> Option<u32> {
        if let Some(&index) = self.indices.get(&node) {
            return Some(index);
        }
        let light = ActiveLight::from_node(scene, node)?;
        let index = self.lights.len() as u32;
        self.lights.push(light);
        self.indices.insert(node, index);
        self.direct_light_count += usize::from(light.key.kind.is_direct());
        if !light.is_clusterable() {
            self.unclusterable_indices.push(index);
        }
        Some(index)
    }

    /// Returns `inherited` after the entries of `set`, all of which take effect.
    pub fn apply_entries(&mut self, inherited: &IndexSet, set: &LightSet, scene: &Scene) -> IndexSet {
        inherited.apply_edits(set.iter_entries().filter_map(|(node, entry)| {
            let index =
                if entry.is_enabled { self.register_light(node, scene) } else { self.indices.get(&node).copied() };
            Some((index?, entry.is_enabled))
        }))
    }

    /// Divides `members` for a shader that reads lights by `access`. Returns `None` if there is no light.
    pub fn select_lights(&self, members: &IndexSet, access: LightAccess) -> Option<LightSelection> {
        if members.is_empty() {
            return None;
        }
        let get_light = |index: u32| self.lights[index as usize];
        let iter_unclusterable =
            || self.unclusterable_indices.iter().copied().filter(|&index| members.contains(index)).map(get_light);
        let (lights, is_clustered): (Vec<ActiveLight>, bool) = match access {
            LightAccess::Generated if self.is_clustered() => (iter_unclusterable().collect(), true),
            LightAccess::Generated => (members.iter().map(get_light).collect(), false),
            LightAccess::Custom { indexed_count, reads_clusters } => {
                let mut lights = Vec::new();
                if indexed_count > 0 {
                    lights.extend(members.iter().map(get_light).filter(|light| light.key.kind.is_direct()));
                    lights.sort_unstable_by_key(|light| (light.key.kind, light.node));
                    lights.truncate(indexed_count as usize);
                }
                lights.extend(iter_unclusterable().filter(|light| !light.key.kind.is_direct()));
                (lights, reads_clusters)
            }
        };
        let mut unrolled_lights: Vec<NodeId> = lights.iter().map(|light| light.node).collect();
        unrolled_lights.sort_unstable();
        Some(LightSelection { unrolled_lights, is_clustered })
    }
}
