// glTF's material model (appendix B of its specification), in linear colour.
//
// A light's colour is its irradiance divided by pi, so every reflectance here is a BRDF times pi: a white Lambertian
// surface that faces a light of colour 1 gives 1.

struct Surface {
    vec3 base_color;
    float metallic;
    float roughness;
    // The dielectric's Fresnel reflectance at normal and at grazing incidence.
    vec3 f0;
    float f90;
};

// `tint` and `strength` are those of KHR_materials_specular.
Surface create_metallic_surface(vec3 base_color, vec2 metallic_roughness, float ior, vec3 tint, float strength) {
    float amplitude = (ior - 1.0) / (ior + 1.0);
    metallic_roughness = clamp(metallic_roughness, 0.0, 1.0);
    return Surface(base_color, metallic_roughness.x, metallic_roughness.y,
                   min(amplitude * amplitude * tint, 1.0) * strength, strength);
}

float get_max_channel(vec3 color) {
    return max(max(color.r, color.g), color.b);
}

Surface create_glossy_surface(vec3 diffuse, vec3 specular, float glossiness) {
    return Surface(diffuse * (1.0 - get_max_channel(specular)), 0.0, clamp(1.0 - glossiness, 0.0, 1.0), specular, 1.0);
}

// The weight of `f90` in Schlick's approximation of the Fresnel term.
float compute_schlick_weight(float cosine) {
    float x = clamp(1.0 - cosine, 0.0, 1.0);
    return (x * x) * (x * x) * x;
}

// Roughness has a minimum, because a point light has no highlight in a perfect mirror.
float compute_alpha(float roughness) {
    return max(roughness * roughness, 0.002);
}

vec3 compute_half_vector(vec3 light_direction, vec3 view_direction) {
    vec3 sum = light_direction + view_direction;
    return sum * inversesqrt(max(dot(sum, sum), 1e-12));
}

// The cosines that a BRDF needs: (N.L, N.V, N.H, V.H).
vec4 compute_cosines(vec3 light_direction, vec3 normal, vec3 view_direction) {
    vec3 half_vector = compute_half_vector(light_direction, view_direction);
    vec4 cosines = vec4(dot(normal, light_direction), abs(dot(normal, view_direction)), dot(normal, half_vector),
                        dot(view_direction, half_vector));
    return clamp(cosines, 0.0, 1.0);
}

// The GGX distribution times the height-correlated Smith visibility term.
float evaluate_microfacets(float roughness, vec4 cosines) {
    float n_dot_l = cosines.x, n_dot_v = cosines.y, n_dot_h = cosines.z;
    float alpha = compute_alpha(roughness), alpha2 = alpha * alpha;
    float denominator = (1.0 - n_dot_h * n_dot_h) + n_dot_h * n_dot_h * alpha2;
    float masking = n_dot_l * sqrt(alpha2 + (1.0 - alpha2) * n_dot_v * n_dot_v)
                  + n_dot_v * sqrt(alpha2 + (1.0 - alpha2) * n_dot_l * n_dot_l);
    return 0.5 * alpha2 / max(denominator * denominator * masking, 1e-20);
}

// Layer weights: the factor of the specular lobe in RGB, and in alpha that of the base below it, which receives what a
// dielectric does not reflect.
vec4 compute_layer_weights(vec3 dielectric_reflectance, vec3 metal_reflectance, float metallic) {
    return mix(vec4(dielectric_reflectance, 1.0 - get_max_channel(dielectric_reflectance)), vec4(metal_reflectance, 0.0),
               metallic);
}

vec3 blend_layers(vec4 weights, vec3 specular, vec3 base) {
    return weights.rgb * specular + weights.a * base;
}

vec4 compute_direct_weights(Surface surface, vec4 cosines) {
    float schlick_weight = compute_schlick_weight(cosines.w);
    return compute_layer_weights(mix(surface.f0, vec3(surface.f90), schlick_weight),
                                 mix(surface.base_color, vec3(1.0), schlick_weight), surface.metallic);
}

// The table's texel centres lie at equal steps of sqrt(N.V) and of roughness, from 0 to 1 inclusive.
vec3 sample_brdf_table(sampler2D table, float n_dot_v, float roughness) {
    vec2 size = vec2(textureSize(table, 0));
    return textureLod(table, (vec2(sqrt(abs(n_dot_v)), roughness) * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

// The directional albedo of the microfacets. The second term restores the energy of multiple scattering
// (Fdez-Aguera, 2019), without which a rough white metal would be grey.
vec3 compute_specular_albedo(vec2 weights, vec3 f0, float f90) {
    vec3 single_scattering = f0 * weights.x + f90 * weights.y;
    vec3 multiple_scattering = (1.0 - weights.x - weights.y) * mix(f0, vec3(f90), 1.0 / 21.0);
    return single_scattering / (1.0 - multiple_scattering);
}

// The axis of the specular lobe, which moves from the mirror direction to the normal as roughness grows.
vec3 compute_dominant_direction(vec3 normal, vec3 view_direction, float roughness) {
    float alpha = roughness * roughness;
    return mix(reflect(-view_direction, normal), normal, alpha * alpha);
}

// The split-sum approximation: these directional albedos multiply the prefiltered incident light.
vec4 compute_indirect_weights(Surface surface, sampler2D table, float n_dot_v) {
    vec2 weights = sample_brdf_table(table, n_dot_v, surface.roughness).xy;
    return compute_layer_weights(compute_specular_albedo(weights, surface.f0, surface.f90),
                                 compute_specular_albedo(weights, min(surface.base_color, 1.0), 1.0), surface.metallic);
}
