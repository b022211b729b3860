#version 330 core
// Copies depth to a depth texture, one texel per pixel.
uniform sampler2D source;

void main() {
    gl_FragDepth = texelFetch(source, ivec2(gl_FragCoord.xy), 0).r;
}
