// Conversions between sRGB-encoded and linear colour, tone mapping, and the curves of light ramps.

// The sRGB transfer functions of IEC 61966-2-1.
vec3 decode_srgb(vec3 encoded) {
    vec3 power_segment = pow((max(encoded, 0.0) + 0.055) * (1.0 / 1.055), vec3(2.4));
    return mix(power_segment, encoded * (1.0 / 12.92), lessThanEqual(encoded, vec3(0.04045)));
}

vec4 decode_srgb(vec4 encoded) {
    return vec4(decode_srgb(encoded.rgb), encoded.a);
}

vec3 encode_srgb(vec3 linear) {
    vec3 power_segment = 1.055 * pow(max(linear, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    return mix(power_segment, linear * 12.92, lessThanEqual(linear, vec3(0.0031308)));
}

// Khronos PBR Neutral. It subtracts the 4% that a dielectric reflects, so that a base colour under white light is
// reproduced exactly, and compresses values above 0.76 towards white.
vec3 apply_tone_map(vec3 linear) {
    const float KNEE = 0.76, HEADROOM = 1.0 - KNEE, DESATURATION = 0.15;
    float min_channel = min(min(linear.r, linear.g), min(linear.b, 0.08));
    linear -= min_channel * (1.0 - 6.25 * min_channel);
    float peak = max(max(linear.r, linear.g), max(linear.b, KNEE));
    float mapped_peak = 1.0 - HEADROOM * HEADROOM / (peak + HEADROOM - KNEE);
    return mix(vec3(mapped_peak), linear * (mapped_peak / peak), 1.0 / (DESATURATION * (peak - mapped_peak) + 1.0));
}

// Compresses an sRGB-encoded colour towards white from the knee of the tone map, and keeps its hue.
vec3 compress_highlights(vec3 encoded) {
    const float KNEE = 0.886, HEADROOM = 1.0 - KNEE;
    float peak = max(max(encoded.r, encoded.g), max(encoded.b, KNEE));
    return encoded * ((1.0 - HEADROOM * HEADROOM / (peak + HEADROOM - KNEE)) / peak);
}

// The factor that scales `irradiance` to the level of its band. `ramp` holds two pairs of a threshold and a level.
float compute_single_threshold_scale(vec3 irradiance, vec4 ramp) {
    float intensity = dot(irradiance, vec3(0.33, 0.34, 0.33));
    return intensity < ramp.x ? 0.0 : ramp.y / max(intensity, 1e-6);
}

float compute_double_threshold_scale(vec3 irradiance, vec4 ramp) {
    float intensity = dot(irradiance, vec3(0.33, 0.34, 0.33));
    return (intensity > ramp.z ? ramp.w : intensity > ramp.x ? ramp.y : 0.0) / max(intensity, 1e-6);
}

vec3 apply_reinhard(vec3 value) {
    return value / (value + 1.0);
}
