// The layers above glTF's base material: KHR_materials_sheen and KHR_materials_clearcoat, in the units of physical.glsl.

// The "Charlie" distribution with Ashikhmin's visibility term. The BRDF table uses the same minimum roughness.
float evaluate_sheen(vec4 light, vec3 normal, vec3 view_direction, float roughness) {
    vec4 cosines = compute_cosines(light.xyz, normal, view_direction);
    float inverse_alpha = 1.0 / max(roughness * roughness, 0.01);
    float distribution = 0.5 * (2.0 + inverse_alpha) * compute_power(1.0 - cosines.z * cosines.z, 0.5 * inverse_alpha);
    return light.w * cosines.x * distribution / max(4.0 * (cosines.x + cosines.y - cosines.x * cosines.y), 1e-6);
}

float sample_sheen_albedo(sampler2D table, vec3 normal, vec3 view_direction, float roughness) {
    return sample_brdf_table(table, dot(normal, view_direction), roughness).z;
}

// Albedo scaling: the energy that the sheen reflects does not reach the base layer.
vec3 blend_sheen(vec3 base_radiance, vec3 sheen_radiance, vec3 tint, float albedo) {
    return tint * sheen_radiance + base_radiance * (1.0 - get_max_channel(tint) * albedo);
}

float evaluate_clearcoat(vec4 light, vec3 normal, vec3 view_direction, float roughness) {
    vec4 cosines = compute_cosines(light.xyz, normal, view_direction);
    return light.w * cosines.x * evaluate_microfacets(roughness, cosines);
}

// The clear coat's index of refraction is 1.5, so its reflectance at normal incidence is 0.04.
vec3 blend_clearcoat(vec3 base_radiance, vec3 clearcoat_radiance, float strength, vec3 normal, vec3 view_direction) {
    return mix(base_radiance, clearcoat_radiance,
               strength * mix(0.04, 1.0, compute_schlick_weight(abs(dot(normal, view_direction)))));
}
