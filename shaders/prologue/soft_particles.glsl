// Fades a fragment as it nears the surface behind it. The device binds these two uniforms.

// A copy of the pass's depth buffer.
uniform sampler2D ail_scene_depth;
// 0 if there is no copy, 1 for OpenGL's convention, and -1 for reversed depth.
uniform float ail_scene_depth_sign;

float ail_compute_view_depth(float stored_depth, mat4 clip_to_view) {
    vec4 position = clip_to_view[2] * (ail_scene_depth_sign * (2.0 * stored_depth - 1.0)) + clip_to_view[3];
    // At the far plane of an infinite lens, w is 0 up to rounding.
    return position.y / max(position.w, 1e-20);
}

float ail_compute_soft_fade(float softness, mat4 clip_to_view) {
    if (ail_scene_depth_sign == 0.0) return 1.0;
    float scene_depth = ail_compute_view_depth(texelFetch(ail_scene_depth, ivec2(gl_FragCoord.xy), 0).x, clip_to_view);
    return clamp((scene_depth - ail_compute_view_depth(gl_FragCoord.z, clip_to_view)) / softness, 0.0, 1.0);
}
