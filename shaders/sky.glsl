// The radiance of a procedural sky: its table, the sun's disc and stars.

// The mapping is that of `src/ibl/sky_table.rs`. Below the horizon, the horizon's colour continues.
vec3 sample_sky_table(vec3 direction) {
    const float HALF_PI = 1.57079633;
    float horizontal_product = length(direction.xy) * length(sky_sun_direction.xy);
    float azimuth_cosine = dot(direction.xy, sky_sun_direction.xy) / max(horizontal_product, 1e-9);
    vec2 squares = vec2(max(0.5 - 0.5 * azimuth_cosine, 0.0), asin(clamp(direction.z, 0.0, 1.0)) / HALF_PI);
    vec2 size = vec2(textureSize(sky_table, 0));
    return textureLod(sky_table, (sqrt(squares) * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

// Three pseudorandom values from 0 to 1.
vec3 hash_cell(ivec3 cell) {
    uvec3 bits = uvec3(cell);
    uint state = (bits.x * 0x9e3779b1u) ^ (bits.y * 0x85ebca77u) ^ (bits.z * 0xc2b2ae3du);
    state = (state ^ (state >> 15)) * 0x2c1b3c6du;
    state = (state ^ (state >> 13)) * 0x297a2d39u;
    return vec3(uvec3(state >> 22, state >> 12, state >> 2) & 1023u) / 1023.0;
}

// Each cell of a grid has one star, and most are too faint to see. `pixel_angle` is in radians.
vec3 compute_stars(vec3 direction, float pixel_angle) {
    const float CELLS_PER_UNIT = 70.0, MIN_RADIUS = 0.0006;
    ivec3 cell = ivec3(floor(direction * CELLS_PER_UNIT));
    vec3 center = normalize(vec3(cell) + 0.3 + 0.4 * hash_cell(cell)), traits = hash_cell(cell + 1000);
    // A star is at least a pixel wide, so that it does not flicker, and is dimmed as it is widened.
    float radius = max(0.8 * pixel_angle, MIN_RADIUS), offset = distance(direction, center) / radius;
    float intensity = 1.5 * pow(traits.x, 16.0) * exp(-offset * offset) * MIN_RADIUS / radius;
    return intensity * mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.85, 0.7), traits.y);
}

vec3 sample_background(vec3 direction) {
    const float SUN_RADIUS = 0.008, SUN_GAIN = 25.0;
    float pixel_angle = max(length(dFdx(direction)), length(dFdy(direction)));
    float sun_coverage = clamp((SUN_RADIUS - distance(direction, sky_sun_direction)) / pixel_angle + 0.5, 0.0, 1.0);
    vec3 color = sample_sky_table(direction) + sky_sunlight * (SUN_GAIN * sun_coverage * step(0.0, direction.z));
    float star_visibility = smoothstep(0.02, 0.18, -sky_sun_direction.z) * smoothstep(0.0, 0.2, direction.z);
    if (star_visibility > 0.0) color += star_visibility * compute_stars(direction, pixel_angle);
    return color;
}
