// Incident light at a point. A `light` is the unit direction towards the source, with its attenuation factor in w.

// `source` is (position, 1 / range^2). The range window is that of KHR_lights_punctual.
// `attenuation.x` is the constant term if it is positive, and otherwise the negated least divisor.
vec4 ail_compute_incident_light(vec4 source, vec3 attenuation, vec3 position) {
    vec3 offset = source.xyz - position;
    float distance_squared = dot(offset, offset), inverse_distance = inversesqrt(distance_squared),
          range_ratio_squared = distance_squared * source.w;
    float divisor = max(attenuation.x, 0.0) + (attenuation.y * inverse_distance + attenuation.z) * distance_squared;
    divisor = max(divisor, -attenuation.x);
    return vec4(offset * inverse_distance, max(1.0 - range_ratio_squared * range_ratio_squared, 0.0) / divisor);
}

// A spotlight's angular attenuation. `cone` is (axis pointing towards the light, cosine of the cutoff angle).
float ail_compute_exponent_cone(vec4 cone, float exponent, vec3 direction) {
    float cosine = dot(cone.xyz, direction);
    // `pow` is undefined for 0 to the power of 0.
    return cosine >= cone.w && cosine > 0.0 ? pow(cosine, exponent) : 0.0;
}

float ail_compute_smooth_cone(vec4 cone, float sharpness, vec3 direction) {
    float attenuation = clamp((dot(cone.xyz, direction) - cone.w) * sharpness, 0.0, 1.0);
    return attenuation * attenuation;
}
