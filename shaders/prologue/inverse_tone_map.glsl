// The linear colour that tone mapping and sRGB encoding turn into `encoded`, exact up to the tone curve's knee.
// It inverts the sRGB transfer function, and adds the offset that Khronos PBR Neutral subtracts from every colour.
vec3 ail_invert_tone_map(vec3 encoded) {
    vec3 power_segment = pow((max(encoded, 0.0) + 0.055) * (1.0 / 1.055), vec3(2.4));
    vec3 linear = mix(power_segment, encoded * (1.0 / 12.92), lessThanEqual(encoded, vec3(0.04045)));
    float min_channel = clamp(min(min(linear.r, linear.g), linear.b), 0.0, 0.04);
    return linear + (0.4 * sqrt(min_channel) - min_channel);
}
