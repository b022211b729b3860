// Converts a position in OpenGL's clip space to that of a pass with reversed depth: z = w at the near plane, and z = 0 at
// the far one. `ail_depth_mapping` is (a, b, 0, whether the pass is reversed), where the lens gives w - z = a w + b.
//
// At a distance, z is so close to w that their difference is mostly rounding error, so it is computed from w alone. A z
// that the lens does not explain was chosen by the shader, and is kept.
vec4 ail_reverse_clip_depth(vec4 position) {
    const float MAX_ROUNDING_ERROR = 1e-6;
    float actual = position.w - position.z, predicted = ail_depth_mapping.x * position.w + ail_depth_mapping.y;
    float difference = abs(actual - predicted) <= MAX_ROUNDING_ERROR * abs(position.w) ? predicted : actual;
    return vec4(position.xy, ail_depth_mapping.w == 0.0 ? position.z : 0.5 * difference, position.w);
}
