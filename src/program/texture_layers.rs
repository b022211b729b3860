//! Decides which samplers of a template can read a layer of a texture array in place of a 2D texture.

use smol_str::SmolStr;

use super::rewrite::{LayeredSampler, sample_array_layers};
use crate::asset::{SampleType, TextureKind};
use crate::interface::{ElementType, Stage};
use crate::shader::{Binding, Parameter, Template};
use crate::state::{AttributeKey, StageTexture, State};

/// Each candidate costs one pass over the source, and OpenGL 3.3 guarantees no more samplers in a stage.
const MAX_LAYERED_SAMPLERS: usize = 16;

/// The stage that `binding` selects among the enabled `stages`, if it is a binding of a stage's texture.
pub(crate) fn select_bound_stage<'a>(
    binding: &Binding,
    stages: &[(&'a SmolStr, &'a StageTexture)],
) -> Option<(&'a SmolStr, &'a StageTexture)> {
    match *binding {
        Binding::StageTexture(index) | Binding::LinearStageTexture(index) | Binding::RelatedStageTexture(index, _) => {
            stages.get(index as usize).copied()
        }
        Binding::StageTextureByRole(role, index) => {
            stages.iter().filter(|(_, stage)| stage.mode.is_bound_to_role(role)).nth(index as usize).copied()
        }
        _ => None,
    }
}

/// The attribute of `state` whose texture `parameter` samples, if there is one.
pub(super) fn find_sampled_key(
    parameter: &Parameter,
    state: &State,
    stages: &[(&SmolStr, &StageTexture)],
) -> Option<AttributeKey> {
    let ElementType::Sampler(_) = parameter.ty.element else { return None };
    let stage = match &parameter.binding {
        Binding::Input(name) => match state.get_attribute(&AttributeKey::Input(name.clone())) {
            Some(attribute) => return Some(attribute.key.clone()),
            None => stages.first().copied().filter(|_| parameter.is_declared_in_source),
        },
        binding => select_bound_stage(binding, stages),
    };
    stage.map(|(name, _)| AttributeKey::Texture(name.clone()))
}

/// For each parameter of `template`, whether it is a sampler that can read a layer. Any subset of those can together.
pub(super) fn find_layerable_samplers(template: &Template) -> Vec<bool> {
    let can_rewrite = |stage: Stage, parameters: &[&Parameter]| {
        let samplers: Vec<_> = parameters
            .iter()
            .map(|parameter| LayeredSampler { name: &parameter.glsl_name, layer: String::new() })
            .collect();
        template.sources[stage].as_ref().is_none_or(|source| sample_array_layers(source, &samplers).is_some())
    };
    let mut is_layerable = vec![false; template.parameters.len()];
    for stage in Stage::ALL {
        let mut accepted = Vec::new();
        let candidates = template.parameters.iter().zip(&mut is_layerable);
        let candidates = candidates.filter(|(parameter, _)| parameter.stage == stage && is_plain_sampler(parameter));
        for (parameter, is_layerable) in candidates.take(MAX_LAYERED_SAMPLERS) {
            accepted.push(parameter);
            *is_layerable = can_rewrite(stage, &accepted);
            if !*is_layerable {
                accepted.pop();
            }
        }
    }
    is_layerable
}

/// Whether `parameter` is a variable of its own, of the GLSL type `sampler2D`, that reads a texture of the state itself.
fn is_plain_sampler(parameter: &Parameter) -> bool {
    matches!(parameter.ty.element, ElementType::Sampler(ty) if ty.texture_kind() == TextureKind::D2)
        && parameter.sample_type == SampleType::Float
        && parameter.ty.length.is_none()
        && !matches!(parameter.binding, Binding::RelatedStageTexture(..))
        && !parameter.glsl_name.contains(['.', '['])
}
