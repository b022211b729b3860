//! Fog by view depth, whose density may fall off with height.

use super::builder::{ShaderBuilder, Varying, emit};
use super::key::ShaderKey;
use super::surface::{build_vertex_view_position, use_view_position};
use super::variables::Uniform;
use crate::interface::names::library::INVERT_TONE_MAP;
use crate::shader::Library;
use crate::state::{FogKind, FogMode};

/// Blends `color` towards the fog colour.
pub(super) fn emit_fog(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let Some(FogKind { mode, has_height_falloff }) = key.fog else { return };
    builder.use_library(Library::Fog);
    let function = match mode {
        FogMode::Linear => "compute_linear_fog",
        FogMode::Exponential => "compute_exponential_fog",
        FogMode::ExponentialSquared => "compute_exponential_squared_fog",
    };
    let mut fog_color = builder.use_uniform(Uniform::FogColor) + ".rgb";
    if key.outputs_linear {
        builder.use_library(Library::InverseToneMap);
        fog_color = format!("{INVERT_TONE_MAP}({fog_color})");
    }
    let mut depth = use_view_position(builder) + ".y";
    if has_height_falloff {
        let heights = builder.use_varying(Varying::new("vec2", "v_fog_heights"), build_ray_heights);
        depth += &format!(" * compute_mean_fog_density({heights})");
    }
    let parameters = builder.use_uniform(Uniform::FogParameters);
    emit!(builder, "color.rgb = mix({fog_color}, color.rgb, {function}({parameters}, {depth}));");
}

/// Returns the scaled heights of both ends of the view ray, in the vertex stage.
fn build_ray_heights(builder: &mut ShaderBuilder) -> String {
    builder.use_library(Library::Fog);
    let [fog_height, height_row, origin, projection_center] =
        [Uniform::FogHeight, Uniform::ViewToHeight, Uniform::RelativeOrigin, Uniform::ProjectionCenter]
            .map(|uniform| builder.use_uniform(uniform));
    let position = build_vertex_view_position(builder);
    format!("compute_fog_heights({fog_height}.xy, {height_row}, {origin}.z, {projection_center}, {position})")
}
