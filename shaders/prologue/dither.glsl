// The fragment's entry of a 4 by 4 Bayer matrix, between 0 and 1. A shadow filter averages the pattern to a coverage.
float ail_compute_dither_threshold() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    int diagonal = texel.x ^ texel.y;
    return (float((diagonal & 1) << 3 | (texel.y & 1) << 2 | (diagonal & 2) | (texel.y & 2) >> 1) + 0.5) / 16.0;
}
