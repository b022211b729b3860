#version 430
layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) uniform writeonly image2D destination;
uniform vec2 center;

void main() {
    vec2 texel = vec2(gl_GlobalInvocationID.xy);
    float ring = 0.5 + 0.5 * cos(0.8 * distance(texel, center));
    imageStore(destination, ivec2(texel), vec4(ring, texel / 32.0, 1.0));
}
