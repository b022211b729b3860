// Fog transmittance: the fraction of a surface's colour that remains at view depth `z`. `fog` is (density, start, end,
// 1 / (end - start)).

float compute_linear_fog(vec4 fog, float z) {
    return clamp((fog.z - z) * fog.w, 0.0, 1.0);
}

float compute_exponential_fog(vec4 fog, float z) {
    return min(exp(-fog.x * z), 1.0);
}

float compute_exponential_squared_fog(vec4 fog, float z) {
    return exp(-(fog.x * z) * (fog.x * z));
}

// The heights above the fog's base of both ends of the view ray to `position`, multiplied by the falloff. `fog_height`
// is (base height, falloff). `height_row` gives a view-space point's height above `origin_height`.
vec2 compute_fog_heights(vec2 fog_height, vec4 height_row, float origin_height, vec4 projection_center, vec3 position) {
    // The rays of an orthographic lens start in the plane of the camera.
    vec3 start = projection_center.w == 0.0 ? position - projection_center.xyz * (position.y / projection_center.y)
                                            : projection_center.xyz / projection_center.w;
    vec2 heights = vec2(dot(height_row, vec4(start, 1.0)), dot(height_row, vec4(position, 1.0)));
    return (heights + (origin_height - fog_height.x)) * fog_height.y;
}

// The mean of exp(-h) for h between the two `heights`, written so that it neither cancels nor overflows.
float compute_mean_fog_density(vec2 heights) {
    float span = abs(heights.x - heights.y);
    float mean_falloff = span < 0.01 ? 1.0 - 0.5 * span : (1.0 - exp(-span)) / span;
    return exp(min(-min(heights.x, heights.y), 30.0)) * mean_falloff;
}
