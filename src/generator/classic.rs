//! Panda3D's shading: Blinn-Phong on sRGB-encoded values, then the texture stages, then the specular term.

use super::builder::{ShaderBuilder, Varying, emit};
use super::key::{ShaderKey, ShadingModel};
use super::lighting::{build_environment_sample, build_threshold_factor, emit_direct_lights, emit_hdr_ramp};
use super::surface::{apply_normal_map, build_vertex_normal, use_base_color, use_view_position};
use super::texture_combine::{build_channel_factors, build_emission_factors, emit_color_stages};
use super::variables::Uniform;
use crate::asset::MaterialFeatures;
use crate::shader::{Library, StageRole};

/// Where the specular colour and the shininess come from.
#[derive(Clone, Copy)]
enum SpecularSource {
    Material,
    /// Constants, for a gloss map on a material without a specular colour.
    Default,
}

impl SpecularSource {
    /// Returns `None` if there is no specular term.
    fn from_key(key: &ShaderKey) -> Option<Self> {
        match key.shading_model {
            _ if !key.has_direct_lights() => None,
            ShadingModel::Classic(features) if features.contains(MaterialFeatures::SPECULAR) => Some(Self::Material),
            _ => key.has_stage(StageRole::Gloss).then_some(Self::Default),
        }
    }

    fn use_color(self, builder: &mut ShaderBuilder) -> String {
        match self {
            Self::Material => builder.use_uniform(Uniform::MaterialSpecular) + ".rgb",
            Self::Default => "vec3(1.0)".to_owned(),
        }
    }

    fn use_shininess(self, builder: &mut ShaderBuilder) -> String {
        match self {
            Self::Material => builder.use_uniform(Uniform::MaterialSpecular) + ".w",
            Self::Default => "50.0".to_owned(),
        }
    }
}

/// Defines `color`.
pub(super) fn emit_classic_shading(builder: &mut ShaderBuilder, key: &ShaderKey) {
    match key.shading_model {
        ShadingModel::Classic(features) if key.is_lit_per_face => emit_per_face_lighting(builder, key, features),
        ShadingModel::Classic(features) => emit_lighting(builder, key, features),
        ShadingModel::FlatDiffuse => emit!(builder, "vec4 color = {};", builder.use_uniform(Uniform::MaterialDiffuse)),
        _ => emit!(builder, "vec4 color = {};", use_base_color(builder, key)),
    }
    if key.has_color_scale {
        emit!(builder, "color *= {};", builder.use_uniform(Uniform::ColorScale));
    }
    emit_color_stages(builder, key);
    if let Some(specular_source) = SpecularSource::from_key(key) {
        let gloss_stage = key.iter_stages(StageRole::Gloss).last();
        let gloss_factor = gloss_stage.map(|stage| format!(" * texel{}.a", stage.index)).unwrap_or_default();
        emit!(builder, "color.rgb += specular * {}{gloss_factor};", specular_source.use_color(builder));
    }
    emit_hdr_ramp(builder, key);
}

/// Runs [`emit_lighting`] in the vertex stage, and passes its results in flat varyings.
fn emit_per_face_lighting(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    builder.with_vertex_stage(|builder| {
        emit!(builder, "vec3 normal = {};", build_vertex_normal(builder));
        emit_lighting(builder, key, features);
    });
    let lit_color = builder.use_varying(Varying::new_flat("vec4", "v_lit_color"), |_| "color".to_owned());
    emit!(builder, "vec4 color = {lit_color};");
    if SpecularSource::from_key(key).is_some() {
        let specular = builder.use_varying(Varying::new_flat("vec3", "v_specular"), |_| "specular".to_owned());
        emit!(builder, "vec3 specular = {specular};");
    }
}

/// Defines `color` as the sum of the emissive, ambient and diffuse terms, and `specular` if there is a specular term.
fn emit_lighting(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    let use_material_color = |builder: &mut ShaderBuilder, feature, uniform| {
        if features.contains(feature) { builder.use_uniform(uniform) } else { use_base_color(builder, key) }
    };
    let diffuse_color = use_material_color(builder, MaterialFeatures::DIFFUSE, Uniform::MaterialDiffuse);
    emit!(builder, "vec4 color = vec4(0.0, 0.0, 0.0, {diffuse_color}.a);");

    let emission_factors = build_emission_factors(builder, key);
    if features.contains(MaterialFeatures::EMISSION) {
        emit!(builder, "color.rgb = {}.rgb{emission_factors};", builder.use_uniform(Uniform::MaterialEmission));
    } else if !emission_factors.is_empty() {
        emit!(builder, "color.rgb = vec3(1.0){emission_factors};");
    }
    if key.has_directional_lighting() {
        // The green channel of Panda3D's normal maps points against the binormal.
        let shading_normal = apply_normal_map(builder, key, StageRole::Normal, |_| "1.0, -1.0".to_owned());
        emit!(builder, "vec3 shading_normal = {shading_normal};");
    }

    let occlusion_factors = build_channel_factors(key, StageRole::Occlusion, "r");
    let emit_ambient_term = |builder: &mut ShaderBuilder, irradiance: &str| {
        let ambient_color = use_material_color(builder, MaterialFeatures::AMBIENT, Uniform::MaterialAmbient);
        emit!(builder, "color.rgb += {irradiance} * {ambient_color}.rgb{occlusion_factors};");
    };
    if key.has_ambient_light {
        let irradiance = builder.use_uniform(Uniform::AmbientLight);
        emit_ambient_term(builder, &irradiance);
    }
    for index in 0..key.environment_count {
        builder.use_library(Library::Color);
        let irradiance = build_environment_sample(builder, index, "shading_normal", "1.0");
        emit_ambient_term(builder, &format!("encode_srgb({irradiance})"));
    }

    // An environment map has a high dynamic range, so clamping would leave a white surface without shading.
    if key.environment_count > 0 && key.ramp.is_none() {
        emit!(builder, "color.rgb = compress_highlights(color.rgb);");
    }

    if key.has_direct_lights() {
        emit_blinn_phong(builder, key, features.contains(MaterialFeatures::LOCAL));
        let threshold_factor = build_threshold_factor(builder, key, "diffuse");
        emit!(builder, "color.rgb += diffuse{threshold_factor} * {diffuse_color}.rgb;");
    }
    if key.ramp.is_none() {
        emit!(builder, "color.rgb = clamp(color.rgb, 0.0, 1.0);");
    }
}

/// Sums the direct lights into `diffuse`, and into `specular` if there is a specular term.
fn emit_blinn_phong(builder: &mut ShaderBuilder, key: &ShaderKey, has_local_viewer: bool) {
    let specular_source = SpecularSource::from_key(key);
    emit!(builder, "vec3 diffuse = vec3(0.0);");
    if specular_source.is_some() {
        emit!(builder, "vec3 specular = vec3(0.0);");
        if has_local_viewer {
            emit!(builder, "vec3 view_direction = -normalize({});", use_view_position(builder));
        } else {
            emit!(builder, "vec3 view_direction = vec3(0.0, -1.0, 0.0);");
        }
    }
    emit_direct_lights(builder, key, |builder, direct_light| {
        let light_color = direct_light.use_color(builder);
        emit!(builder, "diffuse += {light_color} * evaluate_lambert(light, shading_normal);");
        if let Some(specular_source) = specular_source {
            let specular_color = direct_light.use_specular(builder);
            let shininess = specular_source.use_shininess(builder);
            let lobe = format!("evaluate_blinn_phong(light, shading_normal, view_direction, {shininess})");
            emit!(builder, "specular += {specular_color} * {lobe};");
        }
    });
}
