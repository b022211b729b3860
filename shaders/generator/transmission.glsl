// KHR_materials_transmission, _volume and _dispersion, in screen space. The backdrop holds the linear radiance of what
// the pass has drawn so far. Positions and directions are in view space.

// Microfacets scatter no transmitted light at an index of refraction of 1, and fully from 1.5.
float compute_refraction_roughness(float roughness, float ior) {
    return roughness * clamp(2.0 * ior - 2.0, 0.0, 1.0);
}

// The Beer-Lambert law. `attenuation` is the colour that remains of white light, and the distance at which it does.
vec3 compute_transmittance(vec4 attenuation, float path_length) {
    return pow(max(attenuation.rgb, 1e-30), vec3(path_length / max(attenuation.w, 1e-20)));
}

// Roughness selects a mip level, from the first to the last. Four taps, half a texel of that level from the centre, hide
// its texel grid. They coincide at level 0, so smooth glass stays sharp.
vec3 sample_backdrop(sampler2D backdrop, vec2 uv, float roughness) {
    vec2 size = vec2(textureSize(backdrop, 0));
    float level = roughness * log2(size.x);
    vec4 offset = 0.5 * (exp2(level) - 1.0) * vec4(1.0, 1.0, 1.0, -1.0) / size.xyxy;
    return 0.25 * (textureLod(backdrop, uv + offset.xy, level).rgb + textureLod(backdrop, uv - offset.xy, level).rgb
                 + textureLod(backdrop, uv + offset.zw, level).rgb + textureLod(backdrop, uv - offset.zw, level).rgb);
}

// The path of the view ray through a volume, to the point where it leaves.
struct RefractionPath {
    vec3 position;
    vec3 normal;
    vec3 view_direction;
    float thickness;
    float roughness;
};

vec3 sample_refraction(sampler2D backdrop, mat4 view_to_clip, RefractionPath path, float ior) {
    vec3 direction = refract(-path.view_direction, path.normal, 1.0 / max(ior, 1.0));
    vec4 exit_point = view_to_clip * vec4(path.position + path.thickness * direction, 1.0);
    vec2 uv = 0.5 + 0.5 * exit_point.xy / max(exit_point.w, 1e-6);
    return sample_backdrop(backdrop, uv, compute_refraction_roughness(path.roughness, ior));
}

// `dispersion` is 20 over the Abbe number, which is (ior - 1) over the difference between the indices of blue and red.
vec3 sample_dispersion(sampler2D backdrop, mat4 view_to_clip, RefractionPath path, float ior, float dispersion) {
    float half_spread = (ior - 1.0) * dispersion / 40.0;
    return vec3(sample_refraction(backdrop, view_to_clip, path, ior - half_spread).r,
                sample_refraction(backdrop, view_to_clip, path, ior).g,
                sample_refraction(backdrop, view_to_clip, path, ior + half_spread).b);
}
