//! Reads the factors of the material extensions for transmission, iridescence and anisotropy.

use serde_json::Value;

use super::validation::read_member;
use crate::asset::Material;
use crate::load::error::LoadResult;

// JSON pointers to the objects within a material.
pub const TRANSMISSION: &str = "/extensions/KHR_materials_transmission";
pub const VOLUME: &str = "/extensions/KHR_materials_volume";
pub const IRIDESCENCE: &str = "/extensions/KHR_materials_iridescence";
pub const ANISOTROPY: &str = "/extensions/KHR_materials_anisotropy";
pub const DIFFUSE_TRANSMISSION: &str = "/extensions/KHR_materials_diffuse_transmission";
const DISPERSION: &str = "/extensions/KHR_materials_dispersion";

/// Reads a number of the object at `object_pointer` in the material `json`.
pub fn read_scalar(json: &Value, object_pointer: &str, member_name: &str, default: f32) -> LoadResult<f32> {
    Ok(read_member(json, &format!("{object_pointer}/{member_name}"))?.unwrap_or(default))
}

/// Reads an RGB colour of the object at `object_pointer` in the material `json`. The default is a grey.
pub fn read_color(json: &Value, object_pointer: &str, member_name: &str, default: f32) -> LoadResult<[f32; 3]> {
    Ok(read_member(json, &format!("{object_pointer}/{member_name}"))?.unwrap_or([default; 3]))
}

/// Adds the extensions of `json` to `material`. `may_be_animated` is whether the file has any animation.
pub fn read_extensions(mut material: Material, json: &Value, may_be_animated: bool) -> LoadResult<Material> {
    let has_object = |object_pointer| json.pointer(object_pointer).is_some();
    // Exporters write a factor of 0 for opaque materials, which must not cost a copy of the frame.
    let transmission = read_scalar(json, TRANSMISSION, "transmissionFactor", 0.0)?;
    if transmission > 0.0 || (may_be_animated && has_object(TRANSMISSION)) {
        material = material.with_transmission(transmission);
    }
    if has_object(VOLUME) {
        material = material.with_volume(
            read_scalar(json, VOLUME, "thicknessFactor", 0.0)?,
            read_color(json, VOLUME, "attenuationColor", 1.0)?,
            read_scalar(json, VOLUME, "attenuationDistance", f32::INFINITY)?,
        );
    }
    if has_object(DISPERSION) {
        material = material.with_dispersion(read_scalar(json, DISPERSION, "dispersion", 0.0)?);
    }
    if has_object(IRIDESCENCE) {
        let min_thickness = read_scalar(json, IRIDESCENCE, "iridescenceThicknessMinimum", 100.0)?;
        let max_thickness = read_scalar(json, IRIDESCENCE, "iridescenceThicknessMaximum", 400.0)?;
        material = material.with_iridescence(
            read_scalar(json, IRIDESCENCE, "iridescenceFactor", 0.0)?,
            read_scalar(json, IRIDESCENCE, "iridescenceIor", 1.3)?,
            [min_thickness, max_thickness],
        );
    }
    if has_object(ANISOTROPY) {
        material = material.with_anisotropy(
            read_scalar(json, ANISOTROPY, "anisotropyStrength", 0.0)?,
            read_scalar(json, ANISOTROPY, "anisotropyRotation", 0.0)?.to_degrees(),
        );
    }
    if has_object(DIFFUSE_TRANSMISSION) {
        material = material.with_diffuse_transmission(
            read_color(json, DIFFUSE_TRANSMISSION, "diffuseTransmissionColorFactor", 1.0)?,
            read_scalar(json, DIFFUSE_TRANSMISSION, "diffuseTransmissionFactor", 0.0)?,
        );
    }
    Ok(material)
}
