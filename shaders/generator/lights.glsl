// The response to incident light. A `light` is the unit direction towards the source, with its attenuation factor in w.

// `pow` is undefined for 0 to the power of 0.
float compute_power(float base, float exponent) {
    return base > 0.0 ? pow(base, exponent) : 0.0;
}

float evaluate_lambert(vec4 light, vec3 normal) {
    return light.w * max(dot(normal, light.xyz), 0.0);
}

float evaluate_blinn_phong(vec4 light, vec3 normal, vec3 view_direction, float shininess) {
    vec3 half_vector = light.xyz + view_direction;
    float n_dot_h = dot(normal, half_vector);
    // Raising the squared cosine to half the exponent avoids a square root.
    return n_dot_h > 0.0 ? light.w * pow(n_dot_h * n_dot_h / dot(half_vector, half_vector), 0.5 * shininess) : 0.0;
}

// The linear radiance around `direction`, prefiltered for `roughness`. Mip level 0 is a mirror reflection. The level
// with 8 by 8 texels has roughness 1, and also serves as the diffuse irradiance.
vec3 sample_environment(samplerCube map, vec3 direction, float roughness) {
    float max_level = log2(float(textureSize(map, 0).x)) - 3.0;
    return textureLod(map, direction, max_level * sqrt(roughness)).rgb;
}
