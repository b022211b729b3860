//! glTF's shading: decodes colours to linear, lights them, then tone-maps and sRGB-encodes the result.
//!
//! Vertex colours and material colours are linear. The flat colour, the colour scale, and 8-bit and 16-bit colour
//! textures are sRGB-encoded.

use super::builder::{ShaderBuilder, emit};
use super::key::{BaseColorSource, ShaderKey, ShadingModel};
use super::lighting::{
    build_environment_sample, build_threshold_factor, emit_direct_lights, emit_hdr_ramp, get_threshold_function,
};
use super::specular::{apply_film, emit_specular_parameters, get_reflection_normal, get_specular_lobe};
use super::surface::{apply_normal_map, build_view_direction, use_base_color};
use super::texture_combine::{
    build_channel_factors, build_color_factors, build_emission_factors, build_factors, convert_to_shading_space,
    emit_color_stages,
};
use super::transmission::{build_direct_transmittance, build_refracted_radiance, emit_base_colors, use_ior};
use super::variables::Uniform;
use crate::asset::{MaterialFeatures, Shading};
use crate::shader::{Library, StageRole};

/// Defines `color`.
pub(super) fn emit_physical_shading(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let material_color = builder.use_uniform(Uniform::MaterialDiffuse);
    let mut base_color = use_base_color(builder, key);
    if key.base_color_source == BaseColorSource::FlatColor {
        base_color = convert_to_shading_space(builder, key, base_color);
    }
    emit!(builder, "vec4 color = {material_color} * {base_color};");
    emit_color_stages(builder, key);
    if let ShadingModel::Physical(shading, features) = key.shading_model {
        builder.use_library(Library::Physical);
        emit_surface(builder, key, shading, features);
        emit_specular_parameters(builder, key, features);
        emit_base_colors(builder, key, features);
        emit_layer_parameters(builder, key, features);
        emit_direct_radiance(builder, key, features);
        emit_indirect_radiance(builder, key, features);
        emit_layer_blending(builder, key, features);
    } else if key.shading_model == ShadingModel::Emissive {
        emit!(builder, "color.rgb += {};", build_emission(builder, key));
    }
    if key.has_color_scale {
        let color_scale = builder.use_uniform(Uniform::ColorScale);
        emit!(builder, "color *= {};", convert_to_shading_space(builder, key, color_scale));
    }
    if !key.outputs_linear {
        builder.use_library(Library::Color);
        if matches!(key.shading_model, ShadingModel::Physical(..)) && key.ramp.is_none() {
            emit!(builder, "color.rgb = apply_tone_map(color.rgb);");
        }
        emit!(builder, "color.rgb = encode_srgb(color.rgb);");
        emit_hdr_ramp(builder, key);
    }
}

/// Defines `surface`, `view_direction` and `shading_normal`.
fn emit_surface(builder: &mut ShaderBuilder, key: &ShaderKey, shading: Shading, features: MaterialFeatures) {
    let surface = if shading == Shading::SpecularGlossiness {
        let parameters = builder.use_uniform(Uniform::MaterialSpecular);
        let color_factors = build_color_factors(builder, key, StageRole::SpecularGlossiness);
        let glossiness_factors = build_channel_factors(key, StageRole::SpecularGlossiness, "a");
        format!("create_glossy_surface(color.rgb, {parameters}.rgb{color_factors}, {parameters}.w{glossiness_factors})")
    } else {
        let metallic_roughness = builder.use_uniform(Uniform::MaterialSurface)
            + ".xy"
            + &build_channel_factors(key, StageRole::MetallicRoughness, "bg");
        let ior = use_ior(builder, features);
        let reflectance = if features.contains(MaterialFeatures::REFLECTANCE) {
            builder.use_uniform(Uniform::MaterialReflectance)
        } else {
            "vec4(1.0)".to_owned()
        };
        let tint = format!("{reflectance}.rgb{}", build_color_factors(builder, key, StageRole::ReflectanceColor));
        let strength = format!("{reflectance}.w{}", build_channel_factors(key, StageRole::Reflectance, "a"));
        format!("create_metallic_surface(color.rgb, {metallic_roughness}, {ior}, {tint}, {strength})")
    };
    emit!(builder, "Surface surface = {surface};");
    emit!(builder, "vec3 view_direction = {};", build_view_direction(builder));
    let shading_normal = apply_normal_map(builder, key, StageRole::Normal, |builder| {
        builder.use_uniform(Uniform::MaterialSurface) + ".zz"
    });
    emit!(builder, "vec3 shading_normal = {shading_normal};");
}

/// Defines the parameters of each layer, and the variable in which its outgoing radiance is summed.
fn emit_layer_parameters(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    emit!(builder, "vec3 base_radiance = vec3(0.0);");
    if features.contains(MaterialFeatures::SHEEN) {
        builder.use_library(Library::Layers);
        let roughness_factors = build_channel_factors(key, StageRole::SheenRoughness, "a");
        emit!(builder, "float sheen_roughness = {}.w{roughness_factors};", builder.use_uniform(Uniform::MaterialSheen));
        let brdf_table = builder.use_uniform(Uniform::BrdfTable);
        let albedo = format!("sample_sheen_albedo({brdf_table}, shading_normal, view_direction, sheen_roughness)");
        emit!(builder, "float sheen_albedo = {albedo};");
        emit!(builder, "vec3 sheen_radiance = vec3(0.0);");
    }
    if features.contains(MaterialFeatures::CLEARCOAT) {
        builder.use_library(Library::Layers);
        let parameters = builder.use_uniform(Uniform::MaterialClearcoat);
        let roughness_factors = build_channel_factors(key, StageRole::ClearcoatRoughness, "g");
        emit!(builder, "float clearcoat_roughness = {parameters}.y{roughness_factors};");
        let normal = apply_normal_map(builder, key, StageRole::ClearcoatNormal, |_| format!("{parameters}.zz"));
        emit!(builder, "vec3 clearcoat_normal = {normal};");
        emit!(builder, "vec3 clearcoat_radiance = vec3(0.0);");
    }
}

/// Adds the direct lights to the radiance of each layer.
fn emit_direct_radiance(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    emit!(builder, "vec4 cosines;");
    let has_threshold_ramp = get_threshold_function(key).is_some();
    if has_threshold_ramp {
        emit!(builder, "vec3 irradiance = vec3(0.0);");
    }
    emit_direct_lights(builder, key, |builder, direct_light| {
        let light_color = direct_light.use_color(builder);
        emit_base_contribution(builder, features, &light_color);
        let mut emit_term = |sum: &str, response: &str| emit!(builder, "{sum} += {light_color} * {response};");
        if features.contains(MaterialFeatures::SHEEN) {
            emit_term("sheen_radiance", "evaluate_sheen(light, shading_normal, view_direction, sheen_roughness)");
        }
        if features.contains(MaterialFeatures::CLEARCOAT) {
            let response = "evaluate_clearcoat(light, clearcoat_normal, view_direction, clearcoat_roughness)";
            emit_term("clearcoat_radiance", response);
        }
        if has_threshold_ramp {
            emit_term("irradiance", "evaluate_lambert(light, shading_normal)");
        }
    });
    if has_threshold_ramp {
        emit!(builder, "base_radiance = base_radiance{};", build_threshold_factor(builder, key, "irradiance"));
    }
}

/// Adds what the base material reflects and transmits of `light`, which has the colour `light_color`.
fn emit_base_contribution(builder: &mut ShaderBuilder, features: MaterialFeatures, light_color: &str) {
    let irradiance = format!("{light_color} * (light.w * cosines.x)");
    let weights = apply_film(features, "compute_direct_weights(surface, cosines)");
    let lobe = get_specular_lobe(features);
    emit!(builder, "cosines = compute_cosines(light.xyz, shading_normal, view_direction);");
    emit!(builder, "base_radiance += {irradiance} * blend_layers({weights}, vec3({lobe}), diffuse_color);");
    if let Some(transmittance) = build_direct_transmittance(builder, features) {
        emit!(
            builder,
            "cosines = compute_cosines(reflect(light.xyz, shading_normal), shading_normal, view_direction);"
        );
        emit!(builder, "base_radiance += {irradiance} * {weights}.a * {transmittance};");
    }
}

/// Adds the backdrop, and the ambient and environment lights, to the radiance of each layer.
fn emit_indirect_radiance(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    let has_indirect_lights = key.has_ambient_light || key.environment_count > 0;
    let is_transmissive = features.contains(MaterialFeatures::TRANSMISSION);
    if has_indirect_lights || is_transmissive {
        let brdf_table = builder.use_uniform(Uniform::BrdfTable);
        let weights = format!("compute_indirect_weights(surface, {brdf_table}, dot(shading_normal, view_direction))");
        emit!(builder, "vec4 indirect_weights = {};", apply_film(features, &weights));
    }
    if is_transmissive {
        emit!(builder, "base_radiance += indirect_weights.a * {};", build_refracted_radiance(builder, features));
    }
    if !has_indirect_lights {
        return;
    }
    emit!(builder, "vec3 indirect_diffuse = {};", build_indirect_light(builder, key, "shading_normal", "1.0"));
    let specular = build_indirect_specular(builder, key, get_reflection_normal(features), "surface.roughness");
    emit!(builder, "base_radiance += blend_layers(indirect_weights, {specular}, diffuse_color * indirect_diffuse);");
    if features.contains(MaterialFeatures::DIFFUSE_TRANSMISSION) {
        let back_light = build_indirect_light(builder, key, "-shading_normal", "1.0");
        emit!(builder, "base_radiance += indirect_weights.a * diffuse_transmittance * {back_light};");
    }
    if features.contains(MaterialFeatures::SHEEN) {
        emit!(builder, "sheen_radiance += sheen_albedo * indirect_diffuse;");
    }
    if features.contains(MaterialFeatures::CLEARCOAT) {
        let specular = build_indirect_specular(builder, key, "clearcoat_normal", "clearcoat_roughness");
        emit!(builder, "clearcoat_radiance += {specular};");
    }
}

/// Returns the indirect light in the specular lobe of a layer with the expressions `normal` and `roughness`.
fn build_indirect_specular(builder: &mut ShaderBuilder, key: &ShaderKey, normal: &str, roughness: &str) -> String {
    let direction = format!("compute_dominant_direction({normal}, view_direction, {roughness})");
    build_indirect_light(builder, key, &direction, roughness)
}

/// Returns the sum of the ambient and environment lights around `direction`, times the ambient occlusion.
fn build_indirect_light(builder: &mut ShaderBuilder, key: &ShaderKey, direction: &str, roughness: &str) -> String {
    let mut terms = Vec::new();
    if key.has_ambient_light {
        terms.push(builder.use_uniform(Uniform::AmbientLight));
    }
    for index in 0..key.environment_count {
        terms.push(build_environment_sample(builder, index, direction, roughness));
    }
    let occlusion_factors = build_factors(key, StageRole::Occlusion, |stage| {
        format!("mix(1.0, texel{}.r, {}.w)", stage.index, builder.use_uniform(Uniform::MaterialSurface))
    });
    format!("({}){occlusion_factors}", terms.join(" + "))
}

/// Sets `color.rgb` to the layers from the bottom up: base, sheen, emission, clear coat.
fn emit_layer_blending(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    if features.contains(MaterialFeatures::SHEEN) {
        let tint = builder.use_uniform(Uniform::MaterialSheen)
            + ".rgb"
            + &build_color_factors(builder, key, StageRole::SheenColor);
        emit!(builder, "base_radiance = blend_sheen(base_radiance, sheen_radiance, {tint}, sheen_albedo);");
    }
    if features.contains(MaterialFeatures::EMISSION) {
        emit!(builder, "base_radiance += {};", build_emission(builder, key));
    }
    if features.contains(MaterialFeatures::CLEARCOAT) {
        let strength = builder.use_uniform(Uniform::MaterialClearcoat)
            + ".x"
            + &build_channel_factors(key, StageRole::Clearcoat, "r");
        let arguments = format!("base_radiance, clearcoat_radiance, {strength}, clearcoat_normal, view_direction");
        emit!(builder, "base_radiance = blend_clearcoat({arguments});");
    }
    emit!(builder, "color.rgb = base_radiance;");
}

/// Returns the emitted radiance.
fn build_emission(builder: &mut ShaderBuilder, key: &ShaderKey) -> String {
    builder.use_uniform(Uniform::MaterialEmission) + ".rgb" + &build_emission_factors(builder, key)
}
