// KHR_materials_anisotropy: a specular lobe that is stretched along one direction of the surface, in the units of
// physical.glsl.

struct Anisotropy {
    // Orthonormal with the shading normal. Highlights stretch along `tangent`.
    vec3 tangent;
    vec3 binormal;
    float strength;
};

// `texel` is the map's direction in tangent space and its strength. `parameters` is (strength, rotation in radians).
Anisotropy create_anisotropy(mat3 tangent_frame, vec3 normal, vec2 parameters, vec3 texel) {
    float cosine = cos(parameters.y), sine = sin(parameters.y);
    vec3 binormal = cross(normal, tangent_frame * vec3(mat2(cosine, sine, -sine, cosine) * texel.xy, 0.0));
    float strength = clamp(parameters.x * texel.z, 0.0, 1.0);
    // Without a direction the lobe is isotropic, so any axes will do. The negation also catches NaN.
    if (!(dot(binormal, binormal) > 1e-12)) {
        binormal = cross(normal, abs(normal.x) < 0.5 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0));
        strength = 0.0;
    }
    binormal = normalize(binormal);
    return Anisotropy(cross(binormal, normal), binormal, strength);
}

// The anisotropic GGX distribution (Burley, 2012) times its height-correlated Smith visibility term (Heitz, 2014).
float evaluate_anisotropic_microfacets(Anisotropy anisotropy, float roughness, vec4 cosines, vec3 light_direction,
                                       vec3 view_direction) {
    float base_alpha = compute_alpha(roughness);
    vec2 alpha = vec2(mix(base_alpha, 1.0, anisotropy.strength * anisotropy.strength), base_alpha);
    mat2x3 axes = mat2x3(anisotropy.tangent, anisotropy.binormal);
    vec3 stretched_half = vec3(compute_half_vector(light_direction, view_direction) * axes / alpha, cosines.z);
    float denominator = dot(stretched_half, stretched_half);
    float masking = cosines.x * length(vec3(alpha * (view_direction * axes), cosines.y))
                  + cosines.y * length(vec3(alpha * (light_direction * axes), cosines.x));
    return 0.5 / max(alpha.x * alpha.y * denominator * denominator * masking, 1e-20);
}

// The normal with which one lookup of an isotropic environment map imitates the stretched lobe (McAuley, 2015). It
// turns about the binormal, towards the camera.
vec3 compute_anisotropic_normal(Anisotropy anisotropy, float roughness, vec3 normal, vec3 view_direction) {
    vec3 facing_normal = view_direction - anisotropy.binormal * dot(anisotropy.binormal, view_direction);
    float isotropy = 1.0 - anisotropy.strength * (1.0 - roughness);
    isotropy *= isotropy;
    return normalize(mix(facing_normal, normal, max(isotropy * isotropy, 1e-3)));
}
