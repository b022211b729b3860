//! Keeps a material with many maps within the 16 texture units that OpenGL 3.3 guarantees for one shader stage.
//!
//! A physically based material has up to 19 maps, of which 5 hold colours. When they do not fit, the others are sampled
//! from array textures, which the renderer builds. Colour maps stay separate, since they are decoded from sRGB.

use crate::asset::{Sampler, TextureKind};
use crate::shader::StageSet;
use crate::state::State;

/// Leaves units for the instance buffer, the light buffer, the shadow atlas, an environment map, the BRDF table and the
/// backdrop.
const MAX_STAGE_SAMPLERS: usize = 10;

/// What the layers of one array have in common. Without a size, they are resampled.
#[derive(PartialEq)]
struct ArrayKey {
    sampler: Sampler,
    size: Option<[u32; 3]>,
}

/// Whether the generated shader for `state` may sample arrays that are built from its textures' texel data.
pub(crate) fn may_pack_maps(state: &State) -> bool {
    state.collect_stages().len() > MAX_STAGE_SAMPLERS
}

/// Returns the stages of each array texture. `stage_indices` are the stages of `state` that the shader samples.
pub(super) fn select_packed_stages(state: &State, stage_indices: &[u32]) -> Vec<StageSet> {
    if stage_indices.len() <= MAX_STAGE_SAMPLERS {
        return Vec::new();
    }
    let arrays = group_data_maps(state, stage_indices, false);
    let saved_sampler_count: usize = arrays.iter().map(|stages| stages.iter().count() - 1).sum();
    let is_sufficient = stage_indices.len() - saved_sampler_count <= MAX_STAGE_SAMPLERS;
    if is_sufficient { arrays } else { group_data_maps(state, stage_indices, true) }
}

/// Returns the groups of two or more stages whose textures can be copied to one 8-bit array.
fn group_data_maps(state: &State, stage_indices: &[u32], allows_resampling: bool) -> Vec<StageSet> {
    let stages = state.collect_stages();
    let mut arrays: Vec<(ArrayKey, StageSet)> = Vec::new();
    for &stage_index in stage_indices.iter().filter(|&&stage_index| stage_index < StageSet::CAPACITY) {
        let (_, stage) = stages[stage_index as usize];
        let data = stage.texture.data();
        let is_color = stage.mode.roles().iter().any(|role| role.is_color());
        // A render target has no texel data to copy.
        let is_normalized = !data.format.is_float() && !data.format.is_integer();
        if is_color || data.kind != TextureKind::D2 || data.levels.is_empty() || !is_normalized {
            continue;
        }
        let key = ArrayKey {
            sampler: stage.sampler.unwrap_or(data.sampler),
            size: (!allows_resampling).then_some(data.size),
        };
        match arrays.iter_mut().find(|(existing_key, _)| *existing_key == key) {
            Some((_, members)) => *members = members.with_stage(stage_index),
            None => arrays.push((key, StageSet::default().with_stage(stage_index))),
        }
    }
    arrays.into_iter().map(|(_, members)| members).filter(|members| members.iter().count() > 1).collect()
}
