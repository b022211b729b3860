// The fragment stage of a background, after its `sample_background`. With BACKGROUND_SRGB, that returns sRGB-encoded
// colour, and otherwise linear radiance.

in vec3 v_view_direction;
layout(location = 0) out vec4 ail_color_0;

void ail_main() {
    vec3 color = sample_background(normalize(v_view_direction));
#if BACKGROUND_SRGB
    ail_color_0 = vec4(color * color_scale.rgb, 1.0);
#else
    color *= decode_srgb(color_scale.rgb);
    ail_color_0 = vec4(linear_target ? color : encode_srgb(apply_tone_map(color)), 1.0);
#endif
}
