//! The specular layer of a physically based material, with iridescence and anisotropy.
//!
//! *Layer weights* are a `vec4`: the factor of the specular lobe in RGB, and that of the base below it in alpha.

use super::builder::{ShaderBuilder, emit};
use super::key::ShaderKey;
use super::surface::{build_tangent_frame, build_unnamed_tangent_frame};
use super::texture_combine::build_channel_factors;
use super::variables::Uniform;
use crate::asset::MaterialFeatures;
use crate::shader::{Library, StageRole};

/// Defines `film_weights` and `film_strength` for iridescence, and `anisotropy`.
pub(super) fn emit_specular_parameters(builder: &mut ShaderBuilder, key: &ShaderKey, features: MaterialFeatures) {
    if features.contains(MaterialFeatures::IRIDESCENCE) {
        builder.use_library(Library::Iridescence);
        let film = builder.use_uniform(Uniform::MaterialIridescence);
        let thickness_factors = build_channel_factors(key, StageRole::IridescenceThickness, "g");
        emit!(builder, "float film_thickness = mix({film}.z, {film}.w, 1.0{thickness_factors});");
        let strength_factors = build_channel_factors(key, StageRole::Iridescence, "r");
        emit!(
            builder,
            "float film_strength = film_thickness > 0.0 ? clamp({film}.x{strength_factors}, 0.0, 1.0) : 0.0;"
        );
        let arguments = format!("surface, {film}.y, film_thickness, dot(shading_normal, view_direction)");
        emit!(builder, "vec4 film_weights = compute_film_weights({arguments});");
    }
    if features.contains(MaterialFeatures::ANISOTROPY) {
        builder.use_library(Library::Anisotropy);
        let stage = key.iter_stages(StageRole::Anisotropy).next();
        let tangent_frame = match stage {
            Some(stage) => build_tangent_frame(builder, key, stage),
            None => build_unnamed_tangent_frame(builder, key),
        };
        let texel = stage.map_or("vec3(1.0, 0.0, 1.0)".to_owned(), |stage| {
            format!("vec3(2.0 * texel{0}.rg - 1.0, texel{0}.b)", stage.index)
        });
        let parameters = builder.use_uniform(Uniform::MaterialAnisotropy);
        let arguments = format!("{tangent_frame}, shading_normal, {parameters}.xy, {texel}");
        emit!(builder, "Anisotropy anisotropy = create_anisotropy({arguments});");
    }
}

/// Returns the layer weights for the expression `weights`, which ignores the film.
pub(super) fn apply_film(features: MaterialFeatures, weights: &str) -> String {
    if features.contains(MaterialFeatures::IRIDESCENCE) {
        format!("mix({weights}, film_weights, film_strength)")
    } else {
        weights.to_owned()
    }
}

/// The specular lobe of `light`, whose cosines are `cosines`.
pub(super) fn get_specular_lobe(features: MaterialFeatures) -> &'static str {
    if features.contains(MaterialFeatures::ANISOTROPY) {
        "evaluate_anisotropic_microfacets(anisotropy, surface.roughness, cosines, light.xyz, view_direction)"
    } else {
        "evaluate_microfacets(surface.roughness, cosines)"
    }
}

/// The normal about which environment maps are reflected.
pub(super) fn get_reflection_normal(features: MaterialFeatures) -> &'static str {
    if features.contains(MaterialFeatures::ANISOTROPY) {
        "compute_anisotropic_normal(anisotropy, surface.roughness, shading_normal, view_direction)"
    } else {
        "shading_normal"
    }
}
