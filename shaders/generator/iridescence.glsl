// KHR_materials_iridescence: interference in a thin film on the surface (Belcour and Barla, 2017), with Schlick's
// approximation at both interfaces. Lengths are in micrometres.

// The linear RGB response of the eye to light whose spectrum is cos(2 pi path_difference / wavelength). The paper fits
// the CIE matching functions with Gaussians over wave number, so the integral is a damped cosine for each. The four
// components are the main lobe of X, then Y, Z and the second lobe of X.
vec3 integrate_interference(float path_difference) {
    const vec4 AREA = vec4(0.8466, 1.0002, 1.0011, 0.1539);
    const vec4 WAVE_NUMBER = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    const vec4 DAMPING = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    const mat3 XYZ_TO_RGB = mat3(3.2405, -0.9693, 0.0556, -1.5371, 1.8760, -0.2040, -0.4985, 0.0416, 1.0572);
    float phase = radians(360.0) * path_difference;
    vec4 lobes = AREA * cos(WAVE_NUMBER * phase) * exp(-DAMPING * phase * phase);
    return XYZ_TO_RGB * vec3(lobes.x + lobes.w, lobes.yz);
}

// The reflectance of a film on a base whose reflectance in air is `base_f0` at normal incidence.
vec3 compute_film_reflectance(vec3 base_f0, float film_ior, float thickness, float n_dot_v) {
    float refracted_cosine = sqrt(max(1.0 - (1.0 - n_dot_v * n_dot_v) / (film_ior * film_ior), 0.0));
    float top_amplitude = (film_ior - 1.0) / (film_ior + 1.0);
    float top = mix(top_amplitude * top_amplitude, 1.0, compute_schlick_weight(n_dot_v));

    vec3 base_amplitude = sqrt(clamp(base_f0, 0.0, 0.9999));
    vec3 base_ior = (1.0 + base_amplitude) / (1.0 - base_amplitude);
    vec3 bottom_amplitude = (film_ior - base_ior) / (film_ior + base_ior);
    vec3 bottom = mix(bottom_amplitude * bottom_amplitude, vec3(1.0), compute_schlick_weight(refracted_cosine));

    // The sum over all bounces, without interference, and then the first two harmonics. Reflection at a denser medium
    // inverts the wave, which is the sign of `round_trip`.
    vec3 round_trip_energy = min(top * bottom, 0.9999);
    vec3 round_trip = sign(bottom_amplitude) * sqrt(round_trip_energy);
    vec3 reemerging = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip_energy);
    float path_difference = 2.0 * film_ior * thickness * refracted_cosine;
    vec3 harmonics = integrate_interference(path_difference) + round_trip * integrate_interference(2.0 * path_difference);
    return clamp(top + reemerging + 2.0 * (reemerging - (1.0 - top)) * round_trip * harmonics, 0.0, 1.0);
}

// The layer weights of `surface` under a film. They are evaluated once, at N.V, for all lights.
vec4 compute_film_weights(Surface surface, float film_ior, float nanometres, float n_dot_v) {
    float thickness = 1e-3 * nanometres;
    n_dot_v = min(abs(n_dot_v), 1.0);
    film_ior = max(film_ior, 1.0);
    return compute_layer_weights(compute_film_reflectance(surface.f0, film_ior, thickness, n_dot_v),
                                 compute_film_reflectance(surface.base_color, film_ior, thickness, n_dot_v),
                                 surface.metallic);
}
