// Lets a fragment stage read and write OpenGL's window depth in a pass with reversed depth.

// Converts in either direction.
float ail_convert_window_depth(float depth) {
    return ail_window_depth_mapping.w == 0.0 ? depth : 1.0 - depth;
}

vec4 ail_get_frag_coord() {
    return vec4(gl_FragCoord.xy, ail_convert_window_depth(gl_FragCoord.z), gl_FragCoord.w);
}

// The value to store for the `depth` that a shader wrote. The fragment's own depth loses no precision.
float ail_encode_frag_depth(float depth) {
    return depth == ail_get_frag_coord().z ? gl_FragCoord.z : ail_convert_window_depth(depth);
}

#define gl_FragCoord ail_get_frag_coord()
