// The colour of a skybox. SKY_CUBE gives the type of `sky_map`.

vec3 sample_background(vec3 direction) {
#if SKY_CUBE
    return sample_environment(sky_map, direction, sky_blur);
#else
    const float PI = 3.14159265;
    vec2 uv = 0.5 + vec2(0.5 * atan(direction.x, direction.y), asin(clamp(direction.z, -1.0, 1.0))) / PI;
    // The mip level comes from the angle that a pixel spans, because u is discontinuous at the seam.
    float width = float(textureSize(sky_map, 0).x);
    float min_level = log2(max(length(dFdx(direction)), length(dFdy(direction))) * width / (2.0 * PI));
    return textureLod(sky_map, uv, max(min_level, (log2(width) - 5.0) * sqrt(sky_blur))).rgb;
#endif
}
