//! Conversion between sRGB-encoded and linear colour, matching the shaders.

use crate::math::Vec3;

/// Converts an sRGB-encoded channel to linear.
pub(crate) fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Converts a linear channel to sRGB-encoded.
pub(crate) fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Tone-maps and sRGB-encodes `linear`. It matches `apply_tone_map` in `shaders/generator/color.glsl`.
pub(crate) fn apply_tone_map(linear: Vec3) -> Vec3 {
    const KNEE: f32 = 0.76;
    const HEADROOM: f32 = 1.0 - KNEE;
    const DESATURATION: f32 = 0.15;
    let min_channel = linear.x.min(linear.y).min(linear.z).min(0.08);
    let linear = linear.map(|channel| channel - min_channel * (1.0 - 6.25 * min_channel));
    let peak = linear.x.max(linear.y).max(linear.z).max(KNEE);
    let mapped_peak = 1.0 - HEADROOM * HEADROOM / (peak + HEADROOM - KNEE);
    let saturation = 1.0 / (DESATURATION * (peak - mapped_peak) + 1.0);
    linear.map(|channel| encode_srgb(mapped_peak * (1.0 - saturation + saturation * channel / peak)))
}

/// Returns the linear colour that tone mapping and sRGB encoding turn into `encoded`. It matches the inverse in
/// `shaders/prologue/inverse_tone_map.glsl`.
pub(crate) fn invert_tone_map(encoded: Vec3) -> Vec3 {
    let linear = encoded.map(decode_srgb);
    let min_channel = linear.x.min(linear.y).min(linear.z).clamp(0.0, 0.04);
    linear.map(|channel| channel + 0.4 * min_channel.sqrt() - min_channel)
}
