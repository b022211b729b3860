//! Light that passes through a physically based material: transmission, diffuse transmission, volume and dispersion.
//!
//! The base below the specular layer divides its energy between `diffuse_color`, `diffuse_transmittance` and
//! `specular_transmittance`. The last two are defined only with their features.

use super::builder::{ShaderBuilder, Varying, emit};
use super::key::{NormalSource, ShaderKey};
use super::surface::use_view_position;
use super::texture_combine::{build_channel_factors, build_color_factors};
use super::variables::{Uniform, VertexAttribute};
use crate::asset::{Material, MaterialFeatures};
use crate::shader::{Library, StageRole};

/// Defines the three colours of the base, and `thickness` for a volume.
pub(super) fn emit_base_colors(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    emit!(builder, "vec3 diffuse_color = surface.base_color;");
    let mut volume_factor = "";
    if features.contains(MaterialFeatures::VOLUME) {
        builder.use_library(Library::Transmission);
        let thickness = builder.use_uniform(Uniform::MaterialTransmission)
            + ".y"
            + &build_channel_factors(key, StageRole::Thickness, "g");
        emit!(builder, "float thickness = max({thickness}, 0.0) * {};", use_thickness_scale(builder, key));
        let attenuation = builder.use_uniform(Uniform::MaterialAttenuation);
        emit!(builder, "vec3 volume_transmittance = compute_transmittance({attenuation}, thickness);");
        volume_factor = " * volume_transmittance";
    }
    let has_diffuse_transmission = features.contains(MaterialFeatures::DIFFUSE_TRANSMISSION);
    if has_diffuse_transmission {
        let parameters = builder.use_uniform(Uniform::MaterialDiffuseTransmission);
        let strength_factors = build_channel_factors(key, StageRole::DiffuseTransmission, "a");
        emit!(builder, "float diffuse_transmission = clamp({parameters}.w{strength_factors}, 0.0, 1.0);");
        let color = parameters + ".rgb" + &build_color_factors(builder, key, StageRole::DiffuseTransmissionColor);
        emit!(builder, "vec3 diffuse_transmittance = diffuse_transmission * {color}{volume_factor};");
        emit!(builder, "diffuse_color *= 1.0 - diffuse_transmission;");
    }
    if features.contains(MaterialFeatures::TRANSMISSION) {
        builder.use_library(Library::Transmission);
        let parameters = builder.use_uniform(Uniform::MaterialTransmission);
        let strength_factors = build_channel_factors(key, StageRole::Transmission, "r");
        emit!(builder, "float transmission = clamp({parameters}.x{strength_factors}, 0.0, 1.0);");
        emit!(builder, "vec3 specular_transmittance = transmission * surface.base_color{volume_factor};");
        emit!(builder, "diffuse_color *= 1.0 - transmission;");
        if has_diffuse_transmission {
            emit!(builder, "diffuse_transmittance *= 1.0 - transmission;");
        }
    }
}

/// Returns the factor that converts a thickness from model space to world space. It is the scale along the normal,
/// which is exact for a slab under any transform, or the mean scale if the mesh has no normals.
fn use_thickness_scale(builder: &mut ShaderBuilder, key: &ShaderKey) -> String {
    builder.use_varying(Varying::new("float", "v_thickness_scale"), |builder| {
        if key.normal_source == NormalSource::Mesh {
            let normal = builder.use_attribute(VertexAttribute::Normal);
            format!("1.0 / length({} * normalize({normal}))", builder.use_uniform(Uniform::NormalToWorld))
        } else {
            format!("pow(abs(determinant(mat3({}))), 1.0 / 3.0)", builder.use_uniform(Uniform::ModelToWorld))
        }
    })
}

/// Returns the BTDF of the base for a light behind the surface, or `None` if the material transmits no light. It reads
/// `cosines`, which must be those of the light's mirror image in the surface.
pub(super) fn build_direct_transmittance(builder: &mut ShaderBuilder, features: MaterialFeatures) -> Option<String> {
    let mut terms = Vec::new();
    if features.contains(MaterialFeatures::DIFFUSE_TRANSMISSION) {
        terms.push("diffuse_transmittance".to_owned());
    }
    if features.contains(MaterialFeatures::TRANSMISSION) {
        let roughness = format!("compute_refraction_roughness(surface.roughness, {})", use_ior(builder, features));
        terms.push(format!("specular_transmittance * evaluate_microfacets({roughness}, cosines)"));
    }
    (!terms.is_empty()).then(|| format!("({})", terms.join(" + ")))
}

/// Returns the radiance of the backdrop that the base transmits.
pub(super) fn build_refracted_radiance(builder: &mut ShaderBuilder, features: MaterialFeatures) -> String {
    let thickness = if features.contains(MaterialFeatures::VOLUME) { "thickness" } else { "0.0" };
    let position = use_view_position(builder);
    let path = format!("RefractionPath({position}, shading_normal, view_direction, {thickness}, surface.roughness)");
    let backdrop = builder.use_uniform(Uniform::Backdrop);
    let view_to_clip = builder.use_uniform(Uniform::ViewToClip);
    let arguments = format!("{backdrop}, {view_to_clip}, {path}, {}", use_ior(builder, features));
    if features.contains(MaterialFeatures::DISPERSION) {
        let parameters = builder.use_uniform(Uniform::MaterialTransmission);
        format!("specular_transmittance * sample_dispersion({arguments}, {parameters}.z)")
    } else {
        format!("specular_transmittance * sample_refraction({arguments})")
    }
}

/// Returns the material's index of refraction.
pub(super) fn use_ior(builder: &mut ShaderBuilder, features: MaterialFeatures) -> String {
    if features.contains(MaterialFeatures::REFLECTANCE) {
        builder.use_uniform(Uniform::MaterialClearcoat) + ".w"
    } else {
        format!("{:?}", Material::DEFAULT_ROWS[Material::CLEARCOAT_ROW][3])
    }
}
