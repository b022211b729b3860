//! The lighting that both shading models share: direct lights with their shadows, environment maps and light ramps.

use super::builder::{ShaderBuilder, emit};
use super::input::{LightKey, ShadowFilter};
use super::key::ShaderKey;
use super::surface::use_view_position;
use super::variables::Uniform;
use crate::asset::TextureKind;
use crate::shader::{Library, LightKind};
use crate::state::RampKind;

/// The direct light whose contribution is being emitted.
#[derive(Clone, Copy)]
pub(super) enum DirectLight {
    /// The unrolled light with this index.
    Unrolled(u32),
    /// The current light of the loop over a cluster.
    Clustered,
}

impl DirectLight {
    pub fn use_color(self, builder: &mut ShaderBuilder) -> String {
        match self {
            Self::Unrolled(index) => builder.use_uniform(Uniform::LightColor(index)),
            Self::Clustered => "ail_fetch_light_color(light_row)".to_owned(),
        }
    }

    pub fn use_specular(self, builder: &mut ShaderBuilder) -> String {
        match self {
            Self::Unrolled(index) => builder.use_uniform(Uniform::LightSpecular(index)),
            Self::Clustered => "ail_fetch_light_specular(light_row)".to_owned(),
        }
    }
}

/// Emits the code of each unrolled light, and the loop over the clustered ones. Each sets the `vec4 light` to the
/// direction towards the light and its attenuation in `w`, and then calls `emit_contribution`.
pub(super) fn emit_direct_lights(
    builder: &mut ShaderBuilder,
    key: &ShaderKey,
    mut emit_contribution: impl FnMut(&mut ShaderBuilder, DirectLight),
) {
    if !key.has_direct_lights() {
        return;
    }
    builder.use_library(Library::Lights);
    emit!(builder, "vec4 light;");
    for (index, &light) in (0..).zip(&key.direct_lights) {
        emit_incident_light(builder, index, light);
        emit_shadow(builder, index, light);
        emit_contribution(builder, DirectLight::Unrolled(index));
    }
    if key.has_clustered_lights {
        emit_cluster_loop(builder, key, |builder| emit_contribution(builder, DirectLight::Clustered));
    }
}

fn emit_cluster_loop(builder: &mut ShaderBuilder, key: &ShaderKey, emit_body: impl FnOnce(&mut ShaderBuilder)) {
    builder.use_library(Library::LightClusters);
    builder.use_uniform(Uniform::ShadowAtlas);
    let position = use_view_position(builder);
    emit!(builder, "vec4 light_list = ail_find_lights({position});");
    emit!(builder, "vec4 light_scope = ail_fetch_light_scope({});", builder.use_uniform(Uniform::LightScope));
    builder.emit_block("for (float cursor = light_list.x; cursor < light_list.w; ++cursor)", |builder| {
        emit!(builder, "float light_row = ail_select_light(light_list, cursor, light_scope, {position});");
        emit!(builder, "if (light_row == 0.0) continue;");
        if !key.direct_lights.is_empty() {
            emit!(builder, "if (ail_is_light_unrolled(light_row)) continue;");
        }
        emit!(builder, "light = ail_evaluate_light(light_row, {position});");
        emit!(builder, "if (light.w == 0.0) continue;");
        emit!(builder, "light.w *= ail_evaluate_shadow(light_row, {position}, normal);");
        emit_body(builder);
    });
}

fn emit_incident_light(builder: &mut ShaderBuilder, index: u32, light: LightKey) {
    let incident_light = if light.kind == LightKind::Directional {
        format!("vec4({}.xyz, 1.0)", builder.use_uniform(Uniform::LightDirection(index)))
    } else {
        builder.use_library(Library::IncidentLight);
        let light_position = builder.use_uniform(Uniform::LightPosition(index));
        let falloff = builder.use_uniform(Uniform::LightFalloff(index));
        format!("ail_compute_incident_light({light_position}, {falloff}.xyz, {})", use_view_position(builder))
    };
    emit!(builder, "light = {incident_light};");
    if light.kind == LightKind::Spot {
        let function = if light.has_inner_cone { "ail_compute_smooth_cone" } else { "ail_compute_exponent_cone" };
        let cone = builder.use_uniform(Uniform::LightDirection(index));
        let falloff = builder.use_uniform(Uniform::LightFalloff(index));
        emit!(builder, "light.w *= {function}({cone}, {falloff}.w, light.xyz);");
    }
}

/// Multiplies `light.w` by the visibility in the light's shadow map, if it has one.
fn emit_shadow(builder: &mut ShaderBuilder, index: u32, light: LightKey) {
    match light.shadow {
        ShadowFilter::None => {}
        ShadowFilter::Unfiltered => {
            builder.use_library(Library::Shadows);
            let texture_kind = if light.kind == LightKind::Point { TextureKind::Cube } else { TextureKind::D2 };
            let mut arguments = vec![
                builder.use_uniform(Uniform::ShadowMap(index, texture_kind)),
                builder.use_uniform(Uniform::ShadowMatrix(index)),
            ];
            if texture_kind == TextureKind::Cube {
                arguments.push(builder.use_uniform(Uniform::ShadowDepthTerms(index)) + ".xy");
            }
            emit!(builder, "light.w *= sample_shadow({}, {});", arguments.join(", "), use_view_position(builder));
        }
        ShadowFilter::Filtered => {
            let shadow_index = format!("int({})", builder.use_uniform(Uniform::ShadowIndex(index)));
            emit_atlas_shadow(builder, &shadow_index);
        }
    }
}

/// Multiplies `light.w` by the visibility in the shadow atlas, unless the `int` expression `shadow_index` is 0.
fn emit_atlas_shadow(builder: &mut ShaderBuilder, shadow_index: &str) {
    builder.use_library(Library::ShadowAtlas);
    builder.use_uniform(Uniform::ShadowAtlas);
    let position = use_view_position(builder);
    emit!(
        builder,
        "if ({shadow_index} > 0 && light.w != 0.0) light.w *= ail_sample_shadow({shadow_index}, {position}, normal);"
    );
}

/// Returns the linear radiance of environment light `index` around `direction`, prefiltered for `roughness`.
pub(super) fn build_environment_sample(
    builder: &mut ShaderBuilder,
    index: u32,
    direction: &str,
    roughness: &str,
) -> String {
    builder.use_library(Library::Lights);
    let color = builder.use_uniform(Uniform::EnvironmentColor(index));
    let cube_map = builder.use_uniform(Uniform::EnvironmentMap(index));
    let rotation = builder.use_uniform(Uniform::EnvironmentRotation(index));
    format!("{color} * sample_environment({cube_map}, {rotation} * {direction}, {roughness})")
}

/// The GLSL function of the light ramp, if the ramp quantises lighting into bands.
pub(super) fn get_threshold_function(key: &ShaderKey) -> Option<&'static str> {
    match key.ramp? {
        RampKind::SingleThreshold => Some("compute_single_threshold_scale"),
        RampKind::DoubleThreshold => Some("compute_double_threshold_scale"),
        _ => None,
    }
}

/// Returns ` * factor`, which quantises the expression `irradiance` into bands, or nothing without a threshold ramp.
pub(super) fn build_threshold_factor(builder: &mut ShaderBuilder, key: &ShaderKey, irradiance: &str) -> String {
    let Some(function) = get_threshold_function(key) else { return String::new() };
    builder.use_library(Library::Color);
    format!(" * {function}({irradiance}, {})", builder.use_uniform(Uniform::Ramp))
}

/// Compresses `color` into the range 0 to 1, if the light ramp is one of Panda3D's HDR ramps.
pub(super) fn emit_hdr_ramp(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let polynomial = match key.ramp {
        Some(RampKind::Hdr0) => "color.rgb * (1.0 + color.rgb * (1.0 + color.rgb))",
        Some(RampKind::Hdr1) => "color.rgb * (1.0 + color.rgb)",
        Some(RampKind::Hdr2) => "color.rgb",
        _ => return,
    };
    builder.use_library(Library::Color);
    emit!(builder, "color.rgb = apply_reinhard({polynomial});");
}
