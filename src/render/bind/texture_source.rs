//! Evaluates samplers.

use super::context::{BindContext, BindResult, create_bind_error};
use super::resources::check_sample_type;
use crate::asset::{Format, Sampler, Texture};
use crate::program::SamplerUniform;
use crate::render::shadow::get_fallback_shadow_map;
use crate::scene::NodeId;

/// Where a sampler's texture comes from.
#[derive(Debug)]
pub(super) enum TextureSource {
    Texture {
        texture: Texture,
        /// Overrides the texture's own sampler.
        sampler: Option<Sampler>,
    },
    /// The shadow map of this light.
    ShadowMap(NodeId),
    /// The atlas of automatic shadow maps.
    ShadowAtlas,
    /// The environment map of this light.
    EnvironmentMap(NodeId),
    Backdrop,
}

impl TextureSource {
    pub fn from_texture(texture: Texture) -> Self {
        Self::Texture { texture, sampler: None }
    }

    pub fn evaluate_sampler(&self, context: &BindContext, uniform: &SamplerUniform) -> BindResult<(Texture, Sampler)> {
        let mut sampler_override = None;
        let texture = match *self {
            Self::Texture { ref texture, sampler } => {
                sampler_override = sampler;
                texture
            }
            Self::ShadowMap(light) => context
                .shadows
                .find_texture_shadow(light)
                .map_or(get_fallback_shadow_map(uniform.kind), |map| &map.texture),
            Self::Backdrop => context.backdrop.ok_or_else(|| create_bind_error("the pass has no backdrop"))?,
            Self::ShadowAtlas => context.shadows.get_atlas(),
            Self::EnvironmentMap(light) => {
                let map = context.get_node(light)?.get_light().and_then(|light| light.map.as_ref());
                map.ok_or_else(|| create_bind_error("the environment light has no environment map"))?
            }
        };
        let data = texture.data();
        let create_error = |expected: &str, actual: &str| {
            let subject = if data.name.is_empty() { "the texture".into() } else { format!("`{}`", data.name) };
            create_bind_error(format!("this sampler needs {expected}, but {subject} is {actual}"))
        };
        if data.kind != uniform.kind {
            return Err(create_error(uniform.kind.get_description(), data.kind.get_description()));
        }
        if uniform.is_shadow_sampler && data.format != Format::Depth {
            return Err(create_error("a depth texture", "a colour texture"));
        }
        check_sample_type(
            if data.name.is_empty() { &uniform.name } else { &data.name },
            data.format,
            uniform.parameter.sample_type,
        )?;
        let sampler = Sampler { compare: uniform.is_shadow_sampler, ..sampler_override.unwrap_or(data.sampler) };
        Ok((texture.clone(), sampler))
    }
}
