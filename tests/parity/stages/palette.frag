#version 150
uniform isampler2D indices;
uniform usampler2D shades;
uniform samplerBuffer palette;
uniform isamplerBuffer remap;
uniform float first_index;
in vec2 uv;
out vec4 p3d_FragColor;

void main() {
    int index = texelFetch(remap, (texture(indices, uv).x + 100000001 + int(first_index)) % 4).x;
    p3d_FragColor = texelFetch(palette, index) * float(texture(shades, uv).x) / 255.0;
}
