// Converts a viewport of `source` to linear radiance. It follows the version directive and inverse_tone_map.glsl.

uniform sampler2D source;
uniform ivec2 origin;
uniform bool is_linear;
out vec4 radiance;

void main() {
    const float MAX_HALF_FLOAT = 65504.0;
    vec3 color = texelFetch(source, origin + ivec2(gl_FragCoord.xy), 0).rgb;
    // One infinite or undefined texel would spread to the whole of the last mip level.
    color = clamp(mix(color, vec3(0.0), isnan(color)), 0.0, MAX_HALF_FLOAT);
    radiance = vec4(is_linear ? color : ail_invert_tone_map(color), 1.0);
}
